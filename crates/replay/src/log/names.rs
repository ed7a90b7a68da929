//! Stores each distinct name of a log once, so that a row needs only a number for it.

use foldhash::HashMap;

/// Numbers the names of one kind from 0, in the order in which they first appear.
#[derive(Default)]
pub(super) struct Interner {
    indexes: HashMap<String, u32>,
    bytes: usize,
}

impl Interner {
    /// Returns the index of a name, and adds the name if it is new.
    pub fn intern(&mut self, name: &str) -> u32 {
        if let Some(index) = self.indexes.get(name) {
            return *index;
        }

        let index = self.indexes.len() as u32;
        self.indexes.insert(name.to_owned(), index);
        self.bytes += name.len();
        index
    }

    /// Returns the total length of the distinct names.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Returns the names, each at its index.
    pub fn into_names(self) -> Vec<String> {
        let mut names = vec![String::new(); self.indexes.len()];
        for (name, index) in self.indexes {
            names[index as usize] = name;
        }
        names
    }
}
