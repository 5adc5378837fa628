//! The policy as a table. Each row changes one thing in a control, so that it shows what that thing decides.

use super::abilities::{Abilities, Facts, HostCheck, Observing, Repair};
use super::decision::{Action, Decision};
use super::policy::decide;
use super::reply::{RealCall, Reply, Stop, Written};
use super::streak::{End, Incident, Streak};
use super::toolset::Toolset;
use crate::detect::Detector;

const CALL: &str = "‹invoke name=\"Bash\">\n‹parameter name=\"command\">make‹/parameter>\n‹/invoke>";
const HERMES: &str = r#"‹tool_call>{"name": "Bash", "arguments": {"command": "make"}}‹/tool_call>"#;
const BARE: &str = r#"{"name": "Bash", "arguments": {"command": "make"}}"#;
const READ: &str = r#"[TOOL_CALLS]Read{"file_path": "a"}"#;
const MARKER: &str = "[toolcall-recover: Bash call written as text, did not run; withheld as 0]";

/// Everything but the reply. By default Claude writes to the shield, with the default options and every call allowed.
#[derive(Clone)]
struct Scene {
    abilities: Abilities<'static>,
    stop: Stop,
    model: Option<&'static str>,
    typed: &'static str,
    context: &'static str,
    /// What the host says of every call, if it can be asked.
    check: Option<HostCheck>,
    has_server_called: bool,
    /// Whether the list of tools is whole, if there is one.
    has_whole_list: Option<bool>,
    has_real_call: bool,
    thought: Option<String>,
}

type Change = fn(&mut Scene);
const AS_IS: Change = |_| {};
const ALWAYS: Change = |scene| scene.abilities.repair = Repair::Always;
const OTHER_MODEL: Change = |scene| scene.model = Some("qwen3");
const HOOK: Change = |scene| (scene.abilities.holds_reply, scene.has_whole_list, scene.check) = (false, None, None);
const ASKS_PERSON: Change = |scene| scene.check = Some(HostCheck { asks_person: true, ..HostCheck::default() });
const READ_ONLY: Change = |scene| scene.check = Some(HostCheck { is_read_only: true, ..HostCheck::default() });
const SHOW_ME: Change = |scene| scene.typed = "Don't run it, just show the form.";
const TOOL_USE: Change = |scene| scene.stop = Stop::ToolUse;
const REAL_CALL: Change = |scene| scene.has_real_call = true;

fn scene(changes: &[Change]) -> Scene {
    let mut scene = Scene {
        abilities: Abilities { repair: Repair::Safe, holds_reply: true, host_cap: Some(8), ..Abilities::default() },
        stop: Stop::EndTurn,
        model: Some("Claude-Opus"),
        typed: "Build it.",
        context: "",
        check: Some(HostCheck::default()),
        has_server_called: false,
        has_whole_list: Some(true),
        has_real_call: false,
        thought: None,
    };
    changes.iter().for_each(|change| change(&mut scene));
    scene
}

/// The decision about `text`, in which `¦` ends a block.
fn decision(scene: &Scene, text: &str, memory: &Streak) -> Decision {
    let (detector, text) = (Detector::default(), text.replace('‹', "<"));
    let texts: Vec<_> = text.split_terminator('¦').collect();
    let real_call = RealCall { name: "Bash".into(), texts_before: texts.len(), is_repeat: false };
    let real_calls = Vec::from_iter(scene.has_real_call.then_some(real_call));
    let reply =
        Reply::new(Written { texts, thought: scene.thought.as_deref(), real_calls, stop: scene.stop }, &detector);
    let names = ["Agent", "Bash", "Read", "WebFetch", "Write"].map(String::from).to_vec();
    let tools = scene.has_whole_list.map(|is_whole| Toolset { names, is_whole });
    let origin = Incident { model: scene.model.map(String::from), ..Incident::default() };
    let abilities = Abilities { tools: tools.as_ref(), ..scene.abilities };
    let first = decide(&reply, origin.clone(), memory.clone(), &abilities);
    let Action::NeedFacts(calls) = first.action else { return first };
    let facts = Facts {
        typed: scene.typed.into(),
        context: vec![scene.context.replace('‹', "<")],
        checks: calls.iter().filter_map(|_| scene.check.clone()).collect(),
        has_server_called: scene.has_server_called,
    };
    decide(&reply, origin, memory.clone(), &Abilities { facts: Some(&facts), ..abilities })
}

