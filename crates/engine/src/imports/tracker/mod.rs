//! Sets up a new office from its *tracker*, the spreadsheet in which its team has kept their work.
//!
//! [`survey`] finds the names in the tracker, and [`proposal`] makes settings of them. The rows are
//! then imported like those of any other file.

mod proposal;
mod survey;

use std::{collections::HashMap, fs::File};

use dueline_domain::{
    Id, Key, Problem, Refusal,
    office::{Collection, Office, Role},
};
use dueline_store::imports;
use proposal::Proposal;
pub use survey::FoundName;

use super::{
    ImportOptions, ImportState, ImportView, Importable, Imported, copy_of, item_rows::ItemChecker,
    read_file, stage::require_acceptable,
};
use crate::{
    Caller, Context, Engine, Result,
    access::{NewPassword, one_time_password},
    office::Revision,
};

/// The limit on the people who are added by hand.
const MAX_MORE_PEOPLE: usize = 200;

/// What an admin has decided about their tracker.
#[derive(Debug, Clone, Default)]
pub struct TrackerChoices {
    pub options: ImportOptions,
    /// The name of each record, by the [`FoundName::id`] that it is for. Names that are given the
    /// same one are merged, and `None` creates no record. Any other gets its proposed name.
    pub names: HashMap<String, Option<String>>,
    /// The names of people whom the tracker doesn't mention.
    pub more_people: Vec<String>,
}

impl TrackerChoices {
    /// Returns the name of the record that a name in the tracker is to stand for, if any.
    pub fn name_for<'a>(&'a self, found: &'a FoundName) -> Option<&'a str> {
        match self.names.get(&found.id()) {
            Some(chosen) => chosen.as_deref(),
            None => Some(&found.proposed),
        }
    }
}

/// What adopting a tracker would do.
#[derive(Debug, Clone)]
pub struct TrackerPreview {
    pub outcome: Imported,
    pub found: Vec<FoundName>,
    pub clerks: Vec<Clerk>,
    /// The teams that are not created, because nobody would be in them.
    pub empty_teams: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Clerk {
    pub key: Key,
    pub name: String,
    /// The name of their team.
    pub team: Option<String>,
}

/// What adopting a tracker has done.
#[derive(Clone)]
pub struct AdoptedTracker {
    pub import: ImportView,
    /// The new people, each with their one-time password.
    pub passwords: Vec<(Clerk, String)>,
}

/// Returns whether an office has only its first admin, and has imported no items that are still there.
pub fn is_new_office(cx: &mut Context) -> Result<bool> {
    cx.require(&[Role::Admin])?;
    if cx.office.users.len() > 1 {
        return Ok(false);
    }
    let latest = imports::latest(&mut cx.tx, cx.org, cx.entity, 1)?;
    Ok(latest
        .iter()
        .all(|import| import.progress.undone_at.is_some()))
}

fn require_new_office(cx: &mut Context) -> Result<()> {
    if is_new_office(cx)? {
        return Ok(());
    }
    let message = "the office is set up already; bring further files in under Import";
    Err(Refusal::conflict("set-up", message).into())
}

impl Engine {
    pub async fn preview_tracker(
        &self,
        caller: &Caller,
        file: File,
        choices: TrackerChoices,
    ) -> Result<TrackerPreview> {
        let (preview, _) = self.plan_tracker(caller, file, choices).await?;
        Ok(preview)
    }

    /// Creates the records, imports the rows and deals them. If the file would be refused, nothing
    /// is created.
    pub async fn adopt_tracker(
        &self,
        caller: &Caller,
        file: File,
        choices: TrackerChoices,
    ) -> Result<AdoptedTracker> {
        let mut options = choices.options.clone();
        let (preview, proposal) = self.plan_tracker(caller, copy_of(&file)?, choices).await?;
        require_acceptable(&preview.outcome, &options)?;
        options.value = proposal.values;

        let mapping = options.clone();
        let (admin, _moved_deadlines) = self
            .revise(caller, move |cx| {
                require_new_office(cx)?;
                let whole_file = true;
                Revision::to(cx, &proposal.records)?.submit(cx, whole_file)?;
                super::remember_mapping(cx, Importable::Items, &mapping)?;
                Ok(cx.key.clone())
            })
            .await?;

        let accepted = self.import_items(caller, file, options).await?;
        let import = self.finish_import(caller, accepted.id).await?;
        self.balance(caller).await?;

        let mut passwords = Vec::new();
        if !self.node.config.allows_passwords {
            return Ok(AdoptedTracker { import, passwords });
        }
        for clerk in preview
            .clerks
            .into_iter()
            .filter(|clerk| clerk.key != admin)
        {
            let new = NewPassword {
                password: one_time_password(),
                current: None,
                one_time: true,
            };
            self.set_password(caller, &clerk.key, &new).await?;
            passwords.push((clerk, new.password));
        }
        Ok(AdoptedTracker { import, passwords })
    }

    async fn plan_tracker(
        &self,
        caller: &Caller,
        file: File,
        choices: TrackerChoices,
    ) -> Result<(TrackerPreview, Proposal)> {
        if choices.more_people.len() > MAX_MORE_PEOPLE {
            return Err(
                Refusal::too_large("people", "has more than the limit of 200 names").into(),
            );
        }

        let options = choices.options.clone();
        let new_checker = move |cx: &mut Context| {
            require_new_office(cx)?;
            Ok(ItemChecker::new(cx, &options))
        };
        let mut checker = self.read(caller, new_checker).await?;

        let surveyed = copy_of(&file)?;
        let surveyor = checker.clone();
        let survey = read_file(move || survey::survey(surveyor.upload(&surveyed))).await?;
        let survey = survey.map_err(Refusal::from)?;
        let proposal = Proposal::new(&checker.office, &checker.entity, &survey.names, &choices)?;

        checker.office = proposal.office.clone();
        checker.options.value.clone_from(&proposal.values);
        let mut outcome = self.preview_with(caller, checker, file).await?;
        refuse_whole_file(&mut outcome, survey.problems);

        let preview = TrackerPreview {
            outcome,
            found: survey.names,
            clerks: clerks_of(&proposal.office),
            empty_teams: proposal.empty_teams.clone(),
        };
        Ok((preview, proposal))
    }

    /// Works on the imports until this one has gone live.
    async fn finish_import(&self, caller: &Caller, id: Id) -> Result<ImportView> {
        loop {
            let import = self.read(caller, move |cx| super::import(cx, id)).await?;
            if import.state == ImportState::Live {
                return Ok(import);
            }
            self.step_imports().await?;
        }
    }
}

/// Puts problems of the whole file in place of those of its rows, if there are any.
fn refuse_whole_file(outcome: &mut Imported, problems: Vec<Problem>) {
    if !problems.is_empty() {
        outcome.errors = problems;
        outcome.added = 0;
        outcome.skipped = outcome.rows;
    }
}

fn clerks_of(office: &Office) -> Vec<Clerk> {
    let mut clerks = Vec::new();
    for (key, user) in &office.users {
        if user.has(Role::Clerk) {
            let team = user
                .team
                .as_ref()
                .map(|team| office.name_of(Collection::Teams, team));
            clerks.push(Clerk {
                key: key.clone(),
                name: office.name_of(Collection::Users, key).to_owned(),
                team: team.map(str::to_owned),
            });
        }
    }
    clerks
}
