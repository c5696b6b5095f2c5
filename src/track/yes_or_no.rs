//! Presence (is this element on the screen?) and ready (has the page finished loading?).

use super::metric::{
    BALANCED_ACCURACY, FALSE_POSITIVE_RATE, LENIENT_BALANCED_ACCURACY, RECALL, SPECIFICITY, VALID_RATE,
};
use super::{Invalid, Metric, Question, Track, Verdict, contract};

/// A track whose answer is one boolean.
pub struct YesOrNo {
    pub key: &'static str,
}

impl Track for YesOrNo {
    fn metrics(&self) -> &'static [Metric] {
        &[BALANCED_ACCURACY, RECALL, SPECIFICITY, FALSE_POSITIVE_RATE, VALID_RATE, LENIENT_BALANCED_ACCURACY]
    }

    fn judge(&self, text: &str, question: &Question<'_>) -> Result<Verdict, Invalid> {
        let answer = contract::value(text)?;
        let [said] = contract::fields(&answer, [self.key])?;
        Ok(Verdict::yes_or_no(question.case, contract::boolean(said, self.key)?))
    }

    fn is_right_leniently(&self, text: &str, question: &Question<'_>) -> bool {
        contract::lenient_boolean(text, self.key) == Some(question.case.is_positive())
    }
}
