//! Choosing one of a file's times.

use std::str::FromStr;

use anyhow::Result;
use chrono::{NaiveDate, TimeDelta};
use netcdf::types::NcVariableType;
use wsm5_experiment::input::Note;

use super::{Dataset, Reader};
use crate::window::{COUNTING, Shape};

/// No time stamp has more characters.
const LONGEST_STAMP: usize = 256;

/// A time as the user names it.
#[derive(Clone, Debug)]
pub enum TimeChoice {
    Index(usize),
    Last,
    Stamp(String),
}

impl FromStr for TimeChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(index) => Ok(Self::Index(index)),
            _ if text.eq_ignore_ascii_case("last") => Ok(Self::Last),
            _ if moment(text).is_some() => Ok(Self::Stamp(text.to_owned())),
            _ => Err("give an index counted from 0, `last`, or a time stamp such as 2005-08-28_15:00:00".to_owned()),
        }
    }
}

/// Year, month, day, hour, minute and second, whatever stands between them.
fn moment(stamp: &str) -> Option<[u32; 6]> {
    let parts = stamp.trim().split(['-', '_', ':', 'T', ' ']).map(|part| part.parse().ok());
    let mut parts = parts.collect::<Option<Vec<u32>>>().filter(|parts| (3..=6).contains(&parts.len()))?;
    parts.resize(6, 0);
    parts.try_into().ok()
}

/// One of a file's times.
pub struct Time {
    pub index: usize,
    /// In WRF's form, if the file has dates.
    pub stamp: Option<String>,
}

/// The stamp of each time. One that was never written has none.
type Stamps = Vec<Option<String>>;

impl Time {
    /// Finds `choice`, or else the first, among `count` times.
    pub fn choose(
        file: &Dataset,
        is_wrf: bool,
        count: usize,
        choice: Option<&TimeChoice>,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let stamps = stamps(file, is_wrf, count);
        let span = match &stamps.iter().flatten().collect::<Vec<_>>()[..] {
            [] => String::new(),
            [only] => format!(", {only}"),
            [first, .., last] => format!(", {first} to {last}"),
        };
        let unwritten = stamps.iter().filter(|stamp| stamp.is_none()).count();
        let unwritten = if unwritten == 0 { String::new() } else { format!(" and {unwritten} unwritten") };
        let has = format!("the file has {count} time{}{span}{unwritten}", if count == 1 { "" } else { "s" });
        let index = match choice {
            None => 0,
            Some(TimeChoice::Last) => count - 1,
            Some(&TimeChoice::Index(index)) if index < count => index,
            Some(TimeChoice::Index(index)) => {
                return Err(file.refusal(format!("time {index} is out of range: {has} ({COUNTING})")));
            }
            Some(TimeChoice::Stamp(_)) if stamps.is_empty() => {
                let cause = format!("has no time stamps in Times or XTIME, so give an index: {has} ({COUNTING})");
                return Err(file.refusal(cause));
            }
            Some(TimeChoice::Stamp(wanted)) => stamps
                .iter()
                .position(|stamp| stamp.as_deref().and_then(moment) == moment(wanted))
                .ok_or_else(|| file.refusal(format!("time {wanted} is out of range or between two: {has}")))?,
        };
        if choice.is_none() && count > 1 {
            notes.push(Note::plain(format!("has {count} times; took the first")));
        }
        if stamps.get(index) == Some(&None) {
            notes.push(Note::warning(format!("time {index} has no stamp, so its record seems unwritten: {has}")));
        }
        Ok(Self { index, stamp: stamps.get(index).cloned().flatten() })
    }

    /// The units of a CF time axis that starts here. Idealised cases start in the year 1, and get none.
    pub fn cf_units(&self) -> Option<String> {
        match moment(self.stamp.as_ref()?)? {
            [year @ 1000..=9999, month, day, hour, minute, second] => {
                Some(format!("seconds since {year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"))
            }
            _ => None,
        }
    }
}

/// The stamps of a file with `count` times, or nothing if it has no dates.
fn stamps(file: &Dataset, is_wrf: bool, count: usize) -> Stamps {
    let usable = |mut stamps: Stamps| {
        stamps.iter_mut().for_each(|stamp| drop(stamp.take_if(|stamp| moment(stamp).is_none())));
        (stamps.len() == count && stamps.iter().any(Option::is_some)).then_some(stamps)
    };
    // The `time` of a case file is that of a run's history.
    let axes = ["XTIME", "Time"].into_iter().filter(|_| is_wrf);
    let captured = || usable(vec![file.text("model_time").ok()?]);
    let dated = || axes.clone().find_map(|name| usable(dated(file, name, count)?));
    written(file, count).and_then(usable).or_else(dated).or_else(captured).unwrap_or_default()
}

/// WRF's `Times`, as characters or as the strings that xarray makes of them.
fn written(file: &Dataset, count: usize) -> Option<Stamps> {
    let times = file.variable("Times").ok()??;
    let lengths: Vec<_> = times.dimensions().iter().map(|dimension| dimension.len()).collect();
    match (times.vartype(), &lengths[..]) {
        (NcVariableType::String, []) => Some(vec![times.get_string(..).ok()]),
        (NcVariableType::String, &[own]) if own == count => {
            Some((0..count).map(|n| times.get_string(n).ok()).collect())
        }
        (NcVariableType::Char, &[length @ 1..=LONGEST_STAMP] | &[_, length @ 1..=LONGEST_STAMP])
            if times.len() == count * length =>
        {
            let text = |bytes| Some(String::from_utf8_lossy(bytes).trim_end_matches(['\0', ' ']).to_owned());
            Some(times.get_raw_values(..).ok()?.chunks(length).map(text).collect())
        }
        _ => None,
    }
}

/// A time axis with units such as "minutes since 2005-08-28 00:00:00", which is all that CDO leaves.
fn dated(file: &Dataset, name: &str, count: usize) -> Option<Stamps> {
    let axis = Reader::find(file, name).ok()?.filter(|axis| axis.times() == count)?;
    let text = |name| axis.needed.variable.attributes.text(name).ok().flatten();
    if text("calendar").is_some_and(|calendar| calendar != "standard" && !calendar.ends_with("gregorian")) {
        return None;
    }
    let (unit, origin) = text("units")?.split_once(" since ")?;
    let units = [("second", 1.0), ("minute", 60.0), ("hour", 3600.0), ("day", 86_400.0)];
    let (_, seconds) = units.into_iter().find(|(name, _)| unit.trim().trim_end_matches('s') == *name)?;
    let [year, month, day, hour, minute, second] = moment(origin.split(['.', 'Z']).next()?)?;
    let origin = NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)?.and_hms_opt(hour, minute, second)?;
    let stamp = |time| {
        let elapsed = axis.read(time, &Shape::from((1, 1, 1)).window()).ok()?[[0, 0, 0]] * seconds;
        let moment = origin.checked_add_signed(TimeDelta::try_seconds(elapsed.round() as i64)?)?;
        Some(moment.format("%Y-%m-%d_%H:%M:%S").to_string())
    };
    Some((0..count).map(stamp).collect())
}
