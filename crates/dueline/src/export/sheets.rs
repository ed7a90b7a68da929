//! Defines the columns of each export. A spreadsheet gets its times in the active entity's zone.

use std::sync::Arc;

use dueline_domain::{
    Key,
    case::{FieldType, value_as_text},
    report::{Figures, percent_in_digits},
    worklist::Filter,
};
use dueline_engine::{
    Context, Page, Paging, audit,
    report::{self, ReportQuery},
    worklist,
};
use dueline_table::Cell;
use jiff::Timestamp;
use serde_json::Value;

use super::Sheet;

fn text(value: Option<impl ToString>) -> Cell {
    value.map_or(Cell::Empty, |value| Cell::Text(value.to_string()))
}

fn number(value: Option<impl ToString>) -> Cell {
    value.map_or(Cell::Empty, |value| Cell::Number(value.to_string()))
}

fn time(cx: &Context, at: Option<Timestamp>) -> Cell {
    let Some(at) = at else {
        return Cell::Empty;
    };
    let zone = &cx.office.time_of_entity(cx.entity).zone;
    Cell::Time(zone.local(at), at.to_string())
}

/// Returns the cell for a field's value. A value that doesn't fit the field's type is text.
fn field_cell(cx: &Context, key: &Key, value: Option<&Value>) -> Cell {
    let Some(written) = value.map(value_as_text) else {
        return Cell::Empty;
    };

    let is_number = written.parse::<f64>().is_ok_and(f64::is_finite);
    match cx.office.field(None, key).map(|field| field.r#type) {
        Some(FieldType::Number) if is_number => Cell::Number(written),
        Some(FieldType::Date) if let Ok(date) = written.parse() => Cell::Date(date),
        _ => Cell::Text(written),
    }
}

/// Returns the sheet of the items that a filter finds. With `own`, it looks only on the caller's
/// worklist.
pub(crate) fn items(filter: Filter, own: bool) -> Sheet {
    let header = &[
        "id",
        "entity",
        "kind",
        "title",
        "reference",
        "action",
        "customer",
        "amount",
        "currency",
        "sla",
        "state",
        "urgency",
        "assignee",
        "received_at",
        "due_at",
        "finished_at",
        "finished_by",
        "worked_seconds",
        "outcome",
        "original_due_at",
        "waiting_until",
        "waited_for_others_seconds",
        "order",
        "case",
        "team",
        "takes",
        "description",
        "subject.type",
        "subject.id",
        "subject.sub_id",
    ];
    let read = move |cx: &mut Context, paging: &Paging, field_keys: &[Key]| {
        let page = if own {
            worklist::worklist(cx, &filter, paging)?
        } else {
            worklist::list(cx, &filter, paging)?
        };
        Ok(page.map(|item| {
            let subject = item.subject.as_ref();
            let mut row = vec![
                number(Some(item.id)),
                text(Some(item.entity)),
                text(Some(item.kind)),
                Cell::Text(item.title),
                text(item.reference),
                text(item.action),
                text(item.customer),
                number(item.amount),
                text(item.currency),
                text(Some(item.sla)),
                text(Some(item.state)),
                text(Some(item.urgency)),
                text(item.assignee),
                time(cx, Some(item.received_at)),
                time(cx, item.due_at),
                time(cx, item.finished_at),
                text(item.finished_by),
                number(Some(item.worked_seconds)),
                text(item.outcome),
                time(cx, item.original_due_at),
                time(cx, item.waiting.map(|waiting| waiting.until)),
                number(Some(item.waited_for_others_seconds)),
                text(item.order),
                number(Some(item.case)),
                text(item.team),
                text(Some(item.takes)),
                text(item.description),
                text(subject.map(|subject| &subject.r#type)),
                text(subject.map(|subject| &subject.id)),
                text(subject.and_then(|subject| subject.sub_id.as_ref())),
            ];
            for key in field_keys {
                row.push(field_cell(cx, key, item.fields.get(key)));
            }
            row
        }))
    };
    Sheet {
        name: "items",
        header,
        has_field_columns: true,
        read: Arc::new(read),
    }
}

/// Returns the sheet of the history entries that a filter finds.
pub(crate) fn history(filter: audit::HistoryFilter) -> Sheet {
    let header = &[
        "id",
        "at",
        "event",
        "entity",
        "item",
        "actor",
        "via",
        "credential",
        "detail",
        "title",
        "reference",
        "amount",
        "currency",
    ];
    let read = move |cx: &mut Context, paging: &Paging, _: &[Key]| {
        Ok(audit::history(cx, &filter, paging)?.map(|entry| {
            let about = entry.about.as_ref();
            vec![
                number(Some(entry.id)),
                time(cx, Some(entry.at)),
                text(Some(entry.event)),
                text(entry.entity),
                number(entry.item),
                text(entry.actor),
                text(entry.via),
                number(entry.credential),
                text(Some(Value::from(entry.detail))),
                text(about.map(|item| &item.title)),
                text(about.and_then(|item| item.reference.as_ref())),
                number(about.and_then(|item| item.amount)),
                text(about.and_then(|item| item.currency)),
            ]
        }))
    };
    Sheet {
        name: "history",
        header,
        has_field_columns: false,
        read: Arc::new(read),
    }
}

/// Returns the sheet of a report, with one row for each day and group, and a last one for the total.
pub(crate) fn report(query: ReportQuery) -> Sheet {
    let header = &[
        "date",
        "key",
        "name",
        "done",
        "late",
        "cancelled",
        "timed",
        "worked_seconds",
        "expected_seconds",
        "backlog",
        "originally_late",
        "waited_for_others",
        "waited_for_others_seconds",
        "on_time_percent",
        "reviewed",
        "returned",
        "returned_percent",
        "mean_age_seconds",
        "oldest_seconds",
    ];
    let read = move |cx: &mut Context, _: &Paging, _: &[Key]| {
        let report = report::report(cx, query)?;

        let mut rows = Vec::new();
        for day in &report.days {
            for group in &day.groups {
                let key = group.key.as_ref();
                let name = key.map(|key| cx.office.name_of(report.by.collection(), key));
                let mut row = vec![Cell::Date(day.date), text(key), text(name)];
                row.extend(figure_cells(group.figures));
                rows.push(row);
            }
        }

        let mut total = vec![Cell::Empty, Cell::Empty, text(Some("Total"))];
        total.extend(figure_cells(report.total));
        rows.push(total);
        Ok(Page {
            data: rows,
            next: None,
        })
    };
    Sheet {
        name: "report",
        header,
        has_field_columns: false,
        read: Arc::new(read),
    }
}

fn figure_cells(figures: Figures) -> Vec<Cell> {
    vec![
        number(Some(figures.done)),
        number(Some(figures.late)),
        number(Some(figures.cancelled)),
        number(Some(figures.timed)),
        number(Some(figures.worked_seconds)),
        number(Some(figures.expected_seconds)),
        number(Some(figures.backlog)),
        number(Some(figures.originally_late)),
        number(Some(figures.waited_for_others)),
        number(Some(figures.waited_for_others_seconds)),
        number(figures.on_time_percent().map(percent_in_digits)),
        number(Some(figures.reviewed)),
        number(Some(figures.returned)),
        number(figures.returned_percent().map(percent_in_digits)),
        number(figures.mean_age_seconds()),
        number(Some(figures.oldest_seconds)),
    ]
}
