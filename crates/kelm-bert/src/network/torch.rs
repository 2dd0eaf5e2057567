use tch::kind::Element;
use tch::{Device, Kind, Tensor};

use super::{
    Activation, Batch, Config, Kernels, LinearSpec, Parameters, Role, Tables, TorchLayout, Wanted,
};
use crate::Result;

/// The kernels as libtorch's operations: for GPUs, for training, and for any processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Torch {
    /// Where the parameters are.
    pub device: Device,
    /// The type of the encoder's matrix products. With fp16, which is for inference alone, the
    /// hidden states are fp16 too; otherwise they are fp32.
    pub products: Kind,
    /// The type of the product that scores the vocabulary. bf16 logits are too coarse to rank
    /// answers by, and fine to learn from.
    pub vocabulary: Kind,
    /// Whether dropout is on.
    pub dropout: bool,
}

impl Torch {
    /// No dropout, and heads in fp32.
    pub fn for_inference(device: Device, products: Kind) -> Self {
        Self {
            device,
            products,
            vocabulary: Kind::Float,
            dropout: false,
        }
    }

    /// Dropout, and every large product in `products`.
    pub fn for_training(device: Device, products: Kind) -> Self {
        Self {
            device,
            products,
            vocabulary: products,
            dropout: true,
        }
    }

    /// On a GPU, moving fp32 states between the products takes nearly as long as the products.
    /// fp16 is fine enough to hold them, and bf16 is not.
    fn states(&self) -> Kind {
        match self.products {
            Kind::Half => Kind::Half,
            _ => Kind::Float,
        }
    }

    pub(crate) fn send<T: Element>(&self, values: impl Iterator<Item = T>) -> Result<Tensor> {
        Ok(Tensor::f_from_slice(&values.collect::<Vec<T>>())?.f_to_device(self.device)?)
    }

    pub(crate) fn send_indices(&self, indices: impl IntoIterator<Item = usize>) -> Result<Tensor> {
        self.send(indices.into_iter().map(|index| index as i64))
    }
}

/// A linear layer, in the type that its product runs in.
#[derive(Debug)]
pub struct Linear {
    weight: Tensor,
    bias: Tensor,
    role: Role,
}

/// A layer norm, in the type of the hidden states.
#[derive(Debug)]
pub struct Norm {
    scale: Tensor,
    shift: Tensor,
    epsilon: f64,
}

impl Kernels for Torch {
    type Source = Parameters;
    type Table = Tensor;
    type Linear = Linear;
    type Norm = Norm;
    type Layout = TorchLayout;
    type Rows = Tensor;

    fn load_table(&self, source: &Parameters, name: &str, shape: [usize; 2]) -> Result<Tensor> {
        Ok(source.get(name, &shape)?.shallow_clone())
    }

    fn load_linear(&self, source: &Parameters, spec: &LinearSpec) -> Result<Linear> {
        let kind = match spec.role {
            Role::Encoder => self.products,
            Role::Vocabulary => self.vocabulary,
            Role::Head => Kind::Float,
        };
        let (mut weights, mut biases) = (Vec::new(), Vec::new());
        for (weight, bias) in &spec.parts {
            weights.push(
                source
                    .get(weight, &[spec.outputs, spec.inputs])?
                    .f_to_kind(kind)?,
            );
            biases.push(source.get(bias, &[spec.outputs])?.f_to_kind(kind)?);
        }
        Ok(Linear {
            weight: join(weights)?,
            bias: join(biases)?,
            role: spec.role,
        })
    }

    fn load_norm(&self, source: &Parameters, name: &str, config: &Config) -> Result<Norm> {
        let part = |part: &str| -> Result<Tensor> {
            Ok(source
                .get(&format!("{name}.{part}"), &[config.hidden])?
                .f_to_kind(self.states())?)
        };
        Ok(Norm {
            scale: part("weight")?,
            shift: part("bias")?,
            epsilon: config.epsilon,
        })
    }

