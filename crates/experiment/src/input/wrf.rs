//! The scheme's inputs from the variables of a `wrfout`, `wrfinput` or `wrfrst` file, or from those that xwrf
//! leaves of them.

use ndarray::{Array3, ArrayView1, Axis, Zip, s};
use wsm5::{Constants, Error, Field, Fields};

use super::microphysics::Frozen;
use super::{Direction, Findings, Flaw, Header, InputVariable, Note, Staggering, air, refuse};
use crate::thermodynamics::{BASE_PRESSURE, GRAVITY, dry_density, moistening};

/// WRF stores potential temperatures less this, K.
const BASE_THETA: f64 = 300.0;

/// What a message on impossible air calls WRF's variables.
pub const AIR_NAMES: air::Names = air::Names {
    temperature: "T (θ less 300 K)",
    pressure: "the pressure P + PB",
    thickness: "the geopotential PH + PHB",
};

/// How far the dry and the moist potential temperature may differ by rounding and packing alone, K.
const THETA_TOLERANCE: f64 = 0.01;

/// How far the base of a column may lie above the terrain without a warning, m. Packing moves it by decimetres.
const BASE_TOLERANCE: f64 = 1.0;

/// A restart file has two time levels of some variables, of which the second is current.
const DRY_THETA: &[&str] = &["T", "T_2", WHOLE_THETA];
const WHOLE_THETA: &str = "air_potential_temperature";
const THM: &[&str] = &["THM", "THM_2"];
const PRESSURE: Sum = Sum { parts: [&["P"], &["PB"]], whole: "air_pressure" };
const GEOPOTENTIAL: Sum = Sum { parts: [&["PH", "PH_2"], &["PHB"]], whole: "geopotential" };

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

    fn find(&self, header: &Header, staggering: Staggering, units: &str) -> Result<Vec<InputVariable>, Error> {
        let whole: &[&[&str]] = &[&[self.whole]];
        let terms = if self.missing_parts(header).is_empty() { &self.parts } else { whole };
        terms.iter().filter_map(|names| find(header, names, staggering, units).transpose()).collect()
    }
}

fn has_any(header: &Header, names: &[&str]) -> bool {
    names.iter().any(|name| header.has(name))
}

fn find(header: &Header, names: &[&str], staggering: Staggering, units: &str) -> Result<Option<InputVariable>, Error> {
    header.first_of(names)?.map(|variable| InputVariable::new(variable, staggering, units)).transpose()
}

/// Which of T, P, PB, PH, PHB and QVAPOR a file lacks, with nothing to stand in for them.
pub fn missing(header: &Header) -> Vec<&'static str> {
    let theta = (!has_any(header, DRY_THETA) && !has_any(header, THM)).then_some(DRY_THETA[0]);
    let vapour = Field::Q.wrf_name().filter(|name| !header.has(name));
    theta.into_iter().chain(PRESSURE.missing(header)).chain(GEOPOTENTIAL.missing(header)).chain(vapour).collect()
}

/// A potential temperature, of which WRF keeps what is above 300 K.
fn find_theta(header: &Header, names: &[&str]) -> Result<Option<InputVariable>, Error> {
    let Some(mut theta) = find(header, names, Staggering::Levels, "K")? else { return Ok(None) };
    if !theta.name().eq_ignore_ascii_case(WHOLE_THETA) {
        if theta.units.offset != 0.0 {
            let units = theta.variable.attributes.text("units")?.unwrap_or_default();
            refuse!("{} has the units {units:?}, but must be the potential temperature less 300, in K", theta.name());
        }
        theta.units.offset = BASE_THETA;
    }
    Ok(Some(theta))
}

/// The terms of the geopotential. WRF has it on the interfaces, and salem and xwrf move it to the mass levels.
fn find_geopotential(header: &Header) -> Result<Vec<InputVariable>, Error> {
    let mut terms = GEOPOTENTIAL.find(header, Staggering::Interfaces, "m2 s-2")?;
    let layers = header.first_of(Field::Q.wrf_name().as_slice())?.and_then(|vapour| vapour.dimension(Direction::K));
    let (levels, interfaces) = (layers.map_or(1, |&(_, length)| length), terms[0].levels());
    if terms.iter().all(|term| term.variable.dimension(Direction::K) == layers) {
        terms.iter_mut().for_each(|term| term.staggering = Staggering::Levels);
    } else if interfaces != levels + 1 && terms.iter().all(|term| term.levels() == interfaces) {
        refuse!(
            "mismatched shapes: {} has {interfaces} interfaces for {levels} levels, not {}; levels must be cut along \
             both bottom_top and bottom_top_stag, as by ncks -d bottom_top,0,19 -d bottom_top_stag,0,20",
            terms[0].name(),
            levels + 1
        );
    }
    Ok(terms)
}

