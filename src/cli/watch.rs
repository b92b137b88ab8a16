//! Doing a job again whenever one of a cart's files is saved.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use kilocart::cart::Cart;

use super::files;
use super::messages::Failure;

/// A cart has few files, and asking after each works with any editor's way of saving and on any file system.
const POLL: Duration = Duration::from_millis(20);

/// When a file was last written and how long it is, if it is there.
fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Gives `job` the cart, and again after each save, with a flag that is set as soon as that cart is out of date.
/// A failure is reported, and waits for the next save.
pub fn for_ever(path: &Path, mut job: impl FnMut(Cart, &AtomicBool) -> Result<(), Failure>) -> ! {
    loop {
        let stamps: RefCell<Vec<(PathBuf, _)>> = RefCell::default();
        let cart = files::load_noting(path, &|file| stamps.borrow_mut().push((file.to_owned(), stamp(file))));
        let (stamps, is_stale) = (stamps.into_inner(), AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while stamps.iter().all(|(file, seen)| stamp(file) == *seen) {
                    std::thread::sleep(POLL);
                }
                is_stale.store(true, Ordering::Relaxed);
                // The editor may not have finished.
                std::thread::sleep(POLL / 2);
            });
            if let Err(failure) = cart.and_then(|cart| job(cart, &is_stale)) {
                failure.report();
            }
        });
    }
}
