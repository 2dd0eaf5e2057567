//! What "it", "she" and "the planet" refer to, where that is safe to say.
//!
//! Every rule would rather leave a word unresolved than guess between two candidates.

use kelm_parse::{Dep, Pos, Tag, Token};
use rustc_hash::FxHashMap;

use super::nouns::child;
use super::words::judges_a_clause;

/// How many sentences back a description may reach.
const DESCRIPTION_REACH: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    MainSubject,
    Subject,
    Object,
    /// After a preposition.
    Oblique,
    /// A predicate, an apposition or a modifier: it is not what the next pronoun means.
    Aside,
}

impl Role {
    pub fn of(head: Token<'_>) -> Self {
        match head.dep() {
            Dep::Nsubj | Dep::Nsubjpass if is_main_verb(head.head()) => Self::MainSubject,
            Dep::Nsubj | Dep::Nsubjpass => Self::Subject,
            Dep::Attr if child(head.head(), Dep::Expl).is_some() => Self::MainSubject,
            Dep::Dobj | Dep::Dative => Self::Object,
            Dep::Pobj | Dep::Poss | Dep::Conj => Self::Oblique,
            _ => Self::Aside,
        }
    }

    fn is_subject(self) -> bool {
        matches!(self, Self::MainSubject | Self::Subject)
    }
}

fn is_main_verb(verb: Token<'_>) -> bool {
    verb.is_root() || (verb.dep() == Dep::Conj && is_main_verb(verb.head()))
}

/// The pronoun that a thing takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gender {
    It,
    They,
    He,
    She,
    /// A person, and no pronoun has yet told more.
    Person,
    /// A name that could be a person's or a thing's.
    Unknown,
}

impl Gender {
    pub fn of_pronoun(word: &str) -> Option<Self> {
        match word {
            "it" | "its" => Some(Self::It),
            "they" | "them" | "their" => Some(Self::They),
            "he" | "him" | "his" => Some(Self::He),
            "she" | "her" => Some(Self::She),
            _ => None,
        }
    }

    pub fn is_personal(self) -> bool {
        matches!(self, Self::He | Self::She | Self::Person)
    }

    fn takes(self, pronoun: Self) -> bool {
        match self {
            Self::Person => pronoun.is_personal(),
            Self::Unknown => pronoun != Self::They,
            _ => self == pronoun,
        }
    }
}

/// Something that has been mentioned.
#[derive(Clone, Debug)]
pub(super) struct Referent {
    /// `None` if it is itself unresolved: it then only stands in the way of other candidates.
    pub term: Option<u32>,
    /// The words to put in place of a pronoun.
    pub text: String,
    /// For a common noun, its head in the singular, and its name with the head as written.
    pub noun: Option<(String, String)>,
    pub gender: Gender,
    pub role: Role,
    /// Its head's token in the passage.
    pub token: usize,
}

/// The document's subject.
pub(super) struct Topic {
    pub referent: Referent,
    /// A title that the text never uses, such as "Minutes", is not what "it" means.
    pub mentioned: bool,
}

#[derive(Default)]
pub(super) struct Discourse {
    pub topic: Option<Topic>,
    /// The nouns of the paragraph's last few sentences, and so far of the current one.
    sentences: Vec<Vec<Referent>>,
    is_first_sentence: bool,
    /// For a name, the noun phrases that say what it is: "dwarf planet".
    classes: FxHashMap<u32, Vec<String>>,
    /// For a head noun, how the document has used it of its subject: "the crust of Ceres".
    parts: FxHashMap<String, Referent>,
}

impl Discourse {
    pub fn start_paragraph(&mut self) {
        self.is_first_sentence = self.sentences.is_empty();
        self.sentences.clear();
    }

    pub fn start_sentence(&mut self) {
        if self.sentences.len() > DESCRIPTION_REACH {
            self.sentences.remove(0);
        }
        self.sentences.push(Vec::new());
    }

    /// Whether this is the document's first sentence.
    pub fn is_opening(&self) -> bool {
        self.is_first_sentence && self.sentences.len() == 1
    }

    pub fn is_topic(&self, term: Option<u32>) -> bool {
        self.topic
            .as_ref()
            .is_some_and(|topic| topic.referent.term == term)
    }

    pub fn add(&mut self, referent: Referent) {
        if let Some(topic) = self
            .topic
            .as_mut()
            .filter(|topic| topic.referent.term == referent.term && !topic.mentioned)
        {
            topic.mentioned = true;
            topic.referent.text.clone_from(&referent.text);
        }
        if let Some(current) = self.sentences.last_mut() {
            current.push(referent);
        }
    }

    /// Notes that the name `term` is a `class`, given as a key.
    pub fn add_class(&mut self, term: u32, class: String) {
        let classes = self.classes.entry(term).or_default();
        if !classes.contains(&class) && classes.len() < 16 {
            classes.push(class);
        }
    }

