use dueline_domain::{office::Office, worklist::Item};
use serde_json::{Value, json};

use crate::{harbour, item, monday};

/// The positions in `items`, in rank order at ten o'clock.
fn order(office: &Office, items: &[Value]) -> Vec<i64> {
    let rank = |(id, fields): (i64, &Value)| item(id, office, monday("10:00"), fields.clone()).standing.rank;
    let mut ranks: Vec<_> = (0..).zip(items).map(rank).collect();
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
    let items = [json!({"due_at": monday("11:30")}), json!({"sla": "gold"}), json!({"due_at": monday("11:00")})];
    assert_eq!(order(&harbour(|_| {}), &items), [2, 1, 0]);
}

#[test]
fn an_item_knows_when_its_rank_will_change() {
    let office = harbour(|office| office["balancing"]["help"] = json!(false));
    let mut gold = item(1, &office, monday("10:00"), json!({"sla": "gold"}));
    assert_eq!((priority(&gold), gold.standing.review_at), (Some(3), Some(monday("11:00"))));
    gold.reckon(&office, monday("11:00"));
    assert_eq!((priority(&gold), gold.standing.review_at), (Some(2), None));
}

#[test]
fn rules_can_name_paused_as_a_kind() {
    let office = harbour(|office| office["balancing"]["rules"] = json!([{"kinds": ["paused"], "priority": 4}]));
    let mut item = item(1, &office, monday("10:00"), json!({}));
    assert_eq!(priority(&item), None);
    item.paused = true;
    item.reckon(&office, monday("10:00"));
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
    assert_eq!(order(&harbour(|office| office["balancing"]["patience"] = json!("30m")), &items), [1, 0, 2]);
}
