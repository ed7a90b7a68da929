//! A person's own notifications, and their choice of what they are told of. Nobody else can read
//! either.

use std::collections::HashMap;

use dueline_domain::{
    Id, Key,
    notification::{Notification, Preferences},
};
use dueline_store::{access::accounts, notifications::Inbox, worklist::items};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Context, Page, Paging, Permission, Result};

/// Unread notifications are counted up to this number.
pub const UNREAD_COUNTED: usize = 1_000;

/// The filter of the list of notifications.
#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct NotificationFilter {
    /// If true, only those that haven't been marked as read.
    pub unread: Option<bool>,
}

/// A request to mark notifications as read. Without a field, it marks all.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MarkRead {
    /// The oldest notification to mark.
    pub from: Option<Id>,
    /// The latest notification to mark. Give the latest that you have seen, so that newer ones
    /// stay unread.
    pub until: Option<Id>,
}

fn inbox<'a>(cx: &Context<'a>) -> Inbox<'a> {
    Inbox {
        user: cx.key,
        entities: cx.entities,
    }
}

/// Lists the caller's notifications, the latest first.
pub fn list(
    cx: &mut Context,
    filter: NotificationFilter,
    paging: &Paging,
) -> Result<Page<Notification>> {
    cx.require_in_person()?;

    let before = paging.cursor()?.unwrap_or(Id::AFTER_LAST);
    let only_unread = filter.unread == Some(true);
    let rows = inbox(cx).list(&mut cx.tx, only_unread, before, paging.rows()?)?;

    let mut page = paging.page(rows, |notification| notification.id)?;
    describe_items(cx, cx.key, &mut page.data)?;
    Ok(page)
}

/// Adds to a person's notifications what they show of their items.
pub(super) fn describe_items(
    cx: &mut Context,
    user: &Key,
    notifications: &mut [Notification],
) -> Result<()> {
    let ids = notifications
        .iter()
        .filter_map(|notification| notification.item)
        .collect();
    let items = items::get_all(&mut cx.tx, cx.org, &ids)?;
    let items: HashMap<_, _> = items.iter().map(|item| (item.id, item)).collect();

    for notification in notifications {
        let Some(id) = notification.item else {
            continue;
        };
        if let Some(item) = items.get(&id) {
            notification.describe(item, user);
        } else {
            notification.text = "The item has been deleted.".to_owned();
            notification.settled = true;
        }
    }
    Ok(())
}

/// Returns how many of the caller's notifications are unread, up to [`UNREAD_COUNTED`].
pub fn count_unread(cx: &mut Context) -> Result<usize> {
    cx.require_in_person()?;
    inbox(cx).count_unread(&mut cx.tx, UNREAD_COUNTED)
}

pub fn mark_read(cx: &mut Context, request: MarkRead) -> Result<()> {
    cx.require(Permission::BeNotified.roles())?;

    let first = request.from.unwrap_or(Id::BEFORE_FIRST);
    let last = request.until.unwrap_or(Id::AFTER_LAST);
    inbox(cx).mark_read(&mut cx.tx, first, last)
}

pub fn preferences(cx: &mut Context) -> Result<Preferences> {
    cx.require_in_person()?;
    accounts::preferences(&mut cx.tx, cx.key)
}

pub fn set_preferences(cx: &mut Context, preferences: Preferences) -> Result<Preferences> {
    cx.require(Permission::BeNotified.roles())?;
    accounts::set_preferences(&mut cx.tx, cx.key, &preferences)?;
    Ok(preferences)
}

/// Returns whether this server can send mail.
pub fn is_mail_available(cx: &Context) -> bool {
    cx.node.config.mail.is_some()
}
