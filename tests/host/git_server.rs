//! A git repository served over smart HTTP on loopback, since `marketplace add` refuses `file://`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::http;

/// Serves the repository at `folder`, and gives its URL.
pub fn serve(folder: &Path) -> String {
    let (root, name) = (
        folder.parent().unwrap().to_owned(),
        folder.file_name().unwrap().to_str().unwrap(),
    );
    let url = http::serve(move |request, connection| {
        let (path, query) = request
            .target
            .split_once('?')
            .unwrap_or((&request.target, ""));
        let header = |name| request.headers.get(name).cloned().unwrap_or_default();
        let mut backend = Command::new("git");
        backend
            .arg("http-backend")
            .env("GIT_PROJECT_ROOT", &root)
            .env("GIT_HTTP_EXPORT_ALL", "1");
        backend
            .env("REQUEST_METHOD", &request.method)
            .env("PATH_INFO", path)
            .env("QUERY_STRING", query);
        backend
            .env("CONTENT_TYPE", header("content-type"))
            .env("HTTP_CONTENT_ENCODING", header("content-encoding"));
        let mut backend = backend
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        backend.stdin.take().unwrap().write_all(&request.body)?;
        connection.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n")?;
        connection.write_all(&backend.wait_with_output()?.stdout)
    });
    format!("{url}/{name}")
}
