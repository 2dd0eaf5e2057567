//! SSSOM TSV.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use kelm_io::Row;
use serde_json::{Value, json};

use super::cells::{tsv_line, unguarded};
use super::curies::{BUILT_IN, Curies};
use crate::iri::{self, OWL, RDFS, SKOS};
use crate::{Alignment, Error, Justification, Mapping, Ontology, Relation, Result};

const COLUMNS: [&str; 9] = [
    "subject_id",
    "subject_label",
    "predicate_id",
    "predicate_modifier",
    "object_id",
    "object_label",
    "mapping_justification",
    "confidence",
    "comment",
];

const JUSTIFICATIONS: [(Justification, &str); 6] = [
    (Justification::Lexical, "semapv:LexicalMatching"),
    (Justification::Composite, "semapv:CompositeMatching"),
    (
        Justification::Classified,
        "semapv:SemanticSimilarityThresholdMatching",
    ),
    (Justification::Inferred, "semapv:LogicalReasoning"),
    (Justification::Curated, "semapv:ManualMappingCuration"),
    (Justification::Unspecified, "semapv:UnspecifiedMatching"),
];

pub(super) fn relation_of(predicate: &str) -> Relation {
    match iri::split(predicate) {
        (SKOS, "exactMatch") | (OWL, "equivalentClass" | "equivalentProperty" | "sameAs") => {
            Relation::Equivalent
        }
        (SKOS, "broadMatch") | (RDFS, "subClassOf" | "subPropertyOf") => Relation::Broader,
        (SKOS, "narrowMatch") => Relation::Narrower,
        (SKOS, "mappingRelation") => Relation::Undecided,
        _ => Relation::Other(predicate.to_owned()),
    }
}

fn predicate_of(relation: &Relation) -> String {
    let name = match relation {
        Relation::Equivalent => "exactMatch",
        Relation::Broader => "broadMatch",
        Relation::Narrower => "narrowMatch",
        Relation::Undecided => "mappingRelation",
        Relation::Other(predicate) if iri::is_absolute(predicate) => return predicate.clone(),
        Relation::Other(_) => "relatedMatch",
    };
    format!("{SKOS}{name}")
}

fn heading(cell: &str) -> String {
    cell.to_lowercase().replace([' ', '-'], "_")
}

fn is_header(row: &Row) -> bool {
    let has = |name| row.cells.iter().any(|cell| heading(cell) == name);
    has("subject_id") && has("object_id")
}

/// The YAML of a comment line, from which a spreadsheet's padding and quotes are taken off.
fn comment(line: &str) -> Option<String> {
    let line = line.trim_end_matches(['\t', ';', ',']);
    match line
        .strip_prefix("\"#")
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(quoted) => Some(quoted.replace("\"\"", "\"")),
        None => line.strip_prefix('#').map(str::to_owned),
    }
}

fn metadata(path: &Path, yaml: &str) -> Result<BTreeMap<String, Value>> {
    match serde_norway::from_str(yaml) {
        Ok(Value::Object(fields)) => Ok(fields.into_iter().collect()),
        // A mere remark.
        Ok(_) => Ok(BTreeMap::new()),
        Err(cause) => {
            let line = cause.location().map_or(1, |place| place.line());
            Err(Error::syntax(
                path,
                line,
                format!("the metadata is not YAML: {cause}"),
            ))
        }
    }
}

pub(super) fn read(path: &Path) -> Result<Alignment> {
    let text = kelm_io::read_text(path)?
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    // Each gets an empty line for every line of the other, so that both keep their line numbers.
    let (mut yaml, mut table, mut is_in_table) = (String::new(), String::new(), false);
    for line in text.lines() {
        match comment(line).filter(|_| !is_in_table) {
            Some(comment) => yaml.push_str(&comment),
            None => table.push_str(line),
        }
        is_in_table = is_in_table
            || !line.trim_start_matches('"').starts_with('#')
                && heading(line).contains("subject_id");
        table.push('\n');
        yaml.extend((!is_in_table).then_some('\n'));
    }
    let mut fields = metadata(path, &yaml)?;
    let apart = ["yml", "yaml"]
        .map(|end| path.with_extension(end))
        .into_iter()
        .find(|file| file.is_file());
    if let Some(file) = apart.filter(|_| fields.is_empty()) {
        fields = metadata(&file, &kelm_io::read_text(&file)?)?;
    }
    let declared = fields.remove("curie_map").unwrap_or_default();
    let declared = declared.as_object().into_iter().flatten();
    let mut alignment = Alignment {
        prefixes: declared
            .filter_map(|(prefix, iri)| Some((prefix.clone(), iri.as_str()?.to_owned())))
            .collect(),
        metadata: fields,
        ..Alignment::default()
    };

    let rows =
        kelm_io::split_table(&table, is_header).map_err(|line| Error::open_quote(path, line))?;
    let mut rows = rows.into_iter().skip_while(|row| !is_header(row));
    let header = rows.next().ok_or_else(|| {
        Error::unusable(
            path,
            "has no header with subject_id and object_id; give SSSOM TSV or the Alignment format",
        )
    })?;
    let headings: Vec<String> = header.cells.iter().map(|cell| heading(cell)).collect();
    for row in rows.filter(|row| row.cells != header.cells) {
        let mapping = mapping(&headings, &row, &alignment.prefixes);
        alignment
            .mappings
            .push(mapping.map_err(|reason| Error::syntax(path, row.line, reason))?);
    }
    Ok(alignment)
}

