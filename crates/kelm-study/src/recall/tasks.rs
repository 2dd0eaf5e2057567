//! The split of the articles, and the items that every system gets.

use std::collections::HashSet;

use kelm_bert::train::{Random, sentences};
use kelm_lm::{Cloze, MASK, MaskFiller, Model};
use rag::Document;
use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use serde::Serialize;

use super::{Question, RecallStudy};
use crate::error::distinct;
use crate::stages::fingerprint;
use crate::{Error, Result};

/// On either side of the split.
const FEWEST_ARTICLES: usize = 2;
const SENTENCE_PIECES: std::ops::RangeInclusive<usize> = 6..=64;

/// A sentence of a held-out article, with what follows it and two that do not.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Sequel {
    pub article: usize,
    pub first: String,
    /// The next sentence, one of another held-out article, and one from elsewhere in its own.
    pub seconds: [String; 3],
}

pub(super) struct Tasks {
    pub training: Vec<Document>,
    pub test: Vec<Document>,
    pub questions: Vec<Question>,
    pub are_questions_made: bool,
    /// For each question, whether its answer is one piece, and whether an article has it word for word.
    pub is_one_piece: Vec<bool>,
    pub is_verbatim: Vec<bool>,
    pub sequels: Vec<Sequel>,
    /// Masked words of the held-out articles.
    pub blanks: Vec<Question>,
    /// Stands for the articles and their split.
    pub fingerprint: String,
}

impl Tasks {
    pub fn new(study: &RecallStudy) -> Result<Self> {
        let (settings, articles) = (&study.settings, &study.articles);
        let [training, test] = split(articles, &settings.test_articles, settings.seed)?;
        let model = study.models.unloaded().load(&settings.base)?;
        let questions = study.questions.clone().unwrap_or_else(|| {
            Question::of_names_and_numbers(articles, &*model, settings.blanks, settings.seed)
        });
        distinct(questions.iter().map(|question| question.id.as_str()))?;
        for question in &questions {
            kelm_lm::split_at_mask(&question.text)?;
            if model.count_pieces(&question.text)? + model.special_pieces() > model.window() {
                model.fill(&[Cloze::new(&question.text)], 1)?;
            }
        }
        let is_one_piece = questions
            .iter()
            .map(|question| Ok(model.count_pieces(&question.answer)? == 1))
            .collect::<Result<Vec<bool>>>()?;

        // A sentence that a training article repeats is not held out.
        let known: HashSet<String> = training
            .iter()
            .flat_map(|article| sentences(&article.text))
            .collect();
        let is_usable = |text: &str| {
            !known.contains(text)
                && !text.contains('[')
                && model
                    .count_pieces(text)
                    .is_ok_and(|pieces| SENTENCE_PIECES.contains(&pieces))
        };
        let filled = |question: &Question| question.text.replace(MASK, &question.answer);
        let mut blanks = Question::of_any_word(&test, &*model, settings.blanks, settings.seed);
        blanks.retain(|blank| !known.contains(&filled(blank)));
        let sequels = sequels(&test, is_usable, settings.pairs, settings.seed);
        for (count, what, remedy) in [
            (
                is_one_piece.iter().filter(|&&is| is).count(),
                "questions whose answer is one word piece",
                "give more questions",
            ),
            (
                sequels.len(),
                "pairs of sentences in the held-out articles",
                "hold out at least two articles of several sentences",
            ),
            (
                blanks.len(),
                "words to mask in the held-out articles",
                "give longer articles",
            ),
        ] {
            if count < 2 {
                return Err(Error::Invalid(format!(
                    "the study needs at least 2 {what}, and there are {count}; {remedy}"
                )));
            }
        }
        Ok(Self {
            is_verbatim: questions
                .iter()
                .map(filled)
                .map(|text| articles.iter().any(|article| article.text.contains(&text)))
                .collect(),
            are_questions_made: study.questions.is_none(),
            fingerprint: fingerprint(&(&training, &test)),
            training,
            test,
            questions,
            is_one_piece,
            sequels,
            blanks,
        })
    }
}

