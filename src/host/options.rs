//! The one reader of the plugin's options. The host exports only those that were set, so the defaults live here.

use std::env;

use serde_json::Value;

use super::settings;
use crate::basics::text;
use crate::messages::{self, Language};
use crate::repair::facts::Repair;

/// The blocks in a row that the host honours, unless its variable says otherwise.
const HOST_CAP: usize = 8;
const VARIABLE_PREFIX: &str = "CLAUDE_PLUGIN_OPTION_";
/// The host and the mod set this, and then the environment has every option that is in force.
pub const STARTED_BY_HOST: &str = "CLAUDE_PLUGIN_ROOT";
const MODEL_ALIASES: [&str; 4] = ["haiku", "sonnet", "opus", "fable"];

pub struct Options {
    pub observes: bool,
    pub has_shield: bool,
    pub repair: Repair,
    max_blocks: Option<usize>,
    pub fallback_model: Option<String>,
    pub host_cap: Option<usize>,
    /// Every option with the value in force, on one line.
    pub in_force: String,
    /// One message for each value that was not understood.
    pub problems: Vec<String>,
}

pub fn is_variable(name: &str) -> bool {
    name.starts_with(VARIABLE_PREFIX)
}

fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

/// The option as the user wrote it. In a plain shell, it comes from the user's settings.
fn given(name: &str) -> Option<String> {
    variable(&format!("{VARIABLE_PREFIX}{}", name.to_uppercase())).or_else(|| {
        let options = variable(STARTED_BY_HOST)
            .is_none()
            .then(|| settings::our_options(&settings::user_file()))??;
        let written = match options.get(name)? {
            Value::String(text) => text.trim().to_owned(),
            other => other.to_string(),
        };
        Some(written).filter(|value| !value.is_empty())
    })
}

#[derive(Default)]
struct OptionReader {
    in_force: Vec<String>,
    problems: Vec<String>,
}

impl OptionReader {
    /// The value in lower case: `default` if none is given, and `fallback` if it is not valid.
    fn read(
        &mut self,
        name: &str,
        [default, fallback]: [&str; 2],
        expected: &str,
        is_valid: impl Fn(&str) -> bool,
    ) -> String {
        let mut value = given(name).map_or(default.into(), |value| value.to_lowercase());
        if !is_valid(&value) {
            self.problems.push(messages::bad_option(
                name,
                format!("{value:?}"),
                expected,
                fallback,
            ));
            value = fallback.into();
        }
        self.in_force.push(format!("{name}={value}"));
        value
    }

    /// One of `choices`, of which the first is the default.
    fn choose(&mut self, name: &str, choices: &[&str], fallback: &str) -> String {
        self.read(name, [choices[0], fallback], &choices.join(", "), |value| {
            choices.contains(&value)
        })
    }
}

impl Options {
    /// Why a model that has been asked this many `times` in a row is not asked again, if a limit of ours forbids it.
    pub fn own_limit(&self, times: usize) -> Option<String> {
        match (self.max_blocks, self.host_cap) {
            (Some(most), _) => (times >= most).then(messages::why_max_blocks),
            // Nothing else would end the asks.
            (None, None) => (times >= HOST_CAP).then(|| messages::why_own_cap(HOST_CAP)),
            (None, Some(_)) => None,
        }
    }

    pub fn read() -> Self {
        let mut reader = OptionReader::default();
        let observes = reader.choose("mode", &["block", "observe"], "block") == "observe";
        // Whoever mistypes this option may have meant to turn repair off.
        let repair = match &*reader.choose("repair", &["safe", "always", "never"], "never") {
            "always" => Repair::Always,
            "never" => Repair::Never,
            _ => Repair::Safe,
        };
        let has_shield = reader.choose("shield", &["true", "false"], "true") == "true";
        let max_blocks = reader.read("max_blocks", ["0"; 2], "0, 1, 2, …", |value| {
            value.parse::<usize>().is_ok()
        });
        reader.choose("language", &["auto", "en", "ja"], "auto");
        // A gateway's model ids may depend on their letter case, so only the host's aliases are lowered.
        let alias = |name: &str| {
            MODEL_ALIASES
                .into_iter()
                .find(|alias| alias.eq_ignore_ascii_case(name))
        };
        let fallback_model =
            given("fallback_model").filter(|name| !name.eq_ignore_ascii_case("none"));
        let fallback_model = fallback_model.map(|name| alias(&name).map_or(name, String::from));
        reader.in_force.push(format!(
            "fallback_model={}",
            text::without_account(fallback_model.as_deref().unwrap_or("none"))
        ));
        let host_cap = variable("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")
            .and_then(|cap| cap.parse().ok())
            .or(Some(HOST_CAP));
        let as_limit = |count: Option<usize>| count.filter(|&count| count > 0);
        Self {
            observes,
            has_shield,
            repair,
            max_blocks: as_limit(max_blocks.parse().ok()),
            fallback_model,
            host_cap: as_limit(host_cap),
            in_force: reader.in_force.join(" "),
            problems: reader.problems,
        }
    }
}

/// The option `language`, or else the host's setting, or else the locale. It must not build a message, which would ask it again.
pub fn language() -> Language {
    let option = given("language").filter(|value| ["en", "ja"].contains(&&*value.to_lowercase()));
    let of_host = || {
        variable("TOOLCALL_RECOVER_HOST_LANGUAGE")
            .or_else(|| settings::lookup("language")?.1.as_str().map(String::from))
    };
    let locale = || {
        ["LC_ALL", "LC_MESSAGES", "LANG"]
            .into_iter()
            .find_map(variable)
    };
    let name = option.or_else(of_host).or_else(locale);
    #[cfg(windows)]
    let name = name.or_else(sys_locale::get_locale);
    let name = name.unwrap_or_default().to_lowercase();
    let is_japanese = name.contains("日本")
        || matches!(
            name.split(['_', '-', '.', ' ']).next(),
            Some("ja" | "jp" | "japanese")
        );
    if is_japanese {
        Language::Japanese
    } else {
        Language::English
    }
}
