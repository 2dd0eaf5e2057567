//! BERTMap's candidates: classes that share rare word pieces.

use kelm_bert::network::Tokenizer;
use rustc_hash::FxHashMap;

use crate::matching::top;
use crate::{EntityId, Result};

pub(super) struct PieceIndex<'a> {
    tokenizer: &'a Tokenizer,
    lists: FxHashMap<u32, Vec<EntityId>>,
    classes: usize,
}

impl<'a> PieceIndex<'a> {
    pub fn new(
        tokenizer: &'a Tokenizer,
        classes: &[EntityId],
        labels: &[Vec<String>],
    ) -> Result<Self> {
        let mut index = Self {
            tokenizer,
            lists: FxHashMap::default(),
            classes: classes.len(),
        };
        for &id in classes {
            for piece in index.pieces(&labels[id.index()])? {
                index.lists.entry(piece).or_default().push(id);
            }
        }
        Ok(index)
    }

    fn pieces(&self, labels: &[String]) -> Result<Vec<u32>> {
        let mut pieces = Vec::new();
        for label in labels {
            pieces.extend(self.tokenizer.pieces(label)?);
        }
        pieces.sort_unstable();
        pieces.dedup();
        Ok(pieces)
    }

    /// The `count` classes with the largest sum of the shared pieces' inverse frequencies.
    pub fn search(&self, labels: &[String], count: usize) -> Result<Vec<EntityId>> {
        let mut sums = FxHashMap::<EntityId, f32>::default();
        for list in self
            .pieces(labels)?
            .iter()
            .filter_map(|piece| self.lists.get(piece))
        {
            let gain = (self.classes as f32 / list.len() as f32).log10();
            list.iter()
                .for_each(|&id| *sums.entry(id).or_default() += gain);
        }
        let mut best: Vec<EntityId> = top(sums.into_iter().collect(), count)
            .into_iter()
            .map(|(id, _)| id)
            .collect();
        best.sort_unstable();
        Ok(best)
    }
}
