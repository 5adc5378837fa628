//! Exact output, kept as data in `tests/snapshots`. `TRYCMD=overwrite cargo test snapshots` updates it.

use crate::binary::binary;
use crate::user::User;

#[test]
fn commands_print_what_the_snapshots_hold() {
    let user = User::new();
    trycmd::TestCases::new()
        .register_bin("toolcall-recover", binary())
        .env(
            "TOOLCALL_RECOVER_HOME",
            user.path("store").to_string_lossy(),
        )
        .env("LC_ALL", "C.UTF-8")
        .env("CLAUDE_CONFIG_DIR", user.path("").to_string_lossy())
        .case("tests/snapshots/*.trycmd")
        .run();
}
