const SECONDS_PER_DAY: u64 = 86_400;

/// A Gregorian date in the years 2000 to 2999, as the number `yyyymmdd`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day(u32);

impl Day {
    /// The day with that number, if there is such a date.
    pub fn new(yyyymmdd: u32) -> Option<Self> {
        let (year, month, day) = Self(yyyymmdd).parts();
        let exists = (2000..=2999).contains(&year)
            && (1..=12).contains(&month)
            && (1..=days_in_month(year, month)).contains(&day);
        exists.then_some(Self(yyyymmdd))
    }

    /// The number that the program takes.
    pub fn yyyymmdd(self) -> u32 {
        self.0
    }

    /// The Unix time of the first second after this day, in UTC.
    pub fn end(self) -> i64 {
        let (year, month, day) = self.parts();
        let leap_years_through = |year: u32| year / 4 - year / 100 + year / 400;
        let days = (year - 1970) * 365 + leap_years_through(year - 1) - leap_years_through(1969)
            + (1..month).map(|m| days_in_month(year, m)).sum::<u32>()
            + day;
        (u64::from(days) * SECONDS_PER_DAY) as i64
    }

    fn parts(self) -> (u32, u32, u32) {
        (self.0 / 10_000, self.0 / 100 % 100, self.0 % 100)
    }
}

fn days_in_month(year: u32, month: u32) -> u32 {
    let leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    match month {
        2 if leap => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}
