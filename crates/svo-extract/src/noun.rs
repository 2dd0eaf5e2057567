//! Noun phrases: which modifiers belong to a thing's name, which pick it out and which only
//! describe it.

use kelm_parse::{Dep, Tag};
use smallvec::SmallVec;

use crate::tree::Implied;
use crate::word::Word;
use crate::wording::{Wording, phrase_of};
use crate::{ArgumentKind, lexicon};

/// How many of the modifiers after a noun a wording takes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// None: "a moon".
    Bare,
    /// Of-phrases, and whatever "the" or a superlative needs: "a moon of Mars".
    Tight,
    /// Every restrictive prepositional phrase: "a moon of Mars in a low orbit".
    Phrases,
    /// Restrictive clauses too: "a moon of Mars that rises in the west".
    Restrictive,
    /// Descriptions and asides too.
    All,
}

/// A noun phrase, or a phrase of another kind in a noun's place.
#[derive(Clone, Copy)]
pub(crate) struct Noun<'t> {
    pub head: Word<'t>,
    /// It takes in the later members of its list.
    pub is_whole_list: bool,
    /// The one adjective chosen from a list: "inner" from "inner and outer planets".
    pub adjective: Option<Word<'t>>,
    /// Modifiers before this word are left out, as an owner is from what it owns.
    pub start: usize,
    /// Modifiers from this word on are left out, as when the noun is their subject.
    pub end: usize,
}

pub(crate) type Nouns<'t> = SmallVec<Noun<'t>, 2>;

impl<'t> Noun<'t> {
    pub fn new(head: Word<'t>) -> Self {
        Self {
            head,
            is_whole_list: false,
            adjective: None,
            start: 0,
            end: usize::MAX,
        }
    }

    pub fn whole_list(head: Word<'t>) -> Self {
        Self {
            is_whole_list: true,
            ..Self::new(head)
        }
    }

    /// The noun as it stands before one of its own modifiers.
    pub fn before(self, modifier: Word<'t>) -> Self {
        Self {
            end: modifier.first().index.max(self.head.index + 1),
            ..self
        }
    }

