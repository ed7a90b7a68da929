//! What triggers are told of each event. Where none waits for it, it costs nothing.

use dueline_domain::{
    Id, Key,
    alert::{Alert, Topic},
    dispatch::{Execution, ExecutionFilter, Group, Source},
    job::Run,
    queue::Request,
    release::{Release, ReleaseState},
    trigger::{Happening, Occasion},
    worklist::{Details, Item, State, Urgency, kinds},
};
use serde_json::json;

use crate::{Context, Result};

impl Context<'_> {
    /// `old` is empty for a new item. Changes of Dueline's own settings are no business of triggers.
    pub(crate) fn item_changed(&mut self, old: Option<&Item>, item: &Item) {
        let changes_settings = item.for_admins && item.release.is_some();
        if self.office.triggers.is_empty() || changes_settings {
            return;
        }
        let (ended, escalated) = (
            old.is_some_and(|old| old.state != item.state),
            item.standing.escalated,
        );
        let escalates = escalated > old.map_or(Urgency::Green, |old| old.standing.escalated);
        let occasions = [
            (Occasion::ItemCreated, old.is_none()),
            (Occasion::ItemCompleted, ended && item.state == State::Done),
            (
                Occasion::ItemCancelled,
                ended && item.state == State::Cancelled,
            ),
            (
                Occasion::ItemYellow,
                escalates && escalated == Urgency::Yellow,
            ),
            (Occasion::ItemRed, escalates && escalated == Urgency::Red),
        ];
        for (occasion, _) in occasions
            .into_iter()
            .filter(|(occasion, holds)| *holds && self.office.awaits(*occasion))
        {
            self.happened.push(Happening {
                occasion,
                entity: item.entity.clone(),
                source: source("item", item.id),
                page: (Topic::DuelineItem, item.id.to_string()),
                details: item.details.clone(),
                // Someone who finishes an item begins a chain of their own.
                depth: if item.finish.is_some() {
                    self.depth
                } else {
                    item.depth
                },
                data: json!(self.brief(item.clone())),
            });
        }
    }

    /// `details` are those of its last item.
    pub(crate) fn release_moved(&mut self, release: &Release, details: &Details) {
        let occasion = match release.state {
            ReleaseState::Released => Occasion::ReleaseReleased,
            ReleaseState::Returned => Occasion::ReleaseReturned,
            ReleaseState::Rejected => Occasion::ReleaseRejected,
            _ => return,
        };
        if self.office.awaits(occasion) && !release.of_settings {
            let mut data = json!(release);
            (data["reference"], data["contract"], data["customer"]) = (
                json!(details.reference),
                json!(details.contract),
                json!(details.customer),
            );
            self.happened.push(Happening {
                occasion,
                entity: release.entity.clone(),
                source: source("release", release.id),
                page: (Topic::DuelineRelease, release.id.to_string()),
                details: Details {
                    kind: release.kind.clone(),
                    description: release.reason.clone(),
                    ..details.clone()
                },
                depth: self.depth,
                data,
            });
        }
    }

    pub(crate) fn job_failed(&mut self, entity: &Key, run: &Run, alert: &Alert) {
        let page = (Topic::DuelineJob, run.job.to_string());
        self.happened.push(Happening {
            occasion: Occasion::JobFailed,
            entity: entity.clone(),
            source: source("job-run", run.id),
            page,
            details: self.told_by(alert),
            depth: 0,
            data: json!(run),
        });
    }

    pub(crate) fn request_died(&mut self, queue: &Key, request: &Request, alert: &Alert) {
        let (mut data, page) = (json!(request), (Topic::DuelineQueue, queue.to_string()));
        data["queue"] = json!(queue);
        self.happened.push(Happening {
            occasion: Occasion::RequestDied,
            entity: request.entity.clone(),
            source: source("request", request.id),
            page,
            details: self.told_by(alert),
            depth: request.depth,
            data,
        });
    }

    /// Returns whether a trigger will put it on someone's list.
    pub(crate) fn group_ended(
        &mut self,
        group: &Group,
        failure: Option<(&Execution, &Alert)>,
    ) -> Result<bool> {
        let occasion = if failure.is_some() {
            Occasion::GroupFailed
        } else {
            Occasion::GroupFinished
        };
        if !self.office.awaits(occasion) {
            return Ok(false);
        }
        let finished = || {
            Details::new(
                kinds::GENERATED,
                format!("The event group {} has finished", group.id),
                self.now,
            )
        };
        let details = failure.map_or_else(finished, |(_, alert)| self.told_by(alert));
        let filter = ExecutionFilter {
            group: Some(group.id),
            ..Default::default()
        };
        let first = dueline_store::dispatch::executions::list(
            &mut self.tx,
            self.org,
            self.entities,
            &filter,
            Id(0),
            1,
        )?
        .pop();
        let mut data = json!(group);
        (data["source"], data["failure"]) = (
            json!(first.and_then(|first| first.source)),
            json!(failure.map(|(execution, _)| execution)),
        );
        let happening = Happening {
            occasion,
            entity: group.entity.clone(),
            source: source("event-group", group.id),
            page: (Topic::DuelineGroup, group.id.to_string()),
            details,
            depth: group.depth,
            data,
        };
        let triggers = self
            .office
            .triggers
            .values()
            .filter(|trigger| trigger.matches(&happening));
        let mut templates = triggers.filter_map(|trigger| trigger.item.as_ref());
        let is_listed =
            templates.any(|template| self.office.has_clerk_for(template, &group.entity));
        self.happened.push(happening);
        Ok(is_listed)
    }

    fn told_by(&self, alert: &Alert) -> Details {
        Details {
            description: Some(alert.text.clone()),
            ..Details::new(kinds::GENERATED, alert.title.clone(), self.now)
        }
    }
}

fn source(r#type: &str, id: Id) -> Source {
    Source {
        r#type: r#type.to_owned(),
        id: id.to_string(),
    }
}
