//! A scripted Messages API.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::http;
use crate::reply::{Fault, Reply, text};

/// A subagent is known by this prompt in its first message.
pub const SUBAGENT_PROMPT: &str = "You are the scripted subagent.";

/// Tells a run with no tools from the host's side jobs, which have none either.
pub const NO_TOOLS_PROMPT: &str = "You have no tools today.";

fn send_json(connection: &mut TcpStream, status: u16, body: &str) -> io::Result<()> {
    let head = format!(
        "HTTP/1.1 {status} -\r\ncontent-type: application/json\r\nretry-after-ms: 1\r\ncontent-length: {}",
        body.len()
    );
    write!(connection, "{head}\r\nconnection: close\r\n\r\n{body}")
}

#[derive(Clone)]
pub struct Request(pub Value);

impl Request {
    /// Every string in the conversation, unescaped.
    pub fn history(&self) -> String {
        strings(&self.0["messages"])
    }

    /// The text of the assistant's own messages, one string per message.
    pub fn replies(&self) -> Vec<String> {
        let text = |message: &Value| match &message["content"] {
            Value::Array(blocks) => blocks
                .iter()
                .filter_map(|block| block["text"].as_str())
                .collect(),
            content => strings(content),
        };
        self.messages()
            .iter()
            .filter(|message| message["role"] == "assistant")
            .map(text)
            .collect()
    }

    /// Every string that came after the assistant's last message.
    pub fn news(&self) -> String {
        let after_reply = self
            .messages()
            .rsplit(|message| message["role"] == "assistant")
            .next()
            .unwrap();
        after_reply.iter().map(strings).collect()
    }

    /// The content blocks of one type, such as `tool_use`.
    pub fn blocks(&self, kind: &str) -> Vec<&Value> {
        let blocks = self
            .messages()
            .iter()
            .filter_map(|message| message["content"].as_array())
            .flatten();
        blocks.filter(|block| block["type"] == kind).collect()
    }

    /// Why the Messages API would refuse it, if it would.
    pub fn flaw(&self) -> Option<&'static str> {
        let ids = |message: Option<&Value>, field: &str| -> BTreeSet<String> {
            let blocks = message
                .and_then(|it| it["content"].as_array())
                .into_iter()
                .flatten();
            blocks
                .filter_map(|block| block[field].as_str().map(String::from))
                .collect()
        };
        let turns: Vec<_> = self
            .messages()
            .iter()
            .filter(|it| it["role"] != "system")
            .collect();
        let is_unpaired = |at: usize| {
            ids(at.checked_sub(1).map(|at| turns[at]), "id")
                != ids(turns.get(at).copied(), "tool_use_id")
        };
        let is_blank = |text: &Value| text.as_str().is_some_and(|text| text.trim().is_empty());
        let is_empty =
            |message: &&Value| message["content"] == json!([]) || is_blank(&message["content"]);
        let ends_in_thinking = |message: &&Value| {
            let last = message["content"]
                .as_array()
                .and_then(|blocks| blocks.last());
            last.is_some_and(|block| block["type"] == "thinking")
        };
        let flaws = [
            (
                (0..=turns.len()).any(is_unpaired),
                "calls and results do not pair",
            ),
            (
                turns.iter().any(is_empty)
                    || self.blocks("text").iter().any(|it| is_blank(&it["text"])),
                "a block is empty",
            ),
            (
                turns.iter().any(ends_in_thinking),
                "a reply ends in thinking",
            ),
            (
                turns.last().is_none_or(|it| it["role"] != "user"),
                "the last message is not the user's",
            ),
        ];
        flaws
            .into_iter()
            .find_map(|(is_so, flaw)| is_so.then_some(flaw))
    }

    /// Asserts what the API and strict chat templates demand of a conversation.
    #[track_caller]
    pub fn assert_well_formed(&self) {
        let is_reply = |message: &Value| message["role"] == "assistant";
        let speaks_twice = self
            .messages()
            .windows(2)
            .any(|pair| pair.iter().all(is_reply));
        assert_eq!(
            (self.flaw(), speaks_twice),
            (None, false),
            "{}",
            self.0["messages"]
        );
    }

    pub fn is_streamed(&self) -> bool {
        self.0["stream"] == true
    }

    pub fn has_results(&self) -> bool {
        !self.blocks("tool_result").is_empty()
    }

    /// Our advice that came after the assistant's last message.
    pub fn advice(&self) -> Option<String> {
        self.news()
            .lines()
            .find_map(|line| Some(line[line.find("[toolcall-recover] ")?..].to_owned()))
    }

    pub fn is_subagent(&self) -> bool {
        strings(&self.0["messages"][0]).contains(SUBAGENT_PROMPT)
    }

    pub fn messages(&self) -> &[Value] {
        self.0["messages"].as_array().unwrap()
    }
}

pub fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}

#[derive(Default)]
struct Log {
    requests: Mutex<Vec<Request>>,
    events_sent: AtomicUsize,
    /// By a conversation's first message, what its next request gets if it is not streamed.
    owed: Mutex<HashMap<String, Owed>>,
}

enum Owed {
    /// The reply whose stream was left empty.
    Same(Reply),
    /// An error broke the stream, so the model answers anew.
    Next,
}

pub struct Model {
    pub url: String,
    log: Arc<Log>,
}

