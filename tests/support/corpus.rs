//! Every case of every file in `tests/corpus`.

use std::fs;

use crate::binary::ROOT;

#[derive(Clone, Debug, serde::Deserialize)]
pub struct Case {
    pub id: String,
    pub expect: String,
    pub message: String,
    /// How its dialect writes values: `json`, `python` or `text`.
    #[allow(dead_code, reason = "only one of the suites reads it")]
    pub notation: Option<String>,
}

pub fn cases(expect: &str) -> Vec<Case> {
    let folder = fs::read_dir(format!("{ROOT}/tests/corpus")).unwrap();
    let mut files: Vec<_> = folder.map(|file| file.unwrap().path()).collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "jsonl")
    });
    files.sort();
    let lines: String = files
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();
    let mut cases: Vec<Case> = lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    for case in &cases {
        assert!(
            ["block", "allow", "either"].contains(&&*case.expect),
            "{} has no known verdict",
            case.id
        );
    }
    cases.retain(|case| case.expect == expect);
    assert!(!cases.is_empty());
    cases
}

/// The lines of a file in `tests/cases`.
pub fn lines_of(name: &str) -> Vec<serde_json::Value> {
    let lines = fs::read_to_string(format!("{ROOT}/tests/cases/{name}.jsonl")).unwrap();
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
