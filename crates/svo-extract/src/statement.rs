//! A triple while it is still made of words, and the step that writes it out.

use kelm_parse::Dep;

use crate::noun::{self, Noun, Reach};
use crate::stance::Stance;
use crate::word::Word;
use crate::wording::{Wording, write};
use crate::{
    Argument, Construction, Modality, Qualifier, Relation, Spans, Triple, confidence, lexicon,
    list, qualifier, relation,
};

pub(crate) struct Statement<'t> {
    pub subject: Noun<'t>,
    pub relation: Wording<'t>,
    pub object: Noun<'t>,
    /// Complements of the clause that are in neither the relation nor the object.
    pub left_over: Wording<'t>,
    /// Phrases from outside the clause that limit it.
    pub frames: Vec<Wording<'t>>,
    /// The word whose stance it takes.
    pub anchor: Word<'t>,
    pub construction: Construction,
    pub confidence: f32,
}

impl<'t> Statement<'t> {
    /// A statement with nothing to qualify it.
    pub fn new(
        subject: Noun<'t>,
        relation: Wording<'t>,
        object: Noun<'t>,
        anchor: Word<'t>,
    ) -> Self {
        Self {
            subject,
            relation,
            object,
            left_over: Wording::new(),
            frames: Vec::new(),
            anchor,
            construction: Construction::Main,
            confidence: 1.0,
        }
    }

    /// Writes it out, unless its confidence comes out below `floor`. The object's own limiting
    /// modifiers become qualifiers when `spans` says that it is to be read compact.
    pub fn finish(self, stance: Stance<'t>, spans: Spans, floor: f32) -> Option<Triple> {
        if self.confidence < floor {
            return None;
        }
        let subject = self.subject.words(Reach::Restrictive);
        let object = self.object.words(Reach::Tight);
        let confidence = self.confidence * confidence::of_wording(&self, &subject, &object);
        if confidence < floor || subject.is_empty() || object.is_empty() {
            return None;
        }
        let normalised = relation::normalise(&self.relation);
        let mut rest = self.left_over.clone();
        if spans == Spans::Compact && !noun::is_clause(self.object.head) {
            let tails = qualifier::left_over(object.iter().copied(), &object);
            rest.extend(
                tails.into_iter().filter(|&tail| {
                    tail.first().index < self.object.end && qualifier::limits(tail)
                }),
            );
        }
        // What follows the object reads on from it; what was fronted comes last.
        rest.sort_by_key(|word| (word.index < self.object.head.index, word.index));
        rest.dedup();
        let reach = if spans == Spans::Full {
            Reach::All
        } else {
            Reach::Tight
        };
        let qualifier = |words: &[Word<'_>], essential| Qualifier {
            phrase: write(words, Spans::Full),
            essential,
        };
        let own = rest
            .iter()
            .map(|&word| qualifier(&noun::qualifier_words(word, reach), qualifier::limits(word)));
        let frames = self.frames.iter().map(|frame| qualifier(frame, true));
        let is_hedged_outside = rest
            .iter()
            .any(|word| word.dep() == Dep::Advmod && lexicon::is_hedge(word.lower()));
        let negated = normalised.negated || is_negative(self.subject) || is_negative(self.object);
        let modality = Modality {
            negated,
            hedged: stance.hedged
                || normalised.hedged
                || is_hedged_outside
                || (!negated && self.is_alternative())
                || self
                    .object
                    .head
                    .dependents()
                    .any(|word| word.dep() == Dep::Advmod && lexicon::is_hedge(word.lower())),
            conditional: stance.conditional,
            reported: stance.reported || normalised.reported,
            source: stance.source.map(|source| {
                write(
                    &Noun::whole_list(source).words(Reach::Tight),
                    Spans::Compact,
                )
            }),
        };
        Some(Triple {
            sentence: self.anchor.tree.sentence.clone(),
            subject: argument(self.subject, &subject),
            relation: Relation {
                surface: write(&self.relation, Spans::Compact),
                normalised: normalised.text,
            },
            object: argument(self.object, &object),
            qualifiers: own.chain(frames).collect(),
            confidence: (confidence * 1000.0).round() / 1000.0,
            modality,
            construction: self.construction,
        })
    }

    /// Whether its verb is one side of an "or", of which the text says only that one holds.
    fn is_alternative(&self) -> bool {
        self.anchor.is_verb()
            && list::conjunction(self.anchor).is_some_and(|word| word.lower() == "or")
    }
}

fn argument(noun: Noun<'_>, compact: &[Word<'_>]) -> Argument {
    Argument {
        head: noun.key_word().node().token,
        kind: noun.kind(),
        compact: write(compact, Spans::Compact),
        full: write(&noun.words(Reach::All), Spans::Full),
    }
}

/// "no moons", "none of them", "neither Mars nor Venus", "but not Venus"
fn is_negative(noun: Noun<'_>) -> bool {
    let head = noun.head;
    let is_bound = |word: Word<'_>| {
        word.next()
            .is_some_and(|next| next.is(&["more", "less", "fewer", "later"]))
    };
    let denies = |word: Word<'_>| {
        (lexicon::is_negative(word.lower()) || word.is_denial())
            && !is_bound(word)
            && !word.follows_head()
    };
    let is_shared = |word: Word<'_>| {
        word.lower() == "neither"
            || (word.lower() == "no" && !head.has(Dep::Det) && !list::is_correction(head))
    };
    !noun::is_clause(head)
        && ((lexicon::is_negative(head.lower()) && !head.is_name())
            || head.dependents().any(denies)
            || (head.dep() == Dep::Conj && head.list_head().dependents().any(is_shared)))
}
