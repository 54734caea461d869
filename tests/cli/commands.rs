//! Each command, end to end.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::shell::Shell;

#[test]
fn solve_prints_a_bounded_summary() {
    let shell = Shell::new();
    shell.run("solve 8").assert_contains(0, " . Q .");
    let large = shell.run("solve 1M");
    large.assert_contains(0, "-o board");
    assert!(
        large.stdout.len() < 1000
            && large.stdout.contains("--start random")
            && large.stderr.is_empty()
    );
    shell.run("solve 2k --json").assert_report(0, json!({
        "n": 2000, "status": "solved", "backend": "cpu", "adapter": null, "start": "paper", "p": 2, "seed": 0,
        "attacking_pairs": 0, "attacked_queens": 0, "start_conflicts": 1, "restarts": 0, "dispatches": 0,
    }));
    shell
        .run("solve 8 --p 2 --start-only --json")
        .assert_report(0, json!({"attacking_pairs": 1, "cols": [4, 6, 1, 3, 5, 7, 2, 0]}));
}

#[test]
fn boards_go_through_pipes_and_files() {
    let shell = Shell::new();
    let solved = shell.run("solve 500 --start random -o -");
    assert!(solved.stdout.lines().count() == 500 && solved.stderr.contains("Solved"));
    shell.run_with_stdin(&solved.stdout, "verify -").assert_contains(0, "Valid");
    for extension in ["txt", "JSON", "csv", "grid", "fen", "npy"] {
        shell
            .run(&format!("solve 500 --start random --base 1 -o b.{extension}"))
            .assert_contains(0, "Saved");
        let repaired = shell.run(&format!("repair b.{extension} -o -")).stdout;
        let has_base = !["grid", "fen"].contains(&extension);
        assert_eq!(
            repaired,
            if has_base { shell.read_file("b.txt") } else { solved.stdout.clone() }
        );
    }
    shell.run("solve 500 --keep 400 -o p.npy").assert_contains(0, "400");
    shell.run("verify p.npy").assert_contains(1, "400 of 500");
    shell.run("complete p.npy --json").assert_report(0, json!({"status": "solved", "pinned": 400}));
    let report = shell.run_with_stdin("2 4 1 3", "repair - --json").stdout;
    shell.run_with_stdin(&report, "verify -").assert_contains(0, "Valid");
    shell.run("draw p.npy -o p.png").assert_contains(0, "p.png");
}

#[test]
fn exit_codes_distinguish_verdicts() {
    let shell = Shell::new();
    shell.run("solve 3 --json").assert_report(1, json!({"status": "impossible"}));
    shell
        .run_with_stdin("1 2 3 4", "verify -")
        .assert_contains(1, "6 attacking pairs, 4 attacked queens; rows 1 and 2 share a diagonal");
    shell.run_with_stdin("Q.Q\n...\n...", "verify -").assert_contains(1, "two queens");
    shell.run_with_stdin("0 2 _ _", "complete -").assert_contains(1, "row 2 has no safe square");
    shell.run_with_stdin("3 0 0 0", "complete -").assert_contains(2, "--base 1");
    shell
        .run("count 24 --time-limit 50ms --json")
        .assert_report(3, json!({"status": "gave_up", "solutions": null}));
    shell.run("solve 0 --json").assert_report(2, json!({"status": "error"}));
    for (line, cause) in [
        ("solve 8.5", "whole number"),
        ("solve -1", "whole number"),
        ("solve 8 --p 9", "between 1 and"),
        ("solve 5e9", "--rows"),
        ("solve 8 --start random --p 1", "--p"),
        ("solve 8 --keep 9", "--keep"),
        ("solve 1M -o b.grid", "txt or npy"),
        ("solve 8 -o b.xlsx", "--format"),
        ("solve 4G -o no/b.txt", "no/b.txt"),
        ("verify absent.txt", "absent.txt"),
        ("count 33", "32"),
        ("count 29 --checkpoint c.json --checkpoint-version 2", "28"),
        ("count 8 --shard 0/4", "shard index"),
        ("list 4G", "1024"),
    ] {
        shell.run(line).assert_contains(2, cause);
    }
    assert!(shell.list_files().is_empty());
}

