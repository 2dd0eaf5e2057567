//! NetworkX node-link JSON.
//!
//! `nodes` and `edges` are for other programs. A graph is restored from the records under
//! `graph.documents`, and a digest shows whether the edges were changed in between.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufReader, Write};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::import::{Import, Row};
use crate::{DocumentRecord, EntityKind, Error, Fact, KnowledgeGraph, Location, Modality, Result};

const FORMAT: kelm_io::Format = kelm_io::Format {
    name: "kelm-graph",
    version: 1,
};

#[derive(Serialize)]
struct Node<'g> {
    id: &'g str,
    name: &'g str,
    kind: EntityKind,
    aliases: Vec<&'g str>,
    mentions: usize,
}

#[derive(Serialize)]
struct Edge<'g> {
    source: &'g str,
    target: &'g str,
    key: usize,
    relation: &'g str,
    sentence: String,
    #[serde(flatten)]
    modality: Modality,
    resolved: bool,
    confidence: f32,
    sources: Vec<Citation<'g>>,
}

/// A source as the exports show it.
#[derive(Serialize)]
pub(super) struct Citation<'g> {
    doc: &'g str,
    start: usize,
    end: usize,
    text: &'g str,
    #[serde(flatten)]
    location: Location,
}

pub(super) fn citations(fact: Fact<'_>) -> Vec<Citation<'_>> {
    let sources = fact.sources().map(|source| Citation {
        doc: &source.document().id,
        start: source.range().start,
        end: source.range().end,
        text: source.text(),
        location: source.location(),
    });
    sources.collect()
}

/// One edge's share of the digest, which is a sum because NetworkX reorders edges.
fn edge_digest(source: &str, relation: &str, target: &str, negated: bool) -> u64 {
    xxh3_64(
        [source, relation, target]
            .join(if negated { "\u{1}" } else { "\0" })
            .as_bytes(),
    )
}

/// Writes `"name": [...]` with one item a line.
fn write_list<T: Serialize>(
    out: &mut impl Write,
    name: &str,
    items: impl Iterator<Item = T>,
) -> io::Result<()> {
    write!(out, "\"{name}\":[")?;
    for (at, item) in items.enumerate() {
        out.write_all(if at == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *out, &item)?;
    }
    out.write_all(b"\n]")
}

pub(super) fn write(graph: &KnowledgeGraph, out: &mut dyn Write) -> io::Result<()> {
    // serde_json writes a few bytes at a time, which is slow through a trait object.
    let mut out = io::BufWriter::with_capacity(256 << 10, out);
    let entities = graph.sorted_entities();
    let ids = graph.unique_names(&entities);
    let ends = |fact: Fact<'_>| {
        [fact.subject(), fact.object()].map(|entity| ids[entity.id().index()].as_str())
    };
    let digest = graph.facts().fold(0u64, |sum, fact| {
        let [source, target] = ends(fact);
        sum.wrapping_add(edge_digest(
            source,
            fact.relation(),
            target,
            fact.modality().negated,
        ))
    });
    let kelm_io::Format { name, version } = FORMAT;
    write!(
        out,
        r#"{{"directed":true,"multigraph":true,"graph":{{"format":"{name}","version":{version},"digest":"{digest:016x}","#
    )?;
    write_list(&mut out, "documents", graph.documents())?;
    out.write_all(b"},")?;
    let nodes = entities.iter().map(|entity| Node {
        id: &ids[entity.id().index()],
        name: entity.name(),
        kind: entity.kind(),
        aliases: entity.aliases(),
        mentions: entity.mention_count(),
    });
    write_list(&mut out, "nodes", nodes)?;
    out.write_all(b",")?;
    let edges = graph.sorted_facts().enumerate().map(|(key, fact)| {
        let [source, target] = ends(fact);
        Edge {
            source,
            target,
            key,
            relation: fact.relation(),
            sentence: fact.sentence(),
            modality: fact.modality(),
            resolved: fact.is_resolved(),
            confidence: fact.confidence(),
            sources: citations(fact),
        }
    });
    write_list(&mut out, "edges", edges)?;
    out.write_all(b"}\n")?;
    out.flush()
}

#[derive(Deserialize)]
struct Saved<Attributes> {
    graph: Option<Attributes>,
    #[serde(default, alias = "links", deserialize_with = "sum_edges")]
    edges: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    format: Value,
    version: Value,
}

#[derive(Deserialize)]
struct Contents {
    format: String,
    version: u32,
    digest: String,
    documents: Vec<DocumentRecord>,
}

/// Reads the edges for their digest alone, without keeping them.
fn sum_edges<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Ends {
        source: Value,
        relation: Value,
        target: Value,
        negated: Value,
    }
    struct Sum;
    impl<'de> Visitor<'de> for Sum {
        type Value = u64;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of edges")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut edges: A) -> Result<u64, A::Error> {
            let mut sum = 0u64;
            while let Some(edge) = edges.next_element::<Ends>()? {
                sum = sum.wrapping_add(edge_digest(
                    &plain(&edge.source),
                    &plain(&edge.relation),
                    &plain(&edge.target),
                    edge.negated == true,
                ));
            }
            Ok(sum)
        }
    }
    input.deserialize_seq(Sum)
}

