//! The innermost loop: a few rows times a few lines of columns, summed in registers.
//!
//! fp32, bf16 and int8 share it. A *word* is 32 bits holding one, two or four neighbouring terms of
//! a dot product; each step broadcasts a word of each row against a word of every column.

use std::arch::x86_64::*;

use super::memory::{LANES, Line};
use super::simd::{Avx2, Avx512, Halves, Isa, Simd, halves};

/// Rows in a full tile.
pub const TILE_ROWS: usize = 6;
/// The most lines in a tile.
pub const TILE_LINES: usize = 4;

/// What a word holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    F32,
    Bf16,
    /// Unsigned bytes in rows, signed bytes in columns.
    Int8,
}

impl Format {
    /// Values in a word.
    pub fn packs(self) -> usize {
        match self {
            Self::F32 => 1,
            Self::Bf16 => 2,
            Self::Int8 => 4,
        }
    }
}

/// One tile's operands. Strides are in lines.
pub struct Tile<'a> {
    pub rows: &'a [Line],
    pub row_stride: usize,
    pub row_count: usize,
    /// For each step, a word of every column.
    pub columns: &'a [Line],
    pub step_stride: usize,
    pub line_count: usize,
    pub steps: usize,
    /// Memory to bring into the cache meanwhile, at an even pace.
    pub upcoming: &'a [Line],
}

type Kernel = unsafe fn(&Tile<'_>, &mut [Line], usize);

/// A way to multiply that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    pub isa: Isa,
    pub format: Format,
    /// The instructions, in words.
    pub name: &'static str,
    /// For int8, the largest magnitude of a weight.
    pub weight_limit: f32,
    kernel: Kernel,
}

impl Product {
    pub fn f32(isa: Isa) -> Self {
        match isa {
            Isa::Avx512(_) => Self::new(isa, Format::F32, "AVX-512", avx512_f32),
            Isa::Avx2(_) => Self::new(isa, Format::F32, "AVX2", avx2_f32),
        }
    }

    /// Every way for this format, fastest first.
    pub fn available(format: Format) -> impl Iterator<Item = Self> {
        let ways = move |isa| {
            let way = |present: bool, name, kernel: Kernel| {
                present.then(|| Self::new(isa, format, name, kernel))
            };
            match (isa, format) {
                (_, Format::F32) => [Some(Self::f32(isa)), None],
                (Isa::Avx512(_), Format::Bf16) => [
                    way(
                        is_x86_feature_detected!("avx512bf16"),
                        "AVX-512 BF16",
                        avx512_bf16,
                    ),
                    None,
                ],
                (Isa::Avx512(_), Format::Int8) => [
                    way(
                        is_x86_feature_detected!("avx512vnni"),
                        "AVX-512 VNNI",
                        avx512_int8,
                    ),
                    None,
                ],
                (Isa::Avx2(_), Format::Bf16) => [None, None],
                (Isa::Avx2(_), Format::Int8) => [
                    way(
                        is_x86_feature_detected!("avxvnni"),
                        "AVX-VNNI",
                        avx_vnni_int8,
                    ),
                    // AVX2 sums pairs of products in 16 bits, which 7-bit weights cannot overflow.
                    Some(Self {
                        weight_limit: 63.0,
                        ..Self::new(isa, format, "AVX2", avx2_int8)
                    }),
                ],
            }
        };
        Isa::available().flat_map(ways).flatten()
    }

    fn new(isa: Isa, format: Format, name: &'static str, kernel: Kernel) -> Self {
        Self {
            isa,
            format,
            name,
            weight_limit: 127.0,
            kernel,
        }
    }

    /// The most lines in a tile: what the registers hold.
    pub fn lines(&self) -> usize {
        match self.isa {
            Isa::Avx512(_) => TILE_LINES,
            Isa::Avx2(_) => 1,
        }
    }

    /// Writes a tile's sums, which for int8 are integers, to rows that are `stride` lines apart.
    #[inline(always)]
    pub fn multiply(&self, tile: &Tile<'_>, sums: &mut [Line], stride: usize) {
        assert!(
            (1..=TILE_ROWS).contains(&tile.row_count)
                && (1..=self.lines()).contains(&tile.line_count)
                && tile.steps > 0
        );
        assert!(
            (tile.row_count - 1) * tile.row_stride + tile.steps.div_ceil(LANES) <= tile.rows.len()
        );
        assert!((tile.steps - 1) * tile.step_stride + tile.line_count <= tile.columns.len());
        assert!((tile.row_count - 1) * stride + tile.line_count <= sums.len());
        // SAFETY: a `Product` holds only a kernel whose instructions were detected, and the
        // assertions keep its reads and writes inside the slices.
        unsafe { (self.kernel)(tile, sums, stride) }
    }
}

