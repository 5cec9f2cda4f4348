//! A file as fields to compare.

use anyhow::Result;
use ndarray::{Array2, Axis};
use wsm5::{Field, Fields, Rate};
use wsm5_experiment::input::{Conversion, InputVariable, Staggering, Storage};
use wsm5_reference::pass_rule::Quantity;

use super::source::common_shape;
use super::{Dataset, Reader, Source, TimeChoice};
use crate::window::{Shape, Window};

/// The fields that a file stores in the case layout, or the inputs that a WRF file gives.
pub struct Results<'f> {
    pub file: &'f Dataset,
    pub shape: Shape,
    pub quantities: Vec<Quantity>,
    /// The variable that marks the steady columns.
    marks: Option<Reader<'f>>,
    readers: Readers<'f>,
}

enum Readers<'f> {
    /// A reader for each quantity.
    Stored(Vec<Reader<'f>>),
    Wrf(Box<Source<'f>>),
}

impl<'f> Results<'f> {
    pub fn new(file: &'f Dataset, time: Option<&TimeChoice>) -> Result<Self> {
        let header = &file.header;
        if !Conversion::is_case(header) {
            let source = Source::new(file, time, None)?;
            source.announce();
            let inputs = Field::of(source.scheme()).filter(|field| field.is_read());
            let (shape, quantities) = (source.shape, inputs.map(Quantity::Field).collect());
            return Ok(Self { file, shape, quantities, marks: None, readers: Readers::Wrf(Box::new(source)) });
        }
        file.named(Conversion::check_format(header))?;
        let open = |name, staggering, units| {
            let Some(variable) = file.named(header.variable(name))? else { return Ok(None) };
            Reader::new(file, &file.named(InputVariable::new(variable, staggering, units))?).map(Some)
        };
        let (mut quantities, mut readers) = (Vec::new(), Vec::new());
        let fields = Field::ALL.iter().map(|&field| (Quantity::Field(field), Staggering::of(field), field.units()));
        let rates = Rate::ALL.iter().map(|&rate| (Quantity::Rate(rate), Staggering::Levels, rate.units()));
        for (quantity, staggering, units) in fields.chain(rates) {
            if let Some(reader) = open(quantity.name(), staggering, units)? {
                quantities.push(quantity);
                readers.push(reader);
            }
        }
        let marks = open("steady", Staggering::Surface, "1")?;
        let (shape, times) = common_shape(file, &readers.iter().chain(&marks).collect::<Vec<_>>())?;
        if times > 1 {
            return Err(file.refusal(format!("mismatched shapes: its fields have {times} times, not 1")));
        }
        Ok(Self { file, shape, quantities, marks, readers: Readers::Stored(readers) })
    }

    pub fn has(&self, field: Field) -> bool {
        self.quantities.contains(&field.into())
    }

    /// Whether the file stores its fields in double precision.
    pub fn is_f64(&self) -> bool {
        matches!(&self.readers, Readers::Stored(readers) if readers[0].needed.variable.storage == Storage::Double)
    }

    /// Those of its quantities that are `wanted`.
    pub fn read(&self, window: &Window, wanted: &[Quantity]) -> Result<Fields<f64>> {
        let readers = match &self.readers {
            Readers::Wrf(source) => return Ok(source.read::<f32>(window)?.cast()),
            Readers::Stored(readers) => readers,
        };
        let mut all = Fields::default();
        for (quantity, reader) in self.quantities.iter().zip(readers).filter(|(each, _)| wanted.contains(each)) {
            let values = reader.read_with_gaps(0, window)?;
            match *quantity {
                Quantity::Field(field) => all.fields.insert(field, values),
                Quantity::Rate(rate) => all.rates.insert(rate, values),
            };
        }
        Ok(all)
    }

    /// Prints what the values that were read have shown.
    pub fn conclude(&self) {
        if let Readers::Wrf(source) = &self.readers {
            source.conclude();
        }
    }

    pub fn marks_steady_columns(&self) -> bool {
        self.marks.is_some()
    }

    /// The columns that it marks as steady, or all.
    pub fn steady_columns(&self, window: &Window) -> Result<Array2<bool>> {
        Ok(match &self.marks {
            Some(marks) => marks.read(0, window)?.index_axis(Axis(1), 0).mapv(|mark| mark != 0.0),
            None => Array2::from_elem((window.j.len(), window.i.len()), true),
        })
    }

    /// The file's own index for the `n`th column along the `axis` "i" or "j", if it numbers them, as a run does.
    pub fn own_index(&self, axis: &str, n: usize) -> Option<usize> {
        let variable = self.file.variable(axis).ok()??;
        let index: f64 = if variable.len() == 1 { variable.get_value(..) } else { variable.get_value(n) }.ok()?;
        (index >= 0.0 && index.fract() == 0.0).then_some(index as usize)
    }
}
