//! Texts with labelled mentions, to train and score a linker on.

use std::ops::Range;
use std::path::Path;

use kg_build::{Document, KnowledgeGraph, Reference};
use quick_xml::XmlVersion;
use quick_xml::events::Event;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::{Candidate, Error, Result, Wikipedia, WordNet};

/// Words of a text, and what they mean.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    /// Their bytes.
    pub range: Range<usize>,
    /// The numbers of the entities that are right; none if the base lacks the thing.
    pub entities: Vec<u32>,
    /// The entities to choose from, if the task fixes them.
    pub candidates: Vec<Candidate>,
}

/// A text in which mentions are labelled. In a base that has NULL, all other spans mean nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LinkedText {
    /// A sentence or a paragraph.
    pub text: String,
    /// In the order of the text.
    pub labels: Vec<Label>,
}

impl LinkedText {
    /// Appends a token, and returns its bytes.
    fn push(&mut self, token: &str) -> Range<usize> {
        self.text.extend((!self.text.is_empty()).then_some(' '));
        self.text.push_str(&token.replace('_', " "));
        self.text.len() - token.len()..self.text.len()
    }

    fn label(&mut self, range: Range<usize>, entities: impl IntoIterator<Item = u32>) {
        self.labels.push(Label {
            range,
            entities: entities.into_iter().collect(),
            candidates: Vec::new(),
        });
    }

    /// The paragraphs of wiki pages that hold a link.
    pub fn from_links(pages: &[Document], wiki: &Wikipedia) -> Vec<Self> {
        let mut texts = Vec::new();
        for page in pages {
            let (mut start, mut links) = (0, page.links.iter().peekable());
            for paragraph in page.text.split_inclusive("\n\n") {
                let mut text = Self {
                    text: paragraph.to_owned(),
                    labels: Vec::new(),
                };
                while let Some(link) =
                    links.next_if(|link| link.anchor.start < start + paragraph.len())
                {
                    text.label(
                        link.anchor.start.saturating_sub(start)
                            ..link.anchor.end.saturating_sub(start),
                        wiki.entity(&link.target),
                    );
                }
                start += paragraph.len();
                texts.extend((!text.labels.is_empty()).then_some(text));
            }
        }
        texts
    }

    /// The sentences of a graph, with the entities that it resolved their names and phrases to. The
    /// numbers are those of its [`GraphBase`](crate::GraphBase).
    pub fn from_graph(graph: &KnowledgeGraph) -> Vec<Self> {
        let mut texts = Vec::new();
        for record in graph.documents() {
            for (index, range) in record.sentences.iter().enumerate() {
                let mut text = Self {
                    text: record.sentence_text(index).to_owned(),
                    labels: Vec::new(),
                };
                for mention in record
                    .mentions_within(range.clone())
                    .iter()
                    .filter(|mention| mention.reference != Reference::Pronoun)
                {
                    let entity = graph
                        .entity_of(record.id(), mention)
                        .map(|entity| entity.id().index() as u32);
                    text.label(
                        mention.range.start - range.start..mention.range.end - range.start,
                        entity,
                    );
                }
                texts.extend((!text.labels.is_empty()).then_some(text));
            }
        }
        texts
    }

    /// Reads the AIDA-CoNLL format: a token a line, and for a mention also `B` or `I`, its words and
    /// its page's title or `--NME--`, separated by tabs.
    pub fn read_aida(path: impl AsRef<Path>, wiki: &Wikipedia) -> Result<Vec<Self>> {
        let (path, mut texts, mut text) = (path.as_ref(), Vec::new(), Self::default());
        for (line, row) in (1..).zip(kelm_io::read_text(path)?.lines().chain([""])) {
            let cells: Vec<&str> = row.trim_end().split('\t').collect();
            match cells[..] {
                [token, ..] if token.is_empty() || token.starts_with("-DOCSTART-") => {
                    texts.extend((!text.text.is_empty()).then(|| std::mem::take(&mut text)));
                }
                [token] => drop(text.push(token)),
                [token, "B", _, title, ref more @ ..] => {
                    let page = more
                        .first()
                        .and_then(|address| address.split_once("/wiki/"));
                    let range = text.push(token);
                    text.label(range, wiki.entity(page.map_or(title, |(_, title)| title)));
                }
                [token, "I", _, _, ..] if !text.labels.is_empty() => {
                    let end = text.push(token).end;
                    text.labels
                        .last_mut()
                        .into_iter()
                        .for_each(|label| label.range.end = end);
                }
                _ => {
                    return Err(Error::syntax(
                        path,
                        line,
                        "expected a token alone, or with B or I, the mention and its entity, separated by tabs",
                    ));
                }
            }
        }
        Ok(texts)
    }

