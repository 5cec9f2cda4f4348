//! Setting parameters by name, and their form as text.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Parameter, Parameters};

impl Parameters {
    /// Sets the parameter of that name.
    ///
    /// # Errors
    /// If there is none, or the value is out of its range.
    pub fn set(&mut self, name: &str, value: f64) -> Result<(), Error> {
        let parameter = known(name)?;
        let (name, (low, high)) = (parameter.name(), parameter.range());
        if parameter == Parameter::HAIL && value != low && value != high {
            return Err(Error::Argument(format!("the parameter {name} = {} is neither 0 nor 1", Short(value))));
        }
        if !(low..=high).contains(&value) {
            let (value, low, high) = (Short(value), Short(low), Short(high));
            return Err(Error::Argument(format!("the parameter {name} = {value} is outside {low} to {high}")));
        }
        // Adding 0 drops the sign of a zero.
        self.put(parameter, value + 0.0);
        Ok(())
    }

    /// Sets those that a text such as `xncr=1e8,n0r=2e7` names. Fortran's `1d8` is a number too.
    ///
    /// # Errors
    /// As for [`Parameters::set`], or if the text has another form. Nothing is then changed.
    pub fn update(&mut self, text: &str) -> Result<(), Error> {
        let mut updated = *self;
        for setting in text.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let malformed = || Error::Argument(format!("{setting:?} is not of the form name=number, as in xncr=1e8"));
            let (name, value) = setting.split_once('=').ok_or_else(malformed)?;
            let parameter = known(name.trim())?;
            updated.set(parameter.name(), value.trim().replace(['d', 'D'], "e").parse().map_err(|_| malformed())?)?;
        }
        *self = updated;
        Ok(())
    }
}

fn known(name: &str) -> Result<Parameter, Error> {
    Parameter::named(name).ok_or_else(|| {
        let names: Vec<_> = Parameter::all().map(Parameter::name).collect();
        Error::Argument(format!("unknown parameter {name:?}; use one of {}", names.join(", ")))
    })
}

impl FromStr for Parameters {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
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
    use crate::{Parameter, Parameters, Scheme};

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
