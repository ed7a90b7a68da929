//! The list in the body of a bulk call.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, IgnoredAny, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::{Problem, Refusal, decode, limits::BULK_ENTRIES};

/// A JSON list whose entries are parsed one by one, so that a refusal can name every bad entry and
/// not only the first.
///
/// Deserializing succeeds even if entries are bad, or if there are more than [`BULK_ENTRIES`]. Both
/// are refused by [`Self::try_map`] and [`Self::into_checked`].
#[derive(Debug, Clone)]
pub struct Entries<T>(Vec<Result<T, Problem>>);

impl<T> Entries<T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the entries that could be parsed, and skips the others.
    pub fn readable(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten()
    }

    /// Returns all entries, if each could be parsed and passes `check`. See [`Self::try_map`].
    pub fn into_checked(
        self,
        list: &str,
        check: impl Fn(&T) -> Result<(), Refusal>,
    ) -> Result<Vec<T>, Refusal> {
        self.try_map(list, |_, entry| check(entry))?;
        Ok(self.0.into_iter().flatten().collect())
    }

    /// Converts all entries. `convert` is given each entry's index and the entry.
    ///
    /// If any can't be parsed or converted, the refusal names each of those. `list` is the name of
    /// the list in the body, which gives paths such as `items[3].title`.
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

        let mut converted = Vec::with_capacity(self.len());
        let mut refused = Vec::new();
        for (index, entry) in self.0.iter().enumerate() {
            let outcome = match entry {
                Ok(entry) => convert(index, entry),
                Err(problem) => Err(Refusal::from(problem.clone())),
            };
            match outcome {
                Ok(value) => converted.push(value),
                Err(refusal) => refused.push((index, refusal)),
            }
        }

        Refusal::of_entries(list, refused)?;
        Ok(converted)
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
        deserializer.deserialize_seq(EntriesVisitor(PhantomData))
    }
}

struct EntriesVisitor<T>(PhantomData<T>);

impl<'de, T: DeserializeOwned> Visitor<'de> for EntriesVisitor<T> {
    type Value = Entries<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Entries<T>, A::Error> {
        let mut entries = Vec::new();
        while let Some(raw) = list.next_element::<Box<RawValue>>()? {
            let mut deserializer = serde_json::Deserializer::from_str(raw.get());
            entries.push(decode(&mut deserializer));

            // One entry beyond the limit shows that the list is too long. The rest is skipped.
            if entries.len() > BULK_ENTRIES {
                while list.next_element::<IgnoredAny>()?.is_some() {}
                break;
            }
        }
        Ok(Entries(entries))
    }
}
