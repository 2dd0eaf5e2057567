//! Prefixes for the IRIs of a SSSOM file.

use std::collections::BTreeMap;

use crate::iri::{self, OBO, OWL, RDF, RDFS, SKOS};

/// The prefixes that SSSOM fixes.
pub(super) const BUILT_IN: [(&str, &str); 6] = [
    ("owl", OWL),
    ("rdf", RDF),
    ("rdfs", RDFS),
    ("semapv", "https://w3id.org/semapv/vocab/"),
    ("skos", SKOS),
    ("sssom", "https://w3id.org/sssom/"),
];

/// Makes up a prefix for each namespace that has none.
pub(super) struct Curies {
    pub namespaces: BTreeMap<String, String>,
    prefixes: BTreeMap<String, String>,
}

impl Curies {
    pub fn new(declared: &BTreeMap<String, String>) -> Self {
        let mut namespaces = declared.clone();
        namespaces
            .extend(BUILT_IN.map(|(prefix, namespace)| (prefix.to_owned(), namespace.to_owned())));
        let reversed = namespaces
            .iter()
            .map(|(prefix, namespace)| (namespace.clone(), prefix.clone()));
        Self {
            prefixes: reversed.collect(),
            namespaces,
        }
    }

    pub fn shorten(&mut self, iri: &str) -> String {
        let (namespace, local) = iri::split(iri);
        if !self.prefixes.contains_key(namespace) {
            let name = suggestion(namespace);
            let numbered = (2..).map(|number| format!("{name}{number}"));
            let mut names = std::iter::once(name.clone()).chain(numbered);
            let prefix = names
                .find(|name| !self.namespaces.contains_key(name))
                .unwrap_or_default();
            self.namespaces.insert(prefix.clone(), namespace.to_owned());
            self.prefixes.insert(namespace.to_owned(), prefix);
        }
        format!("{}:{local}", self.prefixes[namespace])
    }
}

/// `HP` for OBO's `HP_`, and `mouse` for `http://mouse.owl#`.
fn suggestion(namespace: &str) -> String {
    let rest = namespace.strip_prefix(OBO).unwrap_or(namespace);
    let is_name = |part: &&str| part.starts_with(|c: char| c.is_ascii_alphabetic());
    let last = rest.rsplit(['/', '#', ':']).find(is_name).unwrap_or("ns");
    let name = last
        .trim_start_matches("www.")
        .split('.')
        .next()
        .unwrap_or(last);
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    let name = name.trim_start_matches(|c: char| c.is_ascii_digit());
    // A reader would take such a CURIE for an IRI.
    match name {
        "" | "http" | "https" | "urn" | "file" => "ns".to_owned(),
        _ => name.to_owned(),
    }
}
