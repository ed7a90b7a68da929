//! The form on an item's page with which a person cancels an item that they entered.

use dueline_engine::worklist::ItemView;
use maud::{Markup, html};

use crate::web::common::{
    stale,
    ui::{Ui, action_button},
};

pub fn section(ui: &Ui, item: &ItemView) -> Markup {
    let question = format!("Cancel {}? This can't be undone.", item.title);
    let form = html! {
        (stale::version_fields(ui, item))
        (ui.field_of(&["cancel"], "reason", "Why (optional)").input())
        (action_button("cancel", "Cancel the item", Some(&question)))
    };
    html! {
        details.card #cancel open[ui.was_sent_by(&["cancel"])] {
            summary { "Cancel your entry" }
            (ui.post("fields", form))
        }
    }
}
