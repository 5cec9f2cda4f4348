//! Choosing one of a file's times.

use std::str::FromStr;

use anyhow::Result;
use netcdf::types::NcVariableType;

use super::Dataset;
use crate::window::COUNTING;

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
fn moment(stamp: &str) -> Option<Vec<u32>> {
    let parts = stamp.trim().split(['-', '_', ':', 'T', ' ']).map(|part| part.parse().ok());
    let mut parts = parts.collect::<Option<Vec<u32>>>().filter(|parts| (3..=6).contains(&parts.len()))?;
    parts.resize(6, 0);
    Some(parts)
}

/// One of a file's times.
pub struct Time {
    pub index: usize,
    /// WRF's time stamp, if the file has them.
    pub stamp: Option<String>,
}

impl Time {
    /// Finds `choice`, or else the first, among `count` times.
    pub fn choose(file: &Dataset, count: usize, choice: Option<&TimeChoice>) -> Result<Self> {
        let stamps = stamps(file).filter(|stamps| stamps.len() == count).unwrap_or_default();
        let span = match &stamps[..] {
            [] => String::new(),
            [only] => format!(", {only}"),
            [first, .., last] => format!(", {first} to {last}"),
        };
        let has = format!("the file has {count} time{}{span}", if count == 1 { "" } else { "s" });
        let index = match choice {
            None => 0,
            Some(TimeChoice::Last) => count - 1,
            Some(&TimeChoice::Index(index)) if index < count => index,
            Some(TimeChoice::Index(index)) => {
                return Err(file.refusal(format!("time {index} is out of range: {has} ({COUNTING})")));
            }
            Some(TimeChoice::Stamp(_)) if stamps.is_empty() => {
                return Err(file.refusal(format!("has no time stamps in Times, so give an index: {has} ({COUNTING})")));
            }
            Some(TimeChoice::Stamp(wanted)) => stamps
                .iter()
                .position(|stamp| moment(stamp) == moment(wanted))
                .ok_or_else(|| file.refusal(format!("time {wanted} is out of range or between two: {has}")))?,
        };
        Ok(Self { index, stamp: stamps.get(index).cloned() })
    }

    /// The units of a CF time axis that starts here. Idealised cases start in the year 1, and get none.
    pub fn cf_units(&self) -> Option<String> {
        match moment(self.stamp.as_ref()?)?[..] {
            [year @ 1000..=9999, month, day, hour, minute, second] => {
                Some(format!("seconds since {year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"))
            }
            _ => None,
        }
    }
}

/// WRF's `Times`, as characters or as the strings that xarray makes of them.
fn stamps(file: &Dataset) -> Option<Vec<String>> {
    let times = file.variable("Times").ok()??;
    let lengths: Vec<_> = times.dimensions().iter().map(|dimension| dimension.len()).collect();
    let stamps: Vec<String> = match (times.vartype(), &lengths[..]) {
        (NcVariableType::String, []) => vec![times.get_string(..).ok()?],
        (NcVariableType::String, &[count]) => {
            (0..count).map(|index| times.get_string(index).ok()).collect::<Option<_>>()?
        }
        (NcVariableType::Char, &[.., length]) if length > 0 => {
            let text = |bytes| String::from_utf8_lossy(bytes).trim_end_matches(['\0', ' ']).to_owned();
            times.get_raw_values(..).ok()?.chunks(length).map(text).collect()
        }
        _ => return None,
    };
    stamps.iter().all(|stamp| moment(stamp).is_some()).then_some(stamps)
}
