/// Gives an option's variants the names that they parse from and print as.
macro_rules! names {
    ($type:ident, $option:literal, $($variant:ident = $name:literal),+) => {
        impl $type {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            /// The names that the choices parse from and print as.
            pub const NAMES: &[&str] = &[$($name),+];
        }

        impl std::str::FromStr for $type {
            type Err = crate::Error;

            fn from_str(name: &str) -> Result<Self, crate::Error> {
                match name {
                    $($name => Ok(Self::$variant),)+
                    _ => Err(crate::Error::unknown($option, name, Self::NAMES)),
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.pad(match self {
                    $(Self::$variant => $name),+
                })
            }
        }
    };
}

pub(crate) use names;
