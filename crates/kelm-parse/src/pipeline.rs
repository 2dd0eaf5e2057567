//! Loads the components and runs them in order.

use crate::dependencies::{self, DependencyParser, Link, Parse};
use crate::doc::{Annotation, Bytes};
use crate::entities::{self, Recogniser};
use crate::features::Features;
use crate::lemmatizer::{BaseForms, Lemma, Lemmatizer};
use crate::network::{Cpu, Encoder, Linear, Recent, WIDTH};
use crate::pool::Pool;
use crate::ruler::Ruler;
use crate::stored::{Checked, Folder, Layers};
use crate::tokenizer::{Tokenized, Tokenizer};
use crate::{Doc, Morph, Pos, Result, Tag, tree};

pub struct Pipeline {
    pub name: String,
    rules: Rules,
    syntax: Syntax,
    names: Names,
    recent: Pool<Recent>,
}

/// The components without weights.
struct Rules {
    tokenizer: Tokenizer,
    features: Features,
    ruler: Ruler,
    lemmatizer: Lemmatizer,
    /// For each of the ruler's morphs.
    base_forms: Vec<BaseForms>,
}

/// The tagger and the parser, which share an encoder of all six features.
struct Syntax {
    encoder: Encoder<{ 6 * WIDTH }>,
    tags: Vec<Tag>,
    parser: DependencyParser,
}

/// The entity recogniser, which has its own encoder of four features.
struct Names {
    encoder: Encoder<{ 4 * WIDTH }>,
    recogniser: Recogniser,
}

impl Rules {
    fn load(folder: &Folder) -> Result<Self> {
        let ruler = folder.packed("attribute_ruler/patterns", Ruler::read)?;
        Ok(Self {
            tokenizer: folder.packed("tokenizer", Tokenizer::read)?,
            features: folder.packed("vocab/lookups.bin", Features::read)?,
            lemmatizer: folder.packed("lemmatizer/lookups/lookups.bin", Lemmatizer::read)?,
            base_forms: ruler
                .morphs
                .iter()
                .map(|morph| BaseForms::of(Morph(morph)))
                .collect(),
            ruler,
        })
    }
}

fn weights<T>(folder: &Folder, file: &str, read: impl FnOnce(&Layers) -> Checked<T>) -> Result<T> {
    folder.packed(file, |model| read(&Layers::new(model)?))
}

impl Syntax {
    fn load(folder: &Folder, cpu: Cpu) -> Result<Self> {
        let tags: Vec<Tag> = folder.json("tagger/cfg", |config| {
            let labels = config["labels"]
                .as_array()
                .filter(|labels| labels.len() == Tag::ALL.len());
            let tags = labels.and_then(|labels| {
                labels
                    .iter()
                    .map(|label| Tag::from_name(label.as_str()?))
                    .collect()
            });
            Ok(tags.ok_or("its labels are not the English tags")?)
        })?;
        let tagger = weights(folder, "tagger/model", |layers| {
            Linear::read(cpu, layers, "softmax", 0, tags.len())
        })?;
        let moves = folder.packed("parser/moves", dependencies::Move::read_all)?;
        let (projection, parser) = weights(folder, "parser/model", |layers| {
            Ok((
                Linear::projection(cpu, layers)?,
                DependencyParser::read(cpu, layers, moves)?,
            ))
        })?;
        let encoder = weights(folder, "tok2vec/model", |layers| {
            Encoder::read(cpu, layers, projection, Some(tagger))
        })?;
        Ok(Self {
            encoder,
            tags,
            parser,
        })
    }
}

impl Names {
    fn load(folder: &Folder, cpu: Cpu) -> Result<Self> {
        let moves = folder.packed("ner/moves", entities::Move::read_all)?;
        weights(folder, "ner/model", |layers| {
            Ok(Self {
                encoder: Encoder::read(cpu, layers, Linear::projection(cpu, layers)?, None)?,
                recogniser: Recogniser::read(cpu, layers, moves)?,
            })
        })
    }
}

impl Pipeline {
    pub fn load(folder: &Folder, cpu: Cpu) -> Result<Self> {
        let (rules, (syntax, names)) = rayon::join(
            || Rules::load(folder),
            || rayon::join(|| Syntax::load(folder, cpu), || Names::load(folder, cpu)),
        );
        Ok(Self {
            name: folder.name().to_owned(),
            rules: rules?,
            syntax: syntax?,
            names: names?,
            recent: Pool::default(),
        })
    }

