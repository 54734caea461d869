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

#[test]
fn exports_have_the_date_and_the_os() {
    let shell = Shell::new();
    shell
        .run("bench --sizes 8 --count-sizes 4 --repeats 1 -o b.csv -o b.json")
        .assert_contains(0, "Saved");
    let [from_json, from_csv] =
        ["b.json", "b.csv"].map(|name| Report::read(shell.read_file(name).as_bytes()).unwrap());
    assert_eq!(from_json, from_csv);
    let age = humantime::parse_rfc3339(&from_csv.date.unwrap()).unwrap().elapsed().unwrap();
    assert!(age.as_secs() < 3600 && from_csv.os.unwrap().ends_with(std::env::consts::ARCH));
    assert_eq!(Report::read(RELEASED_CSV.as_bytes()).unwrap().date, None);
}

#[test]
fn default_table_fits_100_columns_and_one_sample_has_no_spread() {
    let shell = Shell::new();
    let name = "a-very-long-name-for-an-export-of-a-benchmark.json";
    shell.write_file(name, RELEASED_JSON);
    let job = "bench --sizes 1000 --count-sizes 4 --repeats 1";
    let [short, full, compared] = [job, &format!("{job} -v"), &format!("bench --compare {name}")]
        .map(|arguments| shell.run(arguments).stdout.split_once("\n\n").unwrap().1.to_owned());
    assert!(short.lines().chain(compared.lines()).all(|line| line.chars().count() <= 100));
    assert!(!short.contains('±') && compared.contains('±') && compared.contains("x slower"));
    assert!(!short.contains("dispatches") && full.contains("dispatches"));
}

#[test]
fn stopped_benchmark_keeps_its_finished_jobs() {
    let shell = Shell::new();
    let job = "bench --sizes 8 --count-sizes 27 --repeats 1 -o b.json";
    let output = shell.run(&format!("{job} --time-limit 2s"));
    output.assert_contains(3, "after 3 of 4 jobs, during count at N = 27");
    assert!(output.stdout.contains("solve random") && !output.stderr.contains("proved"));
    assert_eq!(Report::read(shell.read_file("b.json").as_bytes()).unwrap().samples.len(), 6);

    shell.run(&format!("{job} --time-limit 0s")).assert_contains(3, "after 0 of 4 jobs");
    assert_eq!(Report::read(shell.read_file("b.json").as_bytes()).unwrap().samples.len(), 6);
}

#[test]
fn png_chart_has_the_text_of_the_title() {
    let shell = Shell::new();
    shell.write_file("b.json", RELEASED_JSON);
    shell.run("bench --compare b.json -o c.png").assert_contains(0, "Saved");
    let image = tiny_skia::Pixmap::load_png(shell.get_path("c.png")).unwrap();
    let title_pixels = &image.pixels()[..64 * image.width() as usize];
    assert!(title_pixels.iter().filter(|pixel| pixel.red() < 64).count() > 1000);
}
