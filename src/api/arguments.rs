//! The checks on a call as a whole, made before anything is touched.

use crate::cpu::Call;
use crate::{Constants, Edition, Error, MAX_COLUMNS, MAX_LEVELS, RawTile};

/// The longest step, s.
const DAY: f64 = 86_400.0;

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Argument(complaint())) }
}

/// Checks a call, and says whether its tile has any cells.
pub fn check<T>(call: &Call<T>) -> Result<bool, Error> {
    let Call { tile, dt, .. } = call;
    let (rows, levels, width) = (tile.rows, tile.levels, tile.width);
    require((0.0..=DAY).contains(dt), || format!("delt = {dt:?} is not between 0 and {DAY} s"))?;
    check_constants(&call.constants)?;
    if rows == 0 || levels == 0 || width == 0 {
        return Ok(false);
    }
    require(levels <= MAX_LEVELS, || format!("{levels} levels are more than the limit of {MAX_LEVELS}"))?;
    require(levels > 1 || call.edition != Edition::Wrf4, || "wrf4's fall needs at least 2 levels".into())?;
    require(rows.checked_mul(width).is_some_and(|columns| columns <= MAX_COLUMNS), || {
        format!("{width} by {rows} columns are more than the limit of {MAX_COLUMNS}")
    })?;
    Ok(true)
}

/// Checks what views would have guaranteed of a tile of plain pointers.
pub fn check_pointers<T>(tile: &RawTile<T>) -> Result<(), Error> {
    let [rain, _, rainncv, _, sr] = tile.surface;
    let needed = tile.state.into_iter().chain([rain, rainncv, sr]).map(<*mut T>::cast_const).chain(tile.air);
    require(needed.into_iter().all(|array| !array.is_null()), || "an array that is not optional is null".into())
}

/// Keeps the host's constants in the ranges in which the scheme's arithmetic stays finite.
fn check_constants(host: &Constants) -> Result<(), Error> {
    for ((name, value), (low, high)) in host.named().zip(Constants::ranges()) {
        require((low..=high).contains(&value), || {
            format!("the constant {name} = {value:?} is outside {low:.3e} to {high:.3e}")
        })?;
    }
    require(host.cpv <= host.cice && host.cice <= host.cliq && host.xlv0 <= host.xls, || {
        "the constants must have cpv <= cice <= cliq and xlv0 <= xls".into()
    })
}
