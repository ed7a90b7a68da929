//! `dueline events`, which prints the event feed.

use anyhow::Context;
use clap::Args;
use dueline_calendar::Duration;
use dueline_engine::feed::FeedQuery;

use super::{
    client::Client,
    output::{Output, elements, plain_text, print_line, printable},
};

/// How long each call waits while the feed is followed.
const WAIT: Duration = Duration::from_seconds(30);

#[derive(Args)]
pub(super) struct Events {
    /// The id of the last event that you have, or "latest" [default: from the oldest]
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
    /// Wait for more events, and print them as they come
    #[arg(long)]
    follow: bool,
    #[command(flatten)]
    client: Client,
}

impl Events {
    /// Prints one line for each event, which with `--json` is the whole event.
    pub fn run(self, out: Output) -> anyhow::Result<()> {
        let mut query = FeedQuery {
            after: self.after,
            // The first call doesn't wait, so that `latest` becomes a cursor at once.
            wait: None,
            limit: None,
        };
        loop {
            let page = self.client.get_with_query("/events", &query);
            let page = page.with_context(|| match &query.after {
                Some(cursor) => format!("the feed can't be read from --after {cursor}"),
                None => "the feed can't be read".to_owned(),
            })?;
            let events = elements(&page["data"]);
            if events.is_empty() && !self.follow {
                return Ok(());
            }

            for event in events {
                if out.json {
                    print_line(&event.to_string())?;
                    continue;
                }
                let data = &event["data"];
                let heading = [
                    &event["id"],
                    &event["timestamp"],
                    &event["type"],
                    &event["entity"],
                ];
                let words: Vec<_> = heading
                    .into_iter()
                    .chain([&data["id"], &data["title"]])
                    .map(plain_text)
                    .collect();
                print_line(&printable(words.join("  ").trim_end()))?;
            }
            query.after = Some(plain_text(&page["next"]));
            query.wait = self.follow.then_some(WAIT);
        }
    }
}
