//! What templates show. A dump does not expand them, so the common ones are known here by name.

use super::marks::{self, CUT, LOST};
use super::quantity;

/// A template or link, split at its pipes.
pub(super) struct Call<'a> {
    pub source: &'a str,
    pub name: &'a str,
    pub arguments: Vec<(Option<&'a str>, &'a str)>,
}

impl<'a> Call<'a> {
    pub fn after_name(&self) -> Option<&'a str> {
        self.source.get(self.name.len() + 1..)
    }

    /// The arguments without a name or with a number for one, in order.
    pub fn positional(&self) -> Vec<&'a str> {
        let is_number = |key: &str| key.parse::<u8>().is_ok();
        let arguments = self.arguments.iter();
        let unnamed = arguments.filter(|(key, _)| key.is_none_or(is_number));
        unnamed.map(|(_, value)| value.trim()).collect()
    }

    pub fn named(&self, key: &str) -> Option<&'a str> {
        let argument = self.arguments.iter().rfind(|(name, _)| *name == Some(key));
        argument
            .map(|(_, value)| value.trim())
            .filter(|v| !v.is_empty())
    }
}

/// Footnotes, notices, navigation and layout: nothing that a sentence says.
const SILENT: &[&str] = &[
    "-",
    "about",
    "anchor",
    "audio",
    "authority control",
    "bots",
    "by whom",
    "clarify",
    "clear",
    "cn",
    "cref",
    "dead link",
    "details",
    "distinguish",
    "dubious",
    "efn",
    "fact",
    "failed verification",
    "flagicon",
    "for",
    "full",
    "further",
    "hatnote",
    "inflation-fn",
    "inflation/fn",
    "legend",
    "listen",
    "main",
    "main article",
    "note",
    "notetag",
    "other uses",
    "pn",
    "qualify evidence",
    "r",
    "redirect",
    "ref",
    "refn",
    "rp",
    "see also",
    "short description",
    "sic",
    "update after",
    "vague",
    "verify source",
    "webarchive",
    "when",
    "where",
    "which",
    "who",
    "why",
];
const SILENT_PREFIXES: &[&str] = &[
    "col-",
    "colbegin",
    "colend",
    "div col",
    "efn-",
    "harvp",
    "harvnb",
    "infobox",
    "portal",
    "pp-",
    "ref label",
    "refbegin",
    "refend",
    "reflist",
    "sfn",
    "toc",
    "use ",
];
const SILENT_SUFFIXES: &[&str] = &[
    " icon", " inline", "-inline", " needed", "-stub", "?", "box",
];

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The wikitext that a call shows. `before` is the page up to it.
pub(super) fn render(call: &Call, title: &str, before: &str) -> String {
    let written = call
        .name
        .trim_matches(|c: char| c.is_whitespace() || c == CUT);
    let name = written.replace('_', " ").to_lowercase();
    let name = name.strip_prefix("template:").unwrap_or(&name);
    let args = call.positional();
    let shown = function(written, title)
        .or_else(|| symbol(name).map(str::to_owned))
        .or_else(|| wrapper(name, call, &args))
        .or_else(|| foreign(name, &args, before))
        .or_else(|| date(name, call, &args))
        .or_else(|| quantity::render(name, call, &args));
    shown.unwrap_or_else(|| {
        let fills_lines =
            call.source.contains('\n') && (before.is_empty() || before.ends_with('\n'));
        if is_silent(name, call) || fills_lines {
            CUT
        } else {
            LOST
        }
        .into()
    })
}

