//! UTF-16 that reaches ctx as UTF-8, with a filler beside each letter.

use super::*;

const MARK: &str = "\u{fffd}\u{fffd}";

fn wide(text: &str, filler: &str) -> String {
    text.split_inclusive(|_| true).flat_map(|letter| [letter, filler]).collect()
}

/// Each way that `file` is shown: in either byte order, with and without its mark.
fn showings(file: &str) -> Vec<String> {
    let mut showings = Vec::new();
    for filler in ["\0", " ", "^@"] {
        let little = wide(file, filler);
        for text in [format!("{filler}{little}"), little.trim_end().into(), little] {
            showings.extend([format!("{MARK}{text}"), format!("ls\n{text}"), text]);
        }
    }
    showings
}

#[test]
fn a_value_has_the_stand_in_that_it_has_in_plain_text() {
    let random = random(&mut Rng::with_seed(1), ALNUM, 18);
    for value in [&*random, "sunshine"] {
        let stand_in = mask(&format!("DB_PASSWORD={value}")).replace("DB_PASSWORD=", "");
        for file in
            ["DB_PASSWORD=§\r\n", "A=b c\r\n\r\nDB_PASSWORD=§\r\nB=1", "db:\n    password: §\n"]
        {
            for text in showings(&file.replace('§', value)) {
                let quoted = serde_json::json!({"output": text}).to_string();
                for text in [text, quoted] {
                    assert!(mask(&text).contains(&stand_in), "{text:?}");
                }
            }
        }
    }
}

#[test]
fn only_the_value_is_replaced() {
    let text = wide("PASSWORD=sunshine\r\nA=1", "\0");
    assert_eq!(shape(&text), wide("PASSWORD=#\r\nA=1", "\0"));
}

#[test]
fn single_letters_and_zeros_in_other_text_stay() {
    for text in
        ["key = 1 0 4 a 7 f 3 b 9 c 2 e 8 d 5 6", "password: a b c d e f g h i", "a\0b\0\0\0"]
    {
        assert_eq!(mask(text), text);
    }
}
