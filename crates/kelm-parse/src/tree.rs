//! From the parser's arcs to final trees, without recursion: a tree may be as deep as its text is long.

use std::collections::VecDeque;

use crate::Dep;
use crate::dependencies::{Label, Link};
use crate::doc::{Annotation, Children};

/// How many tokens the search for a true head looks at. No real sentence has as many, and the
/// limit keeps the time linear on text that is not prose.
const SEARCH_LIMIT: usize = 2000;

pub fn children(links: &[Link]) -> Children {
    let arcs = || {
        links
            .iter()
            .zip(0..links.len() as u32)
            .filter(|(link, token)| link.head != *token)
    };
    let mut starts = vec![0; links.len() + 1];
    arcs().for_each(|(link, _)| starts[link.head as usize] += 1);
    let mut total = 0;
    for start in &mut starts {
        total += *start;
        *start = total;
    }
    let mut tokens = vec![0; total as usize];
    for (link, token) in arcs().rev() {
        starts[link.head as usize] -= 1;
        tokens[starts[link.head as usize] as usize] = token;
    }
    Children { starts, tokens }
}

/// Moves each marked token down to its true head, from left to right.
pub fn restore_crossing_arcs(links: &mut [Link], is_space: impl Fn(usize) -> bool) {
    let mut predicted = None;
    for token in 0..links.len() {
        if let Some(wanted) = links[token].label.true_head {
            let children = predicted.get_or_insert_with(|| children(links));
            let head = find_true_head(links, children, token, wanted, &is_space);
            links[token].head = head.unwrap_or(links[token].head);
            links[token].label.true_head = None;
        }
    }
}

/// The first token labelled `wanted` below the predicted head, breadth first.
fn find_true_head(
    links: &[Link],
    children: &Children,
    token: usize,
    wanted: Dep,
    is_space: impl Fn(usize) -> bool,
) -> Option<u32> {
    let wanted = Label {
        dep: wanted,
        true_head: None,
    };
    let mut queue = VecDeque::from([links[token].head]);
    let mut budget = SEARCH_LIMIT;
    while let Some(head) = queue.pop_front() {
        for &child in children.of(head as usize) {
            budget = budget.checked_sub(1)?;
            let link = links[child as usize];
            // As in spaCy, a token that has moved already is no longer found.
            if link.head != head || child as usize == token || is_space(child as usize) {
                continue;
            }
            if link.label == wanted {
                return Some(child);
            }
            queue.push_back(child);
        }
    }
    None
}

/// Widens the edges of every token, which start at itself, to cover its descendants.
pub fn set_edges(tokens: &mut [Annotation], children: &Children) {
    let mut waiting: Vec<u32> = children
        .starts
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .collect();
    for leaf in (0..tokens.len()).filter(|&token| children.of(token).is_empty()) {
        // Climb for as long as this is the last child that a head was waiting for.
        let mut token = leaf;
        while waiting[token] == 0 && tokens[token].head as usize != token {
            let Annotation {
                head,
                left_edge,
                right_edge,
                ..
            } = tokens[token];
            token = head as usize;
            tokens[token].left_edge = tokens[token].left_edge.min(left_edge);
            tokens[token].right_edge = tokens[token].right_edge.max(right_edge);
            waiting[token] -= 1;
        }
    }
}

/// The first token of each tree, and then the number of tokens.
pub fn sentence_starts(tokens: &[Annotation]) -> Vec<u32> {
    let roots = tokens
        .iter()
        .zip(0..)
        .filter(|(token, index)| token.head == *index);
    roots
        .map(|(root, _)| root.left_edge)
        .chain([tokens.len() as u32])
        .collect()
}
