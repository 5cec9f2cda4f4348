//! Removes unfinished output when a signal ends the program.

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{fs, io, thread};

use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use tempfile::TempDir;

/// The folders to remove.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Makes a folder that no signal from a terminal or a batch system leaves behind.
pub fn guard(make: impl FnOnce() -> io::Result<TempDir>) -> io::Result<TempDir> {
    let mut unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    if unfinished.is_empty() {
        listen()?;
    }
    make().inspect(|folder| unfinished.push(folder.path().to_owned()))
}

fn listen() -> io::Result<()> {
    let others = [SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU, SIGALRM].into_iter().filter(|&signal| is_heeded(signal));
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(others))?;
    thread::spawn(move || {
        for signal in signals.forever() {
            let folders = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
            // The program is ending, so there is nobody to tell of a failure.
            folders.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
            drop(emulate_default_handler(signal));
        }
    });
    Ok(())
}

/// A signal that is ignored, as `nohup` has a hang-up, stays so.
fn is_heeded(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new one this only reads the old.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut old);
        old.sa_sigaction != libc::SIG_IGN
    }
}
