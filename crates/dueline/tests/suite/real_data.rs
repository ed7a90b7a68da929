//! Tests on the loan office of the BPI Challenge 2012 (B. F. van Dongen, 4TU.ResearchData). The files are not part of
//! the project: `DUELINE_TEST_DATA` names their folder.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Installation, at};

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var("DUELINE_TEST_DATA").expect("DUELINE_TEST_DATA is set")).join(name)
}

#[test]
#[ignore = "needs DUELINE_TEST_DATA"]
fn the_loan_offices_work_goes_to_people_who_may_do_it() {
    let office = std::fs::read_to_string(data("loan-office.toml")).unwrap();
    let (installation, office) = (Installation::with_office(&office), toml::from_str::<Value>(&office).unwrap());
    let server = installation.serve();
    let imported =
        installation.run_as(&server, "gateway", &["import", "items", data("loan-items.csv").to_str().unwrap()]);
    assert_eq!(imported.unwrap(), "Created 26318 items in office, from 26318 rows.");
    assert!(installation.run_as(&server, "gateway", &["balance"]).unwrap().contains(" 12 left with nobody"));

    let gateway = installation.client(&server, "gateway");
    let items = gateway.all("/items?limit=1000");
    let (left, dealt): (Vec<_>, Vec<_>) = items.as_array().unwrap().iter().partition(|item| item["assignee"].is_null());
    assert_eq!((left.len(), dealt.len()), (12, 26_306));
    for item in dealt {
        let allowed = office["users"][item["assignee"].as_str().unwrap()]["actions"].as_array().unwrap();
        assert!(allowed.contains(&item["action"]), "{item}");
    }
    for item in left {
        let why = gateway.get(&at(item, "/why")).ok();
        assert_eq!(
            why["assignment"],
            "Nobody is eligible: no enabled clerk of office is allowed the action wijzigen-contractgegevens."
        );
    }
}
