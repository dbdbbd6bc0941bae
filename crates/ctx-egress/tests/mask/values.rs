//! Tokens, keys, learned values and the user's own rules.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ctx_core::Classification;
use ctx_egress::{Key, Masker, Private};
use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{ALNUM, HEX, mask, mask_with, masker, random, shape, shorten};

fn token(rng: &mut Rng) -> String {
    let upper = &ALNUM[26..];
    let [a, b, c] = [36, 24, 43].map(|length| random(rng, ALNUM, length));
    match rng.u8(..12) {
        0 => format!("ghp_{a}"),
        1 => format!("AKIA{}", random(rng, upper, 16)),
        2 => format!("sk-ant-api03-{a}_{c}-{b}AA"),
        3 => {
            format!("xoxb-{}-{}-{b}", random(rng, &ALNUM[52..], 12), random(rng, &ALNUM[52..], 13))
        }
        4 => format!("sk_live_{b}"),
        5 => format!("eyJ{b}.eyJ{a}.{c}"),
        6 => format!("AIza{}", &a[..35]),
        7 => format!("glpat-{}", &b[..20]),
        8 => format!("SG.{}.{c}", &b[..22]),
        9 => format!("{}:AA{}", random(rng, &ALNUM[52..], 10), &a[..33]),
        10 => format!("dop_v1_{}", random(rng, HEX, 64)),
        _ => format!("npm_{a}"),
    }
}

fn nameless(rng: &mut Rng) -> String {
    let length = rng.usize(16..48);
    match rng.u8(..6) {
        0 => random(rng, HEX, 32),
        1 => STANDARD.encode(random(rng, ALNUM, length)),
        2 => random(rng, &format!("{ALNUM}!%^*+-_~"), length),
        3 => random(rng, "abcdefghijklmnopqrstuvwxyz0123456789", length),
        _ => random(rng, ALNUM, length),
    }
}

