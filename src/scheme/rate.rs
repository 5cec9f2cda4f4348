//! The terms that a step can report.

/// Lists the terms once: variant, name, units, meaning, and what one unit does to each field.
macro_rules! rates {
    ($($variant:ident $name:literal $units:literal $meaning:literal [$($field:literal: $sign:literal),*],)+) => {
        /// A process rate, flux or heating, as a mean over the step.
        ///
        /// For each mixing ratio, the terms that [`Rate::effects`] lists add up to its change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Rate {
            $(#[doc = concat!("`", $name, "`: ", $meaning, ", ", $units, ".")] $variant,)+
        }

        impl Rate {
            /// Every term, in the order of their numbers. New ones are only ever appended.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The number of terms.
            pub const COUNT: usize = Self::ALL.len();

            /// The short name, which is WRF's where WRF has one.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            /// The units, as UDUNITS spells them.
            pub const fn units(self) -> &'static str {
                match self { $(Self::$variant => $units),+ }
            }

            /// What it is, in a few words.
            pub const fn description(self) -> &'static str {
                match self { $(Self::$variant => $meaning),+ }
            }

            /// The mixing ratios that a positive value changes, each with the sign of the change.
            pub const fn effects(self) -> &'static [(&'static str, f64)] {
                match self { $(Self::$variant => &[$(($field, $sign)),*]),+ }
            }
        }
    };
}

rates! {
    SnowMelting "psmlt" "kg kg-1 s-1" "melting of snow" ["qs": -1.0, "qr": 1.0],
    IceMelting "pimlt" "kg kg-1 s-1" "melting of cloud ice" ["qi": -1.0, "qc": 1.0],
    HomogeneousFreezing "pihmf" "kg kg-1 s-1" "homogeneous freezing of cloud water" ["qc": -1.0, "qi": 1.0],
    CloudFreezing "pihtf" "kg kg-1 s-1" "heterogeneous freezing of cloud water" ["qc": -1.0, "qi": 1.0],
    RainFreezing "psfrz" "kg kg-1 s-1" "freezing of rain" ["qr": -1.0, "qs": 1.0],
    CloudToRain "praut" "kg kg-1 s-1" "autoconversion of cloud water to rain" ["qc": -1.0, "qr": 1.0],
    RainCollectsCloud "pracw" "kg kg-1 s-1" "accretion of cloud water by rain" ["qc": -1.0, "qr": 1.0],
    VapourToRain "prevp" "kg kg-1 s-1" "condensation on rain (negative: evaporation)" ["q": -1.0, "qr": 1.0],
    Riming "psacw" "kg kg-1 s-1" "riming of snow" ["qc": -1.0, "qs": 1.0],
    Shedding "psacw_shed" "kg kg-1 s-1" "cloud water collected by melting snow and shed as rain" ["qc": -1.0, "qr": 1.0],
    SnowCollectsIce "psaci" "kg kg-1 s-1" "accretion of cloud ice by snow" ["qi": -1.0, "qs": 1.0],
    IceToSnow "psaut" "kg kg-1 s-1" "aggregation of cloud ice to snow" ["qi": -1.0, "qs": 1.0],
    VapourToIce "pidep" "kg kg-1 s-1" "deposition on cloud ice (negative: sublimation)" ["q": -1.0, "qi": 1.0],
    VapourToSnow "psdep" "kg kg-1 s-1" "deposition on snow (negative: sublimation)" ["q": -1.0, "qs": 1.0],
    Nucleation "pigen" "kg kg-1 s-1" "nucleation of cloud ice" ["q": -1.0, "qi": 1.0],
    Condensation "pcond" "kg kg-1 s-1" "condensation of cloud water (negative: evaporation)" ["q": -1.0, "qc": 1.0],
    IceFall "fall_qi" "kg kg-1 s-1" "change of cloud ice by falling" ["qi": 1.0],
    RainFall "fall_qr" "kg kg-1 s-1" "change of rain by falling" ["qr": 1.0],
    SnowFall "fall_qs" "kg kg-1 s-1" "change of snow by falling" ["qs": 1.0],
    CloudZeroing "zero_qc" "kg kg-1 s-1" "change of cloud water by the zeroing of negatives and traces" ["qc": 1.0],
    IceZeroing "zero_qi" "kg kg-1 s-1" "change of cloud ice by the zeroing of negatives and traces" ["qi": 1.0],
    RainZeroing "zero_qr" "kg kg-1 s-1" "change of rain by the zeroing of negatives and traces" ["qr": 1.0],
    SnowZeroing "zero_qs" "kg kg-1 s-1" "change of snow by the zeroing of negatives and traces" ["qs": 1.0],
    IceFlux "flux_qi" "kg m-2 s-1" "downward flux of cloud ice through the bottom of the layer" [],
    RainFlux "flux_qr" "kg m-2 s-1" "downward flux of rain through the bottom of the layer" [],
    SnowFlux "flux_qs" "kg m-2 s-1" "downward flux of snow through the bottom of the layer" [],
    LatentHeating "heating" "K s-1" "change of temperature by latent heat" [],
}
