//! A column from the pressure, temperature and humidity at some levels, as radiosondes and reanalyses give them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ndarray::ArrayView2;
use wsm5::{Field, MAX_LEVELS, Scheme};

use crate::hydrostatic::{Atmosphere, LOWEST_TOP, Layer, Point};
use crate::input::Flaw;
use crate::input::air::TOLERATED;
use crate::input::species::CONDENSATES;
use crate::sounding::Sounding;
use crate::thermodynamics::{GRAVITY, dry_density, exner, mixing_ratio, saturation_pressure};

/// Interpolation and packing leave slightly negative amounts of water, which count as 0.
const WATER: RangeInclusive<f64> = -1e-3..=0.1;

/// The quantities that a profile may have: their names, their units, and the values that air can have.
pub const QUANTITIES: &[(&str, &str, RangeInclusive<f64>)] = &[
    ("pressure", "Pa", 1e-3..=1.2e5),
    ("temperature", "K", 100.0..=350.0),
    ("dewpoint", "K", 100.0..=350.0),
    ("relative_humidity", "%", -20.0..=200.0),
    ("specific_humidity", "kg kg-1", WATER),
    ("mixing_ratio", "kg kg-1", WATER),
    ("height", "m", -2e3..=2e5),
    ("w", "m s-1", -300.0..=300.0),
    ("omega", "Pa s-1", -3e3..=3e3),
    ("qc", "kg kg-1", WATER),
    ("qi", "kg kg-1", WATER),
    ("qr", "kg kg-1", WATER),
    ("qs", "kg kg-1", WATER),
    ("qg", "kg kg-1", WATER),
];

/// Vertical profiles, and the layers to make of them.
pub struct VerticalProfiles<'a> {
    /// Some of the [`QUANTITIES`] by their names, each on `(column, level)`, with NaN where a value is missing. There
    /// are the pressure, the temperature, one measure of humidity, and at most one of the vertical wind.
    pub values: BTreeMap<String, ArrayView2<'a, f64>>,
    /// With this or `top`, the layers are equal, as for a sounding. With neither, there is one around each level.
    pub levels: Option<usize>,
    /// m above the lowest level.
    pub top: Option<f64>,
}

