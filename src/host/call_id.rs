//! The id of a repaired call. It is the only trace of the leak in a transcript, so it holds the signature.
//!
//! Mistral's servers take only ids of nine letters and digits: ours is the prefix, a digit for the signature, and five
//! for a serial number.

/// The ids of 0.2.0 hold this too.
pub const PREFIX: &str = "tcr";
const PREFIX_OF_0_2: &str = "toolu_tcr_";
const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// Stands for a signature in the id of the call with which 0.4 went on with a turn. Transcripts still hold it.
pub const GO_ON: &str = "go-on";
/// Transcripts store a position in this list, so a new signature goes at the end.
#[rustfmt::skip]
const SIGNATURES: &[&str] = &[
    "repaired", "invoke", "hermes", "qwen", "glm", "hunyuan", "minimax", "deepseek", "step", "atem", "minicpm", "kimi",
    "gemma", "tool-code", "harmony", "mistral", "lfm", "olmo", "llama", "jamba", "nemotron", "longcat", "granite",
    "functools", "cohere", "apertus", "internlm", "inkling", "gigachat", "bracketed", "bare-json", "pythonic",
    "name-json", "labelled", "name-tag", "no-opener", "solar", GO_ON,
];

/// The API refuses a repeated id, so the mod hands out each `serial` once, to all of its agents.
pub fn new(signature: &str, serial: u64) -> String {
    let code = char::from(
        DIGITS[SIGNATURES
            .iter()
            .position(|&known| known == signature)
            .unwrap_or(0)],
    );
    let digits = (0..5).map(|place| char::from(DIGITS[(serial / 62_u64.pow(place) % 62) as usize]));
    PREFIX.chars().chain([code]).chain(digits).collect()
}

/// The signature of the leak, if `id` is that of a repaired call.
pub fn signature(id: &str) -> Option<&str> {
    if let Some(rest) = id.strip_prefix(PREFIX_OF_0_2) {
        return rest.rsplit_once('_').map(|(signature, _)| signature);
    }
    let code = id
        .strip_prefix(PREFIX)
        .filter(|rest| rest.len() == 6)?
        .as_bytes()[0];
    SIGNATURES
        .get(DIGITS.iter().position(|&digit| digit == code)?)
        .copied()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::markup::dialects::{self, markerless};

    #[test]
    fn every_dialect_that_can_run_gets_ids_that_give_its_signature_back() {
        let rows = dialects::marked().chain(&markerless::ROWS);
        for row in rows.filter(|row| row.is_readable() && row.id != markerless::FENCED) {
            let ids = [7, 8].map(|serial| new(row.id, serial));
            assert!(
                ids[0] != ids[1]
                    && ids[0].len() == 9
                    && ids[0].bytes().all(|byte| byte.is_ascii_alphanumeric())
            );
            assert_eq!(signature(&ids[1]), Some(row.id));
        }
        assert_eq!(
            ["toolu_tcr_name-json_0123", "toolu_01tcr", "tcr1"].map(signature),
            [Some("name-json"), None, None]
        );
    }
}
