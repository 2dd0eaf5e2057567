//! What the clauses around a statement do to it: report it, suppose it or make it conditional.

use kelm_parse::{Dep, Tag};

use crate::lexicon;
use crate::noun;
use crate::tree::Tree;
use crate::word::Word;

/// The marks that hold for everything said at one place in a sentence.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stance<'t> {
    pub hedged: bool,
    pub conditional: bool,
    pub reported: bool,
    pub source: Option<Word<'t>>,
    /// It is asked about, ordered or called false, and so not stated at all.
    pub is_unstated: bool,
}

/// The stance at each word of a tree.
pub(crate) fn stances<'t>(tree: &'t Tree<'t>) -> Vec<Stance<'t>> {
    let mut stances = vec![Stance::default(); tree.len];
    for word in tree.top_down() {
        let mut stance = stances[word.head().index];
        if word.is_root() {
            stance.is_unstated = is_question(tree, word) || is_command(word);
        }
        stance.enter(word);
        if word.is_verb() {
            stance.read_frames(word);
        }
        stances[word.index] = stance;
    }
    stances
}

impl<'t> Stance<'t> {
    /// Applies what the link from its head does to a word.
    fn enter(&mut self, word: Word<'t>) {
        let governor = word.head();
        if noun::is_description(word) {
            (self.hedged, self.conditional) = (false, false);
        }
        if !word.is_verb() {
            return;
        }
        let opener = opener(word);
        let opens_with = |words: &[&str]| opener.is_some_and(|opener| opener.is(words));
        match word.dep() {
            // "closer to its star than Mercury is to the Sun" leaves out what it compares.
            _ if opens_with(&["than"]) => self.is_unstated = true,
            Dep::Ccomp | Dep::Csubj | Dep::Pcomp | Dep::Acl if opens_with(&["whether", "if"]) => {
                self.is_unstated = true;
            }
            Dep::Ccomp if is_juxtaposed(word) => {
                *self = Self {
                    is_unstated: self.is_unstated && governor.subject().is_some(),
                    ..Self::default()
                };
            }
            Dep::Ccomp if !is_result(word) => self.embed(governor),
            Dep::Acl | Dep::Csubj | Dep::Csubjpass if opens_with(&["that"]) => self.embed(governor),
            Dep::Advcl if opens_with(&["whether", "lest"]) => self.is_unstated = true,
            Dep::Advcl if is_pretence(word) => self.hedged = true,
            Dep::Advcl if opens_with(&["before", "until"]) && !is_past(word) => {
                self.conditional = true
            }
            _ => self.conditional |= is_condition(word),
        }
    }

    /// Enters the "that" clause of a verb, adjective or noun.
    fn embed(&mut self, governor: Word<'t>) {
        let predicate = governor.child(&[Dep::Acomp]).filter(|_| governor.is_be());
        let lemma = predicate.unwrap_or(governor).lemma();
        let is_doubted = governor.is_denied()
            || governor
                .dependents()
                .any(|word| lexicon::is_hedge(word.lower()) || word.lower() == "no")
            || governor.subject().is_some_and(|subject| {
                subject.has_word(&["no"]) || lexicon::is_negative(subject.lower())
            });
        let supposes = lexicon::is_supposing(lemma);
        if lexicon::is_reporting(lemma) || supposes {
            self.reported = true;
            self.source = speaker(governor);
            self.hedged |= supposes || is_doubted;
        } else {
            // "The theory is that ..." is no more certain than "the theory that ...".
            let subject = governor
                .subject()
                .filter(|subject| subject.is_common_noun());
            let names_idea = lemma == "be"
                && subject.is_some_and(|noun| {
                    !matches!(
                        noun.lemma(),
                        "fact" | "result" | "reason" | "problem" | "difference"
                    )
                });
            self.hedged |= is_doubted || names_idea || !lexicon::is_factive(lemma);
        }
        let mut frame = [
            predicate,
            governor.subject(),
            governor.child(&[Dep::Attr]),
            Some(governor),
        ]
        .into_iter()
        .flatten();
        self.is_unstated |= frame.any(|word| lexicon::is_falsehood(word.lemma()));
        // Told to somebody as a fact, even inside an order: "note that ...".
        self.is_unstated &=
            !(governor.is_root() && matches!(lemma, "note" | "notice" | "recall" | "remember"));
    }

    /// Applies the conditions and attributions that hang on a verb.
    fn read_frames(&mut self, verb: Word<'t>) {
        for child in verb.dependents() {
            let is_comment = child.dep() == Dep::Parataxis
                || (child.dep() == Dep::Advcl && child.has_word(&["as"]));
            let supposes = lexicon::is_supposing(child.lemma());
            if child.lower() == "according"
                && (!child.follows_head() || child.is_set_off() || is_cited(child))
            {
                self.reported = true;
                self.source = child
                    .child(&[Dep::Prep])
                    .and_then(|to| to.child(&[Dep::Pobj]));
            } else if is_comment
                && child.subject().is_some()
                && !child.has(Dep::Dobj)
                && reports(child)
            {
                self.reported = true;
                self.hedged |= supposes;
                self.source = speaker(child);
            } else if is_condition(child) {
                self.conditional = true;
            }
        }
    }
}

