//! Two names, word by word.

use super::Knowledge;
use super::lexicon::{Phrase, WordId};
use super::opposites::{are_opposite, is_negation};

/// Below this likeness, a word has no counterpart.
const COUNTERPART: f32 = 0.5;

/// How two names agree. Shares are of the words' weights.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Overlap {
    /// The share of both names that has a counterpart.
    pub shared: f32,
    /// The same, when words that are optional or implied by the other's context count for less.
    pub explained: f32,
    /// For each name, the share that has a counterpart or is so excused.
    pub covered: [f32; 2],
    /// How alike the head words are.
    pub heads: f32,
    /// Two words that exclude each other, or a negation twice.
    pub opposites: Option<[WordId; 2]>,
    /// One name is the other with a word such as "left" or "2" added, for which there is no excuse.
    pub adds_a_selector: bool,
    /// The number of words without a counterpart, each less its excuse.
    pub left_over: f32,
}

impl Overlap {
    /// That of a name with itself.
    pub const WHOLE: Self = Self {
        shared: 1.0,
        explained: 1.0,
        covered: [1.0; 2],
        heads: 1.0,
        opposites: None,
        adds_a_selector: false,
        left_over: 0.0,
    };
}

impl Knowledge<'_> {
    /// `contexts` holds the sorted words that each entity's other names and ancestors imply.
    pub fn overlap(&self, names: [&Phrase; 2], contexts: [&[WordId]; 2]) -> Overlap {
        let matched = self.counterparts(names);
        let (mut found, mut whole, mut demanded) = ([0.0; 2], [0.0; 2], [0.0; 2]);
        let mut overlap = Overlap::default();
        let mut heads = [0.0; 2];
        for side in 0..2 {
            for (&id, &likeness) in names[side].words.iter().zip(&matched[side]) {
                let word = &self.lexicon[id];
                let mut excuse = 0.0;
                if likeness < 1.0 {
                    let is_implied = |word| contexts[1 - side].binary_search(&word).is_ok();
                    let variants = self
                        .likeness
                        .like(id)
                        .iter()
                        .filter(|other| other.1 > 0.6 && is_implied(other.0));
                    let implied =
                        variants.fold(f32::from(is_implied(id)), |best, other| other.1.max(best));
                    excuse = 1.0 - (1.0 - 0.8 * implied) * (1.0 - self.thesaurus.optionality(id));
                }
                found[side] += word.weight * likeness;
                whole[side] += word.weight;
                demanded[side] += word.weight * (likeness + (1.0 - likeness) * (1.0 - excuse));
                if id == names[side].head {
                    heads[side] = likeness + (1.0 - likeness) * excuse;
                }
                if likeness < COUNTERPART {
                    overlap.left_over += 1.0 - excuse;
                    overlap.adds_a_selector |= word.is_selector
                        && excuse < 0.5
                        && matched[1 - side].iter().all(|&other| other >= COUNTERPART);
                    let lone = names[1 - side]
                        .words
                        .iter()
                        .zip(&matched[1 - side])
                        .filter(|other| *other.1 < 1.0);
                    let opposite = lone.map(|other| *other.0).find(|&other| {
                        side == 0 && are_opposite(&word.form, &self.lexicon[other].form)
                    });
                    let opposite = opposite.or(is_negation(&word.form).then_some(id));
                    overlap.opposites = overlap.opposites.or(opposite.map(|other| [id, other]));
                }
            }
        }
        let total = found[0] + found[1];
        overlap.shared = total / (whole[0] + whole[1]);
        overlap.explained = total / (demanded[0] + demanded[1]);
        overlap.covered = [0, 1].map(|side| found[side] / demanded[side]);
        overlap.heads = heads[0].min(heads[1]);
        overlap
    }

    /// For each word of each name, how like it its counterpart is. A word has one at most.
    pub fn counterparts(&self, names: [&Phrase; 2]) -> [Vec<f32>; 2] {
        let mut matched = names.map(|name| vec![0.0; name.words.len()]);
        let mut pairs = Vec::new();
        for (i, &a) in names[0].words.iter().enumerate() {
            let likeness = names[1].words.iter().map(|&b| self.likeness.of(a, b));
            pairs.extend(
                likeness
                    .enumerate()
                    .filter(|pair| pair.1 > 0.0)
                    .map(|(j, likeness)| (likeness, i, j)),
            );
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (likeness, i, j) in pairs {
            if matched[0][i] == 0.0 && matched[1][j] == 0.0 {
                (matched[0][i], matched[1][j]) = (likeness, likeness);
            }
        }
        for side in 0..2 {
            self.match_runs(names, side, &mut matched);
        }
        matched
    }

    /// Matches a word of one side with a run of words that it joins or abbreviates.
    fn match_runs(&self, names: [&Phrase; 2], side: usize, matched: &mut [Vec<f32>; 2]) {
        let others = &names[1 - side].words;
        for (at, &word) in names[side].words.iter().enumerate() {
            let form = self.lexicon[word].form.as_str();
            for start in 0..others.len().saturating_sub(1) {
                if matched[side][at] >= 0.9 {
                    break;
                }
                let [first, second] =
                    [start, start + 1].map(|at| self.lexicon[others[at]].form.as_str());
                let initials = others[start..]
                    .iter()
                    .filter_map(|&other| self.lexicon[other].form.bytes().next());
                let (length, likeness) = if form.strip_prefix(first) == Some(second)
                    && !first.ends_with(char::is_numeric)
                {
                    (2, 1.0)
                } else if form.len() > 1
                    && !self.lexicon[word].is_selector
                    && initials.take(form.len()).eq(form.bytes())
                {
                    (form.len(), 0.9)
                } else {
                    continue;
                };
                let run = &mut matched[1 - side][start..start + length];
                if run.iter().all(|&likeness| likeness < 1.0) {
                    run.fill(likeness);
                    matched[side][at] = likeness;
                }
            }
        }
    }
}
