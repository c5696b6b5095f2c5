//! Appends to a journal so that neither a crash nor a full disk loses a paid reply.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::spare::{self, tail};
use super::{Attempt, JOURNAL_FILE, Record, TrialId};
use crate::error::hinted;
use crate::files;

pub struct Writer {
    dir: PathBuf,
    /// A second handle, so that waiting for the disk holds no append up.
    syncing: File,
    state: Mutex<State>,
}

struct State {
    file: File,
    length: u64,
    spare: File,
    /// The first write that failed. No request may start after it.
    failure: Option<String>,
    /// Replies that the spare room could not hold either.
    lost: usize,
}

impl Writer {
    /// Mends what a crash or a full disk left.
    pub(super) fn mend(dir: &Path) -> Result<()> {
        let path = dir.join(JOURNAL_FILE);
        let mend = || {
            let mut file = File::options().read(true).write(true).open(&path)?;
            mend_last_line(&mut file)?;
            let rescued = spare::unmoved(dir)?;
            if !rescued.is_empty() {
                // Dropping a torn line leaves the cursor past the end.
                file.seek(SeekFrom::End(0))?;
                file.write_all(&rescued)?;
            }
            if spare::path(dir).exists() {
                file.sync_data()?;
            }
            spare::release(dir)
        };
        if path.exists() { mend().map_err(|error| files::unwritable(&path, &error)) } else { Ok(()) }
    }

    /// Opens a mended journal, and claims room for `in_flight` replies.
    pub(super) fn open(dir: &Path, in_flight: usize) -> Result<Self> {
        let path = dir.join(JOURNAL_FILE);
        let open = || -> io::Result<Self> {
            let mut file = File::options().write(true).create(true).truncate(false).open(&path)?;
            let spare = spare::claim(dir, in_flight)?;
            let length = file.seek(SeekFrom::End(0))?;
            Ok(Self {
                dir: dir.into(),
                syncing: file.try_clone()?,
                state: Mutex::new(State { file, length, spare, failure: None, lost: 0 }),
            })
        };
        open().map_err(|error| files::unwritable(&path, &error))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// On return the record has left this process, so `kill -9` cannot lose it.
    pub fn append(&self, trial: &TrialId<'_>, record: &Record) -> Result<()> {
        let line = match record {
            Record::Attempt(attempt) if attempt.repeats_reasoning() => {
                Record::Attempt(Box::new(attempt.with_reasoning_once())).to_line(trial)?
            }
            record => record.to_line(trial)?,
        };
        let mut state = self.state();
        if state.failure.is_none() {
            match state.file.write_all(&line) {
                Ok(()) => {
                    state.length += line.len() as u64;
                    return Ok(());
                }
                Err(error) => {
                    let _ = state.file.set_len(state.length);
                    state.failure = Some(error.to_string());
                }
            }
        }
        let line = match record {
            // It is for a request that is now never sent.
            Record::Reserved(_) => return self.check(&state),
            // The body repeats the reply, and room is short.
            Record::Attempt(attempt) => {
                Record::Attempt(Box::new(Attempt { body: None, ..(**attempt).clone() })).to_line(trial)?
            }
            _ => line,
        };
        state.lost += usize::from(state.spare.write_all(&line).is_err());
        self.check(&state)
    }

    /// Waits until the journal would also outlive a power cut.
    pub fn sync(&self) {
        if let Err(error) = self.syncing.sync_data() {
            self.state().failure.get_or_insert(error.to_string());
        }
    }

    /// Fails if any record could not be written.
    pub fn close(&self) -> Result<()> {
        self.sync();
        let state = self.state();
        let _ = match state.failure {
            Some(_) => state.spare.sync_data(),
            None => spare::release(&self.dir),
        };
        self.check(&state)
    }

    fn check(&self, state: &State) -> Result<()> {
        let Some(cause) = &state.failure else { return Ok(()) };
        let lost = if state.lost > 0 {
            format!("; replies that could not be kept: {}", state.lost)
        } else {
            String::new()
        };
        Err(hinted(
            format!("cannot write to {}: {cause}{lost}", self.dir.join(JOURNAL_FILE).display()),
            "free some space, then repeat the command to continue",
        ))
    }
}

/// Ends a last line that is whole, and drops one that is torn.
fn mend_last_line(file: &mut File) -> io::Result<()> {
    let length = file.metadata()?.len();
    let mut count = 1 << 12;
    let last = loop {
        let mut bytes = tail(file, count)?;
        match bytes.iter().rposition(|&byte| byte == b'\n') {
            Some(end) => break bytes.split_off(end + 1),
            None if count >= length => break bytes,
            None => count *= 16,
        }
    };
    if Record::from_line(&last).is_ok() {
        file.write_all(b"\n")
    } else {
        file.set_len(length - last.len() as u64)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::digest::Digest;
    use crate::journal::reader;
    use crate::protocol::Reply;

    fn trial() -> TrialId<'static> {
        TrialId { route: "a \"route\"".into(), case: "case".into(), repeat: 1, request: Digest::of("") }
    }

    fn answer(text: &str) -> Record {
        Record::Attempt(Box::new(Attempt {
            reply: Some(Reply { text: text.into(), ..Reply::default() }),
            ..Attempt::default()
        }))
    }

    fn read(dir: &Path) -> Vec<Record> {
        let mut records = Vec::new();
        reader::each(&dir.join(JOURNAL_FILE), |id, record, _, _| {
            assert_eq!(id, trial());
            records.push(record);
            Ok(())
        })
        .unwrap();
        records
    }

    #[test]
    fn replies_in_the_spare_room_reach_the_journal_once_wherever_their_move_stopped() {
        let records = ["a", "b", "c"].map(answer);
        let lines = records.each_ref().map(|record| record.to_line(&trial()).unwrap());
        let (bytes, dir) = (lines.concat(), tempfile::tempdir().unwrap());
        let journal = dir.path().join(JOURNAL_FILE);
        // Around each line feed, and inside each line.
        let ends = (1..=3).map(|count| lines[..count].concat().len());
        for length in ends.flat_map(|end| [end - 40, end - 2, end - 1, end, end + 1]) {
            if !(lines[0].len()..=bytes.len()).contains(&length) {
                continue;
            }
            fs::write(&journal, &bytes[..length]).unwrap();
            fs::write(spare::path(dir.path()), [&lines[1][..], &lines[2], b"{\"torn     "].concat()).unwrap();
            assert_eq!(read(dir.path()), records, "{length}");
            Writer::mend(dir.path()).unwrap();
            assert_eq!(fs::read(&journal).unwrap(), bytes, "{length}");
            assert!(!spare::path(dir.path()).exists());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, ..crate::testing::seeded() })]

