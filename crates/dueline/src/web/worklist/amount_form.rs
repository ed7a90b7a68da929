//! The fields in which a person changes an item's amount, and a lead's form for doing only that.

use dueline_engine::{
    Context,
    worklist::{self, ItemView},
};
use maud::{Markup, html};

use crate::web::common::{
    amount, stale,
    ui::{Ui, number},
};

/// Renders the form with which a lead sets the amount that the signatures go by. It renders nothing
/// if the viewer may not do that.
pub fn section(cx: &Context, ui: &Ui, item: &ItemView) -> Markup {
    if !worklist::may_set_amount(cx, item) {
        return html! {};
    }

    let form = html! {
        p.muted {
            "The signatures will go by the amount that you set, even if the work had a higher one. "
            "You can't sign it then, and if you complete it yourself, the higher amount counts "
            "again."
        }
        (stale::version_fields(ui, item))
        (fields(ui, item, "Correct amount", &["set-amount"]))
        div.buttons {
            button name="do" value="set-amount" { "Set the amount" }
        }
    };
    html! {
        details.card #amount open[ui.was_sent_by(&["set-amount"])] {
            summary { "Correct the amount, as a lead" }
            (ui.post("stack", form))
        }
    }
}

/// Renders the fields for an amount and its currency.
///
/// They start empty, so that a form sends only what the person changed. `actions` are those of
/// their form's buttons, because a lead's page may have two such forms.
pub fn fields(ui: &Ui, item: &ItemView, amount_label: &str, actions: &[&str]) -> Markup {
    let field = |name, label| ui.field_of(actions, name, label);
    let amount = item.amount.map(number);
    let currency = item.currency.map(|currency| currency.to_string());

    html! {
        div.fields {
            (field("amount", amount_label).placeholder(amount.as_deref()).input())
            (field("currency", "Currency").placeholder(currency.as_deref()).input())
        }
        @if ui.was_sent_by(actions) { (amount::question(ui)) }
    }
}