#[test]
fn without_a_driver_auto_uses_the_cpu_and_gpu_fails() {
    let shell = Shell::new();
    shell.run("solve 8 --backend gpu").assert_contains(2, "mesa-vulkan-drivers");
    shell.run("solve 8 --json").assert_contains(0, "before a GPU could open");
    shell
        .run("count 18 --shard 1/1000 --threads 1 --json")
        .assert_contains(0, "before a GPU could open");
    shell.run("count 18 --shard 1/2 --threads 1 --json").assert_contains(0, "no GPU adapter");
    shell.run("adapters --json").assert_report(0, json!({"adapters": [], "auto": null}));
}

#[test]
fn slices_stream_and_are_reported_as_unchecked() {
    let output = Shell::new()
        .run("solve 1e18 --start explicit --rows 499999999999999999..=500000000000000000");
    output.assert_contains(0, "not checked");
    assert_eq!(output.stdout, "999999999999999999\n0\n");
}

#[test]
fn counts_and_lists_print_only_their_results() {
    let shell = Shell::new();
    assert_eq!(shell.run("count 8").stdout, "92\n");
    assert_eq!(shell.run("count 3").stdout, "0\n");
    assert_eq!(shell.run_with_stdin("_ _ _ 1 3 _ _ _", "count --from - --base 0").stdout, "2\n");
    assert_eq!(shell.run("list 4 --base 1").stdout, "2 4 1 3\n3 1 4 2\n");
    assert_eq!(shell.run("list 12 --limit 1").stdout, "0 2 4 7 9 11 5 10 1 6 8 3\n");
    assert_eq!(shell.run("list 8 --unique").stdout.lines().count(), 12);

    assert!(
        shell.run("count 9 --shard 1/2 --checkpoint 1.json").stdout.trim().parse::<u64>().is_err()
    );
    let short = shell.run("merge 1.json");
    short.assert_contains(2, "2/2 is missing");
    assert_eq!(short.stdout, "");
    shell
        .run("count 9 --shard 2/2 --checkpoint 2.json --json")
        .assert_report(0, json!({"solutions": null, "shard": "2/2"}));
    shell
        .run("merge 2.json 1.json --json")
        .assert_report(0, json!({"status": "counted", "solutions": "352"}));
}

