//! Writes netCDF's 64-bit offset format, for variables on `(j, k, i)` and `(j, i)`.
//!
//! The crates that do this abort when memory runs out. This needs one small buffer, and can be refused it.

use std::fs::File;
use std::io::{self, ErrorKind, Write};

use crate::Float;

/// The most bytes in the text of an attribute.
pub(super) const LONGEST_TEXT: usize = 4096;

/// Far more than a header needs, so the buffer never grows.
const BUFFER_BYTES: usize = 16 * LONGEST_TEXT;

// The format's tags of lists, and its numbers of types.
const DIMENSIONS: u32 = 10;
const VARIABLES: u32 = 11;
const ATTRIBUTES: u32 = 12;
const CHAR: u32 = 2;
const INT: u32 = 4;
const FLOAT: u32 = 5;
const DOUBLE: u32 = 6;

pub enum Value<'a> {
    Text(&'a str),
    Int(i32),
    Double(f64),
}

pub struct Variable {
    pub name: &'static str,
    pub units: &'static str,
    pub is_volume: bool,
}

/// A header that is open for global attributes.
pub struct Header {
    bytes: Vec<u8>,
    shape: [usize; 3],
    /// Where the number of global attributes stands, and what it is so far.
    count: (usize, u32),
}

impl Header {
    pub fn new(shape: [usize; 3]) -> io::Result<Self> {
        let mut header = Self { bytes: Vec::new(), shape, count: (0, 0) };
        header.bytes.try_reserve(BUFFER_BYTES).map_err(|_| ErrorKind::OutOfMemory)?;
        header.words(&[u32::from_be_bytes(*b"CDF\x02"), 0, DIMENSIONS, 3]);
        for (name, length) in ["j", "k", "i"].into_iter().zip(shape) {
            header.text(name);
            header.words(&[length as u32]);
        }
        header.words(&[ATTRIBUTES, 0]);
        header.count.0 = header.bytes.len() - size_of::<u32>();
        Ok(header)
    }

    pub fn attribute(&mut self, name: &str, value: Value) {
        self.entry(name, value);
        self.count.1 += 1;
        self.bytes[self.count.0..][..size_of::<u32>()].copy_from_slice(&self.count.1.to_be_bytes());
    }

    /// Declares the variables, whose values must then follow in the same order.
    pub fn finish<T>(
        mut self,
        file: &mut File,
        variables: impl Iterator<Item = Variable> + Clone,
    ) -> io::Result<Values<'_>> {
        // The list says where each variable begins, which depends on the list's own length.
        let list = self.bytes.len();
        self.declare::<T>(variables.clone(), 0)?;
        let end = self.bytes.len();
        self.bytes.truncate(list);
        self.declare::<T>(variables, end as u64)?;
        Ok(Values { bytes: self.bytes, file })
    }

    fn declare<T>(&mut self, variables: impl Iterator<Item = Variable> + Clone, mut begin: u64) -> io::Result<()> {
        self.words(&[VARIABLES, variables.clone().count() as u32]);
        for Variable { name, units, is_volume } in variables {
            let axes: &[u32] = if is_volume { &[0, 1, 2] } else { &[0, 2] };
            let size = axes.iter().map(|&axis| self.shape[axis as usize]).product::<usize>() * size_of::<T>();
            let size = u32::try_from(size).map_err(|_| ErrorKind::FileTooLarge)?;
            self.text(name);
            self.words(&[axes.len() as u32]);
            self.words(axes);
            self.words(&[ATTRIBUTES, 1]);
            self.entry("units", Value::Text(units));
            self.words(&[if is_single::<T>() { FLOAT } else { DOUBLE }, size]);
            self.bytes.extend(begin.to_be_bytes());
            begin += u64::from(size);
        }
        Ok(())
    }

    fn entry(&mut self, name: &str, value: Value) {
        self.text(name);
        match value {
            Value::Text(text) => {
                self.words(&[CHAR]);
                self.text(text);
            }
            Value::Int(number) => self.words(&[INT, 1, number.cast_unsigned()]),
            Value::Double(number) => {
                self.words(&[DOUBLE, 1]);
                self.bytes.extend(number.to_be_bytes());
            }
        }
    }

    fn text(&mut self, text: &str) {
        self.words(&[text.len() as u32]);
        self.bytes.extend(text.bytes());
        self.bytes.resize(self.bytes.len().next_multiple_of(size_of::<u32>()), 0);
    }

    fn words(&mut self, words: &[u32]) {
        self.bytes.extend(words.iter().flat_map(|word| word.to_be_bytes()));
    }
}

fn is_single<T>() -> bool {
    size_of::<T>() == size_of::<f32>()
}

/// A file that is open for its variables' values.
pub struct Values<'a> {
    bytes: Vec<u8>,
    file: &'a mut File,
}

impl Values<'_> {
    pub fn value<T: Float>(&mut self, value: T) -> io::Result<()> {
        let value: f64 = value.into();
        if is_single::<T>() {
            self.bytes.extend((value as f32).to_be_bytes());
        } else {
            self.bytes.extend(value.to_be_bytes());
        }
        if self.bytes.len() + size_of::<T>() > BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.bytes).map(|()| self.bytes.clear())
    }
}
