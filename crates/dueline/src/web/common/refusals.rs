//! Refusals that several pages give, and those that a page shows in place of its result.

use dueline_domain::Refusal;
use dueline_engine::{Error, Result};
use maud::{Markup, html};

use super::{ui::sentence, wording};

/// Refuses a form whose `do` field names none of the page's buttons.
pub fn unknown_action() -> Refusal {
    Refusal::invalid("do", "is not something that this page does")
}

/// Moves a refusal of invalid input to the inner result, so that the page can show it below the
/// form that caused it. Any other error stays in the outer result, and fails the whole page.
pub fn catch_invalid_input<T>(outcome: Result<T>) -> Result<Result<T, Refusal>> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(Error::Refused(refusal)) if refusal.code == "invalid" => Ok(Err(refusal)),
        Err(error) => Err(error),
    }
}

pub fn refusal_alert(refusal: &Refusal) -> Markup {
    let refusal = wording::with_labels(refusal);
    html! {
        p.message.refused role="alert" { (sentence(&refusal.message)) }
    }
}
