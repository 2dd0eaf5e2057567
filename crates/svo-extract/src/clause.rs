//! Finds the clauses of a sentence, and the subject and verb group of each.

use kelm_parse::{Dep, Tag};

use crate::noun::{self, Noun, Nouns};
use crate::statement::Statement;
use crate::tree::{Implied, Tree};
use crate::word::Word;
use crate::wording::{Wording, phrase_of};
use crate::{Construction, lexicon, list, qualifier, stance};

/// The most facts of one clause, beyond which lists that multiply each other are not split.
pub(crate) const MAX_FACTS: usize = 256;

#[derive(Clone)]
pub(crate) struct Clause<'t> {
    pub verb: Word<'t>,
    pub subjects: Nouns<'t>,
    /// The auxiliaries and negation that it shares with an earlier verb.
    pub shared: Wording<'t>,
    /// Phrases of other clauses that limit this one too, such as a condition before two verbs.
    pub frames: Vec<Wording<'t>>,
    /// The noun that a relative clause leaves a gap for: "the moon Hall found".
    pub gap: Option<Noun<'t>>,
    pub construction: Construction,
    /// How far the way its subject was found can be trusted.
    pub confidence: f32,
}

/// Every clause that has a subject, in text order.
pub(crate) fn clauses<'t>(tree: &'t Tree<'t>) -> Vec<Clause<'t>> {
    let mut found: Vec<Clause<'t>> = Vec::new();
    for verb in tree.top_down() {
        if verb.is_verb() && !verb.is_auxiliary() {
            let clause_at = |word: Word<'t>| found.iter().rfind(|clause| clause.verb == word);
            let clause = Clause::at(verb, clause_at);
            found.extend(clause);
        }
    }
    found.sort_by_key(|clause| clause.verb.index);
    found
}

impl<'t> Clause<'t> {
    fn new(
        verb: Word<'t>,
        subjects: Nouns<'t>,
        construction: Construction,
        confidence: f32,
    ) -> Self {
        Self {
            verb,
            subjects,
            shared: Wording::new(),
            frames: Vec::new(),
            gap: None,
            construction,
            confidence,
        }
    }

    fn at<'c>(verb: Word<'t>, clause_at: impl Fn(Word<'t>) -> Option<&'c Self>) -> Option<Self>
    where
        't: 'c,
    {
        let governor = verb.head();

        if let Some(subject) = verb.subject() {
            let mut clause = Self::with_subject(verb, subject, &clause_at);
            if verb.dep() == Dep::Conj {
                let conditions = governor
                    .dependents()
                    .filter(|&word| !word.follows_head() && stance::is_condition(word));
                clause
                    .frames
                    .extend(conditions.map(|word| noun::qualifier_words(word, noun::Reach::Tight)));
            }
            return Some(clause);
        }
        let is_participle =
            matches!(verb.tag(), Tag::VBG | Tag::VBN | Tag::VBD) && !verb.is_infinitive();
        match verb.dep() {
            Dep::Conj => {
                let mut above = verb.ancestors().take(4).filter(|word| word.is_verb());
                // A tensed verb cannot share the slot of an infinitive or a noun.
                let earlier = match verb.tensed() {
                    Some(_) => above.find_map(&clause_at)?,
                    None => clause_at(governor)?,
                };
                let mut clause = earlier.continued(verb);
                if earlier.verb != governor || list::conjunction(verb).is_none() {
                    clause.confidence *= 0.7;
                }
                Some(clause)
            }
            Dep::Acl | Dep::Relcl if is_participle || verb.tensed().is_some() => {
                let (subjects, confidence) = referents(verb, &clause_at);
                // After a comma, "-ing" may as well tell of the subject or the whole event.
                let is_loose =
                    verb.is_set_off() && (verb.tag() == Tag::VBG || governor.follows_head());
                let trust = if is_loose || verb.has(Dep::Mark) {
                    0.72
                } else {
                    0.9
                };
                Some(Self::new(
                    verb,
                    subjects,
                    Construction::Participle,
                    confidence * trust,
                ))
            }
            Dep::Advcl if is_participle => {
                let main = clause_at(governor)?;
                // After a comma, "-ing" often tells what the whole event does, not its subject.
                let confidence = match (verb.follows_head(), verb.tag()) {
                    (false, _) => 0.68,
                    (true, Tag::VBG) => 0.6,
                    (true, _) => 0.55,
                };
                Some(main.controlling(verb, confidence))
            }
            Dep::Pcomp
                if is_participle && governor.is(&["by", "after", "while", "upon", "since"]) =>
            {
                let main = clause_at(governor.head())
                    .filter(|main| !main.verb.has(Dep::Auxpass) || governor.lower() != "by")?;
                Some(main.controlling(verb, 0.55))
            }
            _ => None,
        }
    }

