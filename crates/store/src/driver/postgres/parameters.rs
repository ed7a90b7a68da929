//! Gathers the parameters of a connection as libpq does: from the connection string, and then from
//! the environment.
//!
//! Each of libpq's parameters is either honoured or refused by name. None that asks for protection
//! is ignored.

use std::{collections::BTreeMap, path::PathBuf};

use Support::{ByDueline, ByLibrary, Only};

use super::connection_string::{self, Pairs};
use crate::{Error, Result};

/// How a parameter is honoured.
#[derive(Clone, Copy)]
enum Support {
    /// It is passed on to the client library.
    ByLibrary,
    /// The connector or its TLS reads it.
    ByDueline,
    /// Only these values are accepted, which ask for nothing but what Dueline does anyway.
    Only(&'static [&'static str]),
}

const UNSUPPORTED: Support = Only(&[]);

/// Each keyword, with its environment variable if it has one.
const KEYWORDS: &[(&str, Option<&str>, Support)] = &[
    ("host", Some("PGHOST"), ByDueline),
    ("hostaddr", Some("PGHOSTADDR"), ByDueline),
    ("port", Some("PGPORT"), ByDueline),
    ("dbname", Some("PGDATABASE"), ByLibrary),
    ("user", Some("PGUSER"), ByLibrary),
    ("password", Some("PGPASSWORD"), ByLibrary),
    ("passfile", Some("PGPASSFILE"), ByDueline),
    ("schema", None, ByDueline),
    ("options", Some("PGOPTIONS"), ByLibrary),
    ("application_name", Some("PGAPPNAME"), ByLibrary),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT"), ByLibrary),
    ("keepalives", None, ByLibrary),
    ("keepalives_idle", None, ByLibrary),
    ("keepalives_interval", None, ByLibrary),
    ("keepalives_count", None, ByLibrary),
    ("keepalives_retries", None, ByLibrary),
    ("fallback_application_name", None, ByDueline),
    ("tcp_user_timeout", None, ByLibrary),
    ("load_balance_hosts", Some("PGLOADBALANCEHOSTS"), ByLibrary),
    ("channel_binding", Some("PGCHANNELBINDING"), ByLibrary),
    ("sslnegotiation", Some("PGSSLNEGOTIATION"), ByLibrary),
    ("sslmode", Some("PGSSLMODE"), ByDueline),
    ("sslrootcert", Some("PGSSLROOTCERT"), ByDueline),
    ("sslcrl", Some("PGSSLCRL"), ByDueline),
    ("sslcert", Some("PGSSLCERT"), ByDueline),
    ("sslkey", Some("PGSSLKEY"), ByDueline),
    (
        "ssl_min_protocol_version",
        Some("PGSSLMINPROTOCOLVERSION"),
        ByDueline,
    ),
    (
        "ssl_max_protocol_version",
        Some("PGSSLMAXPROTOCOLVERSION"),
        Only(&["TLSv1.3"]),
    ),
    (
        "target_session_attrs",
        Some("PGTARGETSESSIONATTRS"),
        Only(&["any", "read-write", "primary"]),
    ),
    (
        "client_encoding",
        Some("PGCLIENTENCODING"),
        Only(&["UTF8", "UTF-8", "auto"]),
    ),
    (
        "gssencmode",
        Some("PGGSSENCMODE"),
        Only(&["disable", "prefer"]),
    ),
    ("gssdelegation", Some("PGGSSDELEGATION"), Only(&["0"])),
    ("requiressl", Some("PGREQUIRESSL"), Only(&["0"])),
    ("sslcertmode", Some("PGSSLCERTMODE"), Only(&["allow"])),
    ("sslcompression", Some("PGSSLCOMPRESSION"), Only(&["0"])),
    ("sslsni", Some("PGSSLSNI"), Only(&["1"])),
    (
        "min_protocol_version",
        Some("PGMINPROTOCOLVERSION"),
        Only(&["3.0"]),
    ),
    ("gsslib", Some("PGGSSLIB"), UNSUPPORTED),
    ("krbsrvname", Some("PGKRBSRVNAME"), UNSUPPORTED),
    ("require_auth", Some("PGREQUIREAUTH"), UNSUPPORTED),
    ("requirepeer", Some("PGREQUIREPEER"), UNSUPPORTED),
    ("service", Some("PGSERVICE"), UNSUPPORTED),
    ("sslcrldir", Some("PGSSLCRLDIR"), UNSUPPORTED),
    ("sslpassword", None, UNSUPPORTED),
];

/// Returns whether a text is a PostgreSQL URL, or has one of libpq's keywords before an `=`.
pub(crate) fn is_connection_string(text: &str) -> bool {
    let mut before_each_sign = text.rsplit('=').skip(1);
    let has_keyword = before_each_sign.any(|before| {
        let word = before.split_whitespace().last().unwrap_or_default();
        support_of(&word.to_lowercase()).is_some()
    });
    has_keyword || connection_string::strip_scheme(text).is_some()
}

fn support_of(keyword: &str) -> Option<Support> {
    let (_, _, support) = KEYWORDS.iter().find(|(known, ..)| *known == keyword)?;
    Some(*support)
}

