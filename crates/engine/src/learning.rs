//! Shows how long each action's work really takes, and puts that into the settings: when an admin
//! accepts it, or by itself under `learn_takes`.

use dueline_calendar::Duration;
use dueline_domain::{
    ErrorKind, Id, Key, Refusal,
    learning::{CASES_TO_ACCEPT, Learned},
    office::{Address, Collection, Office, Settings},
};
use dueline_store::{
    Access,
    learning::{ARRIVALS_KEPT, arrivals, work_times},
    office::settings,
};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Caller, Context, Engine, Permission, Result,
    office::Revision,
    release::{self, Submitted},
};

/// How long `learn_takes` leaves an action alone after any change of it. Each change recomputes all
/// open items.
const PAUSE_BETWEEN_CHANGES: SignedDuration = SignedDuration::from_hours(24);

/// The configured and the learned time of an action's work, or of one of its signatures.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct LearnedTakes {
    pub action: Key,
    /// Whether this is about `release_takes`, and not about `takes`.
    pub signature: bool,
    pub configured: Duration,
    pub learned: Learned,
}

impl LearnedTakes {
    /// Returns whether there are enough cases, and accepting would change anything.
    pub fn can_be_accepted(&self) -> bool {
        let differs = self.learned.takes.seconds() != self.configured.seconds();
        differs && self.learned.cases >= CASES_TO_ACCEPT
    }

    fn apply_to(&self, settings: &mut Settings) {
        let Some(action) = settings.actions.get_mut(&self.action) else {
            return;
        };
        if self.signature {
            action.release_takes = Some(self.learned.takes);
        } else {
            action.takes = Some(self.learned.takes);
        }
    }
}

/// A request to put a learned time into an action's settings.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AcceptTakes {
    /// Whether to accept the time of a signature, and not that of the work.
    pub signature: bool,
    /// The learned time that the caller saw. The call is refused if it is another by now.
    pub takes: Option<Duration>,
    /// The configured time that the caller saw. The call is refused if it has been changed since.
    pub configured: Option<Duration>,
}

/// Lists what has been learned, for each action that has any finished items.
pub fn learned_takes(cx: &mut Context) -> Result<Vec<LearnedTakes>> {
    cx.require(Permission::Oversee.roles())?;
    learn_all(cx)
}

fn learn_all(cx: &mut Context) -> Result<Vec<LearnedTakes>> {
    let mut all = Vec::new();
    for action in cx.office.actions.keys() {
        for signature in [false, true] {
            all.extend(learn(cx, action, signature)?);
        }
    }
    Ok(all)
}

fn learn(cx: &mut Context, action: &Key, signature: bool) -> Result<Option<LearnedTakes>> {
    let Some(settings) = cx.office.actions.get(action) else {
        return Err(Refusal::not_found(format!("action \"{action}\"")).into());
    };

    // A class that has a time of its own for the action says that its items are different.
    let mut times = work_times::latest(&mut cx.tx, cx.org, action, signature)?;
    times.retain(|time| signature || !has_own_takes(cx.office, &time.class, action));
    let seconds: Vec<_> = times.iter().map(|time| time.seconds).collect();
    let Some(learned) = Learned::from_seconds(&seconds) else {
        return Ok(None);
    };

    let configured = if signature {
        settings.release_takes
    } else {
        settings.takes
    };
    Ok(Some(LearnedTakes {
        action: action.clone(),
        signature,
        configured: configured.unwrap_or(cx.office.organisation.default_takes),
        learned,
    }))
}

fn has_own_takes(office: &Office, class: &Key, action: &Key) -> bool {
    let class = office.slas.get(class);
    class.is_some_and(|class| class.terms_for(Some(action)).takes.is_some())
}

impl Engine {
    /// Puts a learned time into an action's settings. Under four eyes, it is proposed instead.
    pub async fn accept_takes(
        &self,
        caller: &Caller,
        action: Key,
        request: AcceptTakes,
    ) -> Result<Submitted<LearnedTakes>> {
        let (submitted, _) = self
            .revise(caller, move |cx: &mut Context| accept(cx, &action, request))
            .await?;
        Ok(submitted)
    }

