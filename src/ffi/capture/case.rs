//! What the file of a captured call holds.

use std::fs::File;
use std::io::{self, ErrorKind};

use super::classic::{self, Header, Value, Variable};
use crate::ffi::boundary::string;
use crate::ffi::text::Text;
use crate::ffi::tile::{CTile, Call};
use crate::{Constants, Field, Float, MAX_COLUMNS, MAX_LEVELS, Options, Role, Scheme, VERSION};

/// Writes a call's inputs.
///
/// # Safety
/// `call` is what `tile.checked` gave. The tile's arrays are in host memory, and its time is null or a C string.
pub unsafe fn write<T: Float>(
    file: &mut File,
    tile: &CTile<T>,
    call: &Call<T>,
    dt: f64,
    options: &Options,
) -> io::Result<()> {
    let arrays = &call.arrays;
    if arrays.levels > MAX_LEVELS || arrays.rows * arrays.width > MAX_COLUMNS {
        return Err(ErrorKind::FileTooLarge.into());
    }
    // A running total that the host does not keep is written as 0.
    let is_kept = |field: &&Field| {
        field.is_read() && field.is_in(options.scheme) && (!arrays[**field].is_null() || field.role() == Role::Total)
    };
    let fields = Field::ALL.iter().filter(is_kept).map(|&field| {
        let variable = Variable { name: field.name(), units: field.units(), is_volume: field.is_volume() };
        (variable, arrays[field].cast_const())
    });
    let places = [("lat", "degrees_north", tile.lat), ("lon", "degrees_east", tile.lon)];
    let places = places.into_iter().filter(|place| !place.2.is_null()).map(|(name, units, array)| {
        (Variable { name, units, is_volume: false }, array.wrapping_add(call.surface_offset))
    });
    let variables = fields.chain(places);

    let mut header = Header::new([arrays.rows, arrays.levels, arrays.width])?;
    describe_step(&mut header, options, &call.constants, dt, !tile.t.is_null());
    if tile.nest != 0 {
        header.attribute("nest", Value::Int(tile.nest));
    }
    // SAFETY: passed on.
    if let Some(time) = unsafe { string(tile.time) }.and_then(|time| time.to_str().ok()) {
        header.attribute("model_time", Value::Text(Text::<64>::of(time).as_str()));
    }

    let mut output = header.finish::<T>(file, variables.clone().map(|(variable, _)| variable))?;
    for (variable, first) in variables {
        let (levels, row_stride) =
            if variable.is_volume { (arrays.levels, arrays.row_stride) } else { (1, arrays.surface_stride) };
        let lines = (0..arrays.rows).flat_map(|j| (0..levels).map(move |k| j * row_stride + k * arrays.level_stride));
        for offset in lines.flat_map(|line| line..line + arrays.width) {
            // SAFETY: the element is in the tile.
            output.value(if first.is_null() { T::default() } else { unsafe { first.add(offset).read_unaligned() } })?;
        }
    }
    output.flush()
}

/// All that a replay needs besides the arrays: `Settings::attributes`, with no allocation.
fn describe_step(header: &mut Header, options: &Options, constants: &Constants, dt: f64, has_temperature: bool) {
    let (is_wsm5, is_tuned) = (options.scheme == Scheme::Wsm5, !options.parameters.is_default());
    header.attribute("delt", Value::Double(dt));
    header.attribute("scheme", Value::Text(options.scheme.name()));
    header.attribute("edition", Value::Text(options.edition.name()));
    header.attribute("conserve", Value::Int(options.conserve.into()));
    header.attribute(
        "format_version",
        Value::Int(if is_wsm5 && !is_tuned && !has_temperature { 1 } else { crate::FORMAT_VERSION }),
    );
    header.attribute("wsm5_version", Value::Text(VERSION));
    if is_tuned {
        header.attribute("parameters", Value::Text(Text::<{ classic::LONGEST_TEXT }>::of(options.parameters).as_str()));
    }
    for (name, value) in constants.named() {
        header.attribute(Text::<64>::of(format_args!("constant_{name}")).as_str(), Value::Double(value));
    }
}
