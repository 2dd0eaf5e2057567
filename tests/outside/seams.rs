//! Each seam, implemented here and used by the parts that take one.

use std::sync::Arc;

use anyhow::Result;
use kg_build::{Corpus, Document, GraphBuilder, Parser};
use knowbert::{Bert, Candidate, Cloze, Entity, FactTraining, GraphBase, KnowledgeBase, Options};
use metrics::{Case, Score, Scorer};
use onto_align::{Alignment, Mapping, Matcher, Ontology};
use rag::{
    Conversation, Draft, Explanation, Generator, Hit, OnText, Passage, Query, Request, Retriever,
    Verdict,
};
use svo_extract::{Argument, Doc, Extractor, Phrase, Relation, Triple};

/// Stands for a search service of the user's own.
struct Notes(Vec<Document>);

impl Retriever for Notes {
    fn retrieve(&self, queries: &[Query]) -> rag::Result<Vec<Vec<Hit>>> {
        let hits = |query: &Query| {
            let wanted = |note: &&Document| {
                query.text.contains(&note.id) && query.filter.accepts(&note.metadata)
            };
            let hit = |note: &Document| {
                Hit::new(
                    Passage::new(&note.id, &note.text),
                    Explanation::new("named", 1.0),
                )
            };
            self.0
                .iter()
                .filter(wanted)
                .map(hit)
                .take(query.top)
                .collect()
        };
        Ok(queries.iter().map(hits).collect())
    }
}

/// Repeats the first passage, and adds a claim of its own.
struct Embroidering;

impl Generator for Embroidering {
    fn generate(&self, request: &Request<'_>, on_text: OnText<'_>) -> rag::Result<Draft> {
        if request.query.text.contains("fail") {
            return Err(rag::Error::other(std::fmt::Error));
        }
        Draft::new(format!(
            "{} Penguins sell tickets.",
            request.hits[0].passage.text
        ))
        .delivered(on_text)
    }
}

#[test]
fn a_retriever_and_a_generator_get_citations_and_verdicts() -> Result<()> {
    let notes = Notes(vec![Document::new(
        "Vesta",
        "Heinrich Olbers discovered Vesta in 1807.",
    )]);
    let mut chat = Conversation::new(notes).with_generator(Embroidering);
    let reply = chat.ask("Who discovered Vesta?")?;
    assert_eq!(reply.citations[0].doc, "Vesta");
    let is_supported = reply
        .sentences
        .iter()
        .map(|sentence| sentence.verdict == Verdict::Supported);
    assert_eq!(is_supported.collect::<Vec<_>>(), [true, false]);
    assert!(
        matches!(chat.ask("Does Vesta fail?"), Err(rag::Error::Other(own)) if own.is::<std::fmt::Error>())
    );
    Ok(())
}

struct Brevity;

impl Scorer for Brevity {
    fn name(&self) -> &str {
        "brevity"
    }

    fn score(&self, cases: &[Case]) -> metrics::Result<Vec<Score>> {
        Ok(cases
            .iter()
            .map(|case| Score::new(1.0 / case.answer.len() as f64))
            .collect())
    }
}

#[test]
fn a_scorer_gets_its_interval() -> Result<()> {
    let scorer: Arc<dyn Scorer> = Arc::new(Brevity);
    assert_eq!(
        scorer.summarize(&["Io", "Mars"].map(Case::new))?.estimate,
        0.375
    );
    Ok(())
}

/// Reads each text as a subject, a verb and an object.
struct ThreeWords;

impl Extractor for ThreeWords {
    fn extract(&self, doc: &Doc) -> Vec<Triple> {
        let phrase = |at| Phrase::new(doc.token(at).text(), doc.token(at).range());
        let relation = Relation {
            surface: phrase(1),
            normalised: "go round".into(),
        };
        vec![Triple::new(
            0..doc.text().len(),
            Argument::new(0, phrase(0)),
            relation,
            Argument::new(2, phrase(2)),
        )]
    }
}

#[test]
fn an_extractor_fills_the_graph() -> Result<()> {
    let graph = GraphBuilder::new(Parser::english()?, ThreeWords)
        .build(&[Document::new("io", "Io orbits Jupiter.")])?;
    let facts = graph.facts_of(graph.find("Jupiter").expect("the text names it").id());
    assert_eq!(
        (facts[0].relation(), facts[0].best_source().text()),
        ("go round", "Io orbits Jupiter.")
    );
    Ok(())
}

struct SameLabel;

impl Matcher for SameLabel {
    fn align(&self, source: &Ontology, target: &Ontology) -> onto_align::Result<Alignment> {
        let pairs = source
            .classes()
            .flat_map(|(_, ours)| target.classes().map(move |(_, theirs)| (ours, theirs)));
        let same = pairs.filter(|(ours, theirs)| ours.label().eq_ignore_ascii_case(theirs.label()));
        let mappings: Vec<_> = same
            .map(|(ours, theirs)| {
                Mapping::between(ours, onto_align::Relation::Equivalent, theirs, 1.0)
            })
            .collect();
        match mappings.is_empty() {
            true => Err(onto_align::Error::other("no label is shared")),
            false => Ok(Alignment::new(mappings)),
        }
    }
}

#[test]
fn a_matchers_mappings_are_written_and_read() -> Result<()> {
    let source = Ontology::read("samples/ontologies/symptoms.obo")?;
    let target = Ontology::read("samples/ontologies/findings.ttl")?;
    let (alignment, folder) = (SameLabel.align(&source, &target)?, tempfile::tempdir()?);
    let file = folder.path().join("own.sssom.tsv");
    alignment.write(&file, &source, &target)?;
    assert_eq!(
        Alignment::read(file)?.equivalences().count(),
        alignment.mappings.len()
    );
    Ok(())
}

/// One asteroid that no document knows.
struct Catalogue([Entity; 1], [knowbert::Fact; 1]);

impl KnowledgeBase for Catalogue {
    fn entities(&self) -> &[Entity] {
        &self.0
    }

    fn candidates(&self, words: &[&str]) -> Vec<Candidate> {
        Vec::from_iter((words == ["zorba"]).then_some(Candidate {
            entity: 0,
            prior: 1.0,
        }))
    }

    fn facts(&self) -> &[knowbert::Fact] {
        &self.1
    }
}

#[test]
fn a_knowledge_base_is_read_by_a_trained_model() -> Result<()> {
    let documents = Corpus::read(["samples/corpus"])?.documents;
    let base = Arc::new(GraphBase::new(
        &GraphBuilder::english()?.build(&documents)?,
    )?);
    let bert = Bert::load(knowbert::kelm_bert::DEFAULT_MODEL, &Options::default())?;
    let training = FactTraining {
        clozes: 300,
        ..FactTraining::default()
    };
    let (model, _) = training.train(bert, base, &documents, &Default::default())?;

    let zorba = Entity {
        key: "zorba".into(),
        name: "Zorba".into(),
        description: "an asteroid".into(),
    };
    let fact = knowbert::Fact {
        text: "Olbers found Zorba in 1823.".into(),
        entities: vec![0],
        doc: "catalogue".into(),
        ..Default::default()
    };
    let model = model.reading(Arc::new(Catalogue([zorba], [fact])))?;
    let found = &model.predict(&[Cloze::new("Olbers found Zorba in the year [MASK].")], 1)?[0];
    assert_eq!(
        (&*found.answers[0].text, &*found.facts[0].fact.doc),
        ("1823", "catalogue")
    );
    Ok(())
}
