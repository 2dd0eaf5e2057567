//! Cells of a TSV file that may be opened in a spreadsheet.

/// What opens a formula, or a comment line.
const SPECIAL_STARTS: [char; 5] = ['=', '+', '-', '@', '#'];

/// A row in which every cell stays text, and stays on the line.
pub(crate) fn tsv_line<'a>(cells: impl IntoIterator<Item = &'a str>) -> String {
    let cell = |text: &str| {
        let text = text.replace(char::is_control, " ");
        let text = text.trim();
        let is_special = text.trim_start_matches('\'').starts_with(SPECIAL_STARTS);
        let guard = if is_special { "'" } else { "" };
        if text.contains('"') {
            format!("\"{guard}{}\"", text.replace('"', "\"\""))
        } else {
            format!("{guard}{text}")
        }
    };
    cells.into_iter().map(cell).collect::<Vec<_>>().join("\t") + "\n"
}

/// A cell without the apostrophe that [`tsv_line`] may have added.
pub(super) fn unguarded(cell: &str) -> &str {
    let rest = cell.strip_prefix('\'');
    rest.filter(|rest| rest.trim_start_matches('\'').starts_with(SPECIAL_STARTS))
        .unwrap_or(cell)
}
