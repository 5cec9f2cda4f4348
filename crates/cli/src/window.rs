//! Rectangles of columns, as flags name them.

pub use wsm5_experiment::driver::{COUNTING, Shape, Window};

/// Parses `I,J`.
pub fn column(text: &str) -> Result<Window, String> {
    parse(text).filter(|_| !text.contains(':')).ok_or_else(|| format!("give I,J, such as 20,17; {COUNTING}"))
}

/// Parses `I0:I1,J0:J1`, both ends included.
pub fn rectangle(text: &str) -> Result<Window, String> {
    parse(text).ok_or_else(|| format!("give I0:I1,J0:J1, lowest first, such as 10:19,0:4; {COUNTING}"))
}

fn parse(text: &str) -> Option<Window> {
    let range = |text: &str| {
        let (first, last) = text.split_once(':').unwrap_or((text, text));
        let [first, last] = [first, last].map(|index| index.trim().parse::<usize>().ok());
        Some(first?..last?.checked_add(1)?).filter(|range| !range.is_empty())
    };
    let (i, j) = text.split_once(',')?;
    Some(Window { i: range(i)?, j: range(j)? })
}
