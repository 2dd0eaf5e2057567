//! The options of every example that retrieves: which documents, and how to search them.
#![allow(dead_code, reason = "each example uses a part")]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::bail;
use rag::{
    Expanded, Filter, GraphBuilder, Index, KnowledgeGraph, Models, Query, Retriever, Strategy,
    TermExpander,
};
use serde_json::Value;

use crate::cli::{self, Result, Stopwatch};

/// Add with `#[command(flatten)]`.
#[derive(clap::Args)]
pub struct SourceArgs {
    /// A file or folder of documents; give it again for more
    #[arg(long, value_name = "INPUT")]
    pub corpus: Vec<PathBuf>,
    /// A graph saved by build_graph, or a file of your own triples
    #[arg(long, value_name = "FILE", conflicts_with = "corpus")]
    pub graph: Option<PathBuf>,
    /// Keep the index in this folder, and bring it up to date with --corpus or --graph
    #[arg(long, value_name = "DIR")]
    pub index: Option<PathBuf>,
    /// Keep it in PostgreSQL instead: postgres://USER@HOST/DATABASE, with any password in PGPASSWORD
    #[arg(long, value_name = "URL", conflicts_with = "index")]
    pub database: Option<String>,
    /// The index's schema in that database
    #[arg(
        long,
        value_name = "NAME",
        default_value = "kelm",
        requires = "database"
    )]
    pub schema: String,
    /// default, lexical, dense, fusion, rerank, graph or subject
    #[arg(long, value_name = "NAME", default_value_t)]
    pub retriever: Strategy,
    /// Use only documents whose metadata passes: field=value, or with !=, >= or <=; give it again for more
    #[arg(long, value_name = "CONDITION")]
    pub filter: Vec<Filter>,
    /// Pairs of a term and a related term, to widen queries with
    #[arg(long, value_name = "FILE")]
    pub expand: Option<PathBuf>,
    /// The embedding model, by hub name or folder
    #[arg(long, value_name = "NAME_OR_FOLDER", default_value_t = Models::default().embedder)]
    pub embedder: String,
    /// The cross-encoder, by hub name or folder
    #[arg(long, value_name = "NAME_OR_FOLDER", default_value_t = Models::default().reranker)]
    pub reranker: String,
}

impl SourceArgs {
    /// Whether any documents were named.
    pub fn is_given(&self) -> bool {
        !self.corpus.is_empty() || self.graph.is_some() || self.is_kept()
    }

    /// The models to use, on the device and in the precision of `options`.
    pub fn models(&self, options: kelm_bert::Options) -> Models {
        let mut models = Models::default();
        (models.embedder, models.reranker) = (self.embedder.clone(), self.reranker.clone());
        (models.options, models.progress) = (options, cli::progress());
        models
    }

    /// A query under the conditions of `--filter`.
    pub fn query(&self, text: &str) -> Query {
        Query::new(text).with_filter(Filter::All(self.filter.clone()))
    }

    /// Reads and indexes the documents, and builds the retriever.
    pub fn open(&self, models: &Models, stopwatch: &mut Stopwatch) -> Result<Arc<dyn Retriever>> {
        Ok(self.open_with_index(models, stopwatch)?.0)
    }

    /// The same, and the index.
    pub fn open_with_index(
        &self,
        models: &Models,
        stopwatch: &mut Stopwatch,
    ) -> Result<(Arc<dyn Retriever>, Index)> {
        let expander = self.expand.as_ref().map(TermExpander::read).transpose()?;
        let index = self.index(models, stopwatch)?;
        let retriever = models.retriever(&index, self.retriever)?;
        Ok(match expander {
            Some(expander) => (Arc::new(Expanded::new(retriever, expander)), index),
            None => (retriever, index),
        })
    }

