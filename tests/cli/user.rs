//! A user with a throwaway home, who runs the program.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::binary::binary;
use crate::markup::assert_no_markup;

pub struct User {
    home: TempDir,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl User {
    pub fn new() -> Self {
        Self {
            home: tempfile::Builder::new()
                .prefix("利用者 & co ")
                .tempdir()
                .unwrap(),
            variables: Vec::new(),
        }
    }

    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every file in the home, by its path there.
    pub fn files(&self) -> Vec<String> {
        let entries = walkdir::WalkDir::new(self.home.path())
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let name = |path: &Path| {
            path.strip_prefix(self.home.path())
                .unwrap()
                .to_string_lossy()
                .replace('\\', "/")
        };
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| name(entry.path()))
            .collect()
    }

    pub fn notes(&self) -> Vec<String> {
        let notes = fs::read_to_string(self.path(NOTES)).unwrap_or_default();
        notes.split("\n## ").skip(1).map(String::from).collect()
    }

    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let is_setting = |name: &String| {
            ["CLAUDE", "TOOLCALL_RECOVER", "CLICOLOR", "LANG", "LC_"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        for name in std::env::vars().map(|(name, _)| name).filter(is_setting) {
            command.env_remove(name);
        }
        command.env("LANG", "C.UTF-8");
        // With the host's version given, `doctor` starts no real host.
        command
            .env("AI_AGENT", "claude-code_2-1-358_agent")
            .env("CLAUDE_CONFIG_DIR", self.home.path());
        command
            .current_dir(self.home.path())
            .envs(self.variables.iter().cloned());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        Outcome::of(self.program(binary()).args(arguments), input)
    }

    pub fn hook(&self, payload: &Value) -> Outcome {
        self.pipe(&["hook"], payload.to_string())
    }

    /// A Stop in the middle of a turn, with no transcript.
    pub fn stop(&self, reply: &str) -> Outcome {
        self.hook(&stop(reply))
    }

    pub fn note(&self, symptom: &str) -> Outcome {
        self.run(&note(symptom))
    }
}

pub const NOTES: &str = "toolcall-recover/notes.md";
pub const LEARNED: &str = "toolcall-recover/learned.json";

pub fn stop(reply: &str) -> Value {
    json!({"hook_event_name": "Stop", "session_id": "s", "stop_hook_active": true, "last_assistant_message": reply})
}

pub fn note(symptom: &str) -> [&str; 9] {
    [
        "note",
        "--symptom",
        symptom,
        "--cause",
        "a cause",
        "--fix",
        "a fix",
        "--prevention",
        "a prevention",
    ]
}

/// `object` with these fields set.
pub fn with(mut object: Value, fields: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    object
}

impl Outcome {
    /// Runs `command`. Whatever it prints may reach a model, so none of it may be live markup.
    pub fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child = command.spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_no_markup(&format!("{stdout}{stderr}"));
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:?}");
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.stdout.contains(words) || self.stderr.contains(words),
            "no {words:?} in {self:?}"
        );
        self
    }

    pub fn lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    fn answer(&self) -> Value {
        assert_eq!(self.code, 0, "{self:?}");
        self.lines().pop().unwrap_or_default()
    }

    pub fn blocks(&self) -> bool {
        self.answer()["decision"] == "block"
    }

    pub fn is_silent(&self) -> bool {
        self.code == 0 && self.stdout.is_empty() && self.stderr.is_empty()
    }

    #[track_caller]
    pub fn reason(&self) -> String {
        assert!(self.blocks(), "{self:?}");
        self.answer()["reason"].as_str().unwrap().into()
    }

    pub fn notice(&self) -> String {
        self.answer()["systemMessage"]
            .as_str()
            .unwrap_or_default()
            .into()
    }
}
