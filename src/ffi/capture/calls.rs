//! Which calls to capture.

use std::num::NonZero;

/// Every so many calls, from a first one, with or without an end.
#[derive(Clone, Copy, Debug)]
pub struct CallRange {
    pub first: u64,
    last: Option<u64>,
    every: u64,
}

impl CallRange {
    /// From `300`, `300-450` or `300-`. After a range, `/50` takes every 50th; alone it takes the multiples of 50.
    pub fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| text.trim().parse().ok().map(NonZero::<u64>::get);
        let (range, every) = match text.split_once('/') {
            Some((range, every)) => (range.trim(), Some(number(every)?)),
            None => (text.trim(), None),
        };
        let (first, last) = match (range.split_once('-'), every) {
            (Some((first, "")), _) => (number(first)?, None),
            (Some((first, last)), _) => (number(first)?, Some(number(last)?)),
            (None, Some(every)) => range.is_empty().then_some((every, None))?,
            (None, None) => (number(range)?, number(range)),
        };
        last.is_none_or(|last| first <= last).then_some(Self { first, last, every: every.unwrap_or(1) })
    }

    pub fn include(&self, call: u64) -> bool {
        (self.first..=self.last.unwrap_or(u64::MAX)).contains(&call) && (call - self.first).is_multiple_of(self.every)
    }

    /// The first of them that a run of `reached` calls has missed. A range with no end needs only to have begun.
    pub fn missed_after(&self, reached: u64) -> Option<u64> {
        let Some(beyond) = reached.checked_sub(self.first) else { return Some(self.first) };
        let next = (reached - beyond % self.every).checked_add(self.every)?;
        (next <= self.last?).then_some(next)
    }
}

#[cfg(test)]
mod tests {
    use super::CallRange;

    #[test]
    fn each_form_gives_its_calls_and_the_first_that_ten_would_miss() {
        for (text, within_ten, missed) in [
            ("3", &[3][..], None),
            ("11", &[], Some(11)),
            (" 8 - 10 ", &[8, 9, 10], None),
            ("9-12", &[9, 10], Some(11)),
            ("2-11/4", &[2, 6, 10], None),
            ("3-20/4", &[3, 7], Some(11)),
            ("9-", &[9, 10], None),
            ("1-/6", &[1, 7], None),
            ("/4", &[4, 8], None),
            ("/40", &[], Some(40)),
            ("1-9/18446744073709551615", &[1], None),
        ] {
            let calls = CallRange::parse(text).unwrap();
            assert_eq!((1..=10).filter(|&call| calls.include(call)).collect::<Vec<_>>(), within_ten, "{text}");
            assert_eq!(calls.missed_after(10), missed, "{text}");
        }
        for text in ["", "0", "-3", "-", "/", "/0", "5-4", "3/2", "1-2-3", "1-9/2/2", "1.5"] {
            assert!(CallRange::parse(text).is_none(), "{text}");
        }
    }
}
