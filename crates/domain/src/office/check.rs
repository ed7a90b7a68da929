//! What must hold across the records of an office.

use std::collections::{BTreeMap, BTreeSet};

use dueline_calendar::{Duration, WorkingTime};

use super::{Action, Band, Collection, Office, Sla, SlaTerms, User};
use crate::{
    Amount, Currency, Key, Problems, Refusal,
    limits::LABEL_CHARS,
    worklist::{kinds, link},
};

const MOST_SIGNATURES: usize = 99;

impl Office {
    /// Names every reference that leads nowhere and every value that can't work.
    pub fn check(&self) -> Result<(), Refusal> {
        let mut check = Check {
            office: self,
            problems: Problems::default(),
        };
        check.organisation();
        self.actions
            .iter()
            .for_each(|(key, action)| check.action(&format!("actions.{key}"), action));
        self.slas
            .iter()
            .for_each(|(key, sla)| check.sla(&format!("slas.{key}"), sla));
        self.users
            .iter()
            .for_each(|(key, user)| check.user(&format!("users.{key}"), user));
        for (key, customer) in &self.customers {
            check.class(format!("customers.{key}.sla"), customer.sla.as_ref());
        }
        check.kinds_added();
        check.balancing();
        check.alerts();
        check.machines();
        check.problems.finish()
    }

    pub fn knows_class(&self, class: &Key) -> bool {
        *class == Sla::DEFAULT || self.slas.contains_key(class)
    }
}

struct Check<'a> {
    office: &'a Office,
    problems: Problems,
}

