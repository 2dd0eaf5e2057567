//! Wikis, WordNet and their labelled texts.

use knowbert::{Document, Error, KnowledgeBase, LinkedText, Wikipedia, WordNet};

use crate::file;

/// Two senses of "bank" and one verb, in WordNet's own layout.
pub fn wordnet() -> WordNet {
    let (folder, _) = file(
        "index.sense",
        "bank%1:14:00:: 00000001 1 9\nbank%1:17:00:: 00000002 2 3\ngo_off%2:30:00:: 00000003 1 0\n",
    );
    let nouns = "  1 A licence.\n00000001 14 n 01 bank 0 000 | a place for money and a loan\n00000002 17 n 02 bank 0 shore 0 001 @ 00000001 n 0000 | the side of a river with water\n";
    for part in ["noun", "verb", "adj", "adv"] {
        let (data, irregular) = match part {
            "noun" => (nouns, ""),
            "verb" => (
                "00000003 30 v 01 go_off 0 000 01 + 01 00 | explode\n",
                "went go\n",
            ),
            _ => ("", ""),
        };
        std::fs::write(folder.path().join(format!("data.{part}")), data).unwrap();
        std::fs::write(folder.path().join(format!("{part}.exc")), irregular).unwrap();
    }
    WordNet::read(Some(folder.path())).unwrap()
}

pub fn wiki() -> (Wikipedia, Vec<Document>) {
    let page = |title: &str, text: &str, links: &[(&str, &str)], aliases: &[&str]| {
        let link = |&(anchor, target): &(&str, &str)| {
            let start = text.find(anchor).unwrap();
            serde_json::json!({"anchor": {"start": start, "end": start + anchor.len()}, "target": target})
        };
        let links: Vec<_> = links.iter().map(link).collect();
        serde_json::from_value(serde_json::json!({"id": title, "title": title, "text": text, "links": links, "aliases": aliases})).unwrap()
    };
    let pages = vec![
        page(
            "Mercury (planet)",
            "a planet near the sun",
            &[("sun", "Sun")],
            &["First planet"],
        ),
        page(
            "Sun",
            "a star\n\nthe planet mercury is near",
            &[("mercury", "First planet")],
            &[],
        ),
        page(
            "Metal",
            "the metal mercury is wet",
            &[("mercury", "Mercury (element)")],
            &[],
        ),
    ];
    (Wikipedia::new(&pages).unwrap(), pages)
}

fn keys<'b>(base: &'b dyn KnowledgeBase, words: &[&str]) -> Vec<(&'b str, u32)> {
    let found = base.candidates(words).into_iter();
    found
        .map(|candidate| {
            (
                base.entities()[candidate.entity as usize].key.as_str(),
                candidate.prior as u32,
            )
        })
        .collect()
}

fn labelled(text: &LinkedText) -> Vec<(&str, &[u32])> {
    text.labels
        .iter()
        .map(|label| (&text.text[label.range.clone()], &label.entities[..]))
        .collect()
}

#[test]
fn a_wiki_counts_titles_redirects_and_anchors() {
    let (wiki, pages) = wiki();
    assert_eq!(
        keys(&wiki, &["mercury"]),
        [("Mercury_(planet)", 2), ("Mercury_(element)", 2)]
    );
    assert_eq!(keys(&wiki, &["first", "planet"]), [("Mercury_(planet)", 1)]);
    assert_eq!(
        labelled(&LinkedText::from_links(&pages, &wiki)[1]),
        [("mercury", &[0][..])]
    );

    let aida = "-DOCSTART- (1)\r\nThe\r\nfirst\tB\tfirst planet\tFirst_planet\r\nplanet\tI\tfirst planet\tFirst_planet\r\nBob\tB\tBob\t--NME--\r\n\r\nEnd\r\n";
    let (_folder, path) = file("a.tsv", aida);
    let texts = LinkedText::read_aida(path, &wiki).unwrap();
    assert_eq!(
        (texts.len(), labelled(&texts[0])),
        (2, vec![("first planet", &[0][..]), ("Bob", &[])])
    );
    let (_folder, path) = file("a.tsv", "The\nSun\tX\n");
    assert!(matches!(
        LinkedText::read_aida(path, &wiki),
        Err(Error::Syntax { line: 2, .. })
    ));
}

#[test]
fn wordnet_finds_inflected_forms_and_reads_tagged_text() {
    let wordnet = wordnet();
    assert_eq!(
        keys(&wordnet, &["banks"]),
        [("00000001-n", 10), ("00000002-n", 4)]
    );
    assert_eq!(keys(&wordnet, &["went", "off"]), [("00000003-v", 1)]);

    let xml = r#"<corpus><sentence id="s"><wf>R&amp;D</wf><instance id="t" lemma="bank" pos="NOUN">banks</instance></sentence></corpus>"#;
    let (folder, path) = file("x.data.xml", xml);
    std::fs::write(folder.path().join("x.gold.key.txt"), "t bank%1:17:00::\n").unwrap();
    let text = LinkedText::read_senses(path, &wordnet).unwrap().remove(0);
    assert_eq!(
        (
            &*text.text,
            labelled(&text),
            text.labels[0].candidates.len()
        ),
        ("R&D banks", vec![("banks", &[1][..])], 2)
    );
    let (_folder, path) = file(
        "x.jsonl",
        r#"{"tokens": ["a"], "senses": [{"token": 0, "keys": ["a%1:00:00::"]}]}"#,
    );
    assert!(
        LinkedText::read_senses(path, &wordnet)
            .unwrap_err()
            .to_string()
            .contains("no sense a%1")
    );
}
