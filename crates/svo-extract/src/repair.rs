//! Corrects attachments that the parser often gets wrong and that grammar rules out.

use kelm_parse::{Dep, Tag};

use crate::lexicon;
use crate::tree::Tree;
use crate::word::Word;

/// A new place in the tree for one word.
struct Change {
    word: usize,
    head: usize,
    dep: Dep,
    tag: Tag,
}

impl Change {
    fn attach(word: Word<'_>, head: Word<'_>, dep: Dep) -> Self {
        Self {
            word: word.index,
            head: head.index,
            dep,
            tag: word.tag(),
        }
    }

    fn tagged(self, tag: Tag) -> Self {
        Self { tag, ..self }
    }
}

/// Each rule looks at one word. Its changes, taken together, leave no word below itself.
type Rule = fn(Word<'_>) -> Option<Vec<Change>>;

const RULES: [Rule; 14] = [
    verb_tagged_as_noun,
    main_verb_read_as_participle,
    name_read_as_plural,
    verb_read_as_noun,
    name_read_as_adverb,
    second_object,
    object_under_particle,
    list_read_as_apposition,
    apposition_read_as_list,
    partner_outside_its_phrase,
    passive_read_as_adjective,
    subject_after_reporting_verb,
    date_under_noun,
    stranded_participle,
];

pub(crate) fn repair(tree: &mut Tree<'_>) {
    for index in 0..tree.len {
        for rule in RULES {
            let Some(changes) = rule(tree.word(index)) else {
                continue;
            };
            for change in changes {
                let node = &mut tree.nodes[change.word];
                if change.tag == Tag::NNP {
                    node.lemma = node.text.into();
                }
                (node.head, node.dep, node.tag) = (change.head, change.dep, change.tag);
            }
            tree.link();
        }
    }
}

/// "They called off the launch." A particle governs nothing, so the object is its verb's.
fn object_under_particle(word: Word<'_>) -> Option<Vec<Change>> {
    let (particle, verb) = (word.head(), word.head().head());
    (word.dep() == Dep::Pobj && particle.dep() == Dep::Prt && !verb.has(Dep::Dobj))
        .then(|| vec![Change::attach(word, verb, Dep::Dobj)])
}

/// "The road ends at the coast." A sentence needs a verb, and this plural agrees as one.
fn verb_read_as_noun(word: Word<'_>) -> Option<Vec<Change>> {
    if !word.is_root() || word.tag() != Tag::NNS {
        return None;
    }
    let subject = word.previous().filter(|noun| noun.head() == word)?;
    let is_sentence = word.tree.words().next_back()?.text() == "."
        && (subject.is_name() || word.has(Dep::Det))
        && word
            .next()
            .is_some_and(|next| matches!(next.tag(), Tag::IN | Tag::DT) && !next.is(&["of"]))
        && word.tree.words().all(|other| other.tensed().is_none());
    if !is_sentence || !matches!(subject.tag(), Tag::NN | Tag::NNP) {
        return None;
    }
    let mut changes = vec![Change::attach(word, word, Dep::Root).tagged(Tag::VBZ)];
    changes.extend(word.dependents().map(|child| match child.dep() {
        _ if child == subject => Change::attach(child, word, Dep::Nsubj),
        dep if child.index < subject.index => Change::attach(child, subject, dep),
        Dep::Appos => Change::attach(child, word, Dep::Dobj),
        dep => Change::attach(child, word, dep),
    }));
    Some(changes)
}

/// A plural noun at the root that has a subject is a verb.
fn verb_tagged_as_noun(word: Word<'_>) -> Option<Vec<Change>> {
    let is_verb = word.is_root() && word.tag() == Tag::NNS && word.has(Dep::Nsubj);
    is_verb.then(|| vec![Change::attach(word, word, Dep::Root).tagged(Tag::VBZ)])
}

/// "Hall, who lived in Maine, worked as a carpenter": a past tense cannot modify the root noun.
fn main_verb_read_as_participle(word: Word<'_>) -> Option<Vec<Change>> {
    let noun = word.head();
    let is_main = word.dep() == Dep::Acl
        && word.tag() == Tag::VBD
        && noun.is_root()
        && noun.is_noun()
        && !word.has(Dep::Agent);
    is_main.then(|| {
        vec![
            Change::attach(word, word, Dep::Root),
            Change::attach(noun, word, Dep::Nsubj),
        ]
    })
}

/// "Ceres is": a capitalised "plural" with a singular verb is a name.
fn name_read_as_plural(word: Word<'_>) -> Option<Vec<Change>> {
    let is_name = matches!(word.dep(), Dep::Nsubj | Dep::Nsubjpass)
        && word.tag() == Tag::NNS
        && word.is_capitalised()
        && word.first() == word
        && word
            .head()
            .tensed()
            .is_some_and(|verb| verb.tag() == Tag::VBZ || verb.lower() == "was");
    is_name.then(|| vec![Change::attach(word, word.head(), word.dep()).tagged(Tag::NNP)])
}

/// An adverb has no capital in mid-sentence: this is an unknown name, and the verb's object.
fn name_read_as_adverb(word: Word<'_>) -> Option<Vec<Change>> {
    let verb = word.head();
    let is_name = matches!(word.dep(), Dep::Advmod | Dep::Acomp)
        && word.tag() == Tag::RB
        && word.is_capitalised()
        && word.previous() == Some(verb)
        && verb.is_verb()
        && !verb.is_capitalised();
    is_name.then(|| vec![Change::attach(word, verb, Dep::Dobj).tagged(Tag::NNP)])
}

/// A verb or preposition has one object. A second one continues the first or renames it.
fn second_object(word: Word<'_>) -> Option<Vec<Change>> {
    if !matches!(word.dep(), Dep::Dobj | Dep::Pobj | Dep::Attr) {
        return None;
    }
    let first = word.head().child(&[word.dep()])?;
    if first == word || !first.follows_head() {
        return None;
    }
    let is_beside = first.last().until(word.first()).all(Word::is_punctuation);
    let renames = word.pause_before().is_some() || word.dep() == Dep::Pobj;
    (is_beside && renames).then(|| vec![Change::attach(word, first, Dep::Appos)])
}

/// In "iron, nickel and cobalt" the second noun is a member of the list, not a name for the first.
fn list_read_as_apposition(word: Word<'_>) -> Option<Vec<Change>> {
    if word.dep() != Dep::Appos || word.pause_before()?.text() != "," || word.is_bracketed() {
        return None;
    }
    let first = word.head();
    let members = word.members();
    let is_alike = |member: &Word<'_>| {
        member.is_name() == first.is_name()
            && (first.is_name() || member.has(Dep::Det) == first.has(Dep::Det))
    };
    let is_list = members.len() > 1 && members.iter().all(is_alike) && !first.has(Dep::Nummod);
    is_list.then(|| vec![Change::attach(word, first, Dep::Conj)])
}