/// # Safety
/// The tile must pass the assertions of [`Product::multiply`], with `ROWS` rows and `LINES` lines.
#[inline(always)]
unsafe fn sum_tile<S: Simd, const ROWS: usize, const LINES: usize>(
    simd: S,
    tile: &Tile<'_>,
    sums: &mut [Line],
    stride: usize,
    step: impl Fn(S::V, S::V, S::V) -> S::V,
) {
    let mut totals = [[simd.splat(0.0); LINES]; ROWS];
    let (words, word_stride) = (tile.rows.as_ptr().cast::<f32>(), tile.row_stride * LANES);
    let mut columns = tile.columns.as_ptr();
    let mut upcoming = tile.upcoming.as_ptr().cast::<i8>();
    let pace = (size_of_val(tile.upcoming) as u32 / tile.steps as u32)
        .min(2 * size_of::<Line>() as u32) as usize;
    // SAFETY: the caller's assertions cover each index below, and a prefetch cannot fault.
    unsafe {
        for at in 0..tile.steps {
            let mut loaded = [simd.splat(0.0); LINES];
            for (line, loaded) in loaded.iter_mut().enumerate() {
                *loaded = simd.load(&*columns.add(line));
            }
            _mm_prefetch::<_MM_HINT_T1>(upcoming);
            if LINES > 2 {
                _mm_prefetch::<_MM_HINT_T1>(upcoming.wrapping_add(pace / 2));
            }
            for (row, totals) in totals.iter_mut().enumerate() {
                let word = simd.splat(*words.add(row * word_stride + at));
                for (total, column) in totals.iter_mut().zip(loaded) {
                    *total = step(*total, word, column);
                }
            }
            columns = columns.wrapping_add(tile.step_stride);
            upcoming = upcoming.wrapping_add(pace);
        }
        for (row, totals) in totals.into_iter().enumerate() {
            for (line, total) in totals.into_iter().enumerate() {
                *sums.get_unchecked_mut(row * stride + line) = simd.line(total);
            }
        }
    }
}

/// Defines a [`Kernel`] for tiles of every size, from one step.
macro_rules! kernel {
    ($name:ident, $features:literal, $simd:ident, $lines:tt, $step:expr) => {
        #[target_feature(enable = $features)]
        unsafe fn $name(tile: &Tile<'_>, sums: &mut [Line], stride: usize) {
            // SAFETY: the enabled features include those that the token stands for.
            let simd = unsafe { $simd::assume() };
            kernel!(@rows simd, tile, sums, stride, $step, $lines, [1 2 3 4 5 6])
        }
    };
    (@rows $simd:ident, $tile:ident, $sums:ident, $stride:ident, $step:expr, $lines:tt, [$($rows:literal)*]) => {{
        let step = $step;
        match $tile.row_count {
            $($rows => kernel!(@lines $simd, $tile, $sums, $stride, step, $rows, $lines),)*
            _ => {}
        }
    }};
    (@lines $simd:ident, $tile:ident, $sums:ident, $stride:ident, $step:ident, $rows:literal, [$($lines:literal)*]) => {
        match $tile.line_count {
            // SAFETY: `Product::multiply` checked the tile, and these are its sizes.
            $($lines => unsafe { sum_tile::<_, $rows, $lines>($simd, $tile, $sums, $stride, $step) },)*
            _ => {}
        }
    };
}

kernel!(avx512_f32, "avx512f,avx512bw,avx512dq", Avx512, [1 2 3 4], |sum, a, b| _mm512_fmadd_ps(a, b, sum));

kernel!(avx512_bf16, "avx512f,avx512bw,avx512dq,avx512bf16", Avx512, [1 2 3 4], |sum, a, b| {
    // SAFETY: both types are 512 bits of plain data.
    let [a, b] = unsafe { std::mem::transmute::<[__m512; 2], [__m512bh; 2]>([a, b]) };
    _mm512_dpbf16_ps(sum, a, b)
});

kernel!(avx512_int8, "avx512f,avx512bw,avx512dq,avx512vnni", Avx512, [1 2 3 4], |sum, a, b| {
    _mm512_castsi512_ps(_mm512_dpbusd_epi32(_mm512_castps_si512(sum), _mm512_castps_si512(a), _mm512_castps_si512(b)))
});

kernel!(
    avx2_f32,
    "avx2,fma",
    Avx2,
    [1],
    |sum: Halves, a: Halves, b: Halves| { halves!(|sum, a, b| _mm256_fmadd_ps(a, b, sum)) }
);

kernel!(
    avx_vnni_int8,
    "avx2,fma,avxvnni",
    Avx2,
    [1],
    |sum: Halves, a: Halves, b: Halves| {
        halves!(|sum, a, b| _mm256_castsi256_ps(_mm256_dpbusd_avx_epi32(
            _mm256_castps_si256(sum),
            _mm256_castps_si256(a),
            _mm256_castps_si256(b)
        )))
    }
);

kernel!(
    avx2_int8,
    "avx2,fma",
    Avx2,
    [1],
    |sum: Halves, a: Halves, b: Halves| {
        halves!(|sum, a, b| {
            let pairs = _mm256_maddubs_epi16(_mm256_castps_si256(a), _mm256_castps_si256(b));
            let fours = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
            _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(sum), fours))
        })
    }
);
