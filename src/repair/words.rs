//! Puts an action into words for the model and for the user. They never quote the reply, which a model would imitate.

use serde::{Deserialize, Serialize};

use super::facts::Person;
use super::hearsay::{self, Speaker};
use super::reason::Reason;
use super::step::{Action, Promise};
use crate::basics::text;
use crate::detect::stray::TELLTALE;
use crate::detect::{Detector, defuse};
use crate::markup::defect::Defect;
use crate::messages::{self, model};

/// What a sentence of the user's may add to the advice.
pub const LONGEST_LESSON: usize = 140;
/// The last advice has no more of them than this, the newest first.
const MOST_LESSONS: usize = 7;
const MOST_TOOLS_NAMED: usize = 3;

/// A sentence that the user taught.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lesson {
    pub id: String,
    pub text: String,
}

/// What the words have to be true of.
pub struct Occasion<'a> {
    /// The tool of each call that was written as text.
    pub tools: &'a [String],
    /// How often the model has been asked before.
    pub times_asked: usize,
    /// What was wrong with the first reply that was withdrawn, if one waits for the model's answer.
    pub first_trouble: Option<&'a str>,
    /// Why the model may not be asked once more, if it may not.
    pub limit: Option<&'a str>,
    pub person: Person,
    /// How many more asks can carry advice, if their number is limited.
    pub advice_left: Option<usize>,
    pub lessons: &'a [Lesson],
    pub detector: &'a Detector,
}

#[derive(Default)]
pub struct Words {
    pub for_model: Option<String>,
    /// What a note calls the tip that the advice had beyond its first form.
    pub tip: Option<String>,
    /// The user gets a line at the first ask, and one if the asks end badly.
    pub for_user: Option<String>,
    /// A cure for this trouble in particular, to follow that line.
    pub remedy: Option<String>,
}

pub fn words(action: &Action, occasion: &Occasion) -> Words {
    let trouble = |reason| trouble(reason, occasion.tools);
    let tell = |line: String| Words {
        for_user: Some(line),
        ..Words::default()
    };
    let first_trouble = occasion.first_trouble.unwrap_or_default();
    match action {
        Action::Pass | Action::AskPerson | Action::Release => Words::default(),
        Action::Run(_) => tell(messages::repaired(tool_list(occasion.tools))),
        Action::AskModel(reason, promise) => {
            let for_user = occasion
                .first_trouble
                .is_none()
                .then(|| messages::asking_again(trouble(reason)));
            // The user can cure this at once, and until then each leak costs a request.
            let is_old_leak = *reason == Reason::SpokenOf(Speaker::Model);
            Words {
                for_user,
                remedy: reason.remedy().filter(|_| is_old_leak),
                ..ask(reason, *promise, occasion)
            }
        }
        Action::Warn(reason) => {
            let advice = warning(reason, &subject(occasion.tools));
            Words {
                for_model: Some(advice),
                ..tell(messages::withheld(trouble(reason)))
            }
        }
        // A fence is what we asked for, and data beside a real call is everyday.
        Action::Show(Reason::Fenced | Reason::BesideRealCall) => Words::default(),
        Action::Show(reason @ Reason::InventedTurn) => {
            tell(messages::shown_without_calls(trouble(reason)))
        }
        Action::Show(reason) => {
            let remedy = reason
                .remedy()
                .filter(|_| occasion.person != Person::SaidText);
            Words {
                remedy,
                ..tell(messages::shown_whole(trouble(reason)))
            }
        }
        Action::GiveBack { .. } => tell(messages::given_back(first_trouble)),
        Action::Lose(Reason::NoAnswer) => {
            tell(messages::turn_ends(first_trouble, messages::why_empty()))
        }
        Action::Lose(reason) => {
            let line = messages::turn_ends(trouble(reason), occasion.limit.unwrap_or_default());
            let may_be_example = matches!(
                reason,
                Reason::NoProof
                    | Reason::SpokenOf(_)
                    | Reason::NeedsVerdict
                    | Reason::Copied
                    | Reason::Quoted
            );
            let remedies = [
                reason.remedy(),
                may_be_example.then(messages::remedy_meant_as_text),
            ];
            Words {
                remedy: remedies
                    .into_iter()
                    .flatten()
                    .reduce(|first, second| first + &second),
                ..tell(line)
            }
        }
    }
}

/// What went wrong, for the user.
pub fn trouble(reason: &Reason, tools: &[String]) -> String {
    if reason.is_about_reply() {
        return reason.words();
    }
    let call = if tools.is_empty() {
        messages::unnamed_call()
    } else {
        messages::named_call(tool_list(tools))
    };
    match reason {
        Reason::NotParsed => messages::call_not_parsed(call),
        _ => messages::call_not_run(call, reason.words()),
    }
}

