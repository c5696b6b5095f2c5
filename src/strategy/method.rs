//! Zoom, vote and cascade. Each step is an ordinary trial of one request, which the journal keeps
//! under the route that sends it, so routes that need the same step share it.

use anyhow::{Context, Result, ensure};

use super::agreement::{self, place};
use super::reading;
use crate::digest::Digest;
use crate::geometry::{GRID, PixelRect, Point, Rect, Size};
use crate::journal::RouteInfo;
use crate::route::{Vote, Zoom};
use crate::track::{Reading, Track, Verdict};

/// Cascades may name cascades, this many deep.
pub const DEEPEST: usize = 4;

pub enum Method {
    Model(Box<Model>),
    Cascade { ask: Vec<Method>, otherwise: Box<Method>, within: f64 },
}

pub struct Model {
    /// Its place among the strategy's models, as in `Route::leaves`.
    pub leaf: usize,
    /// The route that sends its requests, by its index in the run.
    pub route: usize,
    pub reading: Reading,
    zoom: Option<Zoom>,
    vote: Option<Vote>,
}

/// One request.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub model: &'a Model,
    pub request: Digest,
    /// Left, top, right and bottom in pixels, unless it shows the whole screen.
    pub crop: Option<[u32; 4]>,
}

/// How a trial ended. The numbers count its steps from 0.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub answer: usize,
    /// Zoom: the answer about the whole screen.
    pub unzoomed: Option<usize>,
    /// Vote: the answer of each sample.
    pub samples: Vec<usize>,
    /// Cascade: whether the cheap routes disagreed.
    pub fell_back: Option<bool>,
}

/// One trial, as far as its steps have answers.
pub struct Walk<'a, 'w> {
    track: &'w Track,
    screen: Size,
    /// By leaf: the hash of the request about the whole screen.
    requests: &'w [Digest],
    answer: &'w mut dyn FnMut(Step<'a>) -> Option<Verdict>,
    verdicts: Vec<Verdict>,
}

impl Method {
    /// `None` for a route that asks once.
    pub fn of(routes: &[RouteInfo], index: usize) -> Result<Option<Self>> {
        let route = &routes[index];
        let method = route.settings.has_strategy().then(|| Self::build(routes, &route.name, &mut 0, 0));
        method.transpose().with_context(|| format!("route `{}`", route.name))
    }

    fn build(routes: &[RouteInfo], name: &str, leaves: &mut usize, depth: usize) -> Result<Self> {
        let find = |name: &str| {
            let index = routes.iter().position(|route| route.name == name);
            index.with_context(|| format!("the run has no route `{name}`"))
        };
        let info = &routes[find(name)?];
        let Some(cascade) = &info.settings.cascade else {
            *leaves += 1;
            let (zoom, vote) = (info.settings.zoom, info.settings.vote);
            info.settings.check_strategy()?;
            let route = find(info.steps_under.as_deref().unwrap_or(name))?;
            return Ok(Self::Model(Box::new(Model {
                leaf: *leaves - 1,
                route,
                reading: reading(info)?,
                zoom,
                vote,
            })));
        };
        ensure!(depth < DEEPEST, "its cascades refer to each other in a cycle");
        let mut member = |name: &String| Self::build(routes, name, leaves, depth + 1);
        Ok(Self::Cascade {
            ask: cascade.ask.iter().map(&mut member).collect::<Result<_>>()?,
            otherwise: Box::new(member(&cascade.otherwise)?),
            within: cascade.within.unwrap_or(agreement::WITHIN),
        })
    }

    /// Calls `answer` for each step in turn. `None` as soon as that has none.
    pub fn walk<'a>(
        &'a self,
        track: &Track,
        screen: Option<Size>,
        requests: &[Digest],
        answer: &mut dyn FnMut(Step<'a>) -> Option<Verdict>,
    ) -> Option<Standing> {
        let screen = screen.unwrap_or(Size::new(1, 1));
        Walk { track, screen, requests, answer, verdicts: Vec::new() }.method(self)
    }
}

