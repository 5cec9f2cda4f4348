//! Refuses air that cannot be, and names the field that is most likely to blame.
//!
//! Pressure, density, temperature and thickness are given separately, so a mistake in one of them shows as a breach
//! of the gas law or of hydrostatic balance. Only whole columns are judged: single cells of a real storm stray further.

use std::ops::RangeInclusive;

use ndarray::{ArrayView1, s};
use wsm5::{Field, Fields};

use super::Flaw;
use crate::thermodynamics::{BASE_PRESSURE, GRAVITY, RD, moistening};

/// The ratio of the two sides of either law may be off by about 25 %. Weather is within 6 %.
pub const TOLERATED: RangeInclusive<f64> = 0.78..=1.25;

/// The air's fields, in the order of an [`AirColumn`]'s.
const AIR: [Field; 6] = [Field::Th, Field::Pii, Field::Q, Field::Den, Field::P, Field::Delz];

/// What a file calls the quantities that may be to blame.
#[derive(Clone, Copy, Debug)]
pub struct Names {
    pub temperature: &'static str,
    pub pressure: &'static str,
    pub thickness: &'static str,
}

/// Refuses levels that are stored top down.
pub fn check_order(inputs: &Fields<f64>) -> Result<(), Flaw> {
    let rises = |p: ArrayView1<f64>| p.len() > 1 && p.iter().is_sorted_by(|below, above| below < above);
    if inputs[Field::P].lanes(ndarray::Axis(1)).into_iter().any(rises) {
        let cause = "its levels are stored top down (pressure rises with k), but k = 0 must be at the ground";
        return Err(Flaw { cause: cause.to_owned(), at: None });
    }
    Ok(())
}

/// Refuses the first column that breaks the gas law or hydrostatic balance.
pub fn check_laws(inputs: &Fields<f64>, names: Names) -> Result<(), Flaw> {
    let (air, (rows, _, width)) = (AIR.map(|field| &inputs[field]), inputs.dim());
    for (j, i) in ndarray::indices((rows, width)) {
        let [th, pii, q, den, p, delz] = air.map(|values| values.slice(s![j, .., i]));
        if let Some(cause) = (AirColumn { th, pii, q, den, p, delz }).fault(names) {
            return Err(Flaw { cause, at: Some((j, 0, i)) });
        }
    }
    Ok(())
}

struct AirColumn<'a> {
    th: ArrayView1<'a, f64>,
    pii: ArrayView1<'a, f64>,
    q: ArrayView1<'a, f64>,
    den: ArrayView1<'a, f64>,
    p: ArrayView1<'a, f64>,
    delz: ArrayView1<'a, f64>,
}

