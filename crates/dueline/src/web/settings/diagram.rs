//! Draws the steps that can follow an action, as a tree of boxes with an arrow for each outcome.

use std::collections::BTreeSet;

use dueline_domain::{
    Key,
    case::Outcome,
    office::{Action, Address, Collection},
};
use maud::{Markup, html};

use super::path;
use crate::web::common::ui::Ui;

/// How many steps deep the diagram goes. A step's own page shows what follows that.
const MAX_DEPTH: usize = 12;

/// Renders the card, or nothing if the action has no outcomes.
pub(super) fn card(ui: &Ui, key: &Key) -> Markup {
    let action = ui.office.actions.get(key);
    if action.is_none_or(|action| action.outcomes.is_empty()) {
        return html! {};
    }

    let mut diagram = Diagram {
        ui,
        drawn: BTreeSet::new(),
    };
    html! {
        section.card {
            h2 { "Steps" }
            div.diagram.scrolls tabindex="0" role="group" aria-label="The steps" {
                (diagram.step(key, 0))
            }
            p.muted { "A bold outcome is the usual one." }
        }
    }
}

struct Diagram<'a> {
    ui: &'a Ui<'a>,
    /// The steps whose outcomes have been drawn. A loop leads back to one of these.
    drawn: BTreeSet<&'a Key>,
}

impl<'a> Diagram<'a> {
    fn step(&mut self, key: &'a Key, depth: usize) -> Markup {
        let action = &self.ui.office.actions[key];
        let name = self.ui.office.name_of(Collection::Actions, key);
        let address = path(&Address::keyed(Collection::Actions, key.clone()));

        if depth == MAX_DEPTH || !self.drawn.insert(key) {
            return html! { a.step.again href=(address) { "Go to " bdi { (name) } } };
        }
        html! {
            a.step href=(address) {
                bdi { (name) }
                @if !action.signatures.is_empty() { " " span.tag { "Signed" } }
            }
            @if !action.outcomes.is_empty() {
                ul {
                    @for (key, outcome) in &action.outcomes {
                        (self.outcome(action, key, outcome, depth))
                    }
                }
            }
        }
    }

    fn outcome(
        &mut self,
        action: &Action,
        key: &Key,
        outcome: &'a Outcome,
        depth: usize,
    ) -> Markup {
        let is_usual = action
            .usual_outcome()
            .is_some_and(|usual| std::ptr::eq(usual, outcome));
        html! {
            li {
                span.arrow.usual[is_usual] { bdi { (outcome.name.as_deref().unwrap_or(key)) } " → " }
                @if let Some(next) = &outcome.next {
                    (self.step(next, depth + 1))
                } @else if outcome.no_signature {
                    span.muted { "Ends unsigned" }
                } @else {
                    span.muted { "Ends" }
                }
            }
        }
    }
}
