//! Fuzzes the target that `BENCH_FUZZ_TARGET` names; the targets are in `src/fuzzing`.

#![no_main]

use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::{env, fs, panic, process};

use regex::bytes::Regex;
use vision_ui_bench::fuzzing::Target;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("BENCH_FUZZ_TARGET").unwrap_or_default();
    Target::named(&name).unwrap_or_else(|| panic!("BENCH_FUZZ_TARGET names no target: `{name}`"))
});

/// The place of the latest panic, as a file name, and its message.
static PANIC: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

libfuzzer_sys::fuzz_target!(init: start(), |input: &[u8]| {
    if panic::catch_unwind(|| TARGET.check(input)).is_err() {
        keep(input);
    }
});

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], size: usize, most: usize, seed: u32| {
    let changed = seed.is_multiple_of(3).then(|| with_odd_value(&input[..size], seed as usize / 3)).flatten();
    match changed.filter(|changed| changed.len() <= most) {
        Some(changed) => {
            input[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(input, size, most),
    }
});

/// Replaces one number or quoted text, whole. Changes to single bytes seldom reach the ends of a
/// type's range without breaking the syntax around the value.
fn with_odd_value(input: &[u8], dice: usize) -> Option<Vec<u8>> {
    const NUMBERS: &str = "0 1 -1 -0.0 0.5 1000 65536 4294967295 9223372036854775807 18446744073709551615 \
        79228162514264337593543950335 1e28 1e-28 1e308 -1.7e308 5e-324 nan inf";
    const TEXTS: &str = r#""" "\t" "\u0000" "画面🙂" "." "|" "9999-12-30T22:00:00Z" null true [] {}"#;
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"-?\b[0-9][0-9.]*\b|[:=] ?("[^"0-9]*")"#).unwrap());
    let values: Vec<_> = VALUE.captures_iter(input).collect();
    let value = values.get(dice.checked_rem(values.len())?)?;
    let (old, odd) = value.get(1).map_or((value.get(0)?, NUMBERS), |text| (text, TEXTS));
    let odd: Vec<&str> = odd.split(' ').collect();
    let new = odd[dice / values.len() % odd.len()];
    Some([&input[..old.start()], new.as_bytes(), &input[old.end()..]].concat())
}

fn start() {
    LazyLock::force(&TARGET);
    if let Some(dir) = env::var_os("BENCH_FUZZ_SEEDS").map(PathBuf::from) {
        for (number, seed) in TARGET.seeds().iter().enumerate() {
            fs::write(dir.join(format!("seed-{number}")), seed).expect("the seeds' folder takes files");
        }
        process::exit(0);
    }
    // libFuzzer's own hook aborts, even on a panic that the Parquet reader catches.
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let name = place.rsplit("src/").next().unwrap_or_default().replace(['/', ':'], "-");
        *PANIC.lock().unwrap() = (name, panic.to_string());
    }));
}

/// Keeps the shortest input for each place that panics, and lets the search go on.
fn keep(input: &[u8]) {
    let (name, message) = &*PANIC.lock().unwrap();
    let Some(dir) = env::var_os("BENCH_FUZZ_FINDINGS").map(PathBuf::from) else {
        eprintln!("{message}");
        process::abort();
    };
    if !fs::metadata(dir.join(name)).is_ok_and(|earlier| earlier.len() <= input.len() as u64) {
        fs::write(dir.join(name), input).expect("the findings' folder takes files");
        fs::write(dir.join(format!("{name}.txt")), message).expect("the findings' folder takes files");
    }
}
