//! A pointer to a model is a model.

use std::sync::Arc;

use ndarray::Array2;

use crate::{
    AnswerFinder, AnswerSpan, Cloze, Embedder, Filled, MaskFiller, Model, NextSentence, Pair,
    PairClassifier, Result,
};

macro_rules! forward {
    ($name:ident $methods:tt) => {
        forward!($name for &T $methods);
        forward!($name for Box<T> $methods);
        forward!($name for Arc<T> $methods);
    };
    ($name:ident for $pointer:ty { $($method:ident($($arg:ident: $kind:ty),*) -> $out:ty;)* }) => {
        impl<T: $name + ?Sized> $name for $pointer {
            $(fn $method(&self, $($arg: $kind),*) -> $out { (**self).$method($($arg),*) })*
        }
    };
}

forward!(Model {
    identity() -> &str;
    window() -> usize;
    count_pieces(text: &str) -> Result<usize>;
    special_pieces() -> usize;
});
forward!(MaskFiller { fill(clozes: &[Cloze<'_>], top: usize) -> Result<Vec<Filled>>; });
forward!(Embedder { embed(texts: &[&str]) -> Result<Array2<f32>>; });
forward!(NextSentence { follows(pairs: &[Pair<'_>]) -> Result<Vec<f32>>; });
forward!(PairClassifier {
    labels() -> &[String];
    classify(pairs: &[Pair<'_>]) -> Result<Array2<f32>>;
});
forward!(AnswerFinder {
    find_answers(pairs: &[Pair<'_>], top: usize) -> Result<Vec<Vec<AnswerSpan>>>;
});
