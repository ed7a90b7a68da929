//! Lists as files to download. They are read page by page and sent as they are written, so any size takes little memory.

mod sheets;

use std::{
    io::{self, Write},
    sync::Arc,
};

use axum::{
    body::{Body, Bytes},
    http::header,
    response::{IntoResponse, Response},
};
use dueline_domain::limits::PAGE_ROWS;
use dueline_engine::{Caller, Context, Engine, Error, Page, Paging, Result};
use dueline_table::Cell;
use serde::Deserialize;
pub(crate) use sheets::{history, items, report};
use tokio::sync::{Semaphore, mpsc};
use utoipa::{IntoParams, ToSchema};

/// Each holds a thread for as long as its reader takes.
static UNDER_WAY: Semaphore = Semaphore::const_new(8);

#[derive(Debug, Clone, Copy, Default, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum FileFormat {
    #[default]
    Csv,
    Xlsx,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Download {
    /// `csv`, unless given.
    pub format: Option<FileFormat>,
}

pub(crate) const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

pub(crate) struct Sheet {
    name: &'static str,
    header: &'static [&'static str],
    read: Arc<ReadPage>,
}

type ReadPage = dyn Fn(&mut Context, &Paging) -> Result<Page<Vec<Cell>>> + Send + Sync;

impl Sheet {
    /// The first page is read beforehand, so that a refusal can still be answered as one. A later fault breaks the
    /// download off.
    pub async fn send(
        self,
        engine: Engine,
        caller: Caller,
        download: Download,
    ) -> Result<Response> {
        let (Self { name, header, read }, format) = (self, download.format.unwrap_or_default());
        let page = async move |after| {
            let (read, paging) = (
                read.clone(),
                Paging {
                    after,
                    ..Paging::first(PAGE_ROWS)
                },
            );
            engine.read(&caller, move |cx| read(cx, &paging)).await
        };
        let (first, turn) = (
            page(None).await?,
            UNDER_WAY.try_acquire().map_err(|_| Error::Overloaded)?,
        );
        let ((sender, mut pieces), runtime) = (mpsc::channel(4), tokio::runtime::Handle::current());
        tokio::task::spawn_blocking(move || {
            let (mut rows, mut next, _turn) = (first.data.into_iter(), first.next, turn);
            let rows = std::iter::from_fn(|| {
                while rows.len() == 0 {
                    match runtime.block_on(page(Some(next.take()?))) {
                        Ok(page) => (rows, next) = (page.data.into_iter(), page.next),
                        Err(error) => return Some(Err(io::Error::other(error))),
                    }
                }
                rows.next().map(Ok)
            });
            let mut file = io::BufWriter::with_capacity(1 << 16, Pipe(&sender));
            let written = match format {
                FileFormat::Csv => dueline_table::write_csv(&mut file, header, rows),
                FileFormat::Xlsx => dueline_table::write_xlsx(&mut file, header, rows),
            };
            if let Err(error) = written.and_then(|()| file.flush()) {
                tracing::warn!("a download broke off: {error}");
                drop(file.into_parts());
                runtime.spawn(async move { sender.send(Err(error)).await.is_ok() });
            }
        });
        let kind = if let FileFormat::Csv = format {
            "text/csv; charset=utf-8"
        } else {
            XLSX
        };
        let headers = [
            (header::CONTENT_TYPE, kind.to_owned()),
            (
                header::CONTENT_DISPOSITION,
                format!("attachment; filename=\"{name}.{format}\""),
            ),
        ];
        Ok((
            headers,
            Body::from_stream(futures_util::stream::poll_fn(move |cx| {
                pieces.poll_recv(cx)
            })),
        )
            .into_response())
    }
}

struct Pipe<'a>(&'a mpsc::Sender<io::Result<Bytes>>);

impl Write for Pipe<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.0.send_timeout(
            Ok(Bytes::copy_from_slice(bytes)),
            std::time::Duration::from_mins(1),
        );
        tokio::runtime::Handle::current()
            .block_on(sent)
            .map(|()| bytes.len())
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
