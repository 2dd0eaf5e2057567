//! The innermost loop: a few rows times a few lines of columns, summed in registers.
//!
//! Every format shares it. A *word* is 32 bits holding one, two or four neighbouring terms of
//! a dot product; each step broadcasts a word of each row against a word of every column.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::memory::{LANES, Line};
use super::simd::{Avx2, Avx512, Isa, Simd};

/// Rows in a full tile.
pub const TILE_ROWS: usize = 6;
/// The most lines in a tile.
pub const TILE_LINES: usize = 4;

/// What a word holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    F32,
    Bf16,
    /// As fast as bf16, several times as exact, and on more processors.
    Int16,
    /// Unsigned bytes in rows, signed bytes in columns.
    Int8,
}

impl Format {
    /// Values in a word.
    pub fn packs(self) -> usize {
        match self {
            Self::F32 => 1,
            Self::Bf16 | Self::Int16 => 2,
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
    /// Every way that this processor has, the fastest of each format first.
    pub fn available() -> impl Iterator<Item = Self> {
        use Format::{Bf16, F32, Int8, Int16};

        let wide = Avx512::detect().map(Isa::Avx512);
        let narrow = Avx2::detect().map(Isa::Avx2);
        let bf16 = wide.filter(|_| is_x86_feature_detected!("avx512bf16"));
        let wide_vnni = wide.filter(|_| is_x86_feature_detected!("avx512vnni"));
        let narrow_vnni = narrow.filter(|_| is_x86_feature_detected!("avxvnni"));
        // Without VNNI, pairs of products are summed in 16 bits, which 7-bit weights cannot overflow.
        let ways: [(_, _, _, _, Kernel); _] = [
            (wide, F32, "AVX-512", 0.0, avx512_f32),
            (narrow, F32, "AVX2", 0.0, avx2_f32),
            (bf16, Bf16, "AVX-512 BF16", 0.0, avx512_bf16),
            (wide_vnni, Int16, "AVX-512 VNNI", 0.0, avx512_vnni_int16),
            (wide, Int16, "AVX-512", 0.0, avx512_int16),
            (narrow_vnni, Int16, "AVX-VNNI", 0.0, avx_vnni_int16),
            (narrow, Int16, "AVX2", 0.0, avx2_int16),
            (wide_vnni, Int8, "AVX-512 VNNI", 127.0, avx512_vnni_int8),
            (wide, Int8, "AVX-512", 63.0, avx512_int8),
            (narrow_vnni, Int8, "AVX-VNNI", 127.0, avx_vnni_int8),
            (narrow, Int8, "AVX2", 63.0, avx2_int8),
        ];
        ways.into_iter()
            .filter_map(|(isa, format, name, weight_limit, kernel)| {
                Some(Self {
                    isa: isa?,
                    format,
                    name,
                    weight_limit,
                    kernel,
                })
            })
    }

    /// The fp32 product on the same vectors.
    pub fn in_f32(self) -> Self {
        let kernel: Kernel = match self.isa {
            Isa::Avx512(_) => avx512_f32,
            Isa::Avx2(_) => avx2_f32,
        };
        Self {
            format: Format::F32,
            kernel,
            ..self
        }
    }

    /// The most lines in a tile: what the registers hold.
    pub fn lines(&self) -> usize {
        match self.isa {
            Isa::Avx512(_) => TILE_LINES,
            Isa::Avx2(_) => 1,
        }
    }

    /// Writes a tile's sums, which for integer formats are integers, to rows that are `stride` lines apart.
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

/// Defines a [`Kernel`] for tiles of every size, from one step on registers of the given type.
macro_rules! kernel {
    ($name:ident, $features:literal, $simd:ident, $register:ty, $step:expr) => {
        #[target_feature(enable = $features)]
        #[allow(clippy::useless_transmute, reason = "only some registers are of floats")]
        unsafe fn $name(tile: &Tile<'_>, sums: &mut [Line], stride: usize) {
            const PARTS: usize = size_of::<Line>() / size_of::<$register>();
            type V = <$simd as Simd>::V;
            let step = |sum: V, a: V, b: V| {
                // SAFETY: both types are three lines of plain data.
                let parts = unsafe { transmute::<[V; 3], [[$register; PARTS]; 3]>([sum, a, b]) };
                let [mut sums, a, b] = parts;
                for (part, sum) in sums.iter_mut().enumerate() {
                    *sum = $step(*sum, a[part], b[part]);
                }
                // SAFETY: both types are one line of plain data.
                unsafe { transmute::<[$register; PARTS], V>(sums) }
            };
            // SAFETY: the enabled features include those that the token stands for.
            let simd = unsafe { $simd::assume() };
            kernel!(@sizes tile, (simd, tile, sums, stride, step), 1 2 3 4 5 6)
        }
    };
    (@sizes $tile:ident, $arguments:tt, $($rows:literal)*) => {
        // SAFETY: `Product::multiply` checked the tile, and these are its sizes.
        unsafe {
            match ($tile.row_count, $tile.line_count) {
                $(
                    ($rows, 1) => sum_tile::<_, $rows, 1> $arguments,
                    ($rows, 2) if PARTS == 1 => sum_tile::<_, $rows, 2> $arguments,
                    ($rows, 3) if PARTS == 1 => sum_tile::<_, $rows, 3> $arguments,
                    ($rows, 4) if PARTS == 1 => sum_tile::<_, $rows, 4> $arguments,
                )*
                _ => {}
            }
        }
    };
}

kernel! { avx512_f32, "avx512bw,avx512dq", Avx512, __m512, |sum, a, b| _mm512_fmadd_ps(a, b, sum) }
kernel! { avx512_bf16, "avx512bw,avx512dq,avx512bf16", Avx512, __m512, |sum, a, b| {
    // SAFETY: both types are two lines of plain data.
    let [a, b] = unsafe { transmute::<[__m512; 2], [__m512bh; 2]>([a, b]) };
    _mm512_dpbf16_ps(sum, a, b)
}}
kernel! { avx512_vnni_int16, "avx512bw,avx512dq,avx512vnni", Avx512, __m512i, _mm512_dpwssd_epi32 }
kernel! { avx512_vnni_int8, "avx512bw,avx512dq,avx512vnni", Avx512, __m512i, _mm512_dpbusd_epi32 }
kernel! { avx512_int16, "avx512bw,avx512dq", Avx512, __m512i, |sum, a, b| {
    _mm512_add_epi32(sum, _mm512_madd_epi16(a, b))
}}
kernel! { avx512_int8, "avx512bw,avx512dq", Avx512, __m512i, |sum, a, b| {
    _mm512_add_epi32(sum, _mm512_madd_epi16(_mm512_maddubs_epi16(a, b), _mm512_set1_epi16(1)))
}}

kernel! { avx2_f32, "avx2,fma", Avx2, __m256, |sum, a, b| _mm256_fmadd_ps(a, b, sum) }
kernel! { avx_vnni_int16, "avx2,fma,avxvnni", Avx2, __m256i, _mm256_dpwssd_avx_epi32 }
kernel! { avx_vnni_int8, "avx2,fma,avxvnni", Avx2, __m256i, _mm256_dpbusd_avx_epi32 }
kernel! { avx2_int16, "avx2,fma", Avx2, __m256i, |sum, a, b| {
    _mm256_add_epi32(sum, _mm256_madd_epi16(a, b))
}}
kernel! { avx2_int8, "avx2,fma", Avx2, __m256i, |sum, a, b| {
    _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(a, b), _mm256_set1_epi16(1)))
}}
