//! Peters' block, in a small seeded BERT.

use std::path::Path;
use std::sync::Arc;

use knowbert::kelm_bert::network::{Config, HeadKind};
use knowbert::kelm_bert::train::{History, Trainable};
use knowbert::{
    Bert, Block, Cloze, Document, Embedder, Error, KarTraining, KnowBert, Label, LinkedText,
    MaskFiller, NextSentence, Options, Pair, Progress, Result, Schedule, Source,
};

use crate::bases::{wiki, wordnet};
use crate::file;

const WORDS: &str = "[PAD] [UNK] [CLS] [SEP] [MASK] . a the is near of and with for place side bank money loan river water planet mercury sun star metal wet";

fn small_bert() -> Trainable {
    let words: Vec<&str> = WORDS.split(' ').collect();
    let config = serde_json::json!({"vocab_size": words.len(), "hidden_size": 128, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 128, "max_position_embeddings": 32});
    let (mut model, folder) = (
        Trainable::seeded(
            Config::from_json(config).unwrap(),
            &words,
            0,
            &Options::default(),
        )
        .unwrap(),
        tempfile::tempdir().unwrap(),
    );
    for head in [HeadKind::MaskedWord, HeadKind::NextSentence] {
        model.add_head(head, 0).unwrap();
    }
    model.save(&folder).unwrap();
    Trainable::load(&folder, &Options::default()).unwrap()
}

/// "Bank" in its first sense near money, and in its second near water.
fn senses() -> Vec<LinkedText> {
    let text = |(text, sense): (&str, u32)| {
        let start = text.find("bank").unwrap();
        LinkedText {
            text: text.into(),
            labels: vec![Label {
                range: start..start + 4,
                entities: vec![sense],
                candidates: Vec::new(),
            }],
        }
    };
    [
        ("money and loan bank", 0),
        ("the loan of a bank", 0),
        ("bank with river water", 1),
        ("a river bank .", 1),
    ]
    .map(text)
    .into()
}

fn train(
    folder: &Path,
    training: &KarTraining,
    vectors: Option<&Path>,
) -> Result<(Vec<Source>, Vec<History>)> {
    let (wiki, pages) = wiki();
    let links = LinkedText::from_links(&pages, &wiki);
    let sources = vec![
        Source {
            base: Arc::new(wiki),
            vectors: vectors.map(Path::to_owned),
        },
        Source::new(Arc::new(wordnet())),
    ];
    let labelled: Vec<_> = sources.iter().cloned().zip([links, senses()]).collect();
    let corpus = [0, 1, 2].map(|id| {
        Document::new(
            id.to_string(),
            "The sun is a star.\n\nMercury is near the sun.\n\nA bank is a place for money.\n\n"
                .repeat(4),
        )
    });
    let histories = training.train(
        small_bert(),
        &labelled,
        &corpus,
        folder,
        &Progress::default(),
    )?;
    Ok((sources, histories))
}

fn two_blocks() -> KarTraining {
    KarTraining {
        blocks: vec![
            Block {
                layer: 1,
                width: 16,
            },
            Block { layer: 2, width: 8 },
        ],
        linker_epochs: 150,
        steps: 4,
        ..KarTraining::default()
    }
}

#[test]
fn two_blocks_learn_to_link_and_take_part_in_every_task() {
    let folder = tempfile::tempdir().unwrap();
    let (sources, histories) = train(folder.path(), &two_blocks(), None).unwrap();
    assert_eq!(
        histories[2].terms[2..],
        [
            "linking at layer 1",
            "choice at layer 1",
            "choice at layer 2"
        ]
    );
    assert_eq!(
        train(folder.path(), &two_blocks(), None).unwrap().1[2]
            .steps
            .len(),
        4,
        "a finished run is read back"
    );

    let model = KnowBert::load_with(&folder, &sources, &Options::default()).unwrap();
    assert_eq!(
        model.score_links(1, &senses()).unwrap().right,
        [[true, true], [true, true], [true, false], [true, false]]
    );
    let links = model.link(&["the metal mercury is wet"]).unwrap().remove(0);
    assert!(
        links
            .iter()
            .any(|link| link.text == "mercury" && link.key == "Mercury_(element)"),
        "{links:?}"
    );

    let plain = Bert::load(&folder, &Options::default()).unwrap();
    for (text, has_mention) in [("the water is wet .", false), ("mercury is wet .", true)] {
        let cloze = text.replace("wet", "[MASK]");
        let (clozes, pairs) = ([Cloze::new(&cloze)], [Pair::new(text, "a star")]);
        assert_eq!(
            model.fill(&clozes, 3).unwrap() != plain.fill(&clozes, 3).unwrap(),
            has_mention
        );
        assert_eq!(
            model.embed(&[text]).unwrap() != plain.embed(&[text]).unwrap(),
            has_mention
        );
        assert_eq!(
            model.follows(&pairs).unwrap() != plain.follows(&pairs).unwrap(),
            has_mention
        );
    }
    let error = KnowBert::load_with(&folder, &sources[..1], &Options::default()).unwrap_err();
    assert!(error.to_string().contains("2 blocks"), "{error}");
}

#[test]
fn vectors_come_from_a_file_of_the_right_width() {
    let (folder, quick) = (
        tempfile::tempdir().unwrap(),
        KarTraining {
            linker_epochs: 1,
            schedule: Schedule::Full,
            ..two_blocks()
        },
    );
    let (_kept, narrow) = file("narrow.txt", "1 3\nSun 1 2 3\n");
    assert!(matches!(
        train(folder.path(), &quick, Some(&narrow)),
        Err(Error::Width {
            expected: 16,
            found: 3,
            ..
        })
    ));

    let numbers: Vec<f32> = (0..16_u8).map(f32::from).collect();
    let (_kept, text) = file(
        "v.txt",
        format!(
            "ENTITY/Sun {}\n",
            numbers
                .iter()
                .map(f32::to_string)
                .collect::<Vec<_>>()
                .join(" ")
        ),
    );
    let bytes: Vec<u8> = numbers
        .iter()
        .flat_map(|number| number.to_le_bytes())
        .collect();
    let (_kept, binary) = file("v.bin", [b"1 16\nSun ", &bytes[..], b"\n"].concat());
    let (mut sources, _) = train(folder.path(), &quick, Some(&text)).unwrap();
    let mut embed = |vectors: Option<&Path>| {
        sources[0].vectors = vectors.map(Path::to_owned);
        KnowBert::load_with(&folder, &sources, &Options::default())
            .map(|model| model.embed(&["the sun"]).unwrap())
    };
    assert_eq!(embed(Some(&text)).unwrap(), embed(Some(&binary)).unwrap());
    assert!(matches!(embed(Some(&narrow)), Err(Error::Width { .. })));
    assert!(
        embed(None)
            .unwrap_err()
            .to_string()
            .contains("give that file")
    );
}
