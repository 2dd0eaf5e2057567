//! Tests of the public API, on files that they write themselves.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "test code"
)]

#[cfg(feature = "mediawiki")]
mod collector_mock;
#[cfg(feature = "mediawiki")]
mod collector_wiki;
mod dumps;
mod files;
mod folder;
#[cfg(feature = "formats")]
mod formats;
#[cfg(feature = "formats")]
mod pdf;
mod rows;
mod wikitext;
