//! CaRB (Bhardwaj et al., 2019): triples and gold tuples are compared by the words they share.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::{Extraction, filled_lines, malformed, sentence_key, words};
use crate::{Error, PrecisionRecall, Result};

const FORMS_OF_BE: [&str; 8] = ["be", "is", "am", "are", "was", "were", "been", "being"];

/// With these in a gold relation, speaker and speech may stand in either order.
const SPEECH_VERBS: [&str; 5] = ["said", "told", "added", "adds", "says"];

#[derive(Clone, Debug)]
struct Tuple {
    relation: String,
    subject: String,
    /// All further arguments, joined.
    object: Option<String>,
}

/// Gold tuples in CaRB's format.
#[derive(Clone, Debug)]
pub struct Carb {
    sentences: BTreeMap<String, Vec<Tuple>>,
}

/// How a system's triples compare with [`Carb`] gold.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CarbScore {
    /// The scores at the confidence threshold with the best F1.
    #[serde(flatten)]
    pub scores: PrecisionRecall,
    /// That threshold: triples of this confidence or more are kept. `None` without triples.
    pub threshold: Option<f64>,
    /// The area under the precision-recall curve.
    pub auc: f64,
    /// The scores with every triple kept.
    pub unfiltered: PrecisionRecall,
    /// Triples left out because the gold lacks their sentence.
    pub skipped: usize,
}

/// What lowering the threshold to one triple's confidence adds to the sums.
struct Step {
    confidence: f64,
    precision: f64,
    recall: f64,
}

impl Carb {
    /// Reads a gold file: sentence, relation and arguments, separated by tabs, one tuple a line.
    /// Arguments that hold `C: ` give context and are not scored.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut sentences = BTreeMap::<_, Vec<_>>::new();
        for (number, line) in filled_lines(&kelm_io::read_text(path)?) {
            let fields: Vec<_> = line.split('\t').collect();
            let [sentence, relation, arguments @ ..] = &fields[..] else {
                return Err(malformed(
                    path,
                    number,
                    "expected a sentence, a relation and arguments, separated by tabs",
                ));
            };
            let mut arguments = arguments
                .iter()
                .copied()
                .filter(|field| !field.contains("C: "));
            let subject = arguments.next().unwrap_or_default().to_owned();
            let further: Vec<_> = arguments.collect();
            sentences
                .entry(sentence_key(sentence))
                .or_default()
                .push(Tuple {
                    relation: (*relation).to_owned(),
                    subject,
                    object: (!further.is_empty()).then(|| further.join(" ")),
                });
        }
        Ok(Self { sentences })
    }

    /// Scores a system's triples at every confidence threshold. Every gold sentence counts, with
    /// triples or without.
    pub fn score(&self, extractions: &[Extraction<'_>]) -> Result<CarbScore> {
        let tuples: usize = self.sentences.values().map(Vec::len).sum();
        if tuples == 0 {
            return Err(Error::undefined("CaRB's score", "the gold holds no tuples"));
        }
        let mut by_sentence = BTreeMap::<_, Vec<_>>::new();
        for (index, triple) in extractions.iter().enumerate() {
            if !triple.confidence.is_finite() {
                return Err(Error::NotFinite {
                    metric: "CaRB's score",
                    index,
                    value: triple.confidence,
                });
            }
            by_sentence
                .entry(sentence_key(triple.sentence))
                .or_default()
                .push(triple);
        }
        let mut steps = Vec::new();
        for (key, gold) in &self.sentences {
            steps.extend(sentence_steps(
                gold,
                by_sentence.get(key).map_or(&[], Vec::as_slice),
            ));
        }
        steps.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));

        let nothing = PrecisionRecall::new(0.0, 0.0);
        let mut score = CarbScore {
            scores: nothing,
            threshold: None,
            auc: 0.0,
            unfiltered: nothing,
            skipped: extractions.len() - steps.len(),
        };
        let mut previous = PrecisionRecall::new(1.0, 0.0);
        let (mut precision, mut recall, mut kept) = (0.0, 0.0, 0);
        for tied in steps.chunk_by(|a, b| a.confidence == b.confidence) {
            precision += tied.iter().map(|step| step.precision).sum::<f64>();
            recall += tied.iter().map(|step| step.recall).sum::<f64>();
            kept += tied.len();
            let point = PrecisionRecall::new(precision / kept as f64, recall / tuples as f64);
            score.auc +=
                (point.recall - previous.recall) * (point.precision + previous.precision) / 2.0;
            if point.f1 >= score.scores.f1 {
                (score.scores, score.threshold) = (point, Some(tied[0].confidence));
            }
            (previous, score.unfiltered) = (point, point);
        }
        Ok(score)
    }
}

