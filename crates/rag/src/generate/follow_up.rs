//! Rewording a follow-up question so that it stands alone, without a model.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::{Turn, frames_question, topic_terms};

/// How a question relates to the turn before it.
#[derive(Debug, PartialEq)]
pub(super) enum FollowUp {
    /// It stands alone.
    No,
    /// It points back, and this is what it means.
    Surely(String),
    /// It means this if a passage deals with both the question and the earlier topic.
    Perhaps(String),
}

struct Word {
    range: Range<usize>,
    lower: String,
    is_name: bool,
}

impl Word {
    fn is_topical(&self) -> bool {
        self.is_name || !frames_question(self.lower.split(['\'', '’']).next().unwrap_or_default())
    }
}

pub(super) fn follow_up(question: &str, last: &Turn) -> FollowUp {
    let asked = words(question, false);
    let Some(topic) = topic(last) else {
        return FollowUp::No;
    };
    let bare = question.trim_end_matches(['?', '.', '!', ' ']);
    if let Some(at) = (0..asked.len()).find(|&at| points_back(question, &asked, at)) {
        let Word { range, lower, .. } = &asked[at];
        let person = ["he", "she", "him", "his", "her"].contains(&&**lower);
        let meant = person.then(|| new_name(last)).flatten().unwrap_or(&topic);
        let ending = if ["its", "their", "his"].contains(&&**lower) {
            "'s"
        } else {
            ""
        };
        let preposition = if lower == "there" { "at " } else { "" };
        return FollowUp::Surely(format!(
            "{}{preposition}{meant}{ending}{}",
            &question[..range.start],
            &question[range.end..]
        ));
    }
    let topical: Vec<&Word> = asked.iter().filter(|word| word.is_topical()).collect();
    let has = |cues: &[&str]| asked.iter().any(|word| cues.contains(&&*word.lower));
    let opens = |cue: &[&str]| {
        asked.len() > cue.len() && asked.iter().zip(cue).all(|(word, cue)| word.lower == *cue)
    };
    let cues: [&[&str]; 4] = [
        &["and", "what", "about"],
        &["what", "about"],
        &["how", "about"],
        &["and"],
    ];
    let swap = cues
        .into_iter()
        .find(|cue| opens(cue))
        .map(|cue| &asked[cue.len()..]);
    let joined = format!("{bare} of {topic}?");
    match swap.filter(|rest| {
        rest.len() <= 4
            && !rest
                .iter()
                .any(|word| word.lower.starts_with("wh") || word.lower == "how")
    }) {
        // "What about Vesta?" asks the same of another thing; "what about the moons?" asks more of the same thing.
        Some(rest @ [first, ..])
            if first.lower != "the" || rest.iter().any(|word| word.is_name) =>
        {
            let other = bare.get(first.range.start..).unwrap_or_default();
            if first.is_topical() && last.question.contains(&topic) {
                FollowUp::Surely(last.question.replacen(&topic, other, 1))
            } else {
                FollowUp::Surely(format!("{} {other}?", last.question.trim_end_matches('?')))
            }
        }
        Some(_) => FollowUp::Surely(joined),
        None if topical
            .iter()
            .all(|word| ["more", "else", "exactly"].contains(&&*word.lower)) =>
        {
            FollowUp::Surely(format!("{bare}: {}", last.question))
        }
        None if topical.len() <= 2
            && !topical.iter().any(|word| word.is_name)
            && (has(&["the", "any", "other"]) || opens(&["and"]) || opens(&["how", "many"])) =>
        {
            FollowUp::Perhaps(joined)
        }
        None => FollowUp::No,
    }
}

/// Whether the word `at` is a pronoun with nothing in the question itself to stand for.
fn points_back(question: &str, words: &[Word], at: usize) -> bool {
    let (before, word, after) = (&words[..at], &words[at], &words[at + 1..]);
    let is_among = |word: &Word, list: &[&str]| list.contains(&&*word.lower);
    let topical_before = before.iter().filter(|word| word.is_topical()).count();
    let first_topical = before.iter().position(Word::is_topical).unwrap_or(at);
    let own_clause = before[first_topical..]
        .iter()
        .any(|word| is_among(word, &["and", "but", "if", "when", "because", "that"]))
        || question[words[first_topical].range.start..word.range.start]
            .contains([',', '.', ';', '?']);
    let has_antecedent = own_clause || topical_before > 2 || before.iter().any(|word| word.is_name);
    !has_antecedent
        && !word.is_name
        && match &*word.lower {
            // "Is it safe to swim?" and "How long does it take to boil an egg?"
            "it" => {
                !after
                    .iter()
                    .take(3)
                    .skip(1)
                    .any(|word| is_among(word, &["to", "that"]))
                    || after.iter().all(|word| !word.is_topical())
            }
            "its" | "their" | "his" | "her" => {
                topical_before == 0
                    || !before.last().is_some_and(Word::is_topical)
                    || topical_before == 1
            }
            "they" | "them" | "he" | "she" | "him" => true,
            "this" | "these" | "those" => !after.first().is_some_and(|next| {
                is_among(next, &["week", "month", "year", "morning", "evening"])
            }),
            "that" => after.len() <= 1 || topical_before == 0,
            "there" => {
                after.is_empty()
                    && !before
                        .last()
                        .is_some_and(|word| is_among(word, &["is", "are", "was", "were"]))
            }
            _ => false,
        }
}

