//! Words that look or embed alike and yet tell two things apart.

/// Any two words of a row exclude each other.
const ALTERNATIVES: &[&[&str]] = &[
    &["left", "right", "bilateral"],
    &["upper", "middle", "lower"],
    &["superior", "middle", "inferior"],
    &["anterior", "posterior"],
    &["dorsal", "ventral"],
    &["medial", "lateral"],
    &["proximal", "middle", "distal"],
    &["inner", "outer"],
    &["internal", "external"],
    &["superficial", "deep"],
    &["north", "south", "east", "west"],
    &["early", "middle", "late"],
    &["start", "end"],
    &["before", "after"],
    &["male", "female"],
    &["positive", "negative"],
    &["acute", "chronic"],
    &["benign", "malignant"],
    &["dominant", "recessive"],
    &["primary", "secondary", "tertiary"],
    &["major", "minor"],
    &["greater", "lesser"],
    &["high", "low"],
    &["large", "small"],
    &["long", "short"],
    &["increased", "decreased"],
    &["elevated", "reduced"],
    &["increased", "reduced"],
    &["elevated", "decreased"],
    &["gain", "loss"],
    &["minimum", "maximum"],
    &["with", "without"],
    &["alpha", "beta", "gamma", "delta"],
];

/// Any two starts of a row make opposites of words that go on alike.
const PREFIXES: &[&[&str]] = &[
    &["hyper", "hypo", "a", "dys", ""],
    &["micro", "macro", ""],
    &["pre", "post", "peri", ""],
    &["intra", "inter", "extra", ""],
    &["endo", "exo", "ecto", "epi", "peri"],
    &["supra", "infra", "sub", ""],
    &["over", "under"],
    &["tachy", "brady"],
    &["ab", "ad"],
    &["in", "ex", "out", "de"],
    &["uni", "mono", "bi", "di", "tri", "poly", "multi"],
    &["non", "un", "in", "im", "dis", "anti", "ab", ""],
];

pub(super) fn is_negation(form: &str) -> bool {
    ["non", "not", "no", "without", "except", "excluding"].contains(&form)
}

/// A number or a letter, as in "type 2" and "vitamin A".
pub(super) fn is_index(form: &str) -> bool {
    form.starts_with(|c: char| c.is_ascii_digit()) || form.len() == 1
}

/// A word that picks one of several alternatives.
pub(super) fn is_selector(form: &str) -> bool {
    is_index(form) || is_negation(form) || ALTERNATIVES.iter().any(|row| row.contains(&form))
}

pub(super) fn are_opposite(a: &str, b: &str) -> bool {
    let share_a_root = |row: &&[&str]| {
        let rests = |word| {
            row.iter()
                .filter_map(move |start| Some((start, str::strip_prefix(word, start)?)))
        };
        rests(a).any(|(first, root)| {
            // After two real prefixes, the same first letters will do: "hypertension", "hypotensive".
            let goes_on_alike = |second: &str, rest: &str| {
                rest == root
                    || (first.len() > 2 && second.len() > 2 && rest.get(..4) == root.get(..4))
            };
            root.len() > 3
                && rests(b).any(|(second, rest)| first != second && goes_on_alike(second, rest))
        })
    };
    a != b
        && ((is_index(a)
            && is_index(b)
            && a.starts_with(char::is_numeric) == b.starts_with(char::is_numeric))
            || ALTERNATIVES
                .iter()
                .any(|row| row.contains(&a) && row.contains(&b))
            || PREFIXES.iter().any(share_a_root))
}
