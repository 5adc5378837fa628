//! The table of dialects, one file per family. A new dialect is a row here and cases in `tests/corpus`.
//!
//! Rows are tried in order, so a row that can be parsed comes before the remnants of the same markup.

mod broken;
pub mod claude;
mod deepseek;
mod gemma;
mod glm;
mod hermes;
mod kimi;
mod labels;
mod llama;
pub mod markerless;
mod minimax;
mod mistral;
mod openai;
mod qwen;

use super::dialect::Dialect;

/// Every dialect that has a marker of its own.
pub fn marked() -> impl Iterator<Item = &'static Dialect> {
    let families: [&[Dialect]; 13] = [
        &minimax::ROWS,
        &deepseek::ROWS,
        &openai::ROWS,
        &claude::ROWS,
        &qwen::ROWS,
        &hermes::ROWS,
        &glm::ROWS,
        &kimi::ROWS,
        &mistral::ROWS,
        &gemma::ROWS,
        &llama::ROWS,
        &labels::ROWS,
        &broken::ROWS,
    ];
    families.into_iter().flatten()
}

/// Every literal whose presence means that a marked call may be near.
pub fn needles() -> impl Iterator<Item = &'static str> {
    claude::TAG_NEEDLES
        .iter()
        .chain(marked().flat_map(|dialect| dialect.needles))
        .copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_needle_is_long_enough_for_the_search() {
        assert_eq!(needles().find(|needle| needle.len() < 4), None);
    }
}
