use kelm_bert::network::{HeadKind, Sequence};
use kelm_bert::tch::Kind;
use kelm_bert::train::{Example, HeadTask, Masking, Random, Split, Task, Trainable};
use rand::SeedableRng;
use serde_json::{Value, json};

use super::task::{KarTask, Objective, linking_loss};
use super::*;
use crate::mentions::Mention;
use crate::{Candidate, Document, Wikipedia};

/// The formula of `peers/oracle_knowbert.py`.
fn values(name: &str, shape: &[i64]) -> Tensor {
    let seed: i64 = (1..)
        .zip(name.bytes())
        .map(|(at, byte)| at * i64::from(byte))
        .sum();
    let places = seed..seed + shape.iter().product::<i64>();
    let values: Vec<f32> = places
        .map(|place| (place * place * 7919 % 2003) as f32 / 2003.0 - 0.5)
        .collect();
    Tensor::from_slice(&values).view(shape)
}

#[test]
fn the_block_matches_pytorch_forward_and_in_its_gradients() -> Result<()> {
    type Row = (usize, usize, Vec<(u32, f32)>, Option<i64>);
    let record: Value = serde_json::from_str(include_str!("../../tests/pytorch.json")).unwrap();
    let lengths: Vec<usize> = serde_json::from_value(record["lengths"].clone()).unwrap();
    let rows: Vec<Vec<Row>> = serde_json::from_value(record["spans"].clone()).unwrap();
    let table = Array2::from_shape_vec((6, 8), to_vec(&values("entities", &[6, 8]))?).unwrap();
    for case in record["cases"].as_array().unwrap() {
        let has_null = case["has_null"] == true;
        let span = |(start, end, candidates, gold): &Row| Span {
            gold: gold
                .filter(|&gold| has_null || gold >= 0)
                .map(|gold| (0..candidates.len() as i64).map(|at| at == gold).collect()),
            mention: Mention {
                pieces: *start..*end,
                candidates: candidates
                    .iter()
                    .map(|&(entity, prior)| Candidate { entity, prior })
                    .collect(),
            },
        };
        let spans: Vec<Vec<Span>> = rows
            .iter()
            .map(|rows| rows.iter().map(span).collect())
            .collect();
        let spans: Vec<&[Span]> = spans.iter().map(Vec::as_slice).collect();
        let shapes = equations::shapes("k", &Block { layer: 1, width: 8 }, 12)
            .into_iter()
            .chain([("k.hidden".into(), vec![13, 12])]);
        let tensor = |(name, shape): (String, Vec<usize>)| {
            let tensor = match &name[2..] {
                "linker.prior_out.bias" => {
                    Tensor::from_slice(&[case["shift"].as_f64().unwrap() as f32])
                }
                own => values(
                    own,
                    &shape.iter().map(|&size| size as i64).collect::<Vec<_>>(),
                ),
            };
            (name, tensor.set_requires_grad(true))
        };
        let tensors: BTreeMap<String, Tensor> = shapes.map(tensor).collect();

        let equations = Equations {
            tensors: &tensors,
            prefix: "k",
            has_null,
            dropout: &Ok,
        };
        let batch = SpanBatch::new(&lengths, &spans, &table, Device::Cpu)?.unwrap();
        let linking = equations.link(&tensors["k.hidden"], &batch)?;
        let output = equations.read(&tensors["k.hidden"], &batch, &linking)?;
        let objective = if has_null {
            Objective::Threshold
        } else {
            Objective::Choice
        };
        let loss = linking_loss(&linking.scores, &spans, objective)?
            .unwrap()
            .sum;
        ((&output * values("outer", &[13, 12])).sum(Kind::Float) + &loss).backward();

        let assert_close = |name: &str, found: f64, expected: &Value| {
            let expected = expected.as_f64().unwrap_or(0.0);
            assert!(
                (found - expected).abs() < 1e-4 * expected.abs().max(1.0),
                "{name}: {found} and {expected}"
            );
        };
        assert_close("loss", loss.double_value(&[]), &case["loss"]);
        for (at, value) in to_vec(&output)?.into_iter().enumerate() {
            assert_close("output", value.into(), &case["output"][at]);
        }
        for (name, tensor) in &tensors {
            let projected = tensor.grad().defined().then(|| {
                (tensor.grad() * values("probe", &tensor.size()))
                    .sum(Kind::Float)
                    .double_value(&[])
            });
            assert_close(
                name,
                projected.unwrap_or(0.0),
                &case["gradients"][&name[2..]],
            );
        }
    }
    Ok(())
}

#[test]
fn candidates_tell_nothing_about_a_masked_word() -> Result<()> {
    let pieces = [
        "[UNK]", "[CLS]", "[SEP]", "[MASK]", "red", "planet", "giant", "mars", "##s", "dwarf",
    ];
    let config = json!({"vocab_size": 10, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8, "max_position_embeddings": 16});
    let model = Trainable::seeded(Config::from_json(config)?, &pieces, 0, &Default::default())?;
    let pages = ["Red planet", "Planets", "Giant", "Mars"]
        .map(|title| Document::new(title, "").with_title(title));
    let site = Site {
        block: Block { layer: 1, width: 8 },
        prefix: prefix(0),
        base: Arc::new(Wikipedia::new(&pages)?),
        table: Array2::zeros((4, 8)),
    };
    // "mars red WORD ##s", where the word decides which names there are.
    let example = |word| {
        Example::new(
            Sequence {
                ids: vec![1, 7, 4, word, 8, 2],
                segments: vec![0; 6],
            },
            Vec::new(),
        )
    };
    let heads = vec![HeadKind::MaskedWord];
    let language = HeadTask::new(heads.clone(), [5, 6, 9].map(example).into(), Vec::new())
        .with_masking(Masking::new(model.tokenizer(), 0.25)?);
    let vocabulary = Vocabulary::new(model.tokenizer(), model.config())?;
    let task = KarTask {
        sites: vec![&site],
        vocabulary: &vocabulary,
        language: Some((language, heads)),
        linked: Default::default(),
    };

    let (mut hidden, mut shown) = (0, 0);
    for seed in 0..100 {
        let [first, second, third] = [0, 1, 2].map(|index| {
            task.example(Split::Training, index, &mut Random::seed_from_u64(seed))
                .unwrap()
        });
        if first.sequence.ids[3] == 3 {
            assert!(first.extra == second.extra && first.extra == third.extra);
            let over_mask: Vec<_> = first.extra[0]
                .iter()
                .filter(|span| span.mention.pieces.contains(&3))
                .collect();
            assert!(
                matches!(over_mask[..], [span] if span.mention.pieces == (3..4) && span.mention.candidates.is_empty())
            );
            hidden += 1;
        } else {
            shown += usize::from(first.extra != third.extra);
        }
    }
    assert!(hidden > 5 && shown > 5, "{hidden} {shown}");
    Ok(())
}
