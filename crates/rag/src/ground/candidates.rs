//! Possible answers, and what speaks for each.

use std::collections::BTreeMap;
use std::ops::Range;

use kelm_lm::{AnswerSpan, CandidateScore};

use super::evidence::{Pool, Sentence};
use super::question::Question;
use super::spans::{self, Word};

/// A log probability below this says only that a model does not believe in the answer.
const FLOOR: f32 = -12.0;
/// How many times more a sentence's relevance counts when no reader tells the sentences apart.
const RELEVANCE_WITHOUT_READER: f32 = 8.0;

/// What is measured of an answer at one place in the evidence.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Signs {
    /// How far its sentence is behind the most relevant one.
    pub relevance: f32,
    /// How many of the two words beside the blank also stand beside it.
    pub neighbours: f32,
    /// At how many ends it breaks off a name or number that the question does not go on with.
    pub broken: f32,
    /// The share of its words that the question has already.
    pub repeated: f32,
    /// 1 for a name or number.
    pub marked: f32,
    /// Its words after the first.
    pub extra_words: f32,
    /// How far the reader's logit for it is behind the best span's; 0 without a reader.
    pub reader: f32,
    /// The mask filler's mean log probability of its pieces.
    pub filler: f32,
    /// The log of its number of pieces.
    pub pieces: f32,
    /// 1 if the evidence does not contain it.
    pub unseen: f32,
}

impl Signs {
    /// The log odds of being the answer, up to a constant. `docs/measurements.md` tells what the
    /// weights were fitted on.
    pub fn score(&self) -> f32 {
        let weighted = [
            (0.5, self.relevance),
            (0.85, self.neighbours),
            (-0.75, self.broken),
            (-1.7, self.repeated),
            (1.35, self.marked),
            (-3.45, self.extra_words),
            (1.85, self.extra_words * self.marked),
            (0.36, self.reader),
            (0.4, self.filler),
            (1.75, self.pieces),
            (-1.6, self.unseen),
        ];
        weighted.iter().map(|(weight, sign)| weight * sign).sum()
    }

    pub fn add_filler_score(&mut self, score: CandidateScore) {
        self.filler = (score.log_probability / score.pieces.max(1) as f32).max(FLOOR);
    }
}

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub text: String,
    /// Its best place among the pool's sentences.
    pub sentence: Option<usize>,
    pub signs: Signs,
}

impl Candidate {
    /// A word that the mask filler offers and the evidence lacks.
    pub fn unseen(text: String, probability: f32, has_reader: bool) -> Self {
        let reader = if has_reader { FLOOR } else { 0.0 };
        Self {
            text,
            sentence: None,
            signs: Signs {
                unseen: 1.0,
                reader,
                filler: probability.ln().max(FLOOR),
                ..Signs::default()
            },
        }
    }
}

/// Each distinct answer that the pool's sentences hold, at its best place.
pub(super) fn gather(question: &Question<'_>, pool: &Pool) -> Vec<Candidate> {
    let best_logit = pool.best_span();
    let behind = |span: &AnswerSpan| span.logit - best_logit.unwrap_or_default();
    let unread = best_logit.map_or(0.0, |_| FLOOR);
    let trust = best_logit.map_or(RELEVANCE_WITHOUT_READER, |_| 1.0);
    let best_relevance = pool
        .sentences
        .first()
        .map_or(0.0, |sentence| sentence.relevance);
    let mut found = BTreeMap::<String, Candidate>::new();
    for (number, sentence) in pool.sentences.iter().enumerate() {
        let words = spans::words(sentence.text(), question);
        let mut places: BTreeMap<(usize, usize), f32> = spans::phrases(&words)
            .map(|span| ((span.start, span.end), unread))
            .collect();
        for answer in &sentence.spans {
            if let Some(span) = spans::trimmed(&words, &answer.range) {
                let logit = places.entry((span.start, span.end)).or_insert(FLOOR);
                *logit = logit.max(behind(answer));
            }
        }
        for ((start, end), reader) in places {
            let signs = Signs {
                reader,
                relevance: trust * (sentence.relevance - best_relevance),
                ..measure(question, sentence, &words, start..end)
            };
            let text = spans::spelling(sentence.text(), &words, &(start..end));
            let key = text.to_lowercase();
            if found
                .get(&key)
                .is_none_or(|known| known.signs.score() < signs.score())
            {
                found.insert(
                    key,
                    Candidate {
                        text,
                        sentence: Some(number),
                        signs,
                    },
                );
            }
        }
    }
    found.into_values().collect()
}

pub(super) fn rank(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.signs.score().total_cmp(&a.signs.score()));
}

/// The signs that come from where the words stand.
fn measure(
    question: &Question<'_>,
    sentence: &Sentence,
    words: &[Word],
    span: Range<usize>,
) -> Signs {
    let (before, inside, after) = (
        &words[..span.start],
        &words[span.clone()],
        &words[span.end..],
    );
    let is_word = |word: Option<&Word>, beside: Option<&str>| {
        let beside = beside.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        word.zip(beside).is_some_and(|(word, beside)| {
            sentence.text()[word.range.clone()].eq_ignore_ascii_case(beside)
        })
    };
    let neighbours = [
        is_word(
            before.last(),
            question.before.split_whitespace().next_back(),
        ),
        is_word(after.first(), question.after.split_whitespace().next()),
    ];
    let (first, last) = (&inside[0], &inside[inside.len() - 1]);
    let goes_on = |word: &Word| word.is_marked && !word.is_asked;
    let broken = [
        first.is_marked && first.is_joined && before.last().is_some_and(goes_on),
        last.is_marked
            && after
                .first()
                .is_some_and(|next| next.is_joined && goes_on(next)),
    ];
    let count = |flags: [bool; 2]| flags.into_iter().filter(|&flag| flag).count() as f32;
    Signs {
        neighbours: count(neighbours),
        broken: count(broken),
        repeated: inside.iter().filter(|word| word.is_asked).count() as f32 / inside.len() as f32,
        marked: f32::from(first.is_marked && last.is_marked),
        extra_words: (inside.len() - 1) as f32,
        ..Signs::default()
    }
}
