//! `bench import`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, Resettable, TypedValueParser};

use super::capture::progress;
use super::output::warn;
use super::{Exit, Output};
use crate::error::some_of;
use crate::geometry::Convention;
use crate::import::{BoxForm, BoxUnits, FORMATS, Format, Imported, Job, Mapping, Starter, Written};
use crate::operations;
use crate::route::Recipe;
use crate::text::count;
use crate::track::TrackName;
use crate::track::reader::ReaderName;

const MOST_SKIPS_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  bench import screenspot-pro ScreenSpot-Pro --out corpus/pro
  bench import screenspot-pro,screenspot-v2,ui-vision --download --out corpora
  bench import table labels.csv --box bbox --box-form xywh --box-units pixels --out corpus/mine")]
pub struct Args {
    /// The format, or several benchmarks separated by commas
    #[arg(value_parser = ListOf(formats()))]
    format: std::vec::Vec<&'static Format>,
    /// Annotation files, or the benchmark's folder. For several benchmarks, give their folders or their
    /// parent folder
    #[arg(required_unless_present = "download", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Download the benchmark from the Hugging Face hub. Uses HF_TOKEN and HF_ENDPOINT if they are set
    #[arg(long)]
    download: bool,
    /// The branch, tag or commit to download [default: main]
    #[arg(long, requires = "download")]
    revision: Option<String>,
    /// The folder for the corpus
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The folder that contains the images [default: look near the annotations]
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    /// A JSON file of image sizes, {"a.png": [width, height]}, for importing without the images
    #[arg(long, value_name = "FILE")]
    sizes: Option<PathBuf>,
    /// What the four numbers of a box mean
    #[arg(long, value_name = "FORM")]
    box_form: Option<BoxForm>,
    /// The units of boxes and polygons
    #[arg(long, value_name = "UNITS")]
    box_units: Option<BoxUnits>,
    /// Skip faulty rows instead of failing. The report says how many were skipped
    #[arg(long)]
    skip_faulty: bool,
    /// Keep rows that have a box of zero size or an empty instruction. Benchmarks always keep them
    #[arg(long)]
    keep_degenerate: bool,
    /// Define your own defect category; may be repeated
    #[arg(long, value_name = "NAME=DEFINITION", value_parser = category)]
    category: Vec<(String, String)>,
    /// The corpus's name [default: the benchmark's, or the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Where the screens and labels come from
    #[arg(long)]
    source: Option<String>,
    /// The licence of the screens and labels
    #[arg(long, alias = "license")]
    licence: Option<String>,
    /// Who made the labels
    #[arg(long)]
    credit: Option<String>,
    #[command(flatten)]
    columns: ColumnArgs,
    #[command(flatten)]
    model: ModelArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Columns of a table")]
struct ColumnArgs {
    /// The track of every row [default: the `track` column, or inferred from the other columns]
    #[arg(long)]
    track: Option<TrackName>,
    /// The case's id [default: `id`, or else the file's name and the row]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The image's path, or the image itself in a Parquet file
    #[arg(long, value_name = "COLUMN")]
    image: Option<String>,
    /// What to look for, or the claim to check
    #[arg(long, value_name = "COLUMN")]
    instruction: Option<String>,
    /// The box: one column of four numbers, or four columns
    #[arg(long = "box", value_name = "COLUMNS", value_delimiter = ',')]
    rect: Vec<String>,
    /// The corners of a polygon
    #[arg(long, value_name = "COLUMN")]
    polygon: Option<String>,
    /// Whether the element is on the screen
    #[arg(long, value_name = "COLUMN")]
    present: Option<String>,
    /// Whether the claim is true: true or false, PASS or FAIL
    #[arg(long, value_name = "COLUMN")]
    holds: Option<String>,
    /// The defect's category; empty for a clean screen
    #[arg(long, value_name = "COLUMN")]
    defect: Option<String>,
    /// The group that confidence intervals are clustered by [default: the image]
    #[arg(long, value_name = "COLUMN")]
    scene: Option<String>,
    /// The image's size: one column, or width and height
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    size: Vec<String>,
    /// Columns to keep as tags [default: every other column with few values]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    tag: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "An edition to run")]
struct ModelArgs {
    /// Also write DIR/edition.toml, which runs this model on the corpus
    #[arg(long, requires = "base_url")]
    model: Option<String>,
    /// The model's OpenAI-compatible endpoint, such as http://127.0.0.1:8000/v1
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<url::Url>,
    /// The environment variable that holds the endpoint's API key
    #[arg(long, value_name = "NAME", requires = "model")]
    api_key_env: Option<String>,
    /// The model's family, which sets the prompt, answer format, coordinates, image size and temperature
    #[arg(long, requires = "model", conflicts_with = "reader", value_parser = PossibleValuesParser::new(Recipe::names()))]
    recipe: Option<String>,
    /// The format of the model's answers
    #[arg(long, requires = "model")]
    reader: Option<ReaderName>,
    /// The model's coordinate convention
    #[arg(long, requires = "model")]
    coordinates: Option<Convention>,
}

fn formats() -> impl TypedValueParser<Value = &'static Format> {
    let names = FORMATS
        .iter()
        .map(|format| PossibleValue::new(format.name).help(Resettable::from(format.help.map(Into::into))));
    PossibleValuesParser::new(names)
        .try_map(|name| FORMATS.iter().find(|format| format.name == name).ok_or("unknown"))
}

/// One argument that lists values with commas. clap's own delimiter would let it take the paths too.
#[derive(Clone)]
struct ListOf<P>(P);

impl<P: TypedValueParser> TypedValueParser for ListOf<P> {
    type Value = Vec<P::Value>;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Self::Value, clap::Error> {
        value
            .to_string_lossy()
            .split(',')
            .map(|item| self.0.parse_ref(command, arg, item.trim().as_ref()))
            .collect()
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        self.0.possible_values()
    }
}

fn category(written: &str) -> Result<(String, String), &'static str> {
    let parts = written.split_once('=').map(|(name, definition)| (name.trim(), definition.trim()));
    match parts {
        Some((name, definition)) if !name.is_empty() && !definition.is_empty() => {
            Ok((name.into(), definition.into()))
        }
        _ => Err("write it as NAME=DEFINITION"),
    }
}

