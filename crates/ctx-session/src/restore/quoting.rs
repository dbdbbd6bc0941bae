//! Checks that a value keeps its meaning where the model has put its stand-in. The model cannot see
//! that a value has a quote or a `$` in it, so it cannot know that the value needs quoting.

/// How a value is quoted, which decides what its characters mean there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quoting {
    Bare,
    Single,
    Double,
    /// The password of a URL, in whatever quotes.
    Url,
}

/// Whether no shell, and no format of settings, acts on any character of `value`.
pub(super) fn is_plain(value: &str) -> bool {
    value.chars().all(|c| c.is_alphanumeric() || "_-+/=.:@%,!".contains(c))
}

impl Quoting {
    /// The quoting of a value that follows `line_start` on its line.
    pub(super) fn after(line_start: &str) -> Self {
        let word = line_start.rsplit([' ', '"', '\'']).next().unwrap_or_default();
        if word.split_once("://").is_some_and(|(_, account)| !account.contains(['/', '@'])) {
            return Self::Url;
        }
        let mut characters = line_start.chars();
        let mut open = None;
        while let Some(c) = characters.next() {
            match (c, open) {
                ('\\', Some('"')) => drop(characters.next()),
                ('"' | '\'', None) => open = Some(c),
                _ if Some(c) == open => open = None,
                _ => {}
            }
        }
        open.map_or(Self::Bare, |quote| if quote == '"' { Self::Double } else { Self::Single })
    }

    /// Whether `value`, which was spelt for the quoting `origin`, means the same in this quoting.
    pub(super) fn takes(self, value: &str, origin: Option<Self>) -> bool {
        match self {
            _ if origin == Some(self) => true,
            // In the original quoting, an escape sequence encodes another character.
            _ if origin == Some(Self::Double) && value.contains('\\') => false,
            _ if origin == Some(Self::Url) && value.contains('%') => false,
            Self::Bare => is_plain(value),
            Self::Single => !value.contains(['\'', '\n']),
            Self::Double => !value.contains(['"', '\\', '$', '`', '\n']),
            Self::Url => is_plain(value) && !value.contains(['/', '@', '%']),
        }
    }

    /// Words that tell the model how to write a value that came from this quoting.
    pub(super) fn advice(self) -> &'static str {
        match self {
            Self::Bare => "without quotes, or in single quotes",
            Self::Single => "in single quotes",
            Self::Double => "in double quotes",
            Self::Url => "inside a URL",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_moves_only_to_where_it_means_the_same() {
        for (value, from, to, is_taken) in [
            ("k3+Qz/9v=", "A=", r#"{"a": "x\"", "b": ""#, true),
            ("k3$Qz;9", "A='", "export B='", true),
            ("k3$Qz;9", "A='", "B=", false),
            (r"k3\nQz", "A='", r#""b": ""#, false),
            (r"k3\\Qz", r#""a": ""#, "B='", false),
            ("ab cd ef", "A=\"", "B=", false),
            ("k3/Qz", "A=", "URL=\"redis://app:", false),
            ("k3%2FQz", "URL=pg://app:", "OTHER='pg://ro:", true),
        ] {
            assert_eq!(
                Quoting::after(to).takes(value, Some(Quoting::after(from))),
                is_taken,
                "{value}"
            );
        }
    }
}