    fn with_subject<'c>(
        verb: Word<'t>,
        subject: Word<'t>,
        clause_at: &impl Fn(Word<'t>) -> Option<&'c Self>,
    ) -> Self
    where
        't: 'c,
    {
        let first = verb.list_head();
        let (construction, confidence) = match first.dep() {
            Dep::Root => (Construction::Main, 1.0),
            Dep::Ccomp if stance::is_juxtaposed(first) => (Construction::Main, 0.95),
            Dep::Relcl => (Construction::Relative, 0.95),
            _ if verb.tensed().is_none() && first.tensed().is_none() => {
                (Construction::Participle, 0.5)
            }
            Dep::Ccomp if !first.has(Dep::Mark) && !stance::reports(first.head()) => {
                (Construction::Subordinate, 0.68)
            }
            Dep::Ccomp | Dep::Advcl => (Construction::Subordinate, 0.9),
            _ => (Construction::Subordinate, 0.8),
        };
        let subjects = list::distribute(subject)
            .into_iter()
            .map(Noun::by_name)
            .collect();
        let mut clause = Self::new(verb, subjects, construction, confidence);
        if let Some(relative) = noun::relative_clause(subject) {
            let (subjects, trust) = referents(relative, clause_at);
            clause.subjects = subjects;
            clause.confidence *= trust;
        } else if verb.dep() == Dep::Relcl {
            clause.fill_gap();
        } else if verb.dependents().map(Word::first).any(|word| {
            word.index < verb.index && word.is_wh() && !word.is(&["when", "where", "whenever"])
        }) && first.dep() != Dep::Relcl
        {
            // "what the probe found", "how stars form"
            clause.confidence *= 0.3;
        }
        clause
    }

    /// Works out what part the described noun plays in a relative clause with its own subject.
    fn fill_gap(&mut self) {
        let verb = self.verb;
        let described = noun::described(verb);
        let opening = verb
            .first()
            .previous()
            .into_iter()
            .flat_map(|before| before.until(verb));
        let has_pronoun = opening
            .clone()
            .any(|word| noun::relative_clause(word) == Some(verb));
        // After "gaps in the belt", the parser has to guess which noun is meant.
        let link = described.head.head();
        let is_ambiguous =
            described.head.dep() == Dep::Pobj && link.previous().is_some_and(Word::is_common_noun);
        if noun::is_restrictive(verb) || is_ambiguous {
            self.confidence *= 0.7;
        }
        if stance::opener(verb).is_some_and(|opener| opener.is(&["where", "when"])) {
            let mut place: Wording<'t> = [verb.tree.implied(Implied::In)].into();
            place.extend(described.words(noun::Reach::Tight));
            self.frames.push(place);
        } else if !has_pronoun {
            let is_adverbial =
                lexicon::is_time(described.head) || described.head.is(&["way", "reason", "place"]);
            let is_full = verb
                .child(&[Dep::Dobj, Dep::Attr, Dep::Acomp, Dep::Auxpass, Dep::Ccomp])
                .is_some();
            if !is_adverbial && !is_full {
                self.gap = Some(described);
            }
        }
    }

