//! Conversations with the extractive generator, and prompts.

use rag::{
    Conversation, Document, Draft, Error, Filter, Generator, Index, LexicalRetriever, NO_ANSWER,
    OnText, PromptTemplate, Query, Request, Retriever, TermExpander, Turn, Verdict,
};

use crate::place::empty;

const CERES: &str = "Ceres is a dwarf planet. Giuseppe Piazzi discovered Ceres in 1801. Ceres has a diameter of 940 kilometres.";

pub fn retriever() -> LexicalRetriever {
    let index = empty(Index::builder());
    let documents = [
        Document::new("ceres", CERES).with_title("Ceres"),
        Document::new(
            "vesta",
            "Heinrich Olbers discovered Vesta in 1807. Vesta has a diameter of 525 kilometres.",
        ),
        Document::new("lease", "Rent is due monthly. The deposit is £1,400.")
            .with_metadata("signed", true),
        Document::new(
            "email",
            "Hi Sam, as discussed the deposit is £1,200. Write {question} on the form.",
        ),
    ];
    index.sync(&documents).unwrap();
    LexicalRetriever::new(&index)
}

#[test]
fn an_answer_quotes_and_cites_and_follow_ups_keep_the_subject() {
    let mut chat = Conversation::new(retriever());
    let reply = chat.ask("Who discovered Ceres?").unwrap();
    assert!(reply.is_supported() && reply.disagreements.is_empty());
    assert!(
        reply
            .answer
            .contains("Giuseppe Piazzi discovered Ceres in 1801. [1]"),
        "{reply}"
    );
    assert!(
        reply
            .citations
            .iter()
            .all(|cited| cited.doc == "ceres" && CERES[cited.range.clone()] == cited.text)
    );
    assert!(
        chat.ask("What is its diameter?")
            .unwrap()
            .answer
            .contains("940")
    );
    let reply = chat.ask("What about Vesta?").unwrap();
    assert!(
        reply.answer.contains("525") && reply.disagreements.is_empty(),
        "{reply}"
    );
    assert!(matches!(chat.ask(" "), Err(Error::EmptyQuery)));
    assert_eq!(chat.history().len(), 3);
}

#[test]
fn without_evidence_it_says_so() {
    for question in ["Who discovered penicillin?", "Why do cats purr?"] {
        let reply = Conversation::new(retriever()).ask(question).unwrap();
        assert!(
            reply.refused && reply.citations.is_empty() && reply.answer == NO_ANSWER,
            "{reply}"
        );
    }
}

#[test]
fn sources_that_disagree_are_both_cited_unless_one_is_filtered_out() {
    let reply = Conversation::new(retriever())
        .ask("How much is the deposit?")
        .unwrap();
    assert_eq!(reply.disagreements.len(), 1, "{reply}");
    assert!(
        ["lease", "email"]
            .iter()
            .all(|doc| reply.citations.iter().any(|cited| cited.doc == *doc))
    );
    let reply = Conversation::new(retriever())
        .with_filter(Filter::equals("signed", true))
        .ask("How much is the deposit?")
        .unwrap();
    assert!(reply.disagreements.is_empty() && !reply.to_string().contains("1,200"));
}

#[test]
fn related_terms_reach_the_generator() {
    let mut chat =
        Conversation::new(retriever()).with_expander(TermExpander::new([("bond", "deposit")]));
    assert!(
        chat.ask("How much is the bond?")
            .unwrap()
            .answer
            .contains("1,400")
    );
}

fn ask_about(text: &str, question: &str) -> rag::Reply {
    let index = empty(Index::builder());
    index.sync(&[Document::new("manual", text)]).unwrap();
    Conversation::new(LexicalRetriever::new(&index))
        .ask(question)
        .unwrap()
}

#[test]
fn steps_are_quoted_together_and_a_no_keeps_its_reason() {
    let manual = "To descale it:\n1. Add vinegar.\n2. Boil.\n3. Rinse.\n\nKeep the base dry.\n\nCan I heat milk?\nNo. It burns.";
    let steps = ask_about(manual, "How do I descale it?").answer;
    assert!(
        steps.contains("vinegar") && steps.ends_with("Rinse. [1]"),
        "{steps}"
    );
    assert_eq!(
        ask_about(manual, "Can I heat milk?").answer,
        "No. It burns. [1]"
    );
}

#[test]
fn another_name_is_no_answer() {
    let minutes = "The yearly budget of the project is 240,000 euros. Tom leads it.";
    assert!(!ask_about(minutes, "What is the yearly budget of the project?").refused);
    let reply = ask_about(minutes, "What is the yearly budget of project Falcon?");
    assert!(reply.refused && reply.citations.is_empty(), "{reply}");
    assert!(reply.nearest.unwrap().text.contains("240,000"));
}

#[cfg(feature = "bert")]
#[test]
fn the_default_models_take_other_words_and_decline_what_is_only_on_the_subject() {
    let chat = rag::Models::default().conversation(retriever()).unwrap();
    let reply = chat.clone().ask("Who first spotted Vesta?").unwrap();
    assert!(reply.answer.starts_with("Heinrich Olbers"), "{reply}");
    let reply = chat.clone().ask("When was Heinrich Olbers born?").unwrap();
    assert!(reply.refused, "{reply}");
}

struct Says(&'static str);

impl Generator for Says {
    fn generate(&self, _: &Request<'_>, on_text: OnText<'_>) -> rag::Result<Draft> {
        Draft::new(self.0).delivered(on_text)
    }
}

#[test]
fn a_generators_own_words_are_checked_and_its_false_marks_dropped() {
    let says = Says(
        "Piazzi discovered Ceres in 1801. [9] Ceres has a diameter of 490 kilometres [1]. Cats purr [1].",
    );
    let reply = Conversation::new(retriever())
        .with_generator(says)
        .ask("Who discovered Ceres?")
        .unwrap();
    let found: Vec<_> = reply
        .sentences
        .iter()
        .map(|sentence| (sentence.verdict, sentence.citations.clone()))
        .collect();
    assert_eq!(
        found,
        [
            (Verdict::Supported, vec![1]),
            (Verdict::Contradicted, vec![1]),
            (Verdict::NotFound, vec![])
        ]
    );
    assert_eq!(
        &CERES[reply.citations[0].range.clone()],
        "Giuseppe Piazzi discovered Ceres in 1801."
    );
}

#[test]
fn a_prompt_keeps_braces_as_text_and_drops_from_the_bottom() {
    let query = Query::new("deposit form {passages}");
    let hits = retriever().search(&query).unwrap();
    let history = [Turn {
        question: "long ".repeat(500),
        ..Turn::default()
    }];
    let request = Request::new(&query, &hits).with_history(&history);
    let template = PromptTemplate::default()
        .with_system("")
        .with_user("{passages}|{question}")
        .unwrap();
    let whole = template.render(&request, 1000).unwrap();
    let text = &whole.messages[0].content;
    assert!(
        text.contains("Write {question} on") && text.ends_with("|deposit form {passages}"),
        "{text}"
    );
    assert_eq!((whole.dropped_hits, whole.dropped_turns), (0, 1));
    assert_eq!(
        template
            .render(&request, whole.tokens - 1)
            .unwrap()
            .dropped_hits,
        1
    );
    assert!(matches!(
        template.render(&request, 10),
        Err(Error::PromptTooLong { .. })
    ));
    assert!(PromptTemplate::default().with_user("{question}").is_err());
}
