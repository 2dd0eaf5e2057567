//! A still picture of the best-connected entities, with the relation on each line.

use std::io::{self, Write};

use super::layout::{self, Label, Point};
use super::{Selection, line_label};
use crate::formats::xml_text;
use crate::{EntityKind, KnowledgeGraph};

const MAX_ENTITIES: usize = 32;
/// More lines than this cannot all be labelled.
const MAX_LINKS: usize = 44;
const MAX_LABEL_CHARS: usize = 28;
const LAYOUTS_TRIED: u64 = 24;
/// Pixels to a unit of the layout, across and down.
const SCALE: Point = [135.0, 85.0];

const STYLE: &str = "text{font:13px Helvetica,Arial,sans-serif;text-anchor:middle;fill:#1c2733}\
    .line{stroke:#8896a5;stroke-width:1.2;marker-end:url(#tip)}.marked{stroke-dasharray:5 4}.denied{stroke:#c0392b}\
    .relation{font-size:11px;font-style:italic;fill:#4a5866;stroke:#fff;stroke-width:5px;paint-order:stroke;stroke-linejoin:round}\
    .topic rect{fill:#1f5fa8}.topic text{fill:#fff;font-weight:bold}.name rect{fill:#d7e8fb}\
    .concept rect{fill:#fdecc8}.value rect{fill:#eceff2}";

fn shorten(text: &str) -> String {
    match text.char_indices().nth(MAX_LABEL_CHARS) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// Half the width of a text, by an estimate that holds for common sans-serif fonts.
fn half_width(text: &str, font_size: f64) -> f64 {
    let width = |c: char| match c {
        'i' | 'l' | 'j' | 't' | 'f' | 'r' | ' ' | '.' | ',' | '\'' => 0.36,
        'a'..='z' | '0'..='9' => 0.6,
        '\u{2e80}'.. => 1.0,
        _ => 0.74,
    };
    text.chars().map(width).sum::<f64>() * font_size / 2.0
}

/// Drops the lines that a dense graph has too many of, keeping first those that hold it together.
fn thin(selection: &mut Selection<'_>) {
    let mut groups = petgraph::unionfind::UnionFind::new(selection.entities.len());
    selection.links.sort_by_key(|&(from, to, fact)| {
        (std::cmp::Reverse(fact.sources().len()), from.abs_diff(to))
    });
    let (mut links, spare): (Vec<_>, Vec<_>) = selection
        .links
        .iter()
        .partition(|&&(from, to, _)| groups.union(from, to));
    links.extend(spare);
    links.truncate(MAX_LINKS);
    selection.links = links;
}

pub(crate) fn write_svg(graph: &KnowledgeGraph, out: &mut dyn Write) -> io::Result<()> {
    let mut selection = Selection::of(graph, MAX_ENTITIES);
    thin(&mut selection);
    let pairs = selection.pairs();
    let names: Vec<_> = selection
        .entities
        .iter()
        .map(|entity| shorten(entity.name()))
        .collect();
    let relations: Vec<_> = selection
        .links
        .iter()
        .map(|&(_, _, fact)| shorten(&line_label(fact)))
        .collect();
    let boxes: Vec<Point> = names
        .iter()
        .map(|name| [half_width(name, 13.0) + 10.0, 12.0])
        .collect();
    let labels: Vec<_> = (boxes.iter().enumerate())
        .map(|(node, size)| Label {
            between: (node, node),
            half_size: [size[0] + 9.0, size[1] + 8.0],
        })
        .chain(pairs.iter().zip(&relations).map(|(&between, text)| Label {
            between,
            half_size: [half_width(text, 11.0) + 2.0, 8.0],
        }))
        .collect();
    let attempts = (0..LAYOUTS_TRIED).map(|seed| {
        let mut points = layout::place(names.len(), &pairs, seed);
        points
            .iter_mut()
            .for_each(|point| *point = [point[0] * SCALE[0], point[1] * SCALE[1]]);
        (
            layout::separate(&mut points, &labels) * 4 + layout::crossings(&points, &pairs),
            points,
        )
    });
    let points = attempts
        .min_by_key(|(faults, _)| *faults)
        .unwrap_or_default()
        .1;

    let edge = |axis: usize, sign: f64| {
        points
            .iter()
            .zip(&boxes)
            .map(|(point, size)| sign * point[axis] + size[axis])
            .fold(0.0, f64::max)
            + 16.0
    };
    let (left, top) = (-edge(0, -1.0), -edge(1, -1.0));
    let (width, height) = (edge(0, 1.0) - left, edge(1, 1.0) - top);
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left:.0} {top:.0} {width:.0} {height:.0}" width="{width:.0}" height="{height:.0}" role="img">"#
    )?;
    writeln!(
        out,
        "<title>The {} best-connected of {} entities</title>\n<style>{STYLE}</style>",
        names.len(),
        graph.entity_count()
    )?;
    writeln!(
        out,
        r##"<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0 8 4 0 8z" fill="#8896a5"/></marker>"##
    )?;
    writeln!(
        out,
        r##"<rect x="{left:.0}" y="{top:.0}" width="{width:.0}" height="{height:.0}" rx="8" fill="#fff"/>"##
    )?;
    for &(from, to, fact) in &selection.links {
        let (start, end) = (points[from], points[to]);
        // The arrow stops at the edge of the object's box.
        let inside = (0..2)
            .map(|axis| (boxes[to][axis] + 1.0) / (end[axis] - start[axis]).abs())
            .fold(1.0, f64::min);
        let [x, y] = [0, 1].map(|axis| end[axis] + (start[axis] - end[axis]) * inside);
        let modality = fact.modality();
        let class = if modality.negated {
            " marked denied"
        } else if modality.is_asserted() {
            ""
        } else {
            " marked"
        };
        writeln!(
            out,
            r#"<path class="line{class}" d="M{:.0} {:.0} {x:.0} {y:.0}"><title>{}</title></path>"#,
            start[0],
            start[1],
            xml_text(&fact.sentence())
        )?;
    }
    for (label, text) in labels[names.len()..].iter().zip(&relations) {
        let [x, y] = label.centre(&points);
        writeln!(
            out,
            r#"<text class="relation" x="{x:.0}" y="{:.0}">{}</text>"#,
            y + 4.0,
            xml_text(text)
        )?;
    }
    for (node, entity) in selection.entities.iter().enumerate() {
        let ([x, y], [half_width, half_height]) = (points[node], boxes[node]);
        let class = if entity.is_topic() && entity.kind() != EntityKind::Value {
            "topic"
        } else {
            entity.kind().as_str()
        };
        writeln!(
            out,
            r#"<g class="{class}"><rect x="{:.0}" y="{:.0}" width="{:.0}" height="{:.0}" rx="7"/><text x="{x:.0}" y="{:.0}">{}</text></g>"#,
            x - half_width,
            y - half_height,
            2.0 * half_width,
            2.0 * half_height,
            y + 4.5,
            xml_text(&names[node]),
        )?;
    }
    writeln!(out, "</svg>")
}
