//! The scheme's inputs from the variables of a `wrfout`, `wrfinput` or `wrfrst` file, or from those that xwrf
//! leaves of them.

use std::fmt;

use ndarray::{Array2, Array3, Axis, Zip, s};
use wsm5::{Constants, Error, Field, Fields, Scheme};

use super::{Findings, Flaw, Header, Needed, Note, Placing, refuse};

pub const GRAVITY: f64 = 9.81;
pub const RD: f64 = 287.0;
pub const RV: f64 = Constants::WRF.rv;
const BASE_THETA: f64 = 300.0;
pub const BASE_PRESSURE: f64 = 1e5;

/// How far the dry and the moist potential temperature may disagree without a warning, K.
const THETA_TOLERANCE: f64 = 0.01;

/// How far the base of a column may lie above the terrain without a warning, m. Packing moves it by decimetres.
const BASE_TOLERANCE: f64 = 1.0;

/// A restart file has two time levels of some variables, of which the second is current.
const DRY_THETA: &[&str] = &["T", "T_2", WHOLE_THETA];
const WHOLE_THETA: &str = "air_potential_temperature";
const THM: &[&str] = &["THM", "THM_2"];
const PRESSURE: Sum = Sum { parts: [&["P"], &["PB"]], whole: "air_pressure" };
const GEOPOTENTIAL: Sum = Sum { parts: [&["PH", "PH_2"], &["PHB"]], whole: "geopotential" };

/// Species of other schemes.
pub const OTHER_SPECIES: &[&str] = &["QHAIL", "QICE2", "QICE3"];

/// WSM3 keeps each frozen species in the array of a liquid one.
const WSM3_PAIRS: [(Field, Field); 2] = [(Field::Qc, Field::Qi), (Field::Qr, Field::Qs)];

/// A quantity that WRF keeps as a perturbation and a base state, and xwrf whole.
struct Sum {
    parts: [&'static [&'static str]; 2],
    whole: &'static str,
}

impl Sum {
    fn missing_parts(&self, header: &Header) -> Vec<&'static str> {
        self.parts.iter().filter(|names| !has_any(header, names)).map(|names| names[0]).collect()
    }

    fn missing(&self, header: &Header) -> Vec<&'static str> {
        if header.has(self.whole) { Vec::new() } else { self.missing_parts(header) }
    }

    fn find(&self, header: &Header, placing: Placing, units: &str) -> Result<Vec<Needed>, Error> {
        let whole: &[&[&str]] = &[&[self.whole]];
        let terms = if self.missing_parts(header).is_empty() { &self.parts } else { whole };
        terms.iter().filter_map(|names| find(header, names, placing, units).transpose()).collect()
    }
}

fn has_any(header: &Header, names: &[&str]) -> bool {
    names.iter().any(|name| header.has(name))
}

fn find(header: &Header, names: &[&str], placing: Placing, units: &str) -> Result<Option<Needed>, Error> {
    header.first_of(names)?.map(|variable| Needed::new(variable, placing, units)).transpose()
}

/// Which of T, P, PB, PH, PHB and QVAPOR a file lacks, with nothing to stand in for them.
pub fn missing(header: &Header) -> Vec<&'static str> {
    let theta = (!has_any(header, DRY_THETA) && !has_any(header, THM)).then_some(DRY_THETA[0]);
    let vapour = Field::Q.wrf_name().filter(|name| !header.has(name));
    theta.into_iter().chain(PRESSURE.missing(header)).chain(GEOPOTENTIAL.missing(header)).chain(vapour).collect()
}

/// A potential temperature, of which WRF keeps what is above 300 K.
fn find_theta(header: &Header, names: &[&str]) -> Result<Option<Needed>, Error> {
    let Some(mut theta) = find(header, names, Placing::Levels, "K")? else { return Ok(None) };
    if !theta.name().eq_ignore_ascii_case(WHOLE_THETA) {
        if theta.scale.offset != 0.0 {
            let units = theta.variable.attributes.text("units")?.unwrap_or_default();
            refuse!("{} has the units {units:?}, but must be the potential temperature less 300, in K", theta.name());
        }
        theta.scale.offset = BASE_THETA;
    }
    Ok(Some(theta))
}

/// The microphysics that made a file: its `MP_PHYSICS`.
#[derive(Clone, Copy, PartialEq)]
pub struct Physics(i32);

impl Physics {
    const WSM3: Self = Self(3);

