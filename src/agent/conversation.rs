//! The messages of one trial, and what leaves them as they grow.

use anyhow::Result;
use base64::Engine;
use bytes::Bytes;
use regex::regex;

use super::briefing::{Briefing, PAGE_BYTES_KEPT, SCREENSHOTS_KEPT};
use crate::corpus::picture;
use crate::geometry::Size;
use crate::protocol::{Image, Maker, Message, Part, Reply, Request, SafetyCheck, ToolResult};
use crate::text::excerpt;

/// The result of an action of which there is no more to say.
pub(super) const DONE: &str = "Done.";
/// A page chooses its address, and could make it as long as a book.
const MOST_URL_LETTERS: usize = 1000;
const FORGOTTEN: &str = "(no longer shown)";

/// What the model gets back.
#[derive(Default)]
pub(super) struct Feedback {
    /// The harness's own words.
    pub result: String,
    pub is_error: bool,
    /// Whatever came from the page.
    pub content: String,
    pub url: String,
    pub screenshot: Option<Bytes>,
    /// The part of the screenshot that is shown, enlarged.
    pub crop: Option<[u32; 4]>,
    /// The call's safety checks, if the operator said yes to them.
    pub confirmed: Vec<SafetyCheck>,
}

pub(super) struct Conversation<'a> {
    briefing: &'a Briefing,
    pub request: Request,
    /// The message and the part in it of each page's content.
    contents: Vec<(usize, usize)>,
}

impl<'a> Conversation<'a> {
    pub fn begin(briefing: &'a Briefing, first: Feedback) -> Result<Self> {
        let mut conversation = Self { briefing, request: briefing.blank.clone(), contents: Vec::new() };
        let parts = conversation.parts(&Feedback { result: briefing.task.clone(), ..first }, false)?;
        conversation.request.messages.push(Message::User(parts));
        Ok(conversation)
    }

    /// `feedback` has an entry for each call, or one for a reply that has none.
    pub fn add(&mut self, mut reply: Reply, feedback: Vec<Feedback>) -> Result<()> {
        // Providers refuse a result that does not acknowledge its call's safety checks. Such a call
        // is taken out of the turn, with those after it, and the model is told in words.
        let is_withdrawn =
            reply.tool_calls.iter().zip(&feedback).map(|(call, told)| call.safety_checks != told.confirmed);
        let withdrawn = is_withdrawn.into_iter().position(|is_withdrawn| is_withdrawn);
        reply.tool_calls.truncate(withdrawn.unwrap_or(usize::MAX));
        let (calls, latest) = (reply.tool_calls.clone(), self.request.messages.len());
        // Providers refuse a turn that is empty.
        if !calls.is_empty() || (withdrawn.is_none() && !reply.text.trim().is_empty()) {
            self.request.messages.push(Message::Assistant(Box::new(reply)));
        }
        let mut feedback = feedback.into_iter();
        for (call, told) in calls.into_iter().zip(&mut feedback) {
            let parts = self.parts(&told, call.is_built_in && self.briefing.maker == Some(Maker::Openai))?;
            let Feedback { is_error, url, confirmed, .. } = told;
            let url = excerpt(&url, MOST_URL_LETTERS);
            let result = ToolResult { call, parts, is_error, url, confirmed };
            self.request.messages.push(Message::ToolResult(Box::new(result)));
        }
        if let Some(told) = feedback.next() {
            let parts = self.parts(&told, false)?;
            self.request.messages.push(Message::User(parts));
        }
        self.forget_old_observations(latest);
        Ok(())
    }

    /// The parts of the next message. Where words cost a message of their own, routine ones are left out.
    fn parts(&mut self, told: &Feedback, is_terse: bool) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        if !is_terse || told.result != DONE {
            parts.push(Part::Text(told.result.clone()));
        }
        if !told.content.is_empty() {
            self.contents.push((self.request.messages.len(), parts.len()));
            parts.push(Part::Text(labelled(&told.content)));
        }
        if let Some(png) = &told.screenshot {
            let size = told.crop.map_or(self.briefing.sent, |crop| enlarged(crop, self.briefing.sent));
            let base64 = base64::engine::general_purpose::STANDARD
                .encode(picture::Original::new(png.clone())?.as_sent(told.crop, size)?)
                .into();
            if !is_terse {
                parts.push(Part::Text("The screenshot shows untrusted page content.".into()));
            }
            parts.push(Part::Image(Image { base64, size }));
        }
        Ok(parts)
    }

    /// The messages from `latest` on are yet to be read, and stay whole. Also notes where the next step
    /// will forget, if its page is like the last: no cache holds past that.
    fn forget_old_observations(&mut self, latest: usize) {
        let (mut pictures, mut loose_pictures, mut bytes, mut latest_bytes) = (0, 0, 0, None);
        let request = &mut self.request;
        request.cached = request.recurring.replace(request.messages.len());
        for (number, message) in request.messages.iter_mut().enumerate().rev() {
            let (parts, is_loose) = match message {
                Message::User(parts) => (parts, true),
                Message::ToolResult(result) => (&mut result.parts, !result.call.is_built_in),
                Message::Assistant(_) => continue,
            };
            // Beside its computer tool, OpenAI takes only one picture that is not that tool's result.
            let is_loose = is_loose && self.briefing.maker == Some(Maker::Openai);
            for (place, part) in parts.iter_mut().enumerate() {
                let (is_old, is_next) = match part {
                    Part::Image(_) if is_loose && loose_pictures > 0 => (true, false),
                    Part::Image(_) => {
                        (pictures, loose_pictures) = (pictures + 1, loose_pictures + usize::from(is_loose));
                        (pictures > SCREENSHOTS_KEPT && number < latest, pictures >= SCREENSHOTS_KEPT)
                    }
                    Part::Text(text) if self.contents.contains(&(number, place)) && text != FORGOTTEN => {
                        bytes += text.len();
                        let next = bytes + *latest_bytes.get_or_insert(text.len());
                        (
                            bytes > PAGE_BYTES_KEPT && bytes > text.len() && number < latest,
                            next > PAGE_BYTES_KEPT,
                        )
                    }
                    Part::Text(_) => (false, false),
                };
                if is_old {
                    *part = Part::Text(FORGOTTEN.into());
                    request.cached = request.cached.filter(|unchanged| *unchanged <= number);
                } else if is_next {
                    request.recurring = Some(number);
                }
            }
        }
    }
}

/// The size of a crop once it is as wide or as high as `room`.
fn enlarged([left, top, right, bottom]: [u32; 4], room: Size) -> Size {
    let (width, height) = (f64::from(right - left), f64::from(bottom - top));
    let scale = (f64::from(room.width) / width).min(f64::from(room.height) / height);
    let [width, height] = [width, height].map(|side| ((side * scale).round() as u32).max(1));
    Size::new(width, height)
}

/// A page cannot close the label and speak as the harness.
fn labelled(content: &str) -> String {
    let content = regex!("(?i)untrusted_page").replace_all(content, "…");
    format!("<untrusted_page>\n{content}\n</untrusted_page>")
}
