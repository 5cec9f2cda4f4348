//! Output that appears whole or not at all.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
};

use anyhow::{Context, Result};
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    iterator::Signals,
};
use tempfile::TempDir;

use crate::refusal::{Refusal, refuse};

/// The folders to remove if a signal ends the program.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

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
        let unwritable = |error| Refusal(format!("{name}: cannot be written: {error}"));
        let destination = resolve(path).map_err(unwritable)?;
        if in_use.iter().any(|other| resolve(other).is_ok_and(|other| other == destination)) {
            refuse!("{name}: would overwrite another file of this command; choose another name");
        }
        if destination.exists() && !destination.is_file() {
            refuse!("{name}: exists and is not a regular file");
        }

        let mut unfinished = unfinished();
        if unfinished.is_empty() {
            clean_up_on_signals()?;
        }
        let beside = destination.parent().unwrap_or(&destination);
        let folder = tempfile::Builder::new().prefix(".wsm5-").tempdir_in(beside).map_err(unwritable)?;
        unfinished.push(folder.path().to_owned());
        Ok(Self { name, destination, folder })
    }

    /// Where to write.
    pub fn path(&self) -> PathBuf {
        self.folder.path().join("unfinished").with_extension(self.destination.extension().unwrap_or_default())
    }

    /// Moves the finished file into place.
    pub fn commit(self) -> Result<()> {
        let synced = fs::File::open(self.path()).and_then(|file| file.sync_all());
        synced
            .and_then(|()| fs::rename(self.path(), &self.destination))
            .with_context(|| format!("{}: cannot be written", self.name))
    }
}

/// The absolute path without links, of a file that need not exist.
fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn clean_up_on_signals() -> Result<()> {
    // A signal that is ignored, as `nohup` has a hang-up, stays so.
    let is_heeded = |&signal: &_| {
        // SAFETY: zeros are a valid `sigaction`, and with no new one this only reads the old.
        unsafe {
            let mut old: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut old);
            old.sa_sigaction != libc::SIG_IGN
        }
    };
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain([libc::SIGHUP].into_iter().filter(is_heeded)))?;
    thread::spawn(move || {
        for signal in signals.forever() {
            let folders = unfinished();
            // The program is ending, so there is nobody to tell of a failure.
            folders.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
            drop(signal_hook::low_level::emulate_default_handler(signal));
        }
    });
    Ok(())
}
