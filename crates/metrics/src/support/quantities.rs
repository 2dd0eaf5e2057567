//! One amount in two spellings, such as "24 months" and "two years", or "3pm" and "15:00".

use std::collections::HashMap;
use std::ops::Range;

use super::source::Sentence;
use super::words::Kind;

/// What is measured, and how many thousandths of its base unit.
type Amount = (&'static str, i64);

/// How the sources spell each amount.
pub(super) struct Quantities<'a>(HashMap<Amount, Vec<&'a str>>);

impl<'a> Quantities<'a> {
    pub fn new(sentences: &[Sentence<'a>]) -> Self {
        let mut spellings: HashMap<Amount, Vec<&'a str>> = HashMap::new();
        for sentence in sentences {
            for (amount, range) in amounts(sentence) {
                let (known, spelling) =
                    (spellings.entry(amount).or_default(), &sentence.whole[range]);
                if !known.contains(&spelling) {
                    known.push(spelling);
                }
            }
        }
        Self(spellings)
    }

    /// `claim` with each amount spelled as the sources spell it, since models do not convert units.
    pub fn respell(&self, claim: &Sentence<'_>) -> String {
        let (mut text, mut done) = (String::new(), claim.range.start);
        for (amount, range) in amounts(claim) {
            let written = &claim.whole[range.clone()];
            if let Some(known) = self
                .0
                .get(&amount)
                .filter(|known| !known.contains(&written))
            {
                text.extend([&claim.whole[done..range.start], known[0]]);
                done = range.end;
            }
        }
        text + &claim.whole[done..claim.range.end]
    }
}

/// The measurements and times of day in a sentence, with their bytes.
fn amounts<'a>(sentence: &'a Sentence<'_>) -> impl Iterator<Item = (Amount, Range<usize>)> + 'a {
    sentence.words.iter().enumerate().filter_map(|(at, word)| {
        let value = word.number()?;
        let unit = sentence.words.get(at + 1).filter(|next| {
            next.kind == Kind::Unit
                && ["", " "].contains(&&sentence.whole[word.range.end..next.range.start])
        });
        let (measure, value) = match unit.map(|unit| &*unit.key) {
            Some("am") => ("time", value % 12.0),
            Some("pm") => ("time", value % 12.0 + 12.0),
            Some(unit) => size(unit).map(|(measure, size)| (measure, value * size))?,
            None if sentence.written(word).contains(':') => ("time", value),
            None => return None,
        };
        let range = word.range.start..unit.unwrap_or(word).range.end;
        Some(((measure, (value * 1e3).round() as i64), range))
    })
}

/// What a unit measures and its size, where that is exact.
fn size(unit: &str) -> Option<(&'static str, f64)> {
    Some(match unit {
        "microgram" => ("mass", 1.0),
        "milligram" => ("mass", 1e3),
        "gram" => ("mass", 1e6),
        "kilogram" => ("mass", 1e9),
        "millilitre" => ("volume", 1.0),
        "litre" => ("volume", 1e3),
        "millimetre" => ("length", 1.0),
        "centimetre" => ("length", 10.0),
        "metre" => ("length", 1e3),
        "kilometre" => ("length", 1e6),
        "second" => ("seconds", 1.0),
        "minute" => ("seconds", 60.0),
        "hour" => ("seconds", 3_600.0),
        "day" => ("seconds", 86_400.0),
        "week" => ("seconds", 604_800.0),
        "month" => ("months", 1.0),
        "year" => ("months", 12.0),
        "watt" => ("power", 1.0),
        "kilowatt" => ("power", 1e3),
        _ => return None,
    })
}
