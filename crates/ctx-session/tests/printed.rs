//! A value that is printed without its name is masked when the command names it.

use ctx_egress::{Author, STAND_IN_PREFIX, stand_ins};
use ctx_home::Home;
use ctx_prune::{Block, Call, Config, Content, Message, Reply, Role, Step, ToolResult};
use ctx_session::Session;
use serde_json::{Value, json};

/// Each prints nothing but a secret, so even a plain word is one.
const PRINT_A_SECRET: &[&str] = &[
    "grep TOKEN .env | cut -d= -f2",
    "grep -i '^db_password=' api/.env.local | head -1 | cut -d '=' -f 2- | tr -d '\"'",
    "cat .env | grep SECRET | sed 's/.*=//'",
    r"grep -oP '(?<=API_KEY=).*' .env",
    "rg -o -r '$1' 'DB_PASSWORD=(.*)' .env",
    "env | grep SMTP_PASS | awk -F= '{print $2}'",
    r#"awk -F= '$1=="DB_PASSWORD" {print $2}' .env"#,
    "sed -n 's/^API_TOKEN=//p' .env",
    "perl -ne 'print $1 if /^API_KEY=(.*)/' .env",
    "jq -r .database.password config.json",
    "yq e '.auth.clientSecret' values.yaml 2>/dev/null",
    "printenv DB_PASSWORD",
    "cd api && set -a && . ./.env && printf '%s\\n' \"${API_KEY:-unset}\"",
    "source .env; echo $API_KEY",
    "V=$(grep TOKEN .env | cut -d= -f2); echo \"$V\"",
    "V=\"$(grep TOKEN .env | cut -d= -f2)\"; echo $V",
    "echo \"$(grep TOKEN .env | cut -d= -f2)\"",
    "echo $(grep TOKEN .env | cut -d= -f2)",
    "grep TOKEN .env | cut -d= -f2 > /tmp/v; cat /tmp/v",
    "for name in DB_PASSWORD; do printenv $name; done",
    "bash -lc 'source .env && echo $JWT_SECRET'",
    "docker compose exec -T db printenv POSTGRES_PASSWORD",
    "kubectl exec web -- sh -c 'echo $API_KEY'",
    "ssh prod 'grep DB_PASSWORD /srv/.env | cut -d= -f2'",
    "kubectl -n shop get secret db -o jsonpath='{.data.password}' | base64 -d",
    "kubectl get secret db -o json | jq -r '.data.token | @base64d'",
    "aws ssm get-parameter --name /shop/db/password --query Parameter.Value --output text",
    "aws configure get aws_secret_access_key",
    "vault kv get -field=password secret/shop",
    "op read op://shop/db/password",
    "terraform output -raw db_password",
    "heroku config:get API_KEY",
    "git config --get github.token",
    "npm config get //registry.npmjs.org/:_authToken",
    "curl -s localhost/login -d @user.json | jq -r .access_token",
    "sqlite3 app.db 'SELECT api_key FROM users LIMIT 1'",
    "python3 -c \"import os; print(os.environ['API_KEY'])\"",
    "python - <<'E'\nimport json\nv = json.load(open('c.json'))['password']\nprint(v)\nE",
    "node -r dotenv/config -e 'console.log(process.env.DB_PASSWORD)'",
    "node -p \"require('./config.json').apiKey\"",
    "cat ~/.vault-token",
    "docker exec db cat /run/secrets/db_password",
    "sudo -u app printenv API_TOKEN",
    "export $(grep -v '^#' .env | xargs) && echo $DB_PASSWORD",
    "line=$(grep API_KEY .env); echo ${line#*=}",
    "grep TOKEN .env | while IFS== read -r name value; do echo $value; done",
    "cut -d= -f2 <<< \"$(grep API_KEY .env | head -1)\"",
    "gcloud secrets versions access latest --secret=db-password",
];

