//! Between the `netcdf` crate's names and attributes and the library's.

use std::panic::{self, AssertUnwindSafe};

use netcdf::AttributeValue;
use netcdf::types::{FloatType, IntType, NcVariableType};
use wsm5_experiment::input::{Attributes, FileVariable, Header, Storage, Value};

/// A file's header, unless it is damaged.
///
/// The `netcdf` crate panics where a name, a type or a dimension cannot be read. So all are read here, once, where
/// the panic can be caught.
pub fn read(file: &netcdf::File) -> Option<Header> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let header = panic::catch_unwind(AssertUnwindSafe(|| Header {
        variables: file.variables().map(|stored| variable(&stored)).collect(),
        attributes: attributes(file.attributes()),
    }));
    panic::set_hook(hook);
    header.ok()
}

fn variable(stored: &netcdf::Variable) -> FileVariable {
    let kind = stored.vartype();
    let bits = || 8 * kind.size() as u8;
    FileVariable {
        name: stored.name(),
        dimensions: stored.dimensions().iter().map(|dimension| (dimension.name(), dimension.len())).collect(),
        storage: match kind {
            NcVariableType::Float(FloatType::F32) => Storage::Single,
            NcVariableType::Float(FloatType::F64) => Storage::Double,
            NcVariableType::Int(IntType::I8 | IntType::I16 | IntType::I32 | IntType::I64) => Storage::Signed(bits()),
            NcVariableType::Int(_) => Storage::Unsigned(bits()),
            _ => Storage::Other,
        },
        attributes: attributes(stored.attributes()),
    }
}

fn attributes<'f>(all: impl Iterator<Item = netcdf::Attribute<'f>>) -> Attributes {
    Attributes(all.map(|each| (each.name().to_owned(), each.value().map_or(Value::List(Vec::new()), value))).collect())
}

fn value(stored: AttributeValue) -> Value {
    use AttributeValue::*;
    fn integer(number: impl Into<i128>) -> Value {
        let number = number.into();
        number.try_into().map_or(Value::Number(number as f64), Value::Int)
    }
    macro_rules! convert {
        ($($one:ident $many:ident => $make:expr),+) => {
            match stored {
                Str(text) => Value::Text(text),
                Strs(texts) => Value::Text(texts.concat()),
                $($one(number) => $make(number), $many(numbers) => Value::List(numbers.into_iter().map($make).collect()),)+
            }
        };
    }
    convert!(
        Float Floats => Value::Single, Double Doubles => Value::Number,
        Schar Schars => integer, Short Shorts => integer, Int Ints => integer, Longlong Longlongs => integer,
        Uchar Uchars => integer, Ushort Ushorts => integer, Uint Uints => integer, Ulonglong Ulonglongs => integer
    )
}

/// A value to write.
pub fn attribute(value: &Value) -> AttributeValue {
    match value {
        Value::Text(text) => text.as_str().into(),
        &Value::Int(number) => number.into(),
        &Value::Single(number) => number.into(),
        &Value::Number(number) => number.into(),
        Value::List(items) => items.iter().filter_map(Value::number).collect::<Vec<_>>().into(),
    }
}
