//! What the simulation knows of one piece of work, and the least signatures that it takes. The
//! rules are written again here from the manual, so that they share no fault with the server's.

use std::collections::BTreeSet;

use serde_json::Value;

pub struct Work {
    pub makers: BTreeSet<String>,
    /// Who has signed in the present round.
    pub signers: Vec<String>,
    /// The present amount and currency.
    pub money: Money,
    pub action: Value,
    /// Every amount that the host hasn't withdrawn. The last is the present one.
    amounts: Vec<PastAmount>,
    /// Every action that the work has had.
    actions: Vec<Value>,
    /// The levels of the last round that was returned.
    returned_levels: Vec<String>,
}

/// An amount and its currency, as the API shows them.
#[derive(PartialEq)]
pub struct Money {
    amount: Value,
    currency: Value,
}

impl Money {
    pub fn of(item: &Value) -> Self {
        Self {
            amount: item["amount"].clone(),
            currency: item["currency"].clone(),
        }
    }
}

struct PastAmount {
    euros: f64,
    /// The person who confirmed a lower amount. This one no longer counts, unless the same person
    /// completes the work.
    waived_by: Option<String>,
}

impl Work {
    pub fn new(item: &Value) -> Self {
        let mut work = Self {
            makers: BTreeSet::new(),
            signers: Vec::new(),
            money: Money::of(item),
            action: Value::Null,
            amounts: Vec::new(),
            actions: Vec::new(),
            returned_levels: Vec::new(),
        };
        work.update(item);
        work
    }

    /// Takes the amount and the action from an item of this work. The amount replaces the earlier
    /// ones that aren't higher.
    pub fn update(&mut self, item: &Value) {
        self.money = Money::of(item);
        self.amounts.retain(|past| past.euros > euros(item));
        self.amounts.push(PastAmount {
            euros: euros(item),
            waived_by: None,
        });
        self.action = item["action"].clone();
        self.actions.push(item["action"].clone());
    }

    /// Confirms the present amount. The host thereby withdraws the earlier amounts, and a person
    /// only waives them.
    pub fn confirm_amount(&mut self, editor: &str) {
        let present = self.amounts.pop().unwrap();
        if editor == "gateway" {
            self.amounts.clear();
        }
        for past in &mut self.amounts {
            past.waived_by.get_or_insert_with(|| editor.to_owned());
        }
        self.amounts.push(present);
    }

    /// Notes a completion. The amounts that the same person had waived count again.
    pub fn complete(&mut self, person: &str, item: &Value) {
        self.update(item);
        self.makers.insert(person.to_owned());
        for past in &mut self.amounts {
            past.waived_by.take_if(|editor| editor == person);
        }
    }

    pub fn send_back(&mut self, levels: &[String]) {
        self.signers.clear();
        self.returned_levels = levels.to_vec();
    }

    /// Returns the highest amount that counts, in euros.
    pub fn highest(&self) -> f64 {
        let counting = self.amounts.iter().filter(|past| past.waived_by.is_none());
        counting.map(|past| past.euros).fold(0.0, f64::max)
    }

    /// Returns whether a person may give the next signature, as far as their part in the work goes.
    pub fn is_open_to(&self, signer: &str) -> bool {
        let has_waived = self
            .amounts
            .iter()
            .any(|past| past.waived_by.as_deref() == Some(signer));
        let has_signed = self.signers.iter().any(|earlier| earlier == signer);
        !has_waived && !has_signed && !self.makers.contains(signer)
    }

    /// Asserts that these levels meet the returned round, and the band of every action that the
    /// work has had. `shown` is printed if they don't.
    pub fn check_levels(&self, levels: &[String], shown: &Value) {
        let returned: Vec<&str> = self.returned_levels.iter().map(String::as_str).collect();
        assert!(
            meets(levels, &returned),
            "the returned round had {returned:?}: {shown}"
        );

        let highest = self.highest();
        for action in &self.actions {
            let band = band(action, highest);
            assert!(
                meets(levels, band),
                "{action} over {highest} takes {band:?}: {shown}"
            );
        }
    }
}

/// Returns an item's amount in euros.
pub fn euros(item: &Value) -> f64 {
    item["base_amount"].as_str().unwrap().parse().unwrap()
}

/// Returns the levels that an action takes for an amount, in the simulation's office.
fn band(action: &Value, euros: f64) -> &'static [&'static str] {
    match action.as_str() {
        Some("credit-open") if euros > 500_000.0 => &["C", "B", "A"],
        Some("credit-open") if euros > 10_000.0 => &["C"],
        Some("guarantee") if euros > 1_000.0 => &["B"],
        _ => &[],
    }
}

/// Returns whether each needed level has a signature of its own that is at least as high. `A` is
/// the highest, so a higher level sorts first.
fn meets(levels: &[String], needed: &[&str]) -> bool {
    needed.iter().all(|&level| {
        let given_as_high = levels.iter().filter(|given| given.as_str() <= level);
        let needed_as_high = needed.iter().filter(|&&other| other <= level);
        given_as_high.count() >= needed_as_high.count()
    })
}
