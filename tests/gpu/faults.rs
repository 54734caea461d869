//! Device faults and limits, injected by `tests/mock_driver`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::shell::{Output, Shell};

pub const TESTS: &[crate::Test<MockDriver>] = crate::list_tests![
    dropped_submissions_are_detected,
    dropped_dispatches_are_detected,
    out_of_device_memory_is_reported,
    lost_device_is_reported_without_a_panic,
    time_limit_ends_a_job_on_a_hung_device,
    busy_host_visible_heap_does_not_lose_the_device,
    job_above_the_memory_budget_is_refused,
    device_that_does_not_open_is_reported_once,
    zero_timestamps_give_way_to_the_host_clock,
    kernels_fit_webgpu_default_limits,
    selftest_runs_every_kernel_and_finds_a_corrupted_result,
    selftest_fails_on_a_lost_device,
    auto_returns_the_cpu_board_after_a_fallback,
    auto_stays_on_the_cpu_beside_a_slow_adapter,
    auto_moves_to_a_fast_adapter_and_falls_back_if_it_fails,
    count_does_not_wait_for_a_slow_compiler,
    count_uses_every_adapter_or_those_named,
    count_outlives_a_lost_or_hung_adapter,
    hung_adapter_does_not_hold_up_the_checkpoint,
    wrong_subtotal_discards_the_run,
    corrupted_chain_is_detected,
];

const INJECTION_MARKER: &str = "mock driver: injected";

/// One job for each kernel family. Each prints its whole result in its report.
const JOBS: [&str; 4] = [
    "solve 100 --start random",
    "solve 3000 --start random --start-only",
    "count 10 --threads 1",
    "sample 40 --sweeps 100",
];

/// Jobs that take one CPU thread long enough for `auto` to open a device.
const LONG_SOLVE: &str = "solve 250M --start random --threads 1";
const LONG_COUNT: &str = "count 19 --threads 1";
const LONG_COUNT_SOLUTIONS: &str = "4968057848";

#[derive(Clone)]
pub struct MockDriver {
    library: PathBuf,
    lavapipe: String,
}

impl MockDriver {
    /// Needs lavapipe, and the library that a plain `cargo test` builds.
    pub fn find() -> Option<Self> {
        let examples = Path::new(env!("CARGO_BIN_EXE_nqueens")).with_file_name("examples");
        let library = examples.join(format!("{DLL_PREFIX}mock_driver{DLL_SUFFIX}"));
        let mut manifests = std::fs::read_dir("/usr/share/vulkan/icd.d").ok()?.flatten();
        let manifest =
            manifests.find(|entry| entry.file_name().to_string_lossy().starts_with("lvp"))?;
        let manifest: Value = serde_json::from_slice(&std::fs::read(manifest.path()).ok()?).ok()?;
        let lavapipe = manifest["ICD"]["library_path"].as_str()?.to_owned();
        library.exists().then_some(Self { library, lavapipe })
    }

    fn create_shell(&self, settings: &str) -> Shell {
        self.create_shell_with_adapters(1, settings)
    }

    fn create_shell_with_adapters(&self, adapter_count: usize, settings: &str) -> Shell {
        let manifests = &["./first.json", "./second.json"][..adapter_count];
        let shell = Shell::with_environment([
            ("VK_ICD_FILENAMES", manifests.join(":").as_str()),
            ("MOCK_DRIVER_LIBRARY", &self.lavapipe),
            ("MOCK_DRIVER_SETTINGS", settings),
            ("NODEVICE_SELECT", "1"),
        ]);
        for manifest in manifests {
            let library = shell.get_path(&format!("{manifest}{DLL_SUFFIX}"));
            std::fs::copy(&self.library, &library).unwrap();
            let driver = json!({"api_version": "1.1.0", "library_path": library});
            let text = json!({"file_format_version": "1.0.0", "ICD": driver}).to_string();
            shell.write_file(manifest, text);
        }
        shell
    }

    fn run(&self, settings: &str, arguments: &str) -> Output {
        self.create_shell(settings).run(&format!("{arguments} --json"))
    }

