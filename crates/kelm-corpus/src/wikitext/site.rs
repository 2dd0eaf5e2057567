//! What a wiki's settings say about its titles.

use std::collections::HashMap;

const MEDIA: i64 = -2;
const PROJECT: i64 = 4;
const FILE: i64 = 6;
const CATEGORY: i64 = 14;

/// The names that every wiki accepts, whatever its language.
const CANONICAL: [(&str, i64); 11] = [
    ("media", MEDIA),
    ("special", -1),
    ("talk", 1),
    ("user", 2),
    ("project", PROJECT),
    ("file", FILE),
    ("image", FILE),
    ("mediawiki", 8),
    ("template", 10),
    ("help", 12),
    ("category", CATEGORY),
];

/// Prefixes of Wikimedia's other projects, which an export does not list.
const SISTERS: &str = "w wp wikipedia wikt wiktionary s wikisource q wikiquote b wikibooks n \
    wikinews v wikiversity voy wikivoyage c commons d wikidata m meta mw species wikispecies";

#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// Namespace numbers by lower-case name.
    namespaces: HashMap<String, i64>,
    /// Whether titles may begin with a small letter.
    pub case_sensitive: bool,
}

/// What the part of a link before its `|` names.
pub(super) enum Target {
    Article(String),
    Category(String),
    File,
    /// The same article in another language, which is shown beside the page.
    Translation,
    /// Another namespace or wiki, or a section of the same page.
    Elsewhere,
}

impl Default for Site {
    fn default() -> Self {
        Self {
            namespaces: CANONICAL.map(|(name, key)| (name.to_owned(), key)).into(),
            case_sensitive: false,
        }
    }
}

impl Site {
    pub fn add_namespace(&mut self, name: &str, number: i64) {
        if !name.is_empty() {
            self.namespaces.insert(name.to_lowercase(), number);
        }
    }

    /// The number of the namespace that a title's prefix names, and the rest of the title.
    pub fn namespace<'a>(&self, title: &'a str) -> Option<(i64, &'a str)> {
        let (prefix, name) = title.split_once(':')?;
        let prefix = prefix.trim().replace('_', " ").to_lowercase();
        Some((*self.namespaces.get(&prefix)?, name))
    }

    /// A title as the wiki stores it.
    fn normalize(&self, title: &str) -> String {
        let title = html_escape::decode_html_entities(title);
        let page = title.split('#').next().unwrap_or_default();
        let words = page.split(|c: char| c == '_' || c.is_whitespace());
        let title = words
            .filter(|w| !w.is_empty())
            .collect::<Vec<_>>()
            .join(" ");
        let mut rest = title.chars();
        match rest.next().map(char::to_uppercase) {
            Some(first) if !self.case_sensitive && first.len() == 1 => first.chain(rest).collect(),
            _ => title,
        }
    }

    pub(super) fn target(&self, link: &str) -> Target {
        // A leading colon makes an ordinary link of what would embed a file or file the page.
        let (title, embeds) = link.strip_prefix(':').map_or((link, true), |t| (t, false));
        let (prefix, _) = title.split_once(':').unwrap_or_default();
        match self.namespace(title) {
            Some((CATEGORY, name)) if embeds => Target::Category(self.normalize(name)),
            Some((FILE, _)) if embeds => Target::File,
            Some(_) => Target::Elsewhere,
            None if prefix.is_empty() => self.article(title),
            None if SISTERS.split(' ').any(|s| s.eq_ignore_ascii_case(prefix)) => Target::Elsewhere,
            // An export leaves out a namespace's older names, such as `Bild` for `Datei`.
            None if embeds && is_picture(title) => Target::File,
            None if is_language_code(prefix) && embeds => Target::Translation,
            None if is_language_code(prefix) => Target::Elsewhere,
            None => self.article(title),
        }
    }

    fn article(&self, title: &str) -> Target {
        match self.normalize(title) {
            none if none.is_empty() => Target::Elsewhere,
            title => Target::Article(title),
        }
    }
}

fn is_picture(title: &str) -> bool {
    let extension = title.rsplit('.').next().unwrap_or_default();
    let known = [
        "jpg", "jpeg", "png", "svg", "gif", "tif", "tiff", "webp", "ogg", "webm",
    ];
    known.iter().any(|k| extension.eq_ignore_ascii_case(k))
}

fn is_language_code(prefix: &str) -> bool {
    let language = prefix.split('-').next().unwrap_or_default();
    prefix.bytes().all(|b| b.is_ascii_lowercase() || b == b'-')
        && (matches!(language.len(), 2 | 3) || prefix == "simple")
}
