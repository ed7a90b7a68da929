//! Receives an uploaded file, for the imports of the API and the pages.

use axum::body::Bytes;
use dueline_domain::{Refusal, limits::FILE_BYTES};
use dueline_engine::{Error, Result};
use futures_util::{Stream, StreamExt};
use tokio::io::AsyncWriteExt;

/// Writes an upload to a temporary file. The file has no name, so it is gone even after a crash.
///
/// `announced_length` is 0 if the sender has not said how large the upload is.
pub(crate) async fn spool<E: std::error::Error + 'static>(
    announced_length: u64,
    chunks: impl Stream<Item = Result<Bytes, E>>,
) -> Result<std::fs::File> {
    check_length(announced_length)?;
    let file = tempfile::tempfile().map_err(storage_error)?;
    let mut file = tokio::fs::File::from_std(file);

    let mut chunks = std::pin::pin!(chunks);
    let mut received_length = 0;
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| crate::api::unreadable_body(&error))?;
        received_length += chunk.len() as u64;
        check_length(received_length)?;
        file.write_all(&chunk).await.map_err(storage_error)?;
    }

    file.flush().await.map_err(storage_error)?;
    Ok(file.into_std().await)
}

fn check_length(length: u64) -> Result<(), Refusal> {
    if length > FILE_BYTES {
        return Err(Refusal::too_large(
            "",
            "the file is larger than the limit of 2 GiB",
        ));
    }
    Ok(())
}

fn storage_error(error: std::io::Error) -> Error {
    let message = format!("an upload can't be kept: {error}");
    if error.kind() == std::io::ErrorKind::StorageFull {
        Error::Full(message)
    } else {
        Error::Failed(message)
    }
}
