//! Which of a file's variables give a step's inputs, and how.

use std::collections::BTreeMap;

use ndarray::Array3;
use wsm5::{Error, FORMAT_VERSION, Field, Fields, Float, Role, Scheme};

use super::species::Condensate;
use super::wrf::{self, Wrf};
use super::{Findings, Flaw, Header, InputVariable, Note, Staggering, Storage, Value, air, foreign, refuse};

/// What a case file must have, and a WRF file must give. Any other input is 0 if it is missing.
const REQUIRED: [Field; 6] = [Field::Th, Field::Pii, Field::Q, Field::Den, Field::P, Field::Delz];

/// The decoded values of each [needed](Conversion::needed) variable, by its name, in some whole columns at one time.
/// They are on `(j, k, i)`, with NaN for those that are missing.
pub type VariableValues = BTreeMap<String, Array3<f64>>;

/// The way from a file's variables to the inputs of a step.
#[derive(Clone, Debug)]
pub struct Conversion {
    /// The scheme whose fields it gives.
    pub scheme: Scheme,
    /// What was assumed.
    pub notes: Vec<Note>,
    /// The variables that are fields. Several species may add up to one.
    fields: Vec<(Field, InputVariable)>,
    /// The variables of a WRF file from which the other fields follow.
    wrf: Option<Wrf>,
    position: Option<[InputVariable; 2]>,
    /// Whether this project wrote the file.
    is_own: bool,
    /// What to call the fields of air that cannot be, if that is refused.
    air_names: Option<air::Names>,
}

impl Conversion {
    /// Whether a file has more of a case file's variables than of WRF's.
    pub fn is_case(header: &Header) -> bool {
        missing_from_case(header).len() < wrf::missing(header).len()
    }

    /// The scheme that a file is run with, unless the user chooses one.
    pub fn own_scheme(header: &Header) -> Result<Scheme, Error> {
        Ok(Condensate::of(header, !Self::is_case(header))?.own_scheme())
    }

    /// Refuses a file of a format that is newer than this release.
    pub fn check_format(header: &Header) -> Result<(), Error> {
        match format_version(header) {
            Some(version) if version > FORMAT_VERSION.into() => {
                refuse!("has format version {version}, but this wsm5 reads only up to {FORMAT_VERSION}")
            }
            _ => Ok(()),
        }
    }

    /// For a run with a `scheme`, or else with the file's own. It refuses a file that would give a wrong answer: one
    /// with air that cannot be, or from which some species were cut.
    pub fn new(header: &Header, scheme: Option<Scheme>) -> Result<Self, Error> {
        let conversion = Self::unchecked(header, scheme)?;
        if scheme.is_none() {
            Condensate::of(header, conversion.is_wrf())?.check_complete()?;
        }
        let temperature = if has_temperature(header) { Field::T } else { Field::Th }.name();
        let case_names = air::Names { temperature, pressure: Field::P.name(), thickness: Field::Delz.name() };
        Ok(Self { air_names: Some(if conversion.is_wrf() { wrf::AIR_NAMES } else { case_names }), ..conversion })
    }

    /// The same without those two checks, for a file that is only drawn, compared or used to test a processor.
    pub fn unchecked(header: &Header, scheme: Option<Scheme>) -> Result<Self, Error> {
        let is_case = Self::is_case(header);
        let (kind, missing) = if is_case { ("case", missing_from_case(header)) } else { ("WRF", wrf::missing(header)) };
        if let Some(cause) = foreign::by_header(header).filter(|_| !missing.is_empty()) {
            refuse!("{cause}");
        }
        Self::check_format(header)?;
        if !missing.is_empty() {
            refuse!("missing variables that a {kind} file needs: {}", missing.join(", "));
        }

        let condensate = Condensate::of(header, !is_case)?;
        let (is_chosen, scheme, mut notes) = (scheme.is_some(), scheme.unwrap_or(condensate.own_scheme()), Vec::new());
        let mut fields = other_fields(header, is_case, scheme, &mut notes)?;
        fields.extend(condensate.variables(scheme, is_chosen, &mut notes)?);
        if fields.iter().any(|(_, variable)| variable.is_mass_fraction()) {
            notes.push(Note::plain("converted the specific humidity to a mixing ratio".to_owned()));
        }
        let wrf = (!is_case).then(|| Wrf::new(header, condensate.frozen())).transpose()?;
        notes.extend(wrf.iter().flat_map(Wrf::notes));
        let (position, is_own) = (position(header)?, is_case && format_version(header).is_some());
        Ok(Self { scheme, notes, fields, wrf, position, is_own, air_names: None })
    }

    /// Whether the file is WRF's, and not a case file.
    pub fn is_wrf(&self) -> bool {
        self.wrf.is_some()
    }

    /// Whether this project wrote the file in double precision, so that it should be run in that.
    pub fn is_double(&self) -> bool {
        self.is_own && self.fields[0].1.variable.storage == Storage::Double
    }

    /// The number of layers.
    pub fn levels(&self) -> usize {
        self.fields.iter().find(|(field, _)| *field == Field::Q).map_or(0, |(_, vapour)| vapour.levels())
    }

