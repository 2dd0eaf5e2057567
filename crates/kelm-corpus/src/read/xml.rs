//! XML read one element at a time, with the small elements as trees.

use std::fmt;
use std::io::{BufRead, ErrorKind, Take};

use quick_xml::errors::{Error as XmlError, SyntaxError};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::SkipReason;

const DEEPEST: usize = 200;
/// The most that one tree may hold.
const LARGEST: u64 = kelm_io::MAX_LINE_BYTES as u64;

pub(super) enum Fault {
    CutOff,
    NotText,
    Damaged(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CutOff => f.write_str("is cut off"),
            Self::NotText => f.write_str("is not UTF-8"),
            Self::Damaged(how) => write!(f, "is damaged ({how})"),
        }
    }
}

impl From<XmlError> for Fault {
    fn from(error: XmlError) -> Self {
        match error {
            XmlError::Io(cause) if cause.kind() == ErrorKind::UnexpectedEof => Self::CutOff,
            XmlError::Syntax(cause) if cause != SyntaxError::InvalidBangMarkup => Self::CutOff,
            XmlError::Encoding(_) => Self::NotText,
            other => Self::Damaged(other.to_string()),
        }
    }
}

impl From<Fault> for SkipReason {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::CutOff => Self::cut_off(),
            Fault::NotText => Self::NotText,
            Fault::Damaged(how) => Self::Unreadable(how),
        }
    }
}

pub(super) struct Element {
    start: BytesStart<'static>,
    /// The text directly inside it.
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    /// Its name without a namespace prefix.
    pub fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        let mut attributes = self.start.attributes().flatten();
        let found = attributes.find(|a| a.key.local_name().into_inner() == name)?;
        Some(
            found
                .normalized_value(XmlVersion::Implicit1_0)
                .ok()?
                .into_owned(),
        )
    }

    /// Its children of this name, in any letter case.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Element> {
        (self.children.iter()).filter(move |child| child.name().eq_ignore_ascii_case(name))
    }

    pub fn child(&self, name: &str) -> Option<&Element> {
        self.all(name).next()
    }

    /// The text of a child, unless it is blank.
    pub fn field(&self, name: &str) -> Option<&str> {
        Some(self.child(name)?.text.trim()).filter(|text| !text.is_empty())
    }
}

pub(super) struct Xml<R> {
    reader: Reader<Take<R>>,
    buffer: Vec<u8>,
}

impl<R: BufRead> Xml<R> {
    pub fn new(source: R) -> Self {
        let mut reader = Reader::from_reader(source.take(LARGEST));
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        Self {
            reader,
            buffer: Vec::new(),
        }
    }

    /// Enters the next child of the current element, or leaves that element at its end.
    pub fn enter(&mut self) -> Result<Option<Element>, Fault> {
        self.reader.get_mut().set_limit(LARGEST);
        self.read_to_tag(&mut String::new())
    }

    /// Reads the rest of the element that was just entered.
    pub fn tree(&mut self, element: Element) -> Result<Element, Fault> {
        self.fill(element, 0)
    }

    /// The next child of the current element, whole.
    pub fn next_tree(&mut self) -> Result<Option<Element>, Fault> {
        self.enter()?.map(|element| self.tree(element)).transpose()
    }

    /// Whether nothing but white space is left.
    pub fn is_at_end(&mut self) -> Result<bool, Fault> {
        loop {
            let source = self.reader.get_mut();
            let ahead = source.fill_buf().map_err(XmlError::from)?;
            let blank = ahead.len() - ahead.trim_ascii_start().len();
            if blank == 0 {
                return Ok(ahead.is_empty());
            }
            source.consume(blank);
        }
    }

    fn fill(&mut self, mut element: Element, depth: usize) -> Result<Element, Fault> {
        if depth == DEEPEST {
            return Err(Fault::Damaged(format!("elements nest over {DEEPEST} deep")));
        }
        while let Some(child) = self.read_to_tag(&mut element.text)? {
            element.children.push(self.fill(child, depth + 1)?);
        }
        Ok(element)
    }

    fn read_to_tag(&mut self, text: &mut String) -> Result<Option<Element>, Fault> {
        loop {
            self.buffer.clear();
            let event = self.reader.read_event_into(&mut self.buffer);
            if self.reader.get_ref().limit() == 0 {
                return Err(Fault::Damaged("one element holds over 256 MiB".into()));
            }
            match event? {
                Event::Start(start) => {
                    return Ok(Some(Element {
                        start: start.into_owned(),
                        text: String::new(),
                        children: Vec::new(),
                    }));
                }
                Event::End(_) => return Ok(None),
                Event::Eof => return Err(Fault::CutOff),
                Event::Text(piece) => text.push_str(&piece.xml10_content()),
                Event::CData(piece) => text.push_str(&piece.xml10_content()),
                Event::GeneralRef(name) => {
                    match (resolve_xml_entity(&name), name.resolve_char_ref()) {
                        (Some(known), _) => text.push_str(known),
                        (None, Ok(Some(character))) => text.push(character),
                        _ => text.extend(["&", &name, ";"]),
                    }
                }
                _ => {}
            }
        }
    }
}
