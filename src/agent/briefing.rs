//! What a model is told before its first step, and how its replies are read in that light.

use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use minijinja::{Environment, context};
use serde_json::{Map, Value, json};

use super::action::{Action, Target};
use super::{DEFAULT_STEPS, SCREEN, computer, tools};
use crate::browsing::Way;
use crate::digest::Digest;
use crate::embedded;
use crate::geometry::{Convention, Frame, Size};
use crate::prompt::{Prompt, explain};
use crate::protocol::{Image, Maker, Message, Part, Protocol, Reply, Request, Stop, Tool, ToolCall};
use crate::route::Route;
use crate::track::reader::ReaderName;
use crate::track::{quote_long_integers, without_reasoning};

/// Screenshots before the latest so many leave the context.
pub const SCREENSHOTS_KEPT: usize = 3;
/// So do the oldest pages, once the later ones have this many bytes.
pub const PAGE_BYTES_KEPT: usize = 60_000;

/// One action of a reply.
pub struct Proposal {
    /// Which of the reply's calls holds it, from 0.
    pub call: usize,
    /// The tool and its arguments, or the text of a reply that has none.
    pub words: String,
    /// The error is for the model to read.
    pub action: Result<Action, String>,
    is_makers: bool,
}

pub struct Briefing {
    reader: ReaderName,
    pub way: Way,
    pub max_steps: u32,
    /// Whose computer tool is offered.
    pub(super) maker: Option<Maker>,
    /// The frame of the model's coordinates.
    pub(super) frame: Frame,
    pub(super) sent: Size,
    pub(super) task: String,
    tools: Vec<Tool>,
    /// A request without its messages.
    pub(super) blank: Request,
}

impl Briefing {
    /// `prompt` is the route's prompt for the task track.
    pub fn new(route: &Route, prompt: &Prompt, way: Way, instruction: &str) -> Result<Self> {
        let has_computer = route.sent.computer_use.is_some() && route.sent.tools && way != Way::Tree;
        if has_computer && route.names_another_makers_tool() {
            return Err(crate::error::hinted(
                "`computer_use` names Anthropic's tool, and the route has another protocol",
                "set it to true, or remove it",
            ));
        }
        let maker = route.sent.protocol.and_then(Protocol::computer_maker).filter(|_| has_computer);
        let size = route.sent.size_of(SCREEN);
        // A maker's tool has its own convention, whatever the route's is.
        let (sent, convention) = match maker {
            // Pixels would go astray if the provider shrank the picture.
            Some(Maker::Anthropic) => (route.read.resize.anthropic(size), Convention::Pixels),
            Some(Maker::Openai) => (size, Convention::Pixels),
            Some(Maker::Google) => (size, Convention::Grid),
            None => (size, route.convention()),
        };
        let frame = convention.frame(sent, &route.read.resize);
        let max_steps = route.sent.max_steps.map_or(DEFAULT_STEPS, u32::from);
        let tools = tools::offered(way, maker, convention.y_first(), &prompt.schema);
        let template =
            embedded::text(&embedded::PROMPTS, "task.rules.txt").context("the rules are missing")?;
        let variables = context! {
            way => way.as_str(),
            max_steps,
            coordinates => explain(convention, frame),
            actions => if route.sent.tools { String::new() } else { tools::as_text(&tools) },
        };
        let rules = Environment::new().render_str(&template, variables)?;
        let rendered = prompt.render(Some(instruction), SCREEN)?;
        let blank = Request {
            system: Some(rendered.system.map_or(rules.clone(), |own| format!("{own}\n\n{rules}"))),
            messages: Vec::new(),
            schema: (!route.sent.tools && route.sent.sends_schema())
                .then(|| Arc::new(tools::as_schema(&tools))),
            tools: if route.sent.tools { tools.clone() } else { Vec::new() },
            display: maker.map(|_| sent),
            recurring: Some(1),
            cached: None,
        };
        Ok(Self {
            reader: route.read.reader,
            way,
            max_steps,
            maker,
            frame,
            sent,
            task: rendered.text,
            tools,
            blank,
        })
    }

    /// The hash of everything here that shapes a request.
    pub fn fingerprint(&self) -> Digest {
        let Request { system, schema, display, .. } = &self.blank;
        Digest::of(
            json!([system, schema, display, self.tools, self.task, self.sent, self.max_steps]).to_string(),
        )
    }

    pub fn offers_computer(&self) -> bool {
        self.maker.is_some()
    }

    /// The smallest and the largest request of a trial, with stand-ins for pages and pictures.
    pub fn extremes(&self) -> [Request; 2] {
        let image = || Part::Image(Image { base64: Bytes::new(), size: self.sent });
        let request = |pictures: usize, bytes: usize| {
            let texts = [Part::Text(self.task.clone()), Part::Text(" ".repeat(bytes))];
            let parts = texts.into_iter().chain(std::iter::repeat_with(image).take(pictures));
            Request { messages: vec![Message::User(parts.collect())], ..self.blank.clone() }
        };
        match self.way {
            Way::Screen => [request(1, 0), request(SCREENSHOTS_KEPT, PAGE_BYTES_KEPT / 10)],
            Way::Tree | Way::Hybrid => [request(0, 0), request(SCREENSHOTS_KEPT, PAGE_BYTES_KEPT)],
        }
    }

