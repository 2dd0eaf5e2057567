//! Pages reduced to their text operators, for the PDF library to decode.
//!
//! Given a page as it is, the library drops the text of the `'` and `"` operators, confuses the
//! fonts of embedded forms, overflows the stack on a form that draws itself, fails on many colour
//! spaces and reads every font again on each page. A script has none of these.

use std::collections::HashMap;

use pdf_extract::content::{Content, Operation};
use pdf_extract::{Dictionary, Document as Pdf, Object, ObjectId, Stream, dictionary};

use super::guard;
use super::lines::{Drawn, Typesetter};

const DEEPEST_FORM: usize = 12;
/// Operators of one page, counting a form each time that it is drawn.
const MOST_OPERATORS: usize = 20_000_000;
/// A page with this many filled shapes and no text shows its letters as outlines.
const SHAPES_OF_A_PICTURE: usize = 200;

#[derive(Default)]
pub(super) struct Script {
    content: Vec<u8>,
    pub has_picture: bool,
    /// Some of the page could not be followed.
    pub is_broken: bool,
}

/// A PDF whose first page is replaced by each batch of scripts in turn.
pub(super) struct Stage {
    pdf: Pdf,
    fonts: Fonts,
    /// The page and its content, which no real page shares.
    page: ObjectId,
    content: ObjectId,
}

/// Every font met, under a name of its own.
#[derive(Default)]
struct Fonts {
    named: Dictionary,
    names: HashMap<ObjectId, Vec<u8>>,
}

impl Fonts {
    fn name(&mut self, font: &Object) -> Vec<u8> {
        let id = font.as_reference().ok();
        if let Some(name) = id.and_then(|id| self.names.get(&id)) {
            return name.clone();
        }
        let name = format!("F{}", self.named.len()).into_bytes();
        self.named.set(name.clone(), font.clone());
        self.names.extend(id.map(|id| (id, name.clone())));
        name
    }
}

impl Stage {
    pub fn new(mut pdf: Pdf) -> Self {
        spell_out_widths(&mut pdf);
        let (page, content) = (pdf.new_object_id(), pdf.new_object_id());
        let pages = pdf.add_object(
            dictionary! { "Type" => "Pages", "Kids" => vec![page.into()], "Count" => 1 },
        );
        let root = pdf.add_object(dictionary! { "Type" => "Catalog", "Pages" => pages });
        pdf.trailer.set("Root", root);
        Self {
            pdf,
            fonts: Fonts::default(),
            page,
            content,
        }
    }

    pub fn script(&mut self, page: ObjectId) -> Script {
        let mut reducer = Reducer {
            pdf: &self.pdf,
            fonts: &mut self.fonts,
            kept: Vec::new(),
            script: Script::default(),
            bold: vec![false],
            signalled: None,
            operators: 0,
            shapes: 0,
        };
        let followed = guard::contain(|| {
            let content = reducer.pdf.get_page_content(page).ok()?;
            reducer.form(&content, resources(reducer.pdf, page), None, 0)
        });
        let mut script = reducer.script;
        let content = Content {
            operations: reducer.kept,
        }
        .encode()
        .ok();
        script.is_broken |= followed.flatten().is_none() || content.is_none();
        script.has_picture |= reducer.shapes >= SHAPES_OF_A_PICTURE;
        script.content = content.unwrap_or_default();
        script
    }

    /// The lines of each script, or `None` if the library fails on any.
    pub fn draw(&mut self, scripts: &[Script]) -> Option<Vec<Drawn>> {
        // A stroke tells the typesetter that a page has ended.
        let pages = scripts
            .iter()
            .flat_map(|script| [&script.content[..], b"\nS\n"]);
        let content = Stream::new(Dictionary::new(), pages.collect::<Vec<_>>().concat());
        let page = dictionary! {
            "Type" => "Page",
            "MediaBox" => vec![Object::Integer(0); 4],
            "Resources" => dictionary! { "Font" => self.fonts.named.clone() },
            "Contents" => self.content,
        };
        self.pdf.objects.insert(self.content, content.into());
        self.pdf.objects.insert(self.page, page.into());
        let mut typesetter = Typesetter::default();
        guard::contain(|| pdf_extract::output_doc(&self.pdf, &mut typesetter))?.ok()?;
        Some(typesetter.pages).filter(|pages| pages.len() == scripts.len())
    }
}

