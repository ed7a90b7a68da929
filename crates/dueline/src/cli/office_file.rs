//! An office file: its content as JSON, and the line on which each field stands.

mod size;

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use dueline_domain::{
    Key, Problem,
    limits::BULK_BYTES,
    office::{Office, Settings, records_of_document},
};
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::output::refused_file;

/// A field with a longer path is given the line of the table around it.
const PATH_BYTES: usize = 200;

pub(super) struct OfficeFile {
    pub document: Value,
    path: PathBuf,
    /// Every field's path and line.
    fields: Vec<(String, u64)>,
}

impl OfficeFile {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let mut text = String::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(BULK_BYTES as u64 + 1).read_to_string(&mut text));
        read.with_context(|| format!("{} can't be read as UTF-8 text", path.display()))?;
        ensure!(
            text.len() <= BULK_BYTES,
            "{} is larger than the limit of 32 MiB",
            path.display()
        );
        Self::parse(path, &text)
    }

    pub fn parse(path: &Path, text: &str) -> anyhow::Result<Self> {
        size::check(text).with_context(|| format!("{} is too large", path.display()))?;
        let mut reader = Reader {
            breaks: text.match_indices('\n').map(|(at, _)| at).collect(),
            fields: Vec::new(),
        };
        let table = DeTable::parse(text).map_err(|error| {
            let line = error.span().map(|span| reader.line(span.start));
            refused_file(
                path,
                &[Problem {
                    line,
                    ..Problem::new("", error.message())
                }],
            )
        })?;
        let document = reader.json("", &DeValue::Table(table.into_inner()));
        Ok(Self {
            document,
            path: path.to_owned(),
            fields: reader.fields,
        })
    }

    /// In the file's order.
    pub fn entities(&self) -> Vec<Key> {
        let keys = self.document["entities"]
            .as_object()
            .into_iter()
            .flat_map(|entities| entities.keys());
        let mut keys: Vec<Key> = keys.filter_map(|key| key.parse().ok()).collect();
        keys.sort_by_cached_key(|key| self.line_of(&format!("entities.{key}")));
        keys
    }

    /// The checked settings, without a server.
    pub fn office(&self) -> anyhow::Result<Office> {
        let read = || {
            Settings::from_records(&records_of_document(self.document.clone())?).map(Office::new)
        };
        read()
            .and_then(|office| office.check().map(|()| office))
            .map_err(|refusal| self.refused(&refusal.into_problems()))
    }

    /// An error that names the file, and the line and field of each problem.
    pub fn refused(&self, problems: &[Problem]) -> anyhow::Error {
        let located = |problem: &Problem| Problem {
            line: self.line_of(&problem.field),
            ..problem.clone()
        };
        let mut problems: Vec<_> = problems.iter().take(1_000).map(located).collect();
        problems.sort_by_key(|problem| problem.line);
        refused_file(&self.path, &problems)
    }

    /// The line of a field, or of the nearest table that the file has around it.
    fn line_of(&self, field: &str) -> Option<u64> {
        let holds = |path: &str| {
            field
                .strip_prefix(path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        self.fields
            .iter()
            .filter(|(path, _)| holds(path))
            .max_by_key(|(path, _)| path.len())
            .map(|(_, line)| *line)
    }
}

/// Reads the lines of one table, as they were given on the command line.
pub(super) fn fields(lines: &[String]) -> anyhow::Result<Value> {
    Ok(OfficeFile::parse("the list of fields".as_ref(), &lines.join("\n"))?.document)
}

struct Reader {
    breaks: Vec<usize>,
    fields: Vec<(String, u64)>,
}

impl Reader {
    fn line(&self, offset: usize) -> u64 {
        self.breaks.partition_point(|at| *at < offset) as u64 + 1
    }

    /// Dates and decimal numbers become the text that they were written as, so quotes around them may be left out.
    fn json(&mut self, path: &str, value: &DeValue) -> Value {
        match value {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Float(number) => number.as_str().into(),
            DeValue::Datetime(at) => at.to_string().into(),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map_or_else(|_| number.as_str().into(), Value::from),
            DeValue::Array(entries) => {
                let entries = entries.iter().enumerate();
                entries
                    .map(|(index, entry)| {
                        self.field(
                            format!("{path}[{index}]"),
                            entry.span().start,
                            entry.get_ref(),
                        )
                    })
                    .collect()
            }
            DeValue::Table(fields) => {
                let dot = if path.is_empty() { "" } else { "." };
                let fields = fields.iter().map(|(key, value)| {
                    (key.get_ref().to_string(), key.span().start, value.get_ref())
                });
                fields
                    .map(|(key, offset, value)| {
                        (
                            key.clone(),
                            self.field(format!("{path}{dot}{key}"), offset, value),
                        )
                    })
                    .collect()
            }
        }
    }

    fn field(&mut self, path: String, offset: usize, value: &DeValue) -> Value {
        if path.len() > PATH_BYTES {
            return self.json(&path[..path.ceil_char_boundary(PATH_BYTES)], value);
        }
        let json = self.json(&path, value);
        self.fields.push((path, self.line(offset)));
        json
    }
}
