//! MedQuAD: one document an answered question.

use super::xml::Element;
use super::{Entry, Naming};
use crate::{Document, Metadata, SkipReason, Value};

/// The entries of a MedQuAD file, or `None` for other XML. Names vary in case and nesting.
pub(super) fn read(root: &Element) -> Option<Vec<Entry>> {
    let pairs = &root.child("QAPairs")?.children;
    let attribute = |names: &[&str]| names.iter().find_map(|name| root.attribute(name));
    let source = attribute(&["source", "corpus"]);
    let file_id = attribute(&["id", "docid", "fid"]);
    let focus = root.field("Focus").or(root.field("doctitle-focus"));

    let mut shared = Metadata::new();
    let single = [
        ("source", source.clone()),
        ("url", root.attribute("url")),
        ("focus", focus.map(str::to_owned)),
    ];
    shared.extend(
        single
            .into_iter()
            .filter_map(|(key, value)| Some((key.into(), value?.into()))),
    );
    for (key, name) in [
        ("synonyms", "Synonym"),
        ("cuis", "CUI"),
        ("semantic_types", "SemanticType"),
        ("semantic_groups", "SemanticGroup"),
        ("categories", "Category"),
    ] {
        let mut values = Vec::new();
        gather(root, name, &mut values);
        shared.extend((!values.is_empty()).then(|| (key.into(), Value::Array(values))));
    }

    let mut entries = Vec::new();
    for (number, pair) in (1..).zip(pairs) {
        let Some(answer) = pair.field("Answer") else {
            continue;
        };
        // The form in which the data set's own relevance judgments name an answer.
        let section = pair.attribute("pid").unwrap_or_else(|| number.to_string());
        let id = (source.as_ref().zip(file_id.as_ref()))
            .map(|(source, file)| format!("{source}_{file}_Sec{section}"));
        let mut document = Document::new(id.unwrap_or_default(), answer);
        document.title = pair.field("Question").map(str::to_owned);
        document.metadata = shared.clone();
        if let Some(kind) = pair.child("Question").and_then(|q| q.attribute("qtype")) {
            document
                .metadata
                .insert("question_type".into(), kind.into());
        }
        // The data set repeats a few of its ids.
        entries.push(Entry::document(document, Naming::Suggested, Some(number)));
    }
    match pairs.len() - entries.len() {
        0 if pairs.is_empty() => entries.push(Entry::Skip(SkipReason::Empty)),
        0 => {}
        unanswered => entries.push(Entry::Skip(SkipReason::Unanswered(unanswered))),
    }
    Some(entries)
}

fn gather(element: &Element, name: &str, values: &mut Vec<Value>) {
    if element.name().eq_ignore_ascii_case(name) && !element.text.trim().is_empty() {
        values.push(element.text.trim().into());
    }
    for child in &element.children {
        gather(child, name, values);
    }
}
