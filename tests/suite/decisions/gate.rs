//! `bench gate`.

use quick_xml::events::Event;
use quick_xml::{Reader, escape};

use super::*;
use crate::support::cases::{pilot_case, right_answer};

fn checks(sandbox: &Sandbox, arguments: &str, code: i32) -> Vec<String> {
    let gate = sandbox.bench(&format!("gate {arguments} --json")).exits(code).json();
    assert_eq!(gate["passed"], code == 0);
    lines(&gate["checks"], &["/status", "/route", "/name"])
}

#[test]
fn a_floor_holds_for_the_figure_itself() {
    let sandbox = sandbox(24);
    run(&sandbox, "e", "", &[("a-4", None), ("b", None)], by_name).exits(0);
    sandbox.bench("gate results/e --min point_hit=0.75").exits(0).says("Gate passed for e: 4 checks passed.");
    assert_eq!(
        checks(&sandbox, "results/e --min point_hit=0.751", 1),
        [
            "passed a-4 complete",
            "failed a-4 point_hit ≥ 75.1%",
            "passed b complete",
            "passed b point_hit ≥ 75.1%"
        ]
    );
    checks(&sandbox, "results/e --min point_hit=1 --route b", 0);
    sandbox.bench("gate results/e --min recall=0.5").exits(2).says("applies to no row");
    sandbox.bench("gate results/e --junit e.toml/gate.xml").exits(2).says("cannot write to e.toml/gate.xml");
    sandbox.bench("gate results/e --markdown gate.md").exits(0);
    assert!(sandbox.read("gate.md").starts_with("## Gate passed"));
    sandbox.bench("gate results/e --route c").exits(2).says("unknown route `c`");
    sandbox.bench("gate results/e --against results/none").exits(2).says("is not a run");
}

#[test]
fn an_unknown_figure_meets_no_floor() {
    let sandbox = sandbox(8);
    run(&sandbox, "e", "", &[("m", None)], |request| {
        request.answer(r#"{"point": {"x": 200, "y": 300}, "box": null}"#)
    })
    .exits(0);
    sandbox.bench("gate results/e --min mean_iou=0").exits(1).says("the figure is unknown");
}

#[test]
fn a_real_fall_fails_and_noise_or_a_rise_does_not() {
    let sandbox = sandbox(500);
    let misses = |remainders: &'static [usize]| {
        move |request: &Request| right_if(request, !remainders.contains(&(request.number() % 10)))
    };
    run(&sandbox, "reference", "", &[("m", None)], misses(&[0, 1])).exits(0);
    run(&sandbox, "noisy", "", &[("m", None)], misses(&[0, 5])).exits(0);
    run(&sandbox, "fallen", "", &[("m", None)], misses(&[0, 5, 7])).exits(0);
    checks(&sandbox, "results/noisy --against results/reference", 0);
    checks(&sandbox, "results/reference --against results/fallen", 0);
    sandbox
        .bench("gate results/fallen --against results/reference")
        .exits(1)
        .says("point_hit -10.0 points")
        .says("a real fall (one-sided p < 0.001)")
        .says("lost case-5, case-7, case-15 and 97 more")
        .says("Gate failed for fallen against reference: 1 of 2 checks failed.");
}

#[test]
fn the_test_is_one_sided_and_corrected_over_the_rows() {
    let sandbox = sandbox(120);
    let routes = [("fell", None), ("same", None)];
    run(&sandbox, "old", "", &routes, by_name).exits(0);
    run(&sandbox, "new", "", &routes, |request| {
        right_if(request, request.model() == "same" || request.number() % 20 != 0)
    })
    .exits(0);
    // Six cases lost of 120: p is about 0.03 on one side, so 0.06 on two sides or for two rows.
    checks(&sandbox, "results/new --against results/old --route fell", 1);
    sandbox
        .bench("gate results/new --against results/old")
        .exits(0)
        .says("chance may explain it")
        .says("corrected for 2 rows");
    sandbox.bench("gate results/new --against results/new/").exits(0).says("names the same run");
}

#[test]
fn a_row_that_is_not_comparable_passes_only_by_allow_failed_on_its_worst_case() {
    let sandbox = sandbox(48);
    let gappy = |request: &Request| if request.number() % 4 == 3 { refused() } else { request.hit() };
    run(&sandbox, "whole", "", &[("m", None)], by_name).exits(0);
    run(&sandbox, "strict", "allow_failed = 0.2", &[("m", None)], gappy).exits(3);
    run(&sandbox, "lenient", "allow_failed = 0.25", &[("m", None)], gappy).exits(3);
    assert_eq!(
        checks(&sandbox, "results/strict --min point_hit=0 --against results/whole", 1),
        ["failed m complete"]
    );
    sandbox
        .bench("gate results/whole --against results/strict")
        .exits(1)
        .says("the reference's row is not comparable");
    sandbox.bench("gate results/strict").exits(1).says("12 of 48 trials have no answer (12 rejected)");
    checks(&sandbox, "results/lenient --min point_hit=0.75 --min mean_iou=0.75", 0);
    assert_eq!(
        checks(
            &sandbox,
            "results/lenient --min point_hit=0.76 --min mean_iou=0.76 --against results/whole",
            1
        ),
        [
            "passed m complete",
            "failed m point_hit ≥ 76%",
            "failed m mean_iou ≥ 76%",
            "failed m no regression"
        ]
    );
    // What the reference left unanswered is no credit to the run.
    sandbox
        .bench("gate results/whole --against results/lenient")
        .exits(0)
        .says("+0.0 points")
        .says("on 36 cases");
}

