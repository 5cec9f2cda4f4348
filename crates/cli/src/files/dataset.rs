//! An open netCDF file, and the reasons for which one does not open.

use std::fmt::Display;
use std::fs::{self, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Error, Result};
use wsm5::{MAX_COLUMNS, MAX_LEVELS};
use wsm5_experiment::input::{Header, foreign};

use super::{classic, header};
use crate::refusal::{Refusal, refuse};
use crate::window::Shape;

/// The bytes of unpacked chunks that netCDF may keep for each variable. Its default would triple a run's memory.
const CHUNK_CACHE: usize = 1 << 20;

/// No compression packs this many cells, each with the values of several variables, into a byte.
const MOST_CELLS_A_BYTE: usize = 4096;

/// Why a path with a backslash fails.
pub const BACKSLASH: &str = "the netCDF library takes the backslash in its path for a slash; rename the file or folder";

/// An open netCDF file with its header.
pub struct Dataset {
    /// What messages call it.
    pub name: String,
    pub header: Header,
    bytes: usize,
    open: OpenFile,
}

/// A file of the user's, or a case that is built in.
enum OpenFile {
    Disk(netcdf::File),
    Memory(netcdf::FileMem<'static>),
}

impl OpenFile {
    fn file(&self) -> &netcdf::File {
        match self {
            Self::Disk(file) => file,
            Self::Memory(file) => file,
        }
    }
}

impl Dataset {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let unreadable = |error| Refusal(format!("{name}: cannot be read: {error}"));
        // The netCDF library takes some relative paths with a colon for URLs.
        let path = path.canonicalize().map_err(unreadable)?;
        if !path.is_file() {
            refuse!("{name}: is not a regular file");
        }
        let file = fs::File::open(&path).map_err(unreadable)?;
        let length = file.metadata().map_err(unreadable)?.len();
        let mut start = vec![0; foreign::SIGNATURE_BYTES];
        let count = file.read_at(&mut start, 0).map_err(unreadable)?;
        if let Some(kind) = foreign::by_content(&start[..count]) {
            refuse!("{name}: {kind}");
        }
        match classic::needed_length(&file) {
            Ok(Some(needed)) if needed > length => refuse!("{name}: is truncated: it has {length} of {needed} bytes"),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => refuse!("{name}: is truncated within its header"),
            Err(error) => refuse!("{name}: has a damaged header: {error}"),
            // It might open another file.
            Ok(None) if has_backslash(&path) => refuse!("{name}: {BACKSLASH}"),
            Ok(_) => {}
        }
        // SAFETY: this only sets a default, and one thread makes all the calls to netCDF.
        unsafe { netcdf_sys::nc_set_chunk_cache(CHUNK_CACHE, 1009, 0.75) };
        match netcdf::open(&path) {
            Ok(file) => Self::new(name, length.try_into()?, OpenFile::Disk(file)),
            Err(netcdf::Error::Netcdf(netcdf_sys::NC_ENOTNC)) => {
                refuse!("{name}: is not a netCDF file, nor an input_sounding, which starts with a number")
            }
            Err(_) if matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)) => {
                refuse!("{name}: is locked by a program that has it open for writing; close it there, or read a copy")
            }
            Err(error) => refuse!("{name}: is truncated, damaged or still being written: {error}"),
        }
    }

    pub fn embedded(name: &str, bytes: &'static [u8]) -> Result<Self> {
        Self::new(name.to_owned(), bytes.len(), OpenFile::Memory(netcdf::open_mem(Some(name), bytes)?))
    }

    fn new(name: String, bytes: usize, open: OpenFile) -> Result<Self> {
        let Some(header) = header::read(open.file()) else {
            // Closing it could crash HDF5.
            std::mem::forget(open);
            refuse!("{name}: is damaged: its names, dimensions or attributes cannot be read");
        };
        Ok(Self { name, header, bytes, open })
    }

    /// An error that names the file.
    pub fn refusal(&self, cause: impl Display) -> Error {
        Refusal(format!("{}: {cause}", self.name)).into()
    }

    /// The library's verdict on something in the file, with the file's name in any error.
    pub fn named<T>(&self, result: Result<T, wsm5::Error>) -> Result<T> {
        result.map_err(|error| self.refusal(error))
    }

    /// Refuses a size that is beyond the limits, or that the file is too small to hold, before anything is
    /// allocated for it.
    pub fn check_size(&self, shape: Shape, times: usize) -> Result<()> {
        if shape.levels > MAX_LEVELS || shape.columns() > MAX_COLUMNS {
            let cause = format!("has {shape}; the limits are {MAX_COLUMNS} columns and {MAX_LEVELS} levels");
            return Err(self.refusal(cause));
        }
        if shape.cells().saturating_mul(times) / MOST_CELLS_A_BYTE > self.bytes {
            let (bytes, times) = (self.bytes, if times == 1 { String::new() } else { format!(" at {times} times") });
            let cause = format!("declares {shape}{times}, but has only {bytes} bytes: its values were never written");
            return Err(self.refusal(cause));
        }
        Ok(())
    }

    /// The variable of this name, in any letter case.
    pub fn variable(&self, name: &str) -> Result<Option<netcdf::Variable<'_>>> {
        Ok(self.named(self.header.variable(name))?.and_then(|variable| self.open.file().variable(&variable.name)))
    }

    pub fn has(&self, name: &str) -> bool {
        self.header.has(name)
    }

    /// A global attribute that must be one number.
    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        self.named(self.header.attributes.number(name))
    }

    /// A global attribute that must be text.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self.named(self.header.attributes.text(name))?.map(str::to_owned))
    }

    /// Why the values of a variable cannot be read.
    pub fn unreadable(&self, name: &str, error: &netcdf::Error) -> Error {
        const NO_FILTER: i32 = -136;
        match error {
            netcdf::Error::Netcdf(NO_FILTER) => self.refusal(format!(
                "{name} is compressed by a filter, such as zstd or blosc, that this netCDF library lacks; set \
                 HDF5_PLUGIN_PATH to a folder with its plugin, or save the file again with zlib"
            )),
            _ => self.refusal(format!("{name} cannot be read, so the file may be damaged: {error}")),
        }
    }
}

pub fn has_backslash(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().contains(&b'\\')
}
