//! Writing documents as CoNLL-U.

use std::io::{self, Write};

use crate::characters::is_space;
use crate::{Dep, Doc, Sentence, Token};

impl Doc {
    /// Writes the sentences in [CoNLL-U](https://universaldependencies.org/format.html), with the
    /// ids `{id}-1`, `{id}-2` and so on. Give it a buffered writer.
    ///
    /// The format has no place for whitespace tokens. They are left out, and a word that depends
    /// on one moves up to the next word. The last column holds `SpaceAfter=No` and named entities
    /// (`NER=B-PERSON`, `NER=I-PERSON`).
    pub fn write_conllu(&self, out: &mut impl Write, id: &str) -> io::Result<()> {
        let id = on_one_line(id);
        let has_words = |sentence: &Sentence| sentence.tokens().any(|token| !token.is_space());
        for (sentence, number) in self.sentences().filter(has_words).zip(1..) {
            if number == 1 {
                writeln!(out, "# newdoc id = {id}")?;
            }
            writeln!(
                out,
                "# sent_id = {id}-{number}\n# text = {}",
                on_one_line(sentence.text())
            )?;
            write_words(out, sentence)?;
        }
        Ok(())
    }
}

fn on_one_line(text: &str) -> String {
    text.split(is_space)
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// For each token of a sentence, its number among the words and that of its head; 0 is the root.
fn numbers(sentence: Sentence) -> Vec<(usize, usize)> {
    let first = sentence.token_range().start;
    let mut words = 0;
    let count = |token: Token| {
        words += usize::from(!token.is_space());
        (words, 0)
    };
    let mut numbers: Vec<_> = sentence.tokens().map(count).collect();
    // If whitespace heads the sentence, the first word below it takes its place.
    let mut root = 0;
    let mut pending = vec![(sentence.root(), 0)];
    while let Some((token, above)) = pending.pop() {
        let (own, head) = &mut numbers[token.index() - first];
        *head = if above == 0 { root } else { above };
        if root == 0 && !token.is_space() {
            root = *own;
        }
        let below = if token.is_space() { above } else { *own };
        pending.extend(token.children().rev().map(|child| (child, below)));
    }
    numbers
}

fn write_words(out: &mut impl Write, sentence: Sentence) -> io::Result<()> {
    let mut entities = sentence.entities().peekable();
    for (token, (number, head)) in sentence.tokens().zip(numbers(sentence)) {
        if token.is_space() {
            continue;
        }
        let morph = Some(token.morph().as_str())
            .filter(|morph| !morph.is_empty())
            .unwrap_or("_");
        write!(out, "{number}")?;
        for field in [
            token.text(),
            token.lemma(),
            token.pos().as_str(),
            token.tag().as_str(),
            morph,
        ] {
            out.write_all(b"\t")?;
            out.write_all(field.as_bytes())?;
        }
        let dep = if head == 0 { Dep::Root } else { token.dep() };
        write!(out, "\t{head}\t{}\t_\t", dep.as_str())?;
        let is_joined = token.doc().text()[token.range().end..].starts_with(|c| !is_space(c));
        if let Some(kind) = token.entity() {
            let begins = entities.next_if(|entity| entity.token_range().start == token.index());
            let place = if begins.is_some() { 'B' } else { 'I' };
            write!(
                out,
                "NER={place}-{kind}{}",
                if is_joined { "|" } else { "" }
            )?;
        } else if !is_joined {
            out.write_all(b"_")?;
        }
        out.write_all(if is_joined { b"SpaceAfter=No\n" } else { b"\n" })?;
    }
    writeln!(out)
}
