//! Which programs take a secret on their command line, and how.

use self::Takes::{
    Account, After, Attached, Entries, Following, Joined, Last, Literals, Logon, Piped, Rule,
    Setting,
};

/// How a program takes a secret. Flags are written with a space between them.
#[derive(Clone, Copy)]
pub(super) enum Takes {
    /// The secret follows one of the given flags, with or without a space.
    After(&'static str),
    /// The secret is joined to the given flag. With a space, the next word is something else.
    Attached(&'static str),
    /// One of the given flags is followed by a user's name, the given divider and the password.
    Account(&'static str, u8),
    /// The secret is the argument after the given word.
    Following(&'static str),
    /// As Oracle's `user/password@service`.
    Logon,
    /// As its last argument, or the last but for flags.
    Last,
    /// From an `echo` before it.
    Piped,
    /// As the `key=value` after each `--from-literal`.
    Literals,
    /// As the value of each argument that is a `key=value`.
    Entries,
    /// In its first argument, after this divider and before any `@host`.
    Joined(u8),
    /// As the word after a secret's name.
    Setting,
    /// As a rule of Redis's, `>password`.
    Rule,
}

/// A program, a word that its arguments must hold, and how it then takes a secret.
#[rustfmt::skip]
pub(super) const PROGRAMS: &[(&str, &str, Takes)] = &[
    // Clients of the web, of files and of hosts
    ("curl", "", Account("-u -U --user --proxy-user", b':')), ("http", "", Account("-a --auth", b':')),
    ("smbclient", "", Account("-U --user", b'%')), ("rpcclient", "", Account("-U --user", b'%')),
    ("lftp", "", Account("-u", b',')), ("sshpass", "", After("-p")), ("plink", "", After("-pw")),
    ("pscp", "", After("-pw")), ("freerdp", "", Attached("/p:")), ("xfreerdp", "", Attached("/p:")),
    ("net use", "", Last), ("cmdkey", "", Attached("/pass:")), ("ipmitool", "", After("-P")),
    ("snmp", "-v", After("-A -X -c")), ("mosquitto_", "", After("-P")), ("mc alias", "set", Last),
    ("ldapsearch", "", After("-w")), ("ldapadd", "", After("-w")), ("ldapmodify", "", After("-w")),
    ("ldapdelete", "", After("-w")), ("ldapwhoami", "", After("-w")), ("ldappasswd", "", After("-w -s")),
    // Clients of databases
    ("mysql", "", Attached("-p")), ("mariadb", "", Attached("-p")), ("mysqladmin", "", Following("password")),
    ("redis-cli", "", After("-a")), ("valkey-cli", "", After("-a")), ("keydb-cli", "", After("-a")),
    ("redis-benchmark", "", After("-a")),
    ("CONFIG SET", "", Setting), ("ACL SETUSER", "", Rule), ("acl setuser", "", Rule), ("> AUTH", "", Last), ("> auth", "", Last), ("] \"AUTH", "", Last),
    ("mongo", "", After("-p")), ("cqlsh", "", After("-p")), ("cypher-shell", "", After("-p")),
    ("sqlcmd", "", After("-P")), ("osql", "", After("-P")), ("isql", "", After("-P")), ("isql", "-v", Last),
    ("tsql", "", After("-P")), ("bcp", "", After("-P")), ("beeline", "", After("-p")), ("vsql", "", After("-w")),
    ("hdbsql", "", After("-p")), ("db2", "", Following("using")), ("CONNECT TO", "", Following("USING")),
    ("xtrabackup", "", Attached("-p")), ("mycli", "", After("-p")), ("mydumper", "", After("-p")),
    ("influx", "", After("-t")), ("auth-pass", "", Last),
    ("mysqlsh", "", Joined(b':')), (".logon", "", Joined(b',')), (".LOGON", "", Joined(b',')),
    ("etcdctl", "", Account("--user", b':')),
    ("sqlplus", "", Logon), ("sqlldr", "", Logon), ("expdp", "", Logon), ("impdp", "", Logon), ("rman", "", Logon),
    ("tkprof", "", Logon), ("dgmgrl", "", Logon), ("sqlcl", "", Logon), ("SQL> conn", "", Logon),
    ("rabbitmqctl", "add_user", Last), ("rabbitmqctl", "change_password", Last),
    // Archives and ciphers
    ("7z", "", Attached("-p")), ("unrar", "", Attached("-p")), ("zip", "", After("-P")), ("unzip", "", After("-P")),
    ("openssl", "enc", After("-k")), ("openssl", "", Attached("pass:")), ("ssh-keygen", "", After("-N -P")),
    ("htpasswd", "-b", Last), ("wpa_passphrase", "", Last), ("security", "add-", After("-w")),
    // Registries, clouds and stores of secrets
    ("docker", "login", After("-p")), ("podman", "login", After("-p")), ("helm", "login", After("-p")),
    ("nerdctl", "login", After("-p")), ("buildah", "login", After("-p")), ("skopeo", "login", After("-p")),
    ("az login", "", After("-p")), ("oc login", "", After("-p")), ("cf login", "", After("-p")),
    ("twine", "upload", After("-p")), ("gh secret", "set", After("-b --body")),
    ("wandb login", "", Last), ("vault login", "", Last), ("cargo login", "", Last),
    ("operator unseal", "", Last), ("keyvault secret", "set", After("--value")),
    ("put-parameter", "SecureString", After("--value")),
    ("--password-stdin", "", Piped), ("--with-token", "", Piped), ("chpasswd", "", Piped), ("sudo -S", "", Piped),
    ("--data-file=-", "", Piped), ("secret put", "", Piped), ("secret create", "", Piped),
    ("create secret", "", Literals), ("configure set", "", Setting), ("config set", "", Setting),
    ("kv put", "", Entries), ("kv patch", "", Entries), ("secrets set", "", Entries),
    ("user-secrets set", "", Last), ("config set", "--secret", Last),
    ("auth login", "", After("-t")), ("auth init", "", After("-t")), ("nuget push", "", After("-k")),
    ("git config", "", Setting),
];