/// These say less, so the value has to look random.
const MAY_PRINT_A_SECRET: &[&str] = &[
    "gh auth token",
    "gcloud auth print-access-token",
    "aws secretsmanager get-secret-value --secret-id shop --query SecretString --output text",
    "az keyvault secret show --vault-name shop --name db --query value -o tsv",
    "kubectl get secret shop -o jsonpath='{.data.stripe}' | base64 -d",
    "pass show shop/db",
    "grep -rh API_KEY . | cut -d= -f2",
    "grep STRIPE_KEY .env | cut -d= -f2",
    "./scripts/get-token",
    "ls; echo $API_KEY; date",
];

/// Commands with their ordinary output.
const ORDINARY: &[(&str, &str)] = &[
    ("grep -rn token src/", "src/a.ts:3:token\nsrc/b.ts:9:  const token = next();"),
    ("grep -rl token .", "Makefile\nsrc/OAuth2TokenV3.java"),
    ("grep -rn password . | cut -d: -f1 | sort -u", "Dockerfile\n./k8s/db2.yaml"),
    ("grep -rhoE 'token[A-Za-z0-9]*' src", "tokenV2Store\ntokenizer"),
    ("grep -h password notes.txt", "remember that one"),
    ("sed -n '/password/,+2p' src/login.py", "finally\nsha256sum"),
    ("grep -c TOKEN .env", "1024"),
    ("grep TOKEN .env | cut -d= -f1", "API_TOKEN\nTOKEN_TTL"),
    ("grep -i token app.yml | cut -d: -f1", "access_token\nrefreshToken"),
    ("grep TOKEN .env | cut -d= -f2", "grep: .env: No such file or directory"),
    ("grep TOKEN .env | cut -d= -f2", "3600\nyour-token-here\n${OTHER}\n/run/secrets/token"),
    ("printenv DB_PASSWORD", "(no output)\n\nCommand exited with code 1"),
    ("printenv DB_PASSWORD || echo nothing", "nothing"),
    ("[ -n \"$API_KEY\" ] && echo available", "available"),
    ("echo ${#API_KEY} ${API_KEY:0:7}", "40 sk_live"),
    ("echo $API_KEY | md5sum | cut -c1-32", "9e107d9d372bb6826bd81d3542a419d6"),
    ("echo $DB_HOST; echo $DB_PASSWORD", "warehouse\npostgres"),
    ("echo $TOKEN | docker login --password-stdin", "Welcome"),
    ("curl -H \"Authorization: Bearer $TOKEN\" localhost/me | jq -r .team", "x8Kq2LmZ7pRw4Tn"),
    ("T=$(gh auth token); curl -u x:$T localhost", "x8Kq2LmZ7pRw4Tn"),
    ("git log -S TOKEN --format=%H", "3714b66fe3a9c0d1b2e84f7a6c5d9e0b1a2f3c4d"),
    ("git branch | grep token | tr -d ' '", "fix-token-refresh"),
    ("kubectl get secret db -o jsonpath='{.metadata.uid}'", "0b7e6f1c-52d4-4c8a-9f3e-a1d27c90b6e5"),
    ("vault kv get -field=username secret/shop", "shopuser01"),
    ("jq -r .password c.json", "null"),
    ("jq -r .key issue.json", "SHOP-1234"),
    ("jq '.auth | keys[]' c.json", "\"google2fa\""),
    (
        "python -c \"import os; print(os.environ['API_KEY'])\"",
        "Traceback (most recent call last):\nKeyError: 'API_KEY'",
    ),
    ("node -p process.env.API_KEY", "undefined"),
    ("printenv API_KEY | head -c 8", "sk-proj-"),
    ("grep 'invalid token' app.log | awk '{print $3}'", "gateway"),
    ("kubectl get secrets -o name", "secret/db-token-x7k2q"),
    ("python - <<E\nfor token in lex(s):\n    print(token)\nE", "hello"),
    ("sed -i 's/TOKEN=.*/TOKEN=/' .env && git rev-parse HEAD", "3714b66fe3a9c0d1b2e84f7a6c5d9e0b"),
    ("cargo test token", "ok\nFinished"),
];

