//! The arguments that `run`, `plan` and `doctor` share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use anyhow::Result;

use super::interrupt::until_interrupted;
use super::output::{note, warn};
use crate::capture;
use crate::edition::{Edition, Named, Selection};
use crate::money::{Price, Usd};
use crate::operations::{Choices, Experiment};
use crate::route::Keys;
use crate::schedule::Shard;
use crate::track::TrackName;

#[derive(clap::Args)]
pub struct RouteArgs {
    /// The edition: a TOML file, or the name of a built-in one [default: pilot]
    #[arg(long, value_name = "NAME_OR_FILE")]
    edition: Option<String>,
    /// Use only this route of the edition, or any model as PROVIDER/MODEL; may be repeated
    #[arg(long = "route", value_name = "R")]
    pub routes: Vec<String>,
    /// The price of the model given with --route, in USD per million input and output tokens
    #[arg(long, value_name = "IN/OUT", value_parser = price)]
    price: Option<Price>,
    /// Allow a provider's API key to be sent to this host, such as a proxy; may be repeated
    #[arg(long = "allow-host", value_name = "HOST", display_order = 800)]
    allowed_hosts: Vec<String>,
    /// Allow routes to start the programs in their `command`
    #[arg(long, display_order = 801)]
    allow_command: bool,
}

impl RouteArgs {
    pub fn edition(&self) -> Result<Edition> {
        let named = Named { routes: self.routes.clone(), price: self.price.clone(), ..Named::default() };
        let edition = Edition::load(self.edition.as_deref().unwrap_or("pilot"), &named, &self.keys())?;
        edition.unlisted_warning().inspect(|warning| warn(warning));
        Ok(edition)
    }

    pub fn keys(&self) -> Keys {
        let mut keys = Keys::load(&self.allowed_hosts);
        keys.allows_commands = self.allow_command;
        keys
    }
}

#[derive(clap::Args)]
pub struct ExperimentArgs {
    #[command(flatten)]
    route_args: RouteArgs,
    /// The name of the run or suite [default: the edition's name]
    #[arg(long, value_name = "RUN")]
    name: Option<String>,
    /// The folder in which to write results/RUN and reports/RUN [default: .]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Use only this track; may be repeated
    #[arg(long = "track", value_name = "T")]
    tracks: Vec<TrackName>,
    /// Use only cases with this tag; may be repeated
    #[arg(long = "tag", value_name = "K=V", value_parser = tag)]
    tags: Vec<(String, String)>,
    /// Use only N cases per track. The sample is the same each time, and balances yes and no
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Ask each case this many times
    #[arg(long, value_name = "N")]
    repeats: Option<NonZeroU32>,
    /// A hard cap on the total cost of the run or suite, including what it has already spent
    #[arg(long, value_name = "USD")]
    budget: Option<Usd>,
    /// Run only part I of N, with 1/N of the budget and the rate limits
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Ask failed trials again
    #[arg(long)]
    retry_failed: bool,
    /// Use the batch APIs of OpenAI, Anthropic and Google, which cost half as much and take up to a day
    #[arg(long)]
    batch: bool,
}

pub fn price(text: &str) -> Result<Price, String> {
    let (input, output) = text.split_once('/').ok_or("write INPUT/OUTPUT, such as 0.10/0.50")?;
    Ok(Price { input: input.parse()?, output: output.parse()?, ..Price::default() })
}

fn tag(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, such as platform=mobile")?;
    Ok((key.trim().into(), value.trim().into()))
}

impl ExperimentArgs {
    /// One for each corpus. `None` if generating a corpus was interrupted.
    pub fn load(&self) -> Result<Option<Vec<Experiment>>> {
        let choices = Choices {
            name: self.name.clone(),
            out: self.out.clone().unwrap_or_default(),
            selection: Selection {
                routes: self.route_args.routes.clone(),
                kept: Vec::new(),
                tracks: self.tracks.clone(),
                kept_tracks: Vec::new(),
                tags: self.tags.clone(),
                limit: self.limit.map(usize::from),
                shard: self.shard,
            },
            repeats: self.repeats,
            budget: self.budget,
            retry_failed: self.retry_failed,
            batch: self.batch,
            names_edition: self.route_args.edition.is_some(),
        };
        Experiment::load(self.route_args.edition()?, self.route_args.keys(), choices, &warn, |recipe, dir| {
            note(&format!("Generating the corpus into {}, once.", dir.display()));
            let progress = super::capture::progress("scenes")?;
            Ok(until_interrupted(capture::generate(recipe, dir, &progress))?.is_some())
        })
    }
}
