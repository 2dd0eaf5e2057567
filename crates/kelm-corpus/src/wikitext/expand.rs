//! The second pass: templates and links, each resolved after those inside it.

use std::collections::HashSet;

use super::marks::{self, CUT, LINK_END, LOST};
use super::site::{Site, Target};
use super::template::{self, Call};

/// MediaWiki's own limit. Text is copied once a level, so this also bounds the time.
const DEEPEST: usize = 100;

pub(super) struct Page {
    pub text: String,
    /// The title that each link mark leads to.
    pub targets: Vec<String>,
    pub categories: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Template,
    Parameter,
    Link,
}

/// An open bracket. Positions count bytes of the output.
struct Frame {
    bracket: Bracket,
    start: usize,
    /// Each `|`, and the first `=` after it.
    pipes: Vec<(usize, Option<usize>)>,
}

struct Expander<'a> {
    site: &'a Site,
    title: &'a str,
    page: Page,
    open: Vec<Frame>,
}

pub(super) fn expand(site: &Site, title: &str, text: &str) -> Page {
    let mut expander = Expander {
        site,
        title,
        page: Page {
            text: String::with_capacity(text.len()),
            targets: Vec::new(),
            categories: Vec::new(),
        },
        open: Vec::new(),
    };
    let mut rest = text;
    let is_special = |b| matches!(b, b'{' | b'}' | b'[' | b']' | b'|' | b'=');
    while let Some(at) = rest.bytes().position(is_special) {
        expander.page.text.push_str(&rest[..at]);
        rest = expander.step(&rest[at..]);
    }
    expander.page.text.push_str(rest);
    expander.abandon(0);
    let mut seen = HashSet::new();
    let mut page = expander.page;
    page.categories.retain(|name| seen.insert(name.clone()));
    page
}

impl Expander<'_> {
    /// Handles the bracket or separator at the start of `rest`, and returns what follows it.
    fn step<'t>(&mut self, rest: &'t str) -> &'t str {
        let innermost = self.open.last().map(|frame| frame.bracket);
        let end = self.page.text.len();
        let used = match rest.as_bytes() {
            [b'{', b'{', b'{', next, ..] if *next != b'{' => self.push(Bracket::Parameter, 3),
            [b'{', b'{', ..] => self.push(Bracket::Template, 2),
            [b'[', b'[', next, ..] if *next != b'[' => self.push(Bracket::Link, 2),
            [b'}', b'}', b'}', ..] if innermost == Some(Bracket::Parameter) => {
                self.close(Self::parameter);
                3
            }
            // In `[[File:A.jpg|[http://b c]]]` the first bracket ends the inner link.
            [b']', b']', b']', ..] if self.is_in_single_bracket() => self.copy(rest),
            [b']', b']', ..] if innermost == Some(Bracket::Link) => self.close_link(&rest[2..]),
            [b']', b']', ..] => 2,
            [b'}', b'}', ..] => {
                if let Some(at) = self.open.iter().rposition(|f| f.bracket != Bracket::Link) {
                    self.abandon(at + 1);
                    self.close(Self::template);
                }
                2
            }
            [b'|', ..] => {
                self.open
                    .last_mut()
                    .into_iter()
                    .for_each(|f| f.pipes.push((end, None)));
                self.copy(rest)
            }
            [b'=', ..] => {
                if let Some((_, equals)) = self.open.last_mut().and_then(|f| f.pipes.last_mut()) {
                    equals.get_or_insert(end);
                }
                self.copy(rest)
            }
            _ => self.copy(rest),
        };
        &rest[used..]
    }

    fn copy(&mut self, rest: &str) -> usize {
        self.page.text.push_str(&rest[..1]);
        1
    }

    fn is_in_single_bracket(&self) -> bool {
        let link = self.open.last().filter(|f| f.bracket == Bracket::Link);
        link.is_some_and(|link| {
            let inner = &self.page.text.as_bytes()[link.start..];
            memchr::memrchr2(b'[', b']', inner).is_some_and(|at| inner[at] == b'[')
        })
    }

    fn push(&mut self, bracket: Bracket, width: usize) -> usize {
        if self.open.len() == DEEPEST {
            self.abandon(0);
        }
        self.open.push(Frame {
            bracket,
            start: self.page.text.len(),
            pipes: Vec::new(),
        });
        width
    }

    /// Gives up on the brackets from `first` on, which are never closed. Their text stays, flagged.
    fn abandon(&mut self, first: usize) {
        for frame in self.open.drain(first..).rev() {
            self.page.text.insert(frame.start, LOST);
        }
    }

    /// Replaces the innermost bracket's content by what `resolve` makes of its parts.
    fn close(&mut self, resolve: impl FnOnce(&mut Self, Call) -> String) {
        let Some(frame) = self.open.pop() else { return };
        let inner = self.page.text.split_off(frame.start);
        let mut ends = frame.pipes.iter().map(|(pipe, _)| pipe - frame.start);
        let name = &inner[..ends.next().unwrap_or(inner.len())];
        let arguments = frame.pipes.iter().map(|&(pipe, equals)| {
            let (start, end) = (pipe - frame.start + 1, ends.next().unwrap_or(inner.len()));
            match equals.map(|at| at - frame.start) {
                Some(at) => (Some(inner[start..at].trim()), &inner[at + 1..end]),
                None => (None, &inner[start..end]),
            }
        });
        let call = Call {
            source: &inner,
            name,
            arguments: arguments.collect(),
        };
        let text = resolve(self, call);
        self.page.text.push_str(&text);
    }

    fn template(&mut self, call: Call) -> String {
        template::render(&call, self.title, &self.page.text)
    }

    /// Outside a template, a parameter shows its default.
    fn parameter(&mut self, call: Call) -> String {
        call.after_name().map_or(LOST.into(), str::to_owned)
    }

    /// Returns the bytes used: the brackets, and the ending that `[[planet]]s` adds to the anchor.
    fn close_link(&mut self, after: &str) -> usize {
        let ending = after.len() - after.trim_start_matches(char::is_lowercase).len();
        self.close(|expander, call| expander.link(&call, &after[..ending]));
        2 + ending
    }

    fn link(&mut self, call: &Call, ending: &str) -> String {
        let name = call.name.trim();
        let label = call.after_name().filter(|label| !label.trim().is_empty());
        let shown = label.unwrap_or(name.trim_start_matches([':', '#']));
        match self.site.target(name) {
            Target::Category(category) => {
                self.page.categories.push(category);
                format!("{CUT}{ending}")
            }
            Target::File => format!("{CUT}{ending}"),
            Target::Translation if label.is_none() => format!("{LOST}{ending}"),
            Target::Article(title) if !title.contains(marks::is_mark) => {
                let mark = marks::link(self.page.targets.len()).unwrap_or(CUT);
                self.page.targets.push(title);
                format!("{mark}{}{ending}{LINK_END}", shown.replace('\n', " "))
            }
            _ => format!("{shown}{ending}"),
        }
    }
}
