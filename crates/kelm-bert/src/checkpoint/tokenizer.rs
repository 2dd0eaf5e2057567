use std::ops::Range;
use std::path::Path;

use kelm_io::ModelFiles;
use serde_json::Value;
use tokenizers::models::bpe::BPE;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::{BertNormalizer, NormalizerWrapper};
use tokenizers::pre_tokenizers::PreTokenizerWrapper;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::{AddedToken, Model as _, ModelWrapper};

use super::{Config, Family, read_settings};
use crate::network::Sequence;
use crate::{Error, Result};

/// The pieces that frame a sequence and stand for a blank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecialPieces {
    /// Opens a sequence: `[CLS]` or `<s>`.
    pub start: u32,
    /// Closes a segment: `[SEP]` or `</s>`.
    pub end: u32,
    /// The blank, if the vocabulary has one: `[MASK]` or `<mask>`.
    pub mask: Option<u32>,
}

/// Turns text into pieces. Text stays text: a `[SEP]` or `[MASK]` in it has no special meaning.
#[derive(Clone, Debug)]
pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    special: SpecialPieces,
    family: Family,
    second_segment: u32,
    /// BERT's own pipeline, under which ASCII words need no normalising beyond their case.
    plain_bert: Option<BertNormalizer>,
    /// The longest input that the tokenizer's settings allow.
    pub(crate) max_length: Option<usize>,
}

impl Tokenizer {
    /// Reads `tokenizer.json`, or else `vocab.txt`, or `vocab.json` with `merges.txt`.
    pub fn load(files: &ModelFiles, config: &Config) -> Result<Self> {
        let settings: Value = read_settings(files, "tokenizer_config.json")?;
        let (path, built) = if let Some(path) = files.optional("tokenizer.json")? {
            let built = tokenizers::Tokenizer::from_bytes(kelm_io::read_text(&path)?);
            (path, built)
        } else if config.family == Family::Roberta {
            let (path, merges) = (files.get("vocab.json")?, files.get("merges.txt")?);
            let built = byte_pairs(&path, &merges, &settings);
            (path, built)
        } else {
            let path = files.get("vocab.txt")?;
            let built = word_pieces(&kelm_io::read_text(&path)?);
            (path, built)
        };
        built
            .and_then(|inner| Self::configure(inner, &settings, config))
            .map_err(|cause| Error::damaged(&path, cause))
    }

    /// A tokenizer over the lines of a `vocab.txt`.
    pub(crate) fn from_word_pieces(list: &str, config: &Config) -> Result<Self> {
        word_pieces(list)
            .and_then(|inner| Self::configure(inner, &Value::Null, config))
            .map_err(Error::Tokenizer)
    }

    fn configure(
        mut inner: tokenizers::Tokenizer,
        settings: &Value,
        config: &Config,
    ) -> tokenizers::Result<Self> {
        inner.with_truncation(None)?.with_padding(None);
        inner.set_encode_special_tokens(true);
        let mut plain_bert = None;
        if let Some(&NormalizerWrapper::BertNormalizer(mut normalizer)) = inner.get_normalizer() {
            // As in transformers, the settings overrule tokenizer.json.
            let flag = |key: &str| settings[key].as_bool();
            normalizer.lowercase = flag("do_lower_case").unwrap_or(normalizer.lowercase);
            normalizer.strip_accents = flag("strip_accents").or(normalizer.strip_accents);
            normalizer.handle_chinese_chars =
                flag("tokenize_chinese_chars").unwrap_or(normalizer.handle_chinese_chars);
            inner.with_normalizer(Some(normalizer))?;
            let is_plain = matches!(inner.get_model(), ModelWrapper::WordPiece(_))
                && matches!(
                    inner.get_pre_tokenizer(),
                    Some(PreTokenizerWrapper::BertPreTokenizer(_))
                )
                && inner
                    .get_added_tokens_decoder()
                    .values()
                    .all(|added| added.special);
            plain_bert = is_plain.then_some(normalizer);
        }
        let find = |key: &str, usual: [&str; 2]| {
            let named = settings[key].as_str().or(settings[key]["content"].as_str());
            named
                .into_iter()
                .chain(usual)
                .find_map(|piece| inner.token_to_id(piece))
        };
        let special = SpecialPieces {
            start: find("cls_token", ["[CLS]", "<s>"]).ok_or("it has no [CLS] piece")?,
            end: find("sep_token", ["[SEP]", "</s>"]).ok_or("it has no [SEP] piece")?,
            mask: find("mask_token", ["[MASK]", "<mask>"]),
        };
        Ok(Self {
            inner,
            special,
            family: config.family,
            second_segment: u32::from(config.family == Family::Bert && config.segments > 1),
            plain_bert,
            max_length: settings["model_max_length"]
                .as_u64()
                .map(|length| length as usize),
        })
    }

    /// The pieces of a text, without special ones.
    pub fn pieces(&self, text: &str) -> Result<Vec<u32>> {
        let mut ids = Vec::with_capacity(text.len() / 4);
        match self.plain_bert {
            Some(normalizer) => self.append_words(text, normalizer.lowercase, &mut ids),
            None => self.append(text, &mut ids),
        }
        .map_err(Error::Tokenizer)?;
        Ok(ids)
    }

    fn append(&self, text: &str, ids: &mut Vec<u32>) -> tokenizers::Result<()> {
        ids.extend(self.inner.encode_fast(text, false)?.get_ids());
        Ok(())
    }

