use std::sync::LazyLock;

use fearless_simd::{Level, Simd};

use crate::error::Error;

/// A set of vector instructions that this machine has. All give the same answers.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    name: &'static str,
    pub(crate) level: Level,
}

impl InstructionSet {
    /// Every set that the kernels can use here, the fastest first.
    pub fn available() -> Vec<Self> {
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        let sets = [
            #[cfg(feature = "avx512")]
            ("avx512", level.as_avx512().map(Level::Avx512)),
            ("avx2", level.as_avx2().map(Level::Avx2)),
            ("baseline", level.as_sse2().map(Level::Sse2)),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let sets = [("baseline", Some(level))];
        sets.into_iter().filter_map(|(name, level)| Some(Self { name, level: level? })).collect()
    }

    /// The fastest set, unless the environment variable `KNN_SIMD` names another available one.
    ///
    /// A value that is no set's [name](Self::name) is an error, with which building or loading any
    /// index fails too. The variable is read once.
    pub fn chosen() -> Result<Self, Error> {
        static CHOSEN: LazyLock<Result<InstructionSet, Error>> = LazyLock::new(|| {
            let name = std::env::var_os("KNN_SIMD").unwrap_or_default().display().to_string();
            if !matches!(&*name, "" | "avx512" | "avx2" | "baseline") {
                return Err(Error::UnknownInstructionSet(name));
            }
            let sets = InstructionSet::available();
            Ok(*sets.iter().find(|set| set.name == name).unwrap_or(&sets[0]))
        });
        CHOSEN.clone()
    }

    /// `"avx512"`, `"avx2"` or `"baseline"`, which is SSE2 on x86-64 and NEON on AArch64.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Whether its products of bytes have [short sums](super::bytes), which need shorter codes.
    pub(crate) fn has_short_sums(self) -> bool {
        self.name == "avx2"
    }

    /// Whether the kd-tree's specialized walks are compiled for this set. Few x86-64 machines lack
    /// AVX2, so SSE2 only gets the general walk.
    pub(crate) fn is_tuned(self) -> bool {
        !cfg!(target_arch = "x86_64") || self.name != "baseline"
    }
}

impl Default for InstructionSet {
    /// The [chosen](Self::chosen) set, or the fastest if that is an error.
    fn default() -> Self {
        // Searches ask for it, and so should not have to clone a result.
        static CHOSEN: LazyLock<InstructionSet> = LazyLock::new(|| {
            InstructionSet::chosen().unwrap_or_else(|_| InstructionSet::available()[0])
        });
        *CHOSEN
    }
}

/// The token of the instructions that every machine of this architecture has.
#[cfg(target_arch = "x86_64")]
pub(crate) fn baseline() -> impl Simd {
    Level::baseline().as_sse2().expect("x86-64 includes SSE2")
}

#[cfg(target_arch = "aarch64")]
pub(crate) fn baseline() -> impl Simd {
    Level::baseline().as_neon().expect("AArch64 includes NEON")
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) fn baseline() -> impl Simd {
    fearless_simd::Fallback::new()
}

/// Compiles `$body` as a function of its own for the instruction set of the token `$simd`.
macro_rules! kernel {
    ($simd:expr, $body:expr) => {
        fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}

/// Evaluates `$body` with `$simd` as the token of an [`InstructionSet`]. Unlike fearless_simd's own
/// dispatch it has no arm for SSE4.2, which would add a third to the build time for few machines.
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch {
    ($set:expr, $simd:ident => $body:expr) => {
        match $set.level {
            #[cfg(feature = "avx512")]
            fearless_simd::Level::Avx512($simd) => $body,
            fearless_simd::Level::Avx2($simd) => $body,
            fearless_simd::Level::Sse2($simd) => $body,
            _ => unreachable!("no instruction set holds another level"),
        }
    };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! dispatch {
    ($set:expr, $simd:ident => $body:expr) => {
        fearless_simd::dispatch!($set.level, $simd => $body)
    };
}

/// [`dispatch`] for a set that [is tuned](InstructionSet::is_tuned).
#[cfg(target_arch = "x86_64")]
macro_rules! dispatch_tuned {
    ($set:expr, $simd:ident => $body:expr) => {
        match $set.level {
            #[cfg(feature = "avx512")]
            fearless_simd::Level::Avx512($simd) => $body,
            fearless_simd::Level::Avx2($simd) => $body,
            _ => unreachable!("no other set is tuned"),
        }
    };
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use dispatch as dispatch_tuned;
#[cfg(target_arch = "x86_64")]
pub(crate) use dispatch_tuned;
pub(crate) use {dispatch, kernel};
