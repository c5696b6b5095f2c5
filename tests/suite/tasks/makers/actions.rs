//! Every action of each tool, several actions in a reply, and a reply that ends in words.

use serde_json::{Value, json};

use super::{MAKERS, own, playing, requests_of, route, statuses, translated};
use crate::support::{Response, Sandbox, Server};
use crate::tasks::model::{bare, click, done, fill, select};

/// Writes the events that it gets into its address, where the next action's record shows them.
const PAGE: &str = r#"<!doctype html><body style="margin: 0; height: 5000px">
<input value="old" style="position: fixed; left: 0; top: 0; width: 200px; height: 100px">
<a href="/other" style="position: fixed; left: 0; top: 700px; width: 200px; height: 100px">Other</a>
<script>
let seen = [], timer;
const note = (words) => {
  seen.push(words);
  clearTimeout(timer);
  timer = setTimeout(() => history.replaceState(null, "", `?${seen.join(";")}`));
};
const held = (e) => (e.ctrlKey ? "ctrl-" : "") + (e.shiftKey ? "shift-" : "");
for (const type of ["mousedown", "mouseup", "mousemove"])
  addEventListener(type, (e) => {
    const words = type == "mousemove" ? `move${e.buttons}` : `${type.slice(5)}${e.button}x${e.detail}`;
    note(`${held(e)}${words}@${e.clientX},${e.clientY}`);
  });
addEventListener("wheel", (e) => note(`${held(e)}wheel${e.deltaX},${e.deltaY}@${e.clientX},${e.clientY}`));
for (const type of ["keydown", "keyup"])
  addEventListener(type, (e) => note(`${held(e)}${type}:${e.key}` + (e.key == "Enter" ? `=${e.target.value}` : "")));
</script>"#;

