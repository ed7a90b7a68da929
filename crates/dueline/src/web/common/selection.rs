//! Reads which records a path or a form names.

use dueline_domain::{Id, Refusal};

use super::form::Form;

/// Parses an id. Text that is not an id names no record, and so is refused as "not found".
pub fn parse_id(text: &str) -> Result<Id, Refusal> {
    text.parse().map_err(|_| Refusal::not_found("such item"))
}

/// Returns the ids of the rows whose boxes are ticked. It refuses a form in which none is.
pub fn selected_ids(form: &Form) -> Result<Vec<Id>, Refusal> {
    let ids: Vec<Id> = form.all("id").map(parse_id).collect::<Result<_, _>>()?;
    if ids.is_empty() {
        return Err(Refusal::invalid("", "select at least one first"));
    }
    Ok(ids)
}
