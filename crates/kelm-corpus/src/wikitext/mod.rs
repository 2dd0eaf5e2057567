//! From wikitext to prose, in passes that each take linear time.
//!
//! `strip` removes comments and notes, `expand` resolves templates and links, `blocks` finds
//! paragraphs, lists and tables, `inline` removes the remaining markup, and `prose` closes up
//! what was cut and reads off links and gaps. The passes talk through the characters of `marks`.

mod blocks;
mod expand;
mod formula;
mod inline;
mod marks;
mod prose;
mod quantity;
mod site;
mod strip;
mod table;
mod template;

pub(crate) use site::Site;

use crate::writer::Writer;
use crate::{Document, Link, Value};
use blocks::Block;
use prose::Prose;

impl Document {
    /// A wiki page as prose, with its headings, links, categories and gaps. Its id is its title.
    pub fn from_wikitext(title: &str, wikitext: &str) -> Self {
        render(&Site::default(), title, wikitext)
    }
}

fn render(site: &Site, title: &str, wikitext: &str) -> Document {
    let page = expand::expand(site, title, &strip::strip(wikitext));
    let mut writer = Writer::default();
    let (mut links, mut gaps) = (Vec::new(), Vec::new());
    // A heading is written only once some prose follows it.
    let mut waiting: Vec<(usize, String)> = Vec::new();
    for block in blocks::split(&page.text) {
        match block {
            Block::Heading(level, text) => {
                waiting.retain(|(above, _)| *above < level);
                waiting.push((level, Prose::new(&text).text));
            }
            Block::Prose(text) => {
                let prose = Prose::new(&text);
                for (_, heading) in waiting.drain(..) {
                    writer.heading(&heading);
                }
                writer.block(&prose.text);
                let start = writer.len() - prose.text.len();
                let moved = |range: std::ops::Range<usize>| start + range.start..start + range.end;
                gaps.extend(prose.gaps().into_iter().map(moved));
                links.extend(prose.links.into_iter().filter_map(|(anchor, number)| {
                    Some(Link {
                        anchor: moved(anchor),
                        target: page.targets.get(number)?.clone(),
                    })
                }));
            }
        }
    }
    let document = Document {
        id: title.to_owned(),
        title: Some(title.to_owned()),
        links,
        gaps,
        ..writer.finish()
    };
    match page.categories {
        none if none.is_empty() => document,
        categories => document.with_metadata("categories", categories),
    }
}

/// The article that a redirect names. One that leads to a section names something else.
pub(crate) fn redirect_target(site: &Site, wikitext: &str) -> Option<String> {
    let link = wikitext.split_once("[[")?.1.split([']', '|']).next()?;
    match site.target(link.trim()) {
        site::Target::Article(title) if !link.contains('#') => Some(title),
        _ => None,
    }
}

/// One version of a page, from a dump or a live wiki.
pub(crate) struct Revision {
    pub title: String,
    pub page_id: Option<u64>,
    pub revision_id: Option<u64>,
    pub timestamp: Option<String>,
    pub wikitext: String,
}

impl Revision {
    /// Its document, unless it holds no prose.
    pub fn document(self, site: &Site) -> Option<Document> {
        let mut document = render(site, &self.title, &self.wikitext);
        let fields = [
            ("page_id", self.page_id.map(Value::from)),
            ("revision_id", self.revision_id.map(Value::from)),
            ("timestamp", self.timestamp.map(Value::from)),
        ];
        let given = fields
            .into_iter()
            .filter_map(|(key, value)| Some((key.into(), value?)));
        document.metadata.extend(given);
        (!document.text.is_empty()).then_some(document)
    }
}
