//! A throwaway home, a copy of the plugin, and the real host started inside them.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Map, Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::binary::{ROOT, binary, write_program};
use crate::model::{Model, strings};
use crate::session::{Run, Session};

/// Every test runs the plugin from a folder that a careless shell command would trip on.
const PLUGIN_FOLDER: &str = "プラグイン & co";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    /// Has mods, so the shield runs.
    New,
    /// The oldest that the README names for repair.
    OldestWithMods,
    Old,
    /// The new one, under Wine.
    Windows,
}

/// How many malformed replies in a row make each host give up.
pub const TRIES_BEFORE_GIVING_UP: [(Host, usize); 2] = [(Host::New, 3), (Host::Old, 2)];

pub struct Sandbox {
    folder: TempDir,
    host: PathBuf,
    loads_plugin: bool,
    options: Map<String, Value>,
    managed_settings: Option<Value>,
    permission_mode: &'static str,
}

/// Any managed setting brings in the host's guard.
pub fn team_settings() -> Value {
    json!({"permissions": {"deny": ["Bash(sudo:*)"]}})
}

pub fn required(variable: &str) -> PathBuf {
    env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set: use the scripts in scripts/"))
        .into()
}

impl Sandbox {
    pub fn new(host: Host) -> Self {
        let interfaces = fs::read_to_string("/proc/net/dev").unwrap();
        let routes = fs::read_to_string("/proc/net/route").unwrap();
        assert!(
            interfaces.contains("lo:") && routes.lines().count() <= 1,
            "the network is up: use scripts/test-host"
        );
        let host = required(match host {
            Host::New => "CLAUDE_NEW",
            Host::OldestWithMods => "CLAUDE_OLDEST_WITH_MODS",
            Host::Old => "CLAUDE_OLD",
            Host::Windows => "CLAUDE_WINDOWS",
        });
        let folder = tempfile::tempdir().unwrap();
        let managed_settings =
            env::var_os("TOOLCALL_RECOVER_TEST_MANAGED").map(|_| team_settings());
        let sandbox = Self {
            folder,
            host,
            loads_plugin: true,
            options: Map::new(),
            managed_settings,
            permission_mode: "default",
        };
        for folder in [sandbox.config(), sandbox.work(), sandbox.path("tmp")] {
            fs::create_dir_all(folder).unwrap();
        }
        sandbox.copy_plugin();
        sandbox
    }

    /// The command hooks alone, as where mods are off.
    pub fn unshielded(host: Host) -> Self {
        Self::new(host).option("shield", false)
    }

    /// The shield with no repair.
    pub fn never_repairing(host: Host) -> Self {
        Self::new(host).option("repair", "never")
    }

    /// With no need of a proof, so that only a gate keeps a leak from running.
    pub fn always_repairing() -> Self {
        Self::new(Host::New).option("repair", "always")
    }

    pub fn without_plugin(host: Host) -> Self {
        Self {
            loads_plugin: false,
            ..Self::new(host)
        }
    }

    pub fn managed(self, settings: impl Into<Option<Value>>) -> Self {
        Self {
            managed_settings: settings.into(),
            ..self
        }
    }

    pub fn in_mode(self, permission_mode: &'static str) -> Self {
        Self {
            permission_mode,
            ..self
        }
    }

