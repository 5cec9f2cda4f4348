//! What a kernel that steps is compiled to do. Each of these abilities costs registers, and so time.

pub trait Mode: Copy {
    /// Whether there may be several minor steps, between which the temperature and the first vapour are
    /// held in scratch. With one, the caller's arrays serve.
    const STEPS: bool;
    /// Whether the fall's profiles may be in scratch rather than shared memory, and offsets may pass 32 bits.
    const GENERAL: bool;
    /// Whether it keeps the process rates.
    const RATES: bool;
}

macro_rules! modes {
    ($($name:ident: $steps:literal $general:literal $rates:literal;)+) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Mode for $name {
            const STEPS: bool = $steps;
            const GENERAL: bool = $general;
            const RATES: bool = $rates;
        }
    )+};
}

modes! {
    OneStep: false false false;
    Steps: true false false;
    General: true true false;
    Rates: true true true;
}
