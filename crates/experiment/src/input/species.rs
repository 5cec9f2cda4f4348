//! Which scheme a file is run with, and where each of its species goes, so that no condensate is dropped.

use wsm5::{Error, Field, Scheme};

use super::microphysics::{FURTHER_SPECIES, Frozen, Microphysics};
use super::{Header, InputVariable, Note, refuse};

/// The condensates, with their names in a sentence.
pub const CONDENSATES: [(Field, &str); 5] = [
    (Field::Qc, "cloud water"),
    (Field::Qi, "cloud ice"),
    (Field::Qr, "rain"),
    (Field::Qs, "snow"),
    (Field::Qg, "graupel"),
];

/// A scheme's name in a sentence.
pub fn title(scheme: Scheme) -> String {
    scheme.name().to_uppercase()
}

/// A file's variables of condensate.
pub struct Condensate<'h> {
    header: &'h Header,
    /// What made the file, if it is WRF's and says so.
    microphysics: Option<Microphysics>,
    /// The names that such a file has for our species, and then for any others, with the species that each is nearest to.
    names: Vec<(&'static str, Field)>,
}

impl<'h> Condensate<'h> {
    pub fn of(header: &'h Header, is_wrf: bool) -> Result<Self, Error> {
        let name = |field: Field| field.wrf_name().filter(|_| is_wrf).unwrap_or(field.name());
        let further = FURTHER_SPECIES.into_iter().filter(|_| is_wrf);
        let names = CONDENSATES.into_iter().map(|(field, _)| (name(field), field)).chain(further).collect();
        Ok(Self { header, microphysics: if is_wrf { Microphysics::of(header)? } else { None }, names })
    }

    fn present(&self) -> impl Iterator<Item = (&'static str, Field)> {
        self.names.iter().copied().filter(|(name, _)| self.header.has(name))
    }

    /// What shows that the file needs WSM6, if anything does.
    fn sign_of_wsm6(&self) -> Option<&'static str> {
        let is_wsm6 = self.microphysics.and_then(Microphysics::scheme) == Some(Scheme::Wsm6);
        let graupel = self.present().find(|&(_, field)| field == Field::Qg);
        is_wsm6.then_some("MP_PHYSICS = 6").or(graupel.map(|(name, _)| name))
    }

    /// The scheme that the file is run with, unless the user chooses one.
    pub fn own_scheme(&self) -> Scheme {
        if self.sign_of_wsm6().is_some() { Scheme::Wsm6 } else { Scheme::Wsm5 }
    }

    /// How the file stores frozen water.
    pub fn frozen(&self) -> Frozen {
        self.microphysics.map_or(Frozen::Apart, |microphysics| microphysics.frozen)
    }

    /// Refuses a file from which some species were cut, since a run would silently lack their mass.
    pub fn check_complete(&self) -> Result<(), Error> {
        let Some(microphysics) = self.microphysics.filter(|_| self.present().next().is_some()) else { return Ok(()) };
        match microphysics.missing(self.header).join(", ") {
            missing if missing.is_empty() => Ok(()),
            missing => refuse!(
                "was made with {microphysics}, but is missing its {missing}; keep all the species when cutting a \
                 file, or give --scheme to take the missing ones as zero"
            ),
        }
    }

    /// Each variable with the species of `scheme` that it becomes or joins. What is assumed is added to `notes`.
    pub fn variables(
        &self,
        scheme: Scheme,
        is_chosen: bool,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<(Field, InputVariable)>, Error> {
        let (running, mut say) = (title(scheme), |text| notes.push(Note::plain(text)));
        if let Some(sign) = self.sign_of_wsm6().filter(|_| !is_chosen) {
            say(format!("has {sign}, so the scheme is {running}; --scheme wsm5 overrides that"));
        }
        if let Some(other) = self.microphysics.filter(|microphysics| microphysics.scheme() != Some(scheme)) {
            say(format!("was made with {other}, not {running}"));
        }

        let (own_names, mut variables) = (&self.names[..CONDENSATES.len()], Vec::new());
        for &(name, nearest) in &self.names {
            let Some(variable) = self.header.variable(name)? else { continue };
            // Most of the frozen mass of a cloud is precipitation. As cloud ice it would hardly fall, and melt at once.
            let is_all_frozen_mass = nearest == Field::Qi && self.frozen() == Frozen::AsIce;
            let field = if is_all_frozen_mass || !nearest.is_in(scheme) { Field::Qs } else { nearest };
            if !own_names.contains(&(name, field)) {
                let (_, species) = CONDENSATES.into_iter().find(|each| each.0 == field).expect("it is a condensate");
                let which = if is_all_frozen_mass { ", which is frozen water of all kinds," } else { "" };
                say(format!("added {name}{which} to the {species}"));
            }
            variables.push((field, InputVariable::field(variable, field)?));
        }

        let is_with_liquid = |field| self.frozen() == Frozen::WithLiquid && matches!(field, Field::Qi | Field::Qs);
        let is_given = |name, field| {
            self.header.has(name) || is_with_liquid(field) || variables.iter().any(|each| each.0 == field)
        };
        let zero = own_names.iter().filter(|&&(name, field)| field.is_in(scheme) && !is_given(name, field));
        let zero: Vec<_> = zero.map(|&(name, _)| name).collect();
        if !zero.is_empty() {
            say(format!("took the missing {} as zero", zero.join(", ")));
        }
        Ok(variables)
    }
}
