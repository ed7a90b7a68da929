//! Makes up the messages that the demo's office receives. Each becomes an item.

use dueline_domain::worklist::NewItem;
use dueline_engine::{Context, Result, worklist};
use jiff::SignedDuration;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;

use super::actions::from_json;

/// The type of a free-format message, which has no amount.
const FREE_FORMAT: &str = "MT799";

const SENDERS: [&str; 3] = ["EXMPSGS0", "EXMPBRS0", "EXMPAEA0"];

/// The euro is listed twice so that half of all amounts are in it.
const CURRENCIES: [&str; 4] = ["EUR", "EUR", "USD", "GBP"];

/// One kind of message that the office receives.
struct MessageKind {
    action: &'static str,
    /// How many of them a full morning brings.
    count: usize,
    reference_prefix: &'static str,
    message_type: &'static str,
    title: &'static str,
}

const KINDS: [MessageKind; 6] = [
    MessageKind {
        action: "credit-open",
        count: 9,
        reference_prefix: "LC",
        message_type: "MT700",
        title: "Import credit",
    },
    MessageKind {
        action: "credit-amend",
        count: 9,
        reference_prefix: "LC",
        message_type: "MT707",
        title: "Amendment of expiry date",
    },
    MessageKind {
        action: "documents-check",
        count: 9,
        reference_prefix: "DC",
        message_type: "MT754",
        title: "Documents presented",
    },
    MessageKind {
        action: "guarantee-issue",
        count: 7,
        reference_prefix: "GT",
        message_type: "MT760",
        title: "Performance guarantee",
    },
    MessageKind {
        action: "enquiry",
        count: 12,
        reference_prefix: "EQ",
        message_type: FREE_FORMAT,
        title: "Status enquiry",
    },
    MessageKind {
        action: "sanctions-review",
        count: 2,
        reference_prefix: "SR",
        message_type: FREE_FORMAT,
        title: "Vessel name matched a list",
    },
];

/// Creates items for about a `share` of a full morning's messages.
///
/// Their references count up from `first_number`. That number also seeds the random choices, so
/// every demo gets the same messages.
pub(super) fn receive(cx: &mut Context, first_number: u64, share: f64) -> Result<()> {
    let mut rng = StdRng::seed_from_u64(first_number);

    let mut arrivals = Vec::new();
    for kind in &KINDS {
        for _ in 0..kind.count {
            if rng.random_bool(share) {
                arrivals.push(kind);
            }
        }
    }

    let items = arrivals
        .into_iter()
        .zip(first_number..)
        .map(|(kind, number)| random_item(cx, kind, number, &mut rng))
        .collect();
    worklist::create_all(cx, &items)?;
    Ok(())
}

fn random_item(cx: &Context, kind: &MessageKind, number: u64, rng: &mut StdRng) -> NewItem {
    let customers = Vec::from_iter(&cx.office.customers);
    let (customer_key, customer) = customers.choose(rng).expect("the office has customers");
    let customer_name = customer.name.as_deref().unwrap_or(customer_key);

    let reference = format!("{}-{number}", kind.reference_prefix);
    let age = SignedDuration::from_mins(rng.random_range(5..150));
    let sender = SENDERS.choose(rng);
    let mut item = json!({
        "kind": "incoming",
        "action": kind.action,
        "customer": customer_key,
        "reference": reference,
        "title": format!("{}, {customer_name}", kind.title),
        "contract": { "type": "trade", "id": reference },
        "message": { "type": kind.message_type, "sender": sender },
        "received_at": cx.now - age,
    });

    if kind.message_type != FREE_FORMAT {
        let amount = rng.random_range(8..1800) * 500;
        item["amount"] = json!(format!("{amount}.00"));
        item["currency"] = json!(CURRENCIES.choose(rng));
    }
    from_json(item)
}