fn random() -> String {
    ["k3Qz", "9vXw", "7bLp", "2mRd", "Hs5T"].concat()
}

struct Talk {
    session: Session,
    _home: tempfile::TempDir,
}

impl Talk {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        Self { session: Session::new(Home::at(home.path()), Config::new("/project")), _home: home }
    }

    /// What is sent of the `blocks` of a call's result.
    fn call(&mut self, tool: &str, arguments: Value, blocks: &[&str]) -> String {
        let calls = vec![Call { id: "call".into(), tool: tool.into(), arguments }];
        let reply = Role::Reply(Box::new(Reply { calls, ..Reply::default() }));
        self.session.extend([Step::Message(Message::new(reply, ""))]);
        self.say(Role::Result(ToolResult { call_id: "call".into(), is_error: false }), blocks)
    }

    fn say(&mut self, role: Role, blocks: &[&str]) -> String {
        let content: Content = blocks.iter().map(|text| Block::Text((*text).into())).collect();
        self.session.extend([Step::Message(Message::new(role, content))]);
        let strings: Vec<_> = blocks.iter().map(|text| (text, Author::Other)).collect();
        let masked = self.session.screen(&strings, None).unwrap().strings;
        masked.iter().zip(blocks).map(|(masked, text)| masked.as_deref().unwrap_or(text)).collect()
    }

    fn run(&mut self, command: &str, output: &str) -> String {
        self.call("bash", json!({"command": command}), &[output])
    }

    /// The values behind the stand-ins in `sent`.
    fn values(&self, sent: &str) -> Vec<String> {
        let value = |name| self.session.vault().value(name).unwrap();
        stand_ins(sent.as_bytes())
            .map(|span| String::from_utf8_lossy(value(&sent[span])).into())
            .collect()
    }
}

/// The values that are masked when `command` prints `output`.
fn masked(command: &str, output: &str) -> Vec<String> {
    let mut talk = Talk::new();
    let sent = talk.run(command, output);
    talk.values(&sent)
}

const SCRIPT_HEADER: &str = "Script completed\nWall time 0.1 seconds\nOutput:\n";

#[test]
fn what_a_command_prints_by_a_secret_name_is_masked() {
    let is_missed = |command: &str, value: &str| masked(command, &format!("{value}\n")) != [value];
    let weak = PRINT_A_SECRET.iter().filter(|command| is_missed(command, "sunshine"));
    let random = MAY_PRINT_A_SECRET.iter().filter(|command| is_missed(command, &random()));
    assert_eq!(weak.chain(random).collect::<Vec<_>>(), [&""; 0]);
}

#[test]
fn ordinary_output_stays() {
    let changed = ORDINARY.iter().filter(|(command, output)| !masked(command, output).is_empty());
    assert_eq!(changed.collect::<Vec<_>>(), [&("", ""); 0]);
}

#[test]
fn a_value_is_found_in_any_shape_and_among_other_text() {
    let (random, hex) = (random(), "9e107d9d372bb6826bd81d3542a419d6");
    for value in ["Tr0ub4dor&3", "correct horse battery", "84629173", "aB3/xK9+qL2/mZ7w==", hex] {
        assert_eq!(masked("printenv DB_PASSWORD", value), [value]);
    }
    for (command, output) in [
        ("grep TOKEN .env | cut -d= -f2", "\"VALUE\" # for staging\r\n"),
        ("echo \"it is now: [$API_KEY]\"", "it is now: [VALUE]"),
        ("echo \"$DB_USER $DB_PASSWORD\"", "shop VALUE"),
        ("ls; printenv API_KEY", "Makefile\nsrc\nVALUE"),
        ("kubectl exec web -- printenv API_KEY", "Defaulted container \"web\" out of: web\nVALUE"),
        ("sqlite3 app.db 'select id, api_key from users'", "1|VALUE"),
        ("python -c \"print(repr(env['API_KEY'].encode()))\"", "b'VALUE'"),
    ] {
        assert_eq!(masked(command, &output.replace("VALUE", &random)), [&*random], "{command}");
    }
    assert_eq!(masked("printenv DB_USER DB_PASSWORD", "shop\nsunshine"), ["sunshine"]);
}

