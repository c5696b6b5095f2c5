//! When two readings of a value are the same.

use std::borrow::Cow;

use regex::Captures;
use serde_json::Value;

use super::reader::pattern;
use crate::text::single_spaced;

/// JSON in which an integer that is too long for 64 bits is a string, so that it keeps its digits.
pub fn quote_long_integers(json: &str) -> Cow<'_, str> {
    // Any 19 digits in a row cover one of these blocks.
    if !json.as_bytes().as_chunks::<10>().0.iter().any(|block| block.iter().all(u8::is_ascii_digit)) {
        return json.into();
    }
    pattern!(r#""(?:\\.|[^"\\])*"|-?[0-9][0-9.eE+-]*"#).replace_all(json, |found: &Captures<'_>| {
        let is_long = pattern!("^-?[0-9]{19,}$").is_match(&found[0]) && found[0].parse::<u64>().is_err();
        if is_long { format!("\"{}\"", &found[0]) } else { found[0].to_owned() }
    })
}

/// Case, spacing and a closing full stop make no difference. In a number, nor do a currency sign,
/// thousands' commas and the last zeros of a fraction. Every other digit counts: `00501` is a code.
fn plain(value: &Value) -> String {
    let text = match value {
        Value::String(text) => text.to_lowercase(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    };
    let text = single_spaced(&text);
    let text = text.trim_end_matches('.');
    let amount = pattern!(r"^([-+−]?) ?[$¢-¥₠-₿] ?| ?[$¢-¥₠-₿]$").replace(text, "$1").replace('−', "-");
    let number = pattern!(r"^(?:\+|(-))?(0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)?(?:\.([0-9]+))?$");
    let parts = number.captures(&amount);
    match parts.map(|parts| [1, 2, 3].map(|group| parts.get(group).map_or("", |part| part.as_str()))) {
        None | Some([_, "", ""]) => text.into(),
        Some([sign, whole, fraction]) => {
            format!("{sign}{:0>1}.{}", whole.replace(',', ""), fraction.trim_end_matches('0'))
        }
    }
}

/// Lists must be in the same order, and objects must have the same keys.
pub fn same(expected: &Value, given: &Value) -> bool {
    match (expected, given) {
        (Value::Array(expected), Value::Array(given)) => {
            expected.len() == given.len() && expected.iter().zip(given).all(|(a, b)| same(a, b))
        }
        (Value::Object(expected), Value::Object(given)) => {
            let is_given = |(key, a): (&String, &Value)| {
                given.iter().any(|(other, b)| key.eq_ignore_ascii_case(other) && same(a, b))
            };
            expected.len() == given.len() && expected.iter().all(is_given)
        }
        (Value::Array(_) | Value::Object(_), _) => false,
        _ => plain(expected) == plain(given),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_form_of_a_value_is_forgiven() {
        for (a, b) in [
            (json!(1250), json!("€1,250.00")),
            (json!(0.5), json!("+.50")),
            (json!(-5), json!("-$5.00")),
            (json!("$-1200.5"), json!("−$1,200.50")),
            (json!(500), json!("¥500")),
            (json!("500 ₽"), json!("500")),
            (json!("00501"), json!(" 00501.")),
            (json!("Oak shelf"), json!(" oak  shelf.")),
            (json!({"a": [1]}), json!({"A": ["1"]})),
        ] {
            assert!(same(&a, &b), "{a} {b}");
        }
        for (a, b) in [
            (json!(125), json!("1,25")),
            (json!("9400111899223197421111"), json!("9400111899223197428490")),
            (json!("0.12345678901234567891"), json!("0.12345678901234567892")),
            (json!(501), json!("00501")),
            (json!("12000"), json!("12e3")),
            (json!(0), json!("$")),
            (json!(5), json!("-$5")),
            (json!(55), json!("5$5")),
            (json!(7), json!("It is 7")),
            (json!([1, 2]), json!([2, 1])),
            (json!([1]), json!("[1]")),
            (json!({"a": 1}), json!({"b": 1})),
            (json!({"a": 1}), json!({"a": 1, "b": 2})),
        ] {
            assert!(!same(&a, &b), "{a} {b}");
        }
    }
}
