//! Validates an office: its references between records, and the values that their types allow but
//! that can't work.
//!
//! Each problem is reported under its `path` in the office file, such as `users.anna.team`. Jobs,
//! queues, managers and triggers have checks of their own, which are called from here.

use std::collections::{BTreeMap, BTreeSet};

use dueline_calendar::{Duration, WorkingTime};
use strum::VariantNames;

use super::{Action, Authority, Band, Collection, Office, Sla, SlaTerms, User};
use crate::{
    Amount, Currency, Key, Problems, Refusal, alert,
    limits::{LABEL_CHARS, TITLE_CHARS},
    mail,
    worklist::{kinds, link},
};

const MAX_SIGNATURES_PER_BAND: usize = 99;

/// The most working days that `wait_days` may have, which are about a year.
const MAX_WAIT_DAYS: u16 = 250;

impl Office {
    /// Validates the settings. The refusal names every problem, and not only the first.
    pub fn check(&self) -> Result<(), Refusal> {
        let mut validator = Validator {
            office: self,
            problems: Problems::default(),
        };

        validator.check_organisation();
        validator.check_entities();
        for (key, action) in &self.actions {
            validator.check_action(&format!("actions.{key}"), action);
        }
        for (key, sla) in &self.slas {
            validator.check_sla(&format!("slas.{key}"), sla);
        }
        for (key, user) in &self.users {
            validator.check_user(&format!("users.{key}"), user);
        }
        for (key, customer) in &self.customers {
            validator.require_known_class(&format!("customers.{key}.sla"), customer.sla.as_ref());
        }
        validator.check_kinds();
        validator.check_balancing();
        validator.check_alerts();
        validator.check_automation();
        validator.check_mail();

        validator.problems.finish()
    }
}

/// A validator collects the problems of one office.
struct Validator<'a> {
    office: &'a Office,
    problems: Problems,
}

