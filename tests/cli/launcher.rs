//! The POSIX launcher: which binary it picks, and that a broken one never blocks.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::binary::{binary, write_program};
use crate::markup::leak;
use crate::transcript::GAVE_UP;
use crate::user::{Outcome, User, stop, with};

const LAUNCHER: &str = "plugin/libexec/toolcall-recover";

fn prebuilt() -> String {
    format!(
        "plugin/libexec/{}-{}",
        std::env::consts::OS,
        std::env::consts::ARCH
    )
}

fn install(user: &User, name: &str, program: impl AsRef<[u8]>) {
    write_program(&user.write(name, ""), program);
}

fn with_launcher(user: User) -> User {
    install(
        &user,
        LAUNCHER,
        include_str!("../../libexec/toolcall-recover"),
    );
    user
}

fn launch(user: &User, argument: &str, input: &str) -> Outcome {
    Outcome::of(user.program(user.path(LAUNCHER)).arg(argument), input)
}

#[test]
fn it_prefers_the_variable_then_the_prebuilt_binary_then_a_local_build() {
    let user = with_launcher(User::new().variable("TOOLCALL_RECOVER_BIN", "./chosen"));
    for name in [
        "plugin/target/release/toolcall-recover",
        &prebuilt(),
        "chosen",
    ] {
        install(&user, name, format!("#!/bin/sh\necho {name} \"$1\""));
        assert_eq!(
            launch(&user, "two words", "").stdout,
            format!("{name} two words\n")
        );
    }
}

#[test]
fn input_output_and_the_wake_pass_through_also_behind_a_link() {
    let user = with_launcher(User::new());
    symlink(binary(), user.path(&prebuilt())).unwrap();
    assert!(launch(&user, "hook", &stop(&leak("make")).to_string()).blocks());
    launch(
        &user,
        "hook",
        &with(
            stop(GAVE_UP),
            serde_json::json!({"hook_event_name": "StopFailure"}),
        )
        .to_string(),
    )
    .exits(2);
    symlink(user.path(LAUNCHER), user.path("on-path")).unwrap();
    Outcome::of(user.program(user.path("on-path")).arg("check"), "court")
        .exits(1)
        .says("stray word");
}

#[test]
fn a_broken_install_says_so_and_exits_1() {
    let user = with_launcher(User::new());
    let fails = |cause| {
        launch(&user, "hook", "{}")
            .exits(1)
            .says("toolcall-recover is NOT running")
            .says(cause)
    };
    fails("has no binary");
    install(&user, &prebuilt(), "");
    fails("is empty");
    for damaged in [
        &b"\x7fELF cut short"[..],
        b"version https://git-lfs (pointer\n",
    ] {
        install(&user, &prebuilt(), damaged);
        fails("does not start");
    }
    fs::set_permissions(user.path(&prebuilt()), fs::Permissions::from_mode(0o644)).unwrap();
    fails("not executable");
}

#[test]
fn doctor_notices_a_binary_of_another_version() {
    let user = with_launcher(User::new());
    symlink(binary(), user.path(&prebuilt())).unwrap();
    user.write(
        "plugin/.claude-plugin/plugin.json",
        r#"{"name": "toolcall-recover", "version": "99.0.0"}"#,
    );
    launch(&user, "doctor", "")
        .exits(1)
        .says("the plugin is \"99.0.0\"")
        .says("reinstall");
}
