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

fn instant(time: u64) -> jiff::Timestamp {
    jiff::Timestamp::from_second(time.cast_signed()).unwrap_or_default()
}
