//! Reading documents: the benchmark data as it is, and its text in each format that can be written.
#![allow(
    missing_docs,
    clippy::unwrap_used,
    clippy::panic,
    reason = "a benchmark"
)]

mod data;

use std::path::Path;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use kelm_corpus::{Corpus, Document};

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// Throughput counts the bytes of text that come out, so that formats compare.
fn bench_input(criterion: &mut Criterion, name: &str, input: &Path) {
    let read = || Corpus::read([input]).unwrap();
    let bytes: usize = read().documents.iter().map(|d| d.text.len()).sum();
    criterion
        .benchmark_group("corpus")
        .throughput(Throughput::BytesDecimal(bytes as u64))
        .sample_size(10)
        .bench_function(name, |bencher| bencher.iter(read));
}

fn read(criterion: &mut Criterion) {
    bench_input(criterion, "data", &data::path());

    let documents = data::documents();
    let folder = tempfile::tempdir().unwrap();
    let mut bench_format = |extension: &str, files: Vec<String>| {
        let input = folder.path().join(extension);
        std::fs::create_dir(&input).unwrap();
        for (number, content) in files.iter().enumerate() {
            std::fs::write(input.join(format!("{number}.{extension}")), content).unwrap();
        }
        bench_input(criterion, extension, &input);
    };
    let each =
        |write: &dyn Fn(&Document) -> String| documents.iter().map(write).collect::<Vec<_>>();
    let rows = each(&|d| serde_json::to_string(d).unwrap() + "\n");
    let cells = each(&|d| format!("\"{}\"\n", d.text.replace('"', "\"\"")));
    let pages = each(&|d| {
        let (title, text) = (escaped(&d.id), escaped(&d.text));
        format!("<page><title>{title}</title><revision><text>{text}</text></revision></page>")
    });
    bench_format("txt", each(&|d| d.text.clone()));
    bench_format("md", each(&|d| d.text.clone()));
    bench_format("html", each(&|d| escaped(&d.text).replace("\n\n", "<p>")));
    bench_format("jsonl", vec![rows.concat()]);
    bench_format("csv", vec![format!("text\n{}", cells.concat())]);
    bench_format(
        "xml",
        vec![format!("<mediawiki>{}</mediawiki>", pages.concat())],
    );
}

criterion_group!(benches, read);
criterion_main!(benches);
