//! Writes a step's inputs as a case file. The netcdf3 crate does so with no C library.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::rc::Rc;

use netcdf3::{DataSet, DataType, FileWriter, InvalidDataSet, Version, WriteError};

use crate::ffi::boundary::string;
use crate::ffi::tile::{CTile, CheckedTile};
use crate::{
    FORMAT_VERSION, Field, Float, MAX_COLUMNS, MAX_LEVELS, Options, Parameter, Parameters, RawArrays, Role, VERSION,
};

/// One of the host's arrays, to be written as a variable.
struct HostArray<T> {
    name: &'static str,
    units: &'static str,
    is_volume: bool,
    /// The tile's first element, or null for a running total that the host does not keep, which is written as 0.
    first: *const T,
}

/// Writes a step's inputs, and all the settings that a replay needs.
///
/// # Safety
/// `checked` is what `tile` gave. The tile's arrays are in host memory, and its time is null or a C string.
pub unsafe fn write<T: Float>(
    file: File,
    tile: &CTile<T>,
    checked: &CheckedTile<T>,
    dt: f64,
    options: &Options,
) -> io::Result<()> {
    let layout = &checked.arrays;
    if layout.levels > MAX_LEVELS || layout.rows * layout.width > MAX_COLUMNS {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let arrays = host_arrays(tile, checked, options);
    let invalid = |error: InvalidDataSet| io::Error::other(error.to_string());
    let mut header = declare(layout, &arrays).map_err(invalid)?;
    // SAFETY: passed on.
    let time = unsafe { string(tile.time) }.and_then(|time| time.to_str().ok());
    describe_step(&mut header, options, checked, dt, tile.nest, time).map_err(invalid)?;

    let mut output = SharedFile(Rc::new(RefCell::new(BufWriter::new(file))));
    let write_values = || {
        let mut writer = FileWriter::open_seek_write("", Box::new(output.clone()))?;
        writer.set_def(&header, Version::Offset64Bit, 0)?;
        for array in &arrays {
            match data_type::<T>() {
                // SAFETY: passed on.
                DataType::F32 => writer.write_var_f32(array.name, &unsafe { array.gather(layout) }?),
                // SAFETY: passed on.
                _ => writer.write_var_f64(array.name, &unsafe { array.gather(layout) }?),
            }?;
        }
        writer.close()
    };
    write_values().map_err(|error| match error {
        WriteError::IOErrorKind(kind) => kind.into(),
        other => io::Error::other(format!("{other:?}")),
    })?;
    output.flush()?;
    output.0.borrow().get_ref().sync_all()
}

fn host_arrays<T>(tile: &CTile<T>, checked: &CheckedTile<T>, options: &Options) -> Vec<HostArray<T>> {
    let is_input = |&field: &Field| {
        let is_present = !checked.arrays[field].is_null() || field.role() == Role::Total;
        field.is_read() && field.is_in(options.scheme) && is_present
    };
    let fields = Field::ALL.iter().copied().filter(is_input).map(|field| HostArray {
        name: field.name(),
        units: field.units(),
        is_volume: field.is_volume(),
        first: checked.arrays[field].cast_const(),
    });
    let positions = [("lat", "degrees_north", tile.lat), ("lon", "degrees_east", tile.lon)];
    let positions = positions.into_iter().filter(|(.., array)| !array.is_null()).map(|(name, units, array)| {
        HostArray { name, units, is_volume: false, first: array.wrapping_add(checked.surface_offset) }
    });
    let parameters = checked.arrays.varying().map(|parameter| HostArray {
        name: parameter.name(),
        units: parameter.units(),
        is_volume: false,
        first: checked.arrays[parameter].cast_const(),
    });
    fields.chain(positions).chain(parameters).collect()
}

impl<T: Float> HostArray<T> {
    /// The tile's values without the halos, as the type that netcdf3 asks for.
    ///
    /// # Safety
    /// The array lies in host memory as `layout` says.
    unsafe fn gather<U: Float>(&self, layout: &RawArrays<T>) -> Result<Vec<U>, WriteError> {
        let (levels, row_stride) =
            if self.is_volume { (layout.levels, layout.row_stride) } else { (1, layout.surface_stride) };
        let mut values = Vec::new();
        let count = layout.rows * levels * layout.width;
        values.try_reserve(count).map_err(|_| WriteError::IOErrorKind(ErrorKind::OutOfMemory))?;
        if !self.first.is_null() {
            let lines =
                (0..layout.rows).flat_map(|j| (0..levels).map(move |k| j * row_stride + k * layout.level_stride));
            let offsets = lines.flat_map(|line| line..line + layout.width);
            // SAFETY: each element is in the tile.
            values.extend(offsets.map(|offset| U::from_f64(unsafe { self.first.add(offset).read_unaligned() }.into())));
        }
        values.resize(count, U::default());
        Ok(values)
    }
}

fn data_type<T>() -> DataType {
    if size_of::<T>() == size_of::<f32>() { DataType::F32 } else { DataType::F64 }
}

fn declare<T>(layout: &RawArrays<T>, arrays: &[HostArray<T>]) -> Result<DataSet, InvalidDataSet> {
    let mut header = DataSet::new();
    for (name, length) in [("j", layout.rows), ("k", layout.levels), ("i", layout.width)] {
        header.add_fixed_dim(name, length)?;
    }
    for array in arrays {
        header.add_var(array.name, if array.is_volume { &["j", "k", "i"] } else { &["j", "i"] }, data_type::<T>())?;
        header.add_var_attr_string(array.name, "units", array.units)?;
    }
    Ok(header)
}

fn describe_step<T>(
    header: &mut DataSet,
    options: &Options,
    checked: &CheckedTile<T>,
    dt: f64,
    nest: i32,
    time: Option<&str>,
) -> Result<(), InvalidDataSet> {
    header.add_global_attr_f64("delt", vec![dt])?;
    header.add_global_attr_string("scheme", options.scheme.name())?;
    header.add_global_attr_string("edition", options.edition.name())?;
    header.add_global_attr_i32("conserve", vec![options.conserve.into()])?;
    header.add_global_attr_i32("format_version", vec![FORMAT_VERSION])?;
    header.add_global_attr_string("wsm5_version", VERSION)?;
    let parameters = shared_parameters(options.parameters, !checked.arrays[Parameter::HAIL].is_null());
    if !parameters.is_empty() {
        header.add_global_attr_string("parameters", parameters)?;
    }
    for (name, value) in checked.constants.named() {
        header.add_global_attr_f64(&format!("constant_{name}"), vec![value])?;
    }
    if nest != 0 {
        header.add_global_attr_i32("nest", vec![nest])?;
    }
    time.map_or(Ok(()), |time| header.add_global_attr_string("model_time", time))
}

/// The handle's parameters as text. Where `hail_opt` varies, so do the defaults, and a parameter that the handle
/// has set must be named even if it equals one of its two defaults.
fn shared_parameters(parameters: Parameters, hail_varies: bool) -> String {
    if !hail_varies {
        return parameters.to_string();
    }
    let with_hail = |hail| {
        let mut parameters = parameters;
        parameters.set(Parameter::HAIL.name(), hail).expect("it is 0 or 1");
        parameters
    };
    let [graupel, hail] = [0.0, 1.0].map(with_hail);
    let set: BTreeSet<_> = graupel.changed().chain(hail.changed()).map(|(parameter, _)| parameter).collect();
    let set = set.into_iter().filter(|&parameter| parameter != Parameter::HAIL);
    set.map(|parameter| format!("{}={:e}", parameter.name(), parameters.get(parameter))).collect::<Vec<_>>().join(",")
}

/// netcdf3 writes value by value, and keeps the stream that it is given. Sharing a buffered stream with it
/// lets us flush that afterwards, and so learn of a full disk.
#[derive(Clone)]
struct SharedFile(Rc<RefCell<BufWriter<File>>>);

impl Write for SharedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.borrow_mut().flush()
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.borrow_mut().seek(to)
    }
}

#[cfg(test)]
mod tests {
    use super::shared_parameters;

    #[test]
    fn a_default_of_graupel_is_named_where_some_columns_may_have_hail() {
        let parameters = "xncr=1e8,n0g=4e6".parse().unwrap();
        assert_eq!(shared_parameters(parameters, false), "xncr=1e8");
        assert_eq!(shared_parameters(parameters, true), "xncr=1e8,n0g=4e6");
    }
}
