//! Choosing vector instructions at run time, and the one matrix kernel that every layer uses.

use std::ops::{Deref, DerefMut};

use pulp::{Arch, Simd, WithSimd};

/// Row counts given to the kernels are multiples of this.
pub const ROW_STEP: usize = 8;

/// Vectors across a panel of weights. With 8 rows (4 on AVX2) their sums just fit the registers.
pub const PANEL: usize = 3;

/// Work that is compiled once for each instruction set.
///
/// Everything that `run` calls must be inlined into it, or it is compiled without those
/// instructions. That is why kernels use plain loops and no closures.
pub trait Kernel {
    type Output;

    /// `ROWS` is how many rows [`multiply`] takes at once on this processor.
    fn run<S: Simd, const ROWS: usize>(self, simd: S) -> Self::Output;
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(Arch);

impl Cpu {
    pub fn best() -> Self {
        Self(Arch::new())
    }

    /// Every instruction set that can run here, the plain one included.
    #[cfg(test)]
    pub fn all() -> Vec<Self> {
        let mut all = vec![Self(Arch::Scalar), Self::best()];
        #[cfg(target_arch = "x86_64")]
        all.extend(pulp::x86::V3::try_new().map(|simd| Self(Arch::V3(simd))));
        all.dedup_by_key(|cpu| cpu.lanes());
        all
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        struct Sized<K>(K);
        impl<K: Kernel> WithSimd for Sized<K> {
            type Output = K::Output;

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) -> K::Output {
                if const { S::REGISTER_COUNT >= 32 } {
                    self.0.run::<S, ROW_STEP>(simd)
                } else {
                    self.0.run::<S, { ROW_STEP / 2 }>(simd)
                }
            }
        }
        self.0.dispatch(Sized(kernel))
    }

    /// Floats in a vector.
    pub fn lanes(self) -> usize {
        struct Lanes;
        impl Kernel for Lanes {
            type Output = usize;

            fn run<S: Simd, const ROWS: usize>(self, _: S) -> usize {
                S::F32_LANES
            }
        }
        self.run(Lanes)
    }
}

#[inline(always)]
pub fn vectors<S: Simd>(floats: &[f32]) -> &[S::f32s] {
    S::as_simd_f32s(floats).0
}

#[inline(always)]
pub fn vectors_mut<S: Simd>(floats: &mut [f32]) -> &mut [S::f32s] {
    S::as_mut_simd_f32s(floats).0
}

/// Packed weights as panels of `K` inputs.
#[inline(always)]
pub fn panels<S: Simd, const K: usize>(packed: &[f32]) -> &[[[S::f32s; PANEL]; K]] {
    vectors::<S>(packed).as_chunks().0.as_chunks().0
}

/// Rows times one panel. Each sum runs in input order, so a row's result never depends on where
/// in a batch it stands.
#[inline(always)]
pub fn multiply<S: Simd, const ROWS: usize, const K: usize>(
    simd: S,
    rows: &[[f32; K]; ROWS],
    panel: &[[S::f32s; PANEL]; K],
) -> [[S::f32s; PANEL]; ROWS] {
    let mut sums = [[simd.splat_f32s(0.0); PANEL]; ROWS];
    for k in 0..K {
        let weights = panel[k];
        for row in 0..ROWS {
            let input = simd.splat_f32s(rows[row][k]);
            for column in 0..PANEL {
                sums[row][column] = simd.mul_add_e_f32s(input, weights[column], sums[row][column]);
            }
        }
    }
    sums
}

/// Floats that start on a cache line, so that no vector load straddles two.
#[derive(Default)]
pub struct Floats {
    storage: Vec<f32>,
    start: usize,
    len: usize,
}

impl Floats {
    const LINE_BYTES: usize = 64;

    pub fn zeros(len: usize) -> Self {
        let storage = vec![0.0; len + Self::LINE_BYTES / size_of::<f32>()];
        let past_line = storage.as_ptr().addr() % Self::LINE_BYTES;
        let start = (Self::LINE_BYTES - past_line) / size_of::<f32>();
        Self {
            storage,
            start,
            len,
        }
    }

    pub fn from_fn(len: usize, value: impl Fn(usize) -> f32) -> Self {
        let mut floats = Self::zeros(len);
        for (index, float) in floats.iter_mut().enumerate() {
            *float = value(index);
        }
        floats
    }

    /// Scratch space for `len` floats, holding whatever it held before.
    pub fn scratch(&mut self, len: usize) -> &mut [f32] {
        if self.len < len {
            *self = Self::zeros(len);
        }
        &mut self[..len]
    }

    /// Scratch space for `count` rows.
    pub fn scratch_rows<const N: usize>(&mut self, count: usize) -> &mut [[f32; N]] {
        self.scratch(count * N).as_chunks_mut().0
    }
}

impl Deref for Floats {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.storage[self.start..][..self.len]
    }
}

impl DerefMut for Floats {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..][..self.len]
    }
}
