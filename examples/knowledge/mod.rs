//! The options of every example that gives a KnowBERT its knowledge.
#![allow(dead_code, reason = "each example uses a part")]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use knowbert::{GraphBase, KnowledgeGraph, LinkedText, Source, Wikipedia, WordNet};
use rag::Corpus;

use crate::cli::{Result, read_corpus};

/// The bases besides a graph; add with `#[command(flatten)]`. Blocks take them in the order graph, wiki, WordNet.
#[derive(clap::Args)]
#[command(next_help_heading = "Knowledge")]
pub struct KnowledgeArgs {
    /// Attend to the graph's facts alone, and not also to the sentences that mention its entities
    #[arg(long)]
    facts_only: bool,
    /// A MediaWiki dump as a knowledge base for Peters' block
    #[arg(long, value_name = "INPUT")]
    pub wikipedia: Option<PathBuf>,
    /// WordNet as one: --wordnet for Debian's, or --wordnet=DIR
    #[arg(long, value_name = "DIR", require_equals = true)]
    #[allow(clippy::option_option, reason = "the flag's value is optional")]
    pub wordnet: Option<Option<PathBuf>>,
    /// Entity vectors in word2vec's format for the first base [default: computed from descriptions]
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
}

/// The bases that were read.
pub struct Bases {
    pub graph: Option<Arc<GraphBase>>,
    pub wiki: Option<(Arc<Wikipedia>, Corpus)>,
    pub wordnet: Option<Arc<WordNet>>,
    pub sources: Vec<Source>,
}

impl KnowledgeArgs {
    pub fn is_given(&self) -> bool {
        self.wikipedia.is_some() || self.wordnet.is_some()
    }

    pub fn read(&self, graph: Option<&KnowledgeGraph>) -> Result<Bases> {
        let graph = graph
            .map(if self.facts_only {
                GraphBase::of_facts
            } else {
                GraphBase::new
            })
            .transpose()?
            .map(Arc::new);
        let wiki = self
            .wikipedia
            .as_deref()
            .map(|input| read_corpus([input]))
            .transpose()?;
        let wiki = wiki
            .map(|pages| Wikipedia::new(&pages.documents).map(|wiki| (Arc::new(wiki), pages)))
            .transpose()?;
        let wordnet = self
            .wordnet
            .as_ref()
            .map(|folder| WordNet::read(folder.as_deref()))
            .transpose()?
            .map(Arc::new);
        let mut sources = Vec::from_iter(graph.clone().map(|base| Source::new(base)));
        sources.extend(wiki.as_ref().map(|(base, _)| Source::new(base.clone())));
        sources.extend(wordnet.clone().map(|base| Source::new(base)));
        let first = sources
            .first_mut()
            .ok_or_else(|| anyhow::anyhow!("a KnowBERT needs knowledge; give --graph FILE"))?;
        first.vectors.clone_from(&self.vectors);
        Ok(Bases {
            graph,
            wiki,
            wordnet,
            sources,
        })
    }
}

/// Links to a wiki: those of pages, or of a file in the AIDA-CoNLL format.
pub fn read_links(path: &Path, wiki: &Wikipedia) -> Result<Vec<LinkedText>> {
    Ok(match kelm_io::extension(path).as_str() {
        "tsv" | "conll" | "txt" => LinkedText::read_aida(path, wiki)?,
        _ => LinkedText::from_links(&read_corpus([path])?.documents, wiki),
    })
}
