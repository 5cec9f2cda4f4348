//! The length that a classic, 64-bit or CDF-5 file must have.
//!
//! The netCDF library reads the missing end of such a file as zeros, and does not say where
//! variables lie. So this walks the header, as the netCDF file format specification gives it.

use std::io::{self, BufReader, ErrorKind, Read, Seek};

const MAX_NAME: u64 = 256;

/// The bytes needed to hold all the data, or `None` for another kind of file.
pub fn needed_length(file: impl Read + Seek) -> io::Result<Option<u64>> {
    let mut reader = BufReader::new(file);
    let mut magic = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut magic)?;
    let (count_bytes, offset_bytes) = match magic.as_slice() {
        b"CDF\x01" => (4, 4),
        b"CDF\x02" => (4, 8),
        b"CDF\x05" => (8, 8),
        _ => return Ok(None),
    };
    let mut header = HeaderReader { reader, count_bytes };

    let records = header.count()?;
    let dimensions = header.list(HeaderReader::count)?;
    header.attributes()?;
    let variables = header.list(|header| {
        let rank = header.count()?;
        let length = |_| dimensions.get(header.count()? as usize).copied().ok_or(ErrorKind::InvalidData.into());
        let lengths = (0..rank).map(length).collect::<io::Result<Vec<u64>>>()?;
        header.attributes()?;
        // The record dimension has the length 0.
        let bytes = lengths.iter().fold(header.type_size()?, |bytes, &length| bytes.saturating_mul(length.max(1)));
        // The stored size overflows for large variables.
        header.count()?;
        Ok(ByteRange { in_records: lengths.first() == Some(&0), bytes, begin: header.number(offset_bytes)? })
    })?;

    let parts: Vec<_> =
        variables.iter().filter(|variable| variable.in_records).map(|variable| variable.bytes).collect();
    let record = match parts[..] {
        [only] => only,
        _ => parts.into_iter().map(padded).fold(0, u64::saturating_add),
    };
    let ends = variables.iter().filter_map(|variable| {
        let earlier = if variable.in_records { records.checked_sub(1)?.saturating_mul(record) } else { 0 };
        Some(variable.begin.saturating_add(earlier).saturating_add(variable.bytes))
    });
    Ok(Some(ends.max().unwrap_or(0)))
}

/// Where a variable's values lie in the file.
struct ByteRange {
    in_records: bool,
    /// Of the whole variable, or of one record of it.
    bytes: u64,
    begin: u64,
}

struct HeaderReader<R> {
    reader: BufReader<R>,
    count_bytes: usize,
}

impl<R: Read + Seek> HeaderReader<R> {
    fn number(&mut self, bytes: usize) -> io::Result<u64> {
        let mut buffer = [0; 8];
        self.reader.read_exact(&mut buffer[8 - bytes..])?;
        Ok(u64::from_be_bytes(buffer))
    }

    fn count(&mut self) -> io::Result<u64> {
        self.number(self.count_bytes)
    }

    fn type_size(&mut self) -> io::Result<u64> {
        match self.number(4)? {
            1 | 2 | 7 => Ok(1),
            3 | 8 => Ok(2),
            4 | 5 | 9 => Ok(4),
            6 | 10 | 11 => Ok(8),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }

    /// Passes over a name, which must be text: the `netcdf` crate panics on one that is not.
    fn name(&mut self) -> io::Result<()> {
        let length = self.count()?;
        if !(1..=MAX_NAME).contains(&length) {
            return Err(ErrorKind::InvalidData.into());
        }
        let mut bytes = vec![0; padded(length) as usize];
        self.reader.read_exact(&mut bytes)?;
        // Renaming in place to a shorter name pads it with NUL.
        let name = str::from_utf8(&bytes[..length as usize]).ok().map(|name| name.trim_end_matches('\0'));
        let name = name.filter(|name| !name.is_empty() && !name.contains(['\0', '/']));
        name.map(drop).ok_or(ErrorKind::InvalidData.into())
    }

    /// Passes over an attribute's type and values.
    fn values(&mut self) -> io::Result<()> {
        let bytes = padded(self.type_size()?.saturating_mul(self.count()?));
        self.reader.seek_relative(bytes.try_into().or(Err(ErrorKind::InvalidData))?)
    }

    /// Reads a tagged list of named items.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> io::Result<T>) -> io::Result<Vec<T>> {
        self.number(4)?;
        (0..self.count()?).map(|_| self.name().and_then(|()| item(self))).collect()
    }

    fn attributes(&mut self) -> io::Result<()> {
        self.list(Self::values).map(drop)
    }
}

fn padded(bytes: u64) -> u64 {
    bytes.saturating_add(3) & !3
}