    /// Notes that the document's subject has a part or property with this head noun.
    pub fn add_part(&mut self, head: String, part: Referent) {
        self.parts.entry(head).or_insert(part);
    }

    fn back(&self, sentences: usize) -> &[Referent] {
        self.sentences
            .iter()
            .rev()
            .nth(sentences)
            .map_or(&[], Vec::as_slice)
    }

    fn active_topic(&self) -> Option<&Referent> {
        self.topic
            .as_ref()
            .filter(|topic| topic.mentioned || self.is_opening())
            .map(|topic| &topic.referent)
    }

    /// What a third-person pronoun refers to, among what came before it.
    pub fn pronoun(&self, token: Token<'_>) -> Option<&Referent> {
        // "Between them" are two things, which are no single term.
        let gender =
            Gender::of_pronoun(token.lower()).filter(|_| token.head().lower() != "between")?;
        let agrees = |referent: &&Referent| {
            // After "on leaving Oxford", "he" is not Oxford: a name of unknown kind must be a subject.
            let is_doubtful = gender.is_personal()
                && referent.gender == Gender::Unknown
                && !referent.role.is_subject();
            referent.gender.takes(gender) && referent.role != Role::Aside && !is_doubtful
        };
        // In "they took them to be stars", the subject of the infinitive is an object too.
        let is_raised = matches!(token.lower(), "them" | "him") && Role::of(token).is_subject();
        let own_subject =
            clause_subject(if is_raised { token.head() } else { token }).map(Token::index);
        let here = self.back(0);
        // "Ceres keeps its ice": a possessive goes with the subject of its own clause.
        if token.tag() == Tag::PRPS
            && let Some(subject) = here
                .iter()
                .filter(agrees)
                .find(|r| Some(r.token) == own_subject)
        {
            let owners = here
                .iter()
                .filter(agrees)
                .filter(|r| r.token > subject.token && r.term != subject.term);
            let is_rival = |r: &Referent| {
                let is_around = token.ancestors().any(|above| above.index() == r.token);
                (r.role == Role::Object && (subject.noun.is_some() || is_around))
                    || r.noun.is_none()
                    || token.head().dep() == Dep::Conj
            };
            return (!owners.clone().any(is_rival)).then_some(subject);
        }
        // "He lost it": an object is never the subject of its own clause.
        let is_object = is_raised || matches!(token.dep(), Dep::Dobj | Dep::Pobj | Dep::Dative);
        let barred = here
            .iter()
            .find(|r| is_object && Some(r.token) == own_subject);
        let is_free = |r: &&Referent| barred.is_none_or(|barred| barred.term != r.term);
        let near: Vec<_> = here.iter().filter(agrees).filter(is_free).collect();
        if near.iter().any(|r| r.role != Role::Oblique)
            || (!near.is_empty() && Role::of(token) != Role::MainSubject)
        {
            return self.choose(&near, gender, is_object);
        }
        if self.sentences.len() == 1 {
            return self
                .active_topic()
                .filter(|topic| {
                    topic.gender.takes(gender) && topic.noun.is_none() && near.is_empty()
                })
                .filter(is_free);
        }
        let before: Vec<_> = self.back(1).iter().filter(agrees).filter(is_free).collect();
        if before.is_empty() && gender.is_personal() {
            return self
                .active_topic()
                .filter(|topic| topic.gender == gender)
                .filter(is_free);
        }
        self.choose(&before, gender, is_object)
    }

