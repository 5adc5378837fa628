//! Which program is tested: this build, unless a prebuilt one is named.

use std::env;
use std::path::PathBuf;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn binary() -> PathBuf {
    env::var_os("TOOLCALL_RECOVER_TEST_BIN")
        .map_or(env!("CARGO_BIN_EXE_toolcall-recover").into(), PathBuf::from)
}

#[cfg(unix)]
pub fn write_program(path: &std::path::Path, content: impl AsRef<[u8]>) {
    use std::io::Write;
    use std::process::{Command, Stdio};
    // Written by a child: a file that this process holds open while another test forks cannot be run.
    let mut shell = Command::new("sh");
    shell
        .args(["-c", r#"rm -f "$0" && cat >"$0" && chmod 755 "$0""#])
        .arg(path);
    let mut child = shell.stdin(Stdio::piped()).spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(content.as_ref())
        .unwrap();
    assert!(child.wait().unwrap().success());
}
