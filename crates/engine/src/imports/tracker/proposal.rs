//! Works out the settings that a tracker calls for, from the names in it and the admin's choices.

use std::collections::BTreeMap;

use dueline_domain::{
    Key, Refusal, Selection,
    office::{Address, Collection, Office, Records, Role, Settings, User},
};
use serde_json::json;

use super::{FoundName, TrackerChoices};
use crate::imports::names::{Meaning, Names, folded, noun};

pub(super) struct Proposal {
    /// All the settings, with the new records.
    pub records: Records,
    pub office: Office,
    /// Tells the import which record each changed, merged or unticked name stands for. The entries are
    /// those of [`ImportOptions::value`](crate::imports::ImportOptions::value).
    pub values: Vec<String>,
    /// The teams that are not created, because nobody would be in them.
    pub empty_teams: Vec<String>,
}

impl Proposal {
    pub fn new(
        office: &Office,
        entity: &Key,
        found: &[FoundName],
        choices: &TrackerChoices,
    ) -> Result<Self, Refusal> {
        let mut builder = Builder {
            names: Names::of(office),
            entity,
            records: office.to_records(),
            added: BTreeMap::new(),
        };

        let mut chosen = Vec::new();
        for name in found {
            let wanted = choices.name_for(name);
            chosen.push((
                name,
                wanted.map(|wanted| builder.key_for(name.collection, wanted)),
            ));
        }
        for person in &choices.more_people {
            builder.key_for(Collection::Users, person);
        }

        let mut records = builder.records;
        let empty_teams = fill_teams(&mut records, &mut chosen)?;
        let office = Office::new(Settings::from_records(&records)?);
        office.check()?;
        Ok(Self {
            values: values(&office, &chosen),
            records,
            office,
            empty_teams,
        })
    }
}

/// A name in the tracker, with the key of its record unless it gets none.
type Chosen<'a> = (&'a FoundName, Option<Key>);

struct Builder<'a> {
    /// The names of the records that are there already.
    names: Names<'a>,
    entity: &'a Key,
    records: Records,
    /// The keys of the new records, by their collection and their [`folded`] name.
    added: BTreeMap<(Collection, String), Key>,
}

impl Builder<'_> {
    /// Returns the key of the record that has this name, and adds one if there is none.
    fn key_for(&mut self, collection: Collection, name: &str) -> Key {
        if let Meaning::Record(key) = self.names.find(collection, name) {
            return key;
        }
        if let Some(key) = self.added.get(&(collection, folded(name))) {
            return key.clone();
        }

        let key = self.free_key(collection, name);
        let record = if collection == Collection::Users {
            json!(self.clerk(name))
        } else {
            json!({ "name": name })
        };
        self.records
            .insert(Address::keyed(collection, key.clone()), record);
        self.added.insert((collection, folded(name)), key.clone());
        key
    }

    fn free_key(&self, collection: Collection, name: &str) -> Key {
        // Someone who is named by their mail address signs in with it.
        let address = name
            .to_lowercase()
            .parse()
            .ok()
            .filter(|_| name.contains('@'));
        let base = address
            .or_else(|| Key::from_name(name))
            .unwrap_or(Key::verbatim(noun(collection)));

        let mut key = base.clone();
        let mut number = 1;
        while self
            .records
            .contains_key(&Address::keyed(collection, key.clone()))
        {
            number += 1;
            key = Key::verbatim(&format!("{base}-{number}"));
        }
        key
    }

    fn clerk(&self, name: &str) -> User {
        let mut clerk = User::new(Role::Clerk, vec![self.entity.clone()]);
        clerk.name = Some(name.to_owned());
        clerk.actions = Selection::all();
        clerk
    }
}

/// Puts each clerk into the team that has most of their rows, or else into the one with the most
/// rows for each member. Removes the teams that stay empty, as nobody could take their items, and
/// returns their names.
fn fill_teams(records: &mut Records, chosen: &mut [Chosen]) -> Result<Vec<String>, Refusal> {
    let mut teams = BTreeMap::<Key, TeamSize>::new();
    for (name, key) in of_collection(chosen, Collection::Teams) {
        teams.entry(key.clone()).or_default().rows += name.rows;
    }

    let users = Settings::from_records(records)?.users;
    let clerks = users.iter().filter(|(_, user)| user.has(Role::Clerk));
    let mut clerks: Vec<_> = clerks
        .map(|(key, user)| (key, user, usual_team(key, chosen)))
        .collect();
    // Those who have a usual team go first, so that the others can fill the gaps. The admin goes last.
    clerks.sort_by_key(|(_, user, usual)| (usual.is_none(), user.has(Role::Admin)));

    for (clerk, user, usual) in clerks {
        let Some(team) = user
            .team
            .clone()
            .or(usual)
            .or_else(|| neediest_team(&teams))
        else {
            continue;
        };
        teams.entry(team.clone()).or_default().members += 1;
        let address = Address::keyed(Collection::Users, clerk.clone());
        records.entry(address).or_default()["team"] = json!(team);
    }

    let mut empty_teams = Vec::new();
    for (name, key) in chosen {
        let is_empty =
            |team: &mut Key| name.collection == Collection::Teams && teams[team].members == 0;
        if let Some(team) = key.take_if(is_empty) {
            records.remove(&Address::keyed(Collection::Teams, team));
            empty_teams.push(name.text.clone());
        }
    }
    Ok(empty_teams)
}

#[derive(Default)]
struct TeamSize {
    rows: u64,
    members: u64,
}

/// Returns the team that needs another member most. One that has none comes first.
fn neediest_team(teams: &BTreeMap<Key, TeamSize>) -> Option<Key> {
    let need = |size: &TeamSize| (size.members == 0, size.rows / size.members.max(1));
    let (team, _) = teams.iter().max_by_key(|(_, size)| need(size))?;
    Some(team.clone())
}

fn usual_team(person: &Key, chosen: &[Chosen]) -> Option<Key> {
    let mut rows = BTreeMap::<&Key, u64>::new();
    for (name, _) in of_collection(chosen, Collection::Users).filter(|(_, key)| *key == person) {
        for (team_name, team) in of_collection(chosen, Collection::Teams) {
            if let Some(count) = name.rows_by_team.get(&folded(&team_name.text)) {
                *rows.entry(team).or_default() += count;
            }
        }
    }
    let (team, _) = rows.into_iter().max_by_key(|(_, count)| *count)?;
    Some(team.clone())
}

/// Returns the names of one collection that get a record, each with its key.
fn of_collection<'a>(
    chosen: &'a [Chosen],
    collection: Collection,
) -> impl Iterator<Item = (&'a FoundName, &'a Key)> {
    let named = chosen
        .iter()
        .filter(move |(name, _)| name.collection == collection);
    named.filter_map(|(name, key)| Some((*name, key.as_ref()?)))
}

/// Returns a `FIELD:TEXT=KEY` for each name that wouldn't find its record by itself. A customer who
/// gets no record stays on their items as a name.
fn values(office: &Office, chosen: &[Chosen]) -> Vec<String> {
    let names = Names::of(office);
    let mut values = Vec::new();
    for (name, key) in chosen {
        let is_needed = match key {
            Some(key) => names.find(name.collection, &name.text) != Meaning::Record(key.clone()),
            None => name.collection != Collection::Customers,
        };
        if is_needed {
            let key = key.as_deref().unwrap_or_default();
            values.push(format!("{}:{}={key}", name.field, name.text));
        }
    }
    values
}
