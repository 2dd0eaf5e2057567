//! Signs that cutting a statement out of its sentence has left a part of it behind.

use std::ops::Range;

use kelm_parse::{Dep, Doc, Pos, Tag, Token};
use svo_extract::Construction;

use super::nouns::child;
use super::statements::Draft;
use super::words::{is_doubting, is_exhaustive, looks_back};

/// Whether the statement is only a condition, or only the content of a "theory that ...".
pub(super) fn has_lost_its_frame(draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
    let Some(&verb) = draft
        .relation_tokens
        .iter()
        .find(|token| matches!(token.pos(), Pos::Verb | Pos::Aux))
    else {
        return false;
    };
    let mut clauses = std::iter::once(verb).chain(verb.ancestors());
    let opens = |clause: Token<'_>, words: &[&str]| {
        clause.children().any(|opener| {
            matches!(opener.dep(), Dep::Mark | Dep::Advmod) && words.contains(&opener.lower())
        })
    };
    let shows_condition = tokens.iter().any(|token| {
        matches!(
            token.lower(),
            "if" | "unless" | "when" | "once" | "whenever" | "provided" | "assuming"
        )
    });
    // A dated event is one whatever clause tells of it: "when Hall found it in 1877".
    let is_dated = draft
        .relation_tokens
        .iter()
        .any(|token| token.tag() == Tag::VBD)
        && tokens.iter().any(|&token| is_year(token));
    // A mark that a side clause only inherits may not be meant for it.
    let is_aside = draft.triple.construction == Construction::Subordinate
        && draft.triple.modality.reported
        && std::iter::once(verb)
            .chain(verb.ancestors().take(1))
            .any(|clause| clause.dep() == Dep::Advcl);
    // After "it is unlikely that" or "nobody has shown that", even "possibly" says too much.
    let is_doubted = clauses
        .clone()
        .filter(|clause| clause.dep() == Dep::Ccomp)
        .any(|clause| {
            let governor = clause.head();
            let mut frame = governor.children().chain(
                governor
                    .children()
                    .flat_map(Token::children)
                    .filter(|word| word.head() != clause && word.dep() == Dep::Det),
            );
            clause.index() > governor.index()
                && (is_doubting(governor.lemma())
                    || frame.any(|word| word.dep() == Dep::Neg || is_doubting(word.lower())))
        });
    is_aside
        || is_doubted
        || (draft.triple.modality.conditional && !shows_condition)
        || (!draft.has_implied_verb()
            && clauses.any(|clause| {
                (clause.dep() == Dep::Acl
                    && opens(clause, &["that"])
                    && !draft.triple.modality.is_asserted())
                    || (clause.dep() == Dep::Relcl && opens(clause, &["where", "when"]))
                    || (clause.dep() == Dep::Advcl
                        && !is_dated
                        && opens(
                            clause,
                            &["when", "as", "until", "once", "where", "before", "after"],
                        ))
            }))
}

