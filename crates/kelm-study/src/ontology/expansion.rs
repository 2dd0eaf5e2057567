//! Does widening a query with an alignment's terms find better documents?

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use kelm_lm::Model;
use onto_align::{DefaultMatcher, MatchOptions, Matcher, Relation, SubsumptionFinder, TermPair};
use rag::{ExpandOptions, Models, Query, QueryExpander, Retriever, Strategy, TermExpander};
use serde::Deserialize;
use serde_json::{Value, json};

use super::answers::{Answered, Answering};
use super::{JudgedCorpus, JudgedQuery, OntologyStudy};
use crate::error::distinct;
use crate::stages::{Stages, fingerprint};
use crate::{Error, Result};

pub(super) const DENSE: &str = "Dense";
pub(super) const BROADER: &str = "Dense, broader terms appended";
pub(super) const NARROWER: &str = "Dense, narrower terms appended";
pub(super) const DENSE_WEIGHTED: &str = "Dense, weighted expansion";
pub(super) const DEFAULT: &str = "Default retriever";
pub(super) const DEFAULT_WEIGHTED: &str = "Default retriever, weighted expansion";
pub(super) const BUILT_IN: &str = "the built-in generator";
pub(super) const DEPTH: usize = 10;

/// A retriever, with or without an expander.
pub(super) struct Method {
    pub name: String,
    /// The method that it is compared with.
    pub baseline: String,
    pub retriever: Arc<dyn Retriever>,
    /// Names the retriever in the key of a stage; a user's own has none.
    pub strategy: Option<Strategy>,
    pub expander: Option<TermExpander>,
}

/// What one method made of each query.
pub(super) struct Ranked {
    pub name: String,
    pub baseline: String,
    pub added: Vec<Vec<String>>,
    pub documents: Vec<Vec<String>>,
}

/// What one generator made of each query under each method, and last of the sample question.
pub(super) struct Generated {
    pub generator: String,
    pub methods: Vec<(String, Vec<Answered>)>,
}

pub(super) struct Expansion<'a> {
    pub corpus: &'a JudgedCorpus,
    /// The pairs of terms: equivalent, broader and narrower.
    pub pairs: [usize; 3],
    pub ranked: Vec<Ranked>,
    pub generated: Vec<Generated>,
}

#[derive(Deserialize)]
struct GivenHit {
    doc: Value,
}

impl Method {
    pub fn query(&self, text: &str) -> Result<Query> {
        let query = Query::new(text.trim());
        Ok(self
            .expander
            .as_ref()
            .map(|expander| expander.expand(&query))
            .transpose()?
            .unwrap_or(query))
    }
}

/// The terms that expansion added to `text`.
pub(super) fn added(text: &str, query: &Query) -> Vec<String> {
    let appended = query
        .text
        .strip_prefix(text.trim())
        .map(str::trim)
        .filter(|rest| !rest.is_empty());
    appended
        .into_iter()
        .chain(
            query
                .expansions
                .iter()
                .map(|expansion| expansion.text.as_str()),
        )
        .map(str::to_owned)
        .collect()
}

pub(super) fn compare<'a>(
    study: &OntologyStudy,
    corpus: &'a JudgedCorpus,
    stages: &Stages,
) -> Result<Expansion<'a>> {
    check(corpus)?;
    Query::new(&study.settings.sample_question).check()?;
    let given = study.predictions.iter().map(|(name, file)| {
        let rows: Vec<Vec<GivenHit>> = crate::rows::read_field(
            file,
            "hits",
            corpus.queries.iter().map(|query| query.id.as_str()),
        )?;
        let documents = rows
            .iter()
            .map(|hits| {
                hits.iter()
                    .filter_map(|hit| crate::rows::text_of(&hit.doc))
                    .collect()
            })
            .collect();
        Ok(Ranked {
            name: name.clone(),
            baseline: DEFAULT.into(),
            added: vec![Vec::new(); rows.len()],
            documents,
        })
    });
    let given: Vec<Ranked> = given.collect::<Result<_>>()?;
    let models = study.models.unloaded();
    let pairs = term_pairs(study, &models)?;
    let identities = [
        models.load(&models.embedder)?,
        models.load(&models.reranker)?,
    ]
    .map(|model| model.identity().to_owned());
    let key = json!([fingerprint(&corpus.documents), identities, models.options]);
    let indexed = stages.run("indexing", key, |folder| {
        Ok(models
            .index()?
            .open(folder)?
            .sync(&corpus.documents)
            .map(drop)?)
    })?;
    let methods = methods(
        study,
        &models,
        &models.index()?.open(&indexed.folder)?,
        &pairs,
    )?;
    distinct(
        methods
            .iter()
            .map(|method| method.name.as_str())
            .chain(given.iter().map(|ranked| ranked.name.as_str())),
    )?;

    let mut ranked = methods
        .iter()
        .map(|method| rank(method, &corpus.queries, indexed.key(), stages))
        .collect::<Result<Vec<_>>>()?;
    ranked.extend(given);
    let answering = Answering::new(study, &models, stages, indexed.key())?;
    let mut generated = Vec::new();
    if let Some((name, generator)) = &study.chat {
        // A chat model is slow, so it gets the paper's retriever alone.
        let dense = methods
            .iter()
            .filter(|method| method.strategy == Some(Strategy::Dense));
        generated.push(answering.all(name, generator.clone(), dense, &corpus.queries)?);
    }
    let standard = methods.iter().filter(|method| method.strategy.is_some());
    generated.insert(
        0,
        answering.all(
            BUILT_IN,
            Arc::new(models.extractive()?),
            standard,
            &corpus.queries,
        )?,
    );
    let count = |relation| {
        pairs
            .iter()
            .filter(|pair| pair.relation == relation)
            .count()
    };
    Ok(Expansion {
        corpus,
        pairs: [Relation::Equivalent, Relation::Broader, Relation::Narrower].map(count),
        ranked,
        generated,
    })
}

