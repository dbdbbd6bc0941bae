//! Secrets as tools print them, kind by kind; and the harmless things that they print alike.

/// `§` is a random value, `¶` is a plain word, and `¤` is a password as people choose one.
pub(crate) const SECRETS: &[&str] = &[
    // Records that another field marks as secret
    "Name: /billing/relay\nType: SecureString\nValue: ¶\nVersion: 4",
    "{\"Value\": \"¶\", \"Tags\": {\"value\": \"other\"}, \"Type\": \"SecureString\"}",
    "env:\n  - key: RELAY\n    type: SECRET\n    value: §\n  - key: REGION\n    value: northwest",
    "{\n  \"isSecret\": true,\n  \"value\": \"¶\"\n},\n{\n  \"value\": \"northwest\"\n}",
    "[{\"key\":\"A\",\"value\":\"§\",\"masked\":true},{\"key\":\"B\",\"value\":\"northwest\"}]",
    "id: https://billing.vault.azure.net/secrets/relay/77\ntags:\n  value: other\nvalue: §",
    "{\"ARN\": \"arn:aws:secretsmanager:us-east-2:1:secret:a\", \"SecretString\": \"¶\"}",
    "name: projects/7/secrets/relay/versions/2\npayload:\n  data: §",
    "{\"kty\": \"OKP\", \"x\": \"public-part\", \"d\": \"§\"}",
    "<input type=\"password\" value=\"¤\">",
    // The text and the tables of cloud CLIs
    "PARAMETERS\t/billing/relay\tSecureString\t§\t4",
    "||  Type   |  SecureString  ||\n||  Value  |  §  ||",
    "arn:aws:secretsmanager:us-east-2:1:secret:a\t2031-05-06\trelay\t§\t77",
    "====== Data ======\nKey      Value\n---      -----\nrelay    §",
    "{\n  \"lease_duration\": 0,\n  \"data\": {\n    \"relay\": \"§\"\n  }\n}",
    "access_tokens:\n  nightly: §\n  weekly: §\nregion: northwest",
    // Settings that are read back
    "1) \"masterauth\"\n2) \"¶\"\n3) \"dir\"\n4) \"northwest\"",
    "requirepass\n§",
    "[\"requirepass\",\"§\"]",
    "| Variable_name | Value |\n| relay_password | ¶ |\n| region | northwest |",
    "Name           Kind    Value\nRELAY_PASSWORD  text    ¶",
    "relay_password|¤",
    "    RelayPassword    REG_SZ    ¶",
    "mail.password ............ §",
    " api_token\n-----------\n §\n §",
    // Dumps
    "Array\n(\n    [user] => robot\n    [password] => ¶\n)",
    "Array ( [apiKey:Relay:private] => § [port] => 25 )",
    "  [\"password\":protected]=>\n  string(24) \"§\"",
    "a:1:{s:6:\"secret\";s:24:\"§\";}",
    " Token: (string) (len=24) \"§\",",
    "map[X-Auth-Token:[§]]",
    "{password,<<\"§\">>}",
    "password = 0x5581 \"§\"",
    "[(b'x-api-key', b'§')]",
    // Logs and prose
    "A one-time password was generated for robot@db: §",
    "Password for user 'robot': §",
    "we changed the password of the relay to ¤ last week",
    "Created robot with password ¤",
    "Use the following token to sign in:\n\n§\n\nIt lasts a day.",
    "Password for robot successfully reset.\nNew value: §",
    "Generated Password [§]",
    "Default credentials: robot / §",
    // Names with numbers and spaces
    "Recovery Key 3: §\nRecovery Key 4: §",
    "Client Secret (staging): §",
    "Key Content  : ¤",
    "Backup codes:\n1. §\n2. §",
    // Command lines and calls
    "sqlplus -s robot/¶@billing",
    "impdp userid=robot/§ full=y",
    "DSN=robot/§@db.test:1521/billing",
    "db2 connect to billing user robot using §",
    "any-client -h db -U robot -P §",
    "any-client --user robot:§ list",
    "mysqladmin -u root password '¤'",
    "az keyvault secret set --name relay --value '¶'",
    "ACL SETUSER robot on >§ +@read",
    "smtp.login(user(\"a\", \"b\"), \"§\")",
    "new PDO($dsn, 'robot', '¤');",
    "[relay.test]:587 robot:§",
    "a.test\tFALSE\t/\tTRUE\t0\tsessionid\t§",
];

pub(crate) const ORDINARY: &[&str] = &[
    // Fixtures
    "  idToken: 'acme-oidc-jwt'",
    "const session = { accessToken: 'web-jwt-2', jwtSecret: 'unit-jwt-hs256' };",
    "authToken: 'oidc.jwt.v2',\nrefresh_token=\"rt_old_v2\"",
    "REQUEST_TOKEN=\"requestToken\"",
    // Keys that find something, or that are public
    "{\"Key\": \"Zp4wQn8RxT2vLk7HcB5yMd\", \"Size\": 9}",
    "s3_key: exports/Zp4wQn8RxT2vLk7HcB5yMd\nthumb_key: Zp4wQn8RxT2vLk7HcB5yMd.webp",
    "sec-websocket-key: Zp4wQn8RxT2vLk7HcB5yMg==\nPublicKeyToken=3e8c1f7a90b2d465",
    "{\"primaryKey\": \"7c1e9a52-4b3d-4f86-a0c7-91d2e5b8f364\"}",
    // Sentences about a secret
    "Password reset requested for user: 7c1e9a52-4b3d-4f86-a0c7-91d2e5b8f364",
    "API key created with id: Zp4wQn8RxT2vLk7HcB5yMd",
    "The password is hashed with PBKDF2WithHmacSHA256, and the token is Base64Encoded.",
    "A temporary password was sent to kim.ito77@mail.test",
    "The password was changed at: 2031-05-06T07:08:09Z",
    "the token is default-token-q7x2z",
    // Listings and records without one
    "1) \"requirepass\"\n2) \"\"",
    "| Variable_name | Value |\n| validate_password.policy | MEDIUM |",
    "relay-password   Opaque   1   4d",
    "Array\n(\n    [password] => The password is too short\n)",
    "{\"Type\": \"String\", \"Value\": \"Zp4wQn8RxT2vLk7HcB5yMd\"}",
    "{ type: 'password', value: this.state.typed }",
    "docker run -u 1000:1000 -p 8080:80 app\nsqlplus / as sysdba @scripts/setup.sql",
];
