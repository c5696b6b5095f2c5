//! A frozen set of screens and cases. Knows nothing of scoring.

pub mod builder;
pub mod category;
mod manifest;
pub mod picture;
mod store;
pub mod tasks_file;
pub mod verify;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use bytes::Bytes;
use foldhash::{HashMap, HashMapExt};

pub use manifest::{FORMAT, Manifest, Page, Pair, Screen, Thresholds, built_in_categories};
pub use store::Store;

use crate::browsing::Way;
use crate::digest::Digest;
use crate::error::{hinted, room_for, unknown};
use crate::files::has_ending;
use crate::geometry::{Rect, Size};
use crate::track::{Case, CaseLine, Question, Reading, Tags, TrackName, quote_long_integers};
use crate::{files, text};

pub const MANIFEST_FILE: &str = "corpus.json";
pub const CASES_FILE: &str = "cases.jsonl";
/// The edition that runs a corpus, in that corpus's folder.
pub const EDITION_FILE: &str = "edition.toml";
pub const EXCLUDE_FILE: &str = "exclude.txt";
const MAX_CASES: usize = 2_000_000;

#[derive(Clone, Debug)]
pub struct Corpus {
    pub manifest: Manifest,
    /// In file order, without those in `exclude.txt`.
    pub cases: Vec<Case>,
    /// How many cases `exclude.txt` left out.
    pub excluded: usize,
    pub store: Store,
}

impl Corpus {
    /// Opens `pilot` or `agent`, or a folder or a tasks file relative to `base`. A folder of that name there comes first.
    pub fn find(name: &str, base: &Path) -> Result<Self> {
        let dir = base.join(name);
        match (name, dir.join(CASES_FILE).exists()) {
            ("pilot", false) => Self::load(Store::Pilot),
            ("agent", false) => Self::load(Store::Agent),
            _ if has_ending(&dir, &["toml"]) && !dir.is_dir() => tasks_file::read(&dir),
            _ => Self::open(&dir),
        }
    }

    pub fn open(dir: &Path) -> Result<Self> {
        Ok(Self::without(Self::open_whole(dir)?))
    }

    /// The corpus with its excluded cases still in it, and their ids.
    pub fn open_whole(dir: &Path) -> Result<(Self, HashSet<String>)> {
        if !dir.join(CASES_FILE).exists() {
            return Err(hinted(
                format!("{} is not a corpus: it has no {CASES_FILE}", dir.display()),
                "name a folder made by `bench import`, `bench capture` or `bench generate`, or the built-in `pilot`",
            ));
        }
        Self::load_whole(Store::folder(dir)?)
    }

    fn without((mut corpus, left_out): (Self, HashSet<String>)) -> Self {
        corpus.cases.retain(|case| !left_out.contains(&case.id));
        Self { excluded: left_out.len(), ..corpus }
    }

    fn load(store: Store) -> Result<Self> {
        Self::load_whole(store).map(Self::without)
    }

    pub fn load_whole(store: Store) -> Result<(Self, HashSet<String>)> {
        let frozen = store.has(MANIFEST_FILE);
        let mut manifest = if frozen {
            text::versioned_json(store.name(MANIFEST_FILE), &store.text(MANIFEST_FILE)?, FORMAT)?
        } else {
            Manifest::new(store.folder_name())
        };
        manifest.check().with_context(|| store.name(MANIFEST_FILE))?;
        let file = store.name(CASES_FILE);
        let source = store.text(CASES_FILE)?;
        let count = text::filled_lines(&source).count();
        check_case_count(&file, count)?;
        let (mut cases, mut lines) = (room_for::<Case>(count, "cases")?, HashMap::with_capacity(count));
        let mut tag_sets: HashMap<Tags, Tags> = HashMap::new();
        for line in text::json_lines::<CaseLine>(&file, &quote_long_integers(&source)) {
            let (number, line) = line?;
            let place = || format!("{file}:{number}");
            let mut case = line.into_case().with_context(place)?;
            manifest.check_case(&case).with_context(place)?;
            if let Some(first) = lines.insert(case.id.clone(), number) {
                return Err(hinted(
                    format!("{}: the id `{}` is also on line {first}", place(), case.id),
                    "give every case its own id",
                ));
            }
            for path in case.screens() {
                if manifest.screens.contains_key(path) {
                    continue;
                }
                if frozen {
                    return Err(
                        unknown("screen", path, manifest.screens.keys().map(String::as_str)).context(place())
                    );
                }
                manifest.screens.insert(path.into(), measure(&store, path).with_context(place)?);
            }
            case.tags = tag_sets.entry(case.tags).or_insert_with_key(Clone::clone).clone();
            cases.push(case);
        }
        if cases.is_empty() {
            return Err(hinted(
                format!("{file} is empty"),
                "write one case a line, or make the corpus again",
            ));
        }
        manifest.check_groups(&cases).with_context(|| store.name(MANIFEST_FILE))?;
        let left_out = exclusions(&store, &lines)?;
        Ok((Self { manifest, cases, excluded: 0, store }, left_out))
    }

    pub fn cases_by_track(&self) -> BTreeMap<TrackName, usize> {
        let mut counts = BTreeMap::new();
        self.cases.iter().for_each(|case| *counts.entry(case.track).or_default() += 1);
        counts
    }

