//! The whole set-up, with no cargo on PATH: add the marketplace, install.

use std::fs;
use std::path::{Path, PathBuf};

use crate::binary::{ROOT, binary};
use crate::git_server;
use crate::markup::leak;
use crate::model::Model;
use crate::reply::{bash, broken, leaked, text, touch, unproven};
use crate::sandbox::{Host, Sandbox, succeeded, team_settings};
use crate::terminal::Terminal;

const PLUGIN: &str = "toolcall-recover@toolcall-recover";

fn git(sandbox: &Sandbox, repository: &Path, arguments: &[&str]) -> String {
    let mut git = sandbox.isolated("git");
    git.current_dir(repository).args([
        "-c",
        "safe.directory=*",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
    ]);
    succeeded(&git.args(arguments).output().unwrap())
}

fn plugin(sandbox: &Sandbox, arguments: &[&str]) -> String {
    succeeded(
        &sandbox
            .claude()
            .arg("plugin")
            .args(arguments)
            .output()
            .unwrap(),
    )
}

/// A repository with the project's tracked files as they are now, and the binary under test.
fn publish(sandbox: &Sandbox) -> PathBuf {
    let repository = sandbox.path("published.git");
    for name in git(sandbox, Path::new(ROOT), &["ls-files", "-z"]).split_terminator('\0') {
        fs::create_dir_all(repository.join(name).parent().unwrap()).unwrap();
        fs::copy(Path::new(ROOT).join(name), repository.join(name)).unwrap();
    }
    fs::copy(binary(), repository.join("libexec/linux-x86_64")).unwrap();
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "Publish"]] {
        git(sandbox, &repository, arguments);
    }
    repository
}

fn install_and_rescue(sandbox: &Sandbox, source: &str) {
    assert!(
        !sandbox
            .isolated("sh")
            .args(["-c", "command -v cargo"])
            .output()
            .unwrap()
            .status
            .success()
    );
    plugin(sandbox, &["marketplace", "add", source]);
    plugin(sandbox, &["install", PLUGIN]);
    let run = sandbox.run(&Model::scripted([unproven("made"), touch("made")]));
    assert!(sandbox.has("made") && sandbox.notes().len() == 1, "{run:?}");
}

#[test]
fn from_a_git_url_also_with_autocrlf() {
    for (host, autocrlf) in [
        (Host::New, "false"),
        (Host::New, "true"),
        (Host::Old, "true"),
    ] {
        let sandbox = Sandbox::without_plugin(host);
        let repository = publish(&sandbox);
        git(
            &sandbox,
            &repository,
            &["config", "--global", "core.autocrlf", autocrlf],
        );
        install_and_rescue(&sandbox, &git_server::serve(&repository));
        sandbox.run(&Model::scripted([leaked("repaired")]));
        assert_eq!(sandbox.has("repaired"), host == Host::New);
    }
}

#[test]
fn from_a_git_url_under_managed_settings_in_the_default_mode_and_in_auto_mode() {
    for mode in ["default", "auto"] {
        let sandbox = Sandbox::without_plugin(Host::New)
            .managed(team_settings())
            .in_mode(mode);
        sandbox.run(&Model::scripted([unproven("made"), touch("made")]));
        assert!(!sandbox.has("made"), "the test cannot fail");
        install_and_rescue(&sandbox, &git_server::serve(&publish(&sandbox)));
        assert!(
            sandbox
                .run(&Model::scripted([leaked("repaired")]))
                .succeeded
                && sandbox.has("repaired"),
            "{mode}"
        );
        assert!(
            sandbox
                .run(&Model::obedient([broken()], touch("whole")))
                .succeeded
                && sandbox.has("whole"),
            "{mode}"
        );
        if mode == "auto" {
            let command = "python3 -c 'open(\"judged\", \"w\")'";
            assert!(
                sandbox
                    .run(&Model::obedient([text(leak(command))], bash(command)))
                    .succeeded
                    && sandbox.has("judged")
            );
        }
    }
}

#[test]
fn from_a_clone() {
    let sandbox = Sandbox::without_plugin(Host::New);
    install_and_rescue(&sandbox, publish(&sandbox).to_str().unwrap());
}

#[test]
fn by_two_slash_commands_with_no_restart() {
    for is_served in [false, true] {
        let sandbox = Sandbox::without_plugin(Host::New);
        let model = Model::scripted([leaked("made"), touch("made")]);
        let clone = publish(&sandbox);
        let source = if is_served {
            git_server::serve(&clone)
        } else {
            clone.display().to_string()
        };
        let terminal = Terminal::start(&sandbox, &model);
        terminal.type_line(&format!("/plugin marketplace add {source}"));
        terminal.frames_until("Reloaded");
        terminal.type_line(&format!("/plugin install {PLUGIN}"));
        terminal.frames_until("Install for you");
        terminal.press_enter();
        terminal.frames_until("Plugin is now active");

        terminal.type_line("/toolcall-recover:doctor");
        terminal.frames_until("ok    leak: detected");
        assert!(model.requests().is_empty(), "from {source}");

        terminal.type_line("Create the file.");
        terminal.frames_until("Done.");
        assert!(sandbox.has("made"), "from {source}");
    }
}

