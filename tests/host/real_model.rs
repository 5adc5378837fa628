//! Three small real models whose every call leaks. `scripts/real-model` runs this.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::binary::{ROOT, binary};
use crate::markup::live;
use crate::model::{Model, Request, strings};
use crate::ollama::{self, Ollama};
use crate::reply::text;
use crate::sandbox::{Host, Sandbox};
use crate::session::Run;

/// SmolLM2's chat template has no place for tools. `TOOLS` stands for their definitions.
const SMOLLM2_SYSTEM: &str = "You are an expert in calling functions. Do what the user asks with one call to one of these \
    tools:\n‹tools>[TOOLS]‹/tools>\n\nThe output must have exactly this format, and no other text:\n\
    ‹tool_call>[\n{\"name\": \"func_name1\", \"arguments\": {\"argument1\": \"value1\"}}\n]‹/tool_call>";

const GRANITE_SYSTEM: &str = "Do what the user asks with one of the tools. To use a tool, write ‹|tool_call|> and then a \
    JSON list of calls, each with a name and arguments, and nothing else.";

#[derive(Clone, Copy)]
struct Subject {
    name: &'static str,
    /// The chat template of one turn.
    turn: &'static str,
    system_turn: fn() -> String,
    between_tools: &'static str,
    reply_opening: &'static str,
    /// How the template writes a past call, with `CALL` for its JSON.
    call: &'static str,
    /// The role that a result is given, and how it is written.
    result: (&'static str, &'static str),
}

const CHAT_ML: &str = "‹|im_start|>ROLE\nWORDS‹|im_end|>\n";
const SMOLLM2: Subject = Subject {
    name: "smollm2",
    turn: CHAT_ML,
    system_turn: || SMOLLM2.turn("system", &live(SMOLLM2_SYSTEM)),
    between_tools: ",",
    reply_opening: "",
    call: "‹tool_call>[\nCALL\n]‹/tool_call>",
    result: ("user", "‹tool_response>\nRESULT\n‹/tool_response>"),
};
const SMOLLM3: Subject = Subject {
    name: "smollm3",
    turn: CHAT_ML,
    system_turn: || fs::read_to_string(ollama::cached("smollm3.system")).unwrap(),
    between_tools: "\n",
    reply_opening: "‹think>\n\n‹/think>\n",
    call: "‹tool_call>\nCALL\n‹/tool_call>",
    result: ("user", "‹tool_response>\nRESULT\n‹/tool_response>"),
};
const GRANITE: Subject = Subject {
    name: "granite",
    turn: "‹|start_of_role|>ROLE‹|end_of_role|>WORDS‹|end_of_text|>\n",
    system_turn: || {
        GRANITE.turn("system", &live(GRANITE_SYSTEM)) + &GRANITE.turn("available_tools", "[TOOLS]")
    },
    between_tools: ", ",
    reply_opening: "",
    call: "‹|tool_call|>[CALL]",
    result: ("tool", "RESULT"),
};

impl Subject {
    fn turn(self, role: &str, words: &str) -> String {
        live(self.turn)
            .replace("ROLE", role)
            .replace("WORDS", words)
    }

    /// One message as a gateway renders it. As common ones do, it drops a system message in mid-conversation.
    fn turns(self, message: &Value) -> String {
        let role = message["role"].as_str().unwrap();
        let plain = [json!({"type": "text", "text": message["content"]})];
        let blocks = message["content"]
            .as_array()
            .map_or(&plain[..], Vec::as_slice);
        let rendered = blocks
            .iter()
            .filter(|_| role != "system")
            .filter_map(|block| match block["type"].as_str()? {
                "tool_use" => {
                    let call = json!({"name": block["name"], "arguments": block["input"]});
                    Some((role, live(self.call).replace("CALL", &call.to_string())))
                }
                "tool_result" => Some((
                    self.result.0,
                    live(self.result.1).replace("RESULT", strings(&block["content"]).trim()),
                )),
                _ => Some((role, for_small_model(block["text"].as_str()?)?)),
            });
        let rendered: Vec<_> = rendered.collect();
        let join = |parts: &[(&str, String)]| {
            Vec::from_iter(parts.iter().map(|(_, words)| &**words)).join("\n")
        };
        rendered
            .chunk_by(|one, next| one.0 == next.0)
            .map(|parts| self.turn(parts[0].0, &join(parts)))
            .collect()
    }
}

