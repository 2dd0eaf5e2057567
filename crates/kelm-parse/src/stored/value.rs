//! Reading MessagePack values with a reason for every failure.

use rmpv::ValueRef;

use super::{Checked, Damage};

/// Deeper than any of the model's files.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
pub struct Value<'a>(&'a ValueRef<'a>);

impl<'a> Value<'a> {
    /// Decodes a whole file and hands it to `read`.
    pub fn decode<T>(mut bytes: &[u8], read: impl FnOnce(Value) -> Checked<T>) -> Checked<T> {
        let value = rmpv::decode::value_ref::read_value_ref_with_max_depth(&mut bytes, MAX_DEPTH)
            .map_err(|_| "it is cut off, or is not MessagePack")?;
        read(Value(&value))
    }

    fn expected(what: &str) -> Damage {
        format!("a value that should be {what} is not").into()
    }

    pub fn entries(self) -> Checked<impl ExactSizeIterator<Item = (Value<'a>, Value<'a>)>> {
        match self.0 {
            ValueRef::Map(entries) => Ok(entries
                .iter()
                .map(|(key, value)| (Value(key), Value(value)))),
            _ => Err(Self::expected("a map")),
        }
    }

    pub fn get(self, name: &str) -> Checked<Self> {
        let entry = self
            .entries()?
            .find(|(key, _)| key.as_bytes() == Some(name.as_bytes()));
        entry
            .map(|(_, value)| value)
            .ok_or_else(|| format!("it has no entry `{name}`").into())
    }

    pub fn by_number(self, number: u64) -> Checked<Option<Self>> {
        Ok(self
            .entries()?
            .find(|(key, _)| key.0.as_u64() == Some(number))
            .map(|(_, value)| value))
    }

    pub fn items(self) -> Checked<impl ExactSizeIterator<Item = Value<'a>>> {
        let items = self.0.as_array().ok_or_else(|| Self::expected("a list"))?;
        Ok(items.iter().map(Value))
    }

    pub fn texts(self) -> Checked<Vec<&'a str>> {
        self.items()?.map(Self::text).collect()
    }

    pub fn text(self) -> Checked<&'a str> {
        match self.0 {
            ValueRef::String(text) => text.as_str(),
            _ => None,
        }
        .ok_or_else(|| Self::expected("text"))
    }

    fn as_bytes(self) -> Option<&'a [u8]> {
        match self.0 {
            ValueRef::String(text) => Some(text.as_bytes()),
            ValueRef::Binary(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn bytes(self) -> Checked<&'a [u8]> {
        self.as_bytes().ok_or_else(|| Self::expected("bytes"))
    }

    pub fn number(self) -> Checked<u64> {
        self.0
            .as_u64()
            .ok_or_else(|| Self::expected("a whole number"))
    }

    pub fn flag(self) -> Checked<bool> {
        match self.0 {
            ValueRef::Boolean(flag) => Ok(*flag),
            _ => Err(Self::expected("true or false")),
        }
    }
}
