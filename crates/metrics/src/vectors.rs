//! Similarity and distance of two vectors of `f32` or `f64`, summed in `f64`.

use crate::{Error, Result, input};

/// The dot product.
pub fn dot_product<T: Copy + Into<f64>>(a: &[T], b: &[T]) -> Result<f64> {
    sum_pairs("a dot product", a, b, |a, b| a * b)
}

/// The cosine of the angle between two vectors. A vector of zeros has no angle, and is an error.
pub fn cosine<T: Copy + Into<f64>>(a: &[T], b: &[T]) -> Result<f64> {
    let dot = |a, b| sum_pairs("a cosine", a, b, |a, b| a * b);
    let (product, lengths) = (dot(a, b)?, dot(a, a)?.sqrt() * dot(b, b)?.sqrt());
    if lengths == 0.0 {
        return Err(Error::undefined(
            "a cosine",
            "one of the vectors is all zeros",
        ));
    }
    Ok((product / lengths).clamp(-1.0, 1.0))
}

/// The Euclidean distance.
pub fn euclidean_distance<T: Copy + Into<f64>>(a: &[T], b: &[T]) -> Result<f64> {
    Ok(sum_pairs("a Euclidean distance", a, b, |a, b| (a - b) * (a - b))?.sqrt())
}

fn sum_pairs<T: Copy + Into<f64>>(
    metric: &'static str,
    a: &[T],
    b: &[T],
    term: impl Fn(f64, f64) -> f64,
) -> Result<f64> {
    // Separate running sums let the compiler use vector instructions, in an order that is the same everywhere.
    const LANES: usize = 8;
    input::paired(metric, a, b)?;
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    let mut add = |a: &[T], b: &[T]| {
        for (sum, (&a, &b)) in sums.iter_mut().zip(a.iter().zip(b)) {
            *sum += term(a.into(), b.into());
        }
    };
    a_blocks.iter().zip(b_blocks).for_each(|(a, b)| add(a, b));
    add(a_rest, b_rest);
    let total: f64 = sums.iter().sum();
    if !total.is_finite() {
        input::finite_pairs(metric, a, b)?;
    }
    input::in_range(metric, total)
}
