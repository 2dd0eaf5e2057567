//! What a stock MediaWiki cannot be made to do: turn a client away, or fail in the middle.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use kelm_corpus::{Collector, CollectorOptions};

use crate::folder::*;

const SITE: &str = r#"{"query": {"general": {"wikiid": "mock"}}, "warnings": {"main": {"warnings": "Mind this."}}}"#;
const INFO: &str =
    r#"{"query": {"pages": [{"pageid": 1, "ns": 0, "title": "Ceres", "lastrevid": 7}]}}"#;
const TEXT: &str = r#"{"query": {"pages": [{"pageid": 1, "title": "Ceres", "revisions":
    [{"revid": 7, "slots": {"main": {"contentmodel": "wikitext", "content": "Round."}}}]}]}}"#;

fn reply(status: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

fn refusal(retry_after: &str) -> String {
    reply(
        &format!("429 Too Many Requests\r\nRetry-After: {retry_after}"),
        "<html>Slow down</html>",
    )
}

/// Sends the replies in turn. The thread returns the head of each request and when it came.
fn serve(replies: Vec<String>) -> (CollectorOptions, JoinHandle<Vec<(String, Instant)>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let options = CollectorOptions {
        api: format!("http://{}/api.php", listener.local_addr().unwrap()),
        contact: "tests@kelm.example".into(),
        interval: 0.0,
        ..CollectorOptions::default()
    };
    let answer = move |reply: String| {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let request = (
            lines.take_while(|line| !line.is_empty()).collect(),
            Instant::now(),
        );
        stream.write_all(reply.as_bytes()).unwrap();
        request
    };
    (
        options,
        std::thread::spawn(|| replies.into_iter().map(answer).collect()),
    )
}

#[test]
fn it_gives_its_contact_and_waits_as_long_as_it_is_asked() {
    let past = httpdate::fmt_http_date(SystemTime::UNIX_EPOCH);
    let ok = |body| reply("200 OK", body);
    let (options, server) = serve(vec![
        refusal("1"),
        ok(SITE),
        refusal(&past),
        ok(INFO),
        ok(TEXT),
    ]);
    let (folder, start) = (Folder::new(), Instant::now());
    let mut collector = Collector::new(CollectorOptions {
        interval: 0.1,
        ..options
    })
    .unwrap();
    let collected = collector
        .titles(["Ceres"], folder.path().join("out.jsonl"))
        .unwrap();
    assert_eq!(
        (collected.fetched, collected.warnings),
        (1, vec!["Mind this.".to_owned()])
    );
    let requests = server.join().unwrap();
    assert!(
        requests
            .iter()
            .all(|(head, _)| head.contains("(tests@kelm.example)") && head.contains("maxlag=5"))
    );
    assert!(requests[1].1 - requests[0].1 >= Duration::from_secs(1));
    assert!(requests[4].1 - start >= Duration::from_millis(1300));
}

#[test]
fn a_failure_keeps_what_was_collected() {
    let next_year = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(400 * 86_400));
    let down = reply("503 Service Unavailable", "");
    for (ending, words) in [
        (vec![down.clone(), down], "503"),
        (vec![refusal(&next_year)], "asks for a pause"),
    ] {
        let opening = [SITE, INFO, TEXT].map(|body| reply("200 OK", body));
        let (options, _) = serve([&opening[..], &ending].concat());
        let options = CollectorOptions {
            batch_size: 1,
            retries: 1,
            longest_wait: 0.01,
            ..options
        };
        let folder = Folder::new();
        let error = Collector::new(options)
            .unwrap()
            .titles(["Ceres", "Vesta"], folder.path().join("out.jsonl"))
            .unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        assert_eq!(ids(&folder.read().documents), ["Ceres"]);
    }
}

#[test]
fn a_contact_is_required_and_stays_one_header() {
    for contact in ["", "me", "me@kelm.example\r\nX: y"] {
        let options = CollectorOptions {
            contact: contact.into(),
            ..serve(Vec::new()).0
        };
        assert!(
            Collector::new(options)
                .unwrap_err()
                .to_string()
                .contains("contact")
        );
    }
}
