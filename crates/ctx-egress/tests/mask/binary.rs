//! Base64 of pictures and other binary data stays as it is, and that of secrets does not.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ctx_egress::Private;
use fastrand::Rng;
use serde_json::json;

use crate::{ALNUM, mask_with, masker, random, shape};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
const JPEG: &[u8] = b"\xff\xd8\xff\xe0";

fn encoded(rng: &mut Rng, header: &[u8], length: usize) -> String {
    let body = std::iter::repeat_with(|| rng.u8(..));
    BASE64_STANDARD.encode(header.iter().copied().chain(body).take(length).collect::<Vec<_>>())
}

fn lines(digits: &str, width: usize) -> Vec<String> {
    digits.as_bytes().chunks(width).map(|line| format!("{}\n", line.escape_ascii())).collect()
}

#[test]
fn a_token_or_a_term_inside_binary_data_is_chance() {
    let mut rng = Rng::with_seed(1);
    let private = Private { terms: vec!["Acme".into()], ..Private::default() };
    for header in [PNG, JPEG, b"\0asm"] {
        let mut digits = encoded(&mut rng, header, 15_000);
        let chance = format!("/AIza{}+/Acme/", random(&mut rng, ALNUM, 35));
        assert_ne!(shape(&chance), chance);
        digits.replace_range(765..765 + chance.len(), &chance);
        for text in [
            format!("<img src=\"data:image/png;base64,{digits}\">"),
            json!({ "image/png": digits }).to_string().replace('/', r"\/"),
            format!("{:#}", json!({ "image/png": lines(&digits, 76) })),
            json!({ "blob": lines(&digits, 76).concat() }).to_string(),
            json!({ "output": lines(&digits, 76).concat() }).to_string(),
            lines(&digits, 64).concat(),
            digits[401..].into(),
        ] {
            assert!(mask_with(masker(&private), &text) == text, "{}", &text[..200]);
        }
    }
}

#[test]
fn a_picture_is_no_secret_whatever_its_name() {
    let text = format!("api_key_icon = \"{}\"", encoded(&mut Rng::with_seed(2), PNG, 300));
    assert_eq!(shape(&text), text);
}

#[test]
fn a_secret_is_found_however_long_its_base64_is() {
    let mut rng = Rng::with_seed(3);
    let digits = encoded(&mut rng, b"", 900);
    let token = format!("ghp_{}", random(&mut rng, ALNUM, 36));
    let archive = encoded(&mut rng, format!("\0\x01{token}\0").as_bytes(), 900);
    let drawing = BASE64_STANDARD.encode(format!("<svg id=\"{token}\"/>"));
    let tokens = [60; 6].map(|length| format!("xai-{}", random(&mut rng, ALNUM, length)));
    assert_eq!(shape(&format!("keystore_secret: {digits}")), "keystore_secret: #");
    assert_eq!(shape(&format!("got IQoJb3JpZ2lu{digits}")), "got #");
    assert_eq!(shape(&archive), "#");
    assert_eq!(
        shape(&format!("data:image/svg+xml;base64,{drawing}")),
        "data:image/svg+xml;base64,#"
    );
    assert_eq!(shape(&tokens.join("\n")), ["#"; 6].join("\n"));
}