    /// Runs `job` with `fault` at each `step`-th index that it reaches, and returns those runs.
    fn inject_at_each_index(&self, fault: &str, step: usize, job: &str) -> Vec<Output> {
        let mut faulty_runs = Vec::new();
        for index in (0..).step_by(step) {
            let output = self.run(&format!("{fault}={index}"), &format!("{job} --backend gpu"));
            if !output.stderr.contains(INJECTION_MARKER) {
                assert_same_result(&output, job);
                break;
            }
            faulty_runs.push(output);
        }
        assert!(!faulty_runs.is_empty(), "{job}: {fault} was never injected");
        faulty_runs
    }
}

#[track_caller]
fn assert_same_result(output: &Output, job: &str) {
    let expected = Shell::new().run(&format!("{job} --backend cpu --json")).parse_report();
    let keys = [
        "status",
        "cols",
        "attacking_pairs",
        "attacked_queens",
        "candidates",
        "solutions",
        "subtotal",
    ];
    let result = keys.iter().map(|&key| (key.to_owned(), expected[key].clone()));
    output.assert_report(0, Value::Object(result.collect()));
}

fn dropped_submissions_are_detected(driver: &MockDriver) {
    for job in JOBS {
        for output in driver.inject_at_each_index("drop_submission", 1, job) {
            output.assert_contains(2, "the GPU failed");
        }
    }
}

fn dropped_dispatches_are_detected(driver: &MockDriver) {
    for (job, step) in JOBS.into_iter().zip([17, 1, 1, 1]) {
        for output in driver.inject_at_each_index("drop_dispatch", step, job) {
            output.assert_contains(2, "completed workgroups");
        }
    }
}

fn out_of_device_memory_is_reported(driver: &MockDriver) {
    let output = driver.run("memory_bytes=70000000", "solve 30M --start random --backend gpu");
    output.assert_contains(2, "not enough memory on the GPU: this job needs");
}

fn lost_device_is_reported_without_a_panic(driver: &MockDriver) {
    for job in JOBS {
        for output in driver.inject_at_each_index("lose_device", 2, job) {
            output.assert_contains(2, "lost");
            assert!(!output.stderr.contains("panic"), "{}", output.stderr);
        }
    }
}

/// `selftest` drops a solver before it exits, so this also fails if the drop blocks.
fn time_limit_ends_a_job_on_a_hung_device(driver: &MockDriver) {
    for job in ["solve 100 --start random --backend gpu", "selftest"] {
        let output = driver.run("hang=0", &format!("{job} --time-limit 3s -v"));
        output.assert_report(3, json!({"status": "gave_up"}));
        output.assert_contains(3, INJECTION_MARKER);
        assert!(!output.stderr.contains("forcing an exit"), "{}", output.stderr);
    }
}

fn busy_host_visible_heap_does_not_lose_the_device(driver: &MockDriver) {
    assert_same_result(&driver.run("busy_heap=1", &format!("{} --backend gpu", JOBS[0])), JOBS[0]);
}

/// The driver would grant the memory.
fn job_above_the_memory_budget_is_refused(driver: &MockDriver) {
    let settings = "busy_heap=1,budget_bytes=100000000";
    let output = driver.run(settings, "solve 30M --start random --backend gpu");
    output.assert_contains(2, "not enough memory on the GPU: this job needs");
    assert_same_result(&driver.run(settings, &format!("{} --backend gpu", JOBS[0])), JOBS[0]);
}

fn device_that_does_not_open_is_reported_once(driver: &MockDriver) {
    let output = driver.run("refuse_device=0", "solve 100 --backend gpu");
    assert_eq!(output.stdout.matches("did not open").count(), 1, "{}", output.stdout);
}

