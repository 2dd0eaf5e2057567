//! Runs many inputs through a loaded network, whichever kernels it has.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use tch::Tensor;

use crate::Result;
use crate::insert::Insert;
use crate::network::{Batch, Checkpoint, Encoder, Head, HeadKind, Kernels, Sequence, Wanted};
use crate::tasks::Pooling;

/// What to compute from the final hidden states.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Task<'a> {
    /// One vector for the sequence from each way of pooling, end to end.
    Pool(&'a [Pooling]),
    /// A head's logits for each picked row.
    Logits(HeadKind),
    /// The `top` pieces for the first picked row, and the log probability of each wanted piece.
    /// A probe's wanted pieces are no close call.
    Rank { top: usize, is_probe: bool },
    /// The picked rows' states after this many layers.
    States { layers: usize },
}

/// A task, and what runs between the layers on the way to it.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    pub task: Task<'a>,
    pub insert: Option<&'a dyn Insert>,
}

impl<'a> From<Task<'a>> for Work<'a> {
    fn from(task: Task<'a>) -> Self {
        Self { task, insert: None }
    }
}

/// One input, and the rows to read from it.
#[derive(Clone, Debug)]
pub struct Request {
    /// The input.
    pub sequence: Sequence,
    /// The positions to read.
    pub picks: Range<usize>,
    /// For ranking: the number of a picked row, and a piece to score there.
    pub wanted: Vec<(usize, u32)>,
}

impl Request {
    /// A request that wants no piece scored.
    pub fn new(sequence: Sequence, picks: Range<usize>) -> Self {
        Self {
            sequence,
            picks,
            wanted: Vec::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.sequence.ids.len()
    }
}

/// What was read for a [`Request`].
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// The vector, the states or logits row by row, or the log probabilities of the wanted pieces.
    pub values: Vec<f32>,
    /// Pieces with their log probabilities, best first.
    pub best: Vec<(u32, f32)>,
}

impl Reply {
    pub(crate) fn is_finite(&self) -> bool {
        let best = self.best.iter().map(|(_, score)| score);
        self.values
            .iter()
            .chain(best)
            .all(|value| value.is_finite())
    }
}

/// The reductions that end a pass. They run beside the kernels, so that little leaves a GPU.
pub(crate) trait Readout: Kernels {
    /// The values, row by row.
    fn read(&self, rows: &Self::Rows) -> Result<Vec<f32>>;

    /// Replaces the rows by what `change` makes of them as an fp32 tensor.
    fn change(
        &self,
        rows: Self::Rows,
        change: impl FnOnce(Tensor) -> Result<Tensor>,
    ) -> Result<Self::Rows>;

    /// A row for each sequence.
    fn pool(&self, rows: &Self::Rows, layout: &Self::Layout, pooling: Pooling) -> Result<Vec<f32>>;

    /// The `top` columns of every row, and the `wanted` cells, as log probabilities.
    fn rank(&self, logits: &Self::Rows, top: usize, wanted: &[(usize, u32)]) -> Result<Reply>;
}

/// An encoder with every head that its checkpoint has.
pub(crate) struct Network<K: Kernels> {
    pub kernels: K,
    encoder: Encoder<K>,
    heads: Vec<(HeadKind, Head<K>)>,
}

pub(crate) fn heads(checkpoint: &Checkpoint) -> Vec<HeadKind> {
    HeadKind::ALL
        .into_iter()
        .filter(|&head| checkpoint.has_head(head))
        .collect()
}

impl<K: Readout> Network<K> {
    pub fn load(kernels: K, source: &K::Source, checkpoint: &Checkpoint) -> Result<Self> {
        let config = &checkpoint.config;
        Ok(Self {
            encoder: Encoder::load(&kernels, source, config)?,
            heads: heads(checkpoint)
                .into_iter()
                .map(|kind| Ok((kind, Head::load(&kernels, source, config, kind)?)))
                .collect::<Result<_>>()?,
            kernels,
        })
    }

    /// Runs every layer and head once.
    #[cfg(target_arch = "x86_64")]
    pub fn exercise(&self, requests: &[&Request]) -> Result<()> {
        let mut batch = Batch::default();
        for request in requests {
            batch.push(&request.sequence, request.picks.clone());
        }
        let layout = self.encoder.layout(&self.kernels, &batch)?;
        let hidden = self.encoder.forward(&self.kernels, &layout, Wanted::All)?;
        for (_, head) in &self.heads {
            head.scores(&self.kernels, self.kernels.pick(&hidden, &layout)?)?;
        }
        Ok(())
    }

