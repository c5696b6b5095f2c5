//! The two ways in which the protocols lay out a conversation.

use serde_json::Value;

use super::body::{object, result_text};
use super::{Message, Part, Reply, Request, ToolResult};

/// Anthropic's and Google's way: roles take turns, so messages of one role are joined, and an
/// empty one is left out.
pub fn alternating(
    messages: impl Iterator<Item = (&'static str, Vec<Value>)>,
) -> Vec<(&'static str, Vec<Value>)> {
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for (role, content) in messages.filter(|(_, content)| !content.is_empty()) {
        match turns.last_mut() {
            Some((last, earlier)) if *last == role => earlier.extend(content),
            _ => turns.push((role, content)),
        }
    }
    turns
}

/// What OpenAI's two protocols each write in their own way.
pub trait OpenaiForm {
    fn part(&mut self, part: &Part) -> Value;

    fn earlier(reply: &Reply) -> Vec<Value>;

    /// A function's result, given its call's id and its words.
    fn result(id: &str, words: Value) -> Value;

    /// The result of a call of the provider's own tool, and the parts that have no place in it.
    fn built_in_result(&mut self, _: &ToolResult) -> Option<(Value, Vec<Value>)> {
        None
    }
}

/// A field that marks a part as the end of what is to be cached.
pub type CacheMark = (&'static str, Value);

/// OpenAI's way. Not every server takes an image as a tool's result, so those follow the last
/// result as the user's.
pub fn in_openai_form<F: OpenaiForm>(
    request: &Request,
    form: &mut F,
    mark: Option<&CacheMark>,
) -> Vec<Value> {
    let turn = |role: &str, content: Value| object("role", role).with("content", content).into();
    let user_turn = |shown: Vec<Value>| (!shown.is_empty()).then(|| turn("user", shown.into()));
    // Only a part can carry the mark, and a text must keep its form whether it has one or not.
    let words = |form: &mut F, text: String| match mark {
        Some(_) => Value::from(vec![form.part(&Part::Text(text))]),
        None => text.into(),
    };
    let mut turns = Vec::from_iter(request.system.clone().map(|text| turn("system", words(form, text))));
    // How many messages, and how many turns, come before each place at which a mark can stand.
    let mut breaks = vec![(0, turns.len())];
    let mut shown = Vec::new();
    for (number, message) in request.messages.iter().enumerate() {
        match message {
            Message::User(parts) => shown.extend(parts.iter().map(|part| form.part(part))),
            Message::Assistant(reply) => {
                turns.extend(user_turn(std::mem::take(&mut shown)));
                breaks.push((number, turns.len()));
                turns.extend(F::earlier(reply));
            }
            Message::ToolResult(result) => {
                let (item, beside) = form.built_in_result(result).unwrap_or_else(|| {
                    let words = words(form, result_text(&result.parts, result.is_error));
                    let pictures = result.parts.iter().filter(|part| matches!(part, Part::Image(_)));
                    (F::result(&result.call.id, words), pictures.map(|part| form.part(part)).collect())
                });
                turns.push(item);
                shown.extend(beside);
            }
        }
    }
    turns.extend(user_turn(shown));
    breaks.push((request.messages.len(), turns.len()));
    if let Some(mark) = mark {
        for messages in [0].into_iter().chain(request.cache_marks()) {
            let end = breaks.iter().rfind(|(before, _)| *before <= messages).map_or(0, |(_, end)| *end);
            mark_last_part(&mut turns[..end], mark);
        }
    }
    turns
}

fn mark_last_part(turns: &mut [Value], (field, value): &CacheMark) {
    let ours = turns.iter_mut().filter(|turn| turn["role"] != "assistant" && turn["type"] != "reasoning");
    let last = ours.rev().find_map(|turn| {
        let key = if turn.get("output").is_some() { "output" } else { "content" };
        turn.get_mut(key)?.as_array_mut()?.last_mut()
    });
    if let Some(part) = last {
        part[*field] = value.clone();
    }
}
