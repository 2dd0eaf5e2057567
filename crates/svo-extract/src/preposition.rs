//! Prepositions of one word or several, and what they govern.

use kelm_parse::{Dep, Tag};

use crate::word::Word;
use crate::wording::Wording;
use crate::{lexicon, noun};

/// The words of a preposition ("in", "because of", "shortly after", "close to") and its object.
pub(crate) fn split(preposition: Word<'_>) -> Option<(Wording<'_>, Word<'_>)> {
    let mut words = Wording::new();
    let mut part = preposition;
    loop {
        words.push(part);
        let is_particle = |word: Word<'_>| {
            matches!(word.tag(), Tag::IN | Tag::TO) && word.dependents().next().is_none()
        };
        for child in part
            .dependents()
            .filter(|&child| !noun::is_list_part(child))
        {
            let is_modifier = !child.follows_head()
                && noun::relative_clause(child).is_none()
                && child.dep() != Dep::Pobj;
            if (is_modifier && !lexicon::is_connective(child.lower())) || is_particle(child) {
                child.gather(&mut words, &|_| true);
            }
        }
        let mut rest = part.dependents().filter(|&child| !words.contains(&child));
        let next = rest
            .find(|child| matches!(child.dep(), Dep::Pobj | Dep::Pcomp | Dep::Prep | Dep::Amod))?;
        if next.dep() == Dep::Prep || (next.dep() == Dep::Pcomp && next.tag() == Tag::IN) {
            part = next;
        } else {
            words.sort_by_key(|word| word.index);
            return Some((words, next));
        }
    }
}
