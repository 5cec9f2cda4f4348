//! The plain column: a whole step of the scheme, stage after stage and level by level. Read this file first.
//!
//! The CPU's vectors and the GPU take the same stages in orders that suit them, and skip what cannot change. Both are
//! tested against the bits of this one, which is also the `scalar` back end.

mod profiles;

pub use profiles::{LevelData, Profiles};

use crate::bounds::Inputs;
use crate::cell::{Cell, GridPoint, potential_temperature, temperature};
use crate::coefficients::Coefficients;
use crate::column::{Column, Environment, Profile, Term};
use crate::diagnostics::{Radar, radii};
use crate::field::{Field, Role};
use crate::number::{Level, Mask, Real};
use crate::recorder::RateRecorder;
use crate::sedimentation::{self, AirLayer, Interfaces, Layer, SubSteps, kilograms};
use crate::species::{Amounts, FallGroup, Species};
use crate::step::Physics;
use crate::surface::Surface;
use crate::water::Water::{self, Ice, Rain, Snow, Vapour};

/// One column of the host model's arrays. A field at the ground has only level 0.
pub trait HostColumn<R> {
    /// The number of levels, counted up from the ground.
    fn levels(&self) -> Level;

    /// Whether the host has an array for a field or a rate.
    fn has(&self, term: Term) -> bool;

    /// A field's value at level `k`, if the host has that array.
    fn read(&self, field: Field, k: Level) -> Option<R>;

    /// Changes a value at level `k`, if the host has that array.
    fn write(&mut self, term: Term, k: Level, value: R);
}

/// A column was left as it was, because an input is out of bounds or it needs too many upwind sub-steps.
#[derive(Debug)]
pub struct BadColumn;

/// Takes a column through one call of the scheme `S`. `scratch` needs room for its levels and the
/// [`GHOST_LEVELS`](crate::GHOST_LEVELS).
#[inline(always)]
pub fn step<R: Real, S: Physics>(
    host: &mut impl HostColumn<R>,
    scratch: &mut [LevelData<R>],
    c: &Coefficients<R>,
) -> Result<(), BadColumn> {
    let records_rates = Term::all().any(|term| host.has(term));
    let column = &mut Profiles::<R, S>::new(scratch, host.levels(), records_rates);
    let mut surface = read(host, column)?;

    for _ in 0..c.minor_steps {
        // 1. The fall speeds, from the state at the start of the minor step.
        let mut present = Amounts::all(false);
        for k in 0..column.levels() {
            let (cell, layer) = (Cell::read(column, k), AirLayer::read(column, k));
            let here = sedimentation::prepare_level(column, k, &cell, layer, c);
            each!(S::FALLING, |species| present[species] |= here[species]);
        }

        // 2. Sedimentation, and what reaches the ground.
        let upwind = S::edition(c.edition).falls_upwind();
        let landed = if upwind { fall_upwind(column, c)? } else { fall_semi_lagrangian(column, present, c) };
        surface.collect::<S>(landed, c);

        // 3. In each cell: melting and freezing, the processes that compete for its water, and condensation.
        for k in 0..column.levels() {
            step_cell(column, k, c);
        }
    }

    write(host, column, &surface, c);
    Ok(())
}

/// Checks the host's column and copies it, with temperature in place of θ. Returns the totals at the ground.
#[inline(always)]
fn read<R: Real, S: Species>(host: &impl HostColumn<R>, column: &mut Profiles<R, S>) -> Result<Surface<R>, BadColumn> {
    for k in 0..column.levels() {
        let mut inputs = Inputs::<R, S>::clear_air();
        each_of_many!(Field::INPUTS, |field| inputs[field] = host.read(field, k).unwrap_or(inputs[field]));
        if !inputs.is_within_bounds().all() {
            return Err(BadColumn);
        }
        let cell = inputs.cell();
        cell.write(column, k);
        column.set(Profile::Thickness, k, inputs[Field::Delz]);
        column.set(Profile::Environment(Environment::Density), k, inputs[Field::Den]);
        column.set(Profile::Environment(Environment::Pressure), k, inputs[Field::P]);
        column.set(Profile::Environment(Environment::InitialTemperature), k, cell.temperature);
        column.set(Profile::Environment(Environment::InitialVapour), k, cell[Vapour]);
    }

    let mut surface = Surface::zero();
    for &field in Field::SURFACES.iter().filter(|field| field.role() == Role::Total) {
        surface[field] = host.read(field, 0).unwrap_or(R::zero());
        if !field.admits(surface[field]).all() {
            return Err(BadColumn);
        }
    }
    Ok(surface)
}

/// The sedimentation of WRF 4, in one semi-Lagrangian step. Returns what reaches the ground, kg m⁻².
#[inline(always)]
fn fall_semi_lagrangian<R: Real, S: Species>(
    column: &mut Profiles<R, S>,
    present: Amounts<bool>,
    c: &Coefficients<R>,
) -> Amounts<R> {
    let mut landed = Amounts::zero();
    for &group in S::FALL_GROUPS {
        if S::FALLING.iter().any(|&species| present[species] && S::lead(species) == group.lead) {
            move_interfaces(column, group, c);
        }
    }
    for &species in S::FALLING {
        if present[species] {
            landed[species] = remap(column, species, c);
        } else {
            (0..column.levels()).for_each(|k| column.set(Profile::Fallen(species), k, R::zero()));
        }
    }
    landed
}

