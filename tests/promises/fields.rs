//! A program that uses each name of the Rust section of the release's manual.

use wsm5::ndarray::s;
use wsm5::{Arrays, Field, Fields, Options, Scheme, State, Tile, Wsm5};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::default();
    options.scheme = Scheme::Wsm6;
    options.parameters = "xncr=1e8,hail_opt=1".parse()?;
    let wsm6 = Wsm5::new(options)?;

    let mut fields = Fields::<f64>::zeros(Scheme::Wsm6, 1, 8, 3);
    let air = [(Field::Th, 280.0), (Field::Pii, 0.98), (Field::Den, 1.1), (Field::P, 9e4), (Field::Delz, 200.0)];
    for (field, value) in air.into_iter().chain([(Field::Q, 0.01), (Field::Qg, 1e-3)]) {
        fields[field].fill(value);
    }
    wsm6.step_arrays(fields.arrays(), 20.0)?;

    // The middle column alone, as inside halos.
    let mut arrays = Arrays::default();
    for (&field, array) in &mut fields.fields {
        arrays.write(field, array.slice_mut(s![.., .., 1..2]));
    }
    wsm6.step_arrays(arrays, 20.0)?;
    println!("{:?} mm", fields[Field::Rain].iter().collect::<Vec<_>>());

    let mut state = State::<f32>::zeros(1, 3, 1);
    let tile: Tile<f32> = state.tile();
    println!("empty air is refused: {}", Wsm5::new(Options::default())?.step(tile, 10.0).is_err());
    Ok(())
}
