//! Where each provider is, unless a variable moves it, and which variable holds its key.

use anyhow::Result;
use regex::regex;
use url::Url;

use super::{Keys, Route};
use crate::error::hinted;
use crate::http_client::web_url;
use crate::protocol::{Protocol, Provider};

pub struct Home {
    pub provider: Provider,
    pub name: &'static str,
    pub key: &'static str,
    /// Empty for a cloud, whose address depends on the account.
    url: &'static str,
}

const fn home(provider: Provider, name: &'static str, key: &'static str, url: &'static str) -> Home {
    Home { provider, name, key, url }
}

pub static HOMES: [Home; 13] = [
    home(Provider::Openai, "openai", "OPENAI_API_KEY", "https://api.openai.com/v1"),
    home(Provider::Anthropic, "anthropic", "ANTHROPIC_API_KEY", "https://api.anthropic.com/v1"),
    home(Provider::Google, "google", "GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta"),
    home(Provider::Xai, "xai", "XAI_API_KEY", "https://api.x.ai/v1"),
    home(Provider::Hcompany, "hcompany", "HAI_API_KEY", "https://api.hcompany.ai/v1"),
    home(Provider::Openrouter, "openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1"),
    home(Provider::Azure, "azure", "AZURE_OPENAI_API_KEY", ""),
    home(Provider::Vertex, "vertex", "VERTEX_ACCESS_TOKEN", ""),
    home(Provider::Bedrock, "bedrock", "AWS_BEARER_TOKEN_BEDROCK", ""),
    home(Provider::Ollama, "ollama", "OLLAMA_API_KEY", "http://127.0.0.1:11434/v1"),
    home(Provider::Vllm, "vllm", "VLLM_API_KEY", "http://127.0.0.1:8000/v1"),
    home(Provider::Llamacpp, "llamacpp", "LLAMACPP_API_KEY", "http://127.0.0.1:8080/v1"),
    home(Provider::Lmstudio, "lmstudio", "LMSTUDIO_API_KEY", "http://127.0.0.1:1234/v1"),
];

/// A placeholder for a host that is not known yet, so that the route can be planned. It never resolves.
const NOWHERE: &str = "https://unset.invalid";

impl Home {
    /// A server that the user runs, which needs no key.
    pub fn is_local(&self) -> bool {
        self.url.starts_with("http:")
    }

    /// The variable that moves this provider, if one is set, and the address in it.
    pub(super) fn moved(&self, keys: &Keys) -> Result<Option<(String, Url)>> {
        let of_the_sdk = (self.provider == Provider::Azure).then(|| "AZURE_OPENAI_ENDPOINT".into());
        for variable in [format!("{}_BASE_URL", self.name.to_uppercase())].into_iter().chain(of_the_sdk) {
            let Some(text) = setting(keys, &variable)? else { continue };
            let Some(url) = web_url(&text) else {
                let cause = format!("{variable} is not an http or https URL");
                return Err(hinted(cause, "write it like http://127.0.0.1:8000/v1"));
            };
            return Ok(Some((variable, url)));
        }
        Ok(None)
    }

    /// Whether this is an address of the cloud itself. Anyone can own other hosts under its domain.
    pub(super) fn is_of_its_cloud(&self, host: &str) -> bool {
        match self.provider {
            Provider::Vertex => {
                regex!(r"^(([a-z0-9-]+-)?aiplatform|aiplatform\.[a-z]+\.rep)\.googleapis\.com$")
                    .is_match(host)
            }
            Provider::Bedrock => regex!(r"^bedrock-mantle\.[a-z0-9-]+\.api\.aws$").is_match(host),
            _ => false,
        }
    }

