//! Choosing one of an input's times.

use std::str::FromStr;

use wsm5::Error;

use super::description::Description;
use super::provenance::{elapsed, last_duration, start_time};
use super::small_variables::SmallValues;
use super::stamp::Stamp;
use super::window::COUNTING;
use crate::input::{Direction, FileVariable, Note, Storage, refuse};
use crate::variables::{TIME_BOUNDS, history_name};

/// Why a run cannot start from the middle of another's history.
const ONLY_THE_END: &str = "a result can be continued only from its end, since its history holds only part of the \
                            state; run its input again up to that time with --duration, and continue from there";

/// A time as the user names it.
#[derive(Clone, Copy, Debug)]
pub enum TimeChoice {
    /// Counted from 0.
    Index(usize),
    /// The last.
    Last,
    /// By its date.
    Date(Stamp),
}

impl FromStr for TimeChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match (text.parse(), Stamp::parse(text)) {
            (Ok(index), _) => Ok(Self::Index(index)),
            (_, Some(date)) => Ok(Self::Date(date)),
            _ if text.eq_ignore_ascii_case("last") => Ok(Self::Last),
            _ => {
                refuse!("there is no time {text}; give an index from 0, `last`, or a stamp such as 2005-08-28_15:00:00")
            }
        }
    }
}

/// One of an input's times.
#[derive(Clone, Copy, Debug, Default)]
pub struct Time {
    /// Counted from 0.
    pub index: usize,
    /// The date of the state, if the input has dates.
    pub date: Option<Stamp>,
    /// The date at which the first of the runs that led to this state began.
    pub(super) start: Option<Stamp>,
}

impl Description {
    /// The name and the length of the dimension along which the air has its times. Of several, it is the longest.
    pub fn time_dimension(&self) -> Option<&(String, usize)> {
        let dimensions = self.air().flat_map(|variable| &variable.dimensions);
        dimensions.filter(|(name, _)| Direction::of(name) == Some(Direction::Time)).max_by_key(|(_, length)| length)
    }

    pub(super) fn time_count(&self) -> usize {
        self.time_dimension().map_or(1, |&(_, length)| length)
    }

    /// Finds the time `choice`, or else the first.
    pub fn time(&self, choice: Option<TimeChoice>, notes: &mut Vec<Note>) -> Result<Time, Error> {
        let (count, attributes) = (self.time_count(), &self.header.attributes);
        let (labels, elapsed) = (self.time_labels(count), elapsed(attributes).unwrap_or(0.0));
        let at = |index: usize| {
            let start = labels.get(index).copied().unwrap_or(start_time(attributes).filter(|_| count == 1));
            Time { index, date: start.and_then(|start| start.after(elapsed)), start }
        };
        let has = format!("the input has {}", describe_times(count, &labels, at(0).date));
        let records = self.history_records().filter(|&records| records > 1 && self.time_dimension().is_none());
        let index = match (choice, records) {
            (None, _) => 0,
            (Some(TimeChoice::Last), _) => count.saturating_sub(1),
            (Some(TimeChoice::Index(index)), Some(records)) if index == records - 1 => 0,
            (Some(TimeChoice::Date(date)), Some(_)) if at(0).date == Some(date) => 0,
            (_, Some(_)) => refuse!("that time is not the last of its history, and {ONLY_THE_END}"),
            (Some(TimeChoice::Index(index)), _) if index < count => index,
            (Some(TimeChoice::Index(index)), _) => refuse!("time {index} is out of range: {has} ({COUNTING})"),
            (Some(TimeChoice::Date(_)), _) if (0..count).all(|index| at(index).start.is_none()) => {
                refuse!("has no time stamps in Times or XTIME, so there is no time of that date; give an index: {has}")
            }
            (Some(TimeChoice::Date(date)), _) => {
                let labelled = labels.iter().position(|&label| label == Some(date));
                match labelled.or_else(|| (0..count).find(|&index| at(index).date == Some(date))) {
                    Some(index) => index,
                    None => refuse!("time {date} is out of range or between two: {has}"),
                }
            }
        };
        if choice.is_none() && count > 1 {
            notes.push(Note::plain(format!("has {count} times; took the first")));
        }
        if labels.get(index) == Some(&None) {
            notes.push(Note::warning(format!("time {index} has no stamp, so its record seems unwritten: {has}")));
        }
        Ok(at(index))
    }

