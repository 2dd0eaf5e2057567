//! Chooses the kernels and arithmetic for a device.

use std::fmt;
use std::sync::Mutex;

use crate::engine::{Engine, Network, heads};
#[cfg(target_arch = "x86_64")]
use crate::fused::{Format, Fused, Product};
use crate::network::{Checkpoint, Config, Parameters, Torch};
use crate::{Error, Precision, Result, cuda};

/// A way to run a model.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Backend {
    Torch(Torch),
    #[cfg(target_arch = "x86_64")]
    Fused(Fused),
}

impl Backend {
    pub fn load(self, checkpoint: &Checkpoint) -> Result<Box<dyn Engine>> {
        Ok(match self {
            Self::Torch(torch) => {
                let parameters = Parameters::load(checkpoint, &heads(checkpoint), torch.device)?;
                // libtorch's attention can turn NaN into plausible numbers.
                if !parameters.are_finite()? {
                    let model = checkpoint.files.name().to_owned();
                    return Err(Error::NotFinite { model });
                }
                Box::new(Mutex::new(Network::load(torch, &parameters, checkpoint)?))
            }
            #[cfg(target_arch = "x86_64")]
            Self::Fused(fused) => Box::new(fused.load(checkpoint)?),
        })
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Torch(torch) => {
                let format = match torch.products {
                    tch::Kind::Half => "fp16",
                    tch::Kind::BFloat16 => "bf16",
                    _ => "fp32",
                };
                match torch.device {
                    tch::Device::Cuda(index) => write!(f, "{format} (libtorch on cuda:{index})"),
                    _ => write!(f, "{format} (libtorch on the processor)"),
                }
            }
            #[cfg(target_arch = "x86_64")]
            Self::Fused(Fused { product, .. }) => {
                let format = match product.format {
                    Format::F32 => "fp32",
                    Format::Bf16 => "bf16",
                    Format::Int16 => "int16",
                    Format::Int8 => "int8",
                };
                write!(f, "{format} ({})", product.name)
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub first: Backend,
    /// A more exact back end, for answers that are not finite or lead the next by fewer logits than this.
    pub second: Option<(Backend, f32)>,
}

impl Choice {
    #[cfg_attr(
        not(target_arch = "x86_64"),
        expect(unused_variables, reason = "libtorch runs every shape")
    )]
    pub fn new(config: &Config, device: tch::Device, precision: Precision) -> Result<Self> {
        #[cfg(target_arch = "x86_64")]
        if device == tch::Device::Cpu
            && Fused::fits(config)
            && let Some(choice) = Self::fused(config, precision)
        {
            return Ok(choice);
        }
        let precision = match (precision, device) {
            (Precision::Auto, tch::Device::Cuda(index)) if cuda::has_fp16(index) => Precision::Fp16,
            // Whether libtorch's bf16 beats its fp32 on a given processor cannot be told in advance.
            (Precision::Auto, _) => Precision::Fp32,
            _ => precision,
        };
        let torch = |products| Backend::Torch(Torch::for_inference(device, products));
        Ok(Self {
            first: torch(precision.torch_kind(device)?),
            second: (precision == Precision::Fp16).then(|| (torch(tch::Kind::Float), 0.0)),
        })
    }

    /// The best use of this processor's products, unless none has this precision.
    #[cfg(target_arch = "x86_64")]
    fn fused(config: &Config, precision: Precision) -> Option<Self> {
        // Intel's bf16 dot product is no faster than its fp32 one; AMD's is twice as fast.
        let is_amd = std::arch::x86_64::__cpuid(0).ebx == u32::from_le_bytes(*b"Auth");
        let fastest = |format| Product::available().find(|product| product.format == format);
        let backend = |product: Product| {
            let attention = match product.format {
                Format::Bf16 => Some(product),
                Format::Int8 => {
                    fastest(Format::Bf16).filter(|bf16| is_amd && bf16.isa == product.isa)
                }
                Format::F32 | Format::Int16 => None,
            };
            let attention = attention.unwrap_or(product.in_f32());
            Backend::Fused(Fused { product, attention })
        };
        let product = fastest(match precision {
            Precision::Fp32 => Format::F32,
            Precision::Fp16 => return None,
            Precision::Bf16 => Format::Bf16,
            Precision::Int8 | Precision::Auto => Format::Int8,
        })?;
        // A little above int8's usual error in a lead, which grows with depth and with 7-bit weights.
        let depth = (config.layers as f32 / 12.0).max(1.0).sqrt();
        let safe_lead = depth
            * if product.weight_limit < 127.0 {
                0.12
            } else {
                0.07
            };
        let second = fastest(Format::Int16).filter(|_| precision == Precision::Auto);
        Some(Self {
            first: backend(product),
            second: second.map(|product| (backend(product), safe_lead)),
        })
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.second {
            Some((second, 0.0)) => write!(f, "{}, and {second} after an overflow", self.first),
            Some((second, _)) => write!(f, "{}, and {second} for close calls", self.first),
            None => self.first.fmt(f),
        }
    }
}
