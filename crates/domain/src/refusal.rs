//! The errors that are the caller's to fix, as opposed to failures of the server.
//!
//! A [`Refusal`] turns down a whole call. Where the input is at fault, it lists a [`Problem`] for
//! each bad field. Validation collects those in [`Problems`], so that the caller learns of all at
//! once.

use std::fmt::{self, Display};

use dueline_calendar::Duration;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::office::Collection;

/// A problem's field or message is shortened if it is longer than this. Either may quote the input,
/// which can be of any length.
const MAX_TEXT_BYTES: usize = 1_000;
/// How many problems one refusal names. That is one for each entry of a bulk call.
const MAX_PROBLEMS: usize = crate::limits::BULK_ENTRIES;

/// The reason why a call was turned down, in terms that its caller can act on.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// The broad kind of the refusal, which decides the HTTP status. Read the name as "kind": the
    /// exact reason is in `code` and `message`.
    pub ground: ErrorKind,
    /// A name for the exact reason, such as `in-use`. Programs rely on it, so it never changes.
    pub code: &'static str,
    /// The reason in words, for people.
    pub message: String,
    /// The faults in single fields of the input. It is empty if the refusal concerns no field.
    pub problems: Vec<Problem>,
    /// The people and other records whose keys stand in the messages. A page shows their names.
    pub mentions: Vec<(Collection, String)>,
}

/// The broad kind of a [`Refusal`]. The API maps each kind to an HTTP status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is wrong, whatever the current state is.
    Invalid,
    /// The caller has no valid token or sign-in.
    Unauthenticated,
    /// The caller is known, but may not do this.
    Forbidden,
    /// The thing doesn't exist, or the caller may not know that it does.
    NotFound,
    /// The current state doesn't allow the call.
    Conflict,
    /// The version that the caller expects is not the current one.
    Outdated,
    /// What the caller asks for is no longer kept.
    Expired,
    /// The input exceeds one of the [limits](crate::limits).
    TooLarge,
    /// The caller must wait this many seconds before trying again.
    Throttled { seconds: i64 },
}

impl Refusal {
    pub fn new(ground: ErrorKind, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            ground,
            code,
            message: message.into(),
            problems: Vec::new(),
            mentions: Vec::new(),
        }
    }

    /// Refuses the input because of one field. An empty `field` means the input as a whole.
    pub fn invalid(field: impl Into<String>, message: impl Display) -> Self {
        vec![Problem::new(field, message)].into()
    }

    pub fn forbidden(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Forbidden, code, message)
    }

    pub fn conflict(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, code, message)
    }

    /// Returns the refusal "there is no `what`".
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

    /// Says that a word of the message is the key of a record.
    pub fn mentioning(mut self, collection: Collection, key: &str) -> Self {
        self.mentions.push((collection, key.to_owned()));
        self
    }

    /// Gives the refusal another code.
    pub fn coded(self, code: &'static str) -> Self {
        Self { code, ..self }
    }

    /// Turns the refusal into a conflict, for input that is well formed but that the current state
    /// forbids. It keeps its problems.
    pub fn in_conflict(self, code: &'static str) -> Self {
        Self {
            ground: ErrorKind::Conflict,
            code,
            ..self
        }
    }

    /// Turns the refusal of a part of the input into one of the whole, by putting the part's path
    /// before each field.
    pub fn under(self, parent: &str) -> Self {
        let ground = self.ground;
        let code = self.code;
        let problems: Vec<Problem> = self
            .into_problems()
            .into_iter()
            .map(|problem| problem.under(parent))
            .collect();

        Self {
            ground,
            code,
            ..Self::from(problems)
        }
    }

    /// Joins the refusals of some entries of a list, each given with its index, into one that names
    /// them all. It has the kind and the code of the first. Returns `Ok` if there are none.
    pub fn of_entries(list: &str, refused: Vec<(usize, Self)>) -> Result<(), Self> {
        let Some((_, first)) = refused.first() else {
            return Ok(());
        };
        let ground = first.ground;
        let code = first.code;

        let mut problems = Problems::default();
        for (index, refusal) in refused {
            problems.add_all_under(&format!("{list}[{index}]"), refusal);
        }
        Err(Self {
            ground,
            code,
            ..Self::from(problems.0)
        })
    }

    /// Returns the refusal's problems. If it has none, its message becomes one without a field.
    pub fn into_problems(self) -> Vec<Problem> {
        if self.problems.is_empty() {
            vec![Problem::new("", self.message)]
        } else {
            self.problems
        }
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self::from(vec![problem])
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
            mentions: Vec::new(),
        }
    }
}

