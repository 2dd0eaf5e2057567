//! Reading term pairs from a table.

use std::path::Path;

use crate::{Error, Result};

/// How many rows decide the separator, and may stand above the header.
const SAMPLE_ROWS: usize = 50;
const TERM: [&str; 10] = [
    "term",
    "terms",
    "word",
    "phrase",
    "source",
    "from",
    "concept",
    "label",
    "abbreviation",
    "subject label",
];
const RELATED: [&str; 10] = [
    "related",
    "synonym",
    "expansion",
    "target",
    "to",
    "alias",
    "broader",
    "narrower",
    "meaning",
    "object label",
];
const WEIGHT: [&str; 3] = ["weight", "confidence", "score"];
/// What a third column without a header may say about a pair.
const KINDS: [&str; 5] = ["synonym", "broader", "narrower", "related", "equivalent"];

/// A row's line number and its trimmed cells.
type Row = (usize, Vec<String>);

/// The columns that a header names.
struct Columns {
    term: usize,
    related: Vec<usize>,
    weight: Option<usize>,
}

/// Calls `add` with each term, related term and weight of the file.
pub(super) fn read(path: &Path, mut add: impl FnMut(&str, &str, f32)) -> Result<()> {
    let fault = |line: usize, reason: &str| Error::TermFile {
        path: path.to_owned(),
        line,
        reason: reason.to_owned(),
    };
    let text = kelm_io::read_text(path)?
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let separator = separator(&text);
    let opening: Vec<Row> = rows(&text, separator).take(SAMPLE_ROWS).collect();
    let header = opening
        .iter()
        .take(10)
        .find_map(|(line, cells)| Some((*line, Columns::named(cells)?)));
    // A title fills one cell.
    let first_pair = opening
        .iter()
        .find(|(_, cells)| filled(cells) > 1)
        .map(|(line, _)| *line);
    let start = header
        .as_ref()
        .map(|(line, _)| line + 1)
        .or(first_pair)
        .unwrap_or(usize::MAX);
    let mut pairs = 0;
    for (line, cells) in rows(&text, separator).filter(|&(line, _)| line >= start) {
        if cells
            .iter()
            .any(|cell| cell.contains('\n') && cell.contains(char::from(separator)))
        {
            return Err(fault(line, "a quote opens here and is not closed"));
        }
        let cell = |column: usize| cells.get(column).map_or("", String::as_str);
        let (term, related, weight): (&str, Vec<&str>, &str) = match &header {
            Some((_, columns))
                if Columns::named(&cells).is_some() && columns.term < cells.len() =>
            {
                continue;
            }
            Some((_, columns)) => (
                cell(columns.term),
                columns.related.iter().map(|&column| cell(column)).collect(),
                columns.weight.map_or("", cell),
            ),
            None => unnamed(&cells),
        };
        let weight = if weight.is_empty() {
            Some(1.0)
        } else {
            number(weight).filter(|weight| (0.0..=1.0).contains(weight))
        };
        let weight = weight.ok_or_else(|| fault(line, "the weight is not a number from 0 to 1"))?;
        let related: Vec<&str> = related
            .iter()
            .flat_map(|cell| cell.split(['|', ';', '\n']))
            .filter(|term| !term.trim().is_empty())
            .collect();
        if term.is_empty() || related.is_empty() {
            return Err(fault(
                line,
                if term.is_empty() {
                    "the term is missing"
                } else {
                    "the related term is missing"
                },
            ));
        }
        pairs += related.len();
        related
            .iter()
            .for_each(|related| add(term, related, weight));
    }
    if pairs == 0 {
        return Err(fault(
            opening.first().map_or(1, |(line, _)| *line),
            "found no pairs of terms",
        ));
    }
    Ok(())
}

impl Columns {
    fn named(cells: &[String]) -> Option<Self> {
        let names: Vec<String> = cells
            .iter()
            .map(|cell| cell.to_lowercase().replace(['_', '-'], " "))
            .collect();
        let among = |known: &[&str], name: &str| {
            let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ');
            let rests = known.iter().filter_map(|known| name.strip_prefix(known));
            rests
                .map(str::trim)
                .any(|rest| ["", "s", "es", "term", "terms"].contains(&rest))
        };
        let related: Vec<usize> = (0..names.len())
            .filter(|&column| among(&RELATED, &names[column]))
            .collect();
        let term = names
            .iter()
            .position(|name| among(&TERM, name))
            .filter(|_| !related.is_empty())?;
        Some(Self {
            term,
            related,
            weight: names.iter().position(|name| among(&WEIGHT, name)),
        })
    }
}

/// The term, related terms and weight of a row without a header.
fn unnamed(cells: &[String]) -> (&str, Vec<&str>, &str) {
    let mut filled = cells
        .iter()
        .map(String::as_str)
        .filter(|cell| !cell.is_empty());
    let (term, first) = (filled.next().unwrap_or_default(), filled.next());
    let rest = filled.filter(|cell| !KINDS.iter().any(|kind| cell.eq_ignore_ascii_case(kind)));
    let (weights, more): (Vec<&str>, Vec<&str>) = rest.partition(|cell| number(cell).is_some());
    (
        term,
        first.into_iter().chain(more).collect(),
        weights.first().copied().unwrap_or_default(),
    )
}

/// `0.8`, `0,8` or `80%`.
fn number(cell: &str) -> Option<f32> {
    let (digits, scale) = cell
        .strip_suffix('%')
        .map_or((cell, 1.0), |digits| (digits, 100.0));
    digits
        .trim()
        .replace(',', ".")
        .parse::<f32>()
        .ok()
        .filter(|value| value.is_finite())
        .map(|value| value / scale)
}

/// The separator that splits most rows. Commas occur inside terms, so they win no tie.
fn separator(text: &str) -> u8 {
    let merit = |&separator: &u8| {
        let sample: Vec<Row> = rows(text, separator).take(SAMPLE_ROWS).collect();
        let split = sample.iter().filter(|(_, cells)| filled(cells) > 1).count();
        (
            sample
                .iter()
                .take(10)
                .any(|(_, cells)| Columns::named(cells).is_some()),
            split,
        )
    };
    (*b"|,;\t").into_iter().max_by_key(merit).unwrap_or(b'\t')
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The rows that hold anything, comments aside.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All);
    // Reading a string cannot fail, and rows may have any length.
    let records = builder
        .from_reader(text.as_bytes())
        .into_records()
        .flatten();
    let rows = records.filter_map(move |record| {
        let position = record.position()?;
        // The reader notes a row's start before it passes empty lines.
        let skipped = text
            .get(position.byte() as usize..)?
            .bytes()
            .take_while(|&byte| byte == b'\n')
            .count();
        let cells = record.iter().map(|cell| cell.trim_matches('"').to_owned());
        Some((
            position.line() as usize + skipped,
            cells.collect::<Vec<_>>(),
        ))
    });
    rows.filter(|(_, cells)| {
        cells
            .iter()
            .any(|cell| cell.contains(char::is_alphanumeric))
            && !cells[0].starts_with('#')
    })
}
