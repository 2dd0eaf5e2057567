//! Feeds the reader that `KELM_FUZZ` names. An error is a fine result, and a panic a finding.
#![no_main]

mod readers;

use std::sync::LazyLock;

static READER: LazyLock<String> =
    LazyLock::new(|| std::env::var("KELM_FUZZ").expect("set KELM_FUZZ"));

libfuzzer_sys::fuzz_target!(
    // libFuzzer's hook would abort also on a panic that the PDF reader catches in its library.
    init: drop(std::panic::take_hook()),
    |input: &[u8]| {
        let _ = readers::read(&READER, input);
    }
);
