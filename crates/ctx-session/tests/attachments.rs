//! A file with a private value is sent as its masked text, and any other as it is.

use std::io::Write as _;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use ctx_egress::Author;
use ctx_home::Home;
use ctx_prune::Config;
use ctx_session::{Attachments, Session};

const HELVETICA: &str = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>";
const SHAPES: &str = "/Type/Font/Subtype/Type0/Encoding/Identity-H/DescendantFonts[<</DW 500>>]";

fn value() -> String {
    ["k3Qz", "9vXw", "7bLp", "2mRd", "Hs5T", "e8Yc"].concat()
}

fn stream(entries: &str, content: &[u8]) -> Vec<u8> {
    let header = format!("<</Length {}{entries}>>\nstream\n", content.len());
    [header.as_bytes(), content, b"\nendstream"].concat()
}

fn packed(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn painting(operators: &str) -> Vec<u8> {
    stream("/Filter/FlateDecode", &packed(format!("BT /F 10 Tf {operators} ET").as_bytes()))
}

/// A small stream that unpacks to more than any may.
fn bomb() -> Vec<u8> {
    stream("/Filter[/FlateDecode/RunLengthDecode]", &packed(&[129, b' '].repeat(300_000)))
}

/// One page with this `content` and `font`. `extra` is object 6, which is also its metadata and its form `X`.
fn pdf(content: Vec<u8>, font: &str, extra: Vec<u8>) -> Vec<u8> {
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1/Resources<</Font<</F 5 0 R>>/XObject<</X 6 0 R>>>>>>"
            .into(),
        "<</Type/Page/Parent 2 0 R/Contents 4 0 R>>".into(),
        content,
        font.into(),
        extra,
    ];
    let mut file = b"%PDF-1.4\n".to_vec();
    let mut table = b"xref\n0 7\n0000000000 65535 f \n".to_vec();
    for (at, object) in objects.iter().enumerate() {
        writeln!(table, "{:010} 00000 n ", file.len()).unwrap();
        file.extend([format!("{} 0 obj\n", at + 1).as_bytes(), object, b"\nendobj\n"].concat());
    }
    write!(table, "trailer\n<</Size 7/Root 1 0 R/Info 6 0 R>>\nstartxref\n{}\n%%EOF\n", file.len())
        .unwrap();
    [file, table].concat()
}

fn page(operators: &str) -> Vec<u8> {
    pdf(painting(operators), HELVETICA, "<<>>".into())
}

fn clean_page_with(extra: impl Into<Vec<u8>>) -> Vec<u8> {
    pdf(painting("(Hello) Tj"), HELVETICA, extra.into())
}

fn hex(text: &str, code: fn(u8) -> String) -> String {
    text.bytes().map(code).collect()
}

/// What is sent in place of `file`, in a request that also has the text `beside`.
fn replacement(file: &[u8], beside: &str) -> Option<String> {
    let home = tempfile::tempdir().unwrap();
    let mut session = Session::new(Home::at(home.path()), Config::new("/project"));
    let files = [BASE64_STANDARD.encode(file)];
    let screened =
        Attachments::default().screen(&mut session, &[(beside, Author::Other)], &files, None);
    screened.unwrap().1.remove(0)
}

fn assert_masked(file: &[u8], expected: &str) {
    let text = replacement(file, "").unwrap_or_else(|| panic!("it went as it is: {expected}"));
    let value = value();
    assert!(
        text.contains(expected) && !text.contains(&value[..8]) && !text.contains(&value[16..]),
        "{text}"
    );
}

#[test]
fn a_secret_on_a_page_is_found_however_it_is_painted() {
    let value = value();
    let line = format!("API_KEY={value}");
    let (head, tail) = value.split_at(11);
    for operators in [
        format!("({line}) Tj"),
        format!("<{}> Tj", hex(&line, |byte| format!("{byte:02x}"))),
        format!("[(API_) 40 (KEY={head}) -120 ({tail})] TJ"),
        format!("(API_KEY=) Tj 47.1 0 Td ({value}) Tj"),
        format!("12 TL (API_KEY={head}) Tj ({tail}) '"),
    ] {
        assert_masked(&page(&operators), "API_KEY=CTX_SECRET_");
    }
    let form = stream("/Subtype/Form", format!("BT ({line}) Tj ET /X Do").as_bytes());
    assert_masked(&pdf(stream("", b"/X Do"), HELVETICA, form), "API_KEY=CTX_SECRET_");

    let codes = hex(&line, |byte| format!("{:04x}", byte - 29));
    let table = stream("", b"1 beginbfrange <0003> <0061> <0020> endbfrange");
    let font = format!("<<{SHAPES}/ToUnicode 6 0 R>>");
    assert_masked(&pdf(painting(&format!("<{codes}> Tj")), &font, table), "API_KEY=CTX_SECRET_");

    let font = "<</Type/Font/Subtype/Type1/Encoding<</Differences[1/K/unheardof/uni0059]>>>>";
    let content = painting(&format!(r"(API_\001E\003={value}) Tj"));
    assert_masked(&pdf(content, font, "<<>>".into()), "API_KEY=CTX_SECRET_");
}

