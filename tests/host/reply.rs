//! One scripted reply, and the server-sent events that carry it.

use std::time::Duration;

use serde_json::{Value, json};
use uuid::Uuid;

use crate::markup::{leak, tagged};
use crate::model::SUBAGENT_PROMPT;

#[derive(Clone)]
pub enum Block {
    Text(String),
    /// Two texts with a citation between them.
    Cited(String, String),
    Thinking(String),
    Call(String, Value),
}

/// How a stream ends early.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The connection drops after the last piece of the last block.
    Cut,
    /// An error event comes there. If that is in the first block, the host asks again without streaming.
    Error,
    ErrorAfterLastBlock,
}

#[derive(Clone)]
pub struct Reply {
    blocks: Vec<Block>,
    stop_reason: &'static str,
    /// Cuts text at random places. Without it, a piece has `piece` characters.
    seed: Option<u64>,
    piece: usize,
    /// The gateway answers with this status in its place.
    pub http_error: Option<u16>,
    pub pause: Duration,
    /// The body of that answer says that the prompt is too long.
    pub is_too_long: bool,
    pub fault: Option<Fault>,
    /// The stream is empty, so the host asks again without streaming, and gets the reply that way.
    pub is_unstreamed: bool,
}

pub fn text(text: impl Into<String>) -> Reply {
    blocks([Block::Text(text.into())])
}

pub fn call(tool: &str, input: Value) -> Reply {
    blocks([Block::Call(tool.into(), input)])
}

pub fn bash(command: &str) -> Reply {
    call("Bash", json!({"command": command}))
}

pub fn blocks(blocks: impl Into<Vec<Block>>) -> Reply {
    let blocks = blocks.into();
    let stop_reason = if blocks.iter().any(|block| matches!(block, Block::Call(..))) {
        "tool_use"
    } else {
        "end_turn"
    };
    Reply {
        blocks,
        stop_reason,
        seed: None,
        piece: 7,
        http_error: None,
        pause: Duration::ZERO,
        is_too_long: false,
        fault: None,
        is_unstreamed: false,
    }
}

impl Reply {
    /// Claims a call that it does not hold, which the host retries and then gives up on.
    pub fn malformed(self) -> Self {
        Self {
            stop_reason: "tool_use",
            ..self
        }
    }

    pub fn out_of_tokens(self) -> Self {
        Self {
            stop_reason: "max_tokens",
            ..self
        }
    }

    pub fn stopped_for_safety(self) -> Self {
        Self {
            stop_reason: "refusal",
            ..self
        }
    }

    pub fn refused_with(self, status: u16) -> Self {
        Self {
            http_error: Some(status),
            ..self
        }
    }

    pub fn unstreamed(self) -> Self {
        Self {
            is_unstreamed: true,
            ..self
        }
    }

    pub fn in_pieces_of(self, piece: usize) -> Self {
        Self { piece, ..self }
    }

    pub fn cut_at_random(self, seed: u64) -> Self {
        Self {
            seed: Some(seed),
            ..self
        }
    }

    pub fn paced(self, milliseconds: u64) -> Self {
        Self {
            pause: Duration::from_millis(milliseconds),
            ..self
        }
    }

    pub fn broken_off(self) -> Self {
        self.ending_in(Fault::Cut)
    }

    pub fn ending_in(self, fault: Fault) -> Self {
        Self {
            fault: Some(fault),
            ..self
        }
    }

    pub fn stopping_with(self, stop_reason: &'static str) -> Self {
        Self {
            stop_reason,
            ..self
        }
    }

    pub fn too_long(self) -> Self {
        Self {
            is_too_long: true,
            ..self.refused_with(400)
        }
    }

    /// The whole message, for a request that is not streamed.
    pub fn message(&self, model: &Value) -> Value {
        let whole = |block: &Block| match block {
            Block::Text(text) => json!({"type": "text", "text": text}),
            Block::Call(tool, input) => {
                json!({"type": "tool_use", "id": unique("toolu"), "name": tool, "input": input})
            }
            Block::Thinking(thought) => {
                json!({"type": "thinking", "thinking": thought, "signature": "c2lnbmVk"})
            }
            Block::Cited(..) => panic!("a citation is not scripted without streaming"),
        };
        let mut message = self.events(model).remove(0)["message"].take();
        message["content"] = self.blocks.iter().map(whole).collect();
        message["stop_reason"] = self.stop_reason.into();
        message
    }

