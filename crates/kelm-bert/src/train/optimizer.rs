//! AdamW over named tensors, with fp32 masters behind bf16 working copies.

use std::collections::BTreeSet;

use tch::{Device, Kind, Tensor};

use super::update::{Slots, Update, squares};
use super::{Settings, Trainable};
use crate::network::{Parameters, encoder_shapes};
use crate::{Error, Result};

/// A GPU updates a bucket with a few large kernels; this bounds their scratch memory.
const BUCKET_VALUES: i64 = 1 << 25;

/// What tensors must share to be updated together.
#[derive(Clone, Copy, PartialEq)]
struct Treatment {
    rate: f64,
    weight_decay: f64,
    kind: Kind,
}

/// Tensors that lie end to end in flat ones.
struct Bucket {
    treatment: Treatment,
    names: Vec<String>,
    lengths: Vec<i64>,
    slots: Slots,
    /// The gradients of a step's passes, added up in fp32. Steps of one pass never need it.
    sum: Option<Tensor>,
}

/// The tensors that will learn, sorted into buckets.
pub(super) struct Selection(Vec<(Treatment, Vec<String>, Vec<i64>)>);

impl Selection {
    pub fn new(model: &Trainable, settings: &Settings) -> Result<Self> {
        let tensors = &model.parameters().0;
        if let Some(group) = settings
            .groups
            .iter()
            .find(|group| !tensors.keys().any(|name| group.holds(name)))
        {
            return Err(Error::Invalid(format!(
                "no tensor's name starts with the group prefix \"{}\"",
                group.prefix
            )));
        }
        let mut lower = model.config().clone();
        if settings.frozen_layers > lower.layers {
            return Err(Error::Invalid(format!(
                "cannot freeze {} layers of a model that has {}",
                settings.frozen_layers, lower.layers
            )));
        }
        lower.layers = settings.frozen_layers;
        let frozen: BTreeSet<String> = encoder_shapes(&lower)
            .into_iter()
            .map(|(name, _)| name)
            .filter(|_| lower.layers > 0)
            .collect();
        let narrow = model.product_tensors();

        let mut buckets: Vec<(Treatment, Vec<String>, Vec<i64>)> = Vec::new();
        for (name, tensor) in tensors {
            let group = settings.groups.iter().find(|group| group.holds(name));
            let weight_decay = group
                .and_then(|group| group.weight_decay)
                .unwrap_or(settings.weight_decay);
            let treatment = Treatment {
                rate: group.map_or(settings.rate, |group| group.rate),
                weight_decay: if tensor.dim() > 1 { weight_decay } else { 0.0 },
                kind: if narrow.contains(name) {
                    model.products
                } else {
                    Kind::Float
                },
            };
            if treatment.rate == 0.0 || frozen.contains(name) {
                continue;
            }
            let length = tensor.numel() as i64;
            match buckets
                .iter_mut()
                .rfind(|(shared, ..)| *shared == treatment)
            {
                Some((_, names, lengths))
                    if lengths.iter().sum::<i64>() + length <= BUCKET_VALUES =>
                {
                    names.push(name.clone());
                    lengths.push(length);
                }
                _ => buckets.push((treatment, vec![name.clone()], vec![length])),
            }
        }
        if buckets.is_empty() {
            return Err(Error::Invalid(
                "every tensor is frozen, so there is nothing to train".to_owned(),
            ));
        }
        Ok(Self(buckets))
    }

    /// The number of weights that learn.
    pub fn weights(&self) -> usize {
        self.0.iter().flat_map(|(.., lengths)| lengths).sum::<i64>() as usize
    }
}

pub(super) struct Optimizer {
    buckets: Vec<Bucket>,
    /// What passes compute with.
    pub working: Parameters,
    /// Those of them that learn, bucket after bucket.
    leaves: Vec<Tensor>,
    /// The gradient of each leaf, flat.
    gradients: Vec<Tensor>,
    is_fused: bool,
}

impl Optimizer {
    /// Moves the selected tensors into buckets, and leaves views of them in `model`.
    pub fn new(model: &mut Trainable, selection: Selection) -> Result<Self> {
        let (mut buckets, mut leaves, mut working) =
            (Vec::new(), Vec::new(), Parameters::default());
        for (treatment, names, lengths) in selection.0 {
            let masters = &mut model.parameters.0;
            let flat: Result<Vec<_>, _> = names
                .iter()
                .map(|name| masters[name].f_reshape([-1]))
                .collect();
            let weights = Tensor::f_cat(&flat?, 0)?;
            let copy = weights.f_to_kind(treatment.kind)?;
            let parts = weights
                .f_split_with_sizes(&lengths, 0)?
                .into_iter()
                .zip(copy.f_split_with_sizes(&lengths, 0)?);
            for (name, (master, copy)) in names.iter().cloned().zip(parts) {
                let shape = masters[&name].size();
                let leaf = copy
                    .f_view(&shape[..])?
                    .f_detach()?
                    .f_set_requires_grad(true)?;
                leaves.push(leaf.shallow_clone());
                working.0.insert(name.clone(), leaf);
                masters.insert(name, master.f_view(&shape[..])?);
            }
            let (mean, variance) = (weights.f_zeros_like()?, weights.f_zeros_like()?);
            let slots = Slots {
                weights,
                mean,
                variance,
                working: (treatment.kind != Kind::Float).then_some(copy),
            };
            buckets.push(Bucket {
                treatment,
                names,
                lengths,
                slots,
                sum: None,
            });
        }
        let narrow = model.product_tensors();
        for (name, master) in &model.parameters.0 {
            if !working.0.contains_key(name) {
                let kind = if narrow.contains(name) {
                    model.products
                } else {
                    Kind::Float
                };
                working.0.insert(name.clone(), master.f_to_kind(kind)?);
            }
        }
        Ok(Self {
            buckets,
            working,
            leaves,
            gradients: Vec::new(),
            is_fused: model.device == Device::Cpu,
        })
    }