    /// Parses texts that share passes over the weights. Each must be within the size limit.
    pub fn run(&self, texts: &[&str], find_entities: bool) -> Vec<Doc> {
        let Rules {
            tokenizer,
            features,
            ..
        } = &self.rules;
        let tokenized: Vec<_> = texts.iter().map(|text| tokenizer.tokenize(text)).collect();
        self.recent.with(|recent| {
            let mut parses: Vec<_> = tokenized
                .iter()
                .map(|doc| (Vec::new(), Parse::new(doc.words.len())))
                .collect();
            self.syntax.encoder.stream(features, &tokenized, |encoded| {
                let (tags, parse) = &mut parses[encoded.segment.doc];
                if encoded.segment.tokens.start == 0 {
                    recent.start_document();
                }
                tags.extend(
                    encoded
                        .classes
                        .iter()
                        .map(|&class| self.syntax.tags[usize::from(class)]),
                );
                self.syntax.parser.advance(parse, &encoded.hidden, recent);
            });
            let parsed = tokenized.iter().zip(parses);
            let mut docs: Vec<_> = parsed
                .map(|(doc, (tags, parse))| self.assemble(doc, &tags, parse.links))
                .collect();
            if find_entities {
                let mut open = None;
                self.names.encoder.stream(features, &tokenized, |encoded| {
                    if encoded.segment.tokens.start == 0 {
                        recent.start_document();
                    }
                    self.names.recogniser.advance(
                        &mut docs[encoded.segment.doc],
                        &mut open,
                        &encoded.hidden,
                        recent,
                    );
                });
            }
            recent.release();
            docs
        })
    }

    fn assemble(&self, doc: &Tokenized, tags: &[Tag], mut links: Vec<Link>) -> Doc {
        tree::restore_crossing_arcs(&mut links, |token| doc.words[token].is_space);
        let children = tree::children(&links);
        let mut strings = String::with_capacity(doc.text.len() + doc.text.len() / 4);
        strings.push_str(doc.text);
        let annotate = |(index, link): (usize, Link)| {
            let word = doc.words[index];
            Annotation {
                text: word.bytes,
                lower: lower_case(doc.text, word.bytes, &mut strings),
                lemma: word.bytes,
                head: link.head,
                left_edge: index as u32,
                right_edge: index as u32,
                tag: tags[index],
                pos: Pos::X,
                dep: link.label.dep,
                entity: None,
                morph: 0,
                is_space: word.is_space,
            }
        };
        let mut tokens: Vec<_> = links.into_iter().enumerate().map(annotate).collect();
        tree::set_edges(&mut tokens, &children);
        let mut doc = Doc {
            strings,
            text_len: doc.text.len(),
            sentence_starts: tree::sentence_starts(&tokens),
            tokens,
            children,
            entities: Vec::new(),
            morphs: self.rules.ruler.morphs.clone(),
        };
        self.apply_rules(&mut doc);
        doc
    }

    fn apply_rules(&self, doc: &mut Doc) {
        let Rules {
            ruler,
            lemmatizer,
            base_forms,
            ..
        } = &self.rules;
        for (index, set) in ruler.attributes(doc).into_iter().enumerate() {
            let token = &mut doc.tokens[index];
            token.tag = set.tag.unwrap_or(token.tag);
            token.dep = set.dep.unwrap_or(token.dep);
            token.pos = set.pos.unwrap_or(token.pos);
            token.morph = set.morph.unwrap_or(token.morph);
            let Annotation {
                text, lower, morph, ..
            } = *token;
            let lemma = match set.lemma {
                Some(lemma) => Lemma::Other(ruler.lemma(lemma).into()),
                None => lemmatizer.lemma(doc.token(index), base_forms[usize::from(morph)]),
            };
            doc.tokens[index].lemma = match lemma {
                Lemma::AsWritten => text,
                Lemma::LowerCase => lower,
                Lemma::Other(lemma) if doc.strings[lower.range()].starts_with(&*lemma) => Bytes {
                    start: lower.start,
                    end: lower.start + lemma.len() as u32,
                },
                Lemma::Other(lemma) => append(&mut doc.strings, &lemma),
            };
        }
    }
}

/// Where the lower-case form of a word is: in the text, or else newly added to `strings`.
fn lower_case(text: &str, bytes: Bytes, strings: &mut String) -> Bytes {
    let word = &text[bytes.range()];
    if !word.is_ascii() {
        append(strings, &word.to_lowercase())
    } else if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        let copy = append(strings, word);
        strings[copy.range()].make_ascii_lowercase();
        copy
    } else {
        bytes
    }
}

fn append(strings: &mut String, text: &str) -> Bytes {
    strings.push_str(text);
    (strings.len() - text.len()..strings.len()).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stored::default_model;

    #[test]
    fn every_instruction_set_gives_the_same_parse() {
        let folder = Folder::open(&default_model()).unwrap();
        let texts: Vec<String> =
            serde_json::from_str(include_str!("../tests/data/texts.json")).unwrap();
        let text = texts.join(" ");
        let parse = |cpu| Pipeline::load(&folder, cpu).unwrap().run(&[&text], true);
        let expected = parse(Cpu::best());
        for cpu in Cpu::all() {
            assert!(parse(cpu) == expected, "{cpu:?}");
        }
    }
}
