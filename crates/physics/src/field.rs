//! The table of fields: every array that a step reads or writes, but for the [rates](super::Rate).

use crate::variant::{Scheme, Schemes};

/// What a step does with a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A volume that it reads and changes.
    State,
    /// A volume that it only reads.
    Air,
    /// A running total at the ground, to which it adds.
    Total,
    /// What reached the ground in this step, which it only writes.
    Landed,
    /// A volume that it writes if asked to.
    Diagnostic,
}

macro_rules! fields {
    ($($variant:ident $name:literal $wrf:literal $units:literal $role:ident $schemes:ident $($low:literal..=$high:literal)?,
        $meaning:literal $($standard:literal)?;)+) => {
        /// An array of a step. A *volume* has a value at each level; the others have one for each column.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Field {
            $(#[doc = concat!("`", $name, "`: ", $meaning, ", in units of ", $units, ".")] $variant,)+
        }

        impl Field {
            /// Every field.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name of the argument in WRF's scheme, which files and every API use too.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            /// The variable of a `wrfout` file that holds the same, if there is one.
            pub const fn wrf_name(self) -> Option<&'static str> {
                unless_empty(match self { $(Self::$variant => $wrf),+ })
            }

            /// The units, as UDUNITS spells them.
            pub const fn units(self) -> &'static str {
                match self { $(Self::$variant => $units),+ }
            }

            /// What it is, in a few words.
            pub const fn description(self) -> &'static str {
                match self { $(Self::$variant => $meaning),+ }
            }

            /// Its name in the CF conventions, if they have one.
            pub const fn standard_name(self) -> Option<&'static str> {
                unless_empty(match self { $(Self::$variant => concat!("" $(, $standard)?)),+ })
            }

            /// What a step does with it.
            #[inline(always)]
            pub const fn role(self) -> Role {
                match self { $(Self::$variant => Role::$role),+ }
            }

            /// Whether a scheme has it.
            #[inline(always)]
            pub const fn is_in(self, scheme: Scheme) -> bool {
                match self { $(Self::$variant => Schemes::$schemes),+ }.include(scheme)
            }

            /// For a field that a step reads, the least and the greatest value that it accepts. Within
            /// these every output is finite.
            #[inline(always)]
            pub const fn bounds(self) -> Option<(f64, f64)> {
                match self {
                    $($(Self::$variant => Some(($low, $high)),)?)+
                    // A step only adds to a total, and interpolation to a nest can make one negative.
                    _ if matches!(self.role(), Role::Total) => Some((f64::MIN, f64::MAX)),
                    _ => None,
                }
            }
        }
    };
}