#[test]
fn trace_ends_with_no_unassigned_rows() {
    let shell = Shell::new();
    let report = shell.run("solve 50k --start random --trace t.csv --json").parse_report();
    let text = shell.read_file("t.csv");
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows[0], ["phase", "round", "unassigned_rows", "elapsed_s"]);
    assert_eq!(rows[1][..3], ["settle", "0", &report["start_conflicts"].to_string()]);
    let counts: Vec<u32> = rows[1..].iter().map(|row| row[2].parse().unwrap()).collect();
    assert!(counts.is_sorted_by(|a, b| a >= b) && counts.ends_with(&[0]), "{text}");

    shell.run_with_stdin(&"0 ".repeat(200), "repair - --trace t.svg").assert_contains(0, "Solved");
    assert!(shell.read_file("t.svg").matches(r##"fill="#0072b2""##).count() > 1);
    shell.run("solve 8 --trace t.png").assert_contains(2, ".csv or .svg");

    shell
        .run_with_stdin("1 _ _ _", "complete - --base 0 --trace t.svg")
        .assert_contains(0, "no local search ran");
    assert!(shell.read_file("t.svg").contains("No local search ran"));
}

#[test]
fn puzzle_reports_its_empty_rows() {
    Shell::new()
        .run("solve 50 --keep 20 --json")
        .assert_report(0, json!({"kept": 20, "empty_rows": 30}));
}

#[test]
fn report_takes_the_same_stream_after_a_usage_error() {
    let shell = Shell::new();
    shell.write_file("list", "1 3 0 2");
    for (arguments, is_on_stderr) in [
        ("verify list", false),
        ("list 4", true),
        ("list 4 -o all.txt", false),
        ("sample 4 --boards 2", true),
        ("solve 4 -o-", true),
        ("bench --sizes 4 --count-sizes 4 --backend cpu -o - -o table.md", true),
    ] {
        for suffix in ["--json", "--json --unknown"] {
            let output = shell.run(&format!("{arguments} {suffix}"));
            assert_eq!(output.stderr.starts_with('{'), is_on_stderr, "{arguments} {suffix}");
        }
    }
}

#[test]
fn estimate_is_never_reported_as_a_total() {
    let shell = Shell::new();
    let output = shell.run("count 14 --estimate --json");
    output.assert_report(0, json!({"status": "estimated", "solutions": null}));
    let get_number = |key: &str| output.parse_report()[key].as_f64().unwrap();
    let error = (get_number("estimated_solutions") - 365_596.0).abs();
    assert!(error < 4.0 * get_number("estimated_solutions_standard_error") && error < 100_000.0);
    assert!(get_number("estimated_s") > 0.0 && shell.list_files().is_empty());
    assert!(shell.run("count 14 --estimate").stdout.trim().parse::<f64>().is_err());
}

#[test]
fn completions_and_man_page_cover_the_commands() {
    Shell::new().run("completions bash").assert_contains(0, "--checkpoint");
    Shell::new().run("man").assert_contains(0, "NQUEENS COMPLETE");
}

#[test]
fn closed_pipe_exits_without_a_message() {
    let shell = Shell::new();
    for line in ["list 18", "solve 1e15 --start explicit --rows 0.."] {
        let mut child = shell
            .build_command(line)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn the_time_limit_holds_while_input_blocks() {
    let shell = Shell::new();
    let mut child = shell
        .build_command("verify - --time-limit 10ms")
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let _still_open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[cfg(target_os = "linux")]
mod linux {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn out_of_memory_error_gives_needed_and_available_bytes() {
        let output = Shell::new()
            .run_script("ulimit -v 1000000; $0 solve 400M --start random --backend cpu");
        output.assert_contains(2, "needs 2.1 GB");
        output.assert_contains(2, "B is available");
    }

    #[test]
    fn failed_and_interrupted_writes_leave_the_old_file() {
        let shell = Shell::new();
        shell.write_file("b.txt", "old");
        assert_eq!(shell.run_script("trap '' XFSZ; ulimit -f 8; $0 solve 100k -o b.txt").code, 2);

        let mut child = shell
            .build_command("solve 1e9 --start explicit --rows 0.. -o b.txt")
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while shell.list_files().len() < 2 {
            assert!(child.try_wait().unwrap().is_none());
        }
        crate::shell::send_signal(&child, "INT");
        assert_eq!(child.wait().unwrap().signal(), Some(2));
        assert_eq!(
            (shell.list_files(), shell.read_file("b.txt")),
            (vec!["b.txt".to_owned()], "old".to_owned())
        );
    }

    #[test]
    fn each_signal_saves_the_checkpoint_and_leaves_no_other_file() {
        for (name, signal) in [("TERM", 15), ("HUP", 1), ("INT", 2)] {
            let shell = Shell::new();
            let mut child = shell
                .build_command("count 22 --checkpoint c.json")
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            while !shell.get_path("c.json").exists() {
                assert!(child.try_wait().unwrap().is_none());
            }
            crate::shell::send_signal(&child, name);
            assert_eq!(child.wait().unwrap().signal(), Some(signal));
            assert_eq!(shell.list_files(), ["c.json"]);
            shell.run("merge c.json").assert_contains(2, "unfinished");
        }
    }

    #[test]
    fn known_size_is_checked_against_the_free_space() {
        Shell::new().run("solve 1G --boards 1G -o b.npy").assert_contains(2, "not enough space");
    }

    #[test]
    fn replaced_file_keeps_its_owner_and_mode() {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
        let shell = Shell::new();
        let path = shell.get_path("b.txt");
        shell.write_file("b.txt", "old");
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o640)).unwrap();
        // Only root can give the file away.
        _ = chown(&path, Some(1234), Some(1234));
        let get_attributes =
            || path.metadata().map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
        let expected = get_attributes();
        shell.run("solve 4 -o b.txt").assert_contains(0, "Saved");
        assert_eq!(get_attributes(), expected);
    }

    #[test]
    fn links_and_devices_are_written_through() {
        let shell = Shell::new();
        std::os::unix::fs::symlink("real.txt", shell.get_path("link.txt")).unwrap();
        shell.run("solve 4 --start explicit -o link.txt").assert_contains(0, "Saved");
        assert_eq!(shell.read_file("real.txt"), "1\n3\n0\n2\n");
        shell.run("solve 4 -o /dev/null").assert_contains(0, "Solved");
        shell.run("solve 4 -o /dev/full").assert_contains(2, "No space");
    }
}
