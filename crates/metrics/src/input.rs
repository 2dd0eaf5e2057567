//! The checks that every score makes of its input.

use crate::{Error, Result};

pub(crate) fn not_empty<T>(metric: &'static str, items: &[T]) -> Result<()> {
    if items.is_empty() {
        Err(Error::Empty { metric })
    } else {
        Ok(())
    }
}

/// Both lists have the same length, above zero.
pub(crate) fn paired<A, B>(metric: &'static str, left: &[A], right: &[B]) -> Result<()> {
    if left.len() != right.len() {
        return Err(Error::LengthMismatch {
            metric,
            left: left.len(),
            right: right.len(),
        });
    }
    not_empty(metric, left)
}

/// The list has at least one number, and none is NaN or infinite.
pub(crate) fn finite<T: Copy + Into<f64>>(metric: &'static str, values: &[T]) -> Result<()> {
    not_empty(metric, values)?;
    match values.iter().position(|&value| !value.into().is_finite()) {
        Some(index) => Err(Error::NotFinite {
            metric,
            index,
            value: values[index].into(),
        }),
        None => Ok(()),
    }
}

pub(crate) fn finite_pairs<T: Copy + Into<f64>>(
    metric: &'static str,
    left: &[T],
    right: &[T],
) -> Result<()> {
    paired(metric, left, right)?;
    finite(metric, left)?;
    finite(metric, right)
}

/// Finite numbers can still overflow when they are added or multiplied.
pub(crate) fn in_range(metric: &'static str, result: f64) -> Result<f64> {
    if result.is_finite() {
        Ok(result)
    } else {
        Err(Error::undefined(
            metric,
            "the result overflows a 64-bit float",
        ))
    }
}

pub(crate) fn cutoff(metric: &'static str, k: usize) -> Result<()> {
    if k == 0 {
        Err(Error::undefined(metric, "k must be at least 1"))
    } else {
        Ok(())
    }
}
