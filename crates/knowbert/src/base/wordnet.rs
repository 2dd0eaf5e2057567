//! WordNet as a knowledge base: its entities are synsets.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::aliases::Aliases;
use super::{Candidate, Entity, KnowledgeBase};
use crate::text::plain_words;
use crate::{Error, Result};

const DEBIAN_FOLDER: &str = "/usr/share/wordnet";

/// A part of speech: the name of its files, its letter, and its regular endings with what they replace.
type Part = (&'static str, char, &'static [(&'static str, &'static str)]);

const PARTS: [Part; 4] = [
    (
        "noun",
        'n',
        &[
            ("s", ""),
            ("ses", "s"),
            ("xes", "x"),
            ("zes", "z"),
            ("ches", "ch"),
            ("shes", "sh"),
            ("men", "man"),
            ("ies", "y"),
        ],
    ),
    (
        "verb",
        'v',
        &[
            ("s", ""),
            ("ies", "y"),
            ("es", ""),
            ("ed", "e"),
            ("ed", ""),
            ("ing", "e"),
            ("ing", ""),
        ],
    ),
    (
        "adj",
        'a',
        &[("er", ""), ("est", ""), ("er", "e"), ("est", "e")],
    ),
    ("adv", 'r', &[]),
];

/// WordNet 3. An entity's key is a synset's offset and part of speech, as in `02084071-n`.
#[derive(Clone, Debug, Default)]
pub struct WordNet {
    entities: Vec<Entity>,
    /// For each part of speech, its lemmas, and the lemmas of its irregular forms.
    lemmas: [Aliases; 4],
    irregular: [FxHashMap<String, Vec<String>>; 4],
    senses: FxHashMap<String, u32>,
}

impl WordNet {
    /// Reads a folder with `index.sense` and the `data.*` and `*.exc` files. Without one, it reads
    /// that of Debian's packages `wordnet-base` and `wordnet-sense-index`.
    pub fn read(folder: Option<&Path>) -> Result<Self> {
        let folder = folder.map_or(PathBuf::from(DEBIAN_FOLDER), Path::to_owned);
        let index = folder.join("index.sense");
        if !index.is_file() {
            let advice =
                "install wordnet-base and wordnet-sense-index, or give WordNet's dict folder";
            return Err(Error::Invalid(format!(
                "there is no {}; {advice}",
                index.display()
            )));
        }
        let (mut wordnet, mut numbers, mut broader) =
            (Self::default(), FxHashMap::default(), Vec::new());
        for (part, (name, letter, _)) in PARTS.into_iter().enumerate() {
            let path = folder.join(format!("data.{name}"));
            // The licence at the top is indented.
            for (line, text) in (1..)
                .zip(kelm_io::read_text(&path)?.lines())
                .filter(|(_, text)| !text.is_empty() && !text.starts_with(' '))
            {
                let (entity, above) = synset(text, letter).ok_or_else(|| {
                    Error::syntax(&path, line, "this is not a synset; restore the file")
                })?;
                numbers.insert(entity.key.clone(), wordnet.entities.len() as u32);
                wordnet.entities.push(entity);
                broader.push(above);
            }
            for text in kelm_io::read_text(folder.join(format!("{name}.exc")))?.lines() {
                let mut forms = text
                    .split_whitespace()
                    .map(|form| plain_words(form).join(" "));
                wordnet.irregular[part]
                    .entry(forms.next().unwrap_or_default())
                    .or_default()
                    .extend(forms);
            }
        }
        for (number, above) in broader.into_iter().enumerate() {
            for other in above.iter().filter_map(|key| numbers.get(key)) {
                let name = wordnet.entities[*other as usize].name.clone();
                wordnet.entities[number].description.extend([" ", &name]);
            }
        }
        for (line, text) in (1..)
            .zip(kelm_io::read_text(&index)?.lines())
            .filter(|(_, text)| !text.is_empty())
        {
            wordnet.add_sense(text, &numbers).ok_or_else(|| {
                Error::syntax(
                    &index,
                    line,
                    "this is not a sense of the data files; use files of one WordNet version",
                )
            })?;
        }
        Ok(wordnet)
    }

