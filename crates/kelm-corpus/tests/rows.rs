//! JSON Lines, CSV and MedQuAD.

use kelm_corpus::{Corpus, Document, SkipReason};
use serde_json::json;

use crate::folder::*;

#[test]
fn rows_are_named_by_id_then_title_then_line() {
    let rows = r#"{"_id": 7, "title": "Ceres", "text": "A.", "metadata": {"team": "sky"}, "links": ["Sun"]}
{"Title": "Vesta", "Text": "B."}

{"title": "Vesta", "text": "C."}
{"text": "D."}
{"text": ""}"#;
    let folder = Folder::new();
    folder.write("rows.jsonl", rows);
    let corpus = folder.read();
    assert_eq!(
        ids(&corpus.documents),
        ["7", "Vesta", "rows.jsonl:4", "rows.jsonl:5"]
    );
    assert_eq!(
        json!(corpus.documents[0].metadata),
        json!({"team": "sky", "links": ["Sun"]})
    );
    assert_eq!(corpus.skipped[0].reason, SkipReason::EmptyRows(vec![6]));
    assert_eq!(
        ids(&read("a.json", "[\n{\"id\": \"x\", \"text\": \"A.\"}\n]")),
        ["x"]
    );
}

#[test]
fn a_repeated_id_names_both_places() {
    let folder = Folder::new();
    folder.write("a.jsonl", r#"{"id": "x", "text": "A."}"#);
    folder.write("b.csv", "id,text\ny,B.\nx,C.\n");
    let message = Corpus::read([folder.path()]).unwrap_err().to_string();
    assert!(
        message.contains("a.jsonl, line 1") && message.contains("b.csv, line 3"),
        "{message}"
    );
}

#[test]
fn a_malformed_row_is_named_and_the_rest_is_kept() {
    let folder = Folder::new();
    let path = folder.write(
        "a.jsonl",
        "{\"text\": \"A.\"}\n{\"text\": \"B\n{\"txet\": \"C.\"}\n{\"text\": \"D.\"}",
    );
    assert!(
        Corpus::read([&path])
            .unwrap_err()
            .to_string()
            .contains("a.jsonl, line 2")
    );
    let (corpus, errors) = Corpus::salvage([&path]);
    assert_eq!(ids(&corpus.documents), ["a.jsonl:1", "a.jsonl:4"]);
    assert!(
        errors[1]
            .to_string()
            .contains("line 3: the row has no \"text\"")
    );
    let edited = r#"{"text": "é", "gaps": [{"start": 0, "end": 1}]}"#;
    assert!(error("a.jsonl", edited).contains("\"gaps\" do not fit"));
}

#[test]
fn documents_survive_json_lines() {
    let mut page = Document::from_wikitext("Ceres", "A [[planet]].\n== Size ==\nIt is {{x}} wide.");
    page.aliases.push("1 Ceres".into());
    let page = page.with_metadata("text", json!({"nested": [1.5]}));
    assert!(!page.sections.is_empty() && !page.links.is_empty() && !page.gaps.is_empty());
    let corpus = Corpus {
        documents: vec![page, Document::new("b", "== H ==\n\nB.")],
        skipped: Vec::new(),
    };
    let folder = Folder::new();
    corpus.write(folder.path().join("all.jsonl.gz")).unwrap();
    assert_eq!(folder.read(), corpus);
}

#[test]
fn a_table_reads_alike_however_it_is_saved() {
    let table = "id,title,text,team\n1,Ceres,\"Round, \"\"icy\"\".\nCold.\",sky\n2,Vesta,Rocky.,\n";
    let clean = read("a.csv", table);
    assert_eq!(
        clean[0],
        Document::new("1", "Round, \"icy\".\nCold.")
            .with_title("Ceres")
            .with_metadata("team", "sky")
    );
    assert_eq!(clean.len(), 2);
    let separated = |by: &str| {
        table
            .replace(',', by)
            .replace(&format!("Round{by}"), "Round,")
    };
    for variant in [
        separated(";"),
        separated("\t"),
        format!("sep=;\n{}", separated(";")),
        table.replace('\n', "\r\n"),
        table.replace('\n', "\r"),
        table.replace("id,title,text", "ID, Title, Text"),
        format!("\u{FEFF}Bodies of the belt,,,\n,,,\n{table},,,\n\n"),
        table.trim_end().to_owned(),
    ] {
        assert_eq!(read("a.csv", &variant), clean, "{variant}");
    }
    assert_eq!(read("a.csv", utf16(table)), clean);
}

#[test]
fn tables_without_a_text_column_or_a_header_lose_no_row() {
    let named = read(
        "a.csv",
        "Body,Radius\r\n\r\nCeres,470 km\r\nVesta,260 km\r\n",
    );
    assert_eq!(ids(&named), ["a.csv:3", "a.csv:4"]);
    assert_eq!(named[1].text, "Body: Vesta; Radius: 260 km");
    let grouped = read("a.csv", "Name,Size,\nBody,km,mi\nCeres,470,290\n");
    assert_eq!(grouped[0].text, "Body: Ceres; km: 470; mi: 290");
    let bare = read(
        "a.tsv",
        "s1\t\"Round\" is what Ceres is.\ns2\tVesta, though, is not.\n",
    );
    assert_eq!(
        bare,
        [
            Document::new("s1", "\"Round\" is what Ceres is."),
            Document::new("s2", "Vesta, though, is not.")
        ]
    );
}

#[test]
fn a_malformed_table_names_its_line() {
    assert!(error("a.csv", "id,text\n1,A.\n2,\"B.\n3,C.\n").contains("line 3: a quote opens"));
    assert!(
        error("a.csv", "id,text\n1,A.\n2,B, and more.\n").contains("line 3: the row has 3 cells")
    );
}

#[test]
fn medquad_gives_one_document_an_answer_in_all_its_spellings() {
    let folder = Folder::new();
    folder.write(
        "a.xml",
        r#"<?xml version="1.0"?><Document id="01" source="X"><Focus>Gout</Focus>
        <FocusAnnotations><Synonyms><Synonym>Podagra</Synonym></Synonyms></FocusAnnotations><QAPairs>
        <QAPair pid="1"><Question qtype="causes">Why?</Question><Answer>Acid &amp; crystals.</Answer></QAPair>
        <QAPair pid="2"><Question>How?</Question><Answer/></QAPair></QAPairs></Document>"#,
    );
    folder.write("b.xml", r#"<doc docid="02" corpus="Y"><qaPairs><pair pid="1"><question>q</question><answer>B.</answer></pair></qaPairs></doc>"#);
    folder.write("c.xml", r#"<DiseaseFile fid="03" source="Z"><QAPairs><QAPair pid="4"><Answer>C.</Answer></QAPair></QAPairs></DiseaseFile>"#);
    folder.write("d.xml", "<project/>");
    let corpus = folder.read();
    assert_eq!(
        ids(&corpus.documents),
        ["X_01_Sec1", "Y_02_Sec1", "Z_03_Sec4"]
    );
    let first = &corpus.documents[0];
    assert_eq!(
        (first.title.as_deref(), &*first.text),
        (Some("Why?"), "Acid & crystals.")
    );
    assert_eq!(
        json!(first.metadata),
        json!({"source": "X", "focus": "Gout", "synonyms": ["Podagra"], "question_type": "causes"})
    );
    assert_eq!(corpus.skipped[0].reason, SkipReason::Unanswered(1));
    assert!(corpus.skipped[1].to_string().contains("<project>"));
    assert_eq!(
        reason("a.xml", "<Document><QAPairs>").to_string(),
        "it cannot be read: it is cut off; download or copy it again"
    );
}