/// The conjunction or question word that opens a clause.
pub(crate) fn opener(verb: Word<'_>) -> Option<Word<'_>> {
    let opens = |word: &Word<'_>| word.dep() == Dep::Mark || word.tag() == Tag::WRB;
    verb.dependents()
        .rfind(|word| !word.follows_head() && opens(word))
}

/// Whether a clause says under what condition another holds. A past "when" tells of an event.
pub(crate) fn is_condition(verb: Word<'_>) -> bool {
    if !matches!(verb.dep(), Dep::Advcl | Dep::Prep) {
        return false;
    }
    let is_inverted = verb.first().is(&["had", "were", "should"]) && verb.subject().is_some();
    let is_as_long_as = verb.head().is(&["long"]);
    let by_opener = opener(verb).is_some_and(|opener| {
        lexicon::is_condition(opener.lower())
            || (opener.is(&["when", "once"]) && !is_past(verb) && !is_past(verb.head()))
    });
    (by_opener && !is_pretence(verb))
        || is_inverted
        || is_as_long_as
        || (lexicon::is_condition(verb.lower()) && verb.has(Dep::Ccomp))
}

/// Whether "according to" leads to a named source, unlike that of "varies according to size".
fn is_cited(according: Word<'_>) -> bool {
    let source = according
        .child(&[Dep::Prep])
        .and_then(|to| to.child(&[Dep::Pobj]));
    source.is_some_and(|source| source.is_name() || lexicon::is_authority(source.lemma()))
}

fn is_pretence(verb: Word<'_>) -> bool {
    verb.has_word(&["as"]) && verb.has_word(&["if", "though"])
}

/// "so hot that it melts"
fn is_result(verb: Word<'_>) -> bool {
    let start = verb.first();
    let before = std::iter::successors(start.previous(), |word| word.previous());
    start.lower() == "that" && before.take(6).any(|word| word.is(&["so", "such"]))
}

pub(crate) fn is_past(verb: Word<'_>) -> bool {
    let tensed = verb.tensed().or_else(|| verb.list_head().tensed());
    tensed.is_some_and(|tensed| tensed.tag() == Tag::VBD)
}

/// Whether a verb passes on what somebody says or thinks.
pub(crate) fn reports(verb: Word<'_>) -> bool {
    lexicon::is_reporting(verb.lemma()) || lexicon::is_supposing(verb.lemma())
}

/// Whether a "complement" is really a main clause of its own, as before a semicolon.
pub(crate) fn is_juxtaposed(verb: Word<'_>) -> bool {
    let governor = verb.head();
    let reports = reports(governor);
    let has_content = governor.dependents().any(|word| {
        word.follows_head() && matches!(word.dep(), Dep::Dobj | Dep::Ccomp | Dep::Xcomp)
    });
    if verb.dep() != Dep::Ccomp || verb.first().lower() == "that" {
        false
    } else if verb.follows_head() {
        let is_listed = verb
            .first()
            .previous()
            .is_some_and(|before| before.tag() == Tag::CC);
        (is_listed && !reports)
            || verb
                .pause_before()
                .is_some_and(|pause| pause.text() == ";" || (pause.text() == ":" && !reports))
    } else {
        let is_passive = governor.has(Dep::Auxpass);
        !reports
            || is_passive
            || (has_content && governor.lemma() != "tell")
            || verb.last().until(governor).any(|word| word.text() == ";")
    }
}

fn speaker(verb: Word<'_>) -> Option<Word<'_>> {
    if verb.has(Dep::Auxpass) {
        return verb.child(&[Dep::Agent])?.child(&[Dep::Pobj]);
    }
    let mut verbs = std::iter::once(verb).chain(verb.ancestors().take(2));
    let subject = verbs.find_map(Word::subject)?;
    Some(noun::relative_clause(subject).map_or(subject, Word::head))
}

fn is_question(tree: &Tree<'_>, root: Word<'_>) -> bool {
    let mut ending = tree.words().rev().take_while(|word| word.is_punctuation());
    let is_quoted = root.has(Dep::Ccomp) && tree.words().next_back().is_some_and(Word::is_quote);
    ending.any(|mark| mark.text().contains('?')) && !is_quoted
}

fn is_command(root: Word<'_>) -> bool {
    let is_plain = root.tensed().is_none_or(|tensed| tensed.lower() == "do");
    root.tag() == Tag::VB && root.subject().is_none() && is_plain
}
