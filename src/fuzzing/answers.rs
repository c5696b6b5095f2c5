//! What models write: answers on each track, in each reader's form, and actions.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use super::{Parser, seeds, two, utf8};
use crate::agent::Briefing;
use crate::baseline;
use crate::browser::Keystroke;
use crate::browsing::Way;
use crate::corpus::Corpus;
use crate::geometry::{Convention, Point};
use crate::prompt::Prompt;
use crate::protocol::{Protocol, Reply, ToolCall};
use crate::route::Route;
use crate::track::reader::{Located, Reader, ReaderName};
use crate::track::{Case, Judge, TrackName};

pub(super) const PARSERS: &[Parser] = &[
    Parser { check: readers, seeds: answer_seeds },
    Parser { check: verdicts, seeds: answer_seeds },
    Parser { check: pattern, seeds: || seeds::written(PATTERNS) },
    Parser { check: action, seeds: || seeds::written(ACTIONS) },
    Parser { check: keys, seeds: || seeds::written(&["ctrl+shift+Page_Down", "+", "alt + left"]) },
    Parser {
        check: screen_text,
        seeds: || seeds::written(&["the \"Save\" link\n5\t10\t20\t30\t12\t96\tSave"]),
    },
];

const PATTERNS: &[&str] = &[
    "(\\S+), (\\S+)\n<think>1, 2</think>3, 4",
    "(?<absent>none)|(?<x1>\\S+) (?<y1>\\S+) (?<x2>\\S+) (?<y2>\\S+)\n1 2 3.5 4e2",
];

const ACTIONS: &[&str] = &[
    "click\n{\"role\": \"button\", \"name\": \"Save\", \"nth\": 2, \"x\": 1, \"y\": 2}",
    "computer\n{\"action\": \"scroll\", \"coordinate\": [1, 2], \"scroll_direction\": \"up\"}",
    "drag\n{\"x\": 1, \"y\": 2, \"to_x\": 3, \"to_y\": 4}",
    "\n```json\n{\"action\": \"done\", \"outcome\": \"completed\", \"answer\": [1]}\n```",
];

fn answer_seeds() -> Vec<String> {
    let answers = [
        seeds::values(&seeds::files("results", "attempts.jsonl"), 200, "/reply/text"),
        seeds::values(&seeds::reference("datasets", ".jsonl"), 10, "/text"),
    ];
    let answers = answers.iter().flatten().filter_map(|text| text.as_str().map(str::to_owned));
    answers.chain(seeds::literals("src/track")).collect()
}

fn assert_finite(located: &Located) {
    let mut numbers = located.point.iter().flatten().chain(located.rect.iter().flatten());
    assert!(numbers.all(|number| number.is_finite()), "{located:?}");
}

fn read(reader: &Reader, answer: &str) -> Option<()> {
    let lenient = reader.read_leniently(answer).inspect(assert_finite);
    let strict = reader.read(answer).ok()?;
    assert_eq!(lenient, Some(strict));
    Some(())
}

fn readers(input: &[u8]) -> Option<()> {
    let answer = utf8(input)?;
    let readers = ReaderName::BUILT_IN.iter().filter_map(|&name| Reader::new(name, None).ok());
    (readers.filter_map(|reader| read(&reader, answer)).count() > 0).then_some(())
}

fn pattern(input: &[u8]) -> Option<()> {
    let (pattern, answer) = two(input)?;
    read(&Reader::new(ReaderName::Regex, Some(pattern)).ok()?, answer)
}

/// The built-in corpora, with one positive and one negative case of each track that has answers.
static CORPORA: LazyLock<[Corpus; 2]> = LazyLock::new(|| {
    ["pilot", "agent"].map(|name| {
        let mut corpus = Corpus::find(name, Path::new("built-in")).unwrap();
        let asked = corpus.cases.drain(..).filter(|case| case.setup().is_none());
        let kinds: BTreeMap<_, Case> = asked.map(|case| ((case.track, case.is_positive()), case)).collect();
        Corpus { cases: kinds.into_values().collect(), ..corpus }
    })
});

fn verdicts(input: &[u8]) -> Option<()> {
    let answer = utf8(input)?;
    let conventions = Convention::ALL;
    let coordinates = Some(conventions[answer.len() % conventions.len()]);
    let mut route = Route::default();
    (route.read.reader, route.read.coordinates) = (ReaderName::Bare, coordinates);
    let reading = route.reading().unwrap();
    let mut valid = None;
    for (corpus, case) in
        CORPORA.iter().flat_map(|corpus| corpus.cases.iter().map(move |case| (corpus, case)))
    {
        let (Judge::Answer(judge), Some(question)) =
            (case.truth().judge(), corpus.question(case, &reading, &[]))
        else {
            unreachable!()
        };
        let Ok(verdict) = judge.verdict(answer, &question) else {
            judge.is_right_leniently(answer, &question);
            continue;
        };
        assert!(verdict.valid && verdict.correct == verdict.miss.is_none(), "{verdict:?}");
        assert!(verdict.lenient_correct || !verdict.correct, "{verdict:?}");
        assert!(verdict.point.is_none_or(Point::on_grid), "{verdict:?}");
        assert!(verdict.iou.iter().chain(&verdict.cells).all(|share| (0.0..=1.0).contains(share)));
        valid = Some(());
    }
    valid
}

fn action(input: &[u8]) -> Option<()> {
    static BRIEFINGS: LazyLock<Vec<Briefing>> = LazyLock::new(|| {
        let brief = |way, tools, protocol| {
            let mut route = Route::default();
            let tool = if protocol == Protocol::Anthropic { "computer_20250124" } else { "computer" };
            (route.sent.tools, route.sent.computer_use) = (tools, Some(tool.into()));
            route.sent.protocol = Some(protocol);
            let prompt = Prompt::new(TrackName::Task, &route, &BTreeMap::new()).unwrap();
            Briefing::new(&route, &prompt, way, "Ship the order.").unwrap()
        };
        let makers = [Protocol::Anthropic, Protocol::OpenaiResponses, Protocol::Gemini];
        let each = |way| {
            makers.map(|maker| brief(way, true, maker)).into_iter().chain([brief(way, false, makers[0])])
        };
        Way::ALL.into_iter().flat_map(each).collect()
    });
    let (name, arguments) = two(input)?;
    let call = ToolCall { name: name.into(), arguments: arguments.into(), ..ToolCall::default() };
    let tool_calls = if name.is_empty() { Vec::new() } else { vec![call] };
    let reply = Reply { text: arguments.into(), tool_calls, ..Reply::default() };
    (BRIEFINGS.iter().filter(|briefing| briefing.read(&reply)[0].action.is_ok()).count() > 0).then_some(())
}

fn keys(input: &[u8]) -> Option<()> {
    let read = |combination: &str| Keystroke::parse(combination).map(Keystroke::shortcut);
    let combination = utf8(input)?;
    assert_eq!(read(combination), read(&combination.to_ascii_uppercase()));
    read(combination).map(drop)
}

/// An instruction, and Tesseract's table of a screen's words.
fn screen_text(input: &[u8]) -> Option<()> {
    let (instruction, table) = two(input)?;
    assert!(baseline::Instruction::read(instruction).words.iter().all(|word| !word.is_empty()));
    baseline::phrases(table, 2).first().map(drop)
}
