//! Stores and reads the bytes of documents, piece by piece.

use std::{
    io::{self, Read, Seek},
    sync::Arc,
};

use dueline_domain::{
    Id, Problems, Refusal,
    limits::{DOCUMENT_BYTES, DOCUMENT_SIZE, TITLE_CHARS},
};
use dueline_store::{
    Access, Tx,
    documents::{
        attachments::Content,
        files::{self, Begun},
    },
};
use futures_util::{Stream, stream};
use mime_guess::{Mime, mime};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use super::{AttachmentView, list::readable, require_right_to_attach};
use crate::{Caller, Engine, Error, Result, runtime::engine::blocking};

const PIECE_BYTES: u64 = 512 << 10;

/// Limits how many pieces a node writes at once, and so how much they add to any one commit.
pub(crate) struct PieceWriters(Semaphore);

impl Default for PieceWriters {
    fn default() -> Self {
        Self(Semaphore::new(2))
    }
}

/// A document that is yet to be stored.
pub struct NewDocument<R> {
    pub name: String,
    /// The type that its sender gave it, if any.
    pub content_type: Option<String>,
    pub bytes: R,
}

/// A document whose content has been stored. It is deleted after a while unless it is attached.
#[derive(Debug, Clone)]
pub struct StoredDocument {
    pub(crate) name: String,
    pub(crate) content_type: String,
    pub(crate) content: Content,
}

/// A document that is being read.
pub struct Download<S> {
    pub attachment: AttachmentView,
    pub pieces: S,
}

impl Engine {
    /// Stores a document that the caller is about to [attach](super::attach) to an item.
    pub async fn store_document(
        &self,
        caller: &Caller,
        item: Id,
        mut document: NewDocument<impl Read + Seek + Send + 'static>,
    ) -> Result<StoredDocument> {
        let org = self
            .read(caller, move |cx| {
                require_right_to_attach(cx, item)?;
                Ok(cx.org)
            })
            .await?;

        document.name = without_folders(&document.name).to_owned();
        let size = document
            .bytes
            .seek(io::SeekFrom::End(0))
            .map_err(unreadable)?;
        check(&document.name, size)?;
        self.store_content(org, document).await
    }

    /// Stores a document's bytes, unless the organisation has the same ones already.
    pub(crate) async fn store_content(
        &self,
        org: Id,
        document: NewDocument<impl Read + Seek + Send + 'static>,
    ) -> Result<StoredDocument> {
        let mut bytes = document.bytes;
        let measure = move || measure(&mut bytes).map(|measured| (bytes, measured));
        let (bytes, Measured { size, sha256 }) = blocking(measure).await?.map_err(unreadable)?;

        let file = self
            .write_unless_known(org, bytes, size, sha256.clone())
            .await?;
        Ok(StoredDocument {
            content_type: content_type(document.content_type.as_deref(), &document.name),
            name: document.name,
            content: Content { file, size, sha256 },
        })
    }

    /// Returns the id of a finished file that has these bytes.
    async fn write_unless_known(
        &self,
        org: Id,
        bytes: impl Read + Send + 'static,
        size: i64,
        sha256: String,
    ) -> Result<Id> {
        let now = self.node.clock.now();
        let digest = sha256.clone();
        let begin = move |tx: &mut Tx| files::begin(tx, org, &digest, size, now);
        let file = match self.database.run(Access::Write, begin).await? {
            Begun::Known(file) => return Ok(file),
            Begun::New(file) => file,
        };

        self.write_pieces(file, bytes).await?;

        let now = self.node.clock.now();
        self.database
            .run(Access::Write, move |tx| {
                files::finish(tx, org, file, &sha256, now)
            })
            .await
    }

