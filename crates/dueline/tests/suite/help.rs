//! Help, where a clerk takes over a colleague's item, and triage, which puts off what is already
//! too late.

mod simulator;

use serde_json::{Value, json};

use crate::support::{Site, assert_contains, assert_has, at, column};

/// Returns a clerk of Hamburg with these actions, who works these hours on weekdays.
fn clerk(actions: &[&str], hours: &[&str]) -> Value {
    json!({
        "roles": ["clerk"], "entities": ["hamburg"], "actions": actions,
        "hours": { "mon-fri": hours },
    })
}

/// Creates an office without rules, in which items are assigned to `busy`, because `idle` has
/// little time left.
fn busy_and_idle(balancing: Value) -> Site {
    Site::with(|office| {
        office["users"]["busy"] = clerk(&["*"], &["09:00-17:00"]);
        office["users"]["idle"] = clerk(&["enquiry"], &["09:00-10:30"]);
        office["users"]["lead-1"]["roles"] = json!(["lead"]);
        for user in ["clerk-1", "clerk-2", "lead-2"] {
            office["users"][user]["enabled"] = false.into();
        }
        office["balancing"] = balancing;
    })
}

/// Returns the fields of an item that takes half an hour and is due today, at this time in Hamburg.
fn due(time: &str) -> Value {
    json!({ "due_at": format!("2027-02-01T{time}:00+01:00"), "takes": "30m" })
}

/// Has a clerk claim their next item, and returns its title. Returns `None` if there is none.
fn claim_next(site: &Site, clerk: &str) -> Option<String> {
    let reply = site.user(clerk).call("/items/next");
    if reply.status == 204 {
        return None;
    }
    Some(reply.ok()["title"].as_str().unwrap().to_owned())
}

/// Has a clerk claim items until none is left, and returns their titles.
fn claim_all(site: &Site, clerk: &str) -> Vec<String> {
    let mut titles = Vec::new();
    while let Some(title) = claim_next(site, clerk) {
        titles.push(title);
    }
    titles
}

#[test]
fn a_colleagues_endangered_item_ranks_with_ones_own_and_the_rest_come_last() {
    let site = busy_and_idle(json!({ "help_within": "2h" }));
    let endangered = site.item("endangered", due("12:00"));
    site.item("safe", due("12:01"));
    site.item(
        "own",
        json!({ "assignee": "idle", "due_at": "2027-02-01T15:00:00Z" }),
    );
    site.item(
        "named",
        json!({ "assignee": "busy", "due_at": "2027-02-01T09:10:00Z" }),
    );
    site.item(
        "not allowed",
        json!({ "action": "credit-open", "due_at": "2027-02-01T09:10:00Z" }),
    );
    site.balance();
    assert_has!(site.reread(&endangered), { "assignee": "busy" });

    assert_eq!(claim_all(&site, "idle"), ["endangered", "own", "safe"]);

    let history = site.user("idle").get(&at(&endangered, "/history")).ok();
    assert_has!(history["data"][2], {
        "event": "taken-over", "actor": "idle", "detail": { "from": "busy" },
    });
}

#[test]
fn without_help_everyone_keeps_to_their_own_list() {
    let site = busy_and_idle(json!({ "help": false }));
    let item = site.item("endangered", due("10:45"));
    site.balance();

    let idle = site.user("idle");
    idle.call("/items/next").is(204);
    idle.call(&at(&item, "/claim")).refused(409, "assigned");
}

#[test]
fn triage_lets_what_can_still_be_on_time_go_first_until_patience_ends() {
    let site = busy_and_idle(json!({ "patience": "4h" }));
    let lost = site.item("lost", due("10:30"));
    site.item("savable", due("14:29"));
    site.item("later", due("14:31"));
    site.balance();
    let busy = site.user("busy");
    assert_has!(busy.get("/worklist").ok()["data"][0], { "title": "lost" });

    // After a minute, the first item can no longer be finished on time.
    site.pass("1m");
    site.balance();

    assert_has!(site.reread(&lost), { "due_at": "2027-02-01T09:30:00Z", "urgency": "yellow" });
    assert_contains(&busy.get(&at(&lost, "/why")).text, "as if due 4h later");
    assert_eq!(claim_all(&site, "busy"), ["savable", "lost", "later"]);
}

#[test]
fn by_default_a_colleagues_earlier_item_comes_before_ones_own() {
    let site = busy_and_idle(json!({}));
    site.item(
        "own",
        json!({ "assignee": "idle", "due_at": "2027-02-10T12:00:00Z" }),
    );
    site.item("earlier", json!({ "due_at": "2027-02-09T12:00:00Z" }));
    site.balance();

    assert_eq!(claim_all(&site, "idle"), ["earlier", "own"]);
}

#[test]
fn triage_by_size_puts_short_work_first_and_sets_lost_work_back_by_its_size() {
    // The office's two actions take 37.5 minutes in the mean.
    let rules = json!([{ "sla": "gold", "priority": 1 }]);
    let site = busy_and_idle(json!({ "triage": "by-size", "rules": rules }));
    let add = |title: &str, takes: &str, due_at: &str| {
        site.item(
            title,
            json!({ "takes": takes, "due_at": format!("2027-02-{due_at}:00+01:00") }),
        )
    };
    add("long", "1h", "01T12:00");
    add("short", "5m", "01T14:00");
    let lost_short = add("lost and short", "15m", "01T09:00");
    add("lost and long", "3h", "01T09:00");
    add("on Wednesday", "5m", "03T12:00");
    add("in two weeks", "5m", "15T12:00");
    let nearly_lost = add("nearly lost", "20m", "01T10:11");
    site.item(
        "gold",
        json!({ "sla": "gold", "takes": "3h", "due_at": "2027-02-01T09:00:00+01:00" }),
    );

    let titles = || column(&site.user("busy").get("/items").ok(), "title");
    let lost_and_later = ["on Wednesday", "lost and long", "in two weeks"];
    assert_eq!(
        titles()[..5],
        ["gold", "nearly lost", "short", "long", "lost and short"]
    );
    assert_eq!(titles()[5..], lost_and_later);
    let why = site.user("busy").get(&at(&lost_short, "/why")).text;
    assert_contains(&why, "as if due 10 h later");

    // Only the item that is given up now is ranked again.
    site.balance();
    site.pass("2m");
    assert_has!(site.balance(), { "reranked": 1 });
    assert_eq!(titles()[4], "nearly lost");
    assert_has!(site.reread(&nearly_lost), { "due_at": "2027-02-01T09:11:00Z" });
}
