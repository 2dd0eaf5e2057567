//! Chat and embedding models behind an OpenAI-compatible endpoint.

mod chat;
mod embed;
mod endpoint;
mod stream;

pub use chat::{ChatGenerator, ChatOptions};
pub use embed::RemoteEmbedder;
pub use endpoint::{Endpoint, EndpointOptions};
