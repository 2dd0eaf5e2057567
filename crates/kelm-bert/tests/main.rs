//! Tests through the public API. Some fetch published models from the hub on their first run.
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    reason = "a failure fails the test"
)]

mod models;
mod parity;
mod refusals;
mod tasks;
mod train;
