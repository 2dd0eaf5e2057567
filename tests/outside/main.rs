//! The libraries as another project uses them. `cargo xtask outside` also runs these tests from one.

mod seams;
mod service;
