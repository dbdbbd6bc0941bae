//! Paths as text. The engine never sees a disk, so links and letter case are not resolved.

use ctx_core::name::file_name;

/// One spelling for each file: `path` joined to `cwd`, with `/` and without `.` and `..`.
pub(crate) fn resolve(cwd: &str, path: &str) -> String {
    let path = path.trim().replace('\\', "/");
    if path.contains("://") {
        return path;
    }
    let rooted = path.starts_with(['/', '~', '$']) || path.get(1..3) == Some(":/");
    let full = if rooted { path } else { format!("{}/{path}", cwd.replace('\\', "/")) };
    let mut parts: Vec<&str> = Vec::new();
    for part in full.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if full.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// Takes `:10-20` or `#L10` off a path, and says whether there was such a selector.
pub(super) fn split_selector(path: &str) -> (&str, bool) {
    let name = path.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    let is_selector =
        |rest: &str| rest.chars().all(|c| c.is_ascii_alphanumeric() || ":#-+,".contains(c));
    match path[name..].find([':', '#']) {
        Some(at) if at > 0 && is_selector(&path[name + at..]) => (&path[..name + at], true),
        _ => (path, false),
    }
}

/// Whether a file holds instructions, a skill, memory or a plan, judged by the names that agents
/// use for them.
pub(crate) fn is_guidance(path: &str) -> bool {
    const STEMS: &[&str] = &[
        "agents",
        "agent",
        "claude",
        "gemini",
        "skill",
        "memory",
        "system",
        "append_system",
        "copilot-instructions",
        "instructions",
        "conventions",
        "rules",
        "plan",
        "todo",
    ];
    const FOLDERS: &[&str] =
        &["skills", "memory", "memories", "memory-bank", "rules", "prompts", "plans"];
    let path = path.to_lowercase();
    // Some hosts drop a leading `@`.
    let name = file_name(&path).trim_start_matches('@');
    if ["skill://", "memory://", "rule://"].iter().any(|scheme| path.starts_with(scheme))
        || (name.starts_with('.') && name.ends_with("rules"))
    {
        return true;
    }
    let is_prose = matches!(name.rsplit('.').next(), Some("md" | "mdc" | "txt"));
    is_prose
        && (name.split('.').any(|stem| STEMS.contains(&stem))
            || path.split('/').any(|folder| FOLDERS.contains(&folder)))
}

/// Whether the file at `path` is a program's output. Plain text in a temporary folder is, unless
/// the project in `cwd` is itself in one.
pub(super) fn is_log(path: &str, cwd: &str) -> bool {
    let ending = path.rsplit('.').next().unwrap_or_default();
    let is_temporary = path.strip_prefix(cwd).unwrap_or(path).contains("tmp/");
    matches!(ending, "log" | "out" | "err" | "output" | "stdout" | "stderr")
        || (ending == "txt" && is_temporary)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_file_agree() {
        for path in ["a/b.rs", "./a//b.rs", "/w/a/b.rs", "../w/a/b.rs", r"a\b.rs"] {
            assert_eq!(resolve("/w", path), "/w/a/b.rs");
        }
        assert_eq!(resolve("/w", "@types/a.ts"), "/w/@types/a.ts");
        assert_eq!(resolve(r"C:\w", "a.rs"), resolve("/", r"C:\w\a.rs"));
        assert_eq!(split_selector(r"C:\w\a.rs"), (r"C:\w\a.rs", false));
        assert_eq!(split_selector("log-10:45.txt"), ("log-10:45.txt", false));
    }

    #[test]
    fn guidance_files() {
        for path in ["/w/AGENTS.md", "/w/CLAUDE.local.md", "/w/.cursorrules", "/h/skills/a/ref.md"]
        {
            assert!(is_guidance(path), "{path}");
        }
        for path in ["/w/README.md", "/w/agents.rs", "/w/skills/run.py"] {
            assert!(!is_guidance(path), "{path}");
        }
    }
}
