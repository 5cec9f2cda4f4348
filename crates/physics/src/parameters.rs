//! The table of parameters: the scheme's own numbers, which a user may set.

use crate::rate::Rate;
use crate::variant::{Scheme, Schemes};

/// The part of the [`Coefficients`](crate::Coefficients) that a parameter enters.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Cloud,
    Ice,
    Rain,
    Snow,
    Graupel,
    Freezing,
    /// Those of the `SCALED` processes. It comes last.
    Factors,
}

impl Group {
    /// In the order of the coefficients' members.
    pub const ALL: &[Self] =
        &[Self::Cloud, Self::Ice, Self::Rain, Self::Snow, Self::Graupel, Self::Freezing, Self::Factors];
}

/// A row of the table.
struct Definition {
    name: &'static str,
    group: Group,
    /// Without and with `hail_opt`.
    defaults: [f64; 2],
    range: (f64, f64),
    units: &'static str,
    schemes: Schemes,
    meaning: &'static str,
}

macro_rules! parameters {
    ($($group:ident $name:ident = $default:literal $(or $hail:literal)? in $low:literal..=$high:literal
        $units:literal $schemes:ident, $meaning:literal;)+) => {
        const ROWS: &[Definition] = &[$(Definition {
            name: stringify!($name),
            group: Group::$group,
            defaults: [$default, [$($hail,)? $default][0]],
            range: ($low, $high),
            units: $units,
            schemes: Schemes::$schemes,
            meaning: $meaning,
        }),+];

        /// The number of each row.
        #[allow(non_camel_case_types)]
        enum RowNumber { $($name),+ }

        impl Parameters {$(
            #[inline(always)]
            pub(crate) fn $name(&self) -> f64 {
                self.get(Parameter(RowNumber::$name as usize))
            }
        )+}
    };
}

// A default after `or` is hail's.
parameters! {
    Graupel hail_opt = 0.0 in 0.0..=1.0 "1" Wsm6, "1 makes the graupel hail, by changing the defaults";
    Cloud xncr = 3e8 in 1e7..=3e9 "m-3" Both, "number of cloud droplets";
    Cloud r0 = 8e-6 in 2e-6..=2e-5 "m" Both, "radius of the droplets at which autoconversion starts";
    Cloud peaut = 0.55 in 0.05..=1.0 "1" Both, "collection efficiency in autoconversion";
    Rain n0r = 8e6 in 1e5..=1e9 "m-4" Both, "intercept of the sizes of rain";
    Snow n0s = 2e6 in 1e5..=1e9 "m-4" Both, "intercept of the sizes of snow at 0 °C";
    Snow alpha = 0.12 in 0.0..=0.2 "K-1" Both, "growth of snow's intercept with supercooling";
    Rain avtr = 841.9 in 50.0..=3000.0 "m^(1-b) s-1" Both, "a in the fall speed a·D^b of rain";
    Rain bvtr = 0.8 in 0.3..=1.0 "1" Both, "b in the fall speed of rain";
    Snow avts = 11.72 in 1.0..=100.0 "m^(1-b) s-1" Both, "a in the fall speed of snow";
    Snow bvts = 0.41 in 0.1..=0.8 "1" Both, "b in the fall speed of snow";
    Snow eacrc = 1.0 in 0.0..=1.0 "1" Both, "efficiency with which snow collects cloud water";
    Ice dicon = 11.9 in 5.0..=25.0 "m kg-0.5" Both, "diameter of an ice crystal over the root of its mass";
    Ice dimax = 5e-4 in 1e-4..=2e-3 "m" Both, "diameter at which an ice crystal counts as snow";
    Freezing pfrz1 = 100.0 in 1.0..=1000.0 "m-3 s-1" Both, "factor in Bigg's freezing";
    Freezing pfrz2 = 0.66 in 0.3..=0.8 "K-1" Both, "growth of Bigg's freezing with supercooling";
    Graupel n0g = 4e6 or 4e4 in 1e2..=1e9 "m-4" Wsm6, "intercept of the sizes of graupel";
    Graupel deng = 500.0 or 700.0 in 50.0..=1000.0 "kg m-3" Wsm6, "density of graupel";
    Graupel avtg = 330.0 or 285.0 in 5.0..=3000.0 "m^(1-b) s-1" Wsm6, "a in the fall speed of graupel";
    Graupel bvtg = 0.8 in 0.1..=1.0 "1" Wsm6, "b in the fall speed of graupel";
    Snow qs0 = 6e-4 in 1e-5..=1e-2 "kg kg-1" Wsm6, "snow beyond which it aggregates into graupel";
}

