//! Several files, fields, puzzles paired with answers, and `--each`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::shell::Shell;

const PUZZLES: &str = r#"{"n": 4, "base": 0, "blocked": [[0, 1]]}
{"n": 4, "base": 0, "cols": [1, null, null, null]}
{"n": 4, "base": 0, "cols": [0, null, null, null]}"#;

fn collect_values(json_lines: &str, key: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str::<Value>(line).unwrap()[key].clone();
    json_lines.lines().map(parse).collect()
}

#[test]
fn each_of_several_files_has_a_verdict() {
    let shell = Shell::new();
    shell.write_file("good.txt", "1 3 0 2\n2 0 3 1");
    shell.write_file("bad.txt", "1 3 0 2\n2 0 x 1\n0 1 2 3");
    shell.write_file("empty.txt", "");
    let output = shell.run("verify good.txt empty.txt bad.txt --each --json");
    let statuses = ["valid", "valid", "malformed", "valid", "malformed", "invalid"];
    assert_eq!(collect_values(&output.stdout, "status"), statuses);
    assert_eq!((output.code, &collect_values(&output.stdout, "file")[2]), (2, &json!("empty.txt")));
    shell.run("verify good.txt bad.txt --all").assert_contains(2, "1 of 2 files valid");
    shell.run("verify bad.txt --json").assert_report(2, json!({"malformed_count": 1}));
    shell.run("verify bad.txt --board 1").assert_contains(0, "Valid");
}

#[test]
fn answers_are_paired_with_puzzles() {
    let shell = Shell::new();
    shell.write_file("puzzles.jsonl", PUZZLES);
    let verify = |text| shell.run_with_stdin(text, "verify - --from puzzles.jsonl --each --json");
    let output = verify("2 0 3 1\n1 3 0 2\n1 3 0 2");
    assert_eq!(collect_values(&output.stdout, "status"), ["valid", "valid", "invalid"]);
    verify("2 0 3 1\n1 3 0 2").assert_contains(2, "number of records is 2");

    let runs =
        "task,reply\n\"[1,-1,-1,-1]\",It is 1 3 0 2\n\"[1,-1,-1,-1]\",2 0 3 1\n\"[1,-1,-1,-1]\",";
    let output =
        shell.run_with_stdin(runs, "verify - --field reply --from-field task --each --json");
    assert_eq!(collect_values(&output.stdout, "status"), ["valid", "invalid", "malformed"]);
}

#[test]
fn every_puzzle_gets_a_result() {
    let shell = Shell::new();
    let output = shell.run_with_stdin(PUZZLES, "complete - --each --json");
    assert_eq!(collect_values(&output.stdout, "status"), ["solved", "solved", "impossible"]);
    assert_eq!(
        collect_values(&output.stdout, "cols")[..2],
        [json!([2, 0, 3, 1]), json!([1, 3, 0, 2])]
    );
    assert_eq!(output.code, 1);
    assert_eq!(shell.run_with_stdin(PUZZLES, "count --from - --each").stdout, "1\n1\n0\n");
    let output = shell.run_with_stdin("1 3 0 0\n1 3 x 2", "repair - --each --json");
    assert_eq!(collect_values(&output.stdout, "status"), ["solved", "malformed"]);
    assert_eq!(output.code, 2);
}

#[test]
fn each_line_of_a_pipe_is_answered_before_the_next() {
    for (arguments, lines) in [
        ("verify - --each --json", ["1 3 0 2", "0 1 2 3", "[2, 0, 3, 1]"]),
        (
            "complete - --each --json",
            ["1 -1 -1 -1", "1Q2/4/4/4", "{\"cols\": [2, null, null, null]}"],
        ),
    ] {
        let shell = Shell::new();
        let mut command = shell.build_command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (results, (sender, receiver)) = (child.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(results).lines().try_for_each(|it| sender.send(it))
        });
        for (number, line) in (1..).zip(lines) {
            writeln!(child.stdin.as_mut().unwrap(), "{line}").unwrap();
            let result = receiver.recv_timeout(Duration::from_secs(20)).expect(line).unwrap();
            assert_eq!(collect_values(&result, "board"), [number]);
        }
        child.wait().unwrap();
    }
}

#[test]
#[cfg(unix)]
fn closed_pipe_is_no_success() {
    let shell = Shell::new();
    shell.write_file("boards.txt", "1 3 0 2\n".repeat(100_000) + "0 1 2 3");
    let script = r#"{ "$0" verify boards.txt --each; echo "exit $?" >&2; } | head -1"#;
    shell.run_script(script).assert_contains(0, "exit 141");
}

#[test]
fn forbidden_solution_is_not_missing() {
    let text = r#"{"n": 4, "base": 0, "boards": [[2, 0, 3, 1]], "blocked": [[0, 1]]}"#;
    let output = Shell::new().run_with_stdin(text, "verify - --all --json");
    output.assert_report(0, json!({"missing_count": 0}));
}

#[test]
fn base_of_a_blocked_file_and_a_zero_as_empty_row_are_reported() {
    let shell = Shell::new();
    shell.write_file("blocked.txt", "(1, 2)");
    let output =
        shell.run_with_stdin("_ _ _ _", "complete - --blocked blocked.txt --base 1 --json");
    output.assert_report(0, json!({"cols": [3, 1, 4, 2]}));
    shell
        .run_with_stdin("1 3 0 2", "complete - --base 1")
        .assert_contains(1, "a 0 is an empty row");
}
