//! One trainer for every model that is built on the encoder.
//!
//! A [`Trainable`] holds named tensors, a [`Task`] supplies examples and losses, and a [`Trainer`]
//! does the rest. [`HeadTask`] covers domain adaptation and classification. For a model of your
//! own, [`insert`](Trainable::insert) its tensors and implement [`Task`].
//!
//! ```no_run
//! use kelm_bert::train::{Adaptation, HeadTask, Settings, Trainable, Trainer, sentences};
//! use kelm_bert::{Bert, DEFAULT_MODEL, Options, Progress};
//!
//! # fn main() -> kelm_bert::Result<()> {
//! let documents = [sentences(&kelm_io::read_text("ceres.txt")?)];
//! let mut model = Trainable::load(DEFAULT_MODEL, &Options::default())?;
//! let task = HeadTask::adaptation(&mut model, &documents, None, &Adaptation::default())?;
//! let history = Trainer::new(model, task, Settings::default())?.run("adapted", &Progress::default())?;
//! println!("{:?}", history.best());
//! let adapted = Bert::load("adapted", &Options::default())?;
//! # Ok(())
//! # }
//! ```

mod adaptation;
mod classification;
mod curves;
mod folder;
mod frozen;
mod head_task;
mod heap;
mod history;
mod kernels;
mod labelled;
mod masking;
mod memory;
mod optimizer;
mod plan;
mod run;
mod settings;
mod task;
mod trainable;
mod trainer;
mod update;

pub use adaptation::{Adaptation, sentences};
pub use classification::Classification;
pub use head_task::HeadTask;
pub use heap::release_memory;
pub use history::{History, Scores, StepRecord, TermScore, Validation};
pub use kernels::{Training, TrainingLayout};
pub use labelled::{Columns, Labelled};
pub use masking::Masking;
pub use rand;
pub use settings::{Criterion, Decay, Group, Order, Settings};
pub use task::{Example, Loss, Pass, Random, Split, Target, Task};
pub use trainable::Trainable;
pub use trainer::Trainer;
