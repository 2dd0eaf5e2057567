//! The Alignment format. Real files are not valid RDF/XML, so it is read as plain XML.

use std::io::{self, Write};
use std::path::Path;

use quick_xml::escape::escape;

use crate::iri::{RDF, XSD};
use crate::xml::{Element, Xml};
use crate::{Alignment, Error, Mapping, Ontology, Relation, Result};

pub(super) fn read(path: &Path) -> Result<Alignment> {
    let mut xml = Xml::open(path)?;
    let (mut mappings, mut depth) = (Vec::new(), 1_usize);
    let mut is_alignment = xml.root()?.name == "Alignment";
    while depth > 0 {
        match xml.enter()? {
            None => depth -= 1,
            Some(cell) if cell.name == "Cell" => {
                let cell = xml.complete(cell)?;
                mappings
                    .push(mapping(&cell).map_err(|reason| Error::syntax(path, cell.line, reason))?);
            }
            Some(other) if other.name == "entity1" => {
                return Err(Error::syntax(
                    path,
                    other.line,
                    "entity1 stands outside a Cell; put it in one",
                ));
            }
            Some(other) => {
                is_alignment |= other.name == "Alignment";
                depth += 1;
            }
        }
    }
    if !is_alignment {
        return Err(Error::unusable(
            path,
            "has no Alignment element; give SSSOM TSV or the Alignment format",
        ));
    }
    Ok(Alignment::new(mappings))
}

fn mapping(cell: &Element) -> Result<Mapping, String> {
    let entity = |name: &str| {
        let element = cell.child(name)?;
        let nested = || element.children.first()?.attribute("about");
        let iri = element
            .attribute("resource")
            .or_else(nested)
            .unwrap_or(&element.text)
            .trim();
        (!iri.is_empty()).then(|| iri.to_owned())
    };
    let (Some(source), Some(target)) = (entity("entity1"), entity("entity2")) else {
        return Err("the Cell lacks the IRI of entity1 or entity2; only mappings of named entities are read".into());
    };
    let text = |name| cell.child(name).map(|element| element.text.trim());
    let relation = match text("relation").unwrap_or("=") {
        "=" | "Equivalence" => Relation::Equivalent,
        "<" | "Subsumed" => Relation::Broader,
        ">" | "Subsume" => Relation::Narrower,
        "?" => Relation::Undecided,
        other => super::sssom::relation_of(other),
    };
    let measure = text("measure").unwrap_or("1");
    let confidence: Option<f32> = measure
        .parse()
        .ok()
        .filter(|value: &f32| value.is_finite() && *value >= 0.0);
    Ok(Mapping {
        // Some systems' similarities pass 1 by a rounding error.
        confidence: confidence
            .ok_or_else(|| format!("the measure is \"{measure}\"; write a number from 0 to 1"))?
            .min(1.0),
        ..Mapping::new(source, relation, target)
    })
}

pub(super) fn write(
    alignment: &Alignment,
    ontologies: [&Ontology; 2],
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="utf-8"?>"#)?;
    writeln!(
        out,
        r#"<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#" xmlns:rdf="{RDF}">"#
    )?;
    writeln!(
        out,
        "<Alignment>\n<xml>yes</xml>\n<level>0</level>\n<type>**</type>"
    )?;
    for (number, ontology) in (1..).zip(ontologies) {
        let name = escape(ontology.iri().unwrap_or(ontology.name()));
        writeln!(out, "<onto{number}>{name}</onto{number}>")?;
    }
    for mapping in alignment
        .mappings
        .iter()
        .filter(|mapping| !mapping.is_negated)
    {
        let relation = match &mapping.relation {
            Relation::Equivalent => "=",
            Relation::Broader => "<",
            Relation::Narrower => ">",
            Relation::Undecided => "?",
            Relation::Other(other) => other,
        };
        writeln!(out, "<map>\n  <Cell>")?;
        writeln!(
            out,
            r#"    <entity1 rdf:resource="{}"/>"#,
            escape(&mapping.source)
        )?;
        writeln!(
            out,
            r#"    <entity2 rdf:resource="{}"/>"#,
            escape(&mapping.target)
        )?;
        writeln!(out, "    <relation>{}</relation>", escape(relation))?;
        writeln!(
            out,
            r#"    <measure rdf:datatype="{XSD}float">{}</measure>"#,
            mapping.confidence
        )?;
        writeln!(out, "  </Cell>\n</map>")?;
    }
    writeln!(out, "</Alignment>\n</rdf:RDF>")
}
