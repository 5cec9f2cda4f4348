//! Which of a file's variables give a step's inputs, and how.

use std::collections::BTreeMap;

use ndarray::{Array3, Axis, Zip};
use wsm5::{Error, Field, Fields, Float, Role, Scheme};

use super::settings::{own_scheme, title};
use super::wrf::{self, Wrf};
use super::{Findings, Flaw, Header, NEWEST_FORMAT, Needed, Note, Placing, Storage, refuse};

/// What a case file must have, and a WRF file must give. Any other input is 0 if it is missing.
const REQUIRED: [Field; 6] = [Field::Th, Field::Pii, Field::Q, Field::Den, Field::P, Field::Delz];

/// A pressure that is this many times more or less than the Exner function's is not the same air's.
const GROSS_FACTOR: f64 = 2.0;

/// The decoded values of each [needed](Conversion::needed) variable, by its name, in some whole columns at one time.
/// They are on `(j, k, i)`, with NaN for those that are missing.
pub type Block = BTreeMap<String, Array3<f64>>;

/// The way from a file's variables to the inputs of a step.
#[derive(Clone, Debug)]
pub struct Conversion {
    /// The scheme whose fields it gives.
    pub scheme: Scheme,
    /// What was assumed.
    pub notes: Vec<Note>,
    /// The fields that the file holds as they are.
    fields: BTreeMap<Field, Needed>,
    /// The variables of a WRF file from which the others follow.
    wrf: Option<Wrf>,
    /// The species that the scheme lacks.
    ignored: Vec<Needed>,
    position: Option<[Needed; 2]>,
    /// Whether this project wrote the file.
    is_own: bool,
}

impl Conversion {
    /// Whether a file has more of a case file's variables than of WRF's.
    pub fn is_case(header: &Header) -> bool {
        missing_from_case(header).len() < wrf::missing(header).len()
    }

    /// Refuses a file of a format that is newer than this release.
    pub fn check_format(header: &Header) -> Result<(), Error> {
        match header.attributes.number("format_version")? {
            Some(version) if version > NEWEST_FORMAT.into() => {
                refuse!("has format version {version}, but this wsm5 reads only up to {NEWEST_FORMAT}")
            }
            _ => Ok(()),
        }
    }

    /// For a `scheme`, or else for the file's own.
    pub fn new(header: &Header, scheme: Option<Scheme>) -> Result<Self, Error> {
        Self::check_format(header)?;
        let is_case = Self::is_case(header);
        let (kind, missing) = if is_case { ("case", missing_from_case(header)) } else { ("WRF", wrf::missing(header)) };
        if !missing.is_empty() {
            refuse!("missing variables that a {kind} file needs: {}", missing.join(", "));
        }
        let mut conversion = Self {
            scheme: scheme.unwrap_or(own_scheme(header)),
            notes: Vec::new(),
            fields: BTreeMap::new(),
            wrf: (!is_case).then(|| Wrf::new(header)).transpose()?,
            ignored: Vec::new(),
            position: position(header)?,
            is_own: is_case && header.attributes.get("format_version").is_some(),
        };
        conversion.note_scheme(header, scheme.is_some());
        conversion.find_fields(header)?;
        conversion.check_levels().map(|()| conversion)
    }

    fn note_scheme(&mut self, header: &Header, is_chosen: bool) {
        let (own, running) = (own_scheme(header), title(self.scheme));
        let physics = wrf::Physics::of(header).filter(|_| self.is_wrf());
        if !is_chosen && own == Scheme::Wsm6 {
            let sign = if self.is_wrf() { "MP_PHYSICS = 6" } else { "qg" };
            self.notes
                .push(Note::plain(format!("has {sign}, so the scheme is {running}; --scheme wsm5 overrides that")));
        }
        match physics {
            Some(physics) if physics.scheme() != Some(self.scheme) => {
                self.notes.push(Note::plain(format!("was made with {physics}, not {running}")));
            }
            None if own == Scheme::Wsm6 && own != self.scheme => {
                self.notes.push(Note::plain(format!("is a case of {}, not {running}", title(own))));
            }
            _ => {}
        }
        self.notes.extend(self.wrf.iter().flat_map(Wrf::notes));
    }

