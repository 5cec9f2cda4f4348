//! The names, units and meanings of what a run writes.

use wsm5::Rate;

#[derive(Clone, Copy)]
pub struct Quantity {
    pub name: &'static str,
    pub units: &'static str,
    pub long_name: &'static str,
    /// From the CF table; empty where that has none.
    pub standard_name: &'static str,
}

const fn quantity(
    name: &'static str,
    units: &'static str,
    long_name: &'static str,
    standard_name: &'static str,
) -> Quantity {
    Quantity { name, units, long_name, standard_name }
}

impl From<Rate> for Quantity {
    fn from(rate: Rate) -> Self {
        quantity(rate.name(), rate.units(), rate.description(), "")
    }
}

/// Volumes that a step changes. They have a history.
pub const EVOLVING: [Quantity; 6] = [
    quantity("th", "K", "potential temperature", "air_potential_temperature"),
    quantity("q", "kg kg-1", "mixing ratio of vapour", "humidity_mixing_ratio"),
    quantity("qc", "kg kg-1", "mixing ratio of cloud water", "cloud_liquid_water_mixing_ratio"),
    quantity("qi", "kg kg-1", "mixing ratio of cloud ice", "cloud_ice_mixing_ratio"),
    quantity("qr", "kg kg-1", "mixing ratio of rain", ""),
    quantity("qs", "kg kg-1", "mixing ratio of snow", ""),
];

pub const OTHER_VOLUMES: [Quantity; 9] = [
    quantity("pii", "1", "Exner function", "dimensionless_exner_function"),
    quantity("den", "kg m-3", "density of dry air", ""),
    quantity("p", "Pa", "pressure", "air_pressure"),
    quantity("delz", "m", "thickness of the layer", "cell_thickness"),
    quantity("height", "m", "height of the middle of the layer above the ground", "height"),
    quantity("re_cloud", "m", "effective radius of cloud droplets", "effective_radius_of_cloud_liquid_water_particles"),
    quantity("re_ice", "m", "effective radius of cloud ice", ""),
    quantity("re_snow", "m", "effective radius of snow", ""),
    quantity("refl_10cm", "dBZ", "radar reflectivity at 10 cm", "equivalent_reflectivity_factor"),
];

pub const SURFACES: [Quantity; 5] = [
    quantity("rain", "mm", "running total of all precipitation", "lwe_thickness_of_precipitation_amount"),
    quantity("snow", "mm", "running total of snow and ice, as water", "lwe_thickness_of_snowfall_amount"),
    quantity("rainncv", "mm", "all precipitation in the last step", ""),
    quantity("snowncv", "mm", "snow and ice in the last step, as water", ""),
    quantity("sr", "1", "frozen share of the precipitation in the last step", ""),
];

/// Sums over the run, in f64. They have a history.
pub const FALLEN: [Quantity; 2] = [
    quantity("precipitation", "mm", "all precipitation since the start of the run", ""),
    quantity("snowfall", "mm", "snow and ice since the start of the run, as water", ""),
];

pub const RESIDUAL: Quantity = quantity("water_residual", "kg m-2", "water made (positive) or lost by the scheme", "");

pub const POSITION: [Quantity; 2] = [
    quantity("lat", "degrees_north", "latitude", "latitude"),
    quantity("lon", "degrees_east", "longitude", "longitude"),
];

pub const AXES: [Quantity; 3] = [
    quantity("j", "1", "row of the input, counted from 0", ""),
    quantity("k", "1", "level, counted from 0 at the ground", "model_level_number"),
    quantity("i", "1", "place in the row of the input, counted from 0", ""),
];
