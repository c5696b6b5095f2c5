//! `bench run --decide`: its flags and its exit code.

use super::Exit;
use crate::decision::Floor;
use crate::money::Usd;
use crate::operations::race::Goal;
use crate::race::Outcome;
use crate::text::share;

const MARGIN: f64 = 0.05;

#[derive(clap::Args)]
#[command(next_help_heading = "A race")]
pub struct RaceArgs {
    /// Stop as soon as it is clear which is the cheapest model that meets the requirements below
    #[arg(long, conflicts_with_all = ["shard", "batch"])]
    decide: bool,
    /// Require the model to be shown to score at least V on this metric; may be repeated
    /// [default: it must be within --margin of the best]
    #[arg(long = "min", value_name = "METRIC=V", requires = "decide")]
    floors: Vec<Floor>,
    /// The maximum cost per 1,000 cases
    #[arg(long, value_name = "USD", requires = "decide")]
    max_cost: Option<Usd>,
    /// The maximum mean latency
    #[arg(long, value_name = "SECONDS", value_parser = super::pick::seconds, requires = "decide")]
    max_latency: Option<f64>,
    /// How far the chosen model may be behind the best. With --min, a cheaper model may be missed
    /// if it beats the minimum by less than this [default: 5%]
    #[arg(long, value_name = "SHARE", value_parser = margin, requires = "decide")]
    margin: Option<f64>,
}

fn margin(text: &str) -> Result<f64, &'static str> {
    share(text)
        .filter(|share| (0.0..=0.5).contains(share))
        .ok_or("give a share from 0 to 0.5, such as 0.05 or 5%")
}

impl RaceArgs {
    pub fn goal(self) -> Option<Goal> {
        let Self { decide, floors, max_cost, max_latency, margin } = self;
        decide.then(|| Goal {
            floors,
            max_cost,
            max_latency_s: max_latency,
            margin: margin.unwrap_or(MARGIN),
        })
    }
}

pub fn exit(outcomes: &[Outcome]) -> Exit {
    if outcomes.iter().any(|outcome| !outcome.settled) {
        Exit::Incomplete
    } else if outcomes.iter().any(|outcome| outcome.pick.is_none()) {
        Exit::Failed
    } else {
        Exit::Done
    }
}