    /// The name that commas add to a description: "Titan" for "its largest moon, Titan,".
    pub fn by_name(self) -> Self {
        let head = self.head;
        let is_described = head.tag() == Tag::NN
            && (head.has_word(&["the"]) || head.has(Dep::Poss))
            && !head.has(Dep::Conj);
        let is_name = |name: &Word<'_>| {
            name.is_name()
                && !name.has(Dep::Conj)
                && name.pause_before().is_some_and(|pause| pause.text() == ",")
        };
        let name = head.child(&[Dep::Appos]).filter(is_name);
        name.filter(|_| is_described && self.adjective.is_none())
            .map_or(self, Self::new)
    }

    /// The word that says best which thing is meant: "Ceres" in "the dwarf planet Ceres".
    pub fn key_word(self) -> Word<'t> {
        let mut names = self
            .head
            .dependents()
            .filter(|child| child.index < self.end);
        let name = names.find(|&child| is_close_name(child));
        name.filter(|_| self.head.is_common_noun())
            .unwrap_or(self.head)
    }

    pub fn kind(self) -> ArgumentKind {
        let head = self.key_word();
        let is_pro_form = lexicon::is_pro_form(head.lower()) && !head.has_word(&["of"]);
        match head.tag() {
            Tag::PRP | Tag::PRPS | Tag::EX => ArgumentKind::Pronoun,
            _ if !head.is_name() && (is_pro_form || head.is_wh()) => ArgumentKind::Pronoun,
            _ if is_clause(head) => ArgumentKind::Clause,
            _ if lexicon::is_quantity(head) => ArgumentKind::Quantity,
            _ if is_property(head) => ArgumentKind::Property,
            _ => ArgumentKind::Noun,
        }
    }

    /// The phrases and clauses after the noun, with those it shares with the rest of its list.
    pub fn tails(self) -> Wording<'t> {
        let head = self.head;
        let mut tails: Wording<'t> = head.dependents().filter(|&child| is_tail(child)).collect();
        let is_listed = head.dep() == Dep::Conj || head.has(Dep::Conj);
        if is_listed && tails.is_empty() && !self.is_whole_list && head.is_common_noun() {
            // "the size and shape of the orbit", but not "fever and loss of weight"
            let members = head.list_head().members();
            let last = members[members.len() - 1];
            let is_shared = |tail: &Word<'_>| {
                let hangs_on_last = tail.head() == last;
                let has_own_start = last.first() != last
                    || !(members[0].has(Dep::Det) || members[0].has(Dep::Poss))
                    || (members.len() == 2 && head.until(last).any(Word::is_pause));
                is_tail(*tail)
                    && tail.index > last.index
                    && !tail.is_set_off()
                    && (!hangs_on_last || (tail.lower() == "of" && !has_own_start))
            };
            tails.extend(
                members
                    .iter()
                    .flat_map(|member| member.dependents())
                    .filter(is_shared),
            );
        }
        tails.retain(|tail| tail.first().index < self.end);
        tails
    }

    pub fn words(self, reach: Reach) -> Wording<'t> {
        let mut words = Wording::new();
        self.gather(reach, &mut words);
        words.sort_by_key(|word| word.index);
        words.dedup();
        replace_relatives(words)
    }

    fn gather(self, reach: Reach, words: &mut Wording<'t>) {
        let head = self.head;
        let keep = |word: Word<'t>| reach == Reach::All || !word.is_bracketed();
        if is_clause(head) && self.start == 0 {
            let keep = |word: Word<'t>| {
                let is_other_member = word.head() == head && is_list_part(word);
                keep(word) && (self.is_whole_list || !is_other_member)
            };
            return head.gather(words, &keep);
        }
        words.push(head);
        for child in head
            .dependents()
            .filter(|&child| keep(child) && !is_tail(child))
        {
            match child.dep() {
                Dep::Conj if self.is_whole_list => Self::whole_list(child).gather(reach, words),
                _ if is_list_part(child) && !self.is_whole_list => {}
                _ if !(self.start..self.end).contains(&child.index) => {}
                Dep::Case if head.dep() == Dep::Poss => {}
                _ => match self.adjective.filter(|chosen| chosen.list_head() == child) {
                    Some(chosen) => chosen.gather(words, &|word| !is_list_part(word)),
                    None => child.gather(words, &|word| {
                        keep(word) && (reach == Reach::All || !is_description(word))
                    }),
                },
            }
        }
        if head.dep() == Dep::Conj && !self.is_whole_list && !head.has(Dep::Det) {
            // "no moons or rings", "its moons and rings"
            let shared = head.list_head().dependents().filter(|child| {
                let is_owner = child.dep() == Dep::Poss && head.first() == head;
                child.is(&["no", "any"]) || (is_owner && head.is_common_noun())
            });
            shared.for_each(|child| child.gather(words, &keep));
        }
        let reach = match reach {
            Reach::Tight if is_singled_out(head) => Reach::Restrictive,
            Reach::Tight
                if head.is_common_noun() && (head.has_word(&["the"]) || head.has(Dep::Poss)) =>
            {
                Reach::Phrases
            }
            reach => reach,
        };
        for tail in self
            .tails()
            .into_iter()
            .filter(|&tail| keep(tail) && takes(reach, tail))
        {
            match tail.child(&[Dep::Pobj]) {
                Some(object) if reach != Reach::All && tail.dep() == Dep::Prep => {
                    tail.gather(words, &|word| word != object && keep(word));
                    Self::whole_list(object).gather(reach, words);
                }
                _ => tail.gather(words, &|word| {
                    keep(word) && (reach == Reach::All || !is_description(word))
                }),
            }
        }
    }
}

fn takes(reach: Reach, tail: Word<'_>) -> bool {
    match reach {
        Reach::Bare => false,
        Reach::Tight => tail.is(&["of", "per", "than"]) && is_restrictive(tail),
        Reach::Phrases => tail.dep() == Dep::Prep && is_restrictive(tail),
        Reach::Restrictive => is_restrictive(tail),
        Reach::All => true,
    }
}

/// Whether a word heads a clause, and is not a verb form used as a noun or adjective.
pub(crate) fn is_clause(head: Word<'_>) -> bool {
    if !head.is_verb() {
        return head.subject().is_some();
    }
    let is_nominal = head.has(Dep::Det) || head.has(Dep::Poss) || head.has(Dep::Amod);
    let is_bare = head
        .dependents()
        .all(|child| is_list_part(child) || child.dep() == Dep::Compound);
    head.subject().is_some() || (!is_nominal && !is_bare && !is_property(head))
}

fn is_property(head: Word<'_>) -> bool {
    let is_nominal = head.has(Dep::Det) || matches!(head.dep(), Dep::Nsubj | Dep::Nsubjpass);
    head.list_head().dep() == Dep::Acomp
        || ((head.is_adjective() || head.is_adverb()) && !is_nominal)
}

pub(crate) fn is_list_part(word: Word<'_>) -> bool {
    matches!(word.dep(), Dep::Conj | Dep::Cc | Dep::Preconj)
}

/// Whether a noun's dependent is a phrase or clause after it, and not a part of its name.
fn is_tail(child: Word<'_>) -> bool {
    child.follows_head()
        && match child.dep() {
            Dep::Conj | Dep::Cc | Dep::Case => false,
            Dep::Appos | Dep::Nummod | Dep::Npadvmod | Dep::Nmod => {
                child.is_set_off() && !continues_name(child)
            }
            Dep::Advmod | Dep::Amod | Dep::Det | Dep::Quantmod | Dep::Compound => {
                child.is_set_off() || child.last() != child
            }
            _ => true,
        }
}

