//! Freezes pictures as the screens of a corpus. An upright PNG is hashed and linked, never decoded.

use std::collections::{HashMap, HashSet};
use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use image::metadata::Orientation;
use image::{ImageDecoder, ImageReader};
use rayon::prelude::*;

use crate::corpus::{Screen, picture};
use crate::digest::Digest;
use crate::files;
use crate::geometry::Size;

pub const FOLDER: &str = "screens";
/// Each thread may hold a decoded picture, so their number bounds the memory.
const MAX_THREADS: usize = 4;

#[derive(Clone)]
pub struct Frozen {
    /// The path inside the corpus.
    pub path: String,
    pub screen: Screen,
    /// Whether its EXIF orientation was applied.
    pub turned: bool,
}

/// A screen, or what is wrong with its image. Failing to write is no fault of an image.
pub type FrozenOrFault = Result<Frozen, String>;

pub struct Screens {
    dir: PathBuf,
    by_digest: HashMap<String, FrozenOrFault>,
    by_file: HashMap<PathBuf, FrozenOrFault>,
    taken: HashSet<String>,
}

impl Screens {
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.into(), by_digest: HashMap::new(), by_file: HashMap::new(), taken: HashSet::new() }
    }

    /// Freezes a picture that came inside a table, and returns its key. Rows that repeat a
    /// picture share one screen.
    pub fn add_bytes(&mut self, bytes: &[u8]) -> Result<String> {
        let digest = Digest::of(bytes);
        let key = digest.to_string();
        if !self.by_digest.contains_key(&key) {
            let path = format!("{FOLDER}/{}.png", &key[..24]);
            let outcome = freeze(&self.dir, path, bytes, Origin::Table(digest))?;
            self.by_digest.insert(key.clone(), outcome.map_err(|cause| format!("its image: {cause}")));
        }
        Ok(key)
    }

    /// Freezes the files that are new, each given with the name that its annotations use.
    pub fn add_files(&mut self, named: Vec<(&str, PathBuf)>, progress: super::OnProgress) -> Result<()> {
        let mut jobs = Vec::new();
        let mut seen = HashSet::new();
        for (name, file) in named {
            if !self.by_file.contains_key(&file) && seen.insert(file.clone()) {
                // Tables in different folders may use one name for different pictures.
                let mut path = path_for(name);
                while !self.taken.insert(path.clone()) {
                    path = path_for(&path);
                }
                jobs.push((path, file));
            }
        }
        let total = jobs.len();
        let job = |(path, file): (String, PathBuf)| {
            let outcome = match files::read(&file, picture::MAX_FILE_BYTES) {
                Ok(bytes) => freeze(&self.dir, path, &bytes, Origin::File(&file))?
                    .map_err(|cause| format!("{}: {cause}", file.display())),
                Err(_) if !file.exists() => Err(format!("the image {} is missing", file.display())),
                Err(error) => Err(format!("{error:#}")),
            };
            progress(total);
            Ok((file, outcome))
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let frozen: Vec<_> = pool.install(|| jobs.into_par_iter().map(job).collect::<Result<_>>())?;
        self.by_file.extend(frozen);
        Ok(())
    }

    pub fn embedded(&self, key: &str) -> FrozenOrFault {
        self.by_digest.get(key).cloned().unwrap_or_else(|| Err("it names no image".into()))
    }

    pub fn file(&self, file: &Path) -> FrozenOrFault {
        self.by_file[file].clone()
    }

    /// Removes the screens that only faulty rows used.
    pub fn keep(&self, is_used: impl Fn(&str) -> bool) -> Result<()> {
        let all = self.by_digest.values().chain(self.by_file.values()).flatten();
        let mut unused = all.filter(|frozen| !is_used(&frozen.path));
        Ok(unused.try_for_each(|frozen| std::fs::remove_file(self.dir.join(&frozen.path)))?)
    }
}

/// A screen of which only the size is known.
pub fn unseen(name: &str, size: Size) -> Frozen {
    Frozen { path: path_for(name), screen: Screen::new(size, None), turned: false }
}

fn path_for(name: &str) -> String {
    // The slash gives `a.jpg` a hash, which keeps it apart from `a.jpg.png`.
    let stem = name.strip_suffix(".png").map_or_else(|| format!("{name}/"), String::from);
    format!("{FOLDER}/{}.png", files::slug(&stem))
}

enum Origin<'a> {
    File(&'a Path),
    Table(Digest),
}

fn freeze(dir: &Path, path: String, bytes: &[u8], origin: Origin) -> Result<FrozenOrFault> {
    let upright = match upright(bytes) {
        Ok(upright) => upright,
        Err(cause) => return Ok(Err(format!("{cause:#}"))),
    };
    let target = dir.join(&path);
    let digest = match (&upright.converted, origin) {
        (Some(png), _) => files::write(&target, png).map(|()| Digest::of(png))?,
        (None, Origin::File(file)) => files::link(file, &target).map(|()| Digest::of(bytes))?,
        (None, Origin::Table(digest)) => files::write(&target, bytes).map(|()| digest)?,
    };
    Ok(Ok(Frozen { path, screen: Screen::new(upright.size, Some(digest)), turned: upright.turned }))
}

struct Upright {
    size: Size,
    /// The PNG, unless the picture is one already.
    converted: Option<Vec<u8>>,
    turned: bool,
}

fn upright(bytes: &[u8]) -> Result<Upright> {
    ensure!(!bytes.starts_with(b"version https://git-lfs"), "a Git LFS pointer; run `git lfs pull`");
    let header = picture::header(bytes)?;
    let mut decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation().context("its EXIF data is damaged")?;
    let turned = orientation != Orientation::NoTransforms;
    if header.is_png && !turned {
        ensure!(bytes.windows(8).rev().any(|chunk| chunk == b"IEND\xae\x42\x60\x82"), "the PNG is cut short");
        return Ok(Upright { size: header.size, converted: None, turned });
    }
    let mut decoded = picture::decode(bytes)?;
    decoded.apply_orientation(orientation);
    let size = Size::new(decoded.width(), decoded.height());
    Ok(Upright { size, converted: Some(picture::encode(&picture::opaque(decoded))?), turned })
}
