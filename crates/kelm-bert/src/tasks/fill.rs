use std::collections::BTreeMap;

use kelm_lm::{Answer, CandidateScore, Cloze, Filled, MaskFiller, Model, split_at_mask};
use ndarray::Array2;

use super::{GROUP, prepare};
use crate::engine::{Reply, Request, Task};
use crate::network::HeadKind;
use crate::{Bert, Error, Result};

/// A cloze as the encoder reads it: once for each width that its blank takes.
struct Plan {
    /// By increasing width, so one blank comes first if answers are wanted.
    requests: Vec<Request>,
    /// Each candidate's length in pieces.
    lengths: Vec<usize>,
}

impl Bert {
    /// The masked-word head's logits: a row for each cloze's blank, a column for each piece.
    pub fn mask_logits(&self, clozes: &[Cloze<'_>]) -> Result<Array2<f32>> {
        let plans = prepare(clozes, |cloze| self.plan(&cloze.with_candidates(&[]), true))?;
        let requests: Vec<Request> = plans.into_iter().flat_map(|plan| plan.requests).collect();
        let replies = self.run(&requests, Task::Logits(HeadKind::MaskedWord))?;
        let shape = (clozes.len(), self.checkpoint.config.vocabulary);
        Ok(Array2::from_shape_fn(shape, |(row, id)| {
            replies[row].values[id]
        }))
    }

    fn plan(&self, cloze: &Cloze<'_>, answers: bool) -> Result<Plan> {
        let tokenizer = &self.checkpoint.tokenizer;
        let Some(mask) = tokenizer.special().mask else {
            return Err(Error::unsupported(
                self.checkpoint.files.name(),
                "has no [MASK] piece",
            ));
        };
        let (before, after) = split_at_mask(cloze.text)?;
        // In a byte-level vocabulary the space before a word is part of its first piece.
        let space = if before.ends_with(char::is_whitespace) {
            " "
        } else {
            ""
        };
        let (before, after) = (
            tokenizer.pieces(before.trim_end())?,
            tokenizer.pieces(after)?,
        );
        let context = cloze
            .context
            .map(|context| tokenizer.pieces(context))
            .transpose()?;
        let context = context.filter(|pieces| !pieces.is_empty());

        let mut wanted: BTreeMap<usize, Vec<(usize, u32)>> = BTreeMap::new();
        if answers {
            wanted.insert(1, Vec::new());
        }
        let mut lengths = Vec::new();
        for candidate in cloze.candidates {
            let pieces = match candidate.trim() {
                "" => Vec::new(),
                words => tokenizer.pieces(&format!("{space}{words}"))?,
            };
            lengths.push(pieces.len());
            if let Some(id) = pieces
                .iter()
                .find(|&&id| id as usize >= self.checkpoint.config.vocabulary)
            {
                return Err(Error::Invalid(format!(
                    "the model cannot score piece {id} of \"{candidate}\"; check that the tokenizer belongs to it"
                )));
            }
            if !pieces.is_empty() {
                wanted
                    .entry(pieces.len())
                    .or_default()
                    .extend(pieces.into_iter().enumerate());
            }
        }
        let request = |(width, wanted): (usize, Vec<(usize, u32)>)| {
            let question = [&before[..], &vec![mask; width], &after].concat();
            let sequence = tokenizer.sequence(&question, context.as_deref());
            if sequence.ids.len() > self.window() {
                return Err(kelm_lm::Error::too_long(
                    cloze.text,
                    sequence.ids.len(),
                    self.window(),
                )
                .into());
            }
            let blank = 1 + before.len();
            Ok(Request {
                sequence,
                picks: blank..blank + width,
                wanted,
            })
        };
        let requests = wanted.into_iter().map(request).collect::<Result<_>>()?;
        Ok(Plan { requests, lengths })
    }

    fn filled(&self, plan: &Plan, replies: &[Reply], top: usize) -> Result<Filled> {
        let best = replies
            .iter()
            .take(1)
            .flat_map(|reply| &reply.best)
            .take(top);
        let answers = best.map(|&(id, score)| {
            Ok(Answer {
                text: self.checkpoint.tokenizer.text(id)?,
                probability: score.exp(),
            })
        });
        let widths = plan.requests.iter().map(|request| request.picks.len());
        let mut scores: BTreeMap<usize, _> = widths
            .zip(replies.iter().map(|reply| reply.values.iter()))
            .collect();
        let candidates = plan.lengths.iter().map(|&pieces| CandidateScore {
            log_probability: scores
                .get_mut(&pieces)
                .map_or(f32::NEG_INFINITY, |scores| scores.take(pieces).sum()),
            pieces,
        });
        Ok(Filled {
            candidates: candidates.collect(),
            answers: answers.collect::<Result<_>>()?,
        })
    }

    /// Like [`fill`](MaskFiller::fill), with `rank` in the place of [`Self::rank`]. Each cloze is
    /// one request for each width that its blank takes, the narrowest first.
    pub fn fill_by(
        &self,
        clozes: &[Cloze<'_>],
        top: usize,
        mut rank: impl FnMut(&[Request]) -> kelm_lm::Result<Vec<Reply>>,
    ) -> kelm_lm::Result<Vec<Filled>> {
        self.checkpoint.require_head(HeadKind::MaskedWord)?;
        let mut filled = Vec::with_capacity(clozes.len());
        for clozes in clozes.chunks(GROUP) {
            let plans = prepare(clozes, |cloze| self.plan(cloze, top > 0))?;
            let requests: Vec<Request> = plans
                .iter()
                .flat_map(|plan| plan.requests.clone())
                .collect();
            let mut replies = &rank(&requests)?[..];
            if replies.len() != requests.len() {
                return Err(Error::Invalid("each request needs one reply".into()).into());
            }
            let mut answered = Vec::with_capacity(plans.len());
            for plan in &plans {
                let own;
                (own, replies) = replies.split_at(plan.requests.len());
                answered.push((plan, own));
            }
            filled.extend(prepare(&answered, |(plan, own)| {
                self.filled(plan, own, top)
            })?);
        }
        Ok(filled)
    }
}

impl MaskFiller for Bert {
    fn fill(&self, clozes: &[Cloze<'_>], top: usize) -> kelm_lm::Result<Vec<Filled>> {
        self.fill_by(clozes, top, |requests| Ok(self.rank(requests, top)?))
    }
}
