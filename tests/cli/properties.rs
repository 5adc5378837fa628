//! What holds of the detector for any text. Seeded, so every run tries the same cases.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use toolcall_recover::detect::{Detector, Strength};

use crate::corpus::cases;
use crate::markup::{leak, live};

fn messages(expect: &str) -> impl Strategy<Value = String> + use<> {
    select(
        cases(expect)
            .into_iter()
            .map(|case| case.message)
            .collect::<Vec<_>>(),
    )
}

/// Pieces of markup and Markdown in any order.
fn jumble() -> impl Strategy<Value = String> {
    let pieces = "‹invoke¦ name=\"Bash\"¦>¦/>¦‹/invoke>¦‹parameter name=\"a\">¦‹/parameter>¦‹function_calls>¦‹tool_call>¦\
        ‹/tool_call>¦‹function=f>¦‹arg_key>k‹/arg_key>‹arg_value>¦‹|tool_call_begin|>¦‹｜DSML｜invoke¦[TOOL_CALLS]¦[ARGS]¦\
        to=functions.f¦{\"name\": \"f\"}¦{¦court¦call¦\n¦\n¦\n\n¦ ¦    ¦\t¦`¦```¦~~~¦> ¦- ¦1. ¦‹pre>¦‹/pre>¦語。¦🎉¦\\¦\"¦x";
    let piece = select(pieces.split('¦').map(live).collect::<Vec<_>>());
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

/// Two messages of the corpus, each cut anywhere, with arbitrary bytes between.
fn spliced() -> impl Strategy<Value = String> {
    let cut = |expect| (messages(expect), any::<prop::sample::Index>());
    (
        cut("block"),
        prop::collection::vec(any::<u8>(), 0..8),
        cut("allow"),
    )
        .prop_map(|((a, i), bytes, (b, j))| {
            let (head, tail) = (
                &a.as_bytes()[..i.index(a.len() + 1)],
                &b.as_bytes()[j.index(b.len() + 1)..],
            );
            String::from_utf8_lossy(&[head, &bytes, tail].concat()).into_owned()
        })
}

fn any_text() -> impl Strategy<Value = String> {
    let bytes = any::<Vec<u8>>().prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    prop_oneof![1 => bytes, 4 => jumble(), 4 => spliced()]
}

fn finished_markdown() -> impl Strategy<Value = String> {
    let blocks = [
        "Plain words.",
        "確認しました。",
        "A `span`, and a stray ` backtick.",
        "# Heading",
        "- one\n- two",
        "1. step\n   ```sh\n   make\n   ```",
        "> quoted\n> twice",
        "```rust\nfn main() {}\n```",
        "```\n‹invoke name=\"Bash\">\n```",
        "````md\n```\ninner\n```\n````",
        "~~~\n```\n~~~",
        "    indented code",
        "| a | b |\n|---|---|\n| 1 | 2 |",
        "‹details>\n‹summary>More‹/summary>\n‹/details>",
        "‹pre>\ntext\n‹/pre>",
        "‹invoke partnerLink=\"bank\">",
        "---",
    ];
    prop::collection::vec(select(blocks.map(live).to_vec()), 0..6)
        .prop_map(|blocks| blocks.join("\n\n"))
}

fn verdicts(text: &str) -> Vec<(String, Option<String>)> {
    let detector = Detector::default();
    detector
        .find(text)
        .iter()
        .map(|finding| (finding.signature.into(), finding.tool.map(String::from)))
        .collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn findings_in_any_text_are_ordered_slices_of_it(text in any_text()) {
        let detector = Detector::default();
        let mut end = 0;
        for finding in detector.find(&text) {
            prop_assert!(end <= finding.range.start && text.get(finding.range.clone()).is_some_and(|it| !it.is_empty()));
            end = finding.range.end;
        }
    }

    #[test]
    fn a_properly_fenced_message_never_blocks(before in finished_markdown(), text in any_text(), symbol in "[`~]") {
        let fence = symbol.repeat(3 + text.matches(&symbol).count());
        prop_assert_eq!(verdicts(&format!("{before}\n\n{fence}\n{text}\n{fence}\n")), []);
    }

    #[test]
    fn a_leak_after_any_finished_markdown_always_blocks(before in finished_markdown(), value in jumble(), has_word: bool) {
        let leak = leak(&value);
        let text = format!("{before}\n\n{}", if has_word { &leak } else { &leak["court\n".len()..] });
        prop_assert!(Detector::default().find(&text).iter().any(|finding| finding.strength == Strength::Call));
    }

    #[test]
    fn crlf_changes_nothing(text in any_text()) {
        let text = text.replace('\r', "");
        prop_assert_eq!(verdicts(&text.replace('\n', "\r\n")), verdicts(&text));
    }
}
