//! Presence cases. Every question is asked twice, once where the answer is yes and once where it
//! is no, so its wording gives nothing away.

use anyhow::Result;
use serde_json::json;

use super::case_maker::CaseMaker;
use super::draft::Draft;
use super::random::Random;
use super::survey::{SpareControls, Survey};
use crate::text::words;

/// Words that look or sit alike and mean something else.
const NEAR_TWINS: [(&str, &str); 24] = [
    ("import", "export"),
    ("upload", "download"),
    ("next", "previous"),
    ("add", "remove"),
    ("show", "hide"),
    ("expand", "collapse"),
    ("enable", "disable"),
    ("lock", "unlock"),
    ("undo", "redo"),
    ("in", "out"),
    ("first", "last"),
    ("newest", "oldest"),
    ("start", "stop"),
    ("open", "close"),
    ("read", "unread"),
    ("active", "inactive"),
    ("public", "private"),
    ("accept", "reject"),
    ("save", "share"),
    ("edit", "exit"),
    ("change", "reset"),
    ("users", "roles"),
    ("contact", "contract"),
    ("products", "projects"),
];

/// How many controls are tried before a kind of absentee is given up.
const MOST_TRIES: usize = 4;

impl CaseMaker<'_, '_> {
    /// Adds one altered screen, with a control taken out and another given a near twin's label.
    pub async fn add_altered(&mut self, survey: &Survey, twins: &[(&str, &str)]) -> Result<()> {
        let Self { probe, clean, draft, random } = self;
        let Some(wording) = &survey.wording else { return Ok(()) };
        let mut offers = random.shuffled(survey.targets.iter().filter(|target| target.suits_presence()));
        let mut questions = Vec::new();

        let twinned =
            offers.iter().enumerate().filter_map(|(at, target)| Some((at, near_twin(&target.text, twins)?)));
        let absent: Vec<_> =
            twinned.filter(|(_, twin)| !wording.contains(&fold(twin))).take(MOST_TRIES).collect();
        for (at, twin) in absent {
            if probe.call("relabel", json!([offers[at].index, twin])).await? {
                let target = offers.remove(at);
                questions.push(("twin", target, target.question(&twin), false));
                break;
            }
        }
        for at in 0..offers.len().min(MOST_TRIES) {
            if probe.call("takeOut", json!([offers[at].index])).await? {
                let target = offers.remove(at);
                questions.push(("removed", target, target.question(&target.text), true));
                break;
            }
        }
        let altered = probe.shot().await?;
        probe.undo().await?;
        if !questions.is_empty() && altered.pixels != clean.pixels {
            let screens = [draft.clean_screen(), draft.add_screen(Some("altered"), &altered).await?];
            for (absentee, target, question, on_clean) in questions {
                for (screen, present) in screens.iter().zip([on_clean, !on_clean]) {
                    let id = format!("{absentee}-{}", if present { "present" } else { "absent" });
                    draft.add_presence(
                        &id,
                        screen,
                        &question,
                        present,
                        &[("absentee", absentee), ("kind", &target.kind)],
                    );
                }
            }
        }
        let offers = offers.into_iter().take(8).cloned().collect();
        draft.spare = SpareControls { wording: Some(wording.clone()), offers };
        Ok(())
    }
}

/// Asks each screen about a control of another one, and that other screen about the same.
pub fn borrow(screens: &mut [Draft<'_>], random: &mut Random) {
    for borrower in 0..screens.len() {
        let Some(wording) = screens[borrower].spare.wording.take() else { continue };
        // A label in another language would be no plausible absentee.
        let language = screens[borrower].tags.get("language").cloned();
        let first = random.below(screens.len());
        let loan = (0..screens.len()).map(|step| (first + step) % screens.len()).find_map(|lender| {
            let Draft { tags, spare, .. } = &screens[lender];
            let offer = spare.offers.iter().position(|target| !wording.contains(target.key.trim()))?;
            (tags.get("language") == language.as_ref()).then_some((lender, offer))
        });
        let Some((lender, offer)) = loan else { continue };
        let target = screens[lender].spare.offers.remove(offer);
        let present_id = format!("elsewhere-present-{}", target.index);
        for (screen, id, present) in [(borrower, "elsewhere-absent", false), (lender, &present_id, true)] {
            let draft = &mut screens[screen];
            let tags = [("absentee", "elsewhere"), ("kind", &target.kind)];
            draft.add_presence(id, &draft.clean_screen(), &target.question(&target.text), present, &tags);
        }
    }
}

/// As `folded` in `page/anchors.js`, for the labels that are made here.
pub fn fold(text: &str) -> String {
    words(text).join(" ").to_lowercase()
}

/// A label that differs from this one in a word or a digit. `labels` are whole twins.
fn near_twin(label: &str, labels: &[(&str, &str)]) -> Option<String> {
    let partner = |pairs: &[(&str, &str)], text: &str| {
        let both_ways = pairs.iter().flat_map(|&(one, other)| [(one, other), (other, one)]);
        both_ways.filter(|(one, _)| *one == text).map(|(_, other)| other.to_owned()).next()
    };
    let by_word = || {
        let mut words: Vec<String> = label.split(' ').map(String::from).collect();
        let (word, twin) = words.iter_mut().find_map(|word| {
            let twin = partner(&NEAR_TWINS, &word.to_lowercase())?;
            Some((word, twin))
        })?;
        *word = match word.chars().filter(char::is_ascii_uppercase).count() {
            0 => twin,
            1 => twin[..1].to_uppercase() + &twin[1..],
            _ => twin.to_uppercase(),
        };
        Some(words.join(" "))
    };
    let by_digit = || {
        let at = label.rfind(|c: char| c.is_ascii_digit()).filter(|_| label.len() >= 4)?;
        let digit = char::from(b"8738965132"[usize::from(label.as_bytes()[at] - b'0')]);
        Some(format!("{}{digit}{}", &label[..at], &label[at + 1..]))
    };
    partner(labels, label).or_else(by_word).or_else(by_digit)
}

#[cfg(test)]
mod tests {
    use super::near_twin;

    #[test]
    fn a_twin_differs_in_one_word_or_digit_and_keeps_its_case() {
        let twin = |label| near_twin(label, &[("Sperren", "Entsperren")]);
        assert_eq!(twin("Export orders").as_deref(), Some("Import orders"));
        assert_eq!(twin("LOG OUT").as_deref(), Some("LOG IN"));
        assert_eq!(twin("Entsperren").as_deref(), Some("Sperren"));
        assert_eq!(twin("請求書 4821").as_deref(), Some("請求書 4827"));
        assert_eq!(twin("Settings"), None);
        assert_eq!(twin("2"), None);
    }
}
