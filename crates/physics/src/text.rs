//! Settings as text: the names of choices, and parameters such as `xncr=1e8`.

use std::fmt;
use std::prelude::rust_2024::*;
use std::str::FromStr;

use crate::{Edition, Parameter, Parameters, Scheme};

/// Why a name or a parameter's value was refused.
#[derive(Clone, Debug)]
pub struct InvalidSetting(pub String);

impl fmt::Display for InvalidSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for InvalidSetting {}

/// Gives a choice its names, for printing and for parsing in any letter case.
#[macro_export]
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
            type Err = $crate::InvalidSetting;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let found = Self::ALL.iter().find(|value| value.name().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| {
                    $crate::InvalidSetting(format!("unknown {} {text:?}; use one of {}", $what, [$($name),+].join(", ")))
                })
            }
        }
    };
}

named!(Edition, "edition", Wrf30 = "wrf3.0", Wrf4 = "wrf4");
named!(Scheme, "scheme", Wsm5 = "wsm5", Wsm6 = "wsm6");

impl Parameters {
    /// Sets the parameter of that name.
    ///
    /// # Errors
    /// If there is none, or the value is out of its range.
    pub fn set(&mut self, name: &str, value: f64) -> Result<(), InvalidSetting> {
        let parameter = known(name)?;
        let (name, (low, high)) = (parameter.name(), parameter.range());
        if parameter == Parameter::HAIL && !parameter.admits(value) {
            return Err(InvalidSetting(format!("the parameter {name} = {} is neither 0 nor 1", Short(value))));
        }
        if !parameter.admits(value) {
            let (value, low, high) = (Short(value), Short(low), Short(high));
            return Err(InvalidSetting(format!("the parameter {name} = {value} is outside {low} to {high}")));
        }
        self.put(parameter, value);
        Ok(())
    }

    /// Sets those that a text such as `xncr=1e8,n0r=2e7` names. Fortran's `1d8` is a number too.
    ///
    /// # Errors
    /// As for [`Parameters::set`], or if the text has another form. Nothing is then changed.
    pub fn update(&mut self, text: &str) -> Result<(), InvalidSetting> {
        let mut updated = *self;
        for setting in text.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let malformed = || InvalidSetting(format!("{setting:?} is not of the form name=number, as in xncr=1e8"));
            let (name, value) = setting.split_once('=').ok_or_else(malformed)?;
            let parameter = known(name.trim())?;
            updated.set(parameter.name(), value.trim().replace(['d', 'D'], "e").parse().map_err(|_| malformed())?)?;
        }
        *self = updated;
        Ok(())
    }
}

fn known(name: &str) -> Result<Parameter, InvalidSetting> {
    Parameter::named(name).ok_or_else(|| {
        let names: Vec<_> = Parameter::all().map(Parameter::name).collect();
        InvalidSetting(format!("unknown parameter {name:?}; use one of {}", names.join(", ")))
    })
}

impl FromStr for Parameters {
    type Err = InvalidSetting;

    fn from_str(text: &str) -> Result<Self, InvalidSetting> {
        let mut parameters = Self::default();
        parameters.update(text).map(|()| parameters)
    }
}

impl fmt::Display for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (n, (parameter, value)) in self.changed().enumerate() {
            write!(f, "{}{}={}", if n == 0 { "" } else { "," }, parameter.name(), Short(value))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Parameters({self})")
    }
}

/// A number in the fewest digits that read back as the same.
pub struct Short(pub f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(value) = *self;
        if value == 0.0 || (0.01..1e4).contains(&value.abs()) { write!(f, "{value}") } else { write!(f, "{value:e}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_is_printed_and_it_reads_back_the_same() {
        let parameters: Parameters = " XNCR = 1d8, n0s=2e6,r0=1.2345678901234567e-5, scale_prevp=-0,".parse().unwrap();
        assert_eq!(parameters.to_string(), "xncr=1e8,r0=1.2345678901234568e-5,scale_prevp=0");
        assert_eq!(parameters.to_string().parse::<Parameters>().unwrap(), parameters);
        assert!("".parse::<Parameters>().unwrap().is_default());
    }

    #[test]
    fn hail_changes_the_defaults_in_whatever_order_it_is_given() {
        for text in ["hail_opt=1,n0g=4e6,avtg=285", "avtg=285,n0g=4e6,hail_opt=1"] {
            let parameters: Parameters = text.parse().unwrap();
            assert_eq!(parameters.get(Parameter::named("deng").unwrap()), 700.0);
            assert_eq!(parameters.to_string(), "hail_opt=1,n0g=4e6");
            assert!(parameters.only(Scheme::Wsm5).is_default());
        }
    }

    #[test]
    fn a_refusal_names_the_cause_and_changes_nothing() {
        let refusals = [
            ("xncr=1e8,ncr=1", "unknown parameter \"ncr\""),
            ("xncr=300", "xncr = 300 is outside 1e7 to 3e9"),
            ("alpha=nan", "alpha = NaN is outside"),
            ("hail_opt=0.5", "neither 0 nor 1"),
            ("scale_pcond=0", "unknown parameter"),
            ("peaut=0,55", "peaut = 0 is outside"),
            ("xncr", "\"xncr\" is not of the form"),
            ("xncr=1e8 n0r=1e7", "is not of the form"),
        ];
        for (text, cause) in refusals {
            let mut parameters = Parameters::default();
            let message = parameters.update(text).unwrap_err().to_string();
            assert!(message.contains(cause) && parameters.is_default(), "{message}");
        }
    }
}
