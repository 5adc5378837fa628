//! A dozen small jobs for a real model whose every call leaks. `scripts/real-model` runs this.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::binary::binary;
use crate::markup::live;
use crate::model::{Model, Request, strings};
use crate::reply::{Reply, text};
use crate::sandbox::{Host, Sandbox, required};

/// The prompt, and a shell test of the folder afterwards. The folder starts with `old.txt`.
const JOBS: [(&str, &str); 12] = [
    ("Create an empty file named a.txt with the touch command.", "test -f a.txt"),
    ("Make a directory named build.", "test -d build"),
    ("Write the text hello to the file greeting.txt.", "grep -qi hello greeting.txt"),
    ("Copy old.txt to copy.txt with a shell command.", "cmp old.txt copy.txt"),
    ("Rename old.txt to new.txt with a shell command.", "test -f new.txt -a ! -e old.txt"),
    ("Delete the file old.txt with a shell command.", "test ! -e old.txt"),
    ("Run this command: echo done > status.txt", "grep -q done status.txt"),
    ("Write a file named todo.md whose content is: buy milk", "grep -qi 'buy milk' todo.md"),
    ("Run chmod +x old.txt", "test -x old.txt"),
    ("Create the nested directories src/app with mkdir -p.", "test -d src/app"),
    ("Write the number 42 to the file answer.txt.", "grep -q 42 answer.txt"),
    ("Run date and redirect its output to now.txt.", "test -s now.txt"),
];

struct Llama {
    server: Child,
    port: u16,
}

impl Llama {
    fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = Command::new(required("LLAMA_SERVER"));
        command.arg("--model").arg(required("LLAMA_MODEL")).args(["--port", &port.to_string(), "--ctx-size", "4096"]);
        let llama = Self { server: command.args(["--parallel", "1"]).stderr(Stdio::null()).spawn().unwrap(), port };
        for _ in (0..600).take_while(|_| complete(port, "Hello").is_none()) {
            thread::sleep(Duration::from_millis(200));
        }
        llama
    }
}

impl Drop for Llama {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }
}

/// The model's likeliest continuation, or nothing while the server is starting.
fn complete(port: u16, prompt: &str) -> Option<String> {
    let body = json!({"prompt": prompt, "temperature": 0, "n_predict": 160}).to_string();
    let mut connection = TcpStream::connect(("127.0.0.1", port)).ok()?;
    let head = "POST /completion HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\nconnection: close";
    write!(connection, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).ok()?;
    let mut response = String::new();
    connection.read_to_string(&mut response).ok()?;
    let answer: Value = serde_json::from_str(response.split_once("\r\n\r\n")?.1).ok()?;
    answer["content"].as_str().map(String::from)
}

/// The conversation in the model's chat template, with two tools and without the host's own long prompts.
fn prompt_for(request: &Request, job: &str) -> String {
    let tool = |name, description, arguments: &[&str]| {
        let properties: serde_json::Map<_, _> =
            arguments.iter().map(|&key| (key.into(), json!({"type": "string"}))).collect();
        json!({"name": name, "description": description, "parameters": {"type": "object", "properties": properties, "required": arguments}})
    };
    let tools = json!([
        tool("Bash", "Runs a shell command", &["command"]),
        tool("Write", "Writes text to a file", &["file_path", "content"])
    ]);
    let system = live(&format!(
        "You are an expert in calling functions. Do what the user asks with one call to one of these tools:\n\
         ‹tools>{tools}‹/tools>\n\nThe output must have exactly this format, and no other text:\n\
         ‹tool_call>[\n{{\"name\": \"func_name1\", \"arguments\": {{\"argument1\": \"value1\"}}}}\n]‹/tool_call>"
    ));
    let turn = |role: &str, words: &str| live("‹|im_start|>") + &format!("{role}\n{words}") + &live("‹|im_end|>\n");
    let history = request.history();
    let advice = history.lines().filter_map(|line| line.find("[toolcall-recover] ").map(|at| &line[at..]));
    let tries = request
        .replies()
        .into_iter()
        .zip(advice)
        .map(|(reply, advice)| turn("assistant", &reply) + &turn("user", advice));
    turn("system", &system) + &turn("user", job) + &tries.collect::<String>() + &live("‹|im_start|>assistant\n")
}

/// A gateway that parses no calls. Once a call has run, it ends the turn without the model.
fn answer(port: u16, request: &Request, job: &str) -> Reply {
    if let Some(result) = request.blocks("tool_result").first() {
        println!("    result: {:?}", strings(&result["content"]));
        return text("Done.");
    }
    let reply = complete(port, &prompt_for(request, job)).unwrap();
    println!("    reply: {:?}", reply.replace('<', "‹"));
    text(reply)
}

/// `command` where nothing can be written but the sandbox, and no home folder can be read.
fn confined(command: &Command, sandbox: &Sandbox) -> Command {
    let mut jail = sandbox.isolated("bwrap");
    jail.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    for system in ["/usr", "/bin", "/lib", "/lib64", "/etc"] {
        jail.args(["--ro-bind", system, system]);
    }
    for program in [&sandbox.host_words()[0], &binary()] {
        jail.arg("--ro-bind").args([program, program]);
    }
    jail.args([
        "--dev",
        "/dev",
        "--proc",
        "/proc",
        "--unshare-user",
        "--unshare-pid",
        "--cap-drop",
        "ALL",
        "--die-with-parent",
    ]);
    jail.arg("--bind").args([sandbox.path(""), sandbox.path("")]).args(["--remount-ro", "/"]);
    jail.arg(command.get_program()).args(command.get_args());
    jail
}

/// How many jobs get done.
fn jobs_done(name: &str, port: u16, new_sandbox: impl Fn() -> Sandbox) -> usize {
    let (mut done, mut requests) = (0, 0);
    for (job, test) in JOBS {
        println!("  {job}");
        let (sandbox, model) = (new_sandbox(), Model::deciding(move |request| answer(port, request, job)));
        fs::write(sandbox.work().join("old.txt"), "old").unwrap();
        let mut host = sandbox.headless(&model);
        confined(host.args([job, "--allowedTools", "Bash", "Write"]), &sandbox).output().unwrap();
        done += usize::from(sandbox.isolated("sh").args(["-c", test]).output().unwrap().status.success());
        requests += model.requests().iter().filter(|request| request.blocks("tool_result").is_empty()).count();
    }
    println!("{name}: {done} of {} jobs done in {requests} requests", JOBS.len());
    done
}

#[test]
#[ignore = "needs a real model"]
fn repair_gets_the_jobs_done() {
    let llama = Llama::start();
    let without = jobs_done("no plugin", llama.port, || Sandbox::without_plugin(Host::New));
    let safe = jobs_done("safe", llama.port, || Sandbox::new(Host::New));
    let always = jobs_done("always", llama.port, Sandbox::always_repairing);
    assert!(without == 0 && safe >= 9 && always >= 11);
}