/// The processes that have a factor.
pub const SCALED: [Rate; scaled_before(Rate::COUNT)] = {
    let (mut scaled, mut n) = ([Rate::ALL[0]; _], 0);
    while n < Rate::COUNT {
        if Rate::ALL[n].factor_name().is_some() {
            scaled[scaled_before(n)] = Rate::ALL[n];
        }
        n += 1;
    }
    scaled
};

/// For each rate that has a factor, its place in [`SCALED`].
pub const PLACE_OF_FACTOR: [usize; Rate::COUNT] = {
    let (mut places, mut n) = ([usize::MAX; _], 0);
    while n < SCALED.len() {
        places[SCALED[n] as usize] = n;
        n += 1;
    }
    places
};

/// How many of the first `rates` have a factor.
const fn scaled_before(rates: usize) -> usize {
    if rates == 0 { 0 } else { scaled_before(rates - 1) + Rate::ALL[rates - 1].factor_name().is_some() as usize }
}

/// The row of a process's factor, but for its name.
const FACTOR: Definition = Definition {
    name: "",
    group: Group::Factors,
    defaults: [1.0; 2],
    range: (0.0, 10.0),
    units: "1",
    schemes: Schemes::Both,
    meaning: "factor of that process, before its caps and limits; 0 turns it off",
};

/// One of the numbers that [`Parameters`] can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parameter(pub(crate) usize);

impl Parameter {
    /// The number of parameters.
    pub const COUNT: usize = ROWS.len() + SCALED.len();

    /// `hail_opt`, which changes the defaults of graupel.
    pub const HAIL: Self = Self(RowNumber::hail_opt as usize);
    pub(crate) const BVTR: Self = Self(RowNumber::bvtr as usize);
    pub(crate) const BVTS: Self = Self(RowNumber::bvts as usize);
    pub(crate) const BVTG: Self = Self(RowNumber::bvtg as usize);

    #[doc(hidden)]
    pub const ALL: [Self; Self::COUNT] = {
        let (mut all, mut n) = ([Self(0); _], 0);
        while n < Self::COUNT {
            (all[n], n) = (Self(n), n + 1);
        }
        all
    };