    async fn write_pieces(&self, file: Id, mut bytes: impl Read + Send + 'static) -> Result<()> {
        let PieceWriters(writers) = self.node.features.state();
        for position in 0.. {
            let _permit = writers.acquire().await.expect("it is never closed");

            let read = move || read_piece(&mut bytes).map(|piece| (bytes, piece));
            let (rest, piece) = blocking(read).await?.map_err(unreadable)?;
            if piece.is_empty() {
                break;
            }
            bytes = rest;

            let piece = Arc::new(piece);
            self.database
                .run(Access::Write, move |tx| {
                    files::add_piece(tx, file, position, &piece)
                })
                .await?;
        }
        Ok(())
    }

    /// Opens a document of an item's case for reading. The stream fails rather than end early.
    pub async fn download(
        &self,
        caller: &Caller,
        item: Id,
        attachment: Id,
    ) -> Result<Download<impl Stream<Item = Result<Vec<u8>>> + use<>>> {
        let (attachment, content) = self
            .read(caller, move |cx| readable(cx, item, attachment))
            .await?;

        let reader = PieceReader {
            engine: self.clone(),
            file: content.file,
            position: 0,
            bytes_left: content.size,
        };
        Ok(Download {
            attachment,
            pieces: stream::try_unfold(reader, PieceReader::next),
        })
    }
}

struct PieceReader {
    engine: Engine,
    file: Id,
    position: i64,
    bytes_left: i64,
}

impl PieceReader {
    async fn next(mut self) -> Result<Option<(Vec<u8>, Self)>> {
        if self.bytes_left <= 0 {
            return Ok(None);
        }

        let Self { file, position, .. } = self;
        let database = &self.engine.database;
        let piece = database
            .run(Access::Read, move |tx| files::piece(tx, file, position))
            .await?;
        let Some(piece) = piece else {
            return Err(Error::Damaged(format!("the file {file} lacks a piece")));
        };

        self.position += 1;
        self.bytes_left -= piece.len() as i64;
        Ok(Some((piece, self)))
    }
}

struct Measured {
    size: i64,
    sha256: String,
}

/// Reads all the bytes, and then goes back to their start.
fn measure(bytes: &mut (impl Read + Seek)) -> io::Result<Measured> {
    let mut hasher = Sha256::new();
    let mut size = 0;

    bytes.rewind()?;
    loop {
        let piece = read_piece(bytes)?;
        if piece.is_empty() {
            break;
        }
        hasher.update(&piece);
        size += piece.len() as i64;
    }
    bytes.rewind()?;

    let sha256 = hex::encode(hasher.finalize());
    Ok(Measured { size, sha256 })
}

fn read_piece(bytes: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut piece = Vec::new();
    bytes.take(PIECE_BYTES).read_to_end(&mut piece)?;
    Ok(piece)
}

fn unreadable(error: io::Error) -> Error {
    Error::Failed(format!("a document can't be read: {error}"))
}

/// Returns the last part of a path, which some programs send in place of a file's name.
pub(crate) fn without_folders(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name).trim()
}

fn check(name: &str, size: u64) -> Result<(), Refusal> {
    if size > DOCUMENT_BYTES {
        let message = format!("is larger than the limit of {DOCUMENT_SIZE}");
        return Err(Refusal::too_large("file", message));
    }

    let mut problems = Problems::default();
    if size == 0 {
        problems.add("file", "is empty");
    }
    if name.is_empty() || name.contains(char::is_control) {
        problems.add("file", "needs a name without control characters");
    }
    if name.chars().count() > TITLE_CHARS {
        problems.add(
            "file",
            format!("has a name of more than {TITLE_CHARS} characters"),
        );
    }
    problems.finish()
}

/// Returns the type that a document was given, or else the one that its name suggests.
fn content_type(given: Option<&str>, name: &str) -> String {
    let given = given
        .filter(|text| text.len() <= TITLE_CHARS)
        .and_then(|text| text.parse::<Mime>().ok())
        .filter(|given| given.essence_str() != mime::APPLICATION_OCTET_STREAM);
    let chosen = given.unwrap_or_else(|| mime_guess::from_path(name).first_or_octet_stream());
    chosen.essence_str().to_owned()
}
