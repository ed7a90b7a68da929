//! Cases: each outcome leads to the next step, and all the steps have one deadline.

mod fields;
mod signatures;

use serde_json::{Value, json};

use crate::{
    pages::Browser,
    support::{Site, assert_contains, assert_has, at, column, id_of, with_fields},
};

/// The actions of a payment. It is screened, made and signed, and then the customer is advised.
pub const ACTIONS: &str = r#"
[actions.screen]
name = "Screen"
takes = "10m"
fields.vessel = { name = "Vessel", type = "text", required = true }
fields.tons = { name = "Tons", type = "number" }
fields.shipped = { name = "Shipped on", type = "date" }
fields.port = { name = "Port", type = "choice", choices = ["Hamburg", "Santos"] }
fields.insured = { name = "Insured", type = "yes-no" }
outcomes.clear = { name = "No match", next = "pay" }
outcomes.hit = { name = "Possible match", next = "investigate" }
outcomes.withdrawn = { name = "Withdrawn" }

[actions.investigate]
takes = "30m"
outcomes.blocked = {}
outcomes.again = { next = "screen", usual = true }

[actions.pay]
name = "Pay"
takes = "20m"
release_takes = "5m"
signatures = [{ up_to = "10000", levels = [] }, { levels = ["C"] }]
outcomes.paid = { next = "advise" }
outcomes.dropped = { no_signature = true }

[actions.advise]
name = "Advise"
takes = "30m"
"#;

pub fn add_actions(office: &mut Value) {
    let added: Value = toml::from_str(ACTIONS).unwrap();
    office["actions"] = with_fields(office["actions"].take(), &added["actions"]);
}

/// Creates the first step of a payment of EUR 20,000, which is due at 12:00 in Hamburg.
pub fn payment(site: &Site) -> Value {
    let fields = json!({
        "action": "screen", "customer": "acme", "reference": "PM-1",
        "amount": "20000", "currency": "EUR", "fields": { "vessel": "Aurora" },
    });
    site.item("Payment", fields)
}

/// Returns the office's one unfinished item.
#[track_caller]
pub fn current_step(site: &Site) -> Value {
    let open = site.user("gateway").get("/items").ok();
    assert_eq!(column(&open, "id").len(), 1, "{open}");
    site.reread(&open["data"][0])
}

/// Has a clerk complete the current step with an outcome, and returns the completed item.
#[track_caller]
pub fn finish_step(site: &Site, clerk: &str, outcome: &str) -> Value {
    site.work(clerk, &current_step(site), json!({ "outcome": outcome }))
}

fn assert_case_has_ended(site: &Site) {
    assert_has!(site.user("gateway").get("/items").ok(), { "data": [] });
}

#[test]
fn each_step_has_the_first_ones_order_deadline_and_values() {
    let site = Site::with(add_actions);
    let first = payment(&site);
    let order = format!("CASE-{}", id_of(&first));
    let shared = |step: &Value| {
        assert_has!(*step, {
            "case": first["id"], "order": order, "customer": "acme", "reference": "PM-1",
            "sla": "gold", "due_at": "2027-02-01T11:00:00Z", "amount": "20000",
            "fields": { "vessel": "Aurora" },
        });
    };

    site.pass("30m");
    shared(&finish_step(&site, "clerk-1", "clear"));
    shared(&current_step(&site));

    // The step after the payment comes only with its signature.
    let release = finish_step(&site, "clerk-1", "paid")["release"].take();
    assert_has!(current_step(&site), { "kind": "release", "action": "pay" });
    site.sign("lead-1", &release).ok();

    let last = current_step(&site);
    assert_has!(last, { "kind": "generated", "action": "advise", "ahead": [] });
    shared(&last);

    // An action without outcomes takes any text.
    finish_step(&site, "clerk-1", "Told them by telephone");
    assert_case_has_ended(&site);
    let steps = &site.user("gateway").get(&format!("/orders/{order}")).ok()["steps"];
    assert_eq!(column(steps, "action"), ["screen", "pay", "pay", "advise"]);
}

