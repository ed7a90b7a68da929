//! A node on which thousands of pages are open.

use serde_json::json;

use super::{
    ShapeBench,
    office::{Office, clerk, item, settings_with_actions},
};
use crate::report::Samples;

impl ShapeBench {
    /// The other pages are only connected. They don't fetch themselves again.
    pub(super) fn open_pages(&mut self) -> anyhow::Result<()> {
        let mut settings = settings_with_actions(1);
        settings["users"]["bea"] = clerk();
        let office = Office::start(self.backend, &settings)?;

        let count = self.size(2_000);
        let colleague = office.sign_in("ann")?;
        let mut other_pages = Vec::new();
        for _ in 1..count {
            other_pages.push(colleague.subscribe()?);
        }

        let browser = office.sign_in("bea")?;
        let mut events = browser.subscribe()?;
        let mut news = item(0, 1);
        news["assignee"] = json!("bea");

        let mut delays = Samples::default();
        for _ in 0..self.runs {
            delays.time(|| {
                office.post("/items", &news)?;
                events.wait_for_event()?;
                browser.get_compressed("/work")
            })?;
        }
        let label = format!(
            "From a change to someone's list until their page has it, among {count} open pages"
        );
        self.report.check_limit(&label, &delays, 1_000.0, "ms");
        Ok(())
    }
}
