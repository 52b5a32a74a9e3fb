//! Terraform's numbers: binary floats of 512 bits.

use std::cmp::Ordering;
use std::fmt;

use dashu_int::ops::{Abs, BitTest};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use crate::limits::NUMBER_DIGITS;

const BITS: usize = 512;
/// A decimal with no more digits than this survives the trip through 512 bits unchanged.
const SAFE_DIGITS: usize = 150;
const INFINITY: &str = "Inf";

/// A number as Terraform prints it: the shortest decimal that identifies its 512-bit float.
#[derive(Clone, Debug, Eq)]
pub struct Number {
    negative: bool,
    magnitude: Box<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberError {
    Malformed,
    OutOfRange,
    Undefined,
}

type Outcome = Result<Number, NumberError>;

impl Number {
    /// Reads what Terraform reads as a number: `-1.5e3`, `+5`, `.5`, `1p4`, `Inf`.
    pub(crate) fn parse(text: &str) -> Outcome {
        let negative = text.starts_with('-');
        let text = text.strip_prefix(['+', '-']).unwrap_or(text);
        if text == INFINITY || text == "inf" {
            return Ok(Self::spelled(negative, INFINITY));
        }
        let (mantissa, exponent) = text.split_once(['e', 'E', 'p', 'P']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        let is_digits =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if !is_digits(&digits) || !is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
        {
            return Err(NumberError::Malformed);
        }
        let exponent = exponent
            .parse::<i16>()
            .map_err(|_| NumberError::OutOfRange)? as isize;
        let binary = text.contains(['p', 'P']);
        let scale = if binary { 0 } else { exponent } - fraction.len() as isize;
        let decimal = Self::decimal(negative, &digits, scale)?;
        if binary {
            Self::nearest(decimal.ratio() * power(2, exponent), negative)
        } else if digits.trim_matches('0').len() > SAFE_DIGITS {
            Self::nearest(decimal.ratio(), negative)
        } else {
            Ok(decimal)
        }
    }

    fn spelled(negative: bool, magnitude: &str) -> Self {
        Self {
            negative,
            magnitude: magnitude.into(),
        }
    }

    /// `digits` times ten to the `scale`, written out.
    fn decimal(negative: bool, digits: &str, scale: isize) -> Outcome {
        let significant = digits.trim_start_matches('0');
        let point = significant.len() as isize + scale;
        let digits = significant.trim_end_matches('0');
        if digits.is_empty() {
            return Ok(Self::spelled(negative, "0"));
        }
        if point.max(digits.len() as isize - point) > NUMBER_DIGITS as isize {
            return Err(NumberError::OutOfRange);
        }
        let magnitude = match usize::try_from(point) {
            Ok(point) if point >= digits.len() => format!("{digits:0<point$}"),
            Ok(point @ 1..) => format!("{}.{}", &digits[..point], &digits[point..]),
            _ => format!("0.{}{digits}", "0".repeat(point.unsigned_abs())),
        };
        Ok(Self {
            negative,
            magnitude: magnitude.into(),
        })
    }

    /// The float nearest to `exact`. A zero takes its sign from `negative_zero`.
    fn nearest(exact: RBig, negative_zero: bool) -> Outcome {
        if exact.is_zero() {
            return Ok(Self::spelled(negative_zero, "0"));
        }
        let negative = exact < RBig::ZERO;
        let exact = exact.abs();
        if exact.is_int() && exact.numerator().bit_len() < BITS {
            return Self::decimal(negative, &exact.numerator().to_string(), 0);
        }
        let float = rounded(exact);
        let tolerance = last_place(&float) / UBig::from(2u8);
        let digits_at = |scale| round_half_even(&(&float / power(10, scale)));
        let identifies =
            |scale| (RBig::from(digits_at(scale)) * power(10, scale) - &float).abs() <= tolerance;

        // Bisect for the coarsest decimal place that still identifies the float.
        let magnitude = (bit_magnitude(&float) as f64 * std::f64::consts::LOG10_2) as isize;
        let (mut fine, mut coarse) = (magnitude - 160, magnitude + 3);
        while coarse - fine > 1 {
            let middle = fine.midpoint(coarse);
            if identifies(middle) {
                fine = middle
            } else {
                coarse = middle
            }
        }
        Self::decimal(negative, &digits_at(fine).to_string(), fine)
    }

    /// The decimal, exactly. Not for infinity.
    fn ratio(&self) -> RBig {
        let (whole, fraction) = self
            .magnitude
            .split_once('.')
            .unwrap_or((&self.magnitude, ""));
        let digits: IBig = [whole, fraction].concat().parse().unwrap_or_default();
        RBig::from(if self.negative { -digits } else { digits })
            * power(10, -(fraction.len() as isize))
    }

    /// The float that the decimal stands for.
    fn float(&self) -> RBig {
        rounded(self.ratio())
    }

    pub(crate) fn is_infinite(&self) -> bool {
        &*self.magnitude == INFINITY
    }

    fn is_zero(&self) -> bool {
        &*self.magnitude == "0"
    }

    pub(crate) fn as_index(&self) -> Option<usize> {
        self.magnitude
            .parse()
            .ok()
            .filter(|&index| index == 0 || !self.negative)
    }

    pub(crate) fn negated(&self) -> Self {
        Self::spelled(!self.negative, &self.magnitude)
    }

    pub(crate) fn plus(&self, other: &Self) -> Outcome {
        match (self.is_infinite(), other.is_infinite()) {
            (true, true) if self.negative != other.negative => Err(NumberError::Undefined),
            (true, _) => Ok(self.clone()),
            (_, true) => Ok(other.clone()),
            _ => Self::nearest(
                self.float() + other.float(),
                self.negative && other.negative,
            ),
        }
    }

    pub(crate) fn times(&self, other: &Self) -> Outcome {
        let negative = self.negative != other.negative;
        match (
            self.is_infinite() || other.is_infinite(),
            self.is_zero() || other.is_zero(),
        ) {
            (true, true) => Err(NumberError::Undefined),
            (true, false) => Ok(Self::spelled(negative, INFINITY)),
            _ => Self::nearest(self.float() * other.float(), negative),
        }
    }

    pub(crate) fn divided_by(&self, other: &Self) -> Outcome {
        let negative = self.negative != other.negative;
        match (
            self.is_infinite() || other.is_zero(),
            self.is_zero() || other.is_infinite(),
        ) {
            (true, true) => Err(NumberError::Undefined),
            (true, false) => Ok(Self::spelled(negative, INFINITY)),
            (false, true) => Ok(Self::spelled(negative, "0")),
            (false, false) => Self::nearest(self.float() / other.float(), negative),
        }
    }

    /// Rounds after each step, as Terraform does, so `1 % 0.1` is what it is there.
    pub(crate) fn modulo(&self, other: &Self) -> Outcome {
        if self.is_infinite() || other.is_infinite() {
            return Err(NumberError::Undefined);
        }
        if other.is_zero() {
            return Ok(self.clone());
        }
        let (dividend, divisor) = (self.float(), other.float());
        let quotient = RBig::from(rounded(&dividend / &divisor).trunc());
        Self::nearest(
            dividend - rounded(divisor * quotient),
            self.is_zero() && self.negative && !other.negative,
        )
    }
}

fn power(base: u8, exponent: isize) -> RBig {
    let magnitude = UBig::from(base).pow(exponent.unsigned_abs());
    if exponent < 0 {
        RBig::from_parts(IBig::ONE, magnitude)
    } else {
        magnitude.into()
    }
}

/// The base-2 logarithm of a positive number, to within one.
fn bit_magnitude(number: &RBig) -> isize {
    number.numerator().bit_len() as isize - number.denominator().bit_len() as isize
}

/// The value of the last of the 512 bits of a positive number.
fn last_place(number: &RBig) -> RBig {
    let estimate = bit_magnitude(number);
    power(
        2,
        estimate + isize::from(*number >= power(2, estimate)) - BITS as isize,
    )
}

fn round_half_even(number: &RBig) -> IBig {
    let floor = number.floor();
    match (number.fract() * UBig::from(2u8)).cmp(&RBig::ONE) {
        Ordering::Less => floor,
        Ordering::Equal if !floor.bit(0) => floor,
        _ => floor + IBig::ONE,
    }
}

fn rounded(exact: RBig) -> RBig {
    match exact.cmp(&RBig::ZERO) {
        Ordering::Less => -rounded(-exact),
        _ if exact.is_int() && exact.numerator().bit_len() <= BITS => exact,
        _ => {
            let unit = last_place(&exact);
            &unit * round_half_even(&(exact / &unit))
        }
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        fn size(number: &Number) -> (bool, usize, &str) {
            let whole_digits = number.magnitude.find('.').unwrap_or(number.magnitude.len());
            (number.is_infinite(), whole_digits, &number.magnitude)
        }
        let below_zero = |number: &Self| number.negative && !number.is_zero();
        match (below_zero(self), below_zero(other)) {
            (true, true) => size(other).cmp(&size(self)),
            (false, false) => size(self).cmp(&size(other)),
            (left, right) => right.cmp(&left),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl From<usize> for Number {
    fn from(number: usize) -> Self {
        Self::spelled(false, &number.to_string())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match (self.negative, self.is_infinite()) {
            (true, _) => "-",
            (false, true) => "+",
            (false, false) => "",
        };
        write!(f, "{sign}{}", self.magnitude)
    }
}

impl fmt::Display for NumberError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed => f.write_str("This is not a number."),
            Self::OutOfRange => write!(
                f,
                "Written out, this number passes the limit of {NUMBER_DIGITS} digits."
            ),
            Self::Undefined => f.write_str("This operation has no defined result."),
        }
    }
}