impl Args {
    pub fn job(self) -> Job {
        let ColumnArgs {
            track,
            id,
            image,
            instruction,
            rect,
            polygon,
            present,
            holds,
            defect,
            scene,
            size,
            tag,
        } = self.columns;
        let ModelArgs { model, base_url, api_key_env, recipe, reader, coordinates } = self.model;
        Job {
            format: self.format[0],
            paths: self.paths,
            out: self.out,
            images: self.images,
            sizes: self.sizes,
            box_form: self.box_form,
            box_units: self.box_units,
            skip_faulty: self.skip_faulty,
            keep_degenerate: self.keep_degenerate,
            revision: self.revision,
            category: self.category,
            name: self.name,
            source: self.source,
            licence: self.licence,
            credit: self.credit,
            mapping: Mapping {
                track,
                id,
                image,
                instruction,
                rect,
                polygon,
                present,
                holds,
                defect,
                scene,
                size,
                tag,
            },
            starter: Starter { model, base_url, api_key_env, recipe, reader, coordinates },
        }
    }
}

pub fn run(args: Args, output: Output) -> Result<Exit> {
    let (formats, download) = (args.format.clone(), args.download);
    let (job, mut corpora, mut lines) = (args.job(), Vec::new(), Vec::new());
    let meter: operations::import::Meter = &|unit| Ok(Box::new(progress(unit)?));
    let edition = operations::import::run(&job, &formats, download, meter, |imported, dir| {
        warn_of(&imported, &if formats.len() > 1 { format!("{}: ", imported.name) } else { String::new() });
        lines.push(describe(&imported, &dir));
        corpora.push((imported, dir));
    })?;
    job.starter.warning().iter().for_each(|warning| warn(warning));
    let dir = corpora.iter().find(|(imported, _)| imported.without_image > 0).map(|(_, dir)| dir);
    let (lacks_images, dir) = (dir.is_some(), dir.unwrap_or(&job.out).display());
    let next = match &edition {
        _ if lacks_images => format!("bench score --corpus {dir} --predictions FILE --name RUN"),
        Some(Written::Ready(file)) => format!("bench run --edition {}", file.display()),
        Some(Written::Kept(file)) => {
            warn(&format!("{} is left as it is; delete it if you want a new one", file.display()));
            format!("bench run --edition {}", file.display())
        }
        None if formats.len() > 1 => {
            "name these folders as an edition's corpora, or import with --model and --base-url to get one"
                .into()
        }
        None => {
            format!("name {dir} as an edition's corpus, or import with --model and --base-url to get one")
        }
    };
    let corpora: Vec<&Imported> = corpora.iter().map(|(imported, _)| imported).collect();
    let text = || format!("{}\nNext: {next}", lines.join("\n"));
    match formats.len() {
        1 => output.result(&corpora[0], text),
        _ => output.result(&serde_json::json!({"corpora": corpora}), text),
    }?;
    Ok(Exit::Done)
}

fn warn_of(imported: &Imported, prefix: &str) {
    let warn = |message: &str| warn(&format!("{prefix}{message}"));
    imported.skipped.iter().take(MOST_SKIPS_SHOWN).for_each(|fault| warn(&format!("skipped {fault}")));
    if imported.skipped.len() > MOST_SKIPS_SHOWN {
        warn(&format!("skipped {} more; corpus.json lists all", imported.skipped.len() - MOST_SKIPS_SHOWN));
    }
    imported.warnings.iter().for_each(|warning| warn(warning));
    if imported.without_image > 0 {
        let screens = count(imported.without_image, "screen");
        warn(&format!("no image was found for {screens}; a run needs them, so name them with --images"));
    }
}

fn describe(imported: &Imported, dir: &Path) -> String {
    let (cases, screens) = (count(imported.cases, "case"), count(imported.screens, "screen"));
    let mut text = format!("Imported {}: {cases} on {screens}, in {}.", imported.name, dir.display());
    if !imported.skipped.is_empty() {
        text += &format!(" Skipped {}.", count(imported.skipped.len(), "faulty row"));
    }
    if !imported.tags.is_empty() {
        text += &format!("\nTags: {}", some_of(&Vec::from_iter(&imported.tags), 20));
    }
    text
}
