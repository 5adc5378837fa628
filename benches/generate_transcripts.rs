//! Writes seeded transcripts shaped like the host's: `generate-transcripts FOLDER FILES MEGABYTES_EACH`.
//!
//! As in real ones, most bytes are tool results. One reply in a hundred leaks.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

const PROSE: &str = "the test now passes and I will check how this call reads its config before `main` returns. \
    設定ファイルを確認します。 修正しました。 The code has one more case, so next we run it\n\n-";
const CODE: &str = "fn let self.count += 1;\n if value.is_empty() {\n }\n return Ok(\"done\");\n Vec<String> // 件数\n \
    \t match result => error: src/main.rs:42 import export const";

struct Session {
    random: Rng,
    id: String,
    parent: Option<String>,
    file: BufWriter<File>,
    length: usize,
}

impl Session {
    fn words(&mut self, vocabulary: &str, most: usize) -> String {
        let words: Vec<&str> = vocabulary.split(' ').collect();
        // Cubed, so that most are short and a few are long.
        let count = 5 + (most as f64 * self.random.f64().powi(3)) as usize;
        (0..count)
            .map(|_| words[self.random.usize(..words.len())])
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn entry(&mut self, kind: &str, message: &Value, result: &Value) -> io::Result<()> {
        let uuid = uuid::Uuid::from_u128(self.random.u128(..)).to_string();
        let entry = json!({
            "parentUuid": self.parent.replace(uuid.clone()), "isSidechain": false, "userType": "external",
            "cwd": "/home/user/app", "sessionId": self.id, "version": "2.1.358", "gitBranch": "main", "type": kind,
            "message": message, "uuid": uuid, "timestamp": "2026-05-04T03:02:01.000Z", "toolUseResult": result,
        });
        let line = format!("{entry}\n");
        self.length += line.len();
        self.file.write_all(line.as_bytes())
    }

    fn step(&mut self) -> io::Result<()> {
        if self.random.u8(..10) == 0 {
            let prompt = json!({"role": "user", "content": self.words(PROSE, 100)});
            self.entry("user", &prompt, &Value::Null)?;
        }
        let mut text = self.words(PROSE, 300);
        if self.random.u8(..100) == 0 {
            text += &"\n\ncourt\n‹invoke name=\"Bash\">\n‹/invoke>".replace('‹', "<");
        }
        let (id, model) = (
            self.random.u64(..),
            ["opus", "sonnet"][self.random.usize(..2)],
        );
        let blocks = [
            json!({"type": "thinking", "thinking": self.words(PROSE, 400), "signature": "c2ln".repeat(150)}),
            json!({"type": "text", "text": text}),
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": self.words(CODE, 300)}}),
        ];
        for block in blocks {
            let usage =
                json!({"input_tokens": 4, "cache_read_input_tokens": 51_234, "output_tokens": 312});
            let message = json!({"id": format!("msg_{id}"), "role": "assistant", "model": model, "content": [block], "usage": usage});
            self.entry("assistant", &message, &Value::Null)?;
        }
        let output = self.words(CODE, 4000);
        let message = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": output}]});
        self.entry("user", &message, &json!({"stdout": output, "stderr": ""}))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, folder, files, megabytes] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: generate-transcripts FOLDER FILES MEGABYTES_EACH".into());
    };
    let length = (megabytes.parse::<f64>()? * 1e6) as usize;
    for seed in 0..files.parse()? {
        let mut random = Rng::with_seed(seed);
        let id = uuid::Uuid::from_u128(random.u128(..)).to_string();
        let project = Path::new(folder).join(format!("project-{}", seed % 10));
        fs::create_dir_all(&project)?;
        let file = BufWriter::new(File::create(project.join(format!("{id}.jsonl")))?);
        let mut session = Session {
            random,
            id,
            parent: None,
            file,
            length: 0,
        };
        while session.length < length {
            session.step()?;
        }
        session.file.flush()?;
    }
    Ok(())
}
