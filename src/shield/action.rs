//! Spells out the policy's action for the mod: where the reply is cut, and which words go with it.

use super::question::Filter;
use super::verdict::{Cut, Fallback, ModAction};
use super::{added, cut, failure};
use crate::messages::model;
use crate::repair::reply::{Reply, Stop};
use crate::repair::step::{Action, Owed};

pub struct Decided<'a> {
    pub action: &'a Action,
    pub reply: &'a Reply<'a>,
    pub filter: &'a Filter,
    /// What the ask that was open before this reply owes the user.
    pub owed: Option<Owed>,
    /// Whether one is open after it.
    pub is_ask_open: bool,
    /// False if the text that a cut would take could not be kept.
    pub may_cut: bool,
    /// Under which that text is kept.
    pub id: Option<&'a str>,
    pub advice: Option<String>,
    /// For the user.
    pub line: &'a str,
    /// For an ask.
    pub next_model: Option<Fallback>,
}

impl Decided<'_> {
    pub fn for_mod(self) -> ModAction {
        let Self { reply, filter, .. } = self;
        match self.action {
            Action::Pass if self.is_ask_open => ModAction::Wait,
            Action::Pass | Action::AskPerson => ModAction::Pass {
                cut: None,
                ends_turn: false,
                lead: self.lead(),
            },
            Action::Show(_) | Action::Release => ModAction::Pass {
                cut: cut::calls_only(reply, &filter.reply),
                ends_turn: self.must_end_turn(),
                lead: self.lead(),
            },
            Action::Run(cleared) => {
                let first = reply.leaked_calls().leaks.first().copied();
                let signature = first.map_or("", |placed| placed.leak.finding.signature);
                let serial = filter.fetched.as_ref().map_or(0, |fetched| fetched.serial);
                ModAction::Repair {
                    cut: self.cut_before_call(),
                    calls: added::repaired(cleared, signature, serial),
                    lead: self.lead(),
                }
            }
            Action::Warn(_) => self.warn(),
            Action::AskModel(reason, _) => self.ask(reason.invites_call()),
            Action::GiveBack { .. } => ModAction::GiveBack {
                texts: filter.held.withdrawn.first.clone(),
            },
            Action::Lose(_) => ModAction::Lose {
                cut: self.cut_before_call(),
                failure: failure::of(reply, &filter.held, self.line, filter.agent.id.is_some()),
            },
        }
    }

    fn warn(&self) -> ModAction {
        let (reply, streamed) = (self.reply, &self.filter.reply);
        let cut = (self.may_cut && reply.can_be_cut())
            .then(|| cut::as_last_words(reply, streamed, self.id));
        let fate = cut.as_ref().map_or("", |_| model::TEXT_IS_CUT);
        ModAction::Warn {
            cut: cut.or_else(|| cut::calls_only(reply, streamed)),
            advice: self.advice_with(fate).unwrap_or_default(),
            lead: self.lead(),
        }
    }

    fn ask(self, invites_call: bool) -> ModAction {
        let mut held = self.filter.held.clone();
        if held.withdrawn.add(self.reply) {
            let words = failure::quotable(self.reply, self.filter.agent.id.is_some());
            held.quotable = format!("{}\n\n{words}", held.quotable);
        }
        let fate = match held.withdrawn.keeps_prose_of(self.reply) {
            true if invites_call => model::WORDS_BEFORE_CALL_ARE_KEPT,
            true => model::WORDS_BEFORE_PART_ARE_KEPT,
            false => model::NOTHING_IS_KEPT,
        };
        ModAction::Ask {
            cut: self.cut_before_call(),
            advice: self.advice_with(&[model::IS_WITHDRAWN, fate].concat()),
            next_model: self.next_model,
            if_turn_fails: failure::withdrawn_answer(&held),
            held,
        }
    }

    fn lead(&self) -> String {
        let withdrawn = &self.filter.held.withdrawn;
        self.owed
            .map(|owed| withdrawn.lead(self.reply, self.action, owed))
            .unwrap_or_default()
    }

    /// Whether a reply that stays whole would not end the turn by its own stop reason, though nothing in it runs.
    fn must_end_turn(&self) -> bool {
        let reply = self.reply;
        let claims_call = reply.stop == Stop::ToolUse && *self.action != Action::Release;
        reply.calls_before_cut().next().is_none()
            && (claims_call || reply.has_obeying_calls() || reply.stop == Stop::CutShort)
    }

    fn cut_before_call(&self) -> Option<Cut> {
        match self.may_cut {
            true => Some(cut::before_call(self.reply, &self.filter.reply)),
            false => cut::calls_only(self.reply, &self.filter.reply),
        }
    }

    /// `fate` says what became of the reply. By the id, `scan` finds the text that was cut.
    fn advice_with(&self, fate: &str) -> Option<String> {
        let reference = self.id.map(|id| format!("{}{id}", model::BEFORE_ID));
        Some(self.advice.clone()? + fate + &reference.unwrap_or_default())
    }
}
