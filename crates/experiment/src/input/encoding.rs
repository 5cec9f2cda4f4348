//! How stored numbers become values, by the CF conventions.

use std::ops::RangeInclusive;

use wsm5::Error;

use super::{FileVariable, Storage, Value, refuse};

/// What netCDF puts in a float or a double that was never written.
const DEFAULT_FILL: f64 = 9.969_209_968_386_869e36;

/// A variable's packing, and which of its numbers stand for no value.
#[derive(Clone, Debug)]
pub struct Encoding {
    /// Stored numbers that are no values.
    fills: Vec<f64>,
    /// The stored numbers that may be values, if the variable limits them.
    valid: Option<RangeInclusive<f64>>,
    packing: Option<Packing>,
    is_integer: bool,
    /// What to add to a negative number: a classic file's way to hold unsigned integers.
    wrap: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Packing {
    scale: f64,
    offset: f64,
    /// The attributes are floats, so the values are too.
    is_single: bool,
}

impl Packing {
    fn of(variable: &FileVariable) -> Result<Option<Self>, Error> {
        let names = ["scale_factor", "add_offset"];
        let (scale, offset) = (variable.attributes.number(names[0])?, variable.attributes.number(names[1])?);
        let is_single =
            !names.iter().any(|name| matches!(variable.attributes.get(name), Some(Value::Number(_) | Value::Text(_))));
        Ok(scale.or(offset).map(|_| Self { scale: scale.unwrap_or(1.0), offset: offset.unwrap_or(0.0), is_single }))
    }

    fn unpack(self, stored: f64) -> f64 {
        let Self { scale, offset, is_single } = self;
        if is_single { f64::from(stored as f32 * scale as f32 + offset as f32) } else { stored * scale + offset }
    }

    fn pack(self, value: f64) -> f64 {
        (value - self.offset) / self.scale
    }

    /// How far the rounding of an unpacked value may move it.
    fn rounding(self) -> f64 {
        f64::from(f32::EPSILON) * self.offset.abs()
    }
}

impl Encoding {
    /// That of a variable.
    pub fn of(variable: &FileVariable) -> Result<Self, Error> {
        if variable.storage == Storage::Other {
            refuse!("{} does not hold numbers", variable.name);
        }
        Self::read(variable).or_else(|error| refuse!("in {}, {error}", variable.name))
    }

    fn read(variable: &FileVariable) -> Result<Self, Error> {
        let FileVariable { attributes, storage, .. } = variable;
        let is_unsigned =
            matches!(attributes.get("_Unsigned"), Some(Value::Text(text)) if text.eq_ignore_ascii_case("true"));
        let wrap = match *storage {
            Storage::Signed(bits) if is_unsigned => Some((1u128 << bits) as f64),
            _ => None,
        };
        let is_integer = matches!(storage, Storage::Signed(_) | Storage::Unsigned(_));
        let mut encoding = Self { fills: Vec::new(), valid: None, packing: Packing::of(variable)?, is_integer, wrap };

        let has_own_fill = attributes.get("_FillValue").is_some();
        encoding.fills.extend(default_fill(*storage).filter(|_| !is_integer || !(has_own_fill || is_unsigned)));
        for name in ["_FillValue", "missing_value"] {
            for fill in attributes.get(name).map_or(&[][..], Value::items) {
                let Some(fill) = fill.number() else { refuse!("the attribute {name} does not hold numbers") };
                encoding.fills.push(encoding.as_stored(fill, *storage));
            }
        }
        encoding.valid = encoding.valid_range(variable)?;
        Ok(encoding)
    }

    /// A number of an attribute as the variable would hold it.
    fn as_stored(&self, number: f64, storage: Storage) -> f64 {
        if storage == Storage::Single { f64::from(number as f32) } else { self.without_sign(number) }
    }

    fn without_sign(&self, stored: f64) -> f64 {
        self.wrap.filter(|_| stored < 0.0).map_or(stored, |wrap| stored + wrap)
    }