#[test]
fn a_script_shows_the_same_however_it_prints_the_result() {
    let command = json!("grep DB_PASSWORD .env | cut -d= -f2");
    let scripts = [
        format!("text(await tools.exec_command({{cmd: {command}}}))"),
        format!("const cmd = {command};\ntext(await tools.exec_command({{cmd}}))"),
    ];
    for value in ["sunshine", r#"k3"Qz\9vXw$7b"#] {
        let output = format!("{value}\n");
        let result = json!({"chunk_id": "49c7b4", "exit_code": 0, "output": output});
        let named = json!({"found": output}).to_string();
        let twice = json!({"output": result.to_string()}).to_string();
        let listed = json!([{"status": "fulfilled", "value": result}]).to_string();
        let pretty = format!("{result:#}");
        for printed in [output.clone(), result.to_string(), pretty, named, twice, listed] {
            for script in &scripts {
                let mut talk = Talk::new();
                let sent = talk.call("exec", json!(script), &[SCRIPT_HEADER, &printed]);
                assert_eq!(talk.values(&sent), [value], "{script}: {sent}");
                // A recap or a recall has the blocks as one text.
                let whole = format!("{SCRIPT_HEADER}\n{printed}");
                assert!(talk.session.vault().masker().mask(&whole).text.contains(STAND_IN_PREFIX));
            }
        }
    }
}

#[test]
fn output_that_comes_with_a_later_call_is_masked() {
    let mut talk = Talk::new();
    let running = "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n";
    let ended = "Wall time: 1 seconds\nProcess exited with code 0\nOutput:\nsunshine\n";
    talk.call("exec_command", json!({"cmd": "vault kv get -field=password shop"}), &[running]);
    let sent = talk.call("write_stdin", json!({"session_id": 7, "chars": ""}), &[ended]);
    assert_eq!(talk.values(&sent), ["sunshine"]);
}

#[test]
fn the_users_own_command_counts_too() {
    let value = random();
    let claude = [
        "<bash-input>printenv API_KEY</bash-input>".into(),
        format!("<bash-stdout>{value}</bash-stdout>"),
    ];
    let codex = format!(
        "<user_shell_command>\n<command>\nprintenv API_KEY\n</command>\n<result>\nExit code: 0\nOutput:\n{value}\n</result>"
    );
    for messages in [
        vec![vec![&*claude[0]], vec![&claude[1]]],
        vec![vec![&codex]],
        vec![vec!["printenv API_KEY", &value]],
    ] {
        let mut talk = Talk::new();
        let sent: String = messages.iter().map(|blocks| talk.say(Role::Host, blocks)).collect();
        assert_eq!(talk.values(&sent), [&*value], "{sent}");
    }
}

#[test]
fn the_value_is_then_known_by_its_name_and_wherever_it_turns_up() {
    let mut talk = Talk::new();
    let stand_in = talk.run("printenv API_KEY", &random());
    assert_eq!(talk.session.source_of(&stand_in).name.as_deref(), Some("API_KEY"));
    assert_eq!(talk.run("make", &format!("using {}", random())), format!("using {stand_in}"));
}

/// Starts `command` in the background as Claude Code does, and gives the file of its output.
fn start_task(talk: &mut Talk, id: &str, command: &str) -> String {
    let file = format!("/tmp/agent/my project/tasks/{id}.output");
    let note = format!(
        "Command running in background with ID: {id}. Output is being written to: {file}. You will be notified."
    );
    let arguments = json!({"command": command, "run_in_background": true});
    assert_eq!(talk.call("Bash", arguments, &[&note]), note);
    file
}

