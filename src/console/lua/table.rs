//! Lua tables: an array, other numeric keys in the console's order, and all other keys in the order of insertion.

use super::numbered::Numbered;
use super::value::Value;
use crate::fixed::Fixed;

/// Up to this many named keys are searched one by one.
const FEW: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The keys from 1 up. It may end in nils.
    pub array: Vec<Value>,
    numbered: Option<Box<Numbered>>,
    /// Keys that are not numbers. An entry stays when its value becomes nil, so that `next` can go on from it.
    pub named: Vec<(Value, Value)>,
    /// Open addressing into `named`, counting from 1. It is empty while there are few.
    index: Box<[u32]>,
    pub meta: Option<u32>,
}

impl Table {
    /// Empties the table, but keeps small buffers for its next life.
    pub fn recycle(&mut self) {
        if self.array.capacity() + self.named.capacity() > 4 * FEW {
            *self = Self::default();
        }
        self.array.clear();
        self.named.clear();
        (self.numbered, self.index, self.meta) = (None, Box::default(), None);
    }

    /// Gives an empty table the sizes that its constructor asks for.
    pub fn reserve(&mut self, array: usize, numbered: usize) {
        self.array.resize(array, Value::NIL);
        self.numbered = Numbered::with_room(numbered);
    }

    /// Roughly how much of the console's memory it takes.
    pub fn bytes(&self) -> usize {
        32 + 8 * self.array.len() + 20 * (self.named.len() + self.numbered.as_ref().map_or(0, |nodes| nodes.size()))
    }

    #[inline]
    pub fn position_of_name(&self, key: Value) -> Option<usize> {
        if self.index.is_empty() {
            return self.named.iter().position(|entry| entry.0 == key);
        }
        let mut probe = key.scrambled();
        loop {
            let at = (self.index[probe & (self.index.len() - 1)] as usize).checked_sub(1)?;
            if self.named[at].0 == key {
                return Some(at);
            }
            probe += 1;
        }
    }

    #[inline(always)]
    pub fn get(&self, key: Value) -> Value {
        self.array.get(key.array_offset()).copied().unwrap_or_else(|| self.get_outside_array(key))
    }

    #[inline(never)]
    fn get_outside_array(&self, key: Value) -> Value {
        match key.as_number() {
            Some(number) => self.numbered.as_ref().map_or(Value::NIL, |nodes| nodes.get(number)),
            None => self.position_of_name(key).map_or(Value::NIL, |at| self.named[at].1),
        }
    }

    #[inline(always)]
    pub fn item(&self, index: i32) -> Value {
        self.get(Value::int(index))
    }

    /// The place of a key that has one, though its value may be nil.
    #[inline(always)]
    pub fn get_mut(&mut self, key: Value) -> Option<&mut Value> {
        if key.array_offset() < self.array.len() {
            return self.array.get_mut(key.array_offset());
        }
        self.get_mut_outside_array(key)
    }

    #[inline(never)]
    fn get_mut_outside_array(&mut self, key: Value) -> Option<&mut Value> {
        match key.as_number() {
            Some(number) => self.numbered.as_mut()?.get_mut(number),
            None => self.position_of_name(key).map(|at| &mut self.named[at].1),
        }
    }

    /// Returns how many entries it had to move to make room.
    pub fn set(&mut self, key: Value, value: Value) -> usize {
        if let Some(place) = self.get_mut(key) {
            *place = value;
            return 0;
        }
        let Some(number) = key.as_number() else { return self.add_name(key, value) };
        if self.numbered.as_mut().is_some_and(|nodes| nodes.insert(number, value)) {
            return 0;
        }
        self.rebuild_for(number);
        self.bytes() / 8 + self.set(key, value)
    }

    fn add_name(&mut self, key: Value, value: Value) -> usize {
        if value.is_nil() {
            return 0;
        }
        let count = self.named.len();
        self.named.push((key, value));
        if count < FEW && self.index.is_empty() {
            return 0;
        }
        if 2 * count < self.index.len() {
            self.index_name(count);
            return 0;
        }
        self.named.retain(|entry| !entry.1.is_nil());
        self.index = vec![0; (3 * self.named.len()).next_power_of_two()].into();
        (0..self.named.len()).for_each(|at| self.index_name(at));
        count
    }

    fn index_name(&mut self, at: usize) {
        let mask = self.index.len() - 1;
        let mut probe = self.named[at].0.scrambled();
        while self.index[probe & mask] != 0 {
            probe += 1;
        }
        self.index[probe & mask] = at as u32 + 1;
    }

    /// Resizes both numeric parts for one more key. The array grows to the largest power of two that is over half full.
    fn rebuild_for(&mut self, key: Fixed) {
        let in_array = (0..self.array.len()).filter(|&offset| !self.array[offset].is_nil());
        let in_nodes = self.numbered.iter().flat_map(|nodes| nodes.entries(0)).map(|entry| entry.0);
        let (mut by_bits, mut total) = ([0; 16], 0);
        for offset in in_array.chain(in_nodes.chain([key]).map(|key| Value::from(key).array_offset())) {
            total += 1;
            if offset < i16::MAX as usize {
                by_bits[(usize::BITS - offset.leading_zeros()) as usize] += 1;
            }
        }
        let (mut below, mut size, mut held) = (0, 0, 0);
        for (bits, count) in by_bits.into_iter().enumerate() {
            below += count;
            if 2 * below > 1 << bits {
                (size, held) = (1 << bits, below);
            }
        }
        self.resize(size.max(self.array.len()), total - held);
    }

