//! Tests of the public interface.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod bad_input;
mod oracle;
mod qrels;
mod scorers;
mod support;
