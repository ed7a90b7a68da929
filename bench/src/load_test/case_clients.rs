//! The simulated clients that work on cases, with their mail, documents, waits and steps, and the
//! auditor who keeps the history's seal. They follow the rules of [`super::clients`].

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{api_client::ApiClient, client_log::Document};
use crate::server::text;

/// The action of a case's first step.
pub const FIRST_STEP: &str = "examine";

/// Delivers a mail, lets its item wait for a moment, and adds a document. The mail is then delivered
/// again, as it would be by a sender who had missed the response.
pub fn open_case(api: &ApiClient) -> Option<()> {
    let subject = format!("in-{}", rand::random::<u64>());
    let item = deliver_mail(api, &subject)?;

    let until = Timestamp::now() + SignedDuration::from_secs(3);
    let wait = json!({ "reason": "For the customer", "until": until.to_string() });
    if api
        .post("admin", &format!("/items/{item}/wait"), &wait)
        .is_some()
    {
        api.log().waits.insert(item.clone());
    }

    attach_document(api, &item);
    deliver_mail(api, &subject)?;
    Some(())
}

/// Delivers a mail, and returns the id of its item.
fn deliver_mail(api: &ApiClient, subject: &str) -> Option<String> {
    let mail = format!("From: ann@acme.example\r\nSubject: {subject}\r\n\r\nPlease examine this.");
    let delivered = api.upload("/mailboxes/desk/messages", "message/rfc822", mail)?;

    let item = text(&delivered["item"]).to_owned();
    api.log().mails_in.push((subject.to_owned(), item.clone()));
    Some(item)
}

fn attach_document(api: &ApiClient, item: &str) -> Option<()> {
    // One document in ten is large enough to be stored in several pieces.
    let mut document = Document {
        path: format!("/items/{item}/attachments"),
        word: format!("{:016x}", rand::random::<u64>()),
        repeats: if rand::random_ratio(1, 10) {
            40_000
        } else {
            100
        },
    };
    let form = format!(
        "--part\r\nContent-Disposition: form-data; name=\"file\"; filename=\"scan.txt\"\r\n\r\n\
         {}\r\n--part--\r\n",
        document.content()
    );
    let attached = api.upload(&document.path, "multipart/form-data; boundary=part", form)?;

    document.path += &format!("/{}", text(&attached["id"]));
    api.log().documents.push(document);
    Some(())
}

/// Has a clerk answer the mail of a case's first step.
pub fn answer_mail(api: &ApiClient, clerk: &str, item: &Value) -> Option<()> {
    let subject = format!("out-{}", rand::random::<u64>());
    let mail = json!({ "subject": subject, "text": "We have examined it." });
    api.post(clerk, &format!("/items/{}/mails", text(&item["id"])), &mail)?;
    api.log().mails_out.insert(subject);
    Some(())
}

pub fn keep_seal(api: &ApiClient) -> Option<()> {
    let seal = api.get("admin", "/history/seal")?;
    api.log().heads.push(seal["head"].as_str()?.to_owned());
    Some(())
}