fn check(corpus: &JudgedCorpus) -> Result<()> {
    distinct(corpus.queries.iter().map(|query| query.id.as_str()))?;
    let ids: HashSet<&str> = corpus
        .documents
        .iter()
        .map(|document| document.id.as_str())
        .collect();
    let is_answered = |query: &&JudgedQuery| {
        let mut grades = corpus.qrels.grades(&query.id).into_iter().flatten();
        grades.any(|(document, &grade)| grade > 0 && ids.contains(document.as_str()))
    };
    match corpus.queries.iter().filter(is_answered).count() {
        count @ 0..2 => Err(Error::Invalid(format!(
            "{count} queries have a relevant document in the corpus, and the study needs 2; check that the judgments use the ids of these queries and documents"
        ))),
        _ => Ok(()),
    }
}

fn term_pairs(study: &OntologyStudy, models: &Models) -> Result<Vec<TermPair>> {
    let [source, target] = &study.ontologies;
    let matcher = DefaultMatcher::new(MatchOptions::default())?
        .with_embedder(models.load(&models.embedder)?)
        .with_progress(models.progress.clone());
    let mut alignment = matcher.align(source, target)?;
    SubsumptionFinder::new(&matcher).extend(&mut alignment, source, target)?;
    alignment
        .mappings
        .extend(alignment.inferred_subsumptions(source, target));
    Ok(alignment.term_pairs(source, target))
}

fn methods(
    study: &OntologyStudy,
    models: &Models,
    index: &rag::Index,
    pairs: &[TermPair],
) -> Result<Vec<Method>> {
    let appended = |relation| {
        let pairs = pairs
            .iter()
            .filter(|pair| pair.relation == relation)
            .map(|pair| (&pair.term, &pair.related));
        TermExpander::new(pairs).with_options(ExpandOptions {
            append: true,
            ..ExpandOptions::default()
        })
    };
    let mut weighted = TermExpander::default();
    pairs
        .iter()
        .for_each(|pair| weighted.add(&pair.term, &pair.related, pair.weight));
    let standard = [
        (DENSE, DENSE, Strategy::Dense, None),
        (
            BROADER,
            DENSE,
            Strategy::Dense,
            Some(appended(Relation::Broader)?),
        ),
        (
            NARROWER,
            DENSE,
            Strategy::Dense,
            Some(appended(Relation::Narrower)?),
        ),
        (
            DENSE_WEIGHTED,
            DENSE,
            Strategy::Dense,
            Some(weighted.clone()),
        ),
        (DEFAULT, DENSE, Strategy::Default, None),
        (
            DEFAULT_WEIGHTED,
            DEFAULT,
            Strategy::Default,
            Some(weighted.clone()),
        ),
    ];
    let mut methods = Vec::new();
    for (name, baseline, strategy, expander) in standard {
        methods.push(Method {
            name: name.into(),
            baseline: baseline.into(),
            retriever: models.retriever(index, strategy)?,
            strategy: Some(strategy),
            expander,
        });
    }
    for (name, own) in &study.retrievers {
        let retriever = own(index)?;
        let widened = (
            format!("{name}, weighted expansion"),
            name.as_str(),
            Some(weighted.clone()),
        );
        for (name, baseline, expander) in [(name.clone(), DEFAULT, None), widened] {
            methods.push(Method {
                name,
                baseline: baseline.into(),
                retriever: retriever.clone(),
                strategy: None,
                expander,
            });
        }
    }
    Ok(methods)
}

fn rank(method: &Method, asked: &[JudgedQuery], index: Value, stages: &Stages) -> Result<Ranked> {
    let queries: Vec<Query> = asked
        .iter()
        .map(|query| Ok(method.query(&query.text)?.with_top(DEPTH).by_document()))
        .collect::<Result<_>>()?;
    let search = |_: &Path| {
        let lists = method.retriever.retrieve(&queries)?;
        Ok(lists
            .iter()
            .map(|hits| hits.iter().map(|hit| hit.passage.doc.clone()).collect())
            .collect())
    };
    let key = json!([index, format!("{queries:?}")]);
    let done = match method.strategy {
        Some(_) => stages.run(&method.name, key, search),
        None => stages.run_unstored(&method.name, key, search),
    };
    let added = asked
        .iter()
        .zip(&queries)
        .map(|(asked, query)| added(&asked.text, query));
    Ok(Ranked {
        name: method.name.clone(),
        baseline: method.baseline.clone(),
        added: added.collect(),
        documents: done?.value,
    })
}
