//! The reference cases of both schemes, and what the Rust API makes of them.

use std::fs;
use std::path::Path;

use wsm5::ndarray::Array3;
use wsm5::{Constants, Edition, Error, Fields, Float, Options, Role, Scheme, Wsm5};

use crate::common::pass_rule::{
    Comparison, DIAGNOSTICS, ONE_MINOR_STEP, PRODUCTION, Part, TIGHT, answers, diagnostic_passes,
};
use crate::common::{Expected, assert_same_array, attempt, case, case_for, cpu, expected, in_full, with_temperature};

/// The inputs of a step.
#[derive(Clone)]
pub struct Case<T> {
    pub fields: Fields<T>,
    pub dt: f64,
    pub constants: Constants,
}

impl<T: Float> Case<T> {
    fn new((fields, dt): (Fields<T>, f64)) -> Self {
        Self { fields, dt, constants: Constants::WRF }
    }

    pub fn named(name: &str) -> Self {
        Self::new(case(name))
    }

    /// The case of that kind for a scheme.
    pub fn of(scheme: Scheme, kind: &str) -> Self {
        Self::new(case_for(scheme, kind))
    }

    pub fn tiled(self, rows: usize, width: usize) -> Self {
        Self { fields: self.fields.tiled(rows, width), ..self }
    }

    /// With temperature in place of θ and Π.
    pub fn with_temperature(self) -> Self {
        Self { fields: with_temperature(self.fields), ..self }
    }

    /// With room for the scheme's diagnostics, which hold `UNWRITTEN`.
    pub fn with_diagnostics(mut self) -> Self {
        self.fields.fields = in_full(&self.fields).fields;
        self
    }

    /// With the constants as a host holds them in `T`.
    pub fn with_rounded_constants(mut self) -> Self {
        for (name, value) in self.constants.named() {
            *self.constants.get_mut(name).unwrap() = T::from_f64(value).into();
        }
        self
    }

    /// What the Rust API makes of it. Bad columns stay as they are.
    pub fn stepped(&self, mut options: Options, steps: usize) -> Fields<T> {
        options.scheme = self.fields.scheme();
        let scheme = Wsm5::new(options).unwrap();
        (0..steps).fold(self.fields.clone(), |fields, _| match attempt(&scheme, &fields, self.constants, self.dt) {
            (fields, None | Some(Error::BadColumns(_))) => fields,
            (_, Some(error)) => panic!("{error}"),
        })
    }

    /// The same for one step with the defaults.
    pub fn answer(&self) -> Fields<T> {
        self.stepped(cpu(Edition::Wrf4), 1)
    }

    /// As the programs read it: the shape, the time step, the first so many constants, and the fields in their order.
    pub fn bytes(&self, constants: usize) -> Vec<u8> {
        let (rows, levels, width) = self.fields.dim();
        let mut bytes = [width, levels, rows].map(|length| (length as i32).to_ne_bytes()).concat();
        let scalars = [self.dt].into_iter().chain(self.constants.named().take(constants).map(|(_, value)| value));
        let arrays = self.fields.fields.iter().filter(|(field, _)| field.role() != Role::Diagnostic);
        for value in scalars.chain(arrays.flat_map(|(_, array)| array).map(|&value| value.into())) {
            match T::NAME {
                "f32" => bytes.extend((value as f32).to_ne_bytes()),
                _ => bytes.extend(value.to_ne_bytes()),
            }
        }
        bytes
    }
}

/// Two arrays joined value by value, with one rounding.
pub fn combined<T: Float>(a: &Array3<T>, b: &Array3<T>, join: impl Fn(f64, f64) -> f64) -> Array3<T> {
    Array3::from_shape_fn(a.dim(), |at| T::from_f64(join(a[at].into(), b[at].into())))
}

/// WRF's answer to a case.
pub struct Reference {
    case: String,
    wrf: Expected,
}

impl Reference {
    /// `answer` is the middle of its file's name, such as `wrf4` or `hail`.
    pub fn new(case: &str, answer: &str) -> Self {
        Self { case: case.into(), wrf: expected(case, answer) }
    }

    /// The pass rule, and in `f64` the tight rule where it applies.
    #[track_caller]
    pub fn assert_met_by<T: Float>(&self, got: &Fields<T>) {
        let (before, got) = (Case::named(&self.case), got.cast());
        let production = PRODUCTION.into_iter().filter(|&field| got.get(field).is_some());
        let judged = answers(got.scheme()).chain(production);
        let is_tight = T::NAME == "f64" && before.dt < ONE_MINOR_STEP;
        let mut rule = if is_tight { Comparison::strict(judged, TIGHT) } else { Comparison::new(judged) };
        let Expected { fields: expected, steady, .. } = &self.wrf;
        rule.add(&Part {
            before: &before.fields.fields,
            got: &got.fields,
            expected: &expected.fields,
            rates: None,
            delt: before.dt,
            steady,
            corner: [0; 2],
        });
        assert!(rule.passes(), "{}: {rule:#?}", self.case);
    }

    /// WRF's end state with a step of 0 s, from which the diagnostics are judged.
    pub fn at_rest<T: Float>(&self) -> Case<T> {
        let mut fields = self.wrf.fields.cast();
        fields.fields.retain(|field, _| field.role() != Role::Diagnostic);
        Case::new((fields, 0.0))
    }

    #[track_caller]
    pub fn assert_diagnosed_by<T: Float>(&self, got: &Fields<T>) {
        for field in DIAGNOSTICS {
            assert!(
                diagnostic_passes::<T>(field, &got[field].mapv(Into::into), &self.wrf.fields[field]),
                "{}: {}",
                self.case,
                field.name()
            );
        }
    }
}

/// The values of a file that a program wrote.
pub fn values_in<T: Float>(path: &Path) -> impl Iterator<Item = T> + use<T> {
    let value = |bytes: &[u8]| match bytes.try_into() {
        Ok(single) => f32::from_ne_bytes(single).into(),
        Err(_) => f64::from_ne_bytes(bytes.try_into().unwrap()),
    };
    let bytes = fs::read(path).unwrap();
    bytes.chunks(size_of::<T>()).map(|bytes| T::from_f64(value(bytes))).collect::<Vec<_>>().into_iter()
}

/// Asserts that a file holds just these bits: the fields in their order, and then the rates.
#[track_caller]
pub fn assert_wrote<T: Float>(path: &Path, wanted: &Fields<T>) {
    let mut values = values_in::<T>(path);
    let fields = wanted.fields.iter().map(|(field, array)| (field.name(), array));
    for (name, array) in fields.chain(wanted.rates.iter().map(|(rate, array)| (rate.name(), array))) {
        let written = Array3::from_shape_simple_fn(array.dim(), || values.next().unwrap());
        assert_same_array(&written, array, &format!("{}: {name}", path.display()));
    }
    assert!(values.next().is_none());
}
