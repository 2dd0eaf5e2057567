//! A page's operators, followed as far as they place text.

use std::ops::Range;

use pdf_extract::{Dictionary, Document as Pdf, Object, ObjectId, Transform};

use super::fonts::Fonts;
use super::guard;
use super::tokens::{Token, Tokens};

const DEEPEST_FORM: usize = 12;
/// The content of one page, counting a form each time that it is drawn.
const MOST_BYTES: usize = 256 << 20;
/// A page with this many filled shapes and no text shows its letters as outlines.
const SHAPES_OF_A_PICTURE: usize = 200;

#[derive(Default)]
pub(super) struct Script {
    pub runs: Vec<Run>,
    pub codes: Vec<u16>,
    pub has_picture: bool,
    /// Some of the page could not be followed.
    pub is_broken: bool,
}

/// Glyphs shown one after the other. Where they end is not known until their font is decoded.
pub(super) struct Run {
    /// From the start of a new line to the page. `None` goes on from the last run.
    pub line: Option<Transform>,
    /// A step along the line before the first glyph.
    pub shift: f64,
    pub style: Style,
    pub codes: Range<usize>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Style {
    pub font: Option<usize>,
    pub size: f64,
    pub letter_spacing: f64,
    pub word_spacing: f64,
    pub stretch: f64,
    pub rise: f64,
    leading: f64,
}

#[derive(Clone, Copy)]
struct Graphics {
    to_page: Transform,
    style: Style,
}

impl Script {
    pub fn new(pdf: &Pdf, page: ObjectId, fonts: &mut Fonts) -> Self {
        let mut reader = Reader {
            pdf,
            fonts,
            script: Self::default(),
            graphics: Graphics {
                to_page: Transform::identity(),
                style: Style {
                    stretch: 1.0,
                    ..Style::default()
                },
            },
            line: Transform::identity(),
            is_new_line: true,
            shift: 0.0,
            bytes: 0,
            shapes: 0,
        };
        let followed = guard::contain(|| {
            let streams = pdf.get_page_contents(page).into_iter();
            let parts = streams.map(|id| {
                pdf.get_object(id)
                    .ok()?
                    .as_stream()
                    .ok()?
                    .get_plain_content()
                    .ok()
            });
            let parts: Vec<_> = parts.collect();
            reader.script.is_broken = parts.contains(&None);
            let content = parts.into_iter().flatten().collect::<Vec<_>>().join(&b'\n');
            reader.form(&content, resources(pdf, page), 0)
        });
        reader.script.is_broken |= followed.flatten().is_none();
        reader.script.has_picture |= reader.shapes >= SHAPES_OF_A_PICTURE;
        reader.script
    }
}

fn resources(pdf: &Pdf, page: ObjectId) -> Option<&Dictionary> {
    let parent = |node: &&Dictionary| {
        pdf.get_dictionary(node.get(b"Parent").ok()?.as_reference().ok()?)
            .ok()
    };
    let mut ancestors = std::iter::successors(pdf.get_dictionary(page).ok(), parent).take(64);
    ancestors.find_map(|node| dictionary_in(pdf, node, b"Resources"))
}

fn dictionary_in<'a>(pdf: &'a Pdf, outer: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    outer.get_deref(key, pdf).ok()?.as_dict().ok()
}

struct Reader<'a> {
    pdf: &'a Pdf,
    fonts: &'a mut Fonts,
    script: Script,
    graphics: Graphics,
    line: Transform,
    is_new_line: bool,
    shift: f64,
    bytes: usize,
    shapes: usize,
}

