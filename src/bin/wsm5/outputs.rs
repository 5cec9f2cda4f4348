//! Arrays for the optional outputs of a step.

use ndarray::Array3;
use wsm5::{Float, Radii, Rate, Tile};

use crate::window::Shape;

/// The names of the diagnostics.
pub const DIAGNOSTICS: [&str; 4] = ["re_cloud", "re_ice", "re_snow", "refl_10cm"];

/// The diagnostics and, if asked for, the rates.
pub struct Outputs<T> {
    /// In the order of [`DIAGNOSTICS`].
    pub diagnostics: [Array3<T>; 4],
    /// In the order of [`Rate::ALL`], or empty.
    pub rates: Vec<Array3<T>>,
}

impl<T: Float> Outputs<T> {
    pub fn new(shape: Shape, rates: bool) -> Self {
        let volume = || Array3::default((shape.rows, shape.levels, shape.width));
        let count = if rates { Rate::COUNT } else { 0 };
        Self { diagnostics: std::array::from_fn(|_| volume()), rates: (0..count).map(|_| volume()).collect() }
    }

    /// Has `tile` write the rates here, and the diagnostics too if `diagnose`.
    pub fn attach<'a>(&'a mut self, mut tile: Tile<'a, T>, diagnose: bool) -> Tile<'a, T> {
        if diagnose {
            let [cloud, ice, snow, reflectivity] = self.diagnostics.each_mut().map(|array| array.view_mut());
            tile.radii = Some(Radii { cloud, ice, snow });
            tile.refl_10cm = Some(reflectivity);
        }
        for (&rate, array) in Rate::ALL.iter().zip(&mut self.rates) {
            tile.rates.request(rate, array.view_mut());
        }
        tile
    }

    /// Every array with its name.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, &Array3<T>)> {
        let names = DIAGNOSTICS.into_iter().chain(Rate::ALL.iter().map(|rate| rate.name()));
        names.zip(self.diagnostics.iter().chain(&self.rates))
    }
}
