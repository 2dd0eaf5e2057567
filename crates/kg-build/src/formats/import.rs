//! Builds a record from the user's triples and names, with one sentence for each triple.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::key::{self, fold, key};
use crate::{
    Alias, AliasOrigin, DocumentRecord, EntityKind, Error, Mention, Modality, Reference, Result,
    Statement, Term, Wording,
};

/// One imported triple.
pub(super) struct Row<'a> {
    pub subject: u32,
    pub relation: &'a str,
    pub object: u32,
    pub modality: Modality,
    pub confidence: f32,
    /// The triple in words, if the file has them.
    pub sentence: Option<&'a str>,
}

pub(super) struct Import {
    path: PathBuf,
    record: DocumentRecord,
    by_key: FxHashMap<String, u32>,
    /// The lower-case keys of the terms that the file tells apart by id.
    distinct: FxHashSet<String>,
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// "capitalOf" and "CAPITAL_OF" as "capital of".
fn relation_words(name: &str) -> String {
    let name = name.trim();
    if name.contains(' ') {
        return one_line(name);
    }
    let mut words = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if previous.is_lowercase() && c.is_uppercase() {
            words.push(' ');
        }
        words.push(if c == '_' { ' ' } else { c });
        previous = c;
    }
    one_line(&words.to_lowercase())
}

impl Import {
    pub fn new(path: &Path) -> Self {
        let mut record = DocumentRecord::default();
        record.document.id = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Self {
            path: path.to_owned(),
            record,
            by_key: FxHashMap::default(),
            distinct: FxHashSet::default(),
        }
    }

    /// The document's id.
    pub fn id(&self) -> &str {
        self.record.id()
    }

    fn intern(&mut self, key: String, name: &str, kind: Option<EntityKind>) -> u32 {
        *self.by_key.entry(key).or_insert_with_key(|key| {
            let kind = kind.unwrap_or(match name.contains(char::is_alphabetic) {
                false => EntityKind::Value,
                true if name.contains(char::is_uppercase) => EntityKind::Name,
                true => EntityKind::Concept,
            });
            self.record.terms.push(Term {
                key: key.clone(),
                name: one_line(name),
                kind,
                lower_case: false,
            });
            self.record.terms.len() as u32 - 1
        })
    }

    /// The term that a name leads to.
    pub fn term(&mut self, name: &str) -> u32 {
        self.intern(key(name, true), name, None)
    }

    /// The term of a literal.
    pub fn value(&mut self, text: &str) -> u32 {
        self.intern(key(text, true), text, Some(EntityKind::Value))
    }

    /// The term of something that has an `id` of its own, and so stays apart from a namesake.
    pub fn distinct_term(&mut self, name: &str, id: &str, kind: Option<EntityKind>) -> u32 {
        let plain = key(name, true);
        if self.distinct.insert(fold(&plain).into_owned()) {
            return self.intern(plain, name, kind);
        }
        let term = self.intern(
            format!(
                "{} {:016x}",
                fold(&plain),
                xxhash_rust::xxh3::xxh3_64(id.as_bytes())
            ),
            name,
            kind,
        );
        self.push_alias(term, name, plain, AliasOrigin::Local);
        term
    }

    fn push_alias(&mut self, term: u32, name: &str, key: String, origin: AliasOrigin) {
        self.record.aliases.push(Alias {
            term,
            name: one_line(name),
            key,
            origin,
            context: None,
        });
    }

    /// Another label of a term. It finds the term, but takes no other thing's name from it.
    pub fn alias(&mut self, term: u32, name: &str) {
        self.push_alias(term, name, key(name, true), AliasOrigin::Local);
    }

    /// An entity of the user's list.
    pub fn list<'a>(&mut self, name: &'a str, aliases: impl IntoIterator<Item = &'a str>) {
        let term = self.term(name);
        for name in std::iter::once(name)
            .chain(aliases)
            .map(str::trim)
            .filter(|name| !name.is_empty())
        {
            // "ALS" is not "als", but "Aspirin" at the start of a cell is "aspirin".
            let key = key(name, !name.contains(char::is_lowercase));
            let is_plural = name
                .rsplit(' ')
                .next()
                .is_some_and(|last| last.starts_with(char::is_lowercase) && last.ends_with('s'));
            for singular in key::singulars(&key).filter(|_| is_plural) {
                self.push_alias(term, name, singular, AliasOrigin::Listed);
            }
            self.push_alias(term, name, key, AliasOrigin::Listed);
        }
    }

    pub fn add(&mut self, row: Row<'_>) {
        let DocumentRecord {
            document,
            terms,
            sentences,
            mentions,
            statements,
            ..
        } = &mut self.record;
        let name = |term: u32| terms[term as usize].name.clone();
        let mut wording = Wording {
            lead: String::new(),
            subject: name(row.subject),
            relation: relation_words(row.relation),
            object: name(row.object),
        };
        wording.show(row.modality, None);
        let sentence = row.sentence.map_or_else(|| wording.sentence(), one_line);
        if !document.text.is_empty() {
            document.text.push_str("\n\n");
        }
        let start = document.text.len();
        document.text.push_str(&sentence);
        let lower = sentence.to_ascii_lowercase();
        let [subject, object] =
            [&wording.subject, &wording.object].map(|name| name.to_ascii_lowercase());
        let mut found = [
            (lower.find(&subject), subject.len(), row.subject),
            (lower.rfind(&object), object.len(), row.object),
        ];
        found.sort_unstable();
        for (at, length, term) in found {
            let range = at.map_or(start..document.text.len(), |at| {
                start + at..start + at + length
            });
            mentions.push(Mention {
                range,
                term,
                reference: Reference::Name,
            });
        }
        statements.push(Statement {
            sentence: sentences.len() as u32,
            subject: row.subject,
            relation: wording.relation.to_lowercase(),
            object: row.object,
            modality: row.modality,
            confidence: if row.confidence.is_nan() {
                1.0
            } else {
                row.confidence.clamp(0.0, 1.0)
            },
            wording,
            ..Statement::default()
        });
        sentences.push(start..document.text.len());
    }

    pub fn finish(self) -> Result<DocumentRecord> {
        if self.record.terms.is_empty() {
            return Err(Error::importing(
                &self.path,
                "it holds no triple and no name",
            ));
        }
        Ok(self.record)
    }
}
