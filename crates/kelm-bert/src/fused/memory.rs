//! Aligned storage: recycled buffers for activations, and fresh pages for weights.

use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;

use crate::{Error, Result};

pub const LANES: usize = 16;

/// One vector, and one cache line.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [f32; LANES]);

pub fn floats(lines: &[Line]) -> &[f32] {
    bytemuck::cast_slice(lines)
}

pub fn floats_mut(lines: &mut [Line]) -> &mut [f32] {
    bytemuck::cast_slice_mut(lines)
}

/// Starts to bring lines into the cache.
#[inline(always)]
pub fn prefetch(lines: &[Line]) {
    for line in lines {
        // SAFETY: every x86-64 processor has the instruction, and it has no effect but on speed.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(line).cast()) }
    }
}

thread_local! {
    static SPARE: RefCell<Vec<Vec<Line>>> = const { RefCell::new(Vec::new()) };
}
const MAX_SPARE: usize = 16;

/// Working memory with stale contents. It goes back to its thread, still in that core's cache.
pub struct Buffer {
    lines: Vec<Line>,
    length: usize,
}

impl Buffer {
    pub fn new(length: usize) -> Self {
        let fitting = SPARE.with_borrow_mut(|spare| {
            let fits = (0..spare.len())
                .rev()
                .filter(|&index| spare[index].len() >= length);
            let snuggest = fits.min_by_key(|&index| spare[index].len())?;
            (spare[snuggest].len() <= 4 * length).then(|| spare.remove(snuggest))
        });
        let lines = fitting.unwrap_or_else(|| vec![Line::default(); length + length / 4]);
        Self { lines, length }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // A thread that is ending has no use for it.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() == MAX_SPARE {
                spare.remove(0);
            }
            spare.push(std::mem::take(&mut self.lines));
        });
    }
}

impl Deref for Buffer {
    type Target = [Line];

    fn deref(&self) -> &[Line] {
        &self.lines[..self.length]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [Line] {
        &mut self.lines[..self.length]
    }
}

/// Activations, row by row.
pub struct Matrix {
    pub data: Buffer,
    pub rows: usize,
    pub columns: usize,
    /// Lines from one row to the next: odd, so that a column spreads over all of the cache's sets.
    pub stride: usize,
}

impl Matrix {
    pub fn new(rows: usize, columns: usize) -> Self {
        let stride = columns.div_ceil(LANES) | 1;
        Self {
            data: Buffer::new(rows * stride),
            rows,
            columns,
            stride,
        }
    }

    pub fn lines(&self) -> usize {
        self.columns.div_ceil(LANES)
    }

    pub fn row(&self, row: usize) -> &[Line] {
        &self.data[row * self.stride..][..self.lines()]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [Line] {
        let lines = self.lines();
        &mut self.data[row * self.stride..][..lines]
    }
}

/// Lets several threads write their own columns of one matrix.
pub struct Columns<'a> {
    start: *mut Line,
    rows: usize,
    stride: usize,
    matrix: PhantomData<&'a mut Matrix>,
}

// SAFETY: callers of `part` promise that no two threads take the same lines.
unsafe impl Sync for Columns<'_> {}

impl<'a> Columns<'a> {
    pub fn new(matrix: &'a mut Matrix) -> Self {
        Self {
            start: matrix.data.as_mut_ptr(),
            rows: matrix.rows,
            stride: matrix.stride,
            matrix: PhantomData,
        }
    }

    /// # Safety
    /// No other live reference may overlap these lines of this row.
    #[inline(always)]
    #[expect(
        clippy::mut_from_ref,
        reason = "the caller guarantees exclusive access"
    )]
    pub unsafe fn part(&self, row: usize, lines: Range<usize>) -> &mut [Line] {
        assert!(row < self.rows && lines.start <= lines.end && lines.end <= self.stride);
        // SAFETY: the lines are inside the borrowed matrix, and the caller has them to itself.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.start.add(row * self.stride + lines.start),
                lines.len(),
            )
        }
    }
}

/// Zeroed lines that take no memory until they are written, so that threads share that cost.
pub struct Pages(MmapMut);

impl Pages {
    pub fn new(length: usize) -> Result<Self> {
        MmapMut::map_anon(length * size_of::<Line>())
            .map(Self)
            .map_err(|cause| Error::OutOfMemory(cause.to_string()))
    }
}

impl Deref for Pages {
    type Target = [Line];

    fn deref(&self) -> &[Line] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [Line] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
