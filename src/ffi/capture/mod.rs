//! `WSM5_CAPTURE`: the inputs of chosen calls, written as case files.
//!
//! This runs inside a step, so nothing here may abort for want of memory.

mod calls;
mod case;
mod classic;

use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::sync::{Mutex, MutexGuard};

pub(super) use calls::Calls;

use super::bounds::Bounds;
use super::log::Log;
use super::text::Text;
use super::tile::{CTile, Call};
use crate::locks::locked;
use crate::{Error, Float, Options};

type Name = Text<192>;

/// A nest's number, and the bounds in i and j of one of its tiles.
type Place = [c_int; 5];

/// Counts each tile's calls, so that a number means the same model step however the rank is tiled.
pub(super) struct Capture {
    wanted: Vec<Calls>,
    rank: c_int,
    counts: Mutex<Vec<(Place, u64)>>,
}

impl Capture {
    pub fn new(wanted: Vec<Calls>, rank: c_int) -> Option<Self> {
        (!wanted.is_empty()).then(|| Self { wanted, rank, counts: Mutex::default() })
    }

    /// Counts a call, and saves it if it is wanted. One of 0 s only asks for diagnostics, and does not count.
    ///
    /// # Safety
    /// As for [`case::write`].
    pub unsafe fn offer<T: Float>(
        &self,
        tile: &CTile<T>,
        call: &Call<T>,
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
            let stem = Name::of(format_args!("wsm5_call{number}_rank{}_i{its}to{ite}_j{jts}to{jte}", self.rank));
            // SAFETY: passed on.
            if let Err(error) = save(stem.as_str(), |file| unsafe { case::write(file, tile, call, dt, options) }) {
                // Only its kind can be put into words without allocating.
                log.warning(format_args!("cannot capture {}.nc: {}", stem.as_str(), error.kind()));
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

    fn counts(&self) -> MutexGuard<'_, Vec<(Place, u64)>> {
        locked(&self.counts)
    }

    fn count(&self, place: Place) -> Result<u64, Error> {
        let mut counts = self.counts();
        let at = counts.partition_point(|other| other.0 < place);
        if counts.get(at).is_none_or(|other| other.0 != place) {
            counts.try_reserve(1).map_err(|_| Error::Memory)?;
            counts.insert(at, (place, 0));
        }
        counts[at].1 += 1;
        Ok(counts[at].1)
    }
}

/// Makes a file, whole or not at all, and never in place of another.
fn save(stem: &str, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let (temporary, mut file) = create(Name::of(format_args!(".{stem}")).as_str(), "tmp")?;
    let saved = write(&mut file).and_then(|()| file.sync_all()).and_then(|()| {
        let (name, _) = create(stem, "nc")?;
        fs::rename(temporary.as_str(), name.as_str())
    });
    saved.inspect_err(|_| drop(fs::remove_file(temporary.as_str())))
}

/// Creates the first of `STEM.ENDING`, `STEM_2.ENDING` and so on that does not exist.
fn create(stem: &str, ending: &str) -> io::Result<(Name, File)> {
    let (mut name, mut clashes) = (Name::of(format_args!("{stem}.{ending}")), 0);
    loop {
        match File::create_new(name.as_str()) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => clashes += 1,
            created => return Ok((name, created?)),
        }
        name = Name::of(format_args!("{stem}_{}.{ending}", clashes + 1));
    }
}