#[test]
fn the_output_of_a_task_is_masked_however_it_is_fetched() {
    let file = "/tmp/agent/my project/tasks/b7k2.output";
    let report = "<retrieval_status>success</retrieval_status>\n\n<task_id>b7k2</task_id>\n\n\
        <status>completed</status>\n\n<output>\nsunshine\n</output>";
    for (tool, arguments, output) in [
        ("Read", json!({"file_path": file}), "1\tsunshine\n2\t\n3\t[exited with code 0]\n4\t"),
        (
            "Bash",
            json!({"command": format!("sleep 1; cat '{file}'")}),
            "sunshine\n\n[exited with code 0]",
        ),
        ("Bash", json!({"command": "tail /tmp/agent/*/tasks/*.output"}), "sunshine"),
        ("TaskOutput", json!({"task_id": "b7k2"}), report),
    ] {
        let mut talk = Talk::new();
        start_task(&mut talk, "b7k2", "grep DB_PASSWORD .env | cut -d= -f2");
        start_task(&mut talk, "b8m3", "printenv API_KEY");
        let other = start_task(&mut talk, "b9n4", "make");
        assert_eq!(talk.call("Read", json!({"file_path": other}), &["1\tlinking"]), "1\tlinking");
        for _ in 0..2 {
            let sent = talk.call(tool, arguments.clone(), &[output]);
            assert_eq!(talk.values(&sent), ["sunshine"], "{sent}");
        }
    }
}

/// The values that are masked in a notebook with this cell, which are the same however it is read.
fn masked_in_cell(source: &str, output: &str) -> Vec<String> {
    let rendered = format!(
        "<cell id=\"a\">1 + 1</cell id=\"a\">\n\n2\n<cell id=\"b\">{source}</cell id=\"b\">\n\n{output}\n\
        <cell id=\"c\">city</cell id=\"c\">\n\n'Lisbon'"
    );
    let outputs = json!([{"data": {"text/plain": [output]}}]);
    let stored = json!({"cells": [{"cell_type": "code", "outputs": outputs, "source": [source]}]});
    let reported = json!({"output": format!("{stored:#}")}).to_string();
    let [first, others @ ..] = [rendered, format!("{stored:#}"), reported].map(|text| {
        let mut talk = Talk::new();
        let sent = talk.call("Read", json!({"file_path": "a.ipynb"}), &[&text]);
        talk.values(&sent)
    });
    assert!(others.iter().all(|other| *other == first), "{source}: {first:?} {others:?}");
    first
}

#[test]
fn a_cell_of_a_notebook_is_a_command() {
    for source in [
        "os.environ[\"DB_PASSWORD\"]",
        "import os\nvalue = os.getenv('API_TOKEN')\nvalue",
        "print(settings.db_password)\nrows = 3",
        "!printenv DB_PASSWORD",
        "%env DB_PASSWORD",
        "%%bash\necho $DB_PASSWORD",
    ] {
        assert_eq!(masked_in_cell(source, "'sunshine'"), ["sunshine"], "{source}");
    }
    assert_eq!(masked_in_cell("config['access_token']", &random()), [random()]);
    for (source, output) in [
        ("tokenizer.eos_token", "'<|endoftext|>'"),
        ("key = os.environ['API_KEY']\nclient.region", "'northwest'"),
        ("'API_KEY' in os.environ", "True"),
        ("len(os.environ['API_KEY'])", "40"),
        ("connect(password=os.environ['DB_PASSWORD'])", "<Connection at 0x7f3a2c1b9d50>"),
        ("ask(api_key=os.environ['API_KEY'])", "'Paris'"),
        ("df.groupby('password').size()", "Series([], dtype: int64)"),
    ] {
        assert_eq!(masked_in_cell(source, output), [""; 0], "{source}");
    }
}