/// Finds how far each interface between two layers falls, from the top down.
#[inline(always)]
fn move_interfaces<R: Real>(column: &mut impl Column<R>, group: FallGroup, c: &Coefficients<R>) {
    let top = column.levels() - 1;
    // A trial fall shows how much each layer is stretched, which thins it and so changes its speed.
    if group.has_trial() {
        let mut interfaces = Interfaces::above(column, group.lead, top);
        for k in (0..=top).rev() {
            let (upper, lower) = (interfaces.last, interfaces.descend(column, k));
            let distance = sedimentation::corrected_distance(column, group, k, lower - upper, c);
            column.set(Profile::Distance(group.lead), k, distance);
        }
    }

    let mut interfaces = Interfaces::above(column, group.lead, top);
    column.set(Profile::InterfaceDistance(group.lead), top + 1, interfaces.last);
    for k in (0..=top).rev() {
        column.set(Profile::InterfaceDistance(group.lead), k, interfaces.descend(column, k));
    }
}

/// Carries a species' layers down between their interfaces, and gives each fixed level what then overlaps it.
/// Returns what has passed the ground, kg m⁻².
#[inline(always)]
fn remap<R: Real>(column: &mut impl Column<R>, species: Water, c: &Coefficients<R>) -> R {
    for k in 0..column.levels() {
        let mass = AirLayer::read(column, k).mass_of(column.get(Profile::Water(species), k));
        column.set(Profile::Content(species), k, Layer::carried(column, species, k, mass).content);
    }
    for k in 0..column.levels() {
        let mass = sedimentation::received(column, species, k, c);
        column.set(Profile::Fallen(species), k, mass);
    }
    sedimentation::landed(column, species, c)
}

/// The sedimentation of WRF 3.0, in upwind sub-steps during which snow melts. Returns what reaches the ground, kg m⁻².
#[inline(always)]
fn fall_upwind<R: Real>(column: &mut impl Column<R>, c: &Coefficients<R>) -> Result<Amounts<R>, BadColumn> {
    let top = column.levels() - 1;
    let (ice, ice_refused) = sedimentation::upwind_ice(column, top, c);

    let (mut sub_steps, mut rain, mut snow) = (SubSteps::of_rain_and_snow(column, top + 1), R::zero(), R::zero());
    while let Some(share) = sub_steps.next_share() {
        let [more_rain, more_snow] = sedimentation::upwind_step(column, top, share, c);
        (rain, snow) = (rain + more_rain, snow + more_snow);
        for k in 0..=top {
            sedimentation::melt(column, k, share, c);
        }
    }

    let mut landed = Amounts::zero();
    (landed[Ice], landed[Rain], landed[Snow]) = (ice, kilograms(rain), kilograms(snow));
    if (ice_refused | sub_steps.refused).any() { Err(BadColumn) } else { Ok(landed) }
}

/// Gives the cell at level `k` what has fallen into it, and then lets the processes act, unless it is clear and dry.
#[inline(always)]
fn step_cell<R: Real, S: Physics>(column: &mut Profiles<R, S>, k: Level, c: &Coefficients<R>) {
    let (mut point, mut fallen) = (GridPoint::read(column, k, c), Amounts::zero());
    each!(S::FALLING, |species| fallen[species] = column.get(Profile::Fallen(species), k));
    let (thickness, dry) = (column.get(Profile::Thickness, k), point.cell.is_dry(point[Environment::Pressure], c));

    let recorder = &mut RateRecorder { column, k, c };
    let active = sedimentation::settle(&mut point, fallen, thickness, dry, recorder, c);
    let cell = if active.any() { S::step_cell(&point, recorder, c) } else { point.cell };
    cell.write(column, k);
}

/// Hands the host the new state, the precipitation, and the diagnostics and rates that it has arrays for.
#[inline(always)]
fn write<R: Real, S: Species>(
    host: &mut impl HostColumn<R>,
    column: &Profiles<R, S>,
    surface: &Surface<R>,
    c: &Coefficients<R>,
) {
    // From the top down, since the bright band in the reflectivity depends on the snow and graupel above it.
    let mut radar = Radar::at_top();
    for k in (0..column.levels()).rev() {
        let mut cell = Cell::read(column, k);
        let exner = host.read(Field::Pii, k).unwrap_or(R::from(1.0));
        let theta = potential_temperature(cell.temperature, host.read(Field::Th, k).unwrap_or(R::zero()), exner);
        host.write(Term::Field(Field::Th), k, theta);
        each!(S::WATERS, |water| host.write(Term::Field(water.field()), k, cell[water]));

        cell.temperature = temperature(theta, exner);
        if host.has(Term::Field(Field::ReCloud)) {
            let radii = radii(&cell, column.density(k), c);
            Field::RADII.into_iter().zip(radii).for_each(|(field, radius)| host.write(Term::Field(field), k, radius));
        }
        if host.has(Term::Field(Field::Refl10cm)) {
            let echo = radar.descend(&cell, column.get(Profile::Environment(Environment::Pressure), k), c);
            host.write(Term::Field(Field::Refl10cm), k, echo);
        }
        if column.keeps_terms() {
            Term::all().for_each(|term| host.write(term, k, column.term(term, k)));
        }
    }
    Field::SURFACES.iter().for_each(|&field| host.write(Term::Field(field), 0, surface[field]));
}
