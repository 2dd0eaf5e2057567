//! Splits text into words for tantivy. Its own tokenizer ends a word at an accent that is stored
//! apart from its letter, as macOS and many PDF files store them.

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Default)]
pub(crate) struct Words(Token);

pub(crate) struct WordStream<'a> {
    text: &'a str,
    token: &'a mut Token,
}

impl Tokenizer for Words {
    type TokenStream<'a> = WordStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a> {
        self.0.reset();
        WordStream {
            text,
            token: &mut self.0,
        }
    }
}

impl TokenStream for WordStream<'_> {
    fn advance(&mut self) -> bool {
        let token = &mut *self.token;
        let Some(gap) = self.text[token.offset_to..].find(char::is_alphanumeric) else {
            return false;
        };
        token.offset_from = token.offset_to + gap;
        let rest = &self.text[token.offset_from..];
        let ends_word = |c: char| !c.is_alphanumeric() && (c.is_ascii() || !is_combining_mark(c));
        let word = &rest[..rest.find(ends_word).unwrap_or(rest.len())];
        token.offset_to = token.offset_from + word.len();
        token.position = token.position.wrapping_add(1);
        token.text.clear();
        match word.is_ascii() {
            true => token.text.push_str(word),
            false => token.text.extend(word.nfc()),
        }
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}

#[cfg(test)]
mod tests {
    use crate::text::terms;

    #[test]
    fn an_accent_may_stand_apart_from_its_letter() {
        assert_eq!(terms("Zu\u{308}rich, 1-2"), ["zurich", "1", "2"]);
        assert_eq!(terms("Zürich"), ["zurich"]);
    }
}
