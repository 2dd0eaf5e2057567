//! The seam between a parsed document and whatever stores its statements.

use std::sync::Arc;

use kelm_parse::Doc;

use crate::Triple;

/// Finds the statements of a parsed document.
pub trait Extractor: Send + Sync {
    /// The document's triples, sentence by sentence. The same document gives the same list.
    fn extract(&self, doc: &Doc) -> Vec<Triple>;
}

impl<E: Extractor + ?Sized> Extractor for &E {
    fn extract(&self, doc: &Doc) -> Vec<Triple> {
        (**self).extract(doc)
    }
}

impl<E: Extractor + ?Sized> Extractor for Box<E> {
    fn extract(&self, doc: &Doc) -> Vec<Triple> {
        (**self).extract(doc)
    }
}

impl<E: Extractor + ?Sized> Extractor for Arc<E> {
    fn extract(&self, doc: &Doc) -> Vec<Triple> {
        (**self).extract(doc)
    }
}
