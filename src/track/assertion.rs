//! Assertions: does this claim about the screen hold? The positive class is the claim that does
//! not, since that is the bug which a test must catch.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::metric::{
    BALANCED_ACCURACY, BUGS_CAUGHT, LENIENT_BALANCED_ACCURACY, SOUND_TESTS_FAILED, SPECIFICITY, VALID_RATE,
};
use super::reader::{loose, pattern};
use super::{AnswerJudge, CaseLine, Invalid, Judge, Question, Track, Truth, Verdict, contract};

const KEY: &str = "holds";
/// The keys under which test tools' prompts ask for `PASS` or `FAIL`.
const RESULT_KEYS: [&str; 4] = [KEY, "result", "verdict", "answer"];

pub(super) static TRACK: Track = Track {
    title: "Does this claim about the screen hold?",
    metrics: &[
        BALANCED_ACCURACY,
        BUGS_CAUGHT,
        SOUND_TESTS_FAILED,
        SPECIFICITY,
        VALID_RATE,
        LENIENT_BALANCED_ACCURACY,
    ],
    keys: &[KEY],
    needs_instruction: true,
    prompt_needs_instruction: true,
    answers_may_have_positions: false,
    is_asked_by_default: false,
    tests_are: Some("assertions"),
    ..Track::PLAIN
};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Claim {
    /// Whether the case's instruction is true of its screen.
    pub holds: bool,
}

impl Claim {
    pub(super) fn read(line: &mut CaseLine) -> Result<Self> {
        Ok(Self { holds: line.require(KEY, "add \"holds\": true or false")? })
    }
}

impl Truth for Claim {
    fn judge(&self) -> Judge<'_> {
        Judge::Answer(self)
    }

    fn in_words(&self) -> Option<String> {
        Some(if self.holds { "it holds" } else { "it does not hold" }.into())
    }

    fn is_positive(&self) -> bool {
        !self.holds
    }
}

impl AnswerJudge for Claim {
    fn verdict(&self, text: &str, question: &Question<'_>) -> Result<Verdict, Invalid> {
        let reader = question.reader();
        // A stated result comes before a loose yes or no, which may be a word of the evidence.
        let holds = contract::yes_or_no(text, KEY).or_else(|invalid| {
            let loosely = || reader.unwrapped(text).and_then(|answer| in_any_form(&answer));
            as_test_result(text).or_else(loosely).ok_or(invalid)
        })?;
        Ok(Verdict::yes_or_no(self.is_positive(), !holds))
    }

    fn is_right_leniently(&self, text: &str, _: &Question<'_>) -> bool {
        let loosely = loose::answer(text).and_then(|answer| in_any_form(&answer));
        loosely.or_else(|| contract::lenient_boolean(text, KEY)) == Some(self.holds)
    }
}

/// `PASS` is true and `FAIL` false, in any case.
pub fn passes(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "pass" | "passed" => Some(true),
        "fail" | "failed" => Some(false),
        _ => None,
    }
}

/// The form that test tools ask for, which every reader takes: the one word, or one JSON object
/// that has it as its result.
fn as_test_result(text: &str) -> Option<bool> {
    let Ok(answer) = contract::value(text) else { return passes(contract::without_reasoning(text)) };
    passes(RESULT_KEYS.iter().find_map(|key| answer.get(key))?.as_str()?)
}

/// A wrong "it holds" hides a bug, so a word counts only where it stands alone, and never against another.
fn in_any_form(answer: &str) -> Option<bool> {
    let of_word = |word: &str| match word.trim().to_lowercase().as_str() {
        "true" | "yes" => Some(true),
        "false" | "no" => Some(false),
        other => passes(other),
    };
    if let Some(stated) =
        loose::values(answer).find_map(|object| RESULT_KEYS.iter().find_map(|key| object.get(key).cloned()))
    {
        let number = || stated.as_u64().filter(|number| *number <= 1).map(|number| number == 1);
        return stated.as_bool().or_else(number).or_else(|| of_word(stated.as_str()?));
    }
    let places = [
        pattern!(r"(?i)\A\W*(\w+)[*`]*(?:[.,;:!\n]| [-–—(]|\W*\z)"),
        pattern!(
            r#"(?im)^\W*(?:final )?(?:holds|result|verdict|answer)[\\"'*]*\s*[:=>][\s\\"'*`]*(\w+)[*`"']*(?:[.,;!}<]| [-–—(]|\W*$)"#
        ),
        pattern!(r"(?i)(?:\n|[.!]\s|\b(?:answer|verdict)(?: is|:))[\s*`#-]*(\w+)[\s*`.!]*\z"),
    ];
    let words = places.into_iter().flat_map(|place| place.captures_iter(answer));
    let said: Vec<bool> = words.filter_map(|found| of_word(&found[1])).collect();
    said.first().copied().filter(|first| said.iter().all(|other| other == first))
}
