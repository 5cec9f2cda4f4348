//! Loops over constant lists, such as a scheme's species.

/// Runs the body for each item of a constant list of at most six. It is written out for each, so that the item
/// is a constant and what it indexes stays in registers.
#[macro_export]
macro_rules! each {
    ($list:expr, |$item:ident| $body:expr) => {
        each!(@at [0 1 2 3 4 5] $list, $item, $body)
    };
    (@at [$($n:literal)+] $list:expr, $item:ident, $body:expr) => {{
        const { assert!($list.len() <= [$($n),+].len()) };
        $(if const { $n < $list.len() } {
            let $item = const { $crate::number::item($list, $n) };
            $body;
        })+
    }};
}

/// The same for a list of at most sixteen.
#[macro_export]
macro_rules! each_of_many {
    ($list:expr, |$item:ident| $body:expr) => {
        each!(@at [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] $list, $item, $body)
    };
}

/// Item `n`, or some other if there are not so many.
pub const fn item<T: Copy>(list: &[T], n: usize) -> T {
    list[n % list.len()]
}