fn zero_timestamps_give_way_to_the_host_clock(driver: &MockDriver) {
    let job = "solve 1M --start random";
    let output = driver.run("zero_timestamps=1", &format!("{job} --backend gpu -vv"));
    assert_same_result(&output, job);
    assert_eq!(output.parse_report()["kernel_s"], Value::Null);
    let submissions =
        Vec::from_iter(output.stderr.lines().filter(|line| line.contains("] submission ")));
    assert!(submissions.len() > 10 && !submissions.iter().any(|line| line.contains(": 0.0ns")));
}

/// The greedy kernel gets another seed. Its board is a solution, so only a comparison can tell.
fn selftest_runs_every_kernel_and_finds_a_corrupted_result(driver: &MockDriver) {
    let output = driver.run("corrupt_params=60", "selftest -vv");
    output.assert_report(1, json!({"status": "failed"}));
    let report = output.parse_report();
    let find_check = |name: &str| {
        report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap()
    };
    let (failed, passed) = (find_check("solve, boundary sizes"), find_check("conflicts"));
    assert!(failed["passed"] == false && failed["message"].to_string().contains("expected column"));
    assert!(
        passed["passed"] == true && passed["message"].is_null() && passed["elapsed_s"].is_f64()
    );
    assert!(passed["adapter"].as_str().unwrap().starts_with("llvmpipe"));

    let directories =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders")).unwrap();
    let files =
        directories.flat_map(|directory| std::fs::read_dir(directory.unwrap().path()).unwrap());
    let sources: String =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let entry_points =
        sources.split("@compute").skip(1).map(|it| it.split([' ', '(']).nth(3).unwrap());
    let generated = sources.split("kernel_").skip(1).map(|it| it.split('(').next().unwrap());
    let kernels = entry_points.chain(generated);
    // The probe of `auto` has no result.
    let missing = kernels.filter(|kernel| !output.stderr.contains(&format!("kernel {kernel}:")));
    assert_eq!(Vec::from_iter(missing), ["update_scattered"]);
}

fn selftest_fails_on_a_lost_device(driver: &MockDriver) {
    let output = driver.create_shell("lose_device=3").run("selftest");
    output.assert_contains(1, "FAILED  solve, small boards");
    output.assert_contains(1, "lost");
}

fn auto_returns_the_cpu_board_after_a_fallback(driver: &MockDriver) {
    let job = "solve 150M --start random --threads 1 --keep 1000";
    let shell = driver.create_shell("speedup=100000,lose_device=60");
    shell.run(&format!("{job} --backend cpu -o cpu.csv")).assert_contains(0, "Saved");
    // On a busy machine the CPU can finish before the shaders are compiled.
    let has_fallen_back = (0..3).any(|_| {
        let output = shell.run(&format!("{job} -o auto.csv --json"));
        assert!(shell.read_file("auto.csv") == shell.read_file("cpu.csv"));
        output.parse_report()["fell_back"] == true
    });
    assert!(has_fallen_back);
}

fn kernels_fit_webgpu_default_limits(driver: &MockDriver) {
    for job in JOBS {
        assert_same_result(&driver.run("webgpu_limits=1", &format!("{job} --backend gpu")), job);
    }
}

fn count_does_not_wait_for_a_slow_compiler(driver: &MockDriver) {
    let output = driver.run("compile_ms=600000,speedup=100000", LONG_COUNT);
    output.assert_report(0, json!({"backend": "cpu", "solutions": LONG_COUNT_SOLUTIONS}));
    output.assert_contains(0, "the CPU finished before a GPU was ready");
}

fn auto_stays_on_the_cpu_beside_a_slow_adapter(driver: &MockDriver) {
    let output =
        driver.create_shell("").run_until(&format!("{LONG_SOLVE} -v"), "loading has ended");
    assert!(output.stderr.contains("auto: the CPU should finish before"), "{}", output.stderr);
}

fn auto_moves_to_a_fast_adapter_and_falls_back_if_it_fails(driver: &MockDriver) {
    let shell = driver.create_shell("speedup=100000");
    let output = shell.run_until(&format!("{LONG_SOLVE} -vv"), "allocated the device buffers");
    assert!(output.stderr.contains("auto: the GPU should be faster"), "{}", output.stderr);

    let shell = driver.create_shell("speedup=100000,lose_device=12");
    let output = shell.run_until(&format!("{LONG_SOLVE} -v"), "falling back to the CPU");
    assert!(output.stderr.contains("auto: the GPU failed"), "{}", output.stderr);
}

