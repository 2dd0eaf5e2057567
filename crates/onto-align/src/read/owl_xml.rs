//! OWL/XML.

use std::path::Path;

use super::axioms::{self, Prefixes, Tree};
use super::statements::{Statements, Value};
use crate::xml::{Element, Xml};
use crate::{Error, Result};

struct Names {
    prefixes: Prefixes,
    base: String,
}

pub(super) fn read(path: &Path, statements: &mut Statements) -> Result<()> {
    let mut xml = Xml::open(path)?;
    let root = xml.root()?;
    let own = ["ontologyIRI", "versionIRI"]
        .into_iter()
        .filter_map(|name| root.attribute(name));
    statements.own_iris.extend(own.map(str::to_owned));
    let base = root.attribute("base").or(root.attribute("ontologyIRI"));
    let mut names = Names {
        prefixes: Prefixes::new(),
        base: base.map_or_else(|| super::rdf::base(path), str::to_owned),
    };
    while let Some(element) = xml.enter()? {
        let element = xml.complete(element)?;
        match (
            element.name.as_str(),
            element.attribute("name"),
            element.attribute("IRI"),
        ) {
            ("Prefix", Some(name), Some(iri)) => names.prefixes.declare(name, iri),
            ("Import", ..) => statements.imports.push(element.text.trim().to_owned()),
            (name, ..) => {
                let parts = names.parts(&element, statements);
                let parts = parts.map_err(|reason| Error::syntax(path, element.line, reason))?;
                axioms::add(statements, name, parts);
            }
        }
    }
    Ok(())
}

impl Names {
    fn resolved(&self, iri: &str) -> String {
        let base = self.base.trim_end_matches('#');
        match base.rfind('/') {
            _ if iri
                .split(['/', '#'])
                .next()
                .is_some_and(|start| start.contains(':')) =>
            {
                iri.to_owned()
            }
            _ if iri.starts_with('#') => format!("{base}{iri}"),
            // The OWL API writes a name after a base that ends with # without the #.
            Some(at) if base == self.base => format!("{}{iri}", &base[..=at]),
            _ => format!("{}{iri}", self.base),
        }
    }

    fn parts(&self, parent: &Element, statements: &mut Statements) -> Result<Vec<Tree>, String> {
        let part = |element: &Element| {
            let (name, text) = (element.name.as_str(), element.text.trim());
            let iri = match (
                name,
                element.attribute("IRI"),
                element.attribute("abbreviatedIRI"),
            ) {
                ("Literal", ..) => {
                    return Ok(Tree::Literal(Value::text(text, element.attribute("lang"))));
                }
                ("IRI", ..) => self.resolved(text),
                ("AbbreviatedIRI", ..) => self.prefixes.expand(text)?,
                ("AnonymousIndividual", ..) => {
                    format!("_:{}", element.attribute("nodeID").unwrap_or_default())
                }
                (_, Some(iri), _) => self.resolved(iri),
                (_, _, Some(short)) => self.prefixes.expand(short)?,
                _ => {
                    return Ok(Tree::Call(
                        name.to_owned(),
                        self.parts(element, statements)?,
                    ));
                }
            };
            let entity = Tree::Named(statements.named(&iri));
            Ok(match parent.name.as_str() {
                "Declaration" => Tree::Call(name.to_owned(), vec![entity]),
                _ => entity,
            })
        };
        parent.children.iter().map(part).collect()
    }
}
