//! Errors and warnings. Each names its cause.

super::template::messages! {
    error(cause) "error: {cause}" "エラー: {cause}";
    warning(text) "warning: {text}" "警告: {text}";
    refused(why) "refused: {why}" "実行しませんでした: {why}";

    cannot_read(path, cause) "cannot read {path}: {cause}" "{path} を読み込めません: {cause}";
    cannot_write(path, cause) "cannot write {path}: {cause}" "{path} に書き込めません: {cause}";
    cannot_print(cause) "cannot write the output: {cause}" "出力できません: {cause}";
    broken(path, problem) "{path} is broken: {problem}" "{path} の内容に問題があります: {problem}";
    unknown_format(path, version)
        "{path} is in format {version}, which this release does not know; update toolcall-recover"
        "{path} は形式 {version} で、このバージョンでは読めません。toolcall-recover を更新してください";
    busy(path)
        "another toolcall-recover keeps {path} locked; let it finish, or end it"
        "別の toolcall-recover が {path} をロックしています。終わるのを待つか、終了させてください";
    no_home()
        "no home folder is known; set TOOLCALL_RECOVER_HOME or CLAUDE_CONFIG_DIR"
        "ホームフォルダーがわかりません。TOOLCALL_RECOVER_HOME か CLAUDE_CONFIG_DIR を設定してください";
    link_loop() "it links to a folder that holds it" "リンクが親フォルダーを指していて循環しています";

    too_large(limit) "it is over {limit} MiB" "上限の {limit} MiB を超えています";
    line_too_large(limit) "it has a line of over {limit} MiB" "上限の {limit} MiB を超える行があります";
    wrong_encoding(encoding)
        "it is not {encoding}; its encoding may be Shift-JIS or another. Save it as UTF-8"
        "文字コードが {encoding} ではありません（Shift-JIS などの可能性があります）。UTF-8 で保存し直してください";
    has_nul()
        "it has NUL bytes, which text does not; it may be UTF-16 with no BOM. Save it as UTF-8"
        "テキストにはないはずの NUL バイトがあります（BOM なしの UTF-16 の可能性があります）。UTF-8 で保存し直してください";
    transcript_not_utf8()
        "it has NUL bytes, so its encoding may be UTF-16; a transcript is UTF-8"
        "NUL バイトがあります（UTF-16 の可能性があります）。会話ログは UTF-8 である必要があります";
    is_empty() "it is empty" "空です";
    not_an_object() "it is not a JSON object" "JSON オブジェクトではありません";
    bad_since() "give a span such as 7d, or a date such as 2026-05-04" "7d のような期間か、2026-05-04 のような日付を指定してください";
    bad_option(name, value, expected, fallback)
        "the option {name} is {value}, not one of {expected}; using {fallback}."
        "オプション {name} の値 {value} は使えません（使える値: {expected}）。{fallback} として扱います。";

    payload_unreadable(cause) "the payload cannot be read: {cause}" "フックへの入力を読み込めません: {cause}";
    payload_not_json(cause) "the payload is not valid JSON: {cause}" "フックへの入力が正しい JSON ではありません: {cause}";
    payload_has_no_reply() "the payload has neither a message nor a transcript" "フックへの入力に応答も会話ログも含まれていません";
    question_not_understood(cause) "the question is not understood: {cause}" "シールドからの問い合わせを解釈できません: {cause}";

    signature_too_short(id) "signature {id} is too short" "シグネチャ {id} が短すぎます";
    only_built_in(error)
        "{error}. Only the built-in signatures apply until it is mended or moved away."
        "{error}。修正するか別の場所へ移すまで、組み込みのシグネチャだけを使います。";
    no_such_session(name, folder)
        "{name} is neither a file nor a session in {folder}"
        "{name} というファイルはなく、{folder} にそのセッションもありません";
    unknown_session(id)
        "no session {id} is known: it has no note, no transcript and no trace of the plugin"
        "セッション {id} は見つかりません（記録、会話ログ、プラグインの実行跡のどれもありません）";
    nothing_to_sample()
        "there is no reply to sample; name a file that holds one, or a session's id for its last reply"
        "サンプルにする応答がありません。応答を収めたファイルか、セッション ID（最後の応答を使います）を指定してください";
    several_sessions(paths)
        "several projects have that session; name one of: {paths}"
        "そのセッションは複数のプロジェクトにあります。次のどれかを指定してください: {paths}";
    is_a_folder(path) "{path} is a folder; name one session" "{path} はフォルダーです。セッションを 1 つ指定してください";
    is_a_subagents(path)
        "{path} is a subagent's; clean its session, which includes it"
        "{path} はサブエージェントのログです。親のセッションを指定すると、これも一緒に処理します";
    no_transcript(path) "{path} is no transcript: it has no JSON entry" "{path} は会話ログではありません（JSON の行がありません）";
    rewritten_meanwhile() "the original was rewritten meanwhile" "処理中に元のファイルが書き換えられました";
    not_withheld(id) "no text is withheld as {id}; it is kept for 14 days" "ID {id} の保留テキストはありません（保存期間は 14 日です）";
    needs_session() "name the session with --session" "--session でセッションを指定してください";
    no_corpus() "the corpus comes with the plugin; name a file of cases" "コーパスはプラグインに同梱されています。ケースのファイルを指定してください";
    no_cases() "no case was found; a file has one JSON object a line" "ケースが見つかりません。1 行に 1 つの JSON オブジェクトを書いてください";
}
