//! The sentences of `notes.md` and `history.md`. The names of their fields are never translated.

super::template::messages! {
    notes_heading()
        "# toolcall-recover notes\n\nOne entry per incident. Edit freely, and add your own.\n"
        "# toolcall-recover の記録\n\n1 件につき 1 項目です。自由に編集や追記ができます。\n";
    history_heading()
        "# toolcall-recover history\n\nA note is pending until an entry here lists its id.\n"
        "# toolcall-recover の改善履歴\n\nここに ID が載るまで、その記録は未対応として扱われます。\n";

    subject_call(tool) "{tool} call did not run" "{tool} の呼び出しが実行されず";
    subject_unnamed() "A tool call did not run" "ツール呼び出しが実行されず";
    subject_invented_turn() "The model invented a turn" "モデルが架空の発言を書き";
    subject_flood() "The reply kept repeating itself" "応答が同じ内容を繰り返し";
    title_repaired(tool) "{tool} call written as text, repaired" "テキストとして書かれた {tool} の呼び出しを修復";
    title_recovered(subject) "{subject}, recovered" "{subject}、その後復旧";
    title_example(subject) "{subject}, and was an example" "{subject}、例示だったと判明";
    title_not_recovered(subject) "{subject}, not recovered" "{subject}、未復旧";

    cause_earlier_leaks(count) "{count:earlier leak|earlier leaks} in recent history" "直近の履歴に漏れが {count} 件";
    prevent_earlier_leaks() "Run /toolcall-recover:clean, or /clear." "/toolcall-recover:clean か /clear を実行する。";
    cause_garbled_result() "a garbled tool result just before" "直前のツールの結果が文字化け";
    prevent_garbled_result() "Have that tool write UTF-8." "そのツールの出力を UTF-8 にする。";
    cause_long_call(length) "long arguments ({length} characters)" "引数が長い（{length} 文字）";
    prevent_long_call() "Split long arguments." "長い引数は分割する。";
    cause_several_calls(count) "several calls ({count}) in one message" "1 つの応答に複数の呼び出し（{count} 件）";
    prevent_several_calls() "Make one call per message." "呼び出しは 1 つの応答に 1 つにする。";
    cause_prose() "prose before the call" "呼び出しの前に文章";
    prevent_prose() "Make the call first, and explain afterwards." "先に呼び出し、説明は後にする。";
    cause_none() "nothing visible in the reply or just before it" "応答とその直前には見当たらない";
    prevent_none() "Nothing specific. If it recurs, try another model." "特になし。繰り返す場合は別のモデルを試す。";

    tries_blocks(blocks) "{blocks:block|blocks}" "やり直し {blocks} 回";
    tries_wakes(wakes) "{wakes:wake|wakes}" "再開 {wakes} 回";
    tries_both(blocks, wakes) "{blocks:block|blocks} and {wakes:wake|wakes}" "やり直し {blocks} 回と再開 {wakes} 回";
    fix_repaired(tries) "The plugin made the real call after {tries}." "プラグインが本物の呼び出しに修復した（{tries}）。";
    fix_real_call(tool, tries) "A real {tool} call followed after {tries}." "モデルが {tool} を正しく呼び出した（{tries}）。";
    fix_clean_reply(tries)
        "A clean reply followed after {tries}; no real call was seen."
        "モデルはその呼び出しを行わないまま先へ進んだ（{tries}）。";
    fix_example(tries) "The markup came back in a code fence after {tries}." "コードブロック内の例として書き直された（{tries}）。";
    fix_nothing(tries, why) "Nothing, after {tries}: {why}." "なし。{why}ため終了（{tries}）。";
    fix_last_advice(name) "Last advice: {name}." "最後の助言: {name}。";
    fix_refusal(why) "Not run as written: {why}." "そのまま実行しなかった理由: {why}。";

    refused_not_whole() "it was cut off, or had no single reading" "途中で切れているか、解釈が 1 つに定まらない";
    refused_quoted() "it may have been quoted" "引用の可能性がある";
    refused_not_last() "the reply went on after it" "その後にも応答が続いている";
    refused_not_alone() "it stood beside a real call" "同じ応答に本物の呼び出しがある";
    refused_unknown_tool() "the agent has no such tool" "エージェントがそのツールを持っていない";
    refused_copied() "it occurs in a prompt or a tool result" "プロンプトかツールの結果に同じ呼び出しがある";
    refused_immodest() "it asked for more rights" "権限の拡大を求めている";
    refused_no_intent() "nothing showed that it was meant to run" "実行する意図を確認できない";

    meaning_repaired() "the plugin made the real call" "プラグインが本物の呼び出しに修復した";
    meaning_retried() "the model made the call when asked again" "やり直しでモデルが正しく呼び出した";
    meaning_example() "it was an example, and came back in a fence" "例示であり、コードブロックで書き直された";
    meaning_dropped() "the model went on without the call" "モデルが呼び出さないまま先へ進んだ";
    meaning_lost() "the turn ended on a leak" "漏れたままターンが終わった";
    meaning_observed() "left alone, by mode or pause" "mode か pause の設定により記録だけした";
}