    /// One pass, with all of `requests` in one batch.
    pub fn pass(
        &self,
        requests: &[&Request],
        Work { task, insert }: Work<'_>,
    ) -> Result<Vec<Reply>> {
        let kernels = &self.kernels;
        let mut batch = Batch::default();
        let mut wanted = Vec::new();
        for request in requests {
            let first = batch.picks.len();
            wanted.extend(request.wanted.iter().map(|&(pick, id)| (first + pick, id)));
            batch.push(&request.sequence, request.picks.clone());
        }
        let layout = self.encoder.layout(kernels, &batch)?;
        let depth = match task {
            Task::States { layers } => layers,
            _ => self.encoder.config().layers,
        };
        let forward = |wanted| {
            let (mut hidden, mut done) = (self.encoder.embed(kernels, &layout)?, 0);
            if let Some(insert) = insert {
                let is_reached =
                    |&&layers: &&usize| layers < depth || !matches!(task, Task::States { .. });
                for &layers in insert.layers().iter().filter(is_reached) {
                    hidden =
                        self.encoder
                            .run(kernels, &layout, hidden, done..layers, Wanted::All)?;
                    hidden =
                        kernels.change(hidden, |hidden| insert.apply(layers, &batch, hidden))?;
                    done = layers;
                }
            }
            self.encoder
                .run(kernels, &layout, hidden, done..depth, wanted)
        };
        let picked = || forward(Wanted::Picked);
        let logits = |kind, rows| match self.heads.iter().find(|(loaded, _)| *loaded == kind) {
            Some((_, head)) => head.scores(kernels, rows),
            None => Err(crate::Error::Invalid(format!("no {kind} head is loaded"))),
        };

        let mut replies = vec![Reply::default(); requests.len()];
        let mut deal = |values: Vec<f32>, share: fn(&Request) -> usize| {
            let shares: usize = requests.iter().map(|request| share(request)).sum();
            let (width, mut values) = (values.len() / shares.max(1), values.into_iter());
            for (reply, request) in replies.iter_mut().zip(requests) {
                reply
                    .values
                    .extend(values.by_ref().take(width * share(request)));
            }
        };
        match task {
            Task::States { .. } => deal(kernels.read(&picked()?)?, |request| request.picks.len()),
            Task::Pool([Pooling::First]) => deal(kernels.read(&picked()?)?, |_| 1),
            Task::Pool(ways) => {
                let hidden = forward(Wanted::All)?;
                for &way in ways {
                    deal(kernels.pool(&hidden, &layout, way)?, |_| 1);
                }
            }
            Task::Logits(kind) => deal(kernels.read(&logits(kind, picked()?)?)?, |request| {
                request.picks.len()
            }),
            Task::Rank { top, .. } => {
                let ranked =
                    kernels.rank(&logits(HeadKind::MaskedWord, picked()?)?, top, &wanted)?;
                deal(ranked.values, |request| request.wanted.len());
                let mut row = 0;
                for (reply, request) in replies.iter_mut().zip(requests) {
                    reply.best = ranked.best[row * top..][..top].to_vec();
                    row += request.picks.len();
                }
            }
        }
        Ok(replies)
    }
}

/// A network that many threads can call.
pub(crate) trait Engine: Send + Sync {
    /// Replies to requests that are sorted by length, in their order.
    fn run_sorted(&self, requests: &[&Request], work: Work<'_>) -> Result<Vec<Reply>>;

    /// Replies to requests, in their order.
    fn run(&self, requests: &[&Request], work: Work<'_>) -> Result<Vec<Reply>> {
        let mut order: Vec<usize> = (0..requests.len()).collect();
        order.sort_by_key(|&index| Reverse(requests[index].len()));
        let sorted: Vec<&Request> = order.iter().map(|&index| requests[index]).collect();
        let mut replies = vec![Reply::default(); requests.len()];
        for (index, reply) in order.into_iter().zip(self.run_sorted(&sorted, work)?) {
            replies[index] = reply;
        }
        Ok(replies)
    }
}

/// Splits requests into batches of about equal size, which is about `rows` rows or less.
pub(crate) fn batches<'a, 'r>(requests: &'a [&'r Request], rows: usize) -> Vec<&'a [&'r Request]> {
    let total: usize = requests.iter().map(|request| request.len()).sum();
    let count = total.div_ceil(rows);
    let mut batches = Vec::new();
    let (mut first, mut seen, mut cuts) = (0, 0, 0);
    for (index, request) in requests.iter().enumerate() {
        seen += request.len();
        if seen * count / total > cuts {
            cuts = seen * count / total;
            batches.push(&requests[first..=index]);
            first = index + 1;
        }
    }
    batches
}

/// libtorch's tensors are not `Sync`, and it spreads one pass over the whole device anyway.
impl Engine for Mutex<Network<crate::network::Torch>> {
    fn run_sorted(&self, requests: &[&Request], work: Work<'_>) -> Result<Vec<Reply>> {
        let network = self.lock().unwrap_or_else(PoisonError::into_inner);
        let _no_gradients = tch::no_grad_guard();
        let mut rows = if network.kernels.device.is_cuda() {
            32_768
        } else {
            1024
        };
        let mut replies = Vec::with_capacity(requests.len());
        'rest: while replies.len() < requests.len() {
            for batch in batches(&requests[replies.len()..], rows) {
                match network.pass(batch, work) {
                    Err(crate::Error::OutOfMemory(_)) if batch.len() > 1 => {
                        rows = rows.div_ceil(2);
                        continue 'rest;
                    }
                    done => replies.extend(done?),
                }
            }
        }
        Ok(replies)
    }
}
