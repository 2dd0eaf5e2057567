//! HTML and DOCX.

use std::io::{Cursor, Write};

use kelm_corpus::SkipReason;
use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::folder::*;

#[test]
fn html_loses_its_frame_and_keeps_its_structure() {
    let page = "<title>Ceres | Sky site</title><meta name=Author content=Sky><meta name=csrf-token content=secret>\
        <script>x()</script><header>Log in</header><nav>Home</nav><main><h1>Ceres</h1>\
        <p>It is <b>round</b>&nbsp;&amp; icy<sup>[1]</sup>, at 10<sup>21</sup> kg.<span hidden>No.</span>\
        <ul><li>one<li>two</ul><h2>Data<a class=headerlink>¶</a></h2>\
        <table><tr><th>Belt<th>Body<tr><td rowspan=2>Main<td>Ceres<tr><td>Vesta</table>\
        <table><tr><th>Found<td>1801</table></main><footer>Legal</footer>";
    let document = read("a.HTML", page).remove(0);
    assert_eq!(document.title.as_deref(), Some("Ceres"));
    assert_eq!(json!(document.metadata), json!({"author": "Sky"}));
    let expected = [
        "It is round & icy, at 10²¹ kg.",
        "one",
        "two",
        "Belt: Main; Body: Ceres",
        "Belt: Main; Body: Vesta",
        "Found: 1801",
    ];
    assert_eq!(paragraphs(&document), expected);
    assert_eq!(heading_of(&document, "Vesta").unwrap(), "Data");
}

#[test]
fn deep_html_is_read_or_refused() {
    assert_eq!(
        read("a.html", "<div>".repeat(1500) + "Deep.")[0].text,
        "Deep."
    );
    assert!(error("a.html", "<div>".repeat(100_000)).contains("nest over 2000 deep"));
}

fn docx(body: &str) -> Vec<u8> {
    let styles = r#"<w:styles><w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>
        <w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
        <w:style w:styleId="Mine"><w:name w:val="Mine"/><w:basedOn w:val="berschrift1"/></w:style></w:styles>"#;
    let notes = "<w:footnotes><w:footnote><w:p><w:r><w:t>Seen in 1801.</w:t></w:r></w:p></w:footnote></w:footnotes>";
    let document = format!("<w:document><w:body>{body}</w:body></w:document>");
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [
        ("styles", styles),
        ("footnotes", notes),
        ("document", &document),
    ] {
        archive
            .start_file(format!("word/{name}.xml"), SimpleFileOptions::default())
            .unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn docx_reads_with_its_changes_accepted() {
    let run = |text: &str| format!("<w:r><w:t>{text}</w:t></w:r>");
    let styled = |style: &str, text| {
        format!(
            "<w:p><w:pPr><w:pStyle w:val=\"{style}\"/></w:pPr>{}</w:p>",
            run(text)
        )
    };
    let cell = |merge: &str, text| {
        format!(
            "<w:tc><w:tcPr>{merge}</w:tcPr><w:p>{}</w:p></w:tc>",
            run(text)
        )
    };
    let body = [
        styled("Titel", "Ceres"),
        styled("Mine", "Shape"),
        format!(
            "<w:p>{}<w:del>{}</w:del><w:ins>{}</w:ins>",
            run("It is "),
            run("flat"),
            run("rou")
        ),
        format!(
            "<w:r><w:txbxContent><w:p>{}</w:p></w:txbxContent></w:r>{}</w:p>",
            run("Boxed."),
            run("nd.")
        ),
        format!(
            "<w:tbl><w:tr><w:trPr><w:tblHeader/></w:trPr>{}{}</w:tr>",
            cell("", "Belt"),
            cell("", "Body")
        ),
        format!(
            "<w:tr>{}{}</w:tr>",
            cell("<w:vMerge w:val=\"restart\"/>", "Main"),
            cell("", "Ceres")
        ),
        format!(
            "<w:tr>{}{}</w:tr></w:tbl>",
            cell("<w:vMerge/>", ""),
            cell("", "Vesta")
        ),
    ];
    let document = read("a.docx", docx(&body.concat())).remove(0);
    assert_eq!(document.title.as_deref(), Some("Ceres"));
    let expected = [
        "It is round.",
        "Boxed.",
        "Belt: Main; Body: Ceres",
        "Belt: Main; Body: Vesta",
        "Seen in 1801.",
    ];
    assert_eq!(paragraphs(&document), expected);
    assert_eq!(heading_of(&document, "round").unwrap(), "Shape");
}

#[test]
fn locked_and_damaged_docx_files_are_listed() {
    let locked = [&b"\xD0\xCF\x11\xE0"[..], &utf16("EncryptedPackage")].concat();
    assert_eq!(reason("a.docx", locked), SkipReason::Encrypted);
    assert!(matches!(
        reason("a.docx", &docx("")[..200]),
        SkipReason::Unreadable(_)
    ));
}