#[test]
fn an_action_with_outcomes_needs_one_of_them_and_a_hit_is_never_paid() {
    let site = Site::with(add_actions);
    let first = payment(&site);
    let clerk = site.user("clerk-1");
    clerk.call(&at(&first, "/claim")).ok();

    for completion in [json!({}), json!({ "outcome": "paid" })] {
        let reply = clerk.post(&at(&first, "/complete"), completion);
        let problem = reply.invalid(&["outcome"]);
        assert_contains(&problem.to_string(), "clear, hit, withdrawn");
    }

    // The case may go round a loop, and keeps its deadline.
    for (outcome, next) in [
        ("hit", "investigate"),
        ("again", "screen"),
        ("hit", "investigate"),
    ] {
        finish_step(&site, "clerk-1", outcome);
        assert_has!(current_step(&site), { "action": next, "due_at": first["due_at"] });
    }
    finish_step(&site, "clerk-1", "blocked");
    assert_case_has_ended(&site);
}

#[test]
fn start_by_leaves_time_for_the_usual_steps_and_signatures_ahead() {
    let site = Site::with(add_actions);

    // The buffer is 15 minutes, and the work 10, 20, 5 and 30.
    let first = payment(&site);
    assert_eq!(column(&first["ahead"], "action"), ["pay", "pay", "advise"]);
    assert_has!(first, { "start_by": "2027-02-01T09:40:00Z" });

    finish_step(&site, "clerk-1", "hit");
    let ahead = &current_step(&site)["ahead"];
    assert_eq!(column(ahead, "action"), ["screen", "pay", "pay", "advise"]);

    finish_step(&site, "clerk-1", "again");
    finish_step(&site, "clerk-1", "clear");
    assert_has!(current_step(&site), { "start_by": "2027-02-01T09:50:00Z" });

    finish_step(&site, "clerk-1", "paid");
    assert_has!(current_step(&site), { "start_by": "2027-02-01T10:10:00Z" });

    site.revise("/actions/advise", json!({ "takes": "40m" }));
    assert_has!(current_step(&site), { "start_by": "2027-02-01T10:00:00Z" });
}

#[test]
fn the_first_outcome_is_the_usual_one_in_the_order_that_was_written() {
    let site = Site::with(add_actions);
    let first = payment(&site);

    let reordered = json!({
        "withdrawn": { "name": "Withdrawn" },
        "clear": { "name": "No match", "next": "pay" },
        "hit": { "name": "Possible match", "next": "investigate" },
    });
    site.revise("/actions/screen", json!({ "outcomes": reordered }));

    assert_has!(site.reread(&first), { "ahead": [], "start_by": "2027-02-01T10:35:00Z" });
}

#[test]
fn the_forecast_counts_the_steps_ahead() {
    let site = Site::with(add_actions);
    let lead = site.user("lead-1");
    let first = payment(&site);
    assert_has!(lead.get("/forecast").ok(), { "items": 1, "late": 0 });

    // An hour is enough for the first step, but the case takes 65 minutes. Its signer can plan
    // only 80% of their time, which adds 75 seconds.
    site.pass("1h");
    let forecast = lead.get("/forecast").ok();
    assert_has!(forecast, { "items": 1, "late": 1 });
    assert_has!(forecast["late_items"][0], {
        "title": first["title"], "finishes_at": "2027-02-01T11:06:15Z",
    });
}

#[test]
fn triggers_filter_by_outcome_and_unsigned_work_is_never_released() {
    let site = Site::with(|office| {
        add_actions(office);
        office["queues"]["host"] = json!({});
        office["triggers"] = json!({
            "hit": { "on": "item-completed", "action": "screen", "outcome": "hit", "queue": "host" },
            "released": { "on": "release-released", "queue": "host" },
        });
    });

    payment(&site);
    for outcome in ["hit", "again", "clear"] {
        finish_step(&site, "clerk-1", outcome);
    }
    assert_has!(finish_step(&site, "clerk-1", "dropped"), { "release": null });

    assert_case_has_ended(&site);
    let checkout = json!({ "max": 9 });
    let taken = site
        .user("gateway")
        .post("/queues/host/checkout", checkout)
        .ok();
    assert_eq!(column(&taken["requests"], "id").len(), 1);
    assert_has!(taken["requests"][0]["payload"], { "trigger": "hit" });
}

