//! An unmodified Ollama on loopback, with a model that `scripts/real-model` has converted.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};
use uuid::Uuid;

use crate::sandbox::{required, succeeded};

pub struct Ollama {
    server: Child,
    pub address: String,
}

pub fn cached(name: &str) -> PathBuf {
    required("TOOLCALL_RECOVER_CACHE").join(name)
}

fn ollama(address: &str) -> Command {
    let mut command = Command::new(cached("ollama/bin/ollama"));
    command
        .env_clear()
        .env("HOME", cached("ollama-home"))
        .env("OLLAMA_HOST", address)
        .env("OLLAMA_NO_CLOUD", "1");
    command
}

impl Ollama {
    pub fn start() -> Self {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        fs::create_dir_all(cached("ollama-home")).unwrap();
        let server = ollama(&address)
            .arg("serve")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        for _ in (0..600).take_while(|_| TcpStream::connect(&address).is_err()) {
            thread::sleep(Duration::from_millis(100));
        }
        Self { server, address }
    }

    /// Serves the weights `model` under that name, with no template.
    pub fn import(&self, model: &str) {
        let file = cached("ollama-home/Modelfile");
        fs::write(
            &file,
            format!("FROM {}", cached(&format!("{model}.gguf")).display()),
        )
        .unwrap();
        succeeded(
            &ollama(&self.address)
                .args(["create", model, "-f"])
                .arg(file)
                .output()
                .unwrap(),
        );
    }
}

impl Drop for Ollama {
    fn drop(&mut self) {
        // On this signal it also ends the process that holds the model.
        Command::new("kill")
            .arg(self.server.id().to_string())
            .status()
            .and_then(|_| self.server.wait())
            .unwrap();
    }
}

/// The model's likeliest continuation, and whether it ran out of tokens. It is kept on disk, because one can take a minute.
pub fn complete(address: &str, model: &str, prompt: &str) -> (String, bool) {
    let options = json!({"temperature": 0, "repeat_penalty": 1, "num_predict": 200});
    let body =
        json!({"model": model, "prompt": prompt, "raw": true, "stream": false, "options": options})
            .to_string();
    let kept =
        cached("ollama-home").join(Uuid::new_v5(&Uuid::NAMESPACE_OID, body.as_bytes()).to_string());
    if !kept.exists() {
        let mut connection = TcpStream::connect(address).unwrap();
        let head = format!(
            "POST /api/generate HTTP/1.0\r\nhost: {address}\r\ncontent-length: {}",
            body.len()
        );
        write!(connection, "{head}\r\n\r\n{body}").unwrap();
        let mut response = String::new();
        connection.read_to_string(&mut response).unwrap();
        assert!(response.starts_with("HTTP/1.0 200"), "{response}");
        fs::write(&kept, response.split_once("\r\n\r\n").unwrap().1).unwrap();
    }
    let answer: Value = serde_json::from_slice(&fs::read(kept).unwrap()).unwrap();
    let words = answer["response"].as_str().unwrap();
    println!("    reply: {:?}", words.replace('<', "‹"));
    (words.into(), answer["done_reason"] == "length")
}
