//! Times whole `nqueens` processes beside the baselines, and compares each ratio with its target.
//!
//! `cargo bench` runs every comparison, in about 15 minutes; `cargo bench -- WORD` runs those with
//! WORD in their command. The two commands alternate, and each time is a median.

mod baselines;
mod metropolis;
mod puzzles;

use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use serde_json::json;

const ERROR_KEY: &str = "log_solutions_standard_error";

/// Each command runs at least three times, and for about this long.
const SECONDS_PER_COMPARISON: f64 = 4.0;

/// The command, its baseline, and the minimum speedup.
const TARGETS: &[(&str, &str, f64)] = &[
    ("nqueens solve 100k --start random", "qs4 100000", 2.0),
    ("nqueens solve 200k --start random", "qs4 200000", 2.0),
    ("nqueens solve 300k --start random", "qs4 300000", 2.0),
    ("nqueens solve 1M --start random", "qs4 1000000", 4.0),
    ("nqueens solve 10M --start random", "qs4 10000000", 15.0),
    ("nqueens solve 100M --start random", "qs4 100000000", 15.0),
    ("nqueens solve 100M --start random", "nqueens solve 100M --start random --threads 1", 1.7),
    ("nqueens solve 10000004 --p 1", "qs4 10000004", 6.0),
    ("nqueens solve 10000005 --p 1", "qs4 10000005", 6.0),
    ("nqueens solve 19000000", "fill 19000000", 1.0 / 1.5),
    ("nqueens solve 19000001", "fill 19000001", 1.0 / 1.5),
    ("nqueens solve 19000002", "fill 19000002", 1.0 / 1.5),
    ("nqueens solve 19000003", "fill 19000003", 1.0 / 1.5),
    ("nqueens solve 19000004", "fill 19000004", 1.0 / 1.5),
    ("nqueens solve 19000005", "fill 19000005", 1.0 / 1.5),
    ("nqueens solve 30M -o -", "seq 30000000", 0.5),
    ("nqueens verify 30M.txt", "wc -w 30M.txt", 1.0),
    ("nqueens verify list-15.txt", "wc -w list-15.txt", 0.5),
    ("nqueens complete 100M.npy --json", "nqueens solve 100M --start random", 1.0),
    ("nqueens complete narrow-1000.json", "nqueens complete open-1000.json", 0.5),
    ("nqueens complete narrow-50000.json", "nqueens complete open-50000.json", 0.5),
    ("nqueens complete stairs-20000.json", "limit 10", 1.0),
    ("nqueens list 15", "backtrack 15", 0.5),
    ("nqueens count 16 --threads 1", "backtrack 16", 13.3),
    ("nqueens count 17 --threads 1", "backtrack 17", 8.7),
    ("nqueens count 18", "nqueens count 18 --threads 1", 1.9),
    ("nqueens sample 1M --threads 1", "limit 5", 1.0),
    ("nqueens sample 100 --boards 100k --format npy --threads 2", "limit 10", 1.0),
    ("nqueens estimate 1024 --precision 0.1024 --threads 2", "limit 15", 1.0),
    ("nqueens estimate 100 --precision 0.02 --threads 1 --json", "metropolis 100", 4.0),
    ("nqueens estimate 1000 --precision 0.1 --threads 1 --json", "metropolis 1000", 4.0),
];

/// The input files, and the commands that write them.
const INPUTS: [(&str, &str); 8] = [
    ("list-15.txt", "nqueens list 15 -o list-15.txt"),
    ("30M.txt", "nqueens solve 30M --start random -o 30M.txt"),
    ("100M.npy", "nqueens solve 100M --start random --keep 8M -o 100M.npy"),
    ("narrow-1000.json", "narrow 1000"),
    ("narrow-50000.json", "narrow 50000"),
    ("open-1000.json", "open 1000"),
    ("open-50000.json", "open 50000"),
    ("stairs-20000.json", "stairs 20000"),
];

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [name, n] = &args[..] {
        let n = n.parse().expect("a baseline takes a size");
        let write_puzzle = |puzzle: serde_json::Value| {
            std::fs::write(format!("{name}-{n}.json"), puzzle.to_string())
                .expect("the file is writable");
        };
        match name.as_str() {
            "narrow" => write_puzzle(puzzles::build_narrow(n)),
            "open" => write_puzzle(puzzles::build_open(n)),
            "stairs" => write_puzzle(puzzles::build_stairs(n)),
            "fill" => println!("{}", baselines::fill(n)),
            "qs4" => println!("{}", baselines::qs4(n)[0]),
            "metropolis" => {
                let (log_solutions, error) = metropolis::estimate_log_solutions(n);
                println!("{}", json!({"log_solutions": log_solutions, ERROR_KEY: error}));
            }
            _ => println!("{}", baselines::backtrack(n as u32)),
        }
        return ExitCode::SUCCESS;
    }
    let mut all_met = true;
    for &(command, baseline, target) in
        TARGETS.iter().filter(|target| args.iter().all(|word| target.0.contains(word)))
    {
        for (_, write) in
            INPUTS.iter().filter(|(file, _)| command.contains(file) || baseline.contains(file))
        {
            time_command(write);
        }
        let [command_s, baseline_s] = measure_medians([command, baseline]);
        let ratio = baseline_s / command_s;
        let verdict = if ratio >= target { "met" } else { "MISSED" };
        println!(
            "{command:34} {command_s:8.4} s  {ratio:6.2}x  target {target:5.2}x {verdict:6}  {baseline_s:8.4} s  {baseline}"
        );
        all_met &= ratio >= target;
    }
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn measure_medians(commands: [&str; 2]) -> [f64; 2] {
    let start = Instant::now();
    let mut times = Vec::new();
    while times.len() < 3 || start.elapsed().as_secs_f64() < SECONDS_PER_COMPARISON {
        times.push(commands.map(time_command));
    }
    [0, 1].map(|side| {
        times.sort_by(|a, b| a[side].total_cmp(&b[side]));
        times[times.len() / 2][side]
    })
}

/// Seconds for the whole process, less any that its report says it spent reading. For an
/// estimate they are multiplied by its variance, and `limit S` takes S.
fn time_command(line: &str) -> f64 {
    let words: Vec<_> = line.split(' ').collect();
    let (program, args) = match words[0] {
        "nqueens" => {
            (env!("CARGO_BIN_EXE_nqueens").into(), [&words[1..], &["--backend", "cpu"]].concat())
        }
        "limit" => return words[1].parse().expect("a limit is in seconds"),
        "seq" | "wc" => (words[0].into(), words[1..].to_vec()),
        _ => (std::env::current_exe().expect("the benchmark has a path"), words),
    };
    let mut command = Command::new(program);
    command.args(args).current_dir(env!("CARGO_TARGET_TMPDIR")).env("LC_ALL", "C");
    command.stdout(if line.contains("--json") || line.starts_with("metropolis") {
        Stdio::piped()
    } else {
        Stdio::null()
    });
    let start = Instant::now();
    let output = command.output().expect("the program starts");
    let seconds = start.elapsed().as_secs_f64();
    assert!(output.status.success(), "`{line}` failed");
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let variance = report[ERROR_KEY].as_f64().unwrap_or(1.0).powi(2);
    (seconds - report["read_s"].as_f64().unwrap_or(0.0)) * variance
}
