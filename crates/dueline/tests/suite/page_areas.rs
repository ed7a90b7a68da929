//! Each folder of `src/web` is one area of pages. The areas may not import each other in a cycle,
//! and `common` may import none of them. The compiler allows both, so this reads the source.

use std::collections::BTreeSet;

use crate::support::{SourceFile, read_sources};

const WEB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/web");

/// One file's use of a name at the top of `web`, other than its own area.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Import<'a> {
    file: &'a str,
    from: &'a str,
    to: &'a str,
}

fn imports(files: &[SourceFile]) -> BTreeSet<Import<'_>> {
    let mut imports = BTreeSet::new();
    // The routes in `mod.rs` are above all the areas.
    for file in files.iter().filter(|file| file.path != "mod.rs") {
        let from = file.top_module();
        for to in file.names_from_the_top("web") {
            if to != from {
                let file = &file.path;
                imports.insert(Import { file, from, to });
            }
        }
    }
    imports
}

/// Returns whether one area imports another, directly or through others.
fn depends_on(imports: &BTreeSet<Import>, area: &str, other: &str) -> bool {
    let mut reached = BTreeSet::new();
    let mut to_visit = vec![area];
    while let Some(current) = to_visit.pop() {
        for import in imports {
            if import.from == current && reached.insert(import.to) {
                to_visit.push(import.to);
            }
        }
    }
    reached.contains(other)
}

/// Describes each import that breaks a rule.
fn forbidden_imports(files: &[SourceFile]) -> Vec<String> {
    let areas: BTreeSet<_> = files.iter().map(SourceFile::top_module).collect();
    let imports = imports(files);

    let mut found = Vec::new();
    for Import { file, from, to } in &imports {
        if !areas.contains(to) {
            // What `mod.rs` imports is in reach of every area, and would hide where it comes from.
            found.push(format!("{file} imports {to} through mod.rs"));
        } else if *from == "common" {
            found.push(format!("{file} imports {to} from below"));
        } else if *to != "common" && depends_on(&imports, to, from) {
            found.push(format!("{file} imports {to} in a cycle"));
        }
    }
    found
}

#[test]
fn the_areas_of_pages_have_no_cycle_and_common_is_below_them() {
    let files = read_sources(WEB);
    let sees_imports = depends_on(&imports(&files), "settings", "common");
    assert!(sees_imports, "the source was not understood");

    let found = forbidden_imports(&files);
    assert!(
        found.is_empty(),
        "move what the areas share to web/common: {found:#?}"
    );
}

/// Returns the forbidden imports of a small `web` with one more file in it. Without that file,
/// `jobs` imports `settings`, which imports `access`, which imports `common`.
fn forbidden_imports_with(path: &str, text: &str) -> Vec<String> {
    forbidden_imports(&[
        SourceFile::new("mod.rs", "use self::{jobs::list, settings::show};"),
        SourceFile::new("jobs/mod.rs", "use crate::web::settings;"),
        SourceFile::new("settings/mod.rs", "use crate::web::access;"),
        SourceFile::new("access/mod.rs", "use crate::web::common;"),
        SourceFile::new("common/mod.rs", ""),
        SourceFile::new(path, text),
    ])
}

#[test]
fn a_cycle_is_found_however_its_import_is_written() {
    let ways = [
        "use crate::web::jobs::list;",
        "use crate::{api::Failure, web::{common::{ui, form}, jobs,}};",
        "use super::super::jobs;",
        "fn page() { html! { (crate::web::jobs::list()) } }",
    ];
    let cycle = [
        "access/a.rs imports jobs in a cycle",
        "jobs/mod.rs imports settings in a cycle",
        "settings/mod.rs imports access in a cycle",
    ];
    for text in ways {
        assert_eq!(forbidden_imports_with("access/a.rs", text), cycle, "{text}");
    }
}

#[test]
fn common_may_import_no_area() {
    let found = forbidden_imports_with("common/a.rs", "use crate::web::access;");
    assert_eq!(found, ["common/a.rs imports access from below"]);
}

#[test]
fn an_area_may_not_reach_another_through_the_routes() {
    let found = forbidden_imports_with("access/a.rs", "use crate::web::list;");
    assert_eq!(found, ["access/a.rs imports list through mod.rs"]);
}

#[test]
fn imports_without_a_cycle_are_allowed() {
    let cases = [
        ("jobs/a.rs", "use crate::web::{access, common, jobs::b};"),
        ("access/a.rs", "use super::jobs; use dueline_engine::jobs;"),
        (
            "access/a.rs",
            "/// See [`crate::web::jobs`].\npub(in crate::web) fn f() {}",
        ),
    ];
    for (path, text) in cases {
        assert_eq!(forbidden_imports_with(path, text), [""; 0], "{text}");
    }
}