    /// The only candidate, or else the subject if nothing rivals it.
    fn choose<'r>(
        &self,
        candidates: &[&'r Referent],
        gender: Gender,
        is_object: bool,
    ) -> Option<&'r Referent> {
        let first = *candidates.first()?;
        if candidates.iter().all(|r| r.term == first.term) {
            let is_prominent =
                candidates.iter().any(|r| r.role != Role::Oblique) || self.is_topic(first.term);
            return (is_prominent || first.gender.is_personal()).then_some(first);
        }
        let subject = *candidates
            .iter()
            .find(|r| r.role == Role::MainSubject)
            .or_else(|| candidates.iter().find(|r| r.role.is_subject()))?;
        let is_topic = self.is_topic(subject.term);
        let is_rival = |other: &&Referent| match other.role {
            _ if other.term == subject.term => false,
            _ if gender.is_personal() => other.gender.is_personal() && subject.gender != gender,
            Role::MainSubject => true,
            Role::Subject => !is_topic,
            Role::Object => !is_topic || is_object,
            _ => is_object || self.is_topic(other.term),
        };
        let is_unlikely = gender.is_personal()
            && subject.gender == Gender::Unknown
            && candidates.iter().any(|r| r.gender.is_personal());
        (!is_unlikely && !candidates.iter().any(is_rival)).then_some(subject)
    }

    /// What "the" or "this" with the noun phrase `key` refers to. `head` is its last word.
    ///
    /// `is_fixed` tells that the document keeps saying "the" and this noun.
    pub fn description(
        &self,
        key: &str,
        head: &str,
        plural: bool,
        is_fixed: bool,
    ) -> Option<&Referent> {
        let covers = |phrase: &str| {
            key.split(' ')
                .all(|word| phrase.split(' ').any(|other| other == word))
        };
        let has_class = |referent: &Referent| {
            let classes = referent.term.and_then(|term| self.classes.get(&term));
            !plural
                && classes
                    .into_iter()
                    .flatten()
                    .any(|class| class.rsplit(' ').next() == Some(head) && covers(class))
        };
        let repeats = |referent: &Referent| {
            let same = referent
                .noun
                .as_ref()
                .filter(|(noun, _)| noun == head && (referent.gender == Gender::They) == plural);
            referent.role != Role::Aside
                && same.is_some_and(|(_, name)| {
                    key == head || covers(&format!("{} {head}", name.to_lowercase()))
                })
        };
        let topic = self.active_topic().filter(|topic| has_class(topic));
        for distance in 0..=DESCRIPTION_REACH {
            let sentence = self.back(distance);
            let mut fitting = sentence.iter().filter(|r| has_class(r) || repeats(r));
            if let Some(found) = fitting.next() {
                let is_alone = fitting.all(|other| other.term == found.term);
                return (is_alone
                    && (distance < 2 || topic.is_none() || self.is_topic(found.term)))
                .then_some(found);
            }
            // After "Saturn has rings", "the planet" may be Saturn, though nothing has called it one.
            let is_stranger = |r: &Referent| {
                r.role.is_subject()
                    && r.noun.is_none()
                    && r.gender.takes(Gender::It)
                    && r.term.is_none_or(|term| !self.classes.contains_key(&term))
            };
            if distance == 1 && topic.is_some() && !is_fixed && sentence.iter().any(is_stranger) {
                return None;
            }
        }
        // After "on Earth", "the core" is no longer that of the document's subject.
        let is_elsewhere = [0, 1]
            .iter()
            .flat_map(|&distance| self.back(distance))
            .any(|r| r.noun.is_none() && !r.gender.is_personal() && !self.is_topic(r.term));
        topic.or_else(|| {
            self.parts
                .get(head)
                .filter(|part| repeats(part) && !is_elsewhere)
        })
    }
}

/// The subject of the nearest clause around `token`, unless the token is part of it.
pub(super) fn clause_subject(token: Token<'_>) -> Option<Token<'_>> {
    let subject = token
        .ancestors()
        .find_map(|verb| child(verb, Dep::Nsubj).or_else(|| child(verb, Dep::Nsubjpass)))?;
    let subject =
        if matches!(subject.tag(), Tag::WDT | Tag::WP) && subject.head().dep() == Dep::Relcl {
            subject.head().head()
        } else {
            subject
        };
    (subject != token
        && (token.index() > subject.index() || !token.ancestors().any(|above| above == subject)))
    .then_some(subject)
}

/// Whether "it" refers to nothing: "it is likely that", "it takes years to", "makes it hard to".
pub(super) fn is_empty_it(token: Token<'_>) -> bool {
    let verb = token.head();
    if token.lower() != "it" || !matches!(token.dep(), Dep::Nsubj | Dep::Nsubjpass | Dep::Dobj) {
        return false;
    }
    let has = |head: Token<'_>, dep| {
        head.children()
            .any(|child| child.dep() == dep && child.index() > head.index())
    };
    let predicate = verb
        .children()
        .find(|child| matches!(child.dep(), Dep::Acomp | Dep::Attr | Dep::Oprd));
    let clause_follows =
        has(verb, Dep::Ccomp) || predicate.is_some_and(|predicate| has(predicate, Dep::Ccomp));
    let infinitive_follows = has(verb, Dep::Xcomp)
        || verb.children().any(|clause| {
            clause.dep() == Dep::Advcl
                && child(clause, Dep::Aux).is_some_and(|aux| aux.tag() == Tag::TO)
        });
    match verb.lemma() {
        _ if token.dep() == Dep::Dobj => {
            predicate.is_some() && (clause_follows || infinitive_follows)
        }
        "rain" | "snow" => true,
        "be" if predicate.is_some_and(|word| judges_a_clause(word.lower())) => true,
        "be" | "become" | "remain" | "take" => clause_follows || infinitive_follows,
        "seem" | "appear" | "turn" | "follow" | "happen" => clause_follows,
        _ if verb.pos() == Pos::Adj => clause_follows || infinitive_follows,
        _ => token.dep() == Dep::Nsubjpass && clause_follows,
    }
}