#[test]
fn steps_that_could_not_work_are_refused_by_name() {
    let site = Site::with(add_actions);
    let admin = site.user("admin");

    let faulty = json!({
        "fields": { "port": { "type": "choice" }, "tons": { "type": "text" } },
        "outcomes": { "a": { "next": "nothing" }, "b": { "next": "pay", "no_signature": true } },
    });
    admin.put("/actions/z", faulty).invalid(&[
        "fields.port.choices",
        "fields.tons.type",
        "outcomes.a.next",
        "outcomes.b.no_signature",
    ]);

    let misspelt = json!({
        "on": "item-completed", "action": "screen", "outcome": "hti", "item": { "title": "t" },
    });
    admin.put("/triggers/t", misspelt).invalid(&["outcome"]);

    let problem = admin.delete("/actions/advise").refused(409, "in-use");
    assert_contains(&problem.to_string(), "pay");
}

#[test]
fn an_action_stays_while_a_signature_leads_to_it() {
    let site = Site::with(add_actions);
    payment(&site);
    finish_step(&site, "clerk-1", "clear");
    let release = finish_step(&site, "clerk-1", "paid")["release"].take();

    site.revise("/actions/pay", json!({ "outcomes": { "paid": {} } }));
    site.user("admin")
        .delete("/actions/advise")
        .refused(409, "in-use");

    site.sign("lead-1", &release).ok();
    assert_has!(current_step(&site), { "action": "advise" });
}

#[test]
fn the_pages_show_where_a_case_stands_and_how_its_steps_follow() {
    let site = Site::with(add_actions);
    payment(&site);
    let first = finish_step(&site, "clerk-1", "clear");
    let admin = Browser::sign_in(&site, "admin");

    let order = admin.words(&format!("/orders/CASE-{}", id_of(&first)));
    assert_contains(&order, "Now at Pay");
    assert_contains(&order, "Usually next: Signature at level C → Advise");

    let settings = admin.words("/settings/actions/screen");
    assert_contains(&settings, "Screen No match → Pay Signed paid → Advise");
    assert_contains(&settings, "again → Go to Screen");
}

#[test]
fn the_hosts_subject_follows_the_case_from_step_to_step() {
    let site = Site::with(add_actions);
    let gateway = site.user("gateway");
    let path = "/subjects/payment/1";
    let request = json!({
        "kind": "incoming", "title": "t", "action": "screen", "fields": { "vessel": "Aurora" },
    });
    let first = gateway.put(path, request.clone()).is(201);
    site.work(
        "clerk-1",
        &first,
        json!({ "outcome": "clear", "fields": { "vessel": "Borealis" } }),
    );

    let second = current_step(&site);
    assert_eq!(gateway.put(path, request).ok(), second);

    let release = finish_step(&site, "clerk-1", "paid")["release"].take();
    site.sign("lead-1", &release).ok();
    assert_has!(gateway.delete(path).ok(), { "action": "advise" });
    assert_case_has_ended(&site);
}

#[test]
fn a_step_is_created_even_if_its_subject_was_taken_during_the_signature() {
    let site = Site::with(add_actions);
    let subject = json!({ "type": "payment", "id": "1" });
    site.item("t", json!({ "action": "pay", "subject": subject }));
    let release = finish_step(&site, "clerk-1", "paid")["release"].take();
    site.item("Another", json!({ "subject": subject }));

    site.sign("lead-1", &release).ok();

    let advice = site.user("gateway").get("/items?action=advise").ok();
    assert_has!(advice["data"][0], { "title": "t", "subject": null });
}

#[test]
fn an_outcomes_button_does_nothing_once_its_next_step_has_changed() {
    let site = Site::with(add_actions);
    let item = payment(&site);
    let page = at(&item, "");
    let clerk = Browser::sign_in(&site, "clerk-1");
    clerk.submit(&page, "do=claim").is(303);
    let form = format!("{}&outcome=hit", clerk.hidden_fields(&page));

    site.revise(
        "/actions/screen",
        json!({ "outcomes": { "hit": { "next": "pay" } } }),
    );

    clerk.submit(&page, &form).is(412);
    assert_eq!(current_step(&site)["id"], item["id"]);
}
