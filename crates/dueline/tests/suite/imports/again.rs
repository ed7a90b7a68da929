//! Files that are imported again, after a correction.

use serde_json::{Value, json};

use super::{reread_import, upload};
use crate::support::{Site, assert_has, at, column};

const MATCHED: &str = "match_on=reference";

const FIRST: &str = "Ref,Title,Amount,Vessel\nA,a,10,Aurora\nB,b,20,\nC,c,30,\n";

/// Previews a file and imports it. Asserts that both count the same, and returns the numbers of new,
/// changed, known and bad rows.
#[track_caller]
fn import_as_previewed(site: &Site, query: &str, file: &str) -> [u64; 4] {
    let path = format!("/imports/previews/items?{query}");
    let preview = site.user("gateway").upload(&path, file).ok();
    let import = reread_import(site, &upload(site, query, file).is(201));

    let number = |outcome: &Value, field: &str| outcome[field].as_u64().unwrap();
    let previewed = ["added", "changed", "unchanged", "skipped"].map(|it| number(&preview, it));
    let mut done = ["created", "changed", "unchanged", "skipped"].map(|it| number(&import, it));
    done[2] += number(&import, "duplicates");
    assert_eq!(done, previewed);
    done
}

/// Returns the open items, in the order of their references.
fn open_items(site: &Site) -> Value {
    let mut items = site.user("gateway").all("/items?limit=100");
    items
        .as_array_mut()
        .unwrap()
        .sort_by_key(|item| item["reference"].to_string());
    items
}

#[test]
fn a_corrected_file_updates_its_items_in_place() {
    let site = Site::new();
    assert_eq!(import_as_previewed(&site, MATCHED, FIRST), [3, 0, 0, 0]);
    let before = open_items(&site);
    site.work("clerk-1", &before[2], json!({}));

    // The first row is corrected, the second is the same, and the third's item is finished.
    let second = "Ref,Title,Amount,Port\nA,a2,15,Kiel\nB,b,20,\nC,c2,30,\nD,d,40,\n";
    assert_eq!(import_as_previewed(&site, MATCHED, second), [1, 1, 2, 0]);

    assert_eq!(column(&open_items(&site), "title"), ["a2", "b", "d"]);
    assert_has!(site.reread(&before[0]), {
        "amount": "15", "data": { "Vessel": "Aurora", "Port": "Kiel" },
    });
    assert_eq!(site.events(&before[0]), ["created", "changed"]);
    assert_eq!(site.events(&before[1]), ["created"]);
}

#[test]
fn a_reference_that_is_missing_or_ambiguous_refuses_the_file() {
    let site = Site::new();
    site.items(2, json!({ "reference": "twice" }));

    for rows in ["A,a\nA,b", "A,a\n,b", "A,a\ntwice,b"] {
        let file = format!("Ref,Title\n{rows}\n");
        upload(&site, MATCHED, &file).invalid(&["reference"]);
    }

    assert_eq!(column(&open_items(&site), "reference"), ["twice"; 2]);
}

#[test]
fn another_entitys_item_is_never_matched() {
    let site = Site::new();
    let cairo = site.user("gateway").in_entity("cairo");
    let new = json!({ "kind": "incoming", "title": "Cairo's", "reference": "A" });
    let theirs = cairo.post("/items", new).is(201);

    assert_eq!(import_as_previewed(&site, MATCHED, FIRST), [3, 0, 0, 0]);

    assert_has!(cairo.get(&at(&theirs, "")).ok(), { "title": "Cairo's" });
}

#[test]
fn a_row_that_was_skipped_is_imported_from_the_same_file_once_it_can_be() {
    let site = Site::new();
    let file = "title,action\na,enquiry\nb,amend\n";
    assert_eq!(
        import_as_previewed(&site, "skip_bad_rows=true", file),
        [1, 0, 0, 1]
    );
    assert_has!(upload(&site, "skip_bad_rows=true", file).ok(), { "repeated": true });

    site.user("admin").put("/actions/amend", json!({})).is(201);
    assert_eq!(import_as_previewed(&site, "", file), [1, 0, 1, 0]);

    assert_has!(upload(&site, "", file).ok(), { "repeated": true });
    assert_eq!(column(&open_items(&site), "title"), ["a", "b"]);
}

#[test]
fn the_preview_knows_the_subjects_that_are_taken() {
    let site = Site::new();
    site.item("t", json!({ "subject": { "type": "credit", "id": "1" } }));
    let file = "title,subject.type,subject.id\na,credit,1\nb,credit,2\nc,credit,2\n";

    assert_eq!(import_as_previewed(&site, "", file), [1, 0, 2, 0]);
}

#[test]
fn a_lead_imports_items_but_cannot_change_those_of_the_host() {
    let site = Site::new();
    let of_host = json!({ "reference": "A", "subject": { "type": "credit", "id": "1" } });
    site.item("t", of_host);
    let lead = site.user("lead-1");

    lead.upload(&format!("/imports/items?{MATCHED}"), FIRST)
        .invalid(&["reference"]);
    lead.upload("/imports/items", "kind,title\nalert,t\n")
        .invalid(&["kind"]);
    lead.upload("/imports/users", "key\nann\n")
        .refused(403, "role-required");
    site.user("clerk-1")
        .upload("/imports/items", FIRST)
        .refused(403, "role-required");

    lead.upload("/imports/items", FIRST).is(201);
}

#[test]
fn a_file_that_is_out_of_date_does_not_take_back_a_leads_assignment() {
    let site = Site::new();
    let file = |owner: &str, other: &str| format!("Ref,Title,Owner\nA,a,{owner}\nB,{other},\n");
    import_as_previewed(&site, MATCHED, &file("clerk-1", "b"));
    let item = &open_items(&site)[0];
    site.user("lead-1")
        .post(&at(item, "/assign"), json!({ "assignee": "lead-1" }))
        .ok();

    assert_eq!(
        import_as_previewed(&site, MATCHED, &file("clerk-1", "b2")),
        [0, 1, 1, 0]
    );
    assert_has!(site.reread(item), { "assignee": "lead-1" });

    import_as_previewed(&site, MATCHED, &file("clerk-2", "b2"));
    assert_has!(site.reread(item), { "assignee": "clerk-2" });
}