    /// Every parameter.
    #[inline(always)]
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..Self::COUNT).map(Self)
    }

    /// The factors of the [`SCALED`] processes.
    #[inline(always)]
    pub(crate) fn factors() -> impl Iterator<Item = Self> {
        (ROWS.len()..Self::COUNT).map(Self)
    }

    /// The parameter of that name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|parameter| parameter.name().eq_ignore_ascii_case(name))
    }

    /// The process whose factor it is, if it is one.
    pub fn scales(self) -> Option<Rate> {
        Some(SCALED[self.0.checked_sub(ROWS.len())?])
    }

    /// Its place among [`Parameter::all`].
    #[doc(hidden)]
    #[inline(always)]
    pub fn number(self) -> usize {
        self.0
    }

    /// The part of the coefficients that it enters.
    #[doc(hidden)]
    #[inline(always)]
    pub fn group(self) -> Group {
        self.row().group
    }

    /// For a factor, its place in [`SCALED`].
    #[inline(always)]
    pub(crate) fn place_of_factor(self) -> usize {
        self.0 - ROWS.len()
    }

    #[inline(always)]
    fn row(self) -> &'static Definition {
        ROWS.get(self.0).unwrap_or(&FACTOR)
    }

    /// Its name, which is WRF's where WRF has one.
    pub fn name(self) -> &'static str {
        self.scales().and_then(Rate::factor_name).unwrap_or(self.row().name)
    }

    /// WRF's value, for graupel or for `hail`.
    #[inline(always)]
    pub fn default(self, hail: bool) -> f64 {
        let [with_graupel, with_hail] = self.row().defaults;
        if hail { with_hail } else { with_graupel }
    }

    /// The least and the greatest value that it may have.
    #[inline(always)]
    pub fn range(self) -> (f64, f64) {
        self.row().range
    }

    /// Whether it may have that value, which a NaN never is.
    #[inline(always)]
    pub fn admits(self, value: f64) -> bool {
        let (low, high) = self.range();
        if self == Self::HAIL { value == low || value == high } else { (low..=high).contains(&value) }
    }

    /// The same for a column's own value in an array of `T`, where the ends of the range have been rounded too.
    #[inline(always)]
    pub fn admits_in<T>(self, value: f64) -> bool {
        let (low, high) = self.range();
        self.admits(value)
            || (size_of::<T>() == 4 && (value == f64::from(low as f32) || value == f64::from(high as f32)))
    }

    /// Its units.
    pub fn units(self) -> &'static str {
        self.row().units
    }

    /// What it is, in a few words.
    pub fn description(self) -> &'static str {
        self.row().meaning
    }

    /// Whether a scheme has it.
    pub fn is_in(self, scheme: Scheme) -> bool {
        self.scales().map_or(self.row().schemes.include(scheme), |rate| rate.is_in(scheme))
    }
}

/// The values of a handle's parameters. The default is WRF's.
///
/// As text they are `name=value` with commas between, such as `xncr=1e8,n0r=2e7`. That is what they
/// are parsed from, and how those that differ from the defaults are printed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Parameters([f64; Parameter::COUNT]);

/// Stands for a parameter that has not been set. Its default may yet change, with `hail_opt`.
const UNSET: f64 = f64::NAN;

impl Default for Parameters {
    fn default() -> Self {
        Self([UNSET; _])
    }
}

impl PartialEq for Parameters {
    fn eq(&self, other: &Self) -> bool {
        self.changed().eq(other.changed())
    }
}

impl Parameters {
    /// A parameter's value.
    #[inline(always)]
    pub fn get(&self, parameter: Parameter) -> f64 {
        // Both are read first, since a branch here would keep a loop over columns from being vectorised.
        let (value, default) = (self.0[parameter.0], self.default_of(parameter));
        if value.is_nan() { default } else { value }
    }

    /// Those that differ from their defaults, with their values.
    pub fn changed(&self) -> impl Iterator<Item = (Parameter, f64)> {
        let values = Parameter::all().map(|parameter| (parameter, self.get(parameter)));
        values.filter(|&(parameter, value)| value != self.default_of(parameter))
    }

    /// Whether all have their defaults.
    pub fn is_default(&self) -> bool {
        self.changed().next().is_none()
    }

    /// Without those that a scheme lacks.
    #[must_use]
    pub fn only(mut self, scheme: Scheme) -> Self {
        Parameter::all().filter(|parameter| !parameter.is_in(scheme)).for_each(|parameter| self.0[parameter.0] = UNSET);
        self
    }

    /// The value must be in the parameter's range.
    #[inline(always)]
    pub(crate) fn put(&mut self, parameter: Parameter, value: f64) {
        // Adding 0 drops the sign of a zero.
        self.0[parameter.0] = value + 0.0;
    }

    #[inline(always)]
    fn default_of(&self, parameter: Parameter) -> f64 {
        parameter.default(self.0[Parameter::HAIL.0] == 1.0)
    }
}
