//! What unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Property tests draw the same inputs on every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() }
}

/// A file as Windows' tools may leave it: UTF-16 with a mark, CRLF, blank lines and trailing spaces.
pub fn saved_on_windows(text: &str) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let saved = format!("\u{feff}{}", text.replace('\n', " \r\n\r\n"));
    std::fs::write(&path, saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()).unwrap();
    path
}
