//! What the user is told during a session.

super::template::messages! {
    named_call(tool) "the {tool} call" "{tool} の呼び出し";
    unnamed_call() "a tool call" "ツール呼び出し";
    call_not_run(call, reason)
        "{call} was written as text and did not run: {reason}"
        "{call}がテキストとして書かれ、実行されませんでした（{reason}）";
    call_not_parsed(call) "{call} could not be parsed and did not run" "{call}を解釈できず、実行されませんでした";
    call_never_ran(call) "{call} never ran, and the turn has ended without it." "{call}は実行されないまま、ターンが終わりました。";
    aimed_at(call, target) "{call} ({target})" "{call}（{target}）";
    in_subagent(kind, notice) "subagent {kind}: {notice}" "サブエージェント {kind}: {notice}";

    repaired(tools) "repaired a call that was written as text: {tools}" "テキストとして書かれた呼び出しを修復しました: {tools}";
    dialog_header() "Leaked call" "漏れた呼び出し";
    dialog_question(calls)
        "The model wrote this as text, so it has not run:\n\n{calls}\n\nWas it meant to run?"
        "モデルが次の呼び出しをテキストとして書いたため、実行されていません。\n\n{calls}\n\n実行しますか？";
    dialog_shortened(shown, all) "first {shown} of {all} characters" "全 {all} 文字のうち先頭の {shown} 文字";
    choice_text() "It is only text" "ただのテキストなので実行しない";
    choice_run() "Run this call" "この呼び出しを実行する";
    choice_grant()
        "Run such calls for the rest of this session (for good: set repair to always under /plugin)"
        "このセッションでは同様の呼び出しを実行する（常に実行するには /plugin で repair を always に設定）";
    kept_as(id) " Text: /toolcall-recover:show {id}" " 元の文: /toolcall-recover:show {id}";
    withheld(trouble) "{trouble}." "{trouble}。";
    asking_again(trouble) "{trouble}; asking again." "{trouble}。やり直しを依頼します。";
    shown_whole(trouble) "{trouble}. The reply is shown whole." "{trouble}。応答はそのまま表示します。";
    cut_short(trouble) "{trouble}, and was cut short" "{trouble}（途中で打ち切りました）";
    given_back(trouble)
        "{trouble}. Asking again brought no call, so that reply is shown as it came."
        "{trouble}。やり直しを依頼しても呼び出しがなかったため、その応答をそのまま表示します。";
    interrupted(trouble) "{trouble}. The turn was interrupted." "{trouble}。ターンは中断されました。";
    holding(count) "holding back {count} characters until the reply is checked" "応答を検査するため {count} 文字を保留しています";
    typed_is_sent(text)
        "the call did not run, and what you typed goes to the model as your next prompt: {text}"
        "呼び出しは実行していません。入力された内容を次のプロンプトとしてモデルに送ります: {text}";
    shown_without_calls(trouble)
        "{trouble}. The text is shown whole, and no call after that part has run."
        "{trouble}。テキストはそのまま表示しますが、その後の呼び出しは実行していません。";
    last_answer(text) "The model's last answer, in which nothing ran:\n\n{text}" "モデルの最後の応答（何も実行されていません）:\n\n{text}";
    withdrawn_answer(text)
        "The model's answer before it was asked again, in which nothing ran:\n\n{text}"
        "やり直しを依頼する前のモデルの応答（何も実行されていません）:\n\n{text}";
    discarded_as(id) " The later reply: /toolcall-recover:show {id}" " その後の応答: /toolcall-recover:show {id}";
    fallback_refused(model)
        "the fallback model {model} did not answer, so the session's own model goes on."
        "代替モデル {model} が応答しなかったため、元のモデルで続けます。";
    invented_turn_stays()
        "the reply ends in a message that the model wrote in your name or the system's. Nobody sent it, and the model has been told so. Check that nothing was done on its word."
        "応答の末尾に、モデルがユーザーやシステムになりすまして書いた発言があります。誰も送っていないことはモデルに伝えました。その指示で何か実行されていないか確認してください。";

    turn_ends(trouble, why) "{trouble}. The turn ends here because {why}." "{trouble}。{why}ため、このターンを終了します。";
    why_observe() "the mode is observe" "mode が observe である";
    why_paused() "the session is paused" "このセッションでは一時停止中である";
    why_max_blocks() "max_blocks was reached" "max_blocks に達した";
    why_host_cap() "the model has been asked again as often as Claude Code allows" "Claude Code が連続で許すやり直しの上限に達した";
    why_own_cap(count) "the model has been asked again {count} times" "やり直しを {count} 回依頼した";
    why_uncounted() "earlier tries could not be counted" "これまでの試行回数を数えられない";
    why_subagent() "a subagent cannot be woken" "サブエージェントは再開できない";
    why_wakes(count) "{count} wakes in a row did not help" "{count} 回続けて再開しても直らなかった";
    why_empty() "the next reply was empty or refused" "次の応答が空か、拒否された";
    why_new_prompt() "the turn ended, and a new prompt came" "ターンが終わり、次のプロンプトが届いた";
    why_turn_ended() "the turn failed first" "その前にターンが失敗した";
    why_session_ended() "the session ended" "セッションが終了した";

    long_streak(replies) "{replies} replies in a row held a call that did not run." "{replies} 回続けて呼び出しが実行されていません。";
    remedy_no_proof()
        " If your server parses no tool calls, set the plugin's option `repair: always`, which runs examples too."
        " サーバーがツール呼び出しを解釈しない場合は、プラグインのオプションを `repair: always` にしてください（例として書かれた呼び出しも実行されます）。";
    remedy_meant_as_text()
        " For a job that is meant to write calls as text, set `mode: observe`."
        " 呼び出しをテキストとして書かせたいジョブでは、`mode: observe` にしてください。";
    remedy_clean()
        " If those are earlier leaks, run /toolcall-recover:clean."
        " 以前の漏れが原因であれば、/toolcall-recover:clean を実行してください。";
    remedy_instructions()
        " To have such calls repaired, take that line out and start a new session."
        " 修復を有効にするには、その行を削除して新しいセッションを始めてください。";
    remedy_new_session() " Such calls are repaired again in a new session." " 新しいセッションでは再び修復されます。";
    remedy_other_mode()
        " Use another permission mode (Shift+Tab, or --permission-mode)."
        " 別の権限モードをお使いください（Shift+Tab か --permission-mode）。";
    remedy_other_mod()
        " To have such calls repaired, disable the plugin that edits replies."
        " 修復を有効にするには、応答を書き換えるプラグインを無効にしてください。";
    remedy_forget()
        " If that signature is wrong, find it with `learn --list` and remove it with `learn --forget`."
        " シグネチャが誤りであれば、`learn --list` で確認し `learn --forget` で削除してください。";
    remedy_rules()
        " Check the errors above, and your permission rules."
        " 上のエラーと権限ルールを確認してください。";
    remedy_main()
        " Try another model (/model), or run /toolcall-recover:clean."
        " 別のモデル（/model）か /toolcall-recover:clean をお試しください。";
    remedy_subagent()
        " Ask for that work again, or give the subagent another model."
        " その作業をもう一度依頼するか、サブエージェントのモデルを変えてください。";
    in_a_shell(command) " In a shell: {command}" " シェルからは次のコマンドも使えます: {command}";

    not_checked(cause) "this reply was not checked: {cause}" "この応答は検査できませんでした: {cause}";
    not_recorded(cause) "an incident is not recorded: {cause}" "記録を保存できませんでした: {cause}";
}
