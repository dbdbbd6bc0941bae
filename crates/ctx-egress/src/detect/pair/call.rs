//! Calls of well-known libraries that take a secret by its position.

use std::ops::Range;

use super::candidate::{Pair, Syntax};
use super::name::{Meaning, Name};
use super::value::{Value, next_item, quoted};

/// How a function's name ends, and which argument is the secret, counted from 0.
#[rustfmt::skip]
const CALLS: &[(&str, usize)] = &[
    // A user and a password
    ("auth(", 1), ("auth=(", 1), ("auth = (", 1), ("login(", 1), ("credential(", 1), ("credentials(", 1),
    ("authentication(", 1), ("authenticate(", 1), ("authenticator(", 1), ("credentials.basic(", 1),
    ("simple_bind_s(", 1), ("oracle.connect(", 1), ("oracledb.connect(", 1), ("oci_connect(", 1),
    // A user and a password, after an address or an identity
    ("getconnection(", 2), ("mysqli(", 2), ("mysqli_connect(", 2), ("mysql_connect(", 2), ("new pdo(", 2),
    ("pdo->__construct(", 2), ("plainauth(", 2), ("dbi->connect(", 2), ("new sequelize(", 2), ("ldap_bind(", 2),
    ("odbc_connect(", 2), ("mysql.connect(", 2), ("mysqldb.connect(", 2), ("mssql.connect(", 2),
    // A key, after what it signs or the algorithm
    ("jwt.sign(", 1), ("jwt.verify(", 1), ("jwt.encode(", 1), ("jwt.decode(", 1), ("jwt::encode(", 1),
    ("createhmac(", 1), ("hash_hmac(", 2), ("hmac.new(", 0), ("hmac256(", 0), ("fernet(", 0),
];

const LONGEST_ARGUMENT: usize = 240;

pub(super) fn functions() -> impl Iterator<Item = &'static str> {
    CALLS.iter().map(|call| call.0)
}

/// The secret among the arguments of the function at `anchor`, if that is a string.
pub(super) fn read(text: &[u8], anchor: &Range<usize>) -> Option<Pair> {
    let is_called =
        |call: &&(&str, usize)| text[anchor.clone()].eq_ignore_ascii_case(call.0.as_bytes());
    let &(_, position) = CALLS.iter().find(is_called)?;
    let mut at = next_item(text, anchor.end);
    for _ in 0..position {
        at = next_item(text, comma_after(text, at)? + 1);
    }
    let value: Value = quoted(text, at)?;
    let is_whole = matches!(text.get(next_item(text, value.after)), Some(b',' | b')'));
    is_whole.then(|| Name::implied(Meaning::Password).pair(value, Syntax::Sentence))
}

/// The comma that ends the argument at `from`, unless it is the last.
fn comma_after(text: &[u8], from: usize) -> Option<usize> {
    let mut at = from;
    let mut depth = 0;
    while at - from < LONGEST_ARGUMENT && depth >= 0 {
        match text.get(at)? {
            b',' if depth == 0 => return Some(at),
            b'"' | b'\'' => at = quoted(text, at)?.after - 1,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    None
}
