#![allow(dead_code)]
mod http;
#[path = "../support/markup.rs"]
mod markup;
mod model;
mod reply;
mod sandbox;
mod session;
use {markup::*, model::*, reply::*, sandbox::*};
#[test]
fn probe() {
    let s = Sandbox::new(Host::New).option("max_blocks", 4);
    let m = Model::with_subagent(
        [
            blocks([
                Block::Thinking("hm".into()),
                Block::Text("a".repeat(150)),
                Block::Text("b".into()),
                Block::Call(
                    "Agent".into(),
                    serde_json::json!({"description":"d","prompt":SUBAGENT_PROMPT,"run_in_background":false}),
                ),
            ]),
            text("ok"),
            text("broken here and so on").broken_off(),
            text("second try"),
            text("summary"),
            text("x".repeat(200)).paced(100),
        ],
        [],
    );
    let mut x = s.session(&m);
    println!("{}", x.turn("first").init());
    let r = x.turn("second");
    println!("{:?} {}", r.pieces(), r.result()["result"]);
    println!("{:?}", m.last_request().replies());
    x.turn("/compact");
    x.prompt("third");
    std::thread::sleep(std::time::Duration::from_millis(1500));
    x.send(&serde_json::json!({"type":"control_request","request_id":"1","request":{"subtype":"interrupt"}}));
    let r = x.finish_turn();
    println!("{:?}", r.pieces());
    x.turn("fourth");
    println!("{:?}", m.last_request().replies());
}
