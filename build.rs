//! Extracts the corpus's healthy replies, against which `learn` tries a new signature.
//!
//! The whole corpus would take 100 KB more of each binary's 1.5 MB.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

const CORPUS: &str = "tests/corpus";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={CORPUS}");
    let mut files = fs::read_dir(CORPUS)?.map(|file| Ok(file?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
    files.sort();
    let mut healthy = Vec::new();
    for file in files {
        for (line, number) in fs::read_to_string(&file)?.lines().zip(1..) {
            let case: Value =
                serde_json::from_str(line).map_err(|error| format!("{}:{number}: {error}", file.display()))?;
            if case["expect"] == "allow" {
                healthy.push(["id", "message"].map(|field| case[field].as_str().unwrap_or_default().to_owned()));
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("healthy_replies.rs"), format!("{healthy:?}"))?)
}
