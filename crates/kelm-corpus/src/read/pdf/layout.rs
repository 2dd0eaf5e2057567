//! From lines on pages to paragraphs and headings, which a PDF does not mark.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rustc_hash::FxHashSet;

use super::Page;
use super::lines::{Line, is_label};
use crate::Document;
use crate::writer::Writer;

/// Lines on either side that show where a column's right edge is.
const NEIGHBOURS: usize = 6;

pub(super) fn document(mut pages: Vec<Page>) -> Document {
    let running = remove_running_lines(&mut pages);
    let lines = pages
        .iter()
        .flat_map(|page| page.lines.iter().map(|line| (page.number, line)));
    let layout = Layout::new(lines.collect());
    let mut writer = Writer::default();
    let mut start = 0;
    for end in 1..=layout.lines.len() {
        if end == layout.lines.len() || layout.begins_block(end) {
            layout.write(&layout.lines[start..end], &mut writer);
            start = end;
        }
    }
    match writer.finish() {
        document if running.is_empty() => document,
        document => document.with_metadata("running_text", Vec::from_iter(running)),
    }
}

/// Takes out the headers and footers, which would otherwise split sentences, and returns their words.
fn remove_running_lines(pages: &mut [Page]) -> BTreeSet<String> {
    let candidates: Vec<Vec<(usize, Vec<String>)>> = pages.iter().map(outer_lines).collect();
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for key in candidates.iter().flatten().flat_map(|(_, keys)| keys) {
        *uses.entry(key).or_default() += 1;
    }
    // Left and right pages can differ.
    let needed = (pages.len() / 3).max(2);
    let mut running = BTreeSet::new();
    let mut known = HashSet::new();
    for (page, candidates) in pages.iter_mut().zip(&candidates) {
        for (index, keys) in candidates.iter().rev() {
            if let Some(key) = keys.iter().find(|key| uses[key.as_str()] >= needed) {
                let text = page.lines.remove(*index).text;
                if text.contains(char::is_alphabetic) && known.insert(key) {
                    running.insert(text);
                }
            }
        }
    }
    running
}

/// The lines that stand apart at the top and bottom, each with the forms in which it could recur:
/// at the same height, unchanged or with a number that follows the page's.
fn outer_lines(page: &Page) -> Vec<(usize, Vec<String>)> {
    let heights = || page.lines.iter().map(|line| line.height);
    let (top, bottom) = (
        heights().fold(f64::MIN, f64::max),
        heights().fold(f64::MAX, f64::min),
    );
    let second_top = heights()
        .filter(|h| *h < top - 1.0)
        .fold(f64::MIN, f64::max);
    let second_bottom = heights()
        .filter(|h| *h > bottom + 1.0)
        .fold(f64::MAX, f64::min);
    let largest_inner =
        (page.lines.iter().filter(|l| l.height < top - 1.0)).fold(0.0, |size, l| l.size.max(size));
    let stands_apart = |line: &Line| {
        let is_top = line.height > second_top
            && top - second_top > 1.8 * line.size
            && line.size <= largest_inner;
        let is_bottom = line.height < second_bottom && second_bottom - bottom > 1.8 * line.size;
        (is_top || is_bottom) && top - bottom > 1.0 && line.text.len() < 200
    };
    let keys = |line: &Line| {
        let height = line.height.round();
        let mut keys = vec![format!("{height} {}", line.text)];
        for digits in line.text.split(|c: char| !c.is_ascii_digit()) {
            if let Ok(number) = digits.parse::<i32>()
                && !ends_sentence(&line.text)
            {
                let offset = i64::from(number) - i64::from(page.number);
                let words = line.text.replace(|c: char| c.is_ascii_digit(), "");
                keys.push(format!("{height} {offset} {words}"));
                // Beside the page's number, the name of the chapter changes.
                let mut cells = line.text.split("; ");
                if line.has_cells && [cells.next(), cells.last()].contains(&Some(digits)) {
                    keys.push(format!("{height} {offset}"));
                }
            }
        }
        keys.sort();
        keys.dedup();
        keys
    };
    let outer = page
        .lines
        .iter()
        .enumerate()
        .filter(|(_, line)| stands_apart(line));
    outer.map(|(index, line)| (index, keys(line))).collect()
}

fn ends_sentence(text: &str) -> bool {
    text.trim_end_matches(['"', '”', '’', ')'])
        .ends_with(['.', '!', '?', ':'])
}

fn lower_case(word: &str) -> Cow<'_, str> {
    if word.contains(char::is_uppercase) {
        word.to_lowercase().into()
    } else {
        word.into()
    }
}

/// The value with the most weight, to a twentieth.
fn most_common(values: impl Iterator<Item = (f64, usize)>) -> Option<f64> {
    let mut weights: BTreeMap<i64, usize> = BTreeMap::new();
    for (value, weight) in values {
        *weights.entry((value * 20.0).round() as i64).or_default() += weight;
    }
    let heaviest = weights.into_iter().rev().max_by_key(|(_, weight)| *weight);
    heaviest.map(|(value, _)| value as f64 / 20.0)
}

struct Layout<'a> {
    /// Each with its page.
    lines: Vec<(u32, &'a Line)>,
    body_size: f64,
    body_is_bold: bool,
    /// From one line of a paragraph to the next, in units of the font's size.
    leading: f64,
    words: FxHashSet<Cow<'a, str>>,
}

