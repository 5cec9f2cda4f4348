//! Output that appears whole or not at all.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use tempfile::TempDir;

use super::dataset::{BACKSLASH, has_backslash};
use super::signals;
use crate::refusal::{Refusal, refuse};

/// A file that is written in a hidden folder beside its destination, and then moved there.
pub struct Staged {
    /// The destination as the user gave it.
    pub name: String,
    destination: PathBuf,
    folder: TempDir,
}

impl Staged {
    /// Prepares to write `path`, which must be none of `in_use`.
    pub fn new(path: &Path, in_use: &[&Path]) -> Result<Self> {
        let name = path.display().to_string();
        if name.ends_with('/') || name.ends_with("/.") {
            refuse!("{name}: names a folder, not a regular file; give a file's name, such as {name}out.nc");
        }
        let unwritable = |error| Refusal(format!("{name}: cannot be written: {error}"));
        let destination = resolve(path).map_err(unwritable)?;
        if in_use.iter().any(|other| resolve(other).is_ok_and(|other| other == destination)) {
            refuse!("{name}: would overwrite another file of this command; choose another name");
        }
        // Renaming asks only for the folder's permission, so the file's is checked here.
        match destination.metadata() {
            Ok(older) if !older.is_file() => refuse!("{name}: exists and is not a regular file"),
            Ok(older) if older.permissions().readonly() => refuse!("{name}: exists and is read-only"),
            Ok(_) => drop(File::options().write(true).open(&destination).map_err(unwritable)?),
            Err(_) => {}
        }
        let beside = destination.parent().unwrap_or(&destination);
        let private = Permissions::from_mode(0o700);
        let folder =
            signals::guard(|| tempfile::Builder::new().prefix(".wsm5-").permissions(private).tempdir_in(beside));
        Ok(Self { folder: folder.map_err(unwritable)?, name, destination })
    }

    /// Where to write.
    pub fn path(&self) -> PathBuf {
        self.folder.path().join("unfinished").with_extension(self.destination.extension().unwrap_or_default())
    }

    /// Starts the file as netCDF-4.
    pub fn create_netcdf(&self) -> Result<netcdf::FileMut> {
        if has_backslash(&self.path()) {
            refuse!("{}: cannot be written: {BACKSLASH}", self.name);
        }
        netcdf::create(self.path()).map_err(|error| self.blame(error))
    }

    /// The error for a failure to write. HDF5 does not say when the disk or a quota is full, so this tries a
    /// write of its own.
    pub fn blame(&self, error: impl Display) -> Error {
        let file = File::options().create(true).append(true).open(self.path());
        let tried = file.and_then(|mut file| file.write_all(&vec![1; 1 << 20]).and_then(|()| file.sync_all()));
        match tried {
            Err(cause) if cause.kind() == ErrorKind::StorageFull => {
                anyhow!("{}: cannot be written: the disk is full: {cause}", self.name)
            }
            Err(cause) => anyhow!("{}: cannot be written: {cause}", self.name),
            Ok(()) => anyhow!("{}: cannot be written: {error:#}", self.name),
        }
    }

    /// Moves the finished file into place.
    pub fn commit(self) -> Result<()> {
        self.replace().map_err(|error| self.blame(error))
    }

    /// A file that is overwritten keeps its permissions, and its group and owner as far as the user may give them.
    fn replace(&self) -> io::Result<()> {
        let file = File::open(self.path())?;
        if let Ok(older) = self.destination.metadata() {
            drop(fchown(&file, None, Some(older.gid())).and_then(|()| fchown(&file, Some(older.uid()), None)));
            file.set_permissions(older.permissions())?;
        }
        file.sync_all()?;
        fs::rename(self.path(), &self.destination)
    }
}

/// The absolute path without links, of a file that need not exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(name))
    })
}
