//! One pipeline as a web service holds it: inside tokio, shared by clients, and updated meanwhile.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use rag::{
    Conversation, Corpus, Document, Draft, Generator, Index, IndexBuilder, Models, OnText, Request,
    Strategy,
};
use tokio::task::spawn_blocking;

const CLIENTS: usize = 32;
const QUESTION: &str = "In which year was the asteroid Zorba discovered?";

/// Two pages that must never be seen from different editions.
fn edition(number: usize) -> [Document; 2] {
    let year = 1800 + number;
    [
        Document::new(
            "zorba",
            format!("The asteroid Zorba was discovered in {year}."),
        ),
        Document::new(
            "log",
            format!("The asteroid Zorba was first photographed in {year}."),
        ),
    ]
}

/// Writes the first passage word by word, and counts the words.
struct Slow(AtomicUsize);

impl Generator for Slow {
    fn generate(&self, request: &Request<'_>, on_text: OnText<'_>) -> rag::Result<Draft> {
        let text = &request.hits[0].passage.text;
        for word in text.split_inclusive(' ') {
            self.0.fetch_add(1, Ordering::Relaxed);
            Draft::new(word).delivered(on_text)?;
        }
        Ok(Draft::new(text))
    }
}

fn client(mut chat: Conversation) -> Result<()> {
    let reply = chat.ask(QUESTION)?;
    let on_zorba = reply
        .hits
        .iter()
        .map(|hit| &hit.passage.text)
        .filter(|text| text.contains("Zorba"));
    let years: Vec<&str> = on_zorba
        .filter_map(|text| text.rsplit(' ').next())
        .collect();
    assert!(years.len() == 2 && years[0] == years[1], "{years:?}");
    assert!(reply.answer.contains(years[0]), "{reply}");
    Ok(())
}

fn serve(open: impl FnOnce(IndexBuilder) -> rag::Result<Index>) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(async {
        // Loaded and dropped on the runtime's own threads, as the `main` of a service does.
        let models = Models::default();
        let index = open(models.index()?)?;
        index.sync(&Corpus::read(["samples/corpus"])?.documents)?;
        index.add(&edition(0))?;
        let chat = models.conversation(models.retriever(&index, Strategy::Default)?)?;

        let clients = Vec::from_iter(
            (0..CLIENTS)
                .map(|_| chat.clone())
                .map(|chat| spawn_blocking(|| client(chat))),
        );
        let mut editions = 0;
        while editions == 0 || !clients.iter().all(|client| client.is_finished()) {
            editions += 1;
            assert_eq!(index.add(&edition(editions))?.replaced, 2);
        }
        for client in clients {
            client.await??;
        }

        let slow = Arc::new(Slow(AtomicUsize::new(0)));
        let (mut chat, mut words) = (chat.with_generator(slow.clone()), 0..2);
        let cut = chat.ask_streaming(QUESTION, &mut |_| {
            words
                .next()
                .map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
        });
        assert!(cut.is_err_and(|error| error.is_cancelled()));
        assert_eq!(
            (slow.0.load(Ordering::Relaxed), chat.history().len()),
            (3, 0)
        );
        assert!(
            chat.ask(QUESTION)?
                .answer
                .contains(&(1800 + editions).to_string())
        );
        Ok(())
    })
}

#[test]
fn clients_share_an_index_in_a_folder() -> Result<()> {
    let folder = tempfile::tempdir()?;
    serve(|index| index.open(&folder))
}

#[test]
#[ignore = "needs PostgreSQL: cargo xtask test --services"]
fn service_clients_share_an_index_in_postgres() -> Result<()> {
    let url = std::env::var("KELM_TEST_POSTGRES")?;
    serve(|index| index.connect(&url, "web_service"))
}
