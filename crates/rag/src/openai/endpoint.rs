//! Requests, retries and the wording of failures.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ureq::http::{HeaderMap, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::{Error, Result};

/// A server that asks for a longer wait than this is not tried again.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// Settings of an [`Endpoint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EndpointOptions {
    /// The longest wait for a connection.
    pub connect_timeout: Duration,
    /// The longest silence of the server. A local model may load for minutes before its first word.
    pub read_timeout: Duration,
    /// Further tries after a failed connection or status 408, 409, 429 or 5xx.
    pub retries: u32,
}

impl Default for EndpointOptions {
    fn default() -> Self {
        Self {
            connect_timeout: Duration::from_secs(10),
            read_timeout: Duration::from_secs(180),
            retries: 2,
        }
    }
}

/// A server with OpenAI's interface, such as OpenAI itself, Ollama, llama.cpp or vLLM.
///
/// Redirects are not followed, and a proxy is never used for this machine's own addresses.
#[derive(Clone)]
pub struct Endpoint {
    /// The URL up to the name of an operation.
    base: String,
    /// Such as `?api-version=1`. It may hold a secret, so no message shows it.
    query: String,
    host: String,
    key: Option<String>,
    options: EndpointOptions,
    agent: Agent,
}

/// What a server said when it refused.
pub(super) struct Refusal {
    pub status: u16,
    pub body: Value,
}

impl Endpoint {
    /// The server at a base URL such as `http://localhost:11434/v1`. One without a path gets `/v1`.
    pub fn new(url: &str) -> Result<Self> {
        let invalid = |reason: &str| Error::Setting {
            name: "the endpoint",
            reason: reason.to_owned(),
        };
        let form = "write a URL such as http://localhost:11434/v1";
        let uri: Uri = url.trim().parse().map_err(|_| invalid(form))?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (uri.scheme_str(), uri.authority())
        else {
            return Err(invalid(form));
        };
        if authority.as_str().contains('@') {
            return Err(invalid(
                "its URL holds a user name or password; give an API key instead",
            ));
        }
        let path = uri
            .path()
            .trim_end_matches('/')
            .trim_end_matches("/chat/completions")
            .trim_end_matches("/embeddings");
        let (host, options) = (
            authority.host().to_ascii_lowercase(),
            EndpointOptions::default(),
        );
        Ok(Self {
            base: format!(
                "{scheme}://{authority}{}",
                if uri.path() == "/" { "/v1" } else { path }
            ),
            query: uri
                .query()
                .map(|query| format!("?{query}"))
                .unwrap_or_default(),
            agent: agent(&host, options),
            host,
            key: None,
            options,
        })
    }

