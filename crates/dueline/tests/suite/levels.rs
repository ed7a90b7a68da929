//! The engine has three levels: the runtime, the features and the loops. Each may use only itself
//! and those below it. They are in one crate, where the compiler can't check that, so this reads
//! the engine's source.

use std::collections::BTreeMap;

use crate::support::{SourceFile, read_sources};

const ENGINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../engine/src");

/// These files export what every level has, and belong to none.
const OUTSIDE_THE_LEVELS: [&str; 2] = ["lib.rs", "compat.rs"];

/// The names by which the engine's code knows an `Engine` or a `Context`. Each level adds methods
/// to those two types, and calling one takes no import.
const RECEIVERS: [&str; 3] = ["self", "engine", "cx"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Runtime,
    Features,
    Loops,
}

impl Level {
    /// Returns the level of a module at the top of the crate.
    fn of(module: &str) -> Self {
        match module {
            "runtime" => Self::Runtime,
            "loops" => Self::Loops,
            _ => Self::Features,
        }
    }
}

impl SourceFile {
    fn level(&self) -> Level {
        Level::of(self.top_module())
    }

    /// Returns the names of the methods that the file calls on one of the [`RECEIVERS`].
    fn called_methods(&self) -> Vec<&str> {
        let mut methods = Vec::new();
        for window in self.tokens.windows(4) {
            if let [receiver, dot, method, bracket] = window
                && RECEIVERS.contains(&receiver.as_str())
                && dot == "."
                && bracket == "("
            {
                methods.push(method.as_str());
            }
        }
        methods
    }

    fn defined_functions(&self) -> impl Iterator<Item = &str> {
        let definitions = self.tokens.windows(2).filter(|pair| pair[0] == "fn");
        definitions.map(|pair| pair[1].as_str())
    }
}

/// Returns the level of each name at the top of the crate: the modules, and what `lib.rs` imports
/// from them.
fn levels_of_names(files: &[SourceFile]) -> BTreeMap<&str, Level> {
    let modules: BTreeMap<_, _> = files
        .iter()
        .map(|file| (file.top_module(), file.level()))
        .collect();

    // A glob imports every level.
    let mut levels = BTreeMap::from([("*", Level::Loops)]);
    let lib = files.iter().find(|file| file.path == "lib.rs").unwrap();
    for statement in lib.tokens.split(|token| token == ";") {
        let Some(keyword) = statement.iter().position(|token| token == "use") else {
            continue;
        };
        let path = &statement[keyword + 1..];
        let Some(&level) = path.iter().find_map(|token| modules.get(token.as_str())) else {
            continue;
        };
        let words = path
            .iter()
            .filter(|token| token.starts_with(char::is_alphabetic));
        levels.extend(words.map(|word| (word.as_str(), level)));
    }
    levels.extend(modules);
    levels
}

/// Returns the lowest level that has a function of each name.
fn levels_of_functions<'a>(files: &[&'a SourceFile]) -> BTreeMap<&'a str, Level> {
    let mut levels = BTreeMap::new();
    for file in files {
        for function in file.defined_functions() {
            let lowest = levels.entry(function).or_insert(file.level());
            *lowest = file.level().min(*lowest);
        }
    }
    levels
}

/// Describes each place where a file uses a level above its own.
fn upward_uses(files: &[SourceFile]) -> Vec<String> {
    let in_a_level: Vec<_> = files
        .iter()
        .filter(|file| !OUTSIDE_THE_LEVELS.contains(&file.path.as_str()))
        .collect();
    let names = levels_of_names(files);
    let functions = levels_of_functions(&in_a_level);

    let mut found = Vec::new();
    for file in in_a_level {
        let is_above = |level: Option<&Level>| level.is_some_and(|level| *level > file.level());
        for name in file.names_from_the_top("crate") {
            if is_above(names.get(name)) {
                found.push(format!("{} imports {name}", file.path));
            }
        }
        for method in file.called_methods() {
            if is_above(functions.get(method)) {
                found.push(format!("{} calls {method}", file.path));
            }
        }
    }
    found
}

#[test]
fn no_level_of_the_engine_uses_one_above_it() {
    let files = read_sources(ENGINE);
    for level in [Level::Runtime, Level::Features, Level::Loops] {
        let has_files = files.iter().any(|file| file.level() == level);
        assert!(has_files, "no file was found for {level:?}");
    }

    let found = upward_uses(&files);
    assert!(
        found.is_empty(),
        "a level uses one above it; the engine's lib.rs says what to do instead: {found:#?}"
    );
}

/// Returns the upward uses of a small crate with one more file in it.
fn upward_uses_with(path: &str, text: &str) -> Vec<String> {
    upward_uses(&[
        SourceFile::new("lib.rs", "pub use runtime::Engine; pub use queue::Hub;"),
        SourceFile::new("runtime/mod.rs", "impl Engine { fn read(&self) {} }"),
        SourceFile::new("queue/mod.rs", "impl Engine { fn enqueue(&self) {} }"),
        SourceFile::new("loops/mod.rs", "impl Engine { fn step_mail(&self) {} }"),
        SourceFile::new(path, text),
    ])
}

#[test]
fn each_way_of_using_a_higher_level_is_found() {
    let cases = [
        ("runtime/a.rs", "use crate::queue::Hub;", "imports queue"),
        (
            "runtime/a.rs",
            "use crate::{runtime::{A, B}, queue::{C, D}};",
            "imports queue",
        ),
        ("runtime/a.rs", "use super::super::queue;", "imports queue"),
        ("runtime/a.rs", "use crate::Hub;", "imports Hub"),
        (
            "runtime/a.rs",
            "fn f() { join!(crate::loops::run()); }",
            "imports loops",
        ),
        (
            "runtime/a.rs",
            "fn f(&self) { self.enqueue(); }",
            "calls enqueue",
        ),
        ("job/mod.rs", "use super::loops;", "imports loops"),
        ("job.rs", "use crate::*;", "imports *"),
        (
            "job.rs",
            "fn f() { engine.step_mail(); }",
            "calls step_mail",
        ),
    ];
    for (path, text, expected) in cases {
        assert_eq!(
            upward_uses_with(path, text),
            [format!("{path} {expected}")],
            "{text}"
        );
    }
}

#[test]
fn lower_levels_and_comments_are_not_taken_for_higher_levels() {
    let cases = [
        (
            "runtime/a.rs",
            "use crate::{Engine, runtime::{queue, loops}};",
        ),
        ("runtime/a.rs", "use super::queue;"),
        ("runtime/a.rs", "fn f(&self) { if self.enqueue {} }"),
        (
            "runtime/a.rs",
            "/// See [`crate::queue`].\nconst A: &str = \"crate::queue\";",
        ),
        ("job.rs", "use crate::queue::Hub; fn f() { engine.read(); }"),
        (
            "loops/a.rs",
            "use crate::{Engine, queue}; fn f() { engine.enqueue(); }",
        ),
    ];
    for (path, text) in cases {
        assert_eq!(upward_uses_with(path, text), [""; 0], "{text}");
    }
}
