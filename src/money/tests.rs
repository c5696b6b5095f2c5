use jiff::civil::date;
use proptest::prelude::*;

use super::{Prices, Usage, Usd};

fn usd(text: &str) -> Usd {
    text.parse().unwrap()
}

fn prices(text: &str) -> Prices {
    toml::from_str::<std::collections::BTreeMap<String, Prices>>(&format!("price = {text}"))
        .unwrap()
        .remove("price")
        .unwrap()
}

#[test]
fn each_kind_of_token_has_its_price() {
    let price = &prices("{ input = 0.2, cached_input = 0.02, cache_write = 0.25, output = 1.2 }").0[0];
    let usage = Usage {
        input: 1000,
        cached_input: 100,
        cache_write: 10,
        cache_write_1h: 1,
        output: 7,
        reasoning: Some(5),
    };
    // 200 + 2 + 2.5 + 0.4 + 8.4 millionths.
    assert_eq!(price.cost(&usage), usd("0.0002133"));
    assert_eq!(usage.all_input(), 1111);
    assert_eq!(price.worst_cost(1000, 10), usd("0.000262"));
}

#[test]
fn counts_add_up_and_only_those_that_say_something_are_stored() {
    let usage =
        Usage { input: 1, cached_input: 2, cache_write: 3, cache_write_1h: 4, output: 6, reasoning: Some(5) };
    let stored = |usage: Usage| serde_json::to_string(&usage).unwrap();
    assert_eq!(
        stored(usage + usage),
        r#"{"input":2,"cached_input":4,"cache_write":6,"cache_write_1h":8,"output":12,"reasoning":10}"#
    );
    assert_eq!((usage + Usage::default()).reasoning, None);
    assert_eq!(stored(Usage::default()), r#"{"input":0,"output":0}"#);
}

#[test]
fn what_is_no_sum_or_no_price_is_told_what_would_be() {
    assert_eq!(serde_json::from_str::<[Usd; 3]>(r#"[2, 2.5, "3"]"#).unwrap(), ["2", "2.5", "3"].map(usd));
    assert!(serde_json::from_str::<Usd>("true").unwrap_err().to_string().contains("such as 2.50"));
    assert!(serde_json::from_str::<Prices>("2").unwrap_err().to_string().contains("such as { input"));
}

#[test]
fn the_period_of_the_day_applies() {
    let periods = prices(
        r#"[{ input = 2, output = 8, from = 2027-01-01 }, { input = 1, output = 4, from = "2026-07-01" }]"#,
    );
    assert_eq!(periods.on(date(2026, 6, 30)), None);
    assert_eq!(periods.on(date(2026, 12, 31)).unwrap().input, usd("1"));
    assert_eq!(periods.on(date(2027, 1, 1)).unwrap().input, usd("2"));
    assert!(!periods.is_empty() && prices("[]").is_empty());
}

#[test]
fn sums_read_and_print() {
    assert_eq!(usd("$1.5e-3").to_string(), "0.0015");
    assert!("-1".parse::<Usd>().is_err() && "1,5".parse::<Usd>().is_err());
    assert_eq!(
        ["0", "0.0012345", "0.5", "12.345678"].map(|sum| usd(sum).rounded()),
        ["$0.00", "$0.00123", "$0.50", "$12.35"]
    );
    assert_eq!(usd("1").scaled(2, 3), Some(usd("0.666666666666")));
    assert_eq!(usd("1").scaled(1, 0), None);
    assert_eq!(usd("0.25").to_f64(), 0.25);
    let mut sum = usd("0.1");
    sum += usd("0.2");
    assert_eq!(sum, usd("0.3"));
    assert_eq!((usd("3") - usd("1"), usd("1") - usd("3")), (usd("2"), Usd::ZERO));
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn the_sum_of_costs_is_the_cost_of_the_sum(counts in prop::collection::vec(0..1_000_000u64, 0..50), mills in 0..100_000u32) {
        let price = &prices(&format!("{{ input = {}, output = 0 }}", f64::from(mills) / 1000.0)).0[0];
        let total: Usd = counts.iter().map(|&input| price.cost(&Usage { input, ..Usage::default() })).sum();
        prop_assert_eq!(total, usd(&format!("{}e-9", counts.iter().sum::<u64>() * u64::from(mills))));
        prop_assert_eq!(serde_json::from_str::<Usd>(&serde_json::to_string(&total).unwrap()).unwrap(), total);
    }
}
