//! Answers with what they rest on.

use std::io::Write;

use kelm_lm::Answer;
use knowbert::Prediction;
use rag::GroundedAnswer;

use crate::cli;

pub fn prediction(
    out: &mut cli::Out,
    (id, text): &(serde_json::Value, String),
    found: &Prediction,
    plain: Option<&[Answer]>,
    as_json: bool,
) -> cli::Result<()> {
    if as_json {
        let Prediction {
            answers,
            supported,
            gate,
            entities,
            facts,
        } = found;
        let mut row = serde_json::json!({"id": id, "answers": answers, "supported": supported, "evidence": facts, "gate": gate, "entities": entities});
        if let Some(plain) = plain {
            row["closed_book"] = serde_json::json!(plain);
        }
        return Ok(cli::json_line(out, &row)?);
    }
    let entities: Vec<&str> = found
        .entities
        .iter()
        .map(|link| link.name.as_str())
        .collect();
    writeln!(
        out,
        "{}\n  answers:  {}",
        cli::one_line(text),
        listed(&found.answers)
    )?;
    if let Some(plain) = plain {
        writeln!(out, "  BERT:     {}", listed(plain))?;
    }
    writeln!(out, "  entities: {}", cli::one_line(&entities.join("; ")))?;
    writeln!(
        out,
        "  {}",
        if found.supported {
            "supported by:"
        } else {
            "NOT supported by a fact"
        }
    )?;
    for attended in found.facts.iter().take(3) {
        writeln!(
            out,
            "    {:.2} [{}] {}",
            attended.weight,
            cli::one_line(&attended.fact.doc),
            cli::one_line(&attended.fact.text)
        )?;
    }
    Ok(())
}

pub fn listed(answers: &[Answer]) -> String {
    let shown = answers
        .iter()
        .map(|answer| format!("{} {:.2}", cli::one_line(&answer.text), answer.probability));
    shown.collect::<Vec<_>>().join(", ")
}

pub fn grounded(out: &mut cli::Out, found: &GroundedAnswer) -> std::io::Result<()> {
    writeln!(out, "  grounded:    {}", listed(&found.answers))?;
    writeln!(
        out,
        "  {}",
        if found.supported {
            "supported by:"
        } else {
            "NOT supported; the closest evidence:"
        }
    )?;
    for (number, evidence) in found.evidence.iter().enumerate() {
        writeln!(
            out,
            "    [{}] {}",
            cli::one_line(&evidence.citation()),
            cli::one_line(&evidence.text)
        )?;
        for fact in evidence.facts.iter().filter(|_| number == 0) {
            writeln!(out, "      fact: {}", cli::one_line(fact))?;
        }
    }
    Ok(())
}
