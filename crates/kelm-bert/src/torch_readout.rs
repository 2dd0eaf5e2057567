use tch::{Kind, Tensor};

use crate::Result;
use crate::engine::{Readout, Reply};
use crate::network::{Torch, TorchLayout, to_vec};
use crate::tasks::Pooling;

impl Readout for Torch {
    fn read(&self, rows: &Tensor) -> Result<Vec<f32>> {
        to_vec(rows)
    }

    fn change(
        &self,
        rows: Tensor,
        change: impl FnOnce(Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let changed = change(rows.f_to_kind(Kind::Float)?)?;
        Ok(changed.f_reshape(rows.size())?.f_to_kind(rows.f_kind()?)?)
    }

    fn pool(&self, rows: &Tensor, layout: &TorchLayout, pooling: Pooling) -> Result<Vec<f32>> {
        let lengths = layout.lengths.iter().copied();
        let weights = lengths
            .clone()
            .flat_map(|length| (0..length).map(move |at| pooling.weight(at, length)));
        let weighted = rows.f_mul(&self.send(weights)?.f_unsqueeze(1)?)?;
        let lengths = self.send_indices(lengths)?;
        let reduction = if pooling == Pooling::Max {
            "max"
        } else {
            "sum"
        };
        let initial = if pooling == Pooling::Max {
            f64::NEG_INFINITY
        } else {
            0.0
        };
        to_vec(&Tensor::f_segment_reduce(
            &weighted,
            reduction,
            Some(&lengths),
            None,
            None,
            0,
            true,
            initial,
        )?)
    }

    fn rank(&self, logits: &Tensor, top: usize, wanted: &[(usize, u32)]) -> Result<Reply> {
        let scores = logits.f_log_softmax(1, Kind::Float)?;
        let (_, width) = scores.size2()?;
        let cells = self.send(
            wanted
                .iter()
                .map(|&(row, id)| row as i64 * width + i64::from(id)),
        )?;
        let (best, ids) = scores.f_topk(top as i64, 1, true, true)?;
        let ids = Vec::<i64>::try_from(ids.f_flatten(0, -1)?)?;
        Ok(Reply {
            values: to_vec(&scores.f_take(&cells)?)?,
            best: ids
                .into_iter()
                .map(|id| id as u32)
                .zip(to_vec(&best)?)
                .collect(),
        })
    }
}