    fn resize(&mut self, array: usize, numbered: usize) {
        let old_nodes = std::mem::replace(&mut self.numbered, Numbered::with_room(numbered));
        self.array.resize(array, Value::NIL);
        for (key, value) in old_nodes.iter().flat_map(|nodes| nodes.entries(0).rev()) {
            self.set(key.into(), value);
        }
    }

    /// Stores a constructor's items from an offset on, in an array made long enough for them, nils and all.
    pub fn set_items(&mut self, offset: usize, items: &[Value]) {
        if self.array.len() < offset + items.len() {
            self.resize(offset + items.len(), self.numbered.as_ref().map_or(0, |nodes| nodes.size()));
        }
        self.array[offset..][..items.len()].copy_from_slice(items);
    }

    /// The `#` operator. Where there are holes, it finds the border that Lua 5.2 finds.
    #[inline]
    pub fn length(&self) -> i32 {
        let size = self.array.len();
        if self.array.last().is_some_and(|last| last.is_nil()) {
            return bisect(0, size, |index| self.array[index - 1].is_nil());
        }
        if self.numbered.is_none() {
            return size as i32;
        }
        let is_nil = |index: usize| index > i16::MAX as usize || self.item(index as i32).is_nil();
        let (mut present, mut absent) = (size, size + 1);
        while !is_nil(absent) {
            (present, absent) = (absent, absent * 2);
        }
        bisect(present, absent, is_nil)
    }

    /// Every key that has a value, with that value, in the order of `pairs`.
    pub fn entries(&self) -> impl Iterator<Item = (Value, Value)> {
        self.entries_from(0, 0, 0)
    }

    fn entries_from(&self, array: usize, numbered: usize, named: usize) -> impl Iterator<Item = (Value, Value)> {
        let array = (array as i32 + 1..).map(Value::int).zip(self.array[array..].iter().copied());
        let nodes = self.numbered.iter().flat_map(move |nodes| nodes.entries(numbered));
        let nodes = nodes.map(|(key, value)| (key.into(), value));
        array.chain(nodes).chain(self.named[named..].iter().copied()).filter(|entry| !entry.1.is_nil())
    }

    /// The entry after `key`, or two nils at the end. There is no answer for a key that the table never had.
    pub fn next(&self, key: Value) -> Option<(Value, Value)> {
        let (array, nodes) = (self.array.len(), self.numbered.as_deref());
        let (array, numbered, named) = match key.as_number() {
            None if key.is_nil() => (0, 0, 0),
            None => (array, nodes.map_or(0, Numbered::size), self.position_of_name(key)? + 1),
            Some(_) if key.array_offset() < array => (key.array_offset() + 1, 0, 0),
            Some(number) => (array, nodes?.position(number)? + 1, 0),
        };
        Some(self.entries_from(array, numbered, named).next().unwrap_or_default())
    }

    /// Everything that the table keeps alive. Dead keys count, so that no new object can be mistaken for one.
    pub fn references(&self, mut visit: impl FnMut(Value)) {
        self.array.iter().copied().for_each(&mut visit);
        self.numbered.iter().flat_map(|nodes| nodes.entries(0)).for_each(|entry| visit(entry.1));
        self.named.iter().flat_map(|entry| [entry.0, entry.1]).chain(self.meta.map(Value::table)).for_each(visit);
    }
}

#[inline]
fn bisect(mut present: usize, mut absent: usize, is_nil: impl Fn(usize) -> bool) -> i32 {
    while absent - present > 1 {
        let middle = (present + absent) / 2;
        if is_nil(middle) {
            absent = middle;
        } else {
            present = middle;
        }
    }
    present as i32
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn behaves_as_a_map_under_random_writes() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for range in (1..200).map(|round| round % 50 + 2) {
            let (mut table, mut model) = (Table::default(), HashMap::new());
            for step in 0..300 {
                let pick = random.random_range(-range / 4..range);
                let key = [Value::int(pick), Fixed(pick << 14).into(), Value::string(pick.unsigned_abs())];
                let key = key[random.random_range(0..3)];
                let value = if random.random_ratio(1, 3) { Value::NIL } else { Value::int(step) };
                table.set(key, value);
                model.insert(key, value);
            }
            assert!(model.iter().all(|(&key, &value)| table.get(key) == value));
            model.retain(|_, value| !value.is_nil());
            let walk = std::iter::successors(table.next(Value::NIL), |entry| table.next(entry.0));
            let walked: Vec<_> = walk.take_while(|entry| !entry.0.is_nil()).collect();
            assert_eq!(walked.len(), model.len());
            assert_eq!(walked.into_iter().collect::<HashMap<_, _>>(), model);
            let length = table.length();
            assert!((length == 0 || !table.item(length).is_nil()) && table.item(length + 1).is_nil());
        }
    }
}
