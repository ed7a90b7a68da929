//! The filter that every list of items takes. The store turns it into SQL.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::IntoParams;

use super::{State, Urgency};
use crate::Key;

/// The conditions that narrow a list of items. An item must meet all that are given.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    pub state: Option<State>,
    /// A kind, or `paused` for the paused items of any kind.
    pub kind: Option<Key>,
    pub action: Option<Key>,
    pub assignee: Option<Key>,
    /// If true, only items that are assigned to no person or team.
    pub unassigned: Option<bool>,
    /// Items that are restricted to this team, or are assigned to it.
    pub team: Option<Key>,
    pub urgency: Option<Urgency>,
    /// The contract's id.
    pub contract: Option<String>,
    pub contract_type: Option<String>,
    pub order: Option<String>,
    /// Words to search for. Each must be the start of a word in the title, the reference or the
    /// description. Case is ignored.
    pub text: Option<String>,
}
