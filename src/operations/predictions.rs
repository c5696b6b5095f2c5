//! Makes runs of other programs' answers: a route for each file, and a run for each corpus.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use tokio_util::sync::CancellationToken;

use super::block_on;
use super::folders::{report_dir, run_dir};
use super::publish::{Published, write_pages};
use crate::corpus::{CASES_FILE, Corpus};
use crate::error::hinted;
use crate::journal::{JOURNAL_FILE, LockedFolder};
use crate::predictions::{self, Answers, ColumnNames, File, Joined};
use crate::score::Scored;
use crate::score::revise::Rereading;
use crate::{files, report, run};

pub struct Job<'a> {
    /// Each is `FILE` or `ROUTE=FILE`.
    pub files: &'a [PathBuf],
    /// Each is a corpus, or a folder of corpora.
    pub corpora: &'a [String],
    pub columns: ColumnNames,
    pub reading: &'a Rereading<'a>,
    pub out: &'a Path,
    pub name: &'a str,
    pub with_pages: bool,
}

struct Given<'a> {
    route: Option<&'a str>,
    path: &'a Path,
    file: File,
    /// An index into the corpora.
    corpus: usize,
}

pub enum Runs {
    One(Box<Published>),
    /// In the order of the files, with the first page of their one site.
    Several(Vec<Published>, Option<PathBuf>),
}

/// No run is written unless all can be.
pub fn score(job: &Job<'_>) -> Result<Runs> {
    let corpora = open_corpora(job.corpora)?;
    let given = job.files.iter().map(|argument| read(argument, job, &corpora)).collect::<Result<Vec<_>>>()?;
    let (flags, is_reader_given) = (job.reading.as_settings()?, job.reading.reader().is_some());
    let mut routes: IndexMap<usize, Vec<Answers>> = IndexMap::new();
    for (given, name) in given.iter().zip(route_names(&given, job.name, corpora.len())?) {
        let answers = Answers::of(&name, &given.file, &corpora[given.corpus].1, &flags, is_reader_given)?;
        routes.entry(given.corpus).or_default().push(answers);
    }
    let site = report_dir(&run_dir(job.out, job.name)?);
    job.with_pages.then(|| report::check_folder(&site)).transpose()?;
    let mut planned = Vec::new();
    for (index, routes) in routes {
        let (folder, corpus) = &corpora[index];
        let name = if corpora.len() == 1 { job.name.into() } else { format!("{}-{folder}", job.name) };
        let folder = LockedFolder::open(&run_dir(job.out, &name)?)?;
        planned.push((predictions::plan(&name, folder.dir(), corpus.clone(), routes)?, folder));
    }
    let mut runs = Vec::new();
    for (mut plan, folder) in planned {
        files::write(&folder.dir().join(JOURNAL_FILE), "")?;
        block_on(run::execute(&mut plan, &folder, &CancellationToken::new(), &drop))?;
        runs.push(Published::write(&folder, Scored::of(plan.run)?, false)?);
    }
    let shown: Vec<_> = runs.iter().map(|run| (&run.scored, &run.summary)).collect();
    let page = job.with_pages.then(|| write_pages(&shown, &site)).transpose()?;
    Ok(match corpora.len() {
        1 => Runs::One(Box::new(Published { page, ..runs.remove(0) })),
        _ => Runs::Several(runs, page),
    })
}

/// Each corpus with the name of its folder.
fn open_corpora(names: &[String]) -> Result<Vec<(String, Corpus)>> {
    let mut corpora = IndexMap::new();
    for name in names {
        let entries = Path::new(name).read_dir().into_iter().flatten().flatten();
        let mut dirs: Vec<PathBuf> =
            entries.map(|entry| entry.path()).filter(|dir| dir.join(CASES_FILE).exists()).collect();
        dirs.sort();
        if dirs.is_empty() || Path::new(name).join(CASES_FILE).exists() {
            dirs = vec![name.into()];
        }
        for dir in dirs {
            let corpus = Corpus::find(&dir.to_string_lossy(), Path::new(""))?;
            let folder = last_part(dir.canonicalize().as_ref().unwrap_or(&dir));
            if corpora.insert(folder.clone(), corpus).is_some() {
                return Err(hinted(
                    format!("two corpora are in folders named `{folder}`"),
                    "rename one, since runs are named after them",
                ));
            }
        }
    }
    Ok(corpora.into_iter().collect())
}

