//! The reference cases in the project's `data/`, for its tests.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use ndarray::{Array2, Array3, Axis};
use wsm5_physics::{Edition, Field, Parameters, Role, Scheme};

use crate::pass_rule::{
    Comparison, DIAGNOSTICS, Named, ONE_MINOR_STEP, PRODUCTION, Part, TIGHT, answers, diagnostic_passes,
};

/// The names of a scheme's cases.
pub fn names(scheme: Scheme) -> &'static [&'static str] {
    match scheme {
        Scheme::Wsm5 => &["storm", "winter", "sweep", "harsh", "wild", "mixed", "long", "thin2", "thin3", "tall"],
        Scheme::Wsm6 => &["storm6", "sweep6", "harsh6", "wild6", "mixed6", "long6", "thin6", "tall6"],
    }
}

/// Each case with each of the answers that WRF has given to it.
fn all_answers() -> impl Iterator<Item = (&'static str, &'static str)> {
    let (wsm5, wsm6) = (names(Scheme::Wsm5), names(Scheme::Wsm6));
    let (tuned, hail): (&[_], &[_]) = (&["sweep", "harsh", "mixed"], &["harsh6", "mixed6"]);
    let groups = [(wsm5, "wrf4"), (wsm5, "wrf3.0"), (tuned, "tuned"), (wsm6, "wsm6"), (hail, "hail")];
    groups.into_iter().flat_map(|(names, answer)| names.iter().map(move |&name| (name, answer)))
}

struct File {
    fields: Named<Field>,
    steady: Option<Array2<bool>>,
    delt: Option<f64>,
    parameters: String,
}

impl File {
    fn read(path: &Path) -> netcdf::Result<Self> {
        let file = netcdf::open(path)?;
        let values = |name| file.variable(name).map(|variable| variable.get::<f64, _>(..).expect("it is readable"));
        let fields = Field::ALL.iter().filter_map(|&field| {
            let values = values(field.name())?;
            let values = if field.is_volume() { values } else { values.insert_axis(Axis(1)) };
            Some((field, values.into_dimensionality().ok()?))
        });
        let attribute = |name| file.attribute(name).map(|attribute| attribute.value()).transpose();
        Ok(Self {
            fields: fields.collect(),
            steady: values("steady").and_then(|flags| flags.mapv(|flag| flag != 0.0).into_dimensionality().ok()),
            delt: attribute("delt")?.map(TryInto::try_into).transpose()?,
            parameters: attribute("parameters")?.map(TryInto::try_into).transpose()?.unwrap_or_default(),
        })
    }

    /// All files are read at once, since HDF5 prints its harmless errors on any thread but its first.
    fn named(name: &str) -> &'static Self {
        static FILES: LazyLock<HashMap<String, File>> = LazyLock::new(|| {
            let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../data").read_dir().expect("data/ exists");
            let file = |path: &Path| {
                let name = path.file_name()?.to_str()?.strip_suffix(".nc")?;
                Some((name.to_owned(), File::read(path).expect("the files of data/ are sound")))
            };
            entries.flatten().filter_map(|entry| file(&entry.path())).collect()
        });
        &FILES[name]
    }
}

/// A case's input, with zeros for the precipitation of the step, and its time step.
pub fn input(name: &str) -> (Named<Field>, f64) {
    let File { fields, delt, .. } = File::named(name);
    let landed = Field::of(scheme(fields)).filter(|field| field.role() == Role::Landed);
    let zeros = landed.map(|field| (field, Array3::zeros(fields[&Field::Rain].dim())));
    (zeros.chain(fields.clone()).collect(), delt.expect("a case has a time step"))
}

fn scheme(fields: &Named<Field>) -> Scheme {
    if fields.contains_key(&Field::Qg) { Scheme::Wsm6 } else { Scheme::Wsm5 }
}

/// WRF's answer to a case, and the physics that should give it.
pub struct Answer {
    /// The case's input, overwritten by all that WRF's step wrote.
    pub fields: Named<Field>,
    pub steady: Array2<bool>,
    pub scheme: Scheme,
    pub edition: Edition,
    pub parameters: Parameters,
}

impl Answer {
    /// From `data/NAME.ANSWER.nc`.
    pub fn read(name: &str, answer: &str) -> Self {
        let (file, (mut fields, _)) = (File::named(&format!("{name}.{answer}")), input(name));
        fields.extend(file.fields.clone());
        let parameters = if answer == "hail" { "hail_opt=1" } else { &file.parameters };
        Self {
            scheme: scheme(&fields),
            edition: answer.parse().unwrap_or_default(),
            parameters: parameters.parse().expect("the parameters are valid"),
            steady: file.steady.clone().expect("an answer marks its steady columns"),
            fields,
        }
    }
}

/// Checks an implementation against every answer of WRF's. `step` takes the fields through a call of so many seconds,
/// with the physics of the [`Answer`] and in the precision `T`.
///
/// # Panics
/// If any case fails the pass rule.
pub fn assert_gives_wrfs_answers<T>(step: impl Fn(&Answer, Named<Field>, f64) -> Named<Field>) {
    for (name, answer) in all_answers() {
        let ((mut before, delt), wrf) = (input(name), Answer::read(name, answer));
        let production: Vec<_> = PRODUCTION.into_iter().filter(|field| wrf.fields.contains_key(field)).collect();
        before.extend(unwritten(&production, &wrf));
        let got = &step(&wrf, before.clone(), delt);

        let judged = answers(wrf.scheme).chain(production);
        let is_tight = size_of::<T>() == 8 && delt < ONE_MINOR_STEP;
        let mut rule = if is_tight { Comparison::strict(judged, TIGHT) } else { Comparison::new(judged) };
        let (expected, steady) = (&wrf.fields, &wrf.steady);
        rule.add(&Part { before: &before, got, expected, rates: None, delt, steady, corner: [0, 0] });
        assert!(rule.passes(), "{name} {answer}: {rule:#?}");

        // A step of 0 s gives the diagnostics of WRF's own end state.
        if !["wrf3.0", "tuned"].contains(&answer) {
            let got = step(&wrf, expected.clone().into_iter().chain(unwritten(&DIAGNOSTICS, &wrf)).collect(), 0.0);
            for field in DIAGNOSTICS {
                let passes = diagnostic_passes::<T>(field, &got[&field], &expected[&field]);
                assert!(passes, "{name} {answer}: {}", field.name());
            }
        }
    }
}

/// Arrays for optional outputs, which fail unless a step writes them.
fn unwritten(fields: &[Field], like: &Answer) -> Named<Field> {
    fields.iter().map(|&field| (field, Array3::from_elem(like.fields[&field].dim(), f64::NAN))).collect()
}