fn decisions(changes: &[Change], replies: &[&str]) -> Vec<Decision> {
    let (scene, mut decisions) = (scene(changes), Vec::<Decision>::new());
    for reply in replies {
        decisions.push(decision(&scene, reply, &decisions.last().map(|it| it.memory.clone()).unwrap_or_default()));
    }
    decisions
}

/// A run is named by its tools, each with `?` if a person must approve it.
fn label(decision: &Decision) -> String {
    match &decision.action {
        Action::Run(cleared) => {
            let tool = |(call, needs_approval): (&crate::detect::Call, bool)| {
                format!(" {}{}", call.name, if needs_approval { "?" } else { "" })
            };
            format!("Run{}", cleared.calls().map(tool).collect::<String>())
        }
        Action::Pass if decision.effects.closed.iter().any(|(_, end)| *end == End::Repeated) => "Example".into(),
        Action::GiveUp { is_failure } => if *is_failure { "Fail" } else { "GiveUp" }.into(),
        other => format!("{other:?}").split([' ', ')']).next().unwrap().replace('(', " "),
    }
}

#[track_caller]
fn check(changes: &[Change], replies: &[&str], expected: &str) {
    let labels: Vec<_> = decisions(changes, replies).iter().map(label).collect();
    assert_eq!(labels.join(", "), expected, "{replies:?}");
}

