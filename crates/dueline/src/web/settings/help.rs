//! The help texts of the settings that an office manager meets.
//!
//! The schema describes each field for a programmer. A field that has no text here, such as one of
//! a queue, gets that description.

/// Returns the help for a field. `record` is the name of its type in the schema.
pub(super) fn for_field(record: &str, field: &str) -> Option<&'static str> {
    let text = match (record, field) {
        ("Organisation", "key") => {
            "The short name that programs and files use. It can't be changed."
        }
        ("Organisation", "currency") => {
            "Signing limits and bands are in this currency, and other amounts are converted to \
             it."
        }
        ("Organisation", "calendar") => "Its weekends and holidays are not counted for deadlines.",
        ("Organisation", "hours") => {
            "Deadlines count only these hours. Write a night shift like 22:00-06:00."
        }
        ("Organisation", "default_takes") => {
            "Dealing counts this for an item whose action has no time of its own."
        }
        ("Organisation", "wait_days") => {
            "A waiting item comes back after this many days, unless the clerk chooses a day. \
             Empty means 5."
        }
        ("Organisation", "keep_events") => {
            "Only for offices with a connected application: how long it can catch up on what it \
             missed."
        }
        ("Organisation", "four_eyes") => {
            "A change to what you tick takes effect only once another admin has signed it."
        }
        ("Calendar", "weekend") => "The days of the week on which nobody works.",
        ("Calendar", "holidays") => {
            "Dates like 2027-12-25. You can also bring them in under Import."
        }
        ("Calendar", "working_days") => {
            "Dates that are worked although they are on the weekend, such as a Saturday that \
             makes up for a holiday."
        }
        ("Calendar", "short_days") => {
            "Dates with hours of their own, such as 24 December until noon."
        }
        ("Entity", "time_zone") => "Leave it empty if it is the organisation's.",
        ("Entity", "calendar") => "Leave it unset if it is the organisation's.",
        ("Entity", "hours") => "Leave them empty if they are the organisation's.",
        ("Action", "takes") => {
            "How long one such item usually keeps a person busy. Work is dealt by it."
        }
        ("Action", "release_takes") => "How long it usually takes to check and sign one.",
        ("Action", "url") => {
            "The address at which your own application shows such an item. {reference} stands \
             for its reference."
        }
        ("Action", "signatures") => {
            "Who must sign, by amount. List the bands from the lowest to the highest."
        }
        ("Action", "fields") => "What clerks record on each such item.",
        ("Action", "outcomes") => {
            "The ways in which such an item can end. Without any, clerks describe it in their \
             own words."
        }
        ("Band", "up_to") => "Leave it empty in the last band.",
        ("Band", "levels") => {
            "One letter for each signature, like C, A. The highest level is A, and the lowest \
             E."
        }
        ("FieldDefinition", "choices") => "Only for the type Choice.",
        ("Outcome", "usual") => {
            "Deadlines and the forecast leave time for the steps that follow it."
        }
        ("Outcome", "no_signature") => {
            "Tick it for an outcome such as Withdrawn, after which nothing is released."
        }
        ("Sla", "within") => {
            "Office hours from receipt to the deadline, like 4h. Give this or working days."
        }
        ("Sla", "within_days") => "Working days from receipt to the deadline.",
        ("Sla", "due") => "The time of the deadline on the last of those working days.",
        ("Sla", "cut_off") => {
            "What arrives later than this counts as received on the next working day."
        }
        ("Sla", "buffer") => "An item turns yellow this much before the last moment to start it.",
        ("Sla", "stops_clock") => {
            "The deadline moves by the time that an item waits for someone outside."
        }
        ("Sla", "actions") => "Other times for some actions. What you leave empty is as above.",
        ("Customer", "sla") => "It sets the deadlines of their items.",
        ("Customer", "mail_from") => "Addresses or domains, like acme.example.",
        ("Kind", "interactive") => "Without it, such items are only kept on record.",
        ("User", "email") => "Their notifications are mailed here.",
        ("User", "identity") => "What the identity provider calls them, if not their user name.",
        ("User", "roles") => {
            "A clerk works on items, and a lead assigns them. An auditor reads everything, and \
             an admin changes the settings. Service is for an application."
        }
        ("User", "entities") => {
            "The branches whose work they see. The first sets their hours and holidays."
        }
        ("User", "actions") => "The work that can be dealt to them.",
        ("User", "hours") => "Only if they differ from the office's, as for part-time work.",
        ("User", "plannable_percent") => "Lower it for someone who has other duties too.",
        ("User", "release") => "Fill this in if they may sign other people's work.",
        ("User", "enabled") => "Without it they can't sign in, and their work goes to others.",
        ("Authority", "level") => "The highest level is A, and the lowest E.",
        ("Authority", "limit") => "Leave it empty for no limit.",
        ("Authority", "currency") => "Leave it empty if it is the organisation's.",
        ("Balancing", "every") => {
            "How often the lists are checked again. New work is dealt at once."
        }
        ("Balancing", "target") => {
            "Each person gets a list of their own, or each team does. With None, everyone works \
             from one list."
        }
        ("Balancing", "kinds") => "The kinds of item that the rules rank, and that are dealt.",
        ("Balancing", "reexamine") => "Whoever has more than fits in their day passes items on.",
        ("Balancing", "overload_percent") => {
            "By how much a person's work may exceed their day before that happens."
        }
        ("Balancing", "help") => {
            "People are offered a colleague's item when it is more urgent than their own."
        }
        ("Balancing", "help_within") => {
            "Shorter keeps people on their own lists, and misses more deadlines."
        }
        ("Balancing", "triage") => {
            "How work is ordered when not all of it can be on time. By size saves more items, \
             and leaves the largest later."
        }
        ("Balancing", "patience") => {
            "Work that can't be on time any more steps back by this much, so that other work \
             can be."
        }
        ("Balancing", "learn_takes") => {
            "Each action's time follows what its finished items really took."
        }
        ("Balancing", "hold_timeout") => {
            "An item in hand goes back if its page has been closed for this much longer than \
             the work should take."
        }
        ("Balancing", "retention") => "Leave it empty to keep them for good.",
        ("Balancing", "rules") => "The first rule that fits an item gives its priority.",
        ("Rule", "priority") => "1 is the most urgent.",
        ("Rule", "sort") => "The order among items of this priority.",
        _ => return None,
    };
    Some(text)
}
