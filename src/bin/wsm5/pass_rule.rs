//! When an answer counts as WRF's. `docs/command.md` states the rule.
//!
//! The library's tests include this file, so it uses nothing else of the command.

use std::collections::BTreeMap;

use wsm5::{
    Float, State,
    ndarray::{Array2, Array3, Axis},
};

/// Fields by name, on `(j, k, i)`. A surface field has one level.
pub type Fields = BTreeMap<&'static str, Array3<f64>>;

/// What a step changes.
pub const ANSWERS: [&str; 11] = ["th", "q", "qc", "qi", "qr", "qs", "rain", "snow", "rainncv", "snowncv", "sr"];

/// What the tolerances are multiplied by in f64, where the step is a single minor step.
pub const TIGHT: f64 = 1e-4;

/// The longest time step that is a single minor step lies just below this, s.
pub const ONE_MINOR_STEP: f64 = 180.0;

/// All the arrays of a state.
pub fn fields<T: Float>(state: &State<T>) -> Fields {
    let volumes = state.volumes().map(|(name, array)| (name, array.mapv(Into::into)));
    let surfaces = state.surfaces().map(|(name, array)| (name, array.mapv(Into::into).insert_axis(Axis(1))));
    volumes.into_iter().chain(surfaces).collect()
}

/// FNV-1a over the little-endian bits of the [`ANSWERS`], in that order.
pub fn checksum<T: Float>(state: &State<T>) -> u64 {
    let fields = fields(state);
    let values = ANSWERS.iter().flat_map(|name| &fields[name]);
    let bits = values.map(|&value| if size_of::<T>() == 4 { (value as f32).to_bits().into() } else { value.to_bits() });
    let bytes = bits.flat_map(|bits: u64| bits.to_le_bytes().into_iter().take(size_of::<T>()));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// How far each value of a field may lie from the expected one, for the fields that have a tolerance.
pub fn tolerance(name: &str, before: &Fields, expected: &Fields) -> Option<Array3<f64>> {
    let x = expected.get(name)?;
    let of_vapour = || {
        let species = ["q", "qc", "qi", "qr", "qs"].iter().filter_map(|species| expected.get(species));
        species.fold(Array3::<f64>::zeros(x.dim()), |water, species| water + species.abs()) * 3e-5 + 1e-9
    };
    let fallen = || expected.get("rainncv").cloned().unwrap_or_else(|| Array3::zeros(x.dim()));
    Some(match name {
        "th" | "pii" | "den" | "p" | "delz" => x.abs() * 4e-6,
        "q" => of_vapour(),
        "qc" | "qi" | "qr" | "qs" => {
            let mut largest = x.abs();
            largest.zip_mut_with(before.get(name).unwrap_or(x), |after, before| *after = after.max(before.abs()));
            of_vapour() + largest.fold_axis(Axis(1), 0.0, |a, &b| b.max(*a)).insert_axis(Axis(1)) * 2e-4
        }
        "rain" | "snow" | "rainncv" | "snowncv" => fallen() * 2e-4 + x.abs() * 3e-7 + 1e-6,
        "sr" => fallen().mapv(|fallen| if fallen > 1e-4 { 1e-3 } else { f64::INFINITY }),
        _ => return None,
    })
}

/// How one field differs from what was expected.
#[derive(Clone, Debug)]
pub struct Difference {
    pub name: &'static str,
    /// The largest magnitude of the difference; infinite where a value is not finite.
    pub largest: f64,
    /// Where that is: `[i, k, j]`.
    pub at: [usize; 3],
    /// The largest difference in a steady column, over its tolerance, if the field has one.
    pub share_of_tolerance: Option<f64>,
    /// Steady columns in which the field is beyond its tolerance.
    pub failed_columns: usize,
    pub finite: bool,
    pub equal_bits: bool,
    sum_of_squares: f64,
    count: usize,
    sum: f64,
    expected_sum: f64,
}

impl Difference {
    fn new(name: &'static str) -> Self {
        Self {
            name,
            largest: 0.0,
            at: [0; 3],
            share_of_tolerance: None,
            failed_columns: 0,
            finite: true,
            equal_bits: true,
            sum_of_squares: 0.0,
            count: 0,
            sum: 0.0,
            expected_sum: 0.0,
        }
    }

    /// The root of the mean squared difference.
    pub fn rms(&self) -> f64 {
        (self.sum_of_squares / self.count as f64).sqrt()
    }

    /// Takes in one value, and returns how far off it is.
    fn add(&mut self, got: f64, expected: f64, at: [usize; 3]) -> f64 {
        let finite = got.is_finite() && expected.is_finite();
        let off = if finite { (got - expected).abs() } else { f64::INFINITY };
        if off > self.largest {
            (self.largest, self.at) = (off, at);
        }
        self.finite &= finite;
        self.equal_bits &= finite && got.to_bits() == expected.to_bits();
        self.sum_of_squares += off * off;
        self.count += 1;
        self.sum += got;
        self.expected_sum += expected;
        off
    }
}

/// The rule, applied to a domain part by part.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub fields: Vec<Difference>,
    pub columns: usize,
    /// Columns that do not sit on one of the scheme's jumps.
    pub steady: usize,
    /// Steady columns with a value beyond its tolerance.
    pub failed: usize,
    /// The share of the steady columns that may fail, in per cent.
    spared: usize,
    scale: f64,
}