    fn add_sense(&mut self, line: &str, numbers: &FxHashMap<String, u32>) -> Option<()> {
        let [key, offset, rank, count] =
            <[&str; 4]>::try_from(line.split_whitespace().collect::<Vec<_>>()).ok()?;
        let (lemma, rest) = key.split_once('%')?;
        // 5 is an adjective satellite.
        let part = *[0, 1, 2, 3, 2].get(rest.get(..1)?.parse::<usize>().ok()?.checked_sub(1)?)?;
        let entity = *numbers.get(&format!("{offset}-{}", PARTS[part].1))?;
        // Senses with equal counts keep WordNet's order.
        let prior = count.parse::<f32>().ok()? + 1.0 + 0.01 / rank.parse::<f32>().ok()?.max(1.0);
        self.lemmas[part].add(lemma, entity, prior);
        self.senses.insert(key.to_owned(), entity);
        Some(())
    }

    /// The synset of a sense key such as `dog%1:05:00::`.
    pub fn sense(&self, key: &str) -> Option<u32> {
        self.senses.get(key).copied()
    }

    /// The synsets of a lemma as a `noun`, `verb`, `adj` or `adv`, with their counts plus one.
    pub fn senses_of(&self, lemma: &str, part_of_speech: &str) -> &[Candidate] {
        let part = PARTS
            .iter()
            .position(|part| part.0.eq_ignore_ascii_case(part_of_speech));
        part.map_or(&[], |part| {
            self.lemmas[part].get(&plain_words(lemma).join(" "))
        })
    }

    fn base_forms<'a>(&'a self, word: &'a str, part: usize) -> impl Iterator<Item = String> {
        let regular = PARTS[part].2.iter().filter_map(move |(ending, base)| {
            Some(format!(
                "{}{base}",
                word.strip_suffix(ending).filter(|root| root.len() > 1)?
            ))
        });
        self.irregular[part]
            .get(word)
            .into_iter()
            .flatten()
            .cloned()
            .chain(regular)
    }
}

/// A line of a data file as an entity, with the keys of its hypernyms and similar adjectives.
fn synset(line: &str, letter: char) -> Option<(Entity, Vec<String>)> {
    let (head, gloss) = line.split_once('|')?;
    let fields: Vec<&str> = head.split_whitespace().collect();
    let count = usize::from(u8::from_str_radix(fields.get(3)?, 16).ok()?);
    let lemmas = fields.get(4..4 + 2 * count)?.iter().step_by(2);
    let lemmas: Vec<String> = lemmas
        .map(|lemma| lemma.split('(').next().unwrap_or(lemma).replace('_', " "))
        .collect();
    let pointers = fields
        .get(5 + 2 * count..)?
        .as_chunks::<4>()
        .0
        .iter()
        .filter(|pointer| ["@", "@i", "&"].contains(&pointer[0]));
    let entity = Entity {
        key: format!("{}-{letter}", fields.first()?),
        description: format!("{}: {}", lemmas.join(", "), gloss.trim()),
        name: lemmas.join(", "),
    };
    Some((
        entity,
        pointers
            .take(2)
            .map(|pointer| format!("{}-{letter}", pointer[1]))
            .collect(),
    ))
}

impl KnowledgeBase for WordNet {
    fn entities(&self) -> &[Entity] {
        &self.entities
    }

    fn candidates(&self, words: &[&str]) -> Vec<Candidate> {
        let mut found: Vec<Candidate> = Vec::new();
        for part in 0..PARTS.len() {
            // A verb phrase is inflected at its start, and any other at its end.
            let at = if PARTS[part].1 == 'v' {
                0
            } else {
                words.len().saturating_sub(1)
            };
            let Some(&inflected) = words.get(at) else {
                break;
            };
            for form in [inflected.to_owned()]
                .into_iter()
                .chain(self.base_forms(inflected, part))
            {
                let name = [&words[..at], &[form.as_str()], &words[at + 1..]]
                    .concat()
                    .join(" ");
                for candidate in self.lemmas[part].get(&name) {
                    found.extend(
                        found
                            .iter()
                            .all(|known| known.entity != candidate.entity)
                            .then_some(*candidate),
                    );
                }
            }
        }
        found
    }

    fn longest_mention(&self) -> usize {
        7
    }

    fn has_null(&self) -> bool {
        false
    }
}
