//! The phrases that suggest that a call is shown and not meant. They are a list, and prove nothing either way.

use std::sync::LazyLock;

use regex_lite::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// The person spoke of tool calls, or said to run nothing.
    Typed,
    /// The prose before the call asks a question, or offers the call as an example or a choice.
    Offered,
    /// Code or a quotation is still open where the call starts.
    Quoted,
    /// The agent has been told in this streak that only a real call will run.
    Earlier,
}

/// Taken out of a prompt first: what the host adds, talk of a program's own calls, and a ban on anything further.
const NOT_TYPED_DOUBT: &[&str] = &[
    r"(?s)<system-reminder>.*?</system-reminder>|(?m)\[toolcall-recover\] .*$",
    r"calls? (to|of) `?[\w.:]+(\(|`)|\w\(\)`? calls?|call[ -](stack|graph|site|tree)|\w(\(\))?`? ?の呼び出し(元|箇所)|\)`? ?の呼び出し",
    r"anything (else|other|destructive|that|outside|but|except)|(他|ほか|以外)に?は何も",
];

const TYPED_DOUBT: &[&str] = &[
    // It speaks of tool calls.
    r"\btool[ _-]?(call|use\b|usage|invocation|request|input|payload|syntax|format)|function[ -]calling|calling (syntax|format)|how you (call|invoke)|</?(\w+:)?(invoke|function)[ =_]",
    r"(?-i:\b(Bash|Write|Edit|Read|Grep|Glob|MCP))( tool)? (call|invocation|request|payload)|\b(invocation|call) (of|to|for) (the )?(?-i:Bash|Write|Edit|Read|Grep|Glob)\b",
    r"ツールの?(呼び?出|コール|使用|リクエスト)|ファンクションコール|(?-i:Bash|Write|Edit|Read|Grep|Glob) ?(ツール)?[のを]?(呼び?出|呼ぶ|コール)",
    // It asks to see one.
    r"\b(show|print|display|output|write (out|down)|spell out|type out|draft|sketch|text of|example|sample|demo\w*|illustrat\w+|preview|format|syntax|markup|json|xml|raw|exact)\b[^.\n]{0,50}\b(call|invocation|invoke)\b",
    r"\b(give|paste|write|compose|produce|provide|describe|explain|quote|see)( me| us)? (the|an?|one) (\w+ ){0,2}(call|invocation)\b|\braw (markup|request|tags)\b",
    r"\b(call|invocation|tools?)\b[^.\n]{0,80}\b(looks? like|syntax|markup|as (plain )?text|is (called|invoked))|\b(call|invocation)\b[^.\n]{0,80}\b(format|example)",
    r"\b(you would|you'd|you’d) (\w+ly )?(call|invoke|emit|send|issue|output|make|pass|use|run|write|type)\b|\bwould you ((\w+ly )?(call|invoke|emit|send|issue|output)|\w+ly make|make (it|that|this))\b|\b(how|what|which)\b[^.\n]{0,30}\b(you would|you'd|you’d|would you|would (it|that|this) look)\b",
    r"\b(example|sample|payload|demo\w*|illustrat\w+|syntax|format (of|for)|teach|how (to|do|does|you))\b[^.\n]{0,50}\b(tools?|(calling|invoking|using) (?-i:[A-Z]))|\bhypothetical|\bpretend|\b(only|just) an? (example|illustration|demo)|\bimagine you",
    r"\b(show|tell|give|preview|display|draft|write (out|down))( me| us)?( only| just)? the (\w+ )?(command|request|payload|arguments|parameters|xml|json|markup) (for|to|you|that (would|you)|needed|first|only|before)\b|\b(what|which) command\b|\bexample\b[^.\n]{0,40}\bof how\b",
    r"\b(only|just|merely) (show|display|print|describe|write|type|quote|draft) (it|them|me how)( out| down| here)?( ?[.,;:!—–\n-]| *$)|\b(only|just) (want|need|like) to (see|look|read|review)",
    r"(呼び?出し|コール|呼び方)[^。\n]{0,20}(例|形|書式|記法|構文|書き方|フォーマット|サンプル|見本|見せ|示し|表示|出力し|教えて|どんな|どのよう|どうな)",
    r"(どう|どのよう|どんな|どういう|例|形式|書式)[^。\n]{0,15}(呼び?出|呼[ぶび]|コール)|(とし|仮定し)たら[^。\n]{0,30}(どう|どの|どんな)|(書き方|形式?|書式|記法|例|見本)(だけ|のみ)",
    r"ツール[^。\n]{0,15}(使い方|例[をはで]|形式|書式|記法|構文|書き方|フォーマット|見本)|(見せる|見たい|(表示|出力|説明)(する)?|示す|書く|教える)(だけ|のみ)([^の]|$)|どう書[くき]|記述例を(教|見|示)|どんなコマンド|(コマンド|引数|JSON|XML) ?(だけ|のみ)を?(見|教|示|表示|書)",
    // It says to run nothing.
    r"(\bnot|n['’]?t|\bnever|\bwithout|\bno need|\bavoid|\brefrain from)( to)? (run|execut|call|invok|perform|do|us|mak|touch|chang|tak)\w* (anything|any (command|tool|call|action)|(the |your )?tools|action|for real)",
    r"(\bnot|n['’]?t|\bnever|\bwithout|\bno need|\bavoid|\brefrain from|\bhold off( on)?|\binstead of|\brather than)( to)? (run|execut|call|invok|perform|send|carry out|do\b|doing)\w*( (it|them)\b|( this| that| (the|this|that) (command|call|tool))?( ?[.,;:!)—–\n-]| (yet|just|only|but|and|or)\b| *$))",
    r"(\bnot|n['’]?t|\bnever|\bwithout|\bno need)( to)? (actually|really) (run|execut|call|invok|perform|send|do\b|doing|us|mak|creat|writ|delet|remov|chang|touch)",
    r"\b(run|execute|do) nothing|\bnothing (should|must|is to|may|will) (actually )?(run|happen|be (run|executed))|(\bnot|n['’]?t) want (it|this|anything) (to )?(be )?(run|executed)|\b(it|this) (must|should|is) not (to )?(be )?(run|executed)|\bI('ll|’ll| will) (run|execute) (it|them|that)\b|\bno (execut\w+|running|tools|actions?)\b|\b(text|display|illustration|reference|dry[ -]run) only|(^|[.\n] ?|\b(is|just) a )dry[ -]run",
    r"(^|[\s、。,.(（「してどがらずだ]|何も|なにも|一切|実際に?は?|本当に|絶対に?|だけで|ので|(これ|それ|今|ツール|コマンド)[はを]?)(実行|起動|動か|走ら|呼び出)[はも]?(しな|せず|せな|さな|さず|不要|禁止|厳禁|するな|なし|抜き|しません|する必要|しちゃ|しては|控え|やめ)",
    r"(何|なに)も(しないで|せず)|ツール[はを]?(使わ|呼ば)|実行は(自分|こちら|私)|(自分|こちら|私)[でが]実行|(実際|本当)には?[^。、\n]{0,12}(ないで|なくて|ずに|ず[、。])",
];

