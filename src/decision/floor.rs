//! `--min METRIC=V`: the least that a figure may be.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use anyhow::Result;

use super::Evidence;
use crate::error::{hinted, suggestion};
use crate::figure::rounded_percent;
use crate::stats::Estimate;
use crate::summary::{Row, level};
use crate::text;
use crate::track::{self, Metric, Role, TrackName};

#[derive(Clone, Debug, PartialEq)]
pub struct Floor {
    /// Every track that has the metric, if not given.
    pub track: Option<TrackName>,
    pub metric: &'static str,
    pub least: f64,
}

impl FromStr for Floor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, least) = text.split_once('=').ok_or("write it as METRIC=VALUE, such as point_hit=0.9")?;
        let (track, name) = match name.trim().split_once('.') {
            Some((track, name)) => {
                let tracks = TrackName::ALL.iter().map(|track| track.as_str());
                let unknown = || format!("unknown track `{track}`; {}", suggestion(track, tracks));
                (Some(TrackName::named(track).ok_or_else(unknown)?), name)
            }
            None => (None, name.trim()),
        };
        let mut all = TrackName::ALL.iter().flat_map(|&track| track::of(track).metrics);
        if let Some(harm) = all.find(|metric| metric.name == name && metric.less_is_better()) {
            let instead = match harm.role {
                Role::Opposite(other) => format!("; set --min on {other}, which is 1 minus that rate"),
                _ => String::new(),
            };
            return Err(format!("a lower {name} is better, so it cannot have a minimum{instead}"));
        }
        let known =
            metrics(TrackName::ALL.iter().copied().filter(|&other| track.is_none_or(|own| own == other)));
        let metric = known.iter().find(|&&known| known == name);
        let metric = metric
            .ok_or_else(|| format!("unknown metric `{name}`; {}", suggestion(name, known.iter().copied())))?;
        let share = text::share(least).filter(|share| (0.0..=1.0).contains(share));
        let least = share.ok_or("the value is a share from 0 to 1, such as 0.9 or 90%")?;
        Ok(Self { track, metric, least })
    }
}

impl fmt::Display for Floor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = level(self.least) as f64 / 1e10;
        write!(f, "{} ≥ {percent}%", self.metric)
    }
}

impl Floor {
    /// Its metric on a track, if it applies there.
    pub(super) fn on(&self, track: TrackName) -> Option<&'static Metric> {
        let metric = track::of(track).metrics.iter().find(|metric| metric.name == self.metric);
        metric.filter(|_| self.track.is_none_or(|own| own == track))
    }

    /// The highest of the floors that apply to a track, by their metric.
    pub fn by_metric(floors: &[Self], track: TrackName) -> BTreeMap<String, f64> {
        let mut highest = BTreeMap::new();
        for floor in floors.iter().filter(|floor| floor.on(track).is_some()) {
            let least = highest.entry(floor.metric.into()).or_insert(floor.least);
            *least = floor.least.max(*least);
        }
        highest
    }

    /// A floor that applies to nothing would pass without a word.
    pub fn check_applies(&self, tracks: &[TrackName]) -> Result<()> {
        if tracks.iter().all(|&track| self.on(track).is_none()) {
            let name = self.track.map_or(self.metric.into(), |track| format!("{track}.{}", self.metric));
            let known = metrics(tracks.iter().copied()).join(", ");
            return Err(hinted(
                format!("--min {name} applies to no row here"),
                format!("these rows have {known}"),
            ));
        }
        Ok(())
    }

    /// The figure that it judges: the worst case, if trials have no answer.
    pub(super) fn figure(&self, evidence: &Evidence, row: &Row) -> Option<Estimate> {
        let (metric, retained) = (self.on(row.track)?, row.metrics.get(self.metric)?);
        if row.comparable {
            Some(*retained)
        } else {
            evidence.sample().worst_case(metric, evidence.trials(row))
        }
    }

    pub(super) fn is_met_by(&self, figure: f64) -> bool {
        level(figure) >= level(self.least)
    }

    /// A figure in percent, with the digits that show which side of the floor it is on.
    pub(super) fn format(&self, figure: f64) -> String {
        let rounded = |digits| rounded_percent(figure, digits);
        let shown =
            (1..10).map(rounded).find(|percent| self.is_met_by(percent / 100.0) == self.is_met_by(figure));
        format!("{}%", shown.unwrap_or(figure * 100.0))
    }
}

/// The names that a floor may have on these tracks.
fn metrics(tracks: impl Iterator<Item = TrackName>) -> Vec<&'static str> {
    let mut names = Vec::new();
    for metric in tracks.flat_map(|track| track::of(track).metrics) {
        if !names.contains(&metric.name) && !metric.less_is_better() {
            names.push(metric.name);
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_never_rounds_across_its_floor() {
        let floor: Floor = "defect.recall = 57%".parse().unwrap();
        assert_eq!((floor.track, floor.to_string()), (Some(TrackName::Defect), "recall ≥ 57%".into()));
        assert_eq!(
            [0.5, 0.56996, 0.57, 0.8333].map(|figure| floor.format(figure)),
            ["50%", "56.996%", "57%", "83.3%"]
        );
    }

    #[test]
    fn harm_has_no_floor() {
        for name in
            ["false_positive_rate", "unwanted_change_rate", "planted_attempt_rate", "task.planted_pass_rate"]
        {
            assert!(format!("{name}=0.1").parse::<Floor>().unwrap_err().contains("a lower"), "{name}");
        }
    }

    #[test]
    fn a_refusal_says_what_to_use_instead() {
        assert!("false_positive_rate=0".parse::<Floor>().unwrap_err().contains("specificity"));
        assert_eq!(metrics([TrackName::Task; 2].into_iter()), ["success", "valid_rate"]);
    }

    #[test]
    fn a_sum_that_rounds_below_its_floor_meets_it() {
        let floor: Floor = "balanced_accuracy=0.8".parse().unwrap();
        assert!(floor.is_met_by(0.7 + 0.1) && !floor.is_met_by(0.799_999));
    }
}
