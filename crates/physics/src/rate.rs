//! The table of processes, and of the other terms that a step can report.
//!
//! A row says where the water comes from and where it goes. From that follow each species' sum and
//! limit, the latent heat, and the budgets. `scaled` gives the process a factor, the parameter `scale_NAME`.

use core::fmt;

use crate::variant::{Scheme, Schemes};
use crate::water::{Phase, Water};

macro_rules! rates {
    ($($variant:ident $name:literal $schemes:ident $($scaled:ident)?:
        $($from:ident)? $(=> $to:ident)? $(($units:literal))?, $meaning:literal;)+) => {
        /// A process rate, flux or heating, as a mean over the step. One that the scheme lacks is 0.
        ///
        /// For each mixing ratio, the terms that [`Rate::effects_in`] lists add up to its change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rate {
            $(#[doc = concat!("`", $name, "`: ", $meaning, ".")] $variant,)+
        }

        impl Rate {
            /// Every term, in the order of their numbers. New ones are only ever appended.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The short name, which is WRF's where WRF has one.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            /// The units, as UDUNITS spells them.
            pub const fn units(self) -> &'static str {
                match self { $(Self::$variant => [$($units,)? "kg kg-1 s-1"][0]),+ }
            }

            /// What it is, in a few words.
            pub const fn description(self) -> &'static str {
                match self { $(Self::$variant => $meaning),+ }
            }

            /// Whether a scheme has it.
            #[inline(always)]
            pub const fn is_in(self, scheme: Scheme) -> bool {
                match self { $(Self::$variant => Schemes::$schemes),+ }.include(scheme)
            }

            /// The mixing ratios that a positive value changes, each with the sign of the change.
            /// For WSM6, ask [`Rate::effects_in`].
            pub const fn effects(self) -> &'static [(&'static str, f64)] {
                match self {
                    $(Self::$variant => const {
                        &[$((Water::$from.field().name(), -1.0),)? $((Water::$to.field().name(), 1.0),)?]
                    }),+
                }
            }

            /// What a positive value takes from.
            #[inline(always)]
            pub const fn source(self) -> Option<Water> {
                match self { $($(Self::$variant => Some(Water::$from),)?)+ _ => None }
            }

            /// What a positive value adds to.
            #[inline(always)]
            pub const fn target(self) -> Option<Water> {
                match self { $($(Self::$variant => Some(Water::$to),)?)+ _ => None }
            }

            /// The name of its factor among the parameters, if it has one.
            #[inline(always)]
            pub(crate) const fn factor_name(self) -> Option<&'static str> {
                match self { $($(Self::$variant => rates!(@$scaled $name),)?)+ _ => None }
            }
        }
    };
    (@scaled $name:literal) => { Some(concat!("scale_", $name)) };
}