    /// The clause of a later verb with the same subject: "was built in 1900 and sold in 1950".
    fn continued(&self, verb: Word<'t>) -> Self {
        let earlier = self.verb;
        let mut clause = Self {
            verb,
            shared: Wording::new(),
            gap: None,
            confidence: self.confidence
                * if earlier.dep() == Dep::Conj {
                    1.0
                } else {
                    0.92
                },
            ..self.clone()
        };
        let is_untensed =
            verb.tag() == earlier.tag() && !matches!(verb.tag(), Tag::VBD | Tag::VBZ | Tag::VBP);
        let is_passive_too = earlier.has(Dep::Auxpass)
            && (verb.tag() == Tag::VBN
                || verb.has(Dep::Agent)
                || (verb.tag() == Tag::VBD && earlier.has_word(&["be"])));
        let is_active = verb.tag() == Tag::VBN && verb.has(Dep::Dobj);
        let own = verb.dependents().find(|word| word.is_auxiliary());
        if (own.is_none() && (is_untensed || is_passive_too))
            || own.is_some_and(|own| own.lower() == "be")
        {
            let is_contrast = list::is_correction(verb);
            let shares = |word: &Word<'_>| match word.dep() {
                Dep::Auxpass => own.is_none() && !is_active,
                Dep::Aux => true,
                _ => word.is_denial() && !is_contrast,
            };
            clause.shared = self
                .shared
                .iter()
                .copied()
                .chain(earlier.dependents())
                .filter(shares)
                .collect();
        } else if list::conjunction(verb).is_some_and(|word| word.is(&["or", "nor"])) {
            clause.shared.extend(
                earlier
                    .dependents()
                    .filter(|word| word.is_denial() || word.lower() == "neither"),
            );
        }
        // "was cut and washed" may be passive twice; "are red and found" has lost a verb.
        let is_unclear = earlier.has(Dep::Auxpass)
            && verb.tag() == Tag::VBD
            && !verb.has(Dep::Dobj)
            && !stance::is_past(earlier);
        let lacks_tense = verb.tensed().is_none() && self.construction != Construction::Participle;
        if clause.shared.is_empty()
            && own.is_none()
            && (is_unclear || lacks_tense || (verb.has(Dep::Agent) && earlier.tensed().is_some()))
        {
            clause.confidence *= 0.7;
        }
        let subject = earlier.subject().map_or(0, |subject| subject.index);
        let fronted = earlier
            .dependents()
            .filter(|&word| word.index < subject && qualifier::limits(word));
        clause
            .frames
            .extend(fronted.map(|word| noun::qualifier_words(word, noun::Reach::Tight)));
        clause
    }

    /// The clause of a participle whose unspoken subject is this clause's.
    fn controlling(&self, verb: Word<'t>, confidence: f32) -> Self {
        Self::new(
            verb,
            self.subjects.clone(),
            Construction::Participle,
            self.confidence * confidence,
        )
    }

    /// Its subjects, or their list as a whole if that many objects would make too many facts.
    pub fn subjects_for(&self, objects: usize) -> Nouns<'t> {
        match self.subjects[..] {
            [first, _, ..] if self.subjects.len() * objects > MAX_FACTS => {
                [Noun::whole_list(first.head)].into()
            }
            _ => self.subjects.clone(),
        }
    }

    /// One of its statements.
    pub fn statement(
        &self,
        subject: Noun<'t>,
        relation: Wording<'t>,
        object: Noun<'t>,
        left_over: Wording<'t>,
    ) -> Statement<'t> {
        Statement {
            left_over,
            frames: self.frames.clone(),
            construction: self.construction,
            confidence: self.confidence,
            ..Statement::new(subject, relation, object, self.verb)
        }
    }

    /// The verb group, with the auxiliaries it shares.
    pub fn verb_words(&self) -> Wording<'t> {
        let mut words = self.shared.clone();
        words.extend(verb_group(self.verb));
        words
    }
}

