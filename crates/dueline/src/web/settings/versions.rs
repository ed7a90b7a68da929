//! The list of a record's versions beside its form, each with what it changed.

use dueline_domain::office::{Address, Difference, Effect};
use dueline_engine::{
    Context, Result,
    office::{self, SettingVersion},
};
use maud::{Markup, html};

use crate::web::common::{difference::difference, item_table::pager, ui::Ui};

const VERSIONS_SHOWN: usize = 10;

pub(super) fn card(cx: &mut Context, ui: &Ui, address: &Address) -> Result<Markup> {
    // The newest comes first. One more is read than shown, to compare the last one shown with.
    let versions = office::versions(cx, address, &ui.paging(VERSIONS_SHOWN + 1))?.data;
    // A page starts below its cursor, and the next page must start with that extra version.
    let next_cursor = versions
        .get(VERSIONS_SHOWN)
        .map(|extra| (extra.version + 1).to_string());

    Ok(html! {
        section.card {
            h2 { "Versions" }
            @for (index, version) in versions.iter().take(VERSIONS_SHOWN).enumerate() {
                (entry(ui, address, version, versions.get(index + 1)))
            }
            (pager(ui, next_cursor.as_deref()))
        }
    })
}

fn entry(
    ui: &Ui,
    address: &Address,
    version: &SettingVersion,
    previous: Option<&SettingVersion>,
) -> Markup {
    let change = Difference {
        address: address.clone(),
        effect: Effect::Changed,
        before: previous.and_then(|previous| previous.body.clone()),
        after: version.body.clone(),
    };
    html! {
        details {
            summary {
                "Version " (version.version) ", " (ui.exact(version.at))
                @if let Some(by) = &version.by { ", by " (ui.person(by)) }
                @if let Some(by) = &version.signed_by { ", signed by " (ui.person(by)) }
            }
            (difference(&change))
        }
    }
}
