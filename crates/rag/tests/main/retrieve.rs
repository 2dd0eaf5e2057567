//! Each retriever's ranking, explanations and filters.

use rag::{
    DenseRetriever, Document, Error, Filter, Index, LexicalRetriever, MAX_QUERY_BYTES, Query,
    Retriever, Strategy,
};
use rand::{RngExt, SeedableRng};

use crate::place::{Place, empty};
use crate::toys::{Words, documents, full, ids};

fn index_of(documents: &[Document]) -> Index {
    let index = empty(full(Words::new("words")));
    index.sync(documents).unwrap();
    index
}

fn search(index: &Index, strategy: Strategy, query: &Query) -> rag::Result<Vec<rag::Hit>> {
    strategy
        .retriever(index, Some(Words::new("words")))
        .unwrap()
        .search(query)
}

#[test]
fn every_strategy_finds_the_page_and_points_into_it() {
    let (documents, query) = (documents(), Query::new("Vesta has an iron core"));
    let index = index_of(&documents);
    for strategy in Strategy::ALL {
        let hits = search(&index, strategy, &query).unwrap();
        assert!(ids(&hits).contains(&"vesta"), "{strategy}");
        assert!(
            strategy == Strategy::Subject || hits[0].passage.doc == "vesta",
            "{strategy}"
        );
        for hit in hits {
            let source = documents
                .iter()
                .find(|document| document.id == hit.passage.doc)
                .unwrap();
            assert_eq!(source.text[hit.passage.range.clone()], hit.passage.text);
            assert_eq!(hit.score, hit.explanation.value);
        }
    }
}

#[test]
fn scores_follow_the_bm25_formula() {
    let index = empty(Index::builder());
    let texts = ["comet comet tail", "comet dust ring moon star", "planet"];
    index
        .sync(&texts.map(|text| Document::new(text, text)))
        .unwrap();
    let hits = LexicalRetriever::new(&index)
        .search(&"The comets".into())
        .unwrap();
    let bm25 = |count: f32, length: f32| {
        (1.0f32 + 1.5 / 2.5).ln() * 2.2 * count / (count + 1.2 * (0.25 + 0.75 * length / 3.0))
    };
    assert_eq!(ids(&hits), texts[..2]);
    assert!(
        (hits[0].score - bm25(2.0, 3.0)).abs() < 1e-5
            && (hits[1].score - bm25(1.0, 5.0)).abs() < 1e-5
    );
}

#[test]
fn the_graph_reaches_a_page_that_shares_no_word_with_the_query_and_tells_how() {
    let (index, query) = (
        index_of(&documents()),
        Query::new("Where is the grave of the finder of Ceres?"),
    );
    assert!(!ids(&search(&index, Strategy::Lexical, &query).unwrap()).contains(&"giuseppe piazzi"));
    let hits = search(&index, Strategy::Graph, &query).unwrap();
    let found = hits[..3]
        .iter()
        .find(|hit| hit.passage.doc == "giuseppe piazzi")
        .unwrap();
    assert!(
        found
            .explanation
            .to_string()
            .contains("Giuseppe Piazzi discovered Ceres"),
        "{}",
        found.explanation
    );
}

#[test]
fn a_filtered_search_equals_one_over_the_allowed_documents_alone() {
    let (all, filter) = (documents(), Filter::equals("team", "open"));
    let open: Vec<Document> = all
        .iter()
        .filter(|document| filter.accepts(&document.metadata))
        .cloned()
        .collect();
    let (whole, part) = (index_of(&all), index_of(&open));
    for text in [
        "Ceres was discovered by whom?",
        "Dawn ran on xenon",
        "Piazzi died in Naples",
    ] {
        for strategy in Strategy::ALL {
            let filtered = search(
                &whole,
                strategy,
                &Query::new(text).with_filter(filter.clone()),
            )
            .unwrap();
            assert_eq!(
                filtered,
                search(&part, strategy, &text.into()).unwrap(),
                "{strategy}: {text}"
            );
        }
    }
}

#[test]
fn query_syntax_is_plain_text_and_bad_queries_are_refused() {
    let index = index_of(&documents());
    let lexical = |text: &str| search(&index, Strategy::Lexical, &text.into()).unwrap();
    assert_eq!(
        lexical("-vesta +(iron^ \"core:* ~"),
        lexical("vesta iron core")
    );
    for strategy in Strategy::ALL {
        assert!(matches!(
            search(&index, strategy, &" \n".into()),
            Err(Error::EmptyQuery)
        ));
        let long = Query::new("a".repeat(MAX_QUERY_BYTES + 1));
        assert!(matches!(
            search(&index, strategy, &long),
            Err(Error::QueryTooLong { .. })
        ));
        assert!(
            search(&index, strategy, &Query::new("Vesta?").with_top(0))
                .unwrap()
                .is_empty()
        );
        assert!(
            search(&index_of(&[]), strategy, &"Vesta is what?".into())
                .unwrap()
                .is_empty()
        );
    }
}

#[test]
fn a_long_document_has_many_passages_and_one_hit_by_document() {
    let index = index_of(&[Document::new(
        "long",
        "The comet grew a bright tail near the Sun. ".repeat(100),
    )]);
    let query = Query::new("comet tail").with_top(usize::MAX);
    assert!(index.passage_count() >= 6);
    assert_eq!(
        search(&index, Strategy::Default, &query).unwrap().len(),
        index.passage_count()
    );
    assert_eq!(
        search(&index, Strategy::Default, &query.by_document())
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn approximate_search_finds_what_exact_search_does_after_updates_and_reopening() {
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let mut text = || {
        (0..12)
            .map(|_| format!("w{} ", random.random_range(0..500)))
            .collect::<String>()
    };
    let documents: Vec<Document> = (0..2000)
        .map(|number| Document::new(number.to_string(), text()).with_metadata("odd", number % 2))
        .collect();
    let place = Place::new();
    let builder = || Index::builder().with_embedder(Words::new("words"));
    let open = || place.open(builder().with_exact_up_to(100)).unwrap();
    let (exact, approximate) = (builder().in_memory().unwrap(), open());
    approximate.sync(&documents[..1500]).unwrap();
    approximate.sync(&documents[500..]).unwrap();
    exact.sync(&documents[500..]).unwrap();
    assert!(place.has_hnsw());
    let filter = |number| {
        if number % 2 == 0 {
            Filter::default()
        } else {
            Filter::equals("odd", 1)
        }
    };
    let queries: Vec<Query> = (0..40)
        .map(|number| Query::new(text()).with_filter(filter(number)))
        .collect();
    let retrieve = |index: &Index| {
        DenseRetriever::new(index)
            .unwrap()
            .retrieve(&queries)
            .unwrap()
    };
    for found in [retrieve(&approximate), retrieve(&open())] {
        let lists = found.iter().zip(retrieve(&exact));
        let shared: usize = lists
            .map(|(found, wanted)| wanted.iter().filter(|hit| found.contains(hit)).count())
            .sum();
        assert!(shared >= 392, "{shared} of 400");
    }
}
