//! The progress bar, which appears on a terminal after half a second.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar as Bar, ProgressDrawTarget, ProgressStyle};
use nqueens::Progress;

const DELAY: Duration = Duration::from_millis(500);
const FRACTION_TEMPLATE: &str =
    "{msg:8} [{bar:40}] {percent:>3}%  {elapsed} so far, about {eta} left";
const BYTES_TEMPLATE: &str = "{msg:8} {decimal_bytes}  {decimal_bytes_per_sec}";

/// The reader of a pipe may print to the same terminal, so a smaller transfer shows no bar.
const MIN_SHOWN_BYTES: u64 = 16 << 20;

pub struct ProgressBar {
    /// `None` if stderr is not a terminal.
    visible_from: Option<Instant>,
    bar: Mutex<Option<Bar>>,
}

impl ProgressBar {
    pub fn new() -> Self {
        let visible_from = std::io::stderr().is_terminal().then(|| Instant::now() + DELAY);
        Self { visible_from, bar: None.into() }
    }

    pub fn show_progress(&self, Progress { phase, done, total, .. }: Progress) {
        self.update(phase.name(), done, Some(total));
    }

    pub fn show_bytes(&self, label: &'static str, done: u64, total: Option<u64>) {
        if done > MIN_SHOWN_BYTES {
            self.update(label, done, total);
        }
    }

    pub fn clear(&self) {
        if let Ok(Some(bar)) = self.bar.lock().map(|mut bar| bar.take()) {
            bar.finish_and_clear();
        }
    }

    fn update(&self, label: &'static str, done: u64, total: Option<u64>) {
        if self.visible_from.is_none_or(|instant| Instant::now() < instant) {
            return;
        }
        let Ok(mut current) = self.bar.lock() else { return };
        let is_same_task = |bar: &&Bar| bar.message() == label && bar.length() == total;
        if let Some(bar) = current.as_ref().filter(is_same_task) {
            return bar.set_position(done);
        }
        current.iter().for_each(Bar::finish_and_clear);
        let template = if total.is_some() { FRACTION_TEMPLATE } else { BYTES_TEMPLATE };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = Bar::with_draw_target(total, ProgressDrawTarget::stderr())
            .with_style(style.progress_chars("=> "))
            .with_message(label)
            .with_position(done);
        // The rate estimate must exclude work that was resumed from a checkpoint.
        bar.tick();
        bar.reset_eta();
        *current = Some(bar);
    }
}
