//! Runs the manual's examples. Each page gets a server of its own, on which its `toml` blocks are
//! applied and its `sh` blocks are run, in their order.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};

use crate::support::{Installation, OFFICE, Receiver, Server};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A shell function that makes `curl` fail when the server refuses a call.
const STRICT_CURL: &str = r#"curl() { command curl --fail-with-body --noproxy '*' "$@"; }"#;

/// A block of code that a reader of the manual would try.
enum Example<'a> {
    /// A part of the office file.
    Settings(&'a str),
    /// The command that starts the server. The test starts one with its own flags instead.
    Serve,
    /// Any other shell commands.
    Shell(&'a str),
}

#[test]
#[ignore = "needs bash and curl"]
fn the_manuals_examples_work() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let host = Receiver::on(&runtime);

    let mut examples_run = 0;
    for page in pages() {
        examples_run += run_examples(&page, &host.url);
    }

    assert!(examples_run > 20);
}

fn pages() -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
    let mut pages: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .collect();
    pages.push(Path::new(ROOT).join("README.md"));
    pages
}

/// Runs the examples of one page, and returns how many it has.
fn run_examples(page: &Path, host_url: &str) -> usize {
    // The manual's made-up host is replaced by one that this test serves.
    let text = fs::read_to_string(page).unwrap();
    let text = text.replace("https://trade.example/", &format!("{host_url}/200?"));
    let examples = examples_in(&text);

    let installation = installation_for_examples();
    let mut office = office_for_examples();
    let mut server = None;
    let creates_its_own_office = text.contains("dueline init testdata");
    if !examples.is_empty() && !creates_its_own_office {
        installation.run(&["init", "testdata/office.toml"]).unwrap();
        server = Some(serve(&installation));
    }

    for example in &examples {
        match example {
            Example::Settings(code) => {
                merge(&mut office, toml::from_str(code).unwrap());
                let admin = installation.client(server.as_ref().unwrap(), "admin");
                admin.post("/apply", office.clone()).ok();
            }
            Example::Serve => server = Some(serve(&installation)),
            Example::Shell(code) => {
                let mut shell = shell(&installation, server.as_ref(), code);
                let output = shell.output().unwrap();
                assert!(
                    output.status.success(),
                    "{}:\n{code}\n{}",
                    page.display(),
                    String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
                );
            }
        }
    }
    examples.len()
}

/// Returns a page's `toml` and `sh` blocks, except those that call `cargo`.
fn examples_in(text: &str) -> Vec<Example<'_>> {
    let mut examples = Vec::new();
    let fenced_blocks = text.split("```").skip(1).step_by(2);
    for block in fenced_blocks {
        let Some((language, code)) = block.split_once('\n') else {
            continue;
        };
        if code.starts_with("cargo ") {
            continue;
        }
        match language {
            "toml" => examples.push(Example::Settings(code)),
            "sh" if code.starts_with("dueline serve") => examples.push(Example::Serve),
            "sh" => examples.push(Example::Shell(code)),
            _ => {}
        }
    }
    examples
}

/// Returns an installation whose folder has the files and programs that the examples name.
fn installation_for_examples() -> Installation {
    let installation = Installation::new();
    let folder = installation.database.folder.path();
    for name in ["testdata", "examples"] {
        symlink(Path::new(ROOT).join(name), folder.join(name)).unwrap();
    }
    for program in ["charge-commission", "print-advice"] {
        installation.script(program, "cat");
    }
    installation
}

/// Returns the test office, with the further records that the examples name.
fn office_for_examples() -> Value {
    let mut office: Value = toml::from_str(OFFICE).unwrap();
    office["teams"]["operations"] = json!({});
    office["users"]["second-admin"] = json!({ "roles": ["admin"], "entities": ["hamburg"] });
    office
}

fn serve(installation: &Installation) -> Server {
    installation.serve_with(&[
        "--listen",
        "127.0.0.1:0",
        "--commands",
        ".",
        "--allow-host",
        "127.0.0.1",
        "--log",
        "error",
    ])
}

/// Returns a shell that runs `code` up to its first failure. If a server is running, the shell
/// calls it as the admin, unless `code` has yet to create them.
fn shell(installation: &Installation, server: Option<&Server>, code: &str) -> Command {
    let binary_folder = Path::new(env!("CARGO_BIN_EXE_dueline")).parent().unwrap();
    let inherited_path = std::env::var("PATH").unwrap();
    let path = format!("{}:{inherited_path}", binary_folder.display());

    let mut shell = Command::new("bash");
    shell
        .args(["-ec", &format!("{STRICT_CURL}\n{code}")])
        .current_dir(installation.database.folder.path())
        .env("PATH", path)
        .env("DUELINE_DATABASE", &installation.database.location);
    if let Some(server) = server
        && !code.starts_with("dueline init")
    {
        shell.env("DUELINE_URL", &server.url);
        shell.env("DUELINE_TOKEN", installation.token("admin"));
    }
    shell
}

/// Writes `part` over `whole`. Tables are merged field by field, and other values are replaced.
fn merge(whole: &mut Value, part: Value) {
    match part {
        Value::Object(fields) if whole.is_object() => {
            for (name, field) in fields {
                merge(&mut whole[&name], field);
            }
        }
        part => *whole = part,
    }
}
