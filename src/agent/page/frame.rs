//! The documents of the page: its own, and those of its frames.

use std::rc::Rc;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Page;
use crate::browser::World;

/// A page with more would make every step slow.
const MOST_FRAMES: usize = 30;

pub struct Frame {
    pub id: Value,
    /// The frame that holds it, and DevTools' id of its element there.
    pub owner: Option<(Rc<Frame>, i64)>,
}

impl Page<'_> {
    /// The page itself comes first, and a frame before those inside it.
    pub(super) async fn frames(&self) -> Result<Vec<Rc<Frame>>> {
        let reply = self.tab.send("Page.getFrameTree", json!({})).await?;
        let top = &reply["frameTree"];
        let mut frames = vec![(Rc::new(Frame { id: top["frame"]["id"].clone(), owner: None }), top)];
        let mut next = 0;
        while let Some((parent, tree)) = frames.get(next).cloned() {
            for child in tree["childFrames"].as_array().into_iter().flatten() {
                let id = child["frame"]["id"].clone();
                // A frame that was refused has an error page, or no address yet.
                let is_loaded = child["frame"]["unreachableUrl"].is_null();
                if is_loaded
                    && frames.len() < MOST_FRAMES
                    && let Ok(owner) = self.tab.send("DOM.getFrameOwner", json!({ "frameId": id })).await
                    && let Some(element) = owner["backendNodeId"].as_i64()
                {
                    frames.push((Rc::new(Frame { id, owner: Some((Rc::clone(&parent), element)) }), child));
                }
            }
            next += 1;
        }
        Ok(frames.into_iter().map(|(frame, _)| frame).collect())
    }

    /// Calls one of our functions in a frame, where the page's own scripts cannot see it.
    pub(super) async fn call_in<T: DeserializeOwned>(
        &self,
        frame: &Frame,
        function: &str,
        argument: Value,
    ) -> Result<T> {
        self.call_in_world(self.tab.world_in(&frame.id).await?, function, argument).await
    }

    pub(super) async fn call_in_world<T: DeserializeOwned>(
        &self,
        world: World,
        function: &str,
        argument: Value,
    ) -> Result<T> {
        let script = format!("({})({argument})", function.trim_end().trim_end_matches(';'));
        self.tab.evaluate(Some(world), &script).await
    }

    /// Calls one of our functions with a node as `this`.
    pub(super) async fn call_on(
        &self,
        frame: &Value,
        node: i64,
        function: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        let params =
            json!({ "backendNodeId": node, "executionContextId": self.tab.world_in(frame).await?.0 });
        let resolved = self.tab.send("DOM.resolveNode", params).await?;
        let params = json!({
            "objectId": resolved["object"]["objectId"],
            "functionDeclaration": function,
            "arguments": Value::from_iter(arguments.iter().map(|value| json!({ "value": value }))),
            "returnByValue": true,
        });
        let mut reply = self.tab.send("Runtime.callFunctionOn", params).await?;
        reply
            .get("exceptionDetails")
            .is_none()
            .then(|| reply["result"]["value"].take())
            .context("a script failed")
    }
}
