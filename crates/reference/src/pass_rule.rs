//! When an answer counts as WRF's. `docs/verification.md` states the rule.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use ndarray::{Array2, Array3, Axis, Zip};
use wsm5_physics::{Field, Rate, Role, Scheme};

/// Arrays on `(j, k, i)`, each under its [`Field`] or [`Rate`]. A surface field has one level.
pub type Named<Key, T = f64> = BTreeMap<Key, Array3<T>>;

/// What the tolerances are multiplied by in f64, where the step is a single minor step.
pub const TIGHT: f64 = 1e-4;

/// The longest time step that is a single minor step lies just below this, s.
pub const ONE_MINOR_STEP: f64 = 180.0;

/// The diagnostics that follow from the state alone.
pub const DIAGNOSTICS: [Field; 4] = [Field::ReCloud, Field::ReIce, Field::ReSnow, Field::Refl10cm];

/// The diagnostics that tell what a step did. They are judged as its answers are.
pub const PRODUCTION: [Field; 2] = [Field::Rainprod, Field::Evapprod];

/// What a step changes.
pub fn answers(scheme: Scheme) -> impl Iterator<Item = Field> + Clone {
    Field::of(scheme).filter(|field| field.is_written() && field.role() != Role::Diagnostic)
}

/// FNV-1a over the little-endian bits of the [`answers`], in that order.
pub fn checksum<T: Copy + Into<f64>>(fields: &Named<Field, T>) -> u64 {
    let values = answers(Scheme::Wsm6).filter_map(|field| fields.get(&field)).flatten().map(|&value| value.into());
    let bits =
        values.map(|value: f64| if size_of::<T>() == 4 { (value as f32).to_bits().into() } else { value.to_bits() });
    let bytes = bits.flat_map(|bits: u64| bits.to_le_bytes().into_iter().take(size_of::<T>()));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Anything that can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Field(Field),
    Rate(Rate),
}

impl From<Field> for Quantity {
    fn from(field: Field) -> Self {
        Self::Field(field)
    }
}

impl Quantity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Field(field) => field.name(),
            Self::Rate(rate) => rate.name(),
        }
    }
}

/// One part of a domain, for [`Comparison::add`].
pub struct Part<'a> {
    /// The inputs of the step.
    pub before: &'a Named<Field>,
    pub got: &'a Named<Field>,
    pub expected: &'a Named<Field>,
    /// The rates that were got and expected, if any are compared.
    pub rates: Option<[&'a Named<Rate>; 2]>,
    /// The time step, s. With 0, `rainprod` and `evapprod` have no tolerance.
    pub delt: f64,
    /// On `(j, i)`.
    pub steady: &'a Array2<bool>,
    /// The `[i, j]` of its first column.
    pub corner: [usize; 2],
}

impl Part<'_> {
    /// The values that were got and expected.
    fn of(&self, quantity: Quantity) -> [&Array3<f64>; 2] {
        match quantity {
            Quantity::Field(field) => [self.got, self.expected].map(|fields| &fields[&field]),
            Quantity::Rate(rate) => self.rates.expect("rates are compared").map(|rates| &rates[&rate]),
        }
    }
}

/// How far the values of a step may lie from the expected ones.
pub struct Tolerances<'a> {
    before: &'a Named<Field>,
    expected: &'a Named<Field>,
    delt: f64,
    of_vapour: OnceCell<Array3<f64>>,
}

impl<'a> Tolerances<'a> {
    /// The arguments are those of a [`Part`].
    pub fn new(before: &'a Named<Field>, expected: &'a Named<Field>, delt: f64) -> Self {
        Self { before, expected, delt, of_vapour: OnceCell::new() }
    }

    /// Whether a field has one.
    fn cover(&self, field: Field) -> bool {
        field.role() != Role::Diagnostic || (PRODUCTION.contains(&field) && self.delt > 0.0)
    }

