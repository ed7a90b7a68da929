//! The part of My work that tells a maker which of their work was rejected or cancelled, and why.

use dueline_domain::release::{Release, ReleaseState};
use dueline_engine::{Context, Paging, Result, release};
use maud::{Markup, html};

use crate::web::common::ui::{Ui, money};

/// How many releases are shown at once. The next appear as these are acknowledged.
const SHOWN: usize = 10;

pub fn section(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let failed = release::unacknowledged(cx, &Paging::first(SHOWN))?;
    Ok(html! {
        div #rejections data-live {
            @if !failed.data.is_empty() {
                section.card.warning {
                    h2 { "Not released" }
                    @for release in &failed.data { (entry(ui, release)) }
                    @if failed.next.is_some() {
                        p.muted { "There are more, which appear as you acknowledge these." }
                    }
                }
            }
        }
    })
}

fn entry(ui: &Ui, release: &Release) -> Markup {
    let outcome = if release.state == ReleaseState::Rejected {
        "Rejected"
    } else {
        "Cancelled"
    };
    html! {
        div.rejection #{ "rejection-" (release.id) } {
            div {
                a href={ "/releases/" (release.id) } dir="auto" { (release.title) }
                " " (money(release.amount, release.currency)) " "
                span.tag.alarm { (outcome) }
                @if let Some(at) = release.finished_at {
                    " "
                    span.muted { (ui.exact(at)) }
                }
                // A lead is also told of the work of makers who have left.
                @if release.maker != *ui.key {
                    " "
                    span.muted { "Made by " (ui.person(&release.maker)) ", who has left" }
                }
                @if let Some(reason) = &release.reason {
                    blockquote.text dir="auto" { (reason) }
                }
            }
            (acknowledge_form(ui, release))
        }
    }
}

fn acknowledge_form(ui: &Ui, release: &Release) -> Markup {
    let form = html! {
        input type="hidden" name="release" value=(release.id);
        button name="do" value="acknowledge" aria-label={ "Acknowledge " (release.title) } {
            "Acknowledge"
        }
    };
    ui.post("inline", form)
}
