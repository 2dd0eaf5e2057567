//! The report as one page, which loads nothing and runs no script.

use html_escape::encode_text as text;
use metrics::{Comparison, Interval};

use super::{Cell, Claim, Plot, Report, Section, Table, Verdict};
use crate::Result;

const READING: &str = "Brackets hold 95% intervals. Differences are paired, and bold where the interval excludes zero; no p-value is \
    corrected for the number of comparisons. A claim of a gain held if its whole interval is on its side of zero. It did not hold if the interval \
    rules out any gain, or holds zero and rules out the gain that the paper reports. None is judged on fewer than 30 items.";

pub(super) fn page(report: &Report) -> Result<String> {
    let (answer, reasons) = report
        .advice
        .split_first()
        .map_or(("", &[][..]), |(first, rest)| (first, rest));
    let sections: Vec<String> = report.sections.iter().map(section).collect::<Result<_>>()?;
    Ok(format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
        <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
        <title>{title}</title><style>{style}</style>\n<h1>{title}</h1>\n\
        <div class=\"first\"><div><p class=\"answer\">{answer}</p>{reasons}</div>{headline}</div>\n\
        {claims}{expectations}<p class=\"note\">{READING}</p>\n{sections}<h2>Settings</h2><pre>{settings}</pre></html>\n",
        title = text(&report.title),
        style = include_str!("style.css"),
        answer = text(answer),
        reasons = paragraphs(reasons),
        headline = figure(&report.headline)?,
        claims = claims("What the paper claims", &report.claims),
        expectations = claims("What is expected of kelm's methods", &report.expectations),
        sections = sections.concat(),
        settings = text(&format!("{:#}", report.settings)),
    ))
}

fn paragraphs(texts: &[String]) -> String {
    texts
        .iter()
        .map(|words| format!("<p>{}</p>", text(words)))
        .collect()
}

fn figure(plot: &Plot) -> Result<String> {
    Ok(format!("<figure>{}</figure>", plot.svg()?))
}

fn section(section: &Section) -> Result<String> {
    let plots: Vec<String> = section.plots.iter().map(figure).collect::<Result<_>>()?;
    let tables: String = section.tables.iter().map(table).collect();
    Ok(format!(
        "<h2>{}</h2>{}<div class=\"plots\">{}</div>\n{tables}",
        text(&section.title),
        paragraphs(&section.notes),
        plots.concat()
    ))
}

fn grid(title: &str, columns: &[impl AsRef<str>], rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.map(|cells| format!("<tr>{cells}</tr>\n")).collect();
    let headings: String = columns
        .iter()
        .map(|heading| format!("<th>{}</th>", text(heading)))
        .collect();
    match rows.is_empty() {
        true => rows,
        false => format!(
            "<div class=\"table\"><table><caption>{}</caption><tr>{headings}</tr>\n{rows}</table></div>\n",
            text(title)
        ),
    }
}

fn table(table: &Table) -> String {
    grid(
        &table.title,
        &table.columns,
        table
            .rows
            .iter()
            .map(|cells| cells.iter().map(cell).collect()),
    )
}

fn claims(title: &str, claims: &[Claim]) -> String {
    let row = |claim: &Claim| {
        let (class, verdict) = match claim.verdict {
            Verdict::Held => ("held", "held"),
            Verdict::DidNotHold => ("failed", "did not hold"),
            Verdict::CannotBeTold => ("open", "cannot be told"),
        };
        let cells = [
            claim.statement.as_str().into(),
            claim.measure.as_str().into(),
            claim.reported.map_or(Cell::Missing, Cell::Number),
            claim.found.map_or(Cell::Missing, Cell::Difference),
        ];
        format!(
            "<td class=\"{class}\">{verdict}</td>{}",
            cells.iter().map(cell).collect::<String>()
        )
    };
    grid(
        title,
        &["Verdict", "Claim", "Measure", "Paper's difference", "Found"],
        claims.iter().map(row),
    )
}

/// The decimals that give about three digits.
fn decimals(size: f64) -> usize {
    [1.0, 10.0, 100.0]
        .into_iter()
        .filter(|&limit| size.abs() < limit)
        .count()
}

fn cell(cell: &Cell) -> String {
    let ends = |Interval {
                    estimate,
                    low,
                    high,
                }: &Interval| {
        (
            decimals(*estimate),
            format!("[{low:.0$}, {high:.0$}]", decimals(*estimate)),
        )
    };
    let figure = match cell {
        Cell::Text(words) => return format!("<td>{}</td>", text(words)),
        Cell::Missing => "–".to_owned(),
        Cell::Count(count) => count.to_string(),
        Cell::Number(value) => format!("{value:.0$}", decimals(*value)),
        Cell::Interval(found) => {
            let (digits, ends) = ends(found);
            format!("{:.digits$} <small>{ends}</small>", found.estimate)
        }
        Cell::Difference(Comparison {
            difference,
            p_value,
        }) => {
            let ((digits, ends), tag) = (
                ends(difference),
                if difference.contains(0.0) {
                    "span"
                } else {
                    "b"
                },
            );
            let p_value = if *p_value < 0.001 {
                "p &lt; 0.001".to_owned()
            } else {
                format!("p = {p_value:.3}")
            };
            format!(
                "<{tag}>{:+.digits$}</{tag}> <small>{ends}</small> <small>{p_value}</small>",
                difference.estimate
            )
        }
    };
    format!("<td class=\"figure\">{figure}</td>")
}
