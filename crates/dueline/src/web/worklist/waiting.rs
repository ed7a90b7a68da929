//! Waiting in the pages: the cards on an item's page that begin and end a wait, and the section
//! Waiting on My work.

use dueline_domain::{
    Id, Refusal,
    worklist::{Filter, Wait, WaitOutlook},
};
use dueline_engine::{
    Context, Page, Paging, Result,
    worklist::{self, ItemView, WaitingView},
};
use maud::{Markup, html};

use super::saved_filters;
use crate::web::common::{form::Form, stale, ui::Ui};

/// How many waiting items My work shows before it links to the rest.
const ROWS_ON_MY_WORK: usize = 10;

/// Renders the card of a waiting item, or else the form that lets it wait, if the viewer may.
pub fn section(cx: &mut Context, ui: &Ui, item: &ItemView) -> Result<Markup> {
    if let Some(waiting) = &item.waiting {
        let may_resume = worklist::may_resume(cx, item.id)?;
        return Ok(waiting_card(ui, item, waiting, may_resume));
    }
    match worklist::wait_outlook(cx, item.id)? {
        Some(outlook) => Ok(wait_form(ui, item, outlook)),
        None => Ok(html! {}),
    }
}

fn waiting_card(ui: &Ui, item: &ItemView, waiting: &WaitingView, may_resume: bool) -> Markup {
    let resume_button = html! {
        (stale::version_fields(ui, item))
        button.primary name="do" value="resume" data-key="w" { "Resume " kbd { "w" } }
    };
    html! {
        section.card.work #waiting {
            h2 { "Waiting for" }
            p.text dir="auto" { (waiting.reason) }
            p {
                "It has waited since " (ui.time_in_sentence(waiting.since))
                ", and comes back by itself " (ui.time_in_sentence(waiting.until)) ". "
                @if waiting.stops_clock {
                    "Its clock is stopped, and its deadline will move by the working time waited."
                } @else if item.due_at.is_some() {
                    "Its clock runs on."
                }
            }
            @if may_resume { (ui.post("buttons", resume_button)) }
        }
    }
}

fn wait_form(ui: &Ui, item: &ItemView, outlook: WaitOutlook) -> Markup {
    let field = |name, label| ui.field_of(&["wait"], name, label);
    let form = html! {
        (stale::version_fields(ui, item))
        div.fields {
            (field("reason", "Waiting for").shortcut("w").required().input())
        }
        div.fields {
            (field("until", "Until (optional)").input_type("date").input())
            (field("until_time", "At (empty for the opening)").input_type("time").input())
        }
        p.muted { (outlook_in_words(ui, item, outlook)) }
        div.buttons {
            button name="do" value="wait" { "Let it wait" }
        }
    };
    html! {
        details.card #wait open[ui.was_sent_by(&["wait"])] {
            summary { "Wait for an answer" }
            (ui.post("stack", form))
        }
    }
}

/// Says beforehand what a wait does to the deadline, and when the item will come back.
pub fn outlook_in_words(ui: &Ui, item: &ItemView, outlook: WaitOutlook) -> String {
    let mut sentences = Vec::new();
    if outlook.stops_clock {
        sentences
            .push("The clock stops: the deadline moves by the working time waited.".to_owned());
    } else if item.due_at.is_some() {
        sentences.push("The clock runs on, so the deadline stays.".to_owned());
    }

    if let Some(latest) = outlook.latest_return {
        let latest = ui.time_in_sentence(latest);
        sentences.push(format!("The item comes back {latest} at the latest."));
    }
    let default_applies = outlook
        .latest_return
        .is_none_or(|latest| outlook.default_until < latest);
    if default_applies {
        let until = ui.time_in_sentence(outlook.default_until);
        sentences.push(format!("Without a date, it comes back {until}."));
    }
    sentences.join(" ")
}

/// Lets an item wait as its form asks, and returns the address to go on to.
pub fn begin(cx: &mut Context, id: Id, form: &Form) -> Result<String> {
    let wait = read_wait(cx, form)?;
    let item = worklist::wait(cx, id, &wait)?;

    if item.assignee.as_ref() == Some(cx.key) {
        Ok("/work?notice=waiting".to_owned())
    } else {
        Ok(format!("/items/{id}?notice=set-waiting"))
    }
}

fn read_wait(cx: &Context, form: &Form) -> Result<Wait, Refusal> {
    Ok(Wait {
        reason: form.require("reason")?,
        until: form.moment("until", "until_time", cx.home_zone())?,
    })
}

/// Renders the viewer's waiting items that match the filter of their list.
pub fn list_section(cx: &mut Context, ui: &Ui, filter: &Filter) -> Result<Markup> {
    let only_waiting = Filter {
        waiting: Some(true),
        ..filter.clone()
    };
    let items = worklist::worklist(cx, &only_waiting, &Paging::first(ROWS_ON_MY_WORK))?;
    let address_of_all = saved_filters::as_query(&only_waiting).at("/work");

    Ok(html! {
        div #waiting data-live {
            @if !items.data.is_empty() {
                h2.major { "Waiting" }
                (table(ui, &items))
                @if items.next.is_some() {
                    p.pager { a href=(address_of_all) { "All your waiting items" } }
                }
            }
        }
    })
}

fn table(ui: &Ui, items: &Page<ItemView>) -> Markup {
    html! {
        table.items {
            thead {
                tr {
                    th { "Item" }
                    th { "Waiting for" }
                    th.wide { "Since" }
                    th { "Comes back" }
                }
            }
            tbody {
                @for item in &items.data {
                    @if let Some(waiting) = &item.waiting { (row(ui, item, waiting)) }
                }
            }
        }
    }
}

fn row(ui: &Ui, item: &ItemView, waiting: &WaitingView) -> Markup {
    html! {
        tr {
            td.title {
                a href={ "/items/" (item.id) } data-row dir="auto" { (item.title) }
                @if let Some(reference) = &item.reference { " " bdi.muted { (reference) } }
            }
            td.reason { bdi { (waiting.reason) } }
            td.wide { (ui.relative(waiting.since)) }
            td { (ui.exact(waiting.until)) }
        }
    }
}
