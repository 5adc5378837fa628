//! What the commands print. A bar separates the cells of a table's heading.

super::template::messages! {
    level_error() "error" "エラー";
    level_warning() "warning" "警告";
    any_tool() "tool" "ツール";
    check_call(tool) "{tool} call written as text" "テキストとして書かれた {tool} の呼び出し";
    check_markerless(tool) "possible {tool} call with no marker" "{tool} の呼び出しに見えるテキスト";
    check_stray_word() "stray word" "脈絡のない単語";
    check_flood() "flood of repeats" "同じ内容の繰り返し";
    check_invented_turn() "invented turn" "架空の発言";
    check_did_not_run() "this did not run" "実行されていません";
    check_may_be_meant() "a call may have been meant here" "呼び出しのつもりだった可能性があります";
    check_nobody_said() "nobody said this" "誰も送っていません";

    session(id) "Session {id}" "セッション {id}";
    line(number) "line {number}" "{number} 行目";
    no_time() "no time" "時刻なし";
    unknown_model() "unknown" "不明";
    leak_repaired() "repaired" "修復済み";
    leak_rescued() "asked again; a real call followed" "やり直しで実行済み";
    leak_recovered() "a real call followed" "その後に実行済み";
    leak_unsure() "UNSURE: aimed at something else" "不明（別の対象への呼び出しのみ）";
    leak_made_later() "made in a later turn" "後のターンで実行済み";
    leak_never_ran() "NO REAL CALL FOLLOWED" "実行されていません";
    scan_columns() "Model|Replies|Leaks|Per 1000|Repaired|Withheld|Recovered" "モデル|応答|漏れ|1000件あたり|修復|保留|復旧率";
    scan_total(leaks, replies, files, recovered)
        "{leaks:leak|leaks} in {replies:reply|replies} of {files:transcript|transcripts}; {recovered} recovered."
        "会話ログ {files} 件、応答 {replies} 件のうち漏れは {leaks} 件で、{recovered} 件が復旧しました。";
    scan_helped(repaired, rescued)
        "The plugin repaired {repaired}, and got {rescued} made by asking again."
        "プラグインが {repaired} 件を修復し、{rescued} 件はやり直しの依頼で実行されました。";
    scan_gave_up(count) "The host gave up {count:time|times}." "Claude Code が再試行を断念したのは {count} 回です。";
    scan_skipped(lines, files)
        "Skipped {lines:bad line|bad lines} and {files:unreadable file|unreadable files}."
        "不正な行 {lines} 件と、読めないファイル {files} 件を飛ばしました。";
    scan_show_hint(command) "To read a withheld text: {command}" "保留したテキストを読むには: {command}";
    bad_line(path, line) "{path}:{line}: not a JSON entry" "{path}:{line}: JSON として読めない行です";
    more_bad_lines(path, count) "{path}: {count} more bad lines" "{path}: 不正な行がほかに {count} 件あります";
    no_transcripts(folder) "No transcripts in {folder}" "{folder} に会話ログはありません";

    no_copy_needed(path) "No leak in {path}; no copy is needed." "{path} に漏れはありません。コピーは不要です。";
    removed(leaks, feedback)
        "Removed {leaks:leak|leaks}, the text after each, and {feedback:message|messages} of our own advice."
        "漏れ {leaks} 件とその後続の文、プラグインからの助言 {feedback} 件を取り除きました。";
    would_remove(leaks, feedback)
        "Would remove {leaks:leak|leaks}, the text after each, and {feedback:message|messages} of our own advice."
        "実行すると、漏れ {leaks} 件とその後続の文、プラグインからの助言 {feedback} 件を取り除きます。";
    no_tool_named() "no tool named" "ツール名なし";
    half_written_line() "the last line, which is only half written" "書きかけの最終行";
    resume_the_copy(path, id)
        "The original is unchanged. The copy is {path}\nResume it from the session's working folder:\nclaude --resume {id}"
        "元のファイルは変更していません。コピー: {path}\nセッションの作業フォルダーで次を実行すると再開できます:\nclaude --resume {id}";
    cleaned_title_suffix() " (cleaned)" "（整理済み）";

    nothing_withheld()
        "No text has been withheld in this project in the last 14 days."
        "このプロジェクトで過去 14 日間に保留したテキストはありません。";
    scan_needs_a_shell(program)
        "On this host the model would read what each call was aimed at, so that is left out. To see it, run in a shell:\n\"{program}\" scan"
        "この環境では呼び出しの対象をモデルも読んでしまうため、対象は省いています。確認するには、シェルで次を実行してください:\n\"{program}\" scan";
    needs_a_shell(program, command)
        "On this host the model would read the reply's text, so it is not shown here. In a shell, run:\n\"{program}\" {command}"
        "この環境では応答のテキストをモデルも読んでしまうため、ここには表示しません。シェルで次を実行してください:\n\"{program}\" {command}";

    read_before_sending()
        "Read this sample before you send it. Words are masked, but markup, punctuation, the lengths of words and the names of tools and arguments are not."
        "送る前に、このサンプルに目を通してください。単語は伏せてありますが、記法、記号、単語の長さ、ツール名と引数名は残っています。";
    sample_differs() "masking has changed what the detector finds in this reply" "伏せ字にしたことで、この応答の検出結果が変わっています";

    plugin_did_not_run(folder)
        "the plugin is not known to have run with the record {folder}. Hooks may be off (--bare, disableAllHooks), or its path wrong."
        "記録先 {folder} でプラグインが実行された形跡がありません。フックが無効（--bare、disableAllHooks）か、パスが誤っている可能性があります。";
    record_is_incomplete(folder)
        "the plugin could not write to {folder}, so incidents may be missing."
        "プラグインが {folder} に書き込めなかったため、記録が欠けている可能性があります。";
    no_incidents() "No incidents." "記録はありません。";
    sessions_to_look_at() "Work may be missing in these sessions. To see what happened:" "次のセッションでは作業が抜けている可能性があります。詳細は各コマンドで確認できます:";
    more_sessions(count, command) "\n  and {count} more: {command}" "\n  ほか {count} 件: {command}";
    outcome_columns() "Outcome|Count|Meaning" "結果|件数|意味";
    model_column() "Model" "モデル";
    signature_column() "Signature" "シグネチャ";
    status(options, hooks, shield)
        "Options: {options}\nHooks: {hooks}\nShield: {shield}\n\nThis session:"
        "オプション: {options}\nフック: {hooks}\nシールド: {shield}\n\nこのセッションの記録:";
    status_outside_session(options)
        "Options: {options}\nFor a session's state, run /toolcall-recover:status in it."
        "オプション: {options}\nセッションの状態は、その中で /toolcall-recover:status を実行すると確認できます。";
    paused()
        "Paused: this session's replies are left alone until /toolcall-recover:resume."
        "一時停止中です。/toolcall-recover:resume を実行するまで、このセッションの応答には手を加えません。";
    resumed() "Resumed: this session's replies are watched again." "再開しました。このセッションの応答を再び検査します。";

    no_notes(path) "No notes in {path}" "{path} に記録はありません";
    no_pending_notes(path) "No pending notes in {path}" "{path} に未対応の記録はありません";
    added_note(id, path) "Added note {id} to {path}" "記録 {id} を {path} に追加しました";
    no_improvements(path) "No improvements in {path}" "{path} に改善の履歴はありません";
    not_pending(id) "no pending note has the id {id}; see `notes --pending`" "ID {id} の未対応の記録はありません。`notes --pending` で確認してください";
    logged(path, count) "Logged in {path}; {count:note|notes} handled." "{path} に記入し、記録 {count} 件を対応済みにしました。";

    learned(id) "Learned {id}." "{id} を学習しました。";
    already_learned(id) "Already learned as {id}." "すでに {id} として学習済みです。";
    forgot(id) "Forgot {id}." "{id} を削除しました。";
    not_learned(id) "nothing learned has the id {id}; see `learn --list`" "ID {id} は学習されていません。`learn --list` で確認してください";
    nothing_learned() "Nothing has been learned." "学習した内容はありません。";
    would_have_blocked(blocked, replies, missed)
        "It would have matched {blocked} of {replies:past reply|past replies}; the built-in signatures miss {missed}."
        "過去の応答 {replies} 件のうち {blocked} 件が該当し、そのうち {missed} 件は組み込みのシグネチャでは検出できません。";
    leaves_out(count)
        "that leaves out {count:unreadable file|unreadable files}; `scan` names them"
        "読めないファイル {count} 件は含んでいません。ファイル名は `scan` で確認できます";
    advice_too_long(length, limit) "the advice has {length} characters; {limit} fit in a reason" "助言が {length} 文字あります。上限は {limit} 文字です";
    advice_quotes_markup()
        "the advice quotes markup or the stray word, which the model would imitate"
        "助言に呼び出しの記法や問題の単語が含まれており、モデルがまねてしまいます";
    blocks_healthy(id, line) "it would match the healthy reply {id}, which says: {line}" "正常な応答 {id} まで検出してしまいます。該当箇所: {line}";
    signature_shape(shortest) "a signature is one line of at least {shortest} characters" "シグネチャは {shortest} 文字以上の 1 行にしてください";
    only_quoted(path) "it does not catch its example, {path}: the text is only quoted there" "例 {path} を検出できません。その文字列は引用の中にしかありません";
    does_not_occur(path) "it does not catch its example, {path}: the text does not occur in it" "例 {path} を検出できません。その文字列が含まれていません";

    case_missed() "nothing was found" "検出されませんでした";
    case_blocked(signature) "a healthy reply was taken for {signature}" "正常な応答が {signature} と判定されました";
    case_differs(field, found, expected) "{field} is {found}, not {expected}" "{field} が {expected} ではなく {found} でした";
    corpus_summary(cases, failures) "{cases:case|cases}, {failures} failed." "{cases} 件中、失敗は {failures} 件です。";
}
