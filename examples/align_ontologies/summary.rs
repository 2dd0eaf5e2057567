//! What was found, and its scores.

use std::io::Write;

use onto_align::{Alignment, Counts, Evaluation, Relation};
use serde_json::json;

use crate::cli::{self, Out};

/// Repairs to list for people. The page and `--json` have them all.
const LISTED: usize = 10;

pub fn print(
    alignment: &Alignment,
    evaluation: Option<Evaluation>,
    as_json: bool,
    out: &mut Out,
) -> cli::Result<()> {
    let count = |relation| {
        alignment
            .mappings
            .iter()
            .filter(|m| m.relation == relation && !m.is_negated)
            .count()
    };
    let [equivalent, broader, narrower] =
        [Relation::Equivalent, Relation::Broader, Relation::Narrower].map(count);
    let rows = evaluation.map(|found| {
        [
            ("equivalences", found.equivalences()),
            ("classes", found.classes),
            ("properties", found.properties),
            ("subsumptions", found.subsumptions),
            ("different labels", found.non_trivial),
        ]
    });
    let rows = rows.into_iter().flatten();
    if as_json {
        let mut summary = json!({"equivalent": equivalent, "broader": broader, "narrower": narrower, "dropped": alignment.dropped});
        for (
            name,
            counts @ Counts {
                right,
                found,
                expected,
            },
        ) in rows
        {
            let scores = counts.scores();
            summary["scores"][name] = json!({"precision": scores.precision, "recall": scores.recall, "f1": scores.f1, "right": right, "found": found, "expected": expected});
        }
        return Ok(cli::json_line(out, &summary)?);
    }
    writeln!(
        out,
        "{equivalent} equivalent, {broader} broader, {narrower} narrower; repair dropped {}",
        alignment.dropped.len()
    )?;
    for mapping in alignment.dropped.iter().take(LISTED) {
        let line = format!(
            "\"{}\" to \"{}\": {}",
            mapping.source_label, mapping.target_label, mapping.reason
        );
        writeln!(out, "  dropped {}", cli::one_line(&line))?;
    }
    if alignment.dropped.len() > LISTED {
        writeln!(out, "  the others are in the .html page and in --json")?;
    }
    for (
        name,
        counts @ Counts {
            right,
            found,
            expected,
        },
    ) in rows.filter(|(name, counts)| counts.expected > 0 || *name == "equivalences")
    {
        let scores = counts.scores();
        writeln!(
            out,
            "{name:16}  precision {:.3}  recall {:.3}  F1 {:.3}  ({right} right of {found} found and {expected} expected)",
            scores.precision, scores.recall, scores.f1
        )?;
    }
    Ok(())
}