/// Whether a word after a comma completes a date or an address: "May 5, 1900", "Austin, Texas".
pub(crate) fn continues_name(word: Word<'_>) -> bool {
    let head = word.head();
    let after_comma = word.pause_before().is_some_and(|pause| pause.text() == ",");
    let is_date = word.tag() == Tag::CD && lexicon::is_time(word) && lexicon::is_time(head);
    let is_plain_name = |name: Word<'_>| {
        name.is_name()
            && name
                .dependents()
                .all(|part| matches!(part.dep(), Dep::Compound | Dep::Appos))
    };
    let is_suffix = word.is(&["inc.", "inc", "ltd.", "jr.", "sr."]);
    let is_address =
        is_plain_name(word) && head.is_name() && head.dep() != Dep::Nsubj && !head.has(Dep::Poss);
    after_comma && !word.is_bracketed() && (is_date || is_address || is_suffix)
}

/// Whether it is the name in "the planet Mars".
pub(crate) fn is_close_name(word: Word<'_>) -> bool {
    word.dep() == Dep::Appos && word.is_name() && !word.is_set_off()
}

/// Whether a modifier narrows down which things its noun means.
pub(crate) fn is_restrictive(tail: Word<'_>) -> bool {
    !tail.is_set_off() && !gives_examples(tail) && tail.dep() != Dep::Appos
}

/// Whether it is the preposition of "such as Mars" or "including Mars".
pub(crate) fn gives_examples(word: Word<'_>) -> bool {
    let is_such_as =
        word.lower() == "as" && (word.has_word(&["such"]) || word.head().has_word(&["such"]));
    word.dep() == Dep::Prep && (is_such_as || word.lower() == "including")
}

/// Whether it heads a clause or apposition that only adds to what is known of a noun.
pub(crate) fn is_description(word: Word<'_>) -> bool {
    matches!(word.dep(), Dep::Relcl | Dep::Acl | Dep::Appos)
        && word.is_set_off()
        && !continues_name(word)
}

/// Whether "largest", "first" or their kind makes the noun false without its group.
pub(crate) fn is_singled_out(head: Word<'_>) -> bool {
    let selects = |word: Word<'_>| word.tag() == Tag::JJS || lexicon::is_selective(word.lower());
    let mut modifiers = head.dependents().filter(|child| !child.follows_head());
    selects(head) || modifiers.any(|child| selects(child) || child.has_word(&["most", "least"]))
}

/// The relative clause that a word such as "which" or "whose" opens.
pub(crate) fn relative_clause(word: Word<'_>) -> Option<Word<'_>> {
    let is_relative =
        word.is(&["which", "who", "whom", "whose", "that"]) && word.dep() != Dep::Mark;
    if !is_relative || word.dep() == Dep::Det {
        return None;
    }
    let clause = word
        .ancestors()
        .take(6)
        .find(|above| above.list_head().dep() == Dep::Relcl)?;
    let opening_ends = clause
        .subject()
        .map_or(clause.index, |subject| subject.last().index + 1);
    (word.index < opening_ends.min(clause.index)).then(|| clause.list_head())
}

/// The noun that a relative clause or participle describes, as it stands before it.
pub(crate) fn described(modifier: Word<'_>) -> Noun<'_> {
    let noun = modifier.head();
    let is_over_list = noun
        .child(&[Dep::Conj])
        .is_some_and(|member| member.index < modifier.index);
    let noun = if is_over_list {
        Noun::whole_list(noun)
    } else {
        Noun::new(noun)
    };
    noun.before(modifier)
}

/// Puts its noun in the place of each relative pronoun whose clause is not itself in the phrase.
pub(crate) fn replace_relatives(words: Wording<'_>) -> Wording<'_> {
    let mut replaced = Wording::new();
    for &word in &words {
        match relative_clause(word).filter(|clause| !words.contains(clause)) {
            Some(clause) if !clause.head().is_wh() && clause.head().lower() != "that" => {
                replaced.extend(described(clause).words(Reach::Tight));
                if word.lower() == "whose" {
                    replaced.push(word.tree.implied(Implied::Possessive));
                }
            }
            _ => replaced.push(word),
        }
    }
    replaced
}

/// The words of a complement that qualifies a fact.
pub(crate) fn qualifier_words(head: Word<'_>, reach: Reach) -> Wording<'_> {
    let keep =
        |word: Word<'_>| reach == Reach::All || !(word.is_bracketed() || is_description(word));
    let mut words = phrase_of(head, keep);
    if words.last().is_some_and(|last| last.tag() == Tag::CC) {
        words.pop();
    }
    replace_relatives(words)
}
