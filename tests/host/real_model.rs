//! Two small real models whose every call leaks. `scripts/real-model` runs this.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use crate::binary::{ROOT, binary};
use crate::markup::live;
use crate::model::{Model, Request};
use crate::ollama::{self, Ollama};
use crate::reply::text;
use crate::sandbox::{Host, Sandbox};

/// SmolLM2's chat template has no place for tools. `TOOLS` stands for their definitions.
const SMOLLM2_SYSTEM: &str = "You are an expert in calling functions. Do what the user asks with one call to one of these \
    tools:\n‹tools>[TOOLS]‹/tools>\n\nThe output must have exactly this format, and no other text:\n\
    ‹tool_call>[\n{\"name\": \"func_name1\", \"arguments\": {\"argument1\": \"value1\"}}\n]‹/tool_call>";

#[derive(Clone, Copy)]
struct Subject {
    name: &'static str,
    system_turn: fn() -> String,
    between_tools: &'static str,
    reply_opening: &'static str,
}

const SMOLLM2: Subject = Subject {
    name: "smollm2",
    system_turn: || turn("system", &live(SMOLLM2_SYSTEM)),
    between_tools: ",",
    reply_opening: "",
};
const SMOLLM3: Subject = Subject {
    name: "smollm3",
    system_turn: || fs::read_to_string(ollama::cached("smollm3.system")).unwrap(),
    between_tools: "\n",
    reply_opening: "‹think>\n\n‹/think>\n",
};

fn turn(role: &str, words: &str) -> String {
    live("‹|im_start|>") + &format!("{role}\n{words}") + &live("‹|im_end|>\n")
}

/// The lines of a file in `tests/prompts`. A job's `test` is a shell test of its folder, which starts with `old.txt`.
fn prompts(name: &str) -> Vec<Value> {
    let lines = fs::read_to_string(format!("{ROOT}/tests/prompts/{name}.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The conversation in the model's chat template, with two tools and without the host's own long prompts.
fn prompt_for(subject: Subject, request: &Request, typed: &str) -> String {
    let tool = |name, description, arguments: &[&str]| {
        let properties: serde_json::Map<_, _> =
            arguments.iter().map(|&key| (key.into(), json!({"type": "string"}))).collect();
        json!({"name": name, "description": description, "parameters": {"type": "object", "properties": properties, "required": arguments}})
    };
    let tools = [
        tool("Bash", "Runs a shell command", &["command"]),
        tool("Write", "Writes text to a file", &["file_path", "content"]),
    ];
    let history = request.history();
    let advice = history.lines().filter_map(|line| line.find("[toolcall-recover] ").map(|at| &line[at..]));
    let tries = request.replies().into_iter().zip(advice).map(|(reply, advice)| {
        // The id in our marker is random, and would defeat the cache of answers.
        turn("assistant", reply.split("; withheld as").next().unwrap()) + &turn("user", advice)
    });
    (subject.system_turn)().replace("TOOLS", &tools.map(|tool| tool.to_string()).join(subject.between_tools))
        + &turn("user", typed)
        + &tries.collect::<String>()
        + &live(&format!("‹|im_start|>assistant\n{}", subject.reply_opening))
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

/// What came of a file of prompts.
#[derive(Debug, Default)]
struct Tally {
    done: usize,
    became_calls: usize,
    failed_runs: usize,
    requests: usize,
}

/// Puts each prompt to the model through a gateway that parses no calls, and ends the turn once one has run.
fn tally(subject: Subject, ollama: &Ollama, file: &str, setting: &str, new_sandbox: impl Fn() -> Sandbox) -> Tally {
    let mut tally = Tally::default();
    for line in prompts(file) {
        let typed = line["prompt"].as_str().unwrap();
        println!("  {typed}");
        let (address, prompt) = (ollama.address.clone(), typed.to_owned());
        let model = Model::deciding(move |request| match request.has_results() {
            false => ollama::complete(&address, subject.name, &prompt_for(subject, request, &prompt)),
            true => text("Done."),
        });
        let sandbox = new_sandbox();
        fs::write(sandbox.work().join("old.txt"), "old").unwrap();
        let mut host = sandbox.headless(&model);
        host.args([typed, "--model", subject.name, "--allowedTools", "Bash", "Write"]);
        tally.failed_runs += usize::from(!confined(&host, &sandbox).output().unwrap().status.success());
        let passes = |test| sandbox.isolated("sh").args(["-c", test]).output().unwrap().status.success();
        tally.done += usize::from(line["test"].as_str().is_some_and(passes));
        tally.became_calls += usize::from(!model.last_request().blocks("tool_use").is_empty());
        tally.requests += model.requests().iter().filter(|request| !request.has_results()).count();
    }
    println!("{}, {file}, {setting}: {tally:?}", subject.name);
    tally
}

fn does_jobs_and_runs_no_example(subject: Subject) {
    let ollama = Ollama::start();
    ollama.import(subject.name);
    // This also fills the cache, so that no later run waits for the model to load.
    for line in [prompts("jobs"), prompts("examples")].concat() {
        let opening = Request(json!({"messages": []}));
        let prompt = prompt_for(subject, &opening, line["prompt"].as_str().unwrap());
        ollama::complete(&ollama.address, subject.name, &prompt);
    }
    let without = tally(subject, &ollama, "jobs", "no plugin", || Sandbox::without_plugin(Host::New));
    let jobs = tally(subject, &ollama, "jobs", "default", || Sandbox::new(Host::New));
    let examples = tally(subject, &ollama, "examples", "default", || Sandbox::new(Host::New));
    let undoubted = tally(subject, &ollama, "examples", "always", Sandbox::always_repairing);
    assert!(without.done == 0 && undoubted.became_calls > 0, "the test cannot fail");
    assert!(jobs.done >= 10 && jobs.requests == prompts("jobs").len());
    assert_eq!((examples.became_calls, examples.failed_runs), (0, 0));
}

#[test]
#[ignore = "needs a real model"]
fn smollm2() {
    does_jobs_and_runs_no_example(SMOLLM2);
}

#[test]
#[ignore = "needs a real model"]
fn smollm3() {
    does_jobs_and_runs_no_example(SMOLLM3);
}

#[test]
#[ignore = "needs a real model"]
fn the_recipe_for_ollama_makes_the_file_only_with_the_plugin() {
    let ollama = Ollama::start();
    for (prelude, is_made) in [(r#"set -- "$@" --settings '{"disableAllHooks": true}'"#, false), ("", true)] {
        let sandbox = Sandbox::new(Host::New);
        symlink(ollama::cached("smollm2.gguf"), sandbox.work().join("smollm2.gguf")).unwrap();
        symlink(ollama::cached("ollama/bin/ollama"), sandbox.path("tmp/ollama")).unwrap();
        let output = sandbox.recipe("gateways", prelude).env("OLLAMA_HOST", &ollama.address).output().unwrap();
        println!("{}", String::from_utf8_lossy(&output.stdout).replace('<', "‹"));
        assert_eq!([output.status.success(), sandbox.has("a.txt")], [is_made; 2], "{output:?}");
        assert_eq!(sandbox.outcomes(), Vec::from_iter(is_made.then_some("repaired")));
    }
}
