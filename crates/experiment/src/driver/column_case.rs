//! A sounding's column or one of KiD's, in the form of a case file, so that it is run as any other input is.

use std::collections::BTreeMap;

use ndarray::{Array4, Axis};
use wsm5::{Error, Field, Fields, Scheme};

use super::arrays::InputArrays;
use super::description::Description;
use super::failure::Failure;
use super::request::Precision;
use super::small_variables::{SmallValues, SmallVariables};
use super::window::Window;
use crate::input::{Attributes, Conversion, FileVariable, Header, InputVariable, Note, Settings, Storage, Value};
use crate::maps::map_of;
use crate::profiles::Profiles;
use crate::updraft::Updraft;
use crate::variables::{Labels, Variable, attributes_of};
use crate::{Sounding, kid};

/// A case of one column, in memory.
#[derive(Clone, Debug, Default)]
pub struct ColumnCase {
    /// Its variables, and the attributes that hold its defaults.
    pub header: Header,
    /// The values of each variable, on `(forcing_time, 1, k, 1)`.
    pub values: BTreeMap<String, Array4<f64>>,
    /// What was assumed in making it.
    pub notes: Vec<Note>,
}

impl ColumnCase {
    /// One of KiD's cases, with the species of `scheme`.
    pub fn kid(case: kid::Case, scheme: Scheme) -> Self {
        let settings = Settings { scheme, ..case.settings() };
        let mut column = Self::new(&case.column(scheme), attributes(&settings, case.duration(), Precision::F32));
        let updraft: Updraft<f64> = case.updraft();
        let times = Array4::from_shape_fn((updraft.times().len(), 1, 1, 1), |(n, ..)| updraft.times()[n]);
        column.add("w", &["forcing_time", "k"], attributes_of("w"), updraft.values().values.clone());
        column.add("forcing_time", &["forcing_time"], attributes_of("forcing_time"), times);
        column
    }

    /// A sounding's column of equal layers, with the species of `scheme`.
    pub fn sounding(
        sounding: &Sounding,
        scheme: Scheme,
        levels: Option<usize>,
        top: Option<f64>,
    ) -> Result<Self, Error> {
        let column = sounding.column(scheme, levels.unwrap_or(Sounding::LEVELS), top)?;
        Ok(Self { notes: sounding.notes(top), ..Self::new(&column, Self::sounding_attributes(scheme)) })
    }

    /// The attributes that hold the defaults of a sounding.
    ///
    /// Its top is seldom far above the cloud, so sedimentation conserves water. It is run in `f64`, because in `f32` a
    /// slow updraft changes θ by less in a step than rounding does.
    pub fn sounding_attributes(scheme: Scheme) -> Attributes {
        let settings = Settings { scheme, conserve: true, ..Settings::new(Sounding::STEP) };
        attributes(&settings, Sounding::DURATION, Precision::F64)
    }

    fn new(column: &Fields<f64>, attributes: Attributes) -> Self {
        let mut case = Self { header: Header { variables: Vec::new(), attributes }, ..Self::default() };
        for field in Field::of(column.scheme()).filter(|field| field.is_volume() && field.is_read()) {
            let values = column[field].clone().insert_axis(Axis(0));
            case.add(field.name(), &["k"], Variable::of_field(field).attributes, values);
        }
        case
    }

    fn add(&mut self, name: &str, dimensions: &[&str], labels: Labels, values: Array4<f64>) {
        let length = |dimension| values.len_of(Axis(if dimension == "k" { 2 } else { 0 }));
        self.header.variables.push(FileVariable {
            name: name.to_owned(),
            dimensions: dimensions.iter().map(|&dimension| (dimension.to_owned(), length(dimension))).collect(),
            storage: Storage::Double,
            attributes: Attributes(map_of(labels.into_iter().map(|(name, text)| (name.into(), Value::Text(text))))),
        });
        self.values.insert(name.to_owned(), values);
    }

    /// What a job needs to know of it, if it is to be run with `scheme`.
    pub fn description(&self, scheme: Option<Scheme>) -> Result<Description, Error> {
        let small = self.values.iter().filter(|(name, values)| SmallVariables::include(name, values.len()));
        let small = small.map(|(name, values)| (name.clone(), SmallValues::Numbers(values.flatten().to_vec())));
        let mut conversion = Conversion::new(&self.header, scheme)?;
        conversion.notes.extend(self.notes.iter().cloned());
        Ok(Description { header: self.header.clone(), small: SmallVariables(map_of(small)), conversion })
    }
}

impl InputArrays for ColumnCase {
    fn read(&self, variable: &InputVariable, _: &Window) -> Result<Profiles<f64>, Failure> {
        Ok(self.values[variable.name()].clone().into())
    }
}

fn attributes(settings: &Settings, duration: f64, precision: Precision) -> Attributes {
    let defaults = [("duration", Value::Number(duration)), ("precision", Value::Text(precision.to_string()))];
    Attributes(map_of(settings.attributes().into_iter().chain(defaults.map(|(name, value)| (name.to_owned(), value)))))
}
