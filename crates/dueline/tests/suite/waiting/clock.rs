//! Checks the stopped clock against a count of single minutes, which shares no code with it.
//!
//! Each case starts shortly before a change to or from summer time, and so spans weekends, and in
//! spring the Easter holidays too.

use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, Weekday},
    tz::TimeZone,
};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::support::{Site, assert_has, at};

const MINUTE: SignedDuration = SignedDuration::from_mins(1);
const HOLIDAYS: [&str; 4] = ["2027-03-26", "2027-03-29", "2027-11-01", "2099-01-01"];
const STARTS: [&str; 2] = ["2027-03-24T00:00:00Z", "2027-10-28T00:00:00Z"];

/// The hours of one of the two entities that the cases use.
#[derive(Clone, Copy)]
enum Hours {
    /// Hamburg, with a break for lunch.
    Weekdays,
    /// The hub, with a night shift that is open while the clocks change.
    Nights,
}

impl Hours {
    fn entity(self) -> &'static str {
        match self {
            Self::Weekdays => "hamburg",
            Self::Nights => "hub",
        }
    }

    fn is_open(self, minute: Timestamp, zone: &TimeZone) -> bool {
        let local = zone.to_datetime(minute);
        match self {
            Self::Weekdays => {
                is_working_day(local.date()) && matches!(local.hour(), 9..=11 | 13..=16)
            }
            Self::Nights => local.hour() < 6,
        }
    }
}

fn is_working_day(date: Date) -> bool {
    let is_weekend = matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday);
    !is_weekend && !HOLIDAYS.contains(&date.to_string().as_str())
}

struct Case {
    hours: Hours,
    received_at: Timestamp,
    /// The start and the end of each wait.
    waits: Vec<(Timestamp, Timestamp)>,
}

impl Case {
    fn random(rng: &mut StdRng) -> Self {
        let start: Timestamp = STARTS.choose(rng).unwrap().parse().unwrap();
        let received_at = start + MINUTE * rng.random_range(0..4 * 24 * 60);

        let mut waits = Vec::new();
        let mut now = received_at;
        for _ in 0..rng.random_range(1..=3) {
            let begin = now + MINUTE * rng.random_range(1..15 * 60);
            now = begin + MINUTE * rng.random_range(1..4 * 24 * 60);
            waits.push((begin, now));
        }

        Self {
            hours: *[Hours::Weekdays, Hours::Nights].choose(rng).unwrap(),
            received_at,
            waits,
        }
    }

    /// Returns the end of the minute with which the allowed time is used up.
    fn counted_deadline(&self, allowed_minutes: i32) -> Timestamp {
        let zone = TimeZone::get("Europe/Berlin").unwrap();
        let mut left = allowed_minutes;
        let mut minute = self.received_at;
        while left > 0 {
            let is_waiting = self
                .waits
                .iter()
                .any(|(begin, end)| (*begin..*end).contains(&minute));
            if self.hours.is_open(minute, &zone) && !is_waiting {
                left -= 1;
            }
            minute += MINUTE;
        }
        minute
    }

    /// Plays the case on the server, and returns the item after its last wait.
    fn play(&self, site: &Site) -> Value {
        let gateway = site.user("gateway").in_entity(self.hours.entity());
        site.clock.set(self.received_at);
        let new_item = json!({ "kind": "incoming", "title": "t", "sla": "patient" });
        let mut item = gateway.post("/items", new_item).is(201);

        for (begin, end) in &self.waits {
            site.clock.set(*begin);
            gateway
                .post(&at(&item, "/wait"), json!({ "reason": "r" }))
                .ok();
            site.clock.set(*end);
            item = gateway.call(&at(&item, "/resume")).ok();
        }
        item
    }
}

#[test]
fn the_stopped_clock_agrees_with_a_count_of_minutes() {
    let site = Site::with(|office| {
        office["calendars"]["de"]["holidays"] = json!(HOLIDAYS);
        office["organisation"]["hours"] = json!({ "mon-fri": ["09:00-12:00", "13:00-17:00"] });
        office["entities"]["hub"]["hours"] = json!({ "mon-sun": ["00:00-06:00"] });
        office["slas"]["patient"] = json!({ "within": "400m", "stops_clock": true });
    });
    let rng = &mut StdRng::seed_from_u64(15);

    let mut played = Vec::new();
    for _ in 0..80 {
        let case = Case::random(rng);
        let item = case.play(&site);
        assert_has!(item, { "due_at": case.counted_deadline(400) });
        played.push((case, item));
    }

    // The stored waits give the right deadline under other terms too.
    site.clock.set("2027-12-01T09:00:00Z".parse().unwrap());
    site.revise("/slas/patient", json!({ "within": "130m" }));
    site.balance();
    for (case, item) in played {
        assert_has!(site.reread(&item), { "due_at": case.counted_deadline(130) });
    }
}