/// The library misreads the ranges in a font's table of widths, which then splits words.
fn spell_out_widths(pdf: &mut Pdf) {
    let spelled = |font: &Object| {
        let table = font
            .as_dict()
            .ok()?
            .get_deref(b"W", pdf)
            .ok()?
            .as_array()
            .ok()?;
        font.as_dict()
            .ok()?
            .get(b"Subtype")
            .ok()?
            .as_name()
            .ok()?
            .strip_prefix(b"CIDFont")?;
        let mut entries = table
            .iter()
            .map(|entry| pdf.dereference(entry).map_or(entry, |(_, e)| e));
        let mut out = Vec::new();
        let mut glyphs_left = 1 << 16;
        while let Some(first) = entries.next() {
            let widths = match entries.next()? {
                Object::Array(widths) => widths.clone(),
                last => {
                    let span = last.as_i64().ok()?.checked_sub(first.as_i64().ok()?)?;
                    let count = usize::try_from(span)
                        .ok()?
                        .saturating_add(1)
                        .min(glyphs_left);
                    glyphs_left -= count;
                    vec![Object::Real(entries.next()?.as_float().ok()?); count]
                }
            };
            out.extend([first.clone(), widths.into()]);
        }
        Some(out)
    };
    let tables: Vec<_> = (pdf.objects.iter())
        .filter_map(|(id, font)| Some((*id, spelled(font)?)))
        .collect();
    for (id, table) in tables {
        if let Ok(font) = pdf.get_dictionary_mut(id) {
            font.set("W", table);
        }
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

struct Reducer<'a> {
    pdf: &'a Pdf,
    fonts: &'a mut Fonts,
    kept: Vec<Operation>,
    script: Script,
    /// Whether the font is bold, for each saved graphics state and the current one.
    bold: Vec<bool>,
    signalled: Option<bool>,
    operators: usize,
    shapes: usize,
}

impl<'a> Reducer<'a> {
    fn keep(&mut self, operator: &str, operands: Vec<Object>) {
        self.kept.push(Operation::new(operator, operands));
    }

    fn save(&mut self) {
        self.bold.extend(self.bold.last().copied());
        self.keep("q", Vec::new());
    }

    fn restore(&mut self) {
        self.bold.pop();
        self.keep("Q", Vec::new());
    }

    /// Follows a page or an embedded form, and leaves the graphics state as it was.
    fn form(
        &mut self,
        content: &[u8],
        resources: Option<&'a Dictionary>,
        matrix: Option<Vec<Object>>,
        depth: usize,
    ) -> Option<()> {
        let operations = Content::decode(content).ok()?.operations;
        self.operators += operations.len() + content.len() / 100 + 100;
        if depth > DEEPEST_FORM || self.operators > MOST_OPERATORS {
            self.operators = MOST_OPERATORS;
            return None;
        }
        let outer = self.bold.len();
        self.save();
        matrix
            .into_iter()
            .for_each(|matrix| self.keep("cm", matrix));
        for Operation {
            operator,
            mut operands,
        } in operations
        {
            match (operator.as_str(), operands.len()) {
                ("q", _) => self.save(),
                ("Q", _) if self.bold.len() > outer + 1 => self.restore(),
                ("BT" | "ET" | "T*", _)
                | ("Tc" | "Tw" | "Tz" | "TL" | "Ts", 1)
                | ("Td" | "TD", 2)
                | ("Tm" | "cm", 6) => self.keep(&operator, operands),
                ("Tj" | "TJ", 1) => self.show(&operator, operands),
                ("'", 1) | ("\"", 3) => {
                    let text = operands.split_off(operands.len() - 1);
                    for (spacing, value) in ["Tw", "Tc"].into_iter().zip(operands) {
                        self.keep(spacing, vec![value]);
                    }
                    self.keep("T*", Vec::new());
                    self.show("Tj", text);
                }
                ("Tf", 2) => self.script.is_broken |= self.font(resources, operands).is_none(),
                ("Do", 1) if self.operators < MOST_OPERATORS => {
                    self.script.is_broken |=
                        self.embedded(resources, &operands[0], depth).is_none();
                }
                ("BI", _) => self.script.has_picture = true,
                ("f" | "f*", _) => self.shapes += 1,
                _ => {}
            }
        }
        while self.bold.len() > outer {
            self.restore();
        }
        Some(())
    }

    fn show(&mut self, operator: &str, operands: Vec<Object>) {
        // The library does not pass on the font, so a fill's colour tells the typesetter its weight.
        let bold = self.bold.last().copied();
        if std::mem::replace(&mut self.signalled, bold) != bold {
            self.keep("sc", vec![i64::from(bold == Some(true)).into()]);
            self.keep("f", Vec::new());
        }
        self.keep(operator, operands);
    }

    fn font(&mut self, resources: Option<&'a Dictionary>, mut operands: Vec<Object>) -> Option<()> {
        let fonts = dictionary_in(self.pdf, resources?, b"Font")?;
        let key = operands[0].as_name().ok()?;
        let face = dictionary_in(self.pdf, fonts, key)?
            .get(b"BaseFont")
            .and_then(Object::as_name);
        let face = String::from_utf8_lossy(face.unwrap_or_default()).to_lowercase();
        *self.bold.last_mut()? = ["bold", "cmbx", "-medi"]
            .iter()
            .any(|sign| face.contains(sign));
        operands[0] = Object::Name(self.fonts.name(fonts.get(key).ok()?));
        self.keep("Tf", operands);
        Some(())
    }

    fn embedded(
        &mut self,
        resources: Option<&'a Dictionary>,
        name: &Object,
        depth: usize,
    ) -> Option<()> {
        let objects = dictionary_in(self.pdf, resources?, b"XObject")?;
        let stream = objects
            .get_deref(name.as_name().ok()?, self.pdf)
            .ok()?
            .as_stream()
            .ok()?;
        if stream.dict.get(b"Subtype").and_then(Object::as_name).ok()? != b"Form" {
            self.script.has_picture = true;
            return Some(());
        }
        let matrix = stream.dict.get(b"Matrix").and_then(Object::as_array).ok();
        self.form(
            &stream.get_plain_content().ok()?,
            dictionary_in(self.pdf, &stream.dict, b"Resources").or(resources),
            matrix.filter(|numbers| numbers.len() == 6).cloned(),
            depth + 1,
        )
    }
}