/// One step for each triple of a sentence, surest first. A gold tuple's recall is its best against
/// any triple; precision pairs them one to one, best pair first.
fn sentence_steps(gold: &[Tuple], triples: &[&Extraction<'_>]) -> Vec<Step> {
    let mut pairs = Vec::new();
    for (row, tuple) in gold.iter().enumerate() {
        pairs.extend(
            triples
                .iter()
                .enumerate()
                .map(|(column, triple)| (row, column, compare(tuple, triple))),
        );
    }
    pairs.sort_by(|(_, _, a), (_, _, b)| b.0.total_cmp(&a.0));
    let mut confidences: Vec<f64> = triples.iter().map(|triple| triple.confidence).collect();
    confidences.sort_by(|a, b| b.total_cmp(a));

    let mut before = (0.0, 0.0);
    let step = |confidence: f64| {
        let (mut rows, mut columns) = (vec![false; gold.len()], vec![false; triples.len()]);
        let (mut precision, mut recalls) = (0.0, vec![0.0_f64; gold.len()]);
        for &(row, column, pair) in pairs
            .iter()
            .filter(|pair| triples[pair.1].confidence >= confidence)
        {
            recalls[row] = recalls[row].max(pair.1);
            if !rows[row] && !columns[column] {
                (rows[row], columns[column]) = (true, true);
                precision += pair.0;
            }
        }
        let recall = recalls.iter().sum();
        let (old_precision, old_recall) = std::mem::replace(&mut before, (precision, recall));
        Step {
            confidence,
            precision: precision - old_precision,
            recall: recall - old_recall,
        }
    };
    confidences.into_iter().map(step).collect()
}

/// The precision and recall of one triple against one tuple.
fn compare(gold: &Tuple, triple: &Extraction<'_>) -> (f64, f64) {
    let straight = overlap(gold, triple.subject, triple.relation, triple.object);
    if !SPEECH_VERBS.iter().any(|verb| gold.relation.contains(verb)) || triple.object.is_empty() {
        return straight;
    }
    let swapped = overlap(gold, triple.object, triple.relation, triple.subject);
    if swapped > straight {
        swapped
    } else {
        straight
    }
}

fn overlap(gold: &Tuple, subject: &str, relation: &str, object: &str) -> (f64, f64) {
    let gold_relation = words(&gold.relation);
    let spare = unmatched(&gold_relation, words(relation));
    let is_be =
        spare.contains(&"be") && gold_relation.iter().any(|word| FORMS_OF_BE.contains(word));
    let (mut predicted, mut expected) = (words(relation).len(), gold_relation.len());
    let mut shared = predicted - spare.len() + usize::from(is_be);
    if shared == 0 || (gold.object.is_some() && object.is_empty()) {
        return (0.0, 0.0);
    }
    let objects = gold.object.as_deref().map(|gold| (gold, object));
    for (gold, ours) in std::iter::once((gold.subject.as_str(), subject)).chain(objects) {
        let (gold, ours) = (words(gold), words(ours));
        predicted += ours.len();
        expected += gold.len();
        shared += ours.len() - unmatched(&gold, ours).len();
    }
    (
        shared as f64 / predicted as f64,
        shared as f64 / expected as f64,
    )
}

/// What is left of `ours` when each gold word has struck out one equal to it.
fn unmatched<'a>(gold: &[&str], mut ours: Vec<&'a str>) -> Vec<&'a str> {
    for word in gold {
        if let Some(at) = ours.iter().position(|ours| ours == word) {
            ours.swap_remove(at);
        }
    }
    ours
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gold(text: &str) -> Result<Carb> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Carb::read(&file)
    }

    fn triple(text: &str, confidence: f64) -> Extraction<'_> {
        let slots: Vec<_> = text.split('|').collect();
        Extraction {
            sentence: "S.",
            subject: slots[0],
            relation: slots[1],
            object: slots[2],
            confidence,
        }
    }

    #[test]
    fn one_triple_recalls_two_tuples_and_the_sweep_drops_a_wrong_one() {
        let gold = gold("S .\tfound\tHall\tPhobos\tin 1877\tC: they say\nS .\tfound\tHall\tDeimos\nT\tis\tIo\tsmall\n").unwrap();
        let triples = [
            triple("Hall|found|Phobos", 0.9),
            triple("Hall|lost|Deimos", 0.2),
        ];
        let score = gold.score(&triples).unwrap();
        let recall = (3.0 / 5.0 + 2.0 / 3.0) / 3.0;
        assert_eq!((score.threshold, score.scores.precision), (Some(0.9), 1.0));
        assert!((score.scores.recall - recall).abs() < 1e-12);
        assert!((score.auc - recall).abs() < 1e-12);
        assert_eq!(score.unfiltered.precision, 0.5);
    }

    #[test]
    fn a_tuple_gives_precision_to_one_triple_only() {
        let gold = gold("S\tis\tIo\tsmall").unwrap();
        let score = gold
            .score(&[triple("Io|is|small", 1.0), triple("Io|be|small", 1.0)])
            .unwrap();
        assert_eq!((score.scores.precision, score.scores.recall), (0.5, 1.0));
    }

    #[test]
    fn be_matches_its_forms_and_speech_may_be_swapped() {
        for (tuple, ours) in [
            ("S\twas\tIo\tsmall", "Io|be|small"),
            ("S\tsaid\tit works\tHall", "Hall|said|it works"),
        ] {
            assert_eq!(
                gold(tuple)
                    .unwrap()
                    .score(&[triple(ours, 1.0)])
                    .unwrap()
                    .scores
                    .f1,
                1.0
            );
        }
    }

    #[test]
    fn bad_input_is_refused() {
        assert!(
            gold("S\tis\tIo\nS,is,Io")
                .unwrap_err()
                .to_string()
                .contains("line 2")
        );
        assert!(
            gold("S\tis\tIo")
                .unwrap()
                .score(&[triple("Io|is|", f64::NAN)])
                .is_err()
        );
        assert!(gold("").unwrap().score(&[]).is_err());
    }
}
