//! Ten minutes of rain from one moist column: `cargo run --release --example column`.

use wsm5::{Options, State, Wsm5};

const LEVELS: usize = 20;

/// The rain that reaches the ground, mm.
pub fn rain() -> Result<f32, wsm5::Error> {
    let mut state = State::<f32>::zeros(1, LEVELS, 1);
    for k in 0..LEVELS {
        let cell = [0, k, 0];
        let pii = 0.995 - 0.01 * k as f32;
        state.th[cell] = 300.0;
        state.pii[cell] = pii;
        state.p[cell] = 1e5 * pii.powf(3.5);
        state.den[cell] = state.p[cell] / (287.0 * 300.0 * pii);
        state.delz[cell] = 300.0;
        state.q[cell] = 0.014;
    }

    let scheme = Wsm5::new(Options::default())?;
    for _ in 0..30 {
        scheme.step(state.tile(), 20.0)?;
    }
    Ok(state.rain[[0, 0]])
}

fn main() -> Result<(), wsm5::Error> {
    println!("{:.2} mm of rain", rain()?);
    Ok(())
}
