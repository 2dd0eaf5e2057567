//! Finds the tensors that a pickle describes.

use std::collections::HashMap;

use tch::{Kind, Tensor};

use super::machine::{Fault, Id, Parsed, Pickle, Value, damaged};

const MAX_DIMENSIONS: usize = 16;
/// Tied weights share a storage, but no model repeats its values this often.
const MAX_REUSE: usize = 8;
const MAX_NAME_BYTES: usize = 1024;

/// A flat run of numbers that lies outside the pickle.
#[derive(Clone, Copy)]
pub(super) struct Storage {
    kind: Kind,
    count: i64,
}

impl Storage {
    pub fn bytes(self) -> usize {
        (self.count as usize).saturating_mul(self.kind.elt_size_in_bytes())
    }

    pub fn tensor(self, bytes: &[u8]) -> Parsed<Tensor> {
        if bytes.len() != self.bytes() {
            return damaged("a tensor's data has the wrong length");
        }
        Tensor::f_from_data_size(bytes, &[self.count], self.kind)
            .or_else(|_| damaged("a tensor does not fit in memory"))
    }
}

/// A tensor, as a view of a storage.
struct View<'a> {
    name: &'a str,
    key: &'a str,
    offset: i64,
    shape: Vec<i64>,
    strides: Vec<i64>,
}

pub(super) struct StateDict<'a> {
    pub storages: HashMap<&'a str, Storage>,
    views: Vec<View<'a>>,
}

impl<'a> StateDict<'a> {
    pub fn new(pickle: &Pickle<'a>, root: Id) -> Parsed<Self> {
        let mut storages = HashMap::new();
        for value in &pickle.values {
            if let &Value::Persistent(reference) = value {
                let (key, storage) = storage(pickle, reference)?;
                storages.insert(key, storage);
            }
        }
        let mut views = Vec::new();
        if let Value::Dict(entries) = &pickle.values[root] {
            for &[name, value] in entries.as_chunks().0 {
                views.extend(view(pickle, name, value)?);
            }
        }
        if views.is_empty() {
            return damaged(
                "it is not a dict of tensors, as `torch.save(model.state_dict())` writes",
            );
        }
        Ok(Self { storages, views })
    }

    /// The tensors, given each storage's values by its key.
    pub fn tensors(self, values: &HashMap<&str, Tensor>) -> Parsed<Vec<(String, Tensor)>> {
        // Callers copy each tensor, so a small file must not describe huge ones.
        let mut allowance =
            MAX_REUSE * values.values().map(Tensor::numel).sum::<usize>() + (1 << 20);
        let tensor = |View {
                          name,
                          key,
                          offset,
                          shape,
                          strides,
                      }| {
            let outside = || {
                Fault::Damaged(format!(
                    "the tensor {} does not fit its data",
                    name.escape_debug()
                ))
            };
            let count = shape
                .iter()
                .try_fold(1usize, |count, &size| count.checked_mul(size as usize));
            allowance = count
                .and_then(|count| allowance.checked_sub(count))
                .ok_or_else(outside)?;
            let flat = values.get(key).ok_or_else(outside)?;
            let reach = |last: i64, (size, stride): (&i64, &i64)| {
                last.checked_add((size - 1).checked_mul(*stride)?)
            };
            let last = shape.iter().zip(&strides).try_fold(offset, reach);
            if count != Some(0) && last.is_none_or(|last| last >= flat.numel() as i64) {
                return Err(outside());
            }
            Ok((
                name.to_owned(),
                flat.f_as_strided(&shape, &strides, offset)
                    .map_err(|_| outside())?,
            ))
        };
        self.views.into_iter().map(tensor).collect()
    }
}

fn name<'a>(pickle: &Pickle<'a>, id: Id) -> Parsed<&'a str> {
    match pickle.text(id)? {
        name if name.len() > MAX_NAME_BYTES => damaged("a name is far too long"),
        name => Ok(name),
    }
}

/// Reads `("storage", type, key, device, count, ...)`.
fn storage<'a>(pickle: &Pickle<'a>, reference: Id) -> Parsed<(&'a str, Storage)> {
    let &[_, class, key, _, count, ref view @ ..] = pickle.items(reference)? else {
        return damaged("a storage is not described");
    };
    if view.first().is_some_and(|&view| pickle.items(view).is_ok()) {
        return damaged("it has views of storages, as only PyTorch before 0.4 wrote");
    }
    let kind = match pickle.values[class] {
        Value::Global("FloatStorage") => Kind::Float,
        Value::Global("HalfStorage") => Kind::Half,
        Value::Global("BFloat16Storage") => Kind::BFloat16,
        Value::Global("DoubleStorage") => Kind::Double,
        Value::Global("LongStorage") => Kind::Int64,
        Value::Global("IntStorage") => Kind::Int,
        Value::Global("ShortStorage") => Kind::Int16,
        Value::Global("CharStorage") => Kind::Int8,
        Value::Global("ByteStorage") => Kind::Uint8,
        Value::Global("BoolStorage") => Kind::Bool,
        _ => return damaged("a storage has an unknown type of number"),
    };
    Ok((
        name(pickle, key)?,
        Storage {
            kind,
            count: pickle.size(count)?,
        },
    ))
}

/// Reads a dict's entry, unless it is no tensor.
fn view<'a>(pickle: &Pickle<'a>, label: Id, value: Id) -> Parsed<Option<View<'a>>> {
    let arguments = |id: Id, wanted: &str| match pickle.values[id] {
        Value::Call(function, arguments) if matches!(pickle.values[function], Value::Global(name) if name.starts_with(wanted)) => {
            pickle.items(arguments).ok()
        }
        _ => None,
    };
    let inner = arguments(value, "_rebuild_parameter").and_then(<[Id]>::first);
    let Some(arguments) = arguments(*inner.unwrap_or(&value), "_rebuild_tensor") else {
        return Ok(None);
    };
    let (&[data, offset, shape, strides, ..], name) = (arguments, name(pickle, label)?) else {
        return damaged("a tensor is not described");
    };
    let Value::Persistent(reference) = pickle.values[data] else {
        return damaged("a tensor has no storage");
    };
    let sizes = |list| match pickle.items(list)? {
        items if items.len() > MAX_DIMENSIONS => damaged("a tensor has too many dimensions"),
        items => items.iter().map(|&size| pickle.size(size)).collect(),
    };
    Ok(Some(View {
        name,
        key: storage(pickle, reference)?.0,
        offset: pickle.size(offset)?,
        shape: sizes(shape)?,
        strides: sizes(strides)?,
    }))
}