impl<'a> Reader<'a> {
    /// Follows a page or an embedded form.
    fn form(
        &mut self,
        content: &[u8],
        resources: Option<&'a Dictionary>,
        depth: usize,
    ) -> Option<()> {
        self.bytes += content.len() + 1000;
        if depth > DEEPEST_FORM || self.bytes > MOST_BYTES {
            self.bytes = MOST_BYTES;
            return None;
        }
        let mut tokens = Tokens(content);
        let (mut operands, mut numbers, mut saved) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(token) = tokens.next() {
            let Token::Operator(operator) = token else {
                if let Token::Number(number) = token {
                    numbers.push(number);
                }
                operands.push(token);
                continue;
            };
            match (operator, &operands[..]) {
                (b"q", _) => saved.push(self.graphics),
                (b"Q", _) => self.graphics = saved.pop().unwrap_or(self.graphics),
                (b"Tj" | b"TJ", shown) => self.show(shown),
                (b"'" | b"\"", [.., text]) => {
                    let style = &mut self.graphics.style;
                    if let [word, letter] = numbers[..] {
                        (style.word_spacing, style.letter_spacing) = (word, letter);
                    }
                    self.place(b"T*", &[]);
                    self.show(std::slice::from_ref(text));
                }
                (b"Tf", [Token::Name(name), Token::Number(size)]) => {
                    let fonts = resources.and_then(|all| dictionary_in(self.pdf, all, b"Font"));
                    let font = fonts.and_then(|fonts| fonts.get(name).ok());
                    self.graphics.style.font =
                        font.and_then(|font| self.fonts.number(self.pdf, font));
                    self.graphics.style.size = *size;
                }
                (b"Do", [Token::Name(name)]) if self.bytes < MOST_BYTES => {
                    self.script.is_broken |= self.embedded(resources, name, depth).is_none();
                }
                (b"ID", _) => {
                    self.script.has_picture = true;
                    tokens.skip_picture();
                }
                (b"f" | b"f*", _) => self.shapes += 1,
                _ => self.place(operator, &numbers),
            }
            operands.clear();
            numbers.clear();
        }
        Some(())
    }

    /// The operators that take only numbers.
    fn place(&mut self, operator: &[u8], numbers: &[f64]) {
        let Graphics { to_page, style } = &mut self.graphics;
        let moved = |x, y| {
            Some(
                self.line
                    .pre_transform(&Transform::create_translation(x, y)),
            )
        };
        let mut line = None;
        match (operator, numbers) {
            (b"Tc", &[value]) => style.letter_spacing = value,
            (b"Tw", &[value]) => style.word_spacing = value,
            (b"Tz", &[percent]) => style.stretch = percent / 100.0,
            (b"TL", &[value]) => style.leading = value,
            (b"Ts", &[value]) => style.rise = value,
            (b"cm", &[a, b, c, d, e, f]) => {
                *to_page = to_page.pre_transform(&Transform::row_major(a, b, c, d, e, f))
            }
            (b"Tm", &[a, b, c, d, e, f]) => line = Some(Transform::row_major(a, b, c, d, e, f)),
            (b"BT", _) => line = Some(Transform::identity()),
            (b"Td", &[x, y]) => line = moved(x, y),
            (b"TD", &[x, y]) => (line, style.leading) = (moved(x, y), -y),
            (b"T*", _) => line = moved(0.0, -style.leading),
            _ => {}
        }
        if let Some(line) = line {
            (self.line, self.is_new_line, self.shift) = (line, true, 0.0);
        }
    }

    fn show(&mut self, shown: &[Token]) {
        let Graphics { to_page, style } = self.graphics;
        let Some(font) = style.font.and_then(|number| self.fonts.all.get_mut(number)) else {
            self.script.is_broken = true;
            return;
        };
        for token in shown {
            match token {
                Token::Number(back) => self.shift -= back / 1000.0 * style.size * style.stretch,
                Token::Text(text) => {
                    let start = self.script.codes.len();
                    self.script
                        .codes
                        .extend(font.codes(text).inspect(|&code| font.will_show(code)));
                    self.script.runs.push(Run {
                        line: std::mem::take(&mut self.is_new_line)
                            .then(|| self.line.post_transform(&to_page)),
                        shift: std::mem::take(&mut self.shift),
                        style,
                        codes: start..self.script.codes.len(),
                    });
                }
                _ => {}
            }
        }
    }

    fn embedded(
        &mut self,
        resources: Option<&'a Dictionary>,
        name: &[u8],
        depth: usize,
    ) -> Option<()> {
        let objects = dictionary_in(self.pdf, resources?, b"XObject")?;
        let stream = objects.get_deref(name, self.pdf).ok()?.as_stream().ok()?;
        if stream.dict.get(b"Subtype").and_then(Object::as_name).ok()? != b"Form" {
            self.script.has_picture = true;
            return Some(());
        }
        let content = stream.get_plain_content().ok()?;
        let matrix = stream
            .dict
            .get(b"Matrix")
            .and_then(Object::as_array)
            .into_iter()
            .flatten();
        let matrix: Vec<f64> = matrix
            .filter_map(|n| n.as_float().ok())
            .map(f64::from)
            .collect();
        let outer = self.graphics;
        self.place(b"cm", &matrix);
        let resources = dictionary_in(self.pdf, &stream.dict, b"Resources").or(resources);
        let followed = self.form(&content, resources, depth + 1);
        self.graphics = outer;
        followed
    }
}
