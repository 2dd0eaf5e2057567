//! CoNLL-U and JSON.

use serde_json::json;

use crate::{PARSER, texts};

fn conllu(text: &str, id: &str) -> String {
    let mut out = Vec::new();
    PARSER
        .parse(text)
        .unwrap()
        .write_conllu(&mut out, id)
        .unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn conllu_has_ten_columns_and_marks_names() {
    let expected = "\
# newdoc id = my notes
# sent_id = my notes-1
# text = She visited New York.
1\tShe\tshe\tPRON\tPRP\tCase=Nom|Gender=Fem|Number=Sing|Person=3|PronType=Prs\t2\tnsubj\t_\t_
2\tvisited\tvisit\tVERB\tVBD\tTense=Past|VerbForm=Fin\t0\tROOT\t_\t_
3\tNew\tNew\tPROPN\tNNP\tNumber=Sing\t4\tcompound\t_\tNER=B-GPE
4\tYork\tYork\tPROPN\tNNP\tNumber=Sing\t2\tdobj\t_\tNER=I-GPE|SpaceAfter=No
5\t.\t.\tPUNCT\t.\tPunctType=Peri\t2\tpunct\t_\t_

";
    assert_eq!(conllu("She visited\nNew York.\n", "my\nnotes"), expected);
    assert_eq!(conllu(" \n\t", "blank"), "");
}

#[test]
fn conllu_sentences_are_single_trees_without_whitespace() {
    let text = texts().join("\n\n").replace(", ", " \n\t, ") + &"\n\n* \t-  ".repeat(50);
    let written = conllu(&text, "all");
    let mut forms = String::new();
    for sentence in written.split_terminator("\n\n") {
        let rows = sentence.lines().filter(|line| !line.starts_with('#'));
        let rows: Vec<Vec<_>> = rows.map(|line| line.split('\t').collect()).collect();
        let heads: Vec<usize> = rows.iter().map(|row| row[6].parse().unwrap()).collect();
        assert_eq!(heads.iter().filter(|&&head| head == 0).count(), 1);
        for (row, number) in rows.iter().zip(1..) {
            assert_eq!((row.len(), row[0].parse()), (10, Ok(number)));
            let up = std::iter::successors(Some(number), |&word: &usize| {
                Some(heads[word.checked_sub(1)?])
            });
            assert!(up.take(heads.len() + 1).any(|word| word == 0));
            forms.push_str(row[1]);
        }
    }
    assert_eq!(
        forms,
        text.replace(|c: char| c.is_whitespace() || c == '\x1f', "")
    );
}

#[test]
fn json_counts_in_bytes() {
    let doc = json!(PARSER.parse("Cafés opened in Paris.").unwrap());
    assert_eq!(
        doc["sentences"],
        json!([{"start": 0, "end": 23, "root": 1}])
    );
    assert_eq!(doc["tokens"][3]["head"], 2);
    let last_entity = doc["entities"].as_array().unwrap().last().unwrap();
    assert_eq!(
        *last_entity,
        json!({"text": "Paris", "start": 17, "end": 22, "kind": "GPE"})
    );
}