        #[test]
        fn a_journal_cut_anywhere_keeps_every_whole_record(
            texts in prop::collection::vec(any::<String>(), 1..5),
            padding in 0..9000usize,
            line in any::<Index>(),
            lacking in prop_oneof![0..3usize, 0..9000usize],
            is_rescued: bool,
        ) {
            let dir = tempfile::tempdir().unwrap();
            let padded = |text| answer(&format!("{text}\n{}", "x".repeat(padding)));
            let records: Vec<Record> = texts.iter().map(padded).collect();
            let lines: Vec<_> = records.iter().map(|record| record.to_line(&trial()).unwrap()).collect();
            let length = lines[..=line.index(lines.len())].concat().len().saturating_sub(lacking);
            fs::write(dir.path().join(JOURNAL_FILE), &lines.concat()[..length]).unwrap();
            let is_whole = |count: &usize| lines[..*count].concat().len() - 1 <= length;
            let mut kept = records[..(1..=lines.len()).filter(is_whole).count()].to_vec();
            if is_rescued {
                let line = answer("rescued").to_line(&trial()).unwrap();
                spare::claim(dir.path(), 1).unwrap().write_all(&line).unwrap();
                kept.push(answer("rescued"));
            }
            prop_assert_eq!(&read(dir.path()), &kept);

            Writer::mend(dir.path()).unwrap();
            Writer::open(dir.path(), 1).unwrap().append(&trial(), &answer("next")).unwrap();
            kept.push(answer("next"));
            prop_assert_eq!(read(dir.path()), kept);
        }
    }
}
