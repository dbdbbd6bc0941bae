//! The test vectors of the standards that ctx follows.

use ctx_core::canonical_json;
use serde_json::{Value, json};

fn canonical(json: &str) -> String {
    String::from_utf8(canonical_json(&serde_json::from_str::<Value>(json).unwrap()).unwrap())
        .unwrap()
}

#[test]
fn rfc_8785_primitives() {
    let input = r#"{"numbers": [333333333.33333329, 1E30, 4.50, 2e-3, 0.000000000000000000000000001],
        "string": "\u20ac$\u000F\u000aA'\u0042\u0022\u005c\\\"\/", "literals": [null, true, false]}"#;
    let expected = r#"{"literals":[null,true,false],"numbers":[333333333.3333333,1e+30,4.5,0.002,1e-27],"string":"€$\u000f\nA'B\"\\\\\"/"}"#;
    assert_eq!(canonical(input), expected);
}

#[test]
fn rfc_8785_sorts_keys_by_utf_16() {
    let input = r#"{"\u20ac": 4, "\r": 0, "\ufb33": 6, "1": 1, "\ud83d\ude00": 5, "\u0080": 2, "\u00f6": 3}"#;
    let sorted: Value = serde_json::from_str(&canonical(input)).unwrap();
    assert!(sorted.as_object().unwrap().values().zip(0..).all(|(value, place)| *value == place));
}

#[test]
fn rfc_8785_numbers() {
    for (bits, expected) in [
        (0x8000_0000_0000_0000, "0"),
        (0x0000_0000_0000_0001, "5e-324"),
        (0x7fef_ffff_ffff_ffff, "1.7976931348623157e+308"),
        (0x4340_0000_0000_0000, "9007199254740992"),
        (0x4430_0000_0000_0000, "295147905179352830000"),
        (0x44b5_2d02_c7e1_4af6, "1e+23"),
        (0x444b_1ae4_d6e2_ef50, "1e+21"),
        (0x3eb0_c6f7_a0b5_ed8d, "0.000001"),
    ] {
        assert_eq!(canonical_json(&json!(f64::from_bits(bits))).unwrap(), expected.as_bytes());
    }
}