    /// The general pipeline tracks the origin of every byte, which costs a small model a tenth of
    /// its time. ASCII words go straight to the vocabulary instead.
    fn append_words(
        &self,
        text: &str,
        lowercase: bool,
        ids: &mut Vec<u32>,
    ) -> tokenizers::Result<()> {
        let model = self.inner.get_model();
        let mut word = String::new();
        for chunk in text.split([' ', '\n']) {
            if !chunk.bytes().all(|byte| byte.is_ascii_graphic()) {
                self.append(chunk, ids)?;
                continue;
            }
            let is_one_word =
                |a: &u8, b: &u8| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric();
            for letters in chunk.as_bytes().chunk_by(is_one_word) {
                word.clear();
                word.extend(letters.iter().map(|&letter| char::from(letter)));
                if lowercase {
                    word.make_ascii_lowercase();
                }
                match model.token_to_id(&word) {
                    Some(id) => ids.push(id),
                    None => ids.extend(model.tokenize(&word)?.iter().map(|piece| piece.id)),
                }
            }
        }
        Ok(())
    }

    /// The pieces of a text, each with its bytes in the text and the number of its word.
    pub fn located_pieces(&self, text: &str) -> Result<Vec<(u32, Range<usize>, u32)>> {
        let encoding = self.inner.encode(text, false).map_err(Error::Tokenizer)?;
        let places = encoding.get_offsets().iter().zip(encoding.get_word_ids());
        let pieces = encoding.get_ids().iter().zip(places);
        Ok(pieces
            .map(|(&id, (&(start, end), word))| (id, start..end, word.unwrap_or(0)))
            .collect())
    }

    /// Frames one segment, or two, with the special pieces that the model was trained on.
    pub fn sequence(&self, first: &[u32], second: Option<&[u32]>) -> Sequence {
        let SpecialPieces { start, end, .. } = self.special;
        let mut ids = [&[start], first, &[end]].concat();
        let mut segments = vec![0; ids.len()];
        if let Some(second) = second {
            if self.family == Family::Roberta {
                ids.push(end);
            }
            ids.extend(second);
            ids.push(end);
            segments.resize(ids.len(), self.second_segment);
        }
        Sequence { ids, segments }
    }

    /// Frames a text, or two unless `second` is empty, in at most `length` pieces. Also returns how
    /// many there were before any cut.
    pub(crate) fn fit(
        &self,
        first: &str,
        second: &str,
        length: usize,
    ) -> Result<(Sequence, usize)> {
        let alone = second.is_empty();
        let (mut first, mut second) = (self.pieces(first)?, self.pieces(second)?);
        let overhead = if alone { 2 } else { self.pair_overhead() };
        let (pieces, room) = (first.len() + second.len(), length - overhead);
        // The longer text gives way first, as in transformers.
        let (shorter, longer) = if first.len() > second.len() {
            (&mut second, &mut first)
        } else {
            (&mut first, &mut second)
        };
        if pieces > room {
            shorter.truncate(room / 2);
            longer.truncate(room - shorter.len());
        }
        let sequence = self.sequence(&first, (!alone).then_some(&second));
        Ok((sequence, pieces + overhead))
    }

    /// How many special pieces frame a pair. One segment takes two.
    pub fn pair_overhead(&self) -> usize {
        self.sequence(&[], Some(&[])).ids.len()
    }

    /// The framing and blank pieces.
    pub fn special(&self) -> SpecialPieces {
        self.special
    }

    /// A piece as it reads in text. BERT's word endings keep their `##`.
    pub fn text(&self, id: u32) -> Result<String> {
        let text = self.inner.decode(&[id], false).map_err(Error::Tokenizer)?;
        Ok(text.trim().to_owned())
    }

    /// The tokenizer underneath, for its vocabulary and for saving it.
    pub fn inner(&self) -> &tokenizers::Tokenizer {
        &self.inner
    }
}

fn word_pieces(list: &str) -> tokenizers::Result<tokenizers::Tokenizer> {
    let vocabulary = WordPiece::read_bytes(list.as_bytes())?;
    // transformers would lower the case of a cased model that ships no settings, and so hide a
    // third of its vocabulary from it.
    let is_capitalised = |piece: &&String| piece.starts_with(|c: char| c.is_ascii_uppercase());
    let cased = vocabulary.keys().filter(is_capitalised).count() > vocabulary.len() / 20;
    let mut tokenizer = tokenizers::Tokenizer::new(WordPiece::builder().vocab(vocabulary).build()?);
    tokenizer
        .with_normalizer(Some(BertNormalizer::new(true, true, None, !cased)))?
        .with_pre_tokenizer(Some(BertPreTokenizer))
        .with_decoder(Some(tokenizers::decoders::wordpiece::WordPiece::default()));
    mark_special(
        &mut tokenizer,
        ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
    )?;
    Ok(tokenizer)
}

fn byte_pairs(
    vocabulary: &Path,
    merges: &Path,
    settings: &Value,
) -> tokenizers::Result<tokenizers::Tokenizer> {
    let model = BPE::from_file(&vocabulary.to_string_lossy(), &merges.to_string_lossy()).build()?;
    let bytes = ByteLevel::new(settings["add_prefix_space"] == true, true, true);
    let mut tokenizer = tokenizers::Tokenizer::new(model);
    tokenizer
        .with_pre_tokenizer(Some(bytes))
        .with_post_processor(Some(bytes))
        .with_decoder(Some(bytes));
    mark_special(&mut tokenizer, ["<pad>", "<unk>", "<s>", "</s>", "<mask>"])?;
    Ok(tokenizer)
}

fn mark_special(
    tokenizer: &mut tokenizers::Tokenizer,
    pieces: [&str; 5],
) -> tokenizers::Result<()> {
    let known: Vec<AddedToken> = pieces
        .into_iter()
        .filter(|piece| tokenizer.token_to_id(piece).is_some())
        .map(|piece| AddedToken::from(piece, true))
        .collect();
    tokenizer.add_special_tokens(known).map(drop)
}