rates! {
    SnowMelting "psmlt" Both scaled: Snow => Rain, "melting of snow";
    IceMelting "pimlt" Both: Ice => Cloud, "melting of cloud ice";
    HomogeneousFreezing "pihmf" Both: Cloud => Ice, "homogeneous freezing of cloud water";
    CloudFreezing "pihtf" Both scaled: Cloud => Ice, "heterogeneous freezing of cloud water";
    RainFreezing "psfrz" Wsm5 scaled: Rain => Snow, "freezing of rain";
    CloudToRain "praut" Both scaled: Cloud => Rain, "autoconversion of cloud water to rain";
    RainCollectsCloud "pracw" Both scaled: Cloud => Rain, "accretion of cloud water by rain";
    VapourToRain "prevp" Both scaled: Vapour => Rain, "condensation on rain (negative: evaporation)";
    Riming "psacw" Both scaled: Cloud => Snow, "riming of snow";
    Shedding "psacw_shed" Wsm5: Cloud => Rain, "cloud water shed as rain by melting snow";
    SnowCollectsIce "psaci" Both scaled: Ice => Snow, "accretion of cloud ice by snow";
    IceToSnow "psaut" Both scaled: Ice => Snow, "aggregation of cloud ice to snow";
    VapourToIce "pidep" Both scaled: Vapour => Ice, "deposition on cloud ice (negative: sublimation)";
    VapourToSnow "psdep" Both scaled: Vapour => Snow, "deposition on snow (negative: sublimation)";
    Nucleation "pigen" Both scaled: Vapour => Ice, "nucleation of cloud ice";
    Condensation "pcond" Both: Vapour => Cloud, "condensation of cloud water (negative: evaporation)";
    IceFall "fall_qi" Both: => Ice, "change of cloud ice by falling";
    RainFall "fall_qr" Both: => Rain, "change of rain by falling";
    SnowFall "fall_qs" Both: => Snow, "change of snow by falling";
    CloudZeroing "zero_qc" Both: => Cloud, "zeroing of negatives and traces of cloud water";
    IceZeroing "zero_qi" Both: => Ice, "zeroing of negatives and traces of cloud ice";
    RainZeroing "zero_qr" Both: => Rain, "zeroing of negatives and traces of rain";
    SnowZeroing "zero_qs" Both: => Snow, "zeroing of negatives and traces of snow";
    IceFlux "flux_qi" Both: ("kg m-2 s-1"), "downward flux of cloud ice out of the layer";
    RainFlux "flux_qr" Both: ("kg m-2 s-1"), "downward flux of rain out of the layer";
    SnowFlux "flux_qs" Both: ("kg m-2 s-1"), "downward flux of snow out of the layer";
    LatentHeating "heating" Both: ("K s-1"), "change of temperature by latent heat";

    GraupelMelting "pgmlt" Wsm6 scaled: Graupel => Rain, "melting of graupel";
    RainFreezingToGraupel "pgfrz" Wsm6 scaled: Rain => Graupel, "freezing of rain";
    RainCollectsIce "praci" Wsm6 scaled: Ice => Graupel, "accretion of cloud ice by rain, making graupel";
    RainCollectsIceToSnow "praci_snow" Wsm6: Ice => Snow, "accretion of cloud ice by light rain, making snow";
    IceCollectsRain "piacr" Wsm6 scaled: Rain => Graupel, "accretion of rain by cloud ice, making graupel";
    IceCollectsRainToSnow "piacr_snow" Wsm6: Rain => Snow, "accretion of light rain by cloud ice, making snow";
    SnowCollectsRain "psacr" Wsm6 scaled: Rain => Graupel, "accretion of rain by snow, making graupel";
    SnowCollectsRainToSnow "psacr_snow" Wsm6: Rain => Snow, "accretion of light rain by light snow, making snow";
    RainCollectsSnow "pracs" Wsm6 scaled: Snow => Graupel, "accretion of snow by rain, making graupel";
    GraupelCollectsIce "pgaci" Wsm6 scaled: Ice => Graupel, "accretion of cloud ice by graupel";
    GraupelCollectsRain "pgacr" Wsm6 scaled: Rain => Graupel, "accretion of rain by graupel";
    GraupelRiming "pgacw" Wsm6 scaled:, "riming of graupel, which acts only through paacw";
    MeanRiming "paacw" Wsm6: Cloud => Graupel, "mean riming of snow and graupel, as graupel gains it";
    MeanRimingToSnow "paacw_snow" Wsm6: Cloud => Snow, "mean riming of snow and graupel, as snow gains it";
    MeanShedding "paacw_shed" Wsm6: Cloud => Rain, "cloud water shed as rain by melting snow and graupel";
    SnowToGraupel "pgaut" Wsm6 scaled: Snow => Graupel, "aggregation of snow to graupel";
    VapourToGraupel "pgdep" Wsm6 scaled: Vapour => Graupel, "deposition on graupel (negative: sublimation)";
    VapourToMeltingSnow "psevp" Wsm6 scaled: Vapour => Snow, "evaporation of melting snow (negative)";
    VapourToMeltingGraupel "pgevp" Wsm6 scaled: Vapour => Graupel, "evaporation of melting graupel (negative)";
    EnhancedSnowMelting "pseml" Wsm6 scaled: Snow => Rain, "melting of snow by the water that it collects";
    EnhancedGraupelMelting "pgeml" Wsm6 scaled: Graupel => Rain, "melting of graupel by the water that it collects";
    GraupelFall "fall_qg" Wsm6: => Graupel, "change of graupel by falling";
    GraupelZeroing "zero_qg" Wsm6: => Graupel, "zeroing of negatives and traces of graupel";
    GraupelFlux "flux_qg" Wsm6: ("kg m-2 s-1"), "downward flux of graupel out of the layer";
}

