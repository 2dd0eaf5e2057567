//! The encoder and its heads, layer by layer, for training and for models built on top of them.
//!
//! [`Encoder`] and [`Head`] are written once, over the [`Kernels`] seam. [`Torch`] implements the
//! seam with libtorch's operations, which run on every device and carry gradients.
//!
//! ```no_run
//! use kelm_bert::network::{Batch, Checkpoint, Encoder, Head, HeadKind, Kernels, Parameters, Torch, Wanted};
//! use kelm_bert::{DEFAULT_MODEL, Device, ModelFiles, tch::Kind};
//!
//! # fn main() -> kelm_bert::Result<()> {
//! let device = Device::Auto.resolve()?;
//! let model = Checkpoint::load(&ModelFiles::new(DEFAULT_MODEL)?)?;
//! let parameters = Parameters::load(&model, &[HeadKind::MaskedWord], device)?;
//! let torch = Torch::for_inference(device, Kind::Float);
//! let encoder = Encoder::load(&torch, &parameters, &model.config)?;
//! let head = Head::load(&torch, &parameters, &model.config, HeadKind::MaskedWord)?;
//!
//! let mut batch = Batch::default();
//! let pieces = model.tokenizer.pieces("Ceres is a dwarf planet.")?;
//! batch.push(&model.tokenizer.sequence(&pieces, None), [1]);
//! let layout = encoder.layout(&torch, &batch)?;
//! let hidden = encoder.embed(&torch, &layout)?;
//! let hidden = encoder.run(&torch, &layout, hidden, 0..10, Wanted::All)?;
//! let hidden = encoder.run(&torch, &layout, hidden * 1.01, 10..12, Wanted::Picked)?;
//! assert_eq!(head.scores(&torch, hidden)?.size(), [1, 30522]);
//! # Ok(())
//! # }
//! ```

mod batch;
mod dispatcher;
mod encoder;
mod kernels;
mod names;
mod packed_attention;
mod padded_attention;
mod parameters;
mod torch;
mod torch_layout;

pub use batch::{Batch, Sequence, Wanted};
pub use encoder::{Encoder, Head};
pub use kernels::{Kernels, Tables};
pub use names::{HeadKind, LinearSpec, Role, Shapes, encoder_shapes};
pub use parameters::Parameters;
pub use torch::Torch;
pub use torch::to_vec;
pub use torch_layout::TorchLayout;

pub use crate::checkpoint::{
    Activation, Checkpoint, Config, Family, SpecialPieces, Tokenizer, Weights,
};
pub use crate::engine::{Reply, Request};
pub use crate::insert::Insert;
