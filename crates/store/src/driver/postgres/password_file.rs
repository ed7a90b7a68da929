//! Reads libpq's password file, whose lines are `host:port:database:user:password`.

use std::{fs, io, os::unix::fs::PermissionsExt, path::Path};

use crate::{Error, Result};

/// The permissions of a file's group and of all others.
const NOT_THE_OWNERS: u32 = 0o077;

/// Returns the password on the first line that matches a host, port, database and user.
pub(super) fn find(path: &Path, wanted: [&str; 4]) -> Result<Option<String>> {
    let unreadable = |cause: String| {
        let path = path.display();
        Error::Failed(format!("the password file {path} can't be used: {cause}"))
    };

    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(unreadable(error.to_string())),
    };
    if metadata.permissions().mode() & NOT_THE_OWNERS != 0 {
        return Err(unreadable("others can access it; chmod it to 600".into()));
    }

    let text = fs::read_to_string(path).map_err(|error| unreadable(error.to_string()))?;
    Ok(find_in(&text, wanted))
}

fn find_in(text: &str, wanted: [&str; 4]) -> Option<String> {
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let fields = split_fields(line);
        let Some(password) = fields.get(wanted.len()) else {
            continue;
        };

        let mut pairs = fields.iter().zip(wanted);
        if pairs.all(|(field, value)| field == "*" || field == value) {
            return Some(password.clone());
        }
    }
    None
}

/// Splits a line at its colons. A backslash escapes the next character.
fn split_fields(line: &str) -> Vec<String> {
    let mut fields = Vec::new();
    let mut field = String::new();

    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        match letter {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(letters.next().unwrap_or('\\')),
            _ => field.push(letter),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_that_matches_counts() {
        let text =
            "#db:*:*:*:comment\r\nbroken\r\n\\:\\:1:5432:*:ann:a\\:b\\\\\r\n*:*:work:*:other\r\n";

        let password = |host, user| find_in(text, [host, "5432", "work", user]);
        assert_eq!(password("::1", "ann").unwrap(), "a:b\\");
        assert_eq!(password("#db", "bob").unwrap(), "other");
        assert_eq!(find_in(text, ["db", "5432", "play", "ann"]), None);
    }
}
