//! The numbers in a column. The narrowest type that holds a program's values is used, since a vector has most of those.

use bytemuck::{Pod, TransparentWrapper};
use fearless_simd::prelude::*;
use fearless_simd::{Simd, SimdIntElement};
use std::hash::Hash;

/// The elements that a word has a bit for.
pub const GROUP: usize = 64;

#[derive(Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub struct Group<T>(pub [T; GROUP]);

pub trait Element: SimdIntElement + Pod + Hash + Into<i64> {
    type Vector<S: Simd>: SimdInt<S, Element = Self>;

    /// It keeps the lowest bits.
    fn of(number: i64) -> Self;

    /// The quotient, rounded down, and the remainder. The `divisor` is positive.
    fn divided_by(self, divisor: Self) -> [Self; 2];
}

/// No vector instruction divides integers, but a float that has more digits than they do gives their quotient to within 1.
macro_rules! narrow_element {
    ($integer:ty, $vector:ident, $float:ty) => {
        impl Element for $integer {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn of(number: i64) -> Self {
                number as Self
            }

            #[inline(always)]
            fn divided_by(self, divisor: Self) -> [Self; 2] {
                // A sum with this has the nearest integer in its lowest bits.
                const ROUNDER: $float = (3u64 << (<$float>::MANTISSA_DIGITS - 2)) as $float;
                let nearest = (<$float>::from(self) / <$float>::from(divisor) + ROUNDER).to_bits() as Self;
                let rest = self.wrapping_sub(nearest.wrapping_mul(divisor));
                let is_above = Self::from(rest < 0);
                [nearest.wrapping_sub(is_above), rest.wrapping_add(divisor & -is_above)]
            }
        }
    };
}

narrow_element!(i16, i16s, f32);
narrow_element!(i32, i32s, f64);

impl Element for i64 {
    type Vector<S: Simd> = S::i64s;

    #[inline(always)]
    fn of(number: i64) -> Self {
        number
    }

    #[inline(always)]
    fn divided_by(self, divisor: Self) -> [Self; 2] {
        // An element that stands for no processor may hold anything.
        [self.div_euclid(divisor.max(1)), self.rem_euclid(divisor.max(1))]
    }
}

impl<T: Element> Group<T> {
    #[inline(always)]
    pub fn splat(number: i64) -> Self {
        Self([T::of(number); GROUP])
    }

    #[inline(always)]
    pub fn vector<S: Simd>(&self, simd: S, k: usize) -> T::Vector<S> {
        let len = T::Vector::<S>::LEN;
        T::Vector::<S>::from_slice(simd, &self.0[k * len..][..len])
    }

    /// The group whose vector number `k` is `vector(k)`.
    #[inline(always)]
    pub fn of_vectors<S: Simd>(vector: impl Fn(usize) -> T::Vector<S>) -> Self {
        let mut group = Self::splat(0);
        for (k, elements) in group.0.chunks_exact_mut(T::Vector::<S>::LEN).enumerate() {
            vector(k).store_slice(elements);
        }
        group
    }

    #[inline(always)]
    pub fn zipped(mut self, other: &Self, value: impl Fn(T, T) -> T) -> Self {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own = value(*own, *other);
        }
        self
    }

    /// The sum of the first `count` elements.
    #[inline(always)]
    pub fn sum(&self, count: usize) -> i64 {
        let mut sum: i64 = 0;
        for &element in &self.0[..count] {
            sum = sum.wrapping_add(element.into());
        }
        sum
    }

    /// How many of the first `len` elements of some groups of truth values are true. The type must hold `len`.
    #[inline(always)]
    pub fn count<S: Simd>(simd: S, groups: &[Self], len: usize) -> u64 {
        let (last, whole) = groups[..len.div_ceil(GROUP)].split_last().expect("there is an element");
        let mut sums = T::Vector::<S>::splat(simd, T::of(0));
        for group in whole {
            for k in 0..GROUP / T::Vector::<S>::LEN {
                sums += group.vector(simd, k);
            }
        }
        sums.reduce_sum().into() as u64 + u64::from((last.bits(simd) << (len.wrapping_neg() % GROUP)).count_ones())
    }

    /// A bit for each element that is not 0.
    #[inline(always)]
    pub fn bits<S: Simd>(&self, simd: S) -> u64 {
        let (len, mut bits) = (T::Vector::<S>::LEN, 0);
        for k in 0..GROUP / len {
            bits |= self.vector(simd, k).simd_ne(T::of(0)).to_bitmask() << (k * len);
        }
        bits
    }

    /// A bit for each element that lies within these bounds, which fit the type.
    #[inline(always)]
    pub fn within<S: Simd>(&self, simd: S, [least, most]: [i64; 2]) -> u64 {
        let (len, mut outside) = (T::Vector::<S>::LEN, 0);
        for k in 0..GROUP / len {
            let vector = self.vector(simd, k);
            outside |= (vector.simd_lt(T::of(least)) | vector.simd_gt(T::of(most))).to_bitmask() << (k * len);
        }
        !outside
    }

    /// Takes the elements of `other` that have one of the `bits`.
    #[inline(always)]
    pub fn blend<S: Simd>(&mut self, simd: S, bits: u64, other: &Self) {
        *self = Self::of_vectors::<S>(
            #[inline(always)]
            |k| {
                let mask = <T::Vector<S> as SimdBase<S>>::Mask::from_bitmask(simd, bits >> (k * T::Vector::<S>::LEN));
                mask.select(other.vector(simd, k), self.vector(simd, k))
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_by_floats_is_exact_up_to_the_ends_of_the_type() {
        fn check<T: Element>(least: i64, most: i64) {
            let near = |middle: i64| (middle - 3..=middle + 3).filter(|number| (least..=most).contains(number));
            let numbers = Vec::from_iter(
                [least, least / 2, least / 3, -100, 0, 49, most / 3, most / 2, most].into_iter().flat_map(near),
            );
            for (&a, &b) in numbers.iter().flat_map(|a| numbers.iter().filter(|&&b| b > 0).map(move |b| (a, b))) {
                assert_eq!(T::of(a).divided_by(T::of(b)).map(T::into), [a.div_euclid(b), a.rem_euclid(b)], "{a} / {b}");
            }
        }
        check::<i16>(i16::MIN.into(), i16::MAX.into());
        check::<i32>(i32::MIN.into(), i32::MAX.into());
    }
}
