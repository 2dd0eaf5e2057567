//! Reads a clause as several short facts, one for each thing its verb leads to.
//!
//! A walk starts at the verb and follows its complements. The words it passes become the relation
//! and each noun it reaches becomes an object: "gave | a talk", "gave a talk in | Oslo".

use kelm_parse::{Dep, Tag};
use smallvec::SmallVec;

use crate::clause::{self, Clause, MAX_FACTS};
use crate::noun::{self, Noun, Nouns, Reach};
use crate::statement::Statement;
use crate::word::Word;
use crate::wording::Wording;
use crate::{ArgumentKind, lexicon, list, preposition, qualifier, stance};

/// The longest relation, in words.
const MAX_RELATION: usize = 16;

/// The way from the verb to the place the walk has reached.
#[derive(Clone)]
struct Path<'t> {
    words: Wording<'t>,
    /// The verbs and adjectives passed, whose other complements qualify the fact.
    governors: SmallVec<Word<'t>, 4>,
    confidence: f32,
}

impl<'t> Path<'t> {
    fn then(&self, words: impl IntoIterator<Item = Word<'t>>, trust: f32) -> Self {
        let mut path = self.clone();
        path.words.extend(words);
        path.confidence *= trust;
        path
    }

    /// After "not A but B", B is not denied.
    fn toward(&self, member: Word<'t>) -> Self {
        let mut path = self.clone();
        if list::is_correction(member) {
            path.words.retain(|word| !word.is_denial());
        }
        path
    }
}

struct Walk<'t> {
    floor: f32,
    splits_lists: bool,
    ends: Vec<(Path<'t>, Noun<'t>)>,
    /// Steps that may still be taken.
    budget: usize,
}

/// The facts of a clause, leaving out the ways whose confidence falls below `floor`.
pub(crate) fn facts<'t>(clause: &Clause<'t>, floor: f32) -> Vec<Statement<'t>> {
    let walk = |splits_lists| {
        let mut walk = Walk {
            floor,
            splits_lists,
            ends: Vec::new(),
            budget: 4 * MAX_FACTS,
        };
        let start = Path {
            words: clause.verb_words(),
            governors: SmallVec::new(),
            confidence: clause.confidence,
        };
        walk.verb(start, clause.verb, clause.gap);
        walk
    };

    let mut done = walk(true);
    if done.budget == 0 || done.ends.len() > MAX_FACTS {
        done = walk(false);
    }
    let subjects = clause.subjects_for(done.ends.len());
    let mut statements = Vec::new();
    for (path, object) in done.ends {
        let mut used = path.words.clone();
        used.push(object.head);
        let left_over = qualifier::left_over(path.governors.iter().copied(), &used);
        statements.extend(subjects.iter().map(|&subject| Statement {
            confidence: path.confidence,
            ..clause.statement(subject, path.words.clone(), object, left_over.clone())
        }));
    }
    statements
}

impl<'t> Walk<'t> {
    fn goes_on(&mut self, path: &Path<'t>) -> bool {
        self.budget = self.budget.saturating_sub(1);
        self.budget > 0 && path.confidence >= self.floor && path.words.len() <= MAX_RELATION
    }

