//! The files that a graph is saved to and read from.

mod graphml;
mod import;
mod node_link;
mod rdf;
mod table;
mod turtle;

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use rustc_hash::FxHashSet;

use crate::{DocumentRecord, Entity, Error, KnowledgeGraph, Result};
use import::Import;

/// A format that a graph can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// NetworkX node-link JSON, the one format that [`KnowledgeGraph::load`] restores in full.
    Json,
    /// GraphML, for Gephi, Cytoscape and NetworkX.
    GraphMl,
    /// RDF in Turtle.
    Turtle,
    /// One page to explore the graph in a browser, offline.
    Html,
    /// A still picture of the best-connected entities.
    Svg,
}

impl Format {
    /// The format that a file's extension names, in any case and before any `.gz` or `.bz2`.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        match kelm_io::extension(&path).as_str() {
            "json" => Ok(Self::Json),
            "graphml" => Ok(Self::GraphMl),
            "ttl" => Ok(Self::Turtle),
            "html" | "htm" => Ok(Self::Html),
            "svg" => Ok(Self::Svg),
            _ => Err(Error::UnknownFormat {
                path: path.as_ref().to_owned(),
                known: ".json, .graphml, .ttl, .html or .svg",
            }),
        }
    }
}

impl KnowledgeGraph {
    /// Writes the graph, whole or not at all, in the [`Format`] that the extension names.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let format = Format::of(&path)?;
        Ok(kelm_io::write_atomic(path, |out| self.write(format, out))?)
    }

    /// Writes the graph to `out`. The same documents give the same bytes.
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Json => node_link::write(self, out),
            Format::GraphMl => graphml::write(self, out),
            Format::Turtle => turtle::write(self, out),
            Format::Html => crate::picture::write_html(self, out),
            Format::Svg => crate::picture::write_svg(self, out),
        }
    }

    /// Reads a graph that was saved as JSON. Any other file is [imported](DocumentRecord::import_triples).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match (kelm_io::extension(path) == "json")
            .then(|| node_link::read(path))
            .transpose()?
            .flatten()
        {
            Some(graph) => Ok(graph),
            None => Self::from_records([DocumentRecord::import_triples(path)?]),
        }
    }

    /// For each entity by id, a name that no other has: "Mercury", then "Mercury #2".
    fn unique_names(&self, sorted: &[Entity<'_>]) -> Vec<String> {
        let mut names = vec![String::new(); sorted.len()];
        let mut taken = FxHashSet::default();
        let mut by_mentions = sorted.to_vec();
        by_mentions.sort_by_key(|entity| std::cmp::Reverse(entity.mention_count()));
        for entity in by_mentions {
            let numbered = (2..).map(|number| Cow::Owned(format!("{entity} #{number}")));
            let free = std::iter::once(Cow::Borrowed(entity.name()))
                .chain(numbered)
                .find(|name| taken.insert(name.clone()));
            names[entity.id().index()] = free.unwrap_or_default().into_owned();
        }
        names
    }
}

impl DocumentRecord {
    /// Reads the user's own triples as one document, whose id is the file's name.
    ///
    /// The extension picks the format: `.tsv` or `.csv` (subject, relation, object), `.nt` or
    /// `.ttl` (RDF, named by its labels), or `.json` (NetworkX node-link). Each triple becomes a
    /// sentence, so it is retrieved and cited like any other.
    pub fn import_triples(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut import = Import::new(path);
        match kelm_io::extension(path).as_str() {
            "tsv" | "csv" | "txt" => table::read_triples(path, &mut import)?,
            "nt" | "ttl" => rdf::read(path, &mut import)?,
            "json" => node_link::read_triples(path, &mut import)?,
            _ => {
                return Err(Error::UnknownFormat {
                    path: path.to_owned(),
                    known: ".json, .tsv, .csv, .nt or .ttl",
                });
            }
        }
        import.finish()
    }

    /// Reads the user's list of entities, whose names and aliases then outrank all others.
    ///
    /// A table has an entity's name and then its aliases on each row. JSON Lines (`.jsonl`) has
    /// `name` and `aliases`.
    pub fn import_entities(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut import = Import::new(path);
        table::read_entities(path, &mut import)?;
        import.finish()
    }
}

/// Text for an XML element or quoted attribute. What XML 1.0 cannot hold becomes U+FFFD.
pub(crate) fn xml_text(text: &str) -> Cow<'_, str> {
    let is_special = |c| {
        matches!(
            c,
            '<' | '>' | '&' | '"' | '\0'..='\x1f' | '\u{fffe}' | '\u{ffff}'
        )
    };
    if !text.contains(is_special) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        match c {
            '<' | '>' | '&' | '"' | '\t' | '\n' | '\r' => {
                escaped.push_str(&format!("&#{};", c as u32))
            }
            _ if is_special(c) => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(c),
        }
    }
    escaped.into()
}
