//! Tests of the public interface.

mod bad_input;
mod oracle;
mod qrels;
mod scorers;
mod support;