impl Check<'_> {
    fn organisation(&mut self) {
        let office = self.office;
        let organisation = &office.organisation;
        self.known(
            "organisation.calendar",
            "calendar",
            &office.calendars,
            &organisation.calendar,
        );
        self.opens("organisation.hours".into(), &office.time);
        if organisation.rates.contains_key(&organisation.currency) {
            self.problems.add(
                "organisation.rates",
                "the organisation's own currency needs no rate",
            );
        }
        for name in organisation
            .four_eyes
            .named()
            .filter(|name| name.parse::<Collection>().is_err())
        {
            let known = <Collection as strum::VariantNames>::VARIANTS.join(", ");
            self.problems.add(
                "organisation.four_eyes",
                format!("unknown collection \"{name}\", expected one of {known}"),
            );
        }
        if office.entities.is_empty() {
            self.problems.add(
                "entities",
                "an organisation needs at least one entity, as in [entities.head-office]",
            );
        }
        for (key, entity) in &office.entities {
            self.known(
                &format!("entities.{key}.calendar"),
                "calendar",
                &office.calendars,
                &entity.calendar,
            );
            if entity.hours.is_some() || entity.calendar.is_some() {
                self.opens(format!("entities.{key}.hours"), office.time_of_entity(key));
            }
        }
    }

    fn action(&mut self, at: &str, action: &Action) {
        if let Some(Err(cause)) = action.url.as_deref().map(link::check) {
            self.problems.add(format!("{at}.url"), cause);
        }
        for (index, band) in action.signatures.iter().enumerate() {
            let below = index
                .checked_sub(1)
                .and_then(|before| action.signatures[before].up_to);
            self.band(
                &format!("{at}.signatures[{index}]"),
                band,
                below,
                index + 1 == action.signatures.len(),
            );
        }
    }

    fn band(&mut self, at: &str, band: &Band, below: Option<Amount>, last: bool) {
        let cause = match (band.up_to, below) {
            (Some(up_to), Some(below)) if up_to == below => {
                Some(format!("two bands end at {up_to}, and so overlap"))
            }
            (Some(up_to), Some(below)) if up_to < below => Some(format!(
                "bands must be in rising order, but {up_to} comes after {below}"
            )),
            (None, _) if !last => {
                Some("only the last band may leave out up_to, or it overlaps the later ones".into())
            }
            (Some(up_to), _) if last => Some(format!(
                "no band holds amounts above {up_to}; add a last band without up_to"
            )),
            _ => None,
        };
        if let Some(cause) = cause {
            self.problems.add(format!("{at}.up_to"), cause);
        }
        if band.levels.len() > MOST_SIGNATURES {
            self.problems.add(
                format!("{at}.levels"),
                format!("a band has at most {MOST_SIGNATURES} signatures"),
            );
        }
    }

    fn sla(&mut self, at: &str, sla: &Sla) {
        self.sla_terms(at, &sla.terms_for(None));
        for (action, terms) in &sla.actions {
            self.known(
                &format!("{at}.actions.{action}"),
                "action",
                &self.office.actions,
                [action],
            );
            self.sla_terms(&format!("{at}.actions.{action}"), terms);
        }
    }

    fn sla_terms(&mut self, at: &str, terms: &SlaTerms) {
        if terms.within.is_some() && terms.within_days.is_some() {
            self.problems.add(
                format!("{at}.within_days"),
                "give either within or within_days, not both",
            );
        }
        if terms.within_days == Some(0) {
            self.problems.add(
                format!("{at}.within_days"),
                "must be at least 1; use within for the same day",
            );
        }
    }

    fn user(&mut self, at: &str, user: &User) {
        let office = self.office;
        self.problems
            .text(&format!("{at}.name"), user.name.as_deref(), LABEL_CHARS);
        if user.roles.is_empty() {
            self.problems
                .add(format!("{at}.roles"), "a user needs at least one role");
        }
        if user.entities.is_empty() {
            self.problems
                .add(format!("{at}.entities"), "a user needs at least one entity");
        }
        if user.entities.iter().collect::<BTreeSet<_>>().len() < user.entities.len() {
            self.problems
                .add(format!("{at}.entities"), "an entity is named twice");
        }
        if !(1..=100).contains(&user.plannable_percent) {
            self.problems
                .add(format!("{at}.plannable_percent"), "must be from 1 to 100");
        }
        self.known(
            &format!("{at}.entities"),
            "entity",
            &office.entities,
            &user.entities,
        );
        self.known(&format!("{at}.team"), "team", &office.teams, &user.team);
        self.known(
            &format!("{at}.actions"),
            "action",
            &office.actions,
            user.actions.named(),
        );
        if user.hours.is_some() {
            self.opens(format!("{at}.hours"), &office.time_of_user(user));
        }
        if let Some(authority) = &user.release {
            self.limit(
                &format!("{at}.release"),
                authority.limit,
                authority.currency,
            );
            for (action, own) in &authority.actions {
                let at = format!("{at}.release.actions.{action}");
                self.known(&at, "action", &office.actions, [action]);
                self.limit(&at, own.limit, own.currency);
            }
        }
    }

    fn limit(&mut self, at: &str, limit: Option<Amount>, currency: Option<Currency>) {
        if limit.is_none() && currency.is_some() {
            self.problems.add(
                format!("{at}.limit"),
                "is required where a currency is given",
            );
        }
        if let Some(currency) =
            currency.filter(|currency| self.office.base_amount(Amount::ZERO, *currency).is_none())
        {
            self.problems.add(
                format!("{at}.currency"),
                format!("the organisation has no rate for {currency}"),
            );
        }
    }

    fn kinds_added(&mut self) {
        for (key, kind) in &self.office.kinds {
            if *key == kinds::PAUSED {
                self.problems.add(
                    "kinds.paused",
                    "this name is taken: it stands for paused items of any kind",
                );
            }
            if !kind.interactive && kinds::OF_RELEASES.contains(key) {
                self.problems.add(
                    format!("kinds.{key}.interactive"),
                    "releases can't go on without these items",
                );
            }
        }
    }

    fn balancing(&mut self) {
        let balancing = &self.office.balancing;
        self.at_least(
            "balancing.every",
            balancing.every,
            Duration::from_seconds(1),
        );
        self.at_least(
            "balancing.hold_timeout",
            balancing.hold_timeout,
            Duration::from_seconds(1),
        );
        if let Some(retention) = balancing.retention {
            self.at_least("balancing.retention", retention, Duration::hours(1));
        }
        self.kinds("balancing.kinds", balancing.kinds.named());
        for (index, rule) in balancing.rules.iter().enumerate() {
            let at = format!("balancing.rules[{index}]");
            self.kinds(
                &format!("{at}.kinds"),
                rule.kinds.iter().flat_map(|kinds| kinds.named()),
            );
            self.class(format!("{at}.sla"), rule.sla.as_ref());
            let earlier = &balancing.rules[..index];
            if let Some(twin) = earlier
                .iter()
                .position(|other| other.priority == rule.priority && other.sort != rule.sort)
            {
                let cause = format!(
                    "rules that share a priority must share a sort, and rule {} differs",
                    twin + 1
                );
                self.problems.add(format!("{at}.sort"), cause);
            }
        }
    }

    fn machines(&mut self) {
        let office = self.office;
        let jobs = office
            .jobs
            .iter()
            .map(|(key, job)| (format!("jobs.{key}"), job.check(office)));
        let queues = office
            .queues
            .iter()
            .map(|(key, queue)| (format!("queues.{key}"), queue.check(office)));
        let managers = office
            .managers
            .iter()
            .map(|(key, manager)| (format!("managers.{key}"), manager.check(office)));
        let triggers = office
            .triggers
            .iter()
            .map(|(key, trigger)| (format!("triggers.{key}"), trigger.check(key, office)));
        for (at, outcome) in jobs.chain(queues).chain(managers).chain(triggers) {
            self.problems.include(&at, outcome);
        }
        for (key, requestor) in &office.requestors {
            self.known(
                &format!("requestors.{key}.queue"),
                "queue",
                &office.queues,
                [&requestor.queue],
            );
        }
    }

    fn alerts(&mut self) {
        let office = self.office;
        self.known(
            "alerts.entity",
            "entity",
            &office.entities,
            &office.alerts.entity,
        );
        self.known("alerts.team", "team", &office.teams, &office.alerts.team);
        crate::alert::check_addresses(&mut self.problems, "alerts.mail_to", &office.alerts.mail_to);
    }

    fn at_least(&mut self, field: &str, duration: Duration, least: Duration) {
        if duration.seconds() < least.seconds() {
            self.problems
                .add(field, format!("must be at least {least}"));
        }
    }

    fn kinds<'k>(&mut self, field: &str, named: impl Iterator<Item = &'k Key>) {
        for kind in named.filter(|kind| **kind != kinds::PAUSED && !self.office.knows_kind(kind)) {
            self.problems.add(field, format!("unknown kind \"{kind}\""));
        }
    }

    fn class(&mut self, field: String, class: Option<&Key>) {
        if let Some(class) = class.filter(|class| !self.office.knows_class(class)) {
            self.problems
                .add(field, format!("unknown service class \"{class}\""));
        }
    }

    fn opens(&mut self, field: String, time: &WorkingTime) {
        if !time.hours.ever_open(&time.calendar) {
            self.problems.add(
                field,
                "these hours never open, because they all fall on the calendar's weekend",
            );
        }
    }

    fn known<'k, T>(
        &mut self,
        field: &str,
        what: &str,
        all: &BTreeMap<Key, T>,
        keys: impl IntoIterator<Item = &'k Key>,
    ) {
        for key in keys.into_iter().filter(|key| !all.contains_key(*key)) {
            self.problems
                .add(field, format!("unknown {what} \"{key}\""));
        }
    }
}
