//! The office's last two weeks, played on a clock of their own, so that the reports have something to tell.

use std::collections::BTreeMap;

use dueline_calendar::Zone;
use dueline_domain::Key;
use dueline_engine::{Caller, Clock, Config, Engine, office::Founding, worklist};
use jiff::{SignedDuration, Timestamp, ToSpan};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::Value;

use super::morning::{caller, finish_any, receive_messages};

const DAYS: i64 = 14;
const CLERKS: [&str; 6] = ["tomas", "aiko", "femi", "ines", "jonas", "mara"];

/// Founds the office. Its jobs and triggers begin today.
pub(super) async fn play(
    database: &str,
    mut office: Value,
    zone: &Zone,
    now: Timestamp,
) -> anyhow::Result<()> {
    office
        .as_object_mut()
        .into_iter()
        .for_each(|tables| tables.retain(|name, _| !matches!(name.as_str(), "jobs" | "triggers")));
    let at = |ago: i64, hour| zone.instant((zone.date(now) - ago.days()).at(hour, 0, 0, 0));
    let clock = Clock::stopped_at(at(DAYS, 0));
    let engine = Engine::open(database, clock.clone(), Config::default()).await?;
    engine
        .init(&Founding::from_document(office, Key::fixed("admin"), &[])?)
        .await?;
    let (gateway, mut clerks, mut dice) = (
        caller(&engine, "gateway").await?,
        Vec::new(),
        StdRng::seed_from_u64(7),
    );
    for clerk in CLERKS {
        clerks.push(caller(&engine, clerk).await?);
    }
    for ago in (1..=DAYS).rev() {
        for (wave, hour, until, share) in [
            (0, 9, 15, dice.random_range(0.4..0.8)),
            (1, 16, 17, dice.random_range(0.15..0.35)),
        ] {
            clock.set(at(ago, hour));
            engine
                .write(&gateway, move |cx| {
                    receive_messages(cx, 4_000 - 100 * ago as u64 + 50 * wave, share)
                })
                .await?;
            engine.step_manager().await?;
            work_until(at(ago, until), &engine, &clock, &clerks, &mut dice).await?;
        }
        engine.step_census().await?;
    }
    Ok(())
}

/// Each takes one item after another, and needs about as long as is expected.
async fn work_until(
    end: Timestamp,
    engine: &Engine,
    clock: &Clock,
    clerks: &[Caller],
    dice: &mut StdRng,
) -> anyhow::Result<()> {
    let mut agenda: BTreeMap<_, _> = (0..clerks.len())
        .map(|clerk| ((clock.now(), clerk), None))
        .collect();
    while let Some(((now, clerk), in_hand)) = agenda.pop_first() {
        clock.set(now);
        if let Some(item) = in_hand {
            finish_any(engine, &clerks[clerk], &item).await?;
        }
        if now < end {
            let item = engine.write(&clerks[clerk], worklist::next).await?;
            let takes = item.as_ref().map_or(SignedDuration::from_hours(2), |item| {
                item.takes.signed().mul_f64(dice.random_range(0.7..1.5))
            });
            let then = now + SignedDuration::from_secs(takes.as_secs());
            agenda.extend((item.is_some() || then < end).then_some(((then, clerk), item)));
        }
    }
    Ok(())
}
