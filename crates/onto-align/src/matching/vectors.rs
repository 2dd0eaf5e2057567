//! Embeddings, and the search for their nearest neighbours a block at a time.

use kelm_io::Progress;
use kelm_lm::Embedder;
use kelm_lm::ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use crate::{Error, Result};

const TEXTS_AT_ONCE: usize = 4096;
const BLOCK: [usize; 2] = [256, 4096];

/// A row of unit length for each text.
pub(crate) fn embed(
    model: &dyn Embedder,
    texts: &[&str],
    stage: &str,
    progress: &Progress,
) -> Result<Array2<f32>> {
    let mut vectors = Array2::zeros((0, 0));
    for (chunk, start) in texts
        .chunks(TEXTS_AT_ONCE)
        .zip((0..).step_by(TEXTS_AT_ONCE))
    {
        let found = model.embed(chunk)?;
        if start == 0 {
            vectors = Array2::zeros((texts.len(), found.ncols()));
        }
        if found.dim() != (chunk.len(), vectors.ncols()) {
            return Err(Error::Invalid(
                "the embedder must return a row of one width for each text".into(),
            ));
        }
        vectors
            .slice_mut(s![start..start + chunk.len(), ..])
            .assign(&found);
        progress.report(
            stage,
            (start + chunk.len()) as u64,
            Some(texts.len() as u64),
        )?;
    }
    normalise(&mut vectors);
    Ok(vectors)
}

pub(crate) fn normalise(vectors: &mut Array2<f32>) {
    for mut row in vectors.rows_mut() {
        let length = row.dot(&row).sqrt().max(f32::MIN_POSITIVE);
        row /= length;
    }
}

/// For each query, the `top` keys whose product with it is above `floor`, best first.
pub(crate) fn nearest(
    queries: ArrayView2<'_, f32>,
    keys: ArrayView2<'_, f32>,
    top: usize,
    floor: f32,
) -> Vec<Vec<(usize, f32)>> {
    let search = |queries: &ArrayView2<'_, f32>| {
        let mut found = vec![Vec::<(usize, f32)>::new(); queries.nrows()];
        for (keys, start) in keys
            .axis_chunks_iter(Axis(0), BLOCK[1])
            .zip((0..).step_by(BLOCK[1]))
        {
            for (best, products) in found.iter_mut().zip(queries.dot(&keys.t()).rows()) {
                let mut least = best.get(top - 1).map_or(floor, |last| last.1);
                for (key, &product) in (start..).zip(products) {
                    if product > least {
                        best.insert(
                            best.partition_point(|other| other.1 >= product),
                            (key, product),
                        );
                        best.truncate(top);
                        least = best.get(top - 1).map_or(floor, |last| last.1);
                    }
                }
            }
        }
        found
    };
    let blocks: Vec<_> = queries.axis_chunks_iter(Axis(0), BLOCK[0]).collect();
    blocks.par_iter().flat_map_iter(search).collect()
}
