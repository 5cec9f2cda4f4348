//! The reference cases of both schemes, and what the Rust API makes of them.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::{fs, path::Path};

use wsm5::ndarray::{Array3, ArrayD, Axis};
use wsm5::{Constants, Edition, Field, Fields, Float, Options, Role, Scheme, Wsm5};

use crate::common::pass_rule::{
    Comparison, DIAGNOSTICS, ONE_MINOR_STEP, PRODUCTION, Part, TIGHT, answers, diagnostic_passes,
};
use crate::common::{CASES, UNWRITTEN, assert_same_array, cpu};

/// A scheme's cases.
pub fn names(scheme: Scheme) -> &'static [&'static str] {
    match scheme {
        Scheme::Wsm5 => &CASES,
        _ => &["storm6", "sweep6", "harsh6", "wild6", "mixed6", "long6", "thin6", "tall6"],
    }
}

/// A file's variables on `(j, k, i)`, and its time step.
type File = (HashMap<String, Array3<f64>>, f64);

/// All files are read at once, since HDF5 prints its harmless errors on any thread but its first.
fn open(name: &str) -> &'static File {
    static FILES: LazyLock<HashMap<String, File>> = LazyLock::new(|| {
        let read = |path: &Path| {
            let file = netcdf::open(path).unwrap();
            let dt = file.attribute("delt").map_or(0.0, |delt| delt.value().unwrap().try_into().unwrap());
            let volume = |array: ArrayD<f64>| if array.ndim() == 2 { array.insert_axis(Axis(1)) } else { array };
            let variables =
                file.variables().map(|v| (v.name(), volume(v.get(..).unwrap()).into_dimensionality().unwrap()));
            (path.file_stem().unwrap().to_str().unwrap().to_owned(), (variables.collect(), dt))
        };
        let paths = fs::read_dir("data").unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "nc")).map(|path| read(&path)).collect()
    });
    &FILES[name]
}

fn overlay(mut fields: Fields<f64>, file: &str) -> Fields<f64> {
    fields.fields.extend(open(file).0.iter().filter_map(|(name, array)| Some((Field::named(name)?, array.clone()))));
    fields
}

/// The inputs of a step.
#[derive(Clone)]
pub struct Case<T> {
    pub fields: Fields<T>,
    pub dt: f64,
    pub constants: Constants,
}

impl<T: Float> Case<T> {
    pub fn named(name: &str) -> Self {
        let (variables, dt) = open(name);
        let (rows, levels, width) = variables["q"].dim();
        let scheme = if variables.contains_key("qg") { Scheme::Wsm6 } else { Scheme::Wsm5 };
        let fields = overlay(Fields::zeros(scheme, rows, levels, width), name).cast();
        Self { fields, dt: *dt, constants: Constants::WRF }
    }

    /// The case that a scheme has under this name or under the name and a 6.
    pub fn of(scheme: Scheme, name: &str) -> Self {
        Self::named(&format!("{name}{}", if scheme == Scheme::Wsm6 { "6" } else { "" }))
    }

    pub fn tiled(self, rows: usize, width: usize) -> Self {
        Self { fields: self.fields.tiled(rows, width), ..self }
    }

    /// With temperature in place of θ and Π.
    pub fn with_temperature(mut self) -> Self {
        let [th, pii] = [Field::Th, Field::Pii].map(|field| self.fields.fields.remove(&field).unwrap());
        *self.fields.insert(Field::T) = combined(&th, &pii, |th, pii| th * pii);
        self
    }

    /// With room for the scheme's diagnostics, which hold [`UNWRITTEN`].
    pub fn with_diagnostics(mut self) -> Self {
        for field in Field::of(self.fields.scheme()).filter(|field| field.role() == Role::Diagnostic) {
            self.fields.insert(field).fill(T::from_f64(UNWRITTEN));
        }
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
        let (scheme, mut fields) = (Wsm5::new(options).unwrap(), self.fields.clone());
        for _ in 0..steps {
            let mut arrays = fields.arrays();
            arrays.constants = self.constants;
            let result = scheme.step_arrays(arrays, self.dt);
            assert!(matches!(result, Ok(_) | Err(wsm5::Error::BadColumns(_))), "{result:?}");
        }
        fields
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
    file: String,
}

impl Reference {
    /// `variant` is the middle of its file's name, such as `wrf4` or `hail`.
    pub fn new(case: &str, variant: &str) -> Self {
        Self { case: case.into(), file: format!("{case}.{variant}") }
    }

    fn fields(&self) -> Fields<f64> {
        overlay(Case::named(&self.case).fields, &self.file)
    }

    /// The pass rule, and in `f64` the tight rule where it applies.
    #[track_caller]
    pub fn assert_met_by<T: Float>(&self, got: &Fields<T>) {
        let (before, got) = (Case::named(&self.case), got.cast());
        let production =
            PRODUCTION.into_iter().filter(|&field| got.get(field).is_some_and(|x| x[[0, 0, 0]] != UNWRITTEN));
        let judged = answers(got.scheme()).chain(production);
        let is_tight = T::NAME == "f64" && before.dt < ONE_MINOR_STEP;
        let mut rule = if is_tight { Comparison::strict(judged, TIGHT) } else { Comparison::new(judged) };
        let steady = &open(&self.file).0["steady"].index_axis(Axis(1), 0).mapv(|flag| flag != 0.0);
        rule.add(&Part {
            before: &before.fields,
            got: &got,
            expected: &self.fields(),
            delt: before.dt,
            steady,
            corner: [0; 2],
        });
        assert!(rule.passes(), "{}: {rule:#?}", self.file);
    }

    /// WRF's end state with a step of 0 s, from which the diagnostics are judged.
    pub fn at_rest<T: Float>(&self) -> Case<T> {
        let mut fields = self.fields().cast();
        fields.fields.retain(|field, _| field.role() != Role::Diagnostic);
        Case { fields, dt: 0.0, constants: Constants::WRF }
    }

    #[track_caller]
    pub fn assert_diagnosed_by<T: Float>(&self, got: &Fields<T>) {
        let expected = self.fields();
        for field in DIAGNOSTICS {
            assert!(diagnostic_passes(field, &got[field], &expected[field]), "{}: {}", self.file, field.name());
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
