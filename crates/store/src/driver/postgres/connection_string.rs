//! Splits a connection string into its parameters. Both of libpq's forms are read: a URL, and
//! pairs of keywords and values.
//!
//! The client library has a parser too, but it refuses libpq's parameters for TLS, and doesn't say
//! which parameters were left out. No message here repeats a value, which may be a password.

use std::{collections::BTreeMap, iter::Peekable, str::Chars};

use percent_encoding::percent_decode_str;

use crate::{Error, Result};

/// Values by their keywords.
pub(super) type Pairs = BTreeMap<String, String>;

/// Returns what follows the scheme of a PostgreSQL URL, or `None` for any other text.
pub(super) fn strip_scheme(text: &str) -> Option<&str> {
    text.strip_prefix("postgres://")
        .or_else(|| text.strip_prefix("postgresql://"))
}

/// Returns the parameters that a connection string gives. Of two with one keyword, the later counts.
pub(super) fn parse(text: &str) -> Result<Pairs> {
    let mut pairs = match strip_scheme(text) {
        Some(url) => parse_url(url)?,
        None => parse_keywords(text)?,
    };
    pairs.retain(|_, value| !value.is_empty());
    Ok(pairs)
}

/// Reads `user:password@host:port,host:port/dbname?keyword=value`, of which each part is optional.
/// That is no URL by the standard, which allows only one host.
fn parse_url(url: &str) -> Result<Pairs> {
    let mut pairs = Pairs::new();

    // A password may hold `/` and `?` unescaped, but an `@` in the query is not its end.
    let (credentials, rest) = match url.split_once('@') {
        Some((before, after)) if !has_query(before) => (before, after),
        _ => ("", url),
    };
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    pairs.insert("user".into(), decode(user)?);
    pairs.insert("password".into(), decode(password)?);

    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (servers, dbname) = address.split_once('/').unwrap_or((address, ""));
    pairs.insert("dbname".into(), decode(dbname)?);

    let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(split_port).unzip();
    pairs.insert("host".into(), decode(&hosts.join(","))?);
    if ports.iter().any(|port| !port.is_empty()) {
        pairs.insert("port".into(), ports.join(","));
    }

    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let Some((keyword, value)) = pair.split_once('=') else {
            return Err(malformed("a parameter after the ? has no ="));
        };
        pairs.insert(decode(keyword)?, decode(value)?);
    }
    Ok(pairs)
}

fn has_query(text: &str) -> bool {
    text.split_once('?')
        .is_some_and(|(address, query)| address.contains('/') && query.contains('='))
}

/// Splits `host:port` or `[address]:port`. The port is empty if there is none.
fn split_port(server: &str) -> (&str, &str) {
    if let Some(bracketed) = server.strip_prefix('[')
        && let Some((address, rest)) = bracketed.split_once(']')
    {
        return (address, rest.trim_start_matches(':'));
    }
    server.split_once(':').unwrap_or((server, ""))
}

fn decode(text: &str) -> Result<String> {
    match percent_decode_str(text).decode_utf8() {
        Ok(decoded) => Ok(decoded.into_owned()),
        Err(_) => Err(malformed("it has an escape with % that is not UTF-8")),
    }
}

/// Reads `host=db password='it\'s mine'`.
fn parse_keywords(text: &str) -> Result<Pairs> {
    let mut pairs = Pairs::new();
    let mut letters = text.trim().chars().peekable();

    while letters.peek().is_some() {
        let mut keyword = String::new();
        while let Some(letter) = letters.next_if(|next| *next != '=' && !next.is_whitespace()) {
            keyword.push(letter);
        }

        skip_spaces(&mut letters);
        if letters.next() != Some('=') {
            return Err(malformed(
                "a word has no = after it; put a value with spaces in single quotes",
            ));
        }

        skip_spaces(&mut letters);
        pairs.insert(keyword, read_value(&mut letters)?);
        skip_spaces(&mut letters);
    }
    Ok(pairs)
}

fn skip_spaces(letters: &mut Peekable<Chars>) {
    while letters.next_if(|next| next.is_whitespace()).is_some() {}
}

/// Reads up to the closing quote, or else up to a space. A backslash escapes the next character.
fn read_value(letters: &mut Peekable<Chars>) -> Result<String> {
    let is_quoted = letters.next_if_eq(&'\'').is_some();

    let mut value = String::new();
    loop {
        match letters.next() {
            None if is_quoted => return Err(malformed("a quote is not closed")),
            None => return Ok(value),
            Some('\'') if is_quoted => return Ok(value),
            Some(letter) if letter.is_whitespace() && !is_quoted => return Ok(value),
            Some('\\') => value.extend(letters.next()),
            Some(letter) => value.push(letter),
        }
    }
}

/// Writes one parameter in the form that [`parse_keywords`] and the client library read.
pub(super) fn write_pair(keyword: &str, value: &str) -> String {
    let escaped = value.replace('\\', "\\\\").replace('\'', "\\'");
    format!("{keyword}='{escaped}' ")
}

fn malformed(cause: &str) -> Error {
    Error::Failed(format!("its connection string can't be read: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn as_text(connection_string: &str) -> String {
        let pairs = parse(connection_string).unwrap();
        let written = pairs.iter().map(|(key, value)| format!("{key}={value}"));
        written.collect::<Vec<_>>().join(" | ")
    }

    #[test]
    fn urls_are_read_as_libpq_reads_them() {
        let cases = [
            ("postgresql://", ""),
            ("postgres://db", "host=db"),
            ("postgres://:a?b=c@db", "host=db | password=a?b=c"),
            (
                "postgres:///work?host=/run/pg",
                "dbname=work | host=/run/pg",
            ),
            ("postgres://%2Frun%2Fpg/w", "dbname=w | host=/run/pg"),
            (
                "postgres://ann:a%40b+c/d?@[::1]:5433,db/w",
                "dbname=w | host=::1,db | password=a@b+c/d? | port=5433, | user=ann",
            ),
            (
                "postgres://db/a?dbname=b&user=ann@bank",
                "dbname=b | host=db | user=ann@bank",
            ),
        ];
        for (url, expected) in cases {
            assert_eq!(as_text(url), expected, "{url}");
        }
    }

    #[test]
    fn keywords_take_quotes_escapes_and_spaces() {
        assert_eq!(
            as_text(r" host = db  password='it\'s a \\' user=a\ b dbname=''"),
            r"host=db | password=it's a \ | user=a b"
        );
        assert_eq!(as_text(&write_pair("password", r"'\ ")), r"password='\ ");
    }

    #[test]
    fn a_malformed_string_is_refused_without_repeating_it() {
        for text in [
            "password=top secret",
            "password='secret",
            "postgres://db?secret",
        ] {
            let message = parse(text).unwrap_err().to_string();
            assert!(!message.contains("secret"), "{message}");
        }
    }
}