    pub fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.options.insert(name.into(), value.into());
        let settings =
            json!({"pluginConfigs": {"toolcall-recover@inline": {"options": self.options}}});
        fs::write(self.config().join("settings.json"), settings.to_string()).unwrap();
        self
    }

    fn copy_plugin(&self) {
        let parts = [
            ".claude-plugin",
            "hooks",
            "skills",
            "commands",
            "evals",
            "benches",
        ];
        let programs = ["libexec/toolcall-recover", "libexec/toolcall-recover.exe"];
        let files = parts
            .iter()
            .chain(&programs)
            .flat_map(|part| WalkDir::new(Path::new(ROOT).join(part)))
            .flatten();
        for file in files.filter(|file| file.file_type().is_file()) {
            let copy = self.plugin().join(file.path().strip_prefix(ROOT).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(file.path(), copy).unwrap();
        }
        std::os::unix::fs::symlink(binary(), self.prebuilt()).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn plugin(&self) -> PathBuf {
        self.path(PLUGIN_FOLDER)
    }

    pub fn prebuilt(&self) -> PathBuf {
        self.plugin().join("libexec/linux-x86_64")
    }

    /// Makes each start of the binary add its process id and arguments to a file, and gives that file.
    pub fn count_starts(&self) -> PathBuf {
        let log = self.path("starts");
        let script = format!(
            "#!/bin/sh\necho \"$$ $*\" >>'{}'\nexec '{}' \"$@\"",
            log.display(),
            binary().display()
        );
        write_program(&self.prebuilt(), script);
        log
    }

    pub fn config(&self) -> PathBuf {
        self.path("home/.claude")
    }

    pub fn store(&self) -> PathBuf {
        self.config().join("toolcall-recover")
    }

    pub fn work(&self) -> PathBuf {
        self.path("work")
    }

    pub fn has(&self, file: &str) -> bool {
        self.work().join(file).exists()
    }

    pub fn notes(&self) -> Vec<String> {
        let notes = fs::read_to_string(self.store().join("notes.md")).unwrap_or_default();
        notes.split("\n## ").skip(1).map(String::from).collect()
    }

    /// The outcome of each incident, in order.
    pub fn outcomes(&self) -> Vec<String> {
        let outcome = |line: &str| {
            serde_json::from_str::<Value>(line).unwrap()["outcome"]
                .as_str()
                .map(String::from)
        };
        let listed = succeeded(
            &self
                .isolated(binary())
                .args(["notes", "--json"])
                .output()
                .unwrap(),
        );
        listed
            .lines()
            .map(|line| outcome(line).unwrap_or_else(|| panic!("no outcome in {line}")))
            .collect()
    }

    /// `program` with a cleared environment, a dummy key, and no cargo on its PATH.
    pub fn isolated(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .current_dir(self.work())
            .stdin(Stdio::null());
        command
            .env("PATH", "/usr/bin:/bin")
            .env("LANG", "C.UTF-8")
            .env("TMPDIR", self.path("tmp"));
        command
            .env("HOME", self.path("home"))
            .env("CLAUDE_CONFIG_DIR", self.config());
        command
            .env("ANTHROPIC_API_KEY", "dummy")
            .env("ANTHROPIC_BASE_URL", "http://127.0.0.1:9");
        command
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("DISABLE_AUTOUPDATER", "1");
        command
    }

    /// The host's program, then the arguments that load the plugin and set the configuration.
    pub fn host_words(&self) -> Vec<PathBuf> {
        let plugin = self
            .loads_plugin
            .then(|| ["--plugin-dir".into(), self.plugin()]);
        let managed = self
            .managed_settings
            .as_ref()
            .map(|it| ["--managed-settings".into(), it.to_string().into()]);
        let mode = ["--permission-mode", self.permission_mode].map(PathBuf::from);
        [self.host.clone()]
            .into_iter()
            .chain(
                [plugin, managed, Some(mode)]
                    .into_iter()
                    .flatten()
                    .flatten(),
            )
            .collect()
    }

    /// The host alone, for its `plugin` commands.
    pub fn claude(&self) -> Command {
        let mut command = self.isolated("timeout");
        command.arg("180").arg(&self.host);
        command
    }

    pub fn headless(&self, model: &Model) -> Command {
        let mut command = self.claude();
        command
            .args(&self.host_words()[1..])
            .env("ANTHROPIC_BASE_URL", &model.url);
        command.args(["--output-format", "stream-json", "--verbose", "-p"]);
        command
    }

    /// One prompt under one-shot `-p`, in which the model may create files and do nothing else.
    pub fn run(&self, model: &Model) -> Run {
        self.run_with(model, "Create the file.", &[])
    }

    pub fn run_with(&self, model: &Model, prompt: &str, arguments: &[&str]) -> Run {
        let mut command = self.headless(model);
        Run::new(
            &command
                .arg(prompt)
                .args(arguments)
                .args(["--allowedTools", "Bash(touch *)"])
                .output()
                .unwrap(),
        )
    }

    /// Runs the script in `control`, where it must not create "made", then here, where it must.
    pub fn rescues_unlike(&self, control: &Self, script: impl Fn() -> Model) -> Model {
        control.run(&script());
        assert!(!control.has("made"), "the test cannot fail");
        let model = script();
        let run = self.run(&model);
        assert!(run.succeeded && self.has("made"), "{run:?}");
        model
    }

    /// A stream-json session, which stays open between turns.
    pub fn session(&self, model: &Model) -> Session {
        self.session_with(model, &[])
    }

    pub fn session_with(&self, model: &Model, arguments: &[&str]) -> Session {
        let mut command = self.headless(model);
        command
            .args([
                "--input-format",
                "stream-json",
                "--include-partial-messages",
            ])
            .args(arguments);
        Session::start(command.args(["--allowedTools", "Bash(touch *)"]))
    }

    /// The arguments that add an MCP tool, `mcp__probe__keep`, which answers with what it received.
    fn mcp_probe() -> [String; 4] {
        let server = json!({"command": "sh", "args": ["-c", include_str!("mcp_server.sh")]});
        let servers = json!({"mcpServers": {"probe": server}}).to_string();
        [
            "--mcp-config",
            &servers,
            "--allowedTools",
            "mcp__probe__keep",
        ]
        .map(String::from)
    }

    /// The results of the calls in a run with [`mcp_probe`](Self::mcp_probe).
    pub fn probe_results(&self, model: &Model) -> Vec<String> {
        self.run_with(
            model,
            "Keep it.",
            &Self::mcp_probe().each_ref().map(String::as_str),
        );
        model
            .last_request()
            .blocks("tool_result")
            .into_iter()
            .map(|result| strings(&result["content"]))
            .collect()
    }

    /// A shell that runs the first `sh` block of a page of the docs. Its `claude` runs `prelude`, and then the host.
    pub fn recipe(&self, page: &str, prelude: &str) -> Command {
        let page = fs::read_to_string(format!("{ROOT}/docs/{page}.md")).unwrap();
        let recipe = page
            .split("```sh\n")
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap();
        write_program(
            &self.path("tmp/claude"),
            format!(
                "#!/bin/sh\n{prelude}\nexec '{}' \"$@\"",
                self.host.display()
            ),
        );
        let mut shell = self.isolated("sh");
        shell
            .env(
                "PATH",
                format!("{}:/usr/bin:/bin", self.path("tmp").display()),
            )
            .env("PLUGIN", self.plugin());
        shell.args(["-c", recipe]);
        shell
    }

    /// Runs our own command line as the user of this sandbox.
    pub fn ours(&self, arguments: &[&str]) -> Output {
        self.isolated(self.plugin().join("libexec/toolcall-recover"))
            .args(arguments)
            .output()
            .unwrap()
    }
}

#[track_caller]
pub fn succeeded(output: &Output) -> String {
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success(),
        "{}\n{stdout}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    stdout.into_owned()
}
