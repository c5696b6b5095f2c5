//! Room that is claimed before the first request. When the disk fills, the replies in flight are
//! written over it. They count as part of the journal, and the next start moves them there.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{JOURNAL_FILE, Record};

/// Holds about 15,000 tokens of answer and reasoning.
const BYTES_PER_REQUEST: usize = 64 << 10;
const MOST_REQUESTS: usize = 1024;

pub(super) fn path(dir: &Path) -> PathBuf {
    dir.join("attempts.spare")
}

pub(super) fn claim(dir: &Path, in_flight: usize) -> io::Result<File> {
    let mut spare = File::create(path(dir))?;
    let blank = vec![b' '; BYTES_PER_REQUEST];
    // Less room than wanted still helps, so a short write is no error.
    let _ = (0..in_flight.min(MOST_REQUESTS)).try_for_each(|_| spare.write_all(&blank));
    spare.rewind()?;
    Ok(spare)
}

/// The whole lines in the spare room that the journal does not have yet.
pub(super) fn unmoved(dir: &Path) -> io::Result<Vec<u8>> {
    let saved = match fs::read(path(dir)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        read => read?,
    };
    let whole = |line: &&[u8]| line.ends_with(b"\n") && Record::from_line(line).is_ok();
    let mut lines = saved.split_inclusive(|&byte| byte == b'\n').filter(whole).collect::<Vec<_>>().concat();
    if lines.is_empty() {
        return Ok(lines);
    }
    // Moving them may have stopped at any byte, and what did arrive must not be billed twice.
    // A line that lacks only its line feed has arrived.
    let end = tail(&mut File::open(dir.join(JOURNAL_FILE))?, lines.len() as u64)?;
    let arrived = (0..=lines.len()).rev().find(|&count| end.ends_with(&lines[..count])).unwrap_or(0);
    let last_end = lines.iter().take(arrived + 1).rposition(|&byte| byte == b'\n');
    Ok(lines.split_off(last_end.map_or(0, |end| end + 1)))
}

/// Gives the room back, once the journal holds all that was in it.
pub(super) fn release(dir: &Path) -> io::Result<()> {
    match fs::remove_file(path(dir)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// The last `count` bytes, or as many as there are.
pub(super) fn tail(file: &mut File, count: u64) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(count)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
