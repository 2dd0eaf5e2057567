//! MediaWiki exports.

use kelm_corpus::{Corpus, Documents, SkipReason};
use serde_json::json;

use crate::folder::*;

const EXPORT: &str = r#"<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">
<siteinfo><dbname>test</dbname><namespaces><namespace key="0"/><namespace key="14">Kategorie</namespace></namespaces></siteinfo>
<page><title>Ceres</title><ns>0</ns><id>1</id>
  <revision><id>12</id><timestamp>2021-01-01T00:00:00Z</timestamp><contributor><id>99</id></contributor>
    <text>Ceres ist groß.&lt;ref&gt;x&lt;/ref&gt; [[Kategorie:Zwerge]]</text></revision>
  <revision><id>11</id><timestamp>2020-01-01T00:00:00Z</timestamp><text>Alt.</text></revision></page>
<page><title>Diskussion:Ceres</title><ns>1</ns><id>2</id><revision><id>13</id><text>Hallo.</text></revision></page>
<page><title>Leer</title><ns>0</ns><id>3</id><revision><id>14</id><text/></revision></page>
<page><title>1 Ceres</title><ns>0</ns><id>4</id><redirect title="Ceres"/><revision><id>15</id><text>#WEITERLEITUNG [[Ceres]]</text></revision></page>
<page><title>A899 OF</title><ns>0</ns><id>5</id><redirect title="1 Ceres"/><revision><id>16</id><text>#REDIRECT [[1 Ceres]]</text></revision></page>
<page><title>Occator</title><ns>0</ns><id>6</id><redirect title="Ceres"/><revision><id>17</id><text>#REDIRECT [[Ceres#Krater]]</text></revision></page>
<page><title>Vesta</title><ns>0</ns><id>7</id><revision><id>18</id><text>Vesta ist hell.</text></revision></page>
</mediawiki>
"#;

#[test]
fn articles_come_with_their_newest_revision_and_aliases() {
    let folder = Folder::new();
    folder.write("wiki.xml-p1p7.bz2", EXPORT);
    let corpus = folder.read();
    assert_eq!(ids(&corpus.documents), ["Ceres", "Vesta"]);
    let ceres = &corpus.documents[0];
    assert_eq!(ceres.text, "Ceres ist groß.");
    assert_eq!(ceres.aliases, ["1 Ceres", "A899 OF"]);
    let metadata = json!({"page_id": 1, "revision_id": 12, "timestamp": "2021-01-01T00:00:00Z", "categories": ["Zwerge"]});
    assert_eq!(json!(ceres.metadata), metadata);
    assert_eq!(corpus.skipped[0].reason, SkipReason::NotArticles(2));
    assert_eq!(read("wiki.xml", utf16(EXPORT)), corpus.documents);

    let stream = || Documents::open([folder.path()]).unwrap();
    assert_eq!(
        stream().collect::<Result<Vec<_>, _>>().unwrap(),
        corpus.documents
    );
    assert!(
        stream()
            .without_aliases()
            .all(|page| page.unwrap().aliases.is_empty())
    );
}

#[test]
fn a_dump_cut_anywhere_is_an_error_that_keeps_the_whole_pages() {
    let folder = Folder::new();
    let first_page_end = EXPORT.find("</page>").unwrap() + 7;
    for end in (first_page_end..EXPORT.len() - 2).step_by(37) {
        let (corpus, errors) =
            Corpus::salvage([folder.write("cut.xml", &EXPORT.as_bytes()[..end])]);
        assert_eq!(corpus.documents[0].id, "Ceres");
        let message = errors[0].to_string();
        assert!(
            message.contains("cut.xml is cut off after the page"),
            "{message}"
        );
    }
}

#[test]
fn a_cut_in_the_compression_is_found_across_many_batches() {
    let page = |n| {
        format!(
            "<page><title>P{n}</title><revision><text>{}</text></revision></page>",
            format!("Body {n}. ").repeat(50)
        )
    };
    let export = format!(
        "<mediawiki>{}</mediawiki>",
        (0..3000).map(page).collect::<String>()
    );
    let folder = Folder::new();
    let path = folder.write("big.xml.gz", export);
    let whole = folder.read().documents;
    assert!((0..3000).map(|n| format!("P{n}")).eq(ids(&whole)));

    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() * 3 / 4]).unwrap();
    let (corpus, errors) = Corpus::salvage([&path]);
    assert!(corpus.documents.len() > 1500 && whole.starts_with(&corpus.documents));
    let last = &corpus.documents.last().unwrap().id;
    assert!(
        errors[0]
            .to_string()
            .contains(&format!("is cut off after the page \"{last}\""))
    );
}