    /// That of each value of a field, if it has one.
    pub fn of(&self, field: Field) -> Option<Array3<f64>> {
        let x = self.expected.get(&field).filter(|_| self.cover(field))?;
        let of_vapour = || {
            self.of_vapour.get_or_init(|| {
                let mut water = Array3::from_elem(x.dim(), 0.0);
                for (_, species) in self.expected.iter().filter(|(field, _)| is_water(**field)) {
                    water.zip_mut_with(species, |sum, ratio| *sum += ratio.abs());
                }
                water.mapv_into(|water| 3e-5 * water + 1e-9)
            })
        };
        let fallen = || self.expected.get(&Field::Rainncv).cloned().unwrap_or_else(|| Array3::zeros(x.dim()));
        Some(match field {
            Field::Q => of_vapour().clone(),
            Field::Sr => fallen().mapv(|fallen| if fallen > 1e-4 { 1e-3 } else { f64::INFINITY }),
            _ if is_water(field) => of_vapour() + &(largest(&[x, self.before.get(&field).unwrap_or(x)]) * 2e-4),
            _ if PRODUCTION.contains(&field) => {
                let minor_step = self.delt / (self.delt / 120.0).round().max(1.0);
                of_vapour() / minor_step + largest(&[x]) * 2e-4
            }
            _ if field.is_volume() => x.mapv(|x| x.abs() * 4e-6),
            _ => fallen() * 2e-4 + x.abs() * 3e-7 + 1e-6,
        })
    }
}

/// Whether a field is a mixing ratio.
pub fn is_water(field: Field) -> bool {
    field.role() == Role::State && !matches!(field, Field::Th | Field::T)
}

/// The largest magnitude in each column of some volumes, on `(j, 0, i)`.
fn largest(volumes: &[&Array3<f64>]) -> Array3<f64> {
    let (rows, _, width) = volumes[0].dim();
    let mut largest = Array2::zeros((rows, width));
    for level in volumes.iter().flat_map(|volume| volume.axis_iter(Axis(1))) {
        largest.zip_mut_with(&level, |most: &mut f64, x| *most = if x.abs() > *most { x.abs() } else { *most });
    }
    largest.insert_axis(Axis(1))
}

/// How one field differs from what was expected.
#[derive(Clone, Debug)]
pub struct Difference {
    pub quantity: Quantity,
    /// The largest magnitude of the difference; infinite where a value is not finite.
    pub largest: f64,
    /// Where that is: `[i, k, j]`.
    pub at: [usize; 3],
    /// The largest difference in a steady column, over its tolerance, if the field has one.
    pub share_of_tolerance: Option<f64>,
    /// Steady columns in which the field is beyond its tolerance.
    pub failed_columns: usize,
    pub equal_bits: bool,
    sum_of_squares: f64,
    count: usize,
}

impl Difference {
    fn new(quantity: Quantity) -> Self {
        Self {
            quantity,
            largest: 0.0,
            at: [0; 3],
            share_of_tolerance: None,
            failed_columns: 0,
            equal_bits: true,
            sum_of_squares: 0.0,
            count: 0,
        }
    }

    /// The root of the mean squared difference.
    pub fn rms(&self) -> f64 {
        (self.sum_of_squares / self.count as f64).sqrt()
    }

    pub fn is_finite(&self) -> bool {
        self.largest.is_finite()
    }

