//! Anthropic's Messages.

mod reply;
mod request;

use super::Wire;

pub(super) const WIRE: Wire = Wire {
    path: |_| "messages".into(),
    body: request::body,
    add_headers: request::add_headers,
    read: reply::read,
    turn: "/content",
    key_header: ("x-api-key", ""),
    headers: &[("anthropic-version", "2023-06-01")],
    missing_version: |base| if base.ends_with("/v1") { "" } else { "/v1" },
    models_query: Some("limit=1000"),
    read_models: super::models::in_openai_form,
};