    /// Sends `key` as a bearer token.
    pub fn with_api_key(self, key: &str) -> Result<Self> {
        let key = key.trim();
        if !key.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Error::Setting {
                name: "the API key",
                reason: "it holds a space or a character outside ASCII; copy it again".into(),
            });
        }
        Ok(Self {
            key: Some(key.to_owned()).filter(|key| !key.is_empty()),
            ..self
        })
    }

    /// Takes the key from `KELM_API_KEY`, else from `OPENAI_API_KEY`, which goes to no other
    /// company's server: only to OpenAI and to this machine.
    pub fn with_api_key_from_env(self) -> Result<Self> {
        let trusted = self.host == "api.openai.com" || is_local(&self.host);
        let names = ["KELM_API_KEY"]
            .into_iter()
            .chain(trusted.then_some("OPENAI_API_KEY"));
        match names
            .filter_map(|name| std::env::var(name).ok())
            .find(|key| !key.trim().is_empty())
        {
            Some(key) => self.with_api_key(&key),
            None => Ok(self),
        }
    }

    /// Replaces the settings.
    #[must_use]
    pub fn with_options(self, options: EndpointOptions) -> Self {
        Self {
            agent: agent(&self.host, options),
            options,
            ..self
        }
    }

    /// Posts `body`, trying again where that may help. The inner error is a status other than 2xx.
    pub(super) fn post(&self, operation: &str, body: &Value) -> Result<Result<Body, Refusal>> {
        let url = format!("{}/{operation}{}", self.base, self.query);
        let mut attempt = 0;
        loop {
            let mut request = self.agent.post(&url);
            if let Some(key) = &self.key {
                request = request.header("Authorization", format!("Bearer {key}"));
            }
            let response = request.send_json(body);
            let wait = match &response {
                Ok(response) if matches!(response.status().as_u16(), 408 | 409 | 429 | 500..) => {
                    Some(asked_wait(response.headers()).unwrap_or_else(|| backoff(attempt)))
                }
                Err(
                    ureq::Error::Io(_)
                    | ureq::Error::ConnectionFailed
                    | ureq::Error::Timeout(ureq::Timeout::Connect),
                ) => Some(backoff(attempt)),
                _ => None,
            };
            match wait.filter(|&wait| attempt < self.options.retries && wait <= LONGEST_WAIT) {
                Some(wait) => std::thread::sleep(wait),
                None => {
                    return response
                        .map(accept)
                        .map_err(|cause| self.unreachable(cause));
                }
            }
            attempt += 1;
        }
    }

    pub(super) fn unreachable(&self, cause: ureq::Error) -> Error {
        match cause {
            ureq::Error::Timeout(stage) => {
                let connecting = matches!(stage, ureq::Timeout::Connect | ureq::Timeout::Resolve);
                let waited = if connecting {
                    self.options.connect_timeout
                } else {
                    self.options.read_timeout
                };
                Error::EndpointTimeout {
                    endpoint: self.base.clone(),
                    waited,
                }
            }
            cause => self.failure(
                None,
                &format!("{cause}; check the URL and that the server runs"),
            ),
        }
    }

    pub(super) fn refused(&self, refusal: &Refusal) -> Error {
        let (status, said) = (refusal.status, self.redact(&message(&refusal.body)));
        let remedy = match status {
            // Servers echo parts of a wrong key, so their words are not passed on.
            401 => {
                return Error::WrongKey {
                    endpoint: self.base.clone(),
                    sent: self.key.is_some(),
                };
            }
            300..=399 => "it redirects; give the final URL",
            403 => "check that the API key may use this model",
            404 => "check the model's name and the URL, which mostly ends in /v1",
            408 | 409 | 429 | 500.. => "try again later",
            _ => "check the model's name and settings",
        };
        Error::Endpoint {
            endpoint: self.base.clone(),
            status: Some(status),
            reason: format!("status {status} ({said}); {remedy}"),
        }
    }

    pub(super) fn failure(&self, status: Option<u16>, reason: &str) -> Error {
        Error::Endpoint {
            endpoint: self.base.clone(),
            status,
            reason: self.redact(reason),
        }
    }

    pub(super) fn broken(&self, received: &str, reason: &str) -> Error {
        Error::StreamBroken {
            endpoint: self.base.clone(),
            received: received.to_owned(),
            reason: self.redact(reason),
        }
    }

    /// A server's words on one short line, without secrets.
    fn redact(&self, text: &str) -> String {
        let secrets = self
            .key
            .iter()
            .map(String::as_str)
            .chain(self.query.get(1..));
        let text = secrets
            .filter(|secret| !secret.is_empty())
            .fold(text.to_owned(), |text, secret| text.replace(secret, "***"));
        text.trim()
            .chars()
            .take(400)
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect()
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint")
            .field("url", &self.base)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

/// The words of an error body, in any of the shapes that servers use.
pub(super) fn message(body: &Value) -> String {
    let places = [
        &body["error"]["message"],
        &body["error"],
        &body["message"],
        &body["detail"],
        body,
    ];
    places
        .iter()
        .find_map(|place| place.as_str())
        .map_or_else(|| body.to_string(), str::to_owned)
}

fn accept(response: Response<Body>) -> Result<Body, Refusal> {
    let (status, body) = (response.status(), response.into_body());
    if status.is_success() {
        return Ok(body);
    }
    let mut bytes = Vec::new();
    // The status is the error; whatever part of the body arrives only adds to it.
    let _ = body.into_reader().take(64 << 10).read_to_end(&mut bytes);
    let body =
        serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
    Err(Refusal {
        status: status.as_u16(),
        body,
    })
}

fn is_local(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost"
        || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

fn agent(host: &str, options: EndpointOptions) -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .tls_config(
            TlsConfig::builder()
                .root_certs(RootCerts::PlatformVerifier)
                .build(),
        )
        .timeout_resolve(Some(options.connect_timeout))
        .timeout_connect(Some(options.connect_timeout))
        .timeout_per_read(Some(options.read_timeout))
        .timeout_per_write(Some(options.read_timeout));
    if is_local(host) {
        config.proxy(None)
    } else {
        config
    }
    .build()
    .new_agent()
}

/// `retry-after-ms`, or else `Retry-After` as seconds or as a date.
fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |name: &str, unit: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
    };
    let date = || {
        Some(
            httpdate::parse_http_date(header("retry-after")?)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    };
    seconds("retry-after-ms", 0.001)
        .or_else(|| seconds("retry-after", 1.0))
        .or_else(date)
}

/// Half a second, doubling up to eight, less up to a quarter so that clients do not return together.
fn backoff(attempt: u32) -> Duration {
    let jitter = (RandomState::new().hash_one(attempt) % 250) as f64 / 1000.0;
    Duration::from_millis(500 << attempt.min(4)).mul_f64(1.0 - jitter)
}