impl<'a> Walk<'a, '_> {
    fn method(&mut self, method: &'a Method) -> Option<Standing> {
        let (ask, otherwise, within) = match method {
            Method::Model(model) => return self.vote(model),
            Method::Cascade { ask, otherwise, within } => (ask, otherwise, *within),
        };
        if !self.track.is_yes_or_no {
            return self.method(otherwise);
        }
        let cheap: Vec<usize> =
            ask.iter().map(|one| Some(self.method(one)?.answer)).collect::<Option<_>>()?;
        let agreed = agreement::agreed(&self.verdicts_of(&cheap), self.screen, within);
        let answer = agreed.map(|index| cheap[index]).or_else(|| Some(self.method(otherwise)?.answer))?;
        Some(Standing { answer, fell_back: Some(agreed.is_none()), ..Standing::default() })
    }

    fn vote(&mut self, model: &'a Model) -> Option<Standing> {
        let first = *self.requests.get(model.leaf)?;
        let Some(vote) = model.vote.filter(|_| self.track.is_yes_or_no) else {
            return self.zoom(model, first);
        };
        // The first sample is the request that the route alone would send.
        let request = |sample: u32| match sample {
            1 => first,
            _ => Digest::of_parts(&[b"sample-1", first.bytes(), &sample.to_le_bytes()]),
        };
        let mut all: Vec<Standing> =
            (1..=vote.samples).map(|sample| self.zoom(model, request(sample))).collect::<Option<_>>()?;
        let samples: Vec<usize> = all.iter().map(|sample| sample.answer).collect();
        let winner = agreement::most_agreed(
            &self.verdicts_of(&samples),
            self.track.is_pointing,
            self.screen,
            vote.within,
        );
        Some(Standing { samples, ..all.swap_remove(winner) })
    }

    fn zoom(&mut self, model: &'a Model, whole: Digest) -> Option<Standing> {
        let first = self.step(Step { model, request: whole, crop: None })?;
        let (zoom, mut answer) = (model.zoom.filter(|_| self.track.is_pointing), first);
        let mut share = 1.0;
        for kept in zoom.iter().flat_map(|zoom| (0..zoom.steps).map(|_| zoom.crop)) {
            let Some(centre) = place(&self.verdicts[answer]) else { break };
            share *= kept;
            let crop = crop_around(centre, share, self.screen);
            let request =
                Digest::of_parts(&[b"crop-1", whole.bytes(), crop.map(u32::to_le_bytes).as_flattened()]);
            let later = self.step(Step { model, request, crop: Some(crop) })?;
            let (then, now) = (&self.verdicts[answer], &self.verdicts[later]);
            if place(now).is_none() || (then.point.is_some() && now.point.is_none()) {
                break;
            }
            answer = later;
        }
        Some(Standing { answer, unzoomed: zoom.map(|_| first), ..Standing::default() })
    }

    fn step(&mut self, step: Step<'a>) -> Option<usize> {
        self.verdicts.push((self.answer)(step)?);
        Some(self.verdicts.len() - 1)
    }

    fn verdicts_of(&self, steps: &[usize]) -> Vec<&Verdict> {
        steps.iter().map(|&step| &self.verdicts[step]).collect()
    }
}

impl Step<'_> {
    /// What it shows, on the screen's grid.
    pub fn part(&self, screen: Size) -> Option<Rect> {
        let [left, top, right, bottom] = self.crop?.map(f64::from);
        Some(PixelRect { left, top, right, bottom }.to_grid(screen))
    }
}

/// This share of each side, rounded down, centred on the point's pixel and kept on the screen.
fn crop_around(centre: Point, share: f64, screen: Size) -> [u32; 4] {
    let span = |at: f64, side: u32| {
        let length = ((f64::from(side) * share + 1e-9) as u32).max(1);
        // Dividing first rounds as the published two-pass zoom does, and stored hashes rest on it.
        let pixel = (at / GRID * f64::from(side)) as u32;
        let start = pixel.saturating_sub(length / 2).min(side.saturating_sub(length));
        (start, start + length)
    };
    let ((left, right), (top, bottom)) = (span(centre.x, screen.width), span(centre.y, screen.height));
    [left, top, right, bottom]
}
