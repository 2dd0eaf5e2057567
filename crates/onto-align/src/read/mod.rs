//! Ontology files. Each reader turns its format into statements, from which one model is assembled.

mod assemble;
mod axioms;
mod functional;
mod obo;
mod obo_graphs;
mod owl_xml;
mod rdf;
mod statements;
mod terms;
mod vocabulary;

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Ontology, Result, xml};
use statements::Statements;

/// How to read an ontology.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The only properties to take names from, each by IRI, `prefix:name` or local name. By default,
    /// the usual ones of RDFS, SKOS, OBO, NCIt, FMA and EFO, and their sub-properties.
    pub label_properties: Vec<String>,
    /// Files that stand for imports. Each is merged in if an import names its IRI or its file name.
    pub imports: Vec<PathBuf>,
}

impl Ontology {
    /// Reads RDF/XML, Turtle, N-Triples, OWL/XML, functional syntax, OBO, OBO Graphs JSON or a
    /// table of terms, plain or compressed. The content tells the format.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with(path, &ReadOptions::default())
    }

    /// Like [`read`](Self::read), with chosen label properties and local imports.
    pub fn read_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let mut statements = read_statements(path)?;
        let mut supplied = Vec::new();
        for import in &options.imports {
            supplied.push((import, read_statements(import)?));
        }
        let mut wanted = statements.imports.clone();
        let mut known = statements.own_iris.clone();
        let mut unresolved = Vec::new();
        while let Some(import) = wanted.pop() {
            let is_same = |iri: &String| trimmed(iri) == trimmed(&import);
            if known.iter().any(is_same) {
                continue;
            }
            let stands_for = |(file, found): &(&PathBuf, Statements)| {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                found.own_iris.iter().any(is_same) || crate::iri::fragment(&import) == name
            };
            match supplied.iter().position(stands_for) {
                Some(at) => {
                    let (_, found) = supplied.remove(at);
                    wanted.extend(found.imports.iter().cloned());
                    known.extend(found.own_iris.iter().cloned());
                    statements.absorb(found);
                }
                None => unresolved.push(import.clone()),
            }
            known.push(import);
        }
        unresolved.sort();
        let ontology = assemble::assemble(path, &statements, options, unresolved)?;
        if ontology.is_empty() {
            let reason = "holds no class, concept or property; check that it is an ontology, and supply its imports";
            return Err(Error::unusable(path, reason));
        }
        Ok(ontology)
    }
}

fn trimmed(iri: &str) -> &str {
    iri.trim_end_matches(['/', '#'])
}

/// The start of a file, in which its format shows.
pub(crate) fn opening(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    kelm_io::open_text(path)?
        .take(64 << 10)
        .read_to_end(&mut bytes)
        .map_err(|cause| kelm_io::Error::reading(path, cause))?;
    if bytes.contains(&0) {
        let path = path.to_owned();
        return Err(kelm_io::Error::NotText { path }.into());
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn read_statements(path: &Path) -> Result<Statements> {
    let opening = opening(path)?;
    let mut lines = opening
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with(['#', '!']));
    let first = lines.clone().next().unwrap_or_default().to_lowercase();
    let after = |word: &str| first.strip_prefix(word).map(str::trim_start);
    let extension = kelm_io::extension(path);
    let is_table = ["csv", "tsv", "tab"].contains(&extension.as_str());
    let opens_call = |word| after(word).is_some_and(|rest| rest.starts_with('('));

    let mut statements = Statements::default();
    let read = if xml::is_xml(&opening) {
        match xml::Xml::open(path)?.root()?.name.as_str() {
            "Ontology" => owl_xml::read,
            "html" => {
                let reason = "is a web page; download the ontology's own file";
                return Err(Error::unusable(path, reason));
            }
            _ => rdf::read_xml,
        }
    } else if is_table {
        terms::read
    } else if first.starts_with('{') {
        obo_graphs::read
    } else if opens_call("prefix") || opens_call("ontology") {
        functional::read
    } else if after("format-version:").is_some()
        || lines.any(|line| ["[Term]", "[Typedef]"].iter().any(|s| line.starts_with(s)))
    {
        obo::read
    } else if after("prefix:").is_some() || after("ontology:").is_some() {
        let reason = "is in Manchester syntax; save it as RDF/XML, Turtle or functional syntax";
        return Err(Error::unusable(path, reason));
    } else if extension == "txt" && !first.starts_with(['@', '<']) {
        terms::read
    } else {
        rdf::read_turtle
    };
    read(path, &mut statements)?;
    Ok(statements)
}