/// Actions, each with something that the address must hold afterwards and did not before.
pub(super) fn tour(maker: &str) -> Vec<(Value, &'static str)> {
    let at = |name: &str, x: u32, y: u32| match maker {
        "anthropic" => own(name, json!({"coordinate": [x, y]})),
        _ => own(name, json!({"x": x, "y": y})),
    };
    let none = |name: &str| own(name, json!({}));
    let button = |button: &str, x: u32, y: u32| own("click", json!({"button": button, "x": x, "y": y}));
    match maker {
        "anthropic" => vec![
            (at("mouse_move", 300, 200), "move0@300,200"),
            (none("left_click"), "up0x1@300,200"),
            (none("cursor_position"), ""),
            (
                own("left_click", json!({"coordinate": [310, 200], "text": "ctrl+shift"})),
                "ctrl-shift-down0x1@310,200",
            ),
            (at("right_click", 320, 200), ";down2x1@320,200"),
            (at("middle_click", 330, 200), "down1x1@330,200"),
            (at("double_click", 340, 200), "up0x2@340,200"),
            (at("triple_click", 350, 200), "up0x3@350,200"),
            (at("mouse_move", 400, 300), "move0@400,300"),
            (none("left_mouse_down"), "down0x1@400,300"),
            (at("mouse_move", 480, 300), "move1@480,300"),
            (none("left_mouse_up"), "up0x1@480,300"),
            (own("scroll", json!({"scroll_direction": "down", "scroll_amount": 2})), "wheel0,200@480,300"),
            (
                own("left_click_drag", json!({"start_coordinate": [500, 400], "coordinate": [580, 400]})),
                "move1@580,400;up0x1",
            ),
            (own("key", json!({"text": "ctrl+minus"})), "ctrl-keydown:-"),
            (own("key", json!({"text": "q", "repeat": 2})), "keyup:q;keydown:q"),
            (own("hold_key", json!({"text": "shift", "duration": 0})), "shift-keydown:Shift;keyup:Shift"),
            (own("type", json!({"text": "z"})), ";keydown:z"),
            (own("wait", json!({"duration": 0})), ""),
            (own("zoom", json!({"region": [0, 0, 200, 200]})), ""),
            (none("screenshot"), ""),
            (at("middle_click", 100, 750), "/other"),
        ],
        "openai-responses" => vec![
            (at("move", 300, 200), "move0@300,200"),
            (
                own("click", json!({"button": "left", "x": 310, "y": 200, "keys": ["SHIFT"]})),
                "shift-down0x1@310,200",
            ),
            (button("right", 320, 200), ";down2x1@320,200"),
            (button("wheel", 330, 200), "down1x1@330,200"),
            (own("double_click", json!({"x": 340, "y": 200, "keys": null})), "up0x2@340,200"),
            (
                own("scroll", json!({"x": 600, "y": 300, "scroll_x": 30, "scroll_y": 250})),
                "wheel30,250@600,300",
            ),
            (
                own(
                    "drag",
                    json!({"path": [{"x": 400, "y": 300}, {"x": 480, "y": 380}, {"x": 560, "y": 300}]}),
                ),
                "move1@480,380",
            ),
            (own("keypress", json!({"keys": ["CTRL", "ARROWLEFT"]})), "ctrl-keydown:ArrowLeft"),
            (own("keypress", json!({"keys": ["A", "B"]})), "keydown:a;keydown:b;keyup:b;keyup:a"),
            (own("type", json!({"text": "z"})), "keydown:z"),
            (none("screenshot"), ""),
            (button("left", 100, 750), "/other"),
            (button("back", 1, 1), "/first"),
            (button("forward", 1, 1), "/other"),
        ],
        _ => vec![
            (none("open_web_browser"), ""),
            (at("move", 250, 250), "move0@320,200"),
            (at("hover_at", 250, 300), "move0@320,240"),
            (at("click_at", 300, 250), "up0x1@384,200"),
            (at("right_click", 350, 250), "down2x1@448,200"),
            (at("middle_click", 400, 250), "down1x1@512,200"),
            (at("double_click", 450, 250), "up0x2@576,200"),
            (at("triple_click", 500, 250), "up0x3@640,200"),
            (own("key_down", json!({"key": "Shift"})), "keydown:Shift"),
            (own("click", json!({"x": 550, "y": 250, "intent": "Extend."})), "shift-down0x1@704,200"),
            (own("key_up", json!({"key": "Shift"})), "keyup:Shift"),
            (at("mouse_down", 500, 500), ";down0x1@640,400"),
            (at("mouse_up", 600, 500), "move1@768,400;up0x1@768,400"),
            (
                own("drag_and_drop", json!({"x": 500, "y": 600, "destination_x": 600, "destination_y": 600})),
                "move1@768,480;up",
            ),
            (own("scroll", json!({"x": 500, "y": 500, "direction": "down"})), "wheel0,300@640,400"),
            (
                own("scroll_at", json!({"x": 500, "y": 500, "direction": "up", "magnitude": 100})),
                "wheel0,-80@",
            ),
            (own("scroll_document", json!({"direction": "down"})), "wheel0,640@"),
            (own("type_text_at", json!({"x": 50, "y": 50, "text": "new"})), "keydown:Enter=new;"),
            (own("type", json!({"text": "er", "press_enter": true})), "keydown:Enter=newer"),
            (own("press_key", json!({"key": "Escape"})), "keydown:Escape"),
            (own("hotkey", json!({"keys": ["Control", "b"]})), "ctrl-keydown:b"),
            (own("key_combination", json!({"keys": "Control+I"})), "ctrl-keydown:i"),
            (own("wait", json!({"seconds": 0})), ""),
            (none("take_screenshot"), ""),
            (own("navigate", json!({"url": "/other"})), "/other"),
            (none("go_back"), "/first"),
            (none("go_forward"), "/other"),
        ],
    }
}

#[test]
fn every_action_of_each_tool_is_carried_out() {
    let site = Server::scripting_gets(|request| {
        let page = if request.path.starts_with("/first") { PAGE } else { "<p>Another page" };
        Response::text(200, page).header("content-type", "text/html")
    });
    let server =
        playing(|maker| vec![tour(maker).into_iter().map(|(action, _)| action).collect(), vec![done("")]]);
    for maker in MAKERS {
        let sandbox = Sandbox::new();
        sandbox.edition("agent", &route(&server, maker));
        let url = format!("{}/first", site.origin);
        let ran =
            sandbox.bench(&format!("agent --url {url} --edition e.toml --route {maker} --out trace Tour"));
        ran.exits(0).says("After 2 steps").says("1.3  ");
        let steps = sandbox.steps("trace");
        assert_eq!(steps.len(), tour(maker).len() + 1);
        for (pair, (action, event)) in steps.windows(2).zip(tour(maker)) {
            let [before, after] = [0, 1].map(|index| pair[index]["url"].as_str().unwrap());
            assert_eq!(pair[0]["status"], "ok", "{}", pair[0]);
            assert!(
                event.is_empty() || (after.contains(event) && !before.contains(event)),
                "{action}: {after}"
            );
        }
        assert!(sandbox.read("trace/index.html").contains("id=\"step-1.14\""));
    }

    let claude = &requests_of(&server, "anthropic")[1];
    assert!(claude.prompt().contains("X=300,Y=200") && claude.prompt().contains("no address bar"));
    let sizes = claude.pngs().into_iter().map(|png| image::load_from_memory(&png).unwrap().width());
    // The zoom, the screenshot that it asked for, and the one after its last action.
    assert_eq!(sizes.collect::<Vec<_>>(), [800, 1280, 1280]);
    let gemini = &requests_of(&server, "gemini")[1].body["contents"][2]["parts"];
    for result in gemini.as_array().unwrap().iter().map(|part| &part["functionResponse"]) {
        assert!(result["response"]["url"].as_str().unwrap().starts_with(&site.origin));
        assert_eq!(result["parts"][0]["inlineData"]["mimeType"], "image/png");
    }
}

