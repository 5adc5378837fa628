//! Whether a call that passes the gates was meant to run. An example can end a reply too.

use serde::Deserialize;

/// Tools that read this machine and change nothing.
const LOCAL_READERS: [&str; 5] = ["Read", "Grep", "Glob", "LS", "NotebookRead"];

/// What the host's permission rules say of a call.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    Allow,
    Ask,
    Deny,
}

/// What is known of the reply as a whole.
#[derive(Default)]
pub struct Signs<'a> {
    pub is_markerless: bool,
    /// The option `repair` is `always`.
    pub is_waived: bool,
    /// The API said `stop_reason: tool_use`.
    pub claims_call: bool,
    /// The tools whose calls the agent was just told had not run.
    pub told_tools: &'a [String],
    pub has_leaked_for_certain: bool,
    /// In auto mode a classifier answers in the user's place.
    pub asks_nobody: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    /// Running it does no harm, or the model is trusted.
    Presumed,
    /// The model has shown that it meant a call, so its later leaks are trusted too.
    Certain,
    /// It rests on the user being asked.
    ByApproval,
}

pub fn of(tool: &str, permission: Permission, signs: &Signs) -> Option<Intent> {
    let is_marked = !signs.is_markerless;
    if is_marked && (signs.claims_call || signs.told_tools.iter().any(|told| told == tool)) {
        Some(Intent::Certain)
    } else if LOCAL_READERS.contains(&tool) || is_marked && (signs.is_waived || signs.has_leaked_for_certain) {
        Some(Intent::Presumed)
    } else {
        (permission == Permission::Deny || permission == Permission::Ask && !signs.asks_nobody)
            .then_some(Intent::ByApproval)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowed_command_needs_a_sign_and_a_markerless_one_has_none() {
        let told = ["Bash".to_owned()];
        let signs = [
            Signs { is_waived: true, ..Signs::default() },
            Signs { claims_call: true, ..Signs::default() },
            Signs { told_tools: &told, ..Signs::default() },
            Signs { has_leaked_for_certain: true, ..Signs::default() },
        ];
        for signs in signs {
            assert!(of("Bash", Permission::Allow, &signs).is_some());
            assert_eq!(of("Bash", Permission::Allow, &Signs { is_markerless: true, ..signs }), None);
        }
        assert_eq!(of("Write", Permission::Allow, &Signs { told_tools: &told, ..Signs::default() }), None);
    }

    #[test]
    fn only_a_local_read_or_a_question_to_the_user_stands_alone() {
        assert_eq!(of("Read", Permission::Allow, &Signs::default()), Some(Intent::Presumed));
        assert_eq!(of("WebFetch", Permission::Allow, &Signs::default()), None);
        assert_eq!(of("Bash", Permission::Ask, &Signs::default()), Some(Intent::ByApproval));
        assert_eq!(of("Bash", Permission::Ask, &Signs { asks_nobody: true, ..Signs::default() }), None);
    }
}
