//! Rewords refusals for people. The API names fields and records as a program does, as in
//! `due_at` and `clerk-1`. A page gives their labels and names instead.

use dueline_domain::{Problem, Refusal, office::Office};

use super::ui::capitalised;

/// The labels that are more than a field's name with spaces for its underscores.
const LABELS: &[(&str, &str)] = &[
    ("amount_meant", "Amount"),
    ("args", "Arguments"),
    ("assignee", "For the person"),
    ("backoff", "Pause after a failure"),
    ("buffer", "Safety margin"),
    ("by-patience", "By deadline"),
    ("by-size", "By size"),
    ("checkout_limit", "Time to process a request"),
    ("client_id", "Client ID"),
    ("close", "At close of business"),
    ("concurrency", "At the same time"),
    ("contract.id", "Contract"),
    ("contract.type", "Contract type"),
    ("cut_off", "Cut-off time"),
    ("default_takes", "Usual time for an item"),
    ("do", "The button"),
    ("due_at", "Due"),
    ("due_time", "Due at"),
    ("due_within", "If due within"),
    ("each_entity", "Run for each entity"),
    ("four_eyes", "Changes that need a second admin"),
    ("group_concurrency", "At the same time in a group"),
    ("help", "Colleagues help each other"),
    ("help_within", "Help with what is due within"),
    ("hold_timeout", "Release an idle item after"),
    ("http", "HTTP"),
    ("imap", "IMAP"),
    ("interactive", "Shown in people's lists"),
    ("keep_events", "Keep events for"),
    ("keep_for", "Keep processed requests for"),
    ("learn_takes", "Learn how long work takes"),
    ("mail_from", "Their mail comes from"),
    ("mail_to", "Mail alerts to"),
    ("max_attempts", "Attempts before giving up"),
    ("max_runtime", "Stop it after"),
    ("next", "Next step"),
    ("no_signature", "Needs no signature"),
    ("oauth", "OAuth"),
    ("on_error", "If an entity fails"),
    ("on_failure", "If an execution fails"),
    ("on_holiday", "On a day off"),
    ("on_limit", "If that time runs out"),
    ("opening_time", "Opens at"),
    ("overload_percent", "Overload allowed, in %"),
    ("patience", "Late work waits for"),
    ("plannable_percent", "Time for this work, in %"),
    ("quiet", "Quiet times"),
    ("rates", "Exchange rates"),
    ("received_at", "Received"),
    ("received_time", "Received at"),
    ("reexamine", "Take work from the overloaded"),
    ("release_takes", "Time for a signature"),
    ("releaser", "First signature by"),
    ("retention", "Keep finished items for"),
    ("same-time", "At the same time of day"),
    ("skip_after", "Skip if later than"),
    ("sla", "Service class"),
    ("slas", "Service classes"),
    ("stops_clock", "Waiting stops the clock"),
    ("takes", "Time needed"),
    ("target", "Deal work to"),
    ("subject.id", "Subject in the host"),
    ("subject.sub_id", "Part of that subject"),
    ("subject.type", "Type of that subject"),
    ("token_url", "Token URL"),
    ("until_time", "Until"),
    ("up_to", "Amounts up to"),
    ("url", "Link into the host"),
    ("usual", "This is the usual outcome"),
    ("wait_days", "Working days to wait"),
    ("wake_every", "Look for requests every"),
    ("wake_on_request", "Start at once on a new request"),
    ("within", "Due within"),
    ("within_days", "Due within working days"),
    ("working_days", "Extra working days"),
    ("worth", "One unit is worth"),
    ("yes-no", "Yes or no"),
];

/// What the parsers of numbers and choices say, each with what a person is told instead.
const PARSER_WORDS: &[(&str, &str)] = &[
    ("invalid digit", "must be a whole number"),
    ("invalid float", "must be a number"),
    ("number too large", "is too large"),
    ("number too small", "is too small"),
    ("number would be zero", "must be at least 1"),
    ("unknown variant", "is not one of the choices"),
    ("unknown field", "is not known here; check its spelling"),
    ("provided string was not", "must be yes or no"),
];

/// Returns the label of a field, a collection or a choice, given its name in the API.
pub fn label(name: &str) -> String {
    match LABELS.iter().find(|(field, _)| *field == name) {
        Some((_, label)) => (*label).to_owned(),
        None => capitalised(&name.replace(['_', '-'], " ")),
    }
}

/// Returns a refusal whose messages have labels for fields, and names for the keys of records.
pub fn in_words(refusal: &Refusal, office: &Office) -> Refusal {
    let mut reworded = with_labels(refusal);

    // The office names the fields of its actions itself.
    if let Some(first) = refusal.problems.first()
        && let Some(key) = first.field.strip_prefix("fields.")
        && office.field(None, key).is_some()
    {
        let name = office.field_name(None, key);
        reworded.message = reworded
            .message
            .replacen(&path_in_words(&first.field), name, 1);
    }

    for (collection, key) in &refusal.mentions {
        let name = office.name_of(*collection, key);
        reworded.message = replace_word(&reworded.message, key, name);
        for problem in &mut reworded.problems {
            problem.message = replace_word(&problem.message, key, name);
        }
    }
    reworded
}