/// Whether the sentence opens with a setting or condition that the statement lacks, as the second
/// clause does in "In a large telescope the disc is blue, and two moons are visible".
pub(super) fn has_lost_its_opening(draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
    let Some(first) = tokens.first().filter(|_| !draft.has_implied_verb()) else {
        return false;
    };
    let start = first.sentence().token_range().start;
    let before: Vec<_> = unbracketed(first.doc(), start..first.index()).collect();
    let opening = before
        .rsplit(|token| token.text() == ";")
        .next()
        .unwrap_or_default();
    let has_clause = opening
        .iter()
        .any(|word| matches!(word.dep(), Dep::Nsubj | Dep::Nsubjpass));
    // "For example" and "in contrast" have no adjective.
    let is_specific = opening
        .iter()
        .any(|word| word.dep() == Dep::Amod && word.head().tag() == Tag::NNS);
    let mut words = opening
        .iter()
        .filter(|word| !matches!(word.pos(), Pos::Adv | Pos::Punct));
    let is_setting = words.next().is_some_and(|word| {
        word.dep() == Dep::Prep
            && matches!(
                word.lower(),
                "in" | "at" | "on" | "under" | "for" | "from" | "with" | "without"
            )
    }) && (has_clause || is_specific);
    let is_past = draft
        .relation_tokens
        .iter()
        .any(|token| token.tag() == Tag::VBD);
    let is_stage = opening
        .first()
        .is_some_and(|word| matches!(word.lower(), "once" | "when"));
    // "Aside | from its rings"
    let splits_preposition =
        first.pos() == Pos::Adp && opening.last().is_some_and(|word| word.pos() == Pos::Adv);
    // "Due to its orbit, temperatures vary" is about the owner of the orbit.
    let has_owner = !has_clause
        && opening.iter().any(|word| word.tag() == Tag::PRPS)
        && draft
            .subject_tokens
            .last()
            .is_some_and(|last| last.tag() == Tag::NNS);
    has_owner
        || ((is_setting || is_stage) && !is_past)
        || splits_preposition
        || opening
            .iter()
            .any(|word| matches!(word.lower(), "if" | "unless" | "assuming"))
}

pub(super) fn is_year(token: Token<'_>) -> bool {
    token.tag() == Tag::CD && token.text().len() == 4
}

/// Whether it says "larger" or "another" without saying than what.
pub(super) fn compares_with_nothing(draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
    let is_comparative = |token: &Token<'_>| {
        matches!(token.tag(), Tag::JJR | Tag::RBR)
            && !matches!(token.lower(), "upper" | "outer" | "inner" | "longer")
    };
    let has = |words: &[&str]| tokens.iter().any(|token| words.contains(&token.lower()));
    let closes_list =
        |token: &Token<'_>| token.lower() == "other" && token.head().dep() == Dep::Conj;
    let looks = |token: &Token<'_>| {
        looks_back(token.lower())
            && token.dep() != Dep::Prep
            && !closes_list(token)
            && child(*token, Dep::Prep).is_none()
    };
    let is_predicate = |token: &Token<'_>| {
        matches!(token.dep(), Dep::Acomp | Dep::Advmod) || draft.object_tokens.contains(token)
    };
    let is_open = |token: &Token<'_>| {
        is_comparative(token) && (is_predicate(token) || draft.subject_tokens.contains(token))
    };
    (tokens.iter().any(is_open) && !has(&["than"]))
        || draft.subject_tokens.iter().any(looks)
        || (tokens
            .iter()
            .any(|token| looks(token) && token.lower() != "other")
            && !has(&["as", "to"]))
}

/// Whether words from far apart were put side by side, or hang on a word that is not shown.
pub(super) fn is_spliced(draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
    let Some(verb) = draft
        .relation_tokens
        .last()
        .filter(|_| !draft.has_implied_verb())
    else {
        return false;
    };
    let after_verb = || tokens.iter().filter(|token| token.index() >= verb.index());
    let skips_words = after_verb()
        .zip(after_verb().skip(1))
        .any(|(before, after)| !may_skip(draft, *before, *after));
    let hangs = |token: &Token<'_>| {
        matches!(
            token.dep(),
            Dep::Prep | Dep::Relcl | Dep::Acl | Dep::Acomp | Dep::Ccomp
        ) && token.index() > verb.index()
            && !tokens.contains(&token.head())
            && token.head().index() > verb.index()
    };
    let loses_degree = |token: &Token<'_>| {
        token
            .children()
            .any(|word| matches!(word.lower(), "too" | "less" | "least") && !tokens.contains(&word))
    };
    // A later verb shares the subject only if "and" or the like brings it in.
    let is_stray = |verb: &Token<'_>| {
        let is_joined = |member: Token<'_>| child(member, Dep::Cc).is_some();
        let before = (0..verb.index())
            .rev()
            .map(|index| verb.doc().token(index))
            .find(|word| !matches!(word.pos(), Pos::Adv | Pos::Aux | Pos::Part));
        verb.dep() == Dep::Conj
            && verb.pos() == Pos::Verb
            && !draft.subject_tokens.iter().any(|word| word.head() == *verb)
            && before.is_some_and(|word| {
                word.tag() != Tag::CC
                    && !tokens.contains(&word)
                    && !(word.text() == "," && is_joined(*verb))
            })
    };
    let crosses_a_stop = tokens.iter().zip(&tokens[1..]).any(|(before, after)| {
        unbracketed(verb.doc(), before.index() + 1..after.index())
            .any(|mark| mark.text() == ";" || (mark.text() == ":" && after.index() <= verb.index()))
    });
    skips_words
        || crosses_a_stop
        || draft.relation_tokens.iter().any(is_stray)
        || tokens.iter().any(hangs)
        || tokens.iter().any(loses_degree)
}

