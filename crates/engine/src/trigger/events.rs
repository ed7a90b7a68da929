//! Notes events for the triggers and the feed, each as a [`TriggerEvent`].
//!
//! The use cases call these methods. The frequent events are described only if the office watches
//! their type, so an office with neither triggers nor a feed pays nothing for them.

use dueline_domain::{
    Id, Key,
    alert::{Alert, Topic},
    dispatch::{Execution, ExecutionFilter, Group, Source},
    job::Run,
    queue::Request,
    release::{Release, ReleaseState},
    trigger::{TriggerEvent, TriggerEventType},
    worklist::{Details, Item, Phase, Urgency, kinds},
};
use dueline_store::dispatch::executions;
use serde_json::json;

use crate::{Context, Result};

impl Context<'_> {
    /// Notes the events in a change of an item. `old` is `None` for a new item.
    pub(crate) fn item_changed(&mut self, old: Option<&Item>, item: &Item) {
        // Triggers are not told of the items by which admins approve changes of the settings.
        let is_about_settings = item.for_admins && item.release.is_some();
        if is_about_settings {
            return;
        }

        // Whoever finishes an item begins a chain of their own, so the item's depth doesn't count.
        let depth = if item.phase().is_finished() {
            self.depth
        } else {
            item.depth
        };
        for event_type in item_event_types(old, item) {
            if !self.office.watches(event_type) {
                continue;
            }
            self.trigger_events.push(TriggerEvent {
                occasion: event_type,
                entity: item.entity.clone(),
                source: Source::of_item(item.id),
                page: (Topic::DuelineItem, item.id.to_string()),
                details: item.details.clone(),
                outcome: item
                    .finish
                    .as_ref()
                    .and_then(|finish| finish.outcome.clone()),
                depth,
                data: json!(self.brief(item.clone())),
            });
        }
    }

    /// Notes that a release has been released, returned or rejected. `details` are those of its
    /// last item.
    pub(crate) fn release_moved(&mut self, release: &Release, details: &Details) {
        let event_type = match release.state {
            ReleaseState::Released => TriggerEventType::ReleaseReleased,
            ReleaseState::Returned => TriggerEventType::ReleaseReturned,
            ReleaseState::Rejected => TriggerEventType::ReleaseRejected,
            _ => return,
        };
        if release.of_settings || !self.office.watches(event_type) {
            return;
        }

        let mut data = json!(release);
        data["reference"] = json!(details.reference);
        data["contract"] = json!(details.contract);
        data["customer"] = json!(details.customer);
        data["fields"] = json!(details.fields);

        self.trigger_events.push(TriggerEvent {
            occasion: event_type,
            entity: release.entity.clone(),
            source: Source::of_release(release.id),
            page: (Topic::DuelineRelease, release.id.to_string()),
            details: Details {
                kind: release.kind.clone(),
                description: release.reason.clone(),
                ..details.clone()
            },
            outcome: release.outcome.clone(),
            depth: self.depth,
            data,
        });
    }

    /// Notes that a run has failed. `alert` supplies the title and the text.
    pub(crate) fn job_failed(&mut self, entity: &Key, run: &Run, alert: &Alert) {
        self.trigger_events.push(TriggerEvent {
            occasion: TriggerEventType::JobFailed,
            entity: entity.clone(),
            source: Source::of_record("job-run", run.id),
            page: (Topic::DuelineJob, run.job.to_string()),
            details: self.details_from_alert(alert),
            outcome: None,
            depth: 0,
            data: json!(run),
        });
    }

    /// Notes that a request has died. `alert` supplies the title and the text.
    pub(crate) fn request_died(&mut self, queue: &Key, request: &Request, alert: &Alert) {
        let mut data = json!(request);
        data["queue"] = json!(queue);

        self.trigger_events.push(TriggerEvent {
            occasion: TriggerEventType::RequestDied,
            entity: request.entity.clone(),
            source: Source::of_record("request", request.id),
            page: (Topic::DuelineQueue, queue.to_string()),
            details: self.details_from_alert(alert),
            outcome: None,
            depth: request.depth,
            data,
        });
    }

    /// Notes that an event group has finished, or has failed with the execution in `failure`.
    /// Returns whether a trigger will put an item about it on some clerk's list.
    pub(crate) fn group_ended(
        &mut self,
        group: &Group,
        failure: Option<(&Execution, &Alert)>,
    ) -> Result<bool> {
        let event_type = match failure {
            Some(_) => TriggerEventType::GroupFailed,
            None => TriggerEventType::GroupFinished,
        };
        if !self.office.watches(event_type) {
            return Ok(false);
        }

        let details = match failure {
            Some((_, alert)) => self.details_from_alert(alert),
            None => {
                let title = format!("The event group {} has finished", group.id);
                Details::new(kinds::GENERATED, title, self.now)
            }
        };
        let mut data = json!(group);
        data["source"] = json!(self.source_of_first_execution(group)?);
        data["failure"] = json!(failure.map(|(execution, _)| execution));

        let event = TriggerEvent {
            occasion: event_type,
            entity: group.entity.clone(),
            source: Source::of_record("event-group", group.id),
            page: (Topic::DuelineGroup, group.id.to_string()),
            details,
            outcome: None,
            depth: group.depth,
            data,
        };
        let reaches_a_clerk = self.makes_item_for_a_clerk(&event);
        self.trigger_events.push(event);
        Ok(reaches_a_clerk)
    }

    fn source_of_first_execution(&mut self, group: &Group) -> Result<Option<Source>> {
        let filter = ExecutionFilter {
            group: Some(group.id),
            ..Default::default()
        };
        let after = Id::BEFORE_FIRST;
        let mut first = executions::list(&mut self.tx, self.org, self.entities, &filter, after, 1)?;
        Ok(first.pop().and_then(|execution| execution.source))
    }

    fn makes_item_for_a_clerk(&self, event: &TriggerEvent) -> bool {
        self.office
            .triggers
            .values()
            .filter(|trigger| trigger.matches(event))
            .filter_map(|trigger| trigger.item.as_ref())
            .any(|template| self.office.has_clerk_for(template, &event.entity))
    }

    fn details_from_alert(&self, alert: &Alert) -> Details {
        Details {
            description: Some(alert.text.clone()),
            ..Details::new(kinds::GENERATED, alert.title.clone(), self.now)
        }
    }
}

/// Returns the types of event that one change of an item amounts to.
fn item_event_types(old: Option<&Item>, item: &Item) -> Vec<TriggerEventType> {
    let mut event_types = Vec::new();
    match old {
        None => event_types.push(TriggerEventType::ItemCreated),
        Some(old) if old.phase() == item.phase() => {}
        Some(old) => match item.phase() {
            Phase::Done => event_types.push(TriggerEventType::ItemCompleted),
            Phase::Cancelled => event_types.push(TriggerEventType::ItemCancelled),
            Phase::Waiting => event_types.push(TriggerEventType::ItemWaiting),
            Phase::Scheduled { .. } | Phase::Open | Phase::Paused | Phase::Held { .. } => {
                if old.phase().is_waiting() {
                    event_types.push(TriggerEventType::ItemResumed);
                }
            }
        },
    }

    let escalated_before = old.map_or(Urgency::Green, |old| old.standing.escalated);
    if item.standing.escalated > escalated_before {
        match item.standing.escalated {
            Urgency::Green => {}
            Urgency::Yellow => event_types.push(TriggerEventType::ItemYellow),
            Urgency::Red => event_types.push(TriggerEventType::ItemRed),
        }
    }
    event_types
}
