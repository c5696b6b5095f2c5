//! When two readings of a value are the same.

use serde_json::Value;

/// Case, spacing, a closing full stop, a currency sign and thousands' commas make no difference.
fn plain(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = text.trim_end_matches('.');
    let digits = text.trim_matches(['€', '$', '£', ' ']);
    let is_grouped =
        digits.split('.').next().is_some_and(|whole| whole.split(',').skip(1).all(|group| group.len() == 3));
    match digits.replace(',', "").parse::<f64>() {
        Ok(number) if is_grouped && number.is_finite() => number.to_string(),
        _ => text.into(),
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
            (json!("Oak shelf"), json!(" oak  shelf.")),
            (json!({"a": [1]}), json!({"A": ["1"]})),
        ] {
            assert!(same(&a, &b), "{a} {b}");
        }
        for (a, b) in [
            (json!(125), json!("1,25")),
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
