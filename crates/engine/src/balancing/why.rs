use dueline_domain::{Id, balancing::Why, worklist::Event};
use dueline_store::{history, worklist::items::Lock};

use crate::{Context, Result};

pub fn why(cx: &mut Context, id: Id) -> Result<Why> {
    let item = cx.item(id, Lock::None)?;
    let dealt = history::latest(&mut cx.tx, id, Event::Dealt)?;
    let grounds = dealt.and_then(|entry| serde_json::from_value(entry.change.detail.into()).ok());
    Ok(Why::of(&item, cx.office, &cx.capacities()?, grounds, cx.now))
}
