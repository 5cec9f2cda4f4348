//! Units, as WRF, UDUNITS, pint and people spell them.

/// Powers of the kilogram, the metre, the second and the kelvin.
type Powers = [i32; 4];

const NUMBER: Powers = [0; 4];
const MASS: Powers = [1, 0, 0, 0];
const LENGTH: Powers = [0, 1, 0, 0];
const TIME: Powers = [0, 0, 1, 0];
const PRESSURE: Powers = [1, -1, -2, 0];

/// Each unit's size in those, and its names in lower case.
const UNITS: &[(f64, Powers, &str)] = &[
    (1.0, NUMBER, "1 dimensionless unitless"),
    (1.0, MASS, "kg kilogram kilograms"),
    (1e-3, MASS, "g gram grams"),
    (1e-6, MASS, "mg milligram milligrams"),
    (1e3, LENGTH, "km kilometer kilometers kilometre kilometres"),
    (1.0, LENGTH, "m meter meters metre metres"),
    (0.0254, LENGTH, "in inch inches"),
    (1e-2, LENGTH, "cm centimeter centimeters centimetre centimetres"),
    (1e-3, LENGTH, "mm millimeter millimeters millimetre millimetres"),
    (1e-6, LENGTH, "um µm μm micron microns micrometer micrometre"),
    (1.0, TIME, "s sec second seconds"),
    (60.0, TIME, "min minute minutes"),
    (3600.0, TIME, "h hr hour hours"),
    (1.0, PRESSURE, "pa pascal pascals"),
    (1e2, PRESSURE, "hpa hectopascal hectopascals mb mbar millibar millibars"),
    (1e3, PRESSURE, "kpa kilopascal kilopascals"),
    (1e5, PRESSURE, "bar"),
    (1.0, [1, 1, -2, 0], "n newton"),
    (1.0, [1, 2, -2, 0], "j joule"),
    (1.0, [0, 0, 0, 1], "k kelvin kelvins degk deg_k degree_k degrees_k"),
];

const CELSIUS: &[&str] = &["c", "°c", "degc", "degreec", "degreesc", "celsius", "degreecelsius", "degreescelsius"];

/// The way from one unit to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub factor: f64,
    pub offset: f64,
}

impl Scale {
    pub const SAME: Self = Self { factor: 1.0, offset: 0.0 };

    /// From the units `given` to those `wanted`, if they measure the same. A variable that gives none has ours.
    pub fn between(given: &str, wanted: &str) -> Option<Self> {
        let (given, wanted) = (given.trim_matches([' ', '\0']).to_lowercase(), wanted.to_lowercase());
        if ["", "-", "none", &wanted].contains(&given.as_str()) {
            return Some(Self::SAME);
        }
        if wanted == "k" && CELSIUS.contains(&given.replace([' ', '_'], "").as_str()) {
            return Some(Self { factor: 1.0, offset: 273.15 });
        }
        // There are a dozen spellings of degrees north and east.
        if wanted.starts_with("deg") {
            let radians = given.starts_with("rad").then_some(Self { factor: 1f64.to_degrees(), offset: 0.0 });
            return radians.or((given.starts_with("deg") || given.starts_with('°')).then_some(Self::SAME));
        }
        let (size, powers) = parse(&given)?;
        // A kilogram of water on a square metre is a millimetre deep.
        let ours = if wanted == "mm" && powers != LENGTH { "kg m-2" } else { &wanted };
        parse(ours).filter(|ours| ours.1 == powers).map(|ours| Self { factor: size / ours.0, offset: 0.0 })
    }
}

