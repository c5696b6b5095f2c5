//! What every HTTP client of `bench` starts from, and which addresses it can ask.

use reqwest::{Client, ClientBuilder};
use url::Url;

pub fn builder() -> ClientBuilder {
    // The default provider, aws-lc, takes 45 ms to gather entropy, and a minute to build. A program
    // that calls `bench` as a library may have installed its own, which then stays.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, which no provider requires")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().user_agent(concat!("bench/", env!("CARGO_PKG_VERSION")))
}

/// `None` unless the text is an http or https address.
pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