/// Returns a refusal whose message names its field by the label. The problems keep their paths,
/// by which the controls find them.
pub fn with_labels(refusal: &Refusal) -> Refusal {
    let mut reworded = refusal.clone();
    for problem in &mut reworded.problems {
        problem.message = without_identifiers(&without_parser_words(&problem.message));
    }

    // The message of a refusal is its first problem's path and message, unless it was written for
    // people already.
    let Some(first) = refusal.problems.first() else {
        return reworded;
    };
    let after_path = match refusal.message.split_once(": ") {
        Some((path, rest)) if path.ends_with(&first.field) && !first.field.is_empty() => rest,
        _ => &refusal.message,
    };
    if let Some(rest) = after_path.strip_prefix(&first.message) {
        let labelled = Problem {
            field: path_in_words(&first.field),
            ..reworded.problems[0].clone()
        };
        reworded.message = format!("{labelled}{rest}");
    }
    reworded
}

/// Puts a field's path into words: `rules[2].priority` becomes "Rules, entry 3, priority".
pub fn path_in_words(path: &str) -> String {
    if LABELS.iter().any(|(field, _)| *field == path) {
        return label(path);
    }
    // A form that acts on several items names each by its id.
    if path.parse::<u64>().is_ok() {
        return format!("Item {path}");
    }

    let mut parts = Vec::new();
    for part in path.split(['.', '[', ']']).filter(|part| !part.is_empty()) {
        match part.parse::<usize>() {
            Ok(index) => parts.push(format!("entry {}", index.saturating_add(1))),
            // A date, a currency or a key such as `Z` stays as it is written.
            Err(_) if !part.starts_with(char::is_lowercase) => parts.push(part.trim().to_owned()),
            Err(_) => parts.push(label(part.trim()).to_lowercase()),
        }
    }
    capitalised(&parts.join(", "))
}

fn without_parser_words(message: &str) -> String {
    for (start, plain) in PARSER_WORDS {
        if message.starts_with(start) {
            return (*plain).to_owned();
        }
    }

    // Serde says, for example, "invalid value: integer `70000`, expected u16".
    let is_of_serde = message.starts_with("invalid value") || message.starts_with("invalid type");
    match message.rsplit_once(", expected ") {
        Some((_, expected)) if is_of_serde => format!("must be {}", type_in_words(expected)),
        _ => message.to_owned(),
    }
}

/// Puts spaces into the names of fields, such as `within_days`. A quoted word is the person's own.
fn without_identifiers(message: &str) -> String {
    let is_part_of_name = |letter: char| letter.is_ascii_lowercase() || "_,;".contains(letter);
    let mut words = Vec::new();
    for word in message.split(' ') {
        if word.contains('_') && word.chars().all(is_part_of_name) {
            words.push(word.replace('_', " "));
        } else {
            words.push(word.to_owned());
        }
    }
    words.join(" ")
}

fn type_in_words(expected: &str) -> &str {
    match expected {
        "u8" | "u16" | "u32" | "u64" | "usize" => {
            "a whole number that is not negative, nor too large"
        }
        _ if expected.starts_with("a nonzero u") => "a whole number from 1, and not too large",
        "i8" => "a whole number that is not too large",
        "i16" | "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a boolean" => "yes or no",
        "a sequence" => "a list",
        "a string" => "text",
        _ if expected == "a map" || expected.starts_with("struct ") => {
            "JSON with names and values, such as {\"keep\": 7}"
        }
        other => other,
    }
}

/// Replaces the first word of a text that is `old`, apart from any quotes or punctuation around it.
fn replace_word(text: &str, old: &str, new: &str) -> String {
    let mut words: Vec<String> = text.split(' ').map(str::to_owned).collect();
    let is_old = |word: &&mut String| word.trim_matches(['"', ',', ';', ':']) == old;
    if let Some(word) = words.iter_mut().find(is_old) {
        *word = word.replacen(old, new, 1);
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_names_its_field_by_the_label() {
        let cases = [
            ("due_at", "has passed", "Due: has passed"),
            ("contract.id", "is required", "Contract: is required"),
            ("17", "is finished", "Item 17: is finished"),
            ("", "is wrong", "is wrong"),
            (
                "rules[2].priority",
                "invalid value: integer `70000`, expected a nonzero u16",
                "Rules, entry 3, priority: must be a whole number from 1, and not too large",
            ),
            (
                "within_days",
                "invalid digit found in string",
                "Due within working days: must be a whole number",
            ),
        ];
        for (field, message, expected) in cases {
            let reworded = with_labels(&Refusal::invalid(field, message));
            assert_eq!(reworded.message, expected);
            assert_eq!(reworded.problems[0].field, field);
        }
    }

    #[test]
    fn only_a_whole_word_is_replaced() {
        let text = "planning is not for \"ann\", nor for ann";
        let expected = "planning is not for \"Ann Lee\", nor for ann";
        assert_eq!(replace_word(text, "ann", "Ann Lee"), expected);
    }
}
