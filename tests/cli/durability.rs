//! Parallel writers, kills, full disks and broken files lose nothing and cancel no block.

use std::fs;
use std::thread;

use serde_json::json;

use crate::markup::leak;
use crate::user::{LEARNED, NOTES, User, stop, with};

#[test]
fn forty_writers_at_once_lose_and_mix_nothing() {
    let user = &User::new();
    thread::scope(|scope| {
        for writer in 0..40 {
            scope.spawn(move || {
                let session = json!({"session_id": format!("writer-{writer}-")});
                user.note(&format!("writer-{writer}- {}", "語".repeat(2000)))
                    .exits(0);
                assert!(
                    user.hook(&with(stop(&leak("make")), session.clone()))
                        .blocks()
                );
                user.hook(&with(stop("Done."), session)).says("never ran");
                user.run(&["learn", "--advice", &format!("Advice {writer}.")])
                    .exits(0);
            });
        }
    });
    let notes = user.notes();
    assert!(notes.iter().all(|note| note.matches("\n- ").count() == 5));
    for writer in 0..40 {
        let own = notes
            .iter()
            .filter(|note| note.contains(&format!("writer-{writer}-")))
            .count();
        assert_eq!(own, 2, "writer {writer}");
    }
    assert_eq!(
        (
            notes.len(),
            user.run(&["learn", "--list"]).stdout.lines().count()
        ),
        (80, 40)
    );
}

#[test]
fn a_broken_learned_file_cancels_no_block_and_is_never_overwritten() {
    let empty_signature =
        r#"{"version": 1, "signatures": [{"id": "x", "text": "", "example": ""}]}"#;
    for broken in [
        "",
        "{\"version\": 1, \"signa",
        "[]",
        r#"{"version": 99}"#,
        empty_signature,
    ] {
        let user = User::new();
        user.write(LEARNED, broken);
        assert!(user.stop(&leak("make")).says("learned.json").blocks());
        assert!(
            !user
                .stop("Done.")
                .says("Only the built-in signatures apply")
                .blocks()
        );
        user.run(&["learn", "--advice", "Anything."])
            .exits(3)
            .says("learned.json");
        assert_eq!(user.read(LEARNED), broken);
    }
}

#[test]
fn an_unusable_folder_cancels_no_block() {
    let user = User::new();
    user.write("toolcall-recover", "a file where the folder should be");
    assert!(user.stop(&leak("make")).says("not recorded").blocks());
    assert!(user.stop("Done.").is_silent());
    user.note("lost?").exits(3).says("toolcall-recover");
}

#[test]
fn read_only_notes_are_left_alone_and_the_user_is_told() {
    let user = User::new();
    let path = user.write(NOTES, "mine\n");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert!(user.stop(&leak("make")).blocks());
    user.stop("Done.").exits(0).says("not recorded");
    assert_eq!(user.read(NOTES), "mine\n");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    use super::*;
    use crate::binary::binary;
    use crate::transcript::Transcript;
    use crate::user::{Outcome, note};

    /// A write past the limit kills the process with SIGXFSZ or, if that is ignored, fails as on a full disk.
    fn with_size_limit(user: &User, setup: &str, arguments: &[&str], input: String) -> Outcome {
        let script = format!(r#"{setup} && exec "$@""#);
        Outcome::of(
            user.program("sh")
                .args(["-c", &script, "sh"])
                .arg(binary())
                .args(arguments),
            input,
        )
    }

    const KILLED_MID_WRITE: &str = "ulimit -c 0 && ulimit -f 4";
    const DISK_FULL: &str = "trap '' XFSZ && ulimit -f 0";

    #[test]
    fn a_kill_in_mid_write_loses_nothing() {
        let user = User::new();
        user.note(&"long ".repeat(2000)).exits(0);
        let before = user.read(NOTES);
        with_size_limit(&user, KILLED_MID_WRITE, &note("killed"), String::new()).exits(-1);
        assert_eq!(user.read(NOTES), before);
        user.note("next").exits(0);
        assert_eq!(user.notes().len(), 2);
    }

    #[test]
    fn a_full_disk_loses_nothing_and_cancels_no_block() {
        let user = User::new();
        user.note("kept").exits(0);
        let (files, before) = (user.files(), user.read(NOTES));
        with_size_limit(&user, DISK_FULL, &note("no room"), String::new())
            .exits(3)
            .says("cannot write");
        let outcome = with_size_limit(&user, DISK_FULL, &["hook"], stop(&leak("make")).to_string());
        assert!(outcome.says("not recorded").blocks());
        assert_eq!((user.files(), user.read(NOTES)), (files, before));
    }

    #[test]
    fn clean_leaves_no_half_written_session() {
        let user = User::new();
        let path = Transcript::new()
            .result(&"x".repeat(9000))
            .say(&leak("make"))
            .save(&user);
        let (files, arguments) = (user.files(), ["clean", path.to_str().unwrap()]);
        with_size_limit(&user, DISK_FULL, &arguments, String::new())
            .exits(3)
            .says("cannot write");
        assert_eq!(user.files(), files);
        with_size_limit(&user, KILLED_MID_WRITE, &arguments, String::new()).exits(-1);
        assert_eq!(
            user.files()
                .iter()
                .filter(|file| file.ends_with(".jsonl"))
                .count(),
            1
        );
    }

    #[test]
    fn a_read_only_folder_cancels_no_block() {
        let user = User::new();
        user.note("kept").exits(0);
        let folder = user.path("toolcall-recover");
        let mut command = user.program(binary());
        if fs::metadata(&folder).unwrap().uid() == 0 {
            // Root may write anywhere, unless it gives that power up.
            command = user.program("setpriv");
            command.arg("--bounding-set=-dac_override").arg(binary());
        }
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o500)).unwrap();
        let outcome = Outcome::of(&mut command, stop(&leak("make")).to_string());
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o700)).unwrap();
        assert!(outcome.says("not recorded").blocks());
        assert_eq!(user.notes().len(), 1);
    }

    #[test]
    fn the_end_of_a_session_leaves_a_locked_note_for_the_next() {
        let user = User::new();
        assert!(user.stop(&leak("make")).blocks());
        let lock = fs::File::open(user.write("toolcall-recover/.lock", "")).unwrap();
        lock.lock().unwrap();
        let end = json!({"hook_event_name": "SessionEnd", "session_id": "s"});
        user.hook(&end)
            .exits(0)
            .says("another toolcall-recover keeps");
        drop(lock);
        assert!(user.notes().is_empty() && user.hook(&end).is_silent());
        assert_eq!(user.notes().len(), 1);
    }

    #[test]
    fn files_are_private_and_a_link_stays_a_link() {
        let user = User::new();
        user.stop(&leak("make"));
        user.run(&["learn", "--advice", "Be brief."]).exits(0);
        user.note("private").exits(0);
        for file in user.files().into_iter().chain(["toolcall-recover".into()]) {
            assert_eq!(
                fs::metadata(user.path(&file)).unwrap().mode() & 0o077,
                0,
                "{file}"
            );
        }
        fs::rename(user.path(NOTES), user.path("dotfiles.md")).unwrap();
        std::os::unix::fs::symlink(user.path("dotfiles.md"), user.path(NOTES)).unwrap();
        user.note("through the link").exits(0);
        assert!(user.read("dotfiles.md").contains("through the link"));
    }
}
