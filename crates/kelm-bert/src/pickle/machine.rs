//! Reads a pickle into inert values. A call is recorded and never made.

use std::collections::HashMap;

/// What is wrong with a file.
pub(super) enum Fault {
    Damaged(String),
    /// It names Python code that a state dict has no use for.
    Code(String),
}

pub(super) type Parsed<T> = Result<T, Fault>;

pub(super) fn damaged<T>(reason: impl Into<String>) -> Parsed<T> {
    Err(Fault::Damaged(reason.into()))
}

/// A state dict takes about 30 instructions a tensor.
const MAX_INSTRUCTIONS: usize = 4 << 20;

/// An index into [`Pickle::values`]. Values refer to each other by index, so neither cycles nor
/// depth can overflow the stack.
pub(super) type Id = usize;

pub(super) enum Value<'a> {
    Integer(i64),
    Text(&'a str),
    /// A tuple or a list.
    Items(Vec<Id>),
    /// Keys and values in turn.
    Dict(Vec<Id>),
    Global(&'a str),
    Call(Id, Id),
    /// A reference to a storage outside the pickle.
    Persistent(Id),
    /// None, a truth value, a float or bytes.
    Other,
}

/// The unread part of a file.
pub(super) struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    pub fn take(&mut self, count: usize) -> Parsed<&'a [u8]> {
        self.0
            .split_off(..count)
            .map_or_else(|| damaged("it ends early"), Ok)
    }

    /// An unsigned little-endian number of up to eight bytes.
    pub fn number(&mut self, width: usize) -> Parsed<usize> {
        Ok(self
            .take(width)?
            .iter()
            .rfold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn counted(&mut self, width: usize) -> Parsed<&'a [u8]> {
        let count = self.number(width)?;
        self.take(count)
    }

    fn line(&mut self) -> Parsed<&'a str> {
        let length = self
            .0
            .iter()
            .position(|&byte| byte == b'\n')
            .unwrap_or(self.0.len());
        text(&self.take(length + 1)?[..length])
    }
}

fn text(bytes: &[u8]) -> Parsed<&str> {
    str::from_utf8(bytes).or_else(|_| damaged("a name is not UTF-8"))
}

/// Larger numbers are never sizes, so they keep no value.
fn signed(bytes: &[u8]) -> Value<'static> {
    let sign = -i64::from(bytes.last().is_some_and(|&byte| byte >= 0x80));
    match bytes.len() {
        ..=8 => Value::Integer(
            bytes
                .iter()
                .rfold(sign, |number, &byte| number << 8 | i64::from(byte)),
        ),
        _ => Value::Other,
    }
}

fn global<'a>(module: &'a str, name: &'a str) -> Parsed<Value<'a>> {
    match (module, name) {
        ("collections", "OrderedDict")
        | ("torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2" | "_rebuild_parameter") => {
            Ok(Value::Global(name))
        }
        ("torch" | "torch.cuda", _) if name.ends_with("Storage") => Ok(Value::Global(name)),
        _ => Err(Fault::Code(
            format!("{module:.60}.{name:.60}")
                .escape_debug()
                .to_string(),
        )),
    }
}

#[derive(Default)]
pub(super) struct Pickle<'a> {
    pub values: Vec<Value<'a>>,
    stack: Vec<Id>,
    marks: Vec<usize>,
    memo: HashMap<usize, Id>,
}

impl<'a> Pickle<'a> {
    /// Reads one pickle of protocol 2 to 5, and returns it with its outermost value.
    pub fn read(input: &mut Input<'a>) -> Parsed<(Self, Id)> {
        let mut pickle = Self::default();
        for _ in 0..MAX_INSTRUCTIONS {
            match input.take(1)?[0] {
                b'.' => return pickle.pop().map(|root| (pickle, root)),
                code => {
                    if let Some(value) = pickle.obey(code, input)? {
                        pickle.stack.push(pickle.values.len());
                        pickle.values.push(value);
                    }
                }
            }
        }
        damaged("its index is far larger than any model's")
    }

