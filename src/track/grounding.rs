//! Grounding: where is this element?

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::case::flaw;
use super::metric::{VALID_RATE, share};
use super::reader::Located;
use super::{
    AnswerJudge, CaseLine, Invalid, Judge, Metric, Miss, Question, Region, Role, Track, Truth, Verdict,
};
use crate::geometry::{Point, Rect, Shape, Size};

/// A miss this close to the target is a near one, as a share of the screen's diagonal.
const NEAR: f64 = 0.015;
/// An IoU of exactly one half can round to just below it on the grid.
const HALF: f64 = 0.5 - 1e-9;

pub(super) static TRACK: Track = Track {
    title: "Where is this element?",
    metrics: &[
        Metric::mean("point_hit", "Point hit", |_, verdict| Some(share(verdict.correct))),
        Metric::mean("mean_iou", "Mean IoU", |_, verdict| verdict.iou).of_iou().role(Role::Headline),
        Metric::mean("iou_50", "IoU ≥ 0.5", |_, verdict| Some(share(verdict.iou? >= HALF))),
        VALID_RATE,
        Metric::mean("lenient_point_hit", "Lenient reader", |_, verdict| {
            Some(share(verdict.lenient_correct))
        })
        .role(Role::Lenient),
    ],
    keys: &["box", "polygon", "present"],
    needs_instruction: true,
    prompt_needs_instruction: true,
    implied_tag: Some("size"),
    // Its figure is a plain mean, which balancing its few absent targets would skew.
    is_sampled_by_class: false,
    is_pointing: true,
    ..Track::PLAIN
};

/// With neither a box nor a polygon, the element is not there.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Target {
    #[serde(flatten)]
    pub region: Option<Region>,
}

impl Target {
    pub(super) fn read(line: &mut CaseLine) -> Result<Self> {
        let region = Region::read(line)?;
        if line.truth.get("present").is_some_and(|present| !present.is_null() && *present != region.is_some())
        {
            return Err(flaw(
                &line.id,
                "says \"present\" against its box",
                "give a box only to a target that is there",
            ));
        }
        Ok(Self { region })
    }
}

/// A target's `size` tag, by its area in pixels of `screen`.
pub fn size_group(target: Rect, screen: Size) -> &'static str {
    let target = target.to_pixels(screen);
    // The way through the grid can leave a square of exactly 32 or 64 pixels a hair larger.
    match (target.right - target.left) * (target.bottom - target.top) - 1e-6 {
        ..=1024.0 => "small",
        ..=4096.0 => "medium",
        _ => "large",
    }
}

impl Truth for Target {
    fn judge(&self) -> Judge<'_> {
        Judge::Answer(self)
    }

    fn in_words(&self) -> Option<String> {
        self.region.is_none().then(|| "it is not there".into())
    }

    fn is_positive(&self) -> bool {
        self.region.is_some()
    }

    fn region(&self) -> Option<&Region> {
        self.region.as_ref()
    }

    fn implied_group(&self, screen: Size) -> Option<&str> {
        Some(size_group(self.region()?.shape().bounds(), screen))
    }

    fn place(&mut self, region: Region) {
        self.region = Some(region);
    }

    fn iou_of_no_box(&self) -> Option<f64> {
        self.region()?.iou(None)
    }
}

impl AnswerJudge for Target {
    fn verdict(&self, text: &str, question: &Question<'_>) -> Result<Verdict, Invalid> {
        let located = question.reading.reader.read(text)?;
        let (point, rect) =
            if says_absent(&located, question) { (None, None) } else { question.place(&located)? };
        let iou = self.region().and_then(|region| region.iou(rect));
        let said = point.is_some() || rect.is_some();
        let mut verdict = Verdict { point, rect, iou, ..Verdict::yes_or_no(self.is_positive(), said) };
        if let (Some(target), true) = (self.region().map(Region::shape), said) {
            verdict.correct = point.is_some_and(|point| target.contains(point));
            verdict.lenient_correct =
                point.or(rect.map(|rect| rect.centre())).is_some_and(|point| target.contains(point));
            verdict.miss = (!verdict.correct)
                .then(|| point.map_or(Miss::FalseNegative, |point| miss(point, target, question)));
        }
        Ok(verdict)
    }

    fn is_right_leniently(&self, text: &str, question: &Question<'_>) -> bool {
        let Some(located) = question.reading.reader.read_leniently(text) else { return false };
        let Some(target) = self.region() else { return says_absent(&located, question) };
        let (point, rect) = question.reading.to_grid(&located, question.screen);
        let (point, rect) = question.on_screen(point, rect);
        point.or(rect.map(|rect| rect.centre())).is_some_and(|point| target.shape().contains(point))
    }
}

fn says_absent(located: &Located, question: &Question<'_>) -> bool {
    match located.point {
        Some([x, y]) => question.negative_point_is_absent && x < 0.0 && y < 0.0,
        None => located.rect.is_none(),
    }
}

fn miss(point: Point, target: Shape<'_>, question: &Question<'_>) -> Miss {
    let size = question.screen;
    let bounds = target.bounds();
    // An element that holds the target's centre is the target or its container, not another.
    if question.elements.iter().any(|element| element.contains(point) && !element.contains(bounds.centre())) {
        Miss::OtherElement
    } else if bounds.nearest(point).distance(point, size) <= NEAR * size.diagonal() {
        Miss::Near
    } else {
        Miss::FarOff
    }
}
