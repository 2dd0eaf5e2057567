//! The default models, and the parts that are built from them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use kelm_bert::{Bert, ModelFiles, Options};
use kelm_io::Progress;
use kelm_lm::{MaskFiller, PairClassifier};
use kg_build::GraphBuilder;
use metrics::SupportScorer;

use crate::{Grounded, Index, IndexBuilder, Result, Retriever, Strategy};

/// Which models to use, each by hub name or folder. A model is loaded when it is first needed, once.
#[derive(Clone)]
#[non_exhaustive]
pub struct Models {
    /// Fills blanks.
    pub filler: String,
    /// Embeds passages and queries.
    pub embedder: String,
    /// Reorders passages and sentences.
    pub reranker: String,
    /// Points at answers in the evidence.
    pub reader: String,
    /// Finds the sentence that answers a question, or that none does.
    pub answer_reader: String,
    /// Judges whether evidence supports an answer.
    pub entailment: String,
    /// The device and precision of them all.
    pub options: Options,
    /// Watches downloads, indexing and answering.
    pub progress: Progress,
    loaded: Arc<Mutex<HashMap<String, Arc<Bert>>>>,
}

impl Default for Models {
    fn default() -> Self {
        Self {
            filler: kelm_bert::DEFAULT_MODEL.into(),
            embedder: "sentence-transformers/all-MiniLM-L6-v2".into(),
            reranker: "cross-encoder/ms-marco-MiniLM-L6-v2".into(),
            reader: "deepset/tinyroberta-squad2".into(),
            answer_reader: "deepset/roberta-base-squad2".into(),
            entailment: metrics::DEFAULT_ENTAILMENT_MODEL.into(),
            options: Options::default(),
            progress: Progress::default(),
            loaded: Arc::default(),
        }
    }
}

impl Models {
    /// The same choices with no model loaded. Those that it loads are freed with it, which a clone's are not.
    #[must_use]
    pub fn unloaded(&self) -> Self {
        Self {
            loaded: Arc::default(),
            ..self.clone()
        }
    }

    /// The model with this name or folder.
    pub fn load(&self, name_or_folder: &str) -> Result<Arc<Bert>> {
        let key = format!("{name_or_folder} {:?}", self.options);
        let loaded = || self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(model) = loaded().get(&key) {
            return Ok(Arc::clone(model));
        }
        let files = ModelFiles::new(name_or_folder)?.with_progress(self.progress.clone());
        let model =
            Arc::new(Bert::from_files(&files, &self.options).map_err(kelm_lm::Error::model)?);
        loaded().insert(key, Arc::clone(&model));
        Ok(model)
    }

    /// An index with the graph and the vectors that the default retriever uses.
    pub fn index(&self) -> Result<IndexBuilder> {
        let builder = Index::builder()
            .with_graph(GraphBuilder::english()?)
            .with_embedder(self.load(&self.embedder)?);
        Ok(builder.with_progress(self.progress.clone()))
    }

    /// The retriever of `strategy` over `index`.
    pub fn retriever(&self, index: &Index, strategy: Strategy) -> Result<Arc<dyn Retriever>> {
        let reranker = strategy
            .uses_reranker()
            .then(|| self.load(&self.reranker))
            .transpose()?;
        strategy.retriever(
            index,
            reranker.map(|model| model as Arc<dyn PairClassifier>),
        )
    }

    /// Checks answers with the entailment model, which is loaded when an answer first needs it.
    pub fn checker(&self) -> SupportScorer {
        let models = self.clone();
        SupportScorer::on_demand(move || {
            Ok(models.load(&models.entailment)? as Arc<dyn PairClassifier>)
        })
    }

    /// Grounds any mask filler in any retriever, with the reader, the reranker and the entailment model.
    pub fn ground<M: MaskFiller, R: Retriever>(
        &self,
        filler: M,
        retriever: R,
    ) -> Result<Grounded<M, R>> {
        Ok(Grounded::new(filler, retriever)
            .with_reader(self.load(&self.reader)?)
            .with_reranker(self.load(&self.reranker)?)
            .with_checker(self.checker())
            .with_progress(self.progress.clone()))
    }

    /// Answers clozes from `index`, with every default.
    pub fn answerer(&self, index: &Index) -> Result<Grounded<Arc<Bert>, Arc<dyn Retriever>>> {
        self.ground(
            self.load(&self.filler)?,
            self.retriever(index, Strategy::Default)?,
        )
    }
}
