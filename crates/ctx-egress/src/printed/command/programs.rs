//! What well-known programs do with the text that they are given.

/// Programs that print nothing of their own.
pub(super) const SILENT: &[&str] = &[
    "",
    "cd",
    "source",
    ".",
    "export",
    "set",
    "unset",
    "local",
    "declare",
    "read",
    "eval",
    "test",
    "[",
    "[[",
    "true",
    "false",
    "fi",
    "done",
    "esac",
    "}",
    "sleep",
    "exit",
    "mkdir",
    "touch",
    "chmod",
    "rm",
    "cp",
    "mv",
    "apply_patch",
];
/// Programs that print names, counts or hashes, whatever they are asked about.
pub(super) const LISTERS: &[&str] = &[
    "ls",
    "find",
    "fd",
    "tree",
    "pwd",
    "which",
    "stat",
    "file",
    "du",
    "wc",
    "ps",
    "pgrep",
    "diff",
    "cmp",
    "md5",
    "md5sum",
    "shasum",
    "sha1sum",
    "sha256sum",
    "sha512sum",
    "cksum",
    "basename",
    "dirname",
    "realpath",
    "readlink",
    "mktemp",
];
/// Programs that pass on their input or their files, whole or in a part that is not picked by name.
pub(super) const FILTERS: &[&str] = &[
    "cat",
    "cut",
    "tr",
    "head",
    "tail",
    "sort",
    "uniq",
    "rev",
    "tee",
    "xargs",
    "base64",
    "xxd",
    "fold",
    "paste",
    "column",
    "strings",
    "get-content",
];
/// Programs that print what a pattern or a small program picks.
pub(super) const PICKERS: &[&str] = &["sed", "awk", "gawk"];
/// Programs that print what a path of keys leads to.
pub(super) const QUERIERS: &[&str] = &["jq", "yq", "jaq", "gojq", "tomlq", "xq", "dasel"];
pub(super) const ECHOES: &[&str] = &["echo", "printf", "write-output", "write-host"];
pub(super) const SHELLS: &[&str] =
    &["sh", "bash", "zsh", "dash", "ash", "ssh", "pwsh", "powershell"];
pub(super) const INTERPRETERS: &[&str] =
    &["python", "node", "deno", "bun", "tsx", "ruby", "perl", "php", "rails"];
/// Words that make any other program print a stored value.
pub(super) const GETTERS: &[&str] = &[
    "get", "read", "show", "output", "print", "access", "lookup", "find", "reveal", "config",
    "extract",
];
/// Programs that run tests. Their arguments name tests, which may be about passwords and tokens.
pub(super) const TEST_RUNNERS: &[&str] =
    &["pytest", "unittest", "jest", "vitest", "mocha", "rspec", "nextest", "gotestsum", "phpunit"];
/// Programs that run tests when their task's name starts with `test`.
pub(super) const BUILD_TOOLS: &[&str] = &[
    "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "dotnet", "mvn", "gradle", "gradlew",
    "mix", "make", "just",
];
/// Options whose value picks a field of the answer.
pub(super) const FIELD_OPTIONS: &[&str] =
    &["query", "field", "fields", "jq", "jsonpath", "template", "go-template", "format", "xpath"];
/// Fields that describe a secret, and are not secret themselves.
pub(super) const PLAIN_FIELDS: &[&str] = &[
    "id",
    "ids",
    "uid",
    "arn",
    "name",
    "names",
    "namespace",
    "type",
    "kind",
    "user",
    "username",
    "login",
    "email",
    "host",
    "port",
    "version",
    "sha",
    "status",
    "length",
    "keys",
    "scope",
    "scopes",
    "error",
    "message",
    "description",
    "timestamp",
    "date",
];
/// Fields that hold whatever was asked for.
pub(super) const VALUE_FIELDS: &[&str] = &["value", "data", "text", "string", "base64d"];
/// Words after which the rest of a command is another command.
pub(super) const WRAPPERS: &[&str] = &["exec", "run", "--", "ssh", "timeout", "chroot", "nice"];
/// The calls and keywords with which scripts print.
pub(super) const PRINT_CALLS: &[&str] =
    &["print", "console.log", "stdout.write", "puts", "echo", "text(", "return "];
