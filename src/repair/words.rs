//! Puts an action into words for the model and for the user. They never quote the reply, which a model would imitate.

use serde::{Deserialize, Serialize};

use super::facts::Person;
use super::reason::Reason;
use super::step::{Action, IfRepeated};
use crate::basics::text;
use crate::detect::stray::TELLTALE;
use crate::detect::{Detector, defuse};
use crate::markup::defect::Defect;
use crate::messages::{self, model};

/// What a sentence of the user's may add to the advice.
pub const LONGEST_LESSON: usize = 140;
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
    /// Why the model may not be asked once more, if it may not.
    pub limit: Option<&'a str>,
    pub person: Person,
    pub lessons: &'a [Lesson],
    pub detector: &'a Detector,
}

#[derive(Default)]
pub struct Words {
    pub for_model: Option<String>,
    /// What a note calls the tip that the advice had beyond its first form.
    pub tip: Option<String>,
    /// The user gets a line when a streak of questions starts, and one if it ends badly.
    pub for_user: Option<String>,
}

pub fn words(action: &Action, occasion: &Occasion) -> Words {
    let trouble = |reason| trouble(reason, occasion.tools);
    let tell = |line: String| Words { for_user: Some(line), ..Words::default() };
    match action {
        Action::Pass | Action::AskPerson => Words::default(),
        Action::Run(_) => tell(messages::repaired(tool_list(occasion.tools))),
        Action::AskModel(reason, if_repeated) => {
            let for_user = (occasion.times_asked == 0).then(|| messages::asking_again(trouble(reason)));
            Words { for_user, ..question(reason, *if_repeated, occasion) }
        }
        Action::Warn(reason) => {
            let advice = warning(reason, &subject(occasion.tools));
            Words { for_model: Some(advice), ..tell(messages::withheld(trouble(reason))) }
        }
        // A fence is what we asked for, and data beside a real call is everyday.
        Action::Show(Reason::Fenced | Reason::BesideRealCall) => Words::default(),
        Action::Show(reason) if occasion.person == Person::SaidText => tell(messages::shown_whole(trouble(reason))),
        Action::Show(reason) => tell(messages::shown_whole(trouble(reason)) + &remedy(reason)),
        Action::ShowWithoutCalls => tell(messages::shown_without_calls(trouble(&Reason::InventedTurn))),
        Action::Lose(reason) => {
            tell(messages::turn_ends(trouble(reason), occasion.limit.unwrap_or_default()) + &remedy(reason))
        }
    }
}

fn remedy(reason: &Reason) -> String {
    if *reason == Reason::NoProof { messages::remedy_no_proof() } else { String::new() }
}

/// What went wrong, for the user.
pub fn trouble(reason: &Reason, tools: &[String]) -> String {
    if reason.is_about_reply() {
        return reason.words();
    }
    let call = if tools.is_empty() { messages::unnamed_call() } else { messages::named_call(tool_list(tools)) };
    match reason {
        Reason::HostGaveUp => messages::call_not_parsed(call),
        _ => messages::call_not_run(call, reason.words()),
    }
}

/// From the second question on, the advice changes each time, because identical advice has led to floods.
fn question(reason: &Reason, if_repeated: IfRepeated, occasion: &Occasion) -> Words {
    let mut advice = diagnosis(reason, &subject(occasion.tools));
    if invites_call(reason) {
        advice += model::CHOICES;
    }
    advice += match if_repeated {
        IfRepeated::NoPromise => "",
        IfRepeated::IsShown => model::IF_HEALTHY,
        IfRepeated::IsShownWithoutCalls => model::IF_HEALTHY_WITHOUT_CALLS,
    };
    advice += model::LANGUAGE;
    let Some(retries) = occasion.times_asked.checked_sub(1) else {
        return Words { for_model: Some(advice), ..Words::default() };
    };
    advice += &model::attempt(occasion.times_asked + 1);
    // The tips and the lessons are about making a call.
    if !invites_call(reason) {
        return Words { for_model: Some(advice), ..Words::default() };
    }
    let (name, tip) = model::TIPS[retries % model::TIPS.len()];
    advice += tip;
    let mut name = name.to_owned();
    // The newest first, since a streak may end before all have had their turn.
    if let Some(lesson) = occasion.lessons.iter().rev().cycle().nth(retries) {
        // The file may have been edited by hand.
        let sentence: String = text::one_line(&lesson.text).chars().take(LONGEST_LESSON).collect();
        advice = format!("{advice} {}", defuse(&sentence, occasion.detector));
        name = format!("{name}, with {}", lesson.id);
    }
    Words { for_model: Some(advice), tip: Some(name), for_user: None }
}

fn warning(reason: &Reason, subject: &str) -> String {
    let diagnosis = diagnosis(reason, subject);
    let choices = if invites_call(reason) { model::CHOICES_BESIDE_REAL_CALLS } else { "" };
    diagnosis + choices + model::LANGUAGE
}

/// A model that obeys us to the letter must not be led to a call that a gate has refused for good.
fn invites_call(reason: &Reason) -> bool {
    use Reason::{AsksForRights, Copied, Flood, InventedTurn, NoSuchTool};
    !matches!(reason, AsksForRights | Copied | Flood | InventedTurn | NoSuchTool { .. })
}

/// What went wrong, for the model.
fn diagnosis(reason: &Reason, subject: &str) -> String {
    let cause = match reason {
        Reason::Markup => return model::about_reply(model::MARKUP),
        Reason::StrayWord => return model::about_reply(model::STRAY_WORD),
        Reason::Flood => return model::about_reply(model::FLOOD),
        Reason::InventedTurn => return model::about_reply(model::INVENTED_TURN),
        Reason::HostGaveUp => return model::not_parsed(subject),
        Reason::NoSuchTool { name, nearest } => &model::no_such_tool(name, nearest),
        Reason::NoProof | Reason::CannotRun | Reason::Unlisted | Reason::BesideRealCall => "",
        Reason::Quoted | Reason::Fenced => "",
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
    let names: Vec<_> =
        if names.len() > MOST_TOOLS_NAMED { Vec::new() } else { names.into_iter().map(counted).collect() };
    model::subject(&names, tools.len() > 1)
}

fn tool_list(tools: &[String]) -> String {
    distinct(tools).join(", ")
}

/// Each name once, in the order written. The stray word is left out, since a model would take it up.
fn distinct(tools: &[String]) -> Vec<&str> {
    let mut seen = std::collections::HashSet::from([TELLTALE]);
    tools.iter().map(String::as_str).filter(|tool| seen.insert(tool)).collect()
}