    /// A reply's actions, in order. There is at least one, and one at least for each call.
    pub fn read(&self, reply: &Reply) -> Vec<Proposal> {
        let calls = reply.tool_calls.iter().enumerate();
        let mut proposals: Vec<Proposal> =
            calls.flat_map(|(index, call)| self.read_call(index, call)).collect();
        if proposals.is_empty() {
            proposals.push(self.read_text(reply));
        }
        if let (Stop::TokenLimit, Some(Proposal { action: Err(error), .. })) =
            (&reply.stop, proposals.last_mut())
        {
            error.insert_str(0, "Your reply was cut off at the output limit. ");
        }
        proposals
    }

    fn read_call(&self, call: usize, ToolCall { name, arguments, .. }: &ToolCall) -> Vec<Proposal> {
        let maker = self.maker.filter(|maker| computer::has_tool(*maker, name));
        let proposal = |words, action| Proposal { call, words, action, is_makers: maker.is_some() };
        let text = if arguments.trim().is_empty() { "{}" } else { arguments };
        let Ok(given) = serde_json::from_str(&quote_long_integers(text)) else {
            let error = "The arguments are not a JSON object.";
            return vec![proposal(format!("{name} {arguments}"), Err(error.into()))];
        };
        let Some(maker) = maker else {
            return vec![proposal(in_words(name, &given), self.offered(name, given))];
        };
        let each = computer::split(maker, given).into_iter();
        each.map(|given| proposal(in_words(name, &given), computer::read(maker, name, given, self.frame)))
            .collect()
    }

    fn read_text(&self, reply: &Reply) -> Proposal {
        let proposal = |words, action| Proposal { call: 0, words, action, is_makers: false };
        let words = without_reasoning(&reply.text).to_owned();
        if self.offers_computer() && reply.stop == Stop::Finished && !words.trim().is_empty() {
            return proposal(words.clone(), Ok(Action::Words(words.trim().into())));
        }
        if !self.blank.tools.is_empty() {
            let error = "Call one tool. If the task is finished, or cannot be done, call `done`.";
            return proposal(words, Err(error.into()));
        }
        if let Ok(Value::Object(mut arguments)) =
            self.reader.json(&quote_long_integers(&reply.text), "action")
            && let Some(Value::String(tool)) = arguments.shift_remove("action")
        {
            return proposal(in_words(&tool, &arguments), self.offered(&tool, arguments));
        }
        proposal(words, Err(r#"Answer with one JSON object and nothing else: {"action": …}."#.into()))
    }

    /// No way of seeing may borrow another's tools.
    fn offered(&self, tool: &str, mut arguments: Map<String, Value>) -> Result<Action, String> {
        let names: Vec<&str> = self.tools.iter().map(|tool| tool.name.as_str()).collect();
        if !names.contains(&tool) {
            return Err(format!("There is no such tool. The tools are {}.", names.join(", ")));
        }
        let tool = if tool == tools::CLICK_ELEMENT { "click" } else { tool };
        match self.way {
            Way::Tree => arguments.retain(|key, _| key != "x"),
            Way::Screen => arguments.retain(|key, _| key != "role"),
            Way::Hybrid => {}
        }
        match (Action::read(tool, arguments), self.way) {
            (Err(_), Way::Tree) if tool == "click" => Err("Give `role` and `name`.".into()),
            (Err(_), Way::Screen) if tool == "click" => Err("Give `x` and `y` as numbers.".into()),
            (action, _) => action,
        }
    }

    /// OpenAI's and Gemini's tools want a screenshot in the result of every call.
    pub(super) fn needs_screenshot(&self, proposal: &Proposal) -> bool {
        proposal.is_makers && self.maker != Some(Maker::Anthropic)
    }

    /// Whether the model gets a screenshot after this action, and not the tree.
    pub(super) fn shows_screen(&self, action: Option<&Action>) -> bool {
        use Action::{Click, Done, ExtractTable, Fill, Login, Navigate, ReadPage, Select, Words};
        let by_tree = matches!(
            action,
            None | Some(
                Navigate { .. }
                    | ReadPage { .. }
                    | Click(Target::Named(_))
                    | Fill { .. }
                    | Select { .. }
                    | ExtractTable { .. }
                    | Login {}
                    | Done { .. }
                    | Words(_)
            )
        );
        self.way == Way::Screen || !by_tree
    }
}

fn in_words(tool: &str, arguments: &Map<String, Value>) -> String {
    if arguments.is_empty() { tool.into() } else { format!("{tool} {}", json!(arguments)) }
}
