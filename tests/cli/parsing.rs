//! What holds of the parsers, in every dialect of `tests/corpus/dialects.jsonl`. Seeded.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use regex_lite::{NoExpand, Regex};
use serde_json::{Value, json};
use toolcall_recover::detect::Detector;

use crate::corpus::{Case, cases};
use crate::markup::live;
use crate::user::User;

fn dialects() -> Vec<Case> {
    cases("block")
        .into_iter()
        .filter(|case| case.notation.is_some())
        .collect()
}

fn calls(text: &str) -> Vec<Value> {
    Detector::default()
        .leaks(text)
        .iter()
        .flat_map(|leak| &leak.calls)
        .map(|call| json!(call))
        .collect()
}

fn python(value: &Value) -> String {
    let list = |items: Vec<String>| items.join(", ");
    match value {
        Value::Null => "None".into(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Value::Array(items) => format!("[{}]", list(items.iter().map(python).collect())),
        Value::Object(fields) => {
            format!(
                "{{{}}}",
                list(
                    fields
                        .iter()
                        .map(|(key, value)| format!("'{key}': {}", python(value)))
                        .collect()
                )
            )
        }
        other => other.to_string(),
    }
}

/// The case's call with other arguments, and those arguments. Where values are plain text, only `command` is written.
fn written(case: &Case, command: &str, more: &Value) -> (String, Value) {
    let input = json!({"command": command, "more": more});
    let (old, new) = match case.notation.as_deref().unwrap() {
        "json" => {
            let arguments = Regex::new(r#"\{\s*"command": "cargo test"\s*\}"#).unwrap();
            return (
                arguments
                    .replace(&case.message, NoExpand(&input.to_string()))
                    .into(),
                input,
            );
        }
        "python" => (
            r#"command="cargo test""#,
            format!("command={}, more={}", json!(command), python(more)),
        ),
        _ => {
            return (
                case.message.replace("cargo test", command),
                json!({"command": command}),
            );
        }
    };
    (case.message.replace(old, &new), input)
}

const PLAIN: &str =
    "x¦ ¦  ¦\t¦\n¦\n\n¦\\¦\\n¦\"¦'¦&amp;¦&lt;¦語¦🎉¦42¦true¦{¦}¦[¦]¦(¦)¦,¦:¦=¦;¦a < b¦>¦`¦$HOME";
const MARKUP: &str = "```¦‹¦‹/¦‹/parameter>¦‹parameter name=\"b\">¦‹/invoke>¦‹/function>¦‹/param>¦‹/arg_value>¦\
    ‹/tool_call>¦‹tool_call>¦‹|\"|>¦‹escape>¦‹![CDATA[¦‹|sep|>¦‹|close|>argument¦]‹]minimax[>[¦‹/｜DSML｜parameter>¦\
    [TOOL_CALLS]¦[ARGS]¦‹|call|>¦‹b>¦court\n¦\nuseryes\n¦\nRead{\"file_path\": \"a\"}\n¦,b:¦\r";

const SPARE: [&str; 5] = [
    "‹|im_end|>",
    "\n‹/s>",
    "‹｜end▁of▁sentence｜>",
    "‹|eot_id|>\n",
    "\n‹/tool_call>‹|endoftext|>",
];

fn text_of(pieces: &str) -> impl Strategy<Value = String> + use<> {
    prop::collection::vec(
        select(pieces.split('¦').map(live).collect::<Vec<_>>()),
        0..8,
    )
    .prop_map(|text| text.concat())
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-1e30..1e30).prop_map(|number: f64| json!(number)),
        text_of(PLAIN).prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map("[a-z]{1,3}", inner, 0..3).prop_map(|fields| json!(fields)),
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn ordinary_arguments_come_back_exactly(case in select(dialects()), command in text_of(PLAIN), more in any_value()) {
        let (text, input) = written(&case, &command, &more);
        prop_assert_eq!(calls(&text), [json!({"name": "Bash", "input": input})], "{}", text);
    }

    #[test]
    fn a_mended_call_has_exactly_the_values_that_were_written(
        case in select(dialects()),
        command in text_of(PLAIN),
        more in any_value(),
        defect in 0..SPARE.len() + 2,
    ) {
        prop_assume!(case.id != "dialect-fenced-json");
        let (text, input) = written(&case, &command, &more);
        let last_closer = text.rfind(['<']).filter(|&at| text.ends_with('>') && text[..at].ends_with(['\n', '>', '}', ']', ')']));
        let misspelt = match defect.checked_sub(2) {
            Some(spare) => text + &live(SPARE[spare]),
            None if defect == 0 && text.contains("<") && case.id != "dialect-name-tag" => text.replace("Bash", "bash"),
            None => text[..last_closer.filter(|_| !text.contains("minimax[") && !text.contains("<|sep|>")).unwrap_or(text.len())].into(),
        };
        let found = calls(&misspelt);
        prop_assert_eq!(found.iter().map(|call| &call["input"]).collect::<Vec<_>>(), [&input], "{}", misspelt);
    }

    #[test]
    fn a_prefix_that_ends_inside_a_value_gives_no_call(
        case in select(dialects()),
        command in text_of(PLAIN),
        length in 0..40_usize,
        spare in select(&SPARE[..]),
    ) {
        let (text, _) = written(&case, &format!("FROM{command}UNTIL"), &Value::Null);
        let (from, until) = (text.find("FROM").unwrap(), text.find("UNTIL").unwrap());
        let prefix = &text[..text.floor_char_boundary((from + length).min(until))];
        prop_assert_eq!([calls(prefix), calls(&(prefix.to_owned() + &live(spare)))], [[], []] as [[Value; 0]; 2], "{}", prefix);
    }

    #[test]
    fn any_arguments_come_back_exactly_or_are_refused(
        case in select(dialects()),
        command in text_of(&format!("{PLAIN}¦{MARKUP}")),
    ) {
        let (text, input) = written(&case, &command, &Value::Null);
        // One call that cannot be read keeps all the others from running.
        let is_refused = Detector::default().leaks(&text).iter().any(|leak| leak.finding.tool.is_some() && leak.calls.is_empty());
        let calls = calls(&text);
        prop_assert!(is_refused || calls.is_empty() || calls == [json!({"name": "Bash", "input": input})], "{text}\n{calls:?}");
    }
}

#[test]
fn a_call_that_is_written_twice_gives_two() {
    for case in dialects()
        .iter()
        .filter(|case| case.id != "dialect-fenced-json")
    {
        let call = case.message.rsplit("\n\n").next().unwrap();
        // A name that is glued to the call before it would have no start.
        let gaps = if call.starts_with('<') && case.id != "dialect-name-tag" {
            &["", "\n"][..]
        } else {
            &["\n"]
        };
        for gap in gaps {
            assert_eq!(calls(&[call, call].join(gap)).len(), 2, "{call}{gap}{call}");
        }
    }
}

#[test]
fn a_prefix_of_a_call_gives_nothing_or_all_of_it() {
    for case in dialects() {
        let value_end = case.message.find("cargo test").unwrap() + "cargo test".len();
        for (end, _) in case.message.char_indices() {
            let found = calls(&case.message[..end]);
            assert!(
                found.is_empty() || end > value_end && found == calls(&case.message),
                "{}",
                &case.message[..end]
            );
        }
    }
}

#[test]
fn only_a_misspelt_call_is_reported_as_mended() {
    let is_mended = |text: &str| {
        User::new()
            .pipe(&["check", "--json"], text)
            .exits(1)
            .lines()[0]["mended"]
            .take()
    };
    for case in dialects() {
        assert_eq!(is_mended(&case.message), false, "{}", case.id);
    }
    let whole = r#"[TOOL_CALLS]Read{"file_path": "a"}"#;
    for text in [
        whole.to_owned() + &live("‹/s>"),
        whole.replace("Read", "read"),
        whole.replace("Read", "functions.Read"),
    ] {
        assert_eq!(is_mended(&text), true, "{text}");
    }
}

#[test]
fn check_gives_the_calls_and_none_for_one_that_is_refused() {
    let whole = r#"[TOOL_CALLS]Read{"file_path": " 設定.txt\n", "limit": 5}"#;
    let calls = |text: &str| {
        User::new()
            .pipe(&["check", "--json"], text)
            .exits(1)
            .lines()[0]["calls"]
            .take()
    };
    assert_eq!(
        calls(whole),
        json!([{"name": "Read", "input": {"file_path": " 設定.txt\n", "limit": 5}}])
    );
    assert_eq!(calls(&whole.replace("limit", "file_path")), json!([]));
}
