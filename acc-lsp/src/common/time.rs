//! Instants and periods.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Microseconds since the Unix epoch: fine enough to order a claim and a file's write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub u64);

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64))
    }
}

impl From<Time> for SystemTime {
    fn from(time: Time) -> Self {
        UNIX_EPOCH + Duration::from_micros(time.0)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_rfc3339_seconds((*self).into()).fmt(f)
    }
}

impl Add<Period> for Time {
    type Output = Self;

    fn add(self, period: Period) -> Self {
        Self(self.0.saturating_add(period.0.saturating_mul(1000)))
    }
}

impl Sub for Time {
    type Output = Period;

    fn sub(self, earlier: Self) -> Period {
        Period(Duration::from_micros(self.0.saturating_sub(earlier.0)).as_millis() as u64)
    }
}

/// How far the ledger's clock is ahead of this machine's, in microseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Skew(i64);

impl Skew {
    /// The nearest to this one that agrees with the ledger's clock showing `read` at some moment
    /// between `asked` and `answered`. Clocks that agree thus have none, however slow the link.
    pub fn corrected(self, [asked, answered]: [Time; 2], read: Time) -> Self {
        let ahead_of = |local: Time| read.0 as i64 - local.0 as i64;
        Self(self.0.max(ahead_of(answered)).min(ahead_of(asked)))
    }

    pub fn to_ledger(self, local: Time) -> Time {
        Time(local.0.saturating_add_signed(self.0))
    }

    pub fn to_local(self, time: Time) -> Time {
        Time(time.0.saturating_add_signed(-self.0))
    }
}

/// A length of time in milliseconds. Users write `90`, `90s`, `30m` or `1h 30m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(u64);

impl Period {
    const MAX: Duration = Duration::from_secs(366 * 24 * 3600);

    pub const fn seconds(seconds: u64) -> Self {
        Self(seconds * 1000)
    }

    pub fn as_seconds(self) -> u64 {
        self.0.div_ceil(1000)
    }

    pub fn as_duration(self) -> Duration {
        Duration::from_millis(self.0)
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let duration = match text.trim().parse::<f64>() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
        };
        duration
            .filter(|duration| (Duration::from_millis(1)..=Self::MAX).contains(duration))
            .map(|duration| Self(duration.as_millis() as u64))
            .ok_or_else(|| "expected a duration such as 90s, 30m or 2h, up to a year".to_owned())
    }
}

/// Rounded up for people, so that a lens changes once a minute.
impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_seconds(), self.as_seconds().div_ceil(60)) {
            (seconds @ ..60, _) => write!(f, "{seconds}s"),
            (_, minutes @ ..60) => write!(f, "{minutes}m"),
            (_, minutes @ 2880..) => write!(f, "{}d", minutes / 1440),
            (_, minutes) if minutes % 60 == 0 => write!(f, "{}h", minutes / 60),
            (_, minutes) => write!(f, "{}h {}m", minutes / 60, minutes % 60),
        }
    }
}

impl Serialize for Period {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&humantime::format_duration(self.as_duration()))
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text.parse(),
            seconds => seconds.to_string().parse(),
        }
        .map_err(de::Error::custom)
    }
}

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number"], "x-period": true })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_read_as_people_write_them() {
        for (given, shown) in [("90", "2m"), ("45s", "45s"), ("30M", "30m"), ("1h 30m", "1h 30m")] {
            assert_eq!(given.parse::<Period>().unwrap().to_string(), shown);
        }
        for bad in ["", "0", "-5", "soon", "inf", "9999 years"] {
            assert!(bad.parse::<Period>().is_err(), "{bad}");
        }
    }
}