    pub fn events(&self, model: &Value) -> Vec<Value> {
        let message = json!({
            "id": unique("msg"), "type": "message", "role": "assistant", "model": model, "content": [],
            "stop_reason": null, "usage": {"input_tokens": 100, "output_tokens": 1},
        });
        let mut events = vec![json!({"type": "message_start", "message": message})];
        for (index, block) in self.blocks.iter().enumerate() {
            let (start, deltas) = self.stream(block);
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": start}),
            );
            for delta in deltas {
                events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
                if fastrand::Rng::with_seed(events.len() as u64).u8(..8) == 0 {
                    events.push(json!({"type": "ping"}));
                }
            }
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        if let Some(fault) = self.fault {
            events.pop_if(|last| {
                fault != Fault::ErrorAfterLastBlock && last["type"] == "content_block_stop"
            });
            let error = json!({"type": "error", "error": {"type": "api_error", "message": "Internal server error"}});
            events.extend((fault != Fault::Cut).then_some(error));
            return events;
        }
        let delta = json!({"stop_reason": self.stop_reason, "stop_sequence": null});
        events
            .push(json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 77}}));
        events.push(json!({"type": "message_stop"}));
        events
    }

    fn stream(&self, block: &Block) -> (Value, Vec<Value>) {
        let deltas = |text| {
            self.pieces(text)
                .into_iter()
                .map(|piece| json!({"type": "text_delta", "text": piece}))
        };
        match block {
            Block::Text(text) => (json!({"type": "text", "text": ""}), deltas(text).collect()),
            Block::Cited(before, after) => {
                let citation = json!({
                    "type": "char_location", "cited_text": "a source", "document_index": 0,
                    "document_title": null, "start_char_index": 0, "end_char_index": 8,
                });
                let between = json!({"type": "citations_delta", "citation": citation});
                (
                    json!({"type": "text", "text": ""}),
                    deltas(before)
                        .chain([between])
                        .chain(deltas(after))
                        .collect(),
                )
            }
            Block::Thinking(thought) => (
                json!({"type": "thinking", "thinking": "", "signature": ""}),
                vec![
                    json!({"type": "thinking_delta", "thinking": thought}),
                    json!({"type": "signature_delta", "signature": "c2lnbmVk"}),
                ],
            ),
            Block::Call(tool, input) => (
                json!({"type": "tool_use", "id": unique("toolu"), "name": tool, "input": {}}),
                vec![json!({"type": "input_json_delta", "partial_json": input.to_string()})],
            ),
        }
    }

    fn pieces(&self, text: &str) -> Vec<String> {
        let mut random = self.seed.map(fastrand::Rng::with_seed);
        let mut chars = text.chars();
        let longest = random.as_mut().map_or(7, |random| 1 << random.usize(0..6));
        let piece = || {
            Some(
                chars
                    .by_ref()
                    .take(
                        random
                            .as_mut()
                            .map_or(self.piece, |random| random.usize(1..=longest)),
                    )
                    .collect(),
            )
        };
        std::iter::from_fn(piece)
            .take_while(|piece: &String| !piece.is_empty())
            .collect()
    }
}

fn unique(kind: &str) -> String {
    format!("{kind}_{}", Uuid::new_v4().simple())
}

/// The real call that each leak stands for. The file shows that it ran.
pub fn touch(file: &str) -> Reply {
    bash(&format!("touch {file}"))
}

pub fn leaked(file: &str) -> Reply {
    text(format!(
        "Creating it.\n\n{}",
        leak(&format!("touch {file}"))
    ))
}

/// The same with no stray word, so that nothing proves it.
pub fn unproven(file: &str) -> Reply {
    text(format!(
        "Creating it.\n\n{}",
        tagged("Bash", &[("command", &format!("touch {file}"))])
    ))
}

/// A leak that is cut off, and so is never repaired.
pub fn broken() -> Reply {
    let whole = leak("touch made");
    text(format!(
        "Creating it.\n\n{}",
        &whole[..whole.find("made").unwrap()]
    ))
}

/// The call that creates "made", in Claude's tags and with no stray word, as an example would be written.
pub fn example() -> String {
    tagged("Bash", &[("command", "touch made")])
}

/// `words`, and in the same reply the real call that creates "made".
pub fn with_call(words: impl Into<String>) -> Reply {
    blocks([
        Block::Text(words.into()),
        Block::Call("Bash".into(), json!({"command": "touch made"})),
    ])
}

/// `leak`, `count` times over, then the real call that creates "made".
pub fn then_call(leak: Reply, count: usize) -> Vec<Reply> {
    [vec![leak; count], vec![touch("made")]].concat()
}

/// A leak, and in the same reply the real call that creates "made".
pub fn leak_beside_call() -> [Block; 2] {
    [
        Block::Text(leak("touch made")),
        Block::Call("Bash".into(), json!({"command": "touch made"})),
    ]
}

pub fn delegate(brief: &str) -> Reply {
    let prompt = format!("{SUBAGENT_PROMPT} {brief}");
    call(
        "Agent",
        json!({"description": "Do the work", "prompt": prompt, "run_in_background": false}),
    )
}
