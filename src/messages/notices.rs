//! What the user is told during a session.

super::template::messages! {
    named_call(tool) "the {tool} call" "{tool} の呼び出し";
    unnamed_call() "a tool call" "ツール呼び出し";
    trouble_call(call) "{call} was written as text and did not run" "{call}がテキストとして書かれ、実行されませんでした";
    trouble_missing_tool(call)
        "{call} was written as text, and the model has no such tool"
        "{call}がテキストとして書かれましたが、モデルはそのツールを使えません";
    trouble_unparsed(call) "{call} could not be parsed and did not run" "{call}を解釈できず、実行されませんでした";
    trouble_stray_word()
        "the reply has a stray word, so a tool call may not have run"
        "応答に脈絡のない単語があり、ツール呼び出しが実行されなかった可能性があります";
    trouble_flood() "the reply kept repeating itself" "応答が同じ内容を繰り返し続けました";
    trouble_invented_turn()
        "the model wrote a message in your name or the system's, which nobody sent"
        "モデルが、誰も送っていないユーザーやシステムの発言を書きました";

    repaired(tools) "repaired a call that was written as text: {tools}" "テキストとして書かれた呼び出しを修復しました: {tools}";
    approve_repaired()
        "The model wrote this call as text, and toolcall-recover made it real. It runs only with your approval."
        "モデルがテキストとして書いた呼び出しを toolcall-recover が修復したものです。承認した場合にだけ実行されます。";
    suggest_always()
        "every call in this session was written as text. If your gateway parses no calls, the option repair: always saves the extra requests."
        "このセッションでは、すべての呼び出しがテキストとして書かれています。呼び出しを解釈しないゲートウェイをお使いなら、オプション repair を always にすると余分なリクエストを省けます。";
    kept_as(id) " Text: /toolcall-recover:show {id}" "元の文: /toolcall-recover:show {id}";
    withheld(trouble, kept) "{trouble}.{kept}" "{trouble}。{kept}";
    asking_again(trouble, kept) "{trouble}; asking again.{kept}" "{trouble}。やり直しを依頼します。{kept}";
    asking_fallback(trouble, model, kept) "{trouble}; asking {model} for this step.{kept}" "{trouble}。このステップだけ {model} に依頼します。{kept}";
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
    why_host_cap() "the host allows no more blocks in a row" "Claude Code が連続で許すやり直しの上限に達した";
    why_echo() "the model only repeats the plugin's marker" "モデルがプラグインの目印を繰り返すだけである";
    why_uncounted() "earlier tries could not be counted" "これまでの試行回数を数えられない";
    why_suspect() "a reply that may be healthy is asked for again only once" "正常かもしれない応答のやり直しは 1 回までとしている";
    why_subagent() "a subagent cannot be woken" "サブエージェントは再開できない";
    why_wakes(count) "{count} wakes in a row did not help" "{count} 回続けて再開しても直らなかった";
    why_empty() "the next reply was empty" "次の応答が空だった";
    why_new_prompt() "the turn ended, and a new prompt came" "ターンが終わり、次のプロンプトが届いた";
    why_session_ended() "the session ended" "セッションが終了した";

    next_step()
        "Try another model (/model), /clear, or /toolcall-recover:clean"
        "別のモデル（/model）、/clear、または /toolcall-recover:clean をお試しください";
    long_streak(replies, next_step)
        "{replies} replies in a row held a call that did not run. {next_step}"
        "{replies} 回続けて呼び出しが実行されていません。{next_step}";
    in_a_shell(command) ", or in a shell:\n{command}" "。シェルからは次のコマンドも使えます:\n{command}";

    not_checked(cause) "this reply was not checked: {cause}" "この応答は検査できませんでした: {cause}";
    not_recorded(cause) "an incident is not recorded: {cause}" "記録を保存できませんでした: {cause}";
}