impl VerticalProfiles<'_> {
    /// WSM6 if there is graupel.
    pub fn scheme(&self) -> Scheme {
        if self.values.contains_key(Field::Qg.name()) { Scheme::Wsm6 } else { Scheme::Wsm5 }
    }

    /// The fields that each column gets.
    pub fn fields(&self) -> impl Iterator<Item = Field> + use<> {
        Field::of(self.scheme()).filter(|field| field.is_volume() && field.is_read())
    }

    /// Whether each column gets a vertical wind too.
    pub fn has_wind(&self) -> bool {
        self.values.contains_key("w") || self.values.contains_key("omega")
    }

    /// The number of layers in each column. If there are no columns, no level is taken to be missing.
    pub fn layer_count(&self) -> usize {
        let (columns, levels) = self.values["pressure"].dim();
        let given = || if columns == 0 { levels } else { self.usable_levels(0).len() };
        self.levels.or(self.top.map(|_| Sounding::LEVELS)).unwrap_or_else(given)
    }

    /// A column's layers from the ground up: in each, its [fields](Self::fields) and then the vertical wind.
    ///
    /// # Errors
    /// With the level of the profile as `k`.
    pub fn column(&self, column: usize) -> Result<Vec<Vec<f64>>, Flaw> {
        let (usable, flaw) = (self.usable_levels(column), |cause, level| Flaw { cause, at: Some((0, level, 0)) });
        usable.iter().try_for_each(|&level| self.check(column, level).map_err(|cause| flaw(cause, level)))?;
        let pressures = usable.iter().map(|&level| self.values["pressure"][[column, level]]);
        let layers = self.atmosphere(column, &usable).and_then(|atmosphere| match (self.levels, self.top) {
            (None, None) if usable != self.usable_levels(0) => {
                Err("the columns lack different levels, so give levels and top for a common grid".to_owned())
            }
            (None, None) => layers_around(&atmosphere, pressures),
            _ => atmosphere.layers(self.layer_count(), self.top.unwrap_or(atmosphere.top())),
        });
        let values = |layer: Layer| self.fields().map(|field| layer.get(field)).chain([layer.air.w]).collect();
        Ok(layers.map_err(|cause| Flaw { cause, at: None })?.into_iter().map(values).collect())
    }

    /// The levels at which nothing is missing, from the ground up. Radiosondes repeat some, of which one is kept.
    fn usable_levels(&self, column: usize) -> Vec<usize> {
        let p = self.values["pressure"].row(column);
        let is_complete = |&level: &usize| self.values.values().all(|values| !values[[column, level]].is_nan());
        let mut levels: Vec<_> = (0..p.len()).filter(is_complete).collect();
        levels.sort_by(|&a, &b| p[b].total_cmp(&p[a]));
        let same_height = |a, b| self.values.get("height").is_some_and(|z| z[[column, a]] == z[[column, b]]);
        levels.dedup_by(|a, b| p[*a] == p[*b] || same_height(*a, *b));
        levels
    }

    fn get(&self, name: &str, column: usize, level: usize) -> Option<f64> {
        self.values.get(name).map(|values| values[[column, level]])
    }

    fn check(&self, column: usize, level: usize) -> Result<(), String> {
        let get = |name| self.get(name, column, level);
        for (name, units, range) in QUANTITIES {
            if let Some(value) = get(name).filter(|value| !range.contains(value)) {
                let (low, high) = (range.start(), range.end());
                return Err(format!(
                    "{name} is {} {units}, outside {low} to {high}; check its units and fill values",
                    value as f32
                ));
            }
        }
        match get("dewpoint").zip(get("temperature")) {
            Some((dewpoint, t)) if dewpoint > t + 5.0 => {
                Err(format!("the dewpoint of {dewpoint:.1} K is far above the temperature of {t:.1} K"))
            }
            _ => Ok(()),
        }
    }

    /// The air at a level, but for its height.
    fn point(&self, column: usize, level: usize) -> Point {
        let get = |name| self.get(name, column, level);
        let (p, t) = (self.values["pressure"][[column, level]], self.values["temperature"][[column, level]]);
        let amount = |name| get(name).unwrap_or(0.0).max(0.0);
        let condensate = CONDENSATES.map(|(field, _)| amount(field.name()));
        let dry_share = get("specific_humidity").map_or(1.0, |q| 1.0 - q.max(0.0) - condensate.iter().sum::<f64>());
        let q = match (get("dewpoint"), get("relative_humidity")) {
            (Some(dewpoint), _) => mixing_ratio(saturation_pressure(dewpoint), p),
            (_, Some(percent)) => mixing_ratio(percent.max(0.0) / 100.0 * saturation_pressure(t), p),
            _ => amount("mixing_ratio") + amount("specific_humidity") / dry_share,
        };
        let (pii, condensate) = (exner(p), condensate.map(|amount| amount / dry_share));
        let lifting = |omega: f64| -omega / (GRAVITY * dry_density(p, pii, t / pii, q) * (1.0 + q));
        Point { z: 0.0, th: t / pii, q, condensate, w: get("w").or(get("omega").map(lifting)).unwrap_or(0.0) }
    }

    /// The air at some `levels` of a column, at the heights that are given or else at the hydrostatic ones.
    fn atmosphere(&self, column: usize, levels: &[usize]) -> Result<Atmosphere, String> {
        let &[ground, _, ..] = levels else { return Err("fewer than two levels have all their values".to_owned()) };
        let p = self.values["pressure"].row(column);
        if p[ground] <= 1200.0 {
            return Err(format!(
                "pressure is likely in hPa, though its units say otherwise: the most is {} Pa",
                p[ground]
            ));
        }
        let most = |values: &ArrayView2<f64>| levels.iter().map(|&level| values[[column, level]]).fold(0.0, f64::max);
        if let Some(most) = self.values.get("relative_humidity").map(most).filter(|most| (0.05..=1.1).contains(most)) {
            return Err(format!("relative_humidity is likely a fraction, though its units say %: the most is {most}"));
        }

        let saturated = mixing_ratio(saturation_pressure(self.values["temperature"][[column, ground]]), p[ground]);
        let is_amount = ["mixing_ratio", "specific_humidity"].iter().any(|&name| self.values.contains_key(name));
        if is_amount && p[ground] > 5e4 && (0.05..=1.1).contains(&(1000.0 * self.point(column, ground).q / saturated)) {
            return Err("the humidity is likely in kg/kg, though its units say g/kg".to_owned());
        }

        let (mut points, mut hydrostatic) = (Vec::<Point>::new(), 0.0);
        for (n, &level) in levels.iter().enumerate() {
            let mut point = self.point(column, level);
            if !WATER.contains(&point.q) {
                return Err(format!("the humidity at {} Pa is more than air can hold", p[level]));
            }
            if let Some(&below) = points.last() {
                let drop_per_metre = Point { z: 0.0, ..below }.exner_drop(Point { z: 1.0, ..point });
                hydrostatic += (exner(p[levels[n - 1]]) - exner(p[level])) / drop_per_metre;
                let height = |level| self.get("height", column, level);
                point.z = height(level).zip(height(ground)).map_or(hydrostatic, |(here, ground)| here - ground);
                if point.z < below.z {
                    return Err(format!("height falls while the pressure falls to {} Pa; leave height out", p[level]));
                }
            }
            points.push(point);
            // What lies higher is not used, so its faults do no harm.
            if n > 0 && self.top.is_some_and(|top| top >= LOWEST_TOP && point.z >= top) {
                break;
            }
        }
        let depth = points[points.len() - 1].z;
        if !TOLERATED.contains(&(depth / hydrostatic)) {
            return Err(format!(
                "height is likely wrong: it spans {depth:.0} m, where pressure and temperature give {hydrostatic:.0} m"
            ));
        }
        Ok(Atmosphere { surface_pressure: p[ground], points })
    }
}

/// A layer around each point, which keeps its `pressure` and reaches halfway to the next points.
fn layers_around(
    Atmosphere { points, .. }: &Atmosphere,
    pressures: impl Iterator<Item = f64>,
) -> Result<Vec<Layer>, String> {
    if points.len() > MAX_LEVELS {
        return Err(format!("has {} levels, but a column may have {MAX_LEVELS}; give levels and top", points.len()));
    }
    let delz = |k: usize| (points[(k + 1).min(points.len() - 1)].z - points[k.saturating_sub(1)].z) / 2.0;
    Ok(pressures.enumerate().map(|(k, p)| Layer { air: points[k], pii: exner(p), p, delz: delz(k) }).collect())
}
