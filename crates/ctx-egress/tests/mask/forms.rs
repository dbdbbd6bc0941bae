//! Each syntax that gives a value a name, as each tool shows it; and code that only looks like one.

use fastrand::Rng;

use crate::{ALNUM, printed, random, shape};

/// `§` is a random value, and `¶` is a plain word.
pub(crate) const SECRETS: &[&str] = &[
    // Assignments, and values on the lines after them
    "MAIL_PASSWORD=¶\nMAIL_PORT=25",
    "export PGPASSWORD='¶'",
    "[client]\nuser = backup\npassword = ¶",
    "mail:\n  user: robot\n  password: ¶",
    "jdbc.password=¶",
    "$env:DEPLOY_TOKEN = \"§\"",
    "static const char WIFI_PASSWORD[32] = \"§\";",
    "let client_secret = String::from(\"§\");",
    "$header_token .= '§';",
    "mapsKey: '§',",
    "WEBHOOK_SECRET = (\n    \"§\"\n    \"§\"\n)",
    "val apiToken =\n    \"§\"",
    "secret = '''§'''",
    "signing_key: |\n  §\n  §\nnext: 1",
    "client_secret:\n  §\nnext: 1",
    "const token = process.env.API_TOKEN ?? \"§\";",
    "ENV.fetch(\"SMTP_PASSWORD\", \"§\")",
    "source.setPassword(\"§\");",
    "os.environ.get(\"DB_PASSWORD\", default=\"§\")",
    "let token = env::var(\"API_TOKEN\").unwrap_or(\"§\".into());",
    "const apiKey = isLive ? \"§\" : \"§\";",
    "SECRET = (  # yearly\n    \"§\"\n)",
    "password = <<EOT\n§\nEOT",
    "DATABASES = {\"USER\": \"app\", \"PASSWORD\": \"¶\"}",
    "AZURE_STORAGE_KEY=§\nCACHE_SECRET=§\nDB_PASSWORD_PROD=¶",
    "assert ready()\nconnect(host=\"db\", password=\"§\")",
    "- **API key:** §",
    "Its password is §.",
    // Where a value ends
    "connect({password:§})",
    "docker run -e \"API_TOKEN=§\" app",
    "(token=§)",
    "sh -c '\nexport API_KEY=§'",
    "login(\n  password=§)",
    "[see https://files.test/a?X-Amz-Signature=§&part=2]",
    "{\"env\":\"DB_PASSWORD=¶\\nPORT=1\"}",
    "curl -d \"{\\\"password\\\":\\\"§\\\"}\" https://a.test",
    // Records and XML
    "- name: SMTP_PASSWORD\n  value: §\n- name: SMTP_HOST\n  value: relay.internal.test",
    "[{\"Value\": \"§\", \"Key\": \"/prod/api_token\"}]",
    "{\"ParameterKey\": \"DbPassword\", \"ParameterValue\": \"§\"}",
    "<property>\n  <name>fs.secret.key</name>\n  <value>§</value>\n</property>",
    "<entry key=\"db.password\">§</entry>",
    "<key>ClientSecret</key>\n<string>§</string>",
    "<apiKey>\n  §\n</apiKey>",
    "data:\n  url: \"§\"\nkind: Secret\nstringData:\n  relay: §\ntype: Opaque",
    "{\"kind\":\"Secret\",\"data\":{\"a\":\"§\",\"b\":\"§\"}}",
    "\"type\": \"random_password\",\n\"name\": \"db\",\n\"result\": \"§\"",
    // Tables
    "| user | password |\n|---|---|\n| ann | § |\n| bob | § |",
    "name,api_key,plan\nci,§,free\nweb,\"§\",paid",
    "NAME   TOKEN                      AGE\nci     §   3d",
    // Commands, SQL and addresses
    "curl -s \\\n  --user \"ci:§\" \\\n  https://a.test",
    "curl -u §: https://a.test",
    "podman login -u ci -p '¶' registry.test",
    "sshpass -p ¶ ssh box",
    "echo § | docker login --password-stdin",
    "aws configure set aws_secret_access_key §",
    "deploy --password ¶ --force",
    "CREATE ROLE app LOGIN PASSWORD '¶';",
    "alter user app identified with caching_sha2_password by '¶';",
    "INSERT INTO users (id, password) VALUES (1, '§'), (now(), '§');",
    "machine a.test\n  login ci\n  password ¶",
    "Driver={ODBC};Server=db;Uid=sa;Pwd=¶;",
    "host=db user=app password=¶ sslmode=require",
    "amqp://app:¶@queue/main",
    "git clone https://§@git.test/a.git",
];

