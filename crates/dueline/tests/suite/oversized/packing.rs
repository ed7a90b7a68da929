//! Builds packed files from their raw text, so that a test can write what no spreadsheet would.

use std::io::{Cursor, Read, Write};

use flate2::{Compression, write::GzEncoder};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

/// A workbook's cell that shows the text of [`Workbook::with_shared_text`].
pub const SHARED_CELL: &str = r#"<c t="s"><v>0</v></c>"#;

pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(text.as_ref()).unwrap();
    packer.finish().unwrap()
}

/// Returns a gzip file of `start` and then `times` copies of `piece`, which is packed only once.
pub fn gzip_repeated(start: &str, piece: &str, times: usize) -> Vec<u8> {
    [gzip(start), gzip(piece).repeat(times)].concat()
}

/// An Excel workbook before it is zipped.
pub struct Workbook {
    pub parts: Vec<Part>,
}

/// One file in a workbook's zip archive.
pub struct Part {
    pub name: String,
    pub content: Vec<u8>,
}

impl Workbook {
    /// Creates a workbook whose one sheet has this XML for its rows.
    pub fn of(rows: &str) -> Self {
        Self { parts: Vec::new() }
            .with(
                "_rels/.rels",
                &relationship("officeDocument", "xl/workbook.xml"),
            )
            .with(
                "xl/_rels/workbook.xml.rels",
                &relationship("worksheet", "worksheets/sheet1.xml"),
            )
            .with(
                "xl/workbook.xml",
                r#"<workbook><sheets><sheet name="One" r:id="r"/></sheets></workbook>"#,
            )
            .with(
                "xl/worksheets/sheet1.xml",
                &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
            )
    }

    /// Takes any zipped workbook apart.
    pub fn unpack(file: &[u8]) -> Self {
        let mut archive = ZipArchive::new(Cursor::new(file)).unwrap();
        let mut parts = Vec::new();
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).unwrap();
            let mut content = Vec::new();
            entry.read_to_end(&mut content).unwrap();
            parts.push(Part {
                name: entry.name().unwrap().into_owned(),
                content,
            });
        }
        Self { parts }
    }

    /// Adds a part, or replaces it.
    pub fn with(mut self, name: &str, content: &str) -> Self {
        self.parts.retain(|part| part.name != name);
        self.parts.push(Part {
            name: name.to_owned(),
            content: content.into(),
        });
        self
    }

    pub fn with_shared_text(self, text: &str) -> Self {
        self.with(
            "xl/sharedStrings.xml",
            &format!("<sst><si><t>{text}</t></si></sst>"),
        )
    }

    pub fn pack(&self) -> Vec<u8> {
        let options = SimpleFileOptions::default().compression_level(Some(1));
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for part in &self.parts {
            archive.start_file(&part.name, options).unwrap();
            archive.write_all(&part.content).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }
}

/// Returns the XML of a part that points to another part.
fn relationship(kind: &str, target: &str) -> String {
    let entry =
        format!(r#"<Relationship Id="r" Type="x/relationships/{kind}" Target="{target}"/>"#);
    format!("<Relationships>{entry}</Relationships>")
}

/// Returns the XML of a workbook's row that has these texts.
pub fn row(cells: &[&str]) -> String {
    let cells: String = cells
        .iter()
        .map(|text| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#))
        .collect();
    format!("<row>{cells}</row>")
}
