//! Loss and accuracy curves.

use plotters::coord::Shift;
use plotters::prelude::*;

use super::{History, TermScore};
use crate::{Error, Result};

const PANEL: (u32, u32) = (480, 300);
/// Steps are averaged so that a long run draws about this many points.
const POINTS: usize = 120;
const COLOURS: [(&str, RGBColor); 2] = [
    ("training", RGBColor(0, 114, 178)),
    ("validation", RGBColor(213, 94, 0)),
];

type Measure = fn(&TermScore) -> Option<f64>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl History {
    /// An SVG picture with a row for each term: its loss and its accuracy, in training and validation.
    pub fn curves(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(&mut svg)
            .map_err(|cause| Error::Invalid(format!("cannot draw the curves: {cause}")))?;
        Ok(svg)
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let rows = self.terms.len().max(1);
        let page =
            SVGBackend::with_string(svg, (2 * PANEL.0, rows as u32 * PANEL.1)).into_drawing_area();
        page.fill(&WHITE)?;
        let measures: [(&str, Measure); 2] = [
            ("loss", |score| Some(score.loss)),
            ("accuracy", |score| score.accuracy),
        ];
        for ((term, name), panels) in self
            .terms
            .iter()
            .enumerate()
            .zip(page.split_evenly((rows, 2)).chunks(2))
        {
            for ((title, measure), panel) in measures.into_iter().zip(panels) {
                draw_panel(
                    panel,
                    &format!("{name} {title}"),
                    self.steps.len(),
                    self.lines(term, measure),
                )?;
            }
        }
        page.present()
    }

    fn lines(&self, term: usize, measure: Measure) -> [Vec<(usize, f64)>; 2] {
        let value = |scores: &super::Scores| {
            scores
                .0
                .get(term)
                .filter(|score| score.targets > 0)
                .and_then(measure)
        };
        let steps: Vec<(usize, f64)> = (1..)
            .zip(&self.steps)
            .filter_map(|(step, record)| Some((step, value(&record.scores)?)))
            .collect();
        let means = steps
            .chunks(steps.len().div_ceil(POINTS).max(1))
            .map(|run| {
                (
                    run[run.len() / 2].0,
                    run.iter().map(|point| point.1).sum::<f64>() / run.len() as f64,
                )
            });
        [
            means.collect(),
            self.validations
                .iter()
                .filter_map(|at| Some((at.step, value(&at.scores)?)))
                .collect(),
        ]
    }
}

fn draw_panel(
    panel: &DrawingArea<SVGBackend<'_>, Shift>,
    title: &str,
    steps: usize,
    lines: [Vec<(usize, f64)>; 2],
) -> Drawn {
    let values = || {
        lines
            .iter()
            .flatten()
            .map(|point| point.1)
            .filter(|value| value.is_finite())
    };
    let (Some(low), Some(high)) = (values().reduce(f64::min), values().reduce(f64::max)) else {
        return Ok(());
    };
    let margin = 0.08 * (high - low) + 0.01 * high.abs() + 1e-3;
    let mut chart = ChartBuilder::on(panel)
        .caption(title, ("sans-serif", 18))
        .margin(12)
        .x_label_area_size(36)
        .y_label_area_size(48)
        .build_cartesian_2d(0..steps.max(1), low - margin..high + margin)?;
    chart
        .configure_mesh()
        // Asked for no light lines, plotters searches for their spacing forever.
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .x_labels(8)
        .y_labels(6)
        .x_desc("step")
        .label_style(("sans-serif", 14))
        .draw()?;
    for (line, (name, colour)) in lines
        .into_iter()
        .zip(COLOURS)
        .filter(|(line, _)| !line.is_empty())
    {
        let dots = if line.len() <= 20 { 3 } else { 0 };
        chart
            .draw_series(LineSeries::new(line, colour.filled().stroke_width(2)).point_size(dots))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2)));
    }
    chart
        .configure_series_labels()
        .background_style(WHITE.mix(0.8))
        .label_font(("sans-serif", 14))
        .position(SeriesLabelPosition::MiddleRight)
        .draw()
}
