//! Every reader by name, through its public interface. `inputs/NAME` holds its seeds and findings.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use kelm_bert::train::{Columns, Labelled};
use kelm_corpus::{Corpus, Document};
use kg_build::{DocumentRecord, Format, GraphBuilder, KnowledgeGraph};
use knowbert::{LinkedText, Wikipedia, WordNet};
use metrics::extraction::{BenchIe, Carb};
use onto_align::{Alignment, Ontology};

static BUILDER: LazyLock<GraphBuilder> = LazyLock::new(|| GraphBuilder::english().unwrap());

/// `name` is the job, and after a dash the file's extension.
pub fn read(name: &str, input: &[u8]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (job, extension) = name.split_once('-').unwrap_or((name, "txt"));
    let file = &folder.path().join("input").with_extension(extension);
    let text = String::from_utf8_lossy(input);
    fs::write(file, wrapped(job, input)?)?;
    match job {
        "document" | "wikitext" | "word" | "page" => Corpus::read([file])?
            .documents
            .iter()
            .for_each(check_ranges),
        "ontology" => drop(Ontology::read(file)?),
        "mappings" => drop(Alignment::read(file)?),
        "graph" => export(&KnowledgeGraph::load(file)?),
        "shard" => export(&KnowledgeGraph::from_shards(&[file])?),
        "entities" => export(&KnowledgeGraph::from_records([
            DocumentRecord::import_entities(file)?,
        ])?),
        "english" => export(
            &KnowledgeGraph::from_records([BUILDER.analyse(&Document::new("text", text)).unwrap()])
                .unwrap(),
        ),
        "support" => {
            let (answer, source) = text.split_once('\n').unwrap_or_default();
            metrics::SupportScorer::lexical().check_pairs(&[(answer, source)])?;
        }
        "qrels" => drop(metrics::Qrels::read(file)?),
        "benchie" => drop(BenchIe::read(file)?),
        "carb" => drop(Carb::read(file)?),
        "terms" => drop(rag::TermExpander::read(file)?),
        "filter" => drop(text.parse::<rag::Filter>()?),
        "labelled" => drop(Labelled::read(file, &Columns::default())?),
        "aida" => drop(LinkedText::read_aida(
            file,
            &Wikipedia::new(&[Document::new("Ceres", "A planet.").with_title("Ceres")])?,
        )?),
        "senses" => drop(LinkedText::read_senses(
            file,
            &wordnet(folder.path(), WORDNET)?,
        )?),
        "wordnet" => drop(wordnet(folder.path(), &text)?),
        "pickle" => checkpoint(folder.path(), input)?,
        _ => bail!("there is no reader {name}"),
    }
    Ok(())
}

const WORDNET: &str = include_str!("../inputs/wordnet/seed");

/// `text` holds the index of senses, the nouns and their irregular forms, with `~` between them.
fn wordnet(folder: &Path, text: &str) -> Result<WordNet> {
    for part in ["noun", "verb", "adj", "adv"] {
        fs::write(folder.join(format!("data.{part}")), "")?;
        fs::write(folder.join(format!("{part}.exc")), "")?;
    }
    for (name, content) in ["index.sense", "data.noun", "noun.exc"]
        .into_iter()
        .zip(text.split('~'))
    {
        fs::write(folder.join(name), content)?;
    }
    Ok(WordNet::read(Some(folder))?)
}

fn checkpoint(folder: &Path, weights: &[u8]) -> Result<()> {
    fs::write(folder.join("pytorch_model.bin"), weights)?;
    fs::write(
        folder.join("config.json"),
        include_str!("../../tests/stored/bert/config.json"),
    )?;
    fs::write(
        folder.join("vocab.txt"),
        "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n",
    )?;
    Ok(kelm_bert::Bert::load(folder, &Default::default()).map(drop)?)
}

/// Puts the input inside a sound container, which random changes would seldom get through.
fn wrapped(job: &str, input: &[u8]) -> Result<Vec<u8>> {
    Ok(match job {
        "wikitext" => {
            let text = String::from_utf8_lossy(input)
                .replace('&', "&amp;")
                .replace('<', "&lt;");
            format!("<mediawiki><page><title>A</title><ns>0</ns><id>1</id><revision><id>1</id><text>{text}</text></revision></page></mediawiki>").into()
        }
        "word" => {
            let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
            let stored = zip::write::SimpleFileOptions::default()
                .compression_method(zip::CompressionMethod::Stored);
            archive.start_file("word/document.xml", stored)?;
            archive.write_all(input)?;
            archive.finish()?.into_inner()
        }
        "page" => pdf(input)?,
        _ => input.to_vec(),
    })
}

fn pdf(page: &[u8]) -> Result<Vec<u8>> {
    let stream = [
        format!("<< /Length {} >>\nstream\n", page.len()).as_bytes(),
        page,
        b"\nendstream",
    ]
    .concat();
    let objects: [&[u8]; _] = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        &stream,
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ];
    let (mut file, mut table) = (b"%PDF-1.4\n".to_vec(), String::new());
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend(
            [
                format!("{number} 0 obj\n").as_bytes(),
                object,
                b"\nendobj\n",
            ]
            .concat(),
        );
    }
    let start = file.len();
    write!(
        file,
        "xref\n0 6\n0000000000 65535 f \n{table}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n"
    )?;
    Ok(file)
}

fn check_ranges(document: &Document) {
    let sections = document
        .sections
        .iter()
        .flat_map(|section| section.heading_range.iter().chain([&section.range]));
    let ranges = sections
        .chain(document.links.iter().map(|link| &link.anchor))
        .chain(&document.gaps);
    for range in ranges.cloned().chain(document.paragraphs()) {
        assert!(
            document.text.get(range.clone()).is_some(),
            "{range:?} in {document:?}"
        );
    }
}

fn export(graph: &KnowledgeGraph) {
    for format in [Format::Json, Format::GraphMl, Format::Turtle] {
        graph.write(format, &mut std::io::sink()).unwrap();
    }
}
