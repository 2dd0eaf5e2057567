//! Sixteen-lane vectors on AVX-512 and on AVX2, so that each kernel is written once.

use std::arch::x86_64::*;

use super::memory::{LANES, Line};

/// Proof that the processor has an instruction set, and that set's operations.
///
/// They are fast only when inlined under [`Simd::run`]. Lanes that hold bf16 pairs, bytes or
/// integers travel as the floats with the same bits.
pub trait Simd: Copy {
    type V: Copy;

    fn run<R>(self, body: impl FnOnce() -> R) -> R;
    fn splat(self, value: f32) -> Self::V;
    fn add(self, a: Self::V, b: Self::V) -> Self::V;
    fn sub(self, a: Self::V, b: Self::V) -> Self::V;
    fn mul(self, a: Self::V, b: Self::V) -> Self::V;
    fn div(self, a: Self::V, b: Self::V) -> Self::V;
    /// `b` if either is NaN.
    fn max(self, a: Self::V, b: Self::V) -> Self::V;
    fn and(self, a: Self::V, b: Self::V) -> Self::V;
    fn xor(self, a: Self::V, b: Self::V) -> Self::V;
    /// `a * b + c`.
    fn fma(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V;
    fn round(self, a: Self::V) -> Self::V;
    /// `a` times two to the power of `n`, a whole number from -126 to 126.
    fn scale(self, a: Self::V, n: Self::V) -> Self::V;
    fn sum(self, a: Self::V) -> f32;
    fn greatest(self, a: Self::V) -> f32;
    /// Exchanges each lane with the one `1 << stage` away.
    fn exchange(self, a: Self::V, stage: usize) -> Self::V;
    /// Each lane of `a` and of `b` as the two bf16 halves of one lane.
    fn pair(self, a: Self::V, b: Self::V) -> Self::V;
    /// Thirty-two values as 16-bit integers, in an order that depends only on the instruction set.
    fn shorts(self, a: Self::V, b: Self::V) -> Self::V;
    /// Two results of `shorts` as signed bytes, likewise.
    fn bytes(self, a: Self::V, b: Self::V) -> Self::V;
    /// The difference of two vectors of integers, as floats.
    fn integer_difference(self, a: Self::V, b: Self::V) -> Self::V;
    fn transpose(self, rows: [Self::V; LANES]) -> [Self::V; LANES];
    fn load(self, line: &Line) -> Self::V;
    fn line(self, a: Self::V) -> Line;

    #[inline(always)]
    fn abs(self, a: Self::V) -> Self::V {
        self.and(a, self.splat(f32::from_bits(0x7fff_ffff)))
    }
}

/// Defines methods whose bodies are intrinsics.
macro_rules! intrinsics {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) -> $output:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $kind),*) -> $output {
            // SAFETY: `self` exists only if the processor has these instructions, and a `Line` has
            // the size of a vector.
            unsafe { $body }
        }
    )*};
}

const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
/// Half of the last place that bf16 keeps.
const HALF_PLACE: i32 = 0x8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Avx512(());

impl Avx512 {
    /// # Safety
    /// The processor must have the features that `detect` looks for.
    pub unsafe fn assume() -> Self {
        Self(())
    }

    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq");
        present.then_some(Self(()))
    }
}

impl Simd for Avx512 {
    type V = __m512;

    #[inline(always)]
    fn run<R>(self, body: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq")]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `detect` found these features.
        unsafe { enabled(body) }
    }

