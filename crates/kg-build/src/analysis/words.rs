//! Closed classes of English words. Each test takes a word in lower case.

/// It tells how many, and is no part of a thing's name.
pub(super) fn is_quantifier(word: &str) -> bool {
    matches!(
        word,
        "many"
            | "most"
            | "much"
            | "several"
            | "few"
            | "fewer"
            | "more"
            | "less"
            | "little"
            | "various"
            | "numerous"
            | "multiple"
            | "other"
            | "such"
            | "own"
            | "certain"
            | "enough"
            | "additional"
            | "further"
    )
}

/// Before "of", it gives an amount of the noun that follows: "hundreds of volcanoes".
pub(super) fn is_amount(word: &str) -> bool {
    matches!(
        word,
        "one"
            | "some"
            | "all"
            | "each"
            | "both"
            | "none"
            | "any"
            | "many"
            | "most"
            | "much"
            | "several"
            | "few"
            | "half"
            | "dozens"
            | "hundreds"
            | "thousands"
            | "millions"
            | "billions"
            | "lots"
            | "lot"
            | "plenty"
            | "couple"
            | "handful"
            | "majority"
            | "tens"
            | "number"
            | "variety"
    )
}

pub(super) fn is_honorific(word: &str) -> bool {
    matches!(
        word.trim_end_matches('.'),
        "mr" | "mrs"
            | "ms"
            | "miss"
            | "dr"
            | "prof"
            | "professor"
            | "sir"
            | "dame"
            | "president"
            | "senator"
            | "ceo"
    )
}

/// A month, a weekday or an era, which has a capital but names no entity.
pub(super) fn is_time_name(word: &str) -> bool {
    matches!(
        word,
        "january"
            | "february"
            | "march"
            | "april"
            | "may"
            | "june"
            | "july"
            | "august"
            | "september"
            | "october"
            | "november"
            | "december"
            | "monday"
            | "tuesday"
            | "wednesday"
            | "thursday"
            | "friday"
            | "saturday"
            | "sunday"
            | "bc"
            | "bce"
            | "ce"
            | "utc"
    )
}

/// With "the" it is a name even in lower case.
pub(super) fn is_unique(word: &str) -> bool {
    matches!(
        word,
        "sun" | "moon" | "earth" | "universe" | "internet" | "equator"
    )
}

/// It ends like a plural but has no other singular, or a singular that means something else.
pub(super) fn is_invariant(word: &str) -> bool {
    word.ends_with("sis")
        || word.ends_with("itis")
        || word.ends_with("ics")
            && !matches!(
                word,
                "antibiotics"
                    | "characteristics"
                    | "topics"
                    | "plastics"
                    | "critics"
                    | "clinics"
                    | "fabrics"
            )
        || matches!(
            word,
            "species"
                | "subspecies"
                | "lens"
                | "series"
                | "means"
                | "data"
                | "media"
                | "news"
                | "diabetes"
                | "measles"
                | "people"
                | "remains"
                | "goods"
        )
}

/// It sums up earlier words or needs a complement, so with "the" alone it names nothing.
pub(super) fn needs_context(noun: &str) -> bool {
    const NOUNS: &str = "advantage alternative amount answer approach area argument article aspect author average basis case cause \
        change claim concept conclusion condition consequence data debate definition detail difference discovery \
        distance effect element end equation event evidence example exception experiment explanation fact factor feature figure \
        finding form formula goal group hypothesis idea image information issue kind level limit list majority material \
        matter measurement mechanism method model name number object observation option paper part pattern period phenomenon \
        picture point position possibility principle problem procedure process project proposal purpose question range rate \
        ratio reason region relation relationship remainder report research researcher rest result scenario side \
        situation size solution source step structure study subject suggestion system table team technique term test theory thing \
        time type value variant version view way word work \
        male female adult individual member date";
    is_listed(NOUNS, noun)
}

/// It is always an example of, an effect on or a reason for something.
pub(super) fn is_relational(noun: &str) -> bool {
    is_listed(
        "example instance exception effect impact influence role factor reason cause result consequence explanation",
        noun,
    )
}

/// As a modifier it compares with something said before: "the same orbit", "another comet".
pub(super) fn looks_back(word: &str) -> bool {
    matches!(
        word,
        "same"
            | "latter"
            | "former"
            | "another"
            | "alternative"
            | "other"
            | "others"
            | "similar"
            | "similarly"
            | "resulting"
            | "remaining"
            | "rest"
            | "remainder"
            | "above"
            | "following"
            | "previous"
            | "next"
            | "aforementioned"
            | "corresponding"
            | "subsequent"
            | "respective"
            | "comparable"
            | "related"
            | "additional"
            | "further"
    )
}

/// As an adverb it says how often or at what time a statement holds.
pub(super) fn limits_time(word: &str) -> bool {
    const ADVERBS: &str = "sometimes often usually generally typically normally occasionally rarely seldom never \
        always initially originally formerly previously traditionally historically eventually currently today now once only";
    is_listed(ADVERBS, word)
}

/// It stands inside a person's name: "Ludwig van Beethoven".
pub(super) fn is_name_particle(word: &str) -> bool {
    matches!(
        word,
        "de" | "van" | "von" | "der" | "da" | "di" | "du" | "la" | "le" | "al" | "ibn"
    )
}

/// It ends the name of a business, which then goes by the word before: "Acme Corporation".
pub(super) fn is_company_word(word: &str) -> bool {
    const WORDS: &str = "inc ltd llc plc gmbh ag corp corporation co company limited holdings group industries \
        systems technologies electronics robotics software motors airlines pharmaceuticals labs partners";
    is_listed(WORDS, word.trim_end_matches('.'))
}

/// As a verb's lemma it promises a complete list: "consists of".
pub(super) fn is_exhaustive(verb: &str) -> bool {
    is_listed(
        "consist comprise compose divide subdivide split combine range vary",
        verb,
    )
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// "nebulae", which the tagger often takes for a singular or an adjective.
pub(super) fn is_latin_plural(word: &str) -> bool {
    word.len() > 4 && word.ends_with("ae")
}

/// It speaks against the "that" clause that follows.
pub(super) fn is_doubting(word: &str) -> bool {
    is_listed(
        "unlikely improbable doubtful doubt unclear no nobody none few",
        word,
    )
}

/// After "it is", it speaks of a clause and not of a thing.
pub(super) fn judges_a_clause(word: &str) -> bool {
    is_listed(
        "possible impossible likely unlikely probable necessary clear unclear true difficult easy due",
        word,
    )
}

/// It stands for a word, and so means little until one knows what the word is for.
pub(super) fn is_about_a_word(noun: &str) -> bool {
    is_listed(
        "name word term adjective pronunciation spelling translation abbreviation symbol",
        noun,
    )
}
