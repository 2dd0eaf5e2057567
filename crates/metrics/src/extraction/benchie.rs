//! BenchIE (Gashteovski et al., 2022): a triple is right if it is one of a fact's listed wordings.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde::Serialize;

use super::{Extraction, filled_lines, malformed, sentence_key, words};
use crate::{Error, PrecisionRecall, Result};

/// Words that a slot holds together, or may leave out together.
#[derive(Clone, Debug)]
struct Group {
    words: Vec<String>,
    is_optional: bool,
}

/// Subject, relation and object.
type Wording = [Vec<Group>; 3];

/// Every accepted wording of one fact.
type Fact = Vec<Wording>;

/// Gold facts in BenchIE's format.
#[derive(Clone, Debug)]
pub struct BenchIe {
    sentences: HashMap<String, Vec<Fact>>,
}

/// How a system's triples compare with [`BenchIe`] gold.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BenchIeScore {
    /// Precision is `found / (found + wrong)`, and recall `found / facts`.
    #[serde(flatten)]
    pub scores: PrecisionRecall,
    /// Facts that at least one triple states. Stating one again costs nothing.
    pub found: usize,
    /// Triples that state no fact.
    pub wrong: usize,
    /// Facts in the gold.
    pub facts: usize,
    /// Triples left out because the gold lacks their sentence.
    pub skipped: usize,
}

impl BenchIe {
    /// What the first line of a gold file starts with.
    pub const SENTENCE_MARK: &str = "sent_id:";

    /// Reads a gold file. A line `sent_id:N`, tab, sentence opens a sentence, `N--> Cluster K:` a
    /// fact, and `subject --> relation --> object` is a wording, whose `[words]` are optional.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = kelm_io::read_text(path)?;
        let mut blocks: Vec<(usize, String, Vec<Fact>)> = Vec::new();
        for (number, line) in filled_lines(&text) {
            let fail = |reason| malformed(path, number, reason);
            let facts = blocks.last_mut().map(|(_, _, facts)| facts);
            if let Some(header) = line.strip_prefix(Self::SENTENCE_MARK) {
                let (_, sentence) = header
                    .split_once(char::is_whitespace)
                    .ok_or_else(|| fail("expected a tab and the sentence after the id"))?;
                blocks.push((number, sentence_key(sentence), Vec::new()));
            } else if let [subject, relation, object] = line.split(" --> ").collect::<Vec<_>>()[..]
            {
                let fact = facts
                    .and_then(|facts| facts.last_mut())
                    .ok_or_else(|| fail("a wording must follow a `Cluster` line"))?;
                let slot = |text| groups(text).ok_or_else(|| fail("a `[` is not closed"));
                fact.push([slot(subject)?, slot(relation)?, slot(object)?]);
            } else if let Some(facts) =
                facts.filter(|_| line.contains("Cluster") && line.ends_with(':'))
            {
                facts.push(Vec::new());
            } else {
                return Err(fail(
                    "expected `sent_id:N`, `N--> Cluster K:` or `subject --> relation --> object`",
                ));
            }
        }
        let mut sentences = HashMap::new();
        for (number, key, facts) in blocks {
            if sentences.insert(key, facts).is_some() {
                return Err(malformed(path, number, "this sentence has appeared before"));
            }
        }
        Ok(Self { sentences })
    }

    /// Scores a system's triples. Every gold sentence counts, with triples or without.
    pub fn score(&self, extractions: &[Extraction<'_>]) -> Result<BenchIeScore> {
        let facts = self.sentences.values().map(Vec::len).sum();
        if facts == 0 {
            return Err(Error::undefined(
                "BenchIE's score",
                "the gold holds no facts",
            ));
        }
        let (mut found, mut wrong, mut skipped) = (HashSet::new(), 0, 0);
        for triple in extractions {
            let Some((key, gold)) = self.sentences.get_key_value(&sentence_key(triple.sentence))
            else {
                skipped += 1;
                continue;
            };
            let slots = [triple.subject, triple.relation, triple.object].map(words);
            let is_stated = |wording: &Wording| {
                wording
                    .iter()
                    .zip(&slots)
                    .all(|(groups, words)| matches(groups, words))
            };
            match gold.iter().position(|fact| fact.iter().any(is_stated)) {
                Some(fact) => drop(found.insert((key, fact))),
                None => wrong += 1,
            }
        }
        let found = found.len();
        Ok(BenchIeScore {
            scores: PrecisionRecall::from_counts(found, found + wrong, facts),
            found,
            wrong,
            facts,
            skipped,
        })
    }
}

