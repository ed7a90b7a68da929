//! Checks the promises about order: that of the event feed, and that within a queue's groups.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::{Checker, Promise, elements};
use crate::server::text;

impl Checker<'_> {
    /// Checks that the reader, who went on through all faults, saw the feed as it is stored now, and
    /// that the feed has an event for all that was acknowledged.
    pub(super) fn check_feed(&mut self, released: &[String]) -> anyhow::Result<()> {
        let stored = self.events_after("")?;
        let mut seen = self.log.events.clone();
        seen.extend(self.events_after(&self.log.feed_cursor)?);
        if seen != stored {
            let message = format!(
                "its reader saw {} events, not the {} stored",
                seen.len(),
                stored.len()
            );
            self.breach(Promise::Feed, message);
        }

        let mut positions = HashMap::new();
        for (position, event) in seen.iter().enumerate() {
            positions.insert((text(&event["type"]), text(&event["data"]["id"])), position);
        }

        let mut missing = Vec::new();
        for item in &self.log.items {
            if !positions.contains_key(&("item-created", item)) {
                missing.push(format!("the creation of item {item}"));
            }
        }
        for finish in &self.log.finishes {
            let created = positions.get(&("item-created", finish.item.as_str()));
            let completed = positions.get(&("item-completed", finish.item.as_str()));
            if created.is_none() || completed <= created {
                missing.push(format!(
                    "the end of item {} after its creation",
                    finish.item
                ));
            }
        }
        for release in released {
            if !positions.contains_key(&("release-released", release)) {
                missing.push(format!("release {release}"));
            }
        }

        for what in missing {
            self.breach(Promise::Feed, format!("the feed lacks {what}"));
        }
        Ok(())
    }

    fn events_after(&self, cursor: &str) -> anyhow::Result<Vec<Value>> {
        let mut events = Vec::new();
        let mut cursor = cursor.to_owned();
        loop {
            let page = self.read(&format!("/events?limit=1000&after={cursor}"))?;
            if elements(&page["data"]).is_empty() {
                return Ok(events);
            }
            events.extend_from_slice(elements(&page["data"]));
            cursor = text(&page["next"]).to_owned();
        }
    }

    /// Checks that each group's requests first reached the mock host in the order of their ids.
    pub(super) fn check_group_order(&mut self, posts: &[Value]) {
        let mut first_arrivals = HashMap::new();
        for (position, post) in posts.iter().enumerate() {
            first_arrivals
                .entry(text(&post["nonce"]))
                .or_insert(position);
        }

        let mut latest_by_group = BTreeMap::new();
        for (id, payload) in &self.log.grouped {
            let Some(&arrival) = first_arrivals.get(text(&payload["nonce"])) else {
                self.breach(
                    Promise::Delivery,
                    format!("request {id} was never delivered"),
                );
                continue;
            };
            let of_earlier = latest_by_group.insert(text(&payload["of_group"]), arrival);
            if of_earlier > Some(arrival) {
                let message = format!("request {id} overtook an earlier one of its group");
                self.breach(Promise::GroupOrder, message);
            }
        }
    }
}
