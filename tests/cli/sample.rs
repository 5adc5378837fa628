//! `sample`: a reply that is fit to send.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::corpus::cases;
use crate::markup::{leak, live};
use crate::transcript::{SESSION, Transcript};
use crate::user::{LEARNED, User};

fn sample(user: &User, reply: &str) -> Value {
    user.pipe(&["sample", "-"], reply)
        .exits(0)
        .says("Read this sample before")
        .lines()
        .remove(0)
}

fn masked(reply: &str) -> String {
    sample(&User::new(), &live(reply))["message"]
        .as_str()
        .unwrap()
        .replace('<', "‹")
}

#[test]
fn markup_and_names_stay_and_other_words_do_not() {
    let reply = "Call Ada now.\n\n‹function=mcp__crm__find>\n‹parameter=who>\n山田さん, 42\n‹/parameter>\n‹/function>";
    let expected = "Call Xxx xxx.\n\n‹function=mcp__crm__find>\n‹parameter=who>\n字字のの, 11\n‹/parameter>\n‹/function>";
    assert_eq!(
        masked(&reply.replace("Call", "Ring")),
        expected.replace("Call", "Xxxx")
    );
    assert_eq!(
        masked("Next.\n@@run_tool(Bash, make) ‹zap>it‹/zap>"),
        "Xxxx.\n@@run_tool(Bash, xxxx) ‹zap>xx‹/zap>"
    );
}

#[test]
fn every_leak_of_the_corpus_keeps_its_signature_and_corpus_reads_the_samples() {
    let (user, leaks) = (User::new(), cases("block"));
    let samples: String = leaks
        .iter()
        .map(|case| format!("{}\n", sample(&user, &case.message)))
        .collect();
    assert_eq!(samples.matches(r#""signature":"#).count(), leaks.len());
    user.write("samples.jsonl", samples);
    user.run(&["corpus", "samples.jsonl"])
        .says(" 0 failed")
        .exits(0);
}

#[test]
fn the_reply_comes_from_an_id_a_file_or_a_session() {
    let user = User::new();
    user.run(&["sample"]).exits(3).says("no reply to sample");
    user.run(&["sample", "0123"])
        .exits(3)
        .says("neither a file nor a session");
    user.write("toolcall-recover/withheld/0123.txt", leak("make"));
    user.write("reply.txt", leak("make").replace('\n', "\r\n"));
    Transcript::new()
        .say("Earlier.")
        .say(&leak("make"))
        .prompt("That did not run.")
        .say("Sorry.")
        .save(&user);
    for source in ["0123", "reply.txt", SESSION] {
        assert_eq!(
            user.run(&["sample", source]).exits(0).lines()[0]["message"],
            leak("xxxx")
        );
    }
}

#[test]
fn a_learned_example_is_stored_masked() {
    let user = User::new();
    user.write("example.txt", "Deploying with hunter2.\n@@zap(Bash, 秘密)");
    user.run(&["learn", "--signature", "@@zap(", "--example", "example.txt"])
        .exits(0);
    assert!(
        user.read(LEARNED)
            .contains(r#""Xxxxxxxxx xxxx xxxxxxx.\n@@zap(Bash, 字字)""#),
        "{}",
        user.read(LEARNED)
    );
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_secret_survives(
        case in select(cases("block").into_iter().filter(|case| case.notation.is_some()).collect::<Vec<_>>()),
        secret in "[qzjv][qzjvQZ2-9]{7}|[а-я]{6}|[一-俿]{4}|[ぁ-ね]{5}|[ァ-ヶ]{5}|[가-갛]{4}|[ء-غ]{5}|[ก-ฮ]{5}|[2-9]{9}|[😀-😏]{3}",
        place in select(&["@", "sk-@", "/home/@/a.txt", "C:/Users/@", "@@example.com", "KEY=@", "‹@>", "{@: 1}", "`@`", "(@)"][..]),
        is_cut_off: bool,
    ) {
        let planted = live(&place.replacen('@', &secret, 1));
        let call = case.message.replace("cargo test", &planted);
        let call = if is_cut_off { &call[..call.find(&secret).unwrap() + secret.len()] } else { &call };
        let printed = sample(&User::new(), &format!("It is {planted} here.\n\n{call}")).to_string();
        let pieces: Vec<char> = secret.chars().collect();
        prop_assert!(!pieces.windows(3).any(|piece| printed.contains(&String::from_iter(piece)) && !piece.iter().all(char::is_ascii_digit)));
        prop_assert!(!printed.contains(&secret), "{printed}");
    }
}

#[test]
fn of_a_session_it_gives_the_leak_that_we_missed_and_not_the_last_reply() {
    let user = User::new();
    let transcript = Transcript::new()
        .say("Hello.")
        .say("@@run_tool(Bash, make)")
        .prompt("That did not run.");
    transcript
        .say("Sorry. I will use Bash (the real one) to read it.")
        .save(&user);
    assert_eq!(
        user.run(&["sample", SESSION]).exits(0).lines()[0]["message"],
        "@@run_tool(Bash, xxxx)"
    );
}
