//! One agent's incidents that have no outcome yet, and `streaks/`, which keeps them until they do.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::files;
use super::incident::{End, Incident};
use super::store::Store;
use crate::basics::error::{Error, Result};
use crate::detect::{Detector, fences};
use crate::markup::line;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Streak {
    /// The incident that the model is being asked about. Further leaks belong to it until a real call comes.
    pub incident: Option<Incident>,
    /// Incidents after which the model called only other tools. Their call may still come in this turn.
    pub awaiting: Vec<Incident>,
    pub transcript: Option<PathBuf>,
    /// The transcript's length when we last stepped in.
    pub offset: u64,
}

pub type Closed = Vec<(Incident, End)>;

impl Streak {
    pub fn is_open(&self) -> bool {
        self.incident.is_some() || !self.awaiting.is_empty()
    }

    /// Closes the incidents that a call to `tool` makes good.
    pub fn call(&mut self, tool: &str, is_repair: bool) -> Closed {
        let end =
            if is_repair { End::Repaired } else { End::RealCall(line::identifier(tool).unwrap_or("tool").into()) };
        self.awaiting.extend(self.incident.take());
        let made_good = self.awaiting.extract_if(.., |incident| incident.is_made_good_by(tool));
        made_good.map(|incident| (incident, end.clone())).collect()
    }

    /// Closes every incident, since the turn is over. The model had gone on without the awaited calls.
    pub fn end(&mut self, end: End) -> Closed {
        let dropped = self.awaiting.drain(..).map(|incident| (incident, End::CleanReply));
        dropped.chain(self.incident.take().map(|incident| (incident, end))).collect()
    }

    /// Closes every incident, since the turn ends on a reply with no leak.
    pub fn end_on(&mut self, reply: &str, detector: &Detector) -> Closed {
        let holds_leak = |fence: std::ops::Range<usize>| {
            let code = reply[fence].split_once('\n').map_or("", |(_, code)| code.trim_end_matches(['`', '~']));
            !detector.find(code.trim_start()).is_empty()
        };
        self.end(if fences::find(reply).closed.into_iter().any(holds_leak) {
            End::FencedExample
        } else {
            End::CleanReply
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u64,
    streak: T,
}

impl Store {
    fn streak_path(&self, key: &str) -> PathBuf {
        self.streak_folder().join(format!("{key}.json"))
    }

    pub fn streak(&self, key: &str) -> Result<Streak> {
        let path = self.streak_path(key);
        let stored = files::read_json::<Stored<Streak>>(&path);
        if let Err(Error::Broken(_)) = stored {
            // Only a count is lost, and the transcript has that too.
            files::remove(&path)?;
        }
        Ok(stored?.map(|stored| stored.streak).unwrap_or_default())
    }

    /// Keeps an open streak, and removes the file of one that is over.
    pub fn save_streak(&self, key: &str, streak: &Streak) -> Result<()> {
        let path = self.streak_path(key);
        if streak.is_open() {
            files::write_json(&path, &Stored { version: files::FORMAT, streak })
        } else {
            files::remove(&path)
        }
    }

    /// The keys that start with `prefix`, and those of streaks that nothing has touched for a day.
    pub fn streak_keys(&self, prefix: &str) -> Vec<String> {
        let over =
            files::list(&self.streak_folder()).filter(|(_, name, age)| name.starts_with(prefix) || *age > files::DAY);
        over.filter_map(|(_, name, _)| name.strip_suffix(".json").map(String::from)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::incident::Evidence;

    fn after_leak(tool: Option<&str>) -> Streak {
        Streak { incident: Some(Incident::new("invoke", tool, Evidence::default())), ..Streak::default() }
    }

    #[test]
    fn a_call_to_another_tool_leaves_the_incident_waiting() {
        let mut streak = after_leak(Some("Bash"));
        assert!(streak.call("Read", false).is_empty() && streak.incident.is_none());
        assert!(matches!(streak.call("Bash", false)[..], [(_, End::RealCall(_))]) && !streak.is_open());
        assert_eq!(after_leak(None).call("Read", false).len(), 1);
    }

    #[test]
    fn only_markup_in_a_fence_makes_an_example() {
        let end = |reply| after_leak(Some("Read")).end_on(reply, &Detector::default()).remove(0).1;
        assert!(matches!(end("So:\n```\n[TOOL_CALLS]Read{}\n```"), End::FencedExample));
        assert!(matches!(end("Done.\n```\nok\n```"), End::CleanReply));
    }
}
