//! Maps arrays with any number of axes onto the library's rows of columns, where their strides allow it.

/// An axis longer than 1, along which there are columns.
#[derive(Clone, Copy)]
pub struct Axis {
    /// Its place among the axes of a volume.
    pub number: usize,
    pub length: usize,
    /// In a volume and in a surface field, in elements.
    pub strides: [usize; 2],
}

/// The axes that together number the rows, and those that number the columns of a row. The slowest come first.
pub struct Layout {
    axes: Vec<Axis>,
    split: usize,
}

impl Layout {
    /// `None` if the columns of a row cannot be neighbours in memory, or the rows evenly spaced.
    pub fn of(mut axes: Vec<Axis>) -> Option<Self> {
        axes.sort_by_key(|axis| std::cmp::Reverse(axis.strides));
        let are_one = |axes: &[Axis]| {
            axes.windows(2).all(|pair| pair[0].strides == pair[1].strides.map(|stride| stride * pair[1].length))
        };
        let split = (0..axes.len().max(1)).rfind(|&split| are_one(&axes[..split]) && are_one(&axes[split..]))?;
        axes.last().is_none_or(|axis| axis.strides == [1, 1]).then_some(Self { axes, split })
    }

    /// The number of rows, and their width.
    pub fn size(&self) -> [usize; 2] {
        let (rows, width) = self.axes.split_at(self.split);
        [rows, width].map(|axes| axes.iter().map(|axis| axis.length).product())
    }

    /// From one row to the next in a volume and in a surface field, if there are several.
    pub fn row_strides(&self) -> Option<[usize; 2]> {
        Some(self.axes[..self.split].last()?.strides)
    }

    /// Writes the place of column `(j, i)` into the `index` of a volume.
    pub fn place(&self, j: usize, i: usize, index: &mut [usize]) {
        let mut rest = j * self.size()[1] + i;
        for axis in self.axes.iter().rev() {
            (index[axis.number], rest) = (rest % axis.length, rest / axis.length);
        }
    }
}