    pub fn of(header: &Header) -> Option<Self> {
        Some(Self(header.attributes.get("MP_PHYSICS")?.number()? as i32))
    }

    pub fn scheme(self) -> Option<Scheme> {
        match self.0 {
            4 => Some(Scheme::Wsm5),
            6 => Some(Scheme::Wsm6),
            _ => None,
        }
    }
}

impl fmt::Display for Physics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.0 {
            0 => "no microphysics",
            1 => "Kessler",
            2 => "Purdue Lin",
            3 => "WSM3",
            4 => "WSM5",
            5 | 15 | 95 => "Ferrier",
            6 => "WSM6",
            7 => "Goddard",
            8 | 28 | 38 => "Thompson",
            9 => "Milbrandt-Yau",
            10 | 40 => "Morrison",
            11 => "CAM 5.1",
            13 => "SBU-YLin",
            14 => "WDM5",
            16 => "WDM6",
            17..=19 | 21 | 22 => "NSSL",
            24 => "WSM7",
            26 => "WDM7",
            30 | 32 => "HUJI's spectral bins",
            50..=53 => "P3",
            55 => "Jensen ISHMAEL",
            56 => "NTU",
            _ => "another scheme",
        };
        write!(f, "{name} (MP_PHYSICS = {})", self.0)
    }
}

/// Says that the step is `DT`'s, and warns where that is known not to be the model's.
pub fn note_on_step(header: &Header, step: f64) -> Note {
    let took = format!("took the step of {} s from the attribute DT", step as f32);
    let title = header.attributes.text("TITLE").ok().flatten().unwrap_or_default();
    if title.contains("IDEAL") {
        Note::warning(format!("{took}, which in an idealised wrfinput is not the model's; give that with --dt"))
    } else if header.attributes.get("ADAPT_DT_MAX").is_some() {
        Note::warning(format!("{took}, but the model adapted its step; give another with --dt"))
    } else {
        Note::plain(format!("{took}; --dt overrides that"))
    }
}

/// The variables of a WRF file that are not themselves fields.
#[derive(Clone, Debug)]
pub struct Wrf {
    /// The file has this, or `thm`, or both.
    dry_theta: Option<Needed>,
    thm: Option<Needed>,
    /// Whether `thm` is the moist potential temperature, if the file says.
    thm_is_moist: Option<bool>,
    pressure: Vec<Needed>,
    geopotential: Vec<Needed>,
    terrain: Option<Needed>,
    /// How many times RAINNC was emptied.
    buckets: Option<Needed>,
    /// What it held each time, mm.
    bucket_size: Option<f64>,
    is_wsm3: bool,
}

impl Wrf {
    /// For a file from which nothing is [`missing`].
    pub fn new(header: &Header) -> Result<Self, Error> {
        let bucket_size = header.attributes.number("BUCKET_MM")?;
        let has_buckets = bucket_size.is_none_or(|size| size > 0.0) && header.has("RAINNC");
        let wrf = Self {
            dry_theta: find_theta(header, DRY_THETA)?,
            thm: find_theta(header, THM)?,
            thm_is_moist: header.attributes.number("USE_THETA_M")?.map(|flag| flag == 1.0),
            pressure: PRESSURE.find(header, Placing::Levels, "Pa")?,
            geopotential: GEOPOTENTIAL.find(header, Placing::Faces, "m2 s-2")?,
            // It serves only a warning, so odd units are no reason to refuse the file.
            terrain: find(header, &["HGT"], Placing::Map, "m").unwrap_or(None),
            buckets: if has_buckets { find(header, &["I_RAINNC"], Placing::Surface, "1")? } else { None },
            bucket_size: bucket_size.filter(|_| has_buckets),
            is_wsm3: Physics::of(header) == Some(Physics::WSM3),
        };
        match (&wrf.dry_theta, &wrf.thm, wrf.thm_is_moist) {
            (None, Some(thm), None) => refuse!("{}", moist_or_dry("is missing", thm)),
            _ => Ok(wrf),
        }
    }

    pub fn needed(&self) -> impl Iterator<Item = &Needed> {
        let thetas = self.dry_theta.iter().chain(&self.thm);
        thetas.chain(&self.pressure).chain(&self.geopotential).chain(&self.terrain).chain(&self.buckets)
    }

    /// Whether a species lies in the array of another.
    pub fn hides(&self, field: Field) -> bool {
        self.is_wsm3 && WSM3_PAIRS.iter().any(|&(_, frozen)| frozen == field)
    }

