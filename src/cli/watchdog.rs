//! Signals, and the shutdown of a process that is blocked past a signal or its time limit.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Duration;

use nqueens::{CancelToken, OutputFile};

/// How long a job may stay blocked, as on a pipe, after a signal or its time limit.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(700);

const STACK_BYTES: usize = 256 << 10;
const SIGINT: u8 = 2;

static LAST_SIGNAL: AtomicU8 = AtomicU8::new(SIGINT);
static EXIT_CODE: OnceLock<u8> = OnceLock::new();

pub fn get_signal_exit_code() -> u8 {
    128 + LAST_SIGNAL.load(Relaxed)
}

/// Runs `print_report` unless another thread has printed a report, and returns the exit code.
pub fn report_once(print_report: impl FnOnce() -> u8) -> u8 {
    *EXIT_CODE.get_or_init(print_report)
}

fn force_exit(code: u8) -> ! {
    log::warn!("forcing an exit");
    OutputFile::remove_temporary_files();
    std::process::exit(code.into())
}

/// Exits with success, without waiting for a device to close or for shaders that `auto` did not
/// need. A slow compiler would otherwise add up to 3 s to the job.
pub fn exit_without_teardown() -> ! {
    _ = std::io::Write::flush(&mut std::io::stdout());
    // SAFETY: `_exit` takes no pointer. Unlike `exit` it runs no handler, and a driver's handlers
    // can crash while a thread is inside the driver.
    #[cfg(unix)]
    unsafe {
        libc::_exit(0)
    };
    #[cfg(not(unix))]
    std::process::exit(0)
}

fn shut_down(token: &CancelToken, signal: u8) -> ! {
    LAST_SIGNAL.store(signal, Relaxed);
    token.cancel();
    std::thread::sleep(SHUTDOWN_TIMEOUT);
    force_exit(get_signal_exit_code())
}

/// Makes SIGINT, SIGTERM and SIGHUP cancel `token`. Without a handler, a signal still ends the
/// process.
#[cfg(unix)]
pub fn handle_signals(token: CancelToken) {
    use signal_hook::consts::{SIGHUP, SIGTERM};

    // `nohup` ignores SIGHUP, and a handler would undo that.
    // SAFETY: a zeroed `sigaction` is valid, and with a null new action the call only reads.
    let ignores_hangup = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    };
    let numbers = [SIGINT.into(), SIGTERM].into_iter().chain((!ignores_hangup).then_some(SIGHUP));
    let Ok(mut signals) = signal_hook::iterator::Signals::new(numbers) else { return };
    let wait_for_signal =
        move || signals.forever().next().map(|signal| shut_down(&token, signal as u8));
    _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(wait_for_signal);
}

/// Makes Ctrl-C cancel `token`.
#[cfg(not(unix))]
pub fn handle_signals(token: CancelToken) {
    _ = ctrlc::set_handler(move || shut_down(&token, SIGINT));
}

/// Calls `print_report` and exits, if the process outlives `time_limit`.
pub fn enforce_time_limit(
    time_limit: Duration,
    print_report: impl FnOnce() -> u8 + Send + 'static,
) {
    _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        std::thread::sleep(time_limit.saturating_add(SHUTDOWN_TIMEOUT));
        force_exit(report_once(print_report))
    });
}
