//! The model's arithmetic.

mod dense;
mod embedding;
mod encoder;
mod maxout;
mod scorer;
mod simd;
mod window;

pub use encoder::{Encoder, Linear};
pub use scorer::{BLOCK, Choices, Recent, Scorer};
pub use simd::Cpu;

/// Floats in a token's vector.
pub const WIDTH: usize = 96;
type Row = [f32; WIDTH];

/// Floats in a token's vector as the scorers read it.
const HIDDEN: usize = 64;
pub type Hidden = [f32; HIDDEN];
