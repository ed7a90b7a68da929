//! Reads files as people really save them: tables in CSV, xlsx, xls or ods, and holidays in iCalendar. It
//! also writes tables for spreadsheets.
//!
//! A [`Source`] finds a file's format and encoding, and a [`Table`] yields its rows one at a time.
//! The files come from users, so every reader has limits on the memory and the time that it takes.
//!
//! ```
//! use dueline_table::Source;
//!
//! let file = std::io::Cursor::new(b"Prices\r\n\r\nTitle;Amount\r\n Caf\xe9 ;3,50\r\n");
//! Source::open(file, None)?.read_table(None, &|_| false, |table| {
//!     assert_eq!(table.header.cells, ["Title", "Amount"]);
//!     let row = table.next_row()?.unwrap();
//!     assert_eq!((row.line, row.cells), (4, vec!["Café".to_owned(), "3,50".to_owned()]));
//!     Ok::<_, dueline_domain::Problem>(())
//! })?;
//! # Ok::<(), dueline_domain::Problem>(())
//! ```

mod delimited;
mod durations;
mod holidays;
mod limits;
mod numbers;
mod source;
mod table;
mod times;
mod workbook;
mod write;
mod xml;

pub use durations::read_duration;
pub use holidays::{Choice, Holiday, Holidays};
pub use numbers::{DecimalSign, read_number, read_number_with_exponent, split_off_currency};
pub use source::{Source, unreadable};
pub use table::{Origin, Row, Table, plain_name};
pub use times::{DateOrder, WrittenTime};
pub use write::{Cell, write_csv, write_xlsx};
pub use xml::XmlReader;
