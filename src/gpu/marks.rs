//! Which volumes a kernel's [marks](wsm5_kernels::launch::Launch::marks) say to copy back.

use wsm5_physics::Field;
use wsm5_physics::layout::RawArrays;

/// A mark has a bit for each of [`Field::STATE`]. This further one is taken as set in every mark.
const ALWAYS: usize = 1 << Field::STATE.len();

/// For each mark, a bit for each [`Field`] that the kernel may have made differ from the input or, for a diagnostic,
/// from its value in clear air.
const MARKED: [u32; ALWAYS] = {
    let (mut table, mut n) = ([0; ALWAYS], 0);
    while n < ALWAYS * Field::COUNT {
        let (mark, field) = (n / Field::COUNT, Field::ALL[n % Field::COUNT]);
        if field.is_volume() && field.is_written() && (mark | ALWAYS) & marked_by(field) != 0 {
            table[mark] |= 1 << field as u32;
        }
        n += 1;
    }
    table
};

/// The bits of a mark that call for a volume to be copied back. A condensate is marked wherever there is any.
pub const fn marked_by(field: Field) -> usize {
    match field {
        Field::ReCloud => marked_by(Field::Qc),
        Field::ReIce => marked_by(Field::Qi),
        Field::ReSnow => marked_by(Field::Qs),
        Field::Refl10cm => marked_by(Field::Qr) | marked_by(Field::Qs) | marked_by(Field::Qg),
        _ if (field as usize) < Field::STATE.len() => 1 << field as usize,
        _ => ALWAYS,
    }
}

/// For the number of a piece, the volumes of a tile that its mark says to copy back: a bit for each [`Field`]. Beyond the
/// last of the `marks` there are none.
pub fn marked_fields<T>(tile: &RawArrays<T>, marks: &[u8]) -> impl Fn(usize) -> u32 {
    let given = given_bits(tile, Field::ALL);
    move |piece| marks.get(piece).map_or(0, |&mark| MARKED[usize::from(mark) % ALWAYS] & given)
}

/// A bit for each of some `fields` that a tile has.
pub fn given_bits<T>(tile: &RawArrays<T>, fields: &'static [Field]) -> u32 {
    tile.given(fields).fold(0, |bits, field| bits | 1 << field as u32)
}
