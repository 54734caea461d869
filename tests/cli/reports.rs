//! The exit code, stream, status and keys of each command's JSON report.

use serde_json::Value;

use crate::shell::Shell;

/// `fixtures/reports.tsv` is the released interface: a report may gain keys and never lose one.
#[test]
fn reports_keep_their_released_keys_and_streams() {
    let shell = Shell::new();
    let cases: Vec<_> = include_str!("../fixtures/reports.tsv").lines().skip(1).collect();
    assert_eq!(cases.len(), 35);
    for case in cases {
        let fields: Vec<_> = case.split('\t').collect();
        let [arguments, stdin, code, stream, status, keys] = fields[..] else { panic!("{case}") };
        let output =
            shell.run_with_stdin(&stdin.replace("\\n", "\n"), &format!("{arguments} --json"));
        let text = if stream == "stdout" { &output.stdout } else { &output.stderr };
        let report: Value =
            serde_json::from_str(text).unwrap_or_else(|error| panic!("{arguments}: {error}"));
        assert_eq!(output.code.to_string(), code, "{arguments}");
        assert_eq!(report["status"].as_str().unwrap_or("-"), status, "{arguments}");
        for key in keys.split(' ') {
            assert!(report.get(key).is_some(), "{arguments}: {key} is missing from {report}");
        }
    }
}

#[test]
fn bench_csv_starts_with_the_released_columns() {
    let shell = Shell::new();
    shell.run("bench --sizes 8 --count-sizes 4 --repeats 1 -o b.csv").assert_contains(0, "Saved");
    let released_header = include_str!("../fixtures/bench-v1.csv").lines().next().unwrap();
    assert!(shell.read_file("b.csv").starts_with(released_header));
}

#[test]
fn impossible_and_gave_up_reports_carry_the_backend_time_and_work() {
    let shell = Shell::new();
    for (stdin, arguments) in [
        ("0 _ _ _ _ _", "complete -"),
        ("", "solve 2 --start explicit"),
        ("", "count 22 --time-limit 100ms"),
        ("0", "verify - --time-limit 0s"),
    ] {
        let report = shell.run_with_stdin(stdin, &format!("{arguments} --json")).parse_report();
        assert!(matches!(report["status"].as_str(), Some("impossible" | "gave_up")), "{report}");
        assert!(report["backend"] == "cpu" && report["elapsed_s"].is_f64(), "{report}");
        assert!(report["candidates"].is_u64(), "{report}");
    }
}

#[test]
fn each_spelling_of_a_flag_selects_the_same_stream() {
    for flags in ["--format txt", "--format=txt", "-o -", "-o-", "-o=-", "--output=-"] {
        for n in ["0", "8 --p 9"] {
            let output = Shell::new().run(&format!("solve {n} {flags} --json"));
            assert!(output.stdout.is_empty() && output.stderr.starts_with('{'), "{n} {flags}");
        }
    }
}

#[test]
fn ignored_flags_give_a_warning() {
    let shell = Shell::new();
    shell.run("list 4 --backend gpu").assert_contains(0, "warning: --backend gpu has no effect");
    shell.run("list 4 --seed 1").assert_contains(0, "warning: --seed has no effect");
    assert_eq!(shell.run("solve 4 --seed 1 --base 1").stderr, "");
}

#[test]
fn verbose_flag_shows_diagnostics() {
    Shell::new().run("solve 8 -v").assert_contains(0, "INFO nqueens");
}

#[test]
fn interrupted_job_says_what_it_finished() {
    let shell = Shell::new();
    for (arguments, expected) in [
        ("solve 1M --start random --time-limit 0s", "with nothing proved"),
        ("count 24 --time-limit 1s", "tasks; with --checkpoint FILE, a count can resume"),
        ("count 24 --time-limit 1s --checkpoint c.json", "saved in c.json; run the same command"),
        ("count 32 --time-limit 1ms --estimate", "of the estimate's sample"),
    ] {
        let output = shell.run(arguments);
        output.assert_contains(3, expected);
        assert_eq!(output.stderr.contains("proved"), arguments.starts_with("solve"));
    }
}

#[test]
fn auto_gives_its_reason_only_for_a_job_that_suits_a_gpu() {
    let shell = Shell::new();
    assert!(!shell.run("solve 1000 --start random").stdout.contains("auto:"));
    let output = shell.run("solve 40M --start random --threads 1");
    output.assert_contains(0, "(auto: no GPU adapter was found)");
}

#[test]
fn selftest_without_an_adapter_is_an_error() {
    Shell::new().run("selftest").assert_contains(2, "no GPU adapter was found");
}