    fn prepare(&self, batch: &Batch, config: &Config) -> Result<TorchLayout> {
        TorchLayout::new(batch, config, self)
    }

    fn look_up(&self, tables: &Tables<Tensor>, layout: &TorchLayout) -> Result<Tensor> {
        let rows =
            |table, ids| Tensor::f_embedding(table, ids, -1, false, false)?.f_to_kind(Kind::Float);
        let mut sum = rows(&tables.words, &layout.ids)?;
        if let Some(segments) = &tables.segments {
            sum = sum.f_add(&rows(segments, &layout.segments)?)?;
        }
        Ok(sum.f_add(&rows(&tables.positions, &layout.positions)?)?)
    }

    fn linear(&self, rows: &Tensor, layer: &Linear, activation: Activation) -> Result<Tensor> {
        let kind = layer.weight.f_kind()?;
        let input = rows.f_to_kind(kind)?;
        let is_gelu = matches!(activation, Activation::Gelu | Activation::GeluTanh);
        if is_gelu && kind == Kind::Half && self.device.is_cuda() {
            // cuBLAS applies GELU as it writes the product, in the tanh form, which is within 0.0005.
            let weight = layer.weight.f_tr()?;
            return Ok(layer
                .bias
                .f_internal_addmm_activation(&input, &weight, true)?);
        }
        let output = input.f_linear(&layer.weight, Some(&layer.bias))?;
        Ok(match activation {
            Activation::Identity if layer.role == Role::Vocabulary => {
                output.f_to_kind(Kind::Float)?
            }
            Activation::Identity => output,
            Activation::Gelu => output.f_gelu("none")?,
            Activation::GeluTanh => output.f_gelu("tanh")?,
            Activation::Relu => output.f_relu()?,
            Activation::Tanh => output.f_tanh()?,
        })
    }

    fn attend(
        &self,
        qkv: Tensor,
        layout: &TorchLayout,
        config: &Config,
        wanted: Wanted,
    ) -> Result<Tensor> {
        let dropout = if self.dropout {
            config.attention_dropout
        } else {
            0.0
        };
        layout.attend(
            &qkv,
            config,
            dropout,
            wanted,
            |[query, key, value], mask| {
                Ok(Tensor::f_scaled_dot_product_attention(
                    query, key, value, mask, dropout, false, None, false,
                )?)
            },
        )
    }

    fn norm(&self, rows: Tensor, residual: Option<&Tensor>, norm: &Norm) -> Result<Tensor> {
        let sum = match residual {
            Some(residual) => residual.f_add(&rows)?,
            None => rows,
        };
        let (scale, shift) = (Some(&norm.scale), Some(&norm.shift));
        Ok(sum.f_to_kind(self.states())?.f_layer_norm(
            norm.scale.size(),
            scale,
            shift,
            norm.epsilon,
            false,
        )?)
    }

    fn pick(&self, rows: &Tensor, layout: &TorchLayout) -> Result<Tensor> {
        Ok(rows.f_index_select(0, &layout.picks)?)
    }

    fn dropout(&self, rows: Tensor, rate: f64) -> Result<Tensor> {
        Ok(rows.f_dropout(rate, self.dropout)?)
    }
}

/// Concatenates along the first dimension, without copying a lone part.
pub(super) fn join(parts: Vec<Tensor>) -> Result<Tensor> {
    match &parts[..] {
        [only] => Ok(only.shallow_clone()),
        _ => Ok(Tensor::f_cat(&parts, 0)?),
    }
}

/// A tensor's values in row-major order.
pub fn to_vec(tensor: &Tensor) -> Result<Vec<f32>> {
    let count = tensor.numel();
    let mut values = vec![0.0; count];
    let plain = tensor.f_detach()?.f_to_kind(Kind::Float)?.f_contiguous()?;
    plain.f_copy_data(&mut values, count)?;
    Ok(values)
}
