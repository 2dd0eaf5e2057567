//! KnowBERT with Peters' block: trained on the device, then run there and on the processor.

use std::sync::Arc;

use kelm_bert::train::Trainable;
use kelm_bert::{Options, Pair, Precision};
use knowbert::{
    Block, Document, KarTraining, KnowBert, Label, LinkedText, NextSentence, Progress, Source,
    Wikipedia,
};

use crate::cli::Result;
use crate::report::Report;
use crate::seeded::{Model, REFERENCE};

pub fn check(model: &Model, report: &mut Report<'_>) -> Result<()> {
    // Each text is the page of its own first word, and links to it.
    let texts = model.texts(&[16; 12], 2);
    let title = |text: &str| text.split(' ').next().unwrap_or_default().to_owned();
    let pages: Vec<Document> = texts
        .iter()
        .map(|text| Document::new(title(text), text).with_title(title(text)))
        .collect();
    let wiki = Wikipedia::new(&pages)?;
    let linked = texts.iter().map(|text| LinkedText {
        labels: vec![Label {
            range: 0..title(text).len(),
            entities: Vec::from_iter(wiki.entity(&title(text))),
            candidates: Vec::new(),
        }],
        text: text.clone(),
    });
    let linked: Vec<LinkedText> = linked.collect();
    let (source, folder) = (Source::new(Arc::new(wiki)), tempfile::tempdir()?);
    let trainable = Trainable::load(&model.folder, &model.options(Precision::Auto))?;
    let training = KarTraining {
        blocks: vec![Block {
            layer: trainable.config().layers - 1,
            width: 64,
        }],
        steps: 2,
        ..KarTraining::default()
    };
    training.train(
        trainable,
        &[(source.clone(), linked)],
        &pages,
        &folder,
        &Progress::default(),
    )?;

    let pairs: Vec<Pair<'_>> = texts
        .chunks(2)
        .map(|two| Pair::new(&two[0], &two[1]))
        .collect();
    let run = |options: Options| -> Result<Vec<f64>> {
        let found = KnowBert::load_with(&folder, std::slice::from_ref(&source), &options)?
            .follows(&pairs)?;
        Ok(found.into_iter().map(f64::from).collect())
    };
    report.check(
        "KnowBERT's next sentence, fp32",
        &run(REFERENCE)?,
        &run(model.options(Precision::Fp32))?,
        1e-3,
    )
}
