//! A client of the library as it was published in 0.1.0 and 0.2.0. Nothing here may be removed or changed.

use std::ops::Range;

use toolcall_recover::detect::{Detector, Finding, Literal, Strength, defuse, gravest, marker, poison, stream};

const REPLY: &str = "Reading.\n\n@@run_tool(Read)";

fn taught() -> Detector {
    Detector::new(vec![Literal { id: "mine".into(), text: "@@run_tool(".into() }])
}

#[test]
fn a_finding_can_be_built_and_taken_apart_exhaustively() {
    let detector = taught();
    let findings: Vec<Finding> = detector.find(REPLY);
    let Finding { signature, strength, range, tool } = gravest(&findings).unwrap().clone();
    let name = match strength {
        Strength::Suspect => "suspect",
        Strength::Call => "call",
    };
    assert_eq!((signature, name, &REPLY[range.clone()], tool), ("mine", "call", "@@run_tool(Read)", None));
    assert_eq!(findings, [Finding { signature, strength, range, tool }]);
    assert_eq!(serde_json::to_value(strength).unwrap(), name);
    assert_eq!(serde_json::from_str::<Strength>("\"suspect\"").unwrap(), Strength::Suspect);
}

#[test]
fn a_detector_can_be_shared_between_threads() {
    let detector = std::sync::Arc::new(Detector::default());
    assert!(std::thread::spawn(move || detector.find("Done.").is_empty()).join().unwrap());
}

#[test]
fn text_can_be_defused_cut_and_marked() {
    let detector = taught();
    let findings = detector.find(REPLY);
    assert!(detector.find(&defuse(REPLY, &detector)).is_empty());
    assert!(poison::is_markup(&findings[0]) && !poison::is_invented_result("Done."));
    let cuts: Vec<Range<usize>> = poison::ranges(REPLY, &findings);
    assert_eq!(&REPLY[..cuts[0].start], "Reading.");

    let line: String = marker::write(&findings[0], "0123abcd");
    let found = &detector.find(&line)[0];
    assert!(marker::is_marker(found) && found.signature == marker::CALL_SIGNATURE);
    assert_eq!((marker::withheld_id(&line, found), marker::FLOOD_SIGNATURE), (Some("0123abcd"), "withheld-flood"));
}

#[test]
fn a_stream_can_be_judged() {
    let detector = taught();
    assert!(detector.needles().any(|needle| needle == "@@run_tool(") && detector.stray_words().contains(&"court"));
    let settled = format!("{REPLY}{}", " and so on".repeat(stream::SETTLED_AFTER));
    assert_eq!(detector.clear_length(&settled, 0), "Reading.".len());
    let flood = "court\n".repeat(stream::RUNAWAY_REPEATS);
    let runaway: Option<Finding> = detector.runaway(&flood);
    assert_eq!(runaway.map(|flood| flood.signature), Some("flood"));
}

#[test]
fn calls_can_be_read_as_in_0_2_0() {
    use toolcall_recover::detect::{Call, Leak};

    let detector = Detector::default();
    let leaks: Vec<Leak> = detector.leaks(r#"[TOOL_CALLS]Read{"file_path": "a"}"#);
    let Leak { finding, calls, .. } = leaks[0].clone();
    let Call { name, input, .. } = &calls[0];
    assert_eq!((finding.signature, name.as_str(), input["file_path"].as_str()), ("mistral", "Read", Some("a")));
    assert_eq!(serde_json::from_value::<Call>(serde_json::to_value(&calls[0]).unwrap()).unwrap(), calls[0]);
    assert!(Leak::from(finding).calls.is_empty());
}
