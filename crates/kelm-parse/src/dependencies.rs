//! The dependency parser: arc-eager, able to undo a shift or replace a head.

use crate::network::{BLOCK, Choices, Cpu, Hidden, Recent, Scorer};
use crate::stored::{Checked, Layers, Value};
use crate::{Dep, moves};

const SLOTS: usize = 8;

/// A sentence is ended after this many tokens. On text that is not prose the parser may never end
/// one, and each token on its stack holds a vector.
const SENTENCE_LIMIT: u32 = 10_000;

/// The label of an arc as the parser predicts it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label {
    pub dep: Dep,
    /// Set if the true head is below the predicted one and has this label. The parser cannot
    /// draw crossing arcs, so it marks them.
    pub true_head: Option<Dep>,
}

/// A token's head and label. A root is its own head.
#[derive(Clone, Copy)]
pub struct Link {
    pub head: u32,
    pub label: Label,
}

#[derive(Clone, Copy)]
pub enum Move {
    Shift,
    Reduce,
    Left(Label),
    Right(Label),
    Break,
}

impl Move {
    /// Reads `parser/moves`.
    pub fn read_all(file: Value) -> Checked<Vec<Self>> {
        let label = |name: &str| {
            Some(match name.split_once("||") {
                Some((dep, head)) => Label {
                    dep: Dep::from_name(dep)?,
                    true_head: Some(Dep::from_name(head)?),
                },
                None => Label {
                    dep: Dep::from_name(name)?,
                    true_head: None,
                },
            })
        };
        moves::read(file, |kind, name| match kind {
            0 => Some(Self::Shift),
            1 => Some(Self::Reduce),
            2 => label(name).map(Self::Left),
            3 => label(name).map(Self::Right),
            4 => Some(Self::Break),
            _ => None,
        })
    }

    /// Its bit in a set of allowed moves.
    fn bit(self) -> usize {
        match self {
            Self::Shift => SHIFT,
            Self::Reduce => REDUCE,
            Self::Left(_) | Self::Right(_) => ARC,
            Self::Break => BREAK,
        }
    }
}

const SHIFT: usize = 1;
const REDUCE: usize = 2;
const ARC: usize = 4;
const BREAK: usize = 8;

pub struct DependencyParser {
    scorer: Scorer<SLOTS>,
    moves: Vec<Move>,
    /// For each non-empty set of allowed moves, from 1.
    choices: Vec<Choices>,
}

/// A token on the stack or at the front of the buffer.
#[derive(Clone, Copy, Default)]
struct Item {
    token: u32,
    latest_left: Option<u32>,
    latest_right: Option<u32>,
    /// Whether the item below it on the stack is its head.
    has_head: bool,
    /// That head's latest right child before this one, which returns if the head is replaced.
    elder_sibling: Option<u32>,
    /// It came back from the stack and may not simply be shifted again.
    was_unshifted: bool,
}

impl Item {
    fn tokens(self) -> impl Iterator<Item = u32> {
        [
            Some(self.token),
            self.latest_left,
            self.latest_right,
            self.elder_sibling,
        ]
        .into_iter()
        .flatten()
    }
}

/// The parse of one document so far.
pub struct Parse {
    pub links: Vec<Link>,
    starts_sentence: Vec<bool>,
    stack: Vec<Item>,
    /// The front of the buffer, reversed; the rest is the tokens from `next` on.
    front: Vec<Item>,
    next: u32,
    /// The front of the buffer when a tree was last finished.
    resumed_at: u32,
}

impl Parse {
    pub fn new(len: usize) -> Self {
        let label = Label {
            dep: Dep::Root,
            true_head: None,
        };
        Self {
            links: (0..len as u32).map(|head| Link { head, label }).collect(),
            starts_sentence: vec![false; len],
            stack: Vec::new(),
            front: Vec::new(),
            next: 0,
            resumed_at: 0,
        }
    }

    /// Brings one more token to the front of the buffer.
    fn admit_next(&mut self) {
        let token = self.next;
        self.starts_sentence[token as usize] |= token - self.resumed_at == SENTENCE_LIMIT;
        self.front.insert(
            0,
            Item {
                token,
                ..Item::default()
            },
        );
        self.next += 1;
    }

