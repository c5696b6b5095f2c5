//! The forms here follow the makers' documentation, prompts and parsers.

use proptest::prelude::*;

use super::*;

const POINT: &str = "[12.0, 34.0]";
const BOX: &str = "[20.0, 40.0] [10.0, 20.0, 30.0, 60.0]";
const BOTH: &str = "[12.0, 34.0] [10.0, 20.0, 30.0, 60.0]";
const NOT_THERE: &str = "";
const NOT_VALID: &str = "not valid";

fn shown(located: Option<Located>) -> String {
    let Some(Located { point, rect, .. }) = located else { return NOT_VALID.into() };
    let parts = [point.map(|point| format!("{point:?}")), rect.map(|rect| format!("{rect:?}"))];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(name: ReaderName, pattern: Option<&str>, examples: &[(&str, &str)]) {
    let reader = Reader::new(name, pattern).unwrap();
    for (text, expected) in examples {
        assert_eq!(shown(reader.read(text).ok()), *expected, "{text}");
        // `auto` reads what any other does. Only a key tells it that y comes first.
        if pattern.is_none() && *expected != NOT_VALID && *text != "[20, 10, 60, 30]" {
            let auto = Reader::new(ReaderName::Auto, None).unwrap();
            assert_eq!(shown(auto.read(text).ok()), *expected, "auto: {text}");
        }
    }
}

#[test]
fn ui_tars() {
    let examples = [
        ("Thought: not (1,2).\nAction: click(start_box='<|box_start|>(12,34)<|box_end|>')", POINT),
        ("Action: click(start_box='(12,34)')", POINT),
        ("click(point='<point>12 34</point>')[EOS]", POINT),
        ("click(point='12 34')", POINT),
        ("Action: drag(start_point='<point>12 34</point>', end_point='<point>5 6</point>')", POINT),
        ("Action: left_double(start_box='[10, 20, 30, 60]')", BOX),
        ("click(start_box='<bbox>10 20 30 60</bbox>')", BOX),
        ("<function=click><parameter=point><point>12 34</point></parameter></function>", POINT),
        ("(12,34)", POINT),
        ("Thought: click(start_box='(1,2)') would be wrong.\nAction: wait()", NOT_VALID),
        ("Action: click(start_box='(12,3", NOT_VALID),
    ];
    check(ReaderName::UiTars, None, &examples);
}

#[test]
fn qwen() {
    let examples = [
        ("```json\n[{\"point_2d\": [12, 34], \"label\": \"a\"}, {\"bbox_2d\": [1, 2, 3, 4]}]\n```", POINT),
        ("[{\"bbox_2d\": [10, 20, 30, 60], \"label\": \"row (1,2)\"}]", BOX),
        ("{\"bbox_2d\": [10, 20, 30, 60], \"point_2d\": [12, 34]}", BOTH),
        (
            "<tool_call>\n{\"name\": \"computer_use\", \"arguments\": {\"coordinate\": [12, 34]}}\n</tool_call>",
            POINT,
        ),
        ("{\"point_2d\": [12, 34], \"bbox_2d\": [10, 20, 30, 60]}", BOTH),
        ("<parameter=coordinate>\n[12, 34]\n</parameter>", POINT),
        (
            "<grounding_think>coordinate: [1,2]</grounding_think>\n<answer>\n{\"coordinate\":[12,34]}}\n</answer>",
            POINT,
        ),
        ("<|object_ref_start|>tab 2<|object_ref_end|><|box_start|>(10,20),(30,60)<|box_end|><|im_end|>", BOX),
        ("tab 2(10,20),(30,60)", BOX),
        ("<ref>tab</ref><box>(10,20),(30,60)</box>", BOX),
        ("<points x1=\"12\" y1=\"34\" alt=\"tab\">tab</points>", POINT),
        ("{\"point_2d\": [\"12\", \"34\"]}", POINT),
        ("{\"coordinate\": [-1, -1]}", "[-1.0, -1.0]"),
        ("```json\n[]\n```", NOT_THERE),
        ("<think>Perhaps {\"point_2d\": [12, 34]}, or", NOT_VALID),
        ("{\"point_2d\": [12, 34, 56]}", NOT_VALID),
    ];
    check(ReaderName::Qwen, None, &examples);
}

#[test]
fn gemini_lists_y_first() {
    let examples = [
        ("```json\n[\n  {\"box_2d\": [20, 10, 60, 30], \"label\": \"tab\"}\n]\n```", BOX),
        ("[{\"point\": [34, 12], \"label\": \"tab\"}]", POINT),
        ("[20, 10, 60, 30]", BOX),
        ("{\"y\": 34, \"x\": 12}", POINT),
        ("[]", NOT_THERE),
        ("I see two tabs (1, 2).", NOT_VALID),
    ];
    check(ReaderName::Gemini, None, &examples);
}

#[test]
fn molmo() {
    let examples = [
        (" <point x=\"12.0\" y=\"34.0\" alt=\"tab 2\">tab 2</point>", POINT),
        ("<points x1=\"12.0\" y1=\"34.0\" x2=\"50.0\" y2=\"60.0\" alt=\"tabs\">tabs</points>", POINT),
        ("<points coords=\"1 1 012 034 2 752 377\">tabs</points>", POINT),
        ("<points coords=\"1 012 034\">tab</points>", POINT),
        ("There are none.", NOT_THERE),
        ("<points coords=\"1 1\">tab</points>", NOT_VALID),
        ("<points coords=\"1 1 012 034 2\">tab</points>", NOT_VALID),
    ];
    check(ReaderName::Molmo, None, &examples);
}

#[test]
fn bare() {
    let examples = [
        ("(12, 34)", POINT),
        ("12,34", POINT),
        ("Not the one at (1, 2), but [12.0, 34].", POINT),
        ("pyautogui.click(x=12, y=34)", POINT),
        ("(0.125, .5)", "[0.125, 0.5]"),
        ("[[10, 20, 30, 60]]", BOX),
        ("[[10, 20], [30, 60]]", BOX),
        ("{\"point\": null, \"box\": null}", NOT_THERE),
        ("(1, 2, 3)", NOT_VALID),
        ("1, 2, 3", NOT_VALID),
        ("Step 1, 2 items", NOT_VALID),
    ];
    check(ReaderName::Bare, None, &examples);
}

#[test]
fn auto() {
    let both =
        r#"{"point": {"x": 12, "y": 34}, "box": {"x_min": 10, "y_min": 20, "x_max": 30, "y_max": 60}}"#;
    for wrapper in [
        "<|begin_of_box|>@<|end_of_box|>",
        "It is not at (1, 2). <|begin_of_box|>@<|end_of_box|> Or (3, 4)?",
        "<answer>@",
        "<think>(1, 2)<answer>@</answer>",
        "<think>(1, 2)?</think><answer><|begin_of_box|>```json\n@\n```<|end_of_box|></answer>",
        "<seed:think>point: (1, 2)</seed:think>@",
        "<think_never_used_51bc>point: (1, 2)</think_never_used_51bc>@",
        "Not {\"point\": null, \"box\": null}, it's this: @.",
        "{\"answer\": @, \"confidence\": 1}",
    ] {
        for answer in [both.to_owned(), both.replace('"', "'"), both.replace("}}", ",},}")] {
            check(ReaderName::Auto, None, &[(&wrapper.replace('@', &answer), BOTH)]);
        }
    }
    let examples = [
        ("<ref>Tab (1, 2)</ref><box> 10 20 30 60 </box><box>1 2 3 4</box>", BOX),
        ("<box>10,20,30,60", BOX),
        ("<point>12 34</point><bbox>10 20 30 60</bbox>", BOTH),
        ("{\"bbox\": \"10, 20, 30, 60\"}", BOX),
        ("{\"bbox\": \"<bbox>10 20 30 60</bbox>\", \"point\": \"12 34\"}", BOTH),
        ("{\"bbox\": [10, 20, 30, 60</bbox>}", BOX),
        ("{\"bbox_2d\": <|begin_of_box|>[[10,20,30,60],[1,2,3,4]]<|end_of_box|>}", BOX),
        ("Tab (1, 2) is at <|begin_of_box|>[[10，20，30，60]]<|end_of_box|>, near (5, 6).", BOX),
        ("{\"point\": {\"x\": \"12\", \"y\": \"34\"}, \"box\": [10, 20, 30, 60], \"why\": \"\"}", BOTH),
        ("{\"point\": null, \"box\": {\"left\": 10, \"top\": 20, \"width\": 20, \"height\": 40}}", BOX),
        ("{\"x1\": 10, \"y1\": 20, \"x2\": 30, \"y2\": 60}", BOX),
        ("{\"point\": [[12, 34], [56, 78]]}", POINT),
        ("[{\"point\": [34, 12], \"box_2d\": \"20 10 60 30\"}]", BOTH),
        ("Click (12, 34), inside [10, 20, 30, 60].", BOTH),
        ("{'point': {'x': 12, 'y': 34}, 'box': {'x_min': 1", POINT),
        ("<|begin_of_box|>{\"point\": null}<|end_of_box|>", NOT_THERE),
        ("<seed:think>Perhaps (12, 34), or", NOT_VALID),
        ("{\"bbox\": [10, 20, 30, 6", NOT_VALID),
        ("<box>10 20 30</box>", NOT_VALID),
        ("I cannot help with that.", NOT_VALID),
    ];
    check(ReaderName::Auto, None, &examples);
}

#[test]
fn auto_finds_a_yes_or_no_and_guesses_none() {
    for (text, expected) in [
        ("<|begin_of_box|>{\"found\": true}<|end_of_box|>", Some(true)),
        ("<seed:think>found: yes?</seed:think>{'found': False}", Some(false)),
        ("No doubt: {\"Found\": \"Yes\", \"why\": {}}", Some(true)),
        ("<found>false</found>", Some(false)),
        ("I looked. <|begin_of_box|>Yes<|end_of_box|>", Some(true)),
        ("**No**, it is not.", Some(false)),
        ("There is a bell.\nThe answer is yes.", Some(true)),
        ("Not found.", Some(false)),
        ("No spinner is left.", None),
        ("{\"found\": null}", None),
        ("{\"found\": 0.95}", None),
        ("found: 1.0.", Some(true)),
        ("<think>Yes, or", None),
    ] {
        assert_eq!(ReaderName::Auto.yes_or_no(text, "found").ok(), expected, "{text}");
        assert!(ReaderName::Json.yes_or_no(text, "found").is_err(), "{text}");
    }
    let action = "I click. <|begin_of_box|>{\"action\": \"back\"}<|end_of_box|>";
    assert_eq!(ReaderName::Auto.json(action, "action").unwrap()["action"], "back");
    assert!(ReaderName::Json.json(action, "action").is_err());
}

#[test]
fn a_pattern_of_ones_own() {
    let own = |pattern, examples: &[(&str, &str)]| check(ReaderName::Regex, Some(pattern), examples);
    own(
        r"at (\d+)/(\d+)|(?<absent>gone)",
        &[("at 1/2</think>at 12/34", POINT), ("gone", NOT_THERE), ("?", NOT_VALID)],
    );
    own(r"(?<y>\S+) (?<x>\S+)", &[("34 12", POINT), ("inf 12", NOT_VALID)]);
    own(r"(?<x1>\d+) (?<x2>\d+) (?<y1>\d+) (?<y2>\d+)", &[("10 30 20 60", BOX)]);
    own(r"</think>(\d+) (\d+)", &[("1 2</think>12 34", POINT)]);
    for unusable in [r"(\d+", r"(\d+)", r"(?<x>\d+) (\d+)", r"(?<left>\d+) (?<top>\d+)"] {
        assert!(Reader::new(ReaderName::Regex, Some(unusable)).is_err(), "{unusable}");
    }
}

#[test]
fn the_lenient_reader_forgives_the_form_and_the_strict_one_does_not() {
    let reader = Reader::new(ReaderName::Json, None).unwrap();
    let only_box = "[10.0, 20.0, 30.0, 60.0]";
    for (text, expected) in [
        ("Here: {\"point\": {\"x\": 12, \"y\": 34}, \"box\": null}", POINT),
        ("{'point': {'x': 12, 'y': 34}, 'box': {'x_min': 1", POINT),
        ("{\"point\": [12, 34]}", POINT),
        ("Action: click(start_box='(12,34)')", POINT),
        ("{\"box_2d\": [20, 10, 60, 30]}", only_box),
        ("{\"bbox_2d\": [10, 20, 30, 60]}", only_box),
        ("{\"box\": {\"x_min\": 10, \"y_min\": 20, \"x_max\": 30, \"y_max\": 60}}", only_box),
        ("{\"point\": null}", NOT_THERE),
        ("I cannot help with that.", NOT_VALID),
    ] {
        assert!(reader.read(text).is_err(), "{text}");
        assert_eq!(shown(reader.read_leniently(text)), expected, "{text}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn any_point_comes_back_from_every_form(x in 0.0..9000.0f64, y in 0.0..9000.0f64, thought in "[a-z 0-9(),\\[\\]é]{0,30}") {
        for (name, answer) in [
            (ReaderName::UiTars, format!("Action: click(start_box='({x},{y})')")),
            (ReaderName::Qwen, format!("[{{\"point_2d\": [{x}, {y}]}}]")),
            (ReaderName::Gemini, format!("[{{\"point\": [{y}, {x}]}}]")),
            (ReaderName::Molmo, format!("<point x=\"{x}\" y=\"{y}\">it</point>")),
            (ReaderName::Bare, format!("({x}, {y})")),
        ] {
            let read = Reader::new(name, None).unwrap().read(&format!("<think>{thought}</think>{answer}"));
            prop_assert_eq!(read.unwrap().point, Some([x, y]));
        }
    }

    #[test]
    fn no_text_gives_a_number_that_is_not_finite(text in r#"(point_2d|box_2d|<points coords=|start_box=|x=|y=|9e99|9{320}|[-0-9.,:"'(){}\[\] é]){0,14}"#) {
        for reader in ReaderName::BUILT_IN.iter().filter_map(|&name| Reader::new(name, None).ok()) {
            if let Some(Located { point, rect, .. }) = reader.read_leniently(&text) {
                prop_assert!(point.iter().flatten().chain(rect.iter().flatten()).all(|number| number.is_finite()));
            }
        }
    }
}
