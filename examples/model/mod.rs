//! The options of every example that runs a model.
#![allow(dead_code, reason = "each example uses a part")]

use kelm_bert::{Bert, Device, ModelFiles, Options, Precision};

/// `--model`, `--device` and `--precision`; add with `#[command(flatten)]`.
#[derive(clap::Args)]
pub struct ModelArgs {
    /// A model's name on the Hugging Face hub, or its folder
    #[arg(long, value_name = "NAME_OR_FOLDER", default_value = kelm_bert::DEFAULT_MODEL)]
    pub model: String,
    /// auto, cpu, cuda or cuda:N
    #[arg(long, default_value_t)]
    pub device: Device,
    /// auto, fp32, fp16, bf16 or int8
    #[arg(long, default_value_t)]
    pub precision: Precision,
}

impl ModelArgs {
    /// The device and precision. It also gives libtorch as many threads as `--threads` gave
    /// rayon, so call it after `Shared::start`.
    pub fn options(&self) -> kelm_bert::Result<Options> {
        self.device.resolve()?;
        kelm_bert::tch::set_num_threads(rayon::current_num_threads() as i32);
        Ok(Options {
            device: self.device,
            precision: self.precision,
        })
    }

    /// Loads the model of `--model`.
    pub fn load(&self) -> kelm_bert::Result<Bert> {
        self.load_other(&self.model)
    }

    /// Loads another model, such as an embedder or a reranker, on the same device.
    pub fn load_other(&self, name_or_folder: &str) -> kelm_bert::Result<Bert> {
        let files = ModelFiles::new(name_or_folder)?.with_progress(crate::cli::progress());
        Bert::from_files(&files, &self.options()?)
    }
}
