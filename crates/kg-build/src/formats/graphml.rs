//! GraphML. It has no lists, so aliases and sources are JSON text.

use std::io::{self, Write};

use super::node_link::citations;
use super::xml_text;
use crate::KnowledgeGraph;

/// Each attribute's owner, name and type. Viewers show the one called `label`.
const KEYS: [(&str, &str, &str); 14] = [
    ("node", "label", "string"),
    ("node", "kind", "string"),
    ("node", "aliases", "string"),
    ("node", "mentions", "int"),
    ("edge", "relation", "string"),
    ("edge", "sentence", "string"),
    ("edge", "negated", "boolean"),
    ("edge", "hedged", "boolean"),
    ("edge", "conditional", "boolean"),
    ("edge", "reported", "boolean"),
    ("edge", "resolved", "boolean"),
    ("edge", "confidence", "double"),
    ("edge", "sources", "string"),
    ("graph", "version", "int"),
];

fn data(out: &mut impl Write, key: &str, value: &str) -> io::Result<()> {
    write!(out, r#"<data key="{key}">{}</data>"#, xml_text(value))
}

pub(super) fn write(graph: &KnowledgeGraph, out: &mut dyn Write) -> io::Result<()> {
    let out = &mut io::BufWriter::new(out);
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#
    )?;
    for (owner, name, kind) in KEYS {
        writeln!(
            out,
            r#"<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>"#
        )?;
    }
    writeln!(
        out,
        r#"<graph edgedefault="directed"><data key="version">1</data>"#
    )?;
    // GraphML's ids may hold no spaces, so entities are numbered.
    let mut numbers = vec![0; graph.entity_count()];
    for (number, entity) in graph.sorted_entities().into_iter().enumerate() {
        numbers[entity.id().index()] = number;
        write!(out, r#"<node id="n{number}">"#)?;
        data(out, "label", entity.name())?;
        data(out, "kind", entity.kind().as_str())?;
        data(out, "aliases", &serde_json::to_string(&entity.aliases())?)?;
        data(out, "mentions", &entity.mention_count().to_string())?;
        writeln!(out, "</node>")?;
    }
    for (number, fact) in graph.sorted_facts().enumerate() {
        let [source, target] =
            [fact.subject(), fact.object()].map(|entity| numbers[entity.id().index()]);
        write!(
            out,
            r#"<edge id="e{number}" source="n{source}" target="n{target}">"#
        )?;
        data(out, "relation", fact.relation())?;
        data(out, "sentence", &fact.sentence())?;
        for (mark, set) in fact
            .modality()
            .flags()
            .into_iter()
            .chain([("resolved", fact.is_resolved())])
        {
            data(out, mark, if set { "true" } else { "false" })?;
        }
        data(out, "confidence", &fact.confidence().to_string())?;
        data(out, "sources", &serde_json::to_string(&citations(fact))?)?;
        writeln!(out, "</edge>")?;
    }
    writeln!(out, "</graph>\n</graphml>")?;
    out.flush()
}