    fn find_fields(&mut self, header: &Header) -> Result<(), Error> {
        if let Some(t) = header.variable(Field::T.name())?.filter(|_| !self.is_wrf() && has_temperature(header)) {
            self.fields.insert(Field::Th, Needed::field(t, Field::T)?);
            self.notes.push(Note::plain("has the temperature t, which is taken as th with pii = 1".to_owned()));
        }
        let mut zero = Vec::new();
        for field in Field::of(Scheme::Wsm6).filter(|field| field.is_read()) {
            let Some(name) = (if self.is_wrf() { field.wrf_name() } else { Some(field.name()) }) else { continue };
            let is_species = is_condensate(field);
            match (header.variable(name)?, field.is_in(self.scheme)) {
                (Some(variable), true) => drop(self.fields.insert(field, Needed::field(variable, field)?)),
                (Some(variable), false) if is_species => self.ignored.push(Needed::field(variable, field)?),
                (None, true) if is_species && !self.wrf.as_ref().is_some_and(|wrf| wrf.hides(field)) => zero.push(name),
                _ => {}
            }
        }
        for name in if self.is_wrf() { wrf::OTHER_SPECIES } else { &[] } {
            self.ignored.extend(header.variable(name)?.map(|variable| Needed::field(variable, Field::Qg)).transpose()?);
        }
        if !zero.is_empty() {
            self.notes.push(Note::plain(format!("took the missing {} as zero", zero.join(", "))));
        }
        Ok(())
    }

    /// Names the usual cause of a misfit between the layers and their faces.
    fn check_levels(&self) -> Result<(), Error> {
        let layers = self.levels();
        match self.needed().find(|needed| needed.placing == Placing::Faces && needed.levels() != layers + 1) {
            Some(faces) if faces.levels() != layers => refuse!(
                "mismatched shapes: {} has {} faces for {layers} levels, not {}; levels must be cut along both \
                 bottom_top and bottom_top_stag, as by ncks -d bottom_top,0,19 -d bottom_top_stag,0,20",
                faces.name(),
                faces.levels(),
                layers + 1
            ),
            _ => Ok(()),
        }
    }

    /// Whether the file is WRF's, and not a case file.
    pub fn is_wrf(&self) -> bool {
        self.wrf.is_some()
    }

    /// Whether this project wrote the file in double precision, so that it should be run in that.
    pub fn is_double(&self) -> bool {
        self.is_own && self.fields[&Field::Th].variable.storage == Storage::Double
    }

    /// The number of layers.
    pub fn levels(&self) -> usize {
        self.fields[&Field::Q].levels()
    }

    /// The variables that a [`Block`] must hold. The first is the potential temperature.
    pub fn needed(&self) -> impl Iterator<Item = &Needed> {
        self.wrf.iter().flat_map(Wrf::needed).chain(self.fields.values()).chain(&self.ignored)
    }

    /// The latitude and the longitude, if the file has both.
    pub fn position(&self) -> Option<&[Needed; 2]> {
        self.position.as_ref()
    }

    /// All that [`Fields::zeros`] has, for the columns of a block. What they show is added to `findings`.
    ///
    /// # Panics
    /// If the block lacks a needed variable, or one has another shape than its [`Placing`] says.
    pub fn convert<T: Float>(&self, mut block: Block, findings: &mut Findings) -> Result<Fields<T>, Flaw> {
        let mut take = |needed: &Needed| block.remove(needed.name()).expect("a block holds all that is needed");
        let mut inputs = Fields::default();
        for (&field, needed) in &self.fields {
            let values = take(needed);
            let values = if REQUIRED.contains(&field) { needed.complete(values) } else { needed.amount(values) };
            inputs.fields.insert(field, values?);
        }
        if let Some(wrf) = &self.wrf {
            wrf.derive(&mut inputs, &mut take, findings)?;
        }
        if inputs.get(Field::Pii).is_none() {
            inputs.insert(Field::Pii).fill(1.0);
        }
        check_pressure(&inputs)?;
        for needed in &self.ignored {
            let mass = mass(&inputs, &needed.in_our_units(take(needed)));
            *findings.ignored.entry(needed.name().to_owned()).or_default() += mass;
        }
        if !self.ignored.is_empty() {
            let condensate = inputs.fields.iter().filter(|(field, _)| is_condensate(**field));
            findings.condensate += condensate.map(|(_, ratio)| mass(&inputs, ratio)).sum::<f64>();
        }

        let mut fields = inputs.map(|values| values.as_standard_layout().mapv(T::from_f64));
        for field in Field::of(self.scheme).filter(|field| field.role() != Role::Diagnostic) {
            fields.insert(field);
        }
        Ok(fields)
    }

