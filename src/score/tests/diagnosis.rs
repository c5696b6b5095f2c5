//! The figure that a diagnosis promises, and its advice.

use serde_json::{Value, json};

use crate::score::diagnosis::Diagnosis;
use crate::score::script::{Script, says, target, with};

/// Targets that lie scattered over the screen.
fn centres(count: i32) -> impl Iterator<Item = [i32; 2]> {
    (0..count).map(|step| [100 + 20 * (step * 3 % 40), 900 - 20 * (step * 17 % 40)])
}

fn around([x, y]: [i32; 2]) -> Value {
    with(target(), json!({"box": [x - 9, y - 9, x + 9, y + 9]}))
}

fn contract(x: i32, y: i32) -> String {
    json!({"point": {"x": x, "y": y}, "box": null}).to_string()
}

/// A letter for the form of each answer.
fn diagnosis(settings: &str, forms: &str) -> Option<Diagnosis> {
    let answer = |(form, [x, y]): (char, [i32; 2])| match form {
        'j' => contract(x, y),
        'p' => contract(2 * x, y / 2),
        'b' => format!("({x}, {y})"),
        's' => format!("It is at ({x}, {y})."),
        'g' => json!({"box_2d": [y - 5, x - 5, y + 5, x + 5]}).to_string(),
        'l' => json!({"point": [x, y], "label": "x first"}).to_string(),
        '0' => "(0, 0)".into(),
        _ => "?".into(),
    };
    let answers = forms.chars().zip(centres(8)).map(answer).map(|text| says(&text));
    Script::new(centres(8).map(around))
        .route("m", settings)
        .attempts(answers)
        .scored()
        .rows
        .remove(0)
        .diagnosis
}

#[test]
fn another_convention_is_named_for_a_model_only() {
    assert_eq!(
        diagnosis("", "ppppppp?").unwrap().message,
        "reads as pixels: 88% against 0%; set `coordinates = \"pixels\"`, \
         or score again at no cost with `bench score RUN_DIR --coordinates pixels`"
    );
    assert_eq!(diagnosis("baseline = 'chance'", "pppppppp"), None);
}

#[test]
fn the_advised_command_names_the_route_if_the_run_has_another_model() {
    let command = |other: &str| {
        let answers = centres(8).map(|[x, y]| says(&contract(2 * x, y / 2)));
        let script = Script::new(centres(8).map(around)).route("my model", "").attempts(answers);
        let message = script.route("other", other).scored().rows.remove(0).diagnosis.unwrap().message;
        message.rsplit('`').nth(1).unwrap().to_owned()
    };
    assert_eq!(command(""), "bench score RUN_DIR --route 'my model' --coordinates pixels");
    assert_eq!(command("baseline = 'chance'"), "bench score RUN_DIR --coordinates pixels");
}

#[test]
fn auto_is_advised_if_it_gains_on_the_routes_reader() {
    let finding = |settings, forms| Some(diagnosis(settings, forms)?.message.split(';').next()?.to_owned());
    assert_eq!(finding("", "jjjjjjbb").unwrap(), "reads with the auto reader: 100% against 75%");
    assert_eq!(finding("", "bbbbb???").unwrap(), "reads with the auto reader: 62% against 0%");
    assert_eq!(finding("", "bbbgggss").unwrap(), "reads with the auto reader: 100% against 0%");
    assert_eq!(
        finding("reader = 'molmo'", "gggggggg"),
        Some("reads as grid with the auto reader: 100% against 0%".into())
    );
    assert_eq!(finding("", "llllllll").unwrap(), "reads with the bare reader: 100% against 0%");
    assert_eq!(["jjjjjjjb", "jjjj????", "00000000"].map(|forms| finding("", forms)), [None, None, None]);
}

#[test]
fn a_scale_counts_the_targets_that_are_not_there_too() {
    let cases = centres(36).map(around).chain(vec![with(target(), json!({"box": null})); 4]);
    let absent = [r#"{"point": null, "box": null}"#; 3].map(String::from).into_iter().chain([contract(1, 1)]);
    let answers = centres(36).map(|[x, y]| contract(x * 7 / 10, y * 4 / 10)).chain(absent);
    let script = Script::new(cases).route("m", "").attempts(answers.map(|text| says(&text)));
    let found = script.scored().rows.remove(0).diagnosis.unwrap();
    assert!(found.message.starts_with("seems to see a 2000×500 image as about 700×400"), "{}", found.message);
    assert_eq!(found.point_hit, 39.0 / 40.0);
}
