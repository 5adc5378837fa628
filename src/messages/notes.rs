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
    title_unsure(subject) "{subject}, and may or may not have been made" "{subject}、その後実行されたかは不明";
    title_not_recovered(subject) "{subject}, not recovered" "{subject}、未復旧";

    tries_blocks(blocks) "{blocks:ask|asks}" "やり直し {blocks} 回";
    tries_wakes(wakes) "{wakes:wake|wakes}" "再開 {wakes} 回";
    tries_both(blocks, wakes) "{blocks:ask|asks} and {wakes:wake|wakes}" "やり直し {blocks} 回と再開 {wakes} 回";
    fix_repaired(tries) "The plugin made the real call after {tries}." "プラグインが本物の呼び出しに修復した（{tries}）。";
    fix_real_call(tool, tries) "A real {tool} call followed after {tries}." "モデルが {tool} を正しく呼び出した（{tries}）。";
    fix_clean_reply(tries)
        "A clean reply followed after {tries}; no real call was seen."
        "モデルはその呼び出しを行わないまま先へ進んだ（{tries}）。";
    fix_unsure(tries)
        "After {tries}, it passed as text, or its tool was aimed at something else."
        "テキストのまま通したか、同じツールが別の対象に呼び出された（{tries}）。";
    fix_interrupted(tries) "The turn was interrupted, after {tries}." "ターンが中断された（{tries}）。";
    fix_person_said_text(tries) "The user said that it was only text, after {tries}." "ただのテキストだとユーザーが回答した（{tries}）。";
    fix_example(tries) "The markup came back in a code fence after {tries}." "コードブロック内の例として書き直された（{tries}）。";
    fix_answered(tries) "The model answered afresh after {tries}." "モデルが応答をやり直した（{tries}）。";
    fix_repeated(tries) "It was passed as it stood after {tries}." "そのままの形で通した（{tries}）。";
    fix_nothing(tries, why) "Nothing, after {tries}: {why}." "なし。{why}ため終了（{tries}）。";
    fix_last_advice(name) "Last advice: {name}." "最後の助言: {name}。";

    meaning_repaired() "the plugin made the real call" "プラグインが本物の呼び出しに修復した";
    meaning_failed() "repaired calls that the host refused as invalid or denied" "修復した呼び出しのうち、不正または不許可として拒否された";
    meaning_retried() "the model made the same call when asked again" "やり直しでモデルが正しく呼び出した";
    meaning_unsure() "it cannot be told whether the work ran" "作業が実行されたかどうか判断できない";
    meaning_example() "it was meant as text" "テキストとして意図されたものだった";
    meaning_dropped() "the model went on without the call" "モデルが呼び出さないまま先へ進んだ";
    meaning_lost() "the turn ended on a leak" "漏れたままターンが終わった";
    meaning_observed() "left alone, by mode or pause" "mode か pause の設定により記録だけした";
}
