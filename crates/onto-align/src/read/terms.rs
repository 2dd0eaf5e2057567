//! Term lists: a table with a row for each class.

use std::path::Path;

use kelm_io::Row;
use rustc_hash::FxHashMap;

use super::statements::{Node, Statements};
use super::vocabulary::{Term, squeezed};
use crate::{Error, Result, iri};

/// The rows among which the header may stand below a title.
const HEADER_ROWS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Id,
    Text(Term),
    Link(Term),
}

fn column(heading: &str) -> Option<Column> {
    let heading = squeezed(heading);
    let heading = heading.trim_end_matches(|c: char| c.is_ascii_digit());
    Some(match heading.strip_suffix('s').unwrap_or(heading) {
        "id" | "iri" | "uri" | "curie" | "code" | "classid" | "termid" | "conceptid"
        | "identifier" => Column::Id,
        "label" | "name" | "term" | "preferredlabel" | "preflabel" | "preferredname"
        | "preferredterm" | "termname" | "concept" | "clas" => Column::Text(Term::Label),
        "synonym" | "exactsynonym" | "altlabel" | "alia" | "aliase" => {
            Column::Text(Term::ExactSynonym)
        }
        "relatedsynonym" => Column::Text(Term::RelatedSynonym),
        "definition" | "description" | "def" => Column::Text(Term::Definition),
        "xref" | "crossreference" | "dbxref" => Column::Text(Term::CrossReference),
        "obsolete" | "deprecated" | "isobsolete" => Column::Text(Term::Deprecated),
        "parent" | "parentid" | "isa" | "broader" | "subclassof" | "superclas" => {
            Column::Link(Term::SubClassOf)
        }
        "partof" => Column::Link(Term::PartOf),
        _ => return None,
    })
}

fn columns(header: &Row) -> Vec<Option<Column>> {
    header.cells.iter().map(|cell| column(cell)).collect()
}

fn is_header(row: &Row) -> bool {
    columns(row).contains(&Some(Column::Text(Term::Label)))
}

/// The columns, and the rows of terms. A file without a header has a term on each line.
fn table(path: &Path) -> Result<(Vec<Option<Column>>, Vec<Row>)> {
    let text = kelm_io::read_text(path)?;
    let mut rows =
        kelm_io::split_table(&text, is_header).map_err(|line| Error::open_quote(path, line))?;
    // A title such as "Terms" fills one cell, so the widest header counts.
    let headers = rows
        .iter()
        .take(HEADER_ROWS)
        .enumerate()
        .filter(|(_, row)| is_header(row));
    let known = |row: &Row| columns(row).iter().flatten().count();
    if let Some((at, header)) = headers.min_by_key(|(_, row)| std::cmp::Reverse(known(row))) {
        let header = header.clone();
        rows.drain(..=at);
        rows.retain(|row| row.cells != header.cells);
        return Ok((columns(&header), rows));
    }
    if 2 * rows.iter().filter(|row| row.filled() > 1).count() > rows.len() {
        let reason = "no column is headed label, name or term; add a header such as id,label,synonyms,parents";
        return Err(Error::syntax(path, rows[0].line, reason));
    }
    // The odd comma of a plain list belongs to its term.
    let lines: Vec<&str> = text
        .split("\r\n")
        .flat_map(|part| part.split(['\n', '\r']))
        .collect();
    for row in rows.iter_mut().filter(|row| row.filled() > 1) {
        row.cells = vec![lines[row.line - 1].trim().to_owned()];
    }
    Ok((vec![Some(Column::Text(Term::Label))], rows))
}

pub(super) fn read(path: &Path, statements: &mut Statements) -> Result<()> {
    let (columns, rows) = table(path)?;
    let place = |wanted| columns.iter().position(|&column| column == Some(wanted));
    let (id_column, label_column) = (place(Column::Id), place(Column::Text(Term::Label)));
    let base = super::rdf::base(path);
    let mut by_name = FxHashMap::<String, Vec<Node>>::default();
    let mut subjects = Vec::new();
    for row in &rows {
        let fault = |reason| Error::syntax(path, row.line, reason);
        if row
            .cells
            .iter()
            .skip(columns.len())
            .any(|cell| !cell.is_empty())
        {
            return Err(fault(
                "the row has more cells than the header; quote the cell that holds a separator",
            ));
        }
        let [id, label] = [id_column, label_column].map(|column| row.cell(column?));
        let key = id
            .or(label)
            .ok_or_else(|| fault("the row has neither an id nor a label"))?;
        let local = || {
            format!(
                "{base}#{}",
                percent_encoding::utf8_percent_encode(key, percent_encoding::NON_ALPHANUMERIC)
            )
        };
        let subject = statements.named(&id.and_then(iri::from_obo).unwrap_or_else(local));
        statements.link(subject, Term::Type, Term::Class);
        for name in [id, label].into_iter().flatten() {
            let known = by_name.entry(name.to_lowercase()).or_default();
            if !known.contains(&subject) && known.len() < 2 {
                known.push(subject);
            }
        }
        subjects.push(subject);
    }
    for (row, subject) in rows.iter().zip(subjects) {
        for (cell, column) in row.cells.iter().zip(&columns) {
            let values = cell
                .split(['|', ';', '\n'])
                .map(str::trim)
                .filter(|value| !value.is_empty());
            match *column {
                Some(Column::Text(Term::Deprecated)) => {
                    let is_set =
                        ["true", "yes", "y", "1", "x"].contains(&cell.to_lowercase().as_str());
                    statements.note(subject, Term::Deprecated, &is_set.to_string());
                }
                Some(Column::Text(term @ (Term::Label | Term::Definition))) => {
                    statements.note(subject, term, cell)
                }
                Some(Column::Text(term)) => {
                    values.for_each(|value| statements.note(subject, term, value))
                }
                Some(Column::Link(term)) => {
                    for value in values {
                        let object = match (
                            by_name.get(&value.to_lowercase()).map(Vec::as_slice),
                            iri::from_obo(value),
                        ) {
                            (Some(&[node]), _) => node,
                            (None, Some(iri)) => statements.named(&iri),
                            _ => {
                                let reason = format!(
                                    "\"{value}\" is not the id or label of exactly one row; correct it, or add its row"
                                );
                                return Err(Error::syntax(path, row.line, reason));
                            }
                        };
                        statements.link(subject, term, object);
                    }
                }
                _ => {}
            }
        }
    }
    Ok(())
}
