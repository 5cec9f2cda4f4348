//! An open netCDF file, whose names match in any letter case.

use std::{fmt::Display, fs, io::ErrorKind, path::Path};

use anyhow::{Error, Result};
use netcdf::{AttributeValue, Variable};

use super::classic;
use crate::refusal::{Refusal, refuse};

/// The bytes of unpacked chunks that netCDF may keep for each variable. Its default would triple a run's memory.
const CHUNK_CACHE: usize = 1 << 20;

pub struct Dataset {
    /// What messages call it.
    pub name: String,
    storage: Storage,
}

enum Storage {
    Disk(netcdf::File),
    Memory(netcdf::FileMem<'static>),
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
        match classic::needed_length(file) {
            Ok(Some(needed)) if needed > length => refuse!("{name}: is truncated: it has {length} of {needed} bytes"),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => refuse!("{name}: is truncated within its header"),
            Err(error) => refuse!("{name}: has a damaged header: {error}"),
            Ok(_) => {}
        }
        // SAFETY: this only sets a default, and one thread makes all the calls to netCDF.
        unsafe { netcdf_sys::nc_set_chunk_cache(CHUNK_CACHE, 1009, 0.75) };
        match netcdf::open(&path) {
            Ok(file) => Ok(Self { name, storage: Storage::Disk(file) }),
            Err(netcdf::Error::Netcdf(netcdf_sys::NC_ENOTNC)) => refuse!("{name}: is not a netCDF file"),
            Err(error) => refuse!("{name}: is truncated, damaged or still being written: {error}"),
        }
    }

    pub fn embedded(name: &str, bytes: &'static [u8]) -> Result<Self> {
        Ok(Self { name: name.to_owned(), storage: Storage::Memory(netcdf::open_mem(Some(name), bytes)?) })
    }

    fn file(&self) -> &netcdf::File {
        match &self.storage {
            Storage::Disk(file) => file,
            Storage::Memory(file) => file,
        }
    }

    /// An error that names the file.
    pub fn refusal(&self, cause: impl Display) -> Error {
        Refusal(format!("{}: {cause}", self.name)).into()
    }

    /// The variable of this name, or else the only one that has it in another letter case.
    pub fn variable(&self, name: &str) -> Result<Option<Variable<'_>>> {
        if let Some(exact) = self.file().variable(name) {
            return Ok(Some(exact));
        }
        let mut alike = self.file().variables().filter(|variable| variable.name().eq_ignore_ascii_case(name));
        match (alike.next(), alike.next()) {
            (Some(one), Some(other)) => {
                Err(self.refusal(format!("both {} and {} could be {name}", one.name(), other.name())))
            }
            (only, _) => Ok(only),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        !matches!(self.variable(name), Ok(None))
    }

    fn attribute(&self, name: &str) -> Result<Option<AttributeValue>> {
        let alike = || self.file().attributes().find(|attribute| attribute.name().eq_ignore_ascii_case(name));
        let value = self.file().attribute(name).or_else(alike).map(|attribute| attribute.value());
        value.transpose().map_err(|error| self.refusal(format!("the attribute {name} cannot be read: {error}")))
    }

    /// A global attribute that must be one number.
    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        let number = self.attribute(name)?.map(f64::try_from).transpose();
        number.map_err(|_| self.refusal(format!("the attribute {name} is not one number")))
    }

    /// A global attribute that must be text.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        match self.attribute(name)? {
            None => Ok(None),
            Some(AttributeValue::Str(text)) => Ok(Some(text)),
            Some(AttributeValue::Strs(texts)) => Ok(Some(texts.concat())),
            Some(_) => Err(self.refusal(format!("the attribute {name} is not text"))),
        }
    }
}
