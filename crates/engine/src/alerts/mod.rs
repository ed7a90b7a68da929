//! Raises and clears alerts, in the transaction that finds their cause.
//!
//! An alert's item also gives its people access to the thing that it is about, so that they can
//! look into it: see [`Context::require_or_alerted`].

mod reroute;

use dueline_domain::{
    Id,
    alert::{Alert, Cause, Route, Topic},
    office::Role,
    worklist::{Details, Item, ItemOrigin},
};
use dueline_store::{
    alerts, outbox,
    worklist::items::{self, Lock},
};

use crate::{Context, Result, runtime::Wake};

impl Context<'_> {
    /// Opens an item and sends a mail, unless the alert's cause is already active.
    pub(crate) fn raise(&mut self, alert: &Alert) -> Result<()> {
        let is_new = alerts::add(&mut self.tx, self.org, &alert.cause, self.now)?;
        if !is_new {
            return Ok(());
        }

        let usual = self.organisation_entity()?;
        let route = match alert.route(self.office, &usual) {
            Some(route) => route,
            None => Route::to_admins_of(alert.entity.as_ref().unwrap_or(&usual)),
        };
        let item = self.open_alert_item(alert, route)?;

        let body = format!("{}\n\n{}\n", alert.text, self.pointer_to_item(item));
        self.mail(&self.office.alerts.mail_to, &alert.title, &body)
    }

    /// Returns a link to an item for a mail, or its id in words if the server has no public URL.
    fn pointer_to_item(&self, id: Id) -> String {
        if let Some(base) = &self.node.config.public_url
            && let Ok(link) = base.join(&format!("items/{id}"))
        {
            return link.into();
        }
        format!("It is item {id}.")
    }

    /// Creates the item for an alert, and records it as the item of the alert's cause.
    fn open_alert_item(&mut self, alert: &Alert, route: Route) -> Result<Id> {
        let id = items::reserve_ids(&mut self.tx, 1)?[0];
        let details = Details {
            team: route.team,
            ..alert.details(id, self.office, self.now)
        };
        let mut item = Item::new(id, route.entity, details, self.office, self.now)?;
        item.depth = self.depth;
        item.for_admins = route.for_admins;
        if let Some(assignee) = &route.assignee {
            item.name_assignee("assignee", assignee, self.office)?;
        }
        item.recompute(self.office, self.now);
        alerts::set_item(&mut self.tx, self.org, &alert.cause, id)?;

        // History shows the item as Dueline's own, whoever's call found the cause.
        let caller = std::mem::take(&mut self.actor);
        self.add(&[&item], &ItemOrigin::default())?;
        self.actor = caller;
        Ok(id)
    }

    /// Lets these causes raise an alert again. Their items stay until someone has looked at them.
    pub(crate) fn clear(&mut self, causes: impl IntoIterator<Item = Cause>) -> Result<()> {
        alerts::remove(&mut self.tx, self.org, causes)
    }

    /// Clears a cause that has been dealt with, and cancels its item unless someone has taken that.
    pub(crate) fn retract(&mut self, cause: Cause, reason: &str) -> Result<()> {
        let open = alerts::with_open_items(&mut self.tx, self.org)?;
        let own = open.into_iter().filter(|(other, _)| *other == cause);
        let ids = own.map(|(_, item)| item);

        for item in items::live(&mut self.tx, self.org, ids, Lock::None)? {
            if let Some(item) = reroute::lock_if_untouched(self, &item)? {
                self.cancel_item(item, None, Some(reason))?;
            }
        }
        self.clear([cause])
    }

    /// Puts a mail in the outbox. Does nothing if the server has no way to send mail.
    pub(crate) fn mail(&mut self, to: &[String], subject: &str, body: &str) -> Result<()> {
        if self.node.config.mail.is_none() {
            return Ok(());
        }
        self.wakes.insert(Wake::Mailer);
        let subject = format!("[{}] {subject}", self.office.organisation.key);
        outbox::add(&mut self.tx, to, &subject, body, self.now)
    }

    /// Admits these roles, and also whoever may do an unfinished item about the thing that `topic`
    /// and `id` name. Callers can't give themselves access, because only Dueline makes such items.
    pub(crate) fn require_or_alerted(
        &mut self,
        roles: &[Role],
        topic: Topic,
        id: &str,
    ) -> Result<()> {
        let Err(refusal) = self.require(roles) else {
            return Ok(());
        };
        if self.is_alerted(topic, id)? {
            Ok(())
        } else {
            Err(refusal.into())
        }
    }

    /// Returns whether the caller, in person, may do an unfinished item about the thing.
    pub(crate) fn is_alerted(&mut self, topic: Topic, id: &str) -> Result<bool> {
        let items =
            items::unfinished_with_subject_id(&mut self.tx, self.org, &topic.to_string(), id)?;
        let is_theirs = |item: &Item| item.admits(self.key, self.office).is_ok();
        Ok(self.actor.via.is_none() && items.iter().any(is_theirs))
    }
}

/// Raises and clears the alerts whose causes are in the settings, and reroutes the alerts that no
/// longer reach anyone.
pub(crate) fn review_settings(cx: &mut Context) -> Result<()> {
    let calendar_alerts: Vec<_> = Alert::of_calendars(cx.office, cx.now).collect();

    let mut resolved = Vec::new();
    for key in cx.office.calendars.keys() {
        let cause = Cause::HolidaysEnd(key.clone());
        if !calendar_alerts.iter().any(|alert| alert.cause == cause) {
            resolved.push(cause);
        }
    }
    for &currency in cx.office.organisation.rates.keys() {
        resolved.push(Cause::NoRate(currency));
    }
    cx.clear(resolved)?;

    for alert in &calendar_alerts {
        cx.raise(alert)?;
    }
    reroute::reroute_all(cx)
}
