//! The five writers, each with data of more than 16 KB.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};
use kelm_bert::train::{self, Classification, Columns, HeadTask, Labelled, Trainable, Trainer};
use kelm_bert::{Bert, Options, Pair, PairClassifier, Progress};
use kelm_corpus::{Collector, CollectorOptions, Corpus, Document};
use kelm_study::ontology::{LabelTask, Settings};
use kelm_study::{OntologyStudy, Report};
use kg_build::{DocumentRecord, KnowledgeGraph};
use onto_align::Ontology;
use rag::{Index, LexicalRetriever, Query, Retriever};
use serde_json::json;

use crate::Writer;

const PAGES: usize = 2000;
const TINY_BERT: &str = "tests/stored/bert";

fn pages(edition: u64) -> Vec<Document> {
    Vec::from_iter(
        (0..PAGES).map(|page| Document::new(page.to_string(), format!("Edition {edition}."))),
    )
}

fn are_one_edition(texts: &[&String]) -> Result<()> {
    ensure!(
        texts.len() == PAGES && texts.iter().all(|text| *text == texts[0]),
        "{texts:?}"
    );
    Ok(())
}

pub struct Graph;

impl Writer for Graph {
    fn write(folder: &Path, edition: u64) -> Result<()> {
        let record = |document| DocumentRecord {
            document,
            ..Default::default()
        };
        Ok(
            KnowledgeGraph::from_records(pages(edition).into_iter().map(record))?
                .save(folder.join("graph.json"))?,
        )
    }

    fn check(folder: &Path) -> Result<()> {
        let graph = KnowledgeGraph::load(folder.join("graph.json"))?;
        are_one_edition(&Vec::from_iter(
            graph.documents().map(|record| &record.document.text),
        ))
    }
}

pub struct Search;

impl Writer for Search {
    fn write(folder: &Path, edition: u64) -> Result<()> {
        Ok(Index::builder()
            .open(folder)?
            .sync(&pages(edition))
            .map(drop)?)
    }

    fn check(folder: &Path) -> Result<()> {
        let hits = LexicalRetriever::new(&Index::builder().open(folder)?)
            .search(&Query::new("edition").with_top(2 * PAGES))?;
        are_one_edition(&Vec::from_iter(hits.iter().map(|hit| &hit.passage.text)))
    }
}

/// Each edition resumes one long run for two steps, with a checkpoint after each.
pub struct Training;

impl Writer for Training {
    fn write(folder: &Path, _: u64) -> Result<()> {
        let mut model = Trainable::load(TINY_BERT, &Options::default())?;
        let rows = Labelled::read("samples/labelled.csv", &Columns::default())?;
        let task =
            HeadTask::classification(&mut model, &rows, Some(&[]), &Classification::default())?;
        let settings = train::Settings {
            steps: Some(100_000),
            validate_every: Some(1),
            save_seconds: 0,
            ..Default::default()
        };
        let reports = AtomicU64::new(0);
        let two_steps = Progress::new(move |at| {
            match at.stage == "training" && reports.fetch_add(1, Ordering::Relaxed) == 2 {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        match Trainer::new(model, task, settings)?.run(folder, &two_steps) {
            Err(kelm_bert::Error::Io(kelm_io::Error::Cancelled)) => Ok(()),
            other => Ok(other.map(drop)?),
        }
    }

    fn check(folder: &Path) -> Result<()> {
        let logits =
            Bert::load(folder, &Options::default())?.classify(&[Pair::new("a star", "")])?;
        ensure!(logits.iter().all(|logit| logit.is_finite()) && folder.join("resume.bin").exists());
        Ok(())
    }
}

/// A wiki of one page, which has a new revision in each edition.
pub struct Wiki;

impl Writer for Wiki {
    fn write(folder: &Path, edition: u64) -> Result<()> {
        let content = format!("Edition {edition}.\n\n").repeat(PAGES);
        let revision = json!({"revid": edition + 1, "slots": {"main": {"contentmodel": "wikitext", "content": content}}});
        let page = json!({"pageid": 1, "ns": 0, "title": "Ceres", "lastrevid": edition + 1, "revisions": [revision]});
        let body = json!({"query": {"general": {"wikiid": "mock"}, "pages": [page]}}).to_string();
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let api = format!("http://{}/api.php", listener.local_addr()?);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().take(3) {
                BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .find(String::is_empty);
                let _ = write!(
                    stream,
                    "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                );
            }
        });
        let options = CollectorOptions {
            api,
            contact: "tests@kelm.example".into(),
            interval: 0.0,
            ..Default::default()
        };
        Ok(Collector::new(options)?
            .titles(["Ceres"], folder.join("pages.jsonl"))
            .map(drop)?)
    }

    fn check(folder: &Path) -> Result<()> {
        let page = Corpus::read([folder.join("pages.jsonl")])?
            .documents
            .remove(0);
        let lines: Vec<String> = page.text.split("\n\n").map(str::to_owned).collect();
        are_one_edition(&Vec::from_iter(&lines))
    }
}

/// Each edition has another seed, and so trains again.
pub struct Study;

impl Writer for Study {
    fn write(folder: &Path, seed: u64) -> Result<()> {
        let settings = Settings {
            checkpoints: vec![TINY_BERT.into()],
            tasks: vec![LabelTask::new("question_type", "title")],
            steps: 2,
            pairs: 50,
            seed,
            ..Settings::quick()
        };
        let [source, target] = ["symptoms.obo", "findings.ttl"]
            .map(|name| Ontology::read(format!("samples/ontologies/{name}")));
        let labelled = Corpus::read(["samples/health/answers.jsonl"])?.documents;
        Ok(OntologyStudy::new(source?, target?, settings)
            .with_labelled(labelled)
            .run(folder)
            .map(drop)?)
    }

    fn check(folder: &Path) -> Result<()> {
        ensure!(!Report::read(folder.join("results.json"))?.claims.is_empty());
        ensure!(
            fs::read_to_string(folder.join("report.html"))?
                .trim_end()
                .ends_with("</html>")
        );
        for stage in fs::read_dir(folder.join("stages"))?.flatten() {
            if stage.path().extension() == Some("json".as_ref()) {
                serde_json::from_slice::<serde_json::Value>(&fs::read(stage.path())?)?;
            }
        }
        Ok(())
    }
}
