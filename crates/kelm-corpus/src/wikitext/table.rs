//! Wiki tables, as rows of text.

use super::inline;
use super::marks::{self, CUT, LOST};
use crate::grid::{self, Cell};

pub(super) fn opens(line: &str) -> bool {
    line.trim_start_matches([':', ' ']).starts_with("{|")
}

/// Reads the lines after `{|` through the `|}` that closes it. Inner tables continue the outer.
pub(super) fn rows<'a>(lines: &mut (impl Iterator<Item = &'a str> + Clone)) -> Vec<String> {
    let mut texts = Vec::new();
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    let mut row: Vec<Cell> = Vec::new();
    let mut depth = 1;
    // A heading ends a table that a template was to close.
    while lines
        .clone()
        .next()
        .is_some_and(|next| !next.starts_with("=="))
    {
        let line = lines.next().unwrap_or_default();
        let line = line.trim_start_matches(|c: char| c == CUT || c.is_whitespace());
        if opens(line) || line.starts_with("|}") {
            rows.push(std::mem::take(&mut row));
            texts.extend(finish(std::mem::take(&mut rows)));
            depth += if opens(line) { 1 } else { -1 };
            if depth == 0 {
                texts.push(inline::clean(&line[2..]).replace('\n', " "));
                break;
            }
        } else if line.starts_with("|-") {
            rows.push(std::mem::take(&mut row));
        } else if let Some(caption) = line.strip_prefix("|+") {
            texts.extend(finish(vec![vec![cell(caption, false)]]));
        } else if let Some(cells) = line.strip_prefix('|') {
            row.extend(cells.split("||").map(|text| cell(text, false)));
        } else if let Some(cells) = line.strip_prefix('!') {
            let cells = cells.split("!!").flat_map(|text| text.split("||"));
            row.extend(cells.map(|text| cell(text, true)));
        } else {
            if row.is_empty() {
                row.push(Cell::new(String::new(), false));
            }
            let item = line.trim_start_matches(['*', '#', ':', ';']);
            if let Some(last) = row.last_mut() {
                let listed = item.len() < line.len() && !marks::is_blank(&last.text);
                last.text.push_str(if listed { ", " } else { " " });
                last.text.push_str(item.trim());
            }
        }
    }
    rows.push(row);
    texts.extend(finish(rows));
    texts
}

fn cell(source: &str, is_header: bool) -> Cell {
    let (attributes, text) = source.split_once('|').unwrap_or(("", source));
    // A template such as `{{yes}}` supplies the pipe that ends the attributes before it.
    let is_styling = |text: &str| {
        let name = text.trim_start().split('=').next().unwrap_or_default();
        matches!(
            name.trim_end(),
            "style" | "colspan" | "rowspan" | "align" | "width" | "bgcolor"
        )
    };
    let (attributes, text) = match text.find([LOST, CUT]) {
        Some(at) if is_styling(text) => text.split_at(at),
        None if is_styling(text) && text.contains('=') => (text, ""),
        _ => (attributes, text),
    };
    let span = |name| {
        let (_, value) = attributes.split_once(name)?;
        let digits = value.trim_start_matches(['=', ' ', '"', '\'']);
        digits.split(|c: char| !c.is_ascii_digit()).next()
    };
    Cell::new(text.trim().to_owned(), is_header).spanning(span("colspan"), span("rowspan"))
}

fn finish(mut rows: Vec<Vec<Cell>>) -> Vec<String> {
    for row in &mut rows {
        let mut lost = false;
        for cell in row.iter_mut() {
            cell.text = inline::clean(&cell.text).replace('\n', " ");
            if marks::is_blank(&cell.text) {
                lost |= cell.text.contains(LOST);
                cell.text.clear();
            }
        }
        if let Some(cell) = row.iter_mut().rfind(|cell| lost && !cell.text.is_empty()) {
            cell.text.push(LOST);
        }
    }
    grid::lines(rows)
}
