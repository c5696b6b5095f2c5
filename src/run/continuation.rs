//! What a command takes over from the run that it continues.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use crate::corpus::{CASES_FILE, Corpus};
use crate::digest::Digest;
use crate::edition::Edition;
use crate::error::{hinted, some_of};
use crate::files;
use crate::journal::{CORPUS_DIR, Correction, History, ReadAs, RouteInfo, Run, RunInfo, Unhashed};
use crate::track::Case;
use crate::track::reader::ReaderName;

/// Gives the warnings that the user should see.
pub(super) fn take_over(run: &mut Run, earlier: RunInfo) -> Result<Vec<String>> {
    if let Some((before, _)) = earlier.shard.zip(run.info.shard).filter(|(before, now)| before != now) {
        return Err(hinted(
            format!("{} holds shard {before}", run.dir.display()),
            "give each shard its own --name, or none",
        ));
    }
    if let (Some(suite), None) = (&earlier.suite, &run.info.suite) {
        return Err(hinted(
            format!("{} is a run of the suite `{}`, and shares its budget", run.dir.display(), suite.name),
            "continue it with the suite's edition, in which `corpora` may name this corpus alone; or give another --name",
        ));
    }
    let info = &mut run.info;
    (info.started, info.updated) = (earlier.started, earlier.updated);
    (info.fair_order, info.races) = (earlier.fair_order, earlier.races.clone());
    // A cap holds for the whole run, also when a later command forgets to repeat it.
    if !info.budget_is_from_flag && (earlier.budget_is_from_flag || info.budget_usd.is_none()) {
        (info.budget_usd, info.budget_is_from_flag) = (earlier.budget_usd, earlier.budget_is_from_flag);
    }
    for route in &mut info.routes {
        if let Some(before) = earlier.routes.iter().find(|before| before.name == route.name) {
            take_over_route(route, before);
        }
    }
    (info.corrections, info.notes) = (earlier.corrections.clone(), earlier.notes.clone());

    info.inherit_journal(&earlier);
    Ok(Vec::from_iter(compare_truth(run, &earlier)))
}

/// What the earlier run's hashes lack, by route. Where its `run.json` hides a header, nothing shows
/// that the value has changed, so the answers stand.
pub(super) fn unhashed(earlier: Option<&RunInfo>, edition: &Edition) -> BTreeMap<String, Unhashed> {
    let Some(earlier) = earlier else { return BTreeMap::new() };
    let of_route = |stored: &RouteInfo| {
        let mut settings = stored.settings.clone();
        edition
            .routes
            .iter()
            .filter(|(name, _)| *name == stored.name)
            .for_each(|(_, now)| settings.reveal(now));
        Some((stored.name.clone(), Unhashed::of(&settings)))
            .filter(|(_, unhashed)| *unhashed != Unhashed::default())
    };
    earlier.unhashed.clone().unwrap_or_else(|| earlier.routes.iter().filter_map(of_route).collect())
}

/// Says what a changed price does to the requests that are paid for.
pub(super) fn repricing(earlier: &RunInfo, edition: &Edition, history: &History) -> Vec<String> {
    let of_route = |before: &RouteInfo| {
        let mut senders = edition.routes.iter().flat_map(|(name, route)| route.leaves(name));
        let (name, route) = senders.find(|(name, _)| *name == before.name)?;
        let has_changed = route.billed.price != before.settings.billed.price;
        let (then, now, last) =
            has_changed.then(|| history.repriced(name, route)).filter(|(then, now, _)| then != now)?;
        Some(format!(
            "{name}: its price has changed, so requests that cost {} when they were sent now cost {}. The tables \
             show the new sum, and the budget counts the larger one.\n  hint: if the provider has changed its price, \
             keep the old one, and give the new one a later first day: price = [{{ input = …, output = … }}, {{ from = {}, input = …, output = … }}]",
            then.rounded(),
            now.rounded(),
            jiff::tz::Offset::UTC.to_datetime(last).date().tomorrow().ok()?
        ))
    };
    earlier.routes.iter().filter_map(of_route).collect()
}