pub(crate) const BARE: &[&str] =
    &["§", "use § now.", "(§)", r#"{"a":"x\n§"}"#, "?q=§&b=1", "\x1b[31m§\x1b[0m", "`§`"];
pub(crate) const NAMED: &[&str] = &[
    "DB_PASSWORD=§",
    "export STRIPE_SECRET_KEY=\"§\"",
    "MAPS_KEY='§' # prod",
    "  - \"API_TOKEN=§\"",
    "[db]\npassword = §",
    "aws_secret_access_key=§",
    "db:\n  client_secret: §",
    "token = \"§\"",
    r#"{"apiKey": "§", "n": 1}"#,
    r#""{\"access_token\":\"§\"}""#,
    "const apiKey: string = '§';",
    "static API_SECRET: &str = \"§\";",
    "os.environ[\"AUTH_TOKEN\"] = \"§\"",
    "password := \"§\"",
    "'secret' => '§',",
    "define('DB_PASSWORD', '§');",
    "connect(user=u, password=\"§\")",
    "mysql --password=§ -h db",
    "postgres://app:§@db.internal:5432/app",
    "redis://:§@cache",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "- name: DB_PASSWORD\n  value: §",
    "<password>§</password>",
    "ENV NPM_TOKEN §",
    ".env:3:SESSION_SECRET=§",
    "X-Api-Key: §",
    "PASS=${DB_PASSWORD:-§}",
    "https://api.test/v1?access_token=§&page=2",
    "//r/:_authToken=§",
];

#[test]
fn at_least_98_in_100_generated_secrets_are_caught_whole() {
    let mut rng = Rng::with_seed(4);
    let (mut tried, mut missed) = (0, Vec::new());
    for round in 0..6_000 {
        let (secret, place) = match round % 4 {
            0 => (token(&mut rng), BARE[rng.usize(..BARE.len())]),
            1 => (token(&mut rng), NAMED[rng.usize(..NAMED.len())]),
            2 if round % 20 == 2 => (random(&mut rng, ALNUM, 30), "-H 'Authorization: Bearer §'"),
            _ => (nameless(&mut rng), NAMED[rng.usize(..NAMED.len())]),
        };
        let place = format!("a=1\n{place}\nb=2\n").replace('\n', ["\n", "\r\n"][rng.usize(..2)]);
        tried += 1;
        // Only the value is replaced, and all of it.
        if shape(&place.replace('§', &secret)) != place.replace('§', "#") {
            missed.push(place.replace('§', &secret));
        }
    }
    println!("caught {} of {tried}", tried - missed.len());
    assert!(missed.len() * 100 <= tried * 2, "{:#?}", &missed[..20]);
}

#[test]
fn references_types_examples_hashes_and_lock_files_are_left_alone() {
    let mut rng = Rng::with_seed(1);
    let (hash, digest) = (random(&mut rng, HEX, 64), STANDARD.encode(random(&mut rng, ALNUM, 64)));
    let text = format!(
        r#"TOKEN=$TOKEN
API_KEY=${{API_KEY}}
PASSWORD="$(cat /run/secrets/db)"
password: ${{{{ secrets.DB_PASSWORD }}}}
const apiKey = process.env.OPENAI_API_KEY;
break_token: Token![break](span),
secret_key = os.environ["SECRET_KEY"]
curl -H "Authorization: Bearer $GITHUB_TOKEN" -H "Authorization: Bearer <token>"
password: string;
    password: Optional[str] = None
pub api_key: Option<SecretString>,
token = self.next_token()
login(password=password, token=access_token)
API_KEY=your-api-key-here
SECRET_KEY=changeme
GITHUB_TOKEN=ghp_{xs}
PASSWORD_FILE=/run/secrets/db_password
MAX_TOKENS=4096
PWD=/home/dev/project
"password": "Enter your password",
postgres://user:password@localhost/db http://localhost:8080/a@b ssh://git@github.com:22/a
commit {hash} id 123e4567-e89b-42d3-a456-426614174000
checksum = "{hash}"
password_hash = "{hash}"
"js-tokens": "^4.0.0", "registry-auth-token": "5.0.2", "integrity": "sha512-{digest}"
id-token: write
-----BEGIN PRIVATE KEY-----
{filler}
-----END PRIVATE KEY-----
"#,
        filler = "X".repeat(64),
        xs = "x".repeat(36),
    );
    assert_eq!(shape(&text), text);
}

#[test]
fn secrets_are_found_in_the_places_where_tools_keep_them() {
    let value = random(&mut Rng::with_seed(3), ALNUM, 24);
    for place in [
        "db.internal:5432:app:app:*\n",
        "variable \"db_password\" {\n  type = string\n  default = \"*\"\n}",
        r#""db_password": {"sensitive": true, "value": "*"}"#,
        "apiVersion: v1\ndata:\n  url: *\nkind: Secret\nmetadata:\n  uid: abcdefghijklmn\n",
        "kind: Secret\ndata:\n  a: *\n---\nkind: ConfigMap\ndata:\n  b: abcdefghijklmn\n",
        "password: |\n  *\n",
        "password: >-\r\n  *\r\n",
        "password: &pw *\n",
        "process.env.API_KEY || \"*\"",
        "const apiKey =\n  \"*\";",
        "var apiKey string = \"*\"",
        "root:*@tcp(db:3306)/app",
        r#"<add key="ApiKey" value="*"/>"#,
        "curl -s -u bob:* https://host",
        "mysql -u root -p* app",
        "redis-server --requirepass *",
        r#""api_keys": ["*", "*"], "next": "abcdefghijklmn""#,
        "AWS Secret Access Key: *",
        "aws_secret_access_key     *",
        "PresharedKey = *",
        "Cookie: theme=dark; session=*; a=1",
        "\x1b[01;31m\x1b[KAPI_KEY\x1b[m\x1b[K=*",
        "DB_PASSWORD=* ./run.sh",
    ] {
        let mut masked =
            masker(&Private::default()).mask(&place.replace('*', &value)).text.into_owned();
        masked = masked.replace(&mask(&format!("API_KEY={value}"))[8..], "*");
        assert_eq!(masked, place);
        assert!(!mask(&place.replace('*', &value)).contains(&value), "{place}");
    }
    for start in ["password: ", "DB_PASSWORD="] {
        let masked = mask(&format!("{start}{} {} # old", &value[..12], &value[12..]));
        assert!(
            masked.ends_with(" # old") && masked.split(' ').count() == start.split(' ').count() + 2
        );
    }
}

#[test]
fn the_secret_of_an_access_key_is_known_by_the_id_beside_it() {
    let mut rng = Rng::with_seed(10);
    let id = format!("AKIA{}", random(&mut rng, &ALNUM[26..], 16));
    let secret = format!("{}/{}", random(&mut rng, ALNUM, 20), random(&mut rng, ALNUM, 19));
    let commit = random(&mut rng, HEX, 40);
    for form in ["KEY\t§\t2031-05-06\t¶\tActive", "¶ §", "Client('§', '¶')", "§\n¶\n"] {
        let text = form.replace('§', &id);
        assert_eq!(shape(&text.replace('¶', &secret)), form.replace(['§', '¶'], "#"));
        assert!(shape(&text.replace('¶', &commit)).contains(&commit));
    }
}

#[test]
fn a_token_of_several_parts_needs_each_of_them() {
    let mut rng = Rng::with_seed(11);
    let [short, medium, long] = [6, 14, 38].map(|length| random(&mut rng, ALNUM, length));
    let [half, whole] = [32, 64].map(|length| random(&mut rng, HEX, length));
    for token in [
        format!("MTE{medium}{short}xyz.{short}.{long}"),
        format!("pat{medium}.{whole}"),
        format!("1000.{half}.{}", &whole[..32]),
        format!("{half}-us21"),
        format!("0{medium}!AQ{long}.{whole}"),
    ] {
        assert_eq!(shape(&format!("got {token} back")), "got # back", "{token}");
    }
    for other in
        [format!("MTE{long}{long}"), format!("path{medium}.{whole}"), format!("{half}-us1.test")]
    {
        assert_eq!(shape(&other), other);
    }
}

#[test]
fn an_encoded_value_ends_with_its_line() {
    use base64::Engine as _;
    let value = random(&mut Rng::with_seed(4), ALNUM, 48);
    let encoded = base64::prelude::BASE64_STANDARD.encode(&value);
    let masked = mask(&format!("API_KEY={value}\nBLOB={encoded}\nNEXT_SETTING=1\n"));
    assert!(masked.ends_with("\nNEXT_SETTING=1\n") && !masked.contains(&encoded));
}

#[test]
fn a_weak_secret_is_masked_only_where_it_is_named() {
    let compose = "image: sunshine:16\nPOSTGRES_USER: sunshine\nPOSTGRES_PASSWORD: §\n\
        - POSTGRES_PASSWORD=§\nurl: postgres://sunshine:§@sunshine/app\nstart sunshine first";
    assert_eq!(shape(&compose.replace('§', "sunshine")), compose.replace('§', "#"));
    assert_eq!(shape(&compose.replace('§', "postgres")), compose.replace('§', "postgres"));
}

#[test]
fn a_known_value_is_caught_bare_escaped_and_encoded() {
    let mut rng = Rng::with_seed(2);
    for length in [12, 20, 45, 130] {
        let secret = format!(
            "{}/\"&{}",
            random(&mut rng, ALNUM, length / 2),
            random(&mut rng, ALNUM, length / 2)
        );
        let mut masker = masker(&Private::default());
        masker.learn_variable(b"DEPLOY_TOKEN", secret.as_bytes());
        let wrapped = |text: String| {
            let encoded = STANDARD.encode(text);
            encoded
                .as_bytes()
                .chunks(76)
                .map(String::from_utf8_lossy)
                .collect::<Vec<_>>()
                .join("\n")
        };
        for form in [
            secret.clone(),
            secret.replace('"', "\\\""),
            secret.replace('/', "%2F").replace('"', "%22").replace('&', "%26"),
            STANDARD.encode(&secret),
            STANDARD.encode(format!("u:{secret}")),
            STANDARD.encode(format!("user:{secret}\n")),
            wrapped(format!("{}={secret}\n", "N".repeat(59))),
        ] {
            assert_eq!(
                shorten(masker.mask(&format!("it is {form} now")).text.into()),
                "it is # now"
            );
        }
    }
}

#[test]
fn a_private_key_goes_however_it_is_shown() {
    let mut rng = Rng::with_seed(3);
    let mut lines: Vec<String> =
        (0..6).map(|_| random(&mut rng, &format!("{ALNUM}+/"), 64)).collect();
    lines.push(format!("{}==", random(&mut rng, ALNUM, 10)));
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} RSA PRIVATE KEY-----"));
    // What stands between two lines is swallowed only if it is white space.
    for (joint, is_swallowed) in [
        ("\n", true),
        ("\r\n", true),
        ("\\n", true),
        ("\n    ", true),
        ("\" +\n  \"", false),
        ("\nid_rsa:7:", false),
        ("\n+", false),
    ] {
        let masked = |count| vec!["#"; if is_swallowed { 1 } else { count }].join(joint);
        let whole = format!("{begin}{joint}{}{joint}{end}", lines.join(joint));
        assert_eq!(shape(&whole), format!("{begin}{joint}{}{joint}{end}", masked(7)));
        assert_eq!(
            shape(&format!("{begin}{joint}{}", lines[..3].join(joint))),
            format!("{begin}{joint}{}", masked(3))
        );
        assert_eq!(
            shape(&format!("{}{joint}{end}", lines[3..].join(joint))),
            format!("{}{joint}{end}", masked(4))
        );
    }
    let middle = lines[2..5].join("\n");
    assert_eq!(
        shape(&format!("{middle}\n\n[9 more lines in file.]")),
        "#\n\n[9 more lines in file.]"
    );
    assert_eq!(
        shape(&format!("     3\t{}\n     4\t{}\n", lines[2], lines[3])),
        "     3\t#\n     4\t#\n"
    );
    let certificate = format!("{middle}\n-----END CERTIFICATE-----\n");
    assert_eq!(shape(&certificate), certificate);
    let with_middle = format!("{begin}\n{}\n{end}\nline 3 is {}", lines.join("\n"), lines[2]);
    assert!(shape(&with_middle).ends_with("line 3 is #"));
    let parser = format!("if line == \"{begin}\" {{ read_until(\"{end}\") }}");
    assert_eq!(shape(&parser), parser);
}

