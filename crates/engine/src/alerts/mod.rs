//! Raising an alert, in the transaction that finds its cause.

mod reroute;

use dueline_domain::{
    Id,
    alert::{Alert, Cause, Route, Topic},
    office::Role,
    worklist::{Change, Details, Event, Item},
};
use dueline_store::{alerts, history::Actor, outbox, worklist::items};

use crate::{Context, Result, runtime::Wake};

impl Context<'_> {
    /// Opens an item and posts a mail, unless the cause already has.
    pub(crate) fn raise(&mut self, alert: &Alert) -> Result<()> {
        if !alerts::add(&mut self.tx, self.org, &alert.cause, self.now)? {
            return Ok(());
        }
        let usual = self.organisation_entity()?;
        let waiting = || Route::to_admins_of(alert.entity.as_ref().unwrap_or(&usual));
        let route = alert.route(self.office, &usual).unwrap_or_else(waiting);
        let id = self.open_alert_item(alert, route)?;

        let link = self
            .node
            .config
            .public_url
            .as_ref()
            .and_then(|url| url.join(&format!("/items/{id}")).ok());
        let link = link.map_or_else(|| format!("It is item {id}."), String::from);
        self.mail(
            &self.office.alerts.mail_to,
            &alert.title,
            &format!("{}\n\n{link}\n", alert.text),
        )
    }

    fn open_alert_item(&mut self, alert: &Alert, route: Route) -> Result<Id> {
        let id = items::draw_ids(&mut self.tx, 1)?[0];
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

        // It is Dueline that raises it, whoever's call met the cause.
        let actor = std::mem::take::<Actor>(&mut self.actor);
        self.add(&[&item], &Change::new(Event::Created))?;
        self.actor = actor;
        Ok(id)
    }

    /// Lets these causes raise an alert again. Their items stay until someone has looked at them.
    pub(crate) fn clear(&mut self, causes: impl IntoIterator<Item = Cause>) -> Result<()> {
        alerts::remove(&mut self.tx, self.org, causes)
    }

    /// Does nothing where there is no mail server.
    pub(crate) fn mail(&mut self, to: &[String], subject: &str, body: &str) -> Result<()> {
        if self.node.config.mail.is_none() {
            return Ok(());
        }
        self.wakes.insert(Wake::Mailer);
        outbox::add(
            &mut self.tx,
            to,
            &format!("[{}] {subject}", self.office.organisation.key),
            body,
            self.now,
        )
    }

    /// Admits these roles, and also whoever may do an unfinished item about the thing. Only Dueline makes those.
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
        let items = items::about(&mut self.tx, self.org, &topic.to_string(), id)?;
        let is_theirs = |item: &Item| item.admits(self.key, self.office).is_ok();
        Ok(self.actor.via.is_none() && items.iter().any(is_theirs))
    }
}

/// Raises and clears the alerts whose causes lie in the settings, and passes on those that no longer reach anyone.
pub(crate) fn review_settings(cx: &mut Context) -> Result<()> {
    let (office, ending) = (
        cx.office,
        Vec::from_iter(Alert::of_calendars(cx.office, cx.now)),
    );
    let calendars = office.calendars.keys().cloned().map(Cause::HolidaysEnd);
    let rated = office.organisation.rates.keys().copied().map(Cause::NoRate);
    cx.clear(
        calendars
            .filter(|cause| ending.iter().all(|alert| alert.cause != *cause))
            .chain(rated),
    )?;
    ending.iter().try_for_each(|alert| cx.raise(alert))?;
    reroute::reroute_all(cx)
}
