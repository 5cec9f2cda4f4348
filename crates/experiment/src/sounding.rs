//! The `input_sounding` of WRF's and CM1's idealised cases, and the column that it gives.

use std::ops::RangeInclusive;

use wsm5::{Constants, Error, Field, Fields, Float, MAX_LEVELS, Scheme};
use wsm5_physics::number::fixed::pow;

use super::input::{BASE_PRESSURE, GRAVITY, RD, RV};

const CP: f64 = Constants::WRF.cpd;

/// Potential temperature and vapour at some heights, and the pressure at the ground.
#[derive(Clone, Debug)]
pub struct Sounding {
    /// Pa.
    surface_pressure: f64,
    /// From the ground up; at least two.
    points: Vec<Point>,
    /// The number of the line that holds the highest.
    last_line: usize,
}

#[derive(Clone, Copy, Debug)]
struct Point {
    /// m above the ground.
    z: f64,
    /// K.
    th: f64,
    /// kg kg⁻¹.
    q: f64,
}

impl Sounding {
    /// The levels of its column, unless others are asked for.
    pub const LEVELS: usize = 120;
    /// The usual step of a run from it, s.
    pub const STEP: f64 = 1.0;
    /// The usual length of such a run, s.
    pub const DURATION: f64 = 3600.0;

    /// Reads the text. Its first line has the pressure (hPa), θ (K) and vapour (g kg⁻¹) at the ground. Each of the
    /// others has a height (m), θ, vapour, and perhaps two winds, which are not used.
    ///
    /// # Errors
    /// With the number of the line that cannot be used.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut sounding = Self { surface_pressure: 0.0, points: Vec::new(), last_line: 0 };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (line, text) in (1..).zip(text.split(['\n', '\r'])) {
            let added = numbers(text).and_then(|numbers| sounding.add(line, &numbers));
            added.map_err(|cause| Error::Argument(format!("line {line}: {cause}")))?;
        }
        if sounding.points.len() < 2 {
            return Err(Error::Argument("a sounding needs a line for the ground and one for a height above it".into()));
        }
        Ok(sounding)
    }

    fn add(&mut self, line: usize, numbers: &[f64]) -> Result<(), String> {
        let count = numbers.len();
        let (first, th, q) = match (numbers, self.points.last()) {
            ([], _) => return Ok(()),
            (&[first, th, q], _) | (&[first, th, q, _, _], Some(_)) => (first, th, q),
            (_, None) => {
                return Err(format!(
                    "has {count} numbers, but the first has three: the ground's pressure, θ and vapour"
                ));
            }
            _ => return Err(format!("has {count} numbers, not a height, θ, vapour and perhaps two winds")),
        };
        let z = match self.points[..] {
            [] => {
                self.surface_pressure = 100.0 * within(first, 300.0..=1200.0, "the pressure at the ground", "hPa")?;
                0.0
            }
            // Some soundings give the ground again as their first height.
            [_] if first == 0.0 => {
                self.points.clear();
                0.0
            }
            [.., below] if first <= below.z => {
                return Err(format!("heights must rise, but {first} m follows {} m", below.z));
            }
            _ => within(first, 0.0..=1e6, "the height", "m")?,
        };
        let (th, q) = (within(th, 150.0..=1e5, "θ", "K")?, within(q, 0.0..=100.0, "the vapour", "g/kg")? / 1000.0);
        self.points.push(Point { z, th, q });
        self.last_line = line;
        Ok(())
    }

    /// A hydrostatic column of equal layers with no condensate, up to `top` metres or else to the sounding's own top.
    /// The sounding is linear between its heights, and is taken at the middles of the layers.
    ///
    /// # Errors
    /// If the grid is out of range, or reaches above the sounding or above all its air.
    pub fn column<T: Float>(&self, scheme: Scheme, levels: usize, top: Option<f64>) -> Result<Fields<T>, Error> {
        let refuse = |cause| Err(Error::Argument(cause));
        let highest = self.points[self.points.len() - 1].z;
        let top = top.unwrap_or(highest);
        if top > highest {
            return refuse(format!(
                "line {}: the sounding ends at {highest} m, below the top of {top} m",
                self.last_line
            ));
        }
        if !((1..=MAX_LEVELS).contains(&levels) && top > 0.0) {
            return refuse(format!(
                "a column needs 1 to {MAX_LEVELS} levels and a top above 0, not {levels} and {top} m"
            ));
        }

        let (mut fields, delz) = (Fields::zeros(scheme, 1, levels, 1), top / levels as f64);
        // Π is carried from point to point, so that it does not depend on the grid.
        let (mut below, mut pii_below) = (0, pow(self.surface_pressure / BASE_PRESSURE, RD / CP));
        for k in 0..levels {
            let z = (k as f64 + 0.5) * delz;
            while self.points[below + 1].z < z {
                pii_below -= exner_drop(self.points[below], self.points[below + 1]);
                below += 1;
            }
            let here = between(self.points[below], self.points[below + 1], z);
            let pii = pii_below - exner_drop(self.points[below], here);
            if pii < 0.01 {
                return refuse(format!("the sounding's pressure falls to nothing below {z:.0} m; give a lower top"));
            }
            let p = BASE_PRESSURE * pow(pii, CP / RD);
            let den = p / (RD * pii * here.th * (1.0 + RV / RD * here.q));
            set_level(&mut fields, k, [here.th, here.q, pii, den, p, delz]);
        }
        Ok(fields)
    }
}

