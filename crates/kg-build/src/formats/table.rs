//! Tables of triples and lists of entities, as people type them or spreadsheets save them.

use std::path::Path;

use serde::Deserialize;

use super::import::{Import, Row};
use crate::{Error, Modality, Result};

/// How many rows may stand above the header.
const TITLE_ROWS: usize = 10;

const SUBJECT: &[&str] = &["subject", "head", "source", "from", "s"];
const RELATION: &[&str] = &[
    "relation",
    "predicate",
    "verb",
    "relationship",
    "property",
    "label",
    "p",
];
const OBJECT: &[&str] = &["object", "tail", "target", "to", "o"];
const NAME: &[&str] = &["name", "entity", "canonical", "label"];

/// The rows that are not empty, each with its line number and without empty cells at its end.
type Rows = Vec<(usize, Vec<String>)>;

/// The header, which is empty if there is none, and the rows below it.
fn read_rows(
    path: &Path,
    separators: &[u8],
    is_header: impl Fn(&[String]) -> bool,
) -> Result<(Vec<String>, Rows)> {
    let rows = kelm_io::split_table_among(&kelm_io::read_text(path)?, separators, |row| {
        is_header(&row.cells)
    })
    .map_err(|line| {
        Error::importing(
            path,
            format!("line {line} opens a quote that is not closed"),
        )
    })?;
    let rows = rows
        .into_iter()
        .filter_map(|kelm_io::Row { line, mut cells }| {
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            let is_comment =
                cells[0].starts_with("# ") || (cells[0].starts_with('#') && cells.len() == 1);
            (!is_comment).then_some((line, cells))
        });
    let mut rows = rows.collect();
    Ok((take_header(&mut rows, is_header), rows))
}

fn column(header: &[String], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| {
        header
            .iter()
            .position(|cell| cell.eq_ignore_ascii_case(name))
    })
}

/// Takes off the header, with any title above it and any repeat of it below.
fn take_header(rows: &mut Rows, is_header: impl Fn(&[String]) -> bool) -> Vec<String> {
    let Some(at) = rows
        .iter()
        .take(TITLE_ROWS)
        .position(|(_, cells)| is_header(cells))
    else {
        return Vec::new();
    };
    let header = rows.drain(..=at).next_back().unwrap_or_default().1;
    rows.retain(|(_, cells)| *cells != header);
    header
}

pub(super) fn read_triples(path: &Path, import: &mut Import) -> Result<()> {
    let columns = |header: &[String]| {
        Some([
            column(header, SUBJECT)?,
            column(header, RELATION)?,
            column(header, OBJECT)?,
        ])
    };
    let (header, rows) = read_rows(path, b"|,;\t", |cells| columns(cells).is_some())?;
    for (line, cells) in &rows {
        let fault = |what: String| Error::importing(path, format!("line {line} {what}"));
        let cell = |at: usize| {
            cells
                .get(at)
                .map(String::as_str)
                .filter(|cell| !cell.is_empty())
        };
        let named = |name: &str| column(&header, &[name]).and_then(cell);
        if cells.len() > header.len().max(3) {
            return Err(fault(format!(
                "has {} cells; give three, or a header that names subject, relation, object and the rest",
                cells.len()
            )));
        }
        let [Some(subject), Some(relation), Some(object)] =
            columns(&header).unwrap_or([0, 1, 2]).map(cell)
        else {
            return Err(fault(
                "lacks a subject, a relation or an object; give all three, separated by tabs"
                    .into(),
            ));
        };
        let is_set = |mark: &str| match named(mark).unwrap_or("no").to_ascii_lowercase().as_str() {
            "true" | "yes" | "y" | "1" | "x" => Ok(true),
            "false" | "no" | "n" | "0" => Ok(false),
            other => Err(fault(format!(
                "has {other:?} under {mark}; write true or false"
            ))),
        };
        Modality::default()
            .flags()
            .into_iter()
            .try_for_each(|(mark, _)| is_set(mark).map(drop))?;
        let confidence = named("confidence").unwrap_or("1");
        let number = confidence
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|number| (0.0..=1.0).contains(number));
        let row = Row {
            subject: import.term(subject),
            relation,
            object: import.term(object),
            modality: Modality::from_flags(|mark| is_set(mark).unwrap_or(false)),
            confidence: number.ok_or_else(|| {
                fault(format!(
                    "has the confidence {confidence:?}; write a number from 0 to 1"
                ))
            })?,
            sentence: named("sentence"),
        };
        import.add(row);
    }
    Ok(())
}

pub(super) fn read_entities(path: &Path, import: &mut Import) -> Result<()> {
    #[derive(Deserialize)]
    struct Listed {
        name: String,
        #[serde(default)]
        aliases: Vec<String>,
    }
    let unnamed = |line| Error::importing(path, format!("line {line} has aliases but no name"));
    let extension = kelm_io::extension(path);
    if matches!(extension.as_str(), "jsonl" | "ndjson" | "json") {
        for row in kelm_io::json_lines::<Listed>(path)? {
            let (line, Listed { name, aliases }) = row?;
            if name.trim().is_empty() {
                return Err(unnamed(line));
            }
            import.list(&name, aliases.iter().map(String::as_str));
        }
        return Ok(());
    }
    // Outside CSV a comma is part of a name: "Washington, D.C.".
    let separators: &[u8] = if extension == "csv" { b",;\t" } else { b"\t" };
    let holds_aliases = |cell: &String| {
        ["alias", "synonym"]
            .iter()
            .any(|name| cell.to_ascii_lowercase().starts_with(name))
    };
    let (header, rows) = read_rows(path, separators, |cells| {
        column(cells, NAME).is_some() && (cells.len() == 1 || cells.iter().any(holds_aliases))
    })?;
    let name_column = column(&header, NAME).unwrap_or(0);
    for (line, cells) in &rows {
        let name = cells
            .get(name_column)
            .filter(|name| !name.is_empty())
            .ok_or_else(|| unnamed(*line))?;
        let aliases = cells
            .iter()
            .enumerate()
            .filter(|&(at, _)| at != name_column && header.get(at).is_none_or(holds_aliases));
        import.list(name, aliases.flat_map(|(_, cell)| cell.split(['|', ';'])));
    }
    Ok(())
}