    /// Refuses a result from which an earlier time of the history was selected: its fields are still those of the end.
    pub(super) fn check_history_selection(&self) -> Result<(), Error> {
        let axis = self.history_axis();
        let selected = axis.and_then(|axis| self.small.numbers(axis)).filter(|times| times.len() == 1);
        let is_end = |times: &[f64]| {
            last_duration(&self.header.attributes).is_some_and(|end| (times[0] - end).abs() <= 1e-6 * end.max(1.0))
        };
        if (selected.is_some() || self.history_records() == Some(1)) && !selected.is_some_and(is_end) {
            refuse!("one time was selected from its history, but {ONLY_THE_END}");
        }
        let last = axis.and_then(|axis| self.small.numbers(axis)?.last().copied());
        if last.zip(last_duration(&self.header.attributes)).is_some_and(|(last, end)| last < end - 1e-6 * end.max(1.0))
        {
            refuse!("the end of its history was cut off, but {ONLY_THE_END}");
        }
        Ok(())
    }

    /// The variable `time`, if it is that of an earlier run's history.
    pub fn history_axis(&self) -> Option<&FileVariable> {
        let is_ours = |axis: &&FileVariable| axis.attributes.text("bounds").is_ok_and(|name| name == Some(TIME_BOUNDS));
        let is_of_air = self.time_dimension().is_some_and(|(name, _)| name == "time");
        self.exactly("time").filter(|axis| !is_of_air && (is_ours(axis) || self.history_records().is_some()))
    }

    /// The number of times in the history, if the input is a result that has one.
    fn history_records(&self) -> Option<usize> {
        let dimensions = &self.exactly(&history_name("q"))?.dimensions;
        Some(dimensions.iter().find(|(name, _)| name == "time").map_or(1, |&(_, length)| length))
    }

    /// The stamp of each time, or nothing if no variable holds them. A record that was never written has none.
    fn time_labels(&self, count: usize) -> Vec<Option<Stamp>> {
        let history = self.history_axis().map(|axis| &axis.name);
        let is_axis = |axis: &&FileVariable| Direction::of(&axis.name) == Some(Direction::Time);
        let mut axes: Vec<_> = self.header.variables.iter().filter(is_axis).collect();
        axes.retain(|axis| Some(&axis.name) != history);
        axes.sort_by_key(|axis| !axis.name.eq_ignore_ascii_case("Times"));
        let stamps = axes.into_iter().filter_map(|axis| match self.small.get(axis)? {
            SmallValues::Texts(texts) => Some(texts.iter().map(|text| Stamp::parse(text)).collect()),
            SmallValues::Numbers(numbers) => decode_cf(axis, numbers),
        });
        let is_usable = |stamps: &Vec<Option<Stamp>>| stamps.len() == count && stamps.iter().any(Option::is_some);
        stamps.into_iter().find(is_usable).unwrap_or_default()
    }
}

/// The dates of an axis with units such as "minutes since 2005-08-28 00:00:00", which is all that CDO leaves.
fn decode_cf(axis: &FileVariable, numbers: &[f64]) -> Option<Vec<Option<Stamp>>> {
    let text = |name| axis.attributes.text(name).ok().flatten();
    if text("calendar").is_some_and(|calendar| calendar != "standard" && !calendar.ends_with("gregorian")) {
        return None;
    }
    let (origin, unit) = Stamp::from_cf_units(text("units")?)?;
    let resolution = if axis.storage == Storage::Single { f32::EPSILON.into() } else { 0.0 };
    let date = |number: &f64| {
        // After some months, single precision is off by seconds. A whole minute within its error is what was meant.
        let seconds = number * unit;
        let minute = (seconds / 60.0).round() * 60.0;
        origin.after(if (minute - seconds).abs() <= resolution * seconds.abs() { minute } else { seconds })
    };
    Some(numbers.iter().map(date).collect())
}

/// Such as "4 times, 2005-08-28_12:00:00 to 2005-08-28_21:00:00".
fn describe_times(count: usize, labels: &[Option<Stamp>], only_date: Option<Stamp>) -> String {
    let span = match (&labels.iter().flatten().collect::<Vec<_>>()[..], &only_date) {
        (&[first, .., last], _) => format!(", {first} to {last}"),
        (&[only], _) | ([], Some(only)) => format!(", {only}"),
        ([], None) => String::new(),
    };
    let unwritten = labels.iter().filter(|label| label.is_none()).count();
    let unwritten = if unwritten == 0 { String::new() } else { format!(" and {unwritten} unwritten") };
    format!("{count} time{}{span}{unwritten}", if count == 1 { "" } else { "s" })
}
