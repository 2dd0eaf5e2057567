use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, cuda};

/// Where and how a model runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The processor or GPU.
    pub device: Device,
    /// The arithmetic of the matrix products.
    pub precision: Precision,
}

/// The hardware that runs a model. Written `auto`, `cpu`, `cuda` or `cuda:N`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Device {
    /// The first GPU if there is one, else the processor.
    #[default]
    Auto,
    /// The processor, on the threads of the current rayon pool.
    Cpu,
    /// The GPU with this number.
    Cuda(usize),
}

impl Device {
    /// The libtorch device. Call this before anything else in `tch`: it loads libtorch's CUDA
    /// library, which libtorch looks for only once.
    pub fn resolve(self) -> Result<tch::Device> {
        match self {
            Self::Cpu => {
                cuda::link();
                Ok(tch::Device::Cpu)
            }
            Self::Auto => Ok(Self::Cuda(0).resolve().unwrap_or(tch::Device::Cpu)),
            Self::Cuda(index) => cuda::open(index).map_err(|reason| Error::Device {
                device: self,
                reason,
            }),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Some(Self::Auto),
            "cpu" => Some(Self::Cpu),
            "cuda" => Some(Self::Cuda(0)),
            other => other
                .strip_prefix("cuda:")
                .and_then(|index| index.parse().ok().map(Self::Cuda)),
        }
        .ok_or_else(|| {
            Error::Invalid(format!(
                "\"{text}\" is not a device; write auto, cpu, cuda or cuda:N"
            ))
        })
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(index) => write!(f, "cuda:{index}"),
        }
    }
}

impl TryFrom<String> for Device {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Device> for String {
    fn from(device: Device) -> Self {
        device.to_string()
    }
}

/// The arithmetic of the matrix products. Hidden states stay in fp32, except with [`Self::Fp16`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// The fastest way on this hardware that keeps 99% of fp32's first answers.
    #[default]
    Auto,
    /// Single precision, the reference.
    Fp32,
    /// 16-bit floats, summed in fp32. For inference; a text that overflows them is run again in fp32.
    Fp16,
    /// 16-bit brain floats, summed in fp32.
    Bf16,
    /// 8-bit integers, with no second look at close calls. For inference on x86-64 processors.
    Int8,
}

impl Precision {
    /// The type of libtorch's products on `device`: for `Auto`, bf16 where the hardware has it.
    pub fn torch_kind(self, device: tch::Device) -> Result<tch::Kind> {
        let has_bf16 = || match device {
            tch::Device::Cuda(index) => cuda::has_bf16(index),
            #[cfg(target_arch = "x86_64")]
            tch::Device::Cpu => is_x86_feature_detected!("avx512bf16"),
            _ => false,
        };
        match self {
            Self::Auto if has_bf16() => Ok(tch::Kind::BFloat16),
            Self::Auto | Self::Fp32 => Ok(tch::Kind::Float),
            Self::Fp16 => Ok(tch::Kind::Half),
            Self::Bf16 => Ok(tch::Kind::BFloat16),
            Self::Int8 => Err(Error::Precision {
                precision: self,
                reason: "it is for inference on x86-64 processors with AVX2, with layer widths that are multiples of 128",
            }),
        }
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        [Self::Auto, Self::Fp32, Self::Fp16, Self::Bf16, Self::Int8]
            .into_iter()
            .find(|precision| precision.to_string().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| {
                Error::Invalid(format!(
                    "\"{text}\" is not a precision; write auto, fp32, fp16, bf16 or int8"
                ))
            })
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Fp32 => "fp32",
            Self::Fp16 => "fp16",
            Self::Bf16 => "bf16",
            Self::Int8 => "int8",
        })
    }
}
