//! The `sample` and `estimate` commands.

use serde_json::json;

use crate::shell::Shell;

#[test]
fn sampled_set_verifies_and_starts_with_the_single_board() {
    let shell = Shell::new();
    shell
        .run("sample 40 --boards 50 --seed 3 -o set.txt --json")
        .assert_report(0, json!({"status": "solved", "board_count": 50, "checked": true}));
    shell
        .run("verify set.txt --json")
        .assert_report(0, json!({"status": "valid", "distinct_count": 50}));
    let get_cols = |arguments| shell.run(arguments).parse_report()["cols"].clone();
    let cols = get_cols("sample 40 --seed 3 --json");
    assert!(cols.is_array() && cols == get_cols("draw set.txt --board 1 --json"));
    shell.run("sample 3 --json").assert_report(1, json!({"status": "impossible"}));
}

#[test]
fn estimate_reports_its_logarithm_and_count_points_to_it() {
    let shell = Shell::new();
    let report = shell.run("estimate 8 --precision 0.05 --json").parse_report();
    let [value, error] =
        ["log_solutions", "log_solutions_standard_error"].map(|key| report[key].as_f64().unwrap());
    assert!(error <= 0.05 && (value - 92f64.ln()).abs() < 4.0 * error, "{report}");
    assert!(report["status"] == "estimated" && report.get("solutions").is_none(), "{report}");
    shell.run("count 40").assert_contains(2, "nqueens estimate");
}

#[test]
fn benchmark_gives_the_swaps_of_its_samples() {
    let shell = Shell::new();
    let sizes = "--sizes 4 --count-sizes 4 --sample-sizes 20";
    let report =
        shell.run(&format!("bench {sizes} --repeats 1 --backend cpu --json")).parse_report();
    let sample = report["samples"].as_array().unwrap().last().unwrap();
    assert_eq!(
        [&sample["workload"], &sample["n"], &sample["boards"]],
        [&json!("sample"), &json!(20), &json!(512)]
    );
    shell
        .run("sample 20 --boards 512 -o set.npy --json")
        .assert_report(0, json!({"swaps": sample["swaps"]}));
}

#[test]
fn pipe_keeps_the_boards_before_a_time_limit() {
    let output = Shell::new().run("sample 100 --boards 100k --threads 1 --time-limit 2s");
    output.assert_contains(3, "gave up");
    assert!(output.stdout.lines().count() >= 10 && output.stdout.ends_with('\n'));
}