#[test]
fn the_record_survives_an_update_and_an_uninstall() {
    let sandbox = Sandbox::without_plugin(Host::New);
    let repository = publish(&sandbox);
    install_and_rescue(&sandbox, &git_server::serve(&repository));
    let novel = "@@run_tool(Bash, touch later)";
    fs::write(sandbox.work().join("example.txt"), novel).unwrap();
    succeeded(&sandbox.ours(&[
        "learn",
        "--signature",
        "@@run_tool(",
        "--example",
        "example.txt",
    ]));

    let manifest = repository.join(".claude-plugin/plugin.json");
    fs::write(
        &manifest,
        fs::read_to_string(&manifest)
            .unwrap()
            .replace(env!("CARGO_PKG_VERSION"), "99.0.0"),
    )
    .unwrap();
    git(&sandbox, &repository, &["commit", "-am", "Update"]);
    plugin(&sandbox, &["marketplace", "update", "toolcall-recover"]);
    assert!(plugin(&sandbox, &["update", PLUGIN]).contains("99.0.0"));
    sandbox.run(&Model::scripted([text(novel), touch("later")]));
    assert!(sandbox.has("later"));

    plugin(&sandbox, &["uninstall", PLUGIN]);
    plugin(&sandbox, &["marketplace", "remove", "toolcall-recover"]);
    assert_eq!(sandbox.notes().len(), 2);
    assert!(succeeded(&sandbox.ours(&["learn", "--list"])).contains("run_tool("));
}

#[test]
#[ignore = "needs the repository's whole history"]
fn upgrading_from_each_earlier_release_keeps_the_record() {
    for (release, is_served) in [
        ("4e4ce60", true),
        ("22f1d96", true),
        ("c13225b", true),
        ("5e79856", true),
        ("5e79856", false),
        ("36c8192", true),
    ] {
        let sandbox = Sandbox::without_plugin(Host::New);
        let repository = publish(&sandbox);
        let commit_files_of = |commit: &str| {
            git(
                &sandbox,
                &repository,
                &["read-tree", "--reset", "-u", commit],
            );
            git(&sandbox, &repository, &["commit", "-m", "Release"]);
        };
        git(
            &sandbox,
            &repository,
            &[
                "fetch",
                "--upload-pack=git -c safe.directory=* upload-pack",
                ROOT,
            ],
        );
        commit_files_of(release);
        let source = if is_served {
            git_server::serve(&repository)
        } else {
            repository.display().to_string()
        };
        install_and_rescue(&sandbox, &source);

        commit_files_of("HEAD~");
        plugin(&sandbox, &["marketplace", "update", "toolcall-recover"]);
        assert!(plugin(&sandbox, &["update", PLUGIN]).contains(env!("CARGO_PKG_VERSION")));
        sandbox.run(&Model::scripted([leaked("proven")]));
        assert!(sandbox.has("proven"), "from {release} at {source}");
        assert_eq!(sandbox.outcomes(), ["retried", "repaired"]);
    }
}

#[test]
fn the_manifests_are_valid() {
    let sandbox = Sandbox::without_plugin(Host::New);
    let repository = publish(&sandbox);
    for target in [
        repository.clone(),
        repository.join(".claude-plugin/plugin.json"),
    ] {
        for profile in [&[][..], &["--profile", "directory"]] {
            let said = plugin(
                &sandbox,
                &[&["validate", target.to_str().unwrap(), "--strict"], profile].concat(),
            );
            assert!(said.contains("Validation passed"), "{said}");
        }
    }
}

#[test]
#[ignore = "needs the repository's whole history"]
fn upgrading_under_a_running_shield_of_the_last_release_fails_open() {
    let sandbox = Sandbox::new(Host::New);
    let restore = format!(
        "rm -r hooks && git -c 'safe.directory=*' -C '{ROOT}' archive 36c8192 hooks | tar -x"
    );
    succeeded(
        &sandbox
            .isolated("sh")
            .current_dir(sandbox.plugin())
            .args(["-c", &restore])
            .output()
            .unwrap(),
    );
    let model = Model::scripted([leaked("proven"), touch("made")]);
    let run = sandbox.run(&model);
    assert!(
        run.succeeded && !sandbox.has("proven") && sandbox.has("made"),
        "{run:?}"
    );
    assert!(
        run.notices()[0].contains("unchecked")
            && model.last_request().replies()[0].contains("touch proven")
    );
    assert_eq!(sandbox.outcomes(), ["unsure"]);
}