fn find_terrain(header: &Header, geopotential: &InputVariable) -> Result<Option<InputVariable>, Error> {
    match (find(header, &["HGT"], Staggering::Map, "m"), geopotential.staggering) {
        (Ok(None), Staggering::Levels) => {
            refuse!("is missing HGT, without which {} on the mass levels gives no layers", geopotential.name())
        }
        (terrain, Staggering::Levels) => terrain,
        // Here it serves only a warning, so odd units are no reason to refuse the file.
        (terrain, _) => Ok(terrain.unwrap_or(None)),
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
    dry_theta: Option<InputVariable>,
    thm: Option<InputVariable>,
    /// Whether `thm` is the moist potential temperature, if the file says.
    thm_is_moist: Option<bool>,
    pressure: Vec<InputVariable>,
    geopotential: Vec<InputVariable>,
    terrain: Option<InputVariable>,
    /// How many times RAINNC was emptied.
    buckets: Option<InputVariable>,
    /// What it held each time, mm.
    bucket_size: Option<f64>,
    frozen: Frozen,
}

impl Wrf {
    /// For a file from which nothing is [`missing`].
    pub fn new(header: &Header, frozen: Frozen) -> Result<Self, Error> {
        let bucket_size = header.attributes.number("BUCKET_MM")?;
        let has_buckets = bucket_size.is_none_or(|size| size > 0.0) && header.has("RAINNC");
        let geopotential = find_geopotential(header)?;
        let wrf = Self {
            dry_theta: find_theta(header, DRY_THETA)?,
            thm: find_theta(header, THM)?,
            thm_is_moist: header.attributes.number("USE_THETA_M")?.map(|flag| flag == 1.0),
            pressure: PRESSURE.find(header, Staggering::Levels, "Pa")?,
            terrain: find_terrain(header, &geopotential[0])?,
            geopotential,
            buckets: if has_buckets { find(header, &["I_RAINNC"], Staggering::Surface, "1")? } else { None },
            bucket_size: bucket_size.filter(|_| has_buckets),
            frozen,
        };
        match (&wrf.dry_theta, &wrf.thm, wrf.thm_is_moist) {
            (None, Some(thm), None) => refuse!("{}", moist_or_dry("is missing", thm)),
            _ => Ok(wrf),
        }
    }

    pub fn needed(&self) -> impl Iterator<Item = &InputVariable> {
        let thetas = self.dry_theta.iter().chain(&self.thm);
        thetas.chain(&self.pressure).chain(&self.geopotential).chain(&self.terrain).chain(&self.buckets)
    }

    pub fn notes(&self) -> impl Iterator<Item = Note> {
        let phases = "took QCLOUD as ice and QRAIN as snow below 0 °C, as WSM3 keeps them";
        let buckets = self.bucket_size.filter(|_| self.buckets.is_none()).map(|size| {
            Note::warning(format!("has BUCKET_MM = {size} but no I_RAINNC, so rain lacks the full buckets"))
        });
        (self.frozen == Frozen::WithLiquid).then(|| Note::plain(phases.to_owned())).into_iter().chain(buckets)
    }

    pub fn notes_on(&self, findings: &Findings) -> Vec<Note> {
        let [dry, thm] = [&self.dry_theta, &self.thm].map(|theta| theta.as_ref().map_or("", InputVariable::name));
        let Findings { theta_gap, base_aloft, .. } = findings;
        let choice = match self.thm_is_moist {
            Some(_) => format!("took {thm}, which is the model's own variable; dropping {thm} selects {dry}"),
            None => format!("took {dry}, since without the attribute USE_THETA_M {thm} may be moist or dry"),
        };
        let warnings = [
            (*theta_gap > THETA_TOLERANCE, format!("{dry} and {thm} disagree by up to {theta_gap:.3} K; {choice}")),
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
        take: &mut impl FnMut(&InputVariable) -> Array3<f64>,
        findings: &mut Findings,
    ) -> Result<(), Flaw> {
        let moistening = inputs[Field::Q].mapv(moistening);
        let th = self.theta(&moistening, take, findings)?;
        let p = sum(&self.pressure, take)?;
        let pii = exner(&p);
        let den = Zip::from(&p).and(&pii).and(&th).and(&inputs[Field::Q]);
        let den = den.map_collect(|&p, &pii, &th, &q| dry_density(p, pii, th, q));
        let heights = self.interface_heights(take, findings)?;
        let delz = &heights.slice(s![.., 1.., ..]) - &heights.slice(s![.., ..-1, ..]);
        inputs.fields.extend([
            (Field::Th, th),
            (Field::P, p),
            (Field::Pii, pii),
            (Field::Den, den),
            (Field::Delz, delz),
        ]);

        if let Some(buckets) = &self.buckets {
            let count = buckets.complete(take(buckets))?.mapv_into(f64::round);
            match self.bucket_size {
                Some(size) => inputs[Field::Rain].scaled_add(size, &count),
                None => findings.lost_buckets |= count.iter().any(|&count| count != 0.0),
            }
        }
        if self.frozen == Frozen::WithLiquid {
            split_phases(inputs);
        }
        Ok(())
    }

    /// The heights of the interfaces below and above each layer, m.
    fn interface_heights(
        &self,
        take: &mut impl FnMut(&InputVariable) -> Array3<f64>,
        findings: &mut Findings,
    ) -> Result<Array3<f64>, Flaw> {
        let heights = sum(&self.geopotential, take)? / GRAVITY;
        let Some(terrain) = &self.terrain else { return Ok(heights) };
        if self.geopotential[0].staggering == Staggering::Levels {
            return restaggered(&heights, &terrain.complete(take(terrain))?);
        }
        let base = &heights.slice(s![.., ..1, ..]) - &terrain.in_our_units(take(terrain));
        findings.base_aloft = base.fold(findings.base_aloft, |most, &base| most.max(base));
        Ok(heights)
    }

    /// The dry potential temperature.
    ///
    /// The model steps THM, and only derives T for its output. So T is stale under a two-way nest and after some
    /// assimilation, and was 0 in a nest's first frame in early WRF 4. Columns where the two agree keep T's bits.
    fn theta(
        &self,
        moistening: &Array3<f64>,
        take: &mut impl FnMut(&InputVariable) -> Array3<f64>,
        findings: &mut Findings,
    ) -> Result<Array3<f64>, Flaw> {
        let dried = |thm: Array3<f64>| if self.thm_is_moist == Some(true) { thm / moistening } else { thm };
        let (dry, thm) = match (&self.dry_theta, &self.thm) {
            (Some(dry), Some(thm)) => (dry, thm),
            (Some(dry), None) => return dry.complete(take(dry)),
            (None, Some(thm)) => return thm.complete(take(thm)).map(dried),
            (None, None) => unreachable!("a file with neither is refused"),
        };
        let (mut th, mut other) = (dry.complete(take(dry))?, thm.in_our_units(take(thm)));
        let is_unset = |column: ArrayView1<f64>| column.iter().all(|&th| th == BASE_THETA);
        other
            .lanes_mut(Axis(1))
            .into_iter()
            .filter(|column| is_unset(column.view()))
            .for_each(|mut column| column.fill(f64::NAN));
        let other = dried(other);
        // Where the file does not say what THM is, either meaning may agree. A gap in it disagrees with nothing.
        let is_unsure = self.thm_is_moist.is_none();
        let gaps = Zip::from(&th).and(&other).and(moistening).map_collect(|th, other, moistening| {
            let gap = (th - other).abs();
            if is_unsure { gap.min((th - other / moistening).abs()) } else { gap }
        });
        let gaps = gaps.fold_axis(Axis(1), 0.0, |&most, &gap| if gap > most { gap } else { most });
        for ((j, i), &gap) in gaps.indexed_iter().filter(|&(_, &gap)| gap > THETA_TOLERANCE) {
            let (mut column, other) = (th.slice_mut(s![j, .., i]), other.slice(s![j, .., i]));
            if is_unsure && is_unset(column.view()) {
                return Err(Flaw { cause: moist_or_dry("is all 0", thm), at: None });
            }
            if !is_unsure {
                column.zip_mut_with(&other, |th, &other| *th = if other.is_nan() { *th } else { other });
            }
            findings.theta_gap = findings.theta_gap.max(gap);
        }
        Ok(th)
    }
}

fn moist_or_dry(fault_of_t: &str, thm: &InputVariable) -> String {
    format!(
        "T {fault_of_t}, and without the attribute USE_THETA_M {} may be moist or dry; set the attribute to the value \
         of use_theta_m in the namelist",
        thm.name()
    )
}

fn sum(terms: &[InputVariable], take: &mut impl FnMut(&InputVariable) -> Array3<f64>) -> Result<Array3<f64>, Flaw> {
    let first = terms[0].complete(take(&terms[0]))?;
    terms[1..].iter().try_fold(first, |sum, term| Ok(sum + term.complete(take(term))?))
}

/// The interfaces of layers whose `middles` are each the mean of the two, from the `ground` up.
fn restaggered(middles: &Array3<f64>, ground: &Array3<f64>) -> Result<Array3<f64>, Flaw> {
    let (rows, levels, width) = middles.dim();
    let mut heights = Array3::zeros((rows, levels + 1, width));
    heights.slice_mut(s![.., ..1, ..]).assign(ground);
    heights.slice_mut(s![.., 1.., ..]).assign(middles);
    heights.accumulate_axis_inplace(Axis(1), |below, height| *height = 2.0 * *height - below);

    // If the lowest layer does not start at the ground, the layers come out too thick and too thin by turns.
    let zigzags = |heights: ArrayView1<f64>| {
        let delz = |k: usize| heights[k + 1] - heights[k];
        let stands_out = |k: usize| (delz(k) - delz(k - 1)) * (delz(k) - delz(k + 1)) > 0.01 * delz(k) * delz(k);
        (0..levels).any(|k| delz(k) <= 0.0) || levels > 2 && (1..levels - 1).take(4).all(stands_out)
    };
    match ndarray::indices((rows, width)).into_iter().find(|&(j, i)| zigzags(heights.slice(s![j, .., i]))) {
        None => Ok(heights),
        Some((j, i)) => {
            let cause = "the geopotential on the mass levels does not fit layers that start at HGT, as if levels were \
                         dropped; keep the lowest levels, or the geopotential on bottom_top_stag";
            Err(Flaw { cause: cause.to_owned(), at: Some((j, 0, i)) })
        }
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
