use super::{Activation, Batch, Config, LinearSpec, Wanted};
use crate::Result;

/// The tables whose rows are summed into the first hidden states.
#[derive(Debug)]
pub struct Tables<T> {
    /// A row for each piece.
    pub words: T,
    /// A row for each position.
    pub positions: T,
    /// A row for each segment, if the model has segments.
    pub segments: Option<T>,
}

/// The operations that the encoder and its heads are made of.
pub trait Kernels {
    /// Where parameters come from, by transformers' names.
    type Source;
    /// An embedding table.
    type Table;
    /// The weight and bias of a linear layer.
    type Linear;
    /// The scale and shift of a layer norm.
    type Norm;
    /// A batch, ready for these kernels.
    type Layout;
    /// A matrix of activations.
    type Rows;

    /// Loads the table with this name and shape.
    fn load_table(
        &self,
        source: &Self::Source,
        name: &str,
        shape: [usize; 2],
    ) -> Result<Self::Table>;

    /// Loads a linear layer.
    fn load_linear(&self, source: &Self::Source, spec: &LinearSpec) -> Result<Self::Linear>;

    /// Loads the layer norm whose tensors are `name.weight` and `name.bias`.
    fn load_norm(&self, source: &Self::Source, name: &str, config: &Config) -> Result<Self::Norm>;

    /// Prepares a batch that fits `config`.
    fn prepare(&self, batch: &Batch, config: &Config) -> Result<Self::Layout>;

    /// For each piece, the sum of its rows in the tables.
    fn look_up(&self, tables: &Tables<Self::Table>, layout: &Self::Layout) -> Result<Self::Rows>;

    /// A linear layer, then an activation.
    fn linear(
        &self,
        rows: &Self::Rows,
        layer: &Self::Linear,
        activation: Activation,
    ) -> Result<Self::Rows>;

    /// Attention within each sequence. A row of `qkv` is its query, key and value side by side.
    fn attend(
        &self,
        qkv: Self::Rows,
        layout: &Self::Layout,
        config: &Config,
        wanted: Wanted,
    ) -> Result<Self::Rows>;

    /// The layer norm of `rows` plus `residual`, as hidden states.
    fn norm(
        &self,
        rows: Self::Rows,
        residual: Option<&Self::Rows>,
        norm: &Self::Norm,
    ) -> Result<Self::Rows>;

    /// The batch's picked rows.
    fn pick(&self, rows: &Self::Rows, layout: &Self::Layout) -> Result<Self::Rows>;

    /// Dropout, for kernels that train.
    fn dropout(&self, rows: Self::Rows, _rate: f64) -> Result<Self::Rows> {
        Ok(rows)
    }
}
