//! The corpus, through the binary. Adding a case is adding a line to a file in `tests/corpus`.

use serde_json::json;

use crate::corpus::cases;
use crate::user::{User, stop, with};

fn blocked(expect: &str) -> Vec<(String, bool)> {
    let user = User::new();
    let judge = |case: crate::corpus::Case| {
        let outcome = user.hook(&with(stop(&case.message), json!({"session_id": case.id})));
        assert!(outcome.blocks() || outcome.is_silent(), "{}: {outcome:?}", case.id);
        if outcome.blocks() {
            let reason = outcome.reason();
            assert!(reason.chars().count() <= 600 && !reason.contains("court") && !reason.contains('<'), "{reason}");
        }
        (case.id, outcome.blocks())
    };
    let verdicts = cases(expect).into_iter().map(judge).collect();
    assert!(expect != "allow" || user.files().is_empty(), "a clean reply writes nothing");
    verdicts
}

#[test]
fn every_block_case_blocks() {
    let missed: Vec<_> = blocked("block").into_iter().filter(|(_, is_blocked)| !is_blocked).collect();
    assert_eq!(missed, []);
}

#[test]
fn every_allow_case_passes() {
    let harmed: Vec<_> = blocked("allow").into_iter().filter(|(_, is_blocked)| *is_blocked).collect();
    assert_eq!(harmed, []);
}

#[test]
fn check_agrees_with_the_hook_on_doubtful_cases() {
    let user = User::new();
    for (case, (id, is_blocked)) in cases("either").iter().zip(blocked("either")) {
        assert_eq!(user.pipe(&["check"], &case.message).code, i32::from(is_blocked), "{id}");
    }
}
