//! The page Notifications: what the person has been told, and their choice of what they are told of.

use axum::response::Response;
use dueline_domain::{
    Id,
    notification::{Notification, Preferences, Topic},
    office::Role,
};
use dueline_engine::{
    Context, Page, Permission, Result,
    notifications::{self, MarkRead, NotificationFilter},
};
use maud::{Markup, html};
use strum::VariantArray;

use crate::web::common::{
    form::Form,
    item_table::pager,
    refusals::unknown_action,
    request::PageRequest,
    ui::{Ui, empty},
};

const ROWS: usize = 50;

pub async fn show(request: PageRequest) -> Response {
    request.show(page).await
}

pub async fn act(request: PageRequest) -> Response {
    let sent = request.sent.clone();
    let work = move |cx: &mut Context, form: &Form| {
        if let Some(until) = form.get("read_until")? {
            mark_read(cx, None, until)?;
            return Ok(sent.here());
        }
        if let Some(id) = form.get("read")? {
            mark_read(cx, Some(id), id)?;
            return Ok(sent.here());
        }
        if form.text("do") != Some("choose") {
            return Err(unknown_action().into());
        }
        save_choice(cx, form)?;
        Ok(sent.here_with("saved"))
    };
    request.act(work, page).await
}

fn mark_read(cx: &mut Context, from: Option<Id>, until: Id) -> Result<()> {
    let until = Some(until);
    notifications::mark_read(cx, MarkRead { from, until })
}

/// Saves the ticked topics. Those that the form doesn't offer this person stay as they are.
fn save_choice(cx: &mut Context, form: &Form) -> Result<()> {
    let mut preferences = notifications::preferences(cx)?;
    for &topic in Topic::VARIANTS {
        if topic.concerns(cx.user) {
            preferences.set(topic, form.text(&topic.to_string()).is_some());
        }
    }
    preferences.by_mail = form.text("by_mail").is_some();

    notifications::set_preferences(cx, preferences)?;
    Ok(())
}

fn page(cx: &mut Context, ui: &Ui) -> Result<Markup> {
    let listed = notifications::list(cx, NotificationFilter::default(), &ui.paging(ROWS))?;
    let preferences = notifications::preferences(cx)?;

    let content = html! {
        div.heading { h1 { "Notifications" } }
        @if cx.may(Permission::BeNotified) { (choice_form(cx, ui, preferences)) }
        div #notifications data-live {
            @if listed.data.is_empty() {
                (empty("You have no notifications.", "They appear here, and are kept for 30 days."))
            } @else {
                (ui.post("", table(ui, &listed)))
            }
        }
    };
    Ok(ui.page("Notifications", content))
}

fn table(ui: &Ui, listed: &Page<Notification>) -> Markup {
    html! {
        table.items {
            thead {
                tr {
                    th { "What" }
                    th { "About" }
                    th.due { "Due" }
                    th.wide { "When" }
                    td.number {
                        @if ui.unread > 0 {
                            button name="read_until" value=(listed.data[0].id) { "Mark all as read" }
                        }
                    }
                }
            }
            tbody {
                @for notification in &listed.data { (row(ui, notification)) }
            }
        }
        (pager(ui, listed.next.as_deref()))
    }
}

fn row(ui: &Ui, notification: &Notification) -> Markup {
    html! {
        tr #{ "notification-" (notification.id) } .unread[!notification.read] {
            td {
                (notification.topic.heading())
                @if let Some(colleague) = &notification.absent_colleague {
                    br; small.muted { "As the substitute of " bdi { (ui.person(colleague)) } }
                }
                @if let Some(by) = &notification.by {
                    br; small.muted { "From " bdi { (ui.person(by)) } }
                }
            }
            td.title {
                a href=(notification.page()) data-row dir="auto" { (notification.text) }
                @if notification.settled { " " span.tag.good { "Settled" } }
            }
            td.due {
                @if let Some(due_at) = notification.due_at.filter(|_| !notification.settled) {
                    (ui.relative(due_at))
                }
            }
            td.wide { (ui.exact(notification.at)) }
            td.number {
                @if !notification.read {
                    button.quiet name="read" value=(notification.id) { "Mark as read" }
                }
            }
        }
    }
}

fn choice_form(cx: &Context, ui: &Ui, preferences: Preferences) -> Markup {
    let mail_help = mail_help(cx, ui);
    let form = html! {
        @for &topic in Topic::VARIANTS {
            @if topic.concerns(ui.user) {
                @let name = topic.to_string();
                (ui.field(&name, topic.heading()).help(explanation(ui, topic)).checkbox(preferences.wants(topic)))
            }
        }
        (ui.field("by_mail", "Also by mail").help(Some(&mail_help)).checkbox(preferences.by_mail))
        div.buttons { button.primary name="do" value="choose" { "Save" } }
    };
    html! {
        details.card {
            summary { "Choose what you are told of" }
            (ui.post("stack", form))
        }
    }
}

fn explanation(ui: &Ui, topic: Topic) -> Option<&'static str> {
    match topic {
        Topic::Summary => Some("How the day stands, when your working day begins."),
        Topic::Stranded if ui.is(&[Role::Lead]) => Some("Work that the Board lists as such."),
        Topic::Stranded => Some("When a lead asks for a change of the settings."),
        Topic::Late => Some("Work that the forecast says will be late, before it is due."),
        Topic::Signature | Topic::Returned | Topic::Rejected | Topic::Handed | Topic::WaitEnded => {
            None
        }
    }
}

fn mail_help(cx: &Context, ui: &Ui) -> String {
    match &ui.user.email {
        _ if !notifications::is_mail_available(cx) => "This server sends no mail.".to_owned(),
        None => "You have no mail address here yet. An admin can add it.".to_owned(),
        Some(address) => format!(
            "What you haven't read is gathered, and sent to {address} in your working hours."
        ),
    }
}
