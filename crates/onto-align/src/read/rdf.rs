//! RDF/XML, Turtle and N-Triples, in OWL's or SKOS's terms.

use std::io::Read;
use std::path::Path;

use oxrdf::{NamedOrBlankNode, Term as RdfTerm};
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};

use super::statements::{Statements, Value};
use super::vocabulary::Term;
use crate::xml::Source;
use crate::{Error, Result, iri};

pub(super) fn read_xml(path: &Path, statements: &mut Statements) -> Result<()> {
    let mut source = Source::open(path)?;
    match read(path, RdfFormat::RdfXml, &mut source, statements)? {
        Ok(()) => source.check_closed(),
        Err(RdfParseError::Io(cause)) => Err(source.failure(cause)),
        Err(RdfParseError::Syntax(cause)) => Err(source.fault(cause)),
    }
}

/// N-Triples is a subset of Turtle.
pub(super) fn read_turtle(path: &Path, statements: &mut Statements) -> Result<()> {
    let text = kelm_io::open_text(path)?;
    read(path, RdfFormat::Turtle, text, statements)?.map_err(|cause| match cause {
        RdfParseError::Io(cause) => kelm_io::Error::reading(path, cause).into(),
        RdfParseError::Syntax(cause) => {
            let line = cause.location().map_or(0, |place| place.start.line);
            let message = cause.to_string();
            // The parser's message opens with the place.
            let reason = message.split_once(": ").map_or(&*message, |(_, rest)| rest);
            Error::syntax(
                path,
                line as usize + 1,
                format!("not valid Turtle: {reason}"),
            )
        }
    })
}

fn read(
    path: &Path,
    format: RdfFormat,
    text: impl Read,
    statements: &mut Statements,
) -> Result<Result<(), RdfParseError>> {
    // Published ontologies have spaces in IRIs and invented language tags.
    let parser = RdfParser::from_format(format)
        .lenient()
        .with_base_iri(base(path))
        .map_err(|cause| {
            Error::unusable(
                path,
                format!("has a name that no IRI can hold ({cause}); rename it"),
            )
        })?;
    for quad in parser.for_reader(text) {
        let quad = match quad {
            Ok(quad) => quad,
            Err(cause) => return Ok(Err(cause)),
        };
        let subject = match &quad.subject {
            NamedOrBlankNode::NamedNode(node) => statements.named(node.as_str()),
            blank => statements.named(&blank.to_string()),
        };
        let predicate = statements.named(quad.predicate.as_str());
        let value = match &quad.object {
            RdfTerm::NamedNode(node) => Value::Node(statements.named(node.as_str())),
            RdfTerm::Literal(literal) => Value::text(literal.value(), literal.language()),
            blank => Value::Node(statements.named(&blank.to_string())),
        };
        if let Value::Node(object) = value {
            let iri = |node| statements.iri(node).map(str::to_owned);
            match Term::of(predicate) {
                Some(Term::Imports) => statements.imports.extend(iri(object)),
                Some(Term::VersionIri) => statements.own_iris.extend(iri(object)),
                Some(Term::Type) if object == Term::Ontology.into() => {
                    statements.own_iris.extend(iri(subject));
                }
                _ => {}
            }
        }
        statements.add(subject, predicate, value);
    }
    Ok(Ok(()))
}

/// What relative IRIs resolve against. It holds no folder, so mappings stay valid when files move.
pub(super) fn base(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split('.').next().unwrap_or_default();
    let plain = stem.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "_");
    iri::escaped(&format!("file:///{plain}"))
}
