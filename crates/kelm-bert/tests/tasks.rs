//! What the tasks promise beyond their logits.

use kelm_bert::network::{Config, Tokenizer};
use kelm_bert::{
    AnswerFinder, Cloze, DEFAULT_MODEL, Embedder, MaskFiller, Model, ModelFiles, Pair, Precision,
};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};
use rayon::prelude::*;

use crate::models::{MINILM, greatest_difference, load, tiny_bert};

/// Clozes of many lengths, which a model with arbitrary weights often finds close.
fn texts(count: usize) -> Vec<String> {
    let text = |n: usize| format!("{} [MASK] {}", n * 7919, "ceres a b. ".repeat(n % 23));
    (0..count).map(text).collect()
}

fn clozes(texts: &[String]) -> Vec<Cloze<'_>> {
    texts.iter().map(|text| Cloze::new(text)).collect()
}

#[test]
fn answers_and_candidates_are_scored_from_the_same_probabilities() {
    let bert = load(DEFAULT_MODEL, Precision::Auto);
    let candidates = ["rome", "new york", "Paris", " ", "san francisco"];
    let cloze = Cloze::new("The capital of France is [mask].").with_candidates(&candidates);
    let filled = &bert.fill(&[cloze], 3).unwrap()[0];
    assert_eq!(
        (filled.answers.len(), filled.answers[0].text.as_str()),
        (3, "paris")
    );
    let pieces: Vec<usize> = filled.candidates.iter().map(|score| score.pieces).collect();
    assert_eq!(pieces, [1, 2, 1, 0, 2]);
    let scores: Vec<f32> = filled
        .candidates
        .iter()
        .map(|score| score.log_probability)
        .collect();
    assert_eq!(
        (scores[2].exp(), scores[3]),
        (filled.answers[0].probability, f32::NEG_INFINITY)
    );
    assert!(scores[0] < scores[2] && scores[1] != scores[4]);

    let alone = &bert
        .fill(&[cloze.with_candidates(&candidates[4..])], 0)
        .unwrap()[0];
    assert!(alone.answers.is_empty());
    assert!((alone.candidates[0].log_probability - scores[4]).abs() < 0.3);
}

#[test]
fn the_whole_vocabulary_ranks_in_order_and_sums_to_one() {
    let folder = tiny_bert("MaskedLM").folder();
    let bert = load(&folder, Precision::Fp32);
    let cloze = [Cloze::new("ceres [MASK]")];
    let all = bert.fill(&cloze, usize::MAX).unwrap().remove(0).answers;
    assert_eq!(all.len(), 270);
    assert!(all.is_sorted_by(|a, b| a.probability >= b.probability));
    assert!((all.iter().map(|answer| answer.probability).sum::<f32>() - 1.0).abs() < 1e-5);
    assert_eq!(bert.fill(&cloze, 7).unwrap()[0].answers, all[..7]);
}

#[test]
fn the_default_precision_keeps_first_answers() {
    let folder = tiny_bert("MaskedLM").folder();
    let texts = texts(400);
    let answers = |precision| {
        let logits = load(&folder, precision)
            .mask_logits(&clozes(&texts))
            .unwrap();
        let best = |row: ndarray::ArrayView1<f32>| {
            (0..row.len()).max_by(|&a, &b| row[a].total_cmp(&row[b]))
        };
        logits.outer_iter().map(best).collect::<Vec<_>>()
    };
    let exact = answers(Precision::Fp32);
    let changed = |precision| {
        exact
            .iter()
            .zip(answers(precision))
            .filter(|(a, b)| *a != b)
            .count()
    };
    assert!(changed(Precision::Auto) <= 1);
    // The texts are hard enough only if int8 alone gets some wrong.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        assert!(changed(Precision::Int8) > 1);
    }
}

#[test]
fn fp16_stays_close_to_fp32_even_where_it_overflows() {
    let texts = texts(12);
    let gap = |factor: f32| {
        let folder = tiny_bert("MaskedLM").folder_with(|name, values| {
            if name.contains("0.attention.self.value.weight") {
                values.iter_mut().for_each(|value| *value *= factor);
            }
        });
        let logits = |precision| load(&folder, precision).mask_logits(&clozes(&texts));
        let [narrow, exact] = [Precision::Fp16, Precision::Fp32].map(|p| logits(p).unwrap());
        greatest_difference(&narrow, &exact)
    };
    assert!((1e-4..2e-2).contains(&gap(1.0)));
    assert!(gap(1e5) < 1e-4);
}