    fn members(&self, head: Word<'t>) -> Nouns<'t> {
        match self.splits_lists {
            true => list::distribute(head),
            false => [Noun::whole_list(head)].into(),
        }
    }

    fn end(&mut self, path: Path<'t>, object: Noun<'t>) {
        if self.goes_on(&path) {
            self.ends.push((path, object));
        }
    }

    /// Follows every complement of a verb whose words end `path`.
    fn verb(&mut self, mut path: Path<'t>, verb: Word<'t>, gap: Option<Noun<'t>>) {
        if !self.goes_on(&path) {
            return;
        }
        let holder = clause::complement_holder(verb);
        path.governors.push(verb);
        if holder != verb {
            path.governors.push(holder);
            path.confidence *= 0.75;
        }
        let complements: Wording<'t> = holder
            .dependents()
            .filter(|&word| {
                qualifier::qualifies(word) && !word.is_bracketed() && !path.words.contains(&word)
            })
            .collect();
        let (objects, others): (Wording<'t>, Wording<'t>) =
            complements.into_iter().partition(|&word| is_object(word));
        let stranded = holder.dependents().find(|word| {
            word.dep() == Dep::Prep
                && word.dependents().next().is_none()
                && !path.words.contains(word)
        });

        // Each stem is the verb with one of its objects, from which the other complements go on.
        let mut stems = Vec::new();
        if let Some((&last, earlier)) = objects.split_last() {
            for &object in earlier {
                path.words
                    .extend(Noun::whole_list(object).words(Reach::Tight));
            }
            for member in self.members(last) {
                let path = path.toward(member.head);
                self.object(&path, member, !others.is_empty());
                stems.extend((!others.is_empty()).then(|| stem(&path, member)));
            }
        } else if let Some(gap) = gap {
            let path = path.then(stranded, 1.0);
            self.end(path.clone(), gap);
            stems.push(stem(&path, gap));
        } else {
            stems.push(path.clone());
        }
        // Without an object, the first complement completes the verb: "moved to Leeds | in 1990".
        let first = others.iter().copied().find(|word| word.follows_head());
        let anchor =
            first.filter(|&first| objects.is_empty() && gap.is_none() && completes(holder, first));
        for &complement in &others {
            let is_first = objects.is_empty() && Some(complement) == first;
            for stem in &stems {
                let mut path = stem.clone();
                if let Some(anchor) =
                    anchor.filter(|&anchor| anchor != complement && complement.dep() != Dep::Agent)
                {
                    let trust = if anchor.dep() == Dep::Ccomp { 0.5 } else { 0.8 };
                    path = path.then(noun::qualifier_words(anchor, Reach::Tight), trust);
                } else if !is_first && complement.dep() != Dep::Agent && objects.is_empty() {
                    path.confidence *= 0.9;
                }
                self.complement(&path, complement, is_first);
            }
        }
    }

    fn complement(&mut self, path: &Path<'t>, word: Word<'t>, is_first: bool) {
        let is_afterthought = word.follows_head() && word.is_set_off();
        let trust = match (word.follows_head(), is_afterthought) {
            (true, false) => 1.0,
            (true, true) if qualifier::is_temporal(word) => 0.85,
            (true, true) => 0.6,
            (false, _) if qualifier::is_temporal(word) || lexicon::is_time(word) => 0.9,
            (false, _) if word.dependents().any(Word::is_wh) => 1.0,
            (false, _) => 0.62,
        };
        match word.dep() {
            Dep::Prep | Dep::Agent | Dep::Dative if word.lower() != "according" || is_first => {
                self.preposition(&path.then([], trust), word);
            }
            Dep::Advmod if word.has(Dep::Prep) => self.preposition(&path.then([], trust), word),
            Dep::Xcomp => {
                let is_adjunct =
                    word.tag() == Tag::VBG && !lexicon::takes_gerund(word.head().lemma());
                self.open_clause(
                    &path.then([], if is_adjunct { 0.68 * trust } else { trust }),
                    word,
                );
            }
            Dep::Advcl if word.is_infinitive() && word.subject().is_none() => {
                self.open_clause(&path.then([], 0.8 * trust), word);
            }
            Dep::Ccomp => self.closed_clause(path, word),
            Dep::Npadvmod if lexicon::is_time(word) || is_first => {
                self.end(path.then([], 0.68 * trust), Noun::new(word));
            }
            Dep::Advmod if is_first || word.has(Dep::Npadvmod) => {
                self.end(path.then([], 0.6 * trust), Noun::whole_list(word));
            }
            Dep::Advcl if is_first && !is_afterthought => {
                self.end(path.then([], 0.45), Noun::whole_list(word))
            }
            _ => {}
        }
    }

    /// "plans | to build a dam", "began | building a dam"
    fn open_clause(&mut self, path: &Path<'t>, first: Word<'t>) {
        for verb in first.members() {
            if !verb.is_verb()
                || (verb != first && (verb.tensed().is_some() || verb.subject().is_some()))
            {
                continue;
            }
            let words = clause::open_verb_group(verb);
            let before = self.ends.len();
            self.verb(
                path.then(words, if verb == first { 0.97 } else { 0.8 }),
                verb,
                None,
            );
            if self.ends.len() == before {
                // In "heard the work | performed", the path already holds the subject.
                let start = verb.subject().map_or(0, |subject| subject.last().index + 1);
                self.end(
                    path.then([], 0.7),
                    Noun {
                        start,
                        ..Noun::new(verb)
                    },
                );
            }
        }
    }

    /// "said | that it works", but "helped Smith | win the race"
    fn closed_clause(&mut self, path: &Path<'t>, verb: Word<'t>) {
        let is_small =
            verb.tensed().is_none() && stance::opener(verb).is_none() && verb.follows_head();
        match verb.subject().filter(|_| is_small) {
            Some(subject) => {
                let path = path.then(Noun::whole_list(subject).words(Reach::Phrases), 0.85);
                if verb.is_verb() {
                    self.open_clause(&path, verb);
                } else {
                    let start = subject.last().index + 1;
                    self.end(
                        path,
                        Noun {
                            start,
                            ..Noun::whole_list(verb)
                        },
                    );
                }
            }
            None => {
                let is_parallel = verb
                    .members()
                    .iter()
                    .all(|member| member.subject().is_some());
                match is_parallel {
                    true => verb
                        .members()
                        .into_iter()
                        .for_each(|member| self.end(path.then([], 0.8), Noun::new(member))),
                    false => self.end(path.then([], 0.8), Noun::whole_list(verb)),
                }
            }
        }
    }

    fn preposition(&mut self, path: &Path<'t>, first: Word<'t>) {
        for member in first.members() {
            let Some((words, object)) = preposition::split(member) else {
                continue;
            };
            let is_choice = list::conjunction(member).is_some_and(|word| word.lower() == "or");
            let path = path
                .toward(member)
                .then(words, if is_choice { 0.68 } else { 1.0 });
            if object.dep() != Dep::Pcomp || !object.is_verb() {
                for noun in self.members(object) {
                    self.object(&path.toward(noun.head), noun, false);
                }
            } else if object.subject().is_some() {
                self.end(path.then([], 0.45), Noun::whole_list(object));
            } else {
                self.open_clause(&path.then([], 0.9), object);
            }
        }
    }

    /// Ends a fact at a noun or adjective, then goes on through the phrases after it.
    fn object(&mut self, path: &Path<'t>, noun: Noun<'t>, has_more: bool) {
        if !self.goes_on(path) {
            return;
        }
        let head = noun.head;
        let tails: Wording<'t> = noun
            .tails()
            .into_iter()
            .filter(|tail| !tail.is_bracketed())
            .collect();
        let is_bound = |tail: &Word<'t>| {
            noun::is_restrictive(*tail) && matches!(tail.dep(), Dep::Prep | Dep::Agent | Dep::Xcomp)
        };
        let leads_on = tails.iter().any(is_bound);
        // "rich in iron", "in front of the house" and "took place in Rome" say nothing halfway.
        let is_bare = head.first() == head;
        let is_halfway = (leads_on
            && (noun.kind() == ArgumentKind::Property
                || (is_bare
                    && head.dep() == Dep::Pobj
                    && lexicon::is_preposition_noun(head.lower()))))
            || (is_bare && head.lower() == "order" && head.has(Dep::Acl))
            || ((leads_on || has_more)
                && is_bare
                && head.dep() == Dep::Dobj
                && head.is(&["place", "part", "rise", "advantage", "care", "birth"]));
        let before = self.ends.len();
        if !is_halfway {
            self.end(path.clone(), noun);
        }
        if noun::is_clause(head) || noun.is_whole_list {
            return;
        }
        for tail in tails {
            if !noun::is_restrictive(tail) && !noun::gives_examples(tail) {
                continue;
            }
            if noun::gives_examples(tail) {
                // "at places such as Rome" is "at Rome".
                let examples = tail
                    .child(&[Dep::Pobj])
                    .into_iter()
                    .flat_map(list::distribute);
                examples.for_each(|example| self.end(path.then([], 0.68), example));
                continue;
            }
            let trust = if is_halfway {
                1.0
            } else {
                tail_trust(path, noun, tail)
            };
            if path.confidence * trust < self.floor {
                continue;
            }
            let lead = noun.before(tail).words(Reach::Tight);
            let is_whole = lead.len() == noun.before(tail).words(Reach::Restrictive).len();

            let mut path = path.then(
                lead,
                if is_whole && tail.head() == head {
                    trust
                } else {
                    0.8 * trust
                },
            );
            path.governors.push(head);
            match tail.dep() {
                Dep::Prep | Dep::Agent => self.preposition(&path, tail),
                Dep::Xcomp | Dep::Acl | Dep::Relcl | Dep::Advcl if tail.subject().is_none() => {
                    self.open_clause(&path, tail)
                }
                _ => {}
            }
        }
        if is_halfway && !has_more && self.ends.len() == before {
            self.end(path.clone(), noun);
        }
    }
}

