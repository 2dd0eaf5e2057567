//! Answers written by a chat model.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Endpoint;
use super::endpoint::{Refusal, message};
use super::stream::Completion;
use crate::{
    Draft, Error, ExtractiveGenerator, Generator, OnText, Prompt, PromptTemplate, Request, Result,
};

/// Below this confidence the passages are on another subject, and no model is asked.
const UNRELATED: f32 = 0.002;

/// Settings of a [`ChatGenerator`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ChatOptions {
    /// The budget of the prompt. With the default answer it fills 4,096 tokens, the window beyond
    /// which Ollama cuts a prompt without telling.
    pub prompt_tokens: usize,
    /// The longest answer. A reasoning model counts its thoughts too.
    pub answer_tokens: usize,
    /// From 0 to 2; `None` leaves it to the server.
    pub temperature: Option<f64>,
    /// The seed of the server's sampling, if it takes one.
    pub seed: Option<u64>,
}

impl Default for ChatOptions {
    fn default() -> Self {
        Self {
            prompt_tokens: 3072,
            answer_tokens: 1024,
            temperature: Some(0.0),
            seed: None,
        }
    }
}

/// A generator that sends the question and its passages to a chat model.
#[derive(Clone)]
pub struct ChatGenerator {
    endpoint: Endpoint,
    model: String,
    template: PromptTemplate,
    options: ChatOptions,
    gate: Option<ExtractiveGenerator>,
}

impl ChatGenerator {
    /// The model that `endpoint` knows by the name `model`.
    pub fn new(endpoint: Endpoint, model: impl Into<String>) -> Self {
        Self {
            endpoint,
            model: model.into(),
            template: PromptTemplate::default(),
            options: ChatOptions::default(),
            gate: None,
        }
    }

    /// Replaces the wording of the prompt.
    #[must_use]
    pub fn with_template(self, template: PromptTemplate) -> Self {
        Self { template, ..self }
    }

    /// Declines without asking the model when `gate` finds the passages unrelated
    /// to the question. Small models answer from memory whatever they are told.
    #[must_use]
    pub fn with_gate(self, gate: ExtractiveGenerator) -> Self {
        Self {
            gate: Some(gate),
            ..self
        }
    }

    /// Replaces the settings.
    pub fn with_options(self, options: ChatOptions) -> Result<Self> {
        if options.answer_tokens > 0
            && options
                .temperature
                .is_none_or(|temperature| (0.0..=2.0).contains(&temperature))
        {
            return Ok(Self { options, ..self });
        }
        Err(Error::Setting {
            name: "the chat settings",
            reason: "allow at least one token for the answer, and give a temperature from 0 to 2"
                .into(),
        })
    }

    fn body(&self) -> Value {
        let ChatOptions {
            answer_tokens,
            temperature,
            seed,
            ..
        } = self.options;
        let mut body = json!({"model": self.model, "stream": true, "stream_options": {"include_usage": true}, "max_tokens": answer_tokens});
        if let Some(temperature) = temperature {
            body["temperature"] = temperature.into();
        }
        if let Some(seed) = seed {
            body["seed"] = seed.into();
        }
        body
    }

    fn draft(&self, completion: &Completion, prompt: &Prompt) -> Result<Draft> {
        let mut draft = Draft::new(completion.answer().trim_end());
        match completion.finish_reason.as_deref() {
            Some("length") => draft.cut_by_length = true,
            Some(reason @ ("content_filter" | "error" | "abort")) => {
                return Err(self
                    .endpoint
                    .broken(&draft.text, &format!("the server stopped it: {reason}")));
            }
            _ if draft.text.is_empty() => {
                return Err(self
                    .endpoint
                    .failure(None, "the model's answer is empty; try another model"));
            }
            _ => {}
        }
        // No tokenizer makes fewer tokens than there are words.
        let words: usize = prompt
            .messages
            .iter()
            .map(|message| message.content.split_whitespace().count())
            .sum();
        draft.prompt_cut = completion
            .prompt_tokens
            .is_some_and(|tokens| (1..words as u64).contains(&tokens));
        (draft.dropped_hits, draft.dropped_turns) = (prompt.dropped_hits, prompt.dropped_turns);
        Ok(draft)
    }
}

impl Generator for ChatGenerator {
    fn generate(&self, request: &Request<'_>, on_text: OnText<'_>) -> Result<Draft> {
        request.query.check()?;
        let confidence = self
            .gate
            .as_ref()
            .map(|gate| gate.confidence(request))
            .transpose()?;
        if request.hits.is_empty() || confidence.is_some_and(|confidence| confidence < UNRELATED) {
            return Draft::refusal().delivered(on_text);
        }
        let mut prompt = self.template.render(request, self.options.prompt_tokens)?;
        let mut body = self.body();
        // Each round shortens the prompt or removes a field, so the loop ends.
        loop {
            body["messages"] = json!(prompt.messages);
            let refusal = match self.endpoint.post("chat/completions", &body)? {
                Ok(stream) => {
                    return self
                        .draft(&Completion::read(&self.endpoint, stream, on_text)?, &prompt);
                }
                Err(refusal) => refusal,
            };
            if is_overflow(&refusal) {
                let shorter = [2, 3].into_iter().find_map(|quarters| {
                    self.template
                        .render(request, prompt.tokens * quarters / 4)
                        .ok()
                });
                prompt = shorter.ok_or_else(|| self.endpoint.refused(&refusal))?;
            } else if !adapt(&mut body, &refusal) {
                return Err(self.endpoint.refused(&refusal));
            }
        }
    }
}

fn is_overflow(refusal: &Refusal) -> bool {
    let said = refusal.body.to_string().to_lowercase().replace('_', " ");
    let signs = [
        "context size",
        "context length",
        "context window",
        "prompt is too long",
    ];
    refusal.status == 413 || (refusal.status == 400 && signs.iter().any(|sign| said.contains(sign)))
}

/// Takes out an optional field that the server objects to; OpenAI's reasoning models, for one,
/// accept neither `max_tokens` nor a temperature.
fn adapt(body: &mut Value, refusal: &Refusal) -> bool {
    let said = message(&refusal.body);
    let Some(fields) = body
        .as_object_mut()
        .filter(|_| matches!(refusal.status, 400 | 422))
    else {
        return false;
    };
    if said.contains("max_completion_tokens")
        && let Some(limit) = fields.remove("max_tokens")
    {
        fields.insert("max_completion_tokens".into(), limit);
        return true;
    }
    ["stream_options", "temperature", "seed"]
        .iter()
        .any(|name| said.contains(name) && fields.remove(*name).is_some())
}