    intrinsics! {
        fn splat(value: f32) -> __m512 { _mm512_set1_ps(value) }
        fn add(a: __m512, b: __m512) -> __m512 { _mm512_add_ps(a, b) }
        fn sub(a: __m512, b: __m512) -> __m512 { _mm512_sub_ps(a, b) }
        fn mul(a: __m512, b: __m512) -> __m512 { _mm512_mul_ps(a, b) }
        fn div(a: __m512, b: __m512) -> __m512 { _mm512_div_ps(a, b) }
        fn max(a: __m512, b: __m512) -> __m512 { _mm512_max_ps(a, b) }
        fn and(a: __m512, b: __m512) -> __m512 { _mm512_and_ps(a, b) }
        fn xor(a: __m512, b: __m512) -> __m512 { _mm512_xor_ps(a, b) }
        fn fma(a: __m512, b: __m512, c: __m512) -> __m512 { _mm512_fmadd_ps(a, b, c) }
        fn round(a: __m512) -> __m512 { _mm512_roundscale_ps::<NEAREST>(a) }
        fn scale(a: __m512, n: __m512) -> __m512 { _mm512_scalef_ps(a, n) }
        fn sum(a: __m512) -> f32 { _mm512_reduce_add_ps(a) }
        fn greatest(a: __m512) -> f32 { _mm512_reduce_max_ps(a) }
        fn load(line: &Line) -> __m512 { std::mem::transmute::<Line, __m512>(*line) }
        fn line(a: __m512) -> Line { std::mem::transmute::<__m512, Line>(a) }

        fn exchange(a: __m512, stage: usize) -> __m512 {
            match stage {
                0 => _mm512_permute_ps::<0b10_11_00_01>(a),
                1 => _mm512_permute_ps::<0b01_00_11_10>(a),
                2 => _mm512_shuffle_f32x4::<0b10_11_00_01>(a, a),
                _ => _mm512_shuffle_f32x4::<0b01_00_11_10>(a, a),
            }
        }

        fn pair(a: __m512, b: __m512) -> __m512 {
            let half = _mm512_set1_epi32(HALF_PLACE);
            let low = _mm512_srli_epi32::<16>(_mm512_add_epi32(_mm512_castps_si512(a), half));
            let high = _mm512_add_epi32(_mm512_castps_si512(b), half);
            _mm512_castsi512_ps(_mm512_mask_blend_epi16(0xaaaa_aaaa, low, high))
        }

        fn shorts(a: __m512, b: __m512) -> __m512 {
            _mm512_castsi512_ps(_mm512_packs_epi32(_mm512_cvtps_epi32(a), _mm512_cvtps_epi32(b)))
        }

        fn bytes(a: __m512, b: __m512) -> __m512 {
            _mm512_castsi512_ps(_mm512_packs_epi16(_mm512_castps_si512(a), _mm512_castps_si512(b)))
        }

        fn integer_difference(a: __m512, b: __m512) -> __m512 {
            _mm512_cvtepi32_ps(_mm512_sub_epi32(_mm512_castps_si512(a), _mm512_castps_si512(b)))
        }

        fn transpose(rows: [__m512; LANES]) -> [__m512; LANES] {
            // Interleaving the two halves of a list four times transposes it.
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            let mut rows = rows;
            for _ in 0..4 {
                let before = rows;
                for index in 0..8 {
                    let (a, b) = (before[index], before[index + 8]);
                    rows[2 * index] = _mm512_permutex2var_ps(a, low, b);
                    rows[2 * index + 1] = _mm512_permutex2var_ps(a, high, b);
                }
            }
            rows
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Avx2(());

impl Avx2 {
    /// # Safety
    /// The processor must have the features that `detect` looks for.
    pub unsafe fn assume() -> Self {
        Self(())
    }

    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }
}

type Halves = [__m256; 2];

/// Evaluates an expression for both halves of the named vectors.
macro_rules! halves {
    (|$($name:ident),*| $value:expr) => {
        [{ $(let $name = $name[0];)* $value }, { $(let $name = $name[1];)* $value }]
    };
}

/// Combines the sixteen lanes with one operation.
macro_rules! reduce {
    ($simd:expr, $a:expr, $operation:ident) => {{
        let mut a = $a;
        for stage in (0..4).rev() {
            a = $simd.$operation(a, $simd.exchange(a, stage));
        }
        _mm256_cvtss_f32(a[0])
    }};
}

impl Simd for Avx2 {
    type V = Halves;

    #[inline(always)]
    fn run<R>(self, body: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma")]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `detect` found these features.
        unsafe { enabled(body) }
    }

    intrinsics! {
        fn splat(value: f32) -> Halves { [_mm256_set1_ps(value); 2] }
        fn add(a: Halves, b: Halves) -> Halves { halves!(|a, b| _mm256_add_ps(a, b)) }
        fn sub(a: Halves, b: Halves) -> Halves { halves!(|a, b| _mm256_sub_ps(a, b)) }
        fn mul(a: Halves, b: Halves) -> Halves { halves!(|a, b| _mm256_mul_ps(a, b)) }
        fn div(a: Halves, b: Halves) -> Halves { halves!(|a, b| _mm256_div_ps(a, b)) }
        fn max(a: Halves, b: Halves) -> Halves { halves!(|a, b| _mm256_max_ps(a, b)) }
        fn and(a: Halves, b: Halves) -> Halves { halves!(|a, b| _mm256_and_ps(a, b)) }
        fn xor(a: Halves, b: Halves) -> Halves { halves!(|a, b| _mm256_xor_ps(a, b)) }
        fn fma(a: Halves, b: Halves, c: Halves) -> Halves {
            halves!(|a, b, c| _mm256_fmadd_ps(a, b, c))
        }
        fn round(a: Halves) -> Halves { halves!(|a| _mm256_round_ps::<NEAREST>(a)) }
        fn sum(a: Halves) -> f32 { reduce!(Self(()), a, add) }
        fn greatest(a: Halves) -> f32 { reduce!(Self(()), a, max) }
        fn load(line: &Line) -> Halves { std::mem::transmute::<Line, Halves>(*line) }
        fn line(a: Halves) -> Line { std::mem::transmute::<Halves, Line>(a) }

        fn scale(a: Halves, n: Halves) -> Halves {
            halves!(|a, n| {
                let exponent = _mm256_add_epi32(_mm256_cvtps_epi32(n), _mm256_set1_epi32(127));
                _mm256_mul_ps(a, _mm256_castsi256_ps(_mm256_slli_epi32::<23>(exponent)))
            })
        }

        fn exchange(a: Halves, stage: usize) -> Halves {
            match stage {
                0 => halves!(|a| _mm256_permute_ps::<0b10_11_00_01>(a)),
                1 => halves!(|a| _mm256_permute_ps::<0b01_00_11_10>(a)),
                2 => halves!(|a| _mm256_permute2f128_ps::<1>(a, a)),
                _ => [a[1], a[0]],
            }
        }

        fn pair(a: Halves, b: Halves) -> Halves {
            let half = _mm256_set1_epi32(HALF_PLACE);
            halves!(|a, b| {
                let low = _mm256_srli_epi32::<16>(_mm256_add_epi32(_mm256_castps_si256(a), half));
                let high = _mm256_add_epi32(_mm256_castps_si256(b), half);
                _mm256_castsi256_ps(_mm256_blend_epi16::<0xaa>(low, high))
            })
        }

        fn shorts(a: Halves, b: Halves) -> Halves {
            halves!(|a, b| {
                let (a, b) = (_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b));
                _mm256_castsi256_ps(_mm256_packs_epi32(a, b))
            })
        }

        fn bytes(a: Halves, b: Halves) -> Halves {
            halves!(|a, b| {
                let (a, b) = (_mm256_castps_si256(a), _mm256_castps_si256(b));
                _mm256_castsi256_ps(_mm256_packs_epi16(a, b))
            })
        }

        fn integer_difference(a: Halves, b: Halves) -> Halves {
            halves!(|a, b| {
                let (a, b) = (_mm256_castps_si256(a), _mm256_castps_si256(b));
                _mm256_cvtepi32_ps(_mm256_sub_epi32(a, b))
            })
        }

        fn transpose(rows: [Halves; LANES]) -> [Halves; LANES] {
            let mut rows = rows;
            for _ in 0..4 {
                let before = rows;
                for index in 0..LANES {
                    let (a, b) = (before[index / 2][index % 2], before[index / 2 + 8][index % 2]);
                    let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                    rows[index][0] = _mm256_permute2f128_ps::<0x20>(low, high);
                    rows[index][1] = _mm256_permute2f128_ps::<0x31>(low, high);
                }
            }
            rows
        }
    }
}

/// An instruction set that the processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    Avx512(Avx512),
    Avx2(Avx2),
}

/// Compiles an expression for each instruction set, and evaluates it with `$isa`'s.
macro_rules! vectorised {
    ($isa:expr, |$simd:ident| $body:expr) => {
        match $isa {
            $crate::fused::simd::Isa::Avx512($simd) => $crate::fused::simd::Simd::run(
                $simd,
                #[inline(always)]
                || $body,
            ),
            $crate::fused::simd::Isa::Avx2($simd) => $crate::fused::simd::Simd::run(
                $simd,
                #[inline(always)]
                || $body,
            ),
        }
    };
}
pub(super) use vectorised;