/// The checks of each collection.
impl Validator<'_> {
    fn check_organisation(&mut self) {
        let office = self.office;
        let organisation = &office.organisation;

        self.require_known(
            "organisation.calendar",
            "calendar",
            &office.calendars,
            &organisation.calendar,
        );
        self.require_working_hours("organisation.hours", &office.time);

        if !(1..=MAX_WAIT_DAYS).contains(&organisation.default_wait_days()) {
            let message = format!("must be from 1 to {MAX_WAIT_DAYS}");
            self.problems.add("organisation.wait_days", message);
        }

        if organisation.rates.contains_key(&organisation.currency) {
            let message = "the organisation's own currency needs no rate";
            self.problems.add("organisation.rates", message);
        }

        for name in organisation.four_eyes.named() {
            if name.parse::<Collection>().is_err() {
                let known = Collection::VARIANTS.join(", ");
                let message = format!("unknown collection \"{name}\", expected one of {known}");
                self.problems.add("organisation.four_eyes", message);
            }
        }
    }

    fn check_entities(&mut self) {
        let office = self.office;
        if office.entities.is_empty() {
            let message = "an organisation needs at least one entity, as in [entities.head-office]";
            self.problems.add("entities", message);
        }

        for (key, entity) in &office.entities {
            let calendar_path = format!("entities.{key}.calendar");
            self.require_known(
                &calendar_path,
                "calendar",
                &office.calendars,
                &entity.calendar,
            );

            // An entity that inherits both has been checked with the organisation.
            if entity.hours.is_some() || entity.calendar.is_some() {
                let hours_path = format!("entities.{key}.hours");
                self.require_working_hours(&hours_path, office.time_of_entity(key));
            }
        }
    }

    fn check_action(&mut self, path: &str, action: &Action) {
        if let Some(url) = &action.url
            && let Err(message) = link::check(url)
        {
            self.problems.add(format!("{path}.url"), message);
        }

        self.problems
            .include(path, action.check_as_step(self.office));

        let mut previous_end = None;
        for (index, band) in action.signatures.iter().enumerate() {
            let band_path = format!("{path}.signatures[{index}]");
            let is_last = index + 1 == action.signatures.len();

            if let Err(message) = check_band_end(band, previous_end, is_last) {
                self.problems.add(format!("{band_path}.up_to"), message);
            }
            if band.levels.len() > MAX_SIGNATURES_PER_BAND {
                let message = format!("a band has at most {MAX_SIGNATURES_PER_BAND} signatures");
                self.problems.add(format!("{band_path}.levels"), message);
            }
            previous_end = band.up_to;
        }
    }

    fn check_sla(&mut self, path: &str, sla: &Sla) {
        self.check_sla_terms(path, &sla.terms_for(None));

        let needs_days = "applies only to a deadline in working days; give within_days too";
        let has_days = |terms: &SlaTerms| terms.within_days.is_some();
        if sla.due.is_some() && sla.within_days.is_none() && !sla.actions.values().any(has_days) {
            self.problems.add(format!("{path}.due"), needs_days);
        }

        for (action, terms) in &sla.actions {
            let terms_path = format!("{path}.actions.{action}");
            if terms.due.is_some() && !has_days(&sla.terms_for(Some(action))) {
                self.problems.add(format!("{terms_path}.due"), needs_days);
            }
            self.require_known(&terms_path, "action", &self.office.actions, [action]);
            self.check_sla_terms(&terms_path, terms);
        }
    }

    fn check_sla_terms(&mut self, path: &str, terms: &SlaTerms) {
        if terms.within.is_some() && terms.within_days.is_some() {
            let message = "give either within or within_days, not both";
            self.problems.add(format!("{path}.within_days"), message);
        }
        if terms.within_days == Some(0) {
            let message = "must be at least 1; use within for the same day";
            self.problems.add(format!("{path}.within_days"), message);
        }
    }

    fn check_user(&mut self, path: &str, user: &User) {
        let office = self.office;
        let entities_path = format!("{path}.entities");

        self.problems
            .text(&format!("{path}.name"), user.name.as_deref(), LABEL_CHARS);
        alert::check_addresses(
            &mut self.problems,
            &format!("{path}.email"),
            user.email.as_slice(),
        );
        let identity = user.identity.as_deref();
        self.problems
            .filled(&format!("{path}.identity"), identity, TITLE_CHARS);
        if user.roles.is_empty() {
            self.problems
                .add(format!("{path}.roles"), "a user needs at least one role");
        }
        if user.entities.is_empty() {
            self.problems
                .add(&entities_path, "a user needs at least one entity");
        }
        if BTreeSet::from_iter(&user.entities).len() < user.entities.len() {
            self.problems
                .add(&entities_path, "an entity is named twice");
        }
        if !(1..=100).contains(&user.plannable_percent) {
            self.problems
                .add(format!("{path}.plannable_percent"), "must be from 1 to 100");
        }

        self.require_known(&entities_path, "entity", &office.entities, &user.entities);
        self.require_known(&format!("{path}.team"), "team", &office.teams, &user.team);
        let actions = user.actions.named();
        self.require_known(
            &format!("{path}.actions"),
            "action",
            &office.actions,
            actions,
        );

        if user.hours.is_some() {
            self.require_working_hours(&format!("{path}.hours"), &office.time_of_user(user));
        }
        if let Some(authority) = &user.release {
            self.check_authority(&format!("{path}.release"), authority);
        }
    }

    fn check_authority(&mut self, path: &str, authority: &Authority) {
        self.check_limit(path, authority.limit, authority.currency);

        for (action, special) in &authority.actions {
            let special_path = format!("{path}.actions.{action}");
            self.require_known(&special_path, "action", &self.office.actions, [action]);
            self.check_limit(&special_path, special.limit, special.currency);
        }
    }

    fn check_limit(&mut self, path: &str, limit: Option<Amount>, currency: Option<Currency>) {
        let Some(currency) = currency else {
            return;
        };
        if limit.is_none() {
            self.problems.add(
                format!("{path}.limit"),
                "is required where a currency is given",
            );
        }

        let can_convert = self.office.base_amount(Amount::ZERO, currency).is_some();
        if !can_convert {
            let message = format!("the organisation has no rate for {currency}");
            self.problems.add(format!("{path}.currency"), message);
        }
    }

    fn check_kinds(&mut self) {
        for (key, kind) in &self.office.kinds {
            if *key == kinds::PAUSED {
                let message = "this name is taken: it stands for paused items of any kind";
                self.problems.add("kinds.paused", message);
            }
            if !kind.interactive && kinds::OF_RELEASES.contains(key) {
                let message = "releases can't go on without these items";
                self.problems
                    .add(format!("kinds.{key}.interactive"), message);
            }
        }
    }

    fn check_balancing(&mut self) {
        let balancing = &self.office.balancing;
        let one_second = Duration::from_seconds(1);

        self.require_at_least("balancing.every", balancing.every, one_second);
        self.require_at_least("balancing.hold_timeout", balancing.hold_timeout, one_second);
        if let Some(retention) = balancing.retention {
            self.require_at_least("balancing.retention", retention, Duration::hours(1));
        }
        self.require_known_kinds("balancing.kinds", balancing.kinds.named());

        for (index, rule) in balancing.rules.iter().enumerate() {
            let path = format!("balancing.rules[{index}]");
            if let Some(kinds) = &rule.kinds {
                self.require_known_kinds(&format!("{path}.kinds"), kinds.named());
            }
            self.require_known_class(&format!("{path}.sla"), rule.sla.as_ref());

            let conflicting_index = balancing.rules[..index]
                .iter()
                .position(|earlier| earlier.priority == rule.priority && earlier.sort != rule.sort);
            if let Some(conflicting_index) = conflicting_index {
                let message = format!(
                    "rules that share a priority must share a sort, and rule {} differs",
                    conflicting_index + 1
                );
                self.problems.add(format!("{path}.sort"), message);
            }
        }
    }

    fn check_alerts(&mut self) {
        let office = self.office;
        self.require_known(
            "alerts.entity",
            "entity",
            &office.entities,
            &office.alerts.entity,
        );
        self.require_known("alerts.team", "team", &office.teams, &office.alerts.team);
        alert::check_addresses(&mut self.problems, "alerts.mail_to", &office.alerts.mail_to);
    }

    fn check_mail(&mut self) {
        let office = self.office;
        for (key, mailbox) in &office.mailboxes {
            self.problems
                .include(&format!("mailboxes.{key}"), mailbox.check(office));
        }
        mail::check_customers(office, &mut self.problems);
    }

    /// Checks the records of the work that runs without people.
    fn check_automation(&mut self) {
        let office = self.office;
        for (key, job) in &office.jobs {
            self.problems
                .include(&format!("jobs.{key}"), job.check(office));
        }
        for (key, queue) in &office.queues {
            self.problems
                .include(&format!("queues.{key}"), queue.check(office));
        }
        for (key, manager) in &office.managers {
            self.problems
                .include(&format!("managers.{key}"), manager.check(office));
        }
        for (key, trigger) in &office.triggers {
            self.problems
                .include(&format!("triggers.{key}"), trigger.check(key, office));
        }
        for (key, requestor) in &office.requestors {
            let path = format!("requestors.{key}.queue");
            self.require_known(&path, "queue", &office.queues, [&requestor.queue]);
        }
    }
}

