//! Which column, or which attribute of an XES event, holds what.

use dueline_domain::Problem;
use dueline_table::plain_name;

/// The names that a caller gives in place of the usual ones.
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

/// Each field, in the order of [`Record`], with its usual names in letters and digits alone, the likeliest first.
const FIELDS: [(&str, &str); 7] = [
    (
        "case",
        "caseconceptname caseid case casekey casenumber traceid",
    ),
    (
        "activity",
        "conceptname activity activityname task taskname action",
    ),
    (
        "resource",
        "orgresource resource resourceid user userid performer agent employee assignee",
    ),
    (
        "start",
        "starttimestamp starttime start startdate startedat started timestart",
    ),
    (
        "end",
        "endtimestamp completetimestamp endtime completetime end enddate completedat finishedat timecomplete timetimestamp timestamp time",
    ),
    ("lifecycle", "lifecycletransition lifecycle transition"),
    ("class", "sla casesla serviceclass caseserviceclass"),
];

const START: usize = 3;
const LIFECYCLE: usize = 5;
const CLASS: usize = 6;

/// What one row or event says. An empty cell says nothing.
pub(super) struct Record<'a> {
    pub case: Option<&'a str>,
    pub activity: Option<&'a str>,
    pub resource: Option<&'a str>,
    /// Empty where the log has no such column, and each row is one event.
    pub start: Option<Option<&'a str>>,
    pub end: Option<&'a str>,
    pub lifecycle: Option<&'a str>,
    pub class: Option<&'a str>,
}

/// The position of each field.
pub(super) struct Places([Option<usize>; FIELDS.len()]);

impl Columns {
    pub(super) fn knows(&self, name: &str) -> bool {
        let name = plain_name(name);
        FIELDS
            .iter()
            .flat_map(|(_, names)| names.split(' '))
            .any(|usual| usual == name)
            || self
                .given()
                .into_iter()
                .flatten()
                .any(|given| plain_name(given) == name)
    }

    fn given(&self) -> [Option<&str>; FIELDS.len()] {
        [
            &self.case,
            &self.activity,
            &self.resource,
            &self.start,
            &self.end,
            &self.lifecycle,
            &self.class,
        ]
        .map(Option::as_deref)
    }
}

impl Places {
    pub fn among(names: &[String], columns: &Columns) -> Self {
        let plain_names: Vec<_> = names.iter().map(|name| plain_name(name)).collect();
        let position = |wanted: &str| plain_names.iter().position(|name| name == wanted);
        let given = columns.given();
        Self(std::array::from_fn(|field| match given[field] {
            Some(given) => names
                .iter()
                .position(|name| name == given)
                .or_else(|| position(&plain_name(given))),
            None => FIELDS[field].1.split(' ').find_map(position),
        }))
    }

    /// A log needs a start, unless a lifecycle tells the starts from the completions. It can do without a class.
    pub fn check(&self, names: &[String], columns: &Columns) -> Result<(), Problem> {
        let given = columns.given();
        let needed = |field: usize| match field {
            _ if given[field].is_some() => true,
            START => self.0[LIFECYCLE].is_none(),
            LIFECYCLE | CLASS => false,
            _ => true,
        };
        let Some(missing) =
            (0..FIELDS.len()).find(|field| self.0[*field].is_none() && needed(*field))
        else {
            return Ok(());
        };
        let field = FIELDS[missing].0;
        let known = names
            .iter()
            .take(30)
            .map(|name| name.chars().take(40).collect::<String>())
            .collect::<Vec<_>>()
            .join(", ");
        let cause = match given[missing] {
            Some(name) => {
                format!("there is no column {name:?}, which --{field} names; there are {known}")
            }
            None => format!("no column holds the {field}; name one with --{field}, from {known}"),
        };
        Err(Problem::new("", cause))
    }

    pub fn record<'a>(&self, cell: impl Fn(usize) -> Option<&'a str>) -> Record<'a> {
        let [case, activity, resource, start, end, lifecycle, class] = self
            .0
            .map(|place| place.and_then(&cell).filter(|text| !text.is_empty()));
        Record {
            case,
            activity,
            resource,
            start: self.0[START].map(|_| start),
            end,
            lifecycle,
            class,
        }
    }
}
