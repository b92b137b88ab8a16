//! The numeric keys of a table that lie outside its array.
//!
//! A cart can see where these keys sit, through `pairs` and through `#` of a table with holes. So this is a chained
//! scatter table that places them where Lua 5.2 does.

use super::value::Value;
use crate::fixed::Fixed;

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    /// A key stays when its value becomes nil, until the table is rebuilt.
    key: Option<Fixed>,
    value: Value,
    next: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Numbered {
    nodes: Vec<Node>,
    /// No node from here up is free.
    free_below: usize,
}

impl Numbered {
    pub fn with_room(keys: usize) -> Option<Box<Self>> {
        let size = keys.next_power_of_two();
        (keys > 0).then(|| Box::new(Self { nodes: vec![Node::default(); size], free_below: size }))
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    fn home(&self, key: Fixed) -> usize {
        (key.0.checked_abs().unwrap_or(0) as u32 % ((self.nodes.len() as u32 - 1) | 1)) as usize
    }

    fn chain(&self, from: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |&at| self.nodes[at].next.map(|next| next as usize))
    }

    pub fn position(&self, key: Fixed) -> Option<usize> {
        self.chain(self.home(key)).find(|&at| self.nodes[at].key == Some(key))
    }

    pub fn get(&self, key: Fixed) -> Value {
        self.position(key).map_or(Value::NIL, |at| self.nodes[at].value)
    }

    pub fn get_mut(&mut self, key: Fixed) -> Option<&mut Value> {
        self.position(key).map(|at| &mut self.nodes[at].value)
    }

    /// The keys that have a value, in the order of their nodes from `first` on.
    pub fn entries(&self, first: usize) -> impl DoubleEndedIterator<Item = (Fixed, Value)> {
        self.nodes[first..].iter().filter(|node| !node.value.is_nil()).filter_map(|node| Some((node.key?, node.value)))
    }

    /// Adds an absent key, unless there is no room for it.
    pub fn insert(&mut self, key: Fixed, value: Value) -> bool {
        let mut at = self.home(key);
        let resident = self.nodes[at];
        if let Some(resident_key) = resident.key.filter(|_| !resident.value.is_nil()) {
            let Some(free) = self.nodes[..self.free_below].iter().rposition(|node| node.key.is_none()) else {
                return false;
            };
            self.free_below = free;
            let before = self.chain(self.home(resident_key)).find(|&node| self.nodes[node].next == Some(at as u32));
            if let Some(before) = before {
                // The resident is only a guest here, so it is the one that moves.
                self.nodes[before].next = Some(free as u32);
                self.nodes[free] = resident;
                self.nodes[at].next = None;
            } else {
                self.nodes[free].next = resident.next;
                self.nodes[at].next = Some(free as u32);
                at = free;
            }
        }
        self.nodes[at] = Node { key: Some(key), value, next: self.nodes[at].next };
        true
    }
}