#[test]
fn a_token_is_found_inside_base64_that_nothing_has_named() {
    let mut rng = Rng::with_seed(7);
    for before in ["", "a", "{\"t\":\"", &"a line of text\n".repeat(9)] {
        let encoded = STANDARD.encode(format!("{before} ghp_{}\n", random(&mut rng, ALNUM, 36)));
        let lines: Vec<_> = encoded.as_bytes().chunks(76).map(String::from_utf8_lossy).collect();
        assert_eq!(shape(&format!("blob:\n{}\nnext: 1", lines.join("\n"))), "blob:\n#\nnext: 1");
    }
    let harmless = STANDARD.encode("a text that is long enough, and holds no secret");
    assert_eq!(shape(&harmless), harmless);
}

#[test]
fn a_value_is_learned_without_what_a_tool_has_added_to_it() {
    let value = random(&mut Rng::with_seed(8), ALNUM, 24);
    let plain = mask(&format!("API_KEY={value}")).replace("API_KEY=", "");
    let (start, end) = value.split_at(9);
    for (shown, after) in [
        (format!("A=1$\nAPI_KEY={value}$\n"), "$\n"),
        (format!("API_KEY={value}^M$\n"), "^M$\n"),
        (format!("API_KEY={start}\x1b[31m\x1b[K{end}\x1b[m\n"), "\x1b[m\n"),
    ] {
        let masked = mask(&format!("{shown}it is {value}"));
        assert!(masked.ends_with(&format!("={plain}{after}it is {plain}")), "{masked:?}");
    }
    assert!(shape(&format!("API_KEY={value}$\nit is {value}")).ends_with("it is #"));
}

