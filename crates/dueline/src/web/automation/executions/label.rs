//! How an execution is named in lists, trees and headings.

use dueline_domain::dispatch::Execution;
use maud::{Markup, html};

/// Names an execution by its step transaction, or else by its id, and adds its source.
pub fn label(execution: &Execution) -> Markup {
    html! {
        bdi {
            @match &execution.step_transaction {
                Some(step_transaction) => (step_transaction),
                None => { "Execution " (execution.id) }
            }
        }
        @if let Some(source) = &execution.source {
            " for "
            bdi { (source.r#type) " " (source.id) }
        }
    }
}
