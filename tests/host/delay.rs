//! A benchmark, not a test of speed: `scripts/test-host --ignored --nocapture delay::`

use std::time::Instant;

use crate::model::Model;
use crate::reply::text;
use crate::sandbox::{Host, Sandbox};

const TURNS: usize = 60;

#[test]
#[ignore = "a benchmark"]
fn the_shield_adds_to_a_clean_reply() {
    let prose = "テストは成功しました。The call to the cache now passes its tests. ".repeat(27);
    // A real model pauses between pieces. With no pause, the cost of every piece adds up.
    for pause in [3, 0] {
        let reply = text(&prose).paced(pause);
        let model = Model::deciding(move |_| reply.clone());
        let sandboxes = [Sandbox::new(Host::New), Sandbox::unshielded(Host::New)];
        let mut arms = sandboxes.each_ref().map(|sandbox| (sandbox.session(&model), Vec::new()));
        for _ in 0..TURNS {
            for (session, times) in &mut arms {
                let start = Instant::now();
                assert_eq!(session.turn("Next.").pieces().concat(), prose);
                times.push(start.elapsed());
            }
        }
        let [on, off] = arms.map(|(_, mut times)| times.select_nth_unstable(TURNS / 2).1.as_secs_f64() * 1e3);
        println!("{pause} ms between pieces: {on:.1} ms a turn with the shield, {off:.1} without: {:+.1}", on - off);
    }
}
