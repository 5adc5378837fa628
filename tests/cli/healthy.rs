//! The work of people who write prompts, XML and training data arrives whole.

use serde_json::json;

use crate::corpus::lines_of;
use crate::shielded::{Shielded, ask, repairs};
use crate::transcript::Transcript;
use crate::user::User;

#[test]
fn a_raw_answer_passes_by_its_second_time_in_the_shield_and_in_the_hook() {
    for case in lines_of("raw-answers") {
        let (user, answer) = (User::new(), case["message"].as_str().unwrap());
        let mut shielded = Shielded::new(&user);
        let [first, second] = [(); 2].map(|()| shielded.reply(answer));
        let last = if first["action"]["kind"] != "ask" {
            &first
        } else {
            &second
        };
        assert!(
            last["action"]["cut"].is_null()
                && last["action"]["kind"] != "ask"
                && last["action"]["failure"].is_null(),
            "{}: {last}",
            case["id"]
        );
        assert!(repairs(&first).is_empty() && repairs(&second).is_empty());
        assert!(
            !user.stop(answer).blocks() || !user.stop(answer).blocks(),
            "{}",
            case["id"]
        );
        user.run(&["report"]).exits(0);
    }
}

#[test]
fn the_shield_and_scan_take_only_a_damaged_real_call_for_swallowed() {
    for case in lines_of("real-calls") {
        let (user, is_damaged) = (User::new(), case["expect"] != "allow");
        let answer = ask(
            &user,
            &json!({"ask": "call", "tool": case["name"], "input": case["input"]}),
        );
        assert_eq!(answer["refusal"].is_string(), is_damaged, "{}", case["id"]);
        let call = json!([{"type": "tool_use", "name": case["name"], "input": case["input"]}]);
        Transcript::new().reply(call).result("ok").save(&user);
        assert_eq!(
            user.run(&["scan", "--json"]).lines().len(),
            usize::from(is_damaged),
            "{}",
            case["id"]
        );
    }
}
