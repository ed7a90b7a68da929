//! Tests of the order of items: rules, sorts and triage.

use dueline_domain::{office::Office, worklist::Item};
use serde_json::{Value, json};

use crate::{harbour, item, monday};

/// Makes an item of each set of fields at ten o'clock, and returns their indexes in rank order.
fn order(office: &Office, items: &[Value]) -> Vec<i64> {
    let mut ranks = Vec::new();
    for (index, fields) in items.iter().enumerate() {
        let item = item(index as i64, office, monday("10:00"), fields.clone());
        ranks.push(item.standing.rank);
    }

    ranks.sort();
    ranks.iter().map(|rank| rank.item().0).collect()
}

fn priority(item: &Item) -> Option<u16> {
    item.standing.priority.map(u16::from)
}

#[test]
fn each_sort_puts_empty_values_last_and_lets_the_older_item_win_a_tie() {
    let items = [
        json!({}),
        json!({"amount": "0", "currency": "EUR"}),
        json!({"due_at": monday("16:00"), "amount": "100", "currency": "USD"}),
        json!({"due_at": monday("16:00"), "amount": "95", "currency": "EUR"}),
        json!({"due_at": monday("15:00")}),
        json!({"received_at": monday("09:00")}),
    ];
    let sorted_by = |sort: &str| {
        harbour(|office| {
            office["slas"]["Z"] = json!({});
            office["balancing"]["rules"] = json!([{"priority": 1, "sort": sort}]);
        })
    };
    assert_eq!(order(&sorted_by("due"), &items), [4, 3, 2, 1, 5, 0]);
    assert_eq!(order(&sorted_by("amount"), &items), [3, 2, 1, 4, 5, 0]);
}

#[test]
fn the_first_matching_rule_ranks_and_what_none_matches_comes_last() {
    let items = [
        json!({"due_at": monday("11:30")}),
        json!({"sla": "gold"}),
        json!({"due_at": monday("11:00")}),
    ];
    assert_eq!(order(&harbour(|_| {}), &items), [2, 1, 0]);
}

#[test]
fn an_item_knows_when_its_rank_will_change() {
    let office = harbour(|office| {
        office["balancing"]["help"] = json!(false);
        office["organisation"]["keep_events"] = json!("0d");
    });
    let mut gold = item(1, &office, monday("10:00"), json!({"sla": "gold"}));
    assert_eq!(priority(&gold), Some(3));
    assert_eq!(gold.standing.review_at, Some(monday("11:00")));

    gold.recompute(&office, monday("11:00"));
    assert_eq!(priority(&gold), Some(2));
    assert_eq!(gold.standing.review_at, None);
}

#[test]
fn rules_can_name_paused_as_a_kind() {
    let office = harbour(|office| {
        office["balancing"]["rules"] = json!([{"kinds": ["paused"], "priority": 4}])
    });
    let mut item = item(1, &office, monday("10:00"), json!({}));
    assert_eq!(priority(&item), None);

    item.paused = true;
    item.recompute(&office, monday("10:00"));
    assert_eq!(priority(&item), Some(4));
}

#[test]
fn triage_sets_back_only_what_can_no_longer_be_on_time() {
    let items = [
        json!({"due_at": monday("10:10"), "takes": "15m"}),
        json!({"due_at": monday("10:15"), "takes": "15m"}),
        json!({"due_at": monday("10:50"), "takes": "15m"}),
    ];
    assert_eq!(order(&harbour(|_| {}), &items), [0, 1, 2]);

    let with_triage = harbour(|office| office["balancing"]["patience"] = json!("30m"));
    assert_eq!(order(&with_triage, &items), [1, 0, 2]);
}
