//! From placed glyphs to lines of text. Distances are in units of the font's size.

use super::fonts::Fonts;
use super::script::Script;
use crate::tag;

const WORD_GAP: f64 = 0.15;
const COLUMN_GAP: f64 = 1.8;
const LINE_STEP: f64 = 0.65;

/// One line, measured along and across its own baseline, so that turned pages read alike.
#[derive(Default)]
pub(super) struct Line {
    pub text: String,
    pub start: f64,
    pub end: f64,
    /// Grows towards the top of the page.
    pub height: f64,
    pub size: f64,
    pub is_bold: bool,
    /// Wide gaps divide it into the cells of a table.
    pub has_cells: bool,
}

/// The lines of a page, and whether they are all that it says.
pub(super) fn typeset(script: &Script, fonts: &Fonts) -> (Vec<Line>, bool) {
    let mut typesetter = Typesetter::default();
    let (mut unmapped, mut is_whole) = (0, !script.is_broken);
    // The current line's origin and scale on the page, and how far along it the text has come.
    let (mut origin, mut height, mut along, mut across, mut x) = (0.0, 0.0, 1.0, 1.0, 0.0);
    for run in &script.runs {
        if let Some(at) = run.line {
            (along, across, x) = (at.m11.hypot(at.m12), at.m21.hypot(at.m22), 0.0);
            origin = (at.m31 * at.m11 + at.m32 * at.m12) / along;
            height = (at.m32 * at.m11 - at.m31 * at.m12) / along;
        }
        x += run.shift;
        let style = run.style;
        let Some(font) = style.font.and_then(|number| fonts.all.get(number)) else {
            continue;
        };
        for &code in &script.codes[run.codes.clone()] {
            let Some(glyph) = font.glyph(code) else {
                is_whole = false;
                continue;
            };
            let width = glyph.width * style.size;
            // Wide letter spacing is how some programs draw the gap between words.
            let inked = width + style.letter_spacing.min(0.25 * style.size);
            let placed = Line {
                start: origin + x * along,
                end: origin + (x + inked * style.stretch) * along,
                height: height + style.rise * across,
                size: (style.size * across).abs(),
                is_bold: font.is_bold,
                ..Line::default()
            };
            let word_spacing = if font.is_space(code) {
                style.word_spacing
            } else {
                0.0
            };
            x += (width + style.letter_spacing + word_spacing) * style.stretch;
            if glyph
                .text
                .chars()
                .all(|c| c == '\u{FFFD}' || (c.is_control() && !c.is_whitespace()))
            {
                unmapped += 1;
            } else if placed.size > 0.0 && (placed.end + placed.height + placed.size).is_finite() {
                typesetter.place(placed, &glyph.text);
            }
        }
    }
    typesetter.finish_line();
    // Where most glyphs have no text, that of the others is an accident.
    if unmapped * 2 > script.codes.len() {
        return (Vec::new(), false);
    }
    (typesetter.lines, is_whole)
}

#[derive(Default)]
struct Typesetter {
    lines: Vec<Line>,
    line: Option<Line>,
    /// Where a superscript that is still open begins in the line.
    raised: Option<usize>,
}

impl Typesetter {
    fn finish_line(&mut self) {
        if let Some(mut line) = self.line.take() {
            tag::raise(&mut line.text, self.raised.take());
            line.text.truncate(line.text.trim_end().len());
            self.lines.push(line);
        }
    }

    /// Adds a glyph, given as a line of its own.
    fn place(&mut self, glyph: Line, text: &str) {
        let continues = |line: &Line| {
            let size = line.size.max(glyph.size);
            (glyph.height - line.height).abs() < LINE_STEP * size
                && glyph.start > line.end - 2.0 * size
        };
        if text.trim().is_empty() {
            if let Some(line) = self.line.as_mut().filter(|line| continues(line)) {
                tag::raise(&mut line.text, self.raised.take());
                line.text.extend((!line.text.ends_with(' ')).then_some(' '));
            }
            return;
        }
        if !self.line.as_ref().is_some_and(continues) {
            self.finish_line();
        }
        let line = self.line.get_or_insert(Line {
            text: String::new(),
            ..glyph
        });
        // A bullet has a font of its own.
        if line.text.starts_with(|c: char| !c.is_ascii()) && is_label(line.text.trim_end()) {
            (line.size, line.height, line.is_bold) = (glyph.size, glyph.height, glyph.is_bold);
        }
        let is_raised =
            glyph.size < 0.9 * line.size && glyph.height > line.height + 0.2 * line.size;
        if !is_raised {
            tag::raise(&mut line.text, self.raised.take());
        }
        let gap = (glyph.start - line.end) / line.size.max(glyph.size);
        if gap > COLUMN_GAP && !is_label(line.text.trim_end()) {
            tag::raise(&mut line.text, self.raised.take());
            line.text.truncate(line.text.trim_end().len());
            line.text.push_str(if line.text.ends_with(['.', ':', ';']) {
                " "
            } else {
                "; "
            });
            line.has_cells = true;
        } else if gap > WORD_GAP && !line.text.ends_with(' ') {
            line.text.push(' ');
        }
        if is_raised {
            self.raised.get_or_insert(line.text.len());
        }
        // A line may open with a footnote's small number or a large initial.
        if line.text.len() < 4
            && !is_raised
            && (glyph.size > line.size || glyph.size < 0.6 * line.size)
        {
            (line.size, line.height) = (glyph.size, glyph.height);
        }
        line.is_bold &= glyph.is_bold || !text.contains(char::is_alphabetic);
        line.end = line.end.max(glyph.end);
        text.chars().for_each(|c| push_letters(&mut line.text, c));
    }
}

/// A bullet or a number before an item.
pub(super) fn is_label(text: &str) -> bool {
    let is_count = |count: &str| {
        let count = count.trim_start_matches('(');
        (1..=2).contains(&count.len()) && count.bytes().all(|b| b.is_ascii_digit())
            || count.len() == 1 && text.ends_with(')')
    };
    matches!(text, "•" | "◦" | "▪" | "‣" | "●" | "○" | "■" | "*")
        || text.strip_suffix(['.', ')']).is_some_and(is_count)
}

fn push_letters(text: &mut String, glyph: char) {
    match glyph {
        'ﬀ' => text.push_str("ff"),
        'ﬁ' => text.push_str("fi"),
        'ﬂ' => text.push_str("fl"),
        'ﬃ' => text.push_str("ffi"),
        'ﬄ' => text.push_str("ffl"),
        // The bullets of Word's symbol fonts.
        '\u{F0B7}' | '\u{F0A7}' => text.push('•'),
        _ => text.push(glyph),
    }
}
