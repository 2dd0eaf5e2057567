//! What only the shared index does. The other tests also run against it; see `place.rs`.

use std::thread;
use std::time::Duration;

use rag::{Document, Error, Index, LexicalRetriever, Query, Retriever};
use tokio_postgres::{NoTls, SimpleQueryMessage};

use crate::place::Place;
use crate::store::{edition, hits, stored};
use crate::toys::{Words, documents, full, ids};

pub fn url() -> String {
    std::env::var("KELM_TEST_POSTGRES").unwrap()
}

impl Place {
    /// Runs statements in this schema, and returns the first column of their rows.
    pub fn sql(&self, statements: &str) -> Vec<String> {
        let schema = self.for_child().1.replace('"', "\"\"");
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let messages = runtime.block_on(async {
            let (client, connection) = tokio_postgres::connect(&url(), NoTls).await?;
            tokio::spawn(connection);
            client
                .simple_query(&format!(
                    "SET search_path = \"{schema}\", public; {statements}"
                ))
                .await
        });
        let cell = |message| match message {
            SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
            _ => None,
        };
        messages.unwrap().into_iter().filter_map(cell).collect()
    }
}

#[test]
fn a_failed_connection_names_the_server_and_never_the_password() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    for (url, words) in [
        (
            format!("postgres://me:sesame@{closed}/notes"),
            format!("{closed}/notes"),
        ),
        (
            "postgres://me@localhost/notes?sesame=1".into(),
            "cannot be read".into(),
        ),
    ] {
        let error = Index::builder().connect(&url, "kelm").unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(
            shown.contains(&words) && !shown.contains("sesame"),
            "{shown}"
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL: cargo xtask test --services"]
fn service_writers_take_turns_and_lose_nothing() {
    let place = Place::schema();
    thread::scope(|scope| {
        for writer in 0..6 {
            let place = &place;
            scope.spawn(move || {
                let index = place
                    .open(Index::builder().with_embedder(Words::new("words")))
                    .unwrap();
                for round in 0..5 {
                    let page = |id: String| Document::new(id, format!("Edition {writer} {round}."));
                    let pages =
                        [format!("{writer}/{round}"), "left".into(), "right".into()].map(page);
                    index.add(&pages).unwrap();
                }
            });
        }
    });
    let index = place
        .open(Index::builder().with_embedder(Words::new("words")))
        .unwrap();
    assert_eq!(index.document_count(), 6 * 5 + 2);
    let shared = "SELECT DISTINCT text FROM passages JOIN documents d ON d.key = document WHERE id IN ('left', 'right')";
    assert_eq!(place.sql(shared).len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL: cargo xtask test --services"]
fn service_a_reader_follows_by_itself_and_outlives_its_connections() {
    let place = Place::schema();
    let (writer, reader) = (stored(&place), stored(&place));
    writer.remove(["ceres"]).unwrap();
    let has_followed = || {
        thread::sleep(Duration::from_millis(100));
        !ids(&hits(&reader)).contains(&"ceres")
    };
    assert!((0..600).any(|_| has_followed()));
    assert_eq!(hits(&reader), hits(&writer));

    let named = format!("{}?application_name=cut{}", url(), std::process::id());
    let cut = full(Words::new("words"))
        .connect(&named, &place.for_child().1)
        .unwrap();
    let ended = place.sql(&format!(
        "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'cut{}'",
        std::process::id()
    ));
    assert!(!ended.is_empty());
    // The first call may still meet the closed connection.
    assert_eq!(
        cut.sync(&documents())
            .or_else(|_| cut.sync(&documents()))
            .unwrap()
            .added,
        1
    );
}

#[test]
#[ignore = "needs PostgreSQL: cargo xtask test --services"]
fn service_an_update_that_the_server_refuses_changes_nothing() {
    let place = Place::schema();
    let index = place.open(Index::builder()).unwrap();
    index.sync(&edition(0)).unwrap();
    place.sql("ALTER TABLE passages ADD CONSTRAINT no_room CHECK (text <> 'Edition 1.')");
    assert!(
        matches!(index.sync(&edition(1)), Err(Error::Database { reason, .. }) if reason.contains("no_room"))
    );
    for index in [&index, &place.open(Index::builder()).unwrap()] {
        let found = LexicalRetriever::new(index).search(&Query::new("0").with_top(1000));
        assert_eq!(found.unwrap().len(), 200);
    }
    assert_eq!(index.sync(&edition(2)).unwrap().replaced, 200);
}

#[test]
#[ignore = "needs PostgreSQL: cargo xtask test --services"]
fn service_tables_serve_sql_and_text_stays_text() {
    let place = Place::schema();
    let index = stored(&place);
    assert_eq!(
        place.sql("SELECT sentence FROM facts WHERE negated AND NOT asserted"),
        ["Ceres does not contain gold."]
    );
    let nearest = "SELECT id FROM passages JOIN documents d ON d.key = document WHERE metadata ->> 'team' = 'open'
        ORDER BY embedding <=> (SELECT embedding FROM passages WHERE text LIKE 'Naples%') LIMIT 1";
    assert_eq!(place.sql(nearest), ["naples"]);

    let odd = [Document::new(
        "'); DROP TABLE facts; --\0".repeat(999),
        "A NUL\0 byte.\n\\.\n",
    )
    .with_metadata("\0", "\0")];
    index.add(&odd).unwrap();
    assert_eq!(
        place
            .open(full(Words::new("words")))
            .unwrap()
            .add(&odd)
            .unwrap()
            .unchanged,
        1
    );

    place.sql("DELETE FROM passages WHERE text LIKE 'Naples%'");
    let refusal = || {
        place
            .open(full(Words::new("words")))
            .unwrap_err()
            .to_string()
    };
    assert!(
        refusal().contains("\"naples\" were changed by hand"),
        "{}",
        refusal()
    );
    place.sql("UPDATE kelm_index SET version = 2");
    assert!(refusal().contains("version 2"), "{}", refusal());
}

/// The dump holds `documents()`, as version 1 of the schema stores them. It never changes.
#[test]
#[ignore = "needs PostgreSQL: cargo xtask test --services"]
fn service_a_schema_of_the_first_version_opens_whole_and_takes_updates() {
    let (place, other) = (Place::Schema("kelm_v1".into()), stored(&Place::schema()));
    place.sql(concat!(
        "DROP SCHEMA IF EXISTS kelm_v1 CASCADE;\n",
        include_str!("../postgres-v1.sql")
    ));
    let index = place.open(full(Words::new("words"))).unwrap();
    assert_eq!(index.sync(&documents()).unwrap().unchanged, 5);
    assert_eq!(ids(&hits(&index)), ids(&hits(&other)));
    assert_eq!(index.remove(["dawn"]).unwrap().removed, 1);
}
