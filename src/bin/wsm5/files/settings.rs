//! The global attributes that decide a step's answer.

use anyhow::Result;
use netcdf::FileMut;
use wsm5::{Constants, Edition, FORMAT_VERSION};

use super::Dataset;

#[derive(Clone, Copy)]
pub struct Settings {
    /// The time step, s.
    pub delt: f64,
    pub edition: Edition,
    pub conserve: bool,
    pub constants: Constants,
}

impl Settings {
    /// The file's settings, with WRF 4's for those that it lacks. `dt` overrides its time step.
    pub fn read(file: &Dataset, dt: Option<f64>) -> Result<Self> {
        let edition =
            file.text("edition")?.map(|name| name.parse()).transpose().map_err(|error| file.refusal(error))?;
        let mut constants = Constants::WRF;
        for (name, constant) in named(&mut constants) {
            *constant = file.number(&format!("constant_{name}"))?.unwrap_or(*constant);
        }
        Ok(Self {
            delt: dt.map_or_else(|| time_step(file), Ok)?,
            edition: edition.unwrap_or_default(),
            conserve: file.number("conserve")?.is_some_and(|flag| flag != 0.0),
            constants,
        })
    }

    /// Such as "25 steps of 12 s, wrf4".
    pub fn describe(&self, steps: u32) -> String {
        let (plural, conserving) = (if steps == 1 { "" } else { "s" }, if self.conserve { ", conserving" } else { "" });
        format!("{steps} step{plural} of {} s, {}{conserving}", self.delt as f32, self.edition)
    }

    pub fn write(mut self, file: &mut FileMut) -> netcdf::Result<()> {
        file.add_attribute("format_version", FORMAT_VERSION)?;
        file.add_attribute("wsm5_version", wsm5::VERSION)?;
        file.add_attribute("delt", self.delt)?;
        file.add_attribute("edition", self.edition.name())?;
        file.add_attribute("conserve", i32::from(self.conserve))?;
        for (name, constant) in named(&mut self.constants) {
            file.add_attribute(&format!("constant_{name}"), *constant)?;
        }
        Ok(())
    }
}

fn time_step(file: &Dataset) -> Result<f64> {
    // A WRF file that is not a forecast's may have DT = 0.
    let step = match file.number("delt")? {
        None => file.number("DT")?.filter(|&step| step != 0.0),
        delt => delt,
    };
    match step {
        Some(step) if crate::flags::TIME_STEPS.contains(&step) => Ok(step),
        Some(step) => {
            Err(file.refusal(format!("its time step of {step} s is not between 0 and a day; give one with --dt")))
        }
        None => Err(file.refusal("has no time step in the attribute DT or delt; give one with --dt")),
    }
}

fn named(constants: &mut Constants) -> [(&'static str, &mut f64); 18] {
    macro_rules! list {
        ($($field:ident)+) => { [$((stringify!($field), &mut constants.$field)),+] };
    }
    list!(cpd cpv rv ep2 cliq cice t0c psat xlv0 xls xlf0 qmin den0 denr dens
        re_cloud_background re_ice_background re_snow_background)
}
