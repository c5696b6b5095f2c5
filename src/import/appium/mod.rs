//! `bench import appium`: cases from screenshots of Android and iOS, each with its view hierarchy.

mod controls;
mod hierarchy;
mod visibility;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use image::RgbImage;

use super::recordings::files_in;
use crate::browser::View;
use crate::capture::Made;
use crate::capture::recorded::{self, Bounds, Recorded};
use crate::corpus::picture;
use crate::error::{hinted, some_of};
use crate::files::has_ending;
use crate::text::count;
use crate::{files, text};
use hierarchy::Hierarchy;

const PICTURES: [&str; 4] = ["png", "jpg", "jpeg", "webp"];
const HOW_TO_PAIR: &str = "save each screen as NAME.png, and its view hierarchy beside it as NAME.xml";

pub fn import(dir: &Path, out: &Path, progress: super::OnProgress) -> Result<Made> {
    if !dir.is_dir() {
        return Err(hinted(
            format!("{} is not a folder", dir.display()),
            format!("name a folder, and {HOW_TO_PAIR}"),
        ));
    }
    let files = files_in(dir)?;
    let (hierarchies, pictures): (Vec<&PathBuf>, Vec<&PathBuf>) = (
        files.iter().filter(|file| has_ending(file, &["xml", "uix"])).collect(),
        files.iter().filter(|file| has_ending(file, &PICTURES)).collect(),
    );
    if hierarchies.is_empty() {
        return Err(hinted(format!("{} has no view hierarchy", dir.display()), HOW_TO_PAIR));
    }
    let are_a_pair = |one: &Path, other: &Path| one.with_extension("") == other.with_extension("");
    recorded::make(out, "Made from screenshots and their view hierarchies.", |recording| {
        for (done, xml) in hierarchies.iter().enumerate() {
            let picture = pictures.iter().find(|picture| are_a_pair(picture, xml));
            let picture =
                picture.ok_or_else(|| hinted(format!("{} has no screenshot", xml.display()), HOW_TO_PAIR));
            match picture.and_then(|picture| read(dir, xml, picture)) {
                Ok(screen) if recording.add(&screen)? => {}
                Ok(_) => recording.fail(hinted(
                    format!("{}: no visible control can be described unambiguously", xml.display()),
                    "give the app's controls accessibility labels, or leave this screen out",
                )),
                Err(error) => recording.fail(error),
            }
            progress(done + 1, hierarchies.len());
        }
        let alone = pictures.iter().filter(|picture| !hierarchies.iter().any(|xml| are_a_pair(picture, xml)));
        let alone: Vec<String> = alone.map(|picture| picture.display().to_string()).collect();
        if !alone.is_empty() {
            recording
                .warnings
                .push(format!("left out, because there is no view hierarchy: {}", some_of(&alone, 8)));
        }
        if recording.ambiguous > 0 {
            let controls = count(recording.ambiguous, "control");
            recording.warnings.push(format!("left out {controls} that cannot be described unambiguously"));
        }
        Ok(())
    })
}

fn read(dir: &Path, xml: &Path, screenshot: &Path) -> Result<Recorded> {
    let hierarchy = hierarchy::read(&xml.display().to_string(), &text::read(xml)?).map_err(|error| {
        hinted(format!("{error:#}"), "save it again with `uiautomator dump` or as Appium's page source")
    })?;
    let picture = picture::pixels(&files::read(screenshot, picture::MAX_FILE_BYTES)?)
        .with_context(|| screenshot.display().to_string())?;
    let screen = screen_of(&hierarchy, &picture).with_context(|| xml.display().to_string())?;
    let nodes = &hierarchy.nodes;
    let words =
        nodes.iter().flat_map(|node| [(node.text.clone(), node.bounds), (node.name.clone(), node.bounds)]);
    let is_readable = !nodes.iter().any(|node| node.is_shown && node.is_unreadable);
    let name = xml.strip_prefix(dir)?.with_extension("").to_string_lossy().replace(['/', '\\', ' '], "-");
    Ok(Recorded {
        name: name.to_lowercase(),
        scene: name,
        view: View::new(screen.width() as u32, screen.height() as u32),
        elements: controls::elements(&hierarchy, screen),
        words: is_readable.then(|| words.collect()),
        tags: vec![("platform", if hierarchy.is_ios { "ios" } else { "android" })],
        picture,
    })
}

/// The screen in the hierarchy's units: points on iOS, and the picture's pixels on Android.
fn screen_of(hierarchy: &Hierarchy, picture: &RgbImage) -> Result<Bounds> {
    let pixels = Bounds::new(0.0, 0.0, picture.width().into(), picture.height().into());
    let windows = hierarchy.nodes.iter().filter(|node| node.parent.is_none());
    let (width, height) = windows
        .fold((hierarchy.width.unwrap_or_default(), 0.0_f64), |(width, height), window| {
            (width.max(window.bounds.right), height.max(window.bounds.bottom))
        });
    let extent = Bounds::new(0.0, 0.0, width, height);
    let fits = if hierarchy.is_ios {
        (pixels.width() / width * height / pixels.height() - 1.0).abs() < 0.01
    } else {
        // Android leaves its own bars out of the hierarchy, so that may be a little smaller.
        let is_shrunk = width < 0.85 * pixels.width()
            && height < 0.85 * pixels.height()
            && hierarchy.nodes.first().is_some_and(|root| (root.bounds.left, root.bounds.top) == (0.0, 0.0));
        pixels.holds(extent)
            && !is_shrunk
            && hierarchy.width.is_none_or(|width| width > 0.85 * pixels.width())
    };
    if !fits {
        return Err(hinted(
            format!(
                "it describes a screen of {width}×{height}, and its screenshot is {}×{}",
                pixels.width(),
                pixels.height()
            ),
            "save both at the same moment, and do not crop, turn or resize the screenshot",
        ));
    }
    Ok(if hierarchy.is_ios { extent } else { pixels })
}
