//! The organisation's managed settings, as far as they bear on the plugin.

use std::path::Path;

use serde_json::{Map, Value};

use super::settings;
use crate::basics::folder;

const FOLDER: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};
const MODS_SWITCH: &str =
    "/pluginConfigs/cc-plugin-sec-default@builtin/options/allowManagedModsOnly";

/// What the managed settings do to a plugin that the user installed.
#[derive(Debug, PartialEq)]
pub enum Policy {
    Unmanaged,
    /// The host's guard stands before the mod, and takes nothing from us.
    Guarded,
    /// The named setting keeps the mod from loading. The Stop hook still runs.
    NoMods(&'static str),
    /// The named setting keeps all of the plugin from running.
    NoHooks(&'static str),
}

impl Policy {
    /// A mod that runs knows that nothing stops it. Without it, only the settings that come as files can be seen.
    pub fn read() -> Self {
        match std::env::var("TOOLCALL_RECOVER_MANAGED").as_deref() {
            Ok("true") => Self::Guarded,
            Ok(_) => Self::Unmanaged,
            Err(_) => Self::of(&in_files(Path::new(FOLDER))),
        }
    }

    fn of(settings: &Value) -> Self {
        let stops_hooks = ["disableAllHooks", "allowManagedHooksOnly"]
            .into_iter()
            .find(|key| settings[key] == true);
        match stops_hooks {
            Some(key) => Self::NoHooks(key),
            None if settings.pointer(MODS_SWITCH).is_some_and(|it| it == true) => {
                Self::NoMods("allowManagedModsOnly")
            }
            None if settings.is_null() => Self::Unmanaged,
            None => Self::Guarded,
        }
    }
}

/// The main file, overridden by those in its drop-in folder in the order of their names.
fn in_files(folder: &Path) -> Value {
    let mut drop_ins: Vec<_> = folder::list(&folder.join("managed-settings.d"))
        .map(|(path, ..)| path)
        .collect();
    drop_ins.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "json")
    });
    drop_ins.sort();
    let files = [folder.join("managed-settings.json")]
        .into_iter()
        .chain(drop_ins);
    let merged: Map<_, _> = files
        .filter_map(|path| settings::read_json(&path).as_object().cloned())
        .flatten()
        .collect();
    if merged.is_empty() {
        Value::Null
    } else {
        merged.into()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_drop_in_file_overrides_the_main_one() {
        let folder = tempfile::tempdir().unwrap();
        let policy = || Policy::of(&in_files(folder.path()));
        assert_eq!(policy(), Policy::Unmanaged);
        fs::write(
            folder.path().join("managed-settings.json"),
            r#"{"allowManagedHooksOnly": true}"#,
        )
        .unwrap();
        assert_eq!(policy(), Policy::NoHooks("allowManagedHooksOnly"));
        fs::create_dir(folder.path().join("managed-settings.d")).unwrap();
        fs::write(
            folder.path().join("managed-settings.d/10.json"),
            r#"{"allowManagedHooksOnly": false}"#,
        )
        .unwrap();
        assert_eq!(policy(), Policy::Guarded);
    }
}
