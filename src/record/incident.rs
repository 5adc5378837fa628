//! Puts an incident and its end into the words of a note.

use super::entry::UNKNOWN;
use super::notes::Note;
use super::outcome::Outcome;
use crate::basics::text;
use crate::detect::{flood, invented};
use crate::messages;
use crate::repair::incident::{End, Incident};

pub fn note(incident: &Incident, end: &End) -> Note {
    let tries = match (incident.blocks, incident.wakes) {
        (blocks, 0) => messages::tries_blocks(blocks),
        (0, wakes) => messages::tries_wakes(wakes),
        (blocks, wakes) => messages::tries_both(blocks, wakes),
    };
    let (outcome, fix) = match end {
        End::Repaired { .. } => (Outcome::Repaired, messages::fix_repaired(tries)),
        End::RealCall(tool) => (Outcome::Retried, messages::fix_real_call(tool, tries)),
        End::Answered => (Outcome::Retried, messages::fix_answered(tries)),
        End::WentOn => (Outcome::Dropped, messages::fix_clean_reply(tries)),
        End::Unsure => (Outcome::Unsure, messages::fix_unsure(tries)),
        End::Interrupted => (Outcome::Unsure, messages::fix_interrupted(tries)),
        End::PersonSaidText => (Outcome::Example, messages::fix_person_said_text(tries)),
        End::Fenced => (Outcome::Example, messages::fix_example(tries)),
        End::Repeated => (Outcome::Example, messages::fix_repeated(tries)),
        End::Lost(why) => (Outcome::Lost, messages::fix_nothing(tries, why)),
        End::Observed(why) => (Outcome::Observed, messages::fix_nothing(tries, why)),
    };
    let failed = if let End::Repaired { failed } = end {
        *failed
    } else {
        0
    };
    let symptom = symptom(incident);
    // A day's repairs of one kind share an entry, which keeps the file short where every call leaks. Those that
    // failed share another, since it needs attention.
    let kind = format!(
        "{}{symptom}{}",
        incident.started.date(),
        if failed > 0 { " failed" } else { "" }
    );
    let is_routine = outcome == Outcome::Repaired && incident.blocks == 0;
    let fix = [fix]
        .into_iter()
        .chain(incident.last_advice.as_ref().map(messages::fix_last_advice));
    Note {
        id: if is_routine {
            text::fingerprint(&kind)
        } else {
            incident.id.clone()
        },
        time: incident.started,
        title: title(incident, outcome),
        outcome: Some(outcome),
        failed,
        fields: vec![
            ("Symptom", symptom),
            ("Reason", incident.reason.clone().unwrap_or_default()),
            ("Withheld as", incident.withheld.clone().unwrap_or_default()),
            ("What worked", fix.collect::<Vec<_>>().join(" ")),
        ],
    }
}

fn title(incident: &Incident, outcome: Outcome) -> String {
    let subject = match &*incident.signature {
        invented::SIGNATURE => messages::subject_invented_turn(),
        flood::SIGNATURE => messages::subject_flood(),
        _ => incident
            .tool
            .as_ref()
            .map_or_else(messages::subject_unnamed, messages::subject_call),
    };
    match outcome {
        Outcome::Repaired => messages::title_repaired(incident.tool.as_deref().unwrap_or(UNKNOWN)),
        Outcome::Retried => messages::title_recovered(subject),
        Outcome::Unsure => messages::title_unsure(subject),
        Outcome::Example => messages::title_example(subject),
        _ => messages::title_not_recovered(subject),
    }
}

/// Programs read this line, so it is the same in every language, and no value holds its separator.
fn symptom(
    Incident {
        signature,
        tool,
        model,
        subagent,
        session,
        ..
    }: &Incident,
) -> String {
    let agent = subagent
        .as_ref()
        .map_or("main".into(), |kind| format!("subagent ({kind})"));
    let values = [
        Some(signature),
        tool.as_ref(),
        model.as_ref(),
        Some(&agent),
        session.as_ref(),
    ];
    let [signature, tool, model, agent, session] =
        values.map(|value| value.map_or(UNKNOWN.into(), |it| it.replace(", ", ",")));
    format!("signature {signature}, tool {tool}, model {model}, agent {agent}, session {session}")
}
