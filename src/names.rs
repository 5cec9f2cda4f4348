//! The names by which settings, flags and files give a choice.

/// Gives a choice its names, for printing and for parsing in any letter case.
macro_rules! named {
    ($choice:ident, $what:literal, $($variant:ident = $name:literal),+) => {
        impl $choice {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that settings and flags use.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        impl std::fmt::Display for $choice {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $choice {
            type Err = $crate::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let found = Self::ALL.iter().find(|value| value.name().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| {
                    $crate::Error::Argument(format!("unknown {} {text:?}; use one of {}", $what, [$($name),+].join(", ")))
                })
            }
        }
    };
}

pub(crate) use named;

use crate::scheme::{Edition, Scheme};

// The physics is also compiled for the GPU, where there is no text.
named!(Edition, "edition", Wrf30 = "wrf3.0", Wrf4 = "wrf4");
named!(Scheme, "scheme", Wsm5 = "wsm5", Wsm6 = "wsm6");
