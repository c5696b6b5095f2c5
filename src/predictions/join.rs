//! Finds the case that each row answers: by its id, or by its image, instruction and box.

use std::collections::{HashMap, HashSet};

use super::file::{File, Prediction};
use crate::corpus::Corpus;
use crate::import::screen_path;
use crate::text::single_spaced;
use crate::track::Case;

/// How far a row's box may be from the case's, in pixels. An import trims boxes that overhang by one.
const BOX_TOLERANCE: f64 = 1.5;

pub struct Joined {
    /// For each row, an index into the corpus's cases.
    pub cases: Vec<Option<usize>>,
    /// The rows whose instruction is not that of their case.
    pub reworded: usize,
}

impl Joined {
    pub fn of(file: &File, corpus: &Corpus) -> Self {
        let joined = |cases: Vec<Option<usize>>| {
            let pairs =
                file.rows.iter().zip(&cases).filter_map(|(row, case)| Some((row, &corpus.cases[(*case)?])));
            Self { reworded: pairs.filter(|(row, case)| !has_instruction_of(row, case)).count(), cases }
        };
        let by_id = joined(by_id(&file.rows, corpus));
        if by_id.fit().0 == file.rows.len() {
            return by_id;
        }
        // Ids may be the other program's own, such as row numbers.
        let by_question = joined(by_question(&file.rows, corpus));
        if by_question.fit() > by_id.fit() { by_question } else { by_id }
    }

    /// The rows that found their very question, and those that found a case at all.
    pub fn fit(&self) -> (usize, usize) {
        let found = self.cases.iter().flatten().count();
        (found - self.reworded, found)
    }
}

fn by_id(rows: &[Prediction], corpus: &Corpus) -> Vec<Option<usize>> {
    let cases: HashMap<&str, usize> = corpus.cases.iter().map(|case| &*case.id).zip(0..).collect();
    let find = |row: &Prediction| {
        let index = *cases.get(row.id.as_deref()?)?;
        let case = &corpus.cases[index];
        let is_on_screen = |image: &str| screen_paths(image).any(|path| case.screen.as_ref() == Some(&path));
        (has_instruction_of(row, case) || row.image.as_deref().is_none_or(is_on_screen)).then_some(index)
    };
    rows.iter().map(find).collect()
}

fn by_question(rows: &[Prediction], corpus: &Corpus) -> Vec<Option<usize>> {
    let mut by_screen: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut by_instruction: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, case) in corpus.cases.iter().enumerate() {
        by_screen.entry(case.screen.as_deref().unwrap_or_default()).or_default().push(index);
        by_instruction
            .entry(single_spaced(case.instruction.as_deref().unwrap_or_default()))
            .or_default()
            .push(index);
    }
    let on_screen =
        |row: &Prediction| screen_paths(row.image.as_deref()?).find_map(|path| by_screen.get(&*path));
    // Pictures that came inside a table have lost their names.
    let knows_images = rows.iter().any(|row| on_screen(row).is_some());
    let mut taken = HashSet::new();
    let find = |row: &'_ Prediction| {
        let near = match knows_images {
            true => on_screen(row)?,
            false => by_instruction.get(&single_spaced(row.instruction.as_deref()?))?,
        };
        let equals = same_questions(row, near, corpus, knows_images);
        // A benchmark may ask one question twice, and its rows then go to those cases in turn.
        equals
            .iter()
            .copied()
            .find(|&case| taken.insert((case, row.sample.clone())))
            .or(equals.first().copied())
    };
    rows.iter().map(find).collect()
}

/// Those of the `near` cases that a row may answer. Several are given only if they ask the same.
fn same_questions(row: &Prediction, near: &[usize], corpus: &Corpus, share_screen: bool) -> Vec<usize> {
    let case = |index: &usize| &corpus.cases[*index];
    let keep = |among: &[usize], holds: &dyn Fn(&Case) -> bool| -> Vec<usize> {
        among.iter().filter(|index| holds(case(index))).copied().collect()
    };
    let has_box = |case: &Case| is_box_of(&row.target, case, corpus);
    let worded = keep(near, &|case| has_instruction_of(row, case));
    let found = match keep(if worded.is_empty() { near } else { &worded }, &has_box) {
        boxed if boxed.is_empty() && (share_screen || row.target.is_empty()) => worded,
        boxed => boxed,
    };
    let track = found.iter().map(|index| case(index).track).min();
    let found = keep(&found, &|case| Some(case.track) == track);
    let question = |index: &usize| (&case(index).screen, &case(index).instruction);
    if found.iter().all(|index| question(index) == question(&found[0])) { found } else { Vec::new() }
}

/// The paths that a corpus may have for an image, from its whole name down to its file's.
fn screen_paths(image: &str) -> impl Iterator<Item = String> {
    let starts = std::iter::once(0).chain(image.match_indices(['/', '\\']).map(|(slash, _)| slash + 1));
    starts.map(|start| image[start..].replace('\\', "/")).flat_map(|name| [screen_path(&name), name])
}

/// True also if either has none.
fn has_instruction_of(row: &Prediction, case: &Case) -> bool {
    let both = row.instruction.as_ref().zip(case.instruction.as_ref());
    both.is_none_or(|(theirs, ours)| theirs.split_whitespace().eq(ours.split_whitespace()))
}

/// A file's box may have corners or a size, in pixels or in fractions.
pub(super) fn is_box_of(numbers: &[f64], case: &Case, corpus: &Corpus) -> bool {
    let (Some(shape), Some(size), &[a, b, c, d]) = (case.shape(), corpus.size(case), numbers) else {
        return false;
    };
    let ours = shape.bounds().to_pixels(size);
    let ours = [ours.left, ours.top, ours.right, ours.bottom];
    let scales = [[1.0; 2], [size.width, size.height].map(f64::from)];
    let is_near = |sides: &[f64; 4], scale: &[f64; 2]| {
        (0..4).all(|side| (sides[side] * scale[side % 2] - ours[side]).abs() <= BOX_TOLERANCE)
    };
    [[a, b, c, d], [a, b, a + c, b + d]].iter().any(|sides| scales.iter().any(|scale| is_near(sides, scale)))
}