impl Model {
    /// Gives these replies in turn, and "Done." after them.
    pub fn scripted(replies: impl Into<Vec<Reply>>) -> Self {
        Self::with_subagent(replies, [])
    }

    pub fn with_subagent(main: impl Into<Vec<Reply>>, subagent: impl Into<Vec<Reply>>) -> Self {
        let scripts = Mutex::new([main.into().into_iter(), subagent.into().into_iter()]);
        Self::deciding(move |request| {
            scripts.lock().unwrap()[usize::from(request.is_subagent())]
                .next()
                .unwrap_or_else(|| text("Done."))
        })
    }

    /// Gives `reply` whatever it is told, and "Done." once a call has run.
    pub fn repeating(reply: Reply) -> Self {
        Self::deciding(move |request| {
            if request.has_results() {
                text("Done.")
            } else {
                reply.clone()
            }
        })
    }

    /// Gives these replies in turn. After them it makes `call` for real if we invite that, and says "Done." if not.
    pub fn obedient(replies: impl Into<Vec<Reply>>, call: Reply) -> Self {
        let script = Mutex::new(replies.into().into_iter());
        Self::deciding(move |request| {
            let is_invited = request
                .advice()
                .is_some_and(|it| it.to_lowercase().contains("make the"));
            script.lock().unwrap().next().unwrap_or_else(|| {
                if is_invited {
                    call.clone()
                } else {
                    text("Done.")
                }
            })
        })
    }

    pub fn deciding(decide: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let log = Arc::new(Log::default());
        let shared = Arc::clone(&log);
        let url =
            http::serve(move |request, connection| answer(&request, connection, &shared, &decide));
        Self { url, log }
    }

    /// The requests of the conversation, side jobs aside.
    pub fn requests(&self) -> Vec<Request> {
        self.log.requests.lock().unwrap().clone()
    }

    pub fn last_request(&self) -> Request {
        self.requests().pop().expect("the host made no request")
    }

    pub fn events_sent(&self) -> usize {
        self.log.events_sent.load(Ordering::SeqCst)
    }
}

/// In auto mode the server judges each real call of a reply. This one finds them all harmless.
fn add_verdicts(events: &mut [Value]) {
    let ids = events
        .iter()
        .filter_map(|event| event["content_block"]["id"].as_str());
    let verdicts: Value = ids
        .map(|id| (id, json!({"type": "evaluated", "outcome": "not_flagged"})))
        .collect();
    if let Some(last) = events
        .iter_mut()
        .find(|event| event["type"] == "message_delta")
    {
        let status = json!({"type": "available", "tool_uses": verdicts});
        last["delta"]["safeguard_results"] =
            json!([{"type": "dangerous_tool_use", "status": status}]);
    }
}

fn answer(
    request: &http::Request,
    connection: &mut TcpStream,
    log: &Log,
    decide: &impl Fn(&Request) -> Reply,
) -> io::Result<()> {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let is_message = request.target.split('?').next() == Some("/v1/messages");
    if !is_message {
        return send_json(connection, 404, "");
    }
    let conversation = strings(&body["messages"][0]);
    let owe = |owed| log.owed.lock().unwrap().insert(conversation.clone(), owed);
    let owed = log.owed.lock().unwrap().remove(&conversation);
    let request = Request(body);
    let (model, is_streamed) = (request.0["model"].clone(), request.is_streamed());
    match owed {
        _ if is_streamed => {}
        Some(Owed::Same(reply)) => {
            return send_json(connection, 200, &reply.message(&model).to_string());
        }
        Some(Owed::Next) => {}
        None => return send_json(connection, 404, ""),
    }
    let has_no_tools = request.0["tools"].as_array().is_none_or(Vec::is_empty);
    let is_side_job = has_no_tools && !request.history().contains(NO_TOOLS_PROMPT);
    let reply = if is_side_job {
        text("A side job.")
    } else {
        decide(&request)
    };
    let mut events = if reply.is_unstreamed {
        Vec::new()
    } else {
        reply.events(&model)
    };
    if !request.0["safeguards"].is_null() {
        add_verdicts(&mut events);
    }
    if !is_side_job {
        log.requests.lock().unwrap().push(request);
    }
    if let Some(status) = reply.http_error {
        if !is_streamed {
            owe(Owed::Next);
        }
        let message = "prompt is too long: 1200000 tokens > 1000000 maximum";
        let error = json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}});
        let body = reply.is_too_long.then(|| error.to_string());
        return send_json(connection, status, &body.unwrap_or_default());
    }
    if !is_streamed {
        return send_json(connection, 200, &reply.message(&model).to_string());
    }
    if reply.is_unstreamed {
        owe(Owed::Same(reply.clone()));
    } else if reply.fault.is_some() {
        owe(Owed::Next);
    }
    let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\nconnection: close";
    write!(connection, "{head}\r\n\r\n")?;
    for event in events {
        let frame = format!(
            "event: {}\ndata: {event}\n\n",
            event["type"].as_str().unwrap()
        );
        connection.write_all(format!("{:x}\r\n{frame}\r\n", frame.len()).as_bytes())?;
        log.events_sent.fetch_add(1, Ordering::SeqCst);
        thread::sleep(reply.pause);
    }
    if reply.fault == Some(Fault::Cut) {
        // The host would otherwise lose, now and then, what it had not yet read.
        thread::sleep(Duration::from_millis(150));
        Ok(())
    } else {
        connection.write_all(b"0\r\n\r\n")
    }
}
