//! PDF files, built here from their operators.

use kelm_corpus::{Location, SkipReason};
use pdf_extract::{
    Document as Pdf, EncryptionState, EncryptionVersion, Object, Permissions, Stream, dictionary,
};

use crate::folder::*;

fn pdf(pages: &[&str]) -> Pdf {
    let mut pdf = Pdf::with_version("1.5");
    let face =
        |name: &str| dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => name };
    let map = "/CIDInit /ProcSet findresource begin 12 dict begin begincmap 1 beginbfrange <0020> <007E> <0020> endbfrange endcmap end end";
    let map = pdf.add_object(Stream::new(dictionary! {}, map.into()));
    let glyphs = pdf.add_object(dictionary! {
        "Subtype" => "CIDFontType2", "FontDescriptor" => dictionary! {}, "DW" => 0,
        "W" => vec![32.into(), 126.into(), 600.into()],
    });
    let wide = dictionary! {
        "Subtype" => "Type0", "BaseFont" => "Wide", "Encoding" => "Identity-H",
        "DescendantFonts" => vec![glyphs.into()], "ToUnicode" => map,
    };
    let picture = pdf.add_object(Stream::new(
        dictionary! { "Subtype" => "Image" },
        vec![0xFF; 9],
    ));
    let looping = pdf.add_object(Stream::new(
        dictionary! { "Subtype" => "Form" },
        b"/Loop Do /Loop Do".into(),
    ));
    let resources = dictionary! {
        "Font" => dictionary! {
            "R" => face("Helvetica"), "B" => face("Helvetica-Bold"), "W" => wide,
            "Broken" => dictionary! { "Subtype" => "Type0" },
        },
        "XObject" => dictionary! { "Picture" => picture, "Loop" => looping },
    };
    let tree = pdf.new_object_id();
    let mut kids: Vec<Object> = Vec::new();
    for content in pages {
        let content = pdf.add_object(Stream::new(dictionary! {}, content.as_bytes().into()));
        kids.push(
            pdf.add_object(
                dictionary! { "Type" => "Page", "Parent" => tree, "Contents" => content },
            )
            .into(),
        );
    }
    let node = dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids, "Resources" => resources };
    pdf.objects.insert(tree, node.into());
    let root = pdf.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
    pdf.trailer.set("Root", root);
    pdf.trailer.set("ID", vec![Object::string_literal("id"); 2]);
    pdf
}

fn bytes(mut pdf: Pdf) -> Vec<u8> {
    let mut out = Vec::new();
    pdf.save_to(&mut out).unwrap();
    out
}

const ROUND: &str = "BT /R 10 Tf 72 700 Td (Ceres is round.) Tj ET";

#[test]
fn paragraphs_run_across_lines_and_pages() {
    let first = "BT /R 18 Tf 72 720 Td (Ceres) Tj /R 10 Tf 12 TL 0 -30 Td (It is a well-known dwarf pla-) Tj \
        (net in the main belt of bodies.) ' /B 10 Tf 0 -24 Td (Orbit) Tj /R 10 Tf (It goes around the Sun once in) ' ET \
        BT 300 40 Td (Page 1) Tj ET";
    let second = "BT /R 10 Tf 72 720 Td (about five years.) Tj ET BT 300 40 Td (Page 2) Tj ET";
    let document = read("a.pdf", bytes(pdf(&[first, second]))).remove(0);
    assert_eq!(document.title.as_deref(), Some("Ceres"));
    let expected = [
        "It is a well-known dwarf planet in the main belt of bodies.",
        "It goes around the Sun once in about five years.",
    ];
    assert_eq!(paragraphs(&document), expected);
    for (words, page, heading) in [
        ("dwarf", 1, "Ceres"),
        ("Sun", 1, "Orbit"),
        ("five", 2, "Orbit"),
    ] {
        let expected = Location {
            page: Some(page),
            heading: Some(heading.into()),
        };
        assert_eq!(
            document.locate(document.text.find(words).unwrap()),
            expected
        );
    }
}

#[test]
fn escapes_comments_and_inline_pictures_do_not_end_a_page() {
    let page = "% note\n\n BI /W 1 /H 1 /F /Odd ID (\u{1} EI /P <</MCID 0>> BDC \
        BT /#52 10 Tf 72 700 Td [(Ceres \\(an (i\\143y) bo\\\ndy\\))-400<69 73>] TJ ( round.) Tj ET EMC";
    assert_eq!(
        read("a.pdf", bytes(pdf(&[page])))[0].text,
        "Ceres (an (icy) body) is round."
    );
}

#[test]
fn widths_given_as_a_range_do_not_split_words() {
    let page = "BT /W 10 Tf 72 700 Td <0049> Tj 6 0 Td <0063> Tj 6 0 Td <0065> Tj ET";
    assert_eq!(read("a.pdf", bytes(pdf(&[page])))[0].text, "Ice");
}

#[test]
fn pages_that_cannot_be_read_are_listed_and_the_rest_kept() {
    let folder = Folder::new();
    folder.write(
        "a.pdf",
        bytes(pdf(&[
            "/Picture Do",
            "BT /Broken 10 Tf (x) Tj ET",
            "/Loop Do",
            ROUND,
        ])),
    );
    let corpus = folder.read();
    assert_eq!(corpus.documents[0].text, "Ceres is round.");
    assert_eq!(corpus.documents[0].locate(0).page, Some(4));
    assert_eq!(corpus.skipped[0].reason, SkipReason::ScannedPages(vec![1]));
    assert_eq!(
        corpus.skipped[1].reason,
        SkipReason::UnreadablePages(vec![2, 3])
    );
}

#[test]
fn scanned_encrypted_and_damaged_files_are_told_apart() {
    let locked = |user_password| {
        let mut pdf = pdf(&[ROUND]);
        let version = EncryptionVersion::V2 {
            document: &pdf,
            owner_password: "owner",
            user_password,
            key_length: 128,
            permissions: Permissions::all(),
        };
        let state = EncryptionState::try_from(version).unwrap();
        pdf.encrypt(&state).unwrap();
        bytes(pdf)
    };
    assert_eq!(reason("a.pdf", locked("secret")), SkipReason::Encrypted);
    assert_eq!(read("a.pdf", locked(""))[0].text, "Ceres is round.");
    assert_eq!(
        reason("a.pdf", bytes(pdf(&["/Picture Do"]))),
        SkipReason::Scanned
    );
    assert!(error("a.pdf", &bytes(pdf(&[ROUND]))[..300]).contains("damaged or cut off"));
}
