//! Finds the record of the settings that a cell names: by its key or its name, in any case.

use std::collections::{BTreeMap, btree_map::Entry};

use dueline_domain::{
    Key, Problem,
    alert::clipped,
    office::{Collection, Office, Sla},
    worklist::kinds,
};

use super::{ImportOptions, Importable, fields::CellType};

/// The limit on the option `value`.
const MAX_VALUES: usize = 2_000;

/// What a text stands for.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Meaning {
    Record(Key),
    /// The caller has said that it stands for none.
    Nothing,
    /// Several records have this name.
    Ambiguous,
    Unknown,
}

pub(super) struct Names<'a> {
    office: &'a Office,
    /// Both maps go by a collection and a [`folded`] text.
    of_records: BTreeMap<(Collection, String), Meaning>,
    of_caller: BTreeMap<(Collection, String), Meaning>,
}

impl<'a> Names<'a> {
    pub fn of(office: &'a Office) -> Self {
        let mut names = Self {
            office,
            of_records: BTreeMap::new(),
            of_caller: BTreeMap::new(),
        };

        let default_class = Sla::DEFAULT;
        names.add_records(Collection::Actions, office.actions.keys());
        names.add_records(Collection::Teams, office.teams.keys());
        names.add_records(Collection::Users, office.users.keys());
        names.add_records(Collection::Customers, office.customers.keys());
        names.add_records(Collection::Slas, office.slas.keys().chain([&default_class]));
        names.add_records(
            Collection::Kinds,
            office.kinds.keys().chain(&kinds::BUILT_IN),
        );
        for (key, user) in &office.users {
            if let Some(email) = &user.email {
                names.add(Collection::Users, email, key);
            }
        }
        names
    }

    /// Adds the meanings that the option `value` gives.
    pub fn with_values(mut self, options: &ImportOptions) -> Result<Self, Problem> {
        if options.value.len() > MAX_VALUES {
            return Err(Problem::new(
                "value",
                "is given more often than the limit of 2,000 times",
            ));
        }

        for entry in &options.value {
            let Some((collection, text, key)) = split_value(entry) else {
                let message = format!("{:?} is not like action:Query=enquiry", clipped(entry, 70));
                return Err(Problem::new("value", message));
            };
            let meaning = match self.find_record(collection, key) {
                _ if key.is_empty() => Meaning::Nothing,
                found @ Meaning::Record(_) => found,
                _ => Meaning::Unknown,
            };
            self.of_caller.insert((collection, folded(text)), meaning);
        }
        Ok(self)
    }

    pub fn find(&self, collection: Collection, text: &str) -> Meaning {
        let given = self.of_caller.get(&(collection, folded(text)));
        match (given, self.find_record(collection, text)) {
            (Some(Meaning::Record(key)), _) => Meaning::Record(key.clone()),
            (Some(Meaning::Nothing), Meaning::Unknown) => Meaning::Nothing,
            (_, found) => found,
        }
    }

    /// A key that is written exactly counts, even if it is also another record's name.
    fn find_record(&self, collection: Collection, text: &str) -> Meaning {
        match self.of_records.get(&(collection, folded(text))) {
            Some(Meaning::Ambiguous) if self.is_key(collection, text) => {
                Meaning::Record(Key::verbatim(text))
            }
            Some(found) => found.clone(),
            None => Meaning::Unknown,
        }
    }

    fn is_key(&self, collection: Collection, text: &str) -> bool {
        let office = self.office;
        match collection {
            Collection::Actions => office.actions.contains_key(text),
            Collection::Teams => office.teams.contains_key(text),
            Collection::Users => office.users.contains_key(text),
            Collection::Customers => office.customers.contains_key(text),
            Collection::Slas => office.knows_class(&Key::verbatim(text)),
            _ => office.knows_kind(&Key::verbatim(text)),
        }
    }

    fn add_records<'k>(&mut self, collection: Collection, keys: impl Iterator<Item = &'k Key>) {
        for key in keys {
            self.add(collection, key, key);
            self.add(collection, self.office.name_of(collection, key), key);
        }
    }

    fn add(&mut self, collection: Collection, text: &str, key: &Key) {
        let meaning = Meaning::Record(key.clone());
        match self.of_records.entry((collection, folded(text))) {
            Entry::Vacant(entry) => {
                entry.insert(meaning);
            }
            Entry::Occupied(mut entry) if *entry.get() != meaning => {
                entry.insert(Meaning::Ambiguous);
            }
            Entry::Occupied(_) => {}
        }
    }
}

/// Splits `FIELD:TEXT=KEY` into the field's collection, the text and the key.
fn split_value(entry: &str) -> Option<(Collection, &str, &str)> {
    let (field, pair) = entry.split_once(':')?;
    let (text, key) = pair.rsplit_once('=')?;
    match Importable::Items.field_called(field)?.cell_type {
        CellType::Named(collection) => Some((collection, text, key.trim())),
        _ => None,
    }
}

/// Returns a text in lower case, and with one space between its words.
pub(super) fn folded(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    words.join(" ").to_lowercase()
}

/// Returns what a message calls a record of a collection that cells can name.
pub(super) fn noun(collection: Collection) -> &'static str {
    match collection {
        Collection::Actions => "action",
        Collection::Teams => "team",
        Collection::Users => "user",
        Collection::Customers => "customer",
        Collection::Slas => "service class",
        _ => "kind",
    }
}
