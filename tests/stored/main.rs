//! Files that the first version of each format wrote. They never change, and must always open.
//!
//! `bert` is a model of a few hundred random numbers, which the others were trained from.

use std::fs;
use std::sync::Arc;

use anyhow::Result;
use kelm_bert::train::{Classification, Columns, HeadTask, Labelled, Settings, Trainable, Trainer};
use kelm_bert::{Device, Options, Precision, Progress};
use kelm_study::Report;
use kelm_study::report::Cell;
use kg_build::KnowledgeGraph;
use knowbert::{Cloze, GraphBase, KnowBert, MaskFiller};

const FP32: Options = Options {
    device: Device::Cpu,
    precision: Precision::Fp32,
};

fn stored_graph() -> Result<KnowledgeGraph> {
    Ok(KnowledgeGraph::from_shards(&[
        "tests/stored/shard-v1.jsonl",
    ])?)
}

#[test]
fn a_shard_merges() -> Result<()> {
    let graph = stored_graph()?;
    let facts = graph.facts_of(graph.find("Vesta").expect("it is stored").id());
    assert_eq!(facts[0].sentence(), "Olbers found Vesta in 1807.");
    Ok(())
}

fn trainer() -> Result<Trainer<HeadTask>> {
    let mut model = Trainable::load("tests/stored/bert", &FP32)?;
    let rows = Labelled::read("tests/stored/labelled.tsv", &Columns::default())?;
    let task =
        HeadTask::classification(&mut model, &rows, Some(&rows), &Classification::default())?;
    Ok(Trainer::new(
        model,
        task,
        Settings {
            steps: Some(5),
            ..Settings::default()
        },
    )?)
}

#[test]
fn an_unfinished_run_resumes() -> Result<()> {
    let (folder, mut resumed_at) = (tempfile::tempdir()?, None);
    for file in fs::read_dir("tests/stored/training-v1")?.flatten() {
        fs::copy(file.path(), folder.path().join(file.file_name()))?;
    }
    let history = trainer()?.run_watched(&folder, &Progress::default(), |history| {
        resumed_at.get_or_insert(history.steps.len());
    })?;
    assert_eq!((resumed_at, history.steps.len()), (Some(2), 5));
    Ok(())
}

#[test]
fn both_designs_of_knowbert_load_and_answer() -> Result<()> {
    let base = Arc::new(GraphBase::new(&stored_graph()?)?);
    let facts = KnowBert::load(
        "tests/stored/knowbert-facts-v1",
        base.clone(),
        &Options::default(),
    )?;
    assert_eq!(
        facts.fill(&[Cloze::new("Olbers found Vesta in the year [MASK].")], 1)?[0].answers[0].text,
        "1807"
    );

    let blocks = KnowBert::load("tests/stored/knowbert-blocks-v1", base, &FP32)?;
    let best = &blocks.fill(&[Cloze::new("vesta is a [MASK] .")], 1)?[0].answers[0];
    assert!(
        best.text == "what" && (best.probability - 0.056_032).abs() < 1e-5,
        "{best:?}"
    );
    Ok(())
}

#[test]
fn a_study_keeps_its_figures() -> Result<()> {
    let report = Report::read("tests/stored/study-v1.json")?;
    let table = report
        .table("Learning: bert, question_type")
        .expect("it is stored");
    assert!(
        matches!(table.cell("Native", "Last accuracy"), Some(Cell::Interval(found)) if found.estimate == 1.0 / 3.0),
        "{table:?}"
    );
    Ok(())
}