    /// The screen of one of this corpus's cases. A task may have none.
    pub fn screen(&self, case: &Case) -> Option<&Screen> {
        self.manifest.screens.get(case.screen.as_ref()?)
    }

    pub fn pixels(&self, path: &str) -> Result<image::RgbImage> {
        picture::pixels(&self.read_screen(path)?)
    }

    pub fn size(&self, case: &Case) -> Option<Size> {
        self.screen(case).map(Screen::size)
    }

    /// Whether an answer to `theirs` in another corpus is also one to this corpus's case.
    pub fn asks_the_same(&self, case: &Case, other: &Self, theirs: &Case) -> bool {
        let same_picture = |(ours, theirs): (&str, &str)| {
            let (ours, theirs) = (&self.manifest.screens[ours], &other.manifest.screens[theirs]);
            ours.size() == theirs.size()
                && ours.sha256.zip(theirs.sha256).is_none_or(|(ours, theirs)| ours == theirs)
        };
        let way = |case: &Case| case.setup().and(Way::of(&case.tags));
        (case.track, &case.instruction, case.setup(), way(case))
            == (theirs.track, &theirs.instruction, theirs.setup(), way(theirs))
            && case.pictures().into_iter().zip(theirs.pictures()).all(same_picture)
    }

    /// What a judge needs to know of a case that has a screen.
    pub fn question<'a>(
        &'a self,
        case: &Case,
        reading: &'a Reading,
        elements: &'a [Rect],
    ) -> Option<Question<'a>> {
        let Manifest { ref categories, negative_point_is_absent, .. } = self.manifest;
        Some(Question {
            screen: self.size(case)?,
            reading,
            categories,
            negative_point_is_absent,
            elements,
            part: None,
        })
    }

    /// A screen's bytes, checked against its hash.
    pub fn read_screen(&self, path: &str) -> Result<Bytes> {
        let name = self.store.name(path);
        let screen = self
            .manifest
            .screens
            .get(path)
            .with_context(|| format!("{name} is not a screen of the corpus"))?;
        let Some(frozen) = screen.sha256 else {
            return Err(hinted(
                format!("the corpus has no picture for {path}"),
                "import it again with --images; without them it can only score predictions",
            ));
        };
        if !self.store.has(path) {
            return Err(hinted(
                format!("the screen {name} is missing"),
                "restore the file, or list its cases in exclude.txt",
            ));
        }
        let bytes = self.store.read(path, picture::MAX_FILE_BYTES)?;
        let found = Digest::of(&bytes);
        if found != frozen {
            return Err(hinted(
                format!(
                    "the screen {name} was altered: its SHA-256 is {}…, and {MANIFEST_FILE} says {}…",
                    found.short(),
                    frozen.short()
                ),
                "restore the file, or make the corpus again",
            ));
        }
        Ok(bytes)
    }

    /// Forgets the screens and pairs that no case touches, except those in `keep`.
    pub fn drop_unused_screens(&mut self, keep: &HashSet<String>) {
        let mut used: HashSet<&str> = self.cases.iter().flat_map(Case::screens).collect();
        self.manifest.pairs.retain(|pair| used.contains(&*pair.defective));
        used.extend(self.manifest.pairs.iter().map(|pair| &*pair.clean));
        self.manifest.screens.retain(|path, _| used.contains(&**path) || keep.contains(path));
    }
}

/// Writes the two files that describe a corpus whose screens are in `dir`.
pub fn write(dir: &Path, manifest: &Manifest, cases: &[Case]) -> Result<()> {
    files::write_json(&dir.join(MANIFEST_FILE), manifest)?;
    files::write(&dir.join(CASES_FILE), files::to_json_lines(cases)?)
}

/// Callers count before they parse, so that the refusal costs little time and memory.
pub fn check_case_count(source: &str, count: usize) -> Result<()> {
    if count > MAX_CASES {
        return Err(hinted(format!("{source} is over the limit of {MAX_CASES} cases"), "split it"));
    }
    Ok(())
}

/// Freezes a screen of a corpus that has no `corpus.json`.
fn measure(store: &Store, path: &str) -> Result<Screen> {
    let bytes = store.read(path, picture::MAX_FILE_BYTES)?;
    let header = picture::header(&bytes).with_context(|| store.name(path))?;
    if !header.is_png {
        return Err(hinted(
            format!("{} is not a PNG", store.name(path)),
            "`bench import table` converts JPEG and WebP",
        ));
    }
    Ok(Screen::new(header.size, Some(Digest::of(&bytes))))
}

fn exclusions(store: &Store, ids: &HashMap<String, usize>) -> Result<HashSet<String>> {
    if !store.has(EXCLUDE_FILE) {
        return Ok(HashSet::new());
    }
    let mut excluded = HashSet::new();
    for (number, id) in text::filled_lines(&store.text(EXCLUDE_FILE)?) {
        if ids.contains_key(id) {
            excluded.insert(id.to_owned());
        } else if !id.starts_with('#') {
            let mut known: Vec<&str> = ids.keys().map(String::as_str).collect();
            known.sort_unstable();
            return Err(unknown("case", id, known).context(format!("{}:{number}", store.name(EXCLUDE_FILE))));
        }
    }
    Ok(excluded)
}
