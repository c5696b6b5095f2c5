//! Sums of dollars.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// US dollars, exactly. Stored as a decimal string, and never negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
#[schemars(with = "String")]
pub struct Usd(Decimal);

impl Usd {
    pub const ZERO: Self = Self(Decimal::ZERO);

    /// This amount × `numerator` ÷ `denominator`, rounded down at the twelfth decimal.
    pub fn scaled(self, numerator: u64, denominator: u64) -> Option<Self> {
        let scaled = self.0.checked_mul(numerator.into())?.checked_div(denominator.into())?;
        Some(Self(scaled.trunc_with_scale(12)))
    }

    /// What `count` tokens cost, if this is the price of a million.
    pub(super) fn for_tokens(self, count: u64) -> Self {
        Self(self.0.saturating_mul(Decimal::from_i128_with_scale(count.into(), 6)))
    }

    /// For charts and ratios; never for sums.
    pub fn to_f64(self) -> f64 {
        self.0.try_into().unwrap_or(f64::NAN)
    }

    /// For people: cents, or three digits of a smaller sum.
    pub fn rounded(self) -> String {
        let amount =
            if self.0 < Decimal::ONE { self.0.round_sf(3).unwrap_or(self.0) } else { self.0.round_dp(2) }
                .normalize();
        format!("${amount:.0$}", amount.scale().max(2) as usize)
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.normalize())
    }
}

impl FromStr for Usd {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.trim().trim_start_matches('$');
        match Decimal::from_str(digits).or_else(|_| Decimal::from_scientific(digits)) {
            Ok(amount) if amount >= Decimal::ZERO => Ok(Self(amount.abs())),
            _ => Err(format!("`{text}` is not a sum of dollars, such as 2.50")),
        }
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Stops at zero.
impl Sub for Usd {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self((self.0 - other.0).max(Decimal::ZERO))
    }
}

impl Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Usd {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Amount;
        impl Visitor<'_> for Amount {
            type Value = Usd;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a sum of dollars, such as 2.50")
            }
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Usd, E> {
                text.parse().map_err(E::custom)
            }
            // A float prints as the shortest text that reads back the same: what was typed.
            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Usd, E> {
                self.visit_str(&number.to_string())
            }
            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Usd, E> {
                self.visit_str(&number.to_string())
            }
            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Usd, E> {
                self.visit_str(&number.to_string())
            }
        }
        deserializer.deserialize_any(Amount)
    }
}
