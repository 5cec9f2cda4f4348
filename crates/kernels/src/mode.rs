//! What a kernel is compiled to do. Each of these abilities costs registers, and so time.

pub trait Mode: Copy {
    /// Whether a block may have fewer columns than a warp has lanes.
    const NARROW: bool;
    /// Whether the caller may have given temperature, and so no Π.
    const TEMPERATURE: bool;
    /// Whether the host may ask for marks of what changes.
    const MARKS: bool;
    /// Whether each column may have coefficients of its own.
    const BY_COLUMN: bool;
    /// Whether there may be any number of minor steps, between which the temperature and the initial vapour are
    /// held in shared memory. With exactly one, the caller's arrays serve.
    const STEPS: bool;
    /// Whether it records the process rates, and offsets may exceed 32 bits.
    const GENERAL: bool;
}

macro_rules! modes {
    ($($name:ident: $narrow:literal $temperature:literal $marks:literal $by_column:literal $steps:literal $general:literal;)+) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Mode for $name {
            const NARROW: bool = $narrow;
            const TEMPERATURE: bool = $temperature;
            const MARKS: bool = $marks;
            const BY_COLUMN: bool = $by_column;
            const STEPS: bool = $steps;
            const GENERAL: bool = $general;
        }
    )+};
}

modes! {
    OneStep: false false false false false false;
    Tall: true true true false false false;
    ByColumn: true true true true false false;
    Steps: true true true false true false;
    General: true true true true true true;
    BrightBand: false true false false false true;
    Derive: false true false true false true;
}
