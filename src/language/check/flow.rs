//! A points-to analysis. A node stands for every pointer that one variable, member or expression may ever hold.

use std::collections::{HashMap, HashSet};

pub(super) type Node = usize;

/// The node for pointers that are not tracked: strings, casts from integers, and the results of unknown functions.
pub(super) const UNTRACKED: Node = 0;
/// The node for pointers in arrays of pointers, and in variables whose address is taken.
pub(super) const ELEMENT: Node = 1;

/// How a pointer flows from one node to another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    Writable,
    /// The pointer becomes a pointer to `const`.
    ReadOnly,
    /// A structure at the first node's address is copied to the second's.
    Copy,
}

/// The index of a record, and of a member in it.
pub(super) type Member = (usize, usize);

/// A pointer that is read from a structure or an array, or written there.
pub(super) struct Access {
    /// The address of the structure or array.
    pub(super) address: Node,
    /// The member, or `None` in an array of pointers.
    pub(super) member: Option<Member>,
    /// The pointer that is read, or `None` for a write.
    pub(super) value: Option<Node>,
}

pub(super) struct Flow {
    count: usize,
    forward: Links,
    backward: Links,
    /// The nodes that get pointers from somewhere other than a kernel's arrays.
    pub(super) non_arguments: Vec<Node>,
    /// The nodes of functions' results.
    results: HashSet<Node>,
    /// The nodes of functions' parameters.
    parameters: HashSet<Node>,
    /// For each position, the node of the arguments of calls through pointers.
    indirect: Vec<Node>,
    pub(super) writes: Vec<Node>,
    pub(super) dereferences: Vec<Node>,
    /// The nodes to which an index is added.
    pub(super) offsets: HashSet<Node>,
    pub(super) accesses: Vec<Access>,
}

type Links = HashMap<Node, Vec<(Node, Link)>>;

impl Flow {
    pub(super) fn new() -> Self {
        let (forward, backward, results, parameters, indirect, writes, dereferences, offsets, accesses) =
            Default::default();
        Self {
            count: 2,
            forward,
            backward,
            non_arguments: vec![UNTRACKED, ELEMENT],
            results,
            parameters,
            indirect,
            writes,
            dereferences,
            offsets,
            accesses,
        }
    }

    pub(super) fn node(&mut self) -> Node {
        self.count += 1;
        self.count - 1
    }

    /// Adds a node that does not come from a kernel's arrays: a variable's address, or a member's pointers.
    pub(super) fn non_argument_node(&mut self) -> Node {
        let node = self.node();
        self.non_arguments.push(node);
        node
    }

    pub(super) fn result(&mut self) -> Node {
        let node = self.node();
        self.results.insert(node);
        node
    }

    pub(super) fn parameter(&mut self) -> Node {
        let node = self.node();
        self.parameters.insert(node);
        node
    }

    pub(super) fn indirect_parameter(&mut self, position: usize) -> Node {
        while self.indirect.len() <= position {
            let node = self.non_argument_node();
            self.indirect.push(node);
        }
        self.indirect[position]
    }

    pub(super) fn link(&mut self, from: Node, to: Node, link: Link) {
        if to != UNTRACKED && from != to {
            self.forward.entry(from).or_default().push((to, link));
            self.backward.entry(to).or_default().push((from, link));
        }
    }

    /// The nodes that some write may go through. With `definitely`, the search trusts `const`, and stops where unrelated
    /// pointers share a node: at a function's result, and at any node with several sources that is not a parameter.
    pub(super) fn written(&self, definitely: bool) -> HashSet<Node> {
        let is_merge = |node| self.backward[&node].len() > 1 && !self.parameters.contains(&node);
        let is_sure = |node, link| link == Link::Writable && !self.results.contains(&node) && !is_merge(node);
        closure(
            &self.backward,
            &self.writes,
            |node, link| if definitely { is_sure(node, link) } else { link != Link::Copy },
        )
    }

    /// The nodes that some read or write may go through.
    pub(super) fn dereferenced(&self) -> HashSet<Node> {
        closure(&self.backward, &self.dereferences, |_, link| link != Link::Copy)
    }

    /// The nodes that may point somewhere other than into a kernel's arrays.
    pub(super) fn maybe_outside_arguments(&self) -> HashSet<Node> {
        closure(&self.forward, &self.non_arguments, |_, link| link != Link::Copy)
    }

    /// The nodes that may point to one of `variables`, or to something that is not tracked.
    pub(super) fn maybe_into(&self, variables: &[Node]) -> HashSet<Node> {
        closure(&self.forward, &[variables, &[UNTRACKED]].concat(), |_, link| link != Link::Copy)
    }

    /// Whether a pointer is passed on or stored anywhere.
    pub(super) fn escapes(&self, node: Node) -> bool {
        self.forward.get(&node).is_some_and(|links| links.iter().any(|&(_, link)| link != Link::Copy))
    }

    /// The nodes that may point to what `node` points to, or to a copy of it.
    pub(super) fn reached_from(&self, node: Node) -> HashSet<Node> {
        closure(&self.forward, &[node], |_, _| true)
    }
}

fn closure(links: &Links, starts: &[Node], follows: impl Fn(Node, Link) -> bool) -> HashSet<Node> {
    let mut found: HashSet<_> = starts.iter().copied().collect();
    let mut pending: Vec<_> = found.iter().copied().collect();
    while let Some(node) = pending.pop() {
        let next = links.get(&node).into_iter().flatten();
        pending.extend(next.filter(|&&(next, link)| follows(node, link) && found.insert(next)).map(|&(next, _)| next));
    }
    found
}
