//! Tests of the public interface.

mod expand;
mod generate;
mod ground;
mod openai;
mod retrieve;
mod store;
mod toys;