impl Rate {
    /// The number of terms.
    pub const COUNT: usize = Self::ALL.len();

    /// A scheme's terms.
    pub fn of(scheme: Scheme) -> impl Iterator<Item = Self> + Clone {
        Self::ALL.iter().copied().filter(move |rate| rate.is_in(scheme))
    }

    /// The term of that name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rate| rate.name().eq_ignore_ascii_case(name))
    }

    /// Its [effects](Rate::effects) in a scheme. In WSM6 `psacw` has none, since it acts only through `paacw`.
    pub const fn effects_in(self, scheme: Scheme) -> &'static [(&'static str, f64)] {
        if !self.is_in(scheme) || matches!((self, scheme), (Self::Riming, Scheme::Wsm6)) { &[] } else { self.effects() }
    }

    /// Its description, followed by what a positive value does to the water, for the attributes of files.
    pub fn long_name(self) -> impl fmt::Display {
        LongName(self)
    }

    /// Whether it is the change of a species by falling.
    pub const fn is_fall(self) -> bool {
        matches!(self, Self::IceFall | Self::RainFall | Self::SnowFall | Self::GraupelFall)
    }

    /// Whether it is the water that the zeroing of negatives and traces makes.
    pub const fn is_zeroing(self) -> bool {
        self.source().is_none() && self.target().is_some() && !self.is_fall()
    }

    /// The phases between which a process takes its latent heat.
    #[inline(always)]
    pub const fn phases(self) -> Option<(Phase, Phase)> {
        match (self, self.source(), self.target()) {
            // WRF lets the meltwater evaporate, and takes no heat for melting it.
            (Self::VapourToMeltingSnow | Self::VapourToMeltingGraupel, ..) => Some((Phase::Gas, Phase::Liquid)),
            (_, Some(source), Some(target)) => Some((source.phase(), target.phase())),
            _ => None,
        }
    }

    /// The zeroing of a condensate.
    #[inline(always)]
    pub(crate) const fn zeroing_of(condensate: Water) -> Self {
        match condensate {
            Water::Vapour | Water::Cloud => Self::CloudZeroing,
            Water::Ice => Self::IceZeroing,
            Water::Rain => Self::RainZeroing,
            Water::Snow => Self::SnowZeroing,
            Water::Graupel => Self::GraupelZeroing,
        }
    }

    /// The change of a species by falling, and its flux.
    #[inline(always)]
    pub(crate) const fn of_falling(species: Water) -> (Self, Self) {
        match species {
            Water::Vapour | Water::Cloud | Water::Ice => (Self::IceFall, Self::IceFlux),
            Water::Rain => (Self::RainFall, Self::RainFlux),
            Water::Snow => (Self::SnowFall, Self::SnowFlux),
            Water::Graupel => (Self::GraupelFall, Self::GraupelFlux),
        }
    }
}

struct LongName(Rate);

impl fmt::Display for LongName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(rate) = *self;
        write!(f, "{}; ", rate.description())?;
        match (rate.source().map(|water| water.field().name()), rate.target().map(|water| water.field().name())) {
            (Some(from), Some(to)) => write!(f, "from {from} to {to}")?,
            (_, Some(to)) => write!(f, "adds to {to}")?,
            _ if Water::ALL.iter().any(|&water| Rate::of_falling(water).1 == rate) => {
                f.write_str("to the layer below")?
            }
            _ => f.write_str("moves no water")?,
        }
        let is_idle_in_wsm6 = rate.is_in(Scheme::Wsm6) && rate.effects_in(Scheme::Wsm6) != rate.effects();
        f.write_str(if is_idle_in_wsm6 { " in WSM5, but moves no water in WSM6" } else { "" })
    }
}