/// The tokens of `indices` that stand outside round brackets.
fn unbracketed<'t>(doc: &'t Doc, indices: Range<usize>) -> impl Iterator<Item = Token<'t>> {
    let mut depth = 0usize;
    indices
        .map_while(|index| doc.get(index))
        .filter(move |token| {
            depth += usize::from(token.text() == "(");
            let is_outside = depth == 0;
            depth = depth.saturating_sub(usize::from(token.text() == ")"));
            is_outside
        })
}

/// Whether all that lies between two words is an aside, an adverb or the rest of the object's list.
fn may_skip(draft: &Draft<'_>, before: Token<'_>, after: Token<'_>) -> bool {
    let skipped: Vec<_> = unbracketed(before.doc(), before.index() + 1..after.index()).collect();
    let words = || {
        skipped
            .iter()
            .copied()
            .filter(|token| token.pos() != Pos::Punct)
    };
    let lies_under = |word: Token<'_>, is_top: &dyn Fn(Token<'_>) -> bool| {
        let above = std::iter::once(word).chain(word.ancestors());
        above
            .take_while(|above| skipped.contains(above))
            .any(is_top)
    };
    let is_list = words().all(|word| {
        !matches!(word.pos(), Pos::Verb | Pos::Aux | Pos::Adp) && word.dep() != Dep::Appos
    }) && (draft.object_tokens.contains(&before)
        || draft.object_tokens.contains(&after))
        && draft.object_tokens.iter().any(|member| {
            // A long sentence's list of common nouns is too often a misparse.
            let is_sure = member.pos() == Pos::Propn || member.sentence().token_range().len() <= 20;
            member.index() == draft.triple.object.head && is_listed(*member) && is_sure
        });
    // "bought Acme, a maker of cameras, for $3 million"
    let describes = |top: Token<'_>| top.dep() == Dep::Appos && top.head() == before;
    let is_description = matches!(skipped[..], [first, .., last] if first.text() == "," && last.text() == ",")
        && !is_listed(before)
        && words().all(|word| lies_under(word, &describes) && word.pos() != Pos::Verb);
    is_list
        || is_description
        || (words().count() <= 3
            && words().all(|word| word.pos() == Pos::Adv || word.dep() == Dep::Preconj))
}

fn is_listed(word: Token<'_>) -> bool {
    word.dep() == Dep::Conj || child(word, Dep::Conj).is_some()
}

