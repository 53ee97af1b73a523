//! What differs between operating systems. The system is a value, so each one's rules are tested on all.

#[cfg(windows)]
pub mod windows;

use std::io;
use std::process::Command;
use std::time::Duration;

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

    /// Whether the system starts a command line of these words. Windows limits the line, and Linux each word.
    pub fn can_start<'a>(self, mut words: impl Iterator<Item = &'a str>) -> bool {
        const SPACE_AND_QUOTES: usize = 3;
        match self {
            Self::Windows => words.map(|word| word.encode_utf16().count() + SPACE_AND_QUOTES).sum::<usize>() < 32_767,
            Self::MacOs | Self::Unix => words.all(|word| word.len() < 128 * 1024),
        }
    }

    /// Renames or removes a file. On Windows that fails while a virus scanner or an indexer has it open, for a moment.
    pub fn once_free(self, mut change: impl FnMut() -> io::Result<()>) -> io::Result<()> {
        const ACCESS_DENIED: i32 = 5;
        const SHARING_VIOLATION: i32 = 32;
        const LOCK_VIOLATION: i32 = 33;
        let is_held = |error: &io::Error| {
            self == Self::Windows
                && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION | LOCK_VIOLATION))
        };
        for pause in [10, 30, 100, 300, 500, 1000, 1000] {
            match change() {
                Err(error) if is_held(&error) => std::thread::sleep(Duration::from_millis(pause)),
                outcome => return outcome,
            }
        }
        change()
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

cfg_select! {
    windows => {
        pub use windows::{has_display_without_rate, proxy_skips_plain_names, restrict_to_owner, saved_variable};
    }
    _ => {
        /// The mode that a file is created with has done that.
        pub fn restrict_to_owner(_path: &std::path::Path) -> io::Result<()> {
            Ok(())
        }

        pub fn saved_variable(_name: &str) -> Option<String> {
            None
        }

        pub fn proxy_skips_plain_names() -> bool {
            false
        }

        pub fn has_display_without_rate() -> bool {
            false
        }
    }
}

#[cfg(test)]
mod tests {
    use super::System::{Unix, Windows};

    #[test]
    fn only_windows_tries_again_while_a_file_is_held() {
        for (system, is_done) in [(Windows, true), (Unix, false)] {
            let mut errors = [32, 5].map(std::io::Error::from_raw_os_error).into_iter();
            assert_eq!(system.once_free(|| errors.next().map_or(Ok(()), Err)).is_ok(), is_done);
        }
    }

    #[test]
    fn windows_limits_the_whole_command_line() {
        let word = "a".repeat(20_000);
        assert_eq!([Windows, Unix].map(|system| system.can_start([&*word, &*word].into_iter())), [false, true]);
    }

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
