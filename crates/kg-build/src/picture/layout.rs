//! Places nodes so that distances on the page follow distances in the graph.
//!
//! Pairs of nodes are moved towards their distance in a fixed, shuffled order, by ever smaller steps.

use petgraph::algo::dijkstra;
use petgraph::graph::{NodeIndex, UnGraph};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(super) type Point = [f64; 2];

const ROUNDS: usize = 40;

/// Positions for `count` nodes, where a link to a leaf is about 1 long. The longer axis is x.
pub(super) fn place(count: usize, links: &[(usize, usize)], seed: u64) -> Vec<Point> {
    let random = |number: usize| xxh3_64_with_seed(&(number as u64).to_le_bytes(), seed);
    let mut points: Vec<Point> = (0..count)
        .map(|node| [0, 1].map(|axis| (random(2 * node + axis) % 1000) as f64 / 1000.0))
        .collect();
    let mut pairs = distances(count, links);
    pairs.sort_by_cached_key(|&(a, b, _)| random((a + 2) * count + b));
    let longest = pairs.iter().map(|pair| pair.2).fold(1.0, f64::max);
    let mut step = longest * longest;
    for _ in 0..ROUNDS {
        for &(a, b, wanted) in &pairs {
            let gap = [0, 1].map(|axis| points[a][axis] - points[b][axis]);
            let length = (gap[0] * gap[0] + gap[1] * gap[1]).sqrt().max(1e-6);
            let share = (step / (wanted * wanted)).min(1.0) * (length - wanted) / (2.0 * length);
            for axis in 0..2 {
                points[a][axis] -= share * gap[axis];
                points[b][axis] += share * gap[axis];
            }
        }
        step *= 0.8;
    }
    lay_flat(&mut points);
    points
}

/// The wanted distance of every pair.
fn distances(count: usize, links: &[(usize, usize)]) -> Vec<(usize, usize, f64)> {
    let mut degrees = vec![0.0f64; count];
    for &(a, b) in links {
        degrees[a] += 1.0;
        degrees[b] += 1.0;
    }
    let mut graph = UnGraph::<(), f64>::default();
    let nodes: Vec<NodeIndex> = (0..count).map(|_| graph.add_node(())).collect();
    for &(a, b) in links {
        // Hubs stand far apart, to leave room for their leaves.
        graph.add_edge(
            nodes[a],
            nodes[b],
            0.5 + 0.5 * degrees[a].min(degrees[b]).sqrt(),
        );
    }
    let mut pairs = Vec::new();
    for a in 0..count {
        let reached = dijkstra(&graph, nodes[a], None, |edge| *edge.weight());
        pairs.extend((0..a).map(|b| (a, b, reached.get(&nodes[b]).copied())));
    }
    let known = pairs.iter().filter_map(|pair| pair.2);
    let apart = 1.0 + known.clone().sum::<f64>() / known.count().max(1) as f64;
    pairs
        .into_iter()
        .map(|(a, b, distance)| (a, b, distance.unwrap_or(apart)))
        .collect()
}

/// Centres the points and turns their longer axis level.
fn lay_flat(points: &mut [Point]) {
    let count = points.len() as f64;
    let centre = [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / count);
    points
        .iter_mut()
        .for_each(|point| *point = [point[0] - centre[0], point[1] - centre[1]]);
    let moment = |a: usize, b: usize| points.iter().map(|point| point[a] * point[b]).sum::<f64>();
    let (sin, cos) = ((2.0 * moment(0, 1)).atan2(moment(0, 0) - moment(1, 1)) / 2.0).sin_cos();
    points.iter_mut().for_each(|point| {
        *point = [
            cos * point[0] + sin * point[1],
            cos * point[1] - sin * point[0],
        ]
    });
}

/// A label that is centred between two nodes, or on one node if they are the same.
pub(super) struct Label {
    pub between: (usize, usize),
    pub half_size: Point,
}

impl Label {
    pub fn centre(&self, points: &[Point]) -> Point {
        [0, 1].map(|axis| (points[self.between.0][axis] + points[self.between.1][axis]) / 2.0)
    }
}

/// Pushes nodes until no labels overlap, or it gives up. Returns how many overlaps are left.
pub(super) fn separate(points: &mut [Point], labels: &[Label]) -> usize {
    let mut overlaps = 0;
    for _ in 0..300 {
        overlaps = 0;
        for (at, one) in labels.iter().enumerate() {
            for other in &labels[..at] {
                let (a, b) = (one.centre(points), other.centre(points));
                let depth = [0, 1].map(|axis| {
                    one.half_size[axis] + other.half_size[axis] - (a[axis] - b[axis]).abs()
                });
                if depth[0] <= 0.0 || depth[1] <= 0.0 {
                    continue;
                }
                overlaps += 1;
                let axis = usize::from(depth[1] < depth[0]);
                let push = (depth[axis] / 4.0 + 0.3).copysign(a[axis] - b[axis]);
                for (label, push) in [(one, push), (other, -push)] {
                    points[label.between.0][axis] += push;
                    points[label.between.1][axis] += push;
                }
            }
        }
        if overlaps == 0 {
            break;
        }
    }
    overlaps
}

/// How many pairs of links cross.
pub(super) fn crossings(points: &[Point], links: &[(usize, usize)]) -> usize {
    let side = |(a, b): (usize, usize), c: usize| {
        let [a, b, c] = [a, b, c].map(|node| points[node]);
        (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    };
    let splits = |line, (c, d): (usize, usize)| side(line, c) * side(line, d) < 0.0;
    let crossed = |(at, &one): (usize, &(usize, usize))| {
        links[..at]
            .iter()
            .filter(|&&other| splits(one, other) && splits(other, one))
            .count()
    };
    links.iter().enumerate().map(crossed).sum()
}
