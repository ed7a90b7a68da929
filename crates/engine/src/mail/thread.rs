//! Finds the work that a mail is about.

use dueline_domain::{
    Id, Key,
    mail::Letter,
    worklist::{Item, words},
};
use dueline_store::{
    mail::mails,
    worklist::items::{self, Lock},
};

use crate::{
    Context, Result,
    worklist::{has_room_for_note, lock_unfinished_of_case},
};

/// Where a mail belongs.
pub(super) enum Belonging {
    /// It is a note on this item, which is locked if it is unfinished.
    NoteOn(Box<Item>),
    /// It is new work, and answers this earlier item.
    ReplyTo(Box<Item>),
    New,
}

pub(super) fn belonging(cx: &mut Context, entity: &Key, letter: &Letter) -> Result<Belonging> {
    let mut case = case_by_headers(cx, entity, letter)?;
    if case.is_none() {
        case = case_by_reference(cx, entity, letter)?;
    }
    let Some(case) = case else {
        return Ok(Belonging::New);
    };

    let item = match lock_unfinished_of_case(cx, case)? {
        Some(unfinished) => unfinished,
        None => {
            let last = items::last_of_case(&mut cx.tx, case)?;
            let Some(last) = items::get(&mut cx.tx, cx.org, last, Lock::None)? else {
                return Ok(Belonging::New);
            };
            last
        }
    };

    // A notice of absence gives nobody new work, but a mail that can't be read needs a person.
    let needs_no_new_item = !item.phase().is_finished() || letter.is_automatic;
    if needs_no_new_item && letter.defect.is_none() && has_room_for_note(cx, &item)? {
        Ok(Belonging::NoteOn(item.into()))
    } else {
        Ok(Belonging::ReplyTo(item.into()))
    }
}

/// Returns the case of the mail that a letter answers most directly.
fn case_by_headers(cx: &mut Context, entity: &Key, letter: &Letter) -> Result<Option<Id>> {
    for id in &letter.answers {
        if let Some(answered) = mails::with_message_id(&mut cx.tx, cx.org, entity, id)? {
            return Ok(Some(answered.case));
        }
    }
    Ok(None)
}

/// Returns the case of the sender's unfinished item whose reference the subject has. Of several,
/// it is the one with the longest reference, then one that is waiting, and then the latest.
fn case_by_reference(cx: &mut Context, entity: &Key, letter: &Letter) -> Result<Option<Id>> {
    let Some(sender) = &letter.sender else {
        return Ok(None);
    };
    let in_subject = words::possible_references(&letter.subject);
    let customer = letter.customer(cx.office);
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