/// The parameters of a connection, all of which are supported.
pub(super) struct Parameters {
    pairs: Pairs,
    /// The folder in which libpq looks for the files that no parameter names.
    home: Option<PathBuf>,
}

impl Parameters {
    pub fn gather(connection_string: &str) -> Result<Self> {
        let mut variables = BTreeMap::new();
        for name in KEYWORDS.iter().filter_map(|(_, variable, _)| *variable) {
            if let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) {
                variables.insert(name, value.to_string_lossy().into_owned());
            }
        }

        Ok(Self {
            pairs: combine(connection_string, &variables)?,
            home: std::env::home_dir(),
        })
    }

    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.pairs.get(keyword).map(String::as_str)
    }

    /// Returns the file that a parameter names, or else libpq's default under the home folder, if
    /// that exists.
    pub fn file(&self, keyword: &str, default: &str) -> Option<PathBuf> {
        if let Some(path) = self.get(keyword) {
            return Some(path.into());
        }
        let path = self.home.as_ref()?.join(default);
        path.exists().then_some(path)
    }

    /// Returns a connection string with the parameters that the client library reads itself.
    pub fn for_library(&self) -> String {
        let mut text = String::new();
        for (keyword, value) in &self.pairs {
            if matches!(support_of(keyword), Some(ByLibrary)) {
                // The library has a name of its own for this one.
                let keyword = &keyword.replace("keepalives_count", "keepalives_retries");
                text += &connection_string::write_pair(keyword, value);
            }
        }
        text
    }
}

/// Reads a connection string, and takes what it leaves out from the environment's `variables`.
fn combine(text: &str, variables: &BTreeMap<&str, String>) -> Result<Pairs> {
    let mut pairs = connection_string::parse(text)?;
    for (keyword, value) in &pairs {
        let Some(support) = support_of(keyword) else {
            let message = format!("{keyword} is not a connection parameter that Dueline knows");
            return Err(Error::Failed(message));
        };
        check_value(keyword, value, support)?;
    }
    if connection_string::strip_scheme(text).is_some() {
        keep_full_verification(&mut pairs);
    }

    for (keyword, variable, support) in KEYWORDS {
        if let Some(name) = variable
            && let Some(value) = variables.get(name)
            && !pairs.contains_key(*keyword)
        {
            check_value(name, value, *support)?;
            pairs.insert((*keyword).to_owned(), value.clone());
        }
    }
    Ok(pairs)
}

/// In a URL, `sslmode=require` and a lone `sslrootcert` mean `verify-full`. That is more than they
/// mean to libpq, but URLs that were written for an earlier release rely on it.
fn keep_full_verification(pairs: &mut Pairs) {
    let verifies = match pairs.get("sslmode") {
        Some(mode) => mode == "require",
        None => pairs.contains_key("sslrootcert"),
    };
    if verifies {
        pairs.insert("sslmode".into(), "verify-full".into());
    }
}

/// Refuses a value that isn't supported. `name` is the keyword or the variable that gave it.
fn check_value(name: &str, value: &str, support: Support) -> Result<()> {
    let Only(accepted) = support else {
        return Ok(());
    };
    if accepted
        .iter()
        .any(|known| known.eq_ignore_ascii_case(value))
    {
        return Ok(());
    }

    let message = if accepted.is_empty() {
        format!("{name} is set, and Dueline doesn't support it")
    } else {
        format!("Dueline supports {name} only as {}", accepted.join(" or "))
    };
    Err(Error::Failed(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_variable(text: &str, name: &str, value: &str) -> Result<Pairs> {
        combine(text, &BTreeMap::from([(name, value.to_owned())]))
    }

    #[test]
    fn a_variable_fills_in_only_what_the_string_leaves_out() {
        let sslmode =
            |text| with_variable(text, "PGSSLMODE", "require").unwrap()["sslmode"].clone();

        assert_eq!(sslmode("postgres://db"), "require");
        assert_eq!(sslmode("host=db sslmode=disable"), "disable");
        assert_eq!(sslmode("host=db sslmode=require"), "require");
        assert_eq!(sslmode("postgres://db?sslmode=require"), "verify-full");
        assert_eq!(sslmode("postgres://db?sslrootcert=ca.pem"), "verify-full");
    }

    #[test]
    fn what_is_not_supported_is_refused_by_its_name() {
        let cases = [
            ("host=db", "PGSERVICE", "bank", "PGSERVICE"),
            ("host=db", "PGGSSENCMODE", "require", "PGGSSENCMODE"),
            ("host=db", "PGREQUIRESSL", "1", "PGREQUIRESSL"),
            ("host=db sslpassword=x", "PGUSER", "ann", "sslpassword"),
            (
                "postgres://db?ssl_mode=require",
                "PGUSER",
                "ann",
                "ssl_mode",
            ),
        ];
        for (text, variable, value, named) in cases {
            let message = with_variable(text, variable, value)
                .unwrap_err()
                .to_string();
            assert!(message.contains(named), "{message}");
        }
    }

    #[test]
    fn a_file_is_not_taken_for_a_connection_string() {
        assert!(is_connection_string("host=db dbname=dueline"));
        assert!(is_connection_string(" Host = db"));
        assert!(is_connection_string("hots=db password=secret"));
        assert!(!is_connection_string("./host=db"));
        assert!(!is_connection_string("year=2027.db"));
    }
}