#[test]
fn a_secret_outside_the_pages_is_found() {
    let value = value();
    let line = format!("API_KEY={value}");
    let utf16 = hex(&line, |byte| format!("{byte:04x}"));
    assert_masked(&clean_page_with(format!("<</Subject<feff{utf16}>>>")), "API_KEY=CTX_SECRET_");
    assert_masked(
        &clean_page_with(format!("[<</Subtype/Text/Contents({line})>>]")),
        "API_KEY=CTX_SECRET_",
    );
    assert_masked(
        &clean_page_with(format!("[<</FT/Tx/T(password)/V({value})>>]")),
        "password: CTX_SECRET_",
    );
    assert_masked(
        &clean_page_with(stream("/Type/EmbeddedFile/Filter/FlateDecode", &packed(line.as_bytes()))),
        "Hello",
    );
    assert_masked(&clean_page_with(painting(&format!("({line}) Tj"))), "Hello");
}

/// `file` after an editor has saved it `times` times, each time with another text on its page.
fn saved_again(mut file: Vec<u8>, times: usize) -> Vec<u8> {
    let mut table = file.windows(5).position(|bytes| bytes == b"xref\n").unwrap();
    for _ in 0..times {
        let object = file.len();
        file.extend([b"4 0 obj\n", &painting("(Redacted) Tj")[..], b"\nendobj\n"].concat());
        let update = file.len();
        let trailer =
            format!("trailer\n<</Size 7/Root 1 0 R/Prev {table}>>\nstartxref\n{update}\n%%EOF\n");
        write!(file, "xref\n4 1\n{object:010} 00000 n \n{trailer}").unwrap();
        table = update;
    }
    file
}

#[test]
fn a_secret_that_an_editor_has_only_covered_is_found() {
    let file = page(&format!("(API_KEY={}) Tj", value()));
    for times in [1, 30] {
        assert_masked(&saved_again(file.clone(), times), "Redacted");
    }
}

#[test]
fn a_file_whose_earlier_versions_cannot_all_be_read_is_not_sent() {
    assert_masked(&saved_again(pdf(bomb(), HELVETICA, "<<>>".into()), 1), "too large");
    assert_masked(&saved_again(page("(Hello) Tj"), 300), "too large");
    assert_eq!(replacement(&saved_again(page("(Hello) Tj"), 30), ""), None);
}

#[test]
fn a_clean_file_goes_as_it_is_until_a_value_in_it_is_known() {
    let file = page(&format!("[(It) -300 (is) -300 ({})] TJ", value()));
    assert_eq!(replacement(&file, ""), None);
    let text = replacement(&file, &format!("API_KEY={}", value())).unwrap();
    assert!(text.contains("\n[page 1]\nIt is CTX_SECRET_"), "{text}");
    assert_eq!(replacement(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", ""), None);
}

#[test]
fn a_file_of_text_is_masked_in_any_encoding() {
    let line = format!("# caf\u{e9}\nAPI_KEY={}\n", value());
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(line.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = line.chars().map(|c| c as u8).collect();
    for file in [line.as_bytes(), &utf16, &latin1] {
        assert_masked(file, "caf\u{e9}\nAPI_KEY=CTX_SECRET_");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_not_sent() {
    let shapes = painting(&format!("<{}> Tj", "0024".repeat(40)));
    for (file, why) in [
        (b"%PDF-1.4\nnothing".to_vec(), "damaged"),
        (page("(Hello) Tj } (more) Tj"), "damaged"),
        (pdf(bomb(), HELVETICA, "<<>>".into()), "too large"),
        (pdf(shapes, &format!("<<{SHAPES}>>"), "<<>>".into()), "fonts"),
        (b"PK\x03\x04\0\0\0\0".to_vec(), "neither"),
    ] {
        assert_masked(&file, why);
    }
}
