//! The air and the updraft of each case.

use std::f64::consts::LOG2_E;
use std::fmt;
use std::str::FromStr;

use wsm5::{Error, Field, Fields, Float, Scheme};
use wsm5_physics::number::fixed::{exp2, log2, pow};

use super::table::{column, table};
use crate::Updraft;
use crate::input::Settings;
use crate::updraft::sin_pi;

const LEVELS: usize = 120;

// KiD's own constants, which only build the air.
const GRAVITY: f64 = 9.81;
const CP: f64 = 1005.0;
const R: f64 = 287.05;

/// The time between the rows of an updraft's table, s.
const TABLE_STEP: f64 = 5.0;

/// Heights (m), with θ (K) and vapour (g kg⁻¹).
const WARM: &[[f64; 3]] = &[[0.0, 297.9, 15.0], [740.0, 297.9, 13.8], [3260.0, 312.66, 2.4]];
const MIXED: &[[f64; 3]] = &[[0.0, 257.0, 0.915], [450.0, 257.0, 0.915], [480.0, 262.5, 0.8], [2000.0, 272.0, 0.55]];

/// A column of 120 layers in which θ is held, with its updraft.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Case {
    /// A warm cumulus: one pulse of ten minutes, and its rain.
    Warm1,
    /// The same air, rising and sinking for two hours.
    Warm2,
    /// The same, dying away.
    Warm3,
    /// An Arctic stratocumulus of supercooled water and ice.
    Mixed1,
    /// Deep convection.
    Deep2,
}

impl Case {
    /// Every case.
    pub const ALL: &[Self] = &[Self::Warm1, Self::Warm2, Self::Warm3, Self::Mixed1, Self::Deep2];

    /// Its name, the height of its top (m) and its duration (s).
    const fn facts(self) -> (&'static str, f64, f64) {
        match self {
            Self::Warm1 => ("warm1", 3000.0, 3600.0),
            Self::Warm2 => ("warm2", 3000.0, 7200.0),
            Self::Warm3 => ("warm3", 3000.0, 3600.0),
            Self::Mixed1 => ("mixed1", 1000.0, 21_600.0),
            Self::Deep2 => ("deep2", 16_000.0, 7200.0),
        }
    }

    /// Its name in KiD.
    pub const fn name(self) -> &'static str {
        self.facts().0
    }

    /// How long it lasts, s. After that its air is still.
    pub const fn duration(self) -> f64 {
        self.facts().2
    }

    /// Steps of 1 s with θ held, and the defaults for the rest.
    pub fn settings(self) -> Settings {
        Settings { hold_theta: true, ..Settings::new(1.0) }
    }

    /// The height at which KiD takes level `k`'s sounding and wind, which is its top, m.
    fn height(self, k: usize) -> f64 {
        (k + 1) as f64 * self.facts().1 / LEVELS as f64
    }

    /// Its updraft.
    pub fn updraft<T: Float>(self) -> Updraft<T> {
        let exp = |x: f64| if x < -25.0 { 0.0 } else { exp2(x * LOG2_E) };
        let tabulated = |w: &dyn Fn(f64, f64) -> f64| {
            let intervals = (self.duration() / TABLE_STEP) as usize;
            Updraft::tabulated(self.duration(), intervals, LEVELS, |k, t| w(self.height(k), t))
        };
        match self {
            Self::Warm1 => Updraft::pulse(2.0, 600.0, LEVELS).expect("it is within range"),
            Self::Warm2 => tabulated(&|_, t| 2.0 * sin_pi(t / 600.0)),
            Self::Warm3 => tabulated(&|_, t| 2.0 * sin_pi(t / 600.0) * exp(-t / 1200.0)),
            Self::Mixed1 => tabulated(&|z, t| 0.3 * sin_pi(t / 600.0) * z / 400.0),
            Self::Deep2 => tabulated(&|z, t| {
                let (along, across) = (z / 10_000.0 + t / 1200.0 - 1.0, z / 10_000.0 - t / 1200.0);
                16.0 * exp(-(along * along / 0.72 + across * across / 0.08) / (log2(16.0 / 6.0) / LOG2_E))
            }),
        }
    }

    /// Its air at the start.
    ///
    /// The pressure follows from a θ that lags behind the sounding, and starts with the top layer's drop. Both are
    /// KiD's ways, and plain hydrostatic balance would move deep2 by up to 14 %.
    pub fn column<T: Float>(self, scheme: Scheme) -> Fields<T> {
        let (th, q) = self.sounding();
        let mut lagging = th.clone();
        for k in (0..10).flat_map(|_sweep| 1..LEVELS) {
            lagging[k] = (lagging[k] + lagging[k - 1]) / 2.0;
        }
        let delz = self.height(0);
        let drop = |k: usize| 2.0 * GRAVITY * delz / (CP * (lagging[k] + lagging[k.saturating_sub(1)]));

        let (mut fields, mut pii) = (Fields::zeros(scheme, 1, LEVELS, 1), 1.0 - drop(LEVELS - 1));
        for k in 0..LEVELS {
            let p = 1e5 * pow(pii, CP / R);
            let values = [th[k], q[k], pii, p / (R * pii * lagging[k]), p, delz];
            for (field, value) in
                [Field::Th, Field::Q, Field::Pii, Field::Den, Field::P, Field::Delz].into_iter().zip(values)
            {
                fields[field][[0, k, 0]] = T::from_f64(value);
            }
            pii -= drop(k);
        }
        fields
    }

    /// θ (K) and vapour (kg kg⁻¹) at each level.
    fn sounding(self) -> (Vec<f64>, Vec<f64>) {
        let points = match self {
            Self::Deep2 => return (column(table!("deep2.sounding"), "th"), column(table!("deep2.sounding"), "q")),
            Self::Mixed1 => MIXED,
            Self::Warm1 | Self::Warm2 | Self::Warm3 => WARM,
        };
        let at = |z: f64| {
            let above = points.partition_point(|point| point[0] < z);
            let (low, high) = (points[above - 1], points[above]);
            let [th, q] = [1, 2].map(|n| low[n] + (high[n] - low[n]) * (z - low[0]) / (high[0] - low[0]));
            (th, q / 1000.0)
        };
        (0..LEVELS).map(|k| at(self.height(k))).unzip()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Case {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|case| case.name().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|case| case.name()).collect();
            Error::Argument(format!("unknown case {text:?}; use one of {}", names.join(", ")))
        })
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use wsm5::{Field, Scheme};

    use super::{Case, column, table};

    #[test]
    fn the_deep_column_has_kids_exner_function_and_density() {
        let fields = Case::Deep2.column::<f64>(Scheme::Wsm5);
        for field in [Field::Pii, Field::Den] {
            let expected = column(table!("deep2.sounding"), field.name());
            assert_relative_eq!(fields[field].as_slice().unwrap(), &expected[..], max_relative = 5e-6);
        }
    }
}
