use std::{fs::File, path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use clap::Subcommand;
use dueline_domain::limits::FILE_BYTES;
use dueline_engine::imports::{ImportState, ImportView};
use ureq::SendBody;

use super::{
    client::{Client, problems_of},
    output::{Output, count, in_file, printable, progress, refused_file},
};

const POLL: Duration = Duration::from_millis(100);

#[derive(Subcommand)]
pub(super) enum Import {
    /// Create items from a CSV file whose headers are the items' field names
    Items {
        file: PathBuf,
        /// Leave out bad rows, where otherwise one of them refuses the file
        #[arg(long)]
        skip_bad_rows: bool,
        #[command(flatten)]
        client: Client,
    },
}

impl Import {
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let Self::Items { file: path, skip_bad_rows, client } = self;
        let file = File::open(&path).with_context(|| format!("{} can't be opened", path.display()))?;
        let metadata = file.metadata()?;
        ensure!(!metadata.is_dir(), "{} is a folder", path.display());
        ensure!(metadata.len() <= FILE_BYTES, "{} is larger than the limit of 2 GiB", path.display());

        let bar = progress("Sending and checking", metadata.len());
        bar.enable_steady_tick(POLL);
        let (route, mut upload) = (format!("/imports/items?skip_bad_rows={skip_bad_rows}"), bar.wrap_read(file));
        let staged = client.call("POST", &route, Some("text/csv"), SendBody::from_reader(&mut upload));
        let mut import: ImportView = staged
            .map_err(|error| problems_of(&error).map(|problems| refused_file(&path, problems)).unwrap_or(error))?;

        bar.set_message("Creating items");
        bar.set_length(import.rows);
        while import.state != ImportState::Live {
            bar.set_position(import.created + import.duplicates + import.skipped);
            std::thread::sleep(POLL);
            let progress = client.get(&format!("/imports/{}", import.id));
            import = ImportView {
                repeated: import.repeated,
                ..progress.context("the import was accepted, and goes on in the server")?
            };
        }
        bar.finish_and_clear();
        if !import.errors.is_empty() && !import.repeated {
            eprintln!("{}", printable(&in_file(&path, &import.errors)));
        }
        out.print(&import, in_words)
    }
}

fn in_words(import: &ImportView) -> String {
    if import.repeated {
        return format!("This file was already imported, at {:.0}. Nothing was added.", import.created_at);
    }
    let mut words =
        format!("Created {} in {}, from {}.", count(import.created, "item"), import.entity, count(import.rows, "row"));
    for (number, what) in [(import.duplicates, "whose subject already has an item"), (import.skipped, "with errors")] {
        if number > 0 {
            words += &format!(" Left out {} {what}.", count(number, "row"));
        }
    }
    words
}
