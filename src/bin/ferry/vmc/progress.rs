//! Progress on stderr: a line that a terminal rewrites, or ever rarer lines in a log.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const TERMINAL_PAUSE: Duration = Duration::from_millis(100);
const SHORTEST_LOG_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_LOG_PAUSE: Duration = Duration::from_secs(300);

pub struct Progress {
    line: ProgressBar,
    began: Instant,
    /// The time since the beginning at which the next message is due.
    due: Duration,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_msg}").expect("the template is valid");
        let line = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        let due = if line.is_hidden() { SHORTEST_LOG_PAUSE } else { Duration::ZERO };
        Self { line, began: Instant::now(), due }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// Shows the message if one is due. It is given the time so far.
    pub fn show(&mut self, message: impl FnOnce(Duration) -> String) {
        let elapsed = self.elapsed();
        if elapsed < self.due {
            return;
        }
        if self.line.is_hidden() {
            crate::note(message(elapsed));
            self.due = elapsed + elapsed.min(LONGEST_LOG_PAUSE);
        } else {
            self.line.set_message(message(elapsed));
            self.due = elapsed + TERMINAL_PAUSE;
        }
    }
}
