//! Receives uploaded files, for the API and the pages. A file goes to disk as it arrives.

use std::{
    fs::File,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use axum::{
    BoxError,
    body::{Body, Bytes},
    extract::{
        DefaultBodyLimit, FromRequest, Multipart, Request,
        multipart::{Field, MultipartRejection},
    },
};
use dueline_domain::{
    Refusal,
    limits::{DOCUMENT_BYTES, DOCUMENT_SIZE, FILE_BYTES},
};
use dueline_engine::{Error, Result, documents::NewDocument};
use futures_util::{Stream, StreamExt, TryStreamExt};
use tokio::io::AsyncWriteExt;

/// The most bytes that a form may have, not counting its files. This is also axum's default limit.
const FORM_BYTES: usize = 2 << 20;

/// The limit on the size of one sort of file.
#[derive(Clone, Copy)]
pub(crate) struct SizeLimit {
    bytes: u64,
    in_words: &'static str,
}

impl SizeLimit {
    pub const ANY_FILE: Self = Self {
        bytes: FILE_BYTES,
        in_words: "2 GiB",
    };
    pub const DOCUMENT: Self = Self {
        bytes: DOCUMENT_BYTES,
        in_words: DOCUMENT_SIZE,
    };

    fn check(self, length: u64) -> Result<(), Refusal> {
        if length > self.bytes {
            let message = format!("the file is larger than the limit of {}", self.in_words);
            return Err(Refusal::too_large("", message));
        }
        Ok(())
    }
}

/// Writes an upload to a temporary file. The file has no name, so it is gone even after a crash.
///
/// `announced_length` is 0 if the sender has not said how large the upload is.
pub(crate) async fn spool<E: std::error::Error + 'static>(
    limit: SizeLimit,
    announced_length: u64,
    chunks: impl Stream<Item = Result<Bytes, E>>,
) -> Result<File> {
    limit.check(announced_length)?;
    let file = tempfile::tempfile().map_err(storage_error)?;
    let mut file = tokio::fs::File::from_std(file);

    let mut chunks = std::pin::pin!(chunks);
    let mut received_length = 0;
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| crate::api::unreadable_body(&error))?;
        received_length += chunk.len() as u64;
        limit.check(received_length)?;
        file.write_all(&chunk).await.map_err(storage_error)?;
    }

    file.flush().await.map_err(storage_error)?;
    Ok(file.into_std().await)
}

fn storage_error(error: std::io::Error) -> Error {
    let message = format!("an upload can't be kept: {error}");
    if error.kind() == std::io::ErrorKind::StorageFull {
        Error::Full(message)
    } else {
        Error::Failed(message)
    }
}

/// Counts the bytes of a multipart body that are not a file's. The count is needed because the
/// parser buffers without limit while it looks for a boundary or for the end of a part's headers.
#[derive(Clone, Default)]
pub(crate) struct FormMeter(Arc<AtomicUsize>);

impl FormMeter {
    /// Returns the parts of a request. Reading them fails once the form is over its limit.
    pub async fn parts(&self, request: Request) -> Result<Multipart, MultipartRejection> {
        let meter = self.clone();
        let mut metered = request.map(|body| {
            let chunks = body.into_data_stream();
            Body::from_stream(chunks.map(move |chunk| meter.count(chunk?)))
        });
        DefaultBodyLimit::disable().apply(&mut metered);
        Multipart::from_request(metered, &()).await
    }

    /// Writes a part to a temporary file, and takes its bytes off the count.
    pub async fn spool(&self, part: Field<'_>, limit: SizeLimit) -> Result<NewDocument<File>> {
        let name = part.file_name().unwrap_or_default().to_owned();
        let content_type = part.content_type().map(str::to_owned);

        let chunks = part.inspect_ok(|chunk| {
            self.0.fetch_sub(chunk.len(), Ordering::Relaxed);
        });
        // A part does not announce its length.
        let announced_length = 0;
        Ok(NewDocument {
            name,
            content_type,
            bytes: spool(limit, announced_length, chunks).await?,
        })
    }

    pub fn is_over_limit(&self) -> bool {
        self.0.load(Ordering::Relaxed) > FORM_BYTES
    }

    fn count(&self, chunk: Bytes) -> Result<Bytes, BoxError> {
        self.0.fetch_add(chunk.len(), Ordering::Relaxed);
        if self.is_over_limit() {
            return Err("the form is too large".into());
        }
        Ok(chunk)
    }
}