/// Whether the sentence runs on, with no pause, into words that belong to the statement.
pub(super) fn is_cut_from_its_phrase(draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
    let (Some(&first), Some(&last)) = (draft.subject_tokens.first(), tokens.last()) else {
        return false;
    };
    if draft.has_implied_verb() {
        return false;
    }
    let doc = last.doc();
    let joins_nouns = |word: Token<'_>| {
        word.tag() == Tag::CC
            && !tokens.contains(&word)
            && !matches!(word.head().pos(), Pos::Verb | Pos::Aux)
    };
    // "The two front and | two rear wheels"
    let starts_late = first
        .index()
        .checked_sub(1)
        .is_some_and(|before| joins_nouns(doc.token(before)))
        && first.pos() != Pos::Propn;
    let next = unbracketed(doc, last.index() + 1..last.sentence().token_range().end).next();
    let ends_early = next
        .filter(|next| next.pos() != Pos::Punct && !draft.subject_tokens.contains(&last))
        .is_some_and(|next| {
            let holder = next.ancestors().find(|above| tokens.contains(above));
            let is_verb = |word: Token<'_>| matches!(word.pos(), Pos::Verb | Pos::Aux);
            match next.tag() {
                Tag::CC => {
                    joins_nouns(next)
                        && next.lower() != "but"
                        && last.pos() != Pos::Propn
                        && !draft.triple.modality.negated
                }
                Tag::WDT | Tag::WP | Tag::WRB => false,
                _ if next.dep() == Dep::Agent => holder.is_some(),
                // The last noun is the subject of the next clause.
                Tag::VBZ | Tag::VBP | Tag::VBD | Tag::MD
                    if draft.triple.construction == Construction::Main =>
                {
                    true
                }
                _ => holder.is_some_and(|holder| !is_verb(holder) && holder.pos() != Pos::Propn),
            }
        });
    // "is used to gather, | and focus light"
    let shares_object = last.pos() == Pos::Verb && child(last, Dep::Conj).is_some();
    let names_all = first.lower() == "the"
        && draft
            .relation_tokens
            .iter()
            .any(|verb| matches!(verb.lower(), "are" | "were"))
        && draft.triple.relation.normalised == "be"
        && draft.object_tokens.iter().any(|&member| is_listed(member));
    let is_part_of_whole = (names_all
        || draft.relation_tokens.iter().any(|verb| {
            verb.pos() == Pos::Verb
                && (is_exhaustive(verb.lemma())
                    || (verb.lemma() == "make" && child(*verb, Dep::Prt).is_some()))
        }))
        && next.is_some_and(|next| next.text() == "," || next.tag() == Tag::CC)
        && !draft
            .object_tokens
            .iter()
            .any(|token| token.tag() == Tag::CC);
    let has_exception = tokens.iter().any(|token| {
        let ahead = |steps| {
            doc.get(token.index() + steps)
                .filter(|next| !tokens.contains(next))
                .map(Token::lower)
        };
        matches!(ahead(1), Some("(" | ","))
            && matches!(ahead(2), Some("except" | "excluding" | "excepting"))
    });
    // "Mars | are on opposite sides"
    let lacks_partner = draft.subject_tokens.iter().any(|word| {
        word.index() == draft.triple.subject.head
            && is_listed(*word)
            && !matches!(word.tag(), Tag::NNS | Tag::NNPS)
    }) && !draft
        .subject_tokens
        .iter()
        .any(|word| word.tag() == Tag::CC)
        && draft
            .relation_tokens
            .iter()
            .any(|verb| verb.tag() == Tag::VBP || verb.lower() == "were");
    // "has a very large | and powerful field"
    let lacks_noun = draft.triple.object.compact.text.starts_with("a ")
        && draft.object_tokens.iter().any(|word| {
            word.index() == draft.triple.object.head && word.pos() == Pos::Adj && is_listed(*word)
        });
    lacks_partner
        || lacks_noun
        || has_exception
        || starts_late
        || ends_early
        || shares_object
        || is_part_of_whole
}

