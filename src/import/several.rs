//! Turns one command into a job for each benchmark that it names.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::format::{Benchmark, Format};
use super::job::Job;
use super::rows::key;
use crate::error::hinted;

/// A job without paths is to be downloaded. Several benchmarks each go to a folder of `out`, and
/// come from the folder that has their name.
pub fn jobs(all: &Job, formats: &[&'static Format], download: bool) -> Result<Vec<Job>> {
    let jobs = match formats {
        [_] if download && !all.paths.is_empty() => {
            return Err(hinted("both a PATH and --download are given", "leave out one of them"));
        }
        [_] => vec![all.clone()],
        _ => split(all, formats)?,
    };
    for job in jobs.iter().filter(|job| job.paths.is_empty()) {
        let name = job.format.name;
        match &job.format.benchmark {
            None => return Err(hinted(format!("`{name}` cannot be downloaded"), "name your files")),
            Some(Benchmark { hub: None, title, source, .. }) => {
                return Err(hinted(
                    format!("no folder was given for {title}, and the hub has no complete copy to download"),
                    format!("run `git clone {source}`, and name that folder as a PATH"),
                ));
            }
            Some(_) if !download => {
                return Err(hinted(
                    format!("no PATH is or holds a folder named {name}"),
                    "add --download, or give its folder that name",
                ));
            }
            Some(_) => {}
        }
    }
    Ok(jobs)
}

fn split(all: &Job, formats: &[&'static Format]) -> Result<Vec<Job>> {
    let texts = [&all.name, &all.source, &all.licence, &all.credit, &all.revision];
    if texts.iter().any(|flag| flag.is_some()) || all.images.is_some() || all.sizes.is_some() {
        return Err(hinted(
            "--name, --source, --licence, --credit, --revision, --images and --sizes describe one corpus",
            "import that benchmark by itself",
        ));
    }
    let mut jobs: Vec<Job> = Vec::new();
    for &format in formats {
        let Some(benchmark) = &format.benchmark else {
            return Err(hinted(format!("`{}` is not a benchmark", format.name), "import it by itself"));
        };
        let names = [format.name, benchmark.source.rsplit('/').next().unwrap_or_default()];
        let found = names.iter().find_map(|name| all.paths.iter().find_map(|path| folder_named(name, path)));
        if jobs.iter().all(|job| job.format.name != format.name) {
            let mut job =
                Job { format, paths: Vec::from_iter(found), out: all.out.join(format.name), ..all.clone() };
            job.starter.model = None;
            jobs.push(job);
        }
    }
    let is_used = |path: &&PathBuf| jobs.iter().flat_map(|job| &job.paths).any(|used| used.starts_with(path));
    match all.paths.iter().find(|path| !is_used(path)) {
        Some(unused) => Err(hinted(
            format!("{} is not the folder of one of these benchmarks, and holds none", unused.display()),
            format!("name each benchmark's folder after it, as in {}", formats[0].name),
        )),
        None => Ok(jobs),
    }
}

/// `path` or a folder in it, if it has this name in any case and punctuation.
fn folder_named(name: &str, path: &Path) -> Option<PathBuf> {
    let mut inside: Vec<PathBuf> = path.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
    inside.sort();
    let is_named = |folder: &PathBuf| {
        folder.is_dir() && key(&folder.file_name().unwrap_or_default().to_string_lossy()) == key(name)
    };
    [path.to_owned()].into_iter().chain(inside).find(is_named)
}
