//! Plain XML by local names, for OWL/XML and the Alignment format.

mod source;

use std::path::Path;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

pub(crate) use source::Source;

use crate::{Error, MAX_NESTING, Result};

/// Whether a file that opens so is XML. N-Triples opens with `<` too, and then with an IRI.
pub(crate) fn is_xml(opening: &str) -> bool {
    opening.trim_start().strip_prefix('<').is_some_and(|rest| {
        let name = rest
            .split(|c: char| c.is_whitespace() || c == '>')
            .next()
            .unwrap_or_default();
        let tag = rest.split('>').next().unwrap_or_default();
        rest.starts_with(['?', '!'])
            || (!name.contains('/')
                && (tag.contains("xmlns") || name == "html" || name == "Alignment"))
    })
}

pub(crate) struct Element {
    /// Without its prefix.
    pub name: String,
    pub line: usize,
    attributes: Vec<(String, String)>,
    /// The text directly inside it.
    pub text: String,
    pub children: Vec<Element>,
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(key, _)| key == name);
        found.map(|(_, value)| value.as_str())
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }
}

pub(crate) struct Xml {
    reader: Reader<Source>,
    buffer: Vec<u8>,
}

impl Xml {
    pub fn open(path: &Path) -> Result<Self> {
        let mut reader = Reader::from_reader(Source::open(path)?);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        Ok(Self {
            reader,
            buffer: Vec::new(),
        })
    }

    /// Enters the root.
    pub fn root(&mut self) -> Result<Element> {
        let root = self.enter()?;
        root.ok_or_else(|| self.reader.get_ref().fault("there is no root element"))
    }

    /// Enters the next child of the current element, or leaves that element at its end.
    pub fn enter(&mut self) -> Result<Option<Element>> {
        self.read_to_tag(&mut String::new())
    }

    /// Reads the rest of the element that was just entered.
    pub fn complete(&mut self, element: Element) -> Result<Element> {
        self.fill(element, 0)
    }

    fn fill(&mut self, mut element: Element, depth: usize) -> Result<Element> {
        if depth == MAX_NESTING {
            let reason = format!("elements nest over {MAX_NESTING} deep; flatten them");
            return Err(self.reader.get_ref().fault(reason));
        }
        while let Some(child) = self.read_to_tag(&mut element.text)? {
            element.children.push(self.fill(child, depth + 1)?);
        }
        Ok(element)
    }

    fn read_to_tag(&mut self, text: &mut String) -> Result<Option<Element>> {
        loop {
            self.buffer.clear();
            let event = self.reader.read_event_into(&mut self.buffer);
            let source = self.reader.get_ref();
            match event.map_err(|cause| failure(source, cause))? {
                Event::Start(start) => {
                    return element(&start, source.line())
                        .map(Some)
                        .map_err(|cause| failure(source, cause));
                }
                Event::End(_) => return Ok(None),
                Event::Eof => {
                    return Err(source.fault("the file ends inside an element; it may be cut off"));
                }
                Event::Text(piece) => text.push_str(&piece.xml10_content()),
                Event::CData(piece) => text.push_str(&piece.xml10_content()),
                Event::GeneralRef(name) => {
                    match (resolve_xml_entity(&name), name.resolve_char_ref()) {
                        (Some(known), _) => text.push_str(known),
                        (None, Ok(Some(character))) => text.push(character),
                        _ => {
                            return Err(
                                source.fault(format!("the entity {} is not declared", &*name))
                            );
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

fn failure(source: &Source, cause: quick_xml::Error) -> Error {
    match cause {
        quick_xml::Error::Io(cause) => source.failure(std::io::Error::new(cause.kind(), cause)),
        other => source.fault(other),
    }
}

fn element(start: &BytesStart<'_>, line: usize) -> quick_xml::Result<Element> {
    let mut attributes = Vec::new();
    for attribute in start.attributes() {
        let attribute = attribute?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
        attributes.push((
            attribute.key.local_name().into_inner().to_owned(),
            value.into_owned(),
        ));
    }
    Ok(Element {
        name: start.local_name().into_inner().to_owned(),
        line,
        attributes,
        text: String::new(),
        children: Vec::new(),
    })
}
