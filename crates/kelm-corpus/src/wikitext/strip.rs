//! The first pass: comments, and the tags whose content is not wikitext.

use std::collections::HashSet;

use super::formula;
use super::marks::{self, CUT, LOST};
use crate::tag::Tag;

enum Content {
    Note,
    Literal,
    Code,
    Formula,
    Drawing,
}

fn content_of(tag: &str) -> Option<Content> {
    Some(match tag {
        "ref" | "references" | "includeonly" | "indicator" | "templatestyles" | "section"
        | "templatedata" | "gallery" | "imagemap" | "inputbox" | "categorytree" => Content::Note,
        "nowiki" => Content::Literal,
        "pre" | "source" | "syntaxhighlight" => Content::Code,
        "math" | "chem" | "ce" => Content::Formula,
        "timeline" | "score" | "graph" | "hiero" | "mapframe" | "maplink" => Content::Drawing,
        _ => return None,
    })
}

pub(super) fn strip(wikitext: &str) -> String {
    let text = without_marks(wikitext);
    let mut out = String::with_capacity(text.len());
    let mut never_closed = HashSet::new();
    let mut rest = &*text;
    while let Some(start) = memchr::memchr(b'<', rest.as_bytes()) {
        out.push_str(&rest[..start]);
        rest = &rest[start..];
        if let Some(comment) = rest.strip_prefix("<!--") {
            rest = comment.split_once("-->").map_or("", |(_, after)| after);
            // A line that is only a comment does not end a paragraph.
            if out.ends_with('\n') {
                rest = rest.strip_prefix('\n').unwrap_or(rest);
            }
            continue;
        }
        let found = Tag::parse(rest).and_then(|tag| Some((content_of(&tag.name)?, tag)));
        let Some((content, tag)) = found else {
            out.push('<');
            rest = &rest[1..];
            continue;
        };
        rest = &rest[tag.len..];
        let mut inner = "";
        if !(tag.closing || tag.is_self_closing() || never_closed.contains(&tag.name)) {
            match split_at_closing(rest, &tag.name) {
                Some(halves) => (inner, rest) = halves,
                None => drop(never_closed.insert(tag.name.clone())),
            }
        }
        replace(&mut out, &content, &tag, inner);
    }
    out + rest
}

fn replace(out: &mut String, content: &Content, tag: &Tag, inner: &str) {
    match content {
        Content::Literal if !inner.is_empty() => marks::push_literal(out, inner),
        Content::Note | Content::Literal => out.push(CUT),
        Content::Code if tag.attributes.contains("inline") => marks::push_literal(out, inner),
        Content::Code => {
            out.push_str("<p>");
            marks::push_literal(out, inner);
            out.push_str("</p>");
        }
        Content::Formula => match formula::plain(inner) {
            Some(plain) => marks::push_literal(out, &plain),
            None => out.push(LOST),
        },
        Content::Drawing => out.push(LOST),
    }
}

/// The text before and after the next closing tag of this name.
fn split_at_closing<'a>(text: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    memchr::memmem::find_iter(text.as_bytes(), "</").find_map(|at| {
        let tag = Tag::parse(&text[at..])
            .filter(|tag| tag.name == name && tag.attributes.trim().is_empty())?;
        Some((&text[..at], &text[at + tag.len..]))
    })
}

fn without_marks(text: &str) -> std::borrow::Cow<'_, str> {
    // Every mark begins with one of these bytes.
    match memchr::memchr3(0xEF, 0xF3, 0xF4, text.as_bytes()) {
        Some(_) => text.replace(marks::is_mark, "\u{FFFD}").into(),
        None => text.into(),
    }
}
