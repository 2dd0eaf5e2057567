use super::sentences::split_sentences;

/// Whether an answer opens by declining, as in "I don't know" or "The sources do not say".
pub fn is_refusal(answer: &str) -> bool {
    const SPEAKERS: [&str; 11] = [
        "i",
        "source",
        "sources",
        "passage",
        "passages",
        "document",
        "documents",
        "context",
        "text",
        "information",
        "provided",
    ];
    const FAILINGS: [&str; 5] = ["do not", "does not", "cannot", "could not", "am unable to"];
    const TO_TELL: [&str; 10] = [
        "know",
        "say",
        "answer",
        "tell",
        "find",
        "mention",
        "specify",
        "contain",
        "provide",
        "have enough",
    ];
    let Some(first) = split_sentences(answer).into_iter().next() else {
        return false;
    };
    let spelled = answer[first]
        .to_lowercase()
        .replace('’', "'")
        .replace("can't", "cannot")
        .replace("n't", " not");
    let opening = spelled
        .replace("i'm ", "i am ")
        .split_whitespace()
        .take(14)
        .collect::<Vec<_>>()
        .join(" ");
    FAILINGS
        .iter()
        .filter_map(|failing| opening.split_once(&format!(" {failing} ")))
        .any(|(before, after)| {
            before
                .rsplit(' ')
                .next()
                .is_some_and(|speaker| SPEAKERS.contains(&speaker))
                && TO_TELL.iter().any(|verb| after.starts_with(verb))
        })
}
