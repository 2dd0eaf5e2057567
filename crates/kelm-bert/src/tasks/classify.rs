use kelm_lm::{Model, NextSentence, Pair, PairClassifier};
use ndarray::Array2;

use super::{GROUP, prepare, softmax};
use crate::engine::{Request, Task};
use crate::network::HeadKind;
use crate::{Bert, Result};

impl Bert {
    fn pair_request(&self, pair: &Pair<'_>) -> Result<Request> {
        let tokenizer = &self.checkpoint.tokenizer;
        let (sequence, pieces) = tokenizer.fit(pair.first, pair.second, self.window())?;
        if pieces > self.window() && !self.cuts_long_text {
            let longer = std::cmp::max_by_key(pair.first, pair.second, |text| text.len());
            return Err(kelm_lm::Error::too_long(longer, pieces, self.window()).into());
        }
        Ok(Request::new(sequence, 0..1))
    }

    fn pair_logits(&self, pairs: &[Pair<'_>], head: HeadKind) -> Result<Vec<Vec<f32>>> {
        self.checkpoint.require_head(head)?;
        let mut logits = Vec::with_capacity(pairs.len());
        for pairs in pairs.chunks(GROUP) {
            let requests = prepare(pairs, |pair| self.pair_request(pair))?;
            let replies = self.run(&requests, Task::Logits(head))?;
            logits.extend(replies.into_iter().map(|reply| reply.values));
        }
        Ok(logits)
    }
}

impl PairClassifier for Bert {
    fn labels(&self) -> &[String] {
        &self.checkpoint.config.labels
    }

    fn classify(&self, pairs: &[Pair<'_>]) -> kelm_lm::Result<Array2<f32>> {
        let logits = self.pair_logits(pairs, HeadKind::Classes)?;
        let shape = (pairs.len(), self.labels().len());
        Ok(Array2::from_shape_fn(shape, |(row, label)| {
            logits[row][label]
        }))
    }
}

impl NextSentence for Bert {
    fn follows(&self, pairs: &[Pair<'_>]) -> kelm_lm::Result<Vec<f32>> {
        let logits = self.pair_logits(pairs, HeadKind::NextSentence)?;
        Ok(logits.iter().map(|logits| softmax(logits)[0]).collect())
    }
}
