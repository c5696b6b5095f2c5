//! Reading with a limit, writing all or nothing, and names that are safe on every file system.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::digest::Digest;
use crate::error::{hinted, remedy};

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let unreadable = |error| {
        hinted(format!("cannot read {}: {error}", path.display()), "check the path and its permissions")
    };
    let too_large = || {
        hinted(
            format!("{} is over the limit of {} MiB", path.display(), limit >> 20),
            "check that this is the right file, or split it",
        )
    };
    let file = File::open(path).map_err(unreadable)?;
    let length = file.metadata().map_err(unreadable)?.len();
    if length > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(length as usize + 1);
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

/// The digest and the length of a text file's first `limit` bytes, not counting carriage returns,
/// which git adds on Windows.
pub fn hash_text(path: &Path, limit: u64) -> io::Result<(Digest, u64)> {
    let (mut file, mut length) = (BufReader::with_capacity(1 << 16, File::open(path)?), 0);
    let digest = Digest::of_written(|write| {
        while length < limit && !file.fill_buf()?.is_empty() {
            let rest = file.buffer();
            let rest = &rest[..(limit - length).min(rest.len() as u64) as usize];
            let carriage_return = memchr::memchr(b'\r', rest);
            let piece = carriage_return.unwrap_or(rest.len());
            write(&rest[..piece]);
            length += piece as u64;
            file.consume(piece + usize::from(carriage_return.is_some()));
        }
        Ok(())
    })?;
    Ok((digest, length))
}

/// Whether two files are the same, but for their line ends.
pub fn is_same_text(a: &Path, b: &Path) -> bool {
    hash_text(a, u64::MAX).is_ok_and(|a| hash_text(b, u64::MAX).is_ok_and(|b| a == b))
}

/// The program that a command names, and the absolute path of the folder in which it runs.
pub fn find_program(name: &str, folder: &Path) -> Result<(PathBuf, PathBuf)> {
    let folder = std::path::absolute(Path::new(".").join(folder))?;
    let program = which::which_in(name, std::env::var_os("PATH"), &folder).map_err(|_| {
        hinted(
            format!("there is no program `{name}`"),
            "name one on PATH, or an executable file as ./NAME; give each argument as a string of its own",
        )
    })?;
    Ok((program, folder))
}

/// Creates a folder and proves that it takes files.
pub fn writable_dir(dir: &Path) -> Result<()> {
    let probe = fs::create_dir_all(dir).and_then(|()| tempfile::tempfile_in(dir));
    probe.map(drop).map_err(|error| unwritable(dir, &error))
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |out| Ok(out.write_all(contents.as_ref())?))
}

/// Writes beside `path` and renames, so that a crash leaves the old file or the new one.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    let name = path.file_name().with_context(|| format!("{} is not a file name", path.display()))?;
    let partial = path.with_file_name(format!(".{}.partial", name.to_string_lossy()));
    let written = (|| -> Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        let mut out = BufWriter::with_capacity(1 << 16, File::create(&partial)?);
        fill(&mut out)?;
        out.flush()?;
        drop(out);
        Ok(fs::rename(&partial, path)?)
    })();
    written.map_err(|error| {
        let _ = fs::remove_file(&partial);
        // With a remedy of its own, it is about what `fill` read.
        if remedy(&error).is_some() { error } else { unwritable(path, &error) }
    })
}

pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_with(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        Ok(out.write_all(b"\n")?)
    })
}

