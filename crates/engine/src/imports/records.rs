//! Importing users, customers, rates and absences. These files are small, so each is one transaction. A row is known by
//! its key, or an absence by its person and its days, so that importing it again changes nothing.

use std::{collections::BTreeMap, fs::File, ops::ControlFlow};

use dueline_calendar::Zone;
use dueline_domain::{
    Currency, Id, JsonSize, Problem, Rate, Refusal, decode,
    limits::{BULK_BYTES, BULK_ENTRIES},
    office::{Absence, Address, Collection, Customer, NewAbsence, Records, Role, User},
    release::Release,
};
use dueline_store::Access;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    ImportOptions, Importable, Imported, read_file,
    reader::{Reader, Upload},
};
use crate::{
    Caller, Context, Engine, Error, Result,
    office::{self, Revision},
};

type Rows = Vec<(u64, Value)>;

impl Engine {
    pub(super) async fn import_records(
        &self,
        caller: &Caller,
        what: Importable,
        file: File,
        options: ImportOptions,
        dry_run: bool,
    ) -> Result<Imported> {
        let zone = self
            .read(caller, move |cx| {
                Ok(cx
                    .require(what.roles())
                    .map(|()| cx.office.time_of_entity(cx.entity).zone.clone())?)
            })
            .await?;
        let skips = options.skip_bad_rows;
        let (read, rows) = read_file(move || {
            read(
                Upload {
                    file: &file,
                    what,
                    options: &options,
                },
                &zone,
            )
        })
        .await??;
        let work = move |cx: &mut Context| {
            cx.require(what.roles())?;
            let mut outcome = read.clone();
            let store = match what {
                Importable::Absences => absences(cx, &rows, &mut outcome)?,
                _ => settings(cx, what, &rows, &mut outcome)?,
            };
            outcome.errors.sort_by_key(|problem| problem.line);
            if dry_run {
                return Ok(outcome);
            } else if !outcome.errors.is_empty() && (!skips || outcome.skipped == outcome.rows) {
                return Err(Refusal::from(outcome.errors).into());
            }
            Ok(Imported {
                release: store(cx)?,
                ..outcome
            })
        };
        match what {
            _ if dry_run => self.read(caller, work).await,
            Importable::Absences => self.as_caller(Access::WriteAlone, caller, work).await,
            _ => Ok(self.revise(caller, work).await?.0),
        }
    }
}

