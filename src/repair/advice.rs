//! Chooses what the model is told. It never quotes the reply, which the model would imitate.

use serde::{Deserialize, Serialize};

use super::reason::Reason;
use crate::basics::text;
use crate::detect::stray::TELLTALE;
use crate::detect::{Detector, defuse};
use crate::markup::defect::Defect;
use crate::messages::model;

const LONGEST: usize = 600;
/// What always fits beside the built-in advice.
pub const LONGEST_LEARNED: usize = 140;

/// A sentence that the user taught.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lesson {
    pub id: String,
    pub text: String,
}

pub struct Advice {
    pub text: String,
    /// What a note calls it.
    pub name: String,
}

/// What the advice has to be true of.
pub struct Question<'a> {
    pub reason: &'a Reason,
    /// The tool of each call that did not run.
    pub tools: Vec<String>,
    /// How often the model has been asked before in this streak.
    pub tries: usize,
    pub may_run_repeat: bool,
    /// The reply is only a suspect, and passes if it comes again.
    pub may_be_healthy: bool,
    pub has_real_calls: bool,
}

/// From the second try on, the advice changes each time, because identical advice has led to floods.
pub fn advise(question: &Question, lessons: &[Lesson], detector: &Detector) -> Advice {
    let (mut extra, mut name) = (String::new(), model::FIRST_STEP.to_owned());
    let (_, invites_call) = words(question, "");
    if let Some(step) = question.tries.checked_sub(1) {
        let (step_name, tip) = model::STEPS[step % model::STEPS.len()];
        // The steps and the lessons are about making a call, so they go only with advice that allows for one.
        extra = model::attempt(question.tries + 1, if invites_call { tip } else { "" });
        name = if invites_call { step_name.into() } else { name };
        // The newest first, since a streak may end before all have had their turn.
        if let Some(lesson) = lessons.iter().rev().cycle().nth(step).filter(|_| invites_call) {
            // The file may have been edited by hand.
            let words: String = text::one_line(&lesson.text).chars().take(LONGEST_LEARNED).collect();
            extra = format!("{extra} {}", defuse(&words, detector));
            name = format!("{name}, with {}", lesson.id);
        }
    }
    let with_subject = |tools: &[String]| words(question, &subject(tools)).0 + &extra;
    // The model has had the names once, so later they may give way to the lesson.
    let named =
        Some(with_subject(&question.tools)).filter(|text| question.tries == 0 || text.chars().count() <= LONGEST);
    Advice { text: named.unwrap_or_else(|| with_subject(&[])), name }
}

/// "Bash call was", or "Bash (2) and Write calls were".
fn subject(tools: &[String]) -> String {
    let is_first = |&(position, tool): &(usize, &String)| !tools[..position].contains(tool) && tool != TELLTALE;
    let counted = |(_, tool): (usize, &String)| match tools.iter().filter(|other| *other == tool).count() {
        1 => tool.clone(),
        count => format!("{tool} ({count})"),
    };
    let names: Vec<_> = tools.iter().enumerate().filter(is_first).map(counted).collect();
    model::subject(&names, tools.len() > 1)
}

/// The advice, and whether it allows for making the call.
fn words(question: &Question, subject: &str) -> (String, bool) {
    let Question { reason, may_run_repeat, may_be_healthy, has_real_calls, .. } = *question;
    let invitation = |cause: &str, may_run_repeat: bool| match has_real_calls {
        true => (model::beside_real_calls(subject), true),
        false => (model::did_not_run(subject, cause) + &model::choices(may_run_repeat), true),
    };
    let (text, invites_call) = match reason {
        Reason::NoSign | Reason::CannotRun | Reason::BesideRealCall => invitation("", may_run_repeat),
        Reason::Doubt(_) | Reason::Unlisted => invitation("", false),
        Reason::Defect(defect) => invitation(defect_words(*defect), may_run_repeat),
        Reason::Echo => invitation(model::ECHO, false),
        Reason::HostGaveUp => (model::not_parsed(subject) + &model::choices(false), true),
        Reason::NoSuchTool { name, nearest } => (model::no_such_tool(subject, name, nearest), false),
        Reason::Copied => (model::did_not_run(subject, model::COPIED), false),
        Reason::Immodest => (model::did_not_run(subject, model::IMMODEST), false),
        Reason::AfterInventedTurn => (model::did_not_run(subject, model::INVENTED_TURN), false),
        Reason::InventedTurn => (model::about_reply(model::INVENTED_TURN), false),
        Reason::Flood => (model::about_reply(model::FLOOD), false),
        Reason::StrayWord => (model::about_reply(model::STRAY_WORD), false),
    };
    let passes_if_repeated = may_be_healthy && !has_real_calls && !matches!(reason, Reason::Echo | Reason::HostGaveUp);
    (text + if passes_if_repeated { model::IF_HEALTHY } else { "" } + model::LANGUAGE, invites_call)
}

fn defect_words(defect: Defect) -> &'static str {
    match defect {
        Defect::CutOff => model::CUT_OFF,
        Defect::OutOfTokens => model::OUT_OF_TOKENS,
        Defect::TextAfter => model::TEXT_AFTER,
        Defect::InvalidJson => model::INVALID_JSON,
        Defect::Definition => model::DEFINITION,
        Defect::LongNumber => model::LONG_NUMBER,
        Defect::Unclear => model::UNCLEAR,
    }
}
