//! Measures the web pages: their speed in a small and a large office, their size, and how soon an
//! open page learns of a change. Each office has as many finished items as open ones.

use serde_json::json;

use super::office::Office;
use crate::{
    browser::Browser,
    report::{Report, Samples},
    server::text,
};

/// How often each page is loaded from each office in one run.
const LOADS_PER_RUN: usize = 100;
const ASSETS_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/dueline/assets");

/// Makes a finished copy of every open item, with the negative of its id, and indexes its words.
/// This is far quicker than finishing items through the API.
const ADD_FINISHED_ITEMS: &str = "
    CREATE TEMPORARY TABLE copies AS SELECT * FROM items;
    UPDATE copies
    SET id = -id, state = 'done', finished_at = created_at - 86400000, finished_by = assignee,
        lane = NULL, place = NULL;
    BEGIN;
    INSERT INTO finished_items SELECT * FROM copies;
    INSERT INTO item_words SELECT org, word, -item FROM item_words WHERE item > 0;
    COMMIT";

/// Adds the pages' rows to the report. The items of both offices must already be dealt to people.
pub fn measure(
    report: &mut Report,
    small: &Office,
    large: &Office,
    runs: usize,
) -> anyhow::Result<()> {
    let small_site = Site::prepare(small)?;
    let large_site = Site::prepare(large)?;

    let mut largest_page_bytes = 0;
    for page in Page::ALL {
        let bytes = compare_page(report, page, &small_site, &large_site, runs)?;
        largest_page_bytes = largest_page_bytes.max(bytes);
    }

    let total_bytes = largest_page_bytes + asset_bytes(&large_site.lead)?;
    let kilobytes = Samples::single(total_bytes as f64 / 1e3);
    report.check_limit(
        "The heaviest of those with all assets, compressed",
        &kilobytes,
        150.0,
        "kB",
    );

    measure_live_updates(report, small, &small_site.lead)
}

/// A page whose speed is measured.
#[derive(Clone, Copy)]
enum Page {
    MyWork,
    Board,
    ReferenceSearch,
    FinishedReferenceSearch,
    CommonWordSearch,
}

impl Page {
    const ALL: [Self; 5] = [
        Self::MyWork,
        Self::Board,
        Self::ReferenceSearch,
        Self::FinishedReferenceSearch,
        Self::CommonWordSearch,
    ];

    fn label(self) -> &'static str {
        match self {
            Self::MyWork => "My work",
            Self::Board => "The Board",
            Self::ReferenceSearch => "A search for a reference",
            Self::FinishedReferenceSearch => "The same among finished items",
            Self::CommonWordSearch => "A search for common words",
        }
    }
}

/// The web pages of one office, with the people who are signed in to them.
struct Site {
    clerk: Browser,
    lead: Browser,
    /// The reference of one of the office's items, to search for.
    reference: String,
}

impl Site {
    /// Adds the finished items to an office, and signs a clerk and a lead in.
    fn prepare(office: &Office) -> anyhow::Result<Self> {
        office.database.connect()?.execute(ADD_FINISHED_ITEMS)?;
        office.database.run_maintenance()?;

        let items = office.server.get(&office.staff.boss, "/items?limit=1")?;
        let reference = text(&items["data"][0]["reference"]).to_owned();

        Ok(Self {
            clerk: Browser::sign_in(&office.server, &office.staff.boss, "p50")?,
            lead: Browser::sign_in(&office.server, &office.staff.boss, "boss")?,
            reference,
        })
    }

    /// Loads a page once, and adds the time to `times`. Returns the page's compressed size.
    fn time_page(&self, page: Page, times: &mut Samples) -> anyhow::Result<usize> {
        let browser = match page {
            Page::MyWork => &self.clerk,
            _ => &self.lead,
        };
        let reference = &self.reference;
        let path = match page {
            Page::MyWork => "/work".to_owned(),
            Page::Board => "/board".to_owned(),
            Page::ReferenceSearch => format!("/handling?text={reference}"),
            Page::FinishedReferenceSearch => format!("/handling?text={reference}&state=done"),
            Page::CommonWordSearch => "/handling?text=documents+presented".to_owned(),
        };

        let body = times.time(|| browser.get_compressed(&path))?;
        Ok(body.len())
    }
}

/// Loads a page from the two offices alternately, and reports the ratio of their times. Returns the
/// size of the largest response, in bytes.
fn compare_page(
    report: &mut Report,
    page: Page,
    small: &Site,
    large: &Site,
    runs: usize,
) -> anyhow::Result<usize> {
    let mut small_medians = Samples::default();
    let mut large_medians = Samples::default();
    let mut most_bytes = 0;

    for _ in 0..runs {
        let mut small_times = Samples::default();
        let mut large_times = Samples::default();
        for _ in 0..LOADS_PER_RUN {
            let small_bytes = small.time_page(page, &mut small_times)?;
            let large_bytes = large.time_page(page, &mut large_times)?;
            most_bytes = most_bytes.max(small_bytes).max(large_bytes);
        }
        small_medians.push(small_times.median());
        large_medians.push(large_times.median());
    }

    let label = format!("{}, beside a hundredth of the items", page.label());
    report.compare_times(&label, &large_medians, &small_medians, 2.0);
    Ok(most_bytes)
}

/// Returns the compressed size of all the server's assets. `chart.css` has no URL of its own, as
/// the server appends it to the main style sheet. Of the vendored files, only the script is served.
fn asset_bytes(browser: &Browser) -> anyhow::Result<usize> {
    let mut total = browser
        .get_compressed("/assets/0/vendor/idiomorph.js")?
        .len();
    for entry in std::fs::read_dir(ASSETS_FOLDER)? {
        let name = entry?.file_name();
        if name != "chart.css" && name != "vendor" {
            let path = format!("/assets/0/{}", name.display());
            total += browser.get_compressed(&path)?.len();
        }
    }
    Ok(total)
}

/// Reports how soon an open page shows a new item, and how much memory open pages cost.
fn measure_live_updates(
    report: &mut Report,
    office: &Office,
    lead: &Browser,
) -> anyhow::Result<()> {
    let mut events = lead.subscribe()?;
    let item = json!({ "kind": "incoming", "title": "News", "assignee": "boss" });
    let mut delays = Samples::default();
    for _ in 0..10 {
        // As in a real browser, the page fetches itself again when it gets an event.
        delays.time(|| {
            office.server.post(&office.staff.boss, "/items", &item)?;
            events.wait_for_event()?;
            lead.get_compressed("/handling")
        })?;
    }
    report.check_limit(
        "From a change until another's page has it, in a row of changes",
        &delays,
        1_000.0,
        "ms",
    );

    let memory_before = office.server.current_memory()?;
    let mut open_pages = Vec::new();
    for _ in 0..1_000 {
        open_pages.push(lead.subscribe()?);
    }
    let added_memory = Samples::single(office.server.current_memory()? - memory_before);
    report.check_limit(
        "What 1,000 open pages add to memory",
        &added_memory,
        100.0,
        "MB",
    );
    Ok(())
}
