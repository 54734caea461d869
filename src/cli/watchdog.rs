//! Signals, and the shutdown of a process that is blocked past a signal or its time limit.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Duration;

use nqueens::{CancelToken, OutputFile};

/// How long a job may stay blocked, as on a pipe, after a signal or its time limit.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(700);

const STACK_BYTES: usize = 256 << 10;
const SIGINT: u8 = 2;
const SIGNAL_EXIT_BASE: u8 = 128;

static LAST_SIGNAL: AtomicU8 = AtomicU8::new(SIGINT);
static EXIT_CODE: OnceLock<u8> = OnceLock::new();

pub fn get_signal_exit_code() -> u8 {
    SIGNAL_EXIT_BASE + LAST_SIGNAL.load(Relaxed)
}

/// Runs `print_report` unless another thread has printed a report, and returns the exit code.
pub fn report_once(print_report: impl FnOnce() -> u8) -> u8 {
    *EXIT_CODE.get_or_init(print_report)
}

fn force_exit(code: u8) -> ! {
    log::warn!("forcing an exit");
    OutputFile::remove_temporary_files();
    exit(code)
}

/// Ends the process without waiting for a device to close or for shaders that `auto` did not need.
/// A slow compiler would otherwise add up to 3 s to the job.
pub fn exit(code: u8) -> ! {
    _ = std::io::Write::flush(&mut std::io::stdout());
    #[cfg(unix)]
    {
        // A shell stops a loop only if the process dies of the signal. It still reports 128 + S.
        if let Some(signal) = code.checked_sub(SIGNAL_EXIT_BASE) {
            _ = signal_hook::low_level::emulate_default_handler(signal.into());
        }
        // Unlike `exit`, this runs no handler. A driver's can crash while a thread is inside it.
        signal_hook::low_level::exit(code.into())
    }
    #[cfg(not(unix))]
    std::process::exit(code.into())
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

/// Calls `print_report` and exits, if the process outlives `limit`.
pub fn enforce_time_limit(limit: Duration, print_report: impl FnOnce() -> u8 + Send + 'static) {
    _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        std::thread::sleep(limit.saturating_add(SHUTDOWN_TIMEOUT));
        force_exit(report_once(print_report))
    });
}