pub(crate) const ORDINARY: &[&str] = &[
    "def login(user, password=None):\n    password = old_password2\n    token = csrfToken1",
    "send({user: name, password: secret2})\nopen(password=args.password, api_key=cfg[\"key\"])",
    "interface Login {\n  password: Secret2\n}",
    "'secret' => env('S3_SECRET'),\n'region' => 'north1',",
    "EOS_TOKEN = \"<|im_end|>\"\nACCESS_TOKEN = \"accessToken\"",
    "apiKey: fromEnv(\"Groq API key\", [\"GROQ_API_KEY\"]),",
    "{\"password\": \"wachtwoord\", \"wrongPassword\": \"Try again in 5 minutes\"}",
    "de:\n  password: Kennwort\n  new_password: Neues Kennwort",
    "emptyPassword=\\u6C92\\u6709\\u6307\\u5B9A",
    "const USER_PASS_REGEXP = /^([^:]*):(.*)$/\n'password' => 'string|between:8,64',",
    "APP_KEY=SomeRandomString\nDB_PASSWORD=database_user_password",
    "password: 'nullable|min:12|confirmed',",
    "secretName: tls-2031\nimagePullSecret: regcred\nsecret: billing-db-v3",
    "API_TOKEN=`pass show api`\nDB_PASSWORD=\"${A}_$b\"\nSECRET_KEY=\"$(cat key)\"",
    "password: !Ref DbPassword\nsecret: \"{{ vault_secret }}\"",
    "MYSQL_ROOT_PASSWORD=root\nRABBITMQ_DEFAULT_PASS: guest\nurl: postgres://postgres:postgres@db/app",
    "assert check(password=\"Abcdef1!\")\nuser = make(password=\"pass1234\")",
    "PWD=/tmp/tmp.Xk3jf9Qz2L\nOLDPWD=Xk3jf9Qz2Lw8",
    "  --password string   The password\nUse the --password option.\nmysql -u root -p shop",
    "Cache restored from key: setup-node-Linux-x64-43b757c1e0f94a2d88b6",
    "Authorization: Basic dXNlcjpwYXNzd29yZA==",
];

/// How tools show the line of a file with this number.
const VIEWS: &[fn(usize, &str) -> String] = &[
    |_, line| format!("{line}\n"),
    |_, line| format!("{line}\r\n"),
    |_, line| format!("+{line}\n"),
    |_, line| format!("-{line}\n"),
    |_, line| format!("\x1b[32m+\x1b[m\x1b[32m{line}\x1b[m\n"),
    |number, line| format!("{number:6}\t{line}\n"),
    |number, line| format!("deploy/notes-{number}-{line}\n"),
    |number, line| format!("2031-05-06T07:08:{number:02}.5Z {line}\n"),
    |_, line| format!("app-web-1  | {line}\n"),
];

pub(crate) fn views(text: &str) -> impl Iterator<Item = String> {
    VIEWS.iter().map(|view| text.lines().zip(9..).map(|(line, at)| view(at, line)).collect())
}

/// `form` with a value in the place of each mark.
pub(crate) fn filled(form: &str, rng: &mut Rng) -> String {
    let fill = |character| match character {
        '§' => random(rng, ALNUM, 24),
        '¶' => "marmalade".into(),
        '¤' => "QuietMeadow73".into(),
        other => other.into(),
    };
    form.chars().map(fill).collect()
}

#[test]
fn the_value_and_nothing_else_is_masked_however_a_tool_shows_its_line() {
    let mut rng = Rng::with_seed(1);
    let mut wrong = Vec::new();
    for form in SECRETS.iter().chain(printed::SECRETS).flat_map(|form| views(form)) {
        let expected = form.replace(['§', '¶', '¤'], "#");
        // Several draws, so that no form passes only with the values that this seed gives it.
        let draws = (0..5).map(|_| shape(&filled(&form, &mut rng)));
        wrong.extend(draws.filter(|masked| *masked != expected));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn ordinary_code_is_left_alone_however_a_tool_shows_it() {
    let texts = ORDINARY.iter().chain(printed::ORDINARY).flat_map(|text| views(text));
    let wrong: Vec<_> =
        texts.filter_map(|text| Some(shape(&text)).filter(|masked| *masked != text)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn blank_lines_long_cells_and_other_line_ends_hide_no_value() {
    for form in [
        "name,password,plan\nci,¶,free\n\n  \nweb,¶,paid\n",
        "name,note,password,plan\nci,\"a\nb\nc\",¶,free\nweb,,¶,\"d\ne\"\nqa,,¶,free\n",
        "name;password\rci;¶\rweb;¶\r",
        "db:\r  host: db.internal\r  password: ¶\r",
    ] {
        for word in ["moonlight", "moonlight."] {
            assert_eq!(shape(&form.replace('¶', word)), form.replace('¶', "#"));
        }
    }
}

#[test]
fn a_generated_password_goes_whole_whatever_symbols_it_has() {
    let mut rng = Rng::with_seed(2);
    let alphabet = format!("{ALNUM}!#%&()*+,-./:<=>?@[]^_|~");
    for _ in 0..200 {
        let value = format!("p{}", random(&mut rng, &alphabet, 23));
        assert_eq!(
            shape(&format!("DB_PASSWORD={value}\nA=1\n")),
            "DB_PASSWORD=#\nA=1\n",
            "{value}"
        );
    }
}

#[test]
fn the_secret_beside_the_id_of_an_access_key_is_masked() {
    let mut rng = Rng::with_seed(3);
    for (prefix, id_length, secret_length) in [("LTAI", 20, 30), ("AKID", 32, 32), ("GOOG", 57, 40)]
    {
        let id = random(&mut rng, "ABCDEFGHJKLMNPQRSTUVWXYZ234567", id_length);
        let secret = random(&mut rng, ALNUM, secret_length);
        let masked = shape(&format!("{prefix}{id}\t{secret}\tActive"));
        assert!(masked.ends_with("\t#\tActive"), "{masked}");
    }
}
