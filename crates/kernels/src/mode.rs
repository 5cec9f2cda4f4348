//! What a kernel is compiled to do. Each of these abilities costs registers, and so time.

pub trait Mode: Copy {
    /// Whether a block may have fewer columns than a warp has lanes.
    const NARROW: bool;
    /// Whether the caller may have given temperature, and so no Π.
    const TEMPERATURE: bool;
    /// Whether there may be any number of minor steps, between which the temperature and the first vapour are
    /// held in shared memory. With exactly one, the caller's arrays serve.
    const STEPS: bool;
    /// Whether it keeps the process rates, and offsets may pass 32 bits.
    const GENERAL: bool;
}

macro_rules! modes {
    ($($name:ident: $narrow:literal $temperature:literal $steps:literal $general:literal;)+) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Mode for $name {
            const NARROW: bool = $narrow;
            const TEMPERATURE: bool = $temperature;
            const STEPS: bool = $steps;
            const GENERAL: bool = $general;
        }
    )+};
}

modes! {
    OneStep: false false false false;
    Tall: true true false false;
    Steps: true true true false;
    General: true true true true;
    Radar: false true false true;
}