    /// The graph of the documents that pass the filter. That of `index` serves, if it has one.
    pub fn graph(&self, index: Option<&Index>) -> Result<Option<Arc<KnowledgeGraph>>> {
        let graph = match (index.filter(|_| self.has_graph()), &self.graph) {
            (Some(index), _) => index.graph(),
            (None, Some(file)) => Arc::new(KnowledgeGraph::load(file)?),
            (None, None) if self.corpus.is_empty() => return Ok(None),
            (None, None) => Arc::new(
                GraphBuilder::english()?.build(&cli::read_corpus(&self.corpus)?.documents)?,
            ),
        };
        let filter = Filter::All(self.filter.clone());
        Ok(Some(match self.filter.is_empty() {
            true => graph,
            false => Arc::new(graph.select(|record| filter.accepts(&record.document.metadata))),
        }))
    }

    fn is_kept(&self) -> bool {
        self.index.is_some() || self.database.is_some()
    }

    /// A kept index has every part, so that it serves any retriever later.
    fn has_graph(&self) -> bool {
        self.is_kept() || self.retriever.uses_graph()
    }

    fn index(&self, models: &Models, stopwatch: &mut Stopwatch) -> Result<Index> {
        let has_input = !self.corpus.is_empty() || self.graph.is_some();
        if !has_input
            && self.database.is_none()
            && !self.index.as_ref().is_some_and(|folder| folder.is_dir())
        {
            bail!(
                "there are no documents; give --corpus INPUT, --graph FILE or the --index DIR of an earlier run"
            );
        }
        let corpus = (!self.corpus.is_empty())
            .then(|| cli::read_corpus(&self.corpus))
            .transpose()?;
        let graph = self.graph.as_ref().map(KnowledgeGraph::load).transpose()?;
        stopwatch.lap(
            "read",
            corpus.as_ref().map_or(0, |corpus| corpus.documents.len()),
        );

        let mut builder = Index::builder().with_progress(models.progress.clone());
        if self.has_graph() {
            builder = builder.with_graph(GraphBuilder::english()?);
        }
        if self.is_kept() || self.retriever.uses_vectors() {
            builder = builder.with_embedder(models.load(&models.embedder)?);
        }
        let index = match (&self.index, &self.database) {
            (Some(folder), _) => builder.open(folder)?,
            (None, Some(url)) => builder.connect(url, &self.schema)?,
            (None, None) => builder.in_memory()?,
        };
        stopwatch.lap("open", index.passage_count());
        let changes = corpus
            .map(|corpus| index.sync(&corpus.documents))
            .or_else(|| graph.map(|graph| index.sync_graph(&graph)));
        if let Some(changes) = changes.transpose()?.filter(|_| self.is_kept()) {
            eprintln!("index: {changes}");
        }
        if index.document_count() == 0 {
            bail!("the index is empty; give --corpus INPUT or --graph FILE with some documents");
        }
        stopwatch.lap("index", index.passage_count());
        Ok(index)
    }
}

/// One row of a file of questions or queries.
#[derive(serde::Deserialize)]
struct Row {
    #[serde(alias = "ID", alias = "Id")]
    id: Option<Value>,
    _id: Option<Value>,
    #[serde(alias = "Text", alias = "TEXT")]
    text: String,
}

/// The id and text of each row, each passed by `check`. A row without an id gets its line number.
pub fn read_questions(
    path: &Path,
    check: impl Fn(&str) -> Result<()>,
) -> Result<Vec<(Value, String)>> {
    let mut questions = Vec::new();
    for row in kelm_io::json_lines::<Row>(path)? {
        let (line, row) = row?;
        if let Err(error) = check(&row.text) {
            bail!("{}, line {line}: {error}", path.display());
        }
        questions.push((
            row.id
                .or(row._id)
                .unwrap_or_else(|| line.to_string().into()),
            row.text,
        ));
    }
    if questions.is_empty() {
        bail!(
            "{} is empty; write one JSON object a line, with id and text",
            path.display()
        );
    }
    Ok(questions)
}
