//! The balancer, which assigns items to people, and a lead's own assignments.

use serde_json::{Value, json};

use crate::support::{Site, assert_has, at, column, id_of};

fn clerk(hours: &str, team: &str) -> Value {
    json!({
        "roles": ["clerk"], "entities": ["hamburg"], "actions": ["*"], "team": team,
        "hours": { "mon-fri": [hours] },
    })
}

/// Creates an office with two clerks, who have 120 and 100 minutes left, and a lead who works no
/// items.
fn two_clerks(change: impl FnOnce(&mut Value)) -> Site {
    Site::with(|office| {
        office["users"] = json!({
            "first": clerk("09:00-12:00", "credits"),
            "second": clerk("09:00-11:40", "guarantees"),
            "lead-1": { "roles": ["lead"], "entities": ["hamburg"] },
            "gateway": office["users"]["gateway"],
        });
        change(office);
    })
}

/// Returns one field of each unfinished item, in the order of rank and separated by spaces.
fn ranked(site: &Site, field: &str) -> String {
    let items = site.user("lead-1").get("/items").ok();
    column(&items, field).join(" ")
}

fn board(site: &Site) -> Value {
    site.user("lead-1").get("/board").ok()
}

#[test]
fn items_go_to_whoever_has_most_time_and_say_why() {
    let site = two_clerks(|_| {});
    site.items(4, json!({ "takes": "30m" }));

    assert_has!(site.balance(), { "dealt": 4, "moved": 0, "unassigned": 0 });
    assert_eq!(ranked(&site, "assignee"), "first second first second");

    let second = site.user("second");
    let worklist = second.get("/worklist").ok();
    let why = second.get(&at(&worklist["data"][0], "/why")).ok();
    assert_eq!(
        why["assignment"],
        "It went to second, with 1 h 40 min free; next was first, with 1 h 30 min free."
    );

    assert_has!(site.balance(), { "dealt": 0, "moved": 0 });
    assert_has!(board(&site)["people"][1], {
        "user": "second", "capacity_seconds": 6000, "load_seconds": 3600, "items": 2,
    });
}

#[test]
fn the_board_counts_the_items_of_the_leads_entities_and_the_load_of_all() {
    let site = two_clerks(|office| {
        // Its key starts like that of the lead's entity.
        office["entities"]["hamburg2"] = json!({});
        for user in ["first", "gateway"] {
            office["users"][user]["entities"] = json!(["hamburg", "hamburg2"]);
        }
    });
    for assignee in [Some("first"), None] {
        for entity in ["hamburg", "hamburg2"] {
            let item = json!({
                "kind": "incoming", "title": "t", "takes": "10m", "assignee": assignee,
            });
            let gateway = site.user("gateway").in_entity(entity);
            gateway.post("/items", item).is(201);
        }
    }

    let board = board(&site);

    assert_has!(board, { "items": 2, "unassigned": 1 });
    assert_has!(board["people"][0], {
        "user": "first", "load_seconds": 1200, "items": 1, "fixed": 1,
    });
}

#[test]
fn items_are_dealt_to_teams_or_only_ranked() {
    let site = two_clerks(|office| office["balancing"]["target"] = "none".into());
    site.items(3, json!({ "takes": "30m" }));
    assert_has!(site.balance(), { "dealt": 0 });

    site.revise("/balancing", json!({ "target": "team", "help": false }));
    site.balance();

    assert_eq!(ranked(&site, "assigned_team"), "credits guarantees credits");
    assert_has!(site.user("second").call("/items/next").ok(), { "title": "1" });
    site.user("second").call("/items/next").is(204);
}

#[test]
fn an_absent_persons_automatic_items_move_and_their_manual_ones_stay() {
    let site = two_clerks(|_| {});
    site.item("named", json!({ "assignee": "second", "takes": "1m" }));
    site.items(4, json!({ "takes": "30m" }));
    site.balance();

    let for_a_colleague = json!({ "user": "second", "from": "2027-02-01", "until": "2027-02-01" });
    site.user("first")
        .post("/absences", for_a_colleague)
        .refused(403, "role-required");
    let second = site.user("second");
    let backwards = json!({ "from": "2027-02-02", "until": "2027-02-01" });
    second.post("/absences", backwards).invalid(&["until"]);

    let today = json!({ "from": "2027-02-01", "until": "2027-02-01" });
    let absence = second.post("/absences", today).is(201);
    assert_has!(site.balance(), { "moved": 2 });
    assert_eq!(ranked(&site, "assignee"), "second first first first first");
    assert_has!(board(&site)["people"][1], { "presence": "away", "items": 1, "absence": absence });

    // Once the absence is removed, the clerk gets new items again.
    let path = format!("/absences/{}", id_of(&absence));
    site.user("lead-1").delete(&path).is(204);
    site.items(1, json!({}));
    site.balance();
    assert_eq!(
        ranked(&site, "assignee"),
        "second first first first first second"
    );
}

#[test]
fn the_overloaded_give_up_their_lowest_items() {
    let site = two_clerks(|_| {});
    site.items(4, json!({ "takes": "30m" }));
    site.balance();

    let leaving_early = json!({ "from": "2027-02-01T09:20:00Z", "until": "2027-02-01T18:00:00Z" });
    site.user("first").post("/absences", leaving_early).is(201);

    assert_has!(site.balance(), { "moved": 1 });
    assert_eq!(ranked(&site, "assignee"), "first second second second");
}

