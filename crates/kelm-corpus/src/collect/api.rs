//! Serial, paced requests to the Action API, tried again when the wiki asks for patience.

use std::collections::BTreeSet;
use std::time::{Duration, Instant, SystemTime};

use kelm_io::Progress;
use serde_json::Value;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::CollectorOptions;
use crate::{Error, Result};

/// MediaWiki ends a reply at 8 MiB of content, which escapes can multiply.
const LARGEST_REPLY: u64 = 128 << 20;

pub(super) struct Api {
    agent: Agent,
    pub options: CollectorOptions,
    pub progress: Progress,
    pub warnings: BTreeSet<String>,
    /// When the last request was sent, if the wiki has answered one.
    last_request: Option<Instant>,
}

enum Failure {
    /// What happened, and how long the wiki asks to be left alone.
    Passing(String, Option<Duration>),
    Lasting(String),
}

/// A query and its place in the replies.
pub(super) struct Query {
    parameters: Vec<(String, String)>,
    /// What the last reply said to add. `None` once the replies have ended.
    continuation: Option<Vec<(String, String)>>,
}

impl Query {
    pub fn new(parameters: &[(&str, &str)]) -> Self {
        Self {
            parameters: parameters
                .iter()
                .map(|&(k, v)| (k.into(), v.into()))
                .collect(),
            continuation: Some(Vec::new()),
        }
    }
}

impl Api {
    pub fn new(options: CollectorOptions) -> Self {
        let version = env!("CARGO_PKG_VERSION");
        let config = Agent::config_builder()
            .user_agent(format!(
                "kelm-corpus/{version} ({})",
                options.contact.trim()
            ))
            .tls_config(
                TlsConfig::builder()
                    .root_certs(RootCerts::PlatformVerifier)
                    .build(),
            )
            .http_status_as_error(false)
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_global(Some(Duration::from_secs(120)));
        Self {
            agent: config.build().new_agent(),
            options,
            progress: Progress::default(),
            warnings: BTreeSet::new(),
            last_request: None,
        }
    }

    /// The wiki's address for messages, without a password that it may carry.
    pub fn address(&self) -> String {
        let (scheme, rest) = self.options.api.split_once("://").unwrap_or_default();
        let host = rest.split('/').next().unwrap_or_default();
        format!(
            "{scheme}://{}",
            &rest[host.rfind('@').map_or(0, |at| at + 1)..]
        )
    }

    pub fn error(&self, reason: impl Into<String>) -> Error {
        Error::Wiki {
            api: self.address(),
            reason: reason.into(),
        }
    }

    /// The `query` object of the next reply, or `None` after the last.
    pub fn next(&mut self, query: &mut Query) -> Result<Option<Value>> {
        let Some(continuation) = query.continuation.take() else {
            return Ok(None);
        };
        let mut reply = self.ask(&[&query.parameters[..], &continuation].concat())?;
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        query.continuation = (reply["continue"].as_object()).map(|keys| {
            keys.iter()
                .map(|(key, value)| (key.clone(), text(value)))
                .collect()
        });
        if query.continuation.as_ref() == Some(&continuation) {
            return Err(self.error("it sends the same part of a list again and again"));
        }
        for warning in reply["warnings"]
            .as_object()
            .into_iter()
            .flat_map(|w| w.values())
        {
            self.warnings
                .insert(text(warning.get("warnings").unwrap_or(warning)));
        }
        Ok(Some(
            reply.get_mut("query").map(Value::take).unwrap_or_default(),
        ))
    }

    fn ask(&mut self, parameters: &[(String, String)]) -> Result<Value> {
        let interval = Duration::from_secs_f64(self.options.interval);
        let longest = Duration::from_secs_f64(self.options.longest_wait);
        let mut tries = 0;
        loop {
            if let Some(last) = self.last_request {
                std::thread::sleep(interval.saturating_sub(last.elapsed()));
            }
            let (reason, asked) = match self.send(parameters) {
                Ok(reply) => return Ok(reply),
                Err(Failure::Lasting(reason)) => return Err(self.error(reason)),
                Err(Failure::Passing(reason, asked)) => (reason, asked),
            };
            let wait =
                asked.unwrap_or_else(|| Duration::from_secs(1 << tries.min(16)).min(longest));
            tries += 1;
            if wait > longest {
                let seconds = wait.as_secs();
                return Err(self.error(format!(
                    "{reason} and asks for a pause of {seconds} s; run again after that to resume"
                )));
            } else if tries > self.options.retries {
                return Err(self.error(format!(
                    "{reason} (tries: {tries}); run again later to resume"
                )));
            }
            self.pause(wait)?;
        }
    }

    fn pause(&self, wait: Duration) -> Result<()> {
        let start = Instant::now();
        while let Some(left) = wait.checked_sub(start.elapsed()) {
            let (done, total) = (start.elapsed().as_secs(), wait.as_secs());
            self.progress
                .report("waiting for the wiki", done, Some(total))?;
            std::thread::sleep(left.min(Duration::from_millis(200)));
        }
        Ok(())
    }

    fn send(&mut self, parameters: &[(String, String)]) -> Result<Value, Failure> {
        let sent = Instant::now();
        let request = (self.agent.get(&self.options.api))
            .query_pairs([
                ("action", "query"),
                ("format", "json"),
                ("formatversion", "2"),
            ])
            .query("maxlag", self.options.max_lag.to_string())
            .query_pairs(parameters.iter().map(|(key, value)| (key, value)));
        let mut response = request.call().map_err(|cause| match self.last_request {
            Some(_) => Failure::Passing(format!("the connection failed: {cause}"), None),
            None => Failure::Lasting(format!(
                "cannot connect: {cause}; check the address and the network"
            )),
        })?;
        self.last_request = Some(sent);
        let asked = response.headers().get("retry-after");
        let asked = asked.and_then(|value| retry_after(value.to_str().ok()?.trim()));
        // The body of a refusal is often HTML.
        let status = response.status();
        let answer = format!("it answers {status}");
        match status.as_u16() {
            200 => {}
            429 | 500 | 502..=504 => return Err(Failure::Passing(answer, asked)),
            401 | 403 => {
                return Err(Failure::Lasting(format!(
                    "{answer}; it must be open to readers"
                )));
            }
            _ => return Err(Failure::Lasting(format!("{answer}; {GIVE_THE_API}"))),
        }
        let body = response
            .body_mut()
            .with_config()
            .limit(LARGEST_REPLY)
            .read_to_vec();
        let body =
            body.map_err(|cause| Failure::Passing(format!("a reply broke off: {cause}"), None))?;
        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        let info = reply["error"]["info"].as_str().unwrap_or_default();
        match reply["error"]["code"].as_str() {
            Some("maxlag") => Err(Failure::Passing(
                format!("its database lags ({info})"),
                asked,
            )),
            Some("ratelimited") => Err(Failure::Passing(
                "it limits the rate of requests".into(),
                asked,
            )),
            Some(code) => Err(Failure::Lasting(format!(
                "it refuses the request: {info} ({code})"
            ))),
            None if ["query", "batchcomplete", "continue"]
                .iter()
                .any(|key| reply.get(key).is_some()) =>
            {
                Ok(reply)
            }
            None => Err(Failure::Lasting(format!(
                "this is not a MediaWiki API; {GIVE_THE_API}"
            ))),
        }
    }
}

const GIVE_THE_API: &str =
    "give the address of the wiki's api.php, which its page Special:Version lists";

/// The header holds seconds or a date.
fn retry_after(value: &str) -> Option<Duration> {
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = httpdate::parse_http_date(value).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}
