//! The cascades that `bench pick` tries.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::*;
use crate::support::reference;

#[test]
fn pick_gives_the_lines_of_a_cascade_that_would_do_for_less() {
    let sandbox = sandbox(240);
    let routes = [("a/small", Some(1.0)), ("b", Some(2.0)), ("large", Some(20.0))];
    let script = |request: &Request| {
        right_if(request, !matches!((request.model(), request.number() % 4), ("a/small", 0) | ("b", 1)))
    };
    let server = Server::start(script);
    edition(&sandbox, &server, "corpus", "", &routes);
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    let lines = "[route.grounding-cascade]\ncascade = { ask = [\"a/small\", \"b\"], otherwise = \"large\" }";
    for flags in ["", "--track grounding --min point_hit=0.85"] {
        let ran = sandbox.bench(&format!("pick results/e {flags}")).exits(0).says("Pick large").says(lines);
        let words = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            words.contains("On the 30 scenes that played no part in choosing it, it costs $13.00"),
            "{words}"
        );
    }
    assert_eq!(
        sandbox.bench("pick results/e --track grounding --max-latency 0 --json").json()["cascade"],
        json!(null)
    );

    // Those lines run as they are, buy nothing, and give what was promised.
    let edition = sandbox.read("e.toml").replace("routes = [", "routes = [\"grounding-cascade\", ");
    sandbox.write("e.toml", format!("{edition}\n{lines}\n"));
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    assert_eq!(server.count(), 3 * 240);
    let row = sandbox.row("grounding-cascade", "grounding");
    assert_eq!([&row["point_hit"], &row["cost_per_1000_usd"]], ["1", "13"]);
    let choice = sandbox.bench("pick results/e --track grounding --json").json();
    assert_eq!([&choice["pick"], &choice["cascade"]], [&json!("grounding-cascade"), &json!(null)]);
}

#[test]
fn a_step_that_two_routes_of_a_cascade_share_is_counted_once() {
    let (sandbox, seen) = (sandbox(120), Mutex::new(BTreeSet::new()));
    // `a` misses a quarter of the cases on its first sample only, so its vote misses none.
    let server = Server::start(move |request: &Request| {
        let is_first = seen.lock().unwrap().insert((request.model().to_owned(), request.number()));
        right_if(
            request,
            !(is_first && matches!((request.model(), request.number() % 4), ("a", 0) | ("b", 1))),
        )
    });
    edition(&sandbox, &server, "corpus", "", &[("a", Some(1.0)), ("b", Some(2.0))]);
    let run_with = |name: &str, lines: &str| {
        let edition = sandbox.read("e.toml").replace("routes = [", &format!("routes = [\"{name}\", "));
        sandbox.write("e.toml", format!("{edition}\n{lines}\n"));
        sandbox.bench("run --edition e.toml --no-report").exits(0);
    };
    run_with("voted", "[route.voted]\nextends = 'a'\nvote = { samples = 7 }");
    let choice = sandbox.bench("pick results/e --track grounding --json").exits(0).json();
    // $1 and $2, and in half of the trials the six samples that `a` has not given already.
    assert_eq!(
        lines(
            &json!([choice]),
            &["/pick", "/cascade/otherwise", "/cascade/fallback_share", "/cascade/cost_per_1000_usd"]
        ),
        ["voted voted 0.5 6"]
    );
    run_with("grounding-cascade", choice["cascade"]["toml"].as_str().unwrap());
    assert_eq!(sandbox.row("grounding-cascade", "grounding")["cost_per_1000_usd"], "6");
}

