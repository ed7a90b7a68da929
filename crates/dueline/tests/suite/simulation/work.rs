//! What the simulation knows of one piece of work, and the least signatures that it takes. The rules are written again
//! here from the manual, so that they share no fault with the server's.

use std::collections::BTreeSet;

use serde_json::Value;

pub struct Work {
    pub makers: BTreeSet<String>,
    /// Who has signed in the present round.
    pub signers: Vec<String>,
    /// The present amount and currency.
    pub money: (Value, Value),
    pub action: Value,
    /// Every amount that the host hasn't withdrawn. The last is the present one.
    amounts: Vec<PastAmount>,
    actions: Vec<Value>,
    /// The levels of the last round that was returned.
    returned_levels: Vec<String>,
}

struct PastAmount {
    euros: f64,
    waived_by: Option<String>,
}

impl Work {
    pub fn new(item: &Value) -> Self {
        let mut work = Self {
            makers: BTreeSet::new(),
            signers: Vec::new(),
            money: Default::default(),
            action: Value::Null,
            amounts: Vec::new(),
            actions: Vec::new(),
            returned_levels: Vec::new(),
        };
        work.update(item);
        work
    }

    /// Takes the amount and the action from an item of this work. An amount supersedes those that it reaches.
    pub fn update(&mut self, item: &Value) {
        self.money = (item["amount"].clone(), item["currency"].clone());
        self.amounts.retain(|past| past.euros > euros(item));
        self.amounts.push(PastAmount {
            euros: euros(item),
            waived_by: None,
        });
        self.action = item["action"].clone();
        self.actions.push(item["action"].clone());
    }

    /// The host withdraws the earlier amounts. A person only waives them.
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

    pub fn is_open_to(&self, signer: &str) -> bool {
        let has_waived = self
            .amounts
            .iter()
            .any(|past| past.waived_by.as_deref() == Some(signer));
        !has_waived
            && !self.makers.contains(signer)
            && !self.signers.iter().any(|earlier| earlier == signer)
    }

    /// Asserts that these levels meet the band of every action that the work has had, and the returned round.
    pub fn check_levels(&self, levels: &[String], shown: &Value) {
        let returned: Vec<&str> = self.returned_levels.iter().map(String::as_str).collect();
        assert!(
            meets(levels, &returned),
            "the returned round had {returned:?}: {shown}"
        );
        for action in &self.actions {
            let band = band(action, self.highest());
            assert!(
                meets(levels, band),
                "{action} over {} takes {band:?}: {shown}",
                self.highest()
            );
        }
    }
}

pub fn euros(item: &Value) -> f64 {
    item["base_amount"].as_str().unwrap().parse().unwrap()
}

fn band(action: &Value, euros: f64) -> &'static [&'static str] {
    match action.as_str() {
        Some("credit-open") if euros > 500_000.0 => &["C", "B", "A"],
        Some("credit-open") if euros > 10_000.0 => &["C"],
        Some("guarantee") if euros > 1_000.0 => &["B"],
        _ => &[],
    }
}

/// Whether each needed level has a signature of its own that is at least as high. `A` is the highest.
fn meets(levels: &[String], needed: &[&str]) -> bool {
    needed.iter().all(|&level| {
        let given = levels
            .iter()
            .filter(|given| given.as_str() <= level)
            .count();
        given >= needed.iter().filter(|&&other| other <= level).count()
    })
}
