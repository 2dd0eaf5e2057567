//! The entity recogniser: one move a token, which opens, continues or closes a name.

use crate::doc::EntitySpan;
use crate::network::{BLOCK, Choices, Cpu, Hidden, Recent, Scorer};
use crate::stored::{Checked, Layers, Value};
use crate::{Doc, EntityKind, moves};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Begin(EntityKind),
    In(EntityKind),
    Last(EntityKind),
    Unit(EntityKind),
    Out,
    /// Takes a place among the scores and is never allowed.
    Unlabelled,
}

impl Move {
    /// Reads `ner/moves`.
    pub fn read_all(file: Value) -> Checked<Vec<Self>> {
        moves::read(file, |kind, name| {
            match (kind, EntityKind::from_name(name)) {
                (1, label) => label.map(Self::Begin),
                (2, label) => label.map(Self::In),
                (3, label) => label.map(Self::Last),
                (4, _) if name.is_empty() => Some(Self::Unlabelled),
                (4, label) => label.map(Self::Unit),
                (5, _) => Some(Self::Out),
                _ => None,
            }
        })
    }
}

pub struct Recogniser {
    scorer: Scorer<3>,
    moves: Vec<Move>,
    /// The choices where no name is open: on whitespace, at the end of a sentence, and elsewhere.
    on_space: Choices,
    at_end: Choices,
    anywhere: Choices,
    /// The choices inside a name of each kind: at the end of a sentence, and elsewhere.
    inside: Vec<[Choices; 2]>,
}

/// The first token and the kind of the name that is being read.
pub type OpenName = Option<(u32, EntityKind)>;

impl Recogniser {
    pub fn read(cpu: Cpu, layers: &Layers, moves: Vec<Move>) -> Checked<Self> {
        // The other two slots are empty outside names.
        let scorer = Scorer::read(cpu, layers, moves.len(), 1)?;
        let choices = |is_allowed: &dyn Fn(Move) -> bool| {
            scorer
                .choices(|class| is_allowed(moves[class]))
                .ok_or("a kind of move is missing")
        };
        let inside = EntityKind::ALL.iter().map(|&kind| {
            Ok([
                choices(&|step| step == Move::Last(kind))?,
                choices(&|step| step == Move::Last(kind) || step == Move::In(kind))?,
            ])
        });
        Ok(Self {
            on_space: choices(&|step| step == Move::Out)?,
            at_end: choices(&|step| matches!(step, Move::Out | Move::Unit(_)))?,
            anywhere: choices(&|step| matches!(step, Move::Out | Move::Unit(_) | Move::Begin(_)))?,
            inside: inside.collect::<Checked<_>>()?,
            scorer,
            moves,
        })
    }

    /// Marks the names among the next tokens of a document whose sentences are known.
    pub fn advance(
        &self,
        doc: &mut Doc,
        open: &mut OpenName,
        tokens: &[Hidden],
        recent: &mut Recent,
    ) {
        let mut sentence = doc.sentence_of(recent.end()).index();
        for block in tokens.chunks(BLOCK) {
            let start = recent.end() as u32;
            match *open {
                Some((first, _)) => recent.keep(first),
                None => recent.release(),
            }
            self.scorer.receive(block, recent);
            for token in start..recent.end() as u32 {
                let ends_sentence = doc.sentence_starts[sentence + 1] == token + 1;
                sentence += usize::from(ends_sentence);
                let choices = match *open {
                    Some((_, kind)) => &self.inside[kind as usize][usize::from(!ends_sentence)],
                    None if doc.tokens[token as usize].is_space => &self.on_space,
                    None if ends_sentence => &self.at_end,
                    None => &self.anywhere,
                };
                let first = open.map(|(first, _)| first);
                let slots = [Some(token), first, first.map(|_| token - 1)];
                match self.moves[self.scorer.best(slots, choices, recent)] {
                    Move::Begin(kind) => *open = Some((token, kind)),
                    Move::Last(kind) | Move::Unit(kind) => {
                        *open = None;
                        doc.add_entity(EntitySpan {
                            start: first.unwrap_or(token),
                            end: token + 1,
                            kind,
                        });
                    }
                    Move::In(_) | Move::Out | Move::Unlabelled => {}
                }
            }
        }
    }
}
