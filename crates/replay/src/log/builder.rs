//! From records to rows: starts are paired with their completions, and what gives no row is noted with the cause.

use std::collections::VecDeque;

use dueline_domain::Problem;
use foldhash::HashMap;

use super::{DateOrder, Log, Omission, Options, Row, columns::Record, times::Readings};

/// Rows and events, whether they give an item or are left out. A few numbers of each stay in memory.
const MOST_RECORDS: usize = 10_000_000;
/// The distinct names of cases, activities, people and classes.
const NAME_BYTES: usize = 100 << 20;

pub(super) struct Rows<'a> {
    options: &'a Options,
    /// Of cases, activities, people and classes.
    names: [HashMap<String, u32>; 4],
    name_bytes: usize,
    marks: Vec<Mark>,
    left_out: Vec<(u64, Omission)>,
    /// The order of day and month, with the line that showed it, if it wasn't given.
    order: Option<(DateOrder, Option<u64>)>,
    /// The first time that reads differently in the two orders.
    ambiguous: Option<(u64, String)>,
}

/// A start, a completion, or both.
struct Mark {
    line: u64,
    case: u32,
    activity: u32,
    person: Option<u32>,
    class: Option<u32>,
    start: Option<Readings>,
    end: Option<Readings>,
}

impl<'a> Rows<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            names: Default::default(),
            name_bytes: 0,
            marks: Vec::new(),
            left_out: Vec::new(),
            order: options.dates.map(|order| (order, None)),
            ambiguous: None,
        }
    }

    pub fn leave_out(&mut self, line: u64, cause: Omission) {
        self.left_out.push((line, cause));
    }

    /// Refuses the log if it has no room for the record on this line.
    pub fn check_room(&self, line: u64) -> Result<(), Problem> {
        let message = if self.marks.len() + self.left_out.len() >= MOST_RECORDS {
            "the log has more than the limit of 10 million rows or events; split it"
        } else if self.name_bytes > NAME_BYTES {
            "the log's distinct names take more than the limit of 100 MiB"
        } else {
            return Ok(());
        };
        Err(Problem::new("", message).on_line(line))
    }

    pub fn add(&mut self, line: u64, record: &Record) -> Result<(), Problem> {
        let mark = match self.mark(line, record) {
            Ok(mark) => mark,
            Err(cause) => {
                self.leave_out(line, cause);
                return Ok(());
            }
        };
        let times = [
            (mark.start, record.start.flatten().or(record.end)),
            (mark.end, record.end),
        ];
        self.marks.push(mark);
        times
            .into_iter()
            .filter_map(|(readings, text)| readings.zip(text))
            .try_for_each(|(readings, text)| self.learn_order(line, readings, text))
    }

    fn mark(&mut self, line: u64, record: &Record) -> Result<Mark, Omission> {
        let time = |text: Option<&str>| {
            Readings::of(text.ok_or(Omission::NoTime)?, self.options.zone.as_ref())
                .ok_or(Omission::UnreadableTime)
        };
        let is = |transition: &str| {
            record
                .lifecycle
                .is_some_and(|own| own.eq_ignore_ascii_case(transition))
        };
        let (start, end) = match record.start {
            Some(Some(start)) => (Some(time(Some(start))?), Some(time(record.end)?)),
            _ if is("start") => (Some(time(record.end)?), None),
            Some(None) if record.lifecycle.is_none() => return Err(Omission::NoTime),
            _ if is("complete") || record.lifecycle.is_none() => (None, Some(time(record.end)?)),
            _ => return Err(Omission::OtherTransition),
        };
        let given = [
            Some(record.case.ok_or(Omission::NoCase)?),
            Some(record.activity.ok_or(Omission::NoActivity)?),
            record.resource,
            record.class,
        ];
        let [case, activity, person, class] = std::array::from_fn(|sort| {
            let (name, known) = (given[sort]?, &mut self.names[sort]);
            if let Some(position) = known.get(name) {
                return Some(*position);
            }
            let next = known.len() as u32;
            self.name_bytes += name.len();
            known.insert(name.to_owned(), next);
            Some(next)
        });
        Ok(Mark {
            line,
            case: case.unwrap_or(0),
            activity: activity.unwrap_or(0),
            person,
            class,
            start,
            end,
        })
    }

    fn learn_order(&mut self, line: u64, readings: Readings, text: &str) -> Result<(), Problem> {
        match (readings.shows(), self.order) {
            (Some(shown), None) => self.order = Some((shown, Some(line))),
            (Some(shown), Some((order, since))) if shown != order => {
                let source = since.map_or("--dates".to_owned(), |since| format!("line {since}"));
                return Err(Problem::new(
                    "",
                    format!("{text:?} has day and month in another order than {source}"),
                )
                .on_line(line));
            }
            (None, _) if readings.0[0] != readings.0[1] => {
                _ = self
                    .ambiguous
                    .get_or_insert_with(|| (line, text.to_owned()))
            }
            _ => {}
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Log, Problem> {
        if let (None, Some((line, text))) = (self.order, &self.ambiguous) {
            let cause = format!(
                "{text:?} could be read two ways; say --dates day-first or --dates month-first"
            );
            return Err(Problem::new("", cause).on_line(*line));
        }
        let mut rows = self.pair(self.order.map_or(0, |(order, _)| order as usize));
        rows.sort_by_key(|(row, _)| (row.start, row.line));
        for (row, completion) in &rows {
            let cause = if row.end < row.start {
                Some(Omission::EndBeforeStart)
            } else {
                row.person.is_none().then_some(Omission::NoResource)
            };
            self.left_out.extend(cause.into_iter().flat_map(|cause| {
                [Some(row.line), *completion]
                    .into_iter()
                    .flatten()
                    .map(move |line| (line, cause))
            }));
        }
        self.left_out.sort_unstable();
        let rows = rows
            .into_iter()
            .map(|(row, _)| row)
            .filter(|row| row.end >= row.start)
            .collect();
        let [cases, activities, people, classes] = self.names.map(|known| {
            let mut names = vec![String::new(); known.len()];
            known
                .into_iter()
                .for_each(|(name, position)| names[position as usize] = name);
            names
        });
        Ok(Log {
            rows,
            cases,
            activities,
            people,
            classes,
            left_out: self.left_out,
        })
    }

    /// Answers the rows, each with the line of its completion where that is an event of its own. A completion goes with the
    /// latest open start of its case and activity, and with one of the same person's if there is any.
    fn pair(&mut self, order: usize) -> Vec<(Row, Option<u64>)> {
        let read = |readings: Option<Readings>| readings?.0[order];
        let mut marks = std::mem::take(&mut self.marks);
        marks.sort_by_key(|mark| (mark.case, mark.activity, read(mark.start.or(mark.end))));
        let mut rows = Vec::with_capacity(marks.len());
        for marks in marks.chunk_by(|a, b| (a.case, a.activity) == (b.case, b.activity)) {
            let mut open = VecDeque::<&Mark>::new();
            for mark in marks {
                let Some(end) = read(mark.end) else {
                    open.push_front(mark);
                    continue;
                };
                let own = || {
                    open.iter()
                        .take(64)
                        .position(|start| start.person == mark.person)
                        .unwrap_or(0)
                };
                let first = if mark.start.is_some() {
                    Some(mark)
                } else {
                    open.remove(own())
                };
                match first.and_then(|first| Some((first, read(first.start)?))) {
                    Some((first, start)) => {
                        let Mark {
                            line,
                            case,
                            activity,
                            ..
                        } = *first;
                        let (person, class) =
                            (first.person.or(mark.person), first.class.or(mark.class));
                        rows.push((
                            Row {
                                line,
                                case,
                                activity,
                                person,
                                class,
                                start,
                                end,
                            },
                            mark.start.is_none().then_some(mark.line),
                        ));
                    }
                    None => self.leave_out(mark.line, Omission::UnpairedCompletion),
                }
            }
            self.left_out.extend(
                open.iter()
                    .map(|start| (start.line, Omission::UnpairedStart)),
            );
        }
        rows
    }
}
