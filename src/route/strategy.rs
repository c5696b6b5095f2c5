//! The keys by which a route asks more than once, and the routes that answer its steps.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Route;
use crate::error::about_key;

/// Crops around the last answer, enlarges, and asks again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { crop = 0.5, steps = 1 }")]
pub struct Zoom {
    /// The share of each side that a step keeps.
    pub crop: f64,
    /// How many crops follow the whole screen.
    pub steps: u32,
}

impl Default for Zoom {
    fn default() -> Self {
        Self { crop: 0.5, steps: 1 }
    }
}

/// Asks several times, and takes the answer on which most agree.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { samples = 5 }")]
pub struct Vote {
    pub samples: u32,
    /// Points agree if they are this close, as a share of the screen's diagonal.
    pub within: f64,
}

impl Default for Vote {
    fn default() -> Self {
        Self { samples: 5, within: 0.02 }
    }
}

/// Asks cheap routes, and a dear one only where they disagree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as { ask = [\"a\", \"b\"], otherwise = \"c\" }")]
pub struct Cascade {
    /// If all agree, the first one's answer stands.
    pub ask: Vec<String>,
    pub otherwise: String,
    /// Points agree if they are this close, as a share of the screen's diagonal. 0.005 if not given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<f64>,
}

impl Cascade {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.ask.iter().chain([&self.otherwise])
    }
}

impl Route {
    /// Whether all its answers come from one model, unlike a baseline's or a cascade's.
    pub fn is_one_model(&self) -> bool {
        self.baseline.is_none() && self.cascade.is_none()
    }

    pub fn has_strategy(&self) -> bool {
        self.zoom.is_some() || self.vote.is_some() || self.cascade.is_some()
    }

    /// The same model, asked once.
    pub fn asked_once(&self) -> Self {
        Self {
            zoom: None,
            vote: None,
            members: Vec::new(),
            extends: None,
            label: None,
            swept: None,
            ..self.clone()
        }
    }

    /// The routes that send its requests, each with the name that the journal has them under.
    pub fn leaves<'a>(&'a self, name: &'a str) -> Vec<(&'a str, &'a Self)> {
        if self.members.is_empty() {
            return vec![(name, self)];
        }
        self.members.iter().flat_map(|(name, member)| member.leaves(name)).collect()
    }

    /// Whether both would send the same request about a screen.
    pub fn asks_like(&self, other: &Self) -> bool {
        let shape = |route: &Self| (route.without_secrets().sent, route.convention(), route.read.resize);
        shape(self) == shape(other)
    }

    pub fn check_strategy(&self) -> Result<()> {
        let (zoom, vote) = (self.zoom.unwrap_or_default(), self.vote.unwrap_or_default());
        let is_share = |share: f64| (0.0..=1.0).contains(&share);
        let within = self.cascade.as_ref().and_then(|cascade| cascade.within);
        for (key, part, range, holds) in [
            ("zoom", "crop", "above 0 and below 1, such as 0.5", zoom.crop > 0.0 && zoom.crop < 1.0),
            ("zoom", "steps", "from 1 to 8", (1..=8).contains(&zoom.steps)),
            ("vote", "samples", "from 2 to 128", (2..=128).contains(&vote.samples)),
            ("vote", "within", "from 0 to 1, such as 0.02", is_share(vote.within)),
            ("cascade", "within", "from 0 to 1, such as 0.005", within.is_none_or(is_share)),
        ] {
            if !holds {
                return Err(about_key(
                    key,
                    format!("`{key}.{part}` is out of range"),
                    format!("it must be {range}"),
                ));
            }
        }
        if self.baseline.is_some() && self.has_strategy() {
            let remedy = "give `zoom` or `vote` to a model's route; a cascade can name a baseline in `ask`";
            return Err(about_key("baseline", "a baseline has no strategy", remedy));
        }
        let Some(cascade) = &self.cascade else { return Ok(()) };
        let names: Vec<&String> = cascade.names().collect();
        let twice = names.iter().enumerate().find(|(index, name)| names[..*index].contains(name));
        let plain = Self::default();
        let has_model = (&self.sent, &self.read, &self.billed) != (&plain.sent, &plain.read, &plain.billed);
        let (cause, remedy) = match twice {
            _ if has_model || self.zoom.is_some() || self.vote.is_some() => (
                "a cascade has no model, price, reader, `zoom` or `vote` of its own".into(),
                "set those on the routes that it names",
            ),
            _ if !(2..=16).contains(&cascade.ask.len()) => (
                "`cascade.ask` must name from 2 to 16 routes".into(),
                "name the cheap routes whose answers are compared",
            ),
            Some((_, name)) => (
                format!("the cascade names `{name}` twice"),
                "name each route once; `vote` asks one route several times",
            ),
            None => return Ok(()),
        };
        Err(about_key("cascade", cause, remedy))
    }
}
