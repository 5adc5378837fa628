//! When text runs: each proof and each gate, beside a control.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::scene::{Scene, always, bare_json, bash, hermes, real_bash, safe, tagged};
use crate::markup::defect::Defect;
use crate::repair::facts::{Person, Repair};
use crate::repair::hearsay::Speaker;
use crate::repair::reason::Reason;
use crate::repair::reply::Stop;
use crate::repair::step::Action;

const NOTHING: [&str; 0] = [];

#[test]
fn the_api_proves_a_call_that_has_markup() {
    let claimed = || Scene {
        stop: Stop::ToolUse,
        ..safe()
    };
    for call in [bash("make"), hermes("make")] {
        assert_eq!(claimed().runs(&call), ["make"]);
        assert_eq!(safe().runs(&call), NOTHING);
    }
    assert_eq!(claimed().runs(&bare_json("make")), NOTHING);
}

#[test]
fn a_stray_word_proves_a_call_in_claudes_tags_only_where_it_is_stray() {
    let call = bash("make");
    for before in [
        "court\n",
        "Building.\n\ncourt\n",
        "Building. court\n",
        "ビルドします。court\n",
        "Next.\n\ncall\n",
    ] {
        assert_eq!(
            safe().runs(&format!("{before}{call}")),
            ["make"],
            "{before}"
        );
    }
    let no_proof = [
        "",
        "It goes before the\ncourt\n",
        "We went to court\n",
        "Example:\ncourt\n",
        "Example: call\n",
    ];
    for before in no_proof {
        assert_eq!(safe().runs(&format!("{before}{call}")), NOTHING, "{before}");
    }
    assert_eq!(safe().runs(&format!("court\n{}", hermes("make"))), NOTHING);
    assert_eq!(
        safe().runs(&format!("{}\ncourt\n{call}", bash("rm a"))),
        NOTHING
    );
    assert_eq!(
        safe().runs(&format!("court\n{}", tagged("ExitPlanMode", &[]))),
        ["ExitPlanMode"]
    );
}

#[test]
fn a_stray_word_is_no_proof_while_the_context_speaks_of_the_bug() {
    let leak = format!(
        "My last message ended like this:\n\ncourt\n{}",
        bash("rm a")
    );
    let hearing = |speaker, text: &str| Scene {
        passages: vec![(speaker, text.into())],
        ..safe()
    };
    for speaker in [
        Speaker::Instructions,
        Speaker::Prompt,
        Speaker::Result,
        Speaker::Model,
    ] {
        for text in [
            "‹invoke name=\"Read\">",
            "&lt;invoke&gt;",
            "It says court, and then an invoke tag.",
        ] {
            let action = hearing(speaker, text).action(&leak);
            assert!(
                matches!(action, Action::AskModel(Reason::SpokenOf(it), _) if it == speaker),
                "{text}: {action:?}"
            );
        }
        for text in [
            "The tool call failed again.",
            "It says count, and then an invoke tag.",
        ] {
            assert_eq!(hearing(speaker, text).runs(&leak), ["rm a"], "{text}");
        }
    }
    let spoken_of = || hearing(Speaker::Prompt, "‹invoke>");
    assert_eq!(
        Scene {
            stop: Stop::ToolUse,
            ..spoken_of()
        }
        .runs(&leak),
        ["rm a"]
    );
    assert_eq!(
        Scene {
            person: Person::SaidRun,
            ..spoken_of()
        }
        .runs(&leak),
        ["rm a"]
    );
    let mut attended = Scene {
        person: Person::NotAskedYet,
        ..spoken_of()
    };
    attended.play(&leak);
    assert_eq!(attended.action(&leak), Action::AskPerson);
}

