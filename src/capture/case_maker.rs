//! The cases of every track, from a page that is loaded and still.

use std::collections::HashSet;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::css_box::CssBox;
use super::defects::{self, Strength};
use super::draft::Draft;
use super::left_out::Cause;
use super::probe::{Probe, Shot};
use super::random::Random;
use super::survey::{Survey, spread};
use crate::corpus::category::CATEGORIES;
use crate::corpus::verify::check_difference;
use crate::error::hinted;
use crate::text::spelling;

/// Every category at every strength.
pub const MOST_DEFECTS: usize = CATEGORIES.len() * STRENGTHS.len();
const STRENGTHS: [Strength; 3] = [Strength::Subtle, Strength::Moderate, Strength::Strong];

/// How often a change is made anew after the pixels refused it.
const MOST_TRIES: usize = 3;

/// How much to take from one screen.
pub struct Quota<'a> {
    pub targets: usize,
    /// As many clean controls are added.
    pub defects: usize,
    /// The screen's number, by which categories and strengths take turns.
    pub turn: usize,
    /// Labels that are near twins, besides the built-in English ones.
    pub twins: &'a [(&'a str, &'a str)],
}

pub struct CaseMaker<'a, 'b> {
    pub probe: &'a Probe<'a>,
    pub clean: &'a Shot,
    pub draft: Draft<'b>,
    pub random: Random,
}

#[derive(Deserialize)]
struct Harmless {
    change: String,
    region: CssBox,
}

#[derive(Deserialize)]
struct Injected {
    region: CssBox,
    /// The layout failure that it is, if any.
    failure: Option<String>,
}

impl<'b> CaseMaker<'_, 'b> {
    pub async fn make(mut self, quota: &Quota<'_>) -> Result<Draft<'b>> {
        let survey: Survey = self.probe.call("survey", json!([])).await?;
        if survey.targets.is_empty() && self.draft.needs_targets {
            return Err(hinted(
                "it has no targets: no visible control can be described unambiguously",
                "if its controls load late or need a login, wait or log in with --steps",
            ));
        }
        self.draft.add_screen(None, self.clean).await?;
        for target in spread(&survey.targets, quota.targets, self.probe.view(), &mut self.random) {
            let (instruction, grade) = target.instruction(&mut self.random);
            let id = format!("{}-{}", target.kind.replace('_', "-"), target.index);
            self.draft.add_target(
                &id,
                &instruction,
                target.place,
                &[("kind", &target.kind), ("grade", grade)],
            );
        }
        self.draft.left_out.clone_from(&survey.left_out);
        self.draft.left_out.extend(survey.targets.iter().skip(quota.targets).map(|_| Cause::OverLimit));
        self.add_altered(&survey, quota.twins).await?;

        if quota.defects > 0 {
            self.draft.flaws = self.probe.call("repairFlaws", json!([])).await?;
        }
        if !self.draft.flaws.repaired {
            return self.finish(quota).await;
        }
        let repaired = self.probe.shot().await?;
        self.draft.on_repaired = true;
        self.draft.add_screen(None, &repaired).await?;
        let mut draft = CaseMaker { clean: &repaired, ..self }.finish(quota).await?;
        draft.on_repaired = false;
        Ok(draft)
    }

    /// Adds the cases that are made after the page's own flaws have been dealt with.
    async fn finish(mut self, quota: &Quota<'_>) -> Result<Draft<'b>> {
        let made = if self.draft.flaws.is_broken() { 0 } else { self.add_defects(quota).await? };
        self.add_controls(made, quota.turn).await?;
        if self.draft.with_claims {
            self.add_claims().await?;
            self.add_changes(quota.turn).await?;
        }
        Ok(self.draft)
    }

    /// Goes round the categories, each time at a strength that it has not had yet.
    async fn add_defects(&mut self, quota: &Quota<'_>) -> Result<usize> {
        let mut tried = HashSet::new();
        let mut made = 0;
        for slot in quota.turn..quota.turn + MOST_DEFECTS {
            if made == quota.defects {
                break;
            }
            let (category, _) = CATEGORIES[slot % CATEGORIES.len()];
            let first = slot + quota.turn / CATEGORIES.len() + if quota.defects > 1 { quota.turn } else { 0 };
            for step in (first..first + STRENGTHS.len()).map(|step| step % STRENGTHS.len()) {
                if tried.insert((category, step)) && self.add_defect(category, STRENGTHS[step]).await? {
                    made += 1;
                    break;
                }
            }
        }
        Ok(made)
    }

    async fn add_defect(&mut self, category: &str, strength: Strength) -> Result<bool> {
        for _ in 0..MOST_TRIES {
            let arguments = json!([category, strength, self.random.next_u32()]);
            let Some(Injected { region, failure }) = self.probe.call("injectDefect", arguments).await? else {
                break;
            };
            if let Some(shot) = self.confirmed(region).await? {
                let name = format!("{}-{}", category.replace('_', "-"), spelling(&strength));
                let screen = self.draft.add_screen(Some(&name), &shot).await?;
                let region = region.to_grid(self.probe.view());
                let case = self.draft.add_defect(&name, &screen, category, strength, region);
                case.tags.extend(failure.map(|failure| ("failure".into(), failure)));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The untouched screen is one control; where only one is wanted, it takes every other turn.
    async fn add_controls(&mut self, wanted: usize, turn: usize) -> Result<()> {
        let untouched = usize::from(wanted > 1 || (turn + turn / CATEGORIES.len()).is_multiple_of(2));
        let mut made: Vec<(String, CssBox)> = Vec::new();
        for _ in 0..wanted * MOST_TRIES {
            if made.len() + untouched >= wanted {
                break;
            }
            let arguments = json!([self.random.next_u32()]);
            let Some(Harmless { change, region }) = self.probe.call("changeHarmlessly", arguments).await?
            else {
                break;
            };
            if made.contains(&(change.clone(), region)) {
                self.probe.undo().await?;
            } else if let Some(shot) = self.confirmed(region).await? {
                let name = format!("harmless-{}", made.len() + 1);
                let screen = self.draft.add_screen(Some(&name), &shot).await?;
                self.draft.add_clean(&name, &screen, &[("change", &change)]);
                made.push((change, region));
            }
        }
        if made.len() < wanted {
            self.draft.add_clean("clean", &self.draft.clean_screen(), &[("change", "none")]);
        }
        Ok(())
    }

    /// Takes the changed page's picture and undoes the change. The picture counts only if the
    /// change shows in its region and nothing else has moved.
    async fn confirmed(&self, region: CssBox) -> Result<Option<Shot>> {
        let shot = self.probe.shot().await?;
        self.probe.undo().await?;
        let view = self.probe.view();
        let checked = check_difference(
            &self.clean.pixels,
            &shot.pixels,
            region.to_grid(view),
            &defects::thresholds(view.scale),
        );
        Ok(checked.is_ok().then_some(shot))
    }
}