    fn slots(&self) -> [Option<u32>; SLOTS] {
        let (mut stack, mut front) = (self.stack.iter().rev(), self.front.iter().rev());
        let (top, first) = (stack.next(), front.next());
        let token = |item: Option<&Item>| item.map(|item| item.token);
        [
            token(first),
            token(front.next()),
            token(top),
            token(stack.next()),
            token(stack.next()),
            first.and_then(|item| item.latest_left),
            top.and_then(|item| item.latest_left),
            top.and_then(|item| item.latest_right),
        ]
    }

    fn allowed(&self) -> usize {
        let starts_sentence = |item: &Item| self.starts_sentence[item.token as usize];
        let mut front = self.front.iter().rev();
        let Some(first) = front.next() else {
            return if self.stack.is_empty() { 0 } else { REDUCE };
        };
        let second = front.next();
        let can_break = second
            .is_some_and(|second| second.token == first.token + 1 && !starts_sentence(second));
        let moves = match () {
            _ if self.stack.is_empty() => SHIFT,
            _ if starts_sentence(first) => REDUCE,
            _ if second.is_none() || first.was_unshifted => REDUCE | ARC,
            _ => REDUCE | ARC | SHIFT,
        };
        moves | if can_break { BREAK } else { 0 }
    }

    /// `None` only for a move that is not allowed.
    fn apply(&mut self, step: Move) -> Option<()> {
        match step {
            Move::Shift => self.stack.push(self.front.pop()?),
            Move::Reduce => {
                let top = self.stack.pop()?;
                if self.stack.is_empty() {
                    self.resumed_at = self.front.last().map_or(self.next, |item| item.token);
                } else if !top.has_head {
                    self.front.push(Item {
                        was_unshifted: true,
                        ..top
                    });
                }
            }
            Move::Left(label) => {
                let (child, head) = (self.stack.pop()?, self.front.last_mut()?);
                if child.has_head {
                    self.stack.last_mut()?.latest_right = child.elder_sibling;
                }
                head.latest_left = Some(child.token);
                head.was_unshifted = false;
                self.links[child.token as usize] = Link {
                    head: head.token,
                    label,
                };
            }
            Move::Right(label) => {
                let (child, head) = (self.front.pop()?, self.stack.last_mut()?);
                let elder_sibling = head.latest_right.replace(child.token);
                self.links[child.token as usize] = Link {
                    head: head.token,
                    label,
                };
                self.stack.push(Item {
                    has_head: true,
                    elder_sibling,
                    ..child
                });
            }
            Move::Break => self.starts_sentence[self.front.last()?.token as usize + 1] = true,
        }
        Some(())
    }

    /// Saves the vectors that a later state may point at from being pushed out.
    fn keep_in_play(&self, recent: &mut Recent) {
        let oldest = self.stack.first().into_iter().chain(&self.front);
        if oldest
            .flat_map(|item| item.tokens())
            .all(|token| token as usize >= recent.start())
        {
            recent.release();
        }
        // Items are in text order, and their children lie between their neighbours.
        let older = self
            .stack
            .partition_point(|item| (item.token as usize) < recent.start());
        let items = self.stack[older.saturating_sub(1)..]
            .iter()
            .chain(&self.front);
        items
            .flat_map(|item| item.tokens())
            .for_each(|token| recent.keep(token));
    }
}

impl DependencyParser {
    pub fn read(cpu: Cpu, layers: &Layers, moves: Vec<Move>) -> Checked<Self> {
        let scorer = Scorer::read(cpu, layers, moves.len(), SLOTS)?;
        let sets = 1..=SHIFT | REDUCE | ARC | BREAK;
        let choices = sets.map(|set| scorer.choices(|class| moves[class].bit() & set != 0));
        let choices = choices
            .collect::<Option<_>>()
            .ok_or("a kind of move is missing")?;
        Ok(Self {
            scorer,
            moves,
            choices,
        })
    }

    /// Parses as far as the next tokens of the document allow.
    pub fn advance(&self, parse: &mut Parse, tokens: &[Hidden], recent: &mut Recent) {
        for block in tokens.chunks(BLOCK) {
            parse.keep_in_play(recent);
            self.scorer.receive(block, recent);
            while self.step(parse, recent).is_some() {}
        }
    }

    /// `None` when it needs more tokens, or is done.
    fn step(&self, parse: &mut Parse, recent: &Recent) -> Option<()> {
        while parse.front.len() < 2 && (parse.next as usize) < parse.links.len() {
            if parse.next as usize == recent.end() {
                return None;
            }
            parse.admit_next();
        }
        let choices = &self.choices[parse.allowed().checked_sub(1)?];
        parse.apply(self.moves[self.scorer.best(parse.slots(), choices, recent)])
    }
}
