//! The `input_sounding` of WRF's and CM1's idealised cases, and the column that it gives.

use std::ops::RangeInclusive;

use wsm5::{Error, Fields, Float, Scheme};

use crate::hydrostatic::{Atmosphere, Point};
use crate::input::{Note, foreign};
use crate::thermodynamics::{mixing_ratio, pressure, saturation_pressure};

/// The default top is below air this cold, K. The scheme takes 50 K, and lifting cools the air further.
const COLDEST: f64 = 75.0;

/// Potential temperature and vapour at some heights, and the pressure at the ground.
#[derive(Clone, Debug, Default)]
pub struct Sounding {
    atmosphere: Atmosphere,
    /// In the layout of WRF's single-column case, heights count from sea level, and this is the ground's, m.
    terrain: Option<f64>,
}

impl Sounding {
    /// The levels of its column, unless others are asked for.
    pub const LEVELS: usize = 120;
    /// The usual step of a run from it, s.
    pub const STEP: f64 = 1.0;
    /// The usual length of such a run, s.
    pub const DURATION: f64 = 3600.0;
    /// The largest file that is read, in bytes.
    pub const LARGEST: usize = 1 << 24;

    /// Reads a file's bytes, in either of the layouts that `docs/file-format.md` describes.
    ///
    /// # Errors
    /// With the number of the line that cannot be used, or with the likely cause of air that cannot be.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::read(bytes).map_err(Error::Argument)
    }

    fn read(bytes: &[u8]) -> Result<Self, String> {
        match foreign::by_content(bytes) {
            Some(kind) => return Err(kind),
            None if bytes.len() > Self::LARGEST => {
                return Err(format!("is not a sounding of up to {} bytes", Self::LARGEST));
            }
            None if bytes.contains(&0) => {
                return Err("is not plain text; save a sounding as UTF-8, not as UTF-16".into());
            }
            None => {}
        }
        let mut sounding = Self::default();
        let text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (line, text) in (1..).zip(text.split(['\n', '\r'])) {
            numbers(text)
                .and_then(|numbers| sounding.add(&numbers))
                .map_err(|cause| format!("line {line}: {cause}"))?;
        }
        if sounding.atmosphere.points.len() < 2 {
            return Err("a sounding needs a line for the ground and one for a height above it".into());
        }
        sounding.check_meanings().map(|()| sounding)
    }

    fn add(&mut self, numbers: &[f64]) -> Result<(), String> {
        let (Atmosphere { surface_pressure, points }, count) = (&mut self.atmosphere, numbers.len());
        let ground = "the pressure at the ground";
        let (z, th, q) = match (numbers, points.is_empty(), self.terrain) {
            ([], ..) => return Ok(()),
            (&[p, th, q], true, _) => {
                *surface_pressure = 100.0 * within(p, 300.0..=1200.0, ground, "hPa")?;
                (0.0, th, q)
            }
            (&[z, _, _, th, q, p], true, _) => {
                (*surface_pressure, self.terrain) = (within(p, 3e4..=1.2e5, ground, "Pa")?, Some(z));
                (0.0, th, q)
            }
            (&[z, th, q] | &[z, th, q, _, _], false, None) => (z, th, q),
            (&[z, _, _, th, q], false, Some(terrain)) => (z - terrain, th, q),
            (_, true, _) => {
                return Err(format!(
                    "has {count} numbers, but the first line of an input_sounding has three: the ground's pressure, θ \
                     and vapour. For a table of pressure, temperature and humidity, use wsm5.from_profile in Python"
                ));
            }
            (.., None) => return Err(format!("has {count} numbers, not a height, θ, vapour and perhaps two winds")),
            (.., Some(_)) => return Err(format!("has {count} numbers, not a height, two winds, θ and vapour")),
        };
        match points[..] {
            // Some soundings give the ground again as their first height.
            [_] if z == 0.0 => points.clear(),
            [.., below] if z <= below.z => {
                return Err(format!("heights above the ground must rise, but {z} m follows {} m", below.z));
            }
            _ => {}
        }
        let (z, th) = (within(z, 0.0..=1e6, "the height", "m")?, within(th, 150.0..=1e5, "θ", "K")?);
        // Interpolation leaves slightly negative vapour aloft in some soundings.
        let (per_kilogram, units) = if self.terrain.is_some() { (1.0, "kg/kg") } else { (1000.0, "g/kg") };
        let q = within(q, per_kilogram / -1e4..=per_kilogram / 10.0, "the vapour", units)?.max(0.0) / per_kilogram;
        points.push(Point { z, th, q, ..Point::default() });
        Ok(())
    }

    /// Refuses numbers that are each in range, but together show that a column holds another quantity or unit.
    fn check_meanings(&self) -> Result<(), String> {
        let Self { atmosphere, terrain } = self;
        let (top, points) = (atmosphere.top(), &atmosphere.points);
        if top < 100.0 {
            return Err(format!("its heights are likely in km, but must be in m: it ends at {top} m"));
        }

        // Only the lowest metres over heated ground can be much warmer than the air above them.
        let mut warmest = atmosphere.at([100.0].into_iter()).fold(0.0, |_, (air, _)| air.th);
        for &Point { z, th, .. } in points.iter().filter(|point| point.z > 100.0) {
            warmest = warmest.max(th);
            if th < warmest - 5.0 {
                return Err(format!(
                    "likely has the temperature in place of the potential temperature: θ falls from {warmest:.1} K to \
                     {th} K at {z} m"
                ));
            }
        }

        let saturation =
            |(air, pii): (Point, f64)| (air, mixing_ratio(saturation_pressure(air.th * pii), pressure(pii)));
        let air = atmosphere.at(points.iter().map(|point| point.z)).take_while(|(air, pii)| air.th * pii > COLDEST);
        let air: Vec<_> = air.map(saturation).collect();
        let units = if terrain.is_some() { "kg/kg" } else { "g/kg" };
        if let Some((Point { z, q, .. }, saturated)) = air.iter().find(|(air, saturated)| air.q > saturated + 0.015) {
            return Err(format!(
                "likely has the relative humidity in % in place of the vapour in {units}: {:.1} g/kg at {z} m, where \
                 saturated air holds {:.1}",
                1000.0 * q,
                1000.0 * saturated
            ));
        }
        // Vapour in kg/kg gives a thousandth of a humidity that could be.
        let most = points.iter().map(|point| point.q).fold(0.0, f64::max);
        let humidities = air.iter().filter(|(air, _)| air.q > most / 2.0).map(|(air, saturated)| air.q / saturated);
        if terrain.is_none() && (0.05..=2.0).contains(&(1000.0 * humidities.fold(0.0, f64::max))) {
            return Err(format!(
                "its vapour is likely in kg/kg, but must be in g/kg: the most is {}; for dry air write 0",
                (1000.0 * most) as f32
            ));
        }
        Ok(())
    }

    /// The sounding's top, or else the last full 100 m below air that is too cold, as in some dry test cases.
    fn default_top(&self) -> f64 {
        let top = self.atmosphere.top();
        let heights = (1..).map(|n| 100.0 * f64::from(n)).take_while(|&z| z <= top);
        let too_cold = self.atmosphere.at(heights).find(|(air, pii)| air.th * pii < COLDEST);
        too_cold.map_or(top, |(air, _)| air.z - 100.0)
    }

    /// What is assumed for a column with this `top`.
    pub fn notes(&self, top: Option<f64>) -> Vec<Note> {
        let lowered = Some(self.default_top()).filter(|&lowered| top.is_none() && lowered < self.atmosphere.top());
        let note = |top| Note::plain(format!("is colder than {COLDEST} K above {top} m, so the column ends there"));
        lowered.map(note).into_iter().collect()
    }

    /// A hydrostatic column of equal layers with no condensate, up to `top` metres or else as high as it can go.
    ///
    /// # Errors
    /// If the grid is out of range, or reaches above the sounding or into air that is too cold.
    pub fn column<T: Float>(&self, scheme: Scheme, levels: usize, top: Option<f64>) -> Result<Fields<T>, Error> {
        let layers =
            self.atmosphere.layers(levels, top.unwrap_or_else(|| self.default_top())).map_err(Error::Argument)?;
        let mut fields = Fields::zeros(scheme, 1, levels, 1);
        for (&field, values) in fields.fields.iter_mut().filter(|(field, _)| field.is_volume()) {
            values.iter_mut().zip(&layers).for_each(|(value, layer)| *value = T::from_f64(layer.get(field)));
        }
        Ok(fields)
    }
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