    /// Takes in a part, and returns how far off each value is, unless all have the expected bits.
    fn measure(&mut self, part: &Part) -> Option<Array3<f64>> {
        let [got, expected] = part.of(self.quantity);
        let pairs = || Zip::from(got).and(expected);
        self.count += pairs().size();
        if pairs().fold(true, |equal, got, expected| equal & (got.to_bits() == expected.to_bits()) & got.is_finite()) {
            return None;
        }
        let off = pairs().map_collect(|got, expected| (got - expected).abs());
        let off = off.mapv_into(|off| if off.is_nan() { f64::INFINITY } else { off });
        let flat = off.flatten();
        self.equal_bits = false;
        self.sum_of_squares += flat.dot(&flat);
        if off.fold(false, |is_larger, &off| is_larger | (off > self.largest)) {
            for ((j, k, i), &off) in off.indexed_iter() {
                if off > self.largest {
                    (self.largest, self.at) = (off, [part.corner[0] + i, k, part.corner[1] + j]);
                }
            }
        }
        Some(off)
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
    /// The sum of `rainncv`, and the expected one.
    rain: [f64; 2],
    /// The share of the steady columns that may fail, in per cent.
    spared: usize,
    scale: f64,
}

impl Comparison {
    /// The rule for either precision: 99 % of the steady columns must pass.
    pub fn new(quantities: impl IntoIterator<Item = impl Into<Quantity>>) -> Self {
        let fields = quantities.into_iter().map(|quantity| Difference::new(quantity.into())).collect();
        Self { fields, columns: 0, steady: 0, failed: 0, rain: [0.0; 2], spared: 1, scale: 1.0 }
    }

    /// Every steady column must pass, at `scale` times the tolerances.
    pub fn strict(quantities: impl IntoIterator<Item = impl Into<Quantity>>, scale: f64) -> Self {
        Self { spared: 0, scale, ..Self::new(quantities) }
    }

    /// Takes in a part, and returns which of its steady columns failed.
    pub fn add(&mut self, part: &Part) -> Array2<bool> {
        let tolerances = Tolerances::new(part.before, part.expected, part.delt);
        let mut failed = Array2::from_elem(part.steady.dim(), false);
        for difference in &mut self.fields {
            let off = difference.measure(part);
            let Quantity::Field(field) = difference.quantity else { continue };
            if field == Field::Rainncv {
                self.rain = [self.rain[0] + part.got[&field].sum(), self.rain[1] + part.expected[&field].sum()];
            }
            if !tolerances.cover(field) {
                continue;
            }
            let worst = difference.share_of_tolerance.get_or_insert(0.0);
            let Some((mut shares, tolerance)) = off.and_then(|off| Some((off, tolerances.of(field)?))) else {
                continue;
            };
            // A difference of 0 is within any tolerance, and an infinite one within none.
            let share = |off: f64, allowed| if off == 0.0 || off == f64::INFINITY { off } else { off / allowed };
            shares.zip_mut_with(&tolerance, |off, tolerance| *off = share(*off, self.scale * tolerance));
            let shares = largest(&[&shares]).remove_axis(Axis(1));
            Zip::from(&shares).and(part.steady).and(&mut failed).for_each(|&share, &is_steady, failed| {
                if is_steady {
                    *worst = worst.max(share);
                    *failed |= share > 1.0;
                    difference.failed_columns += usize::from(share > 1.0);
                }
            });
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
        let [rain, expected] = self.rain;
        let total_is_right = field.quantity != Field::Rainncv.into() || (rain - expected).abs() <= 1e-3 * expected;
        field.is_finite() && total_is_right && (field.failed_columns == 0 || self.few_failed())
    }

    fn few_failed(&self) -> bool {
        self.steady > 0 && 100 * self.failed <= self.spared * self.steady
    }
}

fn count(marks: &Array2<bool>) -> usize {
    marks.iter().filter(|&&marked| marked).count()
}

/// Whether one of the [`DIAGNOSTICS`], computed in `T` from the expected end state, is WRF's.
pub fn diagnostic_passes<T>(field: Field, got: &Array3<f64>, expected: &Array3<f64>) -> bool {
    let (relative, decibels, spared_per_mille) = if size_of::<T>() == 4 { (1e-4, 0.01, 1) } else { (1e-6, 1e-4, 0) };
    let pairs = || got.iter().copied().zip(expected);
    let tolerance = |expected: f64| if field == Field::Refl10cm { decibels } else { relative * expected };
    let within = pairs().filter(|&(got, &expected): &(f64, _)| (got - expected).abs() <= tolerance(expected)).count();
    pairs().all(|(got, _)| got.is_finite()) && 1000 * (got.len() - within) <= spared_per_mille * got.len()
}
