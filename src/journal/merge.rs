//! Joins the shards of a run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{
    BatchStage, CORPUS_DIR, JOURNAL_FILE, LockedFolder, PlannedRow, RUN_FILE, ReadAs, Record, RouteInfo, Run,
    reader,
};
use crate::browsing::trace::SCREENS_DIR;
use crate::corpus::Store;
use crate::digest::Digest;
use crate::error::hinted;
use crate::schedule::Shard;
use crate::{files, text};

/// Gives `out`, and the shards that were not among those named, as `I/N`.
/// Answers that `out` already holds are kept, so merging again as shards come in is safe.
pub fn merge(shards: &[PathBuf], out: &Path) -> Result<(LockedFolder, Vec<String>)> {
    let (first, others) = shards.split_first().context("no shard was named")?;
    let mut run = open_whole(first)?;
    let split = run.info.shard;
    let mut present: BTreeSet<u32> = split.iter().map(|shard| shard.index).collect();
    let mut prompts = read_prompts(&run)?;
    for dir in others {
        let shard = open_whole(dir)?;
        if let Some(what) = difference(&run, &shard) {
            return Err(hinted(
                format!(
                    "{} and {} are not shards of one edition: they differ in {what}",
                    first.display(),
                    dir.display()
                ),
                "run every shard with the same edition, corpus and flags; only the I in --shard I/N may differ",
            ));
        }
        present.extend(shard.info.shard.map(|shard| shard.index));
        prompts.extend(read_prompts(&shard)?);
        absorb(&mut run, shard);
    }
    let is_out = |dir: &PathBuf| {
        dir.canonicalize().ok().is_some_and(|dir| out.canonicalize().is_ok_and(|out| out == dir))
    };
    if shards.iter().any(is_out) {
        return Err(hinted(format!("{} is one of the shards", out.display()), "merge into another folder"));
    }
    let folder = LockedFolder::open(out)?;
    // The joined journal is vouched for only as far as the one that it continues.
    run.info.hashes.remove(JOURNAL_FILE);
    run.info.journal_start = None;
    if out.join(RUN_FILE).exists() {
        let mut earlier = Run::open(out)?;
        if let Some(what) = difference(&run, &earlier) {
            return Err(hinted(
                format!("{} holds another run, which differs in {what}", out.display()),
                "merge into another folder",
            ));
        }
        folder.unseal(&mut earlier.info)?;
        folder.store_info(&earlier.info)?;
        run.info.inherit_journal(&earlier.info);
        prompts.extend(read_prompts(&earlier)?);
        absorb(&mut run, earlier);
    }

    join_journals(shards, out)?;
    shards.iter().try_for_each(|shard| link_screenshots(shard, out))?;
    run.corpus.store = Store::folder(&first.join(CORPUS_DIR))?;
    run.dir = out.into();
    run.info.name = out.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into();
    run.info.shard = None;
    run.info.not_run.retain(|absent| run.info.routes.iter().all(|route| route.name != absent.route));
    folder.store(&mut run, &prompts)?;
    folder.seal(&mut run.info)?;
    let count = split.map_or(0, |shard| shard.count.min(Shard::MAX_COUNT));
    let missing =
        (1..=count).filter(|index| !present.contains(index)).map(|index| format!("{index}/{count}"));
    Ok((folder, missing.collect()))
}

