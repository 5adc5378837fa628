//! A progress bar, shown on a terminal when there is much to read.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::host::transcript::files;

/// Less than this is read before a bar could be.
const LONG_WORK: u64 = 100 * 1024 * 1024;

pub struct Progress(Option<ProgressBar>);

impl Progress {
    pub fn new(roots: &[PathBuf]) -> Self {
        let size = || files::under(roots).flatten().filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        let bar = |total| {
            let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}");
            ProgressBar::new(total)
                .with_style(style.expect("the template is valid"))
                .with_finish(ProgressFinish::AndClear)
        };
        Self(io::stderr().is_terminal().then(size).filter(|&total| total >= LONG_WORK).map(bar))
    }

    pub fn advance(&self, bytes: usize) {
        self.0.iter().for_each(|bar| bar.inc(bytes as u64));
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.0 {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
