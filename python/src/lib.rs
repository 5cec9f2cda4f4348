//! `wsm5._core`: the library's handle and experiments, on bare arrays. `wsm5/_core.pyi` describes it to Python,
//! where dimensions get their names.

mod arguments;
mod cases;
mod errors;
mod inputs;
mod interrupts;
mod job;
mod layout;
mod plain;
mod points;
mod results;
mod source;
mod stepper;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::{
        cases::{kid_case, sounding},
        errors::Fault,
        job::Job,
        plain::{attributes_of, check_parameter, direction, nearest, parameter_labels, volume_names},
        points::{
            process_outputs, process_units, processes, profile_columns, profile_outputs, profile_units, unit_conversion,
        },
        source::Source,
        stepper::Stepper,
    };

    #[pymodule_export]
    const VERSION: &str = wsm5::VERSION;

    #[pymodule_export]
    const GRAVITY: f64 = wsm5_experiment::GRAVITY;

    #[pymodule_export]
    const IS_SET: &str = wsm5_experiment::driver::IS_SET;

    #[pymodule_init]
    fn init(module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        crate::interrupts::install(module.py())
    }
}
