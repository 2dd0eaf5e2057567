//! A file of labelled texts as a classification task.

use std::path::PathBuf;

use kelm_bert::train::{Classification, Columns, HeadTask, Labelled, Trainable};

use crate::{Both, cli};

#[derive(clap::Args)]
pub struct Classify {
    /// CSV, TSV or JSON Lines with `text`, `label` and, for pairs, `text2`
    file: PathBuf,
    /// The column of the text, if it has no usual name
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    /// The column of a pair's second text
    #[arg(long, value_name = "NAME")]
    second_column: Option<String>,
    /// The column of the label
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// The labels, in the order of the outputs; any other is then an error
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    labels: Option<Vec<String>>,
    /// Cut longer texts to this many pieces; otherwise one beyond the window is an error
    #[arg(long, value_name = "N")]
    cut_to: Option<usize>,
    #[command(flatten)]
    pub both: Both,
}

impl Classify {
    pub fn prepare(&self) -> cli::Result<(Trainable, HeadTask)> {
        let columns = Columns {
            text: self.text_column.clone(),
            second: self.second_column.clone(),
            label: self.label_column.clone(),
        };
        let read = |file| Labelled::read(file, &columns);
        let rows = read(&self.file)?;
        let validation = self.both.validation.as_ref().map(read).transpose()?;
        let options = Classification {
            labels: self.labels.clone(),
            cut_to: self.cut_to,
            validation_share: self.both.validation_share,
            seed: self.both.shared.seed,
        };
        let mut model = self.both.load()?;
        let task = HeadTask::classification(&mut model, &rows, validation.as_deref(), &options)?;
        let labels = model.config().labels.join(", ");
        eprintln!("labels: {}", cli::one_line(&labels));
        Ok((model, task))
    }
}