/// A route that changes to the `auto` reader keeps the convention that its old reader brought, and
/// so its prompts and its answers.
pub(super) fn with_earlier_conventions(edition: &Edition, earlier: Option<&RunInfo>) -> Edition {
    let mut edition = edition.clone();
    for (name, route) in &mut edition.routes {
        let before = earlier.and_then(|earlier| earlier.routes.iter().find(|before| before.name == *name));
        if let Some(then) = before.map(|before| &before.settings)
            && (route.read.reader, route.read.coordinates) == (ReaderName::Auto, None)
            && (then.read.coordinates.is_none() || then.read.reader == ReaderName::Auto)
            && ReaderName::BUILT_IN.iter().any(|reader| reader.convention() == then.convention())
            && route.sent.model == then.sent.model
        {
            route.read.coordinates = Some(then.convention()).filter(|&kept| kept != route.convention());
        }
    }
    edition
}

fn take_over_route(route: &mut RouteInfo, before: &RouteInfo) {
    route.turned_away_until = before.turned_away_until;
    let (now, then) = (&route.settings, &before.settings);
    if (&now.sent.model, &now.sent.base_url) != (&then.sent.model, &then.sent.base_url) {
        return;
    }
    if ReadAs::of(now) == ReadAs::of(then) {
        route.read_as.clone_from(&before.read_as);
    }
    route.endpoint.clone_from(&before.endpoint);
    route.servers.extend(before.servers.iter().cloned());
}

/// Records truth that differs from the stored one, and warns if that undoes a correction.
fn compare_truth(run: &mut Run, earlier: &RunInfo) -> Option<String> {
    let hash = Digest::of(files::to_json_lines(&run.corpus.cases).ok()?);
    if earlier.hashes.get(&format!("{CORPUS_DIR}/{CASES_FILE}")) == Some(&hash) {
        return None;
    }
    let stored = Corpus::open(&run.dir.join(CORPUS_DIR)).ok()?;
    if stored.manifest.name != run.corpus.manifest.name {
        let (dir, name) = (run.dir.display(), &stored.manifest.name);
        return Some(format!(
            "{dir} was a run on the corpus `{name}`, and its tables are replaced; --name keeps runs apart"
        ));
    }
    let before: HashMap<&str, &Case> = stored.cases.iter().map(|case| (&*case.id, case)).collect();
    let is_corrected = |case: &&Case| {
        before.get(&*case.id).is_some_and(|old| {
            run.corpus.asks_the_same(case, &stored, old)
                && (old.scene != case.scene || !old.has_truth_of(case))
        })
    };
    let changed: Vec<String> =
        run.corpus.cases.iter().filter(is_corrected).map(|case| case.id.clone()).collect();
    let ids = |part: fn(&Correction) -> &Vec<String>| {
        earlier.corrections.iter().flat_map(part).collect::<HashSet<_>>()
    };
    let (adopted, removed) = (ids(|correction| &correction.changed), ids(|correction| &correction.removed));
    let returned = run
        .corpus
        .cases
        .iter()
        .map(|case| &case.id)
        .filter(|id| removed.contains(id) && !before.contains_key(id.as_str()));
    let undone: Vec<&String> = changed.iter().filter(|id| adopted.contains(id)).chain(returned).collect();
    let warning = (!undone.is_empty()).then(|| {
        format!("the edition's corpus replaces an earlier correction of {}; `bench score --corpus` applies it again", some_of(&undone, 3))
    });
    if !changed.is_empty() {
        run.info.corrections.push(Correction {
            at: RunInfo::now(),
            corpus: stored.manifest.name.clone(),
            changed,
            removed: Vec::new(),
        });
    }
    warning
}
