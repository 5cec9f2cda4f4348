//! The plain column gives WRF's answers to the reference cases.

use wsm5_physics::number::{Real, Scalar};
use wsm5_physics::plain::{self, HostColumn, LevelData};
use wsm5_physics::{Coefficients, Constants, Field, GHOST_LEVELS, Scheme, Setup, Term, Wsm5, Wsm6};
use wsm5_reference::cases::{Answer, assert_gives_wrfs_answers};
use wsm5_reference::pass_rule::Named;

/// Column `(j, i)` of a case.
struct CaseColumn<'a> {
    fields: &'a mut Named<Field>,
    j: usize,
    i: usize,
}

impl<T: Into<f64>> HostColumn<Scalar<T>> for CaseColumn<'_>
where
    Scalar<T>: Real,
{
    fn levels(&self) -> usize {
        self.fields[&Field::Q].dim().1
    }

    fn has(&self, term: Term) -> bool {
        matches!(term, Term::Field(field) if self.fields.contains_key(&field))
    }

    fn read(&self, field: Field, k: usize) -> Option<Scalar<T>> {
        Some(self.fields.get(&field)?[[self.j, k, self.i]].into())
    }

    fn write(&mut self, term: Term, k: usize, value: Scalar<T>) {
        if let Term::Field(field) = term
            && let Some(array) = self.fields.get_mut(&field)
        {
            array[[self.j, k, self.i]] = value.0.into();
        }
    }
}

fn stepped<T: Into<f64>>(wrf: &Answer, mut fields: Named<Field>, dt: f64) -> Named<Field>
where
    Scalar<T>: Real,
{
    let setup = Setup::new(wrf.scheme, wrf.edition, false, &wrf.parameters);
    let c = &Coefficients::<Scalar<T>>::new(&setup, &Constants::WRF, dt);
    let (rows, levels, width) = fields[&Field::Q].dim();
    let scratch = &mut vec![LevelData::zero(); levels + GHOST_LEVELS];
    for (j, i) in (0..rows).flat_map(|j| (0..width).map(move |i| (j, i))) {
        let column = &mut CaseColumn { fields: &mut fields, j, i };
        match wrf.scheme {
            Scheme::Wsm5 => plain::step::<_, Wsm5>(column, scratch, c).unwrap(),
            Scheme::Wsm6 => plain::step::<_, Wsm6>(column, scratch, c).unwrap(),
        }
    }
    fields
}

#[test]
fn single_precision_meets_the_pass_rule() {
    assert_gives_wrfs_answers::<f32>(stepped::<f32>);
}

#[test]
fn double_precision_meets_it_ten_thousand_times_tighter_in_one_minor_step() {
    assert_gives_wrfs_answers::<f64>(stepped::<f64>);
}
