use std::fmt::{self, Display};

use dueline_calendar::Duration;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

/// A problem's field and its message may quote the input, which can be of any length.
const QUOTING_BYTES: usize = 1_000;
/// How many problems one refusal names. That is one for each entry of a bulk call.
const MOST_PROBLEMS: usize = crate::limits::BULK_ENTRIES;

/// Why a call was turned down, in terms that its caller can act on.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub ground: ErrorKind,
    /// Stable, for programs.
    pub code: &'static str,
    pub message: String,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Invalid,
    Unauthenticated,
    Forbidden,
    NotFound,
    /// The state forbids it.
    Conflict,
    /// The caller's version is not the current one.
    Outdated,
    TooLarge,
    Throttled {
        seconds: i64,
    },
}

impl Refusal {
    pub fn new(ground: ErrorKind, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            ground,
            code,
            message: message.into(),
            problems: Vec::new(),
        }
    }

    pub fn invalid(field: impl Into<String>, message: impl Display) -> Self {
        vec![Problem::new(field, message)].into()
    }

    pub fn forbidden(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Forbidden, code, message)
    }

    pub fn conflict(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, code, message)
    }

    pub fn not_found(what: impl Display) -> Self {
        Self::new(
            ErrorKind::NotFound,
            "not-found",
            format!("there is no {what}"),
        )
    }

    pub fn too_large(field: &str, message: impl Display) -> Self {
        Self {
            ground: ErrorKind::TooLarge,
            code: "too-large",
            ..Self::invalid(field, message)
        }
    }

    /// Gives the refusal another code.
    pub fn coded(self, code: &'static str) -> Self {
        Self { code, ..self }
    }

    /// For input that is well formed, and that the state forbids.
    pub fn in_conflict(self, code: &'static str) -> Self {
        Self {
            ground: ErrorKind::Conflict,
            code,
            ..self
        }
    }

    /// The refusal of a part of the input, as one of the whole.
    pub fn under(self, parent: &str) -> Self {
        let (ground, code) = (self.ground, self.code);
        Self {
            ground,
            code,
            ..self
                .into_problems()
                .into_iter()
                .map(|problem| problem.under(parent))
                .collect::<Vec<_>>()
                .into()
        }
    }

    /// Joins the refusals of several entries of a list into one that names each. The first gives the ground.
    pub fn of_entries(list: &str, refused: Vec<(usize, Self)>) -> Result<(), Self> {
        let Some((ground, code)) = refused.first().map(|(_, first)| (first.ground, first.code))
        else {
            return Ok(());
        };
        let problems = refused.into_iter().flat_map(|(index, refusal)| {
            refusal
                .into_problems()
                .into_iter()
                .map(move |problem| problem.under(&format!("{list}[{index}]")))
        });
        Err(Self {
            ground,
            code,
            ..problems.take(MOST_PROBLEMS).collect::<Vec<_>>().into()
        })
    }

    /// The problems, of which there is then at least one.
    pub fn into_problems(self) -> Vec<Problem> {
        if self.problems.is_empty() {
            vec![Problem::new("", self.message)]
        } else {
            self.problems
        }
    }
}

impl From<Vec<Problem>> for Refusal {
    fn from(problems: Vec<Problem>) -> Self {
        let message = match problems.as_slice() {
            [] => "the input is not valid".to_owned(),
            [only] => only.to_string(),
            [first, rest @ ..] => format!("{first} (and {} more)", rest.len()),
        };
        Self {
            ground: ErrorKind::Invalid,
            code: "invalid",
            message,
            problems,
        }
    }
}

/// One thing that is wrong with the input.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = FieldError)]
pub struct Problem {
    /// The line of the file, where the input was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// A path such as `items[3].currency`. Empty where the input is wrong as a whole.
    pub field: String,
    pub message: String,
}

impl Problem {
    pub fn new(field: impl Into<String>, message: impl Display) -> Self {
        Self {
            line: None,
            field: shortened(field.into()),
            message: shortened(message.to_string()),
        }
    }

    pub fn under(self, parent: &str) -> Self {
        let dot = if parent.is_empty() || self.field.is_empty() || self.field.starts_with('[') {
            ""
        } else {
            "."
        };
        Self {
            field: shortened(format!("{parent}{dot}{}", self.field)),
            ..self
        }
    }

    pub fn on_line(self, line: u64) -> Self {
        Self {
            line: Some(line),
            ..self
        }
    }
}

/// Leaves out the middle of a long text, because a message tends to give its cause after what it quotes.
fn shortened(text: String) -> String {
    if text.len() <= QUOTING_BYTES {
        return text;
    }
    let start = &text[..text.floor_char_boundary(QUOTING_BYTES / 4)];
    let end = &text[text.ceil_char_boundary(text.len() - QUOTING_BYTES / 2)..];
    format!("{start}…{end}")
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        if !self.field.is_empty() {
            write!(f, "{}: ", self.field)?;
        }
        f.write_str(&self.message)
    }
}

/// Collects problems, so that one refusal can name them all, up to 10,000.
#[derive(Debug, Default)]
pub struct Problems(Vec<Problem>);

impl Problems {
    pub fn add(&mut self, field: impl Into<String>, message: impl Display) {
        self.push(Problem::new(field, message));
    }

    pub fn push(&mut self, problem: Problem) {
        if self.0.len() < MOST_PROBLEMS {
            self.0.push(problem);
        }
    }

    /// Adds the problems of a part of the input.
    pub fn include<T>(&mut self, parent: &str, outcome: Result<T, Refusal>) -> Option<T> {
        match outcome {
            Ok(value) => Some(value),
            Err(refusal) => {
                for problem in refusal.into_problems() {
                    self.push(problem.under(parent));
                }
                None
            }
        }
    }

    /// Checks a user's text: its length, and that both databases can store it.
    pub fn text(&mut self, field: &str, text: Option<&str>, most: usize) {
        match text {
            Some(text) if text.chars().count() > most => {
                self.add(field, format!("is longer than {most} characters"))
            }
            Some(text) if text.contains('\0') => self.add(field, "holds a NUL character"),
            _ => {}
        }
    }

    /// As [`Self::text`], for text that must say something where it is given.
    pub fn filled(&mut self, field: &str, text: Option<&str>, most: usize) {
        if text.is_some_and(|text| text.trim().is_empty()) {
            self.add(field, "must not be empty");
        }
        self.text(field, text, most);
    }

    pub fn not_zero(&mut self, field: &str, duration: impl Into<Option<Duration>>) {
        if duration.into().is_some_and(|duration| duration.is_zero()) {
            self.add(field, "must be at least 1s");
        }
    }

    pub fn finish(self) -> Result<(), Refusal> {
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(self.0.into())
        }
    }
}

/// Deserializes, and on failure names the field.
pub fn decode<'de, T: Deserialize<'de>>(input: impl Deserializer<'de>) -> Result<T, Problem> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        let parent = if error.path().iter().len() == 0 {
            String::new()
        } else {
            error.path().to_string()
        };
        let message = error.into_inner().to_string();
        // A JSON parser's position is of no use beside the path, and misleads where the caller sent a file.
        let message = message
            .rsplit_once(" at line ")
            .map_or(message.as_str(), |(cause, _)| cause);
        match message
            .strip_prefix("missing field `")
            .and_then(|rest| rest.strip_suffix('`'))
        {
            Some(missing) => Problem::new(missing, "is required").under(&parent),
            None => Problem::new(parent, message),
        }
    })
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        vec![problem].into()
    }
}
