//! Which remedies to offer for an execution. [`remedy`](super::remedy()) carries one out.

use dueline_domain::{
    Refusal,
    dispatch::{Execution, Remedy},
};

use super::{allows_remedies, run_blocker};
use crate::{Context, Result};

/// What the caller can do about one execution at present.
#[derive(Debug)]
pub struct RemedyOptions<'a> {
    execution: &'a Execution,
    is_permitted: bool,
    blocker: Option<Refusal>,
}

impl<'a> RemedyOptions<'a> {
    /// Reads the options for an execution that the caller has read.
    pub fn of(cx: &mut Context, execution: &'a Execution) -> Result<Self> {
        let is_permitted = allows_remedies(cx, execution.group)?;
        let could_retry = is_permitted && execution.allows(&Remedy::Retry);
        let blocker = run_blocker(cx, execution)?.filter(|_| could_retry);
        Ok(Self {
            execution,
            is_permitted,
            blocker,
        })
    }

    /// Returns whether to offer this sort of remedy. A time or a result in it makes no difference.
    pub fn includes(&self, remedy: &Remedy) -> bool {
        let is_blocked = remedy.runs_it() && self.blocker.is_some();
        self.is_permitted && self.execution.allows(remedy) && !is_blocked
    }

    /// Returns why the execution can't be run again, if the caller could otherwise retry it.
    pub fn blocker(&self) -> Option<&Refusal> {
        self.blocker.as_ref()
    }
}
