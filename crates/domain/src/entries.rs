use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, IgnoredAny, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::{Problem, Refusal, decode, limits::BULK_ENTRIES};

/// A JSON list whose entries are read one by one, so that an answer can name every bad one. Past the limit of a bulk
/// call, nothing more is kept.
#[derive(Debug, Clone)]
pub struct Entries<T>(Vec<Result<T, Problem>>);

impl<T> Entries<T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those that could be read.
    pub fn readable(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten()
    }

    /// All of them, if each passes a check.
    pub fn into_checked(
        self,
        list: &str,
        check: impl Fn(&T) -> Result<(), Refusal>,
    ) -> Result<Vec<T>, Refusal> {
        self.try_map(list, |_, entry| check(entry))?;
        Ok(self.0.into_iter().flatten().collect())
    }

    /// Converts all, or names each entry that can't be as a member of `list`.
    pub fn try_map<'a, U>(
        &'a self,
        list: &str,
        mut convert: impl FnMut(usize, &'a T) -> Result<U, Refusal>,
    ) -> Result<Vec<U>, Refusal> {
        if self.len() > BULK_ENTRIES {
            return Err(Refusal::too_large(
                list,
                "has more than the limit of 10,000 entries",
            ));
        }
        let (mut converted, mut refused) = (Vec::with_capacity(self.len()), Vec::new());
        for (index, entry) in self.0.iter().enumerate() {
            match entry
                .as_ref()
                .map_err(|problem| vec![problem.clone()].into())
                .and_then(|entry| convert(index, entry))
            {
                Ok(value) => converted.push(value),
                Err(refusal) => refused.push((index, refusal)),
            }
        }
        Refusal::of_entries(list, refused).map(|()| converted)
    }
}

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> FromIterator<T> for Entries<T> {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        Self(entries.into_iter().map(Ok).collect())
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Reader(PhantomData))
    }
}

struct Reader<T>(PhantomData<T>);

impl<'de, T: DeserializeOwned> Visitor<'de> for Reader<T> {
    type Value = Entries<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Entries<T>, A::Error> {
        let mut entries = Vec::new();
        while let Some(raw) = list.next_element::<Box<RawValue>>()? {
            entries.push(decode(&mut serde_json::Deserializer::from_str(raw.get())));
            if entries.len() > BULK_ENTRIES {
                while list.next_element::<IgnoredAny>()?.is_some() {}
                break;
            }
        }
        Ok(Entries(entries))
    }
}
