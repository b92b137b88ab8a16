//! Doing a job again whenever one of a cart's files is saved.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use kilocart::cart::Cart;

use super::files;
use super::messages::Failure;

/// A cart has few files, and asking after each works with any editor's way of saving and on any file system.
const POLL: Duration = Duration::from_millis(10);

/// When a file was last written and how long it is, if it is there.
fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Gives `job` the cart, and again after each save, with a flag that is set as soon as that cart is out of date.
/// A failure is reported, and waits for the next save.
pub fn for_ever(path: &Path, mut job: impl FnMut(Cart, &Arc<AtomicBool>) -> Result<(), Failure>) -> ! {
    loop {
        let stamps: RefCell<Vec<(PathBuf, _)>> = RefCell::default();
        let cart = files::load_noting(path, &|file| stamps.borrow_mut().push((file.to_owned(), stamp(file))));
        let (stamps, is_stale) = (stamps.into_inner(), Arc::new(AtomicBool::new(false)));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while stamps.iter().all(|(file, seen)| stamp(file) == *seen) {
                    std::thread::sleep(POLL);
                }
                is_stale.store(true, Ordering::Relaxed);
                // The editor may not have finished.
                std::thread::sleep(POLL);
            });
            if let Err(failure) = cart.and_then(|cart| job(cart, &is_stale)) {
                failure.report();
            }
        });
    }
}

/// The result of long `work`, unless a save comes first. It is then left to wind down by itself.
pub fn unless_stale<T: Send + 'static>(
    is_stale: &Arc<AtomicBool>,
    work: impl FnOnce(&AtomicBool) -> Result<T, Failure> + Send + 'static,
) -> Result<Option<T>, Failure> {
    /// Held while working, so that many saves do not pile up abandoned work.
    static TURN: Mutex<()> = Mutex::new(());
    let ((sender, result), flag) = (mpsc::channel(), is_stale.clone());
    super::thread_pool()?.spawn(move || {
        let _turn = TURN.lock();
        if !flag.load(Ordering::Relaxed) {
            _ = sender.send(work(&flag));
        }
    });
    while !is_stale.load(Ordering::Relaxed) {
        match result.recv_timeout(POLL / 2) {
            Err(RecvTimeoutError::Timeout) => {}
            _ if is_stale.load(Ordering::Relaxed) => {}
            outcome => return outcome.ok().transpose(),
        }
    }
    Ok(None)
}