    /// Applies what has been learned, if the organisation has `learn_takes`. Returns whether the
    /// settings have changed. The caller must be a run of the balancer.
    pub(crate) async fn apply_learned_takes(&self, org: Id) -> Result<bool> {
        // Changing the settings holds up other writes, so a snapshot says first whether to.
        let revision = self
            .as_system(Access::Read, org, revision_to_learned)
            .await?;
        if revision.is_none() {
            return Ok(false);
        }

        let apply = |cx: &mut Context| {
            let Some(revision) = revision_to_learned(cx)? else {
                return Ok(false);
            };
            revision.store(cx, None)?;
            Ok(true)
        };
        self.as_system(Access::WriteAloneIn(org), org, apply).await
    }
}

fn accept(cx: &mut Context, action: &Key, request: AcceptTakes) -> Result<Submitted<LearnedTakes>> {
    let takes = learn(cx, action, request.signature)?;
    let Some(takes) = takes.filter(|takes| takes.learned.cases >= CASES_TO_ACCEPT) else {
        let message = format!("a time is learned from at least {CASES_TO_ACCEPT} finished items");
        return Err(Refusal::conflict("too-few-cases", message).into());
    };
    check_unchanged("learned", request.takes, takes.learned.takes)?;
    check_unchanged("configured", request.configured, takes.configured)?;

    let mut settings = Settings::clone(cx.office);
    takes.apply_to(&mut settings);
    let whole_file = false;
    match Revision::to(cx, &settings.to_records())?.submit(cx, whole_file)? {
        Some(release) => Ok(Submitted::waiting(release, None)),
        None => Ok(Submitted::Done(takes)),
    }
}

/// Refuses the call if a time is no longer the one that its caller has seen.
fn check_unchanged(which: &str, seen: Option<Duration>, current: Duration) -> Result<(), Refusal> {
    if seen.is_none_or(|seen| seen.seconds() == current.seconds()) {
        return Ok(());
    }
    let message = format!("the {which} time is {current} by now, so nothing was changed");
    Err(Refusal::new(ErrorKind::Outdated, "outdated", message))
}

/// Returns the change of the settings that `learn_takes` should make now, if there is one. It makes
/// none that would need a second admin.
fn revision_to_learned(cx: &mut Context) -> Result<Option<Revision>> {
    if !cx.office.balancing.learn_takes {
        return Ok(None);
    }

    let mut changes = Vec::new();
    for takes in learn_all(cx)? {
        if takes.learned.should_replace(takes.configured) && may_change_now(cx, &takes.action)? {
            changes.push(takes);
        }
    }
    if changes.is_empty() {
        return Ok(None);
    }

    let mut settings = Settings::clone(cx.office);
    for takes in &changes {
        takes.apply_to(&mut settings);
    }
    let revision = Revision::between(&cx.office.to_records(), Office::new(settings));
    Ok(Some(revision).filter(|revision| !revision.needs_second_admin(cx)))
}

/// Returns whether no change of an action is waiting for a signature, and none was made lately.
fn may_change_now(cx: &mut Context, action: &Key) -> Result<bool> {
    let address = Address::keyed(Collection::Actions, action.clone());
    if release::locks(cx)?.contains_key(&address) {
        return Ok(false);
    }

    let latest = settings::versions(&mut cx.tx, cx.org, &address, i64::MAX, 1)?;
    let was_changed_lately = latest.iter().any(|version| {
        version.version > 1 && cx.now.duration_since(version.at).abs() < PAUSE_BETWEEN_CHANGES
    });
    Ok(!was_changed_lately)
}

/// Deletes the times of work and the arrivals that are no longer learned from.
pub(crate) fn forget_old(cx: &mut Context) -> Result<()> {
    for action in cx.office.actions.keys() {
        work_times::trim(&mut cx.tx, cx.org, action)?;
    }
    arrivals::purge(&mut cx.tx, cx.org, cx.now - ARRIVALS_KEPT)
}
