//! Dates, as WRF and the CF conventions write them.

use std::fmt;

use chrono::{Datelike, NaiveDate, TimeDelta, Timelike};

/// Year, month, day, hour, minute and second. A model's calendar may have days that ours lacks, such as 30 February.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp([u32; 6]);

impl Stamp {
    /// Reads `2005-08-28_15:00:00` or ISO's forms in UTC, to the nearest second. The time of day may be left out.
    pub fn parse(text: &str) -> Option<Self> {
        let text = ["Z", "UTC", "+00:00"].iter().fold(text.trim(), |text, zone| text.trim_end_matches(zone)).trim();
        let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
        let parts = whole.split(['-', '_', ':', 'T', ' ']).map(|part| part.parse().ok());
        let mut parts = parts.collect::<Option<Vec<u32>>>().filter(|parts| (3..=6).contains(&parts.len()))?;
        parts.resize(6, 0);
        Self(parts.try_into().ok()?).after(format!("0{fraction}").parse().ok()?)
    }

    /// The date so many seconds later, to the nearest second.
    pub fn after(self, seconds: f64) -> Option<Self> {
        if seconds.abs() < 0.5 {
            return Some(self);
        }
        let [year, month, day, hour, minute, second] = self.0;
        let start = NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)?.and_hms_opt(hour, minute, second)?;
        let seconds = TimeDelta::try_seconds(seconds.is_finite().then_some(seconds.round() as i64)?)?;
        let end = start.checked_add_signed(seconds)?;
        Some(Self([end.year().try_into().ok()?, end.month(), end.day(), end.hour(), end.minute(), end.second()]))
    }

    /// The origin, and the seconds in one unit, of CF units such as "minutes since 2005-08-28 00:00:00".
    pub(super) fn from_cf_units(units: &str) -> Option<(Self, f64)> {
        let (unit, origin) = units.split_once(" since ")?;
        let known = [("second", 1.0), ("minute", 60.0), ("hour", 3600.0), ("day", 86_400.0)];
        let (_, seconds) = known.into_iter().find(|(name, _)| unit.trim().trim_end_matches('s') == *name)?;
        Some((Self::parse(origin)?, seconds))
    }

    /// The units of a CF time axis that starts here. Idealised cases start in the year 1, and get none.
    pub(super) fn cf_units(self) -> Option<String> {
        (1000..=9999).contains(&self.0[0]).then(|| format!("seconds since {}", self.to_string().replace('_', " ")))
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [year, month, day, hour, minute, second] = self.0;
        write!(f, "{year:04}-{month:02}-{day:02}_{hour:02}:{minute:02}:{second:02}")
    }
}

#[cfg(test)]
mod tests {
    use super::Stamp;

    #[test]
    fn a_date_is_read_in_each_usual_form_to_the_nearest_second() {
        for text in [
            "2005-09-01_00:00:00",
            "2005-9-1",
            "2005-09-01T00:00Z",
            "2005-08-31 23:59:59.99",
            "2005-09-01 00:00:00 UTC",
        ] {
            assert_eq!(Stamp::parse(text).unwrap().to_string(), "2005-09-01_00:00:00", "{text}");
        }
        assert_eq!(Stamp::parse("2000-02-30_06:00:00").unwrap().to_string(), "2000-02-30_06:00:00");
        for text in ["", "600", "600.0", "2005-09", "2005-09-01T00:00:00+02:00", "2005-09-01_00:00:00.x"] {
            assert_eq!(Stamp::parse(text), None, "{text}");
        }
    }
}