    /// The variables whose values [`Conversion::convert`] takes. The first is the potential temperature.
    pub fn needed(&self) -> impl Iterator<Item = &InputVariable> {
        self.wrf.iter().flat_map(Wrf::needed).chain(self.fields.iter().map(|(_, variable)| variable))
    }

    /// The latitude and the longitude, if the file has both.
    pub fn position(&self) -> Option<&[InputVariable; 2]> {
        self.position.as_ref()
    }

    /// All that [`Fields::zeros`] has, for some whole columns. What they show is added to `findings`.
    ///
    /// # Panics
    /// If `values` lacks a needed variable, or one has another shape than its [`Staggering`] says.
    #[inline(never)] // So that other crates reuse this code, and do not compile it again.
    pub fn convert<T: Float>(&self, values: VariableValues, findings: &mut Findings) -> Result<Fields<T>, Flaw> {
        let mut fields = self.inputs(values, findings)?.map(|values| values.as_standard_layout().mapv(T::from_f64));
        for field in Field::of(self.scheme).filter(|field| field.role() != Role::Diagnostic) {
            fields.insert(field);
        }
        Ok(fields)
    }

    /// The fields that the file gives, in double precision.
    fn inputs(&self, mut values: VariableValues, findings: &mut Findings) -> Result<Fields<f64>, Flaw> {
        let mut take = |variable: &InputVariable| values.remove(variable.name()).expect("all that is needed is given");
        let mut read = Vec::new();
        for (field, variable) in &self.fields {
            let values = take(variable);
            let values = if REQUIRED.contains(field) { variable.complete(values) } else { variable.amount(values) };
            read.push((*field, variable.is_mass_fraction(), values?));
        }

        // A mass fraction is per kilogram of all the air, and a mixing ratio per kilogram of its dry part.
        let fractions = read.iter().filter(|(_, is_fraction, _)| *is_fraction).map(|(.., values)| values.clone());
        let dry_share = fractions.reduce(|sum, fraction| sum + fraction).map(|water| 1.0 - water);
        let mut inputs = Fields::default();
        for (field, is_fraction, mut values) in read {
            if let Some(dry_share) = dry_share.as_ref().filter(|_| is_fraction) {
                values /= dry_share;
            }
            inputs.fields.entry(field).and_modify(|sum| *sum += &values).or_insert(values);
        }

        if let Some(wrf) = &self.wrf {
            wrf.derive(&mut inputs, &mut take, findings)?;
        }
        if inputs.get(Field::Pii).is_none() {
            inputs.insert(Field::Pii).fill(1.0);
        }
        air::check_order(&inputs)?;
        self.air_names.map_or(Ok(()), |names| air::check_laws(&inputs, names)).map(|()| inputs)
    }

    /// What the user should know of `findings`.
    pub fn notes_on(&self, findings: &Findings) -> Vec<Note> {
        self.wrf.iter().flat_map(|wrf| wrf.notes_on(findings)).collect()
    }
}

/// The version of a case file. Other conventions use the same attribute for a name, which is not ours.
fn format_version(header: &Header) -> Option<f64> {
    header.attributes.get("format_version").and_then(Value::number)
}

/// The variables that are fields but not condensates.
fn other_fields(
    header: &Header,
    is_case: bool,
    scheme: Scheme,
    notes: &mut Vec<Note>,
) -> Result<Vec<(Field, InputVariable)>, Error> {
    let mut fields = Vec::new();
    if let Some(t) = header.variable(Field::T.name())?.filter(|_| is_case && has_temperature(header)) {
        fields.push((Field::Th, InputVariable::field(t, Field::T)?));
        notes.push(Note::plain("has the temperature t, which is taken as th with pii = 1".to_owned()));
    }
    for field in Field::of(scheme).filter(|field| REQUIRED.contains(field) || field.role() == Role::Total) {
        let Some(name) = (if is_case { Some(field.name()) } else { field.wrf_name() }) else { continue };
        if let Some(variable) = header.variable(name)? {
            fields.push((field, InputVariable::field(variable, field)?));
        }
    }
    Ok(fields)
}

/// Whether a case file has the temperature in place of θ and Π, as a capture from a host that passes it does.
fn has_temperature(header: &Header) -> bool {
    let has = |field: Field| header.has(field.name());
    has(Field::T) && has(Field::Q) && !has(Field::Th) && !has(Field::Pii)
}

fn missing_from_case(header: &Header) -> Vec<&'static str> {
    let is_replaced = |field| matches!(field, Field::Th | Field::Pii) && has_temperature(header);
    REQUIRED
        .into_iter()
        .filter(|&field| !is_replaced(field))
        .map(Field::name)
        .filter(|name| !header.has(name))
        .collect()
}

fn position(header: &Header) -> Result<Option<[InputVariable; 2]>, Error> {
    let find = |names, units| {
        header.first_of(names)?.map(|found| InputVariable::new(found, Staggering::Map, units)).transpose()
    };
    let lat = find(&["XLAT", "lat", "latitude"], "degrees_north")?;
    Ok(lat.zip(find(&["XLONG", "lon", "longitude"], "degrees_east")?).map(<[_; 2]>::from))
}
