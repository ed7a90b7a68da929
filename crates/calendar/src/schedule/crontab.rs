//! Points out the cron expressions that mean one thing here and another in a crontab.
//!
//! If an expression restricts both the day of the month and the weekday, a date needs to match only
//! one of them. Vixie cron agrees, unless one of the two starts with a star, as `*/2` does. Then it
//! wants both to match. Here a `+` before the weekday asks for that.

/// Returns a warning if Vixie cron would pick other days for a valid expression.
pub(super) fn difference(expression: &str) -> Option<String> {
    let fields: Vec<_> = expression.split_whitespace().collect();
    let [minute, hour, day, month, weekday] = fields[..] else {
        return None;
    };

    let is_restricted = |field: &str| !matches!(field.split(',').next(), Some("*" | "?"));
    let either_is_enough =
        is_restricted(day) && is_restricted(weekday) && !weekday.starts_with('+');
    let vixie_wants_both = day.starts_with('*') || weekday.starts_with('*');
    if !either_is_enough || !vixie_wants_both {
        return None;
    }

    let both = format!("{minute} {hour} {day} {month} +{weekday}");
    let day = day.replace('*', "1-31");
    let weekday = weekday.replace('*', "0-6");
    let either = format!("{minute} {hour} {day} {month} {weekday}");
    Some(format!(
        "This runs when the day of the month or the weekday matches, whereas a crontab needs \
         both. Write “{both}” for both, or “{either}” for either."
    ))
}

#[cfg(test)]
mod tests {
    use crate::{Every, Recurrence, Schedule, Zone};

    fn schedule(expression: &str) -> Schedule {
        Schedule {
            every: Every::Cron,
            expression: Some(expression.to_owned()),
            ..Schedule::default()
        }
    }

    fn recurrence(expression: &str) -> Recurrence {
        Recurrence::new(&schedule(expression), Zone::UTC, Default::default()).unwrap()
    }

    /// Returns the first days on which an expression runs in March 2027, which starts on a Monday.
    fn first_days(expression: &str) -> Vec<i8> {
        let recurrence = recurrence(expression);
        let slots = recurrence.slots_after("2027-03-01T12:00:00Z".parse().unwrap());
        slots
            .take(4)
            .map(|slot| Zone::UTC.date(slot).day())
            .collect()
    }

    #[test]
    fn a_line_that_a_crontab_reads_otherwise_keeps_its_meaning_and_offers_both() {
        let warning = schedule("0 0 */2 * 1").warning().unwrap();
        assert!(warning.contains("“0 0 */2 * +1” for both, or “0 0 1-31/2 * 1”"));

        assert_eq!(first_days("0 0 */2 * 1"), [3, 5, 7, 8]);
        assert_eq!(first_days("0 0 1-31/2 * 1"), [3, 5, 7, 8]);
        assert_eq!(first_days("0 0 */2 * +1"), [15, 29, 5, 19]);

        assert!(schedule("0 0 1 * */2").warning().is_some());
        assert_eq!(first_days("0 0 1 * */2"), first_days("0 0 1 * 0-6/2"));
    }

    #[test]
    fn a_line_that_means_the_same_in_a_crontab_has_no_warning() {
        for expression in [
            "0 0 */2 * +1",
            "0 0 1-31/2 * 1",
            "*/5 * */2 * *",
            "0 0 * * 1",
            "@daily",
        ] {
            assert!(!first_days(expression).is_empty(), "{expression}");
            assert_eq!(schedule(expression).warning(), None, "{expression}");
        }
    }
}
