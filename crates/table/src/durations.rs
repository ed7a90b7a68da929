//! Reads lengths of time as people write them.

use jiff::SignedDuration;

/// Reads `1:30`, `45 min`, `1.5h`, `2 hours 15 minutes` or `PT1H30M`. A number alone is not read,
/// because it names no unit.
pub fn read_duration(text: &str) -> Option<SignedDuration> {
    let mut text = text.trim_end_matches('.').to_lowercase();

    // The library takes only hours with minutes and seconds, and reads the rest as it is.
    if let [_hours, minutes] = text.split(':').collect::<Vec<_>>()[..] {
        // The library would carry 75 minutes over into the hours.
        if minutes >= "60" {
            return None;
        }
        text = format!("{}:00", text.trim_end_matches(['h', ' ']));
    }
    let duration: SignedDuration = text.parse().ok()?;
    (!duration.is_negative()).then_some(duration)
}

#[test]
fn the_usual_ways_to_write_an_hour_and_a_half_are_read() {
    for text in [
        "1:30",
        "01:30:00",
        "1:30 h",
        "90 min",
        "90 Mins.",
        "1.5h",
        "1,5 hours",
        "1h 30m",
        "PT01H30M00S",
    ] {
        assert_eq!(
            read_duration(text),
            Some(SignedDuration::from_mins(90)),
            "{text}"
        );
    }
    for text in ["90", "-1h", "1:75", "soon"] {
        assert_eq!(read_duration(text), None, "{text}");
    }
}
