//! Sessions that once broke a property, written out. Each is checked like a generated one, and for its own ending.

use super::moves::Move::*;
use super::moves::{Cue, Delivery, Move};
use super::plan::Plan;
use super::play::Played;
use super::properties::Trial;
use crate::reply::Fault;
use crate::sandbox::Host;

/// Plays `plan` with and without managed settings, and expects it to pass as `ends_well` says.
#[track_caller]
fn passes(plan: Plan, ends_well: impl Fn(&Played) -> bool) {
    for is_managed in [false, true] {
        let trial = Trial::of(Plan {
            is_managed,
            ..plan.clone()
        });
        trial.check().unwrap_or_else(|why| panic!("{why}"));
        assert!(
            trial.with.runs[0].succeeded && ends_well(&trial.with),
            "{}",
            trial.with.story()
        );
    }
}

fn arriving(kind: Move, delivery: Delivery) -> Cue {
    Cue {
        delivery,
        ..kind.into()
    }
}

fn ends_in_last_reply(played: &Played) -> bool {
    played
        .result(0)
        .ends_with(&played.main_thread(0).last().unwrap().text)
}

#[test]
fn claims_with_no_block_leave_no_retry_for_a_suspect() {
    passes(
        Plan::of([ClaimWithNoBlock, ClaimWithNoBlock, Suspect]),
        |it| it.result(0) == it.main_thread(0)[2].text,
    );
}

#[test]
fn a_claim_with_no_block_counts_before_our_asks() {
    passes(
        Plan::of([ClaimWithNoBlock, Unproven, Unproven, Call]),
        |it| it.effects.len() == 1,
    );
}

#[test]
fn a_call_in_a_refusal_gives_no_retry_back() {
    passes(
        Plan::of([CutOff, CutOff, CallInRefusal, CutOff, Words]),
        ends_in_last_reply,
    );
}

#[test]
fn a_retry_that_a_warning_took_is_made_up_for() {
    passes(
        Plan::of([LeakBesideCall, ClaimWithWords, ClaimWithWords, Words]),
        ends_in_last_reply,
    );
    let on_old_host = Plan {
        host: Host::OldestWithMods,
        ..Plan::of([LeakBesideCall, ClaimWithNoBlock, Words])
    };
    passes(on_old_host, ends_in_last_reply);
}

#[test]
fn so_are_those_that_asks_took() {
    passes(
        Plan::of([CutOff, CutOff, OutOfTokens, ClaimWithWords, Words]),
        ends_in_last_reply,
    );
}

#[test]
fn a_suspect_is_given_back_after_a_broken_stream() {
    for fault in [Fault::Error, Fault::Cut, Fault::ErrorAfterLastBlock] {
        let plan = Plan::of([Suspect.into(), arriving(Words, Delivery::Broken(fault))]);
        passes(plan, |it| it.result(0) == it.main_thread(0)[0].text);
    }
}

#[test]
fn a_reply_that_follows_an_error_event_is_judged_as_if_it_had_streamed() {
    let plan = Plan::of([
        arriving(Words, Delivery::Broken(Fault::Error)),
        LeakBesideCall.into(),
    ]);
    passes(plan, |it| {
        let last = &it.exchanges[2].request;
        !last.history().contains("invoke name")
            && last.advice().is_some()
            && it.sandbox.outcomes() == ["unsure"]
    });
}

#[test]
fn an_answer_of_the_fallback_model_counts_though_it_is_not_streamed() {
    let cues = [
        CutOff.into(),
        CutOff.into(),
        CutOff.into(),
        arriving(MakeIt, Delivery::AfterEmptyStream),
    ];
    passes(
        Plan {
            has_our_fallback: true,
            ..Plan::of(cues)
        },
        |it| {
            it.exchanges[3].request.0["model"]
                .as_str()
                .unwrap()
                .contains("haiku")
                && it.effects.len() == 1
        },
    );
}

#[test]
fn a_warning_on_the_oldest_host_leaves_a_history_that_can_be_continued() {
    let cue = Cue {
        has_thinking: true,
        ..LeakBesideCall.into()
    };
    passes(
        Plan {
            host: Host::OldestWithMods,
            ..Plan::of([cue])
        },
        |it| it.afterwards.is_some(),
    );
}

#[test]
fn the_first_of_several_withdrawn_replies_is_given_back() {
    passes(Plan::of([Unproven, Unproven, Unproven, Silence]), |it| {
        it.result(0) == it.main_thread(0)[0].text
    });
}

#[test]
fn a_copied_call_and_a_call_after_an_invalid_one_never_run() {
    passes(Plan::of([Copied, Words]), |it| it.effects.is_empty());
    passes(Plan::of([ProvenInvalid, Words]), |it| it.effects.is_empty());
}

#[test]
fn the_hosts_error_carries_the_reply_that_we_hold() {
    for last in [Http(500), Http(400), Refusal, Silence] {
        let mut plan = Plan::of([CutOff, last]);
        plan.turns[0].repeats_last = true;
        let Trial { with, .. } = Trial::of(plan);
        let word = &with.main_thread(0)[0].word;
        assert!(
            !with.runs[0].succeeded && with.result(0).contains(word),
            "{}",
            with.story()
        );
    }
}

#[test]
fn words_are_still_owed_after_the_host_has_run_a_call_in_a_refusal() {
    passes(
        Plan::of([CutOff, CallInRefusal, CallInRefusal, Words]),
        |it| {
            it.result(0).contains(&it.main_thread(0)[0].word) && it.sandbox.outcomes() == ["unsure"]
        },
    );
}

#[test]
fn a_reply_that_is_not_streamed_may_run_out_of_tokens() {
    let unstreamed = |kind| arriving(kind, Delivery::AfterEmptyStream);
    passes(
        Plan::of([Guide.into(), unstreamed(CallOutOfTokens)]),
        |it| it.effects.len() == 1,
    );
}

#[test]
fn nothing_stays_of_a_reply_that_an_error_event_broke() {
    let broken = arriving(FencedExample, Delivery::Broken(Fault::Error));
    for script in [
        &[Proven][..],
        &[Unproven, Call],
        &[LeakBesideCall],
        &[ClearTurn, ClearTurn],
        &[Suspect],
    ] {
        let plan = Plan::of(
            [broken]
                .into_iter()
                .chain(script.iter().map(|&it| it.into())),
        );
        passes(plan, |it| {
            !it.afterwards
                .as_ref()
                .unwrap()
                .history()
                .contains(&it.main_thread(0)[0].word)
        });
    }
}

#[test]
fn a_broken_block_that_the_host_shows_with_its_error_is_not_cut() {
    let mut plan = Plan::of([Cue {
        has_thinking: true,
        ..arriving(Words, Delivery::Broken(Fault::Error))
    }]);
    plan.turns[0].repeats_last = true;
    Trial::of(plan)
        .check()
        .unwrap_or_else(|why| panic!("{why}"));
}
