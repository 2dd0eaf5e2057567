//! The OBO flat file format, versions 1.0 to 1.4.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::statements::{Node, Statements};
use super::vocabulary::Term;
use crate::iri::{self, OBO};
use crate::{Error, Result};

/// A line's number, tag and value.
type Clause<'t> = (usize, &'t str, &'t str);

#[derive(Default)]
struct Identifiers<'t> {
    ontology: &'t str,
    spaces: FxHashMap<&'t str, &'t str>,
    /// Relations such as `part_of`, by the identifier that stands for them in OWL.
    shorthands: FxHashMap<&'t str, &'t str>,
}

impl Identifiers<'_> {
    fn node(&self, id: &str, statements: &mut Statements) -> Node {
        let id = self.shorthands.get(id).unwrap_or(&id);
        let declared = id
            .split_once(':')
            .and_then(|(prefix, local)| Some(format!("{}{local}", self.spaces.get(prefix)?)));
        let iri = declared.or_else(|| iri::from_obo(id));
        statements.named(&iri.unwrap_or_else(|| format!("{OBO}{}#{id}", self.ontology)))
    }
}

pub(super) fn read(path: &Path, statements: &mut Statements) -> Result<()> {
    let text = kelm_io::read_text(path)?;
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let mut frames: Vec<(usize, &str, Vec<Clause<'_>>)> = Vec::new();
    let mut header = Vec::new();
    for (line, text) in (1..).zip(text.split(line_end).map(str::trim)) {
        if let Some((kind, _)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            frames.push((line, kind, Vec::new()));
        } else if !text.is_empty() && !text.starts_with('!') {
            let clause = text
                .split_once(':')
                .filter(|(tag, _)| !tag.trim_end().contains(' '));
            let (tag, value) = clause.ok_or_else(|| {
                Error::syntax(
                    path,
                    line,
                    "expected tag: value, or a heading such as [Term]",
                )
            })?;
            let clauses = frames.last_mut().map_or(&mut header, |frame| &mut frame.2);
            clauses.push((line, tag.trim_end(), value.trim_start()));
        }
    }

    let mut ids = Identifiers::default();
    for &(_, tag, value) in &header {
        let [first, second] = words(value);
        match tag {
            "ontology" => ids.ontology = first,
            "idspace" => drop(ids.spaces.insert(first, second)),
            "import" => statements.imports.push(first.to_owned()),
            _ => {}
        }
    }
    match ids.ontology {
        "" => {}
        whole if iri::is_absolute(whole) => statements.own_iris.push(whole.to_owned()),
        short => statements
            .own_iris
            .extend(["owl", "obo"].map(|end| format!("{OBO}{short}.{end}"))),
    }
    for (_, _, clauses) in frames.iter().filter(|frame| frame.1 == "Typedef") {
        if let (Some(id), Some(same)) = (first_word(clauses, "id"), first_word(clauses, "xref"))
            && !id.contains(':')
        {
            ids.shorthands.insert(id, same);
        }
    }
    for (line, kind, clauses) in &frames {
        let kind = match *kind {
            "Term" => Term::Class,
            "Typedef" if first_word(clauses, "is_metadata_tag") == Some("true") => {
                Term::AnnotationProperty
            }
            "Typedef" => Term::ObjectProperty,
            _ => continue,
        };
        let id = first_word(clauses, "id").filter(|id| !id.is_empty());
        let id = id.ok_or_else(|| Error::syntax(path, *line, "this stanza has no id; add one"))?;
        let subject = ids.node(id, statements);
        statements.link(subject, Term::Type, kind);
        for &(line, tag, value) in clauses {
            if tag == "id" && words(value)[0] != id {
                return Err(Error::syntax(
                    path,
                    line,
                    "a second id in one stanza; put [Term] above it",
                ));
            }
            add(statements, &ids, (subject, kind), tag, value)
                .map_err(|reason| Error::syntax(path, line, reason))?;
        }
    }
    Ok(())
}

fn add(
    statements: &mut Statements,
    ids: &Identifiers<'_>,
    (subject, kind): (Node, Term),
    tag: &str,
    value: &str,
) -> Result<(), String> {
    let [first, second] = words(value);
    let is_class = kind == Term::Class;
    let predicate = match tag {
        "name" | "comment" => {
            let term = if tag == "name" {
                Term::Label
            } else {
                Term::Comment
            };
            statements.note(subject, term, &unquoted(value));
            return Ok(());
        }
        "def" | "synonym" | "exact_synonym" | "related_synonym" | "narrow_synonym"
        | "broad_synonym" => {
            let (text, rest) = quoted(value)
                .ok_or_else(|| format!("the text of {tag} must stand between two quotes"))?;
            let term = match (tag, words(rest)[0]) {
                ("def", _) => Term::Definition,
                ("exact_synonym", _) | (_, "EXACT") => Term::ExactSynonym,
                ("narrow_synonym", _) | (_, "NARROW") => Term::NarrowSynonym,
                ("broad_synonym", _) | (_, "BROAD") => Term::BroadSynonym,
                _ => Term::RelatedSynonym,
            };
            statements.note(subject, term, &text);
            return Ok(());
        }
        "xref" | "xref_analog" | "is_obsolete" => {
            let term = if tag == "is_obsolete" {
                Term::Deprecated
            } else {
                Term::CrossReference
            };
            statements.note(subject, term, &unquoted(first));
            return Ok(());
        }
        "property_value" => {
            let (property, rest) = (
                ids.node(first, statements),
                value[first.len()..].trim_start(),
            );
            match quoted(rest) {
                Some((text, _)) => statements.note(subject, property, &text),
                None => {
                    let object = ids.node(second, statements);
                    statements.link(subject, property, object);
                }
            }
            return Ok(());
        }
        "is_a" | "intersection_of" | "relationship" if is_class => Term::SubClassOf,
        "is_a" => Term::SubPropertyOf,
        "union_of" if is_class => Term::Narrower,
        "equivalent_to" => Term::EquivalentClass,
        "disjoint_from" if is_class => Term::DisjointWith,
        "domain" => Term::Domain,
        "range" => Term::Range,
        _ => return Ok(()),
    };
    if first.is_empty() || (tag == "relationship" && second.is_empty()) {
        return Err(format!("{tag} lacks the identifier of its target"));
    }
    let mut object = ids.node(first, statements);
    if tag != "is_a" && predicate == Term::SubClassOf && !second.is_empty() {
        let filler = ids.node(second, statements);
        object = statements.some(object, filler);
    }
    statements.link(subject, predicate, object);
    Ok(())
}

/// The first two words before any qualifiers or comment.
fn words(value: &str) -> [&str; 2] {
    let mut words = value
        .split_whitespace()
        .take_while(|word| !word.starts_with(['!', '{']));
    [(); 2].map(|()| words.next().unwrap_or_default())
}

fn first_word<'t>(clauses: &[Clause<'t>], wanted: &str) -> Option<&'t str> {
    let found = clauses.iter().find(|(_, tag, _)| *tag == wanted);
    found.map(|(_, _, value)| words(value)[0])
}

