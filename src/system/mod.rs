//! What differs between operating systems. The system is a value, so each one's rules are tested on all.

#[cfg(windows)]
pub mod windows;

use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    Windows,
    MacOs,
    Unix,
}

impl Default for System {
    fn default() -> Self {
        Self::CURRENT
    }
}

impl System {
    pub const CURRENT: Self = cfg_select! {
        windows => Self::Windows,
        target_os = "macos" => Self::MacOs,
        _ => Self::Unix,
    };

    /// What the spellings of one environment variable's name share.
    pub fn variable_key(self, name: &str) -> String {
        if self == Self::Windows { name.to_ascii_uppercase() } else { name.to_owned() }
    }

    /// One word of a command that a person will paste into their shell, which on Windows is PowerShell.
    pub fn shell_word(self, word: &str) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "/._-:=+".contains(c) || c == self.plain_mark();
        match self {
            _ if !word.is_empty() && word.chars().all(is_plain) => word.to_owned(),
            // PowerShell takes the typographic quotes for `'` too.
            Self::Windows => {
                let doubled =
                    word.chars().flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }));
                format!("'{}'", doubled.collect::<String>())
            }
            Self::MacOs | Self::Unix => format!("'{}'", word.replace('\'', r"'\''")),
        }
    }

    /// PowerShell reads `@NAME` as a variable, and a POSIX shell `\` as an escape.
    fn plain_mark(self) -> char {
        if self == Self::Windows { '\\' } else { '@' }
    }

    pub fn command_to_set(self, variable: &str) -> String {
        if self == Self::Windows { format!("setx {variable} ...") } else { format!("export {variable}=...") }
    }

    pub fn code_font(self) -> &'static str {
        match self {
            Self::Windows => "Consolas",
            Self::MacOs => "Menlo",
            Self::Unix => "DejaVu Sans Mono",
        }
    }
}

/// Starts the program with no console of its own, and out of reach of this one's terminal.
pub fn detach(command: &mut Command) -> &mut Command {
    cfg_select! {
        windows => windows::without_console(command),
        _ => std::os::unix::process::CommandExt::process_group(command, 0),
    }
}

#[cfg(test)]
mod tests {
    use super::System::{Unix, Windows};

    #[test]
    fn a_word_stays_text_in_each_shell() {
        for (word, in_powershell, in_sh) in [
            (r"C:\Paylaşım\mcp.json", r"C:\Paylaşım\mcp.json", r"'C:\Paylaşım\mcp.json'"),
            ("@KEY", "'@KEY'", "@KEY"),
            ("a b&$c", "'a b&$c'", "'a b&$c'"),
            ("Ali'nin", "'Ali''nin'", r"'Ali'\''nin'"),
            ("Ali’nin; rm", "'Ali’’nin; rm'", "'Ali’nin; rm'"),
            ("", "''", "''"),
        ] {
            assert_eq!([Windows.shell_word(word), Unix.shell_word(word)], [in_powershell, in_sh]);
        }
    }
}
