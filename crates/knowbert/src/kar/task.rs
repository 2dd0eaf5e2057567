//! The examples and losses of both stages, for `kelm-bert`'s trainer.

use kelm_bert::network::{HeadKind, Kernels};
use kelm_bert::tch::{Kind, Tensor};
use kelm_bert::train::{Example, HeadTask, Loss, Pass, Random, Split, Target, Task};

use super::Site;
use super::labelled::LabelledSequence;
use super::spans::{Span, SpanBatch, pad, spans};
use crate::Result;
use crate::text::Vocabulary;

const DROPOUT: f64 = 0.1;
/// How far above 0 a right candidate should score, and how far below a wrong one.
const MARGIN: f64 = 0.2;

pub(super) struct KarTask<'a> {
    pub sites: Vec<&'a Site>,
    pub vocabulary: &'a Vocabulary,
    /// Masked words and next sentences. Without them, the one site's linker is trained alone.
    pub language: Option<(HeadTask, Vec<HeadKind>)>,
    /// For training and for validation, each with the place of its site.
    pub linked: [Vec<(usize, &'a LabelledSequence)>; 2],
}

/// What a linker is judged on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Objective {
    /// The paper's, where NULL is possible: a hinge around 0, on every labelled span.
    Threshold,
    /// Cross-entropy, on the spans that have a right candidate. Most spans are NULL, so with the
    /// hinge alone a linker learns what is linked and hardly what it is linked to.
    Choice,
}

impl Objective {
    fn of(site: &Site) -> impl Iterator<Item = Self> {
        let threshold = site.base.has_null().then_some(Self::Threshold);
        threshold.into_iter().chain([Self::Choice])
    }

    fn gold(self, span: &Span) -> Option<&[bool]> {
        let gold = span.gold.as_deref()?;
        (self == Self::Threshold || gold.contains(&true)).then_some(gold)
    }
}

impl KarTask<'_> {
    fn heads(&self) -> &[HeadKind] {
        self.language.as_ref().map_or(&[], |(_, heads)| heads)
    }

    fn run(
        &self,
        pass: &Pass<'_>,
        examples: &[Example<Vec<Vec<Span>>>],
    ) -> Result<Vec<Option<Loss>>> {
        let lengths: Vec<usize> = examples
            .iter()
            .map(|example| example.sequence.ids.len())
            .collect();
        let dropout = |rows| pass.kernels.dropout(rows, DROPOUT);
        let (mut hidden, mut done, mut linking_losses) =
            (pass.hidden.shallow_clone(), pass.first_layer, Vec::new());
        for (index, site) in self.sites.iter().enumerate() {
            hidden = pass.run(&hidden, done..site.block.layer)?;
            done = site.block.layer;
            let spans: Vec<&[Span]> = examples
                .iter()
                .map(|example| &example.extra[index][..])
                .collect();
            let Some(batch) = SpanBatch::new(&lengths, &spans, &site.table, hidden.device())?
            else {
                linking_losses.extend(Objective::of(site).map(|_| None));
                continue;
            };
            let equations = site.equations(&pass.parameters.0, &dropout);
            let linking = equations.link(&hidden, &batch)?;
            for objective in Objective::of(site) {
                linking_losses.push(linking_loss(&linking.scores, &spans, objective)?);
            }
            if self.language.is_some() {
                hidden = equations.read(&hidden, &batch, &linking)?;
            }
        }
        let mut losses = Vec::new();
        if self.language.is_some() {
            for (term, (&head, states)) in self
                .heads()
                .iter()
                .zip(pass.finish(&hidden, done)?)
                .enumerate()
            {
                losses.push(pass.head_loss(head, term, &states)?);
            }
        }
        losses.append(&mut linking_losses);
        Ok(losses)
    }
}

