//! The closed classes of English words that the rules tell apart.

use kelm_parse::{Dep, Tag};

use crate::word::Word;

/// Defines a test of whether a lower-case word or lemma is among the listed ones.
macro_rules! word_class {
    ($(#[$doc:meta])* $name:ident: $($word:literal)*) => {
        $(#[$doc])*
        pub(crate) fn $name(word: &str) -> bool {
            matches!(word, $($word)|*)
        }
    };
}

word_class! {
    /// Adverbs that tie a sentence to its neighbours and add nothing to the fact.
    is_connective: "also" "then" "however" "thus" "therefore" "hence" "moreover" "furthermore"
    "nevertheless" "nonetheless" "meanwhile" "instead" "indeed" "consequently" "additionally"
    "similarly" "likewise" "accordingly" "besides" "conversely" "alternatively" "so" "though" "too"
    "anyway" "interestingly" "unfortunately" "fortunately" "finally" "actually" "thereby" "again"
    "subsequently" "both" "either" "rather" "notably" "specifically" "i.e." "e.g." "overall"
    "surprisingly" "importantly" "curiously" "remarkably" "ironically" "incidentally" "clearly"
    "obviously" "naturally" "firstly" "secondly" "lastly" "yet"
}

word_class! {
    /// Nouns that make a connective with their preposition: "in addition", "for example".
    is_connective_noun: "addition" "example" "instance" "fact" "result" "contrast" "turn" "course"
    "particular" "general" "hand" "comparison" "consequence" "short" "words" "meantime" "effect"
}

word_class! {
    /// Bare words that make an adverb with their preposition: "in theory", "on average".
    is_adverbial_noun: "principle" "theory" "practice" "average" "first" "last" "least" "most" "all"
    "part" "time" "times" "total" "detail" "common" "present" "once" "best" "large" "itself" "now"
}

word_class! {
    /// Bare nouns inside a preposition of several words: "in front of", "with respect to".
    is_preposition_noun: "front" "order" "addition" "terms" "top" "respect" "regard" "response"
    "spite" "favor" "favour" "behalf" "relation" "place" "part" "means" "case" "contrast" "charge"
    "conjunction" "accordance" "exchange" "return" "honor" "honour" "excess" "comparison" "virtue"
}

word_class! {
    /// Nouns that measure out what follows their "of" and name nothing themselves.
    is_partitive: "number" "lot" "lots" "variety" "couple" "total" "majority" "kind" "sort" "type"
    "series" "range" "amount" "pair" "set" "rest" "bulk" "handful" "plenty" "dozens" "hundreds"
    "thousands" "millions" "billions" "form" "percent" "%" "half" "portion" "fraction" "part"
}

word_class! {
    /// Words whose complements hold only together: "a mixture of A and B", "A and B collide".
    is_collective: "between" "among" "amongst" "mixture" "mix" "combination" "blend" "pair" "sum"
    "ratio" "product" "alloy" "merger" "union" "intersection" "junction" "total" "combine" "collide" "merge" "meet"
    "marry" "differ" "coincide" "interact" "share" "together" "respectively" "jointly" "similar"
    "identical" "equal" "different" "other" "apart"
}

word_class! {
    /// Lemmas of verbs that pass on what somebody says, thinks or found.
    is_reporting: "say" "tell" "state" "claim" "report" "announce" "argue" "add" "note" "write"
    "explain" "declare" "assert" "contend" "insist" "maintain" "warn" "admit" "acknowledge" "concede"
    "confirm" "conclude" "emphasize" "emphasise" "stress" "observe" "remark" "comment" "reply"
    "recall" "testify" "allege" "complain" "agree" "promise" "show" "find" "discover" "reveal"
    "demonstrate" "prove" "determine" "realize" "realise" "know" "learn" "notice" "see" "hear"
    "point" "mention" "rule" "hold" "teach" "establish" "calculate" "recognize" "recognise" "decide"
    "disclose" "respond" "charge" "caution" "boast" "reason" "deduce" "infer" "understand"
}

word_class! {
    /// Lemmas of verbs that report something without vouching for it.
    is_supposing: "think" "believe" "suggest" "suspect" "suppose" "assume" "propose" "speculate"
    "hypothesize" "hypothesise" "theorize" "theorise" "postulate" "predict" "expect" "estimate"
    "hope" "fear" "feel" "indicate" "presume" "conjecture" "imagine" "guess" "doubt" "rumor"
    "rumour" "project" "forecast" "posit" "consider" "repute" "worry" "figure"
}

word_class! {
    /// Words that leave a statement open.
    is_hedge: "may" "might" "could" "would" "'d" "perhaps" "maybe" "possibly" "probably" "likely"
    "unlikely" "presumably" "apparently" "reportedly" "allegedly" "supposedly" "seemingly"
    "potentially" "arguably" "purportedly" "conceivably" "theoretically" "hypothetically" "rarely"
    "seldom" "barely" "hardly" "scarcely"
}

word_class! {
    /// Words under which a "that" clause is stated as true: "means that", "the fact that".
    is_factive: "mean" "be" "fact" "clear" "true" "evident" "obvious" "certain" "aware" "turn"
    "follow" "happen" "discovery" "surprising" "remarkable" "noteworthy" "imply"
}

word_class! {
    /// Lemmas of words that call a "that" clause false.
    is_falsehood: "deny" "pretend" "false" "untrue" "myth" "misconception" "fallacy" "lie" "refute"
    "disprove" "impossible" "wish"
}

word_class! {
    /// Lemmas of nouns that can be the source of a claim.
    is_authority: "report" "study" "source" "official" "analyst" "expert" "researcher" "scientist"
    "theory" "model" "legend" "tradition" "myth" "mythology" "estimate" "survey" "census" "datum" "data"
    "police" "witness" "spokesman" "document" "record" "author" "hypothesis"
}

word_class! {
    /// Lemmas of verbs whose complement may be an "-ing" form: "began building".
    takes_gerund: "begin" "start" "stop" "finish" "continue" "keep" "cease" "resume" "avoid" "like"
    "enjoy" "love" "hate" "prefer" "consider" "try" "involve" "include" "require" "mean" "suggest"
    "propose" "recommend" "admit" "deny" "risk" "quit" "be" "go" "end" "spend" "allow" "forbid"
}

word_class! {
    /// Conjunctions that open a condition.
    is_condition: "if" "unless" "provided" "providing" "assuming" "supposing" "whenever"
}

word_class! {
    /// Conjunctions whose clause gives a reason or a contrast, and so limits nothing.
    is_aside_conjunction: "because" "since" "although" "though" "whereas" "while" "whilst" "as" "so"
    "for" "but"
}

word_class! {
    /// Words that deny by standing in a noun phrase.
    is_negative: "no" "none" "nothing" "nobody" "neither" "nor" "nowhere"
}

word_class! {
    /// Modifiers that single a thing out of a group, which the phrase must then name.
    is_selective: "only" "first" "second" "third" "last" "same" "sole" "next" "all" "every" "any"
    "no" "most" "least" "few"
}

word_class! {
    /// Words that stand for a noun said elsewhere, or for none.
    is_pro_form: "this" "that" "these" "those" "there" "here" "others" "other" "another" "some"
    "many" "few" "several" "both" "each" "all" "most" "much" "none" "one" "ones" "such" "either"
    "neither" "former" "latter" "something" "anything" "nothing" "everything" "someone" "anyone"
    "everyone" "nobody" "more" "any"
}

word_class! {
    /// Lemmas of nouns that name a time.
    is_time_noun: "january" "february" "march" "april" "may" "june" "july" "august" "september"
    "october" "november" "december" "jan." "feb." "aug." "sept." "oct." "nov." "dec." "monday"
    "tuesday" "wednesday" "thursday" "friday" "saturday" "sunday" "year" "month" "week" "day" "hour"
    "minute" "century" "decade" "millennium" "time" "night" "morning" "evening" "afternoon" "today"
    "yesterday" "tomorrow" "spring" "summer" "autumn" "winter" "bc" "bce" "ad" "ce" "quarter"
}

word_class! {
    /// Lemmas of units that make a number a measure.
    is_unit: "%" "percent" "km" "m" "cm" "mm" "nm" "kg" "g" "km/s" "m/s" "km/h" "mph" "au" "k" "c" "f"
    "kilometre" "kilometer" "metre" "meter" "mile" "foot" "inch" "gram" "kilogram" "tonne" "ton"
    "pound" "litre" "liter" "gallon" "acre" "hectare" "degree" "kelvin" "second" "dollar" "euro"
    "cent" "yen" "watt" "volt" "parsec" "light-year"
}

/// Whether a noun phrase names a date or a period.
pub(crate) fn is_time(head: Word<'_>) -> bool {
    let digits = head
        .text()
        .trim_end_matches('s')
        .split(['-', '–', '/'])
        .next();
    let is_year = digits.is_some_and(|year| year.len() == 4 && year.parse::<u16>().is_ok());
    is_year || is_time_noun(head.lower()) || is_time_noun(head.lemma())
}

/// Whether a noun phrase is a number, a measure or a date.
pub(crate) fn is_quantity(head: Word<'_>) -> bool {
    let is_measure = is_unit(head.lower()) || is_unit(head.lemma()) || is_time(head);
    let is_counted = head.dependents().any(|child| child.tag() == Tag::CD);
    let is_number = matches!(head.tag(), Tag::CD | Tag::Currency) && head.lower() != "one";
    let is_share = head
        .dependents()
        .any(|child| child.dep() == Dep::Prep && child.lower() == "of");
    ((is_number || (is_measure && is_counted)) && !is_share)
        || (is_time(head) && !head.is_common_noun())
}
