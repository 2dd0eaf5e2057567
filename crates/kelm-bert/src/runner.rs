//! Chooses the kernels and arithmetic for a device, and takes a second look at close calls.

use std::sync::{Mutex, OnceLock};

use crate::engine::{Engine, Network, Reply, Request, Task, heads};
#[cfg(target_arch = "x86_64")]
use crate::fused::{Format, Fused, Product};
use crate::network::{Checkpoint, HeadKind, Parameters, Torch};
use crate::{Error, Precision, Result};

/// A way to run a model.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Backend {
    Torch(Torch),
    #[cfg(target_arch = "x86_64")]
    Fused {
        product: Product,
        attention: Product,
    },
}

impl Backend {
    pub fn load(self, checkpoint: &Checkpoint) -> Result<Box<dyn Engine>> {
        Ok(match self {
            Self::Torch(torch) => {
                let parameters = Parameters::load(checkpoint, &heads(checkpoint), torch.device)?;
                Box::new(Mutex::new(Network::load(torch, &parameters, checkpoint)?))
            }
            #[cfg(target_arch = "x86_64")]
            Self::Fused { product, attention } => {
                Box::new(Fused::load(checkpoint, product, attention)?)
            }
        })
    }

    fn describe(self) -> String {
        match self {
            Self::Torch(Torch {
                device, products, ..
            }) => {
                let precision = if products == tch::Kind::Float {
                    Precision::Fp32
                } else {
                    Precision::Bf16
                };
                match device {
                    tch::Device::Cuda(index) => format!("{precision} (libtorch on cuda:{index})"),
                    _ => format!("{precision} (libtorch on the processor)"),
                }
            }
            #[cfg(target_arch = "x86_64")]
            Self::Fused { product, .. } => {
                let precision = match product.format {
                    Format::F32 => Precision::Fp32,
                    Format::Bf16 => Precision::Bf16,
                    Format::Int8 => Precision::Int8,
                };
                format!("{precision} ({})", product.name)
            }
        }
    }
}

/// The fused kernels for this processor, and those for close calls, if it has any that suit.
#[cfg(target_arch = "x86_64")]
fn choose_fused(precision: Precision) -> Option<(Backend, Option<Backend>)> {
    let skip = crate::fused::knob("SKIP", 0.0) as usize;
    let fastest = |format| Product::available(format).nth(skip);
    // Intel's bf16 dot product is no faster than its fp32 one; AMD's is twice as fast.
    let is_amd = std::arch::x86_64::__cpuid(0).ebx == u32::from_le_bytes(*b"Auth");
    let floats = |isa| {
        fastest(Format::Bf16)
            .filter(|bf16| is_amd && bf16.isa == isa)
            .unwrap_or(Product::f32(isa))
    };
    let alone = |product| Backend::Fused {
        product,
        attention: product,
    };
    let fp32 = Product::available(Format::F32).nth(skip.min(1))?;
    let product = fastest(Format::Int8)?;
    let int8 = Backend::Fused {
        product,
        attention: floats(product.isa),
    };
    Some(match precision {
        Precision::Fp32 => (alone(fp32), None),
        Precision::Bf16 => (alone(fastest(Format::Bf16)?), None),
        Precision::Int8 => (int8, None),
        // int8 in narrower vectors than fp32's gains nothing.
        Precision::Auto if product.isa != fp32.isa => (alone(fp32), None),
        Precision::Auto => (int8, Some(alone(floats(fp32.isa)))),
    })
}

fn choose(
    checkpoint: &Checkpoint,
    device: tch::Device,
    precision: Precision,
) -> Result<(Backend, Option<Backend>)> {
    #[cfg(target_arch = "x86_64")]
    if device == tch::Device::Cpu
        && Fused::fits(&checkpoint.config)
        && let Some(chosen) = choose_fused(precision)
    {
        return Ok(chosen);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = checkpoint;
    let precision = match (precision, device) {
        (Precision::Auto, tch::Device::Cpu) => Precision::Fp32,
        _ => precision,
    };
    Ok((
        Backend::Torch(Torch::for_inference(device, precision.torch_kind(device)?)),
        None,
    ))
}

pub(crate) struct Runner {
    first: Box<dyn Engine>,
    /// Loaded at the first close call.
    second: Option<(Backend, OnceLock<Result<Box<dyn Engine>, String>>)>,
    pub description: String,
}

impl Runner {
    pub fn load(
        checkpoint: &Checkpoint,
        device: tch::Device,
        precision: Precision,
    ) -> Result<Self> {
        let (first, second) = choose(checkpoint, device, precision)?;
        let description = match second {
            Some(second) => format!(
                "{}, and {} for close calls",
                first.describe(),
                second.describe()
            ),
            None => first.describe(),
        };
        Ok(Self {
            first: first.load(checkpoint)?,
            second: second.map(|backend| (backend, OnceLock::new())),
            description,
        })
    }

    pub fn run(
        &self,
        checkpoint: &Checkpoint,
        requests: &[Request],
        task: Task<'_>,
    ) -> Result<Vec<Reply>> {
        let mut replies = self.first.run(&requests.iter().collect::<Vec<_>>(), task)?;
        let Some((backend, loaded)) = &self.second else {
            return Ok(replies);
        };
        let close: Vec<usize> = (0..requests.len())
            .filter(|&index| {
                lead(&replies[index], &requests[index], task) < crate::fused::knob("CLOSE", 0.1)
            })
            .collect();
        if close.is_empty() {
            return Ok(replies);
        }
        let second = loaded.get_or_init(|| load_apart(*backend, checkpoint));
        let second = second
            .as_ref()
            .map_err(|cause| Error::OutOfMemory(cause.clone()))?;
        let again: Vec<&Request> = close.iter().map(|&index| &requests[index]).collect();
        for (index, reply) in close.into_iter().zip(second.run(&again, task)?) {
            replies[index] = reply;
        }
        Ok(replies)
    }
}

/// Loads on threads of its own. Waiting in the caller's pool, this thread could take up another
/// of the caller's jobs, which would then wait for this very load.
fn load_apart(backend: Backend, checkpoint: &Checkpoint) -> Result<Box<dyn Engine>, String> {
    let threads = rayon::current_num_threads();
    let load = || -> Result<_, Box<dyn std::error::Error>> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?;
        Ok(pool.install(|| backend.load(checkpoint))?)
    };
    std::thread::scope(|scope| {
        scope
            .spawn(|| load().map_err(|cause| cause.to_string()))
            .join()
    })
    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// By how many logits the first answer leads the next.
fn lead(reply: &Reply, request: &Request, task: Task<'_>) -> f32 {
    fn gap(logits: impl Iterator<Item = f32>) -> f32 {
        let (first, second) = logits.fold((f32::MIN, f32::MIN), |(first, second), logit| {
            (first.max(logit), second.max(first.min(logit)))
        });
        first - second
    }
    let values = || reply.values.iter().copied();
    match task {
        Task::Rank { .. } if request.picks.len() == 1 => {
            gap(reply.best.iter().map(|&(_, score)| score))
        }
        Task::Logits(HeadKind::Spans) => {
            gap(values().step_by(2)).min(gap(values().skip(1).step_by(2)))
        }
        Task::Logits(_) => gap(values()),
        Task::Rank { .. } | Task::Pool(_) => f32::INFINITY,
    }
}
