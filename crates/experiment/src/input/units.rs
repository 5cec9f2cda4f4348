//! The table of units, as WRF, UDUNITS, pint and people spell them. What is not in it is refused.

/// The units of one kind: each size, with its names in lower case.
type Names = &'static [(f64, &'static str)];

const NUMBER: Names = &[(1.0, "1 dimensionless unitless")];
const PERCENT: Names = &[(1.0, "% percent")];
const MASS: Names = &[(1.0, "kg kilogram kilograms"), (1e-3, "g gram grams"), (1e-6, "mg milligram milligrams")];
const LENGTH: Names = &[
    (1e3, "km kilometer kilometers kilometre kilometres"),
    (1.0, "m meter meters metre metres"),
    (0.0254, "in inch inches"),
    (1e-2, "cm centimeter centimeters centimetre centimetres"),
    (1e-3, "mm millimeter millimeters millimetre millimetres"),
    (1e-6, "um µm μm micron microns micrometer micrometre"),
];
const GEOPOTENTIAL_METRE: Names = &[(1.0, "gpm")];
const TIME: Names = &[(1.0, "s sec second seconds"), (60.0, "min minute minutes"), (3600.0, "h hr hour hours")];
const PRESSURE: Names = &[
    (1.0, "pa pascal pascals"),
    (1e2, "hpa hectopascal hectopascals mb mbar millibar millibars"),
    (1e3, "kpa kilopascal kilopascals"),
    (1e5, "bar"),
];
const FORCE: Names = &[(1.0, "n newton")];
const ENERGY: Names = &[(1.0, "j joule")];
const KELVIN: Names = &[(1.0, "k kelvin kelvins degk degreek degreesk degreekelvin degreeskelvin")];
const CELSIUS: Names = &[(1.0, "c °c degc degreec degreesc celsius degreecelsius degreescelsius")];

/// A product of powers of units, which may be written in any order, with negative powers or with a slash.
type Product = &'static [(Names, i32)];

/// Each of our units, its size, and the products that measure the same quantity.
const SPELLINGS: &[(&str, f64, &[Product])] = &[
    (
        "1",
        1.0,
        &[&[(NUMBER, 1)], &[(MASS, 1), (MASS, -1)], &[(PRESSURE, 1), (PRESSURE, -1)], &[(KELVIN, 1), (KELVIN, -1)]],
    ),
    ("%", 1.0, &[&[(PERCENT, 1)]]),
    ("%", 0.01, &[&[(NUMBER, 1)]]),
    ("kg kg-1", 1.0, &[&[(NUMBER, 1)], &[(MASS, 1), (MASS, -1)]]),
    ("kg kg-1 s-1", 1.0, &[&[(MASS, 1), (MASS, -1), (TIME, -1)], &[(TIME, -1)], &[(NUMBER, 1), (TIME, -1)]]),
    ("K", 1.0, &[&[(KELVIN, 1)]]),
    ("K s-1", 1.0, &[&[(KELVIN, 1), (TIME, -1)]]),
    ("Pa", 1.0, &[&[(PRESSURE, 1)], &[(FORCE, 1), (LENGTH, -2)], &[(ENERGY, 1), (LENGTH, -3)]]),
    ("Pa", 1.0, &[&[(MASS, 1), (LENGTH, -1), (TIME, -2)]]),
    ("Pa s-1", 1.0, &[&[(PRESSURE, 1), (TIME, -1)]]),
    ("kg m-2", 1.0, &[&[(MASS, 1), (LENGTH, -2)]]),
    ("kg m-2 s-1", 1.0, &[&[(MASS, 1), (LENGTH, -2), (TIME, -1)]]),
    ("kg m-3", 1.0, &[&[(MASS, 1), (LENGTH, -3)]]),
    ("m", 1.0, &[&[(LENGTH, 1)], &[(GEOPOTENTIAL_METRE, 1)]]),
    ("mm", 1e-3, &[&[(LENGTH, 1)]]),
    // A kilogram of water on a square metre is a millimetre deep.
    ("mm", 1.0, &[&[(MASS, 1), (LENGTH, -2)]]),
    ("m s-1", 1.0, &[&[(LENGTH, 1), (TIME, -1)]]),
    ("m2 s-2", 1.0, &[&[(LENGTH, 2), (TIME, -2)], &[(LENGTH, 2), (TIME, -1), (TIME, -1)], &[(ENERGY, 1), (MASS, -1)]]),
    ("s", 1.0, &[&[(TIME, 1)]]),
];

