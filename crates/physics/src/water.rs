//! The kinds of water.

use crate::field::Field;

/// A kind of water that a cell holds, as a mixing ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Water {
    Vapour,
    Cloud,
    Ice,
    Rain,
    Snow,
    Graupel,
}

/// The phases of water.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Gas,
    Liquid,
    Solid,
}

impl Water {
    /// In the order in which their limits apply. Those that fall come last, and after them any that only WSM6 has.
    pub const ALL: &[Self] = &[Self::Vapour, Self::Cloud, Self::Ice, Self::Rain, Self::Snow, Self::Graupel];

    /// The array that holds it.
    #[inline(always)]
    pub const fn field(self) -> Field {
        match self {
            Self::Vapour => Field::Q,
            Self::Cloud => Field::Qc,
            Self::Ice => Field::Qi,
            Self::Rain => Field::Qr,
            Self::Snow => Field::Qs,
            Self::Graupel => Field::Qg,
        }
    }

    #[inline(always)]
    pub const fn phase(self) -> Phase {
        match self {
            Self::Vapour => Phase::Gas,
            Self::Cloud | Self::Rain => Phase::Liquid,
            Self::Ice | Self::Snow | Self::Graupel => Phase::Solid,
        }
    }
}
