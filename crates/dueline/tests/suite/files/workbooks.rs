//! Workbooks in xlsx, xls and ods, whose cells are read as their sheet shows them.

use serde_json::Value;

use super::{preview, trackers::import};
use crate::support::{Site, assert_has, column};

macro_rules! sample {
    ($name:literal) => {
        include_bytes!(concat!("../../../../../testdata/imports/", $name)).as_slice()
    };
}

#[test]
fn leading_zeros_and_merged_cells_are_kept_in_every_format() {
    for file in [
        sample!("formats.xlsx"),
        sample!("formats.xls"),
        sample!("formats.ods"),
    ] {
        let items = Value::from(import(&Site::new(), "", file));

        assert_eq!(column(&items, "reference"), ["00123", "00045"]);
        assert_eq!(column(&items, "team"), ["credits"; 2]);
    }
}

#[test]
fn dates_durations_and_money_are_read_alike_from_every_format() {
    let site = Site::new();

    for file in [
        sample!("typed.xlsx"),
        sample!("typed.xls"),
        sample!("typed.ods"),
    ] {
        let previewed = preview(&site, "items?sheet=Open", file);

        assert_has!(previewed, { "added": 1, "left_out": 1, "sheets": ["Notes", "Open"] });
        assert_has!(previewed["sample"][0], {
            "title": "Müller & Söhne", "amount": "1250.5", "currency": "GBP", "takes": "90m",
            "received_at": "2027-01-13T08:30:00Z", "due_at": "2027-03-04T23:00:00Z",
        });
    }
}

#[test]
fn a_workbook_from_an_old_excel_is_read() {
    let items = import(&Site::new(), "", sample!("old.xls"));

    assert_eq!(items.len(), 1);
}
