//! Finds the work that a mail is about.

use dueline_domain::{
    Id, Key,
    alert::Topic,
    mail::ParsedMail,
    worklist::{Item, words},
};
use dueline_store::{
    mail::mails,
    worklist::items::{self, Lock},
};

use super::filing::Arrival;
use crate::{
    Context, Result,
    documents::has_room_for_documents,
    worklist::{has_room_for_note, lock_unfinished_of_case},
};

/// Where a mail belongs.
pub(super) enum Target {
    /// It is a note on this item, which is locked if it is unfinished.
    NoteOn(Box<Item>),
    /// It is new work, and answers this earlier item.
    ReplyTo(Box<Item>),
    New,
}

pub(super) fn target(cx: &mut Context, entity: &Key, arrival: &Arrival) -> Result<Target> {
    let mail = &arrival.mail;
    let mut case = case_by_headers(cx, entity, mail)?;
    if case.is_none() {
        case = case_by_reference(cx, entity, mail)?;
    }
    let Some(case) = case else {
        return Ok(Target::New);
    };
    let Some(item) = current_item(cx, case)? else {
        return Ok(Target::New);
    };

    // A notice of absence gives nobody new work, but a mail that can't be read needs a person.
    let needs_new_item =
        (item.phase().is_finished() && !mail.is_automatic) || mail.defect.is_some();
    let has_room = has_room_for_note(cx, &item)?
        && has_room_for_documents(cx, &item, arrival.documents.len())?;
    if has_room && !needs_new_item {
        Ok(Target::NoteOn(item.into()))
    } else {
        Ok(Target::ReplyTo(item.into()))
    }
}

/// Returns a case's unfinished item. If the case has ended, this returns the unfinished item that
/// an earlier reply to it has opened, or else its last item.
fn current_item(cx: &mut Context, case: Id) -> Result<Option<Item>> {
    if let Some(unfinished) = lock_unfinished_of_case(cx, case)? {
        return Ok(Some(unfinished));
    }

    let last = items::last_of_case(&mut cx.tx, case)?;
    let link_type = Topic::DuelineItem.to_string();
    let linked =
        items::unfinished_with_subject_id(&mut cx.tx, cx.org, &link_type, &last.to_string())?;

    // The items that triggers create have such links too, but no mail.
    for item in linked {
        if mails::latest_of_case(&mut cx.tx, item.case())?.is_some()
            && let Some(locked) = lock_unfinished_of_case(cx, item.case())?
        {
            return Ok(Some(locked));
        }
    }
    items::get(&mut cx.tx, cx.org, last, Lock::None)
}

/// Returns the case of the mail that a mail answers most directly.
fn case_by_headers(cx: &mut Context, entity: &Key, mail: &ParsedMail) -> Result<Option<Id>> {
    for id in &mail.answers {
        if let Some(answered) = mails::with_message_id(&mut cx.tx, cx.org, entity, id)? {
            return Ok(Some(answered.case));
        }
    }
    Ok(None)
}

/// Returns the case of the sender's unfinished item whose reference the subject has. Of several,
/// it is the one with the longest reference, then one that is waiting, and then the latest.
fn case_by_reference(cx: &mut Context, entity: &Key, mail: &ParsedMail) -> Result<Option<Id>> {
    let Some(sender) = &mail.sender else {
        return Ok(None);
    };
    let in_subject = words::possible_references(&mail.subject);
    let customer = mail.customer(cx.office);
    let ids =
        mails::items_of_correspondent(&mut cx.tx, cx.org, entity, &in_subject, sender, customer)?;

    let reference_of = |item: &Item| {
        let reference = item.details.reference.as_deref().unwrap_or_default();
        words::of_reference(reference)
    };
    let best = items::live(&mut cx.tx, cx.org, ids, Lock::None)?
        .into_iter()
        .filter(|item| in_subject.contains(&reference_of(item)))
        .max_by_key(|item| (reference_of(item).len(), item.phase().is_waiting(), item.id));
    Ok(best.map(|item| item.case()))
}
