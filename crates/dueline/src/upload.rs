//! Receiving a file.

use axum::body::Bytes;
use dueline_domain::{Refusal, limits::FILE_BYTES};
use dueline_engine::{Error, Result};
use futures_util::{Stream, StreamExt};
use tokio::io::AsyncWriteExt;

/// Keeps it in a file that has no name, and so is gone whatever becomes of the process.
pub(crate) async fn spool<E: std::error::Error + 'static>(
    announced: u64,
    chunks: impl Stream<Item = Result<Bytes, E>>,
) -> Result<std::fs::File> {
    let failed = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::StorageFull => Error::Full(format!("an upload can't be kept: {error}")),
        _ => Error::Failed(format!("an upload can't be kept: {error}")),
    };
    let (mut file, mut chunks, mut received) = (
        tokio::fs::File::from_std(tempfile::tempfile().map_err(failed)?),
        std::pin::pin!(chunks),
        0,
    );
    while announced.max(received) <= FILE_BYTES {
        let Some(chunk) = chunks.next().await else {
            file.flush().await.map_err(failed)?;
            return Ok(file.into_std().await);
        };
        let chunk = chunk.map_err(|error| crate::api::broken_off(&error))?;
        received += chunk.len() as u64;
        file.write_all(&chunk).await.map_err(failed)?;
    }
    Err(Refusal::too_large("", "the file is larger than the limit of 2 GiB").into())
}
