//! Ten minutes of rain from one moist column: `cargo run --release --example column`.

use wsm5::{Field, Fields, Options, Wsm5};

const LEVELS: usize = 20;

/// The rain that reaches the ground, mm.
pub fn rain() -> Result<f32, wsm5::Error> {
    // For WSM6, set `options.scheme`. Nothing else changes.
    let options = Options::default();
    let mut fields = Fields::<f32>::zeros(options.scheme, 1, LEVELS, 1);
    fields[Field::Th].fill(300.0);
    fields[Field::Q].fill(0.014);
    fields[Field::Delz].fill(300.0);
    for k in 0..LEVELS {
        let pii = 0.995 - 0.01 * k as f32;
        let p = 1e5 * pii.powf(3.5);
        fields[Field::Pii][[0, k, 0]] = pii;
        fields[Field::P][[0, k, 0]] = p;
        fields[Field::Den][[0, k, 0]] = p / (287.0 * 300.0 * pii);
    }

    let scheme = Wsm5::new(options)?;
    for _ in 0..30 {
        scheme.step_arrays(fields.arrays(), 20.0)?;
    }
    Ok(fields[Field::Rain][[0, 0, 0]])
}

fn main() -> Result<(), wsm5::Error> {
    println!("{:.2} mm of rain", rain()?);
    Ok(())
}