impl AirColumn<'_> {
    fn fault(&self, names: Names) -> Option<String> {
        let Self { th, pii, q, den, p, .. } = self;
        let Names { temperature, pressure, .. } = names;
        if self.has_temperature_as_theta() {
            return Some(format!("{temperature} is likely the temperature, but must be the potential temperature"));
        }
        let exner_pressure = |k: usize| BASE_PRESSURE * pii[k] * pii[k] * pii[k] * pii[k].sqrt();
        let contradicts_exner = |k: usize| !(0.5..=2.0).contains(&(p[k] / exner_pressure(k)));
        let fault = if (0..p.len()).all(contradicts_exner) && self.has_exner() {
            let (p, pii, expected) = (p[0], pii[0], exner_pressure(0));
            format!("p contradicts pii, as it would in hPa: p = {p:.1}, but pii = {pii:.4} means {expected:.0} Pa")
        } else if p[0] < 1200.0 && q[0] > 1e-4 {
            // Air as thin as that, 30 km up, is thirty times drier.
            format!("{pressure} is likely in hPa, but must be in Pa: it is {:.1}", p[0])
        } else {
            let gas_law = (0..p.len()).map(|k| den[k] * RD * th[k] * pii[k] * moistening(q[k]) / p[k]).sum::<f64>();
            self.breach(gas_law / p.len() as f64, self.weight_ratio(|k| den[k] * (1.0 + q[k]) / p[k]), names)?
        };
        // The step names a single value that is out of bounds, with its level.
        self.is_within_bounds().then_some(fault)
    }

    /// Words a breach of either law, given the ratio of its two sides.
    fn breach(&self, gas_law: f64, weight: Option<f64>, names: Names) -> Option<String> {
        let Names { temperature, pressure, thickness } = names;
        if !TOLERATED.contains(&gas_law) {
            // A wrong density or pressure upsets both laws alike, and a wrong temperature only the gas law.
            let suspect = match weight {
                _ if !self.has_exner() && !(2e4..=1.2e5).contains(&self.p[0]) => pressure.to_owned(),
                Some(weight) if (weight / gas_law).ln().abs() >= weight.ln().abs() => temperature.to_owned(),
                Some(_)
                    if self.has_exner()
                        && !TOLERATED.contains(&(self.pii[0].powf(3.5) * BASE_PRESSURE / self.p[0])) =>
                {
                    pressure.to_owned()
                }
                Some(_) => "den".to_owned(),
                None => format!("den or {temperature}"),
            };
            return Some(format!(
                "{suspect} is likely wrong: by the gas law, the density and the temperature give {} times the pressure \
                 of the column",
                figure(gas_law)
            ));
        }
        let weight = weight.filter(|weight| !TOLERATED.contains(weight))?;
        let (suspect, why) = match weight {
            ..=0.0 => (pressure, ""),
            _ if self.th[0] * self.pii[0] > 400.0 => (temperature, ""),
            ..0.01 => (thickness, ", perhaps in km"),
            0.15..1.0 => (thickness, ", perhaps since levels were dropped"),
            _ => (thickness, ""),
        };
        Some(format!(
            "{suspect} is likely wrong{why}: far from hydrostatic balance, the layers weigh {} times the drop of \
             pressure across the column",
            figure(weight)
        ))
    }

    /// The weight of the air between the lowest and the highest level, over the drop of pressure: the two sides of
    /// ∫ g·ρ/p dz = ln(p₀/p). There is none for a box of air at one pressure, or for a few metres of it.
    fn weight_ratio(&self, density_per_pressure: impl Fn(usize) -> f64) -> Option<f64> {
        const LEAST_DROP: f64 = 1e-3;
        let (top, layer) = (self.p.len() - 1, |k: usize| GRAVITY * density_per_pressure(k) * self.delz[k]);
        let (whole, drop) = ((0..=top).map(layer).sum::<f64>(), (self.p[0] / self.p[top]).ln());
        let between_middles = whole - (layer(0) + layer(top)) / 2.0;
        // A level need not lie in the middle of its layer, and with so few that matters.
        let weight = if top < 3 { drop.max(between_middles).min(whole) } else { between_middles };
        let is_box = self.p.iter().all(|&p| p == self.p[0]);
        (!is_box && weight.max(drop.abs()) > LEAST_DROP).then_some(weight / drop)
    }

    /// Whether θ falls with height, and the column is in balance if that is its temperature. In a shallow column this
    /// mistake is too small for the two laws to show.
    fn has_temperature_as_theta(&self) -> bool {
        let Self { th, pii, q, .. } = self;
        let (lower, upper) = th.split_at(ndarray::Axis(0), th.len() / 2);
        let misfit = |temperature: &dyn Fn(usize) -> f64| {
            let ratio = self.weight_ratio(|k| (1.0 + q[k]) / (RD * temperature(k) * moistening(q[k])));
            ratio.map_or(f64::NAN, |ratio| (ratio - 1.0).abs())
        };
        lower.mean().zip(upper.mean()).is_some_and(|(lower, upper)| upper < lower - 2.0)
            && misfit(&|k| th[k]) < 0.5 * misfit(&|k| th[k] * pii[k])
    }

    /// Where Π is 1 throughout, θ stands for the temperature.
    fn has_exner(&self) -> bool {
        self.pii.iter().any(|&pii| pii != 1.0)
    }

    fn is_within_bounds(&self) -> bool {
        let temperature = &self.th * &self.pii;
        let values = [self.th, self.pii, self.q, self.den, self.p, self.delz].map(ArrayView1::reborrow);
        AIR.into_iter().zip(values).chain([(Field::T, temperature.view())]).all(|(field, values)| {
            field.bounds().is_some_and(|(low, high)| values.iter().all(|value| (low..=high).contains(value)))
        })
    }
}

/// A ratio to two or three digits.
fn figure(ratio: f64) -> String {
    if ratio.abs() < 0.1 { format!("{ratio:.1e}") } else { format!("{ratio:.2}") }
}
