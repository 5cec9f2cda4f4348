//! Owned arrays for either scheme, by [`Field`] and by [`Rate`].

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use ndarray::{Array2, Array3};

use crate::{Arrays, Field, Float, Parameter, Rate, Role, Scheme};

/// The arrays of a step, packed, on `(j, k, i)`. A surface field has one level.
///
/// A step fills the diagnostics and the rates that have been [inserted](Fields::insert). Indexing by
/// one that is absent panics.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields<T> {
    /// The fields that are present.
    pub fields: BTreeMap<Field, Array3<T>>,
    /// The rates that are asked for.
    pub rates: BTreeMap<Rate, Array3<T>>,
    /// The parameters that have a value for each column, as surface fields. Others keep the handle's values.
    pub parameters: BTreeMap<Parameter, Array3<T>>,
}

impl<T: Float> Fields<T> {
    /// Zeros for all of a scheme's fields but the diagnostics.
    pub fn zeros(scheme: Scheme, rows: usize, levels: usize, width: usize) -> Self {
        let zeros = |field: Field| Array3::default((rows, if field.is_volume() { levels } else { 1 }, width));
        let (mut new, fields) = (Self::default(), Field::of(scheme).filter(|field| field.role() != Role::Diagnostic));
        new.fields.extend(fields.map(|field| (field, zeros(field))));
        new
    }

    /// Its rows, levels and width, which are those of its vapour.
    pub fn dim(&self) -> (usize, usize, usize) {
        self[Field::Q].dim()
    }

    /// WSM6 if it has graupel, and otherwise WSM5.
    pub fn scheme(&self) -> Scheme {
        if self.fields.contains_key(&Field::Qg) { Scheme::Wsm6 } else { Scheme::Wsm5 }
    }

    /// A field, if it is present.
    pub fn get(&self, field: Field) -> Option<&Array3<T>> {
        self.fields.get(&field)
    }

    /// A field, which is added as zeros if it is absent.
    pub fn insert(&mut self, field: Field) -> &mut Array3<T> {
        let (rows, levels, width) = self.dim();
        let shape = (rows, if field.is_volume() { levels } else { 1 }, width);
        self.fields.entry(field).or_insert_with(|| Array3::default(shape))
    }

    /// The same for a rate.
    pub fn request(&mut self, rate: Rate) -> &mut Array3<T> {
        let shape = self.dim();
        self.rates.entry(rate).or_insert_with(|| Array3::default(shape))
    }

    /// The same for a parameter's values by column, which start as `value`.
    pub fn vary(&mut self, parameter: Parameter, value: T) -> &mut Array3<T> {
        let (rows, _, width) = self.dim();
        self.parameters.entry(parameter).or_insert_with(|| Array3::from_elem((rows, 1, width), value))
    }

    /// Views of all the arrays, with WRF's constants.
    pub fn arrays(&mut self) -> Arrays<'_, T> {
        let mut arrays = Arrays::default();
        for (&field, array) in &mut self.fields {
            arrays.write(field, array.view_mut());
        }
        for (&rate, array) in &mut self.rates {
            arrays.request(rate, array.view_mut());
        }
        for (&parameter, array) in &self.parameters {
            arrays.vary(parameter, array.view());
        }
        arrays
    }

    /// What `change` makes of each array.
    pub fn map<U>(&self, change: impl Fn(&Array3<T>) -> Array3<U>) -> Fields<U> {
        // `collect` would compile a sort for each closure, which adds much to the time of a build.
        let mut new = Fields { fields: BTreeMap::new(), rates: BTreeMap::new(), parameters: BTreeMap::new() };
        new.fields.extend(self.fields.iter().map(|(&field, array)| (field, change(array))));
        new.rates.extend(self.rates.iter().map(|(&rate, array)| (rate, change(array))));
        new.parameters.extend(self.parameters.iter().map(|(&parameter, array)| (parameter, change(array))));
        new
    }

    /// The same arrays in another precision.
    pub fn cast<U: Float>(&self) -> Fields<U> {
        self.map(|array| array.mapv(|value| U::from_f64(value.into())))
    }

    /// The same columns repeated, or cut, to `rows` by `width`.
    #[must_use]
    pub fn tiled(&self, rows: usize, width: usize) -> Self {
        let (period_j, _, period_i) = self.dim();
        self.gathered(rows, width, |j, i| (j % period_j, i % period_i))
    }

    /// `rows` by `width` columns, of which `(j, i)` is column `source(j, i)` of these.
    #[must_use]
    pub fn gathered(&self, rows: usize, width: usize, source: impl Fn(usize, usize) -> (usize, usize)) -> Self {
        let sources = Array2::from_shape_fn((rows, width), |(j, i)| source(j, i));
        self.map(|array| {
            Array3::from_shape_fn((rows, array.dim().1, width), |(j, k, i)| {
                let (j, i) = sources[[j, i]];
                array[[j, k, i]]
            })
        })
    }
}

macro_rules! indexed {
    ($($key:ident: $map:ident),+) => {$(
        impl<T> Index<$key> for Fields<T> {
            type Output = Array3<T>;

            fn index(&self, key: $key) -> &Array3<T> {
                self.$map.get(&key).unwrap_or_else(|| panic!("there is no {}", key.name()))
            }
        }

        impl<T> IndexMut<$key> for Fields<T> {
            fn index_mut(&mut self, key: $key) -> &mut Array3<T> {
                self.$map.get_mut(&key).unwrap_or_else(|| panic!("there is no {}", key.name()))
            }
        }
    )+};
}

indexed!(Field: fields, Rate: rates, Parameter: parameters);