#[test]
fn a_reply_stops_at_the_action_that_fails_or_is_refused_in_every_protocol() {
    let protocols = ["openai-chat", "openai-responses", "anthropic", "gemini"];
    let server = playing(|_| {
        vec![
            vec![click("link", "1004"), fill("textbox", "None such", ""), click("link", "Orders"), done("")],
            vec![click("button", "Delete order"), click("link", "Orders")],
            vec![
                select("Status", "Shipped"),
                click("button", "Save status"),
                done(""),
                click("link", "Orders"),
            ],
        ]
    });
    let routes = protocols.map(|protocol| server.route(protocol, protocol)).concat();
    let sandbox = Sandbox::with_tasks(&["ship-order/tree"], &routes);
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    for protocol in protocols {
        assert_eq!(
            statuses(&sandbox.steps("results/e"), protocol).join(", "),
            "1.1 ok, 1.2 error, 1.3 skipped, 1.4 skipped, 2.1 refused, 2.2 skipped, 3.1 ok, 3.2 ok, 3.3 ok, 3.4 skipped"
        );
        let row = sandbox.row(protocol, "task");
        let figures = ["success", "valid_rate", "steps_mean", "refused_share"].map(|name| &row[name]);
        assert_eq!(figures, ["1", "1", "3", "0.2"]);
        let last = requests_of(&server, protocol)[2].whole();
        assert_eq!(last.matches("Not executed: an earlier action in this turn failed.").count(), 3);
        assert_eq!(last.matches("Address: ").count(), 3, "the page is shown once in each turn");
    }
}

#[test]
fn what_a_tool_offers_in_vain_and_an_end_in_words_are_not_held_against_the_model() {
    let server = playing(|maker| {
        let at_link = translated(maker, &json!({"action": "click", "x": 225, "y": 592}));
        let impossible = own(if maker == "gemini" { "search" } else { "levitate" }, json!({}));
        let last = if maker == "anthropic" { done("TR932967") } else { json!("TR932967") };
        let words = json!("The tracking number is TR932967.");
        vec![vec![at_link, impossible, translated(maker, &bare("screenshot"))], vec![words], vec![last]]
    });
    let sandbox =
        Sandbox::with_tasks(&["tracking-number/screen"], &MAKERS.map(|maker| route(&server, maker)).concat());
    sandbox.bench("run --edition e.toml --no-report").exits(0);
    for maker in MAKERS {
        let row = sandbox.row(maker, "task");
        assert_eq!([&row["success"], &row["valid_rate"], &row["steps_mean"]], ["1", "1", "3"], "{maker}");
        let expected = ["1.1 ok", "1.2 error", "1.3 skipped", "2 skipped", "3 ok"];
        assert_eq!(statuses(&sandbox.steps("results/e"), maker), expected);
        let last = requests_of(&server, maker)[2].whole();
        assert!(
            last.contains("This browser cannot do that")
                && last.contains("call `done`, with the answer alone")
        );
    }
    let halted = &requests_of(&server, "anthropic")[1].body["messages"][2]["content"][2];
    assert_eq!(
        halted["content"],
        json!([{"type": "text", "text": "Not executed: an earlier computer action in this turn failed."}])
    );
    assert_eq!([&halted["is_error"], &halted["toolset_name"]], [&json!(true), &json!("computer")]);
    let openai = requests_of(&server, "openai-responses");
    assert!(openai.iter().all(|request| request.whole().matches("input_image").count() == 1));
}

#[test]
fn a_protocol_without_such_a_tool_is_refused_before_any_request() {
    let server = playing(|_| Vec::new());
    let sandbox = Sandbox::with_tasks(&["ship-order/screen"], &route(&server, "openai-chat"));
    sandbox.bench("run --edition e.toml").exits(2).says("e.toml:").says("`openai-chat` has no computer tool");
    assert!(server.is_untouched());
}