    /// The limits are stored numbers. But NCO packs a variable and leaves its limits as they were, in floats.
    fn valid_range(&self, variable: &FileVariable) -> Result<Option<RangeInclusive<f64>>, Error> {
        let attribute = |name| variable.attributes.get(name);
        let limits = match attribute("valid_range").map(Value::items) {
            Some([low, high]) => [Some(low), Some(high)],
            Some(_) => refuse!("the attribute valid_range is not two numbers"),
            None => [attribute("valid_min"), attribute("valid_max")],
        };
        let mut ends = [f64::NEG_INFINITY, f64::INFINITY];
        for (end, limit) in ends.iter_mut().zip(limits) {
            let Some(number) = limit.map_or(Some(*end), Value::number) else { refuse!("a valid limit is no number") };
            *end = number;
        }
        let are_floats = limits.iter().flatten().any(|limit| !matches!(limit, Value::Int(_)));
        Ok(match self.packing.filter(|_| self.is_integer && are_floats) {
            _ if limits == [None, None] => None,
            Some(packing) if packing.scale == 0.0 => None,
            Some(packing) => {
                let [one, other] = ends.map(|end| packing.pack(end));
                Some(one.min(other).floor()..=one.max(other).ceil())
            }
            None => Some(self.as_stored(ends[0], variable.storage)..=self.as_stored(ends[1], variable.storage)),
        })
    }

    /// Turns the numbers of a file into values, with NaN for those that are missing.
    pub fn decode(&self, numbers: &mut [f64]) {
        // One plain loop for each rule, which the compiler makes vectors of.
        fn apply(numbers: &mut [f64], rule: impl Fn(f64) -> f64) {
            numbers.iter_mut().for_each(|number| *number = rule(*number));
        }
        if self.wrap.is_some() {
            apply(numbers, |stored| self.without_sign(stored));
        }
        for &fill in &self.fills {
            apply(numbers, |stored| if stored == fill { f64::NAN } else { stored });
        }
        if let Some(valid) = &self.valid {
            apply(numbers, |stored| if valid.contains(&stored) { stored } else { f64::NAN });
        }
        if let Some(packing) = self.packing {
            apply(numbers, |stored| packing.unpack(stored));
        }
    }

    /// For values that another library has unpacked: puts NaN where [`Encoding::decode`] would have. xarray heeds
    /// neither netCDF's default fills nor a valid range.
    pub fn screen(&self, values: &mut [f64]) {
        if self.packing.is_some_and(|packing| packing.scale.abs() <= 2.0 * packing.rounding()) {
            // Rounding has lost which number was stored.
            return;
        }
        for value in values {
            let stored = self.packing.map_or(*value, |packing| packing.pack(*value));
            let stored = if self.is_integer { stored.round() } else { stored };
            if self.fills.contains(&stored) || self.valid.as_ref().is_some_and(|valid| !valid.contains(&stored)) {
                *value = f64::NAN;
            }
        }
    }

    /// Whether the variable limits its values.
    pub(super) fn has_valid_range(&self) -> bool {
        self.valid.is_some()
    }

    /// How far packing into integers may have moved a value.
    pub(super) fn packing_error(&self) -> Option<f64> {
        self.packing.filter(|_| self.is_integer).map(|packing| 0.5 * packing.scale.abs() + packing.rounding())
    }
}

/// What netCDF puts where nothing was written. By its conventions a byte has no such value.
fn default_fill(storage: Storage) -> Option<f64> {
    match storage {
        Storage::Single | Storage::Double => Some(DEFAULT_FILL),
        Storage::Signed(bits @ 16..) => Some(1.0 - (1u128 << (bits - 1)) as f64),
        Storage::Unsigned(bits @ 16..) => Some((1u128 << bits) as f64 - 1.0),
        _ => None,
    }
}