/// What the last turn was about: a name in its question, else the words that its question shares
/// with the cited title, else the name that answered "who" or "which", else its question's words.
fn topic(last: &Turn) -> Option<String> {
    let asked = words(&last.question, false);
    let title = topic_terms(last.title.as_deref().unwrap_or_default());
    let in_title = |word: &Word| {
        word.is_topical()
            && topic_terms(&word.lower)
                .iter()
                .any(|term| title.contains(term))
    };
    let names = runs(&last.question, &asked, |word| word.is_name);
    let titled = runs(&last.question, &asked, in_title);
    let chosen = asked
        .first()
        .filter(|word| ["who", "which"].contains(&&*word.lower))
        .and_then(|_| new_name(last));
    let named = names.iter().find(|name| {
        titled
            .iter()
            .any(|run| run.contains(**name) || name.contains(run))
    });
    let which = chosen.filter(|_| asked[0].lower == "which");
    let plain = runs(&last.question, &asked, Word::is_topical);
    let found = which
        .or(named.or(names.first()).or(titled.last()).copied())
        .or(chosen);
    found
        .map(|topic| topic.trim_end_matches("'s").to_owned())
        .or_else(|| (!plain.is_empty()).then(|| plain.join(" ")))
}

/// The first name of the last answer that its question did not give, else of the question itself.
fn new_name(last: &Turn) -> Option<&str> {
    let asked = topic_terms(&last.question);
    let of_person = last
        .question
        .to_lowercase()
        .split_whitespace()
        .any(|word| ["who", "whom", "which"].contains(&word));
    let names = runs(&last.answer, &words(&last.answer, true), |word| {
        word.is_name
    });
    names.into_iter().filter(|_| of_person).find(|name| {
        !topic_terms(name).iter().any(|term| asked.contains(term)) || name.contains(' ')
    })
}

/// The names in a question. In one with every word capitalised, none can be told.
pub(super) fn names(question: &str) -> Vec<&str> {
    let words = words(question, false);
    let is_plain = |word: &Word| question[word.range.clone()].starts_with(char::is_lowercase);
    if words.iter().any(is_plain) {
        runs(question, &words, |word| word.is_name)
    } else {
        Vec::new()
    }
}

/// The stretches of `text` whose words all pass `keep`.
fn runs<'a>(text: &'a str, words: &[Word], keep: impl Fn(&Word) -> bool) -> Vec<&'a str> {
    let joined = |a: &Word, b: &Word| {
        keep(a) && keep(b) && [" ", "-"].contains(&&text[a.range.end..b.range.start])
    };
    let kept = words.chunk_by(joined).filter(|run| keep(&run[0]));
    kept.map(|run| &text[run[0].range.start..run[run.len() - 1].range.end])
        .collect()
}

/// A statement may open with a name; a question hardly does.
fn words(text: &str, is_statement: bool) -> Vec<Word> {
    let has_case = text.contains(char::is_lowercase);
    let word = |(start, written): (usize, &str)| {
        let lower = written.to_lowercase();
        let opens = text[..start]
            .trim_end()
            .chars()
            .next_back()
            .is_none_or(|c| ".?!:".contains(c));
        let capital =
            has_case && written.starts_with(char::is_uppercase) && (is_statement || !opens);
        let is_name = capital
            && (!frames_question(&lower)
                || (written.len() > 1 && !written.contains(char::is_lowercase)));
        Word {
            range: start..start + written.len(),
            lower,
            is_name,
        }
    };
    text.unicode_word_indices().map(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(question: &str, answer: &str, title: &str, next: &str) -> FollowUp {
        follow_up(
            next,
            &Turn {
                question: question.into(),
                answer: answer.into(),
                title: Some(title.into()),
            },
        )
    }

    #[test]
    fn pronouns_and_ellipses_are_filled_in() {
        let ceres = |next| {
            after(
                "Who discovered Ceres?",
                "Giuseppe Piazzi discovered Ceres in 1801.",
                "Ceres",
                next,
            )
        };
        for (next, meant) in [
            ("How big is it?", "How big is Ceres?"),
            ("What is its diameter?", "What is Ceres's diameter?"),
            ("Where was he born?", "Where was Giuseppe Piazzi born?"),
            ("What about Vesta?", "Who discovered Vesta?"),
            ("And the crust?", "And the crust of Ceres?"),
            ("When?", "When: Who discovered Ceres?"),
        ] {
            assert_eq!(ceres(next), FollowUp::Surely(meant.into()));
        }
        let asthma = |next| {
            after(
                "what are the causes of asthma?",
                "Pollen can start it.",
                "Asthma",
                next,
            )
        };
        assert_eq!(
            asthma("how is it treated?"),
            FollowUp::Surely("how is asthma treated?".into())
        );
        assert_eq!(
            asthma("What are the symptoms?"),
            FollowUp::Perhaps("What are the symptoms of asthma?".into())
        );
    }

    #[test]
    fn a_new_subject_is_left_alone() {
        for next in [
            "What is Vesta?",
            "what is diabetes",
            "What is gout and how is it treated?",
            "I have a cold. How long will it last?",
            "Is it safe to take aspirin with warfarin?",
            "How many moons are there around Mars?",
            "Which planet has a moon that is sinking?",
            "Who runs the IT desk?",
        ] {
            assert_eq!(
                after("Who discovered Ceres?", "Piazzi did.", "Ceres", next),
                FollowUp::No,
                "{next}"
            );
        }
    }
}
