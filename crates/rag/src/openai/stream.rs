//! Reading a streamed chat completion.

use std::io::{BufRead, BufReader, Read};

use serde_json::Value;

use super::Endpoint;
use super::endpoint::message;
use crate::Result;
use crate::generate::{OnText, deliver};

/// No answer comes near this; a server that never stops does.
const MAX_STREAM_BYTES: u64 = 64 << 20;

/// What a server has sent of an answer.
#[derive(Default)]
pub(super) struct Completion {
    content: String,
    /// How many bytes of the answer were passed on.
    delivered: usize,
    pub finish_reason: Option<String>,
    pub prompt_tokens: Option<u64>,
}

impl Completion {
    /// Reads server-sent events, or one JSON object from a server that does not stream.
    pub fn read(endpoint: &Endpoint, body: ureq::Body, on_text: OnText<'_>) -> Result<Self> {
        let is_whole = body.mime_type() == Some("application/json");
        let mut reader = BufReader::new(body.into_reader().take(MAX_STREAM_BYTES));
        let mut completion = Self::default();
        let (mut line, mut data) = (Vec::new(), Vec::new());
        loop {
            line.clear();
            // Lines are decoded only when whole, as a read may end inside a character.
            let ended = match reader
                .read_until(b'\n', &mut line)
                .map_err(ureq::Error::from)
            {
                Ok(length) => length == 0,
                Err(_) if completion.finish_reason.is_some() => return Ok(completion),
                Err(cause @ ureq::Error::Timeout(_)) if completion.content.is_empty() => {
                    return Err(endpoint.unreachable(cause));
                }
                Err(cause) => return Err(endpoint.broken(completion.answer(), &cause.to_string())),
            };
            let field = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            data.extend(
                field
                    .strip_prefix(b"data:")
                    .or(is_whole.then_some(field))
                    .unwrap_or_default(),
            );
            if data.trim_ascii() == b"[DONE]" {
                break;
            }
            if (ended || line.trim_ascii().is_empty()) && !data.trim_ascii().is_empty() {
                match serde_json::from_slice(&data) {
                    Ok(chunk) => completion.take(endpoint, &chunk, on_text)?,
                    Err(_) if is_whole && !ended => continue,
                    Err(_) if ended && completion.finish_reason.is_some() => {}
                    Err(cause) => {
                        return Err(endpoint.broken(
                            completion.answer(),
                            &format!("an event is not JSON: {cause}"),
                        ));
                    }
                }
                data.clear();
            }
            if ended {
                break;
            }
        }
        match completion.finish_reason {
            Some(_) => Ok(completion),
            None => Err(endpoint.broken(completion.answer(), "it ended without a finish reason")),
        }
    }

    fn take(&mut self, endpoint: &Endpoint, chunk: &Value, on_text: OnText<'_>) -> Result<()> {
        if !chunk["error"].is_null() || chunk["object"] == "error" {
            return Err(endpoint.broken(self.answer(), &message(chunk)));
        }
        self.prompt_tokens = chunk["usage"]["prompt_tokens"]
            .as_u64()
            .or(self.prompt_tokens);
        let choice = &chunk["choices"][0];
        let said = [&choice["delta"], &choice["message"]];
        self.content.extend(
            said.iter()
                .flat_map(|said| [&said["content"], &said["refusal"]])
                .filter_map(Value::as_str),
        );
        if let Some(reason) = choice["finish_reason"]
            .as_str()
            .filter(|reason| !reason.is_empty())
        {
            self.finish_reason = Some(reason.to_owned());
        }
        let fresh = self.answer().get(self.delivered..).unwrap_or_default();
        deliver(on_text, fresh)?;
        self.delivered += fresh.len();
        Ok(())
    }

    /// The content, without the thoughts that some reasoning models put before it.
    pub fn answer(&self) -> &str {
        let content = self.content.trim_start();
        match content.strip_prefix("<think>") {
            Some(thoughts) => thoughts
                .split_once("</think>")
                .map_or("", |(_, answer)| answer.trim_start()),
            None if "<think>".starts_with(content) => "",
            None => content,
        }
    }
}