#[test]
fn threads_share_one_model_and_batches_do_not_change_results() {
    let folder = tiny_bert("MaskedLM").folder();
    let texts = texts(120);
    let clozes = clozes(&texts);
    let pool = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
    };
    let together = pool(1).install(|| load(&folder, Precision::Auto).mask_logits(&clozes).unwrap());
    let apart: Vec<_> = pool(5).install(|| {
        let bert = load(&folder, Precision::Auto);
        clozes
            .par_iter()
            .map(|cloze| bert.mask_logits(&[*cloze]).unwrap())
            .collect()
    });
    let tolerance = if cfg!(target_arch = "x86_64") {
        0.0
    } else {
        1e-4
    };
    assert!(greatest_difference(&together, apart.iter().flatten()) <= tolerance);
}

#[test]
fn the_end_of_a_long_text_counts_unless_cutting_is_asked_for() {
    let bert = load(MINILM, Precision::Auto);
    assert_eq!(bert.window(), 256);
    let opening = "The moons of Jupiter are icy. ".repeat(40);
    let texts = ["Bake the bread for an hour. ", "The striker scored twice. "]
        .map(|ending| opening.clone() + &ending.repeat(40));
    let cosine = |bert: &dyn Embedder| {
        let vectors = bert.embed(&[&texts[0], &texts[1]]).unwrap();
        vectors.row(0).dot(&vectors.row(1))
    };
    assert!(cosine(&bert) < 0.95);
    let identity = bert.identity().to_owned();
    let bert = bert.cutting_long_text();
    assert!(cosine(&bert) > 0.9999);
    assert_ne!(bert.identity(), identity);
    assert_eq!(bert.embed(&[]).unwrap().dim(), (0, 384));
}

#[test]
fn an_answer_is_found_beyond_the_first_window() {
    let bert = load(
        "distilbert/distilbert-base-cased-distilled-squad",
        Precision::Auto,
    );
    let passage = "The café by the river froze early. ".repeat(90)
        + "Vesta was discovered by Heinrich Olbers in 1807.";
    let pairs = [&passage, ""].map(|passage| Pair::new("Who discovered Vesta?", passage));
    let found = bert.find_answers(&pairs, 2).unwrap();
    assert_eq!(&passage[found[0][0].range.clone()], "Heinrich Olbers");
    assert!(found[0][0].probability > 0.5 && found[0][0].logit > found[0][1].logit);
    assert!(found[1].is_empty());
}

#[test]
fn identity_follows_the_weights_and_not_the_folder_or_precision() {
    let case = tiny_bert("MaskedLM");
    let identity = |folder, precision| load(&folder, precision).identity().to_owned();
    let first = identity(case.folder(), Precision::Fp32);
    assert_eq!(first, identity(case.folder(), Precision::Auto));
    assert_ne!(
        first,
        identity(
            case.folder_with(|_, values| values[0] += 0.5),
            Precision::Fp32
        )
    );
}

#[test]
fn the_quick_way_to_pieces_agrees_with_the_full_pipeline() {
    let files = ModelFiles::new(DEFAULT_MODEL).unwrap();
    let tokenizer = Tokenizer::load(&files, &Config::load(&files).unwrap()).unwrap();
    let texts =
        "([ -~]{1,9}|[A-Za-z]{1,12} |[\\x00-\\x20\\x7f\u{a0}\u{200b}\u{301}éİß木—]|a{101}){0,24}";
    let config = ProptestConfig {
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let agrees = runner.run(&texts, |text| {
        let located = tokenizer.located_pieces(&text).unwrap();
        let expected: Vec<u32> = located.iter().map(|piece| piece.0).collect();
        prop_assert_eq!(tokenizer.pieces(&text).unwrap(), expected);
        Ok(())
    });
    agrees.unwrap();

    let special = tokenizer.special();
    let pieces = tokenizer.pieces("é[SEP] [MASK]").unwrap();
    assert!(!pieces.contains(&special.end) && !pieces.contains(&special.mask.unwrap()));
}