/// A JSON value as a name.
fn plain(value: &Value) -> Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

fn parse<T: for<'de> Deserialize<'de>>(path: &Path) -> Result<T> {
    serde_json::from_reader(BufReader::with_capacity(
        256 << 10,
        kelm_io::open_text(path)?,
    ))
    .map_err(|cause| match cause.is_io() {
        true => kelm_io::Error::reading(path, cause.into()).into(),
        false if cause.is_eof() => Error::DamagedGraph {
            path: path.to_owned(),
            reason: format!("it is cut off at line {}", cause.line()),
        },
        false => Error::DamagedGraph {
            path: path.to_owned(),
            reason: cause.to_string(),
        },
    })
}

/// The graph that was saved here, or `None` if another program made the file.
pub(super) fn read(path: &Path) -> Result<Option<KnowledgeGraph>> {
    let (contents, digest) = match parse::<Saved<Contents>>(path) {
        Ok(Saved {
            graph: Some(contents),
            edges,
        }) => (contents, edges),
        Ok(_) => return Ok(None),
        // The header tells a damaged file from a newer or foreign one.
        Err(error) => {
            let header = parse::<Saved<Header>>(path)?.graph.unwrap_or_default();
            if header.format != FORMAT.name {
                return Ok(None);
            }
            FORMAT.check(
                path,
                FORMAT.name,
                header
                    .version
                    .as_u64()
                    .unwrap_or(0)
                    .try_into()
                    .unwrap_or(u32::MAX),
            )?;
            return Err(error);
        }
    };
    FORMAT.check(path, &contents.format, contents.version)?;
    if contents.digest != format!("{digest:016x}") {
        return Err(Error::EditedGraph {
            path: path.to_owned(),
        });
    }
    let graph = KnowledgeGraph::from_records(contents.documents);
    graph.map(Some).map_err(|cause| Error::DamagedGraph {
        path: path.to_owned(),
        reason: cause
            .to_string()
            .split("; ")
            .next()
            .unwrap_or_default()
            .to_owned(),
    })
}

type Attributes = BTreeMap<String, Value>;

/// The first of `names` that a node or edge has, in any letter case.
fn attribute<'a>(attributes: &'a Attributes, names: &[&str]) -> Option<&'a Value> {
    let named = |name: &&str| {
        attributes
            .iter()
            .find(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_null())
    };
    names.iter().find_map(named).map(|(_, value)| value)
}

/// Reads the nodes and edges of any node-link file, whoever wrote it.
pub(super) fn read_triples(path: &Path, import: &mut Import) -> Result<()> {
    #[derive(Deserialize)]
    struct Foreign {
        #[serde(default)]
        nodes: Vec<Attributes>,
        #[serde(alias = "links")]
        edges: Option<Vec<Attributes>>,
    }
    let Foreign { nodes, edges } = parse(path)?;
    let edges = edges.ok_or_else(|| {
        Error::importing(
            path,
            "it has no \"edges\" or \"links\"; write it with networkx.node_link_data",
        )
    })?;
    let missing = |what: &str, at: usize, field: &str| {
        Error::importing(path, format!("{what} {} has no \"{field}\"", at + 1))
    };
    let mut terms = FxHashMap::default();
    for (at, node) in nodes.iter().enumerate() {
        let id = node.get("id").ok_or_else(|| missing("node", at, "id"))?;
        let name = plain(attribute(node, &["name", "label", "title"]).unwrap_or(id));
        let kind = attribute(node, &["kind"]).and_then(|kind| EntityKind::deserialize(kind).ok());
        let term = import.distinct_term(&name, &plain(id), kind);
        for alias in attribute(node, &["aliases"])
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
        {
            import.alias(term, &plain(alias));
        }
        terms.insert(id.to_string(), term);
    }
    for (at, edge) in edges.iter().enumerate() {
        let mut end = |field: &str| {
            let id = edge.get(field).ok_or_else(|| missing("edge", at, field))?;
            Ok::<_, Error>(
                terms
                    .get(&id.to_string())
                    .copied()
                    .unwrap_or_else(|| import.term(&plain(id))),
            )
        };
        let (subject, object) = (end("source")?, end("target")?);
        let named_key = edge.get("key").filter(|key| key.is_string());
        let relation = attribute(
            edge,
            &[
                "relation",
                "predicate",
                "label",
                "verb",
                "relationship",
                "type",
                "name",
            ],
        )
        .or(named_key);
        import.add(Row {
            subject,
            relation: &relation.map_or("is related to".into(), plain),
            object,
            modality: Modality::from_flags(|mark| {
                attribute(edge, &[mark]).is_some_and(|set| *set == true || *set == 1)
            }),
            confidence: attribute(edge, &["confidence"])
                .and_then(Value::as_f64)
                .map_or(1.0, |value| value as f32),
            sentence: attribute(edge, &["sentence"]).and_then(Value::as_str),
        });
    }
    Ok(())
}
