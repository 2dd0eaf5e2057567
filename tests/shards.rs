//! A graph that is built in shards equals that of one process.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use kg_build::{Corpus, Document, Error, Format, GraphBuilder, KnowledgeGraph, ShardLine};

fn bytes(graph: &KnowledgeGraph) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    graph.write(Format::Json, &mut bytes)?;
    Ok(bytes)
}

/// The samples, and a text with every kind of line end.
fn documents() -> Result<Vec<Document>> {
    let mut documents = Corpus::read(["samples/corpus"])?.documents;
    let text = "Δήμητρα resembles Ceres.\r\nDawn\u{2028}orbited Vesta.\rIt\u{85}left.";
    documents.push(Document::new("odd\nid", text).with_metadata("year", 1801));
    Ok(documents)
}

fn split(documents: &[Document], path: PathBuf) -> Result<PathBuf> {
    let mut lines = documents.iter().cloned().map(ShardLine::Document);
    kelm_io::write_atomic(&path, |out| lines.try_for_each(|line| line.write(out)))?;
    Ok(path)
}

#[test]
fn shards_merge_in_any_order_and_may_repeat() -> Result<()> {
    let (folder, documents, builder) =
        (tempfile::tempdir()?, documents()?, GraphBuilder::english()?);
    let mut shards = Vec::new();
    for (number, part) in documents
        .rchunks(3)
        .chain([&documents[..1], &[]])
        .enumerate()
    {
        let (shard, mut records) = (
            split(part, folder.path().join(number.to_string()))?,
            Vec::new(),
        );
        if !part.is_empty() {
            assert!(matches!(
                KnowledgeGraph::from_shards(&[&shard]),
                Err(Error::Unmapped { line: 1, .. })
            ));
        }
        builder.map_shard(&shard, |line| line.write(&mut records))?;
        fs::write(&shard, records)?;
        shards.push(shard);
    }
    assert!(bytes(&KnowledgeGraph::from_shards(&shards)?)? == bytes(&builder.build(&documents)?)?);

    let whole = fs::read(&shards[0])?;
    fs::write(&shards[0], &whole[..whole.len() - 9])?;
    assert!(
        KnowledgeGraph::from_shards(&shards)
            .is_err_and(|error| error.to_string().contains("line 3"))
    );
    Ok(())
}

#[test]
#[ignore = "needs pyspark and Java: cargo xtask test --services"]
fn service_spark_gives_the_graph_of_one_process() -> Result<()> {
    let (folder, documents) = (tempfile::tempdir()?, documents()?);
    let python = PathBuf::from(std::env::var("KELM_TEST_SPARK")?);
    let built = std::env::current_exe()?;
    let mut programs = built
        .ancestors()
        .map(|folder| folder.join("examples/shard_graph"));
    let program = programs
        .find(|program| program.is_file())
        .expect("the examples are built");
    let spark = |lines: &Path, records: &Path| {
        Command::new(&python)
            .arg("examples/spark_graph.py")
            .args([&program, lines, records])
            .env("PYSPARK_PYTHON", &python)
            .env("SPARK_LOCAL_IP", "127.0.0.1")
            .env(
                "PYSPARK_SUBMIT_ARGS",
                "--master local[2] --conf spark.ui.enabled=false pyspark-shell",
            )
            .output()
    };
    let (lines, records) = (
        split(&documents, folder.path().join("documents.jsonl"))?,
        folder.path().join("records"),
    );
    let run = spark(&lines, &records)?;
    assert!(
        run.status.success(),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
    let files = fs::read_dir(records)?.flatten();
    let parts = files.filter(|file| file.file_name().to_string_lossy().starts_with("part-"));
    let parts: Vec<PathBuf> = parts.map(|file| file.path()).collect();
    assert!(parts.len() >= 8);
    assert!(
        bytes(&KnowledgeGraph::from_shards(&parts)?)?
            == bytes(&GraphBuilder::english()?.build(&documents)?)?
    );

    fs::write(&lines, "not a document\n")?;
    assert!(
        !spark(&lines, &folder.path().join("failed"))?
            .status
            .success()
    );
    Ok(())
}
