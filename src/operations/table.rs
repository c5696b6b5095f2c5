//! Scores by benchmark, by swept setting and by tag, over one or more runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use crate::error::{hinted, unknown};
use crate::score::Scored;
use crate::summary::table::{self, Axes, CORPUS, Repeated, Table};
use crate::summary::{Sample, Summary, breakdown};
use crate::track::{self, TrackName};

pub struct TableRequest {
    /// What makes the columns: `corpus`, swept settings and tags.
    pub by: Vec<String>,
    pub track: Option<TrackName>,
    /// Each track's primary metric, if there is none.
    pub metrics: Vec<String>,
}

type TagsByTrack = BTreeMap<TrackName, BTreeSet<String>>;

impl TableRequest {
    /// The tables, and each run's summary for what a reader should know.
    pub fn tables(&self, dirs: &[PathBuf]) -> Result<(Vec<Table>, Vec<Summary>)> {
        let mut runs: Vec<Scored> = Vec::new();
        for dir in dirs {
            let scored = Scored::open(dir)?;
            if runs.iter().all(|other| other.run.info != scored.run.info) {
                runs.push(scored);
            }
        }
        let tags = self.tags(&runs);
        let axes = self.axes(&runs, &tags)?;
        self.check_metrics(&tags)?;
        let summaries: Vec<Summary> = runs.iter().map(Summary::of).collect();
        let sources = table::sources(&runs.iter().zip(&summaries).collect::<Vec<_>>());
        let mut tables = Vec::new();
        for (&track, _) in tags.iter().filter(|(_, known)| axes.tags.iter().all(|tag| known.contains(tag))) {
            let metrics = track::of(track).metrics;
            let named =
                self.metrics.iter().filter_map(|name| metrics.iter().find(|metric| metric.name == name));
            let chosen: Vec<_> = named.chain(metrics.first().filter(|_| self.metrics.is_empty())).collect();
            tables.extend(table::tables(&sources, track, &chosen, &axes, Repeated::Each));
        }
        if tables.is_empty() {
            return Err(hinted(
                "no track of the run has all of these metrics and tags",
                "leave out --track, --metric or a tag",
            ));
        }
        Ok((tables, summaries))
    }

    fn tags(&self, runs: &[Scored]) -> TagsByTrack {
        let mut tags = TagsByTrack::new();
        for scored in runs {
            let sample = Sample::new(scored);
            for row in scored.rows.iter().filter(|row| self.track.is_none_or(|track| track == row.track)) {
                tags.entry(row.track)
                    .or_insert_with(|| ["scene".into()].into())
                    .extend(breakdown::tags(&sample, row));
            }
        }
        tags
    }

    fn axes(&self, runs: &[Scored], tags: &TagsByTrack) -> Result<Axes> {
        let all_tags: BTreeSet<&str> = tags.values().flatten().map(String::as_str).collect();
        let routes = runs.iter().flat_map(|scored| &scored.run.info.routes);
        let swept = routes.flat_map(|route| &route.settings.swept).flat_map(|swept| &swept.settings);
        let settings: BTreeSet<&str> = swept.map(|(key, _)| key.as_str()).collect();
        // If the only corpus has a tag named `corpus`, that tag is meant.
        let is_one_corpus =
            runs.iter().all(|it| it.run.corpus.manifest.name == runs[0].run.corpus.manifest.name);
        let mut axes = Axes::default();
        for name in &self.by {
            if axes.settings.contains(name) || axes.tags.contains(name) {
                continue;
            }
            if name == CORPUS && !(is_one_corpus && all_tags.contains(CORPUS)) {
                axes.by_corpus = true;
            } else if settings.contains(name.as_str()) {
                axes.settings.push(name.clone());
            } else if tags.is_empty() || all_tags.contains(name.as_str()) {
                axes.tags.push(name.clone());
            } else {
                let what = if settings.is_empty() { "tag" } else { "tag or swept setting" };
                return Err(unknown(what, name, all_tags.into_iter().chain(settings).chain([CORPUS])));
            }
        }
        Ok(axes)
    }

    fn check_metrics(&self, tags: &TagsByTrack) -> Result<()> {
        let known: BTreeSet<&str> =
            tags.keys().flat_map(|&name| track::of(name).metrics).map(|metric| metric.name).collect();
        match self.metrics.iter().find(|name| !tags.is_empty() && !known.contains(name.as_str())) {
            Some(name) if name.starts_with("cost") => {
                Err(hinted(format!("{name} is not a metric"), "add --cost for a column of costs"))
            }
            Some(name) => Err(unknown("metric", name, known)),
            None => Ok(()),
        }
    }
}
