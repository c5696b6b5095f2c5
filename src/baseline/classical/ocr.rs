//! The text of a screen, read by Tesseract where it is installed.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use image::imageops::FilterType;
use image::{DynamicImage, RgbImage};

use super::instruction;
use crate::baseline::matcher::Area;

/// Tesseract needs letters about twice as tall as a screen's. A larger picture already has them.
const ENLARGED_UP_TO_PIXELS: u64 = 2_500_000;

/// Words that follow each other on one line.
#[derive(Debug, PartialEq)]
pub struct Phrase {
    pub words: Vec<String>,
    pub area: Area,
}

/// Such as `tesseract 5.3.0`; `None` without the program or its English data.
pub fn version() -> Option<&'static str> {
    static VERSION: LazyLock<Option<String>> = LazyLock::new(|| {
        let ask = |flag| String::from_utf8(tesseract().arg(flag).output().ok()?.stdout).ok();
        ask("--list-langs")?.lines().find(|language| language.trim() == "eng")?;
        Some(ask("--version")?.lines().next()?.trim().to_owned())
    });
    VERSION.as_deref()
}

fn tesseract() -> Command {
    let mut command = Command::new("tesseract");
    // Its threads only slow it down on a picture of this size, and screens run side by side.
    command.env("OMP_THREAD_LIMIT", "1");
    // A first Ctrl-C waits for trials in flight, so it must not reach this one.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x200); // CREATE_NEW_PROCESS_GROUP
    command
}

pub fn read(pixels: RgbImage) -> Result<Vec<Phrase>> {
    let (width, height) = pixels.dimensions();
    let zoom = if u64::from(width) * u64::from(height) <= ENLARGED_UP_TO_PIXELS { 2 } else { 1 };
    let mut grey = DynamicImage::from(pixels).grayscale();
    // It expects dark letters on a light page.
    if grey.as_bytes().iter().filter(|pixel| **pixel < 128).count() > grey.as_bytes().len() / 2 {
        grey.invert();
    }
    let grey = grey.resize_exact(zoom * width, zoom * height, FilterType::CatmullRom);
    let mut child = tesseract()
        .args(["stdin", "stdout", "-l", "eng", "--dpi", "192", "--psm", "11", "-c", "tessedit_create_tsv=1"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start tesseract")?;
    let header = format!("P5 {} {} 255\n", grey.width(), grey.height());
    // It reads all its input before it writes, so the pipes cannot block each other.
    let written =
        child.stdin.take().map(|mut input| input.write_all(&[header.as_bytes(), grey.as_bytes()].concat()));
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "tesseract failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    written.transpose().context("tesseract did not read the screen")?;
    Ok(phrases(&String::from_utf8_lossy(&output.stdout), zoom as usize))
}

/// Joins the words of Tesseract's table, and parts them again where the gap is wider than a space.
pub fn phrases(table: &str, zoom: usize) -> Vec<Phrase> {
    let mut phrases: Vec<Phrase> = Vec::new();
    for word in table.lines().filter_map(|row| word(row, zoom)) {
        let follows = |last: Area| {
            let same_line = word.area.y < last.bottom() && last.y < word.area.bottom();
            same_line && (last.x..=last.right() + last.height).contains(&word.area.x)
        };
        match phrases.last_mut() {
            Some(last) if follows(last.area) => {
                last.area = last.area.joined(word.area);
                last.words.extend(word.words);
            }
            _ => phrases.push(word),
        }
    }
    phrases
}

fn word(row: &str, zoom: usize) -> Option<Phrase> {
    let cells: Vec<&str> = row.split('\t').collect();
    let [.., left, top, width, height, _confidence, text] = cells[..] else { return None };
    let pixels = |cell: &str| Some(cell.parse::<usize>().ok()? / zoom);
    let area = Area { x: pixels(left)?, y: pixels(top)?, width: pixels(width)?, height: pixels(height)? };
    let words = instruction::words(text);
    (!words.is_empty()).then_some(Phrase { words, area })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_joined_up_to_a_gap_or_a_new_line() {
        let table = "level\tleft\ttop\twidth\theight\tconf\ttext\n\
            4\t20\t40\t400\t20\t-1\t\n\
            5\t20\t40\t60\t20\t96\tSave\n\
            5\t90\t40\t60\t24\t96\tcopy!\n\
            5\t300\t40\t80\t20\t96\tCancel\n\
            5\t300\t80\t80\t20\t96\tHelp\n";
        let phrases = phrases(table, 2);
        let words: Vec<String> = phrases.iter().map(|phrase| phrase.words.join(" ")).collect();
        assert_eq!(words, ["save copy", "cancel", "help"]);
        assert_eq!(phrases[0].area, Area { x: 10, y: 20, width: 65, height: 12 });
    }
}