    /// Reads text that is tagged with WordNet's sense keys. That is JSON Lines with `tokens` and
    /// `senses` (`token`, an index, and `keys`), or the `NAME.data.xml` of Raganato et al. with its
    /// `NAME.gold.key.txt` beside it, whose lemmas and parts of speech fix the candidates.
    pub fn read_senses(path: impl AsRef<Path>, wordnet: &WordNet) -> Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct Sentence {
            tokens: Vec<String>,
            senses: Vec<Sense>,
        }
        #[derive(Deserialize)]
        struct Sense {
            token: usize,
            keys: Vec<String>,
        }
        let path = path.as_ref();
        if kelm_io::extension(path) == "xml" {
            return read_framework(path, wordnet);
        }
        let sentence = |row: kelm_io::Result<(usize, Sentence)>| {
            let ((line, sentence), mut text) = (row?, Self::default());
            let ranges: Vec<_> = sentence
                .tokens
                .iter()
                .map(|token| text.push(token))
                .collect();
            for sense in sentence.senses {
                let range = ranges.get(sense.token).ok_or_else(|| {
                    Error::syntax(path, line, "a sense is of a token that the sentence lacks")
                })?;
                text.label(
                    range.clone(),
                    synsets(sense.keys.iter().map(String::as_str), wordnet)
                        .map_err(|reason| Error::syntax(path, line, reason))?,
                );
            }
            Ok(text)
        };
        kelm_io::json_lines(path)?.map(sentence).collect()
    }
}

fn synsets<'k>(keys: impl Iterator<Item = &'k str>, wordnet: &WordNet) -> Result<Vec<u32>, String> {
    keys.map(|key| {
        wordnet.sense(key).ok_or_else(|| {
            format!(
                "this WordNet has no sense {key}; use the version that the text was tagged with"
            )
        })
    })
    .collect()
}

fn read_framework(path: &Path, wordnet: &WordNet) -> Result<Vec<LinkedText>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let key_path = path.with_file_name(name.replace("data.xml", "gold.key.txt"));
    let (xml, keys) = (kelm_io::read_text(path)?, kelm_io::read_text(&key_path)?);
    let keys: FxHashMap<&str, &str> = keys
        .lines()
        .filter_map(|line| line.split_once(' '))
        .collect();
    let (mut reader, mut texts) = (quick_xml::Reader::from_str(&xml), Vec::new());
    let mut read = || -> Result<(), Box<dyn std::error::Error>> {
        let mut text = LinkedText::default();
        loop {
            match reader.read_event()? {
                Event::Eof => return Ok(()),
                Event::End(end) if end.local_name().into_inner() == "sentence" => {
                    texts.push(std::mem::take(&mut text))
                }
                Event::Start(start)
                    if matches!(start.local_name().into_inner(), "wf" | "instance") =>
                {
                    let range = text.push(&quick_xml::escape::unescape(
                        &reader.read_text(start.name())?.xml10_content(),
                    )?);
                    let attribute = |name: &str| {
                        Some(
                            start
                                .try_get_attribute(name)
                                .ok()??
                                .normalized_value(XmlVersion::Implicit1_0)
                                .ok()?
                                .into_owned(),
                        )
                    };
                    let Some(id) = attribute("id") else { continue };
                    let gold = keys
                        .get(id.as_str())
                        .ok_or_else(|| format!("{} has no key for {id}", key_path.display()))?;
                    let candidates = wordnet.senses_of(
                        &attribute("lemma").unwrap_or_default(),
                        &attribute("pos").unwrap_or_default(),
                    );
                    text.labels.push(Label {
                        range,
                        entities: synsets(gold.split_whitespace(), wordnet)?,
                        candidates: candidates.to_vec(),
                    });
                }
                _ => {}
            }
        }
    };
    read().map_err(|cause| {
        Error::syntax(
            path,
            1 + xml
                .bytes()
                .take(reader.buffer_position() as usize)
                .filter(|&byte| byte == b'\n')
                .count(),
            cause,
        )
    })?;
    Ok(texts)
}
