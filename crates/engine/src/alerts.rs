//! Raising an alert, in the transaction that finds its cause.

use dueline_domain::{
    alert::{Alert, Cause, Topic},
    office::Role,
    worklist::{Change, Event, Item},
};
use dueline_store::{alerts, history::Actor, outbox, worklist::items};

use crate::{Context, Result, background::Wake};

impl Context<'_> {
    /// Opens an item and posts a mail, unless the cause already has.
    pub(crate) fn raise(&mut self, alert: &Alert) -> Result<()> {
        if !alerts::add(&mut self.tx, self.org, &alert.cause, self.now)? {
            return Ok(());
        }
        let (id, entity) = (
            items::draw_ids(&mut self.tx, 1)?[0],
            alert.entity.clone().map_or_else(|| self.organisation_entity(), Ok)?,
        );
        let mut item = Item::new(id, entity, alert.details(id, self.office, self.now), self.office, self.now)?;
        item.depth = self.depth;
        alerts::set_item(&mut self.tx, self.org, &alert.cause, id)?;
        // It is Dueline that raises it, whoever's call met the cause.
        let actor = std::mem::take::<Actor>(&mut self.actor);
        self.add(&[&item], &Change::new(Event::Created))?;
        self.actor = actor;
        let link = self.node.config.public_url.as_ref().and_then(|url| url.join(&format!("/items/{id}")).ok());
        let link = link.map_or_else(|| format!("It is item {id}."), String::from);
        self.mail(&self.office.alerts.mail_to, &alert.title, &format!("{}\n\n{link}\n", alert.text))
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
        outbox::add(&mut self.tx, to, &format!("[{}] {subject}", self.office.organisation.key), body, self.now)
    }

    /// Admits these roles, and also whoever may do an unfinished item about the thing. Only Dueline makes those.
    pub(crate) fn require_or_alerted(&mut self, roles: &[Role], topic: Topic, id: &str) -> Result<()> {
        let Err(refusal) = self.require(roles) else { return Ok(()) };
        let items = items::about(&mut self.tx, self.org, &topic.to_string(), id)?;
        let is_theirs = |item: &Item| item.admits(self.key, self.office).is_ok();
        if self.actor.via.is_none() && items.iter().any(is_theirs) { Ok(()) } else { Err(refusal.into()) }
    }
}

/// Raises and clears the alerts whose causes lie in the settings.
pub(crate) fn review_settings(cx: &mut Context) -> Result<()> {
    let (office, ending) = (cx.office, Vec::from_iter(Alert::of_calendars(cx.office, cx.now)));
    let calendars = office.calendars.keys().cloned().map(Cause::HolidaysEnd);
    let rated = office.organisation.rates.keys().copied().map(Cause::NoRate);
    cx.clear(calendars.filter(|cause| ending.iter().all(|alert| alert.cause != *cause)).chain(rated))?;
    ending.iter().try_for_each(|alert| cx.raise(alert))
}
