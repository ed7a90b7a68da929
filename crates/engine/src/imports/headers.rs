//! What the headers of a file of items mean, apart from the fields' own names.

use dueline_table::{Row, plain_name};

use super::Importable;

/// The names that trackers and help desks give to the fields, as plain names. Where a file has
/// several for one field, the earliest here counts.
pub(super) const COMMON_NAMES: &[(&str, &[&str])] = &[
    (
        "title",
        &[
            "subject",
            "summary",
            "shortdescription",
            "ticketsubject",
            "task",
            "taskname",
            "workitem",
            "topic",
            "issue",
            "request",
            "name",
        ],
    ),
    (
        "reference",
        &[
            "ref",
            "refno",
            "ourref",
            "referenceno",
            "referencenumber",
            "issuekey",
            "ticketnumber",
            "ticketid",
            "casenumber",
            "caseid",
            "number",
            "key",
            "id",
            "ticket",
            "no",
        ],
    ),
    ("description", &["details", "body", "ticketdescription"]),
    (
        "action",
        &[
            "type",
            "activity",
            "worktype",
            "tasktype",
            "requesttype",
            "tickettype",
            "issuetype",
            "transactiontype",
            "category",
        ],
    ),
    (
        "customer",
        &[
            "client",
            "customername",
            "clientname",
            "customerid",
            "company",
            "companyname",
            "organisation",
            "organization",
            "accountname",
            "applicant",
        ],
    ),
    (
        "team",
        &[
            "group",
            "assignmentgroup",
            "assignedgroup",
            "department",
            "desk",
            "queue",
        ],
    ),
    (
        "assignee",
        &[
            "assignedto",
            "owner",
            "agent",
            "handler",
            "handledby",
            "responsible",
            "clerk",
            "who",
        ],
    ),
    ("sla", &["class", "serviceclass", "servicelevel"]),
    ("amount", &["amount", "value", "amt"]),
    ("currency", &["ccy", "cur", "curr"]),
    (
        "takes",
        &[
            "takes",
            "effort",
            "estimate",
            "estimatedtime",
            "timeneeded",
            "duration",
            "minutes",
            "hours",
        ],
    ),
    (
        "due_at",
        &[
            "due",
            "duedate",
            "deadline",
            "dueby",
            "duebytime",
            "dueon",
            "datedue",
            "targetdate",
        ],
    ),
    (
        "received_at",
        &[
            "received",
            "receivedon",
            "receiveddate",
            "datereceived",
            "created",
            "createdat",
            "createdon",
            "createdtime",
            "createddate",
            "datecreated",
            "opened",
            "openedat",
            "dateopened",
        ],
    ),
];

/// The columns of an export of items that Dueline works out itself.
const DERIVED_COLUMNS: [&str; 12] = [
    "id",
    "entity",
    "state",
    "urgency",
    "finishedat",
    "finishedby",
    "workedseconds",
    "outcome",
    "originaldueat",
    "waitinguntil",
    "waitedforothersseconds",
    "case",
];

/// Names of up to this many letters are too much like other words for a slip to be told from those.
const SHORT_NAME: usize = 4;

/// Splits a header such as `Effort (min)` into its plain name and the unit in its brackets.
pub(super) fn split_off_unit(header: &str) -> (String, Option<&str>) {
    match header.split_once(['(', '[']) {
        Some((name, unit)) => (
            plain_name(name),
            Some(unit.trim_end_matches([')', ']']).trim()),
        ),
        None => (plain_name(header), None),
    }
}

pub(super) fn is_common_name(header: &str) -> bool {
    let (name, _) = split_off_unit(header);
    COMMON_NAMES
        .iter()
        .any(|(_, names)| names.contains(&name.as_str()))
}

/// Returns the field whose name a header misses by one letter, if there is one.
pub(super) fn misspelt_field(header: &str) -> Option<&'static str> {
    let header = plain_name(header);
    let own_names = Importable::Items
        .field_names()
        .map(|field| (field, plain_name(field)));
    let of_deadline = ["duedate", "deadline"].map(|name| ("due_at", name.to_owned()));

    let (field, _) = own_names.chain(of_deadline).find(|(_, name)| {
        let is_close = strsim::damerau_levenshtein(name, &header) == 1;
        let has_same_letters =
            name.len() == header.len() && name.chars().all(|it| header.contains(it));
        is_close && (name.len() > SHORT_NAME || has_same_letters)
    })?;
    Some(field)
}

/// Returns whether a header is that of Dueline's own export of items.
pub(super) fn is_of_export(header: &Row) -> bool {
    let has = |name: &str| position_of(header, &[name]).is_some();
    has("urgency") && has("workedseconds")
}

pub(super) fn is_derived_in_export(header: &str) -> bool {
    DERIVED_COLUMNS.contains(&plain_name(header).as_str())
}

/// Returns the first column that has one of these plain names.
pub(super) fn position_of(header: &Row, names: &[&str]) -> Option<usize> {
    let mut cells = header.cells.iter().take(super::columns::MAX_COLUMNS);
    cells.position(|cell| names.contains(&plain_name(cell).as_str()))
}
