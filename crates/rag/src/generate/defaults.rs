//! Conversations with the default models.

use crate::{Conversation, ExtractiveGenerator, Models, Result, Retriever};

impl Models {
    /// The extractive generator, with the reranker and the answer reader.
    pub fn extractive(&self) -> Result<ExtractiveGenerator> {
        Ok(ExtractiveGenerator::new()
            .with_reranker(self.load(&self.reranker)?)
            .with_reader(self.load(&self.answer_reader)?))
    }

    /// A conversation that quotes from the hits of `retriever`. The entailment model is loaded when
    /// a chat model's answer or two passages that may disagree first need it.
    pub fn conversation(&self, retriever: impl Retriever + 'static) -> Result<Conversation> {
        Ok(Conversation::new(retriever)
            .with_generator(self.extractive()?)
            .with_scorer(self.checker()))
    }
}
