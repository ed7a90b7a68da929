//! Lets the maker of a change that waits for a second admin see why it was returned, and withdraw it.

use axum::response::Response;
use dueline_domain::{office::Role, release::Release};
use dueline_engine::{
    Context,
    office::ReturnedChange,
    release,
    worklist::{self, Cancel},
};
use maud::{Markup, html};

use super::list;
use crate::web::common::{
    form::{Form, kept_field},
    request::PageRequest,
    ui::{Ui, action_button},
};

pub(in crate::web) async fn withdraw(request: PageRequest) -> Response {
    let work = |cx: &mut Context, form: &Form| {
        cx.require(&[Role::Admin])?;
        let release = release::get(cx, form.require("release")?)?;

        let Some(item) = release.item.filter(|_| release.of_settings) else {
            return Ok("/settings?notice=change-ended".to_owned());
        };
        let reason = Some("Withdrawn".to_owned());
        worklist::cancel(cx, item, &Cancel { reason })?;
        Ok("/settings?notice=change-withdrawn".to_owned())
    };
    request.act(work, list::pending_changes_page).await
}

/// Renders the button that withdraws a change, if the viewer has made that.
pub(super) fn withdraw_button(ui: &Ui, release: &Release) -> Markup {
    let question = format!("Withdraw \"{}\"?", release.title);
    html! {
        @if release.maker == *ui.key {
            form method="post" action="/settings" {
                (ui.token())
                (kept_field("release", release.id))
                (action_button("withdraw", "Withdraw", Some(&question)))
            }
        }
    }
}

pub(super) fn returned_card(ui: &Ui, returned: &ReturnedChange) -> Markup {
    html! {
        section.card.warning #returned {
            h2 { "Your change was returned" }
            @if let Some(reason) = &returned.release.reason {
                blockquote.text dir="auto" { (reason) }
            }
            p {
                @if returned.record.is_some() {
                    "The form has what you proposed. Correct it and save it, or withdraw the change."
                } @else {
                    "You proposed to remove this record."
                }
            }
            (withdraw_button(ui, &returned.release))
        }
    }
}
