//! Things that come in single or in double precision.

pub enum Either<S, D> {
    Single(S),
    Double(D),
}

/// Evaluates `$work` with `$inner` bound to the content of an [`Either`].
macro_rules! either {
    ($either:expr, $inner:ident => $work:expr) => {
        match $either {
            Either::Single($inner) => $work,
            Either::Double($inner) => $work,
        }
    };
}
pub(crate) use either;