fn is_silent(name: &str, call: &Call) -> bool {
    // Editors date their requests for clean-up by month, and give them little else.
    let is_month = |date: &str| MONTHS.contains(&date.trim_end_matches(char::is_numeric).trim());
    let is_request = call.named("date").is_some_and(is_month)
        && (call.arguments.iter()).all(|(key, _)| matches!(key, Some("date" | "reason")));
    is_request
        || SILENT.contains(&name)
        || SILENT_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
        || SILENT_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// MediaWiki's own variables and parser functions.
fn function(name: &str, title: &str) -> Option<String> {
    let (function, value) = name.split_once(':').unwrap_or((name, ""));
    let value = value.trim();
    Some(match function {
        "PAGENAME" | "FULLPAGENAME" => title.replace(marks::is_mark, ""),
        "DEFAULTSORT" | "DISPLAYTITLE" => CUT.into(),
        "#tag" if value == "ref" => CUT.into(),
        "formatnum" | "FORMATNUM" | "Formatnum" | "#formatdate" | "#dateformat" => value.into(),
        "lc" => value.to_lowercase(),
        "uc" => value.to_uppercase(),
        _ => return None,
    })
}

fn symbol(name: &str) -> Option<&'static str> {
    Some(match name {
        "nbsp" | "spaces" | "space" | "sp" | "thinsp" | "hsp" | "break" | "br" => " ",
        "ndash" | "en dash" | "endash" | "--" => "–",
        "mdash" | "em dash" | "emdash" | "mdashb" => "—",
        "snd" | "snds" | "spnd" | "spaced ndash" | "spaced en dash" | "dash" => " – ",
        "dot" | "·" | "middot" | "•" | "bull" => " · ",
        "'" | "`" => "&#39;",
        "'s" => "&#39;s",
        "' \"" | "'\"" => "&#39;\"",
        "\" '" | "\"'" => "\"&#39;",
        "-\"" => "\"",
        "!" => "&#124;",
        "=" => "&#61;",
        "pi" => "π",
        "times" => "×",
        "minus" => "−",
        "eqm" => "⇌",
        _ => return None,
    })
}

/// Templates that only style, list or quote their arguments.
fn wrapper(name: &str, call: &Call, args: &[&str]) -> Option<String> {
    let first = args.first().copied();
    let filled = || args.iter().copied().filter(|arg| !arg.is_empty());
    Some(match name {
        "sortname" => args.get(..2)?.join(" "),
        "linktext" => args.concat(),
        "nowrap" | "nobr" | "nobreak" | "small" | "smaller" | "big" | "larger" | "large"
        | "midsize" | "center" | "em" | "strong" | "var" | "mvar" | "math" | "code" | "mono"
        | "kbd" | "samp" | "abbr" | "tooltip" | "vanchor" | "visible anchor" | "nobold"
        | "noitalic" | "smallcaps" | "small caps" | "unicode" | "sub" | "chem2" | "keypress"
        | "nts" | "flag" | "flagu" | "flagcountry" | "not a typo" => {
            call.named("name").or(first)?.into()
        }
        "sic" if first.is_some_and(|word| !word.is_empty() && word != "?") => args.concat(),
        "sc" => first?.to_uppercase(),
        "sup" => format!("<sup>{}</sup>", first?),
        "angbr" | "angle bracket" | "vr" => format!("⟨{}⟩", first?),
        "color" | "colour" | "font color" | "resize" | "sort" => filled().next_back()?.into(),
        "ill" | "interlanguage link" => {
            // The language came first in older calls.
            let is_code =
                |arg: &&str| arg.len() <= 3 && arg.bytes().all(|b| b.is_ascii_lowercase());
            call.named("lt")
                .or(filled().find(|arg| !is_code(arg)))?
                .into()
        }
        "hms" | "uss" | "ss" | "mv" | "rms" => format!("{} {}", name.to_uppercase(), first?),
        "isbn" | "issn" | "oclc" | "pmid" => format!("{} {}", name.to_uppercase(), first?),
        "music" => match first? {
            "flat" => "♭".into(),
            "sharp" => "♯".into(),
            _ => return None,
        },
        "harvtxt" => {
            let (year, authors) = args.split_last()?;
            format!("{} ({year})", authors.join(" and "))
        }
        "quote" | "blockquote" | "bquote" | "cquote" | "quotation" => {
            let words = call.named("text").or(call.named("quote")).or(first)?;
            format!("<p>“{words}”</p>")
        }
        "hlist" | "ubl" | "unbulleted list" => filled().collect::<Vec<_>>().join(", "),
        "ordered list" | "bulleted list" => filled().map(|item| format!("\n* {item}\n")).collect(),
        "plainlist" | "flatlist" | "columns-list" => format!("\n{}\n", filled().next_back()?),
        _ => return None,
    })
}