    pub fn notes(&self) -> impl Iterator<Item = Note> {
        let phases = "took QCLOUD as ice and QRAIN as snow below 0 °C, as WSM3 keeps them";
        let buckets = self.bucket_size.filter(|_| self.buckets.is_none()).map(|size| {
            Note::warning(format!("has BUCKET_MM = {size} but no I_RAINNC, so rain lacks the full buckets"))
        });
        self.is_wsm3.then(|| Note::plain(phases.to_owned())).into_iter().chain(buckets)
    }

    pub fn notes_on(&self, findings: &Findings) -> Vec<Note> {
        let [dry, thm] = [&self.dry_theta, &self.thm].map(|theta| theta.as_ref().map_or("", Needed::name));
        let Findings { theta_gap, base_aloft, .. } = findings;
        let warnings = [
            (findings.took_thm, format!("{dry} and {thm} disagree; took {thm} where {dry} is all 0")),
            (*theta_gap > THETA_TOLERANCE, format!("{dry} and {thm} disagree by up to {theta_gap:.3} K; took {dry}")),
            (
                *base_aloft > BASE_TOLERANCE,
                format!(
                    "its lowest level starts up to {base_aloft:.0} m above the ground (HGT), as if the levels were cut \
                     aloft; heights count from that base, and precipitation is what falls through it"
                ),
            ),
            (findings.lost_buckets, "has I_RAINNC but no attribute BUCKET_MM, so rain lacks the full buckets".into()),
        ];
        warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| Note::warning(text)).collect()
    }

    /// Adds `th`, `p`, `pii`, `den` and `delz` to the mixing ratios and totals in `inputs`, and corrects those.
    pub fn derive(
        &self,
        inputs: &mut Fields<f64>,
        take: &mut impl FnMut(&Needed) -> Array3<f64>,
        findings: &mut Findings,
    ) -> Result<(), Flaw> {
        let moistening = inputs[Field::Q].mapv(|q| 1.0 + RV / RD * q);
        let th = self.theta(&moistening, take, findings)?;
        let p = sum(&self.pressure, take)?;
        let pii = exner(&p);
        let den =
            Zip::from(&p).and(&pii).and(&th).and(&moistening).map_collect(|p, pii, th, m| p / (RD * pii * th * m));
        let heights = sum(&self.geopotential, take)? / GRAVITY;
        let delz = &heights.slice(s![.., 1.., ..]) - &heights.slice(s![.., ..-1, ..]);
        check_lowest_pressure(&p, &heights)?;
        inputs.fields.extend([
            (Field::Th, th),
            (Field::P, p),
            (Field::Pii, pii),
            (Field::Den, den),
            (Field::Delz, delz),
        ]);

        if let Some(terrain) = &self.terrain {
            let base = &heights.slice(s![.., ..1, ..]) - &terrain.in_our_units(take(terrain));
            findings.base_aloft = base.fold(findings.base_aloft, |most, &base| most.max(base));
        }
        if let Some(buckets) = &self.buckets {
            let count = buckets.complete(take(buckets))?.mapv_into(f64::round);
            match self.bucket_size {
                Some(size) => inputs[Field::Rain].scaled_add(size, &count),
                None => findings.lost_buckets |= count.iter().any(|&count| count != 0.0),
            }
        }
        if self.is_wsm3 {
            split_phases(inputs);
        }
        Ok(())
    }

    /// The dry potential temperature. Early WRF 4 wrote T = 0 in a nest's first frame, and THM stands in there.
    fn theta(
        &self,
        moistening: &Array3<f64>,
        take: &mut impl FnMut(&Needed) -> Array3<f64>,
        findings: &mut Findings,
    ) -> Result<Array3<f64>, Flaw> {
        let dried = |thm: Array3<f64>| if self.thm_is_moist == Some(true) { thm / moistening } else { thm };
        let (dry, thm) = match (&self.dry_theta, &self.thm) {
            (Some(dry), Some(thm)) => (dry, thm),
            (Some(dry), None) => return dry.complete(take(dry)),
            (None, Some(thm)) => return thm.complete(take(thm)).map(dried),
            (None, None) => unreachable!("a file with neither is refused"),
        };
        let (mut th, other) = (dry.complete(take(dry))?, dried(thm.in_our_units(take(thm))));
        // Where the file does not say what THM is, either meaning may agree. A gap in it disagrees with nothing.
        let is_unsure = self.thm_is_moist.is_none();
        let gaps = Zip::from(&th).and(&other).and(moistening).map_collect(|th, other, moistening| {
            let gap = (th - other).abs();
            if is_unsure { gap.min((th - other / moistening).abs()) } else { gap }
        });
        let gaps: Array2<f64> = gaps.fold_axis(Axis(1), 0.0, |&most, &gap| if gap > most { gap } else { most });
        for ((j, i), &gap) in gaps.indexed_iter().filter(|&(_, &gap)| gap > THETA_TOLERANCE) {
            let mut column = th.slice_mut(s![j, .., i]);
            if column.iter().any(|&th| th != BASE_THETA) {
                findings.theta_gap = findings.theta_gap.max(gap);
            } else if is_unsure {
                return Err(Flaw { cause: moist_or_dry("is all 0", thm), at: None });
            } else {
                column.assign(&other.slice(s![j, .., i]));
                findings.took_thm = true;
            }
        }
        Ok(th)
    }
}