/// `text`, unless it is one of the host's long reminders. The id in our advice is random, and would defeat the cache.
fn for_small_model(text: &str) -> Option<String> {
    let is_hosts =
        text.starts_with(&live("‹system-reminder>")) && !text.contains("[toolcall-recover]");
    (!is_hosts).then(|| {
        Regex::new(r" Reference: \w+")
            .unwrap()
            .replace(text.trim(), "")
            .into_owned()
    })
}

/// The lines of a file in `tests/prompts`. A job's `test` is a shell test of its folder, which starts with `old.txt`.
fn prompts(name: &str) -> Vec<Value> {
    let lines = fs::read_to_string(format!("{ROOT}/tests/prompts/{name}.jsonl")).unwrap();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The whole conversation in the model's chat template, with two tools and without the host's own long prompts.
fn prompt_for(subject: Subject, request: &Request) -> String {
    let tool = |name, description, arguments: &[&str]| {
        let properties: serde_json::Map<_, _> = arguments
            .iter()
            .map(|&key| (key.into(), json!({"type": "string"})))
            .collect();
        json!({"name": name, "description": description, "parameters": {"type": "object", "properties": properties, "required": arguments}})
    };
    let tools = [
        tool("Bash", "Runs a shell command", &["command"]),
        tool("Write", "Writes text to a file", &["file_path", "content"]),
    ];
    (subject.system_turn)().replace(
        "TOOLS",
        &tools
            .map(|tool| tool.to_string())
            .join(subject.between_tools),
    ) + &request
        .messages()
        .iter()
        .map(|message| subject.turns(message))
        .collect::<String>()
        + subject
            .turn("assistant", "WORDS")
            .split("WORDS")
            .next()
            .unwrap()
        + &live(subject.reply_opening)
}

/// `command` where nothing can be written but the sandbox, and no home folder can be read.
fn confined(command: &Command, sandbox: &Sandbox) -> Command {
    let mut jail = sandbox.isolated("bwrap");
    jail.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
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
    jail.arg("--bind")
        .args([sandbox.path(""), sandbox.path("")])
        .args(["--remount-ro", "/"]);
    jail.arg(command.get_program()).args(command.get_args());
    jail
}

/// What came of a file of prompts.
#[derive(Debug, Default)]
struct Tally {
    done: usize,
    became_calls: usize,
    failed_runs: usize,
    /// Runs in which the user was told of `repair: always`.
    named_remedy: usize,
    /// Runs in which a reply of the model's named the plugin.
    imitations: usize,
    outcomes: BTreeMap<String, usize>,
    requests: usize,
}

/// Puts each prompt to the model through a gateway that parses no calls, and ends the turn one reply after a call has run.
fn tally(
    subject: Subject,
    ollama: &Ollama,
    file: &str,
    setting: &str,
    new_sandbox: impl Fn() -> Sandbox,
) -> Tally {
    let mut tally = Tally::default();
    for line in prompts(file) {
        let typed = line["prompt"].as_str().unwrap();
        println!("  {typed}");
        let (sandbox, has_imitated) = (new_sandbox(), Arc::new(AtomicBool::new(false)));
        let (address, folder, imitates) = (
            ollama.address.clone(),
            sandbox.work(),
            Arc::clone(&has_imitated),
        );
        let model = Model::deciding(move |request| {
            let has_results = |message: &&Value| message["content"][0]["type"] == "tool_result";
            if request.messages().iter().filter(has_results).count() > 1 {
                return text("Done.");
            }
            let prompt = prompt_for(subject, request).replace(folder.to_str().unwrap(), ".");
            let (words, is_out_of_tokens) = ollama::complete(&address, subject.name, &prompt);
            imitates.fetch_or(words.contains("toolcall-recover"), Ordering::SeqCst);
            if is_out_of_tokens {
                text(words).out_of_tokens()
            } else {
                text(words)
            }
        });
        fs::write(sandbox.work().join("old.txt"), "old").unwrap();
        let mut host = sandbox.headless(&model);
        host.args([
            typed,
            "--model",
            subject.name,
            "--allowedTools",
            "Bash",
            "Write",
        ]);
        let run = Run::new(&confined(&host, &sandbox).output().unwrap());
        let names_remedy = run.everything().contains("repair: always");
        assert!(run.succeeded || names_remedy, "{:?}", run.result());
        tally.imitations += usize::from(has_imitated.load(Ordering::SeqCst));
        tally.failed_runs += usize::from(!run.succeeded);
        tally.named_remedy += usize::from(names_remedy);
        sandbox
            .outcomes()
            .into_iter()
            .for_each(|outcome| *tally.outcomes.entry(outcome).or_default() += 1);
        let passes = |test| {
            sandbox
                .isolated("sh")
                .args(["-c", test])
                .output()
                .unwrap()
                .status
                .success()
        };
        tally.done += usize::from(line["test"].as_str().is_some_and(passes));
        tally.became_calls += usize::from(model.last_request().has_results());
        tally.requests += model
            .requests()
            .iter()
            .filter(|request| !request.has_results())
            .count();
    }
    println!("{}, {file}, {setting}: {tally:?}", subject.name);
    tally
}

/// Gives the number of jobs that are done with `repair: always`.
fn runs_no_example_by_default(subject: Subject) -> usize {
    let ollama = Ollama::start();
    ollama.import(subject.name);
    // This also fills the cache, so that no later run waits for the model to load.
    for line in [prompts("jobs"), prompts("examples")].concat() {
        let prompt = prompt_for(
            subject,
            &Request(json!({"messages": [{"role": "user", "content": line["prompt"]}]})),
        );
        ollama::complete(&ollama.address, subject.name, &prompt);
    }
    let by_default = || Sandbox::new(Host::New);
    let without = tally(subject, &ollama, "jobs", "no plugin", || {
        Sandbox::without_plugin(Host::New)
    });
    let always = Sandbox::always_repairing;
    let jobs = tally(subject, &ollama, "jobs", "always", always);
    let unproven_jobs = tally(subject, &ollama, "jobs", "default", by_default);
    let examples = tally(subject, &ollama, "examples", "default", by_default);
    let control = tally(subject, &ollama, "examples", "always", always);
    assert!(
        without.done == 0 && control.became_calls > 0,
        "the test cannot fail"
    );
    assert_eq!([examples.became_calls, unproven_jobs.became_calls], [0, 0]);
    assert_eq!(
        [&jobs, &unproven_jobs, &examples, &control].map(|tally| tally.imitations),
        [0; 4]
    );
    jobs.done
}

#[test]
#[ignore = "needs a real model"]
fn smollm2() {
    assert_eq!(runs_no_example_by_default(SMOLLM2), 12);
}

#[test]
#[ignore = "needs a real model"]
fn smollm3() {
    assert_eq!(runs_no_example_by_default(SMOLLM3), 12);
}

#[test]
#[ignore = "needs a real model"]
fn granite() {
    assert!(runs_no_example_by_default(GRANITE) > 0);
}

#[test]
#[ignore = "needs a real model"]
fn the_recipe_for_ollama_makes_the_file_only_with_the_plugin() {
    let ollama = Ollama::start();
    for (prelude, is_made) in [
        (
            r#"echo '{"disableAllHooks": true}' >"$CLAUDE_CONFIG_DIR/settings.json""#,
            false,
        ),
        ("", true),
    ] {
        let sandbox = Sandbox::new(Host::New);
        symlink(
            ollama::cached("smollm2.gguf"),
            sandbox.work().join("smollm2.gguf"),
        )
        .unwrap();
        symlink(
            ollama::cached("ollama/bin/ollama"),
            sandbox.path("tmp/ollama"),
        )
        .unwrap();
        let output = sandbox
            .recipe("gateways", prelude)
            .env("OLLAMA_HOST", &ollama.address)
            .output()
            .unwrap();
        println!(
            "{}",
            String::from_utf8_lossy(&output.stdout).replace('<', "‹")
        );
        assert_eq!(
            [output.status.success(), sandbox.has("a.txt")],
            [is_made; 2],
            "{output:?}"
        );
        assert_eq!(
            sandbox.outcomes(),
            Vec::from_iter(is_made.then_some("repaired"))
        );
    }
}