/// Checks the total, and returns the tasks of each worker, which must add up.
#[track_caller]
fn list_worker_tasks(output: &Output, solutions: &str) -> Vec<u64> {
    output.assert_report(0, json!({"solutions": solutions}));
    let report = output.parse_report();
    let workers = report["workers"].as_array().unwrap();
    let tasks = Vec::from_iter(workers.iter().map(|worker| worker["tasks"].as_u64().unwrap()));
    assert_eq!(
        report["tasks"],
        tasks.iter().sum::<u64>() + report["tasks_resumed"].as_u64().unwrap()
    );
    tasks
}

fn count_uses_every_adapter_or_those_named(driver: &MockDriver) {
    let shell = driver.create_shell_with_adapters(2, "");
    let tasks =
        list_worker_tasks(&shell.run(&format!("{LONG_COUNT} --json")), LONG_COUNT_SOLUTIONS);
    assert!(tasks.len() == 3 && !tasks.contains(&0), "{tasks:?}");
    for (flags, worker_count) in
        [("--backend gpu", 2), ("--adapter 1", 1), ("--adapter 1 --adapter 0", 2)]
    {
        let output = shell.run(&format!("count 13 {flags} --json"));
        assert_eq!(list_worker_tasks(&output, "73712").len(), worker_count, "{flags}");
    }
    shell.run("count 13 --adapter 0 --adapter 7").assert_contains(2, "no adapter matches");
}

fn count_outlives_a_lost_or_hung_adapter(driver: &MockDriver) {
    for settings in ["lose_device=3", "hang=3", "refuse_device=0"] {
        let shell = driver.create_shell_with_adapters(2, settings);
        let output = shell.run("count 15 --backend gpu --json --time-limit 50s");
        assert_eq!(list_worker_tasks(&output, "2279184").len(), 2);
        output.assert_contains(0, INJECTION_MARKER);
    }
    let output = driver.run("lose_device=3", LONG_COUNT);
    list_worker_tasks(&output, LONG_COUNT_SOLUTIONS);
    output.assert_report(0, json!({"fell_back": true}));
}

fn hung_adapter_does_not_hold_up_the_checkpoint(driver: &MockDriver) {
    let shell = driver.create_shell("hang=0");
    let output = shell.run("count 22 --threads 1 --checkpoint c.json --time-limit 8s");
    output.assert_contains(3, INJECTION_MARKER);
    let saved: Value = serde_json::from_str(&shell.read_file("c.json")).unwrap();
    assert_eq!(saved["done"].as_array().unwrap().len().min(2), 2, "{saved}");
}

/// The upload of the entries' keys is lost, which only the CPU's recount can show.
fn wrong_subtotal_discards_the_run(driver: &MockDriver) {
    let shell = driver.create_shell("drop_copy_bytes=1024");
    let output = shell.run("count 19 --backend gpu --checkpoint c.json");
    output.assert_contains(2, "a task that the CPU recounted");
    assert!(shell.read_file("c.json").contains("\"tasks_done\": 0,"));

    let output = shell.run(&format!("{LONG_COUNT} --json"));
    assert_eq!(list_worker_tasks(&output, LONG_COUNT_SOLUTIONS)[0], 0);
    output.assert_contains(0, "every result of this run is discarded");
}

/// The upload of a chain of 50 is lost, or its kernel gets other parameters.
fn corrupted_chain_is_detected(driver: &MockDriver) {
    let output = driver.run("drop_copy_bytes=408", "sample 50 --backend gpu");
    output.assert_contains(2, "largest column of a chain");
    let output = driver.run("corrupt_params=40", "estimate 5 --precision 1 --backend gpu");
    output.assert_contains(2, "agreement of a chain with the CPU's");
}