pub(super) fn linking_loss(
    scores: &Tensor,
    spans: &[&[Span]],
    objective: Objective,
) -> Result<Option<Loss>> {
    let labelled = (0_i64..)
        .zip(spans.iter().copied().flatten())
        .filter_map(|(row, span)| Some((row, objective.gold(span)?)));
    let (rows, golds): (Vec<i64>, Vec<Vec<f32>>) = labelled
        .map(|(row, gold)| {
            (
                row,
                gold.iter().map(|&is_right| f32::from(is_right)).collect(),
            )
        })
        .unzip();
    if rows.is_empty() {
        return Ok(None);
    }
    let gold = pad(&golds, scores.device())?;
    let scores = scores
        .f_index_select(
            0,
            &Tensor::f_from_slice(&rows)?.f_to_device(scores.device())?,
        )?
        .f_narrow(1, 0, gold.values.size2()?.1)?;
    let (best_score, best) = scores.f_detach()?.f_max_dim(1, true)?;
    let mut right = gold.values.f_gather(1, &best, false)?;
    let losses = if objective == Objective::Threshold {
        let is_null = gold
            .values
            .f_amax(1, true)?
            .f_eq(0)?
            .f_to_kind(Kind::Float)?;
        right = right.f_where_self(&best_score.f_ge(0)?, &is_null)?;
        let signs = gold.values.f_mul_scalar(-2)?.f_add_scalar(1)?;
        scores
            .f_mul(&signs)?
            .f_add_scalar(MARGIN)?
            .f_relu()?
            .f_mul(&gold.present)?
    } else {
        let of_gold = scores.f_masked_fill(&gold.values.f_eq(0)?, -1e4)?;
        scores
            .f_logsumexp(1, false)?
            .f_sub(&of_gold.f_logsumexp(1, false)?)?
    };
    Ok(Some(Loss {
        sum: losses.f_sum(Kind::Float)?,
        right: Some(right.f_sum(Kind::Float)?),
    }))
}

impl Task for KarTask<'_> {
    /// The spans for each site.
    type Extra = Vec<Vec<Span>>;

    fn terms(&self) -> Vec<String> {
        let linking = self.sites.iter().flat_map(|site| {
            Objective::of(site).map(|objective| match objective {
                Objective::Threshold => format!("linking at layer {}", site.block.layer),
                Objective::Choice => format!("choice at layer {}", site.block.layer),
            })
        });
        self.heads()
            .iter()
            .map(HeadKind::to_string)
            .chain(linking)
            .collect()
    }

    fn count(&self, split: Split) -> usize {
        self.linked[split as usize].len()
            + self
                .language
                .as_ref()
                .map_or(0, |(task, _)| task.count(split))
    }

    fn example(
        &self,
        split: Split,
        index: usize,
        random: &mut Random,
    ) -> kelm_bert::Result<Example<Self::Extra>> {
        let linked = &self.linked[split as usize];
        let (
            Example {
                sequence,
                mut targets,
                ..
            },
            labelled,
        ) = match (linked.get(index), &self.language) {
            (Some(labelled), _) => (
                Example::new(labelled.1.sequence.clone(), Vec::new()),
                Some(labelled),
            ),
            (None, Some((task, _))) => (task.example(split, index - linked.len(), random)?, None),
            (None, None) => {
                return Err(kelm_bert::Error::Invalid(format!(
                    "there is no example {index}"
                )));
            }
        };
        // Mentions are found after masking, so that they tell nothing about what is masked.
        let words = self.vocabulary.words(&sequence.ids);
        let own = |(at, site): (usize, &&Site)| match labelled {
            Some((own, labelled)) if *own == at => labelled.spans.clone(),
            _ => spans(&*site.base, &words),
        };
        let extra: Self::Extra = self.sites.iter().enumerate().map(own).collect();
        let judged =
            self.sites.iter().zip(&extra).flat_map(|(site, spans)| {
                Objective::of(site).map(move |objective| (objective, spans))
            });
        for (term, (objective, spans)) in (self.heads().len()..).zip(judged) {
            let class = |gold: &[bool]| {
                gold.iter()
                    .position(|&is_right| is_right)
                    .map_or(0, |at| at as u32 + 1)
            };
            targets.extend(spans.iter().filter_map(|span| {
                Some(Target {
                    term,
                    position: span.mention.pieces.start,
                    class: class(objective.gold(span)?),
                })
            }));
        }
        Ok(Example {
            sequence,
            targets,
            extra,
        })
    }

    fn losses(
        &self,
        pass: &Pass<'_>,
        examples: &[Example<Self::Extra>],
    ) -> kelm_bert::Result<Vec<Option<Loss>>> {
        Ok(self.run(pass, examples)?)
    }
}
