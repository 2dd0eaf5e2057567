//! The attribute ruler: coarse parts of speech, morphology and some lemmas from tags, words and labels.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::stored::{Checked, Value};
use crate::{Dep, Doc, Pos, Tag, Token, pattern};

// Sets of labels are bits of a word.
const _: () = assert!(Tag::ALL.len() <= 64 && Dep::ALL.len() <= 64);

/// What a token must be like.
struct Condition {
    tags: u64,
    deps: u64,
    lower: Option<Vec<String>>,
    is_space: Option<bool>,
}

impl Condition {
    fn read(tests: Value) -> Checked<Self> {
        let mut condition = Self {
            tags: u64::MAX,
            deps: u64::MAX,
            lower: None,
            is_space: None,
        };
        for (attribute, test) in tests.entries()? {
            match attribute.text()? {
                "TAG" => {
                    condition.tags = label_set(test, |name| Some(Tag::from_name(name)? as u8))?
                }
                "DEP" => {
                    condition.deps = label_set(test, |name| Some(Dep::from_name(name)? as u8))?
                }
                "LOWER" => condition.lower = Some(wanted_strings(test)?),
                "IS_SPACE" => condition.is_space = Some(test.flag()?),
                other => return Err(format!("a rule tests {other}").into()),
            }
        }
        Ok(condition)
    }

    fn holds(&self, token: Token) -> bool {
        self.tags >> token.tag() as u8 & self.deps >> token.dep() as u8 & 1 == 1
            && self
                .is_space
                .is_none_or(|wanted| wanted == token.is_space())
            && self
                .lower
                .as_ref()
                .is_none_or(|words| words.iter().any(|word| word == token.lower()))
    }
}

fn wanted_strings(test: Value) -> Checked<Vec<String>> {
    match (test.text(), test.get("REGEX")) {
        (Ok(text), _) => Ok(vec![text.to_owned()]),
        (_, Ok(regex)) => pattern::strings(regex.text()?),
        _ => Ok(test
            .get("IN")?
            .texts()?
            .into_iter()
            .map(str::to_owned)
            .collect()),
    }
}

/// Rules also name labels that this model never predicts; those are left out.
fn label_set(test: Value, bit: impl Fn(&str) -> Option<u8>) -> Checked<u64> {
    let set = |names: Vec<&str>| {
        names
            .into_iter()
            .filter_map(&bit)
            .fold(0, |set, bit| set | 1 << bit)
    };
    Ok(match test.get("NOT_IN") {
        Ok(names) => !set(names.texts()?),
        Err(_) => set(wanted_strings(test)?.iter().map(String::as_str).collect()),
    })
}

/// What the rules set on a token.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub tag: Option<Tag>,
    pub dep: Option<Dep>,
    pub pos: Option<Pos>,
    /// Index into [`Ruler::morphs`].
    pub morph: Option<u16>,
    /// Index for [`Ruler::lemma`].
    pub lemma: Option<u16>,
}

impl Attributes {
    fn or(self, earlier: Self) -> Self {
        Self {
            tag: self.tag.or(earlier.tag),
            dep: self.dep.or(earlier.dep),
            pos: self.pos.or(earlier.pos),
            morph: self.morph.or(earlier.morph),
            lemma: self.lemma.or(earlier.lemma),
        }
    }
}

struct Rule {
    /// For consecutive tokens.
    conditions: Vec<Condition>,
    /// Which of them is changed.
    target: usize,
    sets: Attributes,
}

impl Rule {
    fn fits(&self, token: Token) -> bool {
        token.index().checked_sub(self.target).is_some_and(|first| {
            let mut conditions = self.conditions.iter().zip(first..);
            conditions.all(|(condition, index)| {
                token
                    .doc()
                    .get(index)
                    .is_some_and(|token| condition.holds(token))
            })
        })
    }
}

pub struct Ruler {
    rules: Vec<Rule>,
    /// The rules for each word, and for each tag those that name no word.
    by_word: FxHashMap<String, Vec<usize>>,
    by_tag: Vec<Vec<usize>>,
    /// The first is empty.
    pub morphs: Arc<[String]>,
    lemmas: Vec<String>,
}

impl Ruler {
    /// Reads `attribute_ruler/patterns`.
    pub fn read(file: Value) -> Checked<Self> {
        let (mut morphs, mut lemmas) = (vec![String::new()], Vec::new());
        let mut rules = Vec::new();
        for rule in file.items()? {
            let mut sets = Attributes::default();
            for (attribute, value) in rule.get("attrs")?.entries()? {
                let (attribute, value) = (attribute.text()?, value.text()?);
                let unknown = || format!("a rule sets {attribute} to {value}");
                match attribute {
                    "TAG" => sets.tag = Some(Tag::from_name(value).ok_or_else(unknown)?),
                    "DEP" => sets.dep = Some(Dep::from_name(value).ok_or_else(unknown)?),
                    "POS" => sets.pos = Some(Pos::from_name(value).ok_or_else(unknown)?),
                    "MORPH" if value == "_" => sets.morph = Some(0),
                    "MORPH" => sets.morph = Some(intern(&mut morphs, value)?),
                    "LEMMA" => sets.lemma = Some(intern(&mut lemmas, value)?),
                    _ => return Err(unknown().into()),
                }
            }
            let target = rule.get("index")?.number()? as usize;
            for pattern in rule.get("patterns")?.items()? {
                let conditions = pattern
                    .items()?
                    .map(Condition::read)
                    .collect::<Checked<_>>()?;
                rules.push(Rule {
                    conditions,
                    target,
                    sets,
                });
            }
        }
        let mut by_word = FxHashMap::<_, Vec<_>>::default();
        let mut by_tag = vec![Vec::new(); Tag::ALL.len()];
        for (index, rule) in rules.iter().enumerate() {
            let target = rule
                .conditions
                .get(rule.target)
                .ok_or("a rule changes a token outside its pattern")?;
            match &target.lower {
                Some(words) => words
                    .iter()
                    .for_each(|word| by_word.entry(word.clone()).or_default().push(index)),
                None => (0..by_tag.len())
                    .filter(|tag| target.tags >> tag & 1 == 1)
                    .for_each(|tag| by_tag[tag].push(index)),
            }
        }
        Ok(Self {
            rules,
            by_word,
            by_tag,
            morphs: morphs.into(),
            lemmas,
        })
    }

    /// What the rules say about each token; a later rule overrides an earlier one. Every rule sees
    /// the document as the tagger and the parser left it.
    pub fn attributes(&self, doc: &Doc) -> Vec<Attributes> {
        let mut fitting = Vec::new();
        let of_token = |token: Token| {
            let by_word = self
                .by_word
                .get(token.lower())
                .map_or(&[][..], Vec::as_slice);
            let candidates = self.by_tag[token.tag() as usize].iter().chain(by_word);
            fitting.extend(
                candidates
                    .copied()
                    .filter(|&rule| self.rules[rule].fits(token)),
            );
            fitting.sort_unstable();
            fitting
                .drain(..)
                .fold(Attributes::default(), |earlier, rule| {
                    self.rules[rule].sets.or(earlier)
                })
        };
        doc.tokens().map(of_token).collect()
    }

    pub fn lemma(&self, index: u16) -> &str {
        &self.lemmas[usize::from(index)]
    }
}

fn intern(strings: &mut Vec<String>, text: &str) -> Checked<u16> {
    let index = strings
        .iter()
        .position(|known| known == text)
        .unwrap_or_else(|| {
            strings.push(text.to_owned());
            strings.len() - 1
        });
    u16::try_from(index).map_err(|_| "it has too many rules".into())
}
