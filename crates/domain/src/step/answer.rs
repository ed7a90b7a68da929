//! Collects a step's *answer*: what its program printed, or what its host sent back.
//!
//! A result is never cut short. It is stored whole, or its step fails and names the limit.

use super::Outcome;
use crate::{
    limits::{DATA_BYTES, DATA_DEPTH},
    worklist::Data,
};

/// The limit on all the results of one batch together. Each of them also has the limit of a
/// single result.
const BATCH_BYTES: usize = 64 << 20;

/// The allowance for white space around an answer, such as a program's last line break, which
/// doesn't count towards the limit.
const PADDING_BYTES: usize = 4_096;

/// What the answer of a step is used for, which decides its size limit. It says nothing about the
/// answer's format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AnswerPurpose {
    /// A job has no result. What it prints is a log, which may be of any length.
    Log,
    /// The result of one request or one execution.
    Result,
    /// A list with a result for each execution of a batch.
    ResultList,
}

/// Collects an answer as it arrives. It holds no more memory than its limit, however much is sent.
#[derive(Debug)]
pub struct Answer {
    purpose: AnswerPurpose,
    bytes: Vec<u8>,
    is_too_large: bool,
}

impl Answer {
    pub fn new(purpose: AnswerPurpose) -> Self {
        Self {
            purpose,
            bytes: Vec::new(),
            is_too_large: false,
        }
    }

    /// Adds the next bytes. Once the limit is passed, all that was collected is discarded.
    pub fn push(&mut self, bytes: &[u8]) {
        let limit = match self.purpose {
            AnswerPurpose::Log => return,
            AnswerPurpose::Result => DATA_BYTES,
            AnswerPurpose::ResultList => BATCH_BYTES,
        };
        if self.is_too_large || self.bytes.len() + bytes.len() > limit + PADDING_BYTES {
            self.is_too_large = true;
            self.bytes = Vec::new();
        } else {
            self.bytes.extend_from_slice(bytes);
        }
    }

    pub fn is_too_large(&self) -> bool {
        self.is_too_large
    }

    /// Returns the outcome of a step that succeeded with this answer. JSON is kept as it is, and
    /// other text as a string.
    pub fn into_outcome(self) -> Outcome {
        let text = String::from_utf8_lossy(&self.bytes);
        let text = text.trim();
        if self.purpose == AnswerPurpose::ResultList
            && (self.is_too_large || text.len() > BATCH_BYTES)
        {
            let limit = BATCH_BYTES >> 20;
            return Outcome::Failed(format!(
                "the results of its batch are larger than the limit of {limit} MiB"
            ));
        }
        if self.is_too_large {
            return result_too_large();
        }
        if text.is_empty() {
            return Outcome::Done(None);
        }

        let data = serde_json::from_str(text).unwrap_or_else(|_| Data::of(text));
        if self.purpose == AnswerPurpose::ResultList {
            Outcome::Done(Some(data))
        } else {
            Outcome::of_result(data)
        }
    }
}

impl Outcome {
    /// Returns a success with this result, or a failure that names the limit that it exceeds.
    pub(crate) fn of_result(result: Data) -> Self {
        if result.as_str().len() > DATA_BYTES {
            return result_too_large();
        }
        if result.check().is_err() {
            return Self::Failed(format!(
                "its result is nested deeper than the limit of {DATA_DEPTH}"
            ));
        }
        Self::Done(Some(result))
    }
}

fn result_too_large() -> Outcome {
    let limit = DATA_BYTES >> 20;
    Outcome::Failed(format!(
        "its result is larger than the limit of {limit} MiB"
    ))
}