/// In "two moons, Phobos and Deimos" the names are those of the moons.
fn apposition_read_as_list(word: Word<'_>) -> Option<Vec<Change>> {
    let counted = word.head();
    if word.dep() != Dep::Conj || counted.tag() != Tag::NNS || !counted.has(Dep::Nummod) {
        return None;
    }
    let names = word.members();
    let is_named = names.len() > 1
        && names.iter().all(|name| name.is_name())
        && word.pause_before().is_some()
        && !counted.has(Dep::Cc);
    is_named.then(|| vec![Change::attach(word, counted, Dep::Appos)])
}

/// "the sum of the mass and the charge": a sum needs two things, so both follow its "of".
fn partner_outside_its_phrase(word: Word<'_>) -> Option<Vec<Change>> {
    let whole = word.head();
    if word.dep() != Dep::Conj || !whole.is_noun() || !lexicon::is_collective(whole.lemma()) {
        return None;
    }
    let link = whole.next().filter(|link| link.lower() == "of")?;
    let first = link.child(&[Dep::Pobj])?;
    let and = whole.child(&[Dep::Cc])?;
    let is_alone = link.head() == whole
        && first.last().next() == Some(and)
        && !first.is_plural()
        && !first.has(Dep::Conj);
    is_alone.then(|| {
        vec![
            Change::attach(word, first, Dep::Conj),
            Change::attach(and, first, Dep::Cc),
        ]
    })
}

/// "was co-founded by": a participle after "be" that has a complement of its own is the verb.
fn passive_read_as_adjective(word: Word<'_>) -> Option<Vec<Change>> {
    let be = word.head();
    if word.dep() != Dep::Acomp
        || word.tag() != Tag::VBN
        || !be.is_be()
        || !word.text().contains('-')
    {
        return None;
    }
    let above = if be.is_root() { word } else { be.head() };
    let mut changes = vec![
        Change::attach(word, above, be.dep()),
        Change::attach(be, word, Dep::Auxpass),
    ];
    let others = be.children().filter(|&child| child != word);
    changes.extend(others.map(|child| Change::attach(child, word, child.dep())));
    Some(changes)
}

/// "..., says the mayor": the speaker after the verb is its subject.
fn subject_after_reporting_verb(word: Word<'_>) -> Option<Vec<Change>> {
    let verb = word.head();
    let is_speaker = word.dep() == Dep::Dobj
        && lexicon::is_reporting(verb.lemma())
        && verb.subject().is_none()
        && verb
            .child(&[Dep::Ccomp])
            .is_some_and(|said| !said.follows_head());
    is_speaker.then(|| vec![Change::attach(word, verb, Dep::Nsubj)])
}

/// "founded by Smith in 1901": a date after a name tells when the event was, not which Smith.
fn date_under_noun(word: Word<'_>) -> Option<Vec<Change>> {
    let noun = word.head();
    if word.dep() != Dep::Prep || !word.is(&["in", "on"]) || !noun.is_name() || word.is_bracketed()
    {
        return None;
    }
    let date = word.child(&[Dep::Pobj])?;
    let holder = match noun.list_head().dep() {
        Dep::Pobj => noun.list_head().head().head(),
        Dep::Dobj => noun.list_head().head(),
        _ => return None,
    };
    let moves = lexicon::is_time(date) && !lexicon::is_time(noun) && holder.is_verb();
    moves.then(|| vec![Change::attach(word, holder, Dep::Prep)])
}

/// "Ceres, discovered in 1801, is small": a participle between a subject and its verb describes
/// the subject.
fn stranded_participle(word: Word<'_>) -> Option<Vec<Change>> {
    if word.dep() != Dep::Advcl || word.tag() != Tag::VBN || word.follows_head() {
        return None;
    }
    let subject = word.head().subject()?;
    let is_bare = word.subject().is_none() && !word.has(Dep::Mark);
    (is_bare && subject.index < word.index).then(|| vec![Change::attach(word, subject, Dep::Acl)])
}