/// Published answers, put to three priced routes as a point for each case.
#[test]
#[ignore = "needs BENCH_REFERENCE_DATA"]
fn the_cascade_on_screenspot_pro_is_found() {
    let (sandbox, data) = (Sandbox::new(), reference("datasets/screenspot-pro"));
    Ran::from(sandbox.command(&["import", "screenspot-pro", "--out", "pro"]).arg(&data).output().unwrap())
        .exits(0);
    let mut points: HashMap<(&str, String), [f64; 2]> = HashMap::new();
    for (route, file, reader) in [("mai", "mai-ui-8b", "qwen"), ("qwen", "qwen3-vl-8b", "bare")] {
        let mut score = sandbox.command(&[
            "score",
            "--corpus",
            "pro",
            "--name",
            route,
            "--reader",
            reader,
            "--predictions",
        ]);
        Ran::from(score.arg(data.join(format!("{file}.jsonl"))).output().unwrap()).exits(0);
        for row in sandbox.csv(&format!("results/{route}/cases.csv")) {
            if let (Ok(x), Ok(y)) = (row["point_x"].parse(), row["point_y"].parse()) {
                points.insert((route, row["case"].clone()), [x, y]);
            }
        }
    }
    let rows = sandbox.csv("results/mai/cases.csv");
    let size = |id: &str| {
        let row = rows.iter().find(|row| row["case"] == id).unwrap();
        ["screen_width", "screen_height"].map(|side| row[side].parse::<u32>().unwrap())
    };
    for line in std::fs::read_to_string(data.join("zoom/kv-ground-8b.jsonl")).unwrap().lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        let id = line["id"].as_str().unwrap();
        let axis = |axis: usize| {
            let zoomed = || {
                let (from, to) = (line["crop"][axis].as_f64()?, line["crop"][axis + 2].as_f64()?);
                Some(
                    (1000.0 * from + line["second"][axis].as_f64()? * (to - from))
                        / f64::from(size(id)[axis]),
                )
            };
            zoomed().or(line["first"][axis].as_f64())
        };
        points.extend(axis(0).zip(axis(1)).map(|(x, y)| (("kv", id.into()), [x, y])));
    }
    // The data has no pictures. A small one of the same shape leaves agreement as it is.
    let cases = rows.iter().map(|row| {
        let ([width, height], id) = (size(&row["case"]), &row["case"]);
        let screen = format!("{width}x{height}.png");
        if !sandbox.path(&format!("corpus/{screen}")).exists() {
            std::fs::create_dir_all(sandbox.path("corpus")).unwrap();
            let shrink = (1..=8).rfind(|factor| width % factor == 0 && height % factor == 0).unwrap();
            image::GrayImage::new(width / shrink, height / shrink).save(sandbox.path(&format!("corpus/{screen}"))).unwrap();
        }
        let target = ["true_x_min", "true_y_min", "true_x_max", "true_y_max"].map(|side| row[side].trim_start_matches('\'').parse::<f64>().unwrap());
        let case = json!({"id": id, "scene": row["scene"], "track": "grounding", "screen": screen, "instruction": format!("#{id}#"), "box": target});
        format!("{case}\n")
    });
    sandbox.write("corpus/cases.jsonl", cases.collect::<String>());
    let script = move |request: &Request| {
        let route = ["mai", "qwen", "kv"].into_iter().find(|&route| route == request.model()).unwrap();
        let point = points.get(&(route, request.prompt().split('#').nth(1).unwrap().into()));
        request.answer(
            &point.map_or("?".into(), |[x, y]| json!({"point": {"x": x, "y": y}, "box": null}).to_string()),
        )
    };
    run(&sandbox, "e", "", &[("mai", Some(1.0)), ("qwen", Some(1.0)), ("kv", Some(10.0))], script).exits(0);
    assert_eq!(
        ["mai", "qwen", "kv"].map(|route| sandbox.row(route, "grounding")["correct"].clone()),
        ["1060", "864", "1266"]
    );

    // The same cascade, worked out from the table: as published on all scenes, and on the reporting
    // half with Qwen's point standing, which does better on the other half.
    let trials = sandbox.csv("results/e/cases.csv");
    let of: HashMap<_, _> = trials.iter().map(|row| ((&*row["route"], &*row["case"]), row)).collect();
    let scenes: BTreeSet<_> = rows.iter().map(|row| Sha256::digest(&row["scene"])).collect();
    let middle = scenes.iter().nth(scenes.len() / 2).unwrap();
    let is_right = |trial: &crate::support::Row| trial["correct"] == "true";
    let (mut all, mut half) = ([0.0; 3], [0.0; 3]);
    for row in &rows {
        let ([mai, qwen, kv], [width, height]) = (
            ["mai", "qwen", "kv"].map(|route| of[&(route, &*row["case"])]),
            size(&row["case"]).map(f64::from),
        );
        let gap = |axis: &str| mai[axis].parse().unwrap_or(f64::NAN) - qwen[axis].parse().unwrap_or(f64::NAN);
        let agree = (gap("point_x") * width).hypot(gap("point_y") * height) <= 5.0 * width.hypot(height);
        let counts = |first| [true, !agree, is_right(if agree { first } else { kv })].map(f64::from);
        let weight = f64::from(Sha256::digest(&row["scene"]) >= *middle);
        (0..3)
            .for_each(|n| (all[n], half[n]) = (all[n] + counts(mai)[n], half[n] + weight * counts(qwen)[n]));
    }
    // Seven pairs are exactly 0.5% apart. Rounding puts one of them outside, for the published 835 and 1,250.
    assert_eq!(all, [1581.0, 834.0, 1251.0]);
    let choice =
        sandbox.bench("pick results/e --track grounding --min point_hit=0.72 --json").exits(0).json();
    assert_eq!(
        lines(&json!([choice]), &["/pick", "/cascade/ask/0", "/cascade/otherwise", "/cascade/qualifies"]),
        ["kv qwen kv true"]
    );
    for (at, count) in [("/cascade/fallback_share", half[1]), ("/cascade/metrics/point_hit/value", half[2])] {
        let found = choice.pointer(at).unwrap().as_f64().unwrap() * half[0];
        assert!((found - count).abs() < 1.001, "{at}: {found} is not {count}");
    }
}