/// Gives level `k` of a single column its θ, vapour, Π, density, pressure and thickness.
pub(super) fn set_level<T: Float>(column: &mut Fields<T>, k: usize, values: [f64; 6]) {
    for (field, value) in [Field::Th, Field::Q, Field::Pii, Field::Den, Field::P, Field::Delz].into_iter().zip(values) {
        column[field][[0, k, 0]] = T::from_f64(value);
    }
}

fn between(below: Point, above: Point, z: f64) -> Point {
    let share = (z - below.z) / (above.z - below.z);
    Point { z, th: below.th + (above.th - below.th) * share, q: below.q + (above.q - below.q) * share }
}

/// How much Π falls from one point to the next, by Simpson's rule on dΠ/dz = −g/(cp·θv).
fn exner_drop(below: Point, above: Point) -> f64 {
    let lapse = |Point { th, q, .. }| GRAVITY / (CP * th * (1.0 + RV / RD * q) / (1.0 + q));
    let middle = between(below, above, (below.z + above.z) / 2.0);
    (above.z - below.z) * (lapse(below) + 4.0 * lapse(middle) + lapse(above)) / 6.0
}

/// The numbers on a line, as Fortran reads a list of them. `#` or `!` starts a comment.
fn numbers(line: &str) -> Result<Vec<f64>, String> {
    let is_spreadsheet_error = |word: &&str| word.starts_with('#') && word.ends_with(['!', '?']) || *word == "#N/A";
    if let Some(word) = line.split(is_separator).find(is_spreadsheet_error) {
        return Err(format!("{word:?} is not a number"));
    }
    let line = line.split(['#', '!']).next().unwrap_or_default().trim_matches(is_separator);
    // In "25,0 300,5 14,0" the commas are not what parts the numbers.
    let mut parts = line.split(|letter: char| letter.is_whitespace() || letter == ';');
    if let Some(number) = parts.find(|part| *part != line && part.trim_matches(',').contains(',')) {
        return Err(format!("{number:?} has a comma in it; write decimals with a point, and thousands with nothing"));
    }
    if line.replace(' ', "").contains(",,") {
        return Err("a number is missing between two commas".into());
    }
    let number = |word: &str| {
        let number =
            word.trim_matches('"').replace(['d', 'D'], "e").parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| format!("{:?} is not a number", word.chars().take(30).collect::<String>()))
    };
    line.split(is_separator).filter(|word| !word.is_empty()).map(number).collect()
}

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || letter == ',' || letter == ';'
}

fn within(value: f64, range: RangeInclusive<f64>, what: &str, units: &str) -> Result<f64, String> {
    let refusal = || format!("{what} is {value}, outside {} to {} {units}", range.start(), range.end());
    range.contains(&value).then_some(value).ok_or_else(refusal)
}