/// Reads a slot. As in the benchmark's own scorer, brackets act on whole words, and a word with a
/// stray `]` is dropped.
fn groups(slot: &str) -> Option<Vec<Group>> {
    let (mut groups, mut open) = (Vec::new(), Vec::new());
    for word in slot.split(' ') {
        let is_optional = !open.is_empty() || word.contains('[');
        if is_optional || !word.contains(']') {
            open.push(word.replace(['[', ']'], ""));
        }
        if !is_optional || word.contains(']') {
            let words = std::mem::take(&mut open);
            groups.push(Group { words, is_optional });
        }
    }
    open.is_empty().then_some(groups)
}

/// Tracks how many words the groups so far can account for, so no choice is tried twice.
fn matches(groups: &[Group], words: &[&str]) -> bool {
    let mut reached = BTreeSet::from([0]);
    for group in groups {
        let ends = reached
            .iter()
            .map(|start| (*start, start + group.words.len()));
        let fits = |&(start, end): &(usize, usize)| {
            words
                .get(start..end)
                .is_some_and(|part| group.words == part)
        };
        let moved: Vec<usize> = ends.filter(fits).map(|(_, end)| end).collect();
        if !group.is_optional {
            reached.clear();
        }
        reached.extend(moved);
    }
    reached.contains(&words.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOLD: &str = "sent_id:1\tPiazzi found the planet in 1801 .\n1--> Cluster 1:\n\
        Piazzi --> found --> [the] planet [in 1801]\n1--> Cluster 2:\n\
        Piazzi --> found [the] planet in --> 1801\nPiazzi --> found [the] planet --> in 1801\n\n\
        sent_id:2\tIo is small .\n2--> Cluster 1:\nIo --> is --> small\n";

    fn read(text: &str) -> Result<BenchIe> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        BenchIe::read(&file)
    }

    fn found<'a>(relation: &'a str, object: &'a str) -> Extraction<'a> {
        Extraction {
            sentence: "Piazzi found the planet in 1801.",
            subject: "Piazzi",
            relation,
            object,
            confidence: 1.0,
        }
    }

    #[test]
    fn repeats_are_free_and_every_wrong_triple_counts() {
        let triples = [
            found("found", "planet"),
            found("found", "the planet in 1801"),
            found("found planet", "in 1801"),
            found("found", "the planet in"),
            found("found", "the planet in"),
            found("found", "The planet"),
            Extraction {
                sentence: "Another sentence",
                ..found("found", "planet")
            },
        ];
        for gold in [
            GOLD.to_owned(),
            format!("\u{feff}{}", GOLD.replace('\n', "\r\n")),
        ] {
            let score = read(&gold).unwrap().score(&triples).unwrap();
            assert_eq!(
                (score.found, score.wrong, score.facts, score.skipped),
                (2, 3, 3, 1)
            );
            assert!((score.scores.f1 - 0.5).abs() < 1e-12);
        }
    }

    #[test]
    fn a_broken_line_is_named() {
        for (good, bad, message) in [
            ("[in 1801]", "[in 1801", "line 3: a `[`"),
            ("Io --> is", "Io is", "line 10: expected"),
        ] {
            let error = read(&GOLD.replace(good, bad)).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
        assert!(read("").unwrap().score(&[]).is_err());
    }

    #[test]
    fn many_optional_words_take_no_exponential_time() {
        let slot = groups(&format!("{}b", "[a] ".repeat(80))).unwrap();
        assert!(!matches(&slot, &["a"; 40]));
        assert!(matches(&slot, &["a", "a", "b"]));
    }
}
