//! Words and sentences, without a model.

use std::cell::RefCell;
use std::ops::Range;

use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, Stemmer, StopWordFilter, TextAnalyzer, Token,
};

use crate::words::Words;

/// Lower case, no accents, no stop words, English stems: what the lexical index stores.
pub(crate) fn analyzer() -> TextAnalyzer {
    TextAnalyzer::builder(Words::default())
        .filter(LowerCaser)
        .filter(AsciiFoldingFilter)
        .filter(
            StopWordFilter::new(Language::English).unwrap_or_else(|| StopWordFilter::remove([])),
        )
        .filter(Stemmer::new(Language::English))
        .build()
}

/// Calls `visit` with each index term of `text`, in order.
pub(crate) fn for_each_term(text: &str, mut visit: impl FnMut(&Token)) {
    thread_local!(static ANALYZER: RefCell<TextAnalyzer> = RefCell::new(analyzer()));
    ANALYZER.with_borrow_mut(|analyzer| analyzer.token_stream(text).process(&mut visit));
}

/// The index terms of `text`, in order.
pub(crate) fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for_each_term(text, |token| terms.push(token.text.clone()));
    terms
}

/// The sentences of a paragraph, without a parser.
pub(crate) fn sentences(paragraph: &str) -> impl Iterator<Item = Range<usize>> + use<> {
    metrics::split_sentences(paragraph).into_iter()
}

/// `id, heading, page 3`.
pub(crate) fn citation(doc: &str, location: &kg_build::Location) -> String {
    let page = location.page.map(|page| format!("page {page}"));
    [Some(doc), location.heading.as_deref(), page.as_deref()]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ")
}

/// `Title, heading: text`.
pub(crate) fn titled(title: Option<&str>, heading: Option<&str>, text: &str) -> String {
    match (title, heading.filter(|&heading| Some(heading) != title)) {
        (Some(title), Some(heading)) => format!("{title}, {heading}: {text}"),
        (Some(label), None) | (None, Some(label)) => format!("{label}: {text}"),
        (None, None) => text.to_owned(),
    }
}
