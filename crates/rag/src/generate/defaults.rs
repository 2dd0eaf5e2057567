//! Conversations with the default models.

use std::sync::Arc;

use kelm_lm::PairClassifier;
use metrics::SupportScorer;

use crate::{Conversation, ExtractiveGenerator, Models, Result, Retriever};

impl Models {
    /// The extractive generator, with the reranker.
    pub fn extractive(&self) -> Result<ExtractiveGenerator> {
        Ok(ExtractiveGenerator::new().with_reranker(self.load(&self.reranker)?))
    }

    /// A conversation that quotes from the hits of `retriever`. The entailment model is loaded when
    /// a chat model's answer or two passages that may disagree first need it.
    pub fn conversation(&self, retriever: impl Retriever + 'static) -> Result<Conversation> {
        let models = self.clone();
        let scorer = SupportScorer::on_demand(move || {
            let model = models
                .load(&models.entailment)
                .map_err(kelm_lm::Error::model)?;
            Ok(model as Arc<dyn PairClassifier>)
        });
        Ok(Conversation::new(retriever)
            .with_generator(self.extractive()?)
            .with_scorer(scorer))
    }
}
