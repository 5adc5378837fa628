//! The text of `--help`.

super::template::messages! {
    about() "Finds tool calls that a model wrote as text, and rescues the turn" "モデルがテキストとして書いたツール呼び出しを検出し、ターンを復旧します";
    example(arguments) "Example:\n  toolcall-recover {arguments}" "使用例：\n  toolcall-recover {arguments}";
    exit_statuses()
        "Exit status: 0 fine; 1 a leak was found, or a check failed or was refused; 3 error."
        "終了コード: 0 正常、1 漏れを検出・検査に失敗・実行を拒否、3 エラー";
    usage() "Usage" "使い方";
    commands_heading() "Commands" "コマンド";
    arguments_heading() "Arguments" "引数";
    options_heading() "Options" "オプション";
    about_help() "Print this message or the help of a command" "このヘルプ、または指定したコマンドのヘルプを表示する";
    help_help() "Print help" "ヘルプを表示する";
    help_version() "Print version" "バージョンを表示する";
    usage_error(details) "{details}" "引数が正しくありません。使い方は --help で確認できます。\n{details}";
    help_since() "Only from this date on, or this far back" "この日付以降、またはこの期間内だけを対象にする";
    help_session() "The session to report on; the slash command passes its own" "対象のセッション（スラッシュコマンドでは自動で指定）";

    about_check() "Judge text from files or stdin" "ファイルまたは標準入力のテキストを判定する";
    help_check_files() "Files that each hold one reply; none, or -, is stdin" "応答を 1 つずつ収めたファイル（省略時と - は標準入力）";
    help_check_json() "Print one JSON object per finding" "検出 1 件ごとに JSON を 1 行出力する";
    about_scan() "Find the calls that never ran, in past transcripts" "過去の会話ログから、実行されなかった呼び出しを探す";
    help_scan_paths() "Transcripts, folders or session ids; none is all of your projects" "会話ログ、フォルダー、セッション ID（省略時は全プロジェクト）";
    help_scan_json() "Print one JSON object per leak, and no summary" "漏れ 1 件ごとに JSON を 1 行出力する（集計なし）";
    about_clean() "Write a copy of a session without its leaks" "漏れを取り除いたセッションのコピーを作る";
    help_clean_session() "The session's id, or its transcript" "セッション ID または会話ログ";
    help_clean_current()
        "The session to clean if none is named; the slash command passes its own"
        "指定がないときに対象にするセッション（スラッシュコマンドでは自動で指定）";
    help_clean_dry_run() "Say what would be removed, and write nothing" "取り除く内容を表示するだけで、何も書き込まない";
    about_show() "Print text that was withheld from a reply" "応答から取り除いて保留したテキストを表示する";
    help_show_id() "The id in the notice; none is this project's latest" "通知に表示された ID（省略時はこのプロジェクトの最新のもの）";
    about_sample() "Print a reply with its words masked, as a case that you can send us" "応答の単語を伏せ、報告に添付できるケースとして出力する";
    help_sample_source()
        "The id in a notice, a file with one reply, or a session, for its last leak; none is this project's latest withheld reply"
        "通知の ID、応答を収めたファイル、またはセッション（その最後の漏れ）。省略時はこのプロジェクトで最後に保留した応答";
    about_report() "Count the incidents; exit 1 if a call was lost or dropped" "記録を集計する（lost か dropped があれば終了コード 1）";
    help_report_session() "Only this session's" "このセッションの記録だけを対象にする";
    help_report_strict()
        "Also exit 1 if an outcome is unsure, or unless the plugin is known to have run, and to have been able to record"
        "unsure がある場合と、プラグインが実行され記録を書き込めたと確認できない場合も終了コード 1 にする";
    help_report_json() "Print one JSON object" "1 つの JSON として出力する";
    about_note() "Append an entry to notes.md" "notes.md に記録を追加する";
    help_note_symptom() "What was seen; its start becomes the title" "起きたこと（冒頭が見出しになる）";
    help_note_cause() "The likely cause" "考えられる原因";
    help_note_fix() "What worked" "効果があった対処";
    help_note_prevention() "What would prevent it" "再発を防ぐ方法";
    about_notes() "Print the recorded incidents" "記録を表示する";
    help_notes_pending() "Only those that need attention, and that no improvement has handled" "注意が必要で、まだ対応していない記録だけを表示する";
    help_notes_json() "Print one JSON object per entry" "記録 1 件ごとに JSON を 1 行出力する";
    about_learn() "Teach a signature or a piece of advice, with no rebuild" "シグネチャや助言を学習させる（再ビルドは不要）";
    help_learn_signature()
        "Literal text that marks a call wherever it stands unquoted; ‹ stands for the less-than sign"
        "引用の外にあれば呼び出しとみなす文字列（‹ は小なり記号の代わり）";
    help_learn_example()
        "What the signature must catch: a session, the id in a notice, a file with one reply, or - for stdin"
        "検出されるべき応答。セッション、通知の ID、応答を収めたファイル、または -（標準入力）";
    help_learn_advice() "A sentence for the model, added from the second time that it is asked" "2 回目のやり直しからモデルに伝える一文";
    help_learn_list() "Print what has been learned" "学習した内容を表示する";
    help_learn_forget() "Remove a signature or a piece of advice" "シグネチャや助言を削除する";
    about_history() "Print past improvements, or log one and mark its notes as handled" "改善の履歴を表示する。または改善を記入し、記録を対応済みにする";
    help_history_change() "What was changed" "変更した内容";
    help_history_why() "Why the notes justify it" "記録から見た変更の理由";
    help_history_notes() "The ids of the pending notes that it handles" "対応済みにする記録の ID";
    about_corpus() "Check the detector against labelled cases" "ラベル付きのケースで検出器を検証する";
    help_corpus_files() "Files or folders of cases; none is the plugin's own corpus" "ケースのファイルかフォルダー（省略時は同梱のコーパス）";
    about_status() "Print the options in force, and a session's incidents" "有効なオプションと、セッションの記録を表示する";
    about_doctor() "Say whether the plugin works here, and what to do if not" "プラグインが動作するかを診断し、問題があれば対処法を示す";
    about_hook() "Answer one hook payload from stdin; Claude Code runs this" "標準入力のフック呼び出しに応答する（Claude Code が実行）";
}