#[test]
fn what_nobody_may_do_says_why_and_is_dealt_once_somebody_may() {
    let site = two_clerks(|office| {
        for user in ["first", "second"] {
            office["users"][user]["actions"] = json!([]);
        }
    });
    let item = site.item("t", json!({ "action": "enquiry" }));

    assert_has!(site.balance(), { "unassigned": 1 });
    let why = site.user("first").get(&at(&item, "/why")).ok();
    assert_eq!(
        why["assignment"],
        "Nobody is eligible: no enabled clerk of hamburg is allowed the action enquiry."
    );
    assert_eq!(
        column(&why["excluded"], "reason"),
        ["is not allowed the action enquiry"; 2]
    );
    assert_has!(board(&site)["stuck"][0], { "action": "enquiry", "items": 1 });

    site.user("first").call("/items/next").is(204);
    site.user("lead-1")
        .post(&at(&item, "/assign"), json!({ "assignee": "first" }))
        .refused(422, "not-eligible");

    site.revise("/users/second", json!({ "actions": ["enquiry"] }));
    assert_has!(site.balance(), { "dealt": 1, "unassigned": 0 });
}

#[test]
fn a_lead_names_pins_restricts_and_frees() {
    let site = two_clerks(|_| {});
    site.item("gold", json!({ "sla": "gold" }));
    let item = site.item("plain", json!({}));
    let assign = at(&item, "/assign");
    let lead = site.user("lead-1");

    site.user("first")
        .post(&assign, json!({ "assignee": "first" }))
        .refused(403, "role-required");

    let named = lead.post(&assign, json!({ "assignee": "first" })).ok();
    assert_has!(named, { "assignment": "manual", "priority": null });

    let pinned = lead
        .post(&assign, json!({ "assignee": "first", "urgent": true }))
        .ok();
    assert_has!(pinned, { "assignment": "urgent", "priority": 1 });
    site.balance();
    assert_eq!(ranked(&site, "title"), "plain gold");

    let restricted = lead.post(&assign, json!({ "team": "guarantees" })).ok();
    assert_has!(restricted, { "assignment": "free", "assignee": null, "priority": null });
    site.balance();
    assert_has!(site.reread(&item), { "assignment": "automatic", "assignee": "second" });

    let freed = lead.post(&assign, json!({ "free": true })).ok();
    assert_has!(freed, { "assignment": "free", "assignee": null, "team": null });
}

#[test]
fn time_opens_scheduled_items_and_lifts_those_that_come_due() {
    let site = two_clerks(|_| {});
    site.item("gold", json!({ "sla": "gold" }));
    site.item("due", json!({ "due_at": "2027-02-01T10:30:00Z" }));
    let later = site.item("later", json!({ "not_before": "2027-02-01T09:30:00Z" }));
    site.user("first")
        .call(&at(&later, "/claim"))
        .refused(409, "scheduled");
    assert_has!(site.balance(), { "opened": 0, "dealt": 2 });

    site.pass("30m");

    assert_has!(site.balance(), { "opened": 1, "reranked": 1, "dealt": 1 });
    assert_eq!(ranked(&site, "title"), "due gold later");
    assert_eq!(site.events(&later), ["created", "opened", "dealt"]);
}

#[test]
fn a_dry_run_shows_what_a_run_then_does() {
    let site = two_clerks(|_| {});
    site.items(3, json!({ "takes": "5m" }));
    site.item(
        "later",
        json!({ "not_before": "2027-02-01T09:30:00Z", "sla": "gold" }),
    );
    site.user("first").call("/items/next").ok();
    site.pass("40m");
    let lead = site.user("lead-1");
    let before = lead.get("/items").ok();

    let plan = lead.call("/balance?dry_run=true").ok();
    assert_has!(plan, { "opened": 1, "holds_freed": 1, "dealt": 4 });
    assert_eq!(lead.get("/items").ok(), before);
    assert_eq!(lead.get("/balance/runs").ok()["data"], json!([]));

    let run = site.balance();
    assert_has!(run, { "opened": 1, "holds_freed": 1, "dealt": 4 });
    let planned = column(&plan["moves"], "assignee").join(" ");
    assert_eq!(ranked(&site, "assignee"), planned);
    assert_eq!(lead.get("/balance/runs").ok()["data"], json!([run]));
}

/// Asserts that the balancer's loop has one run to make, and no second.
#[track_caller]
fn assert_runs_once(site: &Site) {
    assert_eq!(site.step_balancer(), 1);
    assert_eq!(site.step_balancer(), 0);
}

#[test]
fn the_balancer_runs_after_new_work_and_when_its_time_comes() {
    let site = two_clerks(|_| {});
    assert_runs_once(&site);

    let item = site.item("t", json!({}));
    assert_runs_once(&site);
    assert_has!(site.reread(&item), { "assignee": "first" });

    site.pass("1m");
    assert_runs_once(&site);
}

#[test]
fn history_is_dropped_only_past_its_retention() {
    let site = two_clerks(|office| office["balancing"]["retention"] = "30d".into());
    let done = site.item("done", json!({ "data": 1 }));
    let open = site.item("open", json!({}));
    site.user("gateway").call(&at(&done, "/cancel")).ok();

    site.pass("719h");
    assert_has!(site.balance(), { "archived": 1, "purged": 0 });

    site.pass("2h");
    assert_has!(site.balance(), { "purged": 1 });
    site.user("gateway").get(&at(&done, "/history")).is(404);
    let sql = "SELECT DISTINCT '' || item FROM history WHERE item IS NOT NULL";
    assert_eq!(site.database.query(sql), [id_of(&open)]);
}
