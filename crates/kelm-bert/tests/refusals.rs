//! Bad input gets a message that names its cause.

use kelm_bert::{
    AnswerFinder, Cloze, Device, Embedder, MaskFiller, NextSentence, Pair, PairClassifier,
    Precision,
};

use crate::models::{load, tiny_bert, try_load};

#[track_caller]
fn assert_says<T>(result: Result<T, impl ToString>, words: &str) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(
        message.contains(words) && !message.contains('\n'),
        "{message}"
    );
}

#[test]
fn a_cloze_needs_one_blank_and_must_fit() {
    let bert = load(tiny_bert("MaskedLM").folder(), Precision::Auto).cutting_long_text();
    assert_says(bert.fill(&[Cloze::new("ceres")], 1), "0 blanks");
    let fitting = "a ".repeat(297) + "[MASK]";
    let cloze = Cloze::new(&fitting);
    assert_eq!(bert.fill(&[cloze], 1).unwrap().len(), 1);
    assert_says(bert.fill(&[cloze.with_context("b")], 1), "302 pieces");
    assert_says(
        bert.fill(&[cloze.with_candidates(&["a b"])], 1),
        "at most 300",
    );
}

#[test]
fn a_long_pair_is_refused_unless_cutting_is_asked_for() {
    let bert = load(
        tiny_bert("SequenceClassification").folder(),
        Precision::Auto,
    );
    let long = "a ".repeat(400);
    assert_says(bert.classify(&[Pair::new("b", &long)]), "404 pieces");
    let fitted = bert.classify(&[Pair::new("b", &long[..2 * 296])]).unwrap();
    assert_eq!(
        bert.cutting_long_text()
            .classify(&[Pair::new("b", &long)])
            .unwrap(),
        fitted
    );

    let bert = load(tiny_bert("QuestionAnswering").folder(), Precision::Auto);
    assert_says(
        bert.find_answers(&[Pair::new(&long, "b")], 1),
        "at most 300",
    );
}

#[test]
fn a_missing_head_is_an_error() {
    let pair = [Pair::new("a", "b")];
    let bert = load(tiny_bert("MaskedLM").folder(), Precision::Auto);
    assert_says(bert.classify(&pair), "no classification head");
    assert_says(bert.follows(&pair), "no next-sentence head");
    assert_says(bert.find_answers(&pair, 1), "no answer-span head");
    let bert = load(tiny_bert("Model").folder(), Precision::Auto);
    assert_says(bert.fill(&[Cloze::new("[MASK]")], 1), "no masked-word head");
}

#[test]
fn a_configuration_that_does_not_fit_is_named() {
    for (key, value, words) in [
        ("model_type", r#""llama""#, "architecture \"llama\""),
        (
            "position_embedding_type",
            r#""relative_key""#,
            "relative_key positions",
        ),
        ("hidden_act", r#""swish""#, "activation \"swish\""),
        (
            "intermediate_size",
            "512",
            "has shape [256, 128] where config.json calls for [512, 128]",
        ),
        ("num_hidden_layers", "3", "no tensor bert.encoder.layer.2."),
        ("num_attention_heads", "0", "a size is zero"),
        ("vocab_size", "-1", "config.json is damaged"),
    ] {
        let mut case = tiny_bert("MaskedLM");
        let text = case.files.get_mut("config.json").unwrap();
        let mut config: serde_json::Value = serde_json::from_str(text).unwrap();
        config[key] = serde_json::from_str(value).unwrap();
        *text = config.to_string();
        assert_says(try_load(case.folder(), Precision::Auto), words);
    }
}

#[test]
fn a_missing_or_cut_off_file_is_named() {
    for file in ["model.safetensors", "config.json", "vocab.txt"] {
        let folder = tiny_bert("MaskedLM").folder();
        let path = folder.path().join(file);
        let bytes = std::fs::read(&path).unwrap();
        for length in [bytes.len() / 2, 9, 0] {
            std::fs::write(&path, &bytes[..length]).unwrap();
            // Half of a word list is a word list, and the word table may have spare rows.
            if (file, length) != ("vocab.txt", bytes.len() / 2) {
                assert_says(
                    try_load(&folder, Precision::Auto),
                    &format!("{file} is damaged"),
                );
            }
        }
        std::fs::remove_file(&path).unwrap();
        assert_says(
            try_load(&folder, Precision::Auto),
            &format!("has no {file}"),
        );
    }
}

#[test]
fn a_weight_that_is_not_a_number_never_gives_an_answer() {
    for part in [
        "0.attention.self.key.weight",
        "1.intermediate.dense.weight",
        "word_embeddings",
    ] {
        let folder = tiny_bert("MaskedLM").folder_with(|name, values| {
            if name.contains(part) {
                values[2 * 128] = f32::NAN;
            }
        });
        for precision in [
            Precision::Fp32,
            Precision::Fp16,
            Precision::Bf16,
            Precision::Auto,
        ] {
            match try_load(&folder, precision) {
                Ok(bert) => {
                    assert_says(bert.fill(&[Cloze::new("a [MASK]")], 1), "not finite");
                    assert_says(bert.embed(&["a"]), "not finite");
                }
                refused => assert_says(refused, "not finite"),
            }
        }
    }
}

#[test]
fn a_device_or_precision_that_cannot_be_had_is_an_error() {
    assert_says(Device::Cuda(999).resolve(), "cannot use cuda:999");
    assert_says("gpu".parse::<Device>(), "auto, cpu, cuda or cuda:N");
    assert_says("fp8".parse::<Precision>(), "auto, fp32, fp16, bf16 or int8");
    assert_eq!("CUDA:2".parse::<Device>().unwrap(), Device::Cuda(2));
    assert_eq!("BF16".parse::<Precision>().unwrap(), Precision::Bf16);
}
