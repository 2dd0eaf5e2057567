//! Plots as SVG.

use metrics::Interval;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Plot;
use crate::{Error, Result};

/// Okabe and Ito's, which colour-blind readers tell apart.
const COLOURS: [RGBColor; 3] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
];
const FONT: (&str, u32) = ("sans-serif", 16);
const TITLE: (&str, u32) = ("sans-serif", 18);
const ROW: u32 = 21;

type Page<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl Plot {
    /// The picture as an SVG document.
    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(&mut svg)
            .map_err(|cause| Error::Invalid(format!("cannot draw a plot: {cause}")))?;
        Ok(svg)
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let size = match self {
            Self::Intervals { rows, .. } => (580, 70 + ROW * rows.len() as u32),
            Self::Curves { .. } => (500, 300),
        };
        let page = SVGBackend::with_string(svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        match self {
            Self::Intervals { title, rows } => intervals(&page, title, rows)?,
            Self::Curves { title, lines } => curves(&page, title, lines)?,
        }
        page.present()
    }
}

/// An axis with some room around the values.
fn span(values: impl Iterator<Item = f64> + Clone) -> std::ops::Range<f64> {
    let values = values.filter(|value| value.is_finite());
    let (low, high) = (
        values.clone().reduce(f64::min).unwrap_or(0.0),
        values.reduce(f64::max).unwrap_or(1.0),
    );
    let margin = 0.04 * (high - low) + 1e-3;
    low - margin..high + margin
}

fn intervals(page: &Page<'_>, title: &str, rows: &[(String, Interval)]) -> Drawn {
    let across = span(rows.iter().flat_map(|(_, found)| [found.low, found.high]));
    let longest = rows
        .iter()
        .map(|(name, _)| name.chars().count())
        .max()
        .unwrap_or(0);
    let mut chart = ChartBuilder::on(page)
        .caption(title, TITLE)
        .margin(8)
        .margin_left((16 + 7 * longest as u32).min(340))
        .margin_right(20)
        .x_label_area_size(26)
        .build_cartesian_2d(across.clone(), -(rows.len() as f64) - 0.5..-0.4)?;
    // Asked for no light lines, plotters searches for their spacing forever.
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .x_labels(6)
        .label_style(FONT)
        .draw()?;
    let style = TextStyle::from(FONT).pos(Pos::new(HPos::Right, VPos::Center));
    for (place, (name, found)) in (1..).zip(rows) {
        let height = -f64::from(place);
        let (left, top) = chart.backend_coord(&(across.start, height));
        page.draw_text(name, &style, (left - 8, top))?;
        chart.draw_series(LineSeries::new(
            [(found.low, height), (found.high, height)],
            COLOURS[0].stroke_width(2),
        ))?;
        chart.draw_series([Circle::new(
            (found.estimate, height),
            4,
            COLOURS[0].filled(),
        )])?;
    }
    Ok(())
}

fn curves(page: &Page<'_>, title: &str, lines: &[(String, Vec<(f64, f64)>)]) -> Drawn {
    let points = lines.iter().flat_map(|(_, points)| points);
    let (steps, values) = (
        points.clone().map(|point| point.0).fold(1.0, f64::max),
        span(points.map(|point| point.1)),
    );
    let falls = lines
        .iter()
        .any(|(_, line)| line.first().map(|point| point.1) > line.last().map(|point| point.1));
    let mut chart = ChartBuilder::on(page)
        .caption(title, TITLE)
        .margin(14)
        .x_label_area_size(38)
        .y_label_area_size(44)
        .build_cartesian_2d(0.0..steps, values)?;
    chart
        .configure_mesh()
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .x_labels(7)
        .y_labels(6)
        .x_label_formatter(&|step| format!("{step}"))
        .x_desc("step")
        .label_style(FONT)
        .draw()?;
    for ((name, line), colour) in lines.iter().zip(COLOURS.into_iter().cycle()) {
        let style = colour.stroke_width(2);
        chart
            .draw_series(LineSeries::new(line.iter().copied(), style))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
    }
    let corner = if falls {
        SeriesLabelPosition::UpperRight
    } else {
        SeriesLabelPosition::LowerRight
    };
    chart
        .configure_series_labels()
        .position(corner)
        .label_font(FONT)
        .background_style(WHITE.mix(0.8))
        .draw()
}
