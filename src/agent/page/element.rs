//! Finds an element by role and name, and works it as a person could.

use std::rc::Rc;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::frame::Frame;
use super::tree::Node;
use super::{Mistake, PART_BYTES, Page};
use crate::agent::SCREEN;
use crate::agent::action::Named;
use crate::geometry::Point;

const MOST_SUGGESTIONS: usize = 8;

pub struct Element<'a> {
    page: &'a Page<'a>,
    frame: Rc<Frame>,
    /// DevTools' id.
    node: i64,
}

/// What `element.js` answers.
#[derive(Deserialize)]
struct Answer {
    mistake: Option<String>,
    quoted: Option<String>,
    at: Option<[f64; 2]>,
    /// The field is focused and its text selected, ready for typing.
    #[serde(default)]
    ready: bool,
}

impl Page<'_> {
    pub async fn find(&self, wanted: &Named) -> Result<Element<'_>> {
        let tree = self.tree().await?;
        let nodes = tree.nodes();
        let is_wanted = |node: &&Node| same(&node.role, &wanted.role) && same(&node.name, &wanted.name);
        let matches: Vec<&Node> = nodes.iter().copied().filter(is_wanted).collect();
        let node = one_of(&matches, wanted.nth, || nearest(&nodes, wanted))?;
        Ok(Element { page: self, frame: Rc::clone(&node.frame), node: node.element.ok_or_else(gone)? })
    }

    /// A table's rows as JSON.
    pub async fn table(&self, name: Option<&str>, nth: Option<usize>) -> Result<String> {
        let tree = self.tree().await?;
        let tables: Vec<&Node> =
            tree.nodes().into_iter().filter(|node| matches!(&*node.role, "table" | "grid")).collect();
        let is_named = |table: &&Node| name.is_none_or(|name| name.is_empty() || same(&table.name, name));
        let matches: Vec<&Node> = tables.iter().copied().filter(is_named).collect();
        let mut rows = one_of(&matches, nth, || tables.iter().map(|table| table.label()).collect())?.rows();
        let (all, mut bytes) = (rows.len(), 0);
        rows.retain(|row| {
            bytes += json!(row).to_string().len();
            bytes <= 2 * PART_BYTES
        });
        let rest =
            if rows.len() < all { format!("\n({} more rows)", all - rows.len()) } else { String::new() };
        Ok(format!("{}{rest}", json!(rows)))
    }
}

fn same(a: &str, b: &str) -> bool {
    a.to_lowercase().split_whitespace().eq(b.to_lowercase().split_whitespace())
}

fn gone() -> Mistake {
    Mistake::new("That element is no longer on the page. Read the page again.")
}

fn one_of<'a>(
    matches: &[&'a Node],
    nth: Option<usize>,
    others: impl FnOnce() -> Vec<String>,
) -> Result<&'a Node, Mistake> {
    match (matches, nth) {
        ([], _) => Err(Mistake {
            message: "Nothing on the page has that role and name.".into(),
            quoted: Some(others())
                .filter(|names| !names.is_empty())
                .map(|names| format!("Nearest: {}", names.join("; "))),
        }),
        ([only], None | Some(0)) => Ok(only),
        _ => nth.and_then(|nth| matches.get(nth.checked_sub(1)?)).copied().ok_or_else(|| {
            Mistake::new(format!(
                "There are {0} that match. Say which with `nth`, from 1 to {0}.",
                matches.len()
            ))
        }),
    }
}

fn nearest(nodes: &[&Node], wanted: &Named) -> Vec<String> {
    let likeness = |node: &Node| {
        let by_role = if same(&node.role, &wanted.role) { 0.2 } else { 0.0 };
        strsim::jaro_winkler(&node.name.to_lowercase(), &wanted.name.to_lowercase()) + by_role
    };
    let mut ranked: Vec<(f64, &Node)> = nodes.iter().map(|node| (likeness(node), *node)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked
        .iter()
        .take(MOST_SUGGESTIONS)
        .filter(|(likeness, _)| *likeness > 0.75)
        .map(|(_, node)| node.label())
        .collect()
}

impl Element<'_> {
    /// Scrolls to it and gives its middle, unless something covers it.
    pub async fn reach(&self) -> Result<Point> {
        let (mut at, mut frame) = (self.call("reach", "").await?.at.ok_or_else(gone)?, &self.frame);
        while let Some((parent, node)) = &frame.owner {
            let owner = Element { page: self.page, frame: Rc::clone(parent), node: *node };
            (at, frame) = (owner.call("outward", json!(at)).await?.at.ok_or_else(gone)?, parent);
        }
        let [x, y] = at;
        Ok(Point::from_pixels(x, y, SCREEN))
    }

    pub async fn fill(&self, text: &str) -> Result<()> {
        match self.call("fill", text).await?.ready {
            true if text.is_empty() => self.page.press("Delete", 1).await,
            true => self.page.tab.insert_text(text).await,
            false => Ok(()),
        }
    }

    pub async fn select(&self, option: &str) -> Result<()> {
        self.call("select", option).await.map(drop)
    }

    async fn call(&self, verb: &str, argument: impl Into<Value>) -> Result<Answer> {
        let arguments = [verb.into(), argument.into()];
        let reply =
            self.page.call_on(&self.frame.id, self.node, include_str!("element.js"), &arguments).await;
        let answer: Answer =
            reply.ok().and_then(|reply| serde_json::from_value(reply).ok()).ok_or_else(gone)?;
        match answer.mistake {
            Some(message) => Err(Mistake { message, quoted: answer.quoted }.into()),
            None => Ok(answer),
        }
    }
}