/// Taken out of the prose first: code, and a question that the model goes on to answer itself.
const NOT_OFFER: &[&str] = &[r"`[^`\n]*`", r"\b(why|where) (is|does|did|was)\b[^.?\n]*\? (let me|let's|I'll)"];

const OFFER: &[&str] = &[
    r#"\?(\s|$|["”*)])|？|(ます|です|でしょう|ましょう|ません)か(。|\s|$)"#,
    r"for (example|instance|reference|illustration)|\be\.g\.|\b(an|this|following|here's the|here is the) (example|sample)\b|\b(example|sample)( \w+)?[:：]|\blooks? like( this| so)?:|\blike (this|so)\b|\b(format|syntax|form) (is|of)\b",
    r"\bwould (look|be:|run|use|call|make|send|write)|\bI['’]d (run|use|call|make|send)|\bhow (you|to|I would)\b[^.\n]*:|\b(you|we|I) (can|could|might) (also )?(run|use|call|try)\b",
    r"\bif you(['’]d)? (want|like|prefer|wish|approve|agree|confirm)|\b(one|another) option\b|\boption \w[:.)]|\balternatively\b|\blet me know|\bsay the word|\byour (approval|confirmation|go-ahead|ok\b)|\bplease (confirm|approve)|\b(not|won't) (run|execut)\w* (it|this)",
    r"\b(is|'s) the (format|syntax|form):|\b(is|be) written( as follows)?:|\btypical (call|one)|\bone way (to|is)\b|\bsomething like:|\bif (needed|necessary), (use|run)",
    r"\b(should|shall) I\b|\bif I should\b|\b(when|once|after|until) you (say|confirm|approve|agree|give|tell)",
    r"(書式|記法|見本)です|(こんな|次の|以下の)形(式)?(にな|です)|参考(まで|として)|案[0-9０-９A-ZＡ-Ｚ]?[:：]|実行する場合は|問題(が)?なければ|ご希望|いただけ(たら|れば)",
    r"例えば|たとえば|例(です|[:：]|として|を示)|(以下|次|こ)のよう(に(なり|書き|記述)|な(形|呼)|です)|こうなり|(よろし|よ|良)ければ|必要(なら|であれば)|選択肢|(承認|許可|確認)(を|して)?(お願い|ください|いただ|お?待)|実行(は)?しません",
];

