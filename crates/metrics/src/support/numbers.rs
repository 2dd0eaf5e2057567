//! Numbers as people write them: `7,646`, `-3.5`, `21st`, `£5m`, `1.2 billion`, `forty-two`.

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = [
    "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
];
const ORDINALS: [&str; 20] = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
    "thirteenth",
    "fourteenth",
    "fifteenth",
    "sixteenth",
    "seventeenth",
    "eighteenth",
    "nineteenth",
    "twentieth",
];
const SCALES: [(&str, f64); 7] = [
    ("dozen", 12.0),
    ("hundred", 1e2),
    ("thousand", 1e3),
    ("million", 1e6),
    ("billion", 1e9),
    ("bn", 1e9),
    ("trillion", 1e12),
];
/// After a currency sign only: elsewhere "5m" may be metres.
const MONEY_SCALES: [(&str, f64); 3] = [("k", 1e3), ("m", 1e6), ("b", 1e9)];

/// The length and value of the number that opens `text`, which follows `before`.
pub(super) fn read_number(before: &str, text: &str) -> Option<(usize, f64)> {
    let signed = before
        .chars()
        .next_back()
        .is_none_or(|c| c.is_whitespace() || c == '(');
    if let Some(rest) = text.strip_prefix(['-', '−']).filter(|_| signed) {
        let (length, value) = digits(rest)?;
        return Some((text.len() - rest.len() + length, -value));
    }
    let (mut length, mut group) = match digits(text) {
        Some(found) => found,
        None => {
            let word = letters(text);
            if word.eq_ignore_ascii_case("twice") {
                return Some((word.len(), 2.0));
            }
            if let Some(index) = position(&ORDINALS, word) {
                let is_time = index == 1 && before.ends_with("per ");
                return (!is_time).then_some((word.len(), index as f64 + 1.0));
            }
            (word.len(), spelled(word).or_else(|| scale(&SCALES, word))?)
        }
    };
    let money = before.trim_end().ends_with(['$', '£', '€']);
    let in_words = text.starts_with(char::is_alphabetic);
    let mut total = 0.0;
    loop {
        let rest = &text[length..];
        let hundreds = in_words && group % 100.0 == 0.0 && group + total > 0.0;
        let gap = if hundreds && rest.starts_with(" and ") {
            5
        } else {
            usize::from(rest.starts_with([' ', '-']))
        };
        let word = letters(&rest[gap..]);
        let room = if hundreds {
            100.0
        } else if in_words && group >= 20.0 && group % 10.0 == 0.0 {
            10.0
        } else {
            0.0
        };
        match scale(&SCALES, word).or_else(|| scale(&MONEY_SCALES, word).filter(|_| money)) {
            Some(factor) if factor < 1e3 && gap < 5 => group *= factor,
            Some(factor) if group > 0.0 && gap < 5 => {
                (total, group) = (total + (group * factor).round(), 0.0)
            }
            _ => match spelled(word).filter(|&value| value < room) {
                Some(value) => group += value,
                None => return Some((length, total + group)),
            },
        }
        length += gap + word.len();
    }
}

/// Digits with their separators and an ending such as `th`. A time counts as hours and hundredths.
fn digits(text: &str) -> Option<(usize, f64)> {
    let run = |from: usize| {
        text.as_bytes().get(from..).map_or(0, |rest| {
            rest.iter().take_while(|b| b.is_ascii_digit()).count()
        })
    };
    let mut end = Some(run(0)).filter(|&length| length > 0)?;
    while text[end..].starts_with(',') && run(end + 1) == 3 {
        end += 4;
    }
    let fraction = run(end + 1);
    if (text[end..].starts_with('.') && fraction > 0)
        || (text[end..].starts_with(':') && fraction == 2)
    {
        end += 1 + fraction;
    }
    let value: f64 = text[..end]
        .replace(',', "")
        .replace(':', ".")
        .parse()
        .ok()?;
    let ending = position(&["st", "nd", "rd", "th"], letters(&text[end..])).map_or(0, |_| 2);
    Some((end + ending, value))
}

fn spelled(word: &str) -> Option<f64> {
    position(&SMALL, word)
        .or_else(|| position(&TENS, word).map(|index| 20 + 10 * index))
        .map(|value| value as f64)
}

fn scale(scales: &[(&str, f64)], word: &str) -> Option<f64> {
    scales
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(word))
        .map(|&(_, factor)| factor)
}

fn position(names: &[&str], word: &str) -> Option<usize> {
    names
        .iter()
        .position(|name| name.eq_ignore_ascii_case(word))
}

fn letters(text: &str) -> &str {
    &text[..text
        .find(|c: char| !c.is_alphanumeric())
        .unwrap_or(text.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_number_agree() {
        for (before, number, after, value) in [
            ("", "7,646", " stars", 7646.0),
            ("at ", "-3.5", "°C", -3.5),
            ("", "21st", " of May", 21.0),
            ("£", "5m", ".", 5e6),
            ("", "5", "m long", 5.0),
            ("", "1.1 billion", " and two", 1.1e9),
            ("", "forty-two", "", 42.0),
            ("", "two hundred and five", " days", 205.0),
            ("", "three thousand two hundred", "", 3200.0),
            ("", "two", " and three", 2.0),
            ("", "9:00", " am", 9.0),
            ("", "1801", ", 200 years ago", 1801.0),
        ] {
            assert_eq!(
                read_number(before, &format!("{number}{after}")),
                Some((number.len(), value)),
                "{number}"
            );
        }
        assert_eq!(read_number("1990", "-95"), None);
    }
}