#[test]
fn a_chosen_password_is_caught_bare_and_a_word_diff_shows_neither_side() {
    assert_eq!(
        shape("DB_PASSWORD=§\nlogin with §".replace('§', "Winter31!").as_str()),
        "DB_PASSWORD=#\nlogin with #"
    );
    let [old, new] = [1, 2].map(|seed| random(&mut Rng::with_seed(seed), ALNUM, 16));
    assert_eq!(shape(&format!("api_key: [-{old}-]{{+{new}+}}")), "api_key: [-#+}");
    assert_eq!(shape(&format!("api_key = [-\"{old}\"-]{{+\"{new}\"+}}")), "api_key = [-\"#\"+}");
}

#[test]
fn a_doubtful_finding_stays_where_it_is() {
    let hash = random(&mut Rng::with_seed(9), HEX, 40);
    let text = "build_key: §\ncommit {hash}\nlogin(password=\"¶\")\nreturn TopMark4Review()";
    let text = text.replace("{hash}", &hash);
    let original = text.replace('§', &hash).replace('¶', "TopMark4Review");
    assert_eq!(shape(&original), text.replace(['§', '¶'], "#"));
}

#[test]
fn a_files_name_decides_where_its_text_cannot() {
    let is_masked = |path: &str, text: &str| {
        let mut masker = masker(&Private::default());
        masker.note_file(path, text.as_bytes());
        !masker.find(text.as_bytes()).is_empty()
    };
    let (json, yaml) = (r#"{"password": "sunshine"}"#, "password: sunshine\n");
    assert!(is_masked("config/prod.json", json) && !is_masked("locales/xx.json", json));
    assert!(is_masked("db/password.txt", "sunshine\n") && !is_masked("db/notes.txt", "sunshine\n"));
    for chosen in ["Exchange2031!", "BLUE_FALCON_42", "@dmin2031Shop", "\"Correct horse battery\""]
    {
        assert!(
            is_masked(".env", &format!("A=\"A b\"\nB=\"A b\"\nC=\"A b\"\nDB_PASSWORD={chosen}")),
            "{chosen}"
        );
    }
    for tangled in ["a9Pn(d*Xgt2|", "aJ[V7lix!KcT", "aB}UE%BT5pH(?YAsF]B,"] {
        assert!(is_masked("db.yml", &format!("db:\n  password: {tangled}\n")), "{tangled}");
    }
    assert!(is_masked("db.yml", yaml) && !is_masked("form.py", yaml));
    assert_eq!(shape(&format!("+++ b/a\n+++ b/prod.json\n+{json}\n")).matches('#').count(), 1);
    assert_eq!(shape(&format!("prod.json:1:{json}\nform.js:1:{json}\n")).matches('#').count(), 1);
}

#[test]
fn an_allowed_stand_in_is_known_by_its_digits_whatever_its_kind_was() {
    let secret = token(&mut Rng::with_seed(5));
    let earlier = format!("CTX_SECRET_VALUE_{}", mask(&secret).rsplit('_').next().unwrap());
    let private = Private { allow: vec![earlier], ..Private::default() };
    assert_eq!(mask_with(masker(&private), &secret), secret);
}

#[test]
fn terms_patterns_and_the_allow_list() {
    let secret = token(&mut Rng::with_seed(5));
    let list = |items: &[&str]| items.iter().map(ToString::to_string).collect();
    let mut private = Private {
        terms: list(&["Acme", " müller "]),
        patterns: list(&[r"db\d+\.corp"]),
        allow: Vec::new(),
    };
    let text = format!("ACME acme_db newAcmeClient acmeist MÜLLER db7.corp {secret}");
    let masked = mask_with(masker(&private), &text);
    assert_eq!(shorten(masked.clone()), "# #_db new#Client acmeist # # #");
    assert_eq!(masker(&private).mask("Acme").taint(), Classification::Confidential);
    assert_eq!(masker(&private).mask(&masked).taint(), Classification::Secret);

    private.allow = list(&["db7.corp", masked.rsplit(' ').next().unwrap()]);
    assert!(mask_with(masker(&private), &text).ends_with(&format!("db7.corp {secret}")));
    private.patterns = list(&["a*"]);
    assert_eq!(private.check().unwrap_err().rule, "a*");
}

#[test]
fn a_stand_in_follows_from_the_value_and_the_key_alone() {
    let secret = random(&mut Rng::with_seed(6), ALNUM, 24);
    let stand_in = mask(&format!("PASSWORD={secret}")).replace("PASSWORD=", "");
    assert_eq!(mask(&format!("Bearer {secret}")), format!("Bearer {stand_in}"));
    assert!(stand_in.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
    assert!(Key::new([1; 32]).has_issued(&stand_in) && !Key::new([2; 32]).has_issued(&stand_in));
    let other = Masker::new(Key::new([2; 32]), &Private::default()).unwrap();
    assert!(!mask_with(other, &format!("PASSWORD={secret}")).contains(&stand_in));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn masking_twice_changes_nothing_and_no_input_panics(seed: u64, count in 1..12usize) {
        let mut rng = Rng::with_seed(seed);
        let mut text = String::new();
        for _ in 0..count {
            let secret = if rng.bool() { token(&mut rng) } else { nameless(&mut rng) };
            text += &[NAMED, BARE].concat()[rng.usize(..NAMED.len() + BARE.len())].replace('§', &secret);
            text += ["\n", " é ", "\r\n"][rng.usize(..3)];
        }
        let once = mask(&text);
        prop_assert_eq!(&mask(&once), &once);
        for _ in 0..8 {
            let cut = &text.as_bytes()[rng.usize(..=text.len())..];
            masker(&Private::default()).find(&cut[..rng.usize(..=cut.len())]);
        }
    }
}
