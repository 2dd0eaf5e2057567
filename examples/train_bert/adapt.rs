//! Documents as a masked-word and next-sentence task.

use std::path::PathBuf;

use kelm_bert::train::{Adaptation, HeadTask, Trainable, sentences};

use crate::{Both, cli};

#[derive(clap::Args)]
pub struct Adapt {
    /// Files or folders of documents
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The most pieces in an example; longer text is divided [default: 128]
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// Train on masked words alone
    #[arg(long)]
    no_next_sentence: bool,
    #[command(flatten)]
    pub both: Both,
}

impl Adapt {
    pub fn prepare(&self) -> cli::Result<(Trainable, HeadTask)> {
        let documents = read_sentences(&self.inputs)?;
        let validation = match &self.both.validation {
            Some(input) => Some(read_sentences(std::slice::from_ref(input))?),
            None => None,
        };
        let options = Adaptation {
            max_length: self.max_length,
            next_sentence: !self.no_next_sentence,
            validation_share: self.both.validation_share,
            seed: self.both.shared.seed,
            ..Adaptation::default()
        };
        let mut model = self.both.load()?;
        let task = HeadTask::adaptation(&mut model, &documents, validation.as_deref(), &options)?;
        Ok((model, task))
    }
}

fn read_sentences(inputs: &[PathBuf]) -> cli::Result<Vec<Vec<String>>> {
    let corpus = cli::read_corpus(inputs)?;
    let documents = corpus.documents.iter();
    Ok(documents
        .map(|document| sentences(&document.text))
        .collect())
}
