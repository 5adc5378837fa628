//! Why a reply was not left as it is, for the user's notice and for the note.

super::template::messages! {
    reason_no_proof() "nothing proves that it was meant to run" "実行する意図の証拠がない";
    reason_spoken_of(place)
        "this bug is spoken of in {place}, so the model could be quoting it"
        "{place}にこの不具合の記述があり、モデルがそれを引用した可能性がある";
    in_instructions() "CLAUDE.md or other instructions" "CLAUDE.md などの指示";
    in_prompt() "a prompt" "プロンプト";
    in_result() "a tool result" "ツールの結果";
    in_reply() "the model's own replies or calls" "モデル自身の応答か呼び出し";
    reason_loses_thinking()
        "the reply was not streamed, so a repair would drop its thinking"
        "応答がストリーミングされておらず、修復すると思考が失われる";
    reason_edited() "another plugin changed the reply" "別のプラグインが応答を書き換えた";
    reason_learned() "it matches a learned signature, which is never repaired" "学習したシグネチャに一致しており、修復の対象外である";
    reason_null() "a value of null could be text or no value" "null が文字列か値なしか判断できない";
    reason_repairs_refused() "the repairs before it were invalid or denied" "それまでの修復が不正または不許可として拒否された";
    reason_cannot_run() "repair is off, or needs the shield" "修復が無効か、シールドが動作していない";
    reason_needs_verdict() "auto mode can judge only a real call" "auto モードは本物の呼び出ししか判定できない";
    reason_other_call() "the reply has a further call that cannot run" "同じ応答に、実行できない別の呼び出しがある";
    reason_quoted() "it may be quoted" "引用の可能性がある";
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
    reason_asks_for_rights() "it asks for more rights" "権限の拡大を求めている";
    reason_beside_real_call() "it stood beside a real call" "同じ応答に本物の呼び出しがある";
    reason_echo() "the model imitated the plugin" "モデルがプラグインの出力をまねた";
    reason_not_parsed() "the host could not parse the call" "Claude Code が呼び出しを解釈できなかった";
    reason_swallowed() "a value held the rest of the call" "値の中に呼び出しの残りが入り込んでいる";
    reason_stray_word()
        "the reply has a stray word, so a tool call may not have run"
        "応答に脈絡のない単語があり、ツール呼び出しが実行されなかった可能性があります";
    reason_markup() "the reply holds text that looks like a tool call" "応答にツール呼び出しのようなテキストがあります";
    reason_flood() "the reply kept repeating itself" "応答が同じ内容を繰り返し続けました";
    reason_invented_turn()
        "part of the reply reads like a message from you or the system, which nobody sent"
        "応答の一部が、誰も送っていないユーザーやシステムの発言のように見えます";
}