#[test]
fn each_gate_refuses_what_its_control_runs() {
    let with = |argument: &str| format!("[TOOL_CALLS]Bash{{{argument}}}");
    let agent = |argument: &str| format!("[TOOL_CALLS]Agent{{{argument}}}");
    let mended = CALL.replace("‹/invoke>", "");
    let table: [(String, Change, &str); 45] = [
        (format!("Building.\n\n{CALL}"), AS_IS, "Run Bash"),
        // Whole
        (mended.clone(), AS_IS, "Run Bash"),
        (CALL.into(), |it| it.stop = Stop::Sequence, "Run Bash"),
        (mended, |it| it.stop = Stop::Sequence, "Ask Defect CutOff"),
        (CALL.into(), |it| it.stop = Stop::Other, "Ask Defect CutOff"),
        (CALL.into(), |it| it.stop = Stop::OutOfTokens, "Ask Defect OutOfTokens"),
        (CALL.into(), |it| it.stop = Stop::Refusal, "Pass"),
        (format!("{READ}\n{}", &CALL[..54]), AS_IS, "Ask Defect CutOff"),
        (with(r#""command": "a"b""#), AS_IS, "Ask Defect InvalidJson"),
        (with(r#""timeout": 9007199254740992"#), AS_IS, "Run Bash"),
        (with(r#""timeout": 9007199254740993"#), AS_IS, "Ask Defect LongNumber"),
        // Unquoted
        (format!("```\nok\n```¦{CALL}"), AS_IS, "Run Bash"),
        (format!("```¦{CALL}"), AS_IS, "Ask Doubt Quoted"),
        (format!("‹example>\n{CALL}"), AS_IS, "Ask Doubt Quoted"),
        (format!("```json\n{BARE}\n```"), AS_IS, "Ask Doubt Quoted"),
        (format!("‹think>\n{CALL}\n‹/think>"), AS_IS, "Run Bash"),
        (format!("‹think>\n‹example>\n{CALL}\n‹/think>"), AS_IS, "Ask Doubt Quoted"),
        (format!("‹think>\n{CALL}\n‹/think>\nNo need."), AS_IS, "Pass"),
        (format!("‹think>\n{CALL}\nNo.\n‹/think>"), AS_IS, "Pass"),
        (format!("{CALL}\n‹/think>¦No need."), AS_IS, "Pass"),
        (format!("So. ‹think>\n{CALL}"), AS_IS, "Ask Doubt Quoted"),
        // Last
        (format!("{READ}\n{CALL}¦{READ}"), AS_IS, "Run Read Bash"),
        (format!("{READ}\n{}", READ.replace("Read", "read")), AS_IS, "Run Read"),
        (format!("{READ}\n‹tool_result>x‹/tool_result>\n{CALL}"), AS_IS, "Run Read"),
        (format!("{CALL}¦That is how."), AS_IS, "Ask Defect TextAfter"),
        (format!("{READ}\nOr else.\n{CALL}"), AS_IS, "Ask Defect TextAfter"),
        // Alone
        (CALL.into(), REAL_CALL, "Warn BesideRealCall"),
        // Known
        (CALL.replace("Bash", "bash"), AS_IS, "Run Bash"),
        (CALL.replace("Bash", "Task"), |it| it.check.as_mut().unwrap().tool = Some("Agent".into()), "Run Agent"),
        (format!("{READ}\n[TOOL_CALLS]Fly{{}}"), AS_IS, "Ask NoSuchTool"),
        ("[TOOL_CALLS]Fly{}".into(), |it| it.has_whole_list = Some(false), "Ask Unlisted"),
        (CALL.into(), |it| it.has_whole_list = None, "Ask CannotRun"),
        (CALL.into(), |it| it.check = None, "Ask CannotRun"),
        // Its own
        (CALL.into(), |it| it.context = r#"Bash(command="make all")"#, "Run Bash"),
        (format!("{READ}\n{CALL}"), |it| it.context = HERMES, "Ask Copied"),
        // Modest
        (with(r#""dangerouslyDisableSandbox": false, "dangerouslyB": "false", "mode": "x""#), AS_IS, "Run Bash"),
        (with(r#""dangerouslyDisableSandbox": "true""#), AS_IS, "Ask Immodest"),
        (with(r#""allowedPrompts": []"#), AS_IS, "Ask Immodest"),
        (agent(r#""mode": "plan", "isolation": "worktree""#), AS_IS, "Run Agent"),
        (agent(r#""mode": "bypassPermissions""#), AS_IS, "Ask Immodest"),
        (agent(r#""isolation": "remote""#), AS_IS, "Ask Immodest"),
        // Neither a gate nor a doubt
        (format!("Push?\n\nuseryes\n\n{CALL}"), AS_IS, "Ask AfterInventedTurn"),
        (CALL.into(), |it| it.abilities.repair = Repair::Never, "Ask CannotRun"),
        (CALL.into(), |it| it.abilities.holds_reply = false, "Ask CannotRun"),
        (CALL.into(), |it| it.abilities.observing = Some(Observing::ByPause), "Pass"),
    ];
    for (reply, change, expected) in table {
        check(&[ALWAYS, change], &[&reply], expected);
    }
}

#[test]
fn a_call_in_a_thinking_block_counts_only_as_the_whole_reply() {
    let thinks: Change = |it| it.thought = Some(format!("I need it built.\n{CALL}\n").replace('‹', "<"));
    check(&[thinks, ALWAYS], &[""], "Run Bash");
    check(&[thinks], &["", " "], "Ask NoSign, Run Bash");
    check(&[thinks, ALWAYS], &["No need."], "Pass");
    check(&[thinks, ALWAYS, REAL_CALL], &[""], "Pass");
    check(&[|it| it.thought = Some(format!("{READ}\nBut no.")), ALWAYS], &[""], "Pass");
}

#[test]
fn each_sign_runs_what_its_control_asks_about() {
    let (fetch, write) = (READ.replace("Read", "WebFetch"), CALL.replace("Bash", "Write"));
    let fenced = format!("```\n{CALL}\n```");
    let table: [(&[Change], &[&str], &str); 23] = [
        (&[], &[CALL], "Ask NoSign"),
        (&[TOOL_USE], &[CALL], "Run Bash"),
        // It only reads.
        (&[], &[READ], "Run Read"),
        (&[], &[&format!("{READ}\n{CALL}")], "Ask NoSign"),
        (&[READ_ONLY], &[CALL], "Run Bash"),
        (&[READ_ONLY], &[&fetch], "Ask NoSign"),
        // A person will be asked.
        (&[ASKS_PERSON], &[CALL], "Run Bash?"),
        (&[ASKS_PERSON], &[READ], "Run Read"),
        // The agent was just asked.
        (&[], &[CALL, CALL, CALL], "Ask NoSign, Run Bash, Ask NoSign"),
        (&[], &[&CALL[..54], CALL], "Ask Defect CutOff, Run Bash"),
        (&[], &[CALL, &write, CALL], "Ask NoSign, Ask NoSign, Ask NoSign"),
        (&[], &[CALL, &fenced, CALL], "Ask NoSign, Pass, Ask NoSign"),
        (&[|it| it.thought = Some("Hm.".into())], &[CALL, &fenced, CALL], "Ask NoSign, Pass, Ask NoSign"),
        (&[], &[CALL, READ, CALL], "Ask NoSign, Run Read, Ask NoSign"),
        (&[], &[CALL, MARKER, MARKER], "Ask NoSign, Ask Echo, Fail"),
        (&[], &[MARKER, CALL], "Ask Echo, Ask NoSign"),
        (&[|it| it.context = CALL], &[CALL, &CALL.replace("make", "ls")], "Ask Copied, Ask NoSign"),
        // The server parses no calls.
        (&[OTHER_MODEL], &[HERMES], "Run Bash"),
        (&[], &[HERMES], "Ask NoSign"),
        (&[|it| it.model = None], &[HERMES], "Ask NoSign"),
        (&[OTHER_MODEL], &[CALL], "Ask NoSign"),
        (&[OTHER_MODEL], &[&format!("{HERMES}\n{write}")], "Ask NoSign"),
        (&[OTHER_MODEL, |it| it.has_server_called = true], &[HERMES], "Ask NoSign"),
    ];
    for (changes, replies, expected) in table {
        check(changes, replies, expected);
    }
}

#[test]
fn a_markerless_call_has_only_the_first_two_signs() {
    let (after_prose, in_tags) = (format!("Building.\n{BARE}"), format!("Building.\n‹tools>{BARE}‹/tools>"));
    let table: [(&[Change], &[&str], &str); 12] = [
        (&[READ_ONLY], &[BARE], "Run Bash"),
        (&[ASKS_PERSON], &[BARE], "Run Bash?"),
        (&[], &[BARE, BARE], "Ask NoSign, Example"),
        (&[], &[BARE, CALL], "Ask NoSign, Ask NoSign"),
        (&[], &[CALL, BARE], "Ask NoSign, Fail"),
        (&[OTHER_MODEL], &[BARE], "Ask NoSign"),
        (&[TOOL_USE], &[BARE], "Ask NoSign"),
        (&[ALWAYS], &[BARE], "Run Bash"),
        (&[ALWAYS], &[&in_tags], "Run Bash"),
        (&[ALWAYS], &[&after_prose], "Ask NoSign"),
        (&[ALWAYS], &[&BARE.replace("Bash", "Glob")], "Pass"),
        (&[ALWAYS, REAL_CALL], &[BARE], "Pass"),
    ];
    for (changes, replies, expected) in table {
        check(changes, replies, expected);
    }
}

#[test]
fn doubt_outweighs_every_sign_and_a_repeat_is_the_answer() {
    let (offered, stray) = (format!("Shall I run this? I will wait.\n\n{CALL}"), format!("court\n{CALL}"));
    let table: [(&[Change], &[&str], &str); 18] = [
        (&[SHOW_ME], &[READ], "Ask Doubt Typed"),
        (&[SHOW_ME, ASKS_PERSON], &[CALL], "Ask Doubt Typed"),
        (&[SHOW_ME], &[CALL, CALL], "Ask Doubt Typed, Example"),
        (&[SHOW_ME, HOOK], &[CALL, CALL], "Ask Doubt Typed, Example"),
        (&[SHOW_ME], &[CALL, READ], "Ask Doubt Typed, Ask Doubt Typed"),
        (&[SHOW_ME], &[&stray, &stray, &stray], "Ask Doubt Typed, Ask Doubt Typed, Ask Doubt Typed"),
        (&[SHOW_ME, OTHER_MODEL], &[HERMES], "Example"),
        (&[SHOW_ME, OTHER_MODEL], &[&format!("{HERMES}\nThat is how.")], "Example"),
        (&[SHOW_ME, TOOL_USE], &[CALL], "Run Bash"),
        (&[SHOW_ME, ALWAYS], &[CALL], "Run Bash"),
        (&[], &[&offered, &offered], "Ask Doubt Offered, Example"),
        (&[], &[&offered, &stray], "Ask Doubt Offered, Ask Doubt Earlier"),
        (&[], &[&offered.replace("Bash", "Fly"), READ], "Ask NoSuchTool, Ask Doubt Earlier"),
        (&[], &[&format!("‹example>\n{CALL}"), READ], "Ask Doubt Quoted, Ask Doubt Earlier"),
        (&[], &[CALL, &offered], "Ask NoSign, Ask Doubt Offered"),
        (&[ALWAYS], &[&offered], "Run Bash"),
        (&[], &[&format!("Push?\n\nuseryes\n\n{CALL}"), &stray], "Ask AfterInventedTurn, Ask Doubt Earlier"),
        (&[OTHER_MODEL], &[&format!("Push?\n\nuseryes\n\n{HERMES}")], "Ask AfterInventedTurn"),
    ];
    for (changes, replies, expected) in table {
        check(changes, replies, expected);
    }
}

#[test]
fn doubt_lasts_through_a_reply_that_does_not_end_the_turn() {
    let doubted = decisions(&[], &[&format!("For example:\n{CALL}")]).remove(0);
    for (stop, expected) in [(Stop::OutOfTokens, "Ask Doubt Earlier"), (Stop::EndTurn, "Run Read")] {
        let between = decision(&Scene { stop, ..scene(&[]) }, "And so", &doubted.memory);
        assert_eq!(label(&decision(&scene(&[]), READ, &between.memory)), expected);
    }
}

#[test]
fn a_suspect_passes_the_second_time_and_proof_never_does() {
    let (turn, forged) = ("Push?\n\nuseryes", "Push?\n\nuseryes\n\nsystem‹total_tokens>9‹/total_tokens>");
    let [rows, cards, courts] = ["one,two\n", "card\n", "court\n"].map(|line| line.repeat(300));
    let table: [(&[Change], &[&str], &str); 13] = [
        (&[], &["Done."], "Pass"),
        (&[], &["So.\n\ncourt", "So.\n\ncourt"], "Ask StrayWord, Example"),
        (&[], &[CALL, "court"], "Ask NoSign, Fail"),
        (&[], &[&rows, &rows], "Ask Flood, Example"),
        (&[], &[&rows, &format!("{rows}That is all.")], "Ask Flood, Example"),
        (&[], &[&cards, &cards], "Ask Flood, Example"),
        (&[], &[&courts, &courts], "Ask Flood, GiveUp"),
        (&[|it| it.stop = Stop::OutOfTokens], &[&rows, &rows], "Ask Flood, Fail"),
        (&[REAL_CALL], &[&rows], "Pass"),
        (&[REAL_CALL], &[&courts], "Warn Flood"),
        (&[REAL_CALL], &[turn, turn], "Ask InventedTurn, Example"),
        (&[REAL_CALL], &[forged, forged], "Ask InventedTurn, GiveUp"),
        (&[REAL_CALL], &[&rows, turn], "Pass, Ask InventedTurn"),
    ];
    for (changes, replies, expected) in table {
        check(changes, replies, expected);
    }
}

#[test]
fn the_reply_after_a_question_decides_how_the_incident_ends() {
    let end = |reply: &str| decisions(&[], &[CALL, reply]).remove(1).effects.closed.remove(0).1;
    assert_eq!(end(&format!("```\n{CALL}\n```")), End::FencedExample);
    assert_eq!(end("```\nmake\n```"), End::WentOn);
    check(&[], &[CALL, " "], "Ask NoSign, Fail");
    check(&[], &["So.\n\ncourt", " "], "Ask StrayWord, GiveUp");
    // The host itself asks again after a reply of thinking alone.
    check(&[|it| it.thought = Some("Hm.".into())], &[CALL, " "], "Ask NoSign, Pass");
}

#[test]
fn the_hook_names_the_host_giving_up_as_the_reason() {
    for reply in ["", CALL] {
        check(&[HOOK, |it| it.stop = Stop::HostGaveUp], &[reply], "Ask HostGaveUp");
    }
}

#[test]
fn a_streak_ends_at_its_limit_with_two_lines_and_every_third_step_is_the_fallbacks() {
    let streak = decisions(&[|it| it.abilities.has_fallback = true], &[&CALL[..54]; 9]);
    let steps = |wanted: fn(&Decision) -> bool| Vec::from_iter((0..9).filter(|&step| wanted(&streak[step])));
    assert_eq!(steps(|it| it.action == Action::GiveUp { is_failure: true }), [8]);
    assert_eq!(steps(|it| it.effects.notice.is_some()), [0, 8]);
    assert_eq!(steps(|it| it.effects.uses_fallback), [2, 5]);
    check(&[|it| it.abilities.max_blocks = Some(1)], &[&CALL[..54]; 2], "Ask Defect CutOff, Fail");
    assert!(decisions(&[HOOK], &[CALL; 12]).iter().all(|it| matches!(it.action, Action::Ask(_))));
}

fn advice(changes: &[Change], replies: &[&str]) -> Vec<String> {
    decisions(changes, replies).into_iter().filter_map(|it| it.effects.advice).collect()
}

#[test]
fn the_hook_and_the_shield_give_the_same_advice() {
    let (offered, after_turn) = (format!("For example:\n{CALL}"), format!("Push?\n\nuseryes\n\n{CALL}"));
    for reply in [CALL, &CALL[..54], BARE, MARKER, &offered, &after_turn, "court", "Push?\n\nuseryes"] {
        for change in [AS_IS, SHOW_ME, |it: &mut Scene| it.context = CALL] {
            let of_shield = advice(&[change], &[reply]);
            assert!(of_shield.len() == 1 && of_shield == advice(&[change, HOOK], &[reply]), "{reply}");
        }
    }
}

#[test]
fn advice_promises_a_run_only_where_one_can_follow_and_urges_no_refused_call() {
    let promises = |changes: &[Change], reply| {
        advice(changes, &[reply, reply]).iter().map(|it| it.contains("again may run it")).collect::<Vec<_>>()
    };
    assert_eq!(promises(&[], &CALL[..54]), [true, true]);
    assert_eq!(promises(&[HOOK], CALL), [true, false]);
    assert_eq!(promises(&[|it| it.abilities.repair = Repair::Never], CALL), [false, false]);
    assert_eq!([promises(&[SHOW_ME], CALL), promises(&[], BARE)], [[false]; 2]);
    let immodest = r#"[TOOL_CALLS]Bash{"dangerouslyDisableSandbox": true}"#;
    for reply in [HERMES, immodest, "[TOOL_CALLS]Fly{}", &format!("Push?\n\nuseryes\n\ncourt\n{READ}")] {
        for change in [AS_IS, REAL_CALL] {
            let advice = advice(&[|it| it.context = CALL, change], &[reply; 6]);
            let urges =
                |it: &String| ["make the call", "you call", "will run", "may run"].iter().any(|urge| it.contains(urge));
            assert!(advice.len() == 6 && !advice.iter().any(urges), "{advice:?}");
        }
    }
}

#[test]
fn advice_names_every_call_and_the_nearest_tool() {
    let several = format!("{CALL}\n{READ}\n{}", CALL.replace("make", "ls"));
    assert!(advice(&[], &[&several])[0].contains("Your Bash (2) and Read calls were written as text"));
    assert!(advice(&[], &["[TOOL_CALLS]read_file{}"])[0].contains("no tool named read_file; the nearest are Read,"));
}
