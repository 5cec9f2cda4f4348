//! One call's arrays and settings, as both processors get them, and the checks on it as a whole.

use wsm5_physics::diagnostics::NO_ECHO;
use wsm5_physics::layout::{MAX_COLUMNS, MAX_LEVELS, RawArrays};
use wsm5_physics::number::Real;
use wsm5_physics::{Coefficients, Constants, Field, Setup, minor_steps};

use crate::error::Error;

/// The longest step, s.
const DAY: f64 = 86_400.0;

/// One step of one tile.
#[derive(Clone, Copy)]
pub struct Call<'a, T> {
    /// A caller's temperature stands in the place of θ, and there is then no Π.
    pub tile: RawArrays<T>,
    pub setup: &'a Setup,
    pub constants: &'a Constants,
    /// s.
    pub dt: f64,
}

// SAFETY: the pointers are only followed by `unsafe` code, in which threads own disjoint columns.
unsafe impl<T> Sync for Call<'_, T> {}

impl<'a, T> Call<'a, T> {
    /// Checks a call before anything is touched. A tile with no cells gives none.
    pub fn new(
        mut tile: RawArrays<T>,
        setup: &'a Setup,
        constants: &'a Constants,
        dt: f64,
    ) -> Result<Option<Self>, Error> {
        let RawArrays { rows, levels, width, .. } = tile;
        require((0.0..=DAY).contains(&dt), || format!("delt = {dt:?} is not between 0 and {DAY} s"))?;
        check_constants(constants)?;
        if rows == 0 || levels == 0 || width == 0 {
            return Ok(None);
        }
        require(levels <= MAX_LEVELS, || format!("{levels} levels are more than the limit of {MAX_LEVELS}"))?;
        require(levels > 1 || setup.edition.falls_upwind(), || "wrf4's fall needs at least 2 levels".into())?;
        require(rows.checked_mul(width).is_some_and(|columns| columns <= MAX_COLUMNS), || {
            format!("{width} by {rows} columns are more than the limit of {MAX_COLUMNS}")
        })?;
        check_fields(&tile, setup)?;
        if tile.has(Field::T) {
            (tile[Field::Th], tile[Field::T]) = (tile[Field::T], tile[Field::Th]);
        }
        Ok(Some(Self { tile, setup, constants, dt }))
    }

    /// The same call on a part of its tile, or on a copy.
    pub fn on<U>(&self, tile: RawArrays<U>) -> Call<'a, U> {
        Call { tile, setup: self.setup, constants: self.constants, dt: self.dt }
    }

    /// The optional volumes that the caller asked for, each with its value in clear air. The terms come first.
    pub fn outputs_of_clear_air(&self) -> impl Iterator<Item = (*mut T, f64)> {
        let tile = &self.tile;
        let diagnostics = self.diagnostics_of_clear_air().map(|(field, value)| (tile[field], value));
        tile.terms().map(|term| (tile.term(term), 0.0)).chain(diagnostics)
    }

    /// The same for the radii and the reflectivity alone.
    pub fn diagnostics_of_clear_air(&self) -> impl Iterator<Item = (Field, f64)> {
        let host = self.constants;
        let backgrounds = [host.re_cloud_background, host.re_ice_background, host.re_snow_background];
        let diagnostics = Field::RADII.into_iter().zip(backgrounds).chain([(Field::Refl10cm, NO_ECHO)]);
        diagnostics.filter(|&(field, _)| self.tile.has(field))
    }

    pub fn minor_steps(&self) -> u32 {
        minor_steps(self.dt)
    }

    #[inline(always)]
    pub fn coefficients<R: Real>(&self) -> Coefficients<R> {
        Coefficients::new(self.setup, self.constants, self.dt)
    }
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Argument(complaint())) }
}

/// Checks that a tile has the fields that the scheme needs, and no others.
fn check_fields<T>(tile: &RawArrays<T>, setup: &Setup) -> Result<(), Error> {
    for &field in Field::ALL {
        let (name, scheme) = (field.name(), setup.scheme);
        if tile.has(Field::T) && matches!(field, Field::Th | Field::Pii) {
            require(!tile.has(field), || format!("both t and {name} are given: pass either t, or th and pii"))?;
        } else if field.is_in(scheme) {
            require(tile.has(field) || field.is_optional(), || {
                format!("{name} is null or missing, but {scheme} needs it")
            })?;
        } else {
            require(!tile.has(field), || {
                format!("{name} is given, but the handle's scheme is {scheme}, which lacks it")
            })?;
        }
    }
    require(tile.given(&Field::RADII).count().is_multiple_of(Field::RADII.len()), || {
        "give all of re_cloud, re_ice and re_snow, or none".into()
    })
}

/// Keeps the host's constants in the ranges in which the scheme's arithmetic stays finite.
fn check_constants(host: &Constants) -> Result<(), Error> {
    for ((name, value), (low, high)) in host.named().zip(Constants::ranges()) {
        require((low..=high).contains(&value), || {
            format!("the constant {name} = {value:?} is outside {low:.3e} to {high:.3e}")
        })?;
    }
    require(host.cpv <= host.cice && host.cice <= host.cliq && host.xlv0 <= host.xls, || {
        "the constants must have cpv <= cice <= cliq and xlv0 <= xls".into()
    })
}
