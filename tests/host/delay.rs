//! Benchmarks, not tests of speed: `scripts/bench-shield` runs them.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::markup::{live, tagged};
use crate::model::Model;
use crate::reply::{call, text};
use crate::sandbox::{Host, Sandbox};

/// The turns are spread over several sessions, because a sandbox ends its host after three minutes.
const SESSIONS: usize = 2;
const TURNS: usize = 30;

const IDLE_MOD: &str = r#"export const register = (on) => {
  on("turn.step", async function* ($, step, next) {
    const stream = next(step);
    for await (const chunk of stream) yield chunk;
    return await stream.result;
  });
};"#;

fn idle() -> Sandbox {
    let sandbox = Sandbox::new(Host::New);
    fs::write(sandbox.plugin().join("hooks/register.js"), IDLE_MOD).unwrap();
    sandbox
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

#[test]
#[ignore = "a benchmark"]
fn the_shield_adds_to_a_clean_reply() {
    let prose: String = (0..27)
        .map(|n| format!("テストは成功しました。The call to cache {n} now passes its tests. "))
        .collect();
    // The second run with no plugin shows the noise; the idle mod shows what the host charges for any mod.
    let plain = || Sandbox::without_plugin(Host::New);
    let sandboxes = [plain(), plain(), idle(), Sandbox::new(Host::New)];
    // A real model pauses between pieces. With no pause, the cost of every piece adds up.
    for pause in [3, 0] {
        let reply = text(&prose).paced(pause);
        let model = Model::deciding(move |_| reply.clone());
        let mut times = sandboxes.each_ref().map(|_| Vec::new());
        for _ in 0..SESSIONS {
            let mut sessions = sandboxes.each_ref().map(|sandbox| sandbox.session(&model));
            for _ in 0..TURNS {
                for (session, times) in sessions.iter_mut().zip(&mut times) {
                    let start = Instant::now();
                    assert_eq!(session.turn("Next.").pieces().concat(), prose);
                    times.push(start.elapsed());
                }
            }
        }
        let [off, others @ ..] = times.map(|times| median(times) * 1e3);
        let [again, idle, shield] = others.map(|median| median - off);
        println!(
            "{pause} ms a piece: no plugin {off:.1} ms, again {again:+.1}, idle mod {idle:+.1}, shield {shield:+.1}"
        );
    }
}

#[test]
#[ignore = "a benchmark"]
fn the_shield_adds_to_a_long_reply_full_of_needles() {
    for kilobytes in [46, 200, 1000, 2000] {
        let line = |number| {
            live(&format!(
                "  ‹parameter name=\"key{number:06}\">{number:07}‹/parameter>\n"
            ))
        };
        let reply = format!(
            "The suite:\n\n```xml\n{}```",
            (0..kilobytes * 20).map(line).collect::<String>()
        );
        let shielded = Sandbox::new(Host::New);
        let log = shielded.count_starts();
        let [off, idle, shield] =
            [&Sandbox::without_plugin(Host::New), &idle(), &shielded].map(|sandbox| {
                let start = Instant::now();
                let run = sandbox.run(&Model::scripted([text(&reply).in_pieces_of(100)]));
                assert!(run.result()["result"] == reply);
                start.elapsed().as_secs_f64()
            });
        let starts = fs::read_to_string(log).unwrap().matches("shield").count();
        println!(
            "{kilobytes} KB: no plugin {off:.1} s, idle mod {idle:.1}, shield {shield:.1} with {starts} processes"
        );
    }
}

#[test]
#[ignore = "a benchmark"]
fn a_long_session_of_repairs() {
    const CALLS: usize = 100;
    const ROUNDS: usize = 5;
    let time = |sandbox: &Sandbox, is_leaked: bool| {
        let step = |number: usize| {
            let path = sandbox.work().join(format!("part-{number}.txt"));
            let line = |line| {
                format!(
                    "Line {line:03} of part {number:03}: Read the file_path, then run the Bash command it names.\n"
                )
            };
            fs::write(
                &path,
                (0..20_000 / line(0).len()).map(line).collect::<String>(),
            )
            .unwrap();
            let leak = text(format!(
                "court\n{}",
                tagged("Read", &[("file_path", path.to_str().unwrap())])
            ));
            if is_leaked {
                leak
            } else {
                call("Read", json!({"file_path": path}))
            }
        };
        let model = Model::scripted((0..CALLS).map(step).collect::<Vec<_>>());
        let start = Instant::now();
        sandbox.run(&model);
        let elapsed = start.elapsed();
        assert_eq!(model.last_request().blocks("tool_result").len(), CALLS);
        elapsed
    };
    let mut times = [(); 3].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        let runs = [
            (Sandbox::without_plugin(Host::New), false),
            (idle(), false),
            (Sandbox::new(Host::New), true),
        ];
        runs.iter()
            .zip(&mut times)
            .for_each(|((sandbox, is_leaked), times)| times.push(time(sandbox, *is_leaked)));
    }
    // The machine's speed drifts, so each time is compared with the control of its own round.
    let [real, others @ ..] = times;
    let [idle, shield] = others.map(|times| {
        median(
            times
                .iter()
                .zip(&real)
                .map(|(time, real)| time.div_f64(real.as_secs_f64()))
                .collect(),
        )
    });
    let real = median(real);
    println!(
        "real calls, no plugin {real:.1} s; with an idle mod {idle:.2} times that; repaired {shield:.2}"
    );
}
