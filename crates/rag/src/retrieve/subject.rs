use std::sync::Arc;

use kg_build::{Entity, GraphBuilder, KnowledgeGraph};

use crate::index::Snapshot;
use crate::{Error, Explanation, Hit, Index, Query, Result, Retriever};

/// The retrieval of Ambati and Chhadia: find the query's grammatical subject and return its facts.
///
/// Each hit is one fact in its source sentence, the most confident first. The rest of the query
/// plays no part, so this is a baseline; pair it with
/// [`GroundOptions::appended_facts`](crate::GroundOptions::appended_facts).
#[derive(Clone)]
pub struct SubjectRetriever {
    index: Index,
    builder: Arc<GraphBuilder>,
}

impl SubjectRetriever {
    /// Searches the graph of `index`.
    pub fn new(index: &Index) -> Result<Self> {
        let builder = index.graph_builder().ok_or(Error::NO_GRAPH)?;
        Ok(Self {
            index: index.clone(),
            builder: Arc::clone(builder),
        })
    }

    fn subject<'g>(&self, graph: &'g KnowledgeGraph, text: &str) -> Result<Option<Entity<'g>>> {
        let doc = self
            .builder
            .parser()
            .parse(text)
            .map_err(kg_build::Error::from)?;
        let subjects = || {
            doc.tokens()
                .filter(|token| token.dep().as_str().starts_with("nsubj"))
        };
        let Some(subject) = subjects()
            .find(|token| token.head().dep().as_str() == "ROOT")
            .or_else(|| subjects().next())
        else {
            return Ok(None);
        };
        let start = subject.left_edge().range().start;
        let phrase = &text[start..subject.right_edge().range().end];
        let head = subject.range().start - start;
        let named = graph.mentions_in(phrase);
        let at_head = named
            .iter()
            .find(|found| found.range.contains(&head))
            .or(named.first());
        Ok(graph.find(phrase).or(at_head.map(|found| found.entity)))
    }

    fn answer(&self, snapshot: &Snapshot, query: &Query) -> Result<Vec<Hit>> {
        query.check()?;
        let Some(subject) = self.subject(&snapshot.graph, &query.text)? else {
            return Ok(Vec::new());
        };
        let mut hits = Vec::new();
        for fact in snapshot.graph.facts_of(subject.id()) {
            let mut sources = fact.sources();
            let Some(source) =
                sources.find(|source| query.filter.accepts(&source.document().metadata))
            else {
                continue;
            };
            let Some(document) = snapshot.find_document(&source.document().id) else {
                continue;
            };
            let mut passage = snapshot.entries[document as usize].excerpt(source.range());
            let words = source.statement().wording.sentence();
            passage.facts.retain(|stated| stated.text == words);
            hits.push(Hit::new(
                passage,
                Explanation::new(
                    format!("confidence of: {words}"),
                    source.statement().confidence,
                ),
            ));
        }
        Ok(super::hit::best(hits, query))
    }
}

impl Retriever for SubjectRetriever {
    fn retrieve(&self, queries: &[Query]) -> Result<Vec<Vec<Hit>>> {
        let snapshot = self.index.snapshot();
        queries
            .iter()
            .map(|query| self.answer(&snapshot, query))
            .collect()
    }
}
