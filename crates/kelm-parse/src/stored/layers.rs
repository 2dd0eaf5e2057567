//! The weights in a component's `model` file.

use super::{Checked, Value};

/// The name and the parameters of each node of a network, in stored order.
pub struct Layers<'a>(Vec<(&'a str, Value<'a>)>);

impl<'a> Layers<'a> {
    pub fn new(model: Value<'a>) -> Checked<Self> {
        let nodes = model
            .get("nodes")?
            .items()?
            .zip(model.get("params")?.items()?);
        let named = nodes.map(|(node, params)| Ok((node.get("name")?.text()?, params)));
        named.collect::<Checked<_>>().map(Self)
    }

    /// The parameter `name` of the `nth` node called `node`, which must have this shape.
    pub fn tensor(&self, node: &str, nth: usize, name: &str, shape: &[usize]) -> Checked<Vec<f32>> {
        let place = || format!("`{name}` of {node} layer {}", nth + 1);
        let mut nodes = self.0.iter().filter(|(found, _)| *found == node);
        let (_, params) = nodes
            .nth(nth)
            .ok_or_else(|| format!("it has no {}", place()))?;
        let tensor = params.get(name)?;
        let found = tensor
            .get("shape")?
            .items()?
            .map(|size| Ok(size.number()? as usize));
        let found: Vec<usize> = found.collect::<Checked<_>>()?;
        if found != shape {
            return Err(format!("{} has the shape {found:?} instead of {shape:?}", place()).into());
        }
        let data = tensor.get("data")?.bytes()?;
        let expected = shape.iter().product::<usize>() * size_of::<f32>();
        if tensor.get("type")?.bytes()? != b"<f4" || data.len() != expected {
            return Err(format!("{} does not hold 32-bit floats", place()).into());
        }
        let floats: Vec<f32> = data
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes))
            .collect();
        // Without an early exit this loop is vectorised.
        if floats
            .iter()
            .fold(false, |any, float| any | !float.is_finite())
        {
            return Err(format!("{} holds a value that is not a number", place()).into());
        }
        Ok(floats)
    }
}
