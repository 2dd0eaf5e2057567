//! PDF files with a text layer.

mod fonts;
mod guard;
mod layout;
mod lines;
mod script;
mod tokens;

use pdf_extract::{Document as Pdf, ObjectId};

use crate::writer::one_line;
use crate::{Document, SkipReason};
use fonts::Fonts;
use lines::Line;
use script::Script;

/// Pages whose new glyphs are decoded together, with one reading of each font.
const PAGES_AT_ONCE: usize = 64;

struct Page {
    number: u32,
    lines: Vec<Line>,
}

/// The document, and notes on the pages that it lacks.
pub(super) fn read(bytes: &[u8]) -> Result<(Document, Vec<SkipReason>), SkipReason> {
    let damaged = || SkipReason::unreadable("the PDF is damaged or cut off");
    let mut pdf = match guard::contain(|| Pdf::load_mem(bytes)) {
        Some(Ok(pdf)) if pdf.trailer.has(b"Encrypt") => return Err(SkipReason::Encrypted),
        Some(Ok(pdf)) => pdf,
        Some(Err(pdf_extract::Error::Decryption(_))) => return Err(SkipReason::Encrypted),
        _ => return Err(damaged()),
    };
    let ids: Vec<ObjectId> = guard::contain(|| pdf.page_iter().collect()).unwrap_or_default();
    if ids.is_empty() {
        return Err(damaged());
    }
    let property = |key: &[u8]| {
        let info = pdf.trailer.get_deref(b"Info", &pdf).ok()?.as_dict().ok()?;
        let text = pdf_extract::decode_text_string(info.get_deref(key, &pdf).ok()?).ok()?;
        let is_unset = matches!(
            text.trim_matches(['(', ')', ' ']),
            "" | "anonymous" | "unspecified"
        );
        (!is_unset).then(|| one_line(&text))
    };
    let stated_title = property(b"Title");
    let properties = [
        ("author", property(b"Author")),
        ("subject", property(b"Subject")),
        ("keywords", property(b"Keywords")),
    ];

    let (mut pages, mut scanned, mut undecoded) = (Vec::new(), Vec::new(), Vec::new());
    let mut fonts = Fonts::new(&mut pdf);
    let mut number = 0;
    for ids in ids.chunks(PAGES_AT_ONCE) {
        let scripts: Vec<Script> = ids
            .iter()
            .map(|&id| Script::new(&pdf, id, &mut fonts))
            .collect();
        fonts.decode(&mut pdf);
        for script in &scripts {
            number += 1;
            let (lines, is_whole) = lines::typeset(script, &fonts);
            // A scanner may stamp a page number on its picture.
            let has_words = lines
                .iter()
                .any(|line| line.text.contains(char::is_alphabetic));
            if !is_whole {
                undecoded.push(number);
            } else if !has_words && script.has_picture {
                scanned.push(number);
            }
            pages.push(Page { number, lines });
        }
    }

    let mut document = layout::document(pages);
    if document.text.is_empty() || scanned.len() == ids.len() {
        return Err(match (scanned.is_empty(), undecoded.is_empty()) {
            (true, true) => SkipReason::Empty,
            (false, true) => SkipReason::Scanned,
            _ => SkipReason::unreadable(
                "its text cannot be decoded; export it again or run OCR on it",
            ),
        });
    }
    // Programs fill the title in with the name of a file or a template.
    let is_name = |title: &String| {
        let is_file = title.rsplit_once('.').is_some_and(|(_, end)| {
            (3..=4).contains(&end.len()) && end.bytes().all(|b| b.is_ascii_alphabetic())
        });
        !is_file && !title.to_lowercase().contains("untitled") && !title.starts_with("Microsoft ")
    };
    let opening = document
        .sections
        .first()
        .and_then(|section| section.heading.clone());
    document.title = super::title(stated_title.filter(is_name), opening);
    let properties = properties
        .into_iter()
        .filter_map(|(key, value)| Some((key.into(), value?.into())));
    document.metadata.extend(properties);
    let notes = [
        (!scanned.is_empty()).then_some(SkipReason::ScannedPages(scanned)),
        (!undecoded.is_empty()).then_some(SkipReason::UnreadablePages(undecoded)),
    ];
    Ok((document, notes.into_iter().flatten().collect()))
}
