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
    word.ends_with("ics")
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
    const NOUNS: &str = "advantage amount answer approach area argument article aspect author average basis case cause \
        change claim concept conclusion condition consequence data debate definition detail difference discovery \
        distance effect element end equation event evidence example exception experiment explanation fact factor feature figure \
        finding form formula goal group hypothesis idea image information issue kind level limit list majority material \
        matter measurement mechanism method model name number object observation one paper part pattern period phenomenon \
        picture point position possibility principle problem procedure process project proposal purpose question range rate \
        ratio reason region relation relationship remainder report research researcher rest result scenario side \
        situation size solution source step structure study subject system table team technique term test theory thing \
        time type value version view way word work";
    NOUNS.split(' ').any(|listed| listed == noun)
}

/// As a modifier it compares with something said before: "the same orbit", "another comet".
pub(super) fn looks_back(word: &str) -> bool {
    matches!(
        word,
        "same"
            | "latter"
            | "former"
            | "another"
            | "other"
            | "others"
            | "similar"
            | "resulting"
            | "remaining"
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
    ADVERBS.split(' ').any(|listed| listed == word)
}

/// It stands inside a person's name: "Ludwig van Beethoven".
pub(super) fn is_name_particle(word: &str) -> bool {
    matches!(
        word,
        "de" | "van" | "von" | "der" | "da" | "di" | "du" | "la" | "le" | "al" | "ibn"
    )
}