/// Longer names come first, so that the "s" of "degrees" is not taken for the south.
const ANGLE: Names = &[(1.0, "degrees degree degs deg °"), (1f64.to_degrees(), "radians radian rads rad")];

/// What may follow an angle in each of our two, and the sign that it gives.
const BEARINGS: &[(&str, Names)] = &[
    ("degrees_north", &[(1.0, "north n latitude lat"), (-1.0, "south s")]),
    ("degrees_east", &[(1.0, "east e longitude lon"), (-1.0, "west w")]),
];

/// The linear map from one unit to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnitConversion {
    /// What a value is multiplied by.
    pub factor: f64,
    /// What is then added.
    pub offset: f64,
}

impl UnitConversion {
    /// Between two spellings of the same unit.
    pub const IDENTITY: Self = Self { factor: 1.0, offset: 0.0 };

    /// From the units `given` to one of ours, if they measure the same quantity. Blank units are taken as ours.
    pub fn between(given: &str, ours: &str) -> Option<Self> {
        let given = given.trim_matches([' ', '\0']);
        // Only here does the letter case matter: these are mega-, and not milli-.
        if given.contains("Mm") || given.contains("Mg") {
            return None;
        }
        let given = given.to_lowercase();
        if ["", "-", "none", &ours.to_lowercase()].contains(&given.as_str()) {
            return Some(Self::IDENTITY);
        }
        if ours == "K" && size_of(&bare(&given), &[(CELSIUS, 1)], 1).is_some() {
            return Some(Self { factor: 1.0, offset: 273.15 });
        }
        let factor = match (BEARINGS.iter().find(|row| row.0 == ours), given.parse::<f64>()) {
            (Some(&(_, bearings)), _) => degrees_in(&given, bearings),
            (None, Ok(number)) if matches!(ours, "1" | "kg kg-1") => {
                (number > 0.0 && number.is_finite()).then_some(number)
            }
            (None, _) => SPELLINGS.iter().filter(|row| row.0 == ours).find_map(|&(_, size, products)| {
                products.iter().find_map(|product| size_of(&bare(&given), product, 1)).map(|given| given / size)
            }),
        };
        factor.map(|factor| Self { factor, offset: 0.0 })
    }
}

fn each(names: Names) -> impl Iterator<Item = (f64, &'static str)> {
    names.iter().flat_map(|&(size, names)| names.split(' ').map(move |name| (size, name)))
}

/// Units without their punctuation: `kg m⁻³`, `kg.m-3` and `kg m**-3` all become `kgm-3`.
fn bare(units: &str) -> String {
    let units = units.strip_prefix("1 ").filter(|rest| !rest.starts_with('/')).unwrap_or(units).replace(" per ", "/");
    let plain = |letter| "⁻¹²³".chars().zip("-123".chars()).find(|pair| pair.0 == letter).map_or(letter, |pair| pair.1);
    units.chars().filter(|&letter| !" _.*·^(){}[]".contains(letter)).map(plain).collect()
}

/// The size of the unit in `text`, if that spells the whole `product`. After a slash, `sign` is −1.
fn size_of(text: &str, product: &[(Names, i32)], sign: i32) -> Option<f64> {
    if product.is_empty() {
        return text.is_empty().then_some(1.0);
    }
    let (text, sign) = text.strip_prefix('/').map_or((text, sign), |below| (below, -1));
    product.iter().enumerate().find_map(|(n, &(names, power))| {
        let (others, exponent) = ([&product[..n], &product[n + 1..]].concat(), power * sign);
        each(names).find_map(|(size, name)| {
            let rest = text.strip_prefix(name)?;
            let rest = rest.strip_prefix(&exponent.to_string()).or((exponent == 1).then_some(rest))?;
            let (size, others) = (size.powi(power.abs()), size_of(rest, &others, sign)?);
            Some(if power > 0 { others * size } else { others / size })
        })
    })
}

