//! What people read is translated; what programs and models read is not.

use unicode_width::UnicodeWidthStr;

use crate::markup::leak;
use crate::transcript::Transcript;
use crate::user::User;

fn japanese_user() -> User {
    User::new().variable("CLAUDE_PLUGIN_OPTION_LANGUAGE", "JA")
}

#[test]
fn the_option_wins_over_the_hosts_setting_and_that_over_the_locale() {
    let cases = [
        ("auto", "{}", "ja_JP.UTF-8", true),
        ("auto", "{}", "C", false),
        ("auto", r#"{"language": "日本語"}"#, "C", true),
        ("auto", r#"{"language": "english"}"#, "ja_JP.UTF-8", false),
        ("en", r#"{"language": "japanese"}"#, "ja_JP.UTF-8", false),
    ];
    for (option, settings, locale, is_japanese) in cases {
        let user = User::new()
            .variable("CLAUDE_PLUGIN_OPTION_LANGUAGE", option)
            .variable("LC_MESSAGES", locale);
        user.write("settings.json", settings);
        user.run(&["report"]).says(if is_japanese {
            "記録はありません"
        } else {
            "No incidents"
        });
    }
}

#[test]
fn help_and_usage_errors_are_translated() {
    japanese_user()
        .run(&["scan", "--help"])
        .exits(0)
        .says("使い方:")
        .says("--since")
        .says("ヘルプを表示する");
    japanese_user()
        .run(&["scan", "--jsno"])
        .exits(3)
        .says("引数が正しくありません")
        .says("'--jsno'");
}

#[test]
fn fields_json_and_advice_stay_in_english() {
    let user = japanese_user();
    assert!(user.stop(&leak("make")).reason().is_ascii());
    user.stop("完了しました。");
    assert!(
        ["未復旧", "- Outcome: dropped", "- Symptom: signature"]
            .iter()
            .all(|it| user.notes()[0].contains(it))
    );
    assert!(
        user.run(&["report", "--json"])
            .exits(1)
            .says("\"dropped\":1")
            .stdout
            .is_ascii()
    );
}

#[test]
fn a_table_lines_up_with_full_width_text() {
    let user = japanese_user();
    Transcript::new()
        .say(&leak("make"))
        .model("国産モデル")
        .say("はい。")
        .save(&user);
    let printed = user.run(&["scan"]).stdout;
    let widths: Vec<_> = printed
        .lines()
        .skip_while(|line| !line.starts_with("モデル"))
        .map(str::width)
        .collect();
    assert_eq!(widths[..3], [widths[0]; 3], "{printed}");
}
