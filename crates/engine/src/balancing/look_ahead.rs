//! Tells people what the forecast shows: the leads of the work that will be late, and a signer of
//! the signatures that nobody else is there to give. It also writes the leads' morning summaries.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use dueline_domain::{
    Id, Key,
    balancing::{Attendance, ForecastInput},
    limits::PAGE_ROWS,
    notification::{NewNotification, Topic},
    office::{Collection, Role},
};
use dueline_replay::forecast::Forecast;
use dueline_store::{Access, balancing::tallies};

use super::{forecast::simulate, forecast_input::snapshot, stuck};
use crate::{Context, Engine, Result, notifications};

/// The background forecast reads fewer items than one that is asked for, because it runs all day.
const ITEMS_LOOKED_AT: usize = 10_000;

/// What one forecast has shown.
struct Outlook {
    notifications: Vec<NewNotification>,
    lateness: BTreeMap<Key, Lateness>,
    /// Whether the forecast left out items of low rank.
    truncated: bool,
}

/// How many of an entity's items are late, or will be.
#[derive(Clone, Copy, Default)]
struct Lateness {
    overdue: usize,
    not_yet_due: usize,
}

impl Engine {
    pub(crate) async fn look_ahead(&self, org: Id) -> Result<()> {
        let snapshot = self.as_system(Access::Read, org, |cx: &mut Context| {
            snapshot(cx, ITEMS_LOOKED_AT)
        });
        let outlook = simulate(snapshot, |input| outlook(&input)).await?;

        let find_news = move |cx: &mut Context| {
            let mut noticed = summaries(cx, &outlook)?;
            noticed.extend_from_slice(&outlook.notifications);
            notifications::only_new(cx, noticed)
        };
        let news = self.as_system(Access::Read, org, find_news).await?;
        self.tell(org, &news).await
    }
}

fn outlook(input: &ForecastInput) -> Outlook {
    let late_ids: HashSet<Id> = Forecast::late_ids(input).into_iter().collect();
    let mut late_items: Vec<_> = input
        .items
        .iter()
        .filter(|item| late_ids.contains(&item.id))
        .collect();
    late_items.sort_by_key(|item| item.terms.due_at);

    let mut notifications = only_signers(input);
    let mut lateness: BTreeMap<Key, Lateness> = BTreeMap::new();
    for item in late_items {
        let of_entity = lateness.entry(item.entity.clone()).or_default();
        if item.terms.due_at.is_some_and(|due_at| due_at <= input.now) {
            of_entity.overdue += 1;
            continue;
        }

        // In a large backlog, the leads are told of the items that are due first.
        of_entity.not_yet_due += 1;
        if of_entity.not_yet_due <= PAGE_ROWS {
            for lead in input.office.enabled_in(Role::Lead, &item.entity) {
                notifications.push(NewNotification::once_for_item(lead, Topic::Late, item));
            }
        }
    }

    Outlook {
        notifications,
        lateness,
        truncated: input.truncated,
    }
}

/// Returns a notification for each open signature that exactly one person can give today.
fn only_signers(input: &ForecastInput) -> Vec<NewNotification> {
    let attendance = Attendance::new(&input.office, &input.absences, input.now);

    let mut notifications = Vec::new();
    for item in &input.items {
        if item.phase().is_claimable()
            && let Some(signer) = attendance.only_signer(item)
        {
            notifications.push(NewNotification::once_for_item(
                signer,
                Topic::Signature,
                item,
            ));
        }
    }
    notifications
}

/// Returns today's summary of each entity, for each of its leads who is at work. A lead gets the
/// first of each day, because the later ones have the same cause.
fn summaries(cx: &mut Context, outlook: &Outlook) -> Result<Vec<NewNotification>> {
    let absences = cx.absences()?;
    let attendance = Attendance::new(cx.office, &absences, cx.now);
    let all_stuck = stuck::find(cx, &attendance)?;
    let tallies = tallies::all(&mut cx.tx, cx.org)?;

    let mut summaries = Vec::new();
    for entity in cx.entities {
        let of_entity = tallies.iter().filter(|tally| tally.lane.entity == *entity);
        let stuck_here = all_stuck.iter().filter(|stuck| stuck.entity == *entity);
        let absent: BTreeSet<_> = absences
            .iter()
            .filter(|absence| absence.is_current(cx.office, cx.now))
            .filter(|absence| cx.office.users[&absence.user].entities.contains(entity))
            .map(|absence| cx.office.name_of(Collection::Users, &absence.user))
            .collect();
        let summary = Summary {
            entity: cx.office.name_of(Collection::Entities, entity),
            open: of_entity.map(|tally| tally.count.items).sum(),
            stuck: stuck_here.map(|stuck| stuck.items).sum(),
            lateness: outlook.lateness.get(entity).copied().unwrap_or_default(),
            truncated: outlook.truncated,
            absent: absent.into_iter().collect(),
        };

        for lead in cx.office.enabled_in(Role::Lead, entity) {
            if !cx.office.is_at_work(lead, &absences, cx.now) {
                continue;
            }
            let today = cx
                .office
                .time_of_user(&cx.office.users[lead])
                .zone
                .date(cx.now);
            summaries.push(NewNotification {
                user: lead.clone(),
                entity: entity.clone(),
                topic: Topic::Summary,
                item: None,
                text: Some(summary.in_words()),
                cause: Some(format!("{}/{entity}/{today}", Topic::Summary)),
                absent_colleague: None,
            });
        }
    }
    Ok(summaries)
}

/// How the day stands in one entity.
struct Summary<'a> {
    entity: &'a str,
    open: i64,
    stuck: i64,
    lateness: Lateness,
    truncated: bool,
    absent: Vec<&'a str>,
}

impl Summary<'_> {
    fn in_words(&self) -> String {
        let Self {
            entity,
            open,
            stuck,
            ..
        } = self;
        let Lateness {
            overdue,
            not_yet_due,
        } = self.lateness;
        let at_least = if self.truncated { "at least " } else { "" };

        let mut text = format!(
            "{entity}: {open} open, {at_least}{overdue} overdue, \
             {at_least}{not_yet_due} more that will be late, {stuck} that nobody can take."
        );
        if !self.absent.is_empty() {
            text += &format!(" Absent: {}.", self.absent.join(", "));
        }
        text
    }
}
