//! Tables as lines of text, in which each value follows the name of its column.

use crate::writer::Writer;

/// Text that is longer is not repeated, as a column's name or down a merged cell.
const LONGEST_REPEATED: usize = 200;
/// Cells merge across this many columns of a row at most.
const WIDEST: usize = 256;

#[derive(Clone, Default)]
pub(crate) struct Cell {
    pub text: String,
    is_header: bool,
    columns: usize,
    pub rows: usize,
    /// It stands for the cell to its left, which spans this column too.
    continues: bool,
}

impl Cell {
    pub fn new(text: String, is_header: bool) -> Self {
        Self {
            text,
            is_header,
            ..Self::default()
        }
    }

    /// Takes the values of `colspan` and `rowspan`.
    pub fn spanning(self, columns: Option<&str>, rows: Option<&str>) -> Self {
        let count = |value: Option<&str>| value.and_then(|v| v.trim().parse().ok()).unwrap_or(1);
        Self {
            columns: count(columns),
            rows: count(rows),
            ..self
        }
    }

    fn own_text(&self) -> &str {
        if self.continues { "" } else { self.text.trim() }
    }
}

/// `Name: value; Name: value`, without the empty cells.
pub(crate) fn line<'a>(names: &[String], cells: impl IntoIterator<Item = &'a str>) -> String {
    let mut out = String::new();
    for (column, cell) in cells.into_iter().enumerate().filter(|(_, c)| !c.is_empty()) {
        if !out.is_empty() {
            let is_closed = out.ends_with(['.', '!', '?', ';', ':']);
            out.push_str(if is_closed { " " } else { "; " });
        }
        if let Some(name) = names.get(column).filter(|name| !name.is_empty()) {
            out.push_str(name.trim_end_matches(':'));
            out.push_str(": ");
        }
        out.push_str(cell);
    }
    out
}

/// One line a row. Header rows name the columns, and merged cells count in every row they span.
pub(crate) fn lines(rows: Vec<Vec<Cell>>) -> Vec<String> {
    let mut out = Vec::new();
    let mut names: Vec<String> = Vec::new();
    // The header rows since the last row of values, in case none follows.
    let mut unused: Vec<String> = Vec::new();
    let mut above = Vec::new();
    for cells in rows.into_iter().filter(|cells| !cells.is_empty()) {
        let row = place(cells, &above);
        let texts = || row.iter().map(Cell::own_text);
        let filled: Vec<&Cell> = row.iter().filter(|c| !c.own_text().is_empty()).collect();
        let is_name = |cell: &&Cell| cell.is_header && cell.text.len() <= LONGEST_REPEATED;
        match filled[..] {
            [] => {}
            // A caption or a subheading across the table.
            [only]
                if row.iter().skip(1).all(|cell| cell.continues)
                    && (only.is_header || row.len() > 1) =>
            {
                out.push(only.own_text().to_owned());
            }
            _ if filled.iter().all(is_name) && row.iter().skip(1).any(|c| c.is_header) => {
                if unused.is_empty() {
                    names.clear();
                }
                extend_names(&mut names, &row);
                unused.push(line(&[], texts()));
            }
            [name, _, ..] if names.is_empty() && name.is_header => {
                let values = line(&[], filled[1..].iter().map(|cell| cell.own_text()));
                out.push(line(&[name.own_text().to_owned()], [values.as_str()]));
            }
            _ => {
                unused.clear();
                out.push(line(&names, texts()));
            }
        }
        above = row;
    }
    out.extend(unused);
    out
}

pub(crate) fn write(writer: &mut Writer, rows: Vec<Vec<Cell>>) {
    lines(rows).iter().for_each(|line| writer.block(line));
}

/// Gives each column its cell, from this row or merged down from the one above.
fn place(cells: Vec<Cell>, above: &[Cell]) -> Vec<Cell> {
    let mut row: Vec<Cell> = Vec::new();
    let repeat = |cell: &Cell| Cell {
        text: Some(&cell.text)
            .filter(|t| t.len() <= LONGEST_REPEATED)
            .cloned()
            .unwrap_or_default(),
        ..*cell
    };
    let merge_down = |row: &mut Vec<Cell>| {
        while let Some(cell) = above
            .get(row.len())
            .filter(|c| c.rows > 1 && row.len() < WIDEST)
        {
            let rows = cell.rows - 1;
            row.push(Cell {
                rows,
                ..repeat(cell)
            });
        }
    };
    for cell in cells {
        merge_down(&mut row);
        let further = cell
            .columns
            .min(WIDEST.saturating_sub(row.len()))
            .saturating_sub(1);
        let continuation = Cell {
            continues: true,
            ..repeat(&cell)
        };
        row.push(cell);
        row.extend(std::iter::repeat_n(continuation, further));
    }
    merge_down(&mut row);
    row
}

/// A second header row refines the first: `Population` above `2020` gives `Population 2020`.
fn extend_names(names: &mut Vec<String>, row: &[Cell]) {
    names.resize(names.len().max(row.len()), String::new());
    for (name, cell) in names.iter_mut().zip(row) {
        let text = cell.text.trim();
        if !name.ends_with(text) && name.len() <= LONGEST_REPEATED {
            *name = format!("{name} {text}").trim_start().to_owned();
        }
    }
}
