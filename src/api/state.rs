//! Owned arrays for WSM5, as a struct with a member for each.

use ndarray::{Array2, Array3, Axis};

use crate::{Constants, Field, Fields, Float, Rates, Tile};

/// The arrays that a step of WSM5 needs, packed. The members are those of [`Tile`]. [`Fields`] serves both schemes.
#[derive(Clone, Debug, PartialEq)]
pub struct State<T> {
    /// Potential temperature, K.
    pub th: Array3<T>,
    /// Vapour, kg kg⁻¹.
    pub q: Array3<T>,
    /// Cloud water, kg kg⁻¹.
    pub qc: Array3<T>,
    /// Cloud ice, kg kg⁻¹.
    pub qi: Array3<T>,
    /// Rain, kg kg⁻¹.
    pub qr: Array3<T>,
    /// Snow, kg kg⁻¹.
    pub qs: Array3<T>,
    /// Exner function.
    pub pii: Array3<T>,
    /// Density of dry air, kg m⁻³.
    pub den: Array3<T>,
    /// Pressure, Pa.
    pub p: Array3<T>,
    /// Thickness of the layer, m.
    pub delz: Array3<T>,
    /// Running total of all precipitation, mm.
    pub rain: Array2<T>,
    /// Running total of snow and ice, mm of water.
    pub snow: Array2<T>,
    /// The last step's precipitation, mm.
    pub rainncv: Array2<T>,
    /// The last step's snow and ice, mm of water.
    pub snowncv: Array2<T>,
    /// The frozen share of the last step's precipitation.
    pub sr: Array2<T>,
}

/// Lists the arrays of one kind with their names.
macro_rules! listed {
    ($shared:ident, $exclusive:ident, $array:ident, $count:literal, $what:literal: $($field:ident),+) => {
        #[doc = concat!("The ", $what, " with their names.")]
        pub fn $shared(&self) -> [(&'static str, &$array<T>); $count] {
            [$((stringify!($field), &self.$field)),+]
        }

        #[doc = concat!("The ", $what, " with their names, for writing.")]
        pub fn $exclusive(&mut self) -> [(&'static str, &mut $array<T>); $count] {
            [$((stringify!($field), &mut self.$field)),+]
        }
    };
}

impl<T: Float> State<T> {
    /// Zeros on `(j, k, i)`.
    pub fn zeros(rows: usize, levels: usize, width: usize) -> Self {
        let [th, q, qc, qi, qr, qs, pii, den, p, delz] =
            std::array::from_fn(|_| Array3::from_elem((rows, levels, width), T::default()));
        let [rain, snow, rainncv, snowncv, sr] =
            std::array::from_fn(|_| Array2::from_elem((rows, width), T::default()));
        Self { th, q, qc, qi, qr, qs, pii, den, p, delz, rain, snow, rainncv, snowncv, sr }
    }

    listed!(volumes, volumes_mut, Array3, 10, "volumes": th, q, qc, qi, qr, qs, pii, den, p, delz);
    listed!(surfaces, surfaces_mut, Array2, 5, "surface fields": rain, snow, rainncv, snowncv, sr);

    /// Views of all the arrays, with WRF's constants and no diagnostics or rates.
    pub fn tile(&mut self) -> Tile<'_, T> {
        Tile {
            th: self.th.view_mut(),
            q: self.q.view_mut(),
            qc: self.qc.view_mut(),
            qi: self.qi.view_mut(),
            qr: self.qr.view_mut(),
            qs: self.qs.view_mut(),
            pii: self.pii.view(),
            den: self.den.view(),
            p: self.p.view(),
            delz: self.delz.view(),
            rain: self.rain.view_mut(),
            snow: Some(self.snow.view_mut()),
            rainncv: self.rainncv.view_mut(),
            snowncv: Some(self.snowncv.view_mut()),
            sr: self.sr.view_mut(),
            radii: None,
            refl_10cm: None,
            rates: Rates::default(),
            constants: Constants::WRF,
        }
    }

    /// The same columns repeated, or cut, to `rows` by `width`.
    pub fn tiled(&self, rows: usize, width: usize) -> Self {
        let (period_j, _, period_i) = self.th.dim();
        self.gathered(rows, width, |j, i| (j % period_j, i % period_i))
    }

    /// A state of `rows` by `width` columns whose column `(j, i)` is column `source(j, i)` of this one.
    pub fn gathered(&self, rows: usize, width: usize, source: impl Fn(usize, usize) -> (usize, usize)) -> Self {
        Fields::from(self).gathered(rows, width, source).into()
    }

    /// The same state in another precision.
    pub fn cast<U: Float>(&self) -> State<U> {
        Fields::from(self).cast().into()
    }
}

fn field(name: &str) -> Field {
    Field::named(name).expect("a state's arrays have the names of fields")
}

impl<T: Float> From<&State<T>> for Fields<T> {
    fn from(state: &State<T>) -> Self {
        let volumes = state.volumes().map(|(name, array)| (field(name), array.clone()));
        let surfaces = state.surfaces().map(|(name, array)| (field(name), array.clone().insert_axis(Axis(1))));
        Self { fields: volumes.into_iter().chain(surfaces).collect(), ..Self::default() }
    }
}

impl<T: Float> From<Fields<T>> for State<T> {
    /// Those of the fields that a state has. Any that is absent is left empty.
    fn from(Fields { mut fields, .. }: Fields<T>) -> Self {
        let mut state = Self::zeros(0, 0, 0);
        for (name, array) in state.volumes_mut() {
            *array = fields.remove(&field(name)).unwrap_or_default();
        }
        for (name, array) in state.surfaces_mut() {
            *array = fields.remove(&field(name)).map(|array| array.remove_axis(Axis(1))).unwrap_or_default();
        }
        state
    }
}
