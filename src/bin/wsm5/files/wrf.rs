//! The scheme's inputs from the variables of a `wrfout`, `wrfinput` or `wrfrst` file.

use anyhow::Result;
use ndarray::{Array3, Zip, s};

use super::{Dataset, Placing, source::Wanted};

const GRAVITY: f64 = 9.81;
const RD: f64 = 287.0;
const RV: f64 = 461.6;
const CP: f64 = 1004.5;
const BASE_THETA: f64 = 300.0;
const BASE_PRESSURE: f64 = 1e5;

/// A restart file has two time levels of some variables, of which the second is current.
pub const REQUIRED: &[Wanted] = &[
    Wanted::new("T", &["T", "T_2", "THM", "THM_2"], Placing::Levels),
    Wanted::new("P", &["P"], Placing::Levels),
    Wanted::new("PB", &["PB"], Placing::Levels),
    Wanted::new("PH", &["PH", "PH_2"], Placing::Faces),
    Wanted::new("PHB", &["PHB"], Placing::Faces),
    Wanted::new("q", &["QVAPOR"], Placing::Levels),
];

pub const OPTIONAL: &[Wanted] = &[
    Wanted::new("qc", &["QCLOUD"], Placing::Levels),
    Wanted::new("qi", &["QICE"], Placing::Levels),
    Wanted::new("qr", &["QRAIN"], Placing::Levels),
    Wanted::new("qs", &["QSNOW"], Placing::Levels),
    Wanted::new("rain", &["RAINNC"], Placing::Surface),
    Wanted::new("snow", &["SNOWNC"], Placing::Surface),
    Wanted::new("lat", &["XLAT"], Placing::Surface),
    Wanted::new("lon", &["XLONG"], Placing::Surface),
    Wanted::new("QGRAUP", &["QGRAUP"], Placing::Levels),
    Wanted::new("QHAIL", &["QHAIL"], Placing::Levels),
    Wanted::new("QICE2", &["QICE2"], Placing::Levels),
    Wanted::new("QICE3", &["QICE3"], Placing::Levels),
];

/// Species of other schemes, which WSM5 lacks.
pub const FOREIGN: [&str; 4] = ["QGRAUP", "QHAIL", "QICE2", "QICE3"];

/// Whether the potential temperature in the variable `name` is the moist one.
pub fn is_moist(file: &Dataset, name: &str) -> Result<bool> {
    if !name.to_ascii_uppercase().starts_with("THM") {
        return Ok(false);
    }
    let flag = file.number("USE_THETA_M")?.ok_or_else(|| {
        file.refusal(format!(
            "has {name} but neither T nor the attribute USE_THETA_M, so {name} may be moist or dry; \
             set the attribute to the value of use_theta_m in the namelist"
        ))
    })?;
    Ok(flag == 1.0)
}

/// Hands `th`, `p`, `pii`, `den` and `delz` to `keep`, given the vapour and a way to read the variables.
pub fn derive(
    q: &Array3<f64>,
    moist: bool,
    read: impl Fn(&str) -> Result<Array3<f64>>,
    mut keep: impl FnMut(&str, &Array3<f64>),
) -> Result<()> {
    let moistening = |q: f64| 1.0 + RV / RD * q;
    let mut th = read("T")? + BASE_THETA;
    if moist {
        th.zip_mut_with(q, |th, &q| *th /= moistening(q));
    }
    let p = read("P")? + read("PB")?;
    let pii = p.mapv(|p| (p / BASE_PRESSURE).powf(RD / CP));
    keep(
        "den",
        &Zip::from(&p).and(&pii).and(&th).and(q).map_collect(|p, pii, th, &q| p / (RD * pii * th * moistening(q))),
    );
    for (name, values) in [("th", th), ("p", p), ("pii", pii)] {
        keep(name, &values);
    }
    let heights = (read("PH")? + read("PHB")?) / GRAVITY;
    keep("delz", &(&heights.slice(s![.., 1.., ..]) - &heights.slice(s![.., ..-1, ..])));
    Ok(())
}
