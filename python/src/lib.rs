//! `wsm5._core`: the library's handle and experiments, on bare arrays. `wsm5/_core.pyi` describes it to Python,
//! where dimensions get their names.

mod cases;
mod errors;
mod given;
mod handle;
mod layout;
mod plain;
mod plan;
mod run;
mod slabs;
mod source;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        cases::{kid_case, sounding},
        errors::Fault,
        handle::Handle,
        plain::{attributes_of, direction, nearest, time_attributes},
        plan::Plan,
        source::Source,
    };

    #[pymodule_export]
    const VERSION: &str = wsm5::VERSION;
}
