//! Builds packed files from their raw text, so that a test can write what no spreadsheet would.

use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use zip::{ZipWriter, write::SimpleFileOptions};

pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(text.as_ref()).unwrap();
    packer.finish().unwrap()
}

/// A gzip file of `start` and then `times` copies of `piece`, which is packed only once.
pub fn gzip_repeated(start: &str, piece: &str, times: usize) -> Vec<u8> {
    [gzip(start), gzip(piece).repeat(times)].concat()
}

/// The parts of a workbook, each with its name.
#[derive(Clone)]
pub struct Workbook(pub Vec<(String, Vec<u8>)>);

impl Workbook {
    /// One sheet with this XML for its rows.
    pub fn of(rows: &str) -> Self {
        let relationship = |kind: &str, target: &str| {
            format!(
                r#"<Relationships><Relationship Id="r" Type="x/relationships/{kind}" Target="{target}"/></Relationships>"#
            )
        };
        Self(Vec::new())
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

    /// Adds a part, or replaces it.
    pub fn with(mut self, name: &str, content: &str) -> Self {
        self.0.retain(|(own, _)| own != name);
        self.0.push((name.to_owned(), content.into()));
        self
    }

    pub fn with_shared_text(self, text: &str) -> Self {
        self.with(
            "xl/sharedStrings.xml",
            &format!("<sst><si><t>{text}</t></si></sst>"),
        )
    }

    pub fn pack(&self) -> Vec<u8> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in &self.0 {
            archive
                .start_file(
                    name,
                    SimpleFileOptions::default().compression_level(Some(1)),
                )
                .unwrap();
            archive.write_all(content).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }
}

/// A workbook's row of these texts.
pub fn row(cells: &[&str]) -> String {
    let cells: String = cells
        .iter()
        .map(|text| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#))
        .collect();
    format!("<row>{cells}</row>")
}
