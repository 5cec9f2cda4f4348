//! The table of WRF's microphysics schemes: which species each keeps in its files, and what they hold.

use std::fmt;

use wsm5::{Error, Field, Scheme};

use super::Header;

/// WRF's variables for the species that neither of our schemes has, and the species that each joins.
pub const FURTHER_SPECIES: [(&str, Field); 6] = [
    ("QHAIL", Field::Qg),
    ("QICE2", Field::Qi),
    ("QICE3", Field::Qi),
    ("QICEC", Field::Qi),
    ("QICED", Field::Qi),
    ("QICEP", Field::Qi),
];

const WARM: &str = "QCLOUD QRAIN";
const ICE: &str = "QCLOUD QRAIN QICE";
const SNOW: &str = "QCLOUD QRAIN QICE QSNOW";
const GRAUPEL: &str = "QCLOUD QRAIN QICE QSNOW QGRAUP";
const HAIL: &str = "QCLOUD QRAIN QICE QSNOW QGRAUP QHAIL";

/// How a scheme stores frozen water.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frozen {
    /// Cloud ice apart from precipitation, as our schemes do.
    Apart,
    /// All of it, from crystals to hailstones, as ice.
    AsIce,
    /// In the variables of cloud water and rain, wherever the air is below 0 °C.
    WithLiquid,
}

/// The values of `mp_physics`, the scheme's name, its variables of condensate, and how it stores frozen water. They
/// are those of the Registry of WRF 4.7.1, with the numbers that earlier releases had.
const SCHEMES: &[(&[i32], &str, &str, Frozen)] = &[
    (&[0], "no microphysics", "", Frozen::Apart),
    (&[1], "Kessler", WARM, Frozen::Apart),
    (&[2], "Purdue Lin", GRAUPEL, Frozen::Apart),
    (&[3], "WSM3", WARM, Frozen::WithLiquid),
    (&[4], "WSM5", SNOW, Frozen::Apart),
    (&[5, 15], "Ferrier", ICE, Frozen::AsIce),
    (&[6], "WSM6", GRAUPEL, Frozen::Apart),
    (&[7], "Goddard", HAIL, Frozen::Apart),
    (&[8, 28, 38], "Thompson", GRAUPEL, Frozen::Apart),
    (&[9], "Milbrandt-Yau", HAIL, Frozen::Apart),
    (&[10, 40], "Morrison", GRAUPEL, Frozen::Apart),
    (&[11], "CAM 5.1", SNOW, Frozen::Apart),
    (&[13], "SBU-YLin", SNOW, Frozen::Apart),
    (&[14], "WDM5", SNOW, Frozen::Apart),
    (&[16], "WDM6", GRAUPEL, Frozen::Apart),
    (&[17, 19], "NSSL", HAIL, Frozen::Apart),
    // Under 18, hail is an option of the namelist.
    (&[18, 21, 22], "NSSL", GRAUPEL, Frozen::Apart),
    (&[24], "WSM7", HAIL, Frozen::Apart),
    (&[26], "WDM7", HAIL, Frozen::Apart),
    (&[27], "UDM", HAIL, Frozen::Apart),
    (&[29], "RCON", GRAUPEL, Frozen::Apart),
    (&[30], "HUJI's fast spectral bins", GRAUPEL, Frozen::Apart),
    (&[32], "HUJI's full spectral bins", "QCLOUD QRAIN QICE QICEC QICED QICEP QSNOW QGRAUP QHAIL", Frozen::Apart),
    (&[50, 51, 53], "P3", ICE, Frozen::AsIce),
    (&[52], "P3", "QCLOUD QRAIN QICE QICE2", Frozen::AsIce),
    (&[55], "Jensen ISHMAEL", "QCLOUD QRAIN QICE QICE2 QICE3", Frozen::Apart),
    (&[56], "NTU", HAIL, Frozen::Apart),
    (&[95], "Ferrier", "QCLOUD QRAIN QSNOW", Frozen::Apart),
    (&[96], "MAD-WRF", "QCLOUD QICE QSNOW", Frozen::Apart),
    (&[97], "Goddard", GRAUPEL, Frozen::Apart),
    (&[106], "WSM6R", GRAUPEL, Frozen::Apart),
];

/// Two numbers meant other schemes in some releases before 4.1. Those schemes now have the second number.
const RENUMBERED: [(i32, i32); 2] = [(5, 95), (7, 97)];

/// The microphysics that made a WRF file.
#[derive(Clone, Copy, Debug)]
pub struct Microphysics {
    /// The attribute `MP_PHYSICS`.
    number: i32,
    name: &'static str,
    variables: &'static str,
    pub frozen: Frozen,
}

impl Microphysics {
    /// That of a file, if it says.
    pub fn of(header: &Header) -> Result<Option<Self>, Error> {
        let Some(number) = header.attributes.number("MP_PHYSICS")? else { return Ok(None) };
        let current = Self::numbered(number as i32);
        let may_be_old = release(header).is_none_or(|release| release < [4, 1]);
        let old = RENUMBERED.iter().find(|pair| pair.0 == current.number && may_be_old);
        let old = old.map(|pair| Self { number: pair.0, ..Self::numbered(pair.1) });
        Ok(old.filter(|old| old.missing(header).len() < current.missing(header).len()).or(Some(current)))
    }

    fn numbered(number: i32) -> Self {
        let row = SCHEMES.iter().find(|row| row.0.contains(&number));
        let &(_, name, variables, frozen) = row.unwrap_or(&(&[], "another scheme", "", Frozen::Apart));
        Self { number, name, variables, frozen }
    }

    /// Which of ours it is, if either.
    pub fn scheme(self) -> Option<Scheme> {
        self.name.parse().ok()
    }

    /// Those of its species that a file lacks.
    pub fn missing(self, header: &Header) -> Vec<&'static str> {
        self.variables.split_whitespace().filter(|name| !header.has(name)).collect()
    }
}

impl fmt::Display for Microphysics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (MP_PHYSICS = {})", self.name, self.number)
    }
}

/// The major and the minor release in a title such as "OUTPUT FROM WRF V4.3.3 MODEL".
fn release(header: &Header) -> Option<[u32; 2]> {
    let (_, version) = header.attributes.text("TITLE").ok()??.split_once(" V")?;
    let mut numbers = version.split(['.', ' ']).map(str::parse);
    Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
}
