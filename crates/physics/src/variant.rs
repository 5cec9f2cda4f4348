//! Which physics is run: the two schemes, and the two editions of WSM5.

/// A microphysics scheme.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Scheme {
    /// Vapour, cloud water, cloud ice, rain and snow. WRF's `mp_physics = 4`.
    #[default]
    Wsm5,
    /// The same and graupel. WRF's `mp_physics = 6`.
    Wsm6,
}

/// The schemes that have a field, a parameter or a rate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Schemes {
    Both,
    Wsm5,
    Wsm6,
}

impl Schemes {
    #[inline(always)]
    pub const fn include(self, scheme: Scheme) -> bool {
        matches!((self, scheme), (Self::Both, _) | (Self::Wsm5, Scheme::Wsm5) | (Self::Wsm6, Scheme::Wsm6))
    }
}

/// Whose answers WSM5 gives. WSM6 has one edition, which builds on [`Edition::Wrf4`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Edition {
    /// WRF 3.0.1.1: upwind fall.
    Wrf30,
    /// WRF 3.8.1 to 4.7.1: semi-Lagrangian fall.
    #[default]
    Wrf4,
}

/// Every way in which the editions differ. The physics asks these questions, and never for an edition by name.
impl Edition {
    /// Whether sedimentation takes upwind sub-steps, during which snow melts, rather than one semi-Lagrangian step.
    /// The sizes of the drops and the number of snowflakes are then held from before the fall.
    #[inline(always)]
    pub fn falls_upwind(self) -> bool {
        self == Self::Wrf30
    }

    /// Whether the saturation vapour pressure may reach the pressure, at which all vapour condenses.
    /// Otherwise it is capped at 99 % of it.
    #[inline(always)]
    pub(crate) fn lets_water_boil(self) -> bool {
        self == Self::Wrf30
    }

    /// Whether melting is divided by the density of the air, as a mixing ratio must be.
    #[inline(always)]
    pub(crate) fn melts_by_mass(self) -> bool {
        self == Self::Wrf4
    }

    /// The supercooling beyond which drops freeze no faster, K. wrf3.0 has no cap, but at 80 K everything
    /// freezes at once, and the result stays finite.
    #[inline(always)]
    pub(crate) fn coldest_freezing(self) -> f64 {
        if self == Self::Wrf4 { 50.0 } else { 80.0 }
    }

    /// Whether a call reports the precipitation of all its minor steps, and not only of the last.
    #[inline(always)]
    pub fn sums_precipitation(self) -> bool {
        self == Self::Wrf4
    }
}
