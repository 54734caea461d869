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
    kernels_fit_webgpu_default_limits,
    auto_does_not_wait_for_a_slow_compiler,
    auto_stays_on_the_cpu_beside_a_slow_adapter,
    auto_moves_to_a_fast_adapter_and_falls_back_if_it_fails,
];

const INJECTION_MARKER: &str = "mock driver: injected";

/// One job for each kernel family. Each prints its whole result in its report.
const JOBS: [&str; 3] =
    ["solve 100 --start random", "solve 3000 --start random --start-only", "count 10 --threads 1"];

/// A job that takes one CPU thread long enough for `auto` to open a device.
const LONG_JOB: &str = "count 17 --threads 1";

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
        let shell = Shell::with_environment([
            ("VK_ICD_FILENAMES", "./driver.json"),
            ("MOCK_DRIVER_LIBRARY", &self.lavapipe),
            ("MOCK_DRIVER_SETTINGS", settings),
            ("NODEVICE_SELECT", "1"),
        ]);
        let driver = json!({"api_version": "1.1.0", "library_path": self.library});
        shell.write_file(
            "driver.json",
            json!({"file_format_version": "1.0.0", "ICD": driver}).to_string(),
        );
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
    for (job, step) in JOBS.into_iter().zip([17, 1, 1]) {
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

/// The command drops its solver before it exits, so this also fails if the drop blocks.
fn time_limit_ends_a_job_on_a_hung_device(driver: &MockDriver) {
    let output = driver.run("hang=0", "solve 100 --start random --backend gpu --time-limit 3s -v");
    output.assert_report(3, json!({"status": "gave_up"}));
    output.assert_contains(3, INJECTION_MARKER);
    assert!(!output.stderr.contains("forcing an exit"), "{}", output.stderr);
}

fn busy_host_visible_heap_does_not_lose_the_device(driver: &MockDriver) {
    assert_same_result(&driver.run("busy_heap=1", &format!("{} --backend gpu", JOBS[0])), JOBS[0]);
}

fn kernels_fit_webgpu_default_limits(driver: &MockDriver) {
    for job in JOBS {
        assert_same_result(&driver.run("webgpu_limits=1", &format!("{job} --backend gpu")), job);
    }
}

fn auto_does_not_wait_for_a_slow_compiler(driver: &MockDriver) {
    let output = driver.run("compile_ms=600000,speedup=100000", LONG_JOB);
    output.assert_report(0, json!({"backend": "cpu", "solutions": "95815104"}));
    output.assert_contains(0, "the CPU finished before a GPU was ready");
}

fn auto_stays_on_the_cpu_beside_a_slow_adapter(driver: &MockDriver) {
    let output = driver.create_shell("").run_until("count 22 --threads 1 -v", "probe:");
    assert!(output.stderr.contains("auto: the CPU should finish before"), "{}", output.stderr);
}

fn auto_moves_to_a_fast_adapter_and_falls_back_if_it_fails(driver: &MockDriver) {
    let shell = driver.create_shell("speedup=100000,memory_bytes=100000000");
    let output = shell.run_until("count 22 --threads 1 -v", "the device holds");
    assert!(output.stderr.contains("auto: the GPU should be faster"), "{}", output.stderr);

    let shell = driver.create_shell("speedup=100000,lose_device=12");
    let output = shell.run_until("count 22 --threads 1 -v", "falling back to the CPU");
    assert!(output.stderr.contains("auto: the GPU failed"), "{}", output.stderr);
}