    /// What the user should know of `findings`.
    pub fn notes_on(&self, findings: &Findings) -> Vec<Note> {
        let mut notes: Vec<_> = self.wrf.iter().flat_map(|wrf| wrf.notes_on(findings)).collect();
        let condensate = findings.condensate + findings.ignored.values().sum::<f64>();
        for (name, &mass) in &findings.ignored {
            let (scheme, share) = (title(self.scheme), if mass > 0.0 { 100.0 * mass / condensate } else { 0.0 });
            let share = if share < 0.1 && share > 0.0 { format!("{share:.1e}") } else { format!("{share:.1}") };
            let text = format!("ignored {name}, which {scheme} lacks: {share} % of the mass of the condensate");
            notes.push(Note::plain(text));
        }
        notes
    }
}

fn is_condensate(field: Field) -> bool {
    field.role() == Role::State && !REQUIRED.contains(&field)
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

fn position(header: &Header) -> Result<Option<[Needed; 2]>, Error> {
    let find = |names, units| header.first_of(names)?.map(|found| Needed::new(found, Placing::Map, units)).transpose();
    let lat = find(&["XLAT", "lat", "latitude"], "degrees_north")?;
    Ok(lat.zip(find(&["XLONG", "lon", "longitude"], "degrees_east")?).map(<[_; 2]>::from))
}

/// The mass of the positive values of a mixing ratio, in kg m⁻² summed over the columns.
fn mass(inputs: &Fields<f64>, ratio: &Array3<f64>) -> f64 {
    let cells = Zip::from(&inputs[Field::Den]).and(&inputs[Field::Delz]).and(ratio);
    cells.fold(0.0, |sum, den, delz, ratio| sum + den * delz * ratio.max(0.0))
}

/// Refuses a column that is upside down, or whose pressure is in other units than it says. A fault of a single
/// cell is left for the step to name.
fn check_pressure(inputs: &Fields<f64>) -> Result<(), Flaw> {
    let (p, pii) = (&inputs[Field::P], &inputs[Field::Pii]);
    let (rows, levels, width) = p.dim();
    let expected = |pii: f64| wrf::BASE_PRESSURE * pii * pii * pii * pii.sqrt();
    let contradicts = |p: f64, pii| p > 0.0 && (p * GROSS_FACTOR < expected(pii) || p > expected(pii) * GROSS_FACTOR);
    for (j, i) in ndarray::indices((rows, width)) {
        // Where pii is 1 throughout, th is the temperature.
        if (0..levels).all(|k| contradicts(p[[j, k, i]], pii[[j, k, i]])) && (0..levels).any(|k| pii[[j, k, i]] != 1.0)
        {
            let (p, pii) = (p[[j, 0, i]], pii[[j, 0, i]]);
            let cause = format!(
                "p contradicts pii, as it would in hPa: p = {p:.1}, but pii = {pii:.4} means {:.0} Pa",
                expected(pii)
            );
            return Err(Flaw { cause, at: Some((j, 0, i)) });
        }
    }
    let rises = |column: ndarray::ArrayView1<f64>| column.iter().is_sorted_by(|below, above| below < above);
    if levels > 1 && !p.is_empty() && p.lanes(Axis(1)).into_iter().all(rises) {
        let cause = "its levels are stored top down (pressure rises with k), but k = 0 must be at the ground";
        return Err(Flaw { cause: cause.to_owned(), at: None });
    }
    Ok(())
}