fn moist_or_dry(fault_of_t: &str, thm: &Needed) -> String {
    format!(
        "T {fault_of_t}, and without the attribute USE_THETA_M {} may be moist or dry; set the attribute to the value \
         of use_theta_m in the namelist",
        thm.name()
    )
}

fn sum(terms: &[Needed], take: &mut impl FnMut(&Needed) -> Array3<f64>) -> Result<Array3<f64>, Flaw> {
    let first = terms[0].complete(take(&terms[0]))?;
    terms[1..].iter().try_fold(first, |sum, term| Ok(sum + term.complete(take(term))?))
}

/// `pii` follows from `p` here, so only the heights can show that a pressure is not in Pa.
fn check_lowest_pressure(p: &Array3<f64>, heights: &Array3<f64>) -> Result<(), Flaw> {
    let lowest = p.slice(s![.., ..1, ..]);
    let is_too_low = |&(at, &p): &(_, &f64)| p > 0.0 && p < 2e3 && heights[at] < 5e3;
    match lowest.indexed_iter().find(is_too_low) {
        Some((at, p)) => {
            Err(Flaw { cause: format!("the pressure seems to be in hPa, not Pa: it is {p:.1}"), at: Some(at) })
        }
        None => Ok(()),
    }
}

/// Moves the condensate of the cells below 0 °C to the frozen species.
fn split_phases(inputs: &mut Fields<f64>) {
    let is_cold =
        Zip::from(&inputs[Field::Th]).and(&inputs[Field::Pii]).map_collect(|th, pii| th * pii < Constants::WRF.t0c);
    for (liquid, frozen) in WSM3_PAIRS {
        let mut water = std::mem::take(inputs.insert(liquid));
        Zip::from(inputs.insert(frozen)).and(&mut water).and(&is_cold).for_each(|ice, water, &is_cold| {
            if is_cold {
                *ice += std::mem::take(water);
            }
        });
        inputs[liquid] = water;
    }
}

/// The Exner function, to a few units of the last place, with no libm, and as fast as a file is read. It is NaN
/// where the pressure is not positive.
fn exner(p: &Array3<f64>) -> Array3<f64> {
    // R/cp = 287/1004.5 = 2/7, so Π = x·r⁵ with r = x^(−1/7).
    let x = p * (1.0 / BASE_PRESSURE);
    // The bits of a float are nearly its logarithm, which gives r within a few per cent.
    let mut r = x.mapv(|x| f64::from(f32::from_bits(0x4888_0000_u32.wrapping_sub((x as f32).to_bits() / 7))));
    for _ in 0..3 {
        // The series of (1 − e)^(−1/7) corrects it.
        r.zip_mut_with(&x, |r, &x| {
            let square = *r * *r;
            let e = 1.0 - (x * *r * square) * (square * square);
            *r += *r * e * (1.0 / 7.0 + e * (4.0 / 49.0 + e * (20.0 / 343.0)));
        });
    }
    r.zip_mut_with(&x, |r, &x| *r = if x > 0.0 { x * *r * ((*r * *r) * (*r * *r)) } else { f64::NAN });
    r
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_exner_function_is_the_power() {
        let p = ndarray::Array3::from_shape_fn((1, 1, 25_000), |(_, _, n)| 1e7 * (n as f64 * -1e-3).exp());
        for (&p, &pii) in p.iter().zip(&super::exner(&p)) {
            approx::assert_relative_eq!(pii, (p / 1e5).powf(287.0 / 1004.5), max_relative = 2e-15, epsilon = 0.0);
        }
    }
}