/// One thing that is wrong with the input.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(as = FieldError)]
pub struct Problem {
    /// The line number, if the input was a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// A path such as `items[3].currency`. Empty if the input is wrong as a whole.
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

    /// Puts a path before the field: `title` under `items[3]` becomes `items[3].title`.
    pub fn under(self, parent: &str) -> Self {
        let needs_dot =
            !parent.is_empty() && !self.field.is_empty() && !self.field.starts_with('[');
        let separator = if needs_dot { "." } else { "" };
        Self {
            field: shortened(format!("{parent}{separator}{}", self.field)),
            ..self
        }
    }

    /// Says on which line of a file the problem is.
    pub fn on_line(self, line: u64) -> Self {
        Self {
            line: Some(line),
            ..self
        }
    }
}

/// Leaves out the middle of a long text, because a message tends to give its cause after what it
/// quotes.
fn shortened(text: String) -> String {
    if text.len() <= MAX_TEXT_BYTES {
        return text;
    }
    let start = &text[..text.floor_char_boundary(MAX_TEXT_BYTES / 4)];
    let end = &text[text.ceil_char_boundary(text.len() - MAX_TEXT_BYTES / 2)..];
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

/// A collector of problems, so that one refusal can name them all. It keeps the first 10,000.
#[derive(Debug, Default)]
pub struct Problems(Vec<Problem>);

impl Problems {
    pub fn add(&mut self, field: impl Into<String>, message: impl Display) {
        self.push(Problem::new(field, message));
    }

    pub fn push(&mut self, problem: Problem) {
        if self.0.len() < MAX_PROBLEMS {
            self.0.push(problem);
        }
    }

    /// Takes the outcome of checking the part of the input at the path `parent`. Returns its value,
    /// or adds its problems and returns `None`.
    pub fn include<T>(&mut self, parent: &str, outcome: Result<T, Refusal>) -> Option<T> {
        match outcome {
            Ok(value) => Some(value),
            Err(refusal) => {
                self.add_all_under(parent, refusal);
                None
            }
        }
    }

    fn add_all_under(&mut self, parent: &str, refusal: Refusal) {
        for problem in refusal.into_problems() {
            self.push(problem.under(parent));
        }
    }

    /// Checks an optional text: that it is not too long, and that both databases can store it.
    pub fn text(&mut self, field: &str, text: Option<&str>, max_chars: usize) {
        let Some(text) = text else {
            return;
        };
        if text.chars().count() > max_chars {
            self.add(field, format!("is longer than {max_chars} characters"));
        } else if text.contains('\0') {
            self.add(field, "holds a NUL character");
        }
    }

    /// Like [`Self::text`], but a text that is given must not be blank either.
    pub fn filled(&mut self, field: &str, text: Option<&str>, max_chars: usize) {
        if text.is_some_and(|text| text.trim().is_empty()) {
            self.add(field, "must not be empty");
        }
        self.text(field, text, max_chars);
    }

    /// Checks that a duration, if one is given, is not zero.
    pub fn not_zero(&mut self, field: &str, duration: impl Into<Option<Duration>>) {
        if duration.into().is_some_and(|duration| duration.is_zero()) {
            self.add(field, "must be at least 1s");
        }
    }

    /// Returns `Ok` if there are no problems, and otherwise a refusal that names them.
    pub fn finish(self) -> Result<(), Refusal> {
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(Refusal::from(self.0))
        }
    }
}

/// Deserializes a value. If that fails, the problem names the path of the field that is at fault.
pub fn decode<'de, T: Deserialize<'de>>(input: impl Deserializer<'de>) -> Result<T, Problem> {
    serde_path_to_error::deserialize(input).map_err(problem_of_serde_error)
}

fn problem_of_serde_error(error: serde_path_to_error::Error<impl Display>) -> Problem {
    // An empty path would be displayed as ".".
    let is_at_root = error.path().iter().len() == 0;
    let path = if is_at_root {
        String::new()
    } else {
        error.path().to_string()
    };

    // The JSON parser's position is of no use beside the path, and misleads if the caller sent a
    // file in another format.
    let full_message = error.into_inner().to_string();
    let message = match full_message.rsplit_once(" at line ") {
        Some((cause, _position)) => cause,
        None => &full_message,
    };

    // Serde reports a missing field at the path of the object that lacks it.
    let missing_field = message
        .strip_prefix("missing field `")
        .and_then(|rest| rest.strip_suffix('`'));
    match missing_field {
        Some(field) => Problem::new(field, "is required").under(&path),
        None if message.contains("`0`, expected a nonzero") => {
            Problem::new(path, "must be at least 1")
        }
        None => Problem::new(path, message),
    }
}
