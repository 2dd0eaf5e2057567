//! Tests of the public interface.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod expand;
mod generate;
mod ground;
mod openai;
mod place;
#[cfg(feature = "postgres")]
mod postgres;
mod retrieve;
mod store;
mod toys;