fn degrees_in(text: &str, bearings: Names) -> Option<f64> {
    let (size, rest) = each(ANGLE).find_map(|(size, name)| Some((size, text.strip_prefix(name)?)))?;
    match rest.trim_matches([' ', '_', '-', '.', '(', ')']) {
        "" => Some(size),
        rest => each(bearings).find(|&(_, name)| name == rest).map(|(sign, _)| sign * size),
    }
}

#[cfg(test)]
mod tests {
    use super::UnitConversion;

    #[test]
    fn the_usual_spellings_are_converted() {
        let spellings = [
            ("kg kg-1", 1.0, "kg/kg|kg kg**-1|kg kg^-1|kg kg{-1}|kg kg(-1)|kgkg-1|KG/KG|kg kg⁻¹|kg.kg-1|g/g|1|-| "),
            ("kg kg-1", 1.0, "kilogram / kilogram|dimensionless|kg per kg|1 kg/kg|[kg/kg]"),
            ("kg kg-1", 1e-3, "g kg-1|g/kg|gram / kilogram|1e-3|0.001|kg-1 g"),
            ("kg kg-1 s-1", 1.0, "kg/kg/s|1 / second|s-1"),
            ("Pa", 1.0, "pascals|N m-2|N/m^2|kg m-1 s-2|kg/(m s2)"),
            ("Pa", 100.0, "hPa|mb|millibar"),
            ("Pa s-1", 1.0, "Pa s**-1|Pascal/s"),
            ("mm", 1.0, "kg m-2|kg/m2|millimeter"),
            ("mm", 1e3, "m"),
            ("m", 1.0, "meters|1 m|gpm"),
            ("m2 s-2", 1.0, "m**2 s**-2|m2/s2|J kg-1|meter ** 2 / second ** 2|m{2} s{-2}"),
            ("m s-1", 1.0, "m/s|ms-1"),
            ("m s-1", 0.01, "cm s-1"),
            ("kg m-3", 1e-3, "g m-3"),
            ("K", 1.0, "kelvin|degK|degrees_K"),
            ("s", 60.0, "minutes"),
            ("%", 100.0, "1|dimensionless"),
            (
                "degrees_north",
                1.0,
                "degree_north|degrees|degree|degrees_N|degreeN|deg|degrees north|°N|degrees latitude",
            ),
            ("degrees_north", -1.0, "degrees_south|degree_S|°S"),
            ("degrees_east", -1.0, "degrees_west|degreeW|°W"),
        ];
        for (ours, factor, given) in spellings {
            for given in given.split('|') {
                assert_eq!(
                    UnitConversion::between(given, ours),
                    Some(UnitConversion { factor, offset: 0.0 }),
                    "{given}"
                );
            }
        }
        assert_eq!(UnitConversion::between("deg C", "K"), Some(UnitConversion { factor: 1.0, offset: 273.15 }));
    }

    #[test]
    fn other_quantities_and_multiples_are_not() {
        let pairs = [
            ("kg kg-1", "kg m-3|g/m3|%|ppmv|mol mol-1|m3 m-3|kg-1|nan|0|10 g/kg|g/10kg|0.1 g/kg|1e-3 kg/kg"),
            ("Pa", "1|K|psi|100 Pa|MPa"),
            ("K", "degF|degrees|0.1 K|10 degC"),
            ("m", "1000 m|100 m|10m|1.1 m|Mm|m2|ft"),
            ("mm", "mm/h|kg m-2 s-1"),
            ("m s-1", "Pa s-1|m/s-1"),
            ("m2 s-2", "m|gpm"),
            ("s", "seconds since 2000-01-01|ms"),
            ("degrees_north", "degrees_east|degC|m"),
        ];
        for (ours, given) in pairs {
            given.split('|').for_each(|given| assert_eq!(UnitConversion::between(given, ours), None, "{given}"));
        }
    }
}
