//! Reads Rust source as tokens, for the tests of which modules may import which.

use std::{fs, path::Path};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

pub struct SourceFile {
    /// The path below the folder that was read.
    pub path: String,
    /// The file's words, punctuation marks and brackets. Comments and literals are left out.
    pub tokens: Vec<String>,
}

impl SourceFile {
    pub fn new(path: &str, text: &str) -> Self {
        let mut tokens = Vec::new();
        flatten(text.parse().unwrap(), &mut tokens);
        Self {
            path: path.to_owned(),
            tokens,
        }
    }

    /// Returns the module at the top of the folder that the file belongs to.
    pub fn top_module(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }

    /// Returns the names that the file takes from the folder's own module. The paths to them go
    /// through `top`, which is that module's name, or through enough of `super` to reach it.
    pub fn names_from_the_top(&self, top: &str) -> Vec<&str> {
        let depth = self.path.trim_end_matches("/mod.rs").split('/').count();
        let through_super = ["super", ":", ":"].repeat(depth);

        let mut names = Vec::new();
        for prefix in [&[top, ":", ":"][..], &through_super] {
            for (start, window) in self.tokens.windows(prefix.len()).enumerate() {
                if window == prefix {
                    names.extend(first_segments(&self.tokens[start + prefix.len()..]));
                }
            }
        }
        names
    }
}

/// Reads every Rust file in a folder and below it.
pub fn read_sources(root: &str) -> Vec<SourceFile> {
    let mut files = Vec::new();
    let mut folders = vec![Path::new(root).to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let name = path.strip_prefix(root).unwrap().to_str().unwrap();
                files.push(SourceFile::new(name, &fs::read_to_string(&path).unwrap()));
            }
        }
    }
    files
}

/// Appends the tokens of a stream, and those inside its brackets.
fn flatten(stream: TokenStream, tokens: &mut Vec<String>) {
    for tree in stream {
        match tree {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Brace => ("{", "}"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
                };
                tokens.push(open.to_owned());
                flatten(group.stream(), tokens);
                tokens.push(close.to_owned());
            }
            TokenTree::Ident(_) | TokenTree::Punct(_) => tokens.push(tree.to_string()),
            TokenTree::Literal(_) => {}
        }
    }
}

/// Returns the first segment of the path at the start of `tokens`. If a group like `{a::b, c}` is
/// there instead, returns the first segment of each of its paths.
fn first_segments(tokens: &[String]) -> Vec<&str> {
    if tokens[0] != "{" {
        return vec![&tokens[0]];
    }

    let mut segments = Vec::new();
    let mut depth = 0;
    for pair in tokens.windows(2) {
        match pair[0].as_str() {
            "{" => depth += 1,
            "}" => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            break;
        }
        let starts_path = (pair[0] == "{" || pair[0] == ",") && pair[1] != "}";
        if depth == 1 && starts_path {
            segments.push(pair[1].as_str());
        }
    }
    segments
}
