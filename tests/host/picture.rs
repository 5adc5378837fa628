//! Draws the README's pictures from a real terminal. `scripts/draw-pictures` runs this.

use std::fs;

use crate::binary::ROOT;
use crate::markup::leak;
use crate::model::Model;
use crate::reply::text;
use crate::sandbox::{Host, Sandbox};
use crate::terminal::Terminal;

struct Scene {
    language: &'static str,
    titles: [&'static str; 2],
    prompt: &'static str,
    before_leak: &'static str,
    after_call: &'static str,
}

const SCENES: [Scene; 2] = [
    Scene {
        language: "en",
        titles: ["Without the plugin", "With the plugin"],
        prompt: "Add an empty notes.txt to this project.",
        before_leak: "I'll create the file.",
        after_call: "notes.txt is in place.",
    },
    Scene {
        language: "ja",
        titles: ["プラグインなし", "プラグインあり"],
        prompt: "空の notes.txt を追加してください。",
        before_leak: "ファイルを作成します。",
        after_call: "notes.txt を作成しました。",
    },
];

/// The turn as the terminal shows it, in colour, once `last_words` are on screen.
fn turn(scene: &Scene, sandbox: &Sandbox, last_words: &str) -> String {
    let leak = text(format!(
        "{}\n\n{}",
        scene.before_leak,
        leak("touch notes.txt")
    ));
    let model = Model::scripted([leak, text(scene.after_call)]);
    let terminal = Terminal::start(sandbox, &model);
    terminal.type_line(scene.prompt);
    terminal.frames_until(last_words);
    terminal.frames_until("for shortcuts");
    let screen = terminal.coloured_screen();
    // The banner above the prompt names the folder, and the rest of the screen is empty down to the input box.
    let from_prompt: Vec<_> = screen
        .lines()
        .skip_while(|line| !line.contains(scene.prompt))
        .collect();
    from_prompt
        .join("\n")
        .split("\n\n\n")
        .next()
        .unwrap()
        .into()
}

#[test]
#[ignore = "writes into docs/"]
fn the_same_leak_without_and_with_the_plugin() {
    for scene in &SCENES {
        let (control, sandbox) = (
            Sandbox::without_plugin(Host::New),
            Sandbox::new(Host::New).option("language", scene.language),
        );
        let turns = [
            turn(scene, &control, "/invoke>"),
            turn(scene, &sandbox, scene.after_call),
        ];
        assert!(!control.has("notes.txt") && sandbox.has("notes.txt"));
        let titled = |(title, turn)| format!("\x1b[0;1;7m {title} \x1b[0m\n\n{turn}\n");
        let panels: Vec<_> = scene.titles.iter().zip(turns).map(titled).collect();
        let picture = anstyle_svg::Term::new().render_svg(&panels.join("\n\n"));
        fs::write(
            format!("{ROOT}/docs/terminal.{}.svg", scene.language),
            picture,
        )
        .unwrap();
    }
}