    /// Adds the gradient of the loss of pass number `pass`, of `passes` in this step. A tensor that
    /// the loss does not depend on has a gradient of zero.
    pub fn add_gradient(&mut self, loss: &Tensor, pass: usize, passes: usize) -> Result<()> {
        self.gradients.clear();
        let found = match loss.requires_grad() {
            true => Tensor::f_run_backward(&[loss], &self.leaves, false, false)?,
            false => self.leaves.iter().map(|_| Tensor::new()).collect(),
        };
        for (gradient, leaf) in found.into_iter().zip(&self.leaves) {
            let gradient = if gradient.defined() {
                gradient
            } else {
                leaf.f_zeros_like()?
            };
            self.gradients.push(gradient.f_contiguous()?.f_view([-1])?);
        }
        if self.is_fused && passes == 1 {
            return Ok(());
        }
        let mut gradients = std::mem::take(&mut self.gradients).into_iter();
        for bucket in &mut self.buckets {
            let sum = match &mut bucket.sum {
                Some(sum) => sum,
                none => none.insert(bucket.slots.weights.f_zeros_like()?),
            };
            let parts = sum.f_split_with_sizes(&bucket.lengths, 0)?;
            let own: Vec<Tensor> = gradients.by_ref().take(parts.len()).collect();
            // A GPU prefers few large operations, and a processor ones that stay in its cache.
            let pairs = match self.is_fused {
                true => sum
                    .f_split_with_sizes(&bucket.lengths, 0)?
                    .into_iter()
                    .zip(own)
                    .collect(),
                false => vec![(sum.shallow_clone(), Tensor::f_cat(&own, 0)?)],
            };
            for (mut total, gradient) in pairs {
                if pass == 0 {
                    total.f_copy_(&gradient)?
                } else {
                    drop(total.f_add_(&gradient)?)
                }
            }
            self.gradients.extend(parts);
        }
        Ok(())
    }

    /// The norm of the whole gradient.
    pub fn gradient_norm(&self) -> Result<f64> {
        if self.is_fused {
            return Ok(self
                .gradients
                .iter()
                .map(squares)
                .sum::<Result<f64>>()?
                .sqrt());
        }
        let norms: Result<Vec<_>, _> = self
            .buckets
            .iter()
            .flat_map(|bucket| &bucket.sum)
            .map(Tensor::f_norm)
            .collect();
        Ok(Tensor::f_stack(&norms?, 0)?.f_norm()?.f_double_value(&[])?)
    }

    /// Takes step number `step`, from 1, at `share` of each peak rate.
    pub fn update(
        &mut self,
        settings: &Settings,
        step: usize,
        share: f64,
        norm: f64,
    ) -> Result<()> {
        let [fast, slow] = settings.betas.map(|beta| 1.0 - beta.powf(step as f64));
        let mut gradients = std::mem::take(&mut self.gradients).into_iter();
        for Bucket {
            treatment,
            lengths,
            slots,
            sum,
            ..
        } in &mut self.buckets
        {
            let rate = share * treatment.rate;
            let update = Update {
                clipping: settings
                    .clip
                    .map_or(1.0, |most| (most / (norm + 1e-6)).min(1.0)),
                betas: settings.betas,
                shrinking: 1.0 - rate * treatment.weight_decay,
                stride: rate * slow.sqrt() / fast,
                epsilon: settings.epsilon * slow.sqrt(),
            };
            if let Some(sum) = sum.as_ref().filter(|_| !self.is_fused) {
                update.apply_anywhere(slots, sum)?;
                continue;
            }
            let mut start = 0;
            for (&length, gradient) in lengths.iter().zip(&mut gradients) {
                let part = |flat: &Tensor| flat.f_narrow(0, start, length);
                let mut own = Slots {
                    weights: part(&slots.weights)?,
                    mean: part(&slots.mean)?,
                    variance: part(&slots.variance)?,
                    working: slots.working.as_ref().map(part).transpose()?,
                };
                update.apply_fused(&mut own, &gradient)?;
                start += length;
            }
        }
        Ok(())
    }

    /// The flat fp32 tensors that a run resumes from, in the order of their names, which holds on
    /// any device and at any precision. Call [`Self::refresh`] after writing to them.
    pub fn state(&self) -> Result<Vec<Tensor>> {
        let mut parts = Vec::new();
        for Bucket {
            names,
            lengths,
            slots,
            ..
        } in &self.buckets
        {
            for flat in [&slots.weights, &slots.mean, &slots.variance] {
                parts.extend(names.iter().zip(flat.f_split_with_sizes(lengths, 0)?));
            }
        }
        parts.sort_by_key(|(name, _)| *name);
        Ok(parts.into_iter().map(|(_, part)| part).collect())
    }

    /// Makes the working copies follow their masters.
    pub fn refresh(&mut self) -> Result<()> {
        for Bucket { slots, .. } in &mut self.buckets {
            if let Some(working) = &mut slots.working {
                working.f_copy_(&slots.weights)?;
            }
        }
        Ok(())
    }

    /// Takes the path of a GPU, so that tests can follow it on a processor.
    #[cfg(test)]
    pub fn avoid_fused_update(&mut self) {
        self.is_fused = false;
    }
}