/// How well a fact reads when its relation runs on through a noun into the phrase after it.
fn tail_trust(path: &Path<'_>, noun: Noun<'_>, tail: Word<'_>) -> f32 {
    let head = noun.head;
    let is_role = matches!(head.list_head().dep(), Dep::Attr | Dep::Oprd)
        || path.words.last().is_some_and(|word| word.lower() == "as");
    let leads_to_name = tail
        .child(&[Dep::Pobj])
        .is_some_and(|object| object.is_name() || lexicon::is_quantity(object));
    let is_measure =
        lexicon::is_partitive(head.lower()) || !head.is_noun() || lexicon::is_time(head);
    match (tail.dep(), tail.lower()) {
        (Dep::Prep, "of") if is_measure => 0.3,
        (Dep::Prep, "of") if head.is_name() && !is_role => 0.3,
        (Dep::Prep, "of") if leads_to_name && (is_role || head.dep() == Dep::Dobj) => 0.8,
        (Dep::Prep, "of") => 0.55,
        (Dep::Prep, _) if leads_to_name => 0.8,
        (Dep::Prep, _) => 0.68,
        _ if tail.is_infinitive() => 0.62,
        _ => 0.5,
    }
}

/// The path through an object, for the complements that come after it.
fn stem<'t>(path: &Path<'t>, object: Noun<'t>) -> Path<'t> {
    let words = object.words(Reach::Tight);
    let drops_limit = object.words(Reach::Restrictive).len() > words.len();
    path.then(
        words,
        if drops_limit || is_split(object) {
            0.65
        } else {
            0.9
        },
    )
}

/// Whether a noun is one member taken out of a list.
fn is_split(noun: Noun<'_>) -> bool {
    !noun.is_whole_list && (noun.head.dep() == Dep::Conj || noun.head.has(Dep::Conj))
}

fn is_object(word: Word<'_>) -> bool {
    match word.dep() {
        Dep::Dobj | Dep::Attr | Dep::Acomp => true,
        Dep::Oprd => !word.is_infinitive(),
        Dep::Dative => !word.has(Dep::Pobj),
        _ => false,
    }
}

/// Whether a verb means something else without the complement that follows it.
fn completes(verb: Word<'_>, first: Word<'_>) -> bool {
    let is_setting =
        qualifier::is_temporal(first) || (verb.tag() == Tag::VBN && first.is(&["in", "at", "on"]));
    match first.dep() {
        _ if first.is_set_off() => false,
        Dep::Prep => verb.is_be() || !is_setting,
        Dep::Xcomp | Dep::Ccomp => true,
        Dep::Advmod if first.has(Dep::Prep) => true,
        _ => verb.is_be(),
    }
}