fn mapping(
    headings: &[String],
    row: &Row,
    prefixes: &BTreeMap<String, String>,
) -> Result<Mapping, String> {
    if row
        .cells
        .iter()
        .skip(headings.len())
        .any(|cell| !cell.is_empty())
    {
        return Err(
            "the row has more cells than the header; quote the cell that holds a separator".into(),
        );
    }
    let cells = headings
        .iter()
        .zip(&row.cells)
        .filter(|(_, cell)| !cell.is_empty());
    let mut columns: BTreeMap<String, String> = cells
        .map(|(name, cell)| (name.clone(), unguarded(cell).to_owned()))
        .collect();
    let [
        source,
        source_label,
        predicate,
        modifier,
        target,
        target_label,
        justification,
        confidence,
        reason,
    ] = COLUMNS.map(|name| columns.remove(name).unwrap_or_default());
    let expand = |id: &str, column: &str| {
        if iri::is_absolute(id) {
            return Ok(id.to_owned());
        }
        let (prefix, local) = id
            .split_once(':')
            .ok_or_else(|| format!("{column} is \"{id}\"; write a CURIE or an IRI"))?;
        let built_in = BUILT_IN
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(prefix));
        match (prefixes.get(prefix), built_in) {
            (Some(namespace), _) => Ok(format!("{namespace}{local}")),
            (_, Some((_, namespace))) => Ok(format!("{namespace}{local}")),
            // A table with no metadata at all can only mean OBO's prefixes.
            _ => iri::from_obo(id)
                .filter(|_| prefixes.is_empty())
                .ok_or_else(|| format!("the prefix {prefix} is not declared; add it to curie_map")),
        }
    };
    let number = match confidence.as_str() {
        "" => Some(1.0),
        written => written
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|value| (0.0..=1.0).contains(value)),
    };
    let known = JUSTIFICATIONS
        .iter()
        .find(|(_, term)| term.eq_ignore_ascii_case(&justification));
    Ok(Mapping {
        source: expand(&source, "subject_id")?,
        source_label,
        relation: relation_of(&expand(&predicate, "predicate_id")?),
        is_negated: match modifier.to_lowercase().as_str() {
            "" => false,
            "not" => true,
            _ => {
                return Err(format!(
                    "predicate_modifier is \"{modifier}\"; write Not, or nothing"
                ));
            }
        },
        target: expand(&target, "object_id")?,
        target_label,
        confidence: number.ok_or_else(|| {
            format!("the confidence is \"{confidence}\"; write a number from 0 to 1")
        })?,
        justification: match known {
            Some((known, _)) => known.clone(),
            None if justification.is_empty() => Justification::Unspecified,
            None => Justification::Other(justification),
        },
        reason,
        runners_up: Vec::new(),
        columns,
    })
}

/// Writes rows first, as the header declares the prefixes that they used.
pub(super) struct Table<'a> {
    alignment: &'a Alignment,
    curies: Curies,
    further: BTreeSet<&'a str>,
}

impl<'a> Table<'a> {
    pub fn new(alignment: &'a Alignment) -> Self {
        let further = alignment
            .mappings
            .iter()
            .flat_map(|mapping| mapping.columns.keys());
        Self {
            alignment,
            curies: Curies::new(&alignment.prefixes),
            further: further.map(String::as_str).collect(),
        }
    }

    pub fn row(&mut self, mapping: &Mapping) -> String {
        let [source, predicate, target] = [
            &mapping.source,
            &predicate_of(&mapping.relation),
            &mapping.target,
        ]
        .map(|iri| self.curies.shorten(iri));
        let justification = match &mapping.justification {
            Justification::Other(term) => term,
            known => JUSTIFICATIONS
                .iter()
                .find(|(kind, _)| kind == known)
                .map_or("", |(_, term)| term),
        };
        let mut comment = mapping.reason.clone();
        for (place, other) in mapping.runners_up.iter().enumerate() {
            let (lead, id) = (
                if place == 0 { ". Runners-up:" } else { "," },
                self.curies.shorten(&other.target),
            );
            comment += &format!("{lead} {} ({id}) {:.2}", other.label, other.confidence);
        }
        let cells: [&str; 9] = [
            &source,
            &mapping.source_label,
            &predicate,
            if mapping.is_negated { "Not" } else { "" },
            &target,
            &mapping.target_label,
            justification,
            &mapping.confidence.to_string(),
            &comment,
        ];
        let further = self
            .further
            .iter()
            .map(|&name| mapping.columns.get(name).map_or("", String::as_str));
        tsv_line(cells.into_iter().chain(further))
    }

    pub fn header(&self, ontologies: [&Ontology; 2]) -> io::Result<String> {
        let names = ontologies.map(|ontology| ontology.iri().unwrap_or(ontology.name()));
        let id = xxhash_rust::xxh3::xxh3_64(names.join(" ").as_bytes());
        let mut fields = self.alignment.metadata.clone();
        for (name, default) in [
            (
                "mapping_set_id",
                format!("https://w3id.org/sssom/mappings/{id:016x}"),
            ),
            (
                "license",
                "https://w3id.org/sssom/license/unspecified".to_owned(),
            ),
        ] {
            fields.entry(name.to_owned()).or_insert(default.into());
        }
        fields.insert("curie_map".to_owned(), json!(self.curies.namespaces));
        let yaml = serde_norway::to_string(&fields).map_err(io::Error::other)?;
        let comments: String = yaml.lines().map(|line| format!("#{line}\n")).collect();
        Ok(comments + &tsv_line(COLUMNS.into_iter().chain(self.further.iter().copied())))
    }
}

pub(super) fn write(
    alignment: &Alignment,
    ontologies: [&Ontology; 2],
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut table = Table::new(alignment);
    let rows: String = alignment
        .mappings
        .iter()
        .map(|mapping| table.row(mapping))
        .collect();
    write!(out, "{}{rows}", table.header(ontologies)?)
}
