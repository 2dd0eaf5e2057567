//! From documents to records and graphs.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use kelm_corpus::Document;
use kelm_io::Progress;
use kelm_parse::Parser;
use rayon::prelude::*;
use svo_extract::{ClauseExtractor, Extractor, Triple};

use crate::analysis::{Analysis, Passage};
use crate::{DocumentRecord, Error, KnowledgeGraph, Result};

/// Passages of one document that are parsed side by side before their parses are dropped.
const PASSAGES_AT_ONCE: usize = 64;

/// Reads documents into [`DocumentRecord`]s and builds graphs from them.
pub struct GraphBuilder {
    parser: Parser,
    extractor: Box<dyn Extractor>,
    min_confidence: f32,
    progress: Progress,
}

impl GraphBuilder {
    /// A builder with the English parser and the clause extractor.
    pub fn english() -> Result<Self> {
        Ok(Self::new(Parser::english()?, ClauseExtractor::default()))
    }

    /// A builder with this parser and extractor.
    pub fn new(parser: Parser, extractor: impl Extractor + 'static) -> Self {
        Self {
            parser,
            extractor: Box::new(extractor),
            min_confidence: Triple::RELIABLE,
            progress: Progress::default(),
        }
    }

    /// Keeps statements from this confidence up; [`Triple::RELIABLE`] by default.
    ///
    /// A lower value also keeps those that lean on their context, such as "this process takes years".
    #[must_use]
    pub fn with_min_confidence(self, min_confidence: f32) -> Self {
        Self {
            min_confidence,
            ..self
        }
    }

    /// Reports the bytes that [`build`](Self::build) has analysed, and lets the callback cancel it.
    #[must_use]
    pub fn with_progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// The parser.
    pub fn parser(&self) -> &Parser {
        &self.parser
    }

    /// The graph of these documents, which are analysed in parallel.
    pub fn build(&self, documents: &[Document]) -> Result<KnowledgeGraph> {
        if documents
            .iter()
            .all(|document| document.text.trim().is_empty())
        {
            return Err(Error::NoText);
        }
        KnowledgeGraph::from_records(self.analyse_all(documents, &self.progress)?)
    }

    /// The record of one document. It depends on no other document.
    pub fn analyse(&self, document: &Document) -> Result<DocumentRecord> {
        self.analyse_watched(document, &|_| Ok(()))
    }

    /// The records of many documents, in their order. Progress counts bytes.
    pub fn analyse_all(
        &self,
        documents: &[Document],
        progress: &Progress,
    ) -> Result<Vec<DocumentRecord>> {
        let total = documents
            .iter()
            .map(|document| document.text.len() as u64)
            .sum();
        let done = AtomicU64::new(0);
        let advance = |bytes: usize| {
            let done = done.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64;
            Ok(progress.report("extracting facts", done, Some(total))?)
        };
        documents
            .par_iter()
            .map(|document| self.analyse_watched(document, &advance))
            .collect()
    }

    fn analyse_watched(
        &self,
        document: &Document,
        advance: &(dyn Fn(usize) -> Result<()> + Sync),
    ) -> Result<DocumentRecord> {
        let passages = Passage::all_of(document);
        let mut analysis = Analysis::new(document, &passages, self.min_confidence);
        let mut reported = 0;
        for batch in passages.chunks(PASSAGES_AT_ONCE) {
            let parses = self.parser.parse_all(batch)?;
            let triples: Vec<_> = parses
                .par_iter()
                .map(|parse| self.extractor.extract(parse))
                .collect();
            for ((passage, parse), triples) in batch.iter().zip(&parses).zip(triples) {
                analysis.read(passage, parse, triples);
            }
            let end = batch.last().map_or(reported, Passage::end);
            advance(end - std::mem::replace(&mut reported, end))?;
        }
        if reported < document.text.len() {
            advance(document.text.len() - reported)?;
        }
        Ok(analysis.finish())
    }
}

impl fmt::Debug for GraphBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GraphBuilder")
            .field("min_confidence", &self.min_confidence)
            .finish_non_exhaustive()
    }
}