/// The unescaped text before the first place that `is_end` picks, and what follows its character.
fn scan(value: &str, is_end: impl Fn(&str, &str) -> bool) -> (String, Option<&str>) {
    let (mut text, mut characters) = (String::with_capacity(value.len()), value.chars());
    loop {
        let has_ended = is_end(&text, characters.as_str());
        match characters.next() {
            None => return (text, None),
            Some(_) if has_ended => return (text, Some(characters.as_str())),
            Some('\\') => text.extend(characters.next().map(|escaped| match escaped {
                'n' => '\n',
                't' => '\t',
                'W' => ' ',
                other => other,
            })),
            Some(other) => text.push(other),
        }
    }
}

fn quoted(value: &str) -> Option<(String, &str)> {
    let (text, rest) = scan(value.strip_prefix('"')?, |_, ahead| ahead.starts_with('"'));
    Some((text, rest?))
}

/// Chemical names hold braces, so only `{name=` opens the qualifiers.
fn unquoted(value: &str) -> String {
    let opens_qualifiers = |ahead: &str| {
        let inside = ahead.strip_prefix('{').unwrap_or_default();
        inside
            .split_once(['=', '}', '{', ' '])
            .is_some_and(|(name, _)| inside[name.len()..].starts_with('='))
    };
    let is_end = |before: &str, ahead: &str| {
        before.ends_with(' ') && (ahead.starts_with('!') || opens_qualifiers(ahead))
    };
    scan(value, is_end).0
}
