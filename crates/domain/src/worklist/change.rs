//! The stored form of a history event, and the conversions to and from its typed form.

use serde_json::{Map, Value, json};

use super::{Event, HistoryEvent};

/// The key under which serde puts the name of a [`HistoryEvent`]'s variant.
const TAG: &str = "event";

/// An event as it is stored and as the API shows it: a name, and its fields as JSON.
///
/// Make one from a [`HistoryEvent`], and read it with [`Self::typed`].
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub event: Event,
    pub detail: Map<String, Value>,
}

impl From<HistoryEvent> for Change {
    fn from(event: HistoryEvent) -> Self {
        let Ok(Value::Object(mut detail)) = serde_json::to_value(&event) else {
            unreachable!("an event serializes as an object");
        };
        detail.remove(TAG);
        Self {
            event: Event::from(&event),
            detail,
        }
    }
}

impl HistoryEvent {
    /// Reads an event from its stored form. Returns `None` if `detail` lacks a field of that event
    /// or has one of the wrong type, which is the case for no entry that Dueline has written.
    pub fn from_stored(event: Event, detail: &Map<String, Value>) -> Option<Self> {
        let mut tagged = detail.clone();
        tagged.insert(TAG.to_owned(), json!(event));
        serde_json::from_value(Value::Object(tagged)).ok()
    }
}

impl Change {
    /// Returns the event with its fields. See [`HistoryEvent::from_stored`].
    pub fn typed(&self) -> Option<HistoryEvent> {
        HistoryEvent::from_stored(self.event, &self.detail)
    }

    /// Returns whether the actor is one of the work's makers. An entry that can't be read counts
    /// as such, so that damaged history lets nobody sign their own work.
    pub fn alters_the_work(&self) -> bool {
        self.typed().is_none_or(|event| event.alters_the_work())
    }

    /// Returns the note that came with the event. Every event that can have one calls it `note`.
    pub fn note(&self) -> Option<&str> {
        self.detail.get("note")?.as_str()
    }

    /// Returns what [`HistoryEvent::replaced_host_data`] does. Every change of an item asks this,
    /// so it looks at the one field and doesn't read the whole event.
    pub fn replaced_host_data(&self) -> bool {
        self.detail.contains_key("data_changed")
    }
}
