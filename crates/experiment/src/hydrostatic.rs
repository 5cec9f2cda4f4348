//! An atmosphere in hydrostatic balance, and a column of equal layers in it.

use wsm5::{Field, MAX_LEVELS};

use crate::thermodynamics::{CP, GRAVITY, dry_density, exner, moistening, pressure};

/// A lower top in a deep atmosphere is taken to be in km by mistake, m.
pub const LOWEST_TOP: f64 = 50.0;

/// The air at one height.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    /// m above the ground.
    pub z: f64,
    /// K.
    pub th: f64,
    /// kg kg⁻¹.
    pub q: f64,
    /// Cloud water, cloud ice, rain, snow and graupel, kg kg⁻¹.
    pub condensate: [f64; 5],
    /// The vertical wind, m s⁻¹.
    pub w: f64,
}

impl Point {
    /// The air at the height `z`, on the line from this point to one `above` it.
    fn towards(self, above: Self, z: f64) -> Self {
        let share = (z - self.z) / (above.z - self.z);
        let mix = |below: f64, above: f64| below + (above - below) * share;
        let condensate = std::array::from_fn(|n| mix(self.condensate[n], above.condensate[n]));
        Self { z, th: mix(self.th, above.th), q: mix(self.q, above.q), condensate, w: mix(self.w, above.w) }
    }

    /// How much Π falls from this point to one `above` it, by Simpson's rule on dΠ/dz = −g/(cp·θv).
    pub fn exner_drop(self, above: Self) -> f64 {
        let lapse = |Self { th, q, .. }| GRAVITY / (CP * th * moistening(q) / (1.0 + q));
        let middle = self.towards(above, (self.z + above.z) / 2.0);
        (above.z - self.z) * (lapse(self) + 4.0 * lapse(middle) + lapse(above)) / 6.0
    }
}

/// One layer of a column.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub air: Point,
    pub pii: f64,
    /// Pa.
    pub p: f64,
    /// m.
    pub delz: f64,
}

impl Layer {
    /// Its value of a field that a step reads.
    pub fn get(&self, field: Field) -> f64 {
        let Self { air: Point { th, q, condensate, .. }, pii, p, delz } = *self;
        match field {
            Field::Th => th,
            Field::Q => q,
            Field::Pii => pii,
            Field::Den => dry_density(p, pii, th, q),
            Field::P => p,
            Field::Delz => delz,
            species => condensate[species as usize - Field::Qc as usize],
        }
    }
}

/// Air that is linear in height between some points, and the pressure at the lowest.
#[derive(Clone, Debug, Default)]
pub struct Atmosphere {
    /// Pa.
    pub surface_pressure: f64,
    /// From the ground up; at least two.
    pub points: Vec<Point>,
}

impl Atmosphere {
    /// The height of the highest point, m.
    pub fn top(&self) -> f64 {
        self.points.last().map_or(0.0, |point| point.z)
    }

    /// The air and its Π at rising heights, none above the top.
    pub fn at(&self, heights: impl Iterator<Item = f64>) -> impl Iterator<Item = (Point, f64)> {
        // Π is carried from point to point, so that it does not depend on the heights that are asked for.
        let (mut points, mut pii) = (&self.points[..], exner(self.surface_pressure));
        heights.map(move |z| {
            while points[1].z < z {
                (pii, points) = (pii - points[0].exner_drop(points[1]), &points[1..]);
            }
            let here = points[0].towards(points[1], z);
            (here, if z == points[0].z { pii } else { pii - points[0].exner_drop(here) })
        })
    }

    /// Equal layers up to `top` metres, each with the air at its middle.
    pub fn layers(&self, levels: usize, top: f64) -> Result<Vec<Layer>, String> {
        if !((1..=MAX_LEVELS).contains(&levels) && top > 0.0) {
            return Err(format!("a column needs 1 to {MAX_LEVELS} levels and a top above 0, not {levels} and {top} m"));
        }
        if top < LOWEST_TOP && self.top() > 1000.0 {
            return Err(format!("the top of {top} is likely in km, but must be in m"));
        }
        if top > self.top() {
            return Err(format!("the sounding ends at {} m, below the top of {top} m", self.top() as f32));
        }
        let (delz, (coldest, _)) = (top / levels as f64, Field::T.bounds().expect("a step reads the temperature"));
        let layer = |(air, pii): (Point, f64)| match air.th * pii >= coldest {
            true => Ok(Layer { air, pii, p: pressure(pii), delz }),
            false => Err(format!("the air is colder than {coldest} K at {:.0} m; give a lower top", air.z)),
        };
        self.at((0..levels).map(|k| (k as f64 + 0.5) * delz)).map(layer).collect()
    }
}