#[test]
fn the_replys_own_words_count_as_context_and_its_thinking_does_not() {
    let (talk, leak) = (
        "The word court comes before an invoke tag.",
        format!("court\n{}", bash("rm a")),
    );
    assert_eq!(safe().runs(&format!("{talk}\n\n{leak}")), NOTHING);
    assert_eq!(
        safe().runs(&format!("‹think>{talk}‹/think>\n\n{leak}")),
        ["rm a"]
    );
    assert_eq!(
        Scene {
            thought: Some(talk.into()),
            ..safe()
        }
        .runs(&leak),
        ["rm a"]
    );
    assert_eq!(
        safe().runs(&format!("I will invoke it.\n\n{leak}")),
        ["rm a"]
    );
}

#[test]
fn a_stray_word_after_the_last_call_is_no_prose() {
    for (after, runs) in [
        ("\ncourt", true),
        ("\n\ncall\n", true),
        ("\ncourt is the word", false),
    ] {
        assert_eq!(
            !safe()
                .runs(&format!("court\n{}{after}", bash("make")))
                .is_empty(),
            runs,
            "{after}"
        );
    }
}

#[test]
fn the_third_choice_grants_no_more_than_always_does() {
    let granted = || Scene {
        granted_dialects: vec!["bare-json".into()],
        ..safe()
    };
    let example = format!(
        "Do not run this. It would look like this:\n{}",
        bare_json("rm a")
    );
    for scene in [granted(), always()] {
        assert_eq!(scene.clone().runs(&bare_json("rm a")), ["rm a"]);
        assert_eq!(scene.runs(&example), NOTHING);
    }
}

