//! The detector alone: `cargo bench`.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use toolcall_recover::detect::{Detector, Literal};

const ENGLISH: &str = "The migration now runs in one transaction, and the cache is cleared before the next request. \
    I checked the three places that could call it, and `cargo test` passes.\n\n- Renamed the config key\n- Removed a \
    constant that nothing used\n\nNext I would look at the retry logic, which waits too long after a timeout.\n\n";
const JAPANESE: &str = "設定ファイルを確認し、`timeout` の値を修正しました。テストはすべて成功しています。\n\n\
    - 不要な定数を削除\n- ログの形式を統一\n\n次に、再試行の処理を見直します。\n\n";

/// Each is repeated to the size wanted. `‹` stands for the less-than sign.
const HOSTILE: [(&str, &str); 17] = [
    ("open fences", "```x\n‹invoke name=\"Bash\">\n````y\n"),
    ("backticks", "` `` ‹invoke name=\"Bash\">\n"),
    ("nested quotes", "> > > > > > > > ‹invoke name=\"Bash\">\n"),
    ("one deep line", "> - "),
    ("brackets and emphasis", "[*a_ ![ "),
    ("open tags", "‹invoke "),
    ("mentions", "the ‹invoke name=\"Bash\"> tag "),
    ("closers", "‹/parameter>\n"),
    ("open elements", "‹pre>‹code>‹!-- "),
    ("open JSON", "`[TOOL_CALLS]{\"a\":["),
    ("near floods", "court court court court x\n"),
    (
        "objects",
        "{\"name\": \"case_1\", \"input\": {\"values\": [1, 2]}}\n",
    ),
    ("open objects", "{\"name\": \"Bash\", \"arguments\": {\n"),
    ("open Python calls", "[Read(file_path=\"a\", \n"),
    ("speakers", "Shall I?\n\nAlice: Yes.\n\n"),
    ("think tags", "‹think>\n‹/think>\n"),
    ("many leaks", "court\n‹invoke name=\"Bash\">\n‹/invoke>\n"),
];

fn repeated(unit: &str, size: usize) -> String {
    unit.repeat(size / unit.len()).replace('‹', "<")
}

fn learned() -> Vec<Literal> {
    (0..100)
        .map(|n| Literal {
            id: format!("learned-{n}"),
            text: format!("@@dialect_{n}("),
        })
        .collect()
}

fn clean_prose(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("clean prose");
    let with_code = format!(
        "{ENGLISH}It is now `let ids: Vec‹u32> = Vec::new();`, inside `fn load() {{ … }}`.\n\n"
    );
    let cases = [
        ("English", ENGLISH, Vec::new()),
        ("Japanese", JAPANESE, Vec::new()),
        ("English with code", &with_code, Vec::new()),
        ("100 learned", ENGLISH, learned()),
    ];
    for (name, unit, learned) in cases {
        // Without a closing sentence, the repeats would be a flood.
        let (detector, text) = (
            Detector::new(learned),
            repeated(unit, 1 << 20) + "That is all.",
        );
        assert!(detector.find(&text).is_empty());
        group.throughput(Throughput::BytesDecimal(text.len() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| detector.find(black_box(&text)))
        });
    }
}

fn hostile_markdown(criterion: &mut Criterion) {
    let detector = Detector::default();
    let mut group = criterion.benchmark_group("hostile");
    group.sample_size(10);
    for (name, unit) in HOSTILE {
        for kilobytes in [300, 3000] {
            // The leak at the end makes the detector parse all that comes before.
            let text =
                repeated(unit, kilobytes * 1000) + &"\n\n‹invoke name=\"Bash\">".replace('‹', "<");
            let id = BenchmarkId::new(name, format!("{kilobytes} KB"));
            group.bench_function(id, |bencher| {
                bencher.iter(|| detector.find(black_box(&text)))
            });
        }
    }
}

fn json_lines(criterion: &mut Criterion) {
    let detector = Detector::default();
    let mut group = criterion.benchmark_group("JSON lines");
    for (name, fence) in [("in a fence", "```"), ("bare", "")] {
        for rows in [300, 3000] {
            let row = |number| {
                format!("{{\"name\": \"case_{number}\", \"input\": {{\"values\": [1, 2]}}}}\n")
            };
            let text = format!(
                "The cases:\n\n{fence}\n{}{fence}",
                (0..rows).map(row).collect::<String>()
            );
            let id = BenchmarkId::new(name, format!("{rows} rows"));
            group.bench_function(id, |bencher| {
                bencher.iter(|| detector.find(black_box(&text)))
            });
        }
    }
}

fn start_up(criterion: &mut Criterion) {
    criterion.bench_function("start-up", |bencher| {
        bencher.iter(|| Detector::default().find(black_box(ENGLISH)).len())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = clean_prose, hostile_markdown, json_lines, start_up
}
criterion_main!(benches);
