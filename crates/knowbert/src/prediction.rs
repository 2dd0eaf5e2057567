//! What a model tells of its answers.

use std::ops::Range;

use kelm_lm::Answer;
use serde::Serialize;

use crate::Fact;

/// Words of an input, and what they were taken to mean.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Link {
    /// The words, as the model's vocabulary spells them.
    pub text: String,
    /// Their pieces in the input, the first special piece counted.
    #[serde(skip)]
    pub pieces: Range<usize>,
    /// The entity's key.
    pub key: String,
    /// Its name.
    pub name: String,
    /// From 0 to 1: the linker's probability, or in the default design the prior.
    pub probability: f32,
}

/// A fact that a blank attended to.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AttendedFact {
    /// The fact and its source.
    #[serde(flatten)]
    pub fact: Fact,
    /// The share of the answer's probability that it gave.
    pub weight: f32,
}

/// The answers to a cloze, with what they rest on.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Prediction {
    /// The likeliest first.
    pub answers: Vec<Answer>,
    /// Facts that are plainly asserted give the first answer over half of all probability.
    pub supported: bool,
    /// The share of the probability that comes from facts and not from BERT's weights.
    pub gate: f32,
    /// The entities that the cloze mentions.
    pub entities: Vec<Link>,
    /// The facts that were attended to, the heaviest first. Peters' block attends to none.
    pub facts: Vec<AttendedFact>,
}
