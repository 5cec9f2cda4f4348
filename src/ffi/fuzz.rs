//! Seeded property tests of everything that the C ABI parses: settings, options and bounds.

use std::ffi::c_int;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::bounds::Bounds;
use super::options::COptions;
use super::settings::{Settings, Variables};
use crate::{Error, Options};

/// Each variable, values that it takes, and how each shows in the settings.
const VALUES: &[(&str, &[(&str, &str)])] = &[
    ("WSM5_BACKEND", &[("auto", "backend: Auto"), ("cpu", "backend: Cpu"), ("gpu", "backend: Gpu")]),
    ("WSM5_EDITION", &[("wrf3.0", "edition: Wrf30"), ("wrf4", "edition: Wrf4")]),
    ("WSM5_SIMD", &[("scalar", "(Scalar)"), ("avx2", "(Avx2)"), ("avx512", "(Avx512)"), ("neon", "(Neon)")]),
    ("WSM5_CONSERVE", &[("0", "conserve: false"), ("1", "conserve: true")]),
    ("WSM5_ON_ERROR", &[("stop", "on_error: Stop"), ("warn", "on_error: Warn")]),
    ("WSM5_LOG", &[("quiet", "log: Quiet"), ("info", "log: Info"), ("timing", "log: Timing")]),
    ("WSM5_THREADS", &[("1", "threads: 1,"), ("1024", "threads: 1024,")]),
    ("WSM5_CAPTURE", &[("300,450", "first: 450, last: Some(450)"), ("/50", "first: 50, last: None, every: 50")]),
];

fn with(name: &str, value: impl Into<Vec<u8>>) -> Result<Settings, Error> {
    let value = String::from_utf8_lossy(&value.into()).into_owned();
    Variables([(name.into(), value)].into()).settings(Options::default())
}

/// Mostly small, and often at an end of the range.
fn integer() -> impl Strategy<Value = c_int> {
    prop_oneof![6 => -1..5, 1 => any::<c_int>(), 1 => select(&[c_int::MIN, c_int::MAX, 1 << 16])]
}

/// The two ends of memory and of a tile, in order or not.
fn axis() -> impl Strategy<Value = [c_int; 4]> {
    (prop::array::uniform4(integer()), prop::bool::weighted(0.9)).prop_map(|(mut ends, ordered)| {
        if ordered {
            ends.sort_unstable();
        }
        ends
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn values_ignore_case_and_blanks(
        (name, values) in select(VALUES), which: prop::sample::Index, capitals: u8, blanks in "[ \t]{0,2}",
    ) {
        let (value, shown) = which.get(values);
        let letters = value.char_indices().map(|(n, c)| if capitals >> n & 1 == 1 { c.to_ascii_uppercase() } else { c });
        let settings = with(name, format!("{blanks}{}{blanks}", letters.collect::<String>())).unwrap();
        prop_assert!(format!("{settings:?}").contains(shown), "{settings:?}");
        prop_assert_eq!(format!("{:?}", with(name, blanks)), format!("{:?}", with("WSM5_LOG", "")));
    }

    #[test]
    fn any_other_value_is_an_error_that_lists_the_right_ones(
        (name, values) in select(VALUES), before: Vec<u8>, stray in select(b"!#;=_~\0\xff".as_slice()), after in ".{0,8}",
    ) {
        let message = with(name, [&before[..], &[stray], after.as_bytes()].concat()).unwrap_err().to_string();
        let (complaint, advice) = message.rsplit_once("; use ").unwrap();
        prop_assert!(complaint.starts_with(name) && values.iter().all(|(value, _)| advice.contains(value)), "{message}");
    }

    #[test]
    fn numbers_are_taken_exactly_or_refused(numbers in prop::collection::vec(prop_oneof![-2..1100_i128, any::<i128>()], 1..4)) {
        let text = numbers.iter().map(i128::to_string).collect::<Vec<_>>().join(", ");
        let calls = with("WSM5_CAPTURE", &*text).ok().map(|s| s.capture.iter().map(|n| n.first.into()).collect());
        let all_are_calls = numbers.iter().all(|number| (1..=u64::MAX.into()).contains(number));
        prop_assert_eq!(calls, all_are_calls.then(|| numbers.clone()));
        let threads = with("WSM5_THREADS", text).ok().map(|settings| settings.options.threads as i128);
        prop_assert_eq!(threads, matches!(numbers[..], [1..=1024]).then(|| numbers[0]));
    }

    #[test]
    fn options_are_taken_exactly_or_refused(fields in prop::array::uniform7(prop_oneof![4 => 0..2, 1 => integer()])) {
        let [edition, conserve, backend, simd, threads, device, scheme] = fields;
        let given = COptions { edition, conserve, backend, simd, threads, device, scheme, ..COptions::default() };
        // SAFETY: it has no parameters.
        let options = unsafe { given.options() };
        prop_assert_eq!(options.is_ok(), matches!(fields, [0..=1, 0..=1, 0..=2, 0..=4, 0..=c_int::MAX, 0..=c_int::MAX, 0..=1]));
        if let Ok(options) = options {
            prop_assert_eq!(options.edition.name(), ["wrf4", "wrf3.0"][edition as usize]);
            prop_assert_eq!(options.backend.name(), ["auto", "cpu", "gpu"][backend as usize]);
            prop_assert_eq!(options.scheme.name(), ["wsm5", "wsm6"][scheme as usize]);
            let set = options.simd.map_or("best", |simd| simd.name());
            prop_assert_eq!(set, ["best", "scalar", "avx2", "avx512", "neon"][simd as usize]);
            prop_assert_eq!(options.conserve, conserve == 1);
            prop_assert_eq!([options.threads, options.device], [threads.max(1) as usize, device as usize]);
        }
    }

    #[test]
    fn bounds_give_fortrans_offsets_or_are_refused(i in axis(), k in axis(), j in axis()) {
        let ([ims, its, ite, ime], [kms, kts, kte, kme], [jms, jts, jte, jme]) = (i, k, j);
        let bounds = Bounds { ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte };
        prop_assert_eq!(bounds.is_empty(), [i, k, j].iter().any(|ends| ends[2] < ends[1]));
        if bounds.is_empty() {
            return Ok(());
        }
        let [i, k, j] = [i, k, j].map(|ends| ends.map(i128::from));
        let [ni, nk, nj] = [i, k, j].map(|ends| ends[3] - ends[0] + 1);
        let sound = [i, k, j].iter().all(|ends| ends.is_sorted()) && 8 * ni * nk * nj <= isize::MAX as i128;
        let located = bounds.locate::<f64>();
        prop_assert_eq!(located.is_ok(), sound);
        if let Ok((_, volume, surface)) = located {
            let in_volume = |end: usize| (((j[end] - j[0]) * nk + k[end] - k[0]) * ni + i[end] - i[0]) as usize;
            let in_surface = |end: usize| ((j[end] - j[0]) * ni + i[end] - i[0]) as usize;
            prop_assert_eq!([volume.first, volume.first + volume.length - 1], [1, 2].map(in_volume));
            prop_assert_eq!([surface.first, surface.first + surface.length - 1], [1, 2].map(in_surface));
        }
    }
}
