//! The interactive host in tmux.

use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;

use crate::model::Model;
use crate::sandbox::{Sandbox, succeeded};

pub struct Terminal<'a> {
    sandbox: &'a Sandbox,
}

impl<'a> Terminal<'a> {
    pub fn start(sandbox: &'a Sandbox, model: &Model) -> Self {
        let answers = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {sandbox.work().to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        fs::write(sandbox.config().join(".claude.json"), answers.to_string()).unwrap();
        let terminal = Self { sandbox };
        let words = sandbox.host_words();
        let url = format!("ANTHROPIC_BASE_URL={}", model.url);
        let mut arguments = vec!["new-session", "-d", "-x", "100", "-y", "50", "env", &url];
        arguments.extend(words.iter().map(|word| word.to_str().unwrap()));
        arguments.extend(["--allowedTools", "Bash(touch *)"]);
        terminal.tmux(&arguments);
        terminal.tmux(&[
            "pipe-pane",
            &format!("cat >'{}'", sandbox.path("terminal.log").display()),
        ]);
        terminal.frames_until("❯");
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = self.sandbox.isolated("tmux");
        succeeded(
            &tmux
                .args(["-u", "-S"])
                .arg(self.sandbox.path("tmux"))
                .args(arguments)
                .output()
                .unwrap(),
        )
    }

    pub fn type_line(&self, line: &str) {
        self.tmux(&["send-keys", "-l", line]);
        self.frames_until(line.trim_end());
        self.press_enter();
    }

    pub fn press_enter(&self) {
        self.press("Enter");
    }

    /// A key as tmux names it.
    pub fn press(&self, key: &str) {
        self.tmux(&["send-keys", key]);
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    /// The screen with its escape codes.
    pub fn coloured_screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-e"])
    }

    /// A dialog ignores keys for a moment after it opens.
    pub fn press_enter_until(&self, words: &str) {
        for _ in (0..100).take_while(|_| !self.screen().contains(words)) {
            self.press_enter();
            thread::sleep(Duration::from_millis(200));
        }
        self.frames_until(words);
    }

    /// What the screen showed, up to the first time that it held `words`.
    pub fn frames_until(&self, words: &str) -> Vec<String> {
        let (start, mut frames) = (Instant::now(), Vec::new());
        loop {
            let frame = self.screen();
            let is_last = frame.contains(words);
            assert!(
                is_last || start.elapsed() < Duration::from_secs(90),
                "no {words:?} in:\n{frame}"
            );
            frames.push(frame);
            if is_last {
                return frames;
            }
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// Every byte that was ever written to the terminal.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.sandbox.path("terminal.log")).unwrap()).into_owned()
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
