//! The client against a real server, and against a mock for the faults.
#![cfg(feature = "openai")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rag::{
    ChatGenerator, ChatOptions, Conversation, Embedder, Endpoint, EndpointOptions, Error,
    RemoteEmbedder, Reply,
};
use serde_json::{Value, json};

const KEY: &str = "sk-secret-key";

/// Sends each response in turn, a byte at a time, and passes on the requests' bodies.
fn mock(responses: Vec<String>) -> (Endpoint, Receiver<Value>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = Endpoint::new(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        for response in responses {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let head: Vec<String> = stream
                .by_ref()
                .lines()
                .map(|line| line.unwrap().to_lowercase())
                .take_while(|line| !line.is_empty())
                .collect();
            assert!(
                head[0].starts_with("post /v1/")
                    && head.contains(&format!("authorization: bearer {KEY}"))
            );
            let mut body = vec![
                0;
                head.iter()
                    .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                    .unwrap()
            ];
            stream.read_exact(&mut body).unwrap();
            let _ = sender.send(serde_json::from_slice(&body).unwrap());
            let _ = response
                .bytes()
                .try_for_each(|byte| stream.get_mut().write_all(&[byte]));
        }
    });
    (endpoint.with_api_key(KEY).unwrap(), requests)
}

fn status(code: u16, body: Value) -> String {
    format!("HTTP/1.1 {code} X\r\nretry-after-ms: 1\r\nconnection: close\r\n\r\n{body}")
}

fn events(chunks: &[Value]) -> String {
    let events: String = chunks
        .iter()
        .map(|chunk| format!(": ping\n\ndata: {chunk}\r\n\r\n"))
        .collect();
    format!("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{events}data: [DONE]\n\n")
}

fn delta(text: &str, finish: Option<&str>) -> Value {
    json!({"choices": [{"delta": {"content": text}, "finish_reason": finish}]})
}

fn chat(generator: ChatGenerator) -> Conversation {
    Conversation::new(crate::generate::retriever()).with_generator(generator)
}

fn ask(responses: Vec<String>) -> (rag::Result<Reply>, Vec<Value>) {
    let (endpoint, requests) = mock(responses);
    (
        chat(ChatGenerator::new(endpoint, "m")).ask("Who discovered Ceres?"),
        requests.try_iter().collect(),
    )
}

#[test]
fn a_busy_server_is_tried_again_and_a_cut_answer_or_prompt_is_flagged() {
    let usage = json!({"choices": [], "usage": {"prompt_tokens": 5}});
    let answer = events(&[
        delta("<think>hm</think> Piazzi ", None),
        delta("découvrit", Some("length")),
        usage,
    ]);
    let reply = ask(vec![
        status(503, json!("loading")),
        status(429, json!({})),
        answer,
    ])
    .0
    .unwrap();
    assert_eq!(
        (&*reply.answer, reply.cut_by_length, reply.prompt_cut),
        ("Piazzi découvrit", true, true)
    );
    let (reply, requests) = ask(vec![
        status(
            500,
            json!({"error": {"code": 500, "message": "boom"}})
        );
        4
    ]);
    assert!(reply.unwrap_err().to_string().contains("boom") && requests.len() == 3);
}

#[test]
fn the_key_shows_in_no_error() {
    let echo = json!({"error": {"message": format!("bad key {KEY}")}});
    let errors = [401, 403].map(|code| ask(vec![status(code, echo.clone())]).0.unwrap_err());
    assert!(matches!(errors[0], Error::WrongKey { sent: true, .. }));
    assert!(!format!("{errors:?} {:?}", mock(Vec::new()).0).contains(KEY));
}

#[test]
fn a_stream_that_breaks_off_is_an_error_and_is_not_repeated() {
    let start = delta("Piazzi", None);
    let cut = events(&[start.clone(), start.clone()])
        .rsplit_once("choices")
        .unwrap()
        .0
        .to_owned();
    for response in [
        events(std::slice::from_ref(&start)),
        events(&[start, json!({"error": {"message": "oom"}})]),
        cut,
    ] {
        let (reply, requests) = ask(vec![response; 2]);
        assert!(
            matches!(reply, Err(Error::StreamBroken { received, .. }) if received == "Piazzi")
                && requests.len() == 1
        );
    }
}

