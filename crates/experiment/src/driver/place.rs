//! Finding a column by its latitude and longitude.

use ndarray::ArrayView2;
use wsm5::Error;

/// How near a place must be to a domain of one column, as an angle: about a kilometre.
const ONE_COLUMN: f64 = 1.6e-4;

/// A point on the unit sphere, or the way from one to another.
type Vector = [f64; 3];

/// The `[i, j]` of the column that is nearest to `place`, given each column's position on `(j, i)`. All are in degrees.
///
/// # Errors
/// If the place is outside the domain, by more than half a column, or the columns have no positions.
pub fn nearest(lat: ArrayView2<f64>, lon: ArrayView2<f64>, place: [f64; 2]) -> Result<[usize; 2], Error> {
    let refuse = |cause| Err(Error::Argument(cause));
    if !((-90.0..=90.0).contains(&place[0]) && (-360.0..=360.0).contains(&place[1])) {
        return refuse(format!("{}, {} is not a latitude and a longitude in degrees", place[0], place[1]));
    }
    let extent = |degrees: ArrayView2<f64>| degrees.fold([f64::NAN; 2], |[low, high], &x| [low.min(x), high.max(x)]);
    let ([south, north], [west, east]) = (extent(lat), extent(lon));
    let (target, position) = (on_sphere(place), |at: [usize; 2]| on_sphere([lat[at], lon[at]]));
    let distances =
        ndarray::indices(lat.dim()).into_iter().map(|(j, i)| (length(way(position([j, i]), target)), [j, i]));
    let best = distances.filter(|(distance, _)| distance.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0));
    let Some((distance, at)) = best.filter(|_| lat.len() == 1 || south < north || west < east) else {
        return refuse("its columns have no latitudes and longitudes of their own, as in an idealised case".into());
    };

    let (mut reach, mut is_beyond_edge) = (ONE_COLUMN, false);
    for (axis, last) in lat.shape().iter().map(|length| length - 1).enumerate().filter(|&(_, last)| last > 0) {
        let mut neighbour = at;
        neighbour[axis] = if at[axis] == last { last - 1 } else { at[axis] + 1 };
        let outwards = way(position(neighbour), position(at));
        reach = reach.max(length(outwards));
        is_beyond_edge |=
            [0, last].contains(&at[axis]) && dot(way(position(at), target), outwards) > 0.5 * dot(outwards, outwards);
    }
    if is_beyond_edge || distance > reach {
        return refuse(format!(
            "{}, {} is outside the domain, which spans latitudes {south:.2} to {north:.2} and longitudes {west:.2} to {east:.2}",
            place[0], place[1]
        ));
    }
    Ok([at[1], at[0]])
}

fn on_sphere(degrees: [f64; 2]) -> Vector {
    let [(sin_lat, cos_lat), (sin_lon, cos_lon)] = degrees.map(|angle| angle.to_radians().sin_cos());
    [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat]
}

fn way(from: Vector, to: Vector) -> Vector {
    [0, 1, 2].map(|axis| to[axis] - from[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn length(a: Vector) -> f64 {
    dot(a, a).sqrt()
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    #[test]
    fn a_tilted_domain_across_the_date_line_ends_half_a_column_beyond_its_edges() {
        let place = |j: f64, i: f64| [60.0 + 0.1 * j + 0.03 * i, (179.5 + 0.2 * i - 0.06 * j + 180.0) % 360.0 - 180.0];
        let [lat, lon] = [0, 1].map(|n| Array2::from_shape_fn((5, 8), |(j, i)| place(j as f64, i as f64)[n]));
        let nearest = |place| super::nearest(lat.view(), lon.view(), place).ok();
        for (j, i, found) in [(2.4, 5.6, [6, 2]), (-0.4, -0.4, [0, 0]), (4.4, 7.4, [7, 4])] {
            assert_eq!(nearest(place(j, i)), Some(found));
        }
        assert_eq!(nearest([lat[[1, 7]], lon[[1, 7]] + 360.0]), Some([7, 1]));
        for outside in
            [place(-0.6, 3.0), place(2.0, 7.6), place(4.6, 0.0), [-60.3, 0.2], [179.9, 60.2], [f64::NAN, 0.0]]
        {
            assert_eq!(nearest(outside), None, "{outside:?}");
        }
    }
}