#[test]
fn what_cannot_be_tested_does_not_pass() {
    let sandbox = sandbox(24);
    run(&sandbox, "old", "", &[("a", None), ("b", None)], by_name).exits(0);
    run(&sandbox, "new", "", &[("a", None), ("c", None)], by_name).exits(0);
    assert_eq!(
        checks(&sandbox, "results/new --against results/old", 1)[1..],
        ["passed a no regression", "passed c complete", "skipped c no regression", "failed b no regression"]
    );
    checks(&sandbox, "results/new --against results/old --route a", 0);
    sandbox.bench("gate results/new --against results/old --route c").exits(2).says("none of the rows");

    let cases = sandbox.read("corpus/cases.jsonl");
    let against_old = |name: &str, cases: String| {
        sandbox.write("corpus/cases.jsonl", cases);
        run(&sandbox, name, "", &[("a", None)], by_name).exits(0);
        sandbox.bench(&format!("gate results/{name} --against results/old --route a"))
    };
    let first = |count: usize| cases.lines().take(count).collect::<Vec<_>>().join("\n");
    against_old("fewer", first(20)).exits(0).says("on 20 cases, without 4 that only one run has");
    against_old("one", first(4)).exits(1).says("one scene cannot show a regression");
    against_old("reworded", cases.replace("button #5#", "link #5#"))
        .exits(1)
        .says("question or truth for 1 case");
    against_old("other", cases.replace("case-", "other-")).exits(1).says("too few cases in common");
}

#[test]
fn a_model_is_held_to_its_predecessor_unless_that_only_lost_its_key() {
    let sandbox = sandbox(24);
    run(&sandbox, "old", "", &[("old", None)], by_name).exits(0);
    run(&sandbox, "new", "", &[("new-1", None)], by_name).exits(0);
    sandbox
        .bench("gate results/new --against results/old")
        .exits(1)
        .says("against the reference's only route");

    edition(&sandbox, &Server::start(by_name), "corpus", "", &[("new", None), ("old", None)]);
    sandbox.write("e.toml", sandbox.read("e.toml") + "api_key_env = \"ABSENT_KEY\"\n");
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    assert!(
        checks(&sandbox, "results/e --against results/old", 1).contains(&"failed old no regression".into())
    );
}

#[test]
fn baselines_are_gated_only_when_named_or_alone() {
    let sandbox = Sandbox::new();
    let server = Server::start(|request| request.answer(&right_answer(pilot_case(request))));
    edition(&sandbox, &server, "pilot", "", &[("m", None)]);
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    let floors = "--min balanced_accuracy=1 --min defect.recall=1";
    assert_eq!(checks(&sandbox, &format!("results/e {floors}"), 0).len(), 3 + 2 + 1);
    assert_eq!(checks(&sandbox, &format!("results/e {floors} --track defect --route chance"), 1).len(), 3);

    sandbox.write("e.toml", sandbox.read("e.toml") + "api_key_env = \"ABSENT_KEY\"\n");
    sandbox.bench("run --edition e.toml --no-report --name keyless").exits(0);
    assert_eq!(checks(&sandbox, "results/keyless", 0)[2..], ["passed chance complete", "skipped m complete"]);
    sandbox
        .bench("gate results/keyless --against results/e")
        .exits(1)
        .says("in this run the route had no key");
    sandbox.bench("gate results/keyless --route m").exits(2).says("set ABSENT_KEY");
}

#[test]
fn answers_stay_text_in_the_xml_and_the_markdown() {
    const ANSWER: &str =
        "=1+1 </failure><testcase name=\"x\"/>]]> &amp; \u{1b}[2J\u{0}\u{ffff}\n\n# `<img src=x>` @all";
    let sandbox = sandbox(24);
    let routes = [("a<b>&c|d", None)];
    run(&sandbox, "old", "", &routes, by_name).exits(0);
    run(&sandbox, "new", "", &routes, |request| request.answer(ANSWER)).exits(0);
    sandbox
        .bench("gate results/new --against results/old --junit out/gate.xml --markdown out/gate.md")
        .exits(1);

    let xml = sandbox.read("out/gate.xml");
    let mut reader = Reader::from_str(&xml);
    let mut elements = Vec::new();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) | Event::Empty(element) => {
                elements.push(element.split(" message=").next().unwrap().to_owned())
            }
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(
        elements,
        [
            r#"testsuites name="bench gate new" tests="2" failures="1" errors="0""#,
            r#"testsuite name="grounding" tests="2" failures="1" errors="0" skipped="0""#,
            r#"testcase classname="grounding" name="a&lt;b&gt;&amp;c|d: complete""#,
            "system-out",
            r#"testcase classname="grounding" name="a&lt;b&gt;&amp;c|d: no regression""#,
            "failure",
        ]
    );
    let shown =
        "=1+1 </failure><testcase name=\"x\"/>]]> &amp; \u{fffd}[2J\u{fffd}\u{fffd} # `<img src=x>` @all";
    assert!(escape::unescape(&xml).unwrap().contains(&format!("lost case-23: {shown}</failure>")), "{xml}");

    let markdown = sandbox.read("out/gate.md").replace('\u{ffff}', "\u{fffd}");
    assert!(
        markdown.starts_with("## Gate failed\n\nRun `new` against `old`: 1 of 2 checks failed."),
        "{markdown}"
    );
    assert!(
        markdown
            .contains("| **failed** | `a<b>&c\\|d` | grounding | no regression | point_hit -100.0 points"),
        "{markdown}"
    );
    assert!(markdown.contains(&format!("- `case-4`: `` {shown} ``\n- and 19 more")), "{markdown}");
}