/// Those of tasks' steps. They are named by their hash, so no two clash.
fn link_screenshots(shard: &Path, out: &Path) -> Result<()> {
    for entry in std::fs::read_dir(shard.join(SCREENS_DIR)).into_iter().flatten() {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            files::link(&entry.path(), &out.join(SCREENS_DIR).join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// The merged run gets new hashes, which must not vouch for a shard that was damaged on its way.
fn open_whole(dir: &Path) -> Result<Run> {
    let run = Run::open(dir)?;
    match run.info.altered_files(dir).first().map(|path| dir.join(path)) {
        Some(path) => {
            Err(hinted(format!("{} was altered or cut short", path.display()), "copy the shard again"))
        }
        None => Ok(run),
    }
}

fn read_prompts(run: &Run) -> Result<BTreeMap<String, String>> {
    let paths = run.info.hashes.keys().filter(|path| path.starts_with("prompts/") && files::is_inside(path));
    paths.map(|path| Ok((path.clone(), text::read(&run.dir.join(path))?))).collect()
}

fn rows_of<'a>(run: &'a Run, name: &'a str) -> impl Iterator<Item = &'a PlannedRow> {
    run.rows.iter().filter(move |row| run.info.routes[row.route].name == name)
}

/// The first thing that tells two runs' editions apart.
fn difference(a: &Run, b: &Run) -> Option<String> {
    let names = |run: &Run| -> BTreeSet<String> {
        let asked = run.info.routes.iter().map(|route| route.name.clone());
        asked.chain(run.info.not_run.iter().map(|absent| absent.route.clone())).collect()
    };
    let split = a.info.shard.zip(b.info.shard).is_some_and(|(a, b)| a.count != b.count);
    let general = [
        ("their cases", a.corpus.cases != b.corpus.cases),
        ("their screens", a.corpus.manifest.screens != b.corpus.manifest.screens),
        ("their routes", names(a) != names(b)),
        ("`repeats`", a.info.repeats != b.info.repeats),
        ("`allow_failed`", a.info.allow_failed != b.info.allow_failed),
        ("the number of shards", split),
    ];
    if let Some((what, _)) = general.iter().find(|(_, differs)| *differs) {
        return Some((*what).into());
    }
    let differs = |route: &&RouteInfo| {
        let Some(other) = b.info.routes.iter().find(|other| other.name == route.name) else { return false };
        let requests = |run| rows_of(run, &route.name).map(|row| &row.requests);
        let scoring = |route: &RouteInfo| {
            let settings = route.settings.clone();
            let reading = (ReadAs::of(&settings), route.read_as.clone());
            (settings.billed.price, settings.read.served_as, settings.read.upstream, reading)
        };
        !requests(a).eq(requests(b)) || scoring(route) != scoring(other)
    };
    a.info
        .routes
        .iter()
        .find(differs)
        .map(|route| format!("the model, prompt, price or settings of the route `{}`", route.name))
}

/// Takes in what only `shard` knows.
fn absorb(run: &mut Run, shard: Run) {
    run.info.started = run.info.started.min(shard.info.started);
    run.info.updated = run.info.updated.max(shard.info.updated);
    run.info.fair_order &= shard.info.fair_order;
    let notes: Vec<String> =
        shard.info.notes.iter().filter(|note| !run.info.notes.contains(note)).cloned().collect();
    run.info.notes.extend(notes);
    if let Some(unhashed) = &mut run.info.unhashed {
        unhashed.extend(shard.info.unhashed.clone().unwrap_or_default());
    }
    for route in &shard.info.routes {
        if let Some(known) = run.info.routes.iter_mut().find(|known| known.name == route.name) {
            known.served_models.extend(route.served_models.iter().cloned());
            known.served_upstreams.extend(route.served_upstreams.iter().cloned());
            known.servers.extend(route.servers.iter().cloned());
            known.turned_away_until = known.turned_away_until.max(route.turned_away_until);
        } else {
            // The runs before this one lacked the route's key.
            let index = run.info.routes.len();
            run.rows
                .extend(rows_of(&shard, &route.name).map(|row| PlannedRow { route: index, ..row.clone() }));
            run.info.routes.push(route.clone());
        }
    }
}

/// A line that two journals share is one event, seen through a copy, and is billed once.
fn join_journals(shards: &[PathBuf], out: &Path) -> Result<()> {
    let target = out.join(JOURNAL_FILE);
    let mut seen = HashSet::new();
    files::write_with(&target, |joined| {
        for path in std::iter::once(target.clone()).chain(shards.iter().map(|dir| dir.join(JOURNAL_FILE))) {
            let mut intents = HashMap::new();
            reader::each(&path, |trial, record, line, _| {
                let event = Digest::of(line);
                // All withdrawals of a trial read alike, so each is known by what it withdraws.
                let withdrawn = match record {
                    Record::Batch(BatchStage::Intended(_)) => intents.insert(trial.key(), event).and(None),
                    Record::Batch(BatchStage::Withdrawn) => intents.get(&trial.key()).copied(),
                    _ => None,
                };
                if seen.insert((event, withdrawn)) {
                    joined.write_all(line)?;
                    joined.write_all(b"\n")?;
                }
                Ok(())
            })?;
        }
        // It replaces a journal that may hold the only copy of some answers.
        joined.flush()?;
        Ok(joined.get_ref().sync_data()?)
    })
}
