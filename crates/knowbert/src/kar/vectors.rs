//! Entity vectors: computed from descriptions, or read from a file.

use std::io::BufRead;
use std::path::Path;

use kelm_bert::ndarray::{Array1, Array2, ArrayView2, Axis};
use kelm_bert::network::{Tokenizer, to_vec};
use kelm_bert::tch::Tensor;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{Error, KnowledgeBase, Result};

/// For each entity, the mean of its description's word vectors, rare words counting for more.
/// Only the base changes them, so an edited one needs no training.
pub(super) fn described(
    base: &dyn KnowledgeBase,
    tokenizer: &Tokenizer,
    words: &Tensor,
) -> Result<Array2<f32>> {
    let (values, (count, width)) = (to_vec(words)?, words.size2()?);
    let words = ArrayView2::from_shape((count as usize, width as usize), &values)
        .map_err(|cause| Error::Invalid(cause.to_string()))?;
    let distinct = base.entities().par_iter().map(|entity| {
        let mut pieces = tokenizer.pieces(&entity.description)?;
        pieces.retain(|&id| i64::from(id) < count);
        pieces.sort_unstable();
        pieces.dedup();
        Ok(pieces)
    });
    let descriptions: Vec<Vec<u32>> = distinct.collect::<Result<_>>()?;
    let mut users = vec![0.0_f32; words.nrows()];
    descriptions
        .iter()
        .flatten()
        .for_each(|&id| users[id as usize] += 1.0);
    let mut table = Array2::zeros((descriptions.len(), words.ncols()));
    for (mut row, pieces) in table.rows_mut().into_iter().zip(&descriptions) {
        for &id in pieces {
            row.scaled_add(
                ((descriptions.len() as f32 + 1.0) / users[id as usize]).ln(),
                &words.row(id as usize),
            );
        }
        let length = row.dot(&row).sqrt().max(f32::MIN_POSITIVE);
        row /= length;
    }
    let mean = table
        .mean_axis(Axis(0))
        .unwrap_or_else(|| Array1::zeros(words.ncols()));
    Ok(table - mean)
}

/// Reads word2vec's text format, or its binary one from a `.bin` file. Rows are named by the
/// entities' keys, with underscores for spaces and perhaps `ENTITY/` before them. An entity without a
/// row gets zeros.
pub(super) fn read(path: &Path, base: &dyn KnowledgeBase, width: usize) -> Result<Array2<f32>> {
    let numbers: FxHashMap<String, usize> = base
        .entities()
        .iter()
        .map(|entity| entity.key.replace(' ', "_"))
        .zip(0..)
        .collect();
    let (mut file, is_binary) = (kelm_io::open_text(path)?, kelm_io::extension(path) == "bin");
    let (mut table, mut found) = (Array2::zeros((base.entities().len(), width)), 0);
    let wrong_width = |found| Error::Width {
        path: path.to_owned(),
        expected: width,
        found,
    };
    let unreadable = |cause| kelm_io::Error::reading(path, cause);
    for line in 1.. {
        let mut bytes = Vec::new();
        let end = if is_binary && line > 1 { b' ' } else { b'\n' };
        std::io::Read::take(&mut file, kelm_io::MAX_LINE_BYTES as u64)
            .read_until(end, &mut bytes)
            .map_err(unreadable)?;
        let text = String::from_utf8_lossy(&bytes);
        let mut fields = text.split_whitespace();
        let key = match fields.next() {
            None if bytes.is_empty() => break,
            None => continue,
            Some(key) => key,
        };
        let values: Result<Vec<f32>, _> = fields.map(str::parse).collect();
        let mut values = values.map_err(|_| {
            Error::syntax(
                path,
                line,
                "expected a name and then numbers, separated by spaces",
            )
        })?;
        if let (1, Ok(_), &[stated]) = (line, key.parse::<usize>(), &values[..]) {
            if stated as usize != width {
                return Err(wrong_width(stated as usize));
            }
            continue;
        } else if is_binary {
            let mut raw = vec![[0; 4]; width];
            file.read_exact(raw.as_flattened_mut())
                .map_err(unreadable)?;
            values = raw.into_iter().map(f32::from_le_bytes).collect();
        }
        if values.len() != width {
            return Err(wrong_width(values.len()));
        } else if !values.iter().all(|value| value.is_finite()) {
            return Err(Error::syntax(path, line, "a number is not finite"));
        } else if let Some(&entity) = numbers.get(key.strip_prefix("ENTITY/").unwrap_or(key)) {
            table.row_mut(entity).assign(&Array1::from(values));
            found += 1;
        }
    }
    if found == 0 {
        return Err(Error::syntax(
            path,
            1,
            "no row is named after an entity of the knowledge base; name the rows by the entities' keys",
        ));
    }
    Ok(table)
}
