//! What the host model chooses: the edition of the scheme and the physical constants.

/// Whose answers the scheme gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
#[non_exhaustive]
pub enum Edition {
    /// WRF 3.0.1.1: upwind fall.
    Wrf30,
    /// WRF 3.8.1 to 4.7.1: semi-Lagrangian fall.
    #[default]
    Wrf4,
}

/// The host model's physical constants, under WRF's names. Start from [`Constants::WRF`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Constants {
    /// Heat capacity of dry air, J kg⁻¹ K⁻¹.
    pub cpd: f64,
    /// Heat capacity of vapour, J kg⁻¹ K⁻¹.
    pub cpv: f64,
    /// Gas constant of vapour, J kg⁻¹ K⁻¹.
    pub rv: f64,
    /// ε: the gas constant of dry air over that of vapour.
    pub ep2: f64,
    /// Heat capacity of liquid water, J kg⁻¹ K⁻¹.
    pub cliq: f64,
    /// Heat capacity of ice, J kg⁻¹ K⁻¹.
    pub cice: f64,
    /// The melting point T0, K.
    pub t0c: f64,
    /// Saturation vapour pressure at the triple point, Pa.
    pub psat: f64,
    /// Latent heat of vaporisation at T0, J kg⁻¹.
    pub xlv0: f64,
    /// Latent heat of sublimation, J kg⁻¹.
    pub xls: f64,
    /// Latent heat of fusion at T0, J kg⁻¹.
    pub xlf0: f64,
    /// The smallest mixing ratio that counts, kg kg⁻¹.
    pub qmin: f64,
    /// Reference density of air, kg m⁻³.
    pub den0: f64,
    /// Density of liquid water, kg m⁻³.
    pub denr: f64,
    /// Density of snow, kg m⁻³.
    pub dens: f64,
    /// Effective radius where there is no cloud water, m.
    pub re_cloud_background: f64,
    /// Effective radius where there is no cloud ice, m.
    pub re_ice_background: f64,
    /// Effective radius where there is no snow, m.
    pub re_snow_background: f64,
}

impl Constants {
    /// WRF's values.
    pub const WRF: Self = Self {
        cpd: 1004.5,
        cpv: 1846.4,
        rv: 461.6,
        ep2: 287.0 / 461.6,
        cliq: 4190.0,
        cice: 2106.0,
        t0c: 273.15,
        psat: 610.78,
        xlv0: 2.5e6,
        xls: 2.85e6,
        xlf0: 3.5e5,
        qmin: 1e-15,
        den0: 1.28,
        denr: 1000.0,
        dens: 100.0,
        re_cloud_background: 2.49e-6,
        re_ice_background: 4.99e-6,
        re_snow_background: 9.99e-6,
    };
}

impl Default for Constants {
    fn default() -> Self {
        Self::WRF
    }
}
