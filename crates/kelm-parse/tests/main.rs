//! Tests through the public API. They need the parser model, which `cargo xtask setup` installs.
#![allow(clippy::unwrap_used, reason = "a failure fails the test")]

mod loading;
mod output;
mod spacy;
mod structure;

use std::sync::LazyLock;

use kelm_parse::Parser;

static PARSER: LazyLock<Parser> = LazyLock::new(|| Parser::english().unwrap());

/// Varied prose, contractions, addresses, odd spacing and other scripts.
fn texts() -> Vec<String> {
    serde_json::from_str(include_str!("data/texts.json")).unwrap()
}
