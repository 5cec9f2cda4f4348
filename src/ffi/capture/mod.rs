//! `WSM5_CAPTURE`: the inputs of chosen calls, written as case files.

mod calls;
mod case;

use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::sync::{Mutex, MutexGuard};

pub(super) use calls::CallRange;

use super::bounds::Bounds;
use super::log::Log;
use super::tile::{CTile, CheckedTile};
use crate::locks::locked;
use crate::{Error, Float, Options};

/// A nest's number, and the bounds in i and j of one of its tiles.
type TileKey = [c_int; 5];

/// Counts each tile's calls, so that a number means the same model step however the rank is tiled.
pub(super) struct Capture {
    wanted: Vec<CallRange>,
    rank: c_int,
    counts: Mutex<Vec<(TileKey, u64)>>,
}

impl Capture {
    pub fn new(wanted: Vec<CallRange>, rank: c_int) -> Option<Self> {
        (!wanted.is_empty()).then(|| Self { wanted, rank, counts: Mutex::default() })
    }

    /// Counts a call, and saves it if it is wanted. One of 0 s only asks for diagnostics, and does not count.
    ///
    /// # Safety
    /// As for [`case::write`].
    pub unsafe fn offer<T: Float>(
        &self,
        tile: &CTile<T>,
        call: &CheckedTile<T>,
        dt: f64,
        options: &Options,
        log: &Log,
    ) -> Result<(), Error> {
        if dt == 0.0 {
            return Ok(());
        }
        let Bounds { its, ite, jts, jte, .. } = tile.bounds;
        let number = self.count([tile.nest, its, ite, jts, jte])?;
        if self.wanted.iter().any(|calls| calls.include(number)) {
            let stem = format!("wsm5_call{number}_rank{}_i{its}to{ite}_j{jts}to{jte}", self.rank);
            // SAFETY: passed on.
            if let Err(error) = save(&stem, |file| unsafe { case::write(file, tile, call, dt, options) }) {
                log.warning(format_args!("cannot capture {stem}.nc: {}", error.kind()));
            }
        }
        Ok(())
    }

    /// The most calls that a tile has had.
    pub fn reached(&self) -> u64 {
        self.counts().iter().map(|&(_, count)| count).max().unwrap_or(0)
    }

    /// Warns if the run has ended before a call that was asked for.
    pub fn report_missed(&self, log: &Log) {
        let reached = self.reached();
        if let Some(missed) = self.wanted.iter().filter_map(|calls| calls.missed_after(reached)).min() {
            log.warning(format_args!("WSM5_CAPTURE: call {missed} was never reached; the run ended after {reached}"));
        }
    }

    fn counts(&self) -> MutexGuard<'_, Vec<(TileKey, u64)>> {
        locked(&self.counts)
    }

    fn count(&self, tile: TileKey) -> Result<u64, Error> {
        let mut counts = self.counts();
        let at = counts.partition_point(|other| other.0 < tile);
        if counts.get(at).is_none_or(|other| other.0 != tile) {
            counts.try_reserve(1).map_err(|_| Error::Memory)?;
            counts.insert(at, (tile, 0));
        }
        counts[at].1 += 1;
        Ok(counts[at].1)
    }
}

/// Makes a file, whole or not at all, and never in place of another.
fn save(stem: &str, write: impl FnOnce(File) -> io::Result<()>) -> io::Result<()> {
    let (temporary, file) = create(&format!(".{stem}"), "tmp")?;
    let saved = write(file).and_then(|()| fs::rename(&temporary, create(stem, "nc")?.0));
    saved.inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// Creates the first of `STEM.ENDING`, `STEM_2.ENDING` and so on that does not exist.
fn create(stem: &str, ending: &str) -> io::Result<(String, File)> {
    let (mut name, mut number) = (format!("{stem}.{ending}"), 1);
    loop {
        match File::create_new(&name) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            created => return Ok((name, created?)),
        }
        name = format!("{stem}_{number}.{ending}");
    }
}
