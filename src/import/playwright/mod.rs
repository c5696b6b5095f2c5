//! `bench import playwright`: a grounding case for each click and fill in a test suite's traces.

mod dom;
mod secrets;
mod trace;
mod tree;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use image::Rgb;
use regex::Regex;

use super::recordings::files_in;
use crate::browser::View;
use crate::capture::Made;
use crate::capture::recorded::{self, Bounds, Recorded, Recording, Source, key};
use crate::corpus::picture;
use crate::error::{hinted, some_of};
use crate::files::has_ending;
use crate::text::count;
use secrets::Secrets;
use trace::{Action, Trace};
use tree::Node;

/// The newest version of the format that this was tried on.
const VERSION: u64 = 10;
const GREY: Rgb<u8> = Rgb([160; 3]);
/// A screen is of no use if one patch of paint covers more of it than this.
const LARGEST_PATCH: f64 = 0.25;

// Why an action gives no case.
const NOT_RECORDED: &str = "for which the trace has no box, picture or snapshot";
const NOT_VISIBLE: &str = "whose target was forced, covered, or not wholly on the screen";
const NOT_IN_TREE: &str = "whose target is in a frame, or missing from the accessibility tree";
const ZOOMED: &str = "on a zoomed page";
const SECRET: &str = "whose target or screen shows typed text (--reveal allows text that is no secret)";
const AMBIGUOUS: &str = "whose target cannot be described unambiguously";

/// `paths` are traces, or folders with traces. Typed text that matches one of `reveal` is no secret.
pub fn import(paths: &[PathBuf], reveal: &[Regex], out: &Path, progress: super::OnProgress) -> Result<Made> {
    let files = archives(paths)?;
    recorded::make(out, "Made from the clicks and fills in Playwright's traces.", |recording| {
        // What one test types, another may show, so all secrets are known before any screen is written.
        let mut secrets = Secrets::new(reveal);
        let mut readable = Vec::new();
        for file in &files {
            match Trace::open(file) {
                Ok(trace) => {
                    secrets.learn(&trace);
                    readable.push(file);
                }
                Err(fault) => recording.fail(fault.context(file.display().to_string())),
            }
        }
        let mut import = Import { secrets, scenes: HashMap::new(), left_out: BTreeMap::new() };
        for (done, file) in readable.iter().enumerate() {
            if let Err(fault) = import.read(file, recording) {
                recording.fail(fault.context(file.display().to_string()));
            }
            progress(done + 1, readable.len());
        }
        for (cause, names) in import.left_out {
            recording.warnings.push(format!(
                "left out {} {cause}: {}",
                count(names.len(), "action"),
                some_of(&names, 3)
            ));
        }
        Ok(())
    })
}

fn archives(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let mut found = if path.is_dir() { files_in(path)? } else { vec![path.clone()] };
        found.retain(|file| file.is_file() && (file == path || has_ending(file, &["zip"])));
        if found.is_empty() {
            return Err(hinted(
                format!("there is no trace at {}", path.display()),
                "run the tests with the trace's `mode: 'on'`, and name a trace.zip or the folder test-results",
            ));
        }
        files.extend(found);
    }
    Ok(files)
}

struct Import<'a> {
    secrets: Secrets<'a>,
    /// The scene of each address. It is named after its first screen, since an address can hold a token.
    scenes: HashMap<String, String>,
    /// The actions that gave no case, by cause.
    left_out: BTreeMap<&'static str, Vec<String>>,
}

