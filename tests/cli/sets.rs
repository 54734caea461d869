//! Files with several boards, puzzles with forbidden squares, and bases.

use serde_json::{Value, json};

use crate::shell::Shell;

#[test]
fn every_format_of_a_list_verifies_as_complete() {
    let shell = Shell::new();
    for extension in ["txt", "json", "csv", "grid", "fen", "npy"] {
        shell.run(&format!("list 8 --base 1 -o all.{extension}")).assert_contains(0, "Saved");
        shell.run(&format!("verify all.{extension} --all --json")).assert_report(
            0,
            json!({"status": "valid", "n": 8, "board_count": 92, "valid_count": 92, "distinct_count": 92, "missing_count": 0}),
        );
    }
    shell.run("draw all.npy").assert_contains(2, "--board");
    shell
        .run("draw all.npy --board last --json")
        .assert_report(0, json!({"cols": [8, 4, 1, 3, 6, 2, 7, 5]}));
}

#[test]
fn invalid_repeated_and_missing_boards_are_named() {
    let (shell, boards) = (Shell::new(), "1 3 0 2\n0 1 2 3\n1 3 0 2\n");
    let output = shell.run_with_stdin(boards, "verify - --all");
    for expected in [
        "Board 2 (line 2): Not a solution",
        "Board 3 is a duplicate of board 1",
        "Missing: 2 0 3 1",
    ] {
        output.assert_contains(1, expected);
    }
    let lines = shell.run_with_stdin(boards, "verify - --each --json").stdout;
    let pairs: Vec<_> = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["attacking_pairs"].clone())
        .collect();
    assert_eq!(pairs, [0, 6, 0]);
}

#[test]
fn boards_come_from_consecutive_seeds() {
    let shell = Shell::new();
    let set = shell.run("solve 20 --start random --seed 5 --boards 3").stdout;
    let last = shell.run("solve 20 --start random --seed 7 -o -").stdout;
    assert_eq!(set.lines().nth(2), Some(last.trim().replace('\n', " ").as_str()));
}

#[test]
fn shared_row_is_counted_drawn_and_repaired() {
    let (shell, grid) = (Shell::new(), ".Q.Q\n....\nQ...\n..Q.");
    shell
        .run_with_stdin(grid, "verify - --json")
        .assert_report(1, json!({"attacking_pairs": 1, "attacked_queens": 2, "empty_rows": 1}));
    shell.run_with_stdin(grid, "draw -").assert_contains(0, " . Q . Q\n");
    shell
        .run_with_stdin(grid, "repair - --json")
        .assert_report(0, json!({"cols": [1, 3, 0, 2], "moved": 1}));
    shell.run_with_stdin(grid, "complete -").assert_contains(1, "row 0 has two queens");
}

#[test]
fn puzzles_keep_their_base() {
    let shell = Shell::new();
    for (seed, extension) in (0..12).zip(["txt", "npy"].into_iter().cycle()) {
        shell.run(&format!(
            "solve 8 --start random --seed {seed} --keep 4 --base 1 -o k.{extension}"
        ));
        shell.run(&format!("complete k.{extension} -o full.txt")).assert_contains(0, "1-based");
        assert!(shell.read_file("full.txt").contains('8'));
        shell.run(&format!("verify full.txt --from k.{extension}")).assert_contains(0, "Valid");
    }
}

#[test]
fn forbidden_squares_apply_to_every_command() {
    let shell = Shell::new();
    shell.write_file("p.param", "letting n = 4\nletting blocks = [[1, 2]]");
    shell.write_file("p.grid", ".#..\n....\n....\n....");
    shell.write_file("empty.txt", "_ _ _ _");
    for puzzle in ["p.param", "p.grid --blocked-symbol #", "empty.txt --blocked p.grid"] {
        shell
            .run(&format!("complete {puzzle} --json"))
            .assert_report(0, json!({"cols": [2, 0, 3, 1]}));
        assert_eq!(shell.run(&format!("count --from {puzzle}")).stdout, "1\n");
        assert_eq!(shell.run(&format!("list --from {puzzle}")).stdout, "2 0 3 1\n");
        shell.run(&format!("draw {puzzle}")).assert_contains(0, " . # . .");
        shell
            .run_with_stdin("1 3 0 2", &format!("verify - --from {puzzle}"))
            .assert_contains(1, "row 0, column 1 is on a forbidden");
        shell
            .run_with_stdin("2 0 3 1", &format!("verify - --all --from {puzzle}"))
            .assert_contains(0, "0 solutions missing");
    }
    shell
        .run_with_stdin("n = 4\ndiags = [[1, 1]]", "complete - --json")
        .assert_report(1, json!({"status": "impossible", "method": "backtracking"}));
}

#[test]
fn picture_of_a_set_is_its_density() {
    let shell = Shell::new();
    shell.run("list 8 -o all.txt").assert_contains(0, "Saved");
    shell.run("list 8 -o listed.svg").assert_contains(0, "Saved");
    shell.run("draw all.txt -o drawn.svg").assert_contains(0, "The density of 92 boards");
    assert_eq!(shell.read_file("listed.svg"), shell.read_file("drawn.svg"));
    shell.run("draw all.txt").assert_contains(2, "--board");
    shell.run_with_stdin("1 3 0 2\n0 2 4 1 3", "draw - -o x.png").assert_contains(2, "size");
}
