//! An item's phase follows what is done to it.

use dueline_domain::{
    Id,
    worklist::{Details, Phase, State},
};
use serde_json::json;

use crate::{harbour, item, key, monday};

#[test]
fn an_item_goes_from_open_through_held_and_paused_to_done() {
    let office = harbour(|_| {});
    let now = monday("10:00");
    let clerk = key("clerk-1");
    let mut item = item(1, &office, now, json!({}));
    assert_eq!(item.phase(), Phase::Open);

    item.claim(&clerk, &[], Id(1), &office, now).unwrap();
    assert_eq!(item.phase(), Phase::Held { holder: &clerk });

    item.pause(&clerk, None, now).unwrap();
    assert_eq!(item.phase(), Phase::Paused);
    assert_eq!(item.state, State::Open);

    item.claim(&clerk, &[], Id(1), &office, now).unwrap();
    item.complete(&clerk, None, now).unwrap();
    assert_eq!(item.phase(), Phase::Done);
    assert_eq!(item.finished_at(), Some(now));
    assert_eq!(item.state, State::Done);
}

#[test]
fn a_paused_item_that_is_postponed_is_paused_again_when_it_opens() {
    let office = harbour(|_| {});
    let now = monday("10:00");
    let clerk = key("clerk-1");
    let mut item = item(1, &office, now, json!({}));
    item.claim(&clerk, &[], Id(1), &office, now).unwrap();
    item.pause(&clerk, None, now).unwrap();

    let not_before = monday("12:00").to_string().parse().ok();
    let postponed = Details {
        not_before,
        ..item.details.clone()
    };
    item.change(postponed, &office).unwrap();
    item.recompute(&office, now);
    assert_eq!(item.phase(), Phase::Scheduled { paused: true });

    item.recompute(&office, monday("12:00"));
    assert_eq!(item.phase(), Phase::Paused);

    item.cancel(None, None, monday("12:00")).unwrap();
    assert_eq!(item.phase(), Phase::Cancelled);
    assert!(!item.paused);
}
