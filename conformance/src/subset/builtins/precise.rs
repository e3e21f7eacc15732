//! Real numbers of 256 bits: the reference for double precision.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

use astro_float_num::{BigFloat, Consts, RoundingMode};

const BITS: usize = 256;
const MODE: RoundingMode = RoundingMode::None;

thread_local! {
    static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().expect("there is memory for the constants"));
}

#[derive(Clone, PartialEq, PartialOrd)]
pub struct Real(BigFloat);

impl From<f64> for Real {
    fn from(value: f64) -> Self {
        // Scaled, because the library misreads denormals.
        let scale = if value.is_subnormal() { 2f64.powi(64) } else { 1.0 };
        Self(BigFloat::from_f64(value * scale, BITS).div(&BigFloat::from_f64(scale, BITS), BITS, MODE))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<T: Into<Real>> $operator<T> for Real {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self(BigFloat::$method(&self.0, &other.into().0, BITS, MODE))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

macro_rules! functions {
    ($($name:ident),*) => {$(
        pub fn $name(self) -> Self {
            CONSTANTS.with_borrow_mut(|constants| Self(self.0.$name(BITS, MODE, constants)))
        }
    )*};
}

impl Real {
    functions!(exp, ln, sin, cos, tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh);

    pub fn pi() -> Self {
        CONSTANTS.with_borrow_mut(|constants| Self(constants.pi(BITS, MODE)))
    }

    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt(BITS, MODE))
    }

    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// The Maclaurin series. For |x| up to 6 it leaves over 100 good bits, even in `1 - erf(x)`.
    pub fn erf(self) -> Self {
        let (factor, mut power, mut sum) = (self.clone() * self.clone() * -1.0, self.clone(), self);
        for n in (1..320).map(f64::from) {
            power = power * factor.clone() / n;
            sum = sum + power.clone() / (2.0 * n + 1.0);
        }
        sum * 2.0 / Self::pi().sqrt()
    }
}
