//! `WSM5_CAPTURE`: the inputs of chosen calls, written as case files.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::num::NonZero;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use ndarray::{Array2, ArrayViewD};
use netcdf3::{DataSet, DataType, FileWriter, InvalidDataSet, Version, WriteError};

use super::bounds::Bounds;
use super::constants;
use crate::{Float, MAX_COLUMNS, MAX_LEVELS, Options, Tile, VERSION};

/// Counts each tile's calls, so that a number means the same model step however the rank is tiled.
pub(super) struct Capture {
    wanted: Vec<NonZero<u64>>,
    rank: c_int,
    calls: Mutex<BTreeMap<[c_int; 4], u64>>,
}

impl Capture {
    pub fn new(wanted: Vec<NonZero<u64>>, rank: c_int) -> Option<Self> {
        (!wanted.is_empty()).then(|| Self { wanted, rank, calls: Mutex::default() })
    }

    /// Counts a call, and names its file if it is wanted.
    pub fn count(&self, &Bounds { its, ite, jts, jte, .. }: &Bounds) -> Option<String> {
        let mut calls = self.calls.lock().unwrap_or_else(PoisonError::into_inner);
        let call = *calls.entry([its, ite, jts, jte]).and_modify(|call| *call += 1).or_insert(1);
        let wanted = self.wanted.iter().any(|wanted| wanted.get() == call);
        wanted.then(|| format!("wsm5_call{call}_rank{}_i{its}to{ite}_j{jts}to{jte}.nc", self.rank))
    }
}

/// Writes a call's inputs to `path`, whole or not at all.
pub(super) fn save<T: Float>(path: &str, tile: &Tile<T>, dt: f64, options: &Options) -> io::Result<()> {
    if tile.th.dim().1 > MAX_LEVELS || tile.rain.len() > MAX_COLUMNS {
        return Err(io::Error::other("the tile is beyond the library's limits"));
    }
    let temporary = format!(".{path}.{}.tmp", std::process::id());
    let file = File::create_new(&temporary)?;
    let saved = write(file, tile, dt, options).and_then(|()| fs::rename(&temporary, path));
    saved.inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// A variable's name, units and values.
type Field<'a, T> = (&'static str, &'static str, ArrayViewD<'a, T>);

fn write<T: Float>(file: File, tile: &Tile<T>, dt: f64, options: &Options) -> io::Result<()> {
    let no_snow = Array2::default(tile.rain.dim());
    let fields = [
        ("th", "K", tile.th.view().into_dyn()),
        ("pii", "1", tile.pii.view().into_dyn()),
        ("q", "kg kg-1", tile.q.view().into_dyn()),
        ("qc", "kg kg-1", tile.qc.view().into_dyn()),
        ("qi", "kg kg-1", tile.qi.view().into_dyn()),
        ("qr", "kg kg-1", tile.qr.view().into_dyn()),
        ("qs", "kg kg-1", tile.qs.view().into_dyn()),
        ("den", "kg m-3", tile.den.view().into_dyn()),
        ("p", "Pa", tile.p.view().into_dyn()),
        ("delz", "m", tile.delz.view().into_dyn()),
        ("rain", "mm", tile.rain.view().into_dyn()),
        ("snow", "mm", tile.snow.as_ref().map_or(no_snow.view(), |snow| snow.view()).into_dyn()),
    ];
    let header = header(&fields, tile, dt, options).map_err(|error| io::Error::other(error.to_string()))?;
    let mut output = Shared(Rc::new(RefCell::new(BufWriter::new(file))));
    write_values(output.clone(), &header, &fields).map_err(|error| match error {
        WriteError::IOErrorKind(kind) => kind.into(),
        other => io::Error::other(format!("{other:?}")),
    })?;
    output.flush()?;
    output.0.borrow().get_ref().sync_all()
}

fn data_type<T>() -> DataType {
    if size_of::<T>() == size_of::<f32>() { DataType::F32 } else { DataType::F64 }
}

fn header<T>(fields: &[Field<T>], tile: &Tile<T>, dt: f64, options: &Options) -> Result<DataSet, InvalidDataSet> {
    let mut header = DataSet::new();
    for (name, &length) in ["j", "k", "i"].into_iter().zip(tile.th.shape()) {
        header.add_fixed_dim(name, length)?;
    }
    for (name, units, values) in fields {
        let dimensions: &[&str] = if values.ndim() == 3 { &["j", "k", "i"] } else { &["j", "i"] };
        header.add_var(name, dimensions, data_type::<T>())?;
        header.add_var_attr_string(name, "units", units)?;
    }
    header.add_global_attr_f64("delt", vec![dt])?;
    header.add_global_attr_string("edition", options.edition.name())?;
    header.add_global_attr_i32("conserve", vec![options.conserve.into()])?;
    header.add_global_attr_i32("format_version", vec![crate::FORMAT_VERSION])?;
    header.add_global_attr_string("wsm5_version", VERSION)?;
    for (name, value) in constants::named(&tile.constants) {
        header.add_global_attr_f64(&format!("constant_{name}"), vec![value])?;
    }
    Ok(header)
}

fn write_values<T: Float>(output: Shared, header: &DataSet, fields: &[Field<T>]) -> Result<(), WriteError> {
    let mut writer = FileWriter::open_seek_write("", Box::new(output))?;
    writer.set_def(header, Version::Offset64Bit, 0)?;
    for (name, _, values) in fields {
        let values = values.iter().map(|&value| -> f64 { value.into() });
        match data_type::<T>() {
            DataType::F32 => writer.write_var_f32(name, &values.map(|value| value as f32).collect::<Vec<_>>())?,
            _ => writer.write_var_f64(name, &values.collect::<Vec<_>>())?,
        }
    }
    writer.close()
}

/// netcdf3 writes value by value and keeps the stream that it is given. Sharing a buffered one
/// lets us flush it afterwards and learn of a full disk.
#[derive(Clone)]
struct Shared(Rc<RefCell<BufWriter<File>>>);

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.borrow_mut().flush()
    }
}

impl Seek for Shared {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.borrow_mut().seek(to)
    }
}
