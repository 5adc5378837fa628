//! Why a reply was not left as it is, for the user's notice and for the note.

super::template::messages! {
    reason_no_sign() "nothing showed that it was meant to run" "実行する意図を確認できない";
    reason_cannot_run() "repair is off, or needs the shield" "修復が無効か、シールドが動作していない";
    reason_typed() "the prompt speaks of tool calls or says to run nothing" "プロンプトがツール呼び出しに言及しているか、実行しないよう求めている";
    reason_offered() "it follows a question or is offered as an example" "質問の直後にあるか、例として示されている";
    reason_quoted() "it may be quoted" "引用の可能性がある";
    reason_doubted_earlier() "it was in doubt when it was first written" "最初に書かれたとき、実行する意図が疑わしかった";
    reason_cut_off() "it was cut off" "途中で切れている";
    reason_out_of_tokens() "the reply ran out of tokens" "応答がトークンの上限に達した";
    reason_text_after() "the reply went on after it" "その後にも応答が続いている";
    reason_invalid_json() "it is invalid JSON" "JSON として正しくない";
    reason_definition() "it is a tool's definition" "ツールの定義である";
    reason_long_number() "a number in it would be rounded" "数値が丸められてしまう";
    reason_unclear() "it has no single reading" "解釈が 1 つに定まらない";
    reason_no_such_tool() "the model has no such tool" "モデルはそのツールを使えない";
    reason_unlisted() "the model may have no such tool" "モデルがそのツールを使えるか確認できない";
    reason_copied() "it occurs in a prompt or a tool result" "プロンプトかツールの結果に同じ呼び出しがある";
    reason_immodest() "it asks for more rights" "権限の拡大を求めている";
    reason_after_invented_turn()
        "it follows a message that the model wrote in your name or the system's"
        "モデルがユーザーやシステムの名前で書いた発言に続いている";
    reason_beside_real_call() "it stood beside a real call" "同じ応答に本物の呼び出しがある";
    reason_echo() "the model repeated the plugin's marker" "モデルがプラグインの目印を繰り返した";
    reason_host_gave_up() "the host could not parse the call" "Claude Code が呼び出しを解釈できなかった";
    reason_swallowed() "a value held the rest of the call" "値の中に呼び出しの残りが入り込んでいる";
    reason_stray_word()
        "the reply has a stray word, so a tool call may not have run"
        "応答に脈絡のない単語があり、ツール呼び出しが実行されなかった可能性があります";
    reason_flood() "the reply kept repeating itself" "応答が同じ内容を繰り返し続けました";
    reason_invented_turn()
        "part of the reply reads like a message from you or the system, which nobody sent"
        "応答の一部が、誰も送っていないユーザーやシステムの発言のように見えます";
}
