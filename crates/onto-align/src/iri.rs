//! IRIs, and the short forms that people and OBO files write.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

pub(crate) const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
pub(crate) const RDFS: &str = "http://www.w3.org/2000/01/rdf-schema#";
pub(crate) const OWL: &str = "http://www.w3.org/2002/07/owl#";
pub(crate) const XSD: &str = "http://www.w3.org/2001/XMLSchema#";
pub(crate) const SKOS: &str = "http://www.w3.org/2004/02/skos/core#";
pub(crate) const OBO: &str = "http://purl.obolibrary.org/obo/";
pub(crate) const OBO_IN_OWL: &str = "http://www.geneontology.org/formats/oboInOwl#";

/// The prefixes that files use without declaring them.
pub(crate) const WELL_KNOWN: [(&str, &str); 6] = [
    ("rdf", RDF),
    ("rdfs", RDFS),
    ("owl", OWL),
    ("xsd", XSD),
    ("skos", SKOS),
    ("oboInOwl", OBO_IN_OWL),
];

/// What no IRI may hold.
const FORBIDDEN: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Whether `text` is a whole IRI and not a prefix with a local name.
pub(crate) fn is_absolute(text: &str) -> bool {
    text.contains("://") || text.starts_with("urn:") || text.starts_with("file:")
}

/// `text` with the ASCII characters that an IRI may not hold percent-encoded.
pub(crate) fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii() {
            out.extend(utf8_percent_encode(
                character.encode_utf8(&mut [0; 4]),
                FORBIDDEN,
            ));
        } else {
            out.push(character);
        }
    }
    out
}

/// The IRI that OBO's rules give an identifier such as `HP:0000118`.
pub(crate) fn from_obo(id: &str) -> Option<String> {
    let (prefix, local) = id.split_once(':')?;
    let known = WELL_KNOWN.iter().find(|(name, _)| *name == prefix);
    Some(escaped(&match known {
        _ if is_absolute(id) => id.to_owned(),
        Some((_, namespace)) => format!("{namespace}{local}"),
        None => format!("{OBO}{prefix}_{local}"),
    }))
}

/// An IRI as its namespace and its local name. An OBO namespace ends with its prefix, as in `.../HP_`.
pub(crate) fn split(iri: &str) -> (&str, &str) {
    let obo = iri
        .strip_prefix(OBO)
        .filter(|rest| !rest.contains(['/', '#']))
        .and_then(|rest| rest.find('_'))
        .map(|at| OBO.len() + at);
    let end = obo.or_else(|| last_separator(iri));
    iri.split_at(end.map_or(0, |at| at + 1))
}

fn last_separator(iri: &str) -> Option<usize> {
    let iri = iri.trim_end_matches(['/', '#']);
    iri.rfind('#')
        .or_else(|| iri.rfind('/'))
        .or_else(|| iri.rfind(':'))
}

/// The last part of an IRI, decoded.
pub(crate) fn fragment(iri: &str) -> Cow<'_, str> {
    let last = &iri[last_separator(iri).map_or(0, |at| at + 1)..];
    percent_decode_str(last.trim_end_matches(['/', '#'])).decode_utf8_lossy()
}

/// One spelling for an IRI and for the cross-references that point at it.
pub(crate) fn reference_key(reference: &str) -> String {
    let reference = reference.trim();
    let key = match reference.strip_prefix(OBO) {
        Some(id) => id.replacen('_', ":", 1),
        None => reference.replacen("https://", "http://", 1),
    };
    key.to_lowercase()
}