fn read(upload: Upload, zone: &Zone) -> Result<(Imported, Rows), Refusal> {
    let (reader, mut rows) = (Reader::open(upload, zone)?, Rows::new());
    let mut outcome = Imported::of(&reader);
    // The records are all held in memory, so they have the limits of an office file.
    let mut size = JsonSize::default();
    let mut bytes = 0;
    if reader.problems.is_empty() {
        reader.for_each(|line, record| {
            if let Some(record) = outcome.count(line, record) {
                let json = record.to_string();
                size += JsonSize::of_tree(json.as_bytes());
                bytes += json.len();
                rows.push((line, record));
            }
            let is_too_large =
                outcome.rows as usize > BULK_ENTRIES || bytes > BULK_BYTES || size.check().is_err();
            if is_too_large {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
    }
    size.check()?;
    if bytes > BULK_BYTES {
        return Err(Refusal::too_large(
            "",
            "the file's records take more than the limit of 32 MiB; split it",
        ));
    }
    if outcome.rows as usize > BULK_ENTRIES {
        return Err(Refusal::too_large(
            "",
            format!(
                "the file has more than the limit of 10,000 {}; split it",
                upload.what
            ),
        ));
    }
    Ok((outcome, rows))
}

/// Stores what was worked out, and answers the release that it waits in, if it takes a second admin.
type Store = Box<dyn FnOnce(&mut Context) -> Result<Option<Release>>>;

fn settings(
    cx: &mut Context,
    what: Importable,
    rows: &Rows,
    outcome: &mut Imported,
) -> Result<Store> {
    // Each row's line and new value, by the path at which a problem would name it.
    let (before, mut entries) = (cx.office.to_records(), BTreeMap::new());
    for (line, record) in rows {
        match entry(cx, what, &before, record.clone()) {
            Ok(entry) if let Some((first, _)) = entries.get(&entry.path()) => outcome.refuse(
                *line,
                Refusal::invalid(what.required()[0].0, format!("line {first} has it too")),
            ),
            Ok(entry) => _ = entries.insert(entry.path(), (*line, entry)),
            Err(refusal) => outcome.refuse(*line, refusal),
        }
    }
    let revision = loop {
        let mut wanted = before.clone();
        entries
            .values()
            .for_each(|(_, entry)| *entry.place(&mut wanted) = entry.value.clone());
        let refusal = match Revision::to(cx, &wanted) {
            Err(Error::Refused(refusal)) => refusal,
            revision => break revision?,
        };
        let (count, mut faults) = (entries.len(), BTreeMap::<_, Vec<_>>::new());
        for problem in &refusal.problems {
            // A key may hold dots, so each start of the path is tried.
            let mut starts = problem
                .field
                .match_indices(['.', '['])
                .map(|(end, _)| end)
                .chain([problem.field.len()])
                .rev();
            if let Some(end) = starts.find(|end| entries.contains_key(&problem.field[..*end])) {
                faults
                    .entry(&problem.field[..end])
                    .or_default()
                    .push(Problem::new(
                        problem.field[end..].trim_start_matches('.'),
                        &problem.message,
                    ));
            }
        }
        for (path, problems) in faults {
            entries
                .remove(path)
                .into_iter()
                .for_each(|(line, _)| outcome.refuse(line, problems.clone().into()));
        }
        if entries.len() == count {
            return Err(refusal.into());
        }
    };
    let [mut before, mut after] = [before, revision.office.to_records()];
    for (_, entry) in entries.values() {
        match (&*entry.place(&mut before), &*entry.place(&mut after)) {
            (Value::Null, _) => outcome.added += 1,
            (old, new) if old != new => outcome.changed += 1,
            _ => outcome.unchanged += 1,
        }
    }
    Ok(Box::new(move |cx| revision.submit(cx, false)))
}

struct Entry {
    address: Address,
    /// For a rate, which is a part of the organisation's record.
    currency: Option<Currency>,
    value: Value,
}

impl Entry {
    fn path(&self) -> String {
        self.currency.map_or(self.address.to_string(), |currency| {
            format!("{}.rates.{currency}", self.address)
        })
    }

    fn place<'a>(&self, records: &'a mut Records) -> &'a mut Value {
        let record = records.entry(self.address.clone()).or_default();
        self.currency.into_iter().fold(record, |record, currency| {
            &mut record["rates"][currency.to_string()]
        })
    }
}

/// What a row leaves out stays as it is. A new user is a clerk in the active entity, unless the row says otherwise.
fn entry(
    cx: &Context,
    what: Importable,
    before: &Records,
    mut record: Value,
) -> Result<Entry, Refusal> {
    fn take<T: DeserializeOwned>(record: &mut Value, field: &str) -> Result<T, Problem> {
        let value = record
            .as_object_mut()
            .and_then(|fields| fields.remove(field))
            .ok_or_else(|| Problem::new(field, "is required"))?;
        decode(value).map_err(|problem| problem.under(field))
    }

    if what == Importable::Rates {
        let (currency, rate): (Currency, Rate) =
            (take(&mut record, "currency")?, take(&mut record, "rate")?);
        return Ok(Entry {
            address: Address::single(Collection::Organisation),
            currency: Some(currency),
            value: json!(rate),
        });
    }
    let is_user = what == Importable::Users;
    let address = Address::keyed(
        if is_user {
            Collection::Users
        } else {
            Collection::Customers
        },
        take(&mut record, "key")?,
    );
    let new = || {
        if is_user {
            json!(User::new(Role::Clerk, vec![cx.entity.clone()]))
        } else {
            json!({})
        }
    };
    let mut value = before.get(&address).cloned().unwrap_or_else(new);
    for (name, field) in record.as_object().into_iter().flatten() {
        match (name.as_str(), field) {
            ("roles", Value::Array(roles)) => {
                value[name] = roles
                    .iter()
                    .filter_map(Value::as_str)
                    .map(str::to_lowercase)
                    .collect()
            }
            (_, Value::Object(parts)) => parts
                .iter()
                .for_each(|(part, field)| value[name][part] = field.clone()),
            _ => value[name] = field.clone(),
        }
    }
    if is_user {
        decode::<User>(&value).map(drop)?
    } else {
        decode::<Customer>(&value).map(drop)?
    }
    Ok(Entry {
        address,
        currency: None,
        value,
    })
}

/// One that has ended is of no use, and counts as unchanged.
fn absences(cx: &mut Context, rows: &Rows, outcome: &mut Imported) -> Result<Store> {
    let identity = |absence: &Absence| {
        (
            absence.user.clone(),
            absence.from.to_string(),
            absence.until.to_string(),
        )
    };
    let mut known: BTreeMap<_, _> = cx
        .absences()?
        .into_iter()
        .map(|absence| (identity(&absence), absence))
        .collect();
    let mut changes = BTreeMap::new();
    for (line, record) in rows {
        let mut record = record.clone();
        if record["until"].is_null() {
            record["until"] = record["from"].clone();
        }
        let new = decode::<NewAbsence>(record)
            .map_err(Refusal::from)
            .and_then(|new| match new.user {
                Some(_) => office::checked_absence(cx, &new).map(|absence| (absence, new)),
                None => Err(Refusal::invalid("user", "is required")),
            });
        let (absence, new) = match new {
            Ok(both) => both,
            Err(refusal) => {
                outcome.refuse(*line, refusal);
                continue;
            }
        };
        let earlier = known.get(&identity(&absence));
        if absence.period(cx.office).end <= cx.now
            || earlier.is_some_and(|earlier| earlier.substitute == absence.substitute)
        {
            outcome.unchanged += 1;
            continue;
        }
        *if earlier.is_some() {
            &mut outcome.changed
        } else {
            &mut outcome.added
        } += 1;
        let id = earlier.map_or(Id(0), |earlier| earlier.id);
        changes.insert(identity(&absence), (id, new));
        known.insert(identity(&absence), Absence { id, ..absence });
    }
    Ok(Box::new(move |cx| {
        for (replaced, new) in changes.into_values() {
            if replaced != Id(0) {
                office::remove_absence(cx, replaced)?;
            }
            office::record_absence(cx, &new)?;
        }
        Ok(None)
    }))
}
