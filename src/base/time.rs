//! Stored times are whole Unix seconds.

use std::time::{SystemTime, UNIX_EPOCH};

pub const MINUTE: u64 = 60;
pub const HOUR: u64 = 60 * MINUTE;
pub const DAY: u64 = 24 * HOUR;

/// The present time.
pub fn now() -> u64 {
    seconds(SystemTime::now())
}

/// A time as it is stored. One before 1970 is 0.
pub fn seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

/// The seconds since `time`. Zero for a time in the future, so a clock that jumped back expires
/// nothing.
pub fn age(time: u64) -> u64 {
    now().saturating_sub(time)
}

/// A duration in its largest unit: "40s", "12m", "3h", "2d".
pub fn brief(seconds: u64) -> String {
    match seconds {
        ..MINUTE => format!("{seconds}s"),
        MINUTE..HOUR => format!("{}m", seconds / MINUTE),
        HOUR..DAY => format!("{}h", seconds / HOUR),
        DAY.. => format!("{}d", seconds / DAY),
    }
}

/// The time on the user's clock.
pub fn local(time: u64) -> String {
    jiff::tz::TimeZone::system().to_datetime(instant(time)).strftime("%F %T").to_string()
}

/// RFC 3339, in UTC.
pub fn stamp(time: u64) -> String {
    instant(time).to_string()
}

/// The day, in UTC.
pub fn date(time: u64) -> String {
    instant(time).strftime("%F").to_string()
}

/// Reads a time in the past: a duration such as "10m", a time today, a date, or a date and a time.
pub fn parse_past(text: &str) -> anyhow::Result<u64> {
    let now = jiff::ZonedDateTime::now();
    let zone = now.time_zone().clone();
    let moment = if let Ok(span) = text.parse::<jiff::Span>() {
        now.checked_sub(span.abs())?
    } else if let Ok(stamp) = text.parse::<jiff::Timestamp>() {
        stamp.to_zoned_datetime(zone)
    } else if let Ok(date) = text.parse::<jiff::civil::DateTime>() {
        date.to_zoned_datetime(zone)?
    } else if let (Ok(time), true) = (text.parse(), text.contains(':')) {
        now.date().to_datetime(time).to_zoned_datetime(zone)?
    } else {
        anyhow::bail!("write it as 10m, 2h, 14:30, 2025-03-01 or '2025-03-01 14:30'");
    };
    anyhow::ensure!(moment <= now, "that is in the future");
    Ok(moment.timestamp().as_second().max(0).cast_unsigned())
}

fn instant(time: u64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(time.cast_signed()).unwrap_or_default()
}