/// What a relative clause or participle speaks of, and how safe that reading is on its own.
fn referents<'t: 'c, 'c>(
    modifier: Word<'t>,
    clause_at: &impl Fn(Word<'t>) -> Option<&'c Clause<'t>>,
) -> (Nouns<'t>, f32) {
    let described = noun::described(modifier);
    let noun = described.head;
    // "Io is a moon that ..." and "Io, a moon that ..." both speak of Io.
    let governor = noun.head();
    if noun.dep() == Dep::Attr
        && governor.is_be()
        && !governor.is_denied()
        && !governor.has(Dep::Expl)
        && noun.is_common_noun()
        && !(noun::is_singled_out(noun) && modifier.tensed().is_none())
        && let Some(main) = clause_at(governor)
    {
        // In "a bird of the family that includes eagles", the clause may describe the nearer noun.
        let has_rival = noun.until(modifier).any(Word::is_common_noun);
        let trust = if has_rival { 0.68 } else { 0.9 };
        return (main.subjects.clone(), trust * main.confidence);
    }
    if noun.dep() == Dep::Appos && governor.is_name() && noun.is_common_noun() && noun.has(Dep::Det)
    {
        return ([Noun::new(governor).before(noun)].into(), 0.9);
    }
    // "Stars that explode" does not say that stars explode.
    let narrows = noun::is_restrictive(modifier) && !described.key_word().is_name();
    // After "A of B", the parser has to guess which noun is meant.
    let is_ambiguous = noun.dep() == Dep::Pobj && governor.head().is_noun();
    let confidence = match (narrows || lexicon::is_quantity(noun), is_ambiguous) {
        (true, _) => 0.69,
        (false, true) => 0.72,
        (false, false) => 0.92,
    };
    let members = if described.is_whole_list {
        list::distribute(noun)
            .into_iter()
            .map(|member| member.before(modifier))
            .collect()
    } else {
        [described].into()
    };
    (members, confidence)
}

/// A verb with its auxiliaries, negation, particle and the adverbs among them.
pub(crate) fn verb_group(verb: Word<'_>) -> Wording<'_> {
    let start = verb.subject().filter(|subject| !subject.follows_head());
    let mut words: Wording<'_> = [verb].into();
    for child in verb.dependents().filter(|child| !child.is_bracketed()) {
        let is_inside = match child.follows_head() {
            false => {
                start.is_none_or(|subject| subject.index < child.index)
                    && !child.last().next().is_some_and(Word::is_pause)
            }
            true => {
                let is_next = verb
                    .until(child.first())
                    .all(|word| word.is_denial() || word.dep() == Dep::Prt);
                let has_more = verb.dependents().any(|later| {
                    later.index > child.index && is_complement(later) && !later.is_set_off()
                });
                is_next && has_more && child.last() == child
            }
        };
        let is_emphasis = child.is(&["only", "just", "merely"])
            && child.previous().is_some_and(|word| word.lower() == "not");
        let is_plain_adverb = child.dep() == Dep::Advmod
            && !child.is_wh()
            && !lexicon::is_connective(child.lower())
            && !is_emphasis;
        // The "to" of "is referred to as".
        let is_stranded = child.dep() == Dep::Prep
            && child.previous() == Some(verb)
            && child.dependents().next().is_none();
        if child.is_auxiliary() || child.dep() == Dep::Prt || is_stranded || child.is(&["neither"])
        {
            words.push(child);
        } else if child.is_denial() || (is_plain_adverb && is_inside) {
            words.extend(phrase_of(child, |_| true));
        }
    }
    words.sort_by_key(|word| word.index);
    words
}

/// The verb group of an infinitive or participle, with the "to" that its list shares.
pub(crate) fn open_verb_group(verb: Word<'_>) -> Wording<'_> {
    let to = verb
        .list_head()
        .dependents()
        .find(|word| word.tag() == Tag::TO && !verb.is_infinitive());
    to.into_iter().chain(verb_group(verb)).collect()
}

/// Whether a verb's dependent can be the object of a triple.
pub(crate) fn is_complement(word: Word<'_>) -> bool {
    use Dep::{Acomp, Agent, Attr, Ccomp, Dative, Dobj, Oprd, Prep, Xcomp};
    matches!(
        word.dep(),
        Dobj | Attr | Acomp | Oprd | Dative | Prep | Agent | Xcomp | Ccomp
    )
}

/// The verb whose complements a bare verb shares: "designed" in "designed and built the dam".
pub(crate) fn complement_holder(verb: Word<'_>) -> Word<'_> {
    let is_bare = !verb
        .dependents()
        .any(|word| word.follows_head() && is_complement(word));
    let partner = verb.child(&[Dep::Conj]).filter(|&next| {
        let is_adjacent = verb
            .until(next)
            .all(|word| word.is_punctuation() || word.dep() == Dep::Cc);
        // "slows and becomes turbulent" shares nothing.
        let takes_object = next.has(Dep::Dobj)
            || next.has(Dep::Conj)
            || (next.tag() == Tag::VBN && verb.tag() == Tag::VBN);
        is_bare && is_adjacent && next.is_verb() && takes_object
    });
    partner.map_or(verb, complement_holder)
}
