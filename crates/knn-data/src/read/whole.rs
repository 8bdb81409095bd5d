//! What Parquet files and workbooks have in common. Both keep their table of contents at the end, so
//! they cannot be read from start to finish, and both are parsed by a library.

use std::cell::Cell;
use std::io::BufRead;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::input::Bytes;
use crate::error::Problem;
use crate::table::store::grow;

/// All the bytes of a pipe or of a gzip stream, in which there is no going back.
pub(super) fn read_to_end(mut bytes: Bytes) -> Result<Vec<u8>, Problem> {
    let mut all = Vec::new();
    while let ahead @ [_, ..] = bytes.fill_buf()? {
        let count = ahead.len();
        grow(&mut all, count)?;
        all.extend_from_slice(ahead);
        bytes.consume(count);
    }
    Ok(all)
}

/// Runs a library on a file. If it panics, it has met something that no sound file has, so that is
/// an error like any other and is not printed. Panics elsewhere go to the hook that was there before.
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
    thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                earlier(panic);
            }
        }));
    });
    IS_GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(false);
    outcome.unwrap_or_else(|_| Err(Problem::damaged("it cannot be parsed")))
}
