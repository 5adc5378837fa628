//! A progress bar, shown on a terminal when there is much to read.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use crate::host::transcript::files;

/// Less than this is read before a bar could be.
const LONG_WORK: u64 = 100 * 1024 * 1024;

pub fn bar(roots: &[PathBuf]) -> ProgressBar {
    let size = || {
        files::under(roots)
            .flatten()
            .filter_map(|file| Some(file.metadata().ok()?.len()))
            .sum()
    };
    let total = io::stderr()
        .is_terminal()
        .then(size)
        .filter(|&total| total >= LONG_WORK);
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")
        .expect("the template is valid");
    total
        .map_or_else(ProgressBar::hidden, ProgressBar::new)
        .with_style(style)
}