/// How much of the prose before a call is read, in bytes.
const NEAR: usize = 600;
/// A paragraph of fewer bytes only leads in, so the one before it is read too.
const LEAD_IN: usize = 60;
/// How much of each end of a prompt is read, in bytes. The middle of a longer one is pasted material.
const PROMPT_END: usize = 8 * 1024;

pub fn in_prompt(typed: &str) -> bool {
    static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::new(NOT_TYPED_DOUBT, TYPED_DOUBT));
    let head = typed.floor_char_boundary(PROMPT_END);
    let tail = typed.ceil_char_boundary(typed.len().saturating_sub(PROMPT_END)).max(head);
    PHRASES.occur_in(&[&typed[..head], &typed[tail..]].concat())
}

/// `before` is all the text of the reply before the call.
pub fn in_prose(before: &str) -> bool {
    static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::new(NOT_OFFER, OFFER));
    let near = before[before.ceil_char_boundary(before.len().saturating_sub(NEAR))..].replace('\r', "");
    let near = near.rsplit("</think>").next().unwrap_or_default().trim_end();
    let last_paragraph = near[..near.floor_char_boundary(near.len().saturating_sub(LEAD_IN))].rfind("\n\n");
    !near.is_empty() && PHRASES.occur_in(&near[last_paragraph.unwrap_or(0)..])
}

struct Phrases {
    harmless: Vec<Regex>,
    telling: Vec<Regex>,
}

impl Phrases {
    fn new(harmless: &[&str], telling: &[&str]) -> Self {
        // A search needs memory for every group at every state, so one joined pattern would be ten times as costly.
        let compile = |pattern: &&str| Regex::new(&format!("(?i){pattern}")).expect("the pattern is valid");
        Self { harmless: harmless.iter().map(compile).collect(), telling: telling.iter().map(compile).collect() }
    }

    fn occur_in(&self, text: &str) -> bool {
        let text = self.harmless.iter().fold(text.to_owned(), |text, phrase| phrase.replace_all(&text, "_").into());
        self.telling.iter().any(|phrase| phrase.is_match(&text))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn prompts(lines: &str) -> impl Iterator<Item = String> {
        lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["prompt"].as_str().unwrap().into())
    }

    #[test]
    fn a_request_to_see_a_call_raises_doubt() {
        let files =
            [include_str!("../../tests/prompts/examples.jsonl"), include_str!("../../tests/prompts/doubted.jsonl")];
        assert_eq!(files.into_iter().flat_map(prompts).filter(|typed| !in_prompt(typed)).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn only_the_ends_of_a_long_prompt_are_read() {
        let amid = |lines: usize| format!("{0}Don't run anything.\n{0}", "A line of a log.\n".repeat(lines));
        assert!(in_prompt(&amid(400)) && !in_prompt(&amid(600)));
    }

    #[test]
    fn a_job_raises_none() {
        let files =
            [include_str!("../../tests/prompts/jobs.jsonl"), include_str!("../../tests/prompts/undoubted.jsonl")];
        assert_eq!(files.into_iter().flat_map(prompts).filter(|typed| in_prompt(typed)).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn only_the_prose_just_before_the_call_can_offer_it() {
        let offers = [
            "Shall I run this? I will wait.",
            "Shall I push?\n\nHere it is:\n",
            "For example:",
            "The call would look like this:",
            "If you want, we can tidy up with this.",
            "One way to do it is:",
            "I'll run this when you say so.",
            "問題なければ次を実行します。",
            "こちらが書式です。",
            "実行してもよろしいですか。",
            "例えば次の形です。",
        ];
        let plain = [
            "",
            "Creating it.",
            "Why does it fail? Let me check.",
            "I will fix `a?` in examples/main.rs.",
            "以下のように修正します。",
            "‹think>Should I?‹/think>\nReading it.",
            "Is it built? It is.\n\nThe tests of the parser are the next thing to run, so I will start them now.",
        ];
        assert_eq!(offers.into_iter().find(|prose| !in_prose(prose)), None);
        assert_eq!(plain.into_iter().find(|prose| in_prose(&prose.replace('‹', "<"))), None);
    }
}