/// The checks of single fields, which several collections share.
impl Validator<'_> {
    /// Adds a problem for each of `keys` that is not in `records`. The `noun` names such a record.
    fn require_known<'k, T>(
        &mut self,
        path: &str,
        noun: &str,
        records: &BTreeMap<Key, T>,
        keys: impl IntoIterator<Item = &'k Key>,
    ) {
        for key in keys {
            if !records.contains_key(key) {
                self.problems.add(path, format!("unknown {noun} \"{key}\""));
            }
        }
    }

    /// In the balancing settings, `paused` counts as a kind too.
    fn require_known_kinds<'k>(&mut self, path: &str, named: impl Iterator<Item = &'k Key>) {
        for kind in named {
            if *kind != kinds::PAUSED && !self.office.knows_kind(kind) {
                self.problems.add(path, format!("unknown kind \"{kind}\""));
            }
        }
    }

    fn require_known_class(&mut self, path: &str, class: Option<&Key>) {
        if let Some(class) = class
            && !self.office.knows_class(class)
        {
            self.problems
                .add(path, format!("unknown service class \"{class}\""));
        }
    }

    fn require_at_least(&mut self, path: &str, duration: Duration, minimum: Duration) {
        if duration.seconds() < minimum.seconds() {
            self.problems
                .add(path, format!("must be at least {minimum}"));
        }
    }

    fn require_working_hours(&mut self, path: &str, time: &WorkingTime) {
        if !time.hours.ever_open(&time.calendar) {
            let message = "these hours never open, because they all fall on the calendar's weekend";
            self.problems.add(path, message);
        }
    }
}

/// Checks a band's `up_to`. Together, an action's bands must hold every amount exactly once.
fn check_band_end(band: &Band, previous_end: Option<Amount>, is_last: bool) -> Result<(), String> {
    let Some(end) = band.up_to else {
        if is_last {
            return Ok(());
        }
        return Err("only the last band may leave out up_to, or it overlaps the later ones".into());
    };

    if let Some(previous_end) = previous_end {
        if end == previous_end {
            return Err(format!("two bands end at {end}, and so overlap"));
        }
        if end < previous_end {
            return Err(format!(
                "bands must be in rising order, but {end} comes after {previous_end}"
            ));
        }
    }

    if is_last {
        return Err(format!(
            "no band holds amounts above {end}; add a last band without up_to"
        ));
    }
    Ok(())
}
