//! Relevance judgments and their files.

use std::collections::BTreeMap;
use std::path::Path;

use crate::{Error, Result};

/// Relevance judgments: for each query, the grade of each judged document.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Qrels {
    queries: BTreeMap<String, BTreeMap<String, i32>>,
}

impl Qrels {
    /// Judgments without queries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads TREC's four columns (query, iteration, document, grade) or BEIR's three (query, document, grade).
    ///
    /// Tabs, commas, semicolons or spaces separate the columns, and the file may be compressed. A header is optional; if
    /// it names the columns (`query-id`, `corpus-id`, `score` and the like), they may come in any order, among others,
    /// and below a title. Two different grades for one pair are an error.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let malformed = |line, reason| Error::Malformed {
            path: path.to_owned(),
            line,
            reason,
        };
        let text = kelm_io::read_text(path)?.replace("\r\n", "\n");
        let lines = || {
            (1..)
                .zip(text.split(['\n', '\r']))
                .filter(|(_, line)| !line.starts_with('#') && line.contains(char::is_alphanumeric))
        };

        let named = lines()
            .take(HEADER_SEARCH)
            .find_map(|(number, line)| Some((number + 1, Layout::named(line)?)));
        let unnamed = || {
            lines()
                .take(2)
                .find_map(|(number, line)| Some((number, Layout::unnamed(line)?)))
        };
        let Some((start, layout)) = named.or_else(unnamed) else {
            return Err(malformed(
                lines().next().map_or(1, |(number, _)| number),
                format!("found no judgments; {EXPECTED}"),
            ));
        };
        if let Some((number, _)) =
            lines().find(|&(number, line)| number < start && is_damaged_judgment(&layout, line))
        {
            return Err(malformed(
                number,
                format!("this is neither a header nor a judgment; {EXPECTED}"),
            ));
        }

        let mut qrels = Self::new();
        for (number, line) in lines().skip_while(|&(number, _)| number < start) {
            let (query, document, grade) = layout
                .judgment(line)
                .map_err(|reason| malformed(number, reason))?;
            if let Some(earlier) = qrels
                .insert(&query, &document, grade)
                .filter(|&earlier| earlier != grade)
            {
                let reason = format!(
                    "query {query:?} and document {document:?} have the grade {grade} here and {earlier} above; keep one"
                );
                return Err(malformed(number, reason));
            }
        }
        if qrels.is_empty() {
            return Err(malformed(
                start,
                "found no judgments below the header".into(),
            ));
        }
        Ok(qrels)
    }

    /// Sets a document's grade for a query, and returns its earlier grade.
    pub fn insert(
        &mut self,
        query: impl Into<String>,
        document: impl Into<String>,
        grade: i32,
    ) -> Option<i32> {
        self.queries
            .entry(query.into())
            .or_default()
            .insert(document.into(), grade)
    }

    /// Keeps only the queries that `keep` accepts, to score a subset.
    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.queries.retain(|query, _| keep(query));
    }

    /// A query's grades by document.
    pub fn grades(&self, query: &str) -> Option<&BTreeMap<String, i32>> {
        self.queries.get(query)
    }

    /// Each query with its grades, in the order of the queries' ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &BTreeMap<String, i32>)> {
        self.queries
            .iter()
            .map(|(query, grades)| (query.as_str(), grades))
    }

    /// The number of judged queries.
    pub fn len(&self) -> usize {
        self.queries.len()
    }

    /// Whether no query is judged.
    pub fn is_empty(&self) -> bool {
        self.queries.is_empty()
    }
}

const EXPECTED: &str = "each line should hold a query id, a document id and a whole-number grade (TREC files have an iteration number second)";
const HEADER_SEARCH: usize = 10;
const SEPARATORS: [char; 5] = ['\t', ' ', ',', ';', '|'];

/// A first line without digits is a header in words we don't know; one with digits is a judgment gone wrong.
fn is_damaged_judgment(layout: &Layout, line: &str) -> bool {
    layout.width.is_some() && line.contains(|c: char| c.is_ascii_digit())
}

/// Where a file keeps the query, the document and the grade.
struct Layout {
    separator: char,
    columns: [usize; 3],
    /// The number of columns, when only that tells what they are.
    width: Option<usize>,
}

impl Layout {
    fn named(header: &str) -> Option<Self> {
        const NAMES: [&[&str]; 3] = [
            &["queryid", "qid", "query", "topic", "topicid"],
            &[
                "corpusid",
                "docid",
                "documentid",
                "docno",
                "doc",
                "document",
                "pid",
                "passageid",
            ],
            &["score", "relevance", "rel", "grade", "label", "judgment"],
        ];
        // Spaces come last here, since a name may hold one.
        ['\t', ',', ';', '|', ' ']
            .into_iter()
            .find_map(|separator| {
                let plain = |name: String| {
                    name.to_lowercase()
                        .replace(|c: char| !c.is_alphanumeric(), "")
                };
                let header: Vec<String> =
                    fields(header, separator).into_iter().map(plain).collect();
                let find = |names: &[&str]| {
                    names
                        .iter()
                        .find_map(|name| header.iter().position(|field| field == name))
                };
                Some(Self {
                    separator,
                    columns: [find(NAMES[0])?, find(NAMES[1])?, find(NAMES[2])?],
                    width: None,
                })
            })
    }

    fn unnamed(line: &str) -> Option<Self> {
        let fitting = |separator| {
            let width = fields(line, separator).len();
            let columns = [0, width.checked_sub(2)?, width - 1];
            Some(Self {
                separator,
                columns,
                width: Some(width),
            })
            .filter(|layout| (3..=4).contains(&width) && layout.judgment(line).is_ok())
        };
        SEPARATORS
            .into_iter()
            .filter(|&separator| separator != ' ' || !line.contains([',', ';', '|']))
            .chain([' '])
            .find_map(fitting)
    }

    fn judgment(&self, line: &str) -> Result<(String, String, i32), String> {
        let fields = fields(line, self.separator);
        let [Some(query), Some(document), Some(grade)] = self
            .columns
            .map(|column| fields.get(column).filter(|field| !field.is_empty()))
        else {
            return Err(format!("a value is missing; {EXPECTED}"));
        };
        if let Some(width) = self.width.filter(|&width| width != fields.len()) {
            return Err(format!(
                "this line has {} columns, but the first has {width}",
                fields.len()
            ));
        }
        // Spreadsheets and pandas write whole numbers as 1.0.
        let whole = grade
            .split_once(['.', ','])
            .filter(|(_, rest)| matches!(*rest, "0" | "00"))
            .map_or(grade.as_str(), |(whole, _)| whole);
        let grade = whole
            .parse()
            .map_err(|_| format!("the grade {grade:?} is not a whole number"))?;
        Ok((query.clone(), document.clone(), grade))
    }
}

/// A line's trimmed fields, without the empty ones at its end.
fn fields(line: &str, separator: char) -> Vec<String> {
    let mut fields: Vec<String> = if separator == ' ' {
        line.split_whitespace().map(str::to_owned).collect()
    } else if line.contains('"') {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .delimiter(separator as u8)
            .from_reader(line.as_bytes());
        reader
            .records()
            .flatten()
            .flat_map(|row| {
                row.iter()
                    .map(|field| field.trim().to_owned())
                    .collect::<Vec<_>>()
            })
            .collect()
    } else {
        line.split(separator)
            .map(|field| field.trim().to_owned())
            .collect()
    };
    while fields.pop_if(|field| field.is_empty()).is_some() {}
    fields
}