/// Whether the words are no English prose: a formula's legend, or two sentences run together.
pub(super) fn is_garbled(draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
    let opens_sentence = |token: &Token<'_>| {
        matches!(token.text(), "The" | "This" | "It" | "These")
            && token
                .index()
                .checked_sub(1)
                .is_some_and(|before| token.doc().token(before).text().ends_with('.'))
    };
    let is_symbol = matches!(draft.subject_tokens[..], [only] if only.text().chars().count() == 1 || only.text().contains('('));
    let is_run_on = |token: &Token<'_>| {
        token.dep() == Dep::Ccomp
            && token.head().lemma() == "be"
            && child(*token, Dep::Mark).is_none()
    };
    let mut qualifiers = draft.qualifiers.iter().flat_map(|(_, tokens)| tokens);
    let is_foreign = !draft
        .triple
        .relation
        .normalised
        .contains(|c: char| c.is_ascii_alphabetic());
    is_foreign
        || qualifiers.any(is_run_on)
        || is_symbol
        || tokens.iter().skip(1).any(opens_sentence)
}

/// Whether the words break off: "between 210", "range from 3 km", "is larger", an open bracket.
pub(super) fn has_loose_end(draft: &Draft<'_>, tokens: &[Token<'_>]) -> bool {
    let count = |words: &[&str]| {
        tokens
            .iter()
            .filter(|token| words.contains(&token.lower()))
            .count()
    };
    let is_half_a_pair = tokens.iter().any(|&link| {
        link.lower() == "between"
            && count(&["and", "to", "-", "–"]) == 0
            && !child(link, Dep::Pobj).is_some_and(|object| {
                object.tag() == Tag::NNS && child(object, Dep::Conj).is_none()
            })
    });
    let is_half_a_range = tokens
        .iter()
        .any(|token| matches!(token.lemma(), "range" | "vary"))
        && count(&["from"]) > count(&["to"]);
    let needs = |word: &Token<'_>| {
        let is_needed = |part: Token<'_>| match part.dep() {
            Dep::Pobj | Dep::Pcomp => {
                word.dep() == Dep::Prep && !tokens.iter().any(|token| token.dep() == Dep::Conj)
            }
            // The parser hangs a clause before a semicolon on the one after it.
            Dep::Ccomp if part.index() < word.index() => false,
            // It also takes an apposition for a second object.
            Dep::Dobj if child(*word, Dep::Dobj).is_some_and(|first| tokens.contains(&first)) => {
                false
            }
            Dep::Dobj | Dep::Xcomp | Dep::Ccomp | Dep::Attr | Dep::Oprd | Dep::Acomp => {
                !tokens.iter().any(|token| token.dep() == Dep::Conj)
                    && !matches!(part.tag(), Tag::WDT | Tag::WP)
            }
            Dep::Prep => {
                part.index() == word.index() + 1
                    && (word.pos() == Pos::Adj || part.lower() == "of")
                    && word.pos() != Pos::Propn
            }
            _ => false,
        };
        word.children()
            .any(|part| is_needed(part) && !tokens.contains(&part))
    };
    let ends_open = |tokens: &[Token<'_>]| {
        tokens.last().is_some_and(|last| {
            matches!(
                last.tag(),
                Tag::CC | Tag::DT | Tag::WDT | Tag::SYM | Tag::XX | Tag::NFP
            )
        })
    };
    is_half_a_pair
        || is_half_a_range
        || count(&["respectively"]) > 0
        || (tokens
            .windows(2)
            .any(|pair| pair[0].lower() == "not" && matches!(pair[1].lower(), "only" | "just"))
            && count(&["but"]) == 0)
        || (count(&["either"]) > count(&["or", "of", "side"]))
        || (count(&["mainly", "mostly", "entirely", "primarily", "largely"]) > 0
            && draft.object_tokens.iter().any(|&member| {
                member.index() == draft.triple.object.head
                    && (child(member, Dep::Conj).is_some_and(|next| !tokens.contains(&next))
                        || (member.dep() == Dep::Conj && !tokens.contains(&member.head())))
            }))
        || tokens.iter().any(needs)
        || ends_open(&draft.object_tokens)
        || count(&["(", "["]) != count(&[")", "]"])
        || count(&["^", "\\", "{", "}"]) > 0
}
