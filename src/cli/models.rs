//! `bench models`.

use anyhow::Result;

use super::output::table;
use super::{Exit, Output};
use crate::figure;
use crate::money::Price;
use crate::operations::models::{Model, models};
use crate::route::{Keys, address};

/// List known models, their prices and the keys they need
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bench models\n  bench models anthropic haiku")]
pub struct Args {
    /// List only the models whose names contain all these words
    #[arg(value_name = "TEXT")]
    words: Vec<String>,
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let models = models(&args.words.join(" "), &Keys::load(&[]));
    output.result(&models, || {
        let any = "A model that is not listed runs too: bench run --route PROVIDER/MODEL";
        if models.is_empty() {
            let providers = address::HOMES.each_ref().map(|home| home.name).join(", ");
            return format!("No known model has that in its name.\n{any}\nThe providers are {providers}.");
        }
        let table = table(&["Model", "Key", "Input", "Output", "As of"], 2, models.iter().map(line));
        format!("{table}\n\nPrices are USD per million tokens; --json gives the source of each.\n{any}")
    })?;
    Ok(Exit::Done)
}

fn line(model: &Model) -> Vec<String> {
    let key = match (model.api_key_env, model.key_is_set) {
        (Some(variable), Some(true)) => format!("{variable} is set"),
        (Some(variable), _) => format!("needs {variable}"),
        (None, _) => "none needed".into(),
    };
    let of_price = |cell: fn(&Price) -> String| figure::or_unknown(model.price.as_ref().map(cell));
    vec![
        model.route.clone(),
        key,
        of_price(|price| price.input.rounded()),
        of_price(|price| price.output.rounded()),
        of_price(|price| price.as_of.map(|day| day.0.to_string()).unwrap_or_default()),
    ]
}
