//! Files of other kinds that people try as input. Each is refused by its name, with the way to use it.

use super::Header;

const FROM_PROFILE: &str = "in Python, wsm5.from_profile makes a case of its pressure, temperature and humidity";

/// How many of a file's first bytes [`by_content`] looks at.
pub const SIGNATURE_BYTES: usize = 4096;

/// The first bytes of binary formats, what each is, and what to do.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"\x0e\x03\x13\x01", "an HDF4 file", "convert it to netCDF first"),
    (b"GRIB", "a GRIB file", FROM_PROFILE),
    (b"BUFR", "a BUFR file", FROM_PROFILE),
    (b"\x1f\x8b", "compressed by gzip", "unpack it first"),
    (b"BZh", "compressed by bzip2", "unpack it first"),
    (b"PK\x03\x04", "a zip archive or a spreadsheet", "unpack it, or save it as plain text"),
];

/// What a file that starts with these bytes is, if it is known to be neither netCDF nor an `input_sounding`.
pub fn by_content(start: &[u8]) -> Option<String> {
    let start = &start[..start.len().min(SIGNATURE_BYTES)];
    if let Some((_, kind, advice)) = SIGNATURES.iter().find(|row| start.starts_with(row.0)) {
        return Some(format!("is {kind}, not netCDF or an input_sounding; {advice}"));
    }
    let text = String::from_utf8_lossy(start);
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
    let lines: Vec<_> =
        lines.filter_map(|line| line.split(['#', '!']).next()).filter(|line| !line.trim().is_empty()).collect();
    let is_wyoming = |line: &&str| {
        let has = |words: &[&str]| words.iter().all(|word| line.contains(word));
        has(&["PRES", "HGHT"]) || has(&["University of Wyoming"]) || has(&["pressure_hPa", "geopotential height_m"])
    };
    let is_name = |cell: &&str| cell.trim_matches([' ', '"']).starts_with(char::is_alphabetic) && !cell.contains('=');
    let is_heading = |line: &&str| line.split([',', ';', '\t']).filter(is_name).count() > 2;
    let kind = match lines {
        _ if start.contains(&0) => return None,
        _ if lines.iter().any(is_wyoming) => "a sounding in the University of Wyoming's layout",
        _ if lines.iter().take(5).any(is_heading) => "a CSV table",
        _ => return None,
    };
    Some(format!("is {kind}, not netCDF or an input_sounding, which has only numbers; {FROM_PROFILE}"))
}

/// What a netCDF file is, if it is known to be another program's.
pub(super) fn by_header(header: &Header) -> Option<String> {
    let mut dimensions = header.variables.iter().flat_map(|variable| &variable.dimensions).map(|(name, _)| name);
    let format = header.attributes.text("format_version").ok().flatten().unwrap_or_default();
    if format.contains("DEPHY") || header.has("t0") && header.has("ps") {
        return Some(format!(
            "is a DEPHY case for single-column models, not a WRF file or a case of wsm5; {FROM_PROFILE}"
        ));
    }
    dimensions.find_map(|dimension| match dimension.as_str() {
        "nCells" | "nVertLevels" => Some(format!(
            "is an MPAS file, not a WRF file or a case of wsm5; WSM5_CAPTURE saves a call of that model, and {FROM_PROFILE}"
        )),
        "num_metgrid_levels" => Some("is a met_em file of WPS; give the wrfinput that real.exe makes of it".to_owned()),
        _ => None,
    })
}
