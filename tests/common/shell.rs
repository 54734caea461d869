//! Runs the `nqueens` binary in a temporary directory.

#![allow(dead_code, reason = "each test binary uses a subset")]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const SIGINT: i32 = 2;

pub struct Shell {
    directory: TempDir,
    environment: Vec<(String, String)>,
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    /// A shell in which no GPU driver is visible, on any machine.
    pub fn new() -> Self {
        Self::with_environment([("WGPU_BACKEND", "noop")])
    }

    pub fn with_environment<'a>(variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let to_owned = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        let environment = variables.into_iter().map(to_owned).collect();
        Self { directory: tempfile::tempdir().unwrap(), environment }
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nqueens"));
        command.args(arguments.split(' ')).current_dir(self.directory.path());
        command.envs(self.environment.iter().cloned());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.run_with_stdin("", arguments)
    }

    pub fn run_with_stdin(&self, stdin: &str, arguments: &str) -> Output {
        let mut command = assert_cmd::Command::from_std(self.build_command(arguments));
        command.write_stdin(stdin).output().unwrap().into()
    }

    /// Sends SIGINT as soon as stderr contains `marker`.
    pub fn run_until(&self, arguments: &str, marker: &str) -> Output {
        let mut command = self.build_command(&format!("{arguments} --time-limit 2m"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut reader, mut stderr) =
            (BufReader::new(child.stderr.take().unwrap()), String::new());
        while !stderr.contains(marker) {
            assert_ne!(reader.read_line(&mut stderr).unwrap(), 0, "no {marker:?} in {stderr}");
        }
        send_signal(&child, "INT");
        reader.read_to_string(&mut stderr).unwrap();
        Output { stderr, ..child.wait_with_output().unwrap().into() }
    }

    /// Runs a `sh` script in which `$0` is the binary.
    pub fn run_script(&self, script: &str) -> Output {
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_nqueens")]);
        command.current_dir(self.directory.path()).envs(self.environment.iter().cloned());
        command.output().unwrap().into()
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.get_path(name), contents).unwrap();
    }

    pub fn list_files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.directory.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

pub fn send_signal(child: &Child, name: &str) {
    let script = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let decode = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (decode(&output.stdout), decode(&output.stderr));
        // As a shell reports it.
        #[cfg(unix)]
        let signal = std::os::unix::process::ExitStatusExt::signal(&output.status);
        #[cfg(not(unix))]
        let signal = None::<i32>;
        let code = output
            .status
            .code()
            .or(signal.filter(|&signal| signal == SIGINT).map(|signal| 128 + signal));
        let code = code.unwrap_or_else(|| panic!("{}: {stderr}", output.status));
        Self { code, stdout, stderr }
    }
}

impl Output {
    #[track_caller]
    pub fn assert_contains(&self, expected_code: i32, expected_text: &str) {
        let text = format!("{}{}", self.stdout, self.stderr);
        assert!(
            self.code == expected_code && text.contains(expected_text),
            "expected exit {expected_code} with {expected_text:?}, found exit {}: {text}",
            self.code
        );
    }

    #[track_caller]
    pub fn parse_report(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn assert_report(&self, expected_code: i32, expected: Value) {
        let report = self.parse_report();
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&report[key], value, "{key} in {report}");
        }
        assert_eq!(self.code, expected_code, "{report}");
    }
}
