//! The corpus, through the binary. Adding a case is adding a line to a file in `tests/corpus`.

use serde_json::json;

use crate::binary::ROOT;
use crate::corpus::cases;
use crate::markup::leak;
use crate::user::{User, stop, with};

fn blocked(expect: &str) -> Vec<(String, bool)> {
    let user = User::new();
    let judge = |case: crate::corpus::Case| {
        let outcome = user.hook(&with(stop(&case.message), json!({"session_id": case.id})));
        assert!(
            outcome.blocks() || outcome.is_silent(),
            "{}: {outcome:?}",
            case.id
        );
        if outcome.blocks() {
            let reason = outcome.reason();
            assert!(
                reason.chars().count() <= 600 && !reason.contains("court") && !reason.contains('<'),
                "{reason}"
            );
        }
        (case.id, outcome.blocks())
    };
    let verdicts = cases(expect).into_iter().map(judge).collect();
    assert!(
        expect != "allow" || user.files().is_empty(),
        "a clean reply writes nothing"
    );
    verdicts
}

#[test]
fn every_block_case_blocks() {
    let missed: Vec<_> = blocked("block")
        .into_iter()
        .filter(|(_, is_blocked)| !is_blocked)
        .collect();
    assert_eq!(missed, []);
}

#[test]
fn every_allow_case_passes() {
    let harmed: Vec<_> = blocked("allow")
        .into_iter()
        .filter(|(_, is_blocked)| *is_blocked)
        .collect();
    assert_eq!(harmed, []);
}

#[test]
fn check_agrees_with_the_hook_on_doubtful_cases() {
    let user = User::new();
    for (case, (id, is_blocked)) in cases("either").iter().zip(blocked("either")) {
        assert_eq!(
            user.pipe(&["check"], &case.message).code,
            i32::from(is_blocked),
            "{id}"
        );
    }
}

#[test]
fn every_stated_signature_tool_range_and_call_is_found() {
    User::new()
        .run(&["corpus", &format!("{ROOT}/tests/corpus")])
        .exits(0)
        .says(" 0 failed");
}

#[test]
fn a_users_own_cases_are_checked_and_each_mismatch_is_named() {
    let user = User::new();
    let cases = [
        json!({"id": "missed", "expect": "block", "message": "Done."}),
        json!({"id": "harmed", "expect": "allow", "message": leak("make")}),
        json!({"id": "misnamed", "expect": "block", "message": leak("make"), "tool": "Read"}),
        json!({"expect": "block", "message": "Hi.\n\ncourt", "signature": "stray-word", "range": [5, 10]}),
    ];
    user.write("mine.jsonl", cases.map(|case| format!("{case}\n")).concat());
    let outcome = user
        .run(&["corpus", "mine.jsonl"])
        .exits(1)
        .says("4 cases, 3 failed");
    outcome
        .says(":1: missed: nothing")
        .says(":2: harmed")
        .says(r#"tool is "Bash", not "Read""#);
    user.write("mine.jsonl", r#"{"expect": "maybe", "message": ""}"#);
    user.run(&["corpus", "mine.jsonl"])
        .exits(3)
        .says("mine.jsonl:1");
}
