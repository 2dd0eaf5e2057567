use super::{Example, Loss, Masking, Pass, Random, Split, Task};
use crate::network::HeadKind;
use crate::{Error, Result};

/// Teaches the model's own heads by cross-entropy, one term a head.
///
/// [`adaptation`](Self::adaptation) and [`classification`](Self::classification) build one from text.
#[derive(Clone, Debug)]
pub struct HeadTask {
    heads: Vec<HeadKind>,
    examples: [Vec<Example>; 2],
    masking: Option<Masking>,
}

impl HeadTask {
    /// A task over ready examples, whose targets' terms are indices into `heads`. The model must
    /// have been given these heads.
    pub fn new(heads: Vec<HeadKind>, training: Vec<Example>, validation: Vec<Example>) -> Self {
        Self {
            heads,
            examples: [training, validation],
            masking: None,
        }
    }

    /// Hides other pieces of each example every time that it is drawn, for the masked-word head to predict.
    #[must_use]
    pub fn with_masking(self, masking: Masking) -> Self {
        Self {
            masking: Some(masking),
            ..self
        }
    }
}

impl Task for HeadTask {
    type Extra = ();

    fn terms(&self) -> Vec<String> {
        self.heads.iter().map(HeadKind::to_string).collect()
    }

    fn count(&self, split: Split) -> usize {
        self.examples[split as usize].len()
    }

    fn example(&self, split: Split, index: usize, random: &mut Random) -> Result<Example> {
        let found = self.examples[split as usize].get(index).cloned();
        let mut example =
            found.ok_or_else(|| Error::Invalid(format!("there is no example {index}")))?;
        if let Some(masking) = &self.masking {
            let term = self
                .heads
                .iter()
                .position(|&head| head == HeadKind::MaskedWord);
            let term = term.ok_or_else(|| {
                Error::Invalid("a task that masks needs the masked-word head".to_owned())
            })?;
            example
                .targets
                .extend(masking.apply(&mut example.sequence, term, random));
        }
        Ok(example)
    }

    fn losses(&self, pass: &Pass<'_>, _: &[Example]) -> Result<Vec<Option<Loss>>> {
        let states = pass.finish(&pass.hidden, pass.first_layer)?;
        self.heads
            .iter()
            .zip(&states)
            .enumerate()
            .map(|(term, (&head, states))| pass.head_loss(head, term, states))
            .collect()
    }
}

/// The number of `items` to hold out: their `share`, but at least one and at most `most`.
pub(super) fn held_out(items: usize, share: f64, most: usize) -> Result<usize> {
    match share {
        0.0 => Ok(0),
        0.0..1.0 => Ok(((share * items as f64).round() as usize).clamp(1, most)),
        _ => Err(Error::Invalid(format!(
            "the validation share is {share}; it must be from 0 to below 1"
        ))),
    }
}

/// The longest sequence: `wanted`, if the model reads that much.
pub(super) fn length_limit(wanted: usize, window: usize) -> Result<usize> {
    if (8..=window).contains(&wanted) {
        return Ok(wanted);
    }
    Err(Error::Invalid(format!(
        "the maximum length is {wanted}; it must be from 8 to the model's window of {window}"
    )))
}
