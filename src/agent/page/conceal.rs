//! Takes a screenshot in which no element shows a secret.
//!
//! The elements are found in DevTools' snapshot, which also has closed shadow roots, frames, and
//! the text that style sheets add.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::json;

use super::Page;
use crate::agent::secret::Secrets;

const TEXT_NODE: u8 = 3;
const SHOWN_ATTRIBUTES: [&str; 4] = ["placeholder", "alt", "label", "value"];

/// Every number that stands for a text is an index into `strings`, or -1.
#[derive(Deserialize)]
struct Snapshot {
    documents: Vec<Document>,
    strings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    frame_id: i64,
    nodes: Nodes,
    layout: Layout,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Nodes {
    parent_index: Vec<i64>,
    node_type: Vec<u8>,
    node_name: Vec<i64>,
    node_value: Vec<i64>,
    backend_node_id: Vec<i64>,
    /// Names and values in turn.
    attributes: Vec<Vec<i64>>,
    input_value: Sparse,
    text_value: Sparse,
    pseudo_type: Sparse,
}

#[derive(Deserialize)]
struct Sparse {
    index: Vec<usize>,
    value: Vec<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layout {
    node_index: Vec<usize>,
    text: Vec<i64>,
}

/// By DevTools' id of the element: its frame, and the id of that frame's root element.
type Holders = BTreeMap<i64, (String, i64)>;

impl Page<'_> {
    pub(super) async fn screenshot(&self) -> Result<Vec<u8>> {
        if self.guard.access.identity.secrets.is_empty() {
            return self.tab.screenshot().await;
        }
        let mut concealed = Holders::new();
        let png = self.screenshot_without_holders(&mut concealed).await;
        let frames = BTreeMap::from_iter(concealed.into_values());
        for (frame, root) in frames {
            // The frame may have gone meanwhile.
            let _ = self.call_on(&json!(frame), root, include_str!("conceal.js"), &[false.into()]).await;
        }
        png
    }

    /// A page may draw a secret anew while its picture is taken, so it is searched again afterwards.
    async fn screenshot_without_holders(&self, concealed: &mut Holders) -> Result<Vec<u8>> {
        let mut holders = self.holders().await?;
        for hides_whole_frame in [false, false, true] {
            for (element, (frame, root)) in holders {
                let element = if hides_whole_frame { root } else { element };
                // An element that has gone shows nothing, and one that is still there is found again.
                if self
                    .call_on(&json!(frame), element, include_str!("conceal.js"), &[true.into()])
                    .await
                    .is_ok()
                {
                    concealed.insert(element, (frame, root));
                }
            }
            let png = self.tab.screenshot().await?;
            holders = self.holders().await?;
            holders.retain(|element, (_, root)| {
                !concealed.contains_key(element) && !concealed.contains_key(root)
            });
            if holders.is_empty() {
                return Ok(png);
            }
        }
        bail!("the page keeps showing the password, so no screenshot can be taken")
    }

    async fn holders(&self) -> Result<Holders> {
        let reply = self.tab.send("DOMSnapshot.captureSnapshot", json!({ "computedStyles": [] })).await?;
        let snapshot: Snapshot = serde_json::from_value(reply)?;
        let secrets = &self.guard.access.identity.secrets;
        Ok(snapshot.documents.iter().flat_map(|document| snapshot.holders(document, secrets)).collect())
    }
}

impl Snapshot {
    fn text(&self, index: i64) -> &str {
        usize::try_from(index).ok().and_then(|index| self.strings.get(index)).map_or("", String::as_str)
    }

    fn holders(&self, document: &Document, secrets: &Secrets) -> Holders {
        let Document { nodes, layout, .. } = document;
        let parent = |node: &usize| usize::try_from(*nodes.parent_index.get(*node)?).ok();
        let drawn = Vec::from_iter(layout.text.iter().map(|&text| self.text(text)));
        let mut showing =
            Vec::from_iter(secrets.scrub_pieces(&drawn).into_iter().map(|(at, _)| layout.node_index[at]));

        // What a control draws inside itself is not in the layout.
        let values = [&nodes.input_value, &nodes.text_value]
            .map(|values| values.index.iter().copied().zip(&values.value));
        let attributes = nodes.attributes.iter().enumerate().flat_map(|(node, pairs)| {
            let shown = pairs
                .as_chunks::<2>()
                .0
                .iter()
                .filter(|[name, _]| SHOWN_ATTRIBUTES.contains(&self.text(*name)));
            shown.map(move |[_, value]| (node, value))
        });
        let is_in_option =
            |node: &usize| parent(node).is_some_and(|parent| self.text(nodes.node_name[parent]) == "OPTION");
        let options = nodes.node_value.iter().enumerate().filter(|(node, _)| is_in_option(node));
        let mut inner = Vec::from_iter(values.into_iter().flatten().chain(attributes).chain(options));
        inner.retain(|(_, text)| secrets.is_in(self.text(**text)));

        let has_box: HashSet<usize> = layout.node_index.iter().copied().collect();
        let ancestors = |node: usize| std::iter::successors(Some(node), parent);
        for (node, _) in inner {
            // A closed list draws its option, which has no box of its own.
            let list = ancestors(node).find(|&node| self.text(nodes.node_name[node]) == "SELECT");
            showing.extend(list.or(Some(node).filter(|node| has_box.contains(node))));
        }
        let can_be_hidden = |node: &usize| {
            has_box.contains(node)
                && nodes.node_type[*node] != TEXT_NODE
                && !nodes.pseudo_type.index.contains(node)
        };
        let holder = |node: usize| {
            let element = ancestors(node).find(can_be_hidden)?;
            let root = ancestors(element).take_while(|node| parent(node).is_some()).last()?;
            Some((
                nodes.backend_node_id[element],
                (self.text(document.frame_id).into(), nodes.backend_node_id[root]),
            ))
        };
        showing.into_iter().filter_map(holder).collect()
    }
}
