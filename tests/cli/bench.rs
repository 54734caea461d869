//! The `bench` command and its exports.

use nqueens::bench::Report;
use serde_json::{Value, json};

use crate::shell::Shell;

const RELEASED_JSON: &str = include_str!("../fixtures/bench-v1.json");
const RELEASED_CSV: &str = include_str!("../fixtures/bench-v1.csv");

#[test]
fn exports_hold_every_sample_and_read_back() {
    let shell = Shell::new();
    let output = shell.run("bench --sizes 100,2k --count-sizes 6 --repeats 2 --threads 1 -o b.csv -o b.json -o b.svg -o b.md");
    output.assert_contains(0, "1 thread\n");
    let export: Value = serde_json::from_str(&shell.read_file("b.json")).unwrap();
    assert_eq!(export["format_version"], json!(1));
    let [from_json, from_csv] =
        ["b.json", "b.csv"].map(|name| Report::read(shell.read_file(name).as_bytes()).unwrap());
    assert_eq!((from_json.samples.len(), from_csv.samples.len()), (21, 21));
    assert!(from_csv.samples.iter().all(|sample| sample.swaps <= Some(sample.candidates)));
    assert!(shell.read_file("b.csv").starts_with(RELEASED_CSV.lines().next().unwrap()));
    assert!(shell.read_file("b.svg").contains("N = 2,000"));
    assert!(shell.read_file("b.md").contains("| solve random | 2,000 | CPU |"));
}

#[test]
fn released_exports_open_whole() {
    let [from_json, from_csv] =
        [RELEASED_JSON, RELEASED_CSV].map(|text| Report::read(text.as_bytes()).unwrap());
    assert_eq!(from_json.samples.len(), RELEASED_CSV.lines().count() - 1);
    assert_eq!(from_json.samples, from_csv.samples);
    assert_eq!(from_json.adapter.unwrap().api, "vulkan");
    assert_eq!(from_csv.adapter.unwrap().name, "llvmpipe (LLVM 15.0.6, 256 bits)");
}

#[test]
fn comparison_keeps_names_as_text_and_refuses_other_files() {
    let shell = Shell::new();
    shell.write_file("a<b>|.json", RELEASED_JSON);
    shell.write_file("b.csv", RELEASED_CSV);
    shell.run("bench --compare a<b>|.json b.csv -o c.md -o c.svg").assert_contains(0, "1.00x");
    assert!(shell.read_file("c.md").contains(r"| a\<b\>\|.json CPU |"));
    assert!(shell.read_file("c.svg").contains("a&lt;b&gt;|.json CPU"));

    shell.write_file("b.csv", RELEASED_JSON.replace(r#"_version": 1"#, r#"_version": 9"#));
    shell.run("bench --compare b.csv").assert_contains(2, "format_version 9");
    shell.write_file("b.csv", "1 3 0 2");
    shell.run("bench --compare b.csv").assert_contains(2, "b.csv: not a benchmark export");
}
