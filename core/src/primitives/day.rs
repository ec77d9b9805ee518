use std::fmt;

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde_with::{DeserializeFromStr, SerializeDisplay};

const SECONDS_PER_DAY: i64 = 86_400;

/// A UTC day in the years 2000 to 2999, written `YYYY-MM-DD`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub struct Day(observation_roots_interface::Day);

impl Day {
    /// The day that many days later, or earlier if negative.
    pub fn offset(self, days: i32) -> Option<Self> {
        let start = self.start() + i64::from(days) * SECONDS_PER_DAY;
        Self::containing(Timestamp::from_second(start).ok()?)
    }

    /// The number that the program takes.
    pub fn yyyymmdd(self) -> u32 {
        self.0.yyyymmdd()
    }

    /// The day with that number, if there is such a date.
    pub fn from_yyyymmdd(number: u32) -> Option<Self> {
        observation_roots_interface::Day::new(number).map(Self)
    }

    #[doc(hidden)]
    pub fn containing(time: Timestamp) -> Option<Self> {
        Self::from_date(TimeZone::UTC.to_datetime(time).date())
    }

    /// The Unix time of the day's first second.
    pub fn start(self) -> i64 {
        self.end() - SECONDS_PER_DAY
    }

    /// The Unix time of the first second after the day.
    pub fn end(self) -> i64 {
        self.0.end()
    }

    /// How many whole days have passed between its end and the Unix time `now`.
    pub(crate) fn age_in_days(self, now: i64) -> u64 {
        ((now - self.end()).max(0) / SECONDS_PER_DAY) as u64
    }

    pub(super) fn from_date(date: Date) -> Option<Self> {
        let number =
            i32::from(date.year()) * 10_000 + i32::from(date.month()) * 100 + i32::from(date.day());
        Self::from_yyyymmdd(number.try_into().ok()?)
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let n = self.yyyymmdd();
        write!(f, "{}-{:02}-{:02}", n / 10_000, n / 100 % 100, n % 100)
    }
}

/// A time as records write it: `2026-09-29T08:01:18.000Z`.
#[doc(hidden)]
pub fn iso_time(time: Timestamp) -> String {
    format!("{time:.3}")
}

/// A Unix time in words: `2026-09-29T08:01:18Z`.
#[doc(hidden)]
pub fn written_time(seconds: i64) -> String {
    Timestamp::from_second(seconds).map_or(format!("Unix time {seconds}"), |time| time.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_and_a_calendar_library_agree_on_every_day() {
        let mut days = 0;
        for number in 19_991_200..=30_000_200_u32 {
            let year = number / 10_000;
            let month = number / 100 % 100;
            let day = number % 100;
            if month > 13 || day > 32 {
                continue;
            }
            let end = Date::new(year as i16, month as i8, day as i8)
                .ok()
                .filter(|date| (2000..=2999).contains(&date.year()))
                .map(|date| TimeZone::UTC.to_timestamp(date.into()).unwrap())
                .map(|start| start.as_second() + SECONDS_PER_DAY);
            assert_eq!(Day::from_yyyymmdd(number).map(Day::end), end, "{number}");
            days += usize::from(end.is_some());
        }
        assert_eq!(days, 365_243);
    }

    #[test]
    fn only_a_plain_date_is_a_day() {
        let day: Day = "2028-02-28".parse().unwrap();
        assert_eq!(day.offset(1).unwrap().to_string(), "2028-02-29");
        for text in [
            "2026-02-29",
            "20260228",
            "1999-12-31",
            "2026-02-28T23:00-05:00",
            "",
        ] {
            assert!(text.parse::<Day>().is_err(), "{text}");
        }
    }
}