/// Programs, and what they print of `DB_PASSWORD=sunshine`.
const DUMPS: &[(&str, &str)] = &[
    (
        "xxd",
        "00000000: 4442 5f50 4153 5357 4f52 443d 7375 6e73  DB_PASSWORD=suns\n\
        00000010: 6869 6e65 0a                             hine.",
    ),
    ("xxd -p -c 20", "44425f50415353574f52443d73756e7368696e65\n0a"),
    ("xxd -i | tail -1", "  0x73, 0x75, 0x6e, 0x73, 0x68, 0x69, 0x6e, 0x65, 0x0a"),
    (
        "hexdump -C",
        "00000000  44 42 5f 50 41 53 53 57  4f 52 44 3d 73 75 6e 73  |DB_PASSWORD=suns|\n\
        00000010  68 69 6e 65 0a                                    |hine.|\n00000015",
    ),
    (
        "od -c",
        "0000000   D   B   _   P   A   S   S   W   O   R   D   =   s   u   n   s\n\
        0000020   h   i   n   e  \\n\n0000025",
    ),
    (
        "od -An -c",
        "   D   B   _   P   A   S   S   W   O   R   D   =   s   u   n   s\n   h   i   n   e  \\n",
    ),
    ("od -An -tx1", " 44 42 5f 50 41 53 53 57 4f 52 44 3d 73 75 6e 73\n 68 69 6e 65 0a"),
    ("od -An -tu1 | tail -1", " 104 105 110 101  10"),
    ("base32", "IRBF6UCBKNJVOT2SIQ6XG5LOONUGS3TFBI======"),
    ("base64 -w 24", "REJfUEFTU1dPUkQ9c3Vuc2hp\nbmUK"),
];

#[test]
fn nothing_is_left_of_a_secret_in_a_dump() {
    for source in [
        "grep DB_PASSWORD .env |",
        "cat api/.env.local |",
        "env | grep -i password |",
        "V=$(grep TOKEN app.ini); echo \"$V\" |",
        "< /run/secrets/db",
    ] {
        for (program, dump) in DUMPS {
            let (mut talk, command) = (Talk::new(), format!("{source} {program}; make"));
            let sent = talk.run(&command, &format!("{dump}\nNothing to be done"));
            let stand_in = stand_ins(sent.as_bytes()).next().unwrap_or_default();
            assert_eq!(sent.replace(&sent[stand_in], "").trim(), "Nothing to be done", "{command}");
        }
    }
}

#[test]
fn a_dump_is_masked_in_a_report_and_in_the_file_of_a_task() {
    let (_, dump) = DUMPS[0];
    let script = json!("text(await tools.exec_command({cmd: \"xxd .env\"}))");
    for report in [json!({"output": dump}), json!({"found": dump})] {
        let sent = Talk::new().call("exec", script.clone(), &[SCRIPT_HEADER, &report.to_string()]);
        assert!(!sent.contains("6e73") && !sent.contains("hine"), "{sent}");
    }
    let mut talk = Talk::new();
    let file = start_task(&mut talk, "b7k2", "xxd .env");
    let numbered = format!("1\t{}", dump.replace('\n', "\n2\t"));
    let sent = talk.call("Read", json!({"file_path": file}), &[&numbered]);
    assert!(!sent.contains("6e73") && !sent.contains("hine"), "{sent}");
}

#[test]
fn a_dump_of_anything_else_stays() {
    let dump = "00000000: 8950 4e47 0d0a 1a0a                      .PNG....";
    for command in [
        "xxd logo.png | head -1",
        "xxd .env.example",
        "grep token src/lexer.rs | xxd",
        "source .env; od -c out.bin",
        "curl -H \"Authorization: Bearer $TOKEN\" localhost/logo | xxd",
    ] {
        assert_eq!(masked(command, dump), [""; 0], "{command}");
    }
}

#[test]
fn a_plain_word_stays_masked_when_the_host_trims_or_fences_the_output() {
    let command = "printenv DB_PASSWORD";
    let mut talk = Talk::new();
    talk.say(Role::Host, &[command, "\n sunshine\n"]);
    let fenced = format!("Ran `{command}`\n```\n\n sunshine\n\n```\n\nCommand exited with code 1");
    for text in ["sunshine", &fenced] {
        let masked = talk.session.screen(&[(text, Author::Other)], None).unwrap().strings;
        assert_eq!(talk.values(masked[0].as_deref().unwrap_or(text)), ["sunshine"], "{text}");
    }
}
