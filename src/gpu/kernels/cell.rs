//! One cell in a thread's registers, from before it is settled until it has been stepped.

use crate::column::DeviceColumn;
use crate::mode::Mode;
use crate::scheme::Species::{Ice, Rain, Snow};
use crate::scheme::{Cell, Column, Profile};
use crate::thread::Stored;

/// A column of which only one level may be used. Its state is read at once, so that the wait for memory
/// overlaps with other work, and is written only by [`InRegisters::store`].
pub struct InRegisters<'a, R: Stored, M: Mode> {
    pub column: DeviceColumn<'a, R, M>,
    cell: Cell<R>,
    density: R,
    pressure: R,
    initial_temperature: R,
    initial_vapour: R,
    rain_before_fall: R,
}

impl<'a, R: Stored, M: Mode> InRegisters<'a, R, M> {
    #[inline(always)]
    pub fn load(column: DeviceColumn<'a, R, M>, k: usize) -> Self {
        Self {
            cell: Cell::read(&column, k),
            density: column.get(Profile::Density, k),
            pressure: column.get(Profile::Pressure, k),
            initial_temperature: column.get(Profile::InitialTemperature, k),
            initial_vapour: column.get(Profile::InitialVapour, k),
            rain_before_fall: R::zero(),
            column,
        }
    }

    /// Writes the condensate and, if the cell was `stepped`, the rest.
    #[inline(always)]
    pub fn store(mut self, k: usize, stepped: bool) {
        self.column.mark(k, &self.cell);
        if stepped {
            self.column.set(Profile::Temperature, k, self.cell.temperature);
            self.column.set(Profile::Vapour, k, self.cell.vapour);
        }
        self.cell.write_condensate(&mut self.column, k);
    }
}

impl<R: Stored, M: Mode> Column<R> for InRegisters<'_, R, M> {
    const KEEPS_RATES: bool = M::RATES;

    #[inline(always)]
    fn levels(&self) -> usize {
        self.column.levels()
    }

    #[inline(always)]
    fn get(&self, profile: Profile, k: usize) -> R {
        match profile {
            Profile::Temperature => self.cell.temperature,
            Profile::Vapour => self.cell.vapour,
            Profile::Cloud => self.cell.cloud,
            Profile::Falling(Ice) => self.cell.ice,
            Profile::Falling(Rain) => self.cell.rain,
            Profile::Falling(Snow) => self.cell.snow,
            Profile::Density => self.density,
            Profile::Pressure => self.pressure,
            Profile::InitialTemperature => self.initial_temperature,
            Profile::InitialVapour => self.initial_vapour,
            Profile::RainBeforeFall => self.rain_before_fall,
            _ => self.column.get(profile, k),
        }
    }

    #[inline(always)]
    fn set(&mut self, profile: Profile, k: usize, value: R) {
        match profile {
            Profile::Temperature => self.cell.temperature = value,
            Profile::Vapour => self.cell.vapour = value,
            Profile::Cloud => self.cell.cloud = value,
            Profile::Falling(Ice) => self.cell.ice = value,
            Profile::Falling(Rain) => self.cell.rain = value,
            Profile::Falling(Snow) => self.cell.snow = value,
            Profile::RainBeforeFall => self.rain_before_fall = value,
            _ => self.column.set(profile, k, value),
        }
    }
}
