//! The table of the host model's physical constants.

macro_rules! constants {
    ($($name:ident = $wrf:expr, within $factor:literal, $meaning:literal;)+) => {
        /// The host model's physical constants, under WRF's names. Start from [`Constants::WRF`].
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(C)]
        #[non_exhaustive]
        pub struct Constants {
            $(#[doc = concat!($meaning, ".")] pub $name: f64,)+
        }

        impl Constants {
            /// WRF's values.
            pub const WRF: Self = Self { $($name: $wrf),+ };

            /// Each constant's name and value, in the order in which they lie in memory.
            pub fn named(&self) -> impl Iterator<Item = (&'static str, f64)> + use<> {
                [$((stringify!($name), self.$name)),+].into_iter()
            }

            /// The constant of that name, for writing.
            pub fn get_mut(&mut self, name: &str) -> Option<&mut f64> {
                match name { $(stringify!($name) => Some(&mut self.$name),)+ _ => None }
            }

            /// For each in turn, the least and the greatest value at which the scheme's arithmetic stays finite.
            pub fn ranges() -> impl Iterator<Item = (f64, f64)> {
                [$(($wrf / $factor, $wrf * $factor)),+].into_iter()
            }
        }
    };
}

// Each may differ from WRF's by the factor after `within`.
constants! {
    cpd = 1004.5, within 1.25, "Heat capacity of dry air, J kg⁻¹ K⁻¹";
    cpv = 1846.4, within 1.25, "Heat capacity of vapour, J kg⁻¹ K⁻¹";
    rv = 461.6, within 1.25, "Gas constant of vapour, J kg⁻¹ K⁻¹";
    ep2 = 287.0 / 461.6, within 1.25, "ε: the gas constant of dry air over that of vapour";
    cliq = 4190.0, within 1.25, "Heat capacity of liquid water, J kg⁻¹ K⁻¹";
    cice = 2106.0, within 1.25, "Heat capacity of ice, J kg⁻¹ K⁻¹";
    t0c = 273.15, within 1.25, "The melting point T0, K";
    psat = 610.78, within 1.25, "Saturation vapour pressure at the triple point, Pa";
    xlv0 = 2.5e6, within 1.25, "Latent heat of vaporisation at T0, J kg⁻¹";
    xls = 2.85e6, within 1.25, "Latent heat of sublimation, J kg⁻¹";
    xlf0 = 3.5e5, within 1.25, "Latent heat of fusion at T0, J kg⁻¹";
    qmin = 1e-15, within 1e6, "The smallest mixing ratio that counts, kg kg⁻¹";
    den0 = 1.28, within 5.0, "Reference density of air, kg m⁻³";
    denr = 1000.0, within 1.25, "Density of liquid water, kg m⁻³";
    dens = 100.0, within 5.0, "Density of snow, kg m⁻³";
    re_cloud_background = 2.49e-6, within 1e6, "Effective radius where there is no cloud water, m";
    re_ice_background = 4.99e-6, within 1e6, "Effective radius where there is no cloud ice, m";
    re_snow_background = 9.99e-6, within 1e6, "Effective radius where there is no snow, m";
    re_cloud_max = 50e-6, within 1e6, "The largest effective radius of cloud water, m";
    re_ice_max = 125e-6, within 1e6, "The largest effective radius of cloud ice, m";
    re_snow_max = 999e-6, within 1e6, "The largest effective radius of snow, m";
}

impl Default for Constants {
    fn default() -> Self {
        Self::WRF
    }
}
