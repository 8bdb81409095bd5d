use crate::points::float::Float;

/// Gives `work` this many zeros. Few are kept on the stack, and in two sizes, since clearing the larger
/// array would take longer than measuring a short row.
#[inline(always)]
pub(super) fn with_zeros<T: Float, R>(len: usize, work: impl FnOnce(&mut [T]) -> R) -> R {
    const SHORT: usize = 16;
    const MEDIUM: usize = 128;
    let (mut short, mut medium, mut long);
    work(if len <= SHORT {
        short = [T::ZERO; SHORT];
        &mut short[..len]
    } else if len <= MEDIUM {
        medium = [T::ZERO; MEDIUM];
        &mut medium[..len]
    } else {
        long = vec![T::ZERO; len];
        &mut long
    })
}
