//! OWL 2 functional syntax.

use std::path::Path;

use super::axioms::{self, Prefixes, Tree};
use super::statements::{Statements, Value};
use crate::{Error, MAX_NESTING, Result};

#[derive(PartialEq)]
enum Token<'t> {
    /// A name and the bracket after it.
    Open(&'t str),
    Close,
    Iri(&'t str),
    Word(&'t str),
    Literal(String, Option<&'t str>),
}

struct Parser<'t> {
    rest: &'t str,
    prefixes: Prefixes,
}

pub(super) fn read(path: &Path, statements: &mut Statements) -> Result<()> {
    let text = kelm_io::read_text(path)?;
    let mut parser = Parser {
        rest: &text,
        prefixes: Prefixes::new(),
    };
    parser.document(statements).map_err(|reason| {
        let read = &text[..text.len() - parser.rest.len()];
        Error::syntax(path, 1 + read.trim_end().matches('\n').count(), reason)
    })
}

impl<'t> Parser<'t> {
    fn document(&mut self, statements: &mut Statements) -> Result<(), String> {
        loop {
            match self.token()? {
                Token::Open("Ontology") => break,
                Token::Open("Prefix") => match [self.token()?, self.token()?, self.token()?] {
                    [Token::Word(name), Token::Iri(iri), Token::Close] => {
                        self.prefixes.declare(name, iri)
                    }
                    _ => return Err("write a prefix as Prefix(name:=<IRI>)".into()),
                },
                _ => return Err("expected Prefix( or Ontology(".into()),
            }
        }
        let mut has_axioms = false;
        loop {
            match self.token()? {
                Token::Close => break,
                Token::Iri(iri) if !has_axioms => statements.own_iris.push(iri.to_owned()),
                Token::Word(short) if !has_axioms => {
                    statements.own_iris.push(self.prefixes.expand(short)?)
                }
                Token::Open(name) => {
                    has_axioms = true;
                    let parts = self.parts(statements, 0)?;
                    if let ("Import", [Tree::Named(node)]) = (name, &parts[..]) {
                        statements
                            .imports
                            .extend(statements.iri(*node).map(str::to_owned));
                    }
                    axioms::add(statements, name, parts);
                }
                _ => return Err("expected an axiom; check the brackets before it".into()),
            }
        }
        self.skip_blanks();
        match self.rest {
            "" => Ok(()),
            _ => Err("a bracket closes the ontology before the file ends; remove it".into()),
        }
    }

    /// What stands before the closing bracket.
    fn parts(&mut self, statements: &mut Statements, depth: usize) -> Result<Vec<Tree>, String> {
        if depth == MAX_NESTING {
            return Err(format!(
                "brackets nest over {MAX_NESTING} deep; flatten the axiom"
            ));
        }
        let mut parts = Vec::new();
        loop {
            parts.push(match self.token()? {
                Token::Close => return Ok(parts),
                Token::Open(name @ ("Declaration" | "SubClassOf" | "AnnotationAssertion")) => {
                    return Err(format!(
                        "{name} stands inside another axiom; close the bracket before it"
                    ));
                }
                Token::Open(name) => {
                    Tree::Call(name.to_owned(), self.parts(statements, depth + 1)?)
                }
                Token::Iri(iri) => Tree::Named(statements.named(iri)),
                Token::Word(word) if word.bytes().all(|byte| byte.is_ascii_digit()) => {
                    Tree::Literal(Value::text(word, None))
                }
                Token::Word(short) => Tree::Named(statements.named(&self.prefixes.expand(short)?)),
                Token::Literal(text, language) => Tree::Literal(Value::text(&text, language)),
            });
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|c: char| c.is_whitespace() || c == '=');
            if !self.rest.starts_with('#') {
                return;
            }
            self.take_until(|c| c == '\n' || c == '\r');
        }
    }

    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'t str {
        let taken;
        (taken, self.rest) = self
            .rest
            .split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        taken
    }

    fn eat(&mut self, expected: &str) -> bool {
        let rest = self.rest.strip_prefix(expected);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// An IRI in angle brackets, or a word.
    fn name(&mut self) -> Result<Token<'t>, String> {
        if !self.eat("<") {
            return Ok(Token::Word(
                self.take_until(|c| c.is_whitespace() || "()<\"=".contains(c)),
            ));
        }
        let iri = self.take_until(|c| c == '>' || c == '\n');
        match self.eat(">") {
            true => Ok(Token::Iri(iri)),
            false => Err("an IRI lacks its closing >".into()),
        }
    }

    fn token(&mut self) -> Result<Token<'t>, String> {
        self.skip_blanks();
        if self.rest.is_empty() {
            return Err("the file ends inside a bracket; it may be cut off".into());
        } else if self.eat(")") {
            return Ok(Token::Close);
        } else if self.rest.starts_with('"') {
            return self.literal();
        }
        let name = self.name()?;
        match name {
            Token::Word(word) if !word.contains(':') => {
                self.skip_blanks();
                Ok(if self.eat("(") {
                    Token::Open(word)
                } else {
                    name
                })
            }
            _ => Ok(name),
        }
    }

    fn literal(&mut self) -> Result<Token<'t>, String> {
        let (mut text, mut characters) = (String::new(), self.rest[1..].chars());
        loop {
            match characters.next() {
                Some('"') => break,
                Some('\\') => text.extend(characters.next()),
                Some('\r') => {}
                Some(other) => text.push(other),
                None => {
                    self.eat("\"");
                    return Err("a quote is not closed".into());
                }
            }
        }
        self.rest = characters.as_str();
        let language = self
            .eat("@")
            .then(|| self.take_until(|c| !c.is_alphanumeric() && c != '-'));
        if self.eat("^^") {
            self.name()?;
        }
        Ok(Token::Literal(text, language))
    }
}
