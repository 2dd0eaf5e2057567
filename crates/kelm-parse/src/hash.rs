//! The two hashes by which the model finds a word's weights.

/// MurmurHash64A, which spaCy applies to strings with seed 1.
pub fn murmur(text: &str, seed: u64) -> u64 {
    const M: u64 = 0xc6a4_a793_5bd1_e995;
    let fold = |value: u64| value ^ (value >> 47);
    let (words, tail) = text.as_bytes().as_chunks::<8>();
    let mut hash = seed ^ (text.len() as u64).wrapping_mul(M);
    for &word in words {
        hash =
            (hash ^ fold(u64::from_le_bytes(word).wrapping_mul(M)).wrapping_mul(M)).wrapping_mul(M);
    }
    if !tail.is_empty() {
        let last = tail
            .iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | u64::from(byte));
        hash = (hash ^ last).wrapping_mul(M);
    }
    fold(fold(hash).wrapping_mul(M))
}

/// The four rows that `value` selects in a table: the quarters of its 128-bit MurmurHash3 (x64).
pub fn table_rows(value: u64, seed: u32, rows: usize) -> [usize; 4] {
    let fold = |value: u64| value ^ (value >> 33);
    let finish = |value| {
        fold(
            fold(fold(value).wrapping_mul(0xff51_afd7_ed55_8ccd))
                .wrapping_mul(0xc4ce_b9fe_1a85_ec53),
        )
    };
    let mixed = value
        .wrapping_mul(0x87c3_7b91_1142_53d5)
        .rotate_left(31)
        .wrapping_mul(0x4cf5_ad43_2745_937f);
    let start = u64::from(seed) ^ size_of::<u64>() as u64;
    let low = (start ^ mixed).wrapping_add(start);
    let (low, high) = (finish(low), finish(start.wrapping_add(low)));
    let low = low.wrapping_add(high);
    let high = high.wrapping_add(low);
    [low, low >> 32, high, high >> 32].map(|quarter| (quarter as u32 % rows as u32) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_equal_spacys() {
        let coffee = murmur("coffee", 1);
        assert_eq!(coffee, 3_197_928_453_018_144_401);
        assert_eq!(table_rows(coffee, 8, 5000), [680, 852, 3520, 1278]);
    }
}