/// One part of a domain, for [`Comparison::add`].
pub struct Part<'a> {
    /// The inputs of the step.
    pub before: &'a Fields,
    pub got: &'a Fields,
    pub expected: &'a Fields,
    /// On `(j, i)`.
    pub steady: &'a Array2<bool>,
    /// The `[i, j]` of its first column.
    pub corner: [usize; 2],
}

impl Comparison {
    /// The rule for either precision: 99 % of the steady columns must pass.
    pub fn new(names: &[&'static str]) -> Self {
        let fields = names.iter().map(|name| Difference::new(name)).collect();
        Self { fields, columns: 0, steady: 0, failed: 0, spared: 1, scale: 1.0 }
    }

    /// Every steady column must pass, at `scale` times the tolerances.
    pub fn strict(names: &[&'static str], scale: f64) -> Self {
        Self { spared: 0, scale, ..Self::new(names) }
    }

    /// Takes in a part, and returns which of its steady columns failed.
    pub fn add(&mut self, part: &Part) -> Array2<bool> {
        let mut failed = Array2::from_elem(part.steady.dim(), false);
        for field in &mut self.fields {
            let tolerance = tolerance(field.name, part.before, part.expected);
            let expected = &part.expected[field.name];
            let mut beyond = Array2::from_elem(failed.dim(), false);
            for ((j, k, i), &got) in part.got[field.name].indexed_iter() {
                let off = field.add(got, expected[[j, k, i]], [part.corner[0] + i, k, part.corner[1] + j]);
                if let Some(tolerance) = tolerance.as_ref().filter(|_| part.steady[[j, i]]) {
                    let share =
                        if off == 0.0 || off.is_infinite() { off } else { off / (self.scale * tolerance[[j, k, i]]) };
                    field.share_of_tolerance = Some(share.max(field.share_of_tolerance.unwrap_or(0.0)));
                    beyond[[j, i]] |= share > 1.0;
                }
            }
            field.failed_columns += count(&beyond);
            failed |= &beyond;
        }
        self.columns += failed.len();
        self.steady += count(part.steady);
        self.failed += count(&failed);
        failed
    }

    /// Whether the answer meets the rule.
    pub fn passes(&self) -> bool {
        self.few_failed() && self.fields.iter().all(|field| self.field_passes(field))
    }

    /// Whether a field is free of blame.
    pub fn field_passes(&self, field: &Difference) -> bool {
        let total_is_right =
            field.name != "rainncv" || (field.sum - field.expected_sum).abs() <= 1e-3 * field.expected_sum;
        field.finite && total_is_right && (field.failed_columns == 0 || self.few_failed())
    }

    fn few_failed(&self) -> bool {
        self.steady > 0 && 100 * self.failed <= self.spared * self.steady
    }
}

fn count(marks: &Array2<bool>) -> usize {
    marks.iter().filter(|&&marked| marked).count()
}

/// Whether a diagnostic, computed in `T` from the expected end state, is WRF's.
pub fn diagnostic_passes<T: Float>(name: &str, got: &Array3<T>, expected: &Array3<f64>) -> bool {
    let (relative, decibels, spared_per_mille) = if size_of::<T>() == 4 { (1e-4, 0.01, 1) } else { (1e-6, 1e-4, 0) };
    let pairs = || got.iter().map(|&got| got.into()).zip(expected);
    let tolerance = |expected: f64| if name == "refl_10cm" { decibels } else { relative * expected };
    let within = pairs().filter(|&(got, &expected): &(f64, _)| (got - expected).abs() <= tolerance(expected)).count();
    pairs().all(|(got, _): (f64, _)| got.is_finite()) && 1000 * (got.len() - within) <= spared_per_mille * got.len()
}
