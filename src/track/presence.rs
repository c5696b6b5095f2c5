//! Presence: is this element on the screen?

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::{AnswerJudge, CaseLine, Invalid, Judge, Question, Region, Track, Truth, Verdict, contract};

pub(super) static TRACK: Track = Track {
    title: "Is this element on the screen?",
    keys: &["present", "box", "polygon"],
    needs_instruction: true,
    prompt_needs_instruction: true,
    answers_may_have_positions: false,
    ..Track::PLAIN
};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Presence {
    pub present: bool,
    /// Where the element is, which only the report uses.
    #[serde(flatten)]
    pub region: Option<Region>,
}

impl Presence {
    pub(super) fn read(line: &mut CaseLine) -> Result<Self> {
        Ok(Self {
            present: line.require("present", "add \"present\": true or false")?,
            region: Region::read(line)?,
        })
    }
}

impl Truth for Presence {
    fn judge(&self) -> Judge<'_> {
        Judge::Answer(self)
    }

    fn in_words(&self) -> Option<String> {
        Some(if self.present { "present" } else { "absent" }.into())
    }

    fn is_positive(&self) -> bool {
        self.present
    }

    fn region(&self) -> Option<&Region> {
        self.region.as_ref()
    }
}

impl AnswerJudge for Presence {
    fn verdict(&self, text: &str, question: &Question<'_>) -> Result<Verdict, Invalid> {
        Ok(Verdict::yes_or_no(self.present, question.reader().yes_or_no(text, "found")?))
    }

    fn is_right_leniently(&self, text: &str, _: &Question<'_>) -> bool {
        contract::lenient_boolean(text, "found") == Some(self.present)
    }
}