fn read<'a>(argument: &'a Path, job: &Job<'_>, corpora: &[(String, Corpus)]) -> Result<Given<'a>> {
    let named = argument.to_str().and_then(|text| text.split_once('=')).filter(|_| !argument.exists());
    let (route, path) = named.map_or((None, argument), |(route, path)| (Some(route), Path::new(path)));
    let file = File::read(path, &job.columns)?;
    Ok(Given { route, path, corpus: best_corpus(&file, corpora)?, file })
}

/// The corpus in which the most rows find their case.
fn best_corpus(file: &File, corpora: &[(String, Corpus)]) -> Result<usize> {
    if corpora.len() == 1 {
        return Ok(0);
    }
    let fits: Vec<_> = corpora.iter().map(|(_, corpus)| Joined::of(file, corpus).fit()).collect();
    let best = fits.iter().max().copied().unwrap_or_default();
    let equals: Vec<usize> = (0..corpora.len()).filter(|&index| fits[index] == best).collect();
    let names = equals.iter().map(|&index| &*corpora[index].0).collect::<Vec<_>>().join(", ");
    match equals[..] {
        [only] => Ok(only),
        _ if best == (0, 0) => Err(hinted(
            format!("no row of {} is a case of any of these corpora: {names}", file.name),
            "import its benchmark too, or leave the file out",
        )),
        _ => Err(hinted(
            format!("{} fits several corpora equally well: {names}", file.name),
            "give only the one that it answers, and each other corpus with a --corpus of its own",
        )),
    }
}

/// A route is named after its file, or after its folder where the files' names tell no routes apart.
fn route_names(given: &[Given<'_>], run: &str, corpora: usize) -> Result<Vec<String>> {
    let stem = |it: &Given<'_>| match it.path.file_stem().unwrap_or_default().to_string_lossy() {
        stem if stem == "-" => run.to_owned(),
        stem => stem.trim_end_matches(".results").to_owned(),
    };
    let folder = |it: &Given<'_>| {
        std::path::absolute(it.path).ok().and_then(|path| path.parent().map(last_part)).unwrap_or_default()
    };
    let named = |name: &dyn Fn(&Given<'_>) -> String| -> Vec<String> {
        given.iter().map(|it| it.route.map_or_else(|| name(it), |route| route.trim().into())).collect()
    };
    let clash = |names: &[String]| {
        let mut seen = HashSet::new();
        given.iter().zip(names).position(|(it, name)| !seen.insert((it.corpus, name)))
    };
    let distinct = |count: usize| count == given.len();
    let stems = named(&stem);
    // A folder with one file for each corpus, named after it, holds one system's results.
    let is_one_system = distinct(given.iter().map(|it| it.corpus).collect::<HashSet<_>>().len())
        && given.iter().all(|it| it.path.parent() == given[0].path.parent())
        && (corpora == 1 || distinct(stems.iter().collect::<HashSet<_>>().len()));
    let names = match clash(&stems) {
        _ if is_one_system => named(&|_| run.to_owned()),
        Some(_) => named(&folder),
        None => stems,
    };
    let unfit = names.iter().position(|name| name.is_empty() || name.contains(char::is_control));
    match clash(&names).or(unfit) {
        Some(index) => Err(hinted(
            format!("the answers in {} need a name of their own", given[index].file.name),
            format!("write NAME={}", given[index].path.display()),
        )),
        None => Ok(names),
    }
}

fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}
