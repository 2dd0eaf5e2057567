//! A linker's results on labelled texts, beside those of the prior alone.

use kelm_bert::Bert;
use kelm_bert::network::Request;
use metrics::PrecisionRecall;
use serde::Serialize;

use super::{Kar, first_best, labelled};
use crate::{Error, LinkedText, Result};

/// Each pair holds the linker's figure, then that of always picking the highest prior.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct LinkScores {
    /// For each label, whether the best candidate was right. One without candidates is wrong.
    pub right: Vec<[bool; 2]>,
    /// For each label, whether it had several candidates and a right one among them.
    pub is_ambiguous: Vec<bool>,
    /// Over all spans, when the linker also has to tell which are mentions.
    pub end_to_end: [PrecisionRecall; 2],
}

impl Kar {
    pub fn score_labelled(
        &self,
        bert: &Bert,
        block: usize,
        texts: &[LinkedText],
    ) -> Result<LinkScores> {
        let site = self
            .sites
            .get(block)
            .ok_or_else(|| Error::Invalid(format!("the model has no block {block}")))?;
        let checkpoint = bert.checkpoint();
        let (mut inputs, mut labels, mut count) = (Vec::new(), Vec::new(), 0);
        for text in texts {
            for part in labelled::sequences(
                text,
                &*site.base,
                &checkpoint.tokenizer,
                &self.vocabulary,
                checkpoint.config.window(),
            )? {
                labels.extend(
                    part.labels
                        .iter()
                        .map(|&(label, span)| (count + label, inputs.len(), span)),
                );
                inputs.push((Request::new(part.sequence, 0..1), part.spans));
            }
            count += text.labels.len();
        }
        let scores = self.scores(bert, site, &inputs)?;
        let mut found = LinkScores {
            right: vec![[false; 2]; count],
            is_ambiguous: vec![false; count],
            ..LinkScores::default()
        };
        for (label, input, span) in labels {
            let Some(gold) = &inputs[input].1[span].gold else {
                continue;
            };
            found.right[label] = [
                first_best(&scores[input][span]).is_some_and(|best| gold[best]),
                gold[0],
            ];
            found.is_ambiguous[label] = gold.len() > 1 && gold.contains(&true);
        }
        let (mut right, mut predicted) = ([0; 2], [0; 2]);
        for (span, scores) in inputs
            .iter()
            .flat_map(|(_, spans)| spans)
            .zip(scores.iter().flatten())
        {
            let Some(gold) = &span.gold else { continue };
            for (system, choice) in [site.choice(scores), Some(0)].into_iter().enumerate() {
                predicted[system] += usize::from(choice.is_some());
                right[system] += usize::from(choice.is_some_and(|choice| gold[choice]));
            }
        }
        let expected = texts
            .iter()
            .flat_map(|text| &text.labels)
            .filter(|label| !label.entities.is_empty())
            .count();
        found.end_to_end = [0, 1]
            .map(|system| PrecisionRecall::from_counts(right[system], predicted[system], expected));
        Ok(found)
    }
}
