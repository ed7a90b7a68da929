//! The manual's examples. Each page gets a server of its own, on which its `toml` blocks are applied and its `sh` blocks
//! are run, in their order.

use std::{path::Path, process::Command};

use serde_json::{Value, json};

use crate::support::{Installation, OFFICE, Receiver};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn merge(whole: &mut Value, part: Value) {
    match part {
        Value::Object(fields) if whole.is_object() => fields
            .into_iter()
            .for_each(|(name, field)| merge(&mut whole[&name], field)),
        part => *whole = part,
    }
}

fn follow(page: &Path, host: &str) -> usize {
    // The made-up host is one that this test serves.
    let text = std::fs::read_to_string(page)
        .unwrap()
        .replace("https://trade.example/", &format!("{host}/200?"));
    let blocks = text
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.split_once('\n'));
    let blocks: Vec<_> = blocks
        .filter(|(language, code)| {
            matches!(*language, "sh" | "toml") && !code.starts_with("cargo ")
        })
        .collect();
    let (installation, mut office) = (
        Installation::new(),
        toml::from_str::<Value>(OFFICE).unwrap(),
    );
    let folder = installation.database.folder.path();
    ["testdata", "examples"].iter().for_each(|name| {
        std::os::unix::fs::symlink(Path::new(ROOT).join(name), folder.join(name)).unwrap()
    });
    ["charge-commission", "print-advice"]
        .iter()
        .for_each(|program| installation.script(program, "cat"));
    office["teams"]["operations"] = json!({});
    office["users"]["second-admin"] = json!({ "roles": ["admin"], "entities": ["hamburg"] });
    let serve = || {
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
    };
    let mut server = (!blocks.is_empty() && !text.contains("dueline init testdata")).then(|| {
        installation
            .run(&["init", "testdata/office.toml"])
            .map(|_| serve())
            .unwrap()
    });
    for (language, code) in &blocks {
        if *language == "toml" {
            merge(&mut office, toml::from_str(code).unwrap());
            installation
                .client(server.as_ref().unwrap(), "admin")
                .post("/apply", office.clone())
                .ok();
        } else if code.starts_with("dueline serve") {
            server = Some(serve());
        } else {
            let (mut shell, binary) = (
                Command::new("bash"),
                Path::new(env!("CARGO_BIN_EXE_dueline")).parent().unwrap(),
            );
            shell
                .args([
                    "-ec",
                    &format!(
                        "curl() {{ command curl --fail-with-body --noproxy '*' \"$@\"; }}\n{code}"
                    ),
                ])
                .current_dir(folder);
            shell
                .env(
                    "PATH",
                    format!("{}:{}", binary.display(), std::env::var("PATH").unwrap()),
                )
                .env("DUELINE_DATABASE", &installation.database.location);
            shell.envs(server.iter().flat_map(|server| {
                [
                    ("DUELINE_URL", server.url.clone()),
                    ("DUELINE_TOKEN", installation.token("admin")),
                ]
            }));
            let output = shell.output().unwrap();
            assert!(
                output.status.success(),
                "{}:\n{code}\n{}",
                page.display(),
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
            );
        }
    }
    blocks.len()
}

#[test]
#[ignore = "needs bash and curl"]
fn the_manuals_examples_work() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (host, pages) = (
        Receiver::on(&runtime),
        std::fs::read_dir(Path::new(ROOT).join("docs"))
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    let pages = pages
        .filter(|page| page.is_file())
        .chain([Path::new(ROOT).join("README.md")]);
    assert!(pages.map(|page| follow(&page, &host.url)).sum::<usize>() > 20);
}