    /// The origin and the path, as the provider's SDK builds them, or the variable that each lacks.
    fn usual(&self, protocol: Option<Protocol>, keys: &Keys) -> Result<[Result<String, &'static str>; 2]> {
        let path = match (protocol, self.provider) {
            (Some(Protocol::Anthropic), _) => "/anthropic/v1",
            (Some(Protocol::OpenaiChat), Provider::Bedrock) => "/v1",
            _ => "/openai/v1",
        };
        Ok(match self.provider {
            Provider::Azure => [Err("AZURE_OPENAI_ENDPOINT"), Ok(path.into())],
            Provider::Bedrock => {
                let region = word(keys, "AWS_REGION")?.or(word(keys, "AWS_DEFAULT_REGION")?);
                let origin = region.map(|region| format!("https://bedrock-mantle.{region}.api.aws"));
                [origin.ok_or("AWS_REGION"), Ok(path.into())]
            }
            Provider::Vertex => {
                let location = word(keys, "GOOGLE_CLOUD_LOCATION")?.unwrap_or("global".into());
                let host = match &*location {
                    "global" => "aiplatform".into(),
                    "us" | "eu" => format!("aiplatform.{location}.rep"),
                    _ => format!("{location}-aiplatform"),
                };
                let project = word(keys, "GOOGLE_CLOUD_PROJECT")?;
                let path = project.map(|project| format!("/v1/projects/{project}/locations/{location}"));
                [Ok(format!("https://{host}.googleapis.com")), path.ok_or("GOOGLE_CLOUD_PROJECT")]
            }
            _ => {
                let url = Url::parse(self.url)?;
                [Ok(url.origin().ascii_serialization()), Ok(url.path().into())]
            }
        })
    }

    fn base_url(&self, protocol: Option<Protocol>, keys: &Keys) -> Result<Result<String, &'static str>> {
        let [origin, path] = self.usual(protocol, keys)?;
        let Some((_, mut url)) = self.moved(keys)? else {
            return Ok(origin.and_then(|origin| Ok(origin + &path?)));
        };
        // People give a host alone. One cloud address serves several protocols, each at its own path.
        let lacks_path = match (url.path().trim_end_matches('/'), self.provider) {
            ("", _) | ("/v1", Provider::Vertex) => true,
            ("/openai" | "/openai/v1" | "/anthropic" | "/anthropic/v1", _) => self.url.is_empty(),
            _ => false,
        };
        Ok(if lacks_path { path.map(|path| url.set_path(&path)) } else { Ok(()) }.map(|()| url.into()))
    }
}

fn setting(keys: &Keys, variable: &str) -> Result<Option<String>> {
    Ok(keys.optional(variable)?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
}

/// A setting that becomes part of an address, and so must not be able to name another host.
fn word(keys: &Keys, variable: &str) -> Result<Option<String>> {
    match setting(keys, variable)? {
        Some(text) if !regex!("^[a-z0-9-]+$").is_match(&text) => Err(hinted(
            format!("{variable} may contain only lower-case letters, digits and hyphens"),
            "give the id alone, such as my-project or us-east-1",
        )),
        text => Ok(text),
    }
}

impl Route {
    /// The provider that it names, if that is a server which the user runs.
    pub fn local_home(&self) -> Option<&'static Home> {
        HOMES.iter().find(|home| Some(home.provider) == self.sent.provider && home.is_local())
    }

    /// Gives a route that names its provider, and no `base_url`, that provider's address.
    pub fn locate(&mut self, keys: &Keys) -> Result<()> {
        let home = HOMES.iter().find(|home| Some(home.provider) == self.sent.provider);
        let Some(home) = home.filter(|_| self.sent.base_url.is_empty()) else { return Ok(()) };
        let url = home.base_url(self.sent.protocol, keys)?;
        self.unset = url.as_ref().err().copied();
        self.sent.base_url = url.unwrap_or(NOWHERE.into());
        if home.is_local() && self.billed.api_key_env.is_none() && keys.optional(home.key)?.is_some() {
            self.billed.api_key_env = Some(home.key.into());
        }
        Ok(())
    }
}