impl Import<'_> {
    fn read(&mut self, file: &Path, recording: &mut Recording) -> Result<()> {
        let mut trace = Trace::open(file)?;
        check(&trace)?;
        if trace.version > VERSION {
            let (file, version) = (file.display(), trace.version);
            recording.warnings.push(format!(
                "{file} has version {version}, and bench knows {VERSION}: check the contact sheet"
            ));
        }
        if trace.actions.is_empty() {
            recording.warnings.push(format!("{} has no click or fill", file.display()));
        }
        let test = self.name_of(file);
        for (number, action) in std::mem::take(&mut trace.actions).iter().enumerate() {
            let name = format!("{test}-{}", number + 1);
            let cause = match self.screen(&mut trace, action, &name)? {
                Ok(screen) if recording.add(&screen)? => continue,
                Ok(_) => AMBIGUOUS,
                Err(cause) => cause,
            };
            self.left_out.entry(cause).or_default().push(name);
        }
        Ok(())
    }

    /// The test runner calls every trace `trace.zip`, and its folder after the test.
    fn name_of(&self, file: &Path) -> String {
        let folder = file.parent().and_then(Path::file_name).filter(|_| file.ends_with("trace.zip"));
        let name = folder.or(file.file_stem()).unwrap_or_default().to_string_lossy();
        if self.secrets.are_in(&name) { "trace".into() } else { key(&name).trim().replace(' ', "-") }
    }

    /// The screen just before an action, with its secrets painted over; or why it gives no case.
    fn screen(
        &mut self,
        trace: &mut Trace,
        action: &Action,
        name: &str,
    ) -> Result<Result<Recorded, &'static str>> {
        let Action {
            target: Some(place),
            screenshot: Some(screenshot),
            tree: Some(tree),
            page: Some(page),
            ..
        } = action
        else {
            return Ok(Err(NOT_RECORDED));
        };
        let root = Node::read(&trace.file(tree)?).context(tree.clone())?;
        let mut picture = picture::pixels(&trace.file(screenshot)?).context(screenshot.clone())?;
        let screen = Bounds::new(0.0, 0.0, picture.width().into(), picture.height().into());
        if (page.width - screen.width()).abs() > 1.0 {
            return Ok(Err(ZOOMED));
        }
        let Some(target) = page.dom.target() else { return Ok(Err(NOT_IN_TREE)) };
        // A click waits until nothing covers its target, and a fill does not.
        if action.is_forced
            || (action.verb == "fill" && root.is_behind_dialog(*place))
            || !screen.holds(*place)
        {
            return Ok(Err(NOT_VISIBLE));
        }
        let mut elements = root.elements(screen, *place, target);
        let patches = self.secrets.places(action, &page.dom, &root);
        let is_small = |patch: &Bounds| patch.intersection(screen).area() <= LARGEST_PATCH * screen.area();
        let Some(patches) = patches.filter(|patches| patches.iter().all(is_small)) else {
            return Ok(Err(SECRET));
        };
        patches.iter().for_each(|patch| patch.paint(&mut picture, GREY));
        for element in &mut elements {
            let is_labelled_field = element.kind == Some("text_field") && element.source == Source::Label;
            let is_painted = element.place.is_some_and(|own| {
                let is_over = |patch: &Bounds| {
                    patch.grown(-3.0).intersection(own).area() > 0.0
                        && !(is_labelled_field && own.holds(*patch))
                };
                patches.iter().any(is_over)
            });
            element.is_clear &= !is_painted && !self.secrets.are_in(&element.text);
        }
        let Some(wanted) = elements.iter_mut().find(|element| element.is_wanted) else {
            return Ok(Err(NOT_IN_TREE));
        };
        match wanted.place {
            _ if !wanted.is_clear => return Ok(Err(SECRET)),
            Some(own) if screen.holds(own) && own.width().min(own.height()) >= 6.0 => {
                wanted.place = Some(own.intersection(screen))
            }
            _ => return Ok(Err(NOT_VISIBLE)),
        }
        Ok(Ok(Recorded {
            name: name.into(),
            scene: self.scenes.entry(page.address.clone()).or_insert(name.into()).clone(),
            view: View::new(picture.width(), picture.height()),
            picture,
            elements,
            words: None,
            tags: vec![("action", action.verb)],
        }))
    }
}

/// Refuses a trace that was recorded without what a case needs.
fn check(trace: &Trace) -> Result<()> {
    let lacks = |part: fn(&Action) -> bool| !trace.actions.is_empty() && !trace.actions.iter().any(part);
    let parts = [
        (lacks(|action| action.screenshot.is_some()), "full-size screenshots (`screen`)"),
        (lacks(|action| action.tree.is_some()), "accessibility trees (`aria`)"),
        (lacks(|action| action.page.is_some()), "DOM snapshots (`dom`)"),
    ];
    let missing: Vec<&str> =
        parts.iter().filter(|(is_missing, _)| *is_missing).map(|(_, part)| *part).collect();
    let settings = "record with `snapshots: { dom: true, aria: true, screen: true }`, in `use.trace` of playwright.config or in `tracing.start()`";
    let remedy = if trace.version < VERSION {
        format!("update Playwright to 1.66 or later, and {settings}")
    } else {
        settings.into()
    };
    if !missing.is_empty() {
        return Err(hinted(format!("the trace has no {}", missing.join(" and no ")), remedy));
    }
    Ok(())
}
