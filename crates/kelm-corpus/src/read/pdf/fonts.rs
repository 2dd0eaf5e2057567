//! The text and width of each glyph in use.
//!
//! The PDF library knows encodings and metrics but keeps its fonts private, so it is given a page
//! that shows each glyph once.

use std::collections::HashMap;

use pdf_extract::{
    Dictionary, Document as Pdf, MediaBox, Object, ObjectId, OutputDev, OutputError, Stream,
    Transform, dictionary,
};

use super::guard;

/// A font that makes the library fail this often is given up.
const MOST_FAILURES: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Glyph {
    pub text: String,
    /// In units of the font's size.
    pub width: f64,
}

pub(super) struct Font {
    object: Object,
    pub is_bold: bool,
    code_bytes: usize,
    /// Only a Type 3 font measures its widths in other units than thousandths.
    width_scale: f64,
    /// By code; `None` until it is decoded, or if it cannot be.
    glyphs: HashMap<u16, Option<Glyph>, rustc_hash::FxBuildHasher>,
    undecoded: Vec<u16>,
}

impl Font {
    pub fn codes<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = u16> + use<'a> {
        let value = |code: &[u8]| {
            code.iter()
                .fold(0, |value, &byte| value << 8 | u16::from(byte))
        };
        text.chunks(self.code_bytes).map(value)
    }

    /// Word spacing follows only a space of one byte.
    pub fn is_space(&self, code: u16) -> bool {
        code == 32 && self.code_bytes == 1
    }

    pub fn will_show(&mut self, code: u16) {
        self.glyphs.entry(code).or_insert_with(|| {
            self.undecoded.push(code);
            None
        });
    }

    pub fn glyph(&self, code: u16) -> Option<&Glyph> {
        self.glyphs.get(&code)?.as_ref()
    }
}

pub(super) struct Fonts {
    pub all: Vec<Font>,
    numbers: HashMap<ObjectId, usize>,
    /// The page that shows the glyphs, and its content.
    page: ObjectId,
    content: ObjectId,
}

impl Fonts {
    /// Makes its own page the only one that the library will find.
    pub fn new(pdf: &mut Pdf) -> Self {
        spell_out_widths(pdf);
        let (page, content) = (pdf.new_object_id(), pdf.new_object_id());
        let pages = pdf.add_object(dictionary! { "Type" => "Pages", "Kids" => vec![page.into()] });
        let root = pdf.add_object(dictionary! { "Type" => "Catalog", "Pages" => pages });
        pdf.trailer.set("Root", root);
        Self {
            all: Vec::new(),
            numbers: HashMap::new(),
            page,
            content,
        }
    }

    /// The place of a font in `all`.
    pub fn number(&mut self, pdf: &Pdf, object: &Object) -> Option<usize> {
        let (id, font) = pdf.dereference(object).ok()?;
        let known = match id {
            Some(id) => self.numbers.get(&id).copied(),
            None => self.all.iter().rposition(|font| font.object == *object),
        };
        if known.is_some() {
            return known;
        }
        let font = font.as_dict().ok()?;
        let name = |key: &[u8]| {
            font.get_deref(key, pdf)
                .and_then(Object::as_name)
                .unwrap_or_default()
        };
        let face = String::from_utf8_lossy(name(b"BaseFont")).to_lowercase();
        let matrix = font
            .get_deref(b"FontMatrix", pdf)
            .and_then(Object::as_array)
            .ok();
        let unit = matrix.and_then(|matrix| matrix.first()?.as_float().ok());
        self.numbers.extend(id.map(|id| (id, self.all.len())));
        self.all.push(Font {
            object: object.clone(),
            is_bold: ["bold", "cmbx", "-medi"]
                .iter()
                .any(|sign| face.contains(sign)),
            code_bytes: if name(b"Subtype") == b"Type0" { 2 } else { 1 },
            width_scale: unit.map_or(1.0, |unit| f64::from(unit) * 1000.0),
            glyphs: HashMap::default(),
            undecoded: Vec::new(),
        });
        Some(self.all.len() - 1)
    }

    /// Decodes the glyphs that are new since the last call.
    pub fn decode(&mut self, pdf: &mut Pdf) {
        for font in &mut self.all {
            let codes = std::mem::take(&mut font.undecoded);
            let mut rest = &codes[..];
            for _ in 0..MOST_FAILURES {
                if rest.is_empty() {
                    break;
                }
                let digits = 2 * font.code_bytes;
                let shown: String = rest
                    .iter()
                    .map(|code| format!("<{code:0digits$x}>Tj "))
                    .collect();
                let content = Stream::new(Dictionary::new(), format!("BT/F 1 Tf {shown}ET").into());
                let page = dictionary! {
                    "Type" => "Page",
                    "MediaBox" => vec![Object::Integer(0); 4],
                    "Resources" => dictionary! { "Font" => dictionary! { "F" => font.object.clone() } },
                    "Contents" => self.content,
                };
                pdf.objects.insert(self.content, content.into());
                pdf.objects.insert(self.page, page.into());
                let mut probe = Probe::default();
                guard::contain(|| pdf_extract::output_doc(pdf, &mut probe));
                // After a failure, the next try begins past the glyph at fault.
                let next = probe.glyphs.len() + 1;
                for (&code, mut glyph) in rest.iter().zip(probe.glyphs) {
                    glyph.width *= font.width_scale;
                    font.glyphs.insert(code, Some(glyph));
                }
                rest = rest.get(next..).unwrap_or_default();
            }
        }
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

#[derive(Default)]
struct Probe {
    glyphs: Vec<Glyph>,
    current: Glyph,
}

type Done = Result<(), OutputError>;

impl OutputDev for Probe {
    fn output_character(&mut self, _: &Transform, width: f64, _: f64, _: f64, text: &str) -> Done {
        self.current.width += width;
        self.current.text.push_str(text);
        Ok(())
    }

    fn end_word(&mut self) -> Done {
        self.glyphs.push(std::mem::take(&mut self.current));
        Ok(())
    }

    fn begin_page(&mut self, _: u32, _: &MediaBox, _: Option<(f64, f64, f64, f64)>) -> Done {
        Ok(())
    }

    fn end_page(&mut self) -> Done {
        Ok(())
    }

    fn begin_word(&mut self) -> Done {
        Ok(())
    }

    fn end_line(&mut self) -> Done {
        Ok(())
    }
}