/// The size and the powers of a product such as `kg kg-1`, `g/kg`, `m**2 s**-2` or `kg m⁻³`.
fn parse(text: &str) -> Option<(f64, Powers)> {
    if let Ok(size) = text.parse::<f64>() {
        return (size > 0.0 && size.is_finite()).then_some((size, NUMBER));
    }
    let plain = |letter| "⁻¹²³".chars().zip("-123".chars()).find(|pair| pair.0 == letter).map_or(letter, |pair| pair.1);
    let text = text.replace(" per ", "/").replace(" ** ", "").replace(" ^ ", "");
    let text: String = text.chars().filter(|&c| !"^(){}[]".contains(c)).map(plain).collect();

    let (mut above, mut below, mut powers) = (1.0, 1.0, NUMBER);
    for (n, part) in text.replace("**", "").split('/').enumerate() {
        let mut rest = part.trim();
        while !rest.is_empty() {
            let (size, unit, after) = leading_unit(rest)?;
            let digits = after.find(|c: char| c != '-' && !c.is_ascii_digit()).unwrap_or(after.len());
            let power: i8 = if digits == 0 { 1 } else { after[..digits].parse().ok()? };
            let power = i32::from(power) * if n == 0 { 1 } else { -1 };
            (0..power.abs()).for_each(|_| *(if power > 0 { &mut above } else { &mut below }) *= size);
            powers.iter_mut().zip(unit).for_each(|(sum, own)| *sum += power * own);
            rest = after[digits..].trim_start_matches([' ', '.', '*', '·']);
        }
    }
    Some((above / below, powers))
}

/// The unit with the longest name that `text` starts with, and what follows it.
fn leading_unit(text: &str) -> Option<(f64, Powers, &str)> {
    let names = UNITS.iter().flat_map(|&(size, powers, names)| names.split(' ').map(move |name| (size, powers, name)));
    let matches = names.filter_map(|(size, powers, name)| Some((size, powers, text.strip_prefix(name)?)));
    matches.min_by_key(|(_, _, rest)| rest.len())
}

#[cfg(test)]
mod tests {
    use super::Scale;

    #[test]
    fn the_usual_spellings_are_converted() {
        let spellings = [
            ("kg kg-1", 1.0, "kg/kg|kg kg**-1|kg kg^-1|kg kg{-1}|kg kg(-1)|kgkg-1|KG/KG|kg kg⁻¹|kg.kg-1|g/g|1|-| "),
            ("kg kg-1", 1.0, "kilogram / kilogram|dimensionless|kg per kg"),
            ("kg kg-1", 1e-3, "g kg-1|g/kg|gram / kilogram|1e-3|0.001"),
            ("Pa", 1.0, "pascals|N m-2|N/m^2"),
            ("Pa", 100.0, "hPa|mb|millibar"),
            ("mm", 1.0, "kg m-2|kg/m2|millimeter"),
            ("mm", 1e3, "m"),
            ("m2 s-2", 1.0, "m**2 s**-2|m2/s2|J kg-1|meter ** 2 / second ** 2"),
            ("m s-1", 1.0, "m/s|ms-1"),
            ("m s-1", 0.01, "cm s-1"),
            ("kg m-3", 1e-3, "g m-3"),
            ("K", 1.0, "kelvin|degK|degrees_K"),
            ("s", 60.0, "minutes"),
            ("degrees_north", 1.0, "degree_north|degrees|degree|degrees_N|degreeN|deg|degrees north|°N"),
        ];
        for (wanted, factor, given) in spellings {
            for given in given.split('|') {
                assert_eq!(Scale::between(given, wanted), Some(Scale { factor, offset: 0.0 }), "{given}");
            }
        }
        assert_eq!(Scale::between("deg C", "K"), Some(Scale { factor: 1.0, offset: 273.15 }));
    }

    #[test]
    fn other_quantities_are_not() {
        let pairs = [
            ("kg kg-1", "kg m-3|g/m3|%|ppmv|mol mol-1|kg-1|nan|0"),
            ("Pa", "1|K|psi"),
            ("K", "degF|degrees"),
            ("mm", "mm/h|kg m-2 s-1"),
            ("m s-1", "Pa s-1"),
            ("m2 s-2", "m|gpm"),
            ("s", "seconds since 2000-01-01"),
        ];
        for (wanted, given) in pairs {
            given.split('|').for_each(|given| assert_eq!(Scale::between(given, wanted), None, "{given}"));
        }
    }
}
