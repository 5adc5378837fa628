//! A scripted Messages API.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::http;
use crate::reply::{Reply, text};

/// A subagent is known by this prompt in its first message.
pub const SUBAGENT_PROMPT: &str = "You are the scripted subagent.";

/// Tells a run with no tools from the host's side jobs, which have none either.
pub const NO_TOOLS_PROMPT: &str = "You have no tools today.";

fn send_json(connection: &mut TcpStream, status: u16, body: &str) -> io::Result<()> {
    let head = format!(
        "HTTP/1.1 {status} -\r\ncontent-type: application/json\r\ncontent-length: {}",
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

    /// Asserts what the API and strict chat templates demand of a conversation.
    #[track_caller]
    pub fn assert_well_formed(&self) {
        let is_reply = |message: &Value| message["role"] == "assistant";
        assert!(
            !self
                .messages()
                .windows(2)
                .any(|pair| pair.iter().all(is_reply)),
            "{}",
            self.0["messages"]
        );
        for content in self
            .messages()
            .iter()
            .filter(|it| is_reply(it))
            .filter_map(|it| it["content"].as_array())
        {
            assert!(
                content
                    .last()
                    .is_some_and(|block| block["type"] != "thinking"),
                "{content:?}"
            );
        }
        let ids = |kind, field| {
            self.blocks(kind)
                .iter()
                .map(|it| it[field].to_string())
                .collect::<BTreeSet<_>>()
        };
        assert_eq!(ids("tool_use", "id"), ids("tool_result", "tool_use_id"));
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
    /// The reply whose stream was left empty.
    owed: Mutex<Option<Reply>>,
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
    if !is_message || body["stream"] != true {
        return match log.owed.lock().unwrap().take_if(|_| is_message) {
            Some(reply) => send_json(connection, 200, &reply.message(&body["model"]).to_string()),
            None => send_json(connection, 404, ""),
        };
    }
    let request = Request(body);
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
        reply.events(&request.0["model"])
    };
    if !request.0["safeguards"].is_null() {
        add_verdicts(&mut events);
    }
    if !is_side_job {
        log.requests.lock().unwrap().push(request);
    }
    if let Some(status) = reply.http_error {
        return send_json(connection, status, "");
    }
    *log.owed.lock().unwrap() = reply.is_unstreamed.then(|| reply.clone());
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
    if reply.breaks {
        Ok(())
    } else {
        connection.write_all(b"0\r\n\r\n")
    }
}
