use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::IntoParams;

use super::{State, Urgency};
use crate::Key;

/// Narrows a list of items. An item must meet all that is given.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    pub state: Option<State>,
    /// A kind, or `paused`.
    pub kind: Option<Key>,
    pub action: Option<Key>,
    pub assignee: Option<Key>,
    /// If true, only items that are assigned to no person or team.
    pub unassigned: Option<bool>,
    /// Items that are restricted to this team, or assigned to it.
    pub team: Option<Key>,
    pub urgency: Option<Urgency>,
    /// The contract's id.
    pub contract: Option<String>,
    pub contract_type: Option<String>,
    pub order: Option<String>,
    /// Each of its words must start a word of the title, reference or description, in any case.
    pub text: Option<String>,
}
