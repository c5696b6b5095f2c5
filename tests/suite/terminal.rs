//! What a terminal gets, and what a log gets.

use crate::support::Sandbox;

const RUN: &str = "run --route chance --limit 2 --no-report";

#[test]
fn without_a_terminal_progress_is_plain_lines() {
    let ran = Sandbox::new().bench(RUN).exits(0);
    assert_eq!(ran.stderr.lines().last(), Some("chance: 6/6, 0 failed, $0.00"));
    assert!(!(ran.stdout + &ran.stderr).contains(['\u{1b}', '\r']));
}

/// util-linux's `script` lends the terminal.
#[cfg(target_os = "linux")]
#[test]
fn no_color_takes_the_colour_from_a_terminal() {
    let colour = regex::Regex::new(r"\x1b\[[0-9;]*m").unwrap();
    for (arguments, shown) in [(RUN, "━"), ("--help", "Usage"), ("rum", "similar")] {
        for no_color in [None, Some(("NO_COLOR", "1"))] {
            let line = format!("stty cols 100 rows 30; '{}' {arguments}", env!("CARGO_BIN_EXE_bench"));
            let sandbox = Sandbox::new();
            let mut script = sandbox.program("script");
            script.args(["-qc", &line, "/dev/null"]).env("TERM", "xterm").envs(no_color);
            let ran = crate::support::Ran::from(script.output().unwrap()).says(shown);
            assert_eq!(colour.is_match(&ran.stdout), no_color.is_none(), "{arguments}: {:?}", ran.stdout);
        }
    }
}

#[test]
fn a_misspelt_flag_or_value_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    sandbox.bench("run --budgt 1").exits(2).says("similar argument exists: '--budget'");
    sandbox.bench("run --track groundin").exits(2).says("similar value exists: 'grounding'");
    sandbox.bench("run --route chanse").exits(2).says("did you mean `chance`?");
}

#[test]
fn the_commands_under_corpus_have_their_examples() {
    for name in ["corpus verify", "corpus rebuild"] {
        Sandbox::new().bench(&format!("{name} --help")).exits(0).says(&format!("Example:\n  bench {name} "));
    }
}
