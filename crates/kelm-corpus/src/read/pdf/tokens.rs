//! The words of a page's content. The PDF library's own reader stops without a word at the first
//! that it does not expect, and allocates for each.

use std::borrow::Cow;

pub(super) enum Token<'a> {
    Number(f64),
    Name(Cow<'a, [u8]>),
    Text(Cow<'a, [u8]>),
    Operator(&'a [u8]),
}

/// Passes over the brackets of arrays and dictionaries, which no text operator needs.
pub(super) struct Tokens<'a>(pub &'a [u8]);

fn is_space(byte: u8) -> bool {
    byte == 0 || byte.is_ascii_whitespace()
}

impl<'a> Tokens<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(length.min(self.0.len()));
        self.0 = rest;
        taken
    }

    fn until(&mut self, ends: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(
            self.0
                .iter()
                .position(|&byte| ends(byte))
                .unwrap_or(self.0.len()),
        )
    }

    fn word(&mut self) -> &'a [u8] {
        self.until(|b| {
            is_space(b)
                || matches!(
                    b,
                    b'(' | b')' | b'<' | b'>' | b'[' | b']' | b'{' | b'}' | b'/' | b'%'
                )
        })
    }

    fn name(&mut self) -> Cow<'a, [u8]> {
        let word = self.word();
        if !word.contains(&b'#') {
            return word.into();
        }
        let mut parts = word.split(|&byte| byte == b'#');
        let mut name = parts.next().unwrap_or_default().to_vec();
        for part in parts {
            let (digits, rest) = part.split_at(part.len().min(2));
            name.extend(hexadecimal(digits).iter().chain(rest));
        }
        name.into()
    }

    fn literal(&mut self) -> Cow<'a, [u8]> {
        let mut text = Cow::Borrowed(self.until(|byte| matches!(byte, b'(' | b')' | b'\\')));
        let mut open = 1;
        while let [byte] = *self.take(1) {
            open += i64::from(byte == b'(') - i64::from(byte == b')');
            match byte {
                _ if open == 0 => break,
                b'\\' => text.to_mut().extend(self.escape()),
                _ => text.to_mut().push(byte),
            }
        }
        text
    }

    fn escape(&mut self) -> Option<u8> {
        let octal = self
            .0
            .iter()
            .take(3)
            .take_while(|b| matches!(b, b'0'..=b'7'))
            .count();
        if octal > 0 {
            return Some(
                self.take(octal)
                    .iter()
                    .fold(0, |value, digit| value << 3 | (digit - b'0')),
            );
        }
        match self
            .take(1 + usize::from(self.0.starts_with(b"\r\n")))
            .first()?
        {
            b'n' => Some(b'\n'),
            b'r' => Some(b'\r'),
            b't' => Some(b'\t'),
            b'b' => Some(8),
            b'f' => Some(12),
            b'\r' | b'\n' => None,
            other => Some(*other),
        }
    }

    /// Passes over the bytes of a picture that stands in the content itself.
    pub fn skip_picture(&mut self) {
        let is_end = |w: &[u8]| is_space(w[0]) && &w[1..3] == b"EI" && is_space(w[3]);
        self.take(self.0.windows(4).position(is_end).unwrap_or(self.0.len()));
    }
}

fn hexadecimal(digits: &[u8]) -> Vec<u8> {
    let mut digits = digits
        .iter()
        .filter_map(|&digit| char::from(digit).to_digit(16));
    std::iter::from_fn(|| Some((digits.next()? << 4 | digits.next().unwrap_or(0)) as u8)).collect()
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let word = self.word();
            match word.first() {
                Some(b'0'..=b'9' | b'+' | b'-' | b'.') => {
                    let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
                    return Some(Token::Number(number.unwrap_or(0.0)));
                }
                Some(_) => return Some(Token::Operator(word)),
                None => {}
            }
            match self.take(1).first()? {
                b'/' => return Some(Token::Name(self.name())),
                b'(' => return Some(Token::Text(self.literal())),
                b'<' if self.0.starts_with(b"<") => self.take(1),
                b'<' => return Some(Token::Text(hexadecimal(self.until(|b| b == b'>')).into())),
                b'%' => self.until(|byte| byte == b'\n' || byte == b'\r'),
                _ => continue,
            };
        }
    }
}
