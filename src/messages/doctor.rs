//! What `doctor` and `status` find, and the remedies.

super::template::messages! {
    check_binary() "binary" "実行ファイル";
    check_leak() "leak" "漏れ";
    check_clean_reply() "clean reply" "正常な応答";
    check_folder() "folder" "フォルダー";
    check_learned() "learned" "学習内容";
    check_settings() "settings" "設定";
    check_policy() "managed settings" "管理設定";
    check_options() "options" "オプション";
    check_host() "host" "ホスト";
    check_hooks() "hooks" "フック";
    check_shield() "shield" "シールド";

    binary_is(version, system, processor, path) "{version} for {system} {processor}, {path}" "{version}（{system} {processor} 用）、{path}";
    but_plugin_is(binary, version) "{binary}; but the plugin is {version}" "{binary}。ただしプラグインは {version} です";
    detected_by(path) "detected by {path}, which would ask again" "{path} が検出しました（やり直しを依頼します）";
    left_alone_by(path) "left alone by {path}" "{path} はそのまま通しました";
    hook_answered(answer) "the hook answered {answer}, which is wrong" "フックの応答が正しくありません: {answer}";
    hook_did_not_start(path, cause) "{path} did not run: {cause}" "{path} を実行できません: {cause}";
    is_writable(path) "{path} is writable" "{path} に書き込めます";
    learned_counts(signatures, advice)
        "{signatures:signature|signatures}, {advice:piece|pieces} of advice"
        "シグネチャ {signatures} 件、助言 {advice} 件";
    hooks_are_on() "the user's and the project's settings leave hooks on" "ユーザー設定とプロジェクト設定のどちらでもフックは有効です";
    hooks_are_off(path) "{path} turns every hook off" "{path} ですべてのフックが無効になっています";
    policy_none() "none were found" "見つかりませんでした";
    policy_guards()
        "in force. The plugin works under them, but a leaked call that names a settings file is asked for again and stays on screen"
        "有効です。プラグインは動作しますが、設定ファイルの名前を含む漏れは修復せず、画面に残したままやり直しを依頼します";
    policy_stops_mod(setting)
        "{setting} keeps the shield from loading. Leaks are asked for again, but are not repaired and stay on screen"
        "{setting} によりシールドを読み込めません。やり直しは依頼しますが、修復は行わず、漏れは画面に残ります";
    policy_stops_hooks(setting)
        "{setting} keeps the hooks of a plugin that you installed from running, so no turn is rescued"
        "{setting} により、ユーザーが入れたプラグインのフックは実行されず、復旧は行われません";
    options_ignored(options, path)
        "{options}; those in {path} are ignored, since the host reads none from a project"
        "{options}。Claude Code はプロジェクト設定からオプションを読まないため、{path} の指定は無視されています";
    only_observing(options) "{options}; the mode is observe, so no turn is rescued" "{options}。mode が observe のため、復旧は行いません";
    no_host() "no Claude Code was found on PATH" "PATH に Claude Code が見つかりません";
    host_lacks_nothing(version) "Claude Code {version} lacks nothing" "Claude Code {version} ではすべての機能を使えます";
    host_lacks(what, version) "It lacks {what} (from {version})." "{what}（{version} 以降で対応）。";
    lacks_message()
        "the reply in the hook's payload, so a leak is missed when the transcript lags"
        "フックに応答の本文が渡されないため、会話ログの書き込みが遅れると漏れを見逃します";
    lacks_stop_failure()
        "StopFailure, so a turn that dies on malformed calls is not woken"
        "StopFailure がないため、不正な呼び出しで止まったターンを再開できません";
    lacks_arguments()
        "hooks without a shell, so the plugin's path must be free of spaces"
        "フックがシェル経由で起動されるため、プラグインのパスに空白を含められません";
    lacks_mods()
        "mods, so there is no shield and no repair: leaks stay on screen and in history"
        "mod がないためシールドと修復を使えず、漏れが画面と履歴に残ります";
    lacks_checks()
        "a list of a subagent's own tools, so a call to one that it lacks gets Claude Code's own error"
        "サブエージェントのツール一覧を伝えないため、使えないツールの呼び出しには Claude Code のエラーが返ります";
    hooks_ran() "they ran at the start of this session" "このセッションの開始時に実行されました";
    hooks_did_not_run() "they did not run at the start of this session" "このセッションの開始時には実行されていません";
    shield_ran(count) "on; it has watched {count:reply|replies} in this session" "有効です。このセッションで応答 {count} 件を検査しました";
    shield_turned_off() "turned off by the options, so nothing is repaired" "オプションで無効になっているため、修復は行いません";
    shield_not_loaded() "not running, so nothing is repaired" "動作していないため、修復は行いません";

    to_fix(remedy) "To fix it, {remedy}." "対処: {remedy}。";
    remedy_reinstall()
        "reinstall the plugin, and unset TOOLCALL_RECOVER_BIN if it is set"
        "プラグインを入れ直してください。TOOLCALL_RECOVER_BIN を設定している場合は解除してください";
    remedy_folder()
        "make it writable, or set TOOLCALL_RECOVER_HOME to a folder that is"
        "書き込めるようにするか、書き込めるフォルダーを TOOLCALL_RECOVER_HOME に指定してください";
    remedy_notes() "mend the file or move it away; until then nothing is recorded" "ファイルを修正するか別の場所へ移してください。それまで記録は保存されません";
    remedy_learned()
        "mend the file or move it away; the built-in signatures still work"
        "ファイルを修正するか別の場所へ移してください。組み込みのシグネチャは動作しています";
    remedy_hooks_off() "remove disableAllHooks from it" "そのファイルから disableAllHooks を削除してください";
    remedy_policy()
        "ask your administrator to change that setting, or to install the plugin for the organisation"
        "その設定の変更か、組織としてのプラグインの導入を管理者に依頼してください";
    remedy_option() "correct it under /plugin" "/plugin で値を修正してください";
    remedy_project_options() "set them under /plugin, or pass them with --settings" "/plugin で設定するか、--settings で渡してください";
    remedy_observe() "set mode to block under /plugin" "/plugin で mode を block にしてください";
    remedy_no_host() "run /toolcall-recover:doctor inside Claude Code" "Claude Code の中で /toolcall-recover:doctor を実行してください";
    remedy_update() "run `claude update`" "`claude update` を実行してください";
    remedy_restart()
        "start a new session, with no --bare and no disableAllHooks. Just after an install, this is expected"
        "--bare や disableAllHooks を使わずに新しいセッションを始めてください。インストール直後であれば問題ありません";
    remedy_mods()
        "use Claude Code 2.1.287 or later. If you do, ask your administrator whether allowManagedModsOnly is set"
        "Claude Code 2.1.287 以降をお使いください。すでにお使いなら、allowManagedModsOnly が設定されていないか管理者に確認してください";
}
