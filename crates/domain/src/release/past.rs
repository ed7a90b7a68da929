//! What a piece of work was before it was changed.
//!
//! An action's *bands* say which signatures each amount takes. Signatures go by the highest amount
//! that the work has had, and by the bands of every action that it has had. Otherwise a maker could
//! avoid them by entering a smaller amount. The record is copied from the work to its release, and
//! from there to each signature and correction.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::levels;
use crate::{
    Amount, Currency, Key, Money,
    office::{Band, Level, Office},
};

/// The earlier amounts and actions of a piece of work. It is empty for work that was never changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PastValues {
    amounts: Vec<PastAmount>,
    /// The bands of each earlier action, as they were when the action was changed.
    bands: Vec<Vec<Band>>,
    /// The people who entered or changed the amount or a field in an earlier step of the case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    authors: Vec<Key>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct PastAmount {
    /// `None` if the work had no amount, which puts it in the last band.
    money: Option<Money>,
    changed_by: Option<Key>,
    /// The lead who ruled that this amount no longer counts. It counts again if that lead
    /// completes the work.
    waived_by: Option<Key>,
}

/// An earlier amount that decides the signatures, because it is higher than the present one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HighestAmount {
    /// Empty if the work came without an amount, which takes the signatures of the last band.
    pub amount: Option<Amount>,
    pub currency: Option<Currency>,
    /// Who replaced it with a lower amount.
    pub changed_by: Option<Key>,
}

impl PastValues {
    pub fn is_empty(&self) -> bool {
        self.amounts.is_empty() && self.bands.is_empty() && self.authors.is_empty()
    }

    /// Returns what the next step of a case starts with. Its amounts carry over, and its bands don't.
    pub fn for_next_step(&self) -> Self {
        Self {
            bands: Vec::new(),
            ..self.clone()
        }
    }

    /// Records people who have set values that the case's later steps take over.
    pub fn add_authors(&mut self, authors: impl IntoIterator<Item = Key>) {
        self.authors.extend(authors);
        self.authors.sort_unstable();
        self.authors.dedup();
    }

    /// Returns the people who set values in an earlier step. None of them may sign.
    pub fn authors(&self) -> &[Key] {
        &self.authors
    }

    /// Records that the work's amount went from `old` to `new`. An earlier amount that is no
    /// higher than `new` need not be kept.
    pub(crate) fn record_amount(
        &mut self,
        old: Option<Money>,
        new: Option<Money>,
        by: Option<&Key>,
    ) {
        if old == new {
            return;
        }
        let is_known = self.counting().any(|past| covers(past.money, old));
        if !is_known {
            self.amounts.push(PastAmount {
                money: old,
                changed_by: by.cloned(),
                waived_by: None,
            });
        }
        self.amounts.retain(|past| !covers(new, past.money));
    }

    /// Adds the amounts of earlier work that `by` enters again with the amount `new`. The earlier
    /// work had the amount `old`, and `earlier` as its own past.
    pub fn take_over(&mut self, earlier: &Self, old: Option<Money>, new: Option<Money>, by: &Key) {
        self.amounts.extend_from_slice(&earlier.amounts);
        self.record_amount(old, new, Some(by));
        for bands in &earlier.bands {
            self.record_bands(bands);
        }
    }

    /// Records the bands of an action that the work no longer has.
    pub(crate) fn record_bands(&mut self, bands: &[Band]) {
        let is_known = self.bands.iter().any(|known| known == bands);
        if !bands.is_empty() && !is_known {
            self.bands.push(bands.to_vec());
        }
    }

    /// Drops the earlier amounts for good, which only the host may do.
    pub(crate) fn forget_amounts(&mut self) {
        self.amounts.clear();
    }

    /// Sets the earlier amounts aside on a lead's word.
    pub(crate) fn waive_amounts(&mut self, lead: &Key) {
        for past in &mut self.amounts {
            past.waived_by.get_or_insert_with(|| lead.clone());
        }
    }

    /// Makes the amounts that this person waived count again, because they are completing the work.
    pub fn revoke_waivers_of(&mut self, person: &Key) {
        for past in &mut self.amounts {
            past.waived_by.take_if(|lead| lead == person);
        }
    }

    /// Returns the people who have waived an amount. None of them may sign.
    pub fn waivers(&self) -> impl Iterator<Item = &Key> {
        self.amounts
            .iter()
            .filter_map(|past| past.waived_by.as_ref())
    }

    /// Returns whether the work has, or ever had, an action with bands.
    pub fn takes_release(&self, action: Option<&Key>, office: &Office) -> bool {
        !self.bands.is_empty() || !office.bands(action).is_empty()
    }

    /// Returns the highest of the present amount and the earlier ones, at today's rates. An amount
    /// without a rate could be any size, so it is returned before all others.
    pub fn highest(&self, present: Option<Money>, office: &Office) -> Option<Money> {
        let earlier = self.counting().filter_map(|past| past.money);
        earlier.chain(present).max_by_key(|money| {
            let base_amount = office.base_amount(money.amount, money.currency);
            (base_amount.is_none(), base_amount)
        })
    }

    /// Returns the earlier amount that decides the signatures, or `None` if the present one does.
    pub fn higher_than(&self, present: Option<Money>, office: &Office) -> Option<HighestAmount> {
        // If `higher` is `None`, this finds an earlier state in which the work had no amount.
        let higher = self
            .highest(present, office)
            .filter(|highest| Some(*highest) != present);
        let past = self.counting().find(|past| past.money == higher)?;
        Some(HighestAmount {
            amount: past.money.map(|money| money.amount),
            currency: past.money.map(|money| money.currency),
            changed_by: past.changed_by.clone(),
        })
    }

    /// Returns the levels that the work takes, or else the currency whose rate is needed to tell.
    pub(crate) fn levels(
        &self,
        present: Option<Money>,
        action: Option<&Key>,
        office: &Office,
    ) -> Result<Vec<Level>, Currency> {
        if !self.takes_release(action, office) {
            return Ok(Vec::new());
        }

        let mut base_amount = None;
        if let Some(Money { amount, currency }) = self.highest(present, office) {
            base_amount = Some(office.base_amount(amount, currency).ok_or(currency)?);
        }
        let lacked_amount = present.is_none() || self.counting().any(|past| past.money.is_none());
        if lacked_amount {
            base_amount = None;
        }

        let mut required = levels::of_band(office.bands(action), base_amount).to_vec();
        for bands in &self.bands {
            required = levels::covering(&required, levels::of_band(bands, base_amount));
        }
        Ok(required)
    }

    /// Returns the earlier amounts that nobody has waived.
    fn counting(&self) -> impl Iterator<Item = &PastAmount> {
        self.amounts.iter().filter(|past| past.waived_by.is_none())
    }
}

/// Returns whether `a` asks for at least the signatures and the limits of `b`, whatever the
/// exchange rates are.
fn covers(a: Option<Money>, b: Option<Money>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a.currency == b.currency && a.amount >= b.amount,
        (None, None) => true,
        (Some(_), None) | (None, Some(_)) => false,
    }
}
