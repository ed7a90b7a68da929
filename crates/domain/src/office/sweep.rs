//! Works out which items a change of the settings reaches. The *sweep* then recomputes those.

use dueline_calendar::Duration;

use super::{Action, Office};
use crate::Key;

/// The items that could have other deadlines, amounts, ranks or lanes after a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SweepScope {
    All,
    Signatures,
    OfCustomer(Key),
}

impl SweepScope {
    /// Returns a scope that has the items of both.
    pub fn with(self, other: &Self) -> Self {
        if self == *other { self } else { Self::All }
    }
}

impl Office {
    /// Returns whether any items that were computed under the `earlier` settings must be recomputed.
    pub fn requires_recompute(&self, earlier: &Self) -> bool {
        let customers = self.customers.keys().chain(earlier.customers.keys());
        self.sweep_scope(earlier, customers).is_some()
    }

    /// Returns the items that must be recomputed if they were computed under the `earlier` settings.
    /// Of the customers, it compares only those that are given.
    pub fn sweep_scope<'k>(
        &self,
        earlier: &Self,
        changed_customers: impl Iterator<Item = &'k Key>,
    ) -> Option<SweepScope> {
        let has_same_terms = self.has_same_amounts(earlier) && self.has_same_deadlines(earlier);
        if !has_same_terms || !self.has_same_ranking(earlier) {
            return Some(SweepScope::All);
        }

        let mut scopes = Vec::new();
        if self.band_edges != earlier.band_edges {
            scopes.push(SweepScope::Signatures);
        }
        for customer in changed_customers {
            if self.class_of_customer(customer) != earlier.class_of_customer(customer) {
                scopes.push(SweepScope::OfCustomer(customer.clone()));
            }
        }
        scopes.into_iter().reduce(|scope, other| scope.with(&other))
    }

    fn class_of_customer(&self, customer: &Key) -> Option<&Key> {
        self.customers.get(customer)?.sla.as_ref()
    }

    fn has_same_amounts(&self, other: &Self) -> bool {
        self.organisation.currency == other.organisation.currency
            && self.organisation.rates == other.organisation.rates
    }

    fn has_same_deadlines(&self, other: &Self) -> bool {
        self.organisation.default_takes == other.organisation.default_takes
            && self.entity_times == other.entity_times
            && self.slas == other.slas
            && self.expected_work().eq(other.expected_work())
            && self.has_same_steps(other)
    }

    /// Returns whether both offices expect the same steps and signatures after each action.
    fn has_same_steps(&self, other: &Self) -> bool {
        let mut actions = self.actions.values().chain(other.actions.values());
        if actions.all(|action| action.outcomes.is_empty()) {
            return true;
        }

        let usual_end = |action| (Action::usual_outcome(action), &action.signatures);
        let own_ends = self.actions.values().map(usual_end);
        own_ends.eq(other.actions.values().map(usual_end))
    }

    fn has_same_ranking(&self, other: &Self) -> bool {
        self.balancing.kinds == other.balancing.kinds
            && self.balancing.rules == other.balancing.rules
            && self.balancing.help == other.balancing.help
            && self.balancing.help_within == other.balancing.help_within
            && self.balancing.triage == other.balancing.triage
            && self.balancing.patience == other.balancing.patience
            && self.hidden_kinds().eq(other.hidden_kinds())
            && self.escalates() == other.escalates()
    }

    /// Returns each action with the expected work of one item and of one signature.
    fn expected_work(&self) -> impl Iterator<Item = (&Key, Option<Duration>, Option<Duration>)> {
        self.actions
            .iter()
            .map(|(key, action)| (key, action.takes, action.release_takes))
    }
}