/// The articles to train on, and those that are held out.
fn split(articles: &[Document], chosen: &[String], seed: u64) -> Result<[Vec<Document>; 2]> {
    let mut ids: Vec<&String> = articles.iter().map(|article| &article.id).collect();
    distinct(ids.iter().map(|id| id.as_str()))?;
    ids.sort();
    if let Some(unknown) = chosen.iter().find(|id| ids.binary_search(id).is_err()) {
        return Err(Error::Invalid(format!(
            "no article has the id \"{unknown}\", which is listed as held out"
        )));
    }
    ids.shuffle(&mut Random::seed_from_u64(seed));
    ids.truncate((articles.len() / 5).max(FEWEST_ARTICLES));
    let held: HashSet<&String> = if chosen.is_empty() {
        ids.into_iter().collect()
    } else {
        chosen.iter().collect()
    };
    let (test, training): (Vec<Document>, Vec<Document>) = articles
        .iter()
        .cloned()
        .partition(|article| held.contains(&article.id));
    if test.len().min(training.len()) < FEWEST_ARTICLES {
        return Err(Error::Invalid(format!(
            "there are {} articles to train on and {} to hold out; the study needs at least {FEWEST_ARTICLES} of each",
            training.len(),
            test.len(),
        )));
    }
    Ok([training, test])
}

/// Articles take turns, so that a long one does not decide the score.
fn sequels(
    articles: &[Document],
    is_usable: impl Fn(&str) -> bool,
    count: usize,
    seed: u64,
) -> Vec<Sequel> {
    let mut random = Random::seed_from_u64(seed);
    let prose = |article: &Document| {
        article
            .paragraphs()
            .flat_map(|range| sentences(&article.text[range]))
            .collect()
    };
    let texts: Vec<Vec<String>> = articles.iter().map(prose).collect();
    let usable: Vec<Vec<usize>> = texts
        .iter()
        .map(|own| (0..own.len()).filter(|&at| is_usable(&own[at])).collect())
        .collect();
    let mut turns = Vec::new();
    for (article, places) in usable.iter().enumerate() {
        let mut starts: Vec<usize> = places
            .array_windows()
            .filter(|[a, b]| a + 1 == *b)
            .map(|[a, _]| *a)
            .collect();
        starts.shuffle(&mut random);
        turns.extend(
            starts
                .into_iter()
                .enumerate()
                .map(|(turn, at)| (turn, article, at)),
        );
    }
    turns.sort_unstable();
    let sequel = |(_, article, at): (usize, usize, usize)| {
        let own = &texts[article];
        let others: Vec<usize> = (0..texts.len())
            .filter(|&other| other != article && !usable[other].is_empty())
            .collect();
        let other = *others.choose(&mut random)?;
        let far: Vec<&String> = usable[article]
            .iter()
            .filter(|place| place.abs_diff(at) > 1)
            .map(|&place| &own[place])
            .filter(|text| **text != own[at + 1])
            .collect();
        let seconds = [
            &own[at + 1],
            &texts[other][*usable[other].choose(&mut random)?],
            far.choose(&mut random)?,
        ];
        Some(Sequel {
            article,
            first: own[at].clone(),
            seconds: seconds.map(String::clone),
        })
    };
    turns.into_iter().filter_map(sequel).take(count).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_come_from_held_out_articles_with_negatives_of_both_kinds() -> Result<()> {
        let text = |article: usize| {
            (0..9)
                .map(|line| format!("Article {article} line {line}. "))
                .collect::<String>()
        };
        let articles: Vec<Document> = (0..20)
            .map(|number| Document::new(number.to_string(), text(number)))
            .collect();
        let [training, test] = split(&articles, &[], 3)?;
        assert_eq!((training.len(), test.len()), (16, 4));
        let found = sequels(&test, |_| true, 20, 0);
        assert_eq!(found.len(), 20);
        for Sequel {
            article,
            first,
            seconds: [next, random, hard],
        } in &found
        {
            let own = &test[*article].text;
            assert!(own.contains(&format!("{first} {next}")) && !own.contains(random));
            assert!(own.contains(hard) && hard != first && hard != next);
            assert!(
                training
                    .iter()
                    .all(|article| !article.text.contains(random))
            );
        }
        Ok(())
    }
}