fn ask(reason: &Reason, promise: Promise, occasion: &Occasion) -> Words {
    if occasion.advice_left == Some(0) {
        return Words::default();
    }
    let choices = if reason.invites_call() {
        model::CHOICES
    } else {
        ""
    };
    let own_reply = if *reason == Reason::InventedTurn {
        model::IF_CALLS_WERE_MEANT
    } else {
        ""
    };
    let what_next = match promise {
        Promise::None => [choices, "", own_reply],
        Promise::IsShownIfRepeated => [choices, model::IF_HEALTHY, own_reply],
        Promise::IsGivenBack if reason.invites_call() => {
            [model::IF_CALL_WAS_MEANT, model::IS_GIVEN_BACK, ""]
        }
        Promise::IsGivenBack => [model::IF_OTHER_TOOL_WAS_MEANT, model::IS_GIVEN_BACK, ""],
    };
    let mut advice =
        diagnosis(reason, &subject(occasion.tools)) + &what_next.concat() + model::LANGUAGE;
    // No advice is the same as the one before it, because identical advice has led to floods.
    if occasion.times_asked > 0 {
        advice += &model::attempt(occasion.times_asked + 1);
    }
    // The tips and the lessons are about making a call.
    let (names, tips): (Vec<_>, String) = tips(occasion)
        .into_iter()
        .filter(|_| reason.invites_call())
        .unzip();
    let tip = (!names.is_empty()).then(|| names.join(", "));
    Words {
        for_model: Some(advice + &tips),
        tip,
        ..Words::default()
    }
}

/// The name and words of each tip and lesson that this ask adds: all of them if no later ask can carry advice, and
/// otherwise one of each in turn, from the second ask on.
fn tips(occasion: &Occasion) -> Vec<(String, String)> {
    let built_in = model::TIPS
        .iter()
        .map(|&(name, tip)| (name.to_owned(), tip.to_owned()));
    // The newest first, since the asks may end before all have had their turn.
    let learned = occasion.lessons.iter().rev().map(|lesson| {
        // The file may have been edited by hand.
        let sentence: String = text::one_line(&lesson.text)
            .chars()
            .take(LONGEST_LESSON)
            .collect();
        (
            format!("with {}", lesson.id),
            format!(
                " {}",
                hearsay::without_tag_name(&defuse(&sentence, occasion.detector))
            ),
        )
    });
    match occasion.times_asked.checked_sub(1) {
        _ if occasion.advice_left == Some(1) => {
            built_in.chain(learned.take(MOST_LESSONS)).collect()
        }
        Some(turn) => built_in
            .cycle()
            .nth(turn)
            .into_iter()
            .chain(learned.cycle().nth(turn))
            .collect(),
        None => Vec::new(),
    }
}

fn warning(reason: &Reason, subject: &str) -> String {
    let choices = match reason {
        Reason::InventedTurn => model::IF_CALLS_WERE_MEANT,
        _ if reason.invites_call() => model::CHOICES_BESIDE_REAL_CALLS,
        _ => "",
    };
    diagnosis(reason, subject) + choices + model::LANGUAGE
}

/// What went wrong, for the model.
fn diagnosis(reason: &Reason, subject: &str) -> String {
    let cause = match reason {
        Reason::Markup => return model::about_reply(model::MARKUP),
        Reason::StrayWord => return model::about_reply(model::STRAY_WORD),
        Reason::Flood => return model::about_reply(model::FLOOD),
        Reason::InventedTurn => return model::about_reply(model::INVENTED_TURN),
        Reason::NotParsed => return model::not_parsed(subject),
        Reason::NoSuchTool { name, nearest } => &model::no_such_tool(name, nearest),
        Reason::NoProof | Reason::CannotRun | Reason::Unlisted | Reason::BesideRealCall => "",
        Reason::Quoted
        | Reason::Fenced
        | Reason::SpokenOf(_)
        | Reason::LosesThinking
        | Reason::Edited => "",
        Reason::Learned | Reason::NoAnswer | Reason::RepairsRefused => "",
        Reason::NeedsVerdict => model::NEEDS_VERDICT,
        Reason::OtherCall => model::OTHER_CALL,
        Reason::Copied => model::COPIED,
        Reason::AsksForRights => model::ASKS_FOR_RIGHTS,
        Reason::Echo => model::ECHO,
        Reason::Defect(Defect::CutOff) => model::CUT_OFF,
        Reason::Defect(Defect::OutOfTokens) => model::OUT_OF_TOKENS,
        Reason::Defect(Defect::TextAfter) => model::TEXT_AFTER,
        Reason::Defect(Defect::InvalidJson) => model::INVALID_JSON,
        Reason::Defect(Defect::Definition) => model::DEFINITION,
        Reason::Defect(Defect::LongNumber) => model::LONG_NUMBER,
        Reason::Defect(Defect::Null) => model::NULL,
        Reason::Defect(Defect::Unclear) => model::UNCLEAR,
    };
    model::did_not_run(subject, cause)
}

/// "Bash call was", or "Bash (2) and Write calls were".
fn subject(tools: &[String]) -> String {
    let counted = |tool: &str| match tools.iter().filter(|other| *other == tool).count() {
        1 => tool.to_owned(),
        count => format!("{tool} ({count})"),
    };
    let names = distinct(tools);
    let names: Vec<_> = if names.len() > MOST_TOOLS_NAMED {
        Vec::new()
    } else {
        names.into_iter().map(counted).collect()
    };
    model::subject(&names, tools.len() > 1)
}

fn tool_list(tools: &[String]) -> String {
    distinct(tools).join(", ")
}

/// Each name once, in the order written. The stray word is left out, since a model would take it up.
fn distinct(tools: &[String]) -> Vec<&str> {
    let mut seen = std::collections::HashSet::from([TELLTALE]);
    tools
        .iter()
        .map(String::as_str)
        .filter(|tool| seen.insert(tool))
        .collect()
}