/// Words in other languages, and pronunciations.
fn foreign(name: &str, args: &[&str], before: &str) -> Option<String> {
    let sound = match name {
        "lang" | "langx" | "rtl-lang" | "script" | "wikt-lang" => {
            return Some((*args.get(1)?).into());
        }
        "transl" | "transliteration" | "tlit" => return Some((*args.get(1..)?.last()?).into()),
        "nihongo" => return args.iter().find(|a| !a.is_empty()).map(|a| (*a).into()),
        "ipa" if args.len() == 1 => return Some(args[0].into()),
        "nq" | "nastaliq" | "iast" => return Some((*args.first()?).into()),
        _ if name.starts_with("lang-") || name.starts_with("script/") => {
            return Some((*args.first()?).into());
        }
        "ipa" => format!("/{}/", args.get(1)?),
        "respell" => args.join("-"),
        _ if name.starts_with("ipac-") => {
            let is_label = |arg: &str| arg.len() > 1 && arg.bytes().all(|b| b.is_ascii_uppercase());
            let is_sound = |arg: &&str| !is_label(arg) && !["lang", "pron", "local"].contains(arg);
            let sounds: String = args.iter().copied().filter(is_sound).collect();
            format!("/{}/", sounds.replace('\'', "ˈ").replace('_', " "))
        }
        _ if name.starts_with("ipa-") => format!("/{}/", args.first()?),
        _ => return None,
    };
    // After `pronounced` or `or` the sentence needs the sound. After a name it is an aside.
    let recent = &before[before.ceil_char_boundary(before.len().saturating_sub(24))..];
    let word = recent
        .trim_end()
        .rsplit([' ', '('])
        .next()
        .unwrap_or_default();
    let is_needed = !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase());
    Some(if is_needed { sound } else { CUT.into() })
}

fn date(name: &str, call: &Call, args: &[&str]) -> Option<String> {
    let day = || {
        let month = args.get(1).filter(|month| !month.is_empty()).map(|&month| {
            let number = month.parse::<usize>().ok().and_then(|n| n.checked_sub(1));
            number.and_then(|n| MONTHS.get(n).copied()).unwrap_or(month)
        });
        let day = args.get(2).map(|day| day.trim_start_matches('0'));
        let parts = [day, month, Some(*args.first()?)].into_iter().flatten();
        Some(parts.collect::<Vec<_>>().join(" "))
    };
    Some(match name {
        "as of" | "asof" => match (call.named("alt"), call.named("since"), call.named("lc")) {
            (Some(words), ..) => words.into(),
            _ if call.named("bare").is_some() => day()?,
            (_, Some(_), Some(_)) => format!("since {}", day()?),
            (_, Some(_), None) => format!("Since {}", day()?),
            (_, None, Some(_)) => format!("as of {}", day()?),
            (_, None, None) => format!("As of {}", day()?),
        },
        "birth date" | "death date" | "birth date and age" | "death date and age"
        | "start date" | "end date" | "start date and age" | "dts" => day()?,
        "date" => (*args.first()?).into(),
        "oldstyledate" => args.get(..2)?.join(" "),
        "circa" | "c." => format!("c. {}", args.join(" – ")),
        "floruit" | "fl." => format!("fl. {}", args.join(" – ")),
        _ => return None,
    })
}
