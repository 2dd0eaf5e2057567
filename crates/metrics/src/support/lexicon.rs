//! The closed classes of English that the checks rely on. All input is in lower case.

/// Whether an English word, in lower case, has a job in grammar and no meaning of its own.
pub fn is_function_word(word: &str) -> bool {
    matches!(
        word,
        "a" | "an"
            | "the"
            | "of"
            | "to"
            | "in"
            | "on"
            | "at"
            | "by"
            | "for"
            | "with"
            | "from"
            | "into"
            | "as"
            | "and"
            | "or"
            | "but"
            | "so"
            | "than"
            | "then"
            | "also"
            | "if"
            | "because"
            | "while"
            | "although"
            | "is"
            | "are"
            | "was"
            | "were"
            | "be"
            | "been"
            | "being"
            | "am"
            | "has"
            | "have"
            | "had"
            | "having"
            | "do"
            | "does"
            | "did"
            | "will"
            | "would"
            | "can"
            | "could"
            | "may"
            | "might"
            | "should"
            | "must"
            | "i"
            | "you"
            | "he"
            | "she"
            | "it"
            | "we"
            | "they"
            | "me"
            | "him"
            | "her"
            | "us"
            | "them"
            | "my"
            | "your"
            | "his"
            | "its"
            | "our"
            | "their"
            | "this"
            | "that"
            | "these"
            | "those"
            | "there"
            | "which"
            | "who"
            | "whom"
            | "whose"
            | "what"
            | "when"
            | "where"
            | "about"
            | "any"
            | "some"
            | "s"
            | "mr"
            | "mrs"
            | "ms"
            | "dr"
            | "yes"
            | "however"
    )
}

/// Whether a word in lower case negates.
pub fn is_negation(word: &str) -> bool {
    word.ends_with("n't")
        || matches!(
            word,
            "not"
                | "no"
                | "never"
                | "none"
                | "nobody"
                | "nothing"
                | "nowhere"
                | "neither"
                | "nor"
                | "cannot"
                | "without"
        )
}

/// Stems that can say what a negation says, as "lacks" does for "has no".
pub(super) fn implies_negation(stem: &str) -> bool {
    const OPENINGS: [&str; 18] = [
        "lack", "fail", "unabl", "deni", "refus", "avoid", "absen", "prohibit", "forbid", "unlik",
        "unless", "ceas", "prevent", "exclud", "except", "imposs", "instead", "rather",
    ];
    OPENINGS.iter().any(|opening| stem.starts_with(opening))
        || matches!(stem, "ban" | "free" | "stop" | "onli")
}

pub(super) fn opens_clause(word: &str) -> bool {
    matches!(
        word,
        "and" | "but" | "because" | "while" | "although" | "which" | "who" | "if" | "when" | "so"
    )
}

pub(super) fn refers_back(word: &str) -> bool {
    matches!(
        word,
        "he" | "she" | "it" | "they" | "his" | "her" | "its" | "their" | "this" | "these" | "both"
    )
}

/// If this stem makes the next number a rounded one, the signs that its error may have.
pub(super) fn rounding(stem: &str) -> Option<&'static [f64]> {
    match stem {
        "about" | "around" | "rough" | "approxim" | "some" => Some(&[-1.0, 1.0]),
        "over" | "more" | "abov" | "least" => Some(&[1.0]),
        "under" | "less" | "fewer" | "below" | "near" | "almost" => Some(&[-1.0]),
        _ => None,
    }
}

/// One spelling for each unit.
pub(super) fn unit(word: &str) -> Option<&'static str> {
    let singular = word
        .strip_suffix('s')
        .filter(|rest| rest.len() > 1)
        .unwrap_or(word);
    Some(match singular {
        "%" | "percent" => "percent",
        "$" | "dollar" | "usd" => "dollar",
        "€" | "euro" | "eur" => "euro",
        "£" | "pound" | "gbp" | "lb" => "pound",
        "mcg" | "µg" | "μg" | "microgram" => "microgram",
        "mg" | "milligram" => "milligram",
        "g" | "gram" => "gram",
        "kg" | "kilogram" | "kilo" => "kilogram",
        "ml" | "millilitre" | "milliliter" => "millilitre",
        "l" | "litre" | "liter" => "litre",
        "mm" | "millimetre" | "millimeter" => "millimetre",
        "cm" | "centimetre" | "centimeter" => "centimetre",
        "m" | "metre" | "meter" => "metre",
        "km" | "kilometre" | "kilometer" => "kilometre",
        "mile" => "mile",
        "ft" | "foot" | "feet" => "foot",
        "sec" | "second" => "second",
        "min" | "minute" => "minute",
        "h" | "hr" | "hour" => "hour",
        "day" => "day",
        "week" => "week",
        "month" => "month",
        "yr" | "year" => "year",
        "kb" | "kilobyte" => "kilobyte",
        "mb" | "megabyte" => "megabyte",
        "gb" | "gigabyte" => "gigabyte",
        "tb" | "terabyte" => "terabyte",
        "w" | "watt" => "watt",
        "kw" | "kilowatt" => "kilowatt",
        "v" | "volt" => "volt",
        "am" => "am",
        "pm" => "pm",
        _ => return None,
    })
}

/// A month or a weekday in full; any other word as it is.
pub(super) fn full_form(word: &str) -> &str {
    match word {
        "jan" => "january",
        "feb" => "february",
        "mar" => "march",
        "apr" => "april",
        "jun" => "june",
        "jul" => "july",
        "aug" => "august",
        "sep" | "sept" => "september",
        "oct" => "october",
        "nov" => "november",
        "dec" => "december",
        "mon" => "monday",
        "tue" | "tues" => "tuesday",
        "thu" | "thurs" => "thursday",
        "fri" => "friday",
        _ => word,
    }
}
