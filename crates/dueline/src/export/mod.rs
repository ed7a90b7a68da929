//! Exports lists as CSV or xlsx files, for the API and the pages. The rows are read page by page and
//! sent as they are written, so an export of any size takes little memory.

mod sheets;

use std::{
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use axum::{
    body::{Body, Bytes},
    http::header,
    response::{IntoResponse, Response},
};
use dueline_domain::{Key, limits::PAGE_ROWS};
use dueline_engine::{Caller, Context, Engine, Error, Page, Paging, Result};
use dueline_table::Cell;
use serde::Deserialize;
pub(crate) use sheets::{history, items, report};
use tokio::{
    runtime::Handle,
    sync::{Semaphore, mpsc},
};
use utoipa::{IntoParams, ToSchema};

/// A download is given up when its client has taken nothing for this long.
const SEND_TIMEOUT: Duration = Duration::from_mins(1);

/// Limits the number of downloads at once, because each holds a thread until its client is done.
static DOWNLOAD_SLOTS: Semaphore = Semaphore::const_new(8);

#[derive(Debug, Clone, Copy, Default, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum FileFormat {
    #[default]
    Csv,
    Xlsx,
}

impl FileFormat {
    fn content_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv; charset=utf-8",
            Self::Xlsx => XLSX,
        }
    }
}

/// The query parameters that every export takes.
#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Download {
    /// The format of the file. It defaults to `csv`.
    pub format: Option<FileFormat>,
}

pub(crate) const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

/// A list that can be exported: its file name, its column names, and a way to read its rows.
pub(crate) struct Sheet {
    name: &'static str,
    header: &'static [&'static str],
    /// Whether a column for each of the fields of the office's actions follows those of `header`.
    has_field_columns: bool,
    read: Arc<ReadPage>,
}

/// Reads one page of rows. It is also given the keys of the field columns.
type ReadPage = dyn Fn(&mut Context, &Paging, &[Key]) -> Result<Page<Vec<Cell>>> + Send + Sync;

/// The end of a channel whose other end is the body of a response.
type BodySender = mpsc::Sender<io::Result<Bytes>>;

impl Sheet {
    /// Returns a response that streams the file.
    ///
    /// The first page is read before the response begins, so that a refusal still gets its status.
    /// A later error can only abort the download.
    pub async fn send(
        self,
        engine: Engine,
        caller: Caller,
        download: Download,
    ) -> Result<Response> {
        let format = download.format.unwrap_or_default();
        let mut field_keys = Vec::new();
        if self.has_field_columns {
            field_keys = engine.read(&caller, keys_of_fields).await?;
        }
        let field_names: Vec<_> = field_keys
            .iter()
            .map(|key| format!("fields.{key}"))
            .collect();

        let mut rows = Rows::new(engine, caller, self.read, field_keys);
        rows.load_page(None).await?;

        let slot = DOWNLOAD_SLOTS
            .try_acquire()
            .map_err(|_| Error::Overloaded)?;
        let (sender, mut receiver) = mpsc::channel(4);
        tokio::task::spawn_blocking(move || {
            let mut header = self.header.to_vec();
            header.extend(field_names.iter().map(String::as_str));
            write_file(format, &header, rows, sender);
            drop(slot);
        });

        let disposition = format!("attachment; filename=\"{}.{format}\"", self.name);
        let headers = [
            (header::CONTENT_TYPE, format.content_type().to_owned()),
            (header::CONTENT_DISPOSITION, disposition),
        ];
        let chunks = futures_util::stream::poll_fn(move |cx| receiver.poll_recv(cx));
        Ok((headers, Body::from_stream(chunks)).into_response())
    }
}

fn keys_of_fields(cx: &mut Context) -> Result<Vec<Key>> {
    Ok(cx.office.all_fields().into_keys().cloned().collect())
}

/// Writes the whole file into the response. It blocks, so it needs a thread of its own.
fn write_file(format: FileFormat, header: &[&str], rows: Rows, sender: BodySender) {
    let mut file = io::BufWriter::with_capacity(64 << 10, BodyWriter(&sender));
    let written = match format {
        FileFormat::Csv => dueline_table::write_csv(&mut file, header, rows),
        FileFormat::Xlsx => dueline_table::write_xlsx(&mut file, header, rows),
    };
    let Err(error) = written.and_then(|()| file.flush()) else {
        return;
    };
    tracing::warn!("a download broke off: {error}");

    // Taking the writer apart discards its buffer, which dropping it would try to send.
    let _ = file.into_parts();
    // An error in the body aborts the response, so that the client doesn't take it for whole.
    let sender = sender.clone();
    tokio::spawn(async move { sender.send(Err(error)).await.is_ok() });
}

/// Iterates over a sheet's rows, and blocks to read the next page when one is used up.
struct Rows {
    engine: Engine,
    caller: Caller,
    read: Arc<ReadPage>,
    field_keys: Arc<[Key]>,
    page: std::vec::IntoIter<Vec<Cell>>,
    next_cursor: Option<String>,
}

impl Rows {
    fn new(engine: Engine, caller: Caller, read: Arc<ReadPage>, field_keys: Vec<Key>) -> Self {
        Self {
            engine,
            caller,
            read,
            field_keys: field_keys.into(),
            page: Vec::new().into_iter(),
            next_cursor: None,
        }
    }

    async fn load_page(&mut self, after: Option<String>) -> Result<()> {
        let read = self.read.clone();
        let field_keys = self.field_keys.clone();
        let paging = Paging {
            after,
            ..Paging::first(PAGE_ROWS)
        };
        let page = self
            .engine
            .read(&self.caller, move |cx| read(cx, &paging, &field_keys))
            .await?;

        self.page = page.data.into_iter();
        self.next_cursor = page.next;
        Ok(())
    }
}

impl Iterator for Rows {
    type Item = io::Result<Vec<Cell>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(row) = self.page.next() {
                return Some(Ok(row));
            }
            let cursor = self.next_cursor.take()?;
            if let Err(error) = Handle::current().block_on(self.load_page(Some(cursor))) {
                return Some(Err(io::Error::other(error)));
            }
        }
    }
}

/// Passes what is written to it on to the body of the response.
struct BodyWriter<'a>(&'a BodySender);

impl Write for BodyWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = Bytes::copy_from_slice(bytes);
        let sending = self.0.send_timeout(Ok(chunk), SEND_TIMEOUT);
        match Handle::current().block_on(sending) {
            Ok(()) => Ok(bytes.len()),
            Err(_) => Err(io::ErrorKind::BrokenPipe.into()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
