//! From a table's rows to new items.

use std::collections::BTreeMap;

use dueline_calendar::Zone;
use dueline_domain::{Problem, Problems, Refusal, decode, worklist::NewItem};
use dueline_table::Row;
use jiff::civil::DateTime;
use serde_json::{Value, json};

const FIELDS: [&str; 24] = [
    "kind",
    "title",
    "reference",
    "description",
    "subject.type",
    "subject.id",
    "subject.sub_id",
    "contract.type",
    "contract.id",
    "order",
    "customer",
    "message.type",
    "message.sender",
    "action",
    "amount",
    "currency",
    "sla",
    "received_at",
    "due_at",
    "takes",
    "team",
    "assignee",
    "not_before",
    "data",
];
const TIMES: [&str; 3] = ["received_at", "due_at", "not_before"];

/// The field of each column. A column without a name has none.
pub(super) struct Columns(Vec<Option<&'static str>>);

impl Columns {
    /// `Received at` and `subject_id` are read as `received_at` and `subject.id`.
    pub fn of(header: &Row) -> Result<Self, Refusal> {
        let plain = |name: &str| name.to_lowercase().replace([' ', '-', '.'], "_");
        let (mut fields, mut problems) = (Vec::new(), Problems::default());
        let mut refuse = |name: &str, cause: &str| {
            problems.push(Problem::new(name.chars().take(70).collect::<String>(), cause).on_line(header.line));
        };
        for name in header.cells.iter().take(4 * FIELDS.len()) {
            let field = FIELDS.into_iter().find(|field| plain(field) == plain(name));
            match field {
                None if !name.is_empty() => {
                    refuse(name, &format!("unknown column; the columns are {}", FIELDS.join(", ")))
                }
                Some(_) if fields.contains(&field) => refuse(name, "this column comes twice"),
                _ => {}
            }
            fields.push(field);
        }
        for required in ["kind", "title"].into_iter().filter(|required| !fields.contains(&Some(required))) {
            refuse(required, "this column is required");
        }
        problems.finish().map(|()| Self(fields))
    }

    /// An empty cell says nothing. A time without an offset is read in `zone`.
    pub fn item(&self, row: &Row, zone: &Zone) -> Result<NewItem, Problem> {
        let (mut fields, mut data) = (BTreeMap::<_, Value>::new(), None);
        for (index, cell) in row.cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let nameless = || Problem::new("", format!("column {} has a value and no name", index + 1));
            let field = self.0.get(index).copied().flatten().ok_or_else(nameless)?;
            match field.split_once('.') {
                Some((parent, child)) => fields.entry(parent).or_default()[child] = json!(cell),
                None if field == "data" => {
                    data = Some(
                        serde_json::from_str(cell)
                            .map_err(|error| Problem::new(field, format!("is not JSON: {error}")))?,
                    );
                }
                None if TIMES.contains(&field) => drop(fields.insert(field, json!(with_offset(field, cell, zone)?))),
                None => drop(fields.insert(field, json!(cell))),
            }
        }
        let item = NewItem { data, ..decode(json!(fields))? };
        // Where a point groups thousands, 1.500 is not one and a half.
        let places =
            item.amount.map(|amount| amount.decimal_places()).zip(item.currency.and_then(|unit| unit.decimal_places()));
        if places.is_some_and(|(written, most)| written > most.max(2)) {
            return Err(Problem::new(
                "amount",
                "has more decimal places than its currency; write it without a thousands separator",
            ));
        }
        Ok(item)
    }
}

fn with_offset(field: &str, cell: &str, zone: &Zone) -> Result<String, Problem> {
    if cell.len() <= 10 || cell.parse::<jiff::Timestamp>().is_ok() {
        return Ok(cell.to_owned());
    }
    let cause = || format!("{cell:?} is not a time; write it like 2027-02-01 09:30, with or without an offset");
    let local = cell.parse::<DateTime>().ok().filter(|local| (1900..3000).contains(&local.year()));
    Ok(zone.instant(local.ok_or_else(|| Problem::new(field, cause()))?).to_string())
}