#[test]
fn a_field_that_the_model_refuses_is_replaced() {
    let refusal = json!({"error": {"message": "Unsupported parameter: use 'max_completion_tokens' instead."}});
    let (reply, requests) = ask(vec![
        status(400, refusal),
        events(&[delta("Piazzi.", Some("stop"))]),
    ]);
    assert!(
        reply.is_ok()
            && requests[1]["max_tokens"].is_null()
            && requests[1]["max_completion_tokens"] == 1024
    );
}

#[test]
fn an_overflow_drops_the_last_passages() {
    let overflow = status(
        400,
        json!({"error": {"type": "exceed_context_size_error", "n_ctx": 100}}),
    );
    let (endpoint, _) = mock(vec![overflow, events(&[delta("Piazzi.", Some("stop"))])]);
    let reply = chat(ChatGenerator::new(endpoint, "m"))
        .ask("Ceres, Vesta or the deposit?")
        .unwrap();
    assert_eq!(reply.dropped.last(), Some(&4));
}

#[test]
fn silence_times_out_and_a_stream_can_be_cancelled() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let options = EndpointOptions {
        read_timeout: Duration::from_millis(50),
        ..EndpointOptions::default()
    };
    let endpoint = Endpoint::new(&format!("http://{}", silent.local_addr().unwrap()))
        .unwrap()
        .with_options(options);
    assert!(matches!(
        chat(ChatGenerator::new(endpoint, "m")).ask("Ceres"),
        Err(Error::EndpointTimeout { .. })
    ));
    let mut chat = chat(ChatGenerator::new(
        mock(vec![events(&[delta("Piazzi", Some("stop"))])]).0,
        "m",
    ));
    assert_eq!(
        chat.ask_streaming("Ceres", &mut |_| ControlFlow::Break(()))
            .unwrap_err()
            .to_string(),
        "cancelled"
    );
    assert!(chat.history().is_empty());
}

#[test]
fn vectors_are_put_in_order_and_a_long_text_is_read_in_parts() {
    let data = [(2, [0.0, 4.0]), (0, [1.0, 2.0]), (1, [2.0, 0.0])]
        .map(|(index, vector)| json!({"index": index, "embedding": vector}));
    let embedder = RemoteEmbedder::new(mock(vec![status(200, json!({"data": data})); 2]).0, "m")
        .with_window(8);
    assert_eq!(
        embedder
            .embed(&["a", "12345678"])
            .unwrap()
            .into_raw_vec_and_offset()
            .0,
        [1.0, 2.0, 1.0, 2.0]
    );
    assert!(
        embedder
            .embed(&["a"])
            .unwrap_err()
            .to_string()
            .contains("3 vectors for 1 texts")
    );
}

#[test]
#[ignore = "needs the chat server of `cargo xtask test --services`"]
fn service_a_real_model_streams_a_cited_answer_and_a_follow_up() {
    let endpoint = Endpoint::new(&std::env::var("KELM_TEST_CHAT").unwrap()).unwrap();
    let model = |answer_tokens| {
        let options = ChatOptions {
            answer_tokens,
            ..ChatOptions::default()
        };
        ChatGenerator::new(endpoint.clone(), "HuggingFaceTB/SmolLM2-360M-Instruct")
            .with_options(options)
            .unwrap()
    };
    let (mut conversation, mut pieces) = (chat(model(24)), Vec::new());
    let mut collect = |piece: &str| {
        pieces.push(piece.to_owned());
        ControlFlow::Continue(())
    };
    let reply = conversation
        .ask_streaming("Who discovered Ceres?", &mut collect)
        .unwrap();
    assert!(pieces.len() > 1 && pieces.concat().trim() == reply.answer);
    assert!(
        reply.answer.contains("Piazzi") && reply.citations[0].doc == "ceres" && !reply.prompt_cut,
        "{reply}"
    );
    // So small a model may miss the point, but it must be given the right passage and use it.
    let reply = conversation.ask("What is its diameter?").unwrap();
    assert_eq!(reply.query, "What is Ceres's diameter?");
    assert_eq!(reply.citations[0].doc, "ceres", "{reply}");
    assert!(
        chat(model(2))
            .ask("Who discovered Ceres?")
            .unwrap()
            .cut_by_length
    );
}
