//! Tests through the public API. Some fetch published models from the hub on their first run.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::print_stdout,
    reason = "a test fails by panicking, and shows what it measured"
)]

mod models;
mod parity;
mod refusals;
mod tasks;
mod train;