/// One JSON value a line.
pub fn to_json_lines<T: serde::Serialize>(values: impl IntoIterator<Item = T>) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for value in values {
        serde_json::to_writer(&mut lines, &value)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

/// Puts the file `from` at `to` as well: a hard link where that is possible, else a copy.
pub fn link(from: &Path, to: &Path) -> Result<()> {
    let from = fs::canonicalize(from).with_context(|| format!("cannot read {}", from.display()))?;
    if fs::canonicalize(to).is_ok_and(|to| to == from) {
        return Ok(());
    }
    let _ = fs::create_dir_all(to.parent().unwrap_or(Path::new(".")));
    let _ = fs::remove_file(to);
    fs::hard_link(&from, to)
        .or_else(|_| write_with(to, |out| Ok(io::copy(&mut File::open(&from)?, out).map(drop)?)))
}

pub fn unwritable(path: &Path, cause: &dyn std::fmt::Display) -> anyhow::Error {
    // There a table that is open in a spreadsheet cannot be replaced.
    let close = if cfg!(windows) { "close any program that has it open, " } else { "" };
    hinted(
        format!("cannot write to {}: {cause:#}", path.display()),
        format!("{close}free some space or grant permission there, or choose another folder with --out"),
    )
}

/// Whether the file's extension is one of these, in any case.
pub fn has_ending(file: &Path, endings: &[&str]) -> bool {
    file.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// A file's name without its folder and its extension.
pub fn stem(file: impl AsRef<Path>) -> String {
    file.as_ref().file_stem().unwrap_or_default().to_string_lossy().into()
}

/// Whether a stored path stays inside its folder, on any system.
pub fn is_inside(path: &str) -> bool {
    !path.is_empty()
        && !path.contains(['\\', '\0'])
        && path.as_bytes().get(1) != Some(&b':')
        && Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        && (!cfg!(windows) || path.split('/').all(|part| matches!(part, "" | ".") || suits_windows(part)))
}

/// Whether Windows takes this name as it is written: not as a device, a stream or another name.
fn suits_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_lowercase();
    let is_port = (stem.strip_prefix("com").or(stem.strip_prefix("lpt")))
        .is_some_and(|rest| rest.chars().count() == 1 && rest.chars().all(char::is_numeric));
    let is_device = is_port || ["con", "prn", "aux", "nul", "conin$", "conout$"].contains(&&*stem);
    !is_device && !name.ends_with(['.', ' ']) && !name.contains(['<', '>', ':', '"', '|', '?', '*'])
}

/// A file name for any text. Plain lower-case names stay as they are; every other gets a hash,
/// so that no two collide, even where the file system ignores case.
pub fn slug(name: &str) -> String {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '_' | '.');
    let is_visible = !name.is_empty() && !name.starts_with('.');
    if name.chars().all(plain) && name.len() <= 80 && is_visible && suits_windows(name) {
        return name.into();
    }
    let readable: String = name
        .to_lowercase()
        .chars()
        .take(48)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .collect();
    format!("{}~{}", readable.trim_matches('-'), Digest::of(name).short())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn slugs_neither_collide_nor_escape() {
        let names = [
            "a/b", "a-b", "a b", "A-b", "..", ".", "", "../x", "con", "com1.x", "模型", "模特", "a.", "C:\\x",
        ];
        let slugs: HashSet<String> = names.iter().map(|name| slug(name).to_lowercase()).collect();
        assert_eq!(slugs.len(), names.len());
        assert!(slugs.iter().all(|slug| is_inside(slug) && !slug.contains('/') && !slug.starts_with('.')));
        assert_eq!(slug("gpt-5.6-luna"), "gpt-5.6-luna");
    }

    #[test]
    fn names_that_windows_reads_otherwise_are_told_apart() {
        for name in ["CON", "nul.png", "Com1", "lpt².txt", "aux .x", "run.", ".. ", "model:7b", "why?"] {
            assert!(!suits_windows(name), "{name}");
            assert!(suits_windows(&slug(name)), "{name}");
        }
        for name in ["console", "com", "com10", "a b", ".lock", "模型.png"] {
            assert!(suits_windows(name), "{name}");
        }
    }

    #[test]
    fn paths_that_leave_are_told_apart() {
        assert!(is_inside("screens/a..b.png"));
        for path in ["../a.png", "/etc/a.png", "a/../../b", "C:/a.png", "a\\..\\b", ""] {
            assert!(!is_inside(path), "{path}");
        }
    }
}