    /// Carries out one instruction, and returns the new value if it makes one.
    fn obey(&mut self, code: u8, input: &mut Input<'a>) -> Parsed<Option<Value<'a>>> {
        Ok(Some(match code {
            b'N' | 0x88 | 0x89 => Value::Other,
            b'G' => input.take(8).map(|_| Value::Other)?,
            b'C' => input.counted(1).map(|_| Value::Other)?,
            b'B' => input.counted(4).map(|_| Value::Other)?,
            b'K' => Value::Integer(input.number(1)? as i64),
            b'M' => Value::Integer(input.number(2)? as i64),
            b'J' => signed(input.take(4)?),
            0x8a => signed(input.counted(1)?),
            b'U' | 0x8c => Value::Text(text(input.counted(1)?)?),
            b'X' | b'T' => Value::Text(text(input.counted(4)?)?),
            b')' | b']' => Value::Items(Vec::new()),
            b'}' => Value::Dict(Vec::new()),
            b't' => Value::Items(self.pop_marked()?),
            0x85..=0x87 => Value::Items(self.pop_last(usize::from(code - 0x84))?),
            b'Q' => Value::Persistent(self.pop()?),
            b'c' => global(input.line()?, input.line()?)?,
            0x93 => {
                let (name, module) = (self.pop()?, self.pop()?);
                global(self.text(module)?, self.text(name)?)?
            }
            b'R' => {
                let (arguments, function) = (self.pop()?, self.pop()?);
                match self.values[function] {
                    Value::Global("OrderedDict") => Value::Dict(self.given_entries(arguments)?),
                    _ => Value::Call(function, arguments),
                }
            }
            _ => return self.rearrange(code, input).map(|()| None),
        }))
    }

    /// The instructions that make no value.
    fn rearrange(&mut self, code: u8, input: &mut Input<'a>) -> Parsed<()> {
        match code {
            0x80 => drop(input.take(1)?),
            0x95 => drop(input.take(8)?),
            b'(' => self.marks.push(self.stack.len()),
            // An object's attributes, such as a state dict's `_metadata`.
            b'b' => drop(self.pop()?),
            b'q' => self.remember(input.number(1)?)?,
            b'r' => self.remember(input.number(4)?)?,
            0x94 => self.remember(self.memo.len())?,
            b'h' | b'j' => match self
                .memo
                .get(&input.number(if code == b'h' { 1 } else { 4 })?)
            {
                Some(&id) => self.stack.push(id),
                None => return damaged("it refers to a value that it never stored"),
            },
            b'a' | b's' | b'e' | b'u' => {
                let added = match code {
                    b'a' => self.pop_last(1),
                    b's' => self.pop_last(2),
                    _ => self.pop_marked(),
                }?;
                let top = self.top()?;
                match &mut self.values[top] {
                    Value::Items(items) | Value::Dict(items) => items.extend(added),
                    _ => return damaged("it adds to a value that is no list or dict"),
                }
            }
            _ => {
                return damaged(format!(
                    "it holds the unknown pickle instruction {code:#04x}"
                ));
            }
        }
        Ok(())
    }

    /// Python 2 passed an ordered dict's entries to its constructor, as a list of pairs.
    fn given_entries(&mut self, arguments: Id) -> Parsed<Vec<Id>> {
        let Some(&list) = self.items(arguments)?.first() else {
            return Ok(Vec::new());
        };
        let mut entries = Vec::new();
        for &pair in self.items(list)? {
            entries.extend(self.items(pair)?.iter().take(2));
        }
        // Used up, so that a file cannot have one long list copied again and again.
        self.values[list] = Value::Other;
        Ok(entries)
    }

    fn remember(&mut self, key: usize) -> Parsed<()> {
        self.memo.insert(key, self.top()?);
        Ok(())
    }

    fn top(&self) -> Parsed<Id> {
        self.stack
            .last()
            .map_or_else(|| damaged("a value is missing"), |&id| Ok(id))
    }

    fn pop(&mut self) -> Parsed<Id> {
        Ok(self.pop_last(1)?[0])
    }

    fn pop_last(&mut self, count: usize) -> Parsed<Vec<Id>> {
        self.pop_from(self.stack.len().checked_sub(count))
    }

    fn pop_marked(&mut self) -> Parsed<Vec<Id>> {
        let mark = self.marks.pop();
        self.pop_from(mark)
    }

    fn pop_from(&mut self, start: Option<usize>) -> Parsed<Vec<Id>> {
        match start {
            Some(start) if start <= self.stack.len() => Ok(self.stack.split_off(start)),
            _ => damaged("a value is missing"),
        }
    }

    pub fn text(&self, id: Id) -> Parsed<&'a str> {
        match self.values[id] {
            Value::Text(text) => Ok(text),
            _ => damaged("a name is not text"),
        }
    }

    pub fn size(&self, id: Id) -> Parsed<i64> {
        match self.values[id] {
            Value::Integer(size @ 0..) => Ok(size),
            _ => damaged("a size is not a whole number"),
        }
    }

    pub fn items(&self, id: Id) -> Parsed<&[Id]> {
        match &self.values[id] {
            Value::Items(items) => Ok(items),
            _ => damaged("a list is missing"),
        }
    }
}
