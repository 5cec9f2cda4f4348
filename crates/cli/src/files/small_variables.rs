//! Reads the time axes and the parameters of a file, from which the driver settles a run.

use netcdf::types::NcVariableType;
use wsm5_experiment::driver::{SmallValues, SmallVariables};
use wsm5_experiment::input::{Encoding, FileVariable};

use super::Dataset;

/// No time axis has more values or characters. A damaged header may claim any number.
const LONGEST: usize = 1 << 24;

/// Those that can be read. The driver refuses the file if it needs one of the others.
pub fn read(file: &Dataset) -> SmallVariables {
    let read = |described: &FileVariable| {
        let length = described.dimensions.iter().fold(1, |product, &(_, length)| length.saturating_mul(product));
        let is_wanted = SmallVariables::include(&described.name, length) && (1..=LONGEST).contains(&length);
        let stored = is_wanted.then(|| file.variable(&described.name).ok())???;
        Some((described.name.clone(), values(described, &stored)?))
    };
    SmallVariables(file.header.variables.iter().filter_map(read).collect())
}

fn values(described: &FileVariable, stored: &netcdf::Variable) -> Option<SmallValues> {
    Some(match (stored.vartype(), &described.dimensions[..]) {
        // WRF writes its `Times` as characters, of which xarray makes strings.
        (NcVariableType::Char, &[.., (_, length)]) => {
            let text = |bytes| String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned();
            SmallValues::Texts(stored.get_raw_values(..).ok()?.chunks(length).map(text).collect())
        }
        (NcVariableType::String, []) => SmallValues::Texts(vec![stored.get_string(..).ok()?]),
        (NcVariableType::String, &[(_, length)]) => {
            SmallValues::Texts((0..length).map(|n| stored.get_string(n).unwrap_or_default()).collect())
        }
        _ => {
            let mut numbers = stored.get_values(..).ok()?;
            Encoding::of(described).ok()?.decode(&mut numbers);
            SmallValues::Numbers(numbers)
        }
    })
}
