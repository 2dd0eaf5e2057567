//! The options that let a chat model write the answers.
#![allow(dead_code, reason = "each example uses a part")]

use std::path::PathBuf;

use rag::{ChatGenerator, ChatOptions, Endpoint, PromptTemplate};

/// Add with `#[command(flatten)]`.
#[derive(clap::Args)]
pub struct EndpointArgs {
    /// An OpenAI-compatible server, such as http://localhost:11434/v1; its key is read from KELM_API_KEY or OPENAI_API_KEY
    #[arg(long, value_name = "URL", requires = "chat_model")]
    endpoint: Option<String>,
    /// The model at the endpoint
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    chat_model: Option<String>,
    /// A prompt of your own, holding {passages} and {question}
    #[arg(long, value_name = "FILE", requires = "endpoint")]
    template: Option<PathBuf>,
    /// The longest prompt, in tokens
    #[arg(long, value_name = "N", default_value_t = ChatOptions::default().prompt_tokens)]
    prompt_tokens: usize,
    /// The longest answer of the chat model, in tokens
    #[arg(long, value_name = "N", default_value_t = ChatOptions::default().answer_tokens)]
    max_tokens: usize,
}

impl EndpointArgs {
    /// Whether an endpoint was named.
    pub fn is_given(&self) -> bool {
        self.endpoint.is_some()
    }

    /// The chat model and the settings that change its answers.
    pub fn describe(&self) -> String {
        let template = self
            .template
            .as_ref()
            .map(|file| format!(", {}", file.display()));
        let (name, template) = (
            self.chat_model.as_deref().unwrap_or_default(),
            template.unwrap_or_default(),
        );
        format!(
            "{name} ({} tokens in, {} out{template})",
            self.prompt_tokens, self.max_tokens
        )
    }

    /// The generator, if an endpoint was named.
    pub fn generator(&self) -> crate::cli::Result<Option<ChatGenerator>> {
        let Some((url, name)) = self.endpoint.as_ref().zip(self.chat_model.as_ref()) else {
            return Ok(None);
        };
        let options = ChatOptions {
            prompt_tokens: self.prompt_tokens,
            answer_tokens: self.max_tokens,
            ..ChatOptions::default()
        };
        let mut template = PromptTemplate::default();
        if let Some(file) = &self.template {
            template = template
                .with_system("")
                .with_user(kelm_io::read_text(file)?)?;
        }
        let generator = ChatGenerator::new(Endpoint::new(url)?.with_api_key_from_env()?, name);
        Ok(Some(
            generator.with_options(options)?.with_template(template),
        ))
    }
}