fields! {
    Th "th" "" "K" State Both 10.0..=1e6, "potential temperature" "air_potential_temperature";
    Q "q" "QVAPOR" "kg kg-1" State Both -1.0..=1.0, "mixing ratio of vapour" "humidity_mixing_ratio";
    Qc "qc" "QCLOUD" "kg kg-1" State Both -1.0..=1.0, "mixing ratio of cloud water" "cloud_liquid_water_mixing_ratio";
    Qi "qi" "QICE" "kg kg-1" State Both -1.0..=1.0, "mixing ratio of cloud ice" "cloud_ice_mixing_ratio";
    Qr "qr" "QRAIN" "kg kg-1" State Both -1.0..=1.0, "mixing ratio of rain";
    Qs "qs" "QSNOW" "kg kg-1" State Both -1.0..=1.0, "mixing ratio of snow";
    Qg "qg" "QGRAUP" "kg kg-1" State Wsm6 -1.0..=1.0, "mixing ratio of graupel";
    Pii "pii" "" "1" Air Both 1e-4..=10.0, "Exner function" "dimensionless_exner_function";
    Den "den" "" "kg m-3" Air Both 1e-9..=100.0, "density of dry air";
    P "p" "" "Pa" Air Both 1e-3..=1e7, "pressure" "air_pressure";
    Delz "delz" "" "m" Air Both 1e-3..=1e5, "thickness of the layer" "cell_thickness";
    Rain "rain" "RAINNC" "mm" Total Both,
        "running total of all precipitation" "lwe_thickness_of_precipitation_amount";
    Snow "snow" "SNOWNC" "mm" Total Both,
        "running total of snow and ice, as water" "lwe_thickness_of_snowfall_amount";
    Graupel "graupel" "GRAUPELNC" "mm" Total Wsm6, "running total of graupel, as water";
    Rainncv "rainncv" "RAINNCV" "mm" Landed Both, "all precipitation in the last step";
    Snowncv "snowncv" "SNOWNCV" "mm" Landed Both, "snow and ice in the last step, as water";
    Graupelncv "graupelncv" "GRAUPELNCV" "mm" Landed Wsm6, "graupel in the last step, as water";
    Sr "sr" "SR" "1" Landed Both, "frozen share of the precipitation in the last step";
    ReCloud "re_cloud" "RE_CLOUD" "m" Diagnostic Both,
        "effective radius of cloud droplets" "effective_radius_of_cloud_liquid_water_particles";
    ReIce "re_ice" "RE_ICE" "m" Diagnostic Both, "effective radius of cloud ice";
    ReSnow "re_snow" "RE_SNOW" "m" Diagnostic Both, "effective radius of snow";
    Refl10cm "refl_10cm" "REFL_10CM" "dBZ" Diagnostic Both,
        "radar reflectivity at 10 cm" "equivalent_reflectivity_factor";
    Rainprod "rainprod" "RAINPROD" "kg kg-1 s-1" Diagnostic Wsm6,
        "production of precipitation in the last minor step, for scavenging";
    Evapprod "evapprod" "EVAPPROD" "kg kg-1 s-1" Diagnostic Wsm6,
        "evaporation of precipitation in the last minor step, for scavenging";
    T "t" "" "K" State Both 50.0..=1000.0, "temperature, in place of th and pii" "air_temperature";
}

const fn unless_empty(text: &'static str) -> Option<&'static str> {
    if text.is_empty() { None } else { Some(text) }
}

impl Field {
    /// The number of fields.
    pub const COUNT: usize = Self::ALL.len();

    /// The effective radii.
    pub const RADII: [Self; 3] = [Self::ReCloud, Self::ReIce, Self::ReSnow];

    /// The volumes that a step changes, but for [`Field::T`].
    pub const STATE: &[Self] = Self::with_roles(Role::State, Role::State);

    /// Those and the volumes that it only reads. A field's number is its place here.
    pub const INPUTS: &[Self] = Self::with_roles(Role::State, Role::Air);

    /// The fields at the ground.
    pub const SURFACES: &[Self] = Self::with_roles(Role::Total, Role::Landed);

    /// The first run of rows with either of two roles.
    const fn with_roles(first: Role, second: Role) -> &'static [Self] {
        let (mut rest, mut count) = (Self::ALL, 0);
        while rest[0].role() as u8 != first as u8 {
            rest = rest.split_at(1).1;
        }
        while rest[count].role() as u8 == first as u8 || rest[count].role() as u8 == second as u8 {
            count += 1;
        }
        rest.split_at(count).0
    }

    /// A scheme's fields, with θ and Π rather than [`Field::T`].
    pub fn of(scheme: Scheme) -> impl Iterator<Item = Self> + Clone {
        Self::ALL.iter().copied().filter(move |&field| field.is_in(scheme) && field != Self::T)
    }

    /// The field of that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|field| field.name() == name)
    }

    /// Whether it has a value at each level.
    #[inline(always)]
    pub const fn is_volume(self) -> bool {
        !matches!(self.role(), Role::Total | Role::Landed)
    }

    /// Whether it holds cloud or precipitation.
    #[inline(always)]
    pub const fn is_condensate(self) -> bool {
        matches!(self.role(), Role::State) && !matches!(self, Self::Th | Self::T | Self::Q)
    }

    /// Whether a step reads it.
    #[inline(always)]
    pub const fn is_read(self) -> bool {
        self.bounds().is_some()
    }

    /// Whether a step writes it.
    #[inline(always)]
    pub const fn is_written(self) -> bool {
        !matches!(self.role(), Role::Air)
    }

    /// Whether a caller may leave it out.
    #[inline(always)]
    pub const fn is_optional(self) -> bool {
        matches!(self, Self::Snow | Self::Snowncv | Self::Graupel | Self::Graupelncv | Self::T)
            || matches!(self.role(), Role::Diagnostic)
    }
}
