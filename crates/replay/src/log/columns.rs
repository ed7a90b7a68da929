//! Finds the columns of a log: which one holds the case, which the activity, and so on.
//!
//! A column is recognised by one of its usual names, unless the caller names another. The
//! attributes of an XES log are treated as columns too.

use dueline_domain::Problem;
use dueline_table::plain_name;

/// An error message lists at most this many of the log's columns.
const MAX_LISTED_COLUMNS: usize = 30;
/// An error message shows at most this many characters of each column's name.
const MAX_LISTED_NAME_CHARS: usize = 40;

/// The names of columns that a caller gives in place of the usual ones.
#[derive(Debug, Clone, Default)]
pub struct Columns {
    pub case: Option<String>,
    pub activity: Option<String>,
    pub resource: Option<String>,
    pub start: Option<String>,
    pub end: Option<String>,
    pub lifecycle: Option<String>,
    pub class: Option<String>,
}

impl Columns {
    /// Returns whether `name` is a usual or a given name of any field.
    pub(super) fn is_column_name(&self, name: &str) -> bool {
        let name = plain_name(name);
        Field::ALL.into_iter().any(|field| {
            let is_usual = field.usual_names().contains(&name.as_str());
            let given = self.given_name(field);
            is_usual || given.is_some_and(|given| plain_name(given) == name)
        })
    }

    fn given_name(&self, field: Field) -> Option<&str> {
        let name = match field {
            Field::Case => &self.case,
            Field::Activity => &self.activity,
            Field::Resource => &self.resource,
            Field::Start => &self.start,
            Field::End => &self.end,
            Field::Lifecycle => &self.lifecycle,
            Field::Class => &self.class,
        };
        name.as_deref()
    }
}

/// What a column can hold. It is displayed as the name of the flag that names its column.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Field {
    Case,
    Activity,
    Resource,
    Start,
    End,
    Lifecycle,
    Class,
}

impl Field {
    /// Every field, in the order of declaration, so that `field as usize` is its index.
    const ALL: [Self; 7] = [
        Self::Case,
        Self::Activity,
        Self::Resource,
        Self::Start,
        Self::End,
        Self::Lifecycle,
        Self::Class,
    ];

    /// Returns the usual names of the field's column, in letters and digits alone, the likeliest
    /// first.
    fn usual_names(self) -> &'static [&'static str] {
        match self {
            Self::Case => &[
                "caseconceptname",
                "caseid",
                "case",
                "casekey",
                "casenumber",
                "traceid",
            ],
            Self::Activity => &[
                "conceptname",
                "activity",
                "activityname",
                "task",
                "taskname",
                "action",
            ],
            Self::Resource => &[
                "orgresource",
                "resource",
                "resourceid",
                "user",
                "userid",
                "performer",
                "agent",
                "employee",
                "assignee",
            ],
            Self::Start => &[
                "starttimestamp",
                "starttime",
                "start",
                "startdate",
                "startedat",
                "started",
                "timestart",
            ],
            Self::End => &[
                "endtimestamp",
                "completetimestamp",
                "endtime",
                "completetime",
                "end",
                "enddate",
                "completedat",
                "finishedat",
                "timecomplete",
                "timetimestamp",
                "timestamp",
                "time",
            ],
            Self::Lifecycle => &["lifecycletransition", "lifecycle", "transition"],
            Self::Class => &["sla", "casesla", "serviceclass", "caseserviceclass"],
        }
    }
}

/// The fields of one row of a table, or of one XES event. A field is `None` if its cell is empty
/// or the log has no column for it.
pub(super) struct Record<'a> {
    pub case: Option<&'a str>,
    pub activity: Option<&'a str>,
    pub resource: Option<&'a str>,
    pub start: StartCell<'a>,
    /// The end of the work. In a record without a start, this is the time of the event, and
    /// `lifecycle` says whether the work started or was completed then.
    pub end: Option<&'a str>,
    pub lifecycle: Option<&'a str>,
    pub class: Option<&'a str>,
}

/// What a record has in the column for the start.
#[derive(Clone, Copy)]
pub(super) enum StartCell<'a> {
    /// The log has no such column, so each of its records is a single event.
    NoColumn,
    Empty,
    Filled(&'a str),
}

/// The position of each [`Field`] among a log's columns.
pub(super) struct ColumnPositions([Option<usize>; Field::ALL.len()]);

impl ColumnPositions {
    /// Looks for each field in `header`, which holds the names of the log's columns.
    pub fn find(header: &[String], columns: &Columns) -> Self {
        let plain_header: Vec<_> = header.iter().map(|name| plain_name(name)).collect();
        let find_plain = |wanted: &str| plain_header.iter().position(|name| name == wanted);

        Self(Field::ALL.map(|field| match columns.given_name(field) {
            Some(given) => {
                let exact = header.iter().position(|name| name == given);
                exact.or_else(|| find_plain(&plain_name(given)))
            }
            None => field.usual_names().iter().copied().find_map(find_plain),
        }))
    }

    fn of(&self, field: Field) -> Option<usize> {
        self.0[field as usize]
    }

    /// Refuses a log that lacks a column which is required, or which the caller has named.
    pub fn check_complete(&self, header: &[String], columns: &Columns) -> Result<(), Problem> {
        for field in Field::ALL {
            let given = columns.given_name(field);
            if self.of(field).is_none() && (given.is_some() || self.is_required(field)) {
                return Err(missing_column(field, given, header));
            }
        }
        Ok(())
    }

    fn is_required(&self, field: Field) -> bool {
        match field {
            Field::Case | Field::Activity | Field::Resource | Field::End => true,
            // A lifecycle tells starts from completions, so one column of times is then enough.
            Field::Start => self.of(Field::Lifecycle).is_none(),
            Field::Lifecycle | Field::Class => false,
        }
    }

    /// Picks the fields out of one row. `cell_at` returns the row's cell at a position.
    pub fn record<'a>(&self, cell_at: impl Fn(usize) -> Option<&'a str>) -> Record<'a> {
        let text_of = |field| cell_at(self.of(field)?).filter(|text| !text.is_empty());
        let start = match text_of(Field::Start) {
            Some(text) => StartCell::Filled(text),
            None if self.of(Field::Start).is_some() => StartCell::Empty,
            None => StartCell::NoColumn,
        };

        Record {
            case: text_of(Field::Case),
            activity: text_of(Field::Activity),
            resource: text_of(Field::Resource),
            start,
            end: text_of(Field::End),
            lifecycle: text_of(Field::Lifecycle),
            class: text_of(Field::Class),
        }
    }
}

/// Returns the problem for a field that has no column. It lists the columns to choose from.
fn missing_column(field: Field, given_name: Option<&str>, header: &[String]) -> Problem {
    let listed: Vec<String> = header
        .iter()
        .take(MAX_LISTED_COLUMNS)
        .map(|name| name.chars().take(MAX_LISTED_NAME_CHARS).collect())
        .collect();
    let listed = listed.join(", ");

    let message = match given_name {
        Some(name) => {
            format!("there is no column {name:?}, which --{field} names; there are {listed}")
        }
        None => format!("no column holds the {field}; name one with --{field}, from {listed}"),
    };
    Problem::new("", message)
}
