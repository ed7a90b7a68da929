//! The card on an item's page that leads to the event groups that the item or its release started.

use dueline_domain::dispatch::Source;
use dueline_engine::{Context, Result, dispatch, worklist::ItemView};
use maud::{Markup, html};

use crate::web::common::ui::{Ui, state};

pub fn section(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    let mut groups = dispatch::groups_triggered_by(cx, Source::of_item(item.id))?;
    if let Some(release) = item.loaded_release() {
        groups.extend(dispatch::groups_triggered_by(
            cx,
            Source::of_release(release.id),
        )?);
    }
    groups.sort_by_key(|group| group.id);

    Ok(html! {
        @if !groups.is_empty() {
            section.card {
                h2 { "What it started" }
                @for group in &groups {
                    p {
                        a href={ "/executions/" (group.id) } { "Event group " (group.id) }
                        " " (state(group.state))
                        " " span.muted { (ui.exact(group.created_at)) }
                    }
                }
            }
        }
    })
}