impl<'a> Layout<'a> {
    fn new(lines: Vec<(u32, &'a Line)>) -> Self {
        let all = || lines.iter().map(|(_, line)| *line);
        // Only a sentence that runs on shows the leading for certain.
        let steps = all().zip(all().skip(1)).filter_map(|(above, below)| {
            let step = (above.height - below.height) / above.size;
            let runs_on = !ends_sentence(&above.text) && below.text.starts_with(char::is_lowercase);
            (runs_on && (0.8..3.0).contains(&step)).then_some((step, 1))
        });
        let is_part = |c: char| c.is_alphabetic() || c == '-';
        let mut words = FxHashSet::default();
        let mut is_broken = false;
        let has_hyphens = all().any(|line| line.text.ends_with(['-', '‐']));
        for line in all().filter(|_| has_hyphens) {
            let whole = line
                .text
                .split(|c| !is_part(c))
                .skip(usize::from(is_broken));
            words.extend(whole.map(lower_case));
            is_broken = line.text.ends_with('-');
        }
        Self {
            body_size: most_common(all().map(|line| (line.size, line.text.len()))).unwrap_or(1.0),
            body_is_bold: all()
                .filter(|line| line.is_bold)
                .map(|l| l.text.len())
                .sum::<usize>()
                * 2
                > all().map(|line| line.text.len()).sum(),
            leading: most_common(steps).unwrap_or(1.3),
            words,
            lines,
        }
    }

    fn begins_block(&self, index: usize) -> bool {
        let ((page_above, above), (page, line)) = (self.lines[index - 1], self.lines[index]);
        let size = above.size;
        let first_word = line.text.split(' ').next().unwrap_or_default();
        let is_closed = ends_sentence(&above.text);
        let runs_on =
            !is_closed && line.text.starts_with(char::is_lowercase) && !is_label(first_word);
        let is_item = is_label(first_word) && (is_closed || !first_word.ends_with(['.', ')']));
        if (line.size / size - 1.0).abs() > 0.06 || above.has_cells || line.has_cells || is_item {
            return true;
        }
        let step = (above.height - line.height) / size;
        let is_new_column = page != page_above || step < 0.0;
        // A superscript widens the step a little, so an open sentence needs a wider one to end.
        let wide = match (is_closed || above.is_bold, runs_on) {
            (_, true) => 2.5,
            (true, _) => 1.2,
            (false, _) => 1.4,
        };
        let is_contents = above.text.contains(". . . . .") || above.text.contains(".....");
        if is_contents || (!is_new_column && step > wide * self.leading) {
            return true;
        }
        if runs_on {
            return false;
        }
        let near =
            &self.lines[index.saturating_sub(NEIGHBOURS)..self.lines.len().min(index + NEIGHBOURS)];
        let column = near
            .iter()
            .filter(|(_, l)| (l.start - above.start).abs() < 4.0 * size);
        let edge = column.fold(above.end, |edge, (_, line)| edge.max(line.end));
        let word_width =
            (line.end - line.start) * first_word.len() as f64 / line.text.len().max(1) as f64;
        // The next word would have fitted, so the line was ended on purpose.
        let is_short = above.end + 1.3 * word_width + 2.0 * size < edge;
        let is_indented = is_new_column || line.start > above.start + 0.7 * size;
        (is_closed && (is_indented || above.is_bold != line.is_bold))
            || (is_short
                && (is_closed || above.is_bold || above.end + 0.3 * (edge - above.start) < edge))
    }

    fn is_heading(&self, block: &[(u32, &Line)]) -> bool {
        let (Some((_, first)), Some((_, last))) = (block.first(), block.last()) else {
            return false;
        };
        let length: usize = block.iter().map(|(_, line)| line.text.len()).sum();
        let is_bold = block.iter().all(|(_, line)| line.is_bold) && !self.body_is_bold;
        let stands_out = first.size > 1.12 * self.body_size
            || (is_bold && first.size > 0.95 * self.body_size && !first.has_cells);
        stands_out
            && length <= 160
            && !first.text.starts_with('•')
            && first.text.contains(char::is_alphabetic)
            && !last.text.ends_with(['.', ',', ';'])
    }

    fn write(&self, block: &[(u32, &Line)], writer: &mut Writer) {
        if self.is_heading(block) {
            let words: Vec<&str> = block.iter().map(|(_, line)| line.text.as_str()).collect();
            writer.turn_to_page(block[0].0);
            return writer.heading(&words.join(" "));
        }
        for (index, (page, line)) in block.iter().enumerate() {
            writer.turn_to_page(*page);
            let next = block.get(index + 1).map(|(_, next)| next.text.as_str());
            let stem = line.text.strip_suffix(['-', '‐', '\u{AD}']);
            match stem
                .filter(|stem| stem.ends_with(char::is_alphanumeric))
                .zip(next)
            {
                Some((stem, next)) if self.is_one_word(stem, next) => writer.words(stem),
                Some(_) => writer.words(&line.text),
                None => {
                    writer.words(&line.text);
                    writer.words(" ");
                }
            }
        }
        writer.end_block();
    }

    /// Whether the hyphen at the end of a line is there only because the line ends.
    fn is_one_word(&self, before: &str, after: &str) -> bool {
        const ALWAYS_HYPHENATED: [&str; 8] = [
            "well", "self", "half", "long", "high", "low", "two", "three",
        ];
        let is_gap = |c: char| !c.is_alphabetic();
        let head = before
            .rsplit(is_gap)
            .next()
            .unwrap_or_default()
            .to_lowercase();
        let tail = after.split(is_gap).next().unwrap_or_default();
        if head.len() < 2 || !tail.starts_with(char::is_lowercase) {
            return false;
        }
        let occurs = |word: &str| self.words.contains(word);
        let is_compound = occurs(&format!("{head}-{tail}"))
            || (occurs(&head) && occurs(tail))
            || (ALWAYS_HYPHENATED.contains(&head.as_str()) && tail.len() > 3);
        occurs(&format!("{head}{tail}")) || !is_compound
    }
}
