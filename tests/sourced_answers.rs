//! The main job, from files to sourced answers, with the default models.

use rag::{Corpus, GraphBuilder, KnowledgeGraph, Models};

#[test]
fn documents_and_their_saved_graph_give_the_same_sourced_answers() -> anyhow::Result<()> {
    let (models, corpus) = (Models::default(), Corpus::read(["samples/corpus"])?);
    let index = models.index()?.in_memory()?;
    index.sync(&corpus.documents)?;
    let answerer = models.answerer(&index)?;

    let folder = tempfile::tempdir()?;
    let file = folder.path().join("graph.json");
    GraphBuilder::english()?
        .build(&corpus.documents)?
        .save(&file)?;
    let reloaded = models.index()?.in_memory()?;
    reloaded.sync_graph(&KnowledgeGraph::load(&file)?)?;

    for (question, answer, source) in [
        (
            "Ceres is named after the Roman goddess of growing [MASK].",
            "plants",
            "ceres.md",
        ),
        (
            "The asteroid Vesta was found by [MASK].",
            "Heinrich Olbers",
            "vesta.md",
        ),
        (
            "Piazzi's catalogue lists [MASK] stars.",
            "7,646",
            "piazzi.md",
        ),
    ] {
        let found = answerer.answer(question)?;
        assert_eq!(
            (found.answers[0].text.as_str(), found.supported),
            (answer, true)
        );
        assert!(found.evidence[0].doc.ends_with(source) && found.evidence[0].text.contains(answer));
        assert_eq!(models.answerer(&reloaded)?.answer(question)?, found);
    }
    for question in [
        "The largest moon of Neptune is [MASK].",
        "Mars has a global [MASK] field.",
    ] {
        assert!(!answerer.answer(question)?.supported, "{question}");
    }
    Ok(())
}
