//! From two ontologies to a search that finds a document by a synonym.

use onto_align::{DefaultMatcher, Matcher, Ontology, TermPair};
use rag::{Document, Expanded, Index, Query, Retriever, Strategy, TermExpander};

#[test]
fn an_alignment_expands_queries() -> anyhow::Result<()> {
    let source = Ontology::read("samples/ontologies/symptoms.obo")?;
    let target = Ontology::read("samples/ontologies/findings.ttl")?;
    let alignment = DefaultMatcher::default().align(&source, &target)?;
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("terms.tsv");
    TermPair::write(&alignment.term_pairs(&source, &target), &file)?;

    let index = Index::builder().in_memory()?;
    index.sync(&[
        Document::new("liver", "Icterus points to the liver."),
        Document::new("lungs", "A cough points to the lungs."),
    ])?;
    let (plain, queries) = (
        Strategy::Lexical.retriever(&index, None)?,
        [Query::new("yellow skin")],
    );
    assert!(plain.retrieve(&queries)?[0].is_empty());
    let hits = Expanded::new(plain, TermExpander::read(&file)?).retrieve(&queries)?;
    assert_eq!(hits[0].len(), 1);
    assert!(hits[0][0].passage.text.starts_with("Icterus"));
    Ok(())
}
