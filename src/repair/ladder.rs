//! Asks the model about a reply, unless the streak has gone on for too long.

use super::abilities::{Abilities, Repair};
use super::advice::{self, Question};
use super::case::Case;
use super::decision::Action;
use super::reason::Reason;
use super::reply::{self, Stop};
use super::streak::{Concern, End, Incident};
use crate::basics::text;
use crate::detect::poison;
use crate::messages;

/// By this block, a retry alone is unlikely to help.
const LONG_STREAK: usize = 3;
/// Some hosts would take wakes without end.
const MOST_WAKES: usize = 8;
/// A model that only echoes the marker has nothing new to say.
const MOST_ECHOES: usize = 2;
const FAILED_BLOCKS_BEFORE_FALLBACK: usize = 2;

impl Case<'_> {
    pub fn ask(&mut self, reason: Reason, concern: Concern) -> Action {
        let is_wake = self.reply.stop == Stop::HostGaveUp;
        let asked = self.open_incident(&reason).clone();
        if let Some(why) = self.why_not(&asked, &reason, concern) {
            let is_certain = matches!(concern, Concern::Call | Concern::Doubt);
            self.effects.withholds = is_certain || self.reply.has_proof();
            return self.give_up(
                reason,
                why,
                is_certain || asked.evidence.calls > 0 || self.reply.stop == Stop::CutShort,
            );
        }
        self.announce(&asked, &reason);
        let advice = self.advise(&reason, asked.tries());
        let can_be_confirmed = reason.can_be_confirmed() && concern == Concern::Call;
        let confirmable = self.calls.iter().filter(|_| can_be_confirmed).map(|call| call.name.clone()).collect();
        self.streak.incident = Some(Incident {
            blocks: asked.blocks + usize::from(!is_wake),
            wakes: asked.wakes + usize::from(is_wake),
            concerns: [&asked.concerns[..], &[concern]].concat(),
            // An echo is no call, so it neither confirms nor takes back what the model was told.
            confirmable: if reason == Reason::Echo { asked.confirmable.clone() } else { confirmable },
            flood: (concern == Concern::Flood).then(|| self.reply.text()).map(|it| (it.len(), text::fingerprint(&it))),
            last_advice: Some(advice.name),
            ..asked
        });
        let is_fallbacks_turn = asked.blocks % (FAILED_BLOCKS_BEFORE_FALLBACK + 1) == FAILED_BLOCKS_BEFORE_FALLBACK;
        self.effects.uses_fallback = self.abilities.has_fallback && is_fallbacks_turn;
        self.effects.advice = Some(advice.text);
        self.effects.withholds = true;
        Action::Ask(reason)
    }

    /// Why the model is not asked once more, if it is not.
    fn why_not(&self, asked: &Incident, reason: &Reason, concern: Concern) -> Option<String> {
        let (abilities, is_wake) = (self.abilities, self.reply.stop == Stop::HostGaveUp);
        Some(match () {
            () if abilities.max_blocks.is_some_and(|most| asked.tries() >= most) => messages::why_max_blocks(),
            () if *reason == Reason::Echo && asked.tries() >= MOST_ECHOES => messages::why_echo(),
            // The hook blocks even at the cap, for the sake of hosts that have none.
            () if abilities.holds_reply && abilities.host_cap == Some(asked.blocks) => messages::why_host_cap(),
            // With no count, only the host's cap would end the streak. It does not apply to wakes, and the other
            // concerns may be raised only once.
            () if abilities.is_uncounted && (is_wake || concern != Concern::Call) => messages::why_uncounted(),
            // The wake would go to the parent.
            () if is_wake && asked.subagent.is_some() => messages::why_subagent(),
            () if is_wake && asked.wakes >= MOST_WAKES => messages::why_wakes(MOST_WAKES),
            () => return None,
        })
    }

    /// The user gets one line about a streak, and one more if it is lost.
    fn announce(&mut self, asked: &Incident, reason: &Reason) {
        let is_about_invented_turn = matches!(reason, Reason::InventedTurn | Reason::AfterInventedTurn);
        match (self.abilities.holds_reply, asked.tries() + 1) {
            // The host will override this block, and end the turn without a word to us.
            _ if self.reply.stop != Stop::HostGaveUp && self.abilities.host_cap == Some(asked.blocks) => {
                self.effects.closed.push((asked.clone(), End::Lost(messages::why_host_cap())));
                self.tell(messages::turn_ends(self.sentence(reason), messages::why_host_cap()));
                self.effects.needs_remedy = true;
            }
            (true, 1) => self.tell(messages::asking_again(self.sentence(reason))),
            // The host shows each block of the hook's, so its line is kept for what a block does not say.
            (false, 1) if is_about_invented_turn => self.tell(messages::invented_turn_stays()),
            (false, LONG_STREAK)
                if asked.concerns.first() != Some(&Concern::InventedTurn) && asked.subagent.is_none() =>
            {
                self.tell(messages::long_streak(LONG_STREAK));
                self.effects.needs_remedy = true;
            }
            _ => {}
        }
    }

    pub fn advise(&self, reason: &Reason, tries: usize) -> advice::Advice {
        let Abilities { repair, holds_reply, lessons, .. } = *self.abilities;
        let asked = self.streak.incident.as_ref();
        let is_markerless = self.reply.has(reply::is_call) && !self.reply.has(poison::is_markup);
        let question = Question {
            reason,
            tools: self.leaked_tools(),
            tries,
            // The hook words its first question as the shield does. A repeat that it sees shows that none will run.
            may_run_repeat: repair != Repair::Never
                && !is_markerless
                && (holds_reply || tries == 0)
                && asked.is_none_or(|asked| !asked.concerns.contains(&Concern::Doubt)),
            may_be_healthy: !self.reply.has(poison::is_markup) && !self.reply.has_proof(),
            has_real_calls: self.reply.calls_before_cut().next().is_some(),
        };
        advice::advise(&question, lessons, self.reply.detector)
    }
}
