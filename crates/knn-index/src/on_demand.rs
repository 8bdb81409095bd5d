use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Something that only speeds searches up, and is made by the first search that needs it.
///
/// Other searches carry on without it meanwhile. Waiting could deadlock: the thread that makes it
/// may take up another search while its own jobs run on rayon's other threads.
#[derive(Debug)]
pub(crate) struct OnDemand<V> {
    claimed: AtomicBool,
    value: OnceLock<V>,
}

impl<V> Default for OnDemand<V> {
    fn default() -> Self {
        Self { claimed: AtomicBool::new(false), value: OnceLock::new() }
    }
}

impl<V> OnDemand<V> {
    pub fn get(&self) -> Option<&V> {
        self.value.get()
    }

    /// Takes the value out, after which it can be made again.
    #[inline]
    pub fn take(&mut self) -> Option<V> {
        *self.claimed.get_mut() = false;
        self.value.take()
    }

    /// Runs `make`, unless this has been called before. If it fails or gives nothing, there will
    /// never be a value.
    pub fn make<E>(&self, make: impl FnOnce() -> Result<Option<V>, E>) -> Result<(), E> {
        if !self.claimed.load(Relaxed)
            && !self.claimed.swap(true, Relaxed)
            && let Some(value) = make()?
        {
            self.value.get_or_init(|| value);
        }
        Ok(())
    }
}
