//! The charts as files of their own, and the frontier of models that have no price.

use quick_xml::events::Event;
use serde_json::json;

use super::browser::Browser;
use super::chromium::Tab;
use super::files::site;
use crate::support::{Sandbox, Server};

const LABEL: &str = "R&D <b>";

/// The text of an SVG file, which must be well-formed.
fn texts(svg: &str) -> String {
    let (mut reader, mut text) = (quick_xml::Reader::from_str(svg), String::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Eof => return text,
            Event::Text(part) => text += &part,
            _ => text.push(' '),
        }
    }
}

#[test]
fn unpriced_models_get_a_frontier_by_tokens_and_every_chart_is_an_svg_file() {
    let server = Server::start(|request| {
        let (misses, tokens) = match request.model() {
            "small" => (8, 500),
            "large" => (0, 4000),
            _ => (12, 2000),
        };
        let answer = if request.number() < misses { request.miss() } else { request.hit() };
        answer.after(2).edit(|body| body["usage"] = json!({"prompt_tokens": tokens, "completion_tokens": 0}))
    });
    let sandbox = Sandbox::new();
    sandbox.numbered_corpus(24);
    let routes = ["small", "large", "beaten"].map(|name| server.route(name, "openai-chat"));
    sandbox.edition("corpus", &format!("{}label = '{LABEL}'", routes.concat()));
    sandbox.bench("run --edition e.toml").exits(0);

    let files = site(&sandbox, "reports/e").into_keys();
    let drawings: Vec<String> = files.filter(|file| file.rsplit('.').next() == Some("svg")).collect();
    let names = ["by-latency", "by-tokens", "latency", "mean_iou", "point_hit"];
    assert_eq!(drawings, names.map(|name| format!("downloads/grounding-{name}.svg")));
    for file in drawings {
        let svg = sandbox.read(&format!("reports/e/{file}"));
        assert!(svg.starts_with("<svg xmlns=") && !svg.contains("var("), "{file}");
        assert!(svg.contains(">R&amp;D &lt;b&gt;<") && texts(&svg).contains("24 cases"), "{file}");
    }

    let tab = Tab::on(&sandbox, "reports/e");
    tab.open("index.html");
    assert!(tab.texts(".scatter h3")[0].starts_with("Point hit against tokens"));
    assert_eq!(tab.texts(".board .route"), ["large", "small", LABEL]);
    let on_frontier = "[...document.querySelectorAll('.wide circle')].map((dot) => document
        .querySelector('.wide .edge').getAttribute('d').includes(`H${(+dot.getAttribute('cx')).toFixed(1)}V`))";
    assert_eq!(tab.eval::<Vec<bool>>(on_frontier), [true, true, false]);
}