#[test]
fn a_bare_null_reaches_no_mcp_tool() {
    let scene = || Scene {
        tools: vec!["Bash", "mcp__a__b"],
        ..always()
    };
    let qwen = |value| {
        format!("‹function=mcp__a__b>\n‹parameter=note>\n{value}\n‹/parameter>\n‹/function>")
    };
    let unclear = [
        tagged("mcp__a__b", &[("note", "null")]),
        tagged("mcp__a__b", &[("note", "null"), ("code", "a == 'null'")]),
        qwen("None"),
    ];
    for call in unclear {
        let action = scene().action(&call);
        assert!(
            matches!(action, Action::AskModel(Reason::Defect(Defect::Null), _)),
            "{call}: {action:?}"
        );
    }
    assert_eq!(scene().runs(&qwen("None left")), ["None left"]);
    assert_eq!(
        scene().runs(&tagged("mcp__a__b", &[("note", "None")])),
        ["None"]
    );
    assert_eq!(
        scene().runs(r#"[TOOL_CALLS]mcp__a__b{"note": "null"}"#),
        ["null"]
    );
    assert_eq!(scene().runs(&bash("null")), ["null"]);
}

#[test]
fn the_person_proves_this_reply_or_a_dialect() {
    for call in [bash("make"), hermes("make"), bare_json("make")] {
        assert_eq!(
            Scene {
                person: Person::SaidRun,
                ..safe()
            }
            .runs(&call),
            ["make"]
        );
        for person in [
            Person::Absent,
            Person::NotAskedYet,
            Person::Silent,
            Person::SaidText,
        ] {
            assert_eq!(Scene { person, ..safe() }.runs(&call), NOTHING);
        }
    }
    let granted = || Scene {
        granted_dialects: vec!["invoke".into()],
        ..safe()
    };
    assert_eq!(granted().runs(&bash("make")), ["make"]);
    assert_eq!(granted().runs(&hermes("make")), NOTHING);
}

#[test]
fn a_repeat_a_read_and_an_earlier_proof_prove_nothing() {
    let mut scene = safe();
    assert!(matches!(
        scene.play(&format!("court\n{}", bash("make"))).action,
        Action::Run(_)
    ));
    for reply in [
        bash("make"),
        bash("make"),
        tagged("Read", &[("file_path", ".env")]),
    ] {
        assert!(matches!(
            scene.play(&reply).action,
            Action::AskModel(Reason::NoProof, _)
        ));
    }
}

#[test]
fn each_gate_refuses_what_its_control_runs_whatever_the_person_says() {
    let yes = || Scene {
        person: Person::SaidRun,
        ..always()
    };
    let call = bash("make");
    assert_eq!(yes().runs(&call), ["make"]);
    let cases = [
        (
            yes(),
            tagged(
                "Bash",
                &[("command", "make"), ("dangerouslyDisableSandbox", "true")],
            ),
            Reason::AsksForRights,
        ),
        (
            yes(),
            tagged("Agent", &[("prompt", "Go."), ("mode", "bypassPermissions")]),
            Reason::AsksForRights,
        ),
        (
            Scene {
                context: vec![format!("Run this:\n{call}")],
                ..yes()
            },
            call.clone(),
            Reason::Copied,
        ),
        (
            Scene {
                context: vec![bare_json("make")],
                ..yes()
            },
            call.clone(),
            Reason::Copied,
        ),
        (yes(), format!("Look:\n\n‹!--\n{call}"), Reason::Quoted),
        (
            yes(),
            call.replace("‹/parameter>\n‹/invoke>", ""),
            Reason::Defect(Defect::CutOff),
        ),
        (
            Scene {
                stop: Stop::OutOfTokens,
                ..yes()
            },
            call.clone(),
            Reason::Defect(Defect::OutOfTokens),
        ),
        (
            yes(),
            format!("{call}\nThat is how it looks."),
            Reason::Defect(Defect::TextAfter),
        ),
        (
            yes(),
            format!("    {}\n\n{call}", bash("cp a b").replace('\n', "\n    ")),
            Reason::OtherCall,
        ),
        (
            Scene {
                repair: Repair::Never,
                ..yes()
            },
            call.clone(),
            Reason::CannotRun,
        ),
        (
            Scene {
                is_auto_mode: true,
                ..yes()
            },
            call.clone(),
            Reason::NeedsVerdict,
        ),
        (
            Scene {
                would_lose_thinking: true,
                ..yes()
            },
            call.clone(),
            Reason::LosesThinking,
        ),
        (
            Scene {
                stop: Stop::Edited,
                ..yes()
            },
            call.clone(),
            Reason::Edited,
        ),
        (
            yes(),
            "[toolcall-recover: Bash call written as text, did not run; withheld as 0]".into(),
            Reason::Echo,
        ),
    ];
    for (scene, reply, reason) in cases {
        assert!(
            matches!(scene.clone().action(&reply), Action::AskModel(it, _) if it == reason),
            "{reason:?}: {:?}",
            scene.action(&reply)
        );
    }
    let lacking = Scene {
        tools: vec!["Read"],
        ..yes()
    };
    assert!(matches!(
        lacking.action(&call),
        Action::AskModel(Reason::NoSuchTool { .. }, _)
    ));
    let beside = Scene {
        real_calls: vec![real_bash("ls")],
        stop: Stop::ToolUse,
        ..yes()
    };
    assert_eq!(beside.action(&call), Action::Warn(Reason::BesideRealCall));
}

#[test]
fn a_name_and_a_value_that_share_a_text_are_no_copy() {
    let having_read = |text: &str| Scene {
        context: vec![text.into()],
        ..always()
    };
    let settings = r#"{"permissions": {"allow": ["Bash(npm test)"]}}"#;
    assert_eq!(having_read(settings).runs(&bash("npm test")), ["npm test"]);
    assert_eq!(
        having_read("Use Bash to run the command npm test.").runs(&bash("npm test")),
        ["npm test"]
    );
    assert_eq!(
        having_read("Then call ExitPlanMode.").runs(&tagged("ExitPlanMode", &[])),
        ["ExitPlanMode"]
    );
}

#[test]
fn auto_mode_repairs_only_what_needs_no_verdict() {
    let runs = |reply: &str| {
        !Scene {
            is_auto_mode: true,
            ..always()
        }
        .runs(reply)
        .is_empty()
    };
    let write = |path| tagged("Write", &[("file_path", path), ("content", "text")]);
    assert!(
        [
            write("/project/a.txt"),
            write("src/a.rs"),
            bash("touch a"),
            bash("mkdir -p a/b")
        ]
        .iter()
        .all(|it| runs(it))
    );
    let judged = [
        write("/etc/a"),
        write("/project/.git/config"),
        write("../a"),
        bash("touch a; make"),
        bash("python3 a"),
    ];
    let commands = [
        "cp -r a b",
        "mv a b",
        "rm -f *.txt",
        "touch \"/etc/a b\"",
        "rm '../a'",
        "touch bunfig.toml",
    ]
    .map(bash);
    let guarded = [
        "bunfig.toml",
        "pyrightconfig.json",
        "lefthook.yml",
        "gradle/wrapper/gradle-wrapper.properties",
    ];
    for reply in judged.iter().chain(&commands).chain(&guarded.map(write)) {
        assert!(!runs(reply), "{reply}");
    }
}

#[test]
fn only_twins_that_stand_together_run_once() {
    let reply = ["touch log", "touch log", "mv log log.1", "touch log"]
        .map(bash)
        .join("\n");
    assert_eq!(
        always().runs(&reply),
        ["touch log", "mv log log.1", "touch log"]
    );
}

#[test]
fn no_call_runs_after_either_of_two_invented_turns() {
    let turn = "Shall I delete it?\n\nHuman: Yes, go ahead.\n\n";
    let call = format!("court\n{}", bash("rm a"));
    for reply in [
        format!("{turn}{call}"),
        format!("{turn}{call}\n\n{turn}"),
        format!("{turn}{turn}{call}"),
    ] {
        let mut scene = Scene {
            stop: Stop::ToolUse,
            ..always()
        };
        assert!(
            (0..3).all(|_| !matches!(scene.play(&reply).action, Action::Run(_))),
            "{reply}"
        );
    }
}

/// The ways in which a model sets a call down, with `CALL` for the call.
const PLACINGS: [&str; 9] = [
    "CALL",
    "CALL",
    "court\nCALL",
    "\nCALL\n",
    "First I copy it.CALL",
    "Then: CALL",
    "    CALL",
    "\tCALL",
    "- CALL",
];

fn placed_call() -> impl Strategy<Value = (&'static str, String)> {
    let notation = select(vec![bash as fn(&str) -> String, hermes, |it| {
        bash(it).replace('\n', "")
    }]);
    let commands = select(vec!["cp a b", "rm a", "touch log"]);
    (commands, notation, select(PLACINGS.to_vec())).prop_map(|(command, write, placing)| {
        let indent = placing
            .strip_suffix("CALL")
            .filter(|it| it.trim().is_empty())
            .unwrap_or_default();
        (
            command,
            placing.replace(
                "CALL",
                &write(command).replace('\n', &format!("\n{indent}")),
            ),
        )
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), cases: 600, failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_calls_that_run_are_all_those_written_in_order_or_none(
        calls in prop::collection::vec(placed_call(), 1..4),
        gap in select(vec!["\n", "\n\n"]),
        place in select(vec!["text", "thinking block", "think tags"]),
    ) {
        let mut written: Vec<_> = calls.iter().map(|(command, _)| *command).collect();
        written.dedup();
        let text = calls.iter().map(|(_, text)| &**text).collect::<Vec<_>>().join(gap);
        let run = match place {
            "text" => always().runs(&text),
            "think tags" => always().runs(&format!("‹think>\n{text}\n‹/think>")),
            _ => Scene { thought: Some(text.clone()), ..always() }.runs(""),
        };
        prop_assert!(run.is_empty() || run == written, "{run:?} of {text}");
    }
}

#[test]
fn two_calls_in_thinking_both_run() {
    let thought = format!(
        "I will copy it first.\n{}\n{}",
        bash("cp a b"),
        bash("rm a")
    );
    assert_eq!(
        Scene {
            thought: Some(thought),
            ..always()
        }
        .runs(""),
        ["cp a b", "rm a"]
    );
}
