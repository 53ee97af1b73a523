//! What the system or a library gave as the cause of a failure, which comes in English.

use std::io::{self, ErrorKind};
use std::sync::LazyLock;

use regex::Regex;

use super::catalog::say;
use crate::card::text::pattern;
use crate::i18n::{Language, Localize};

/// Reads with each part that is known put into the reader's language. The rest stays as it was said.
pub struct Cause<'a>(pub &'a str);

impl Localize for Cause<'_> {
    fn localize(&self, language: Language) -> String {
        static SYSTEM_ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\(os error (\d+)\)"));
        let mut text = self.0.to_owned();
        for code in SYSTEM_ERROR.captures_iter(self.0).filter_map(|found| found[1].parse::<u16>().ok()) {
            let error = io::Error::from_raw_os_error(code.into());
            match of_kind(error.kind(), language) {
                Some(own) => text = text.replace(&error.to_string(), &own),
                None => text = text.replace(&format!("os error {code}"), &say!(language, "system error {}", code)),
            }
        }
        for (theirs, own) in of_libraries(language) {
            text = text.replace(theirs, &own);
        }
        text
    }
}

impl Localize for io::Error {
    fn localize(&self, language: Language) -> String {
        Cause(&self.to_string()).localize(language)
    }
}

fn of_kind(kind: ErrorKind, language: Language) -> Option<String> {
    Some(match kind {
        ErrorKind::NotFound => say!(language, "No such file or folder"),
        ErrorKind::PermissionDenied => say!(language, "Permission denied"),
        ErrorKind::AlreadyExists => say!(language, "File exists"),
        ErrorKind::NotADirectory => say!(language, "A part of the path is not a folder"),
        ErrorKind::IsADirectory => say!(language, "This is a folder"),
        ErrorKind::InvalidFilename => say!(language, "The name is too long, or not valid"),
        ErrorKind::ReadOnlyFilesystem => say!(language, "The disk is read-only"),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => say!(language, "No space left on the disk"),
        ErrorKind::ResourceBusy | ErrorKind::ExecutableFileBusy => say!(language, "Another program is using it"),
        ErrorKind::ConnectionRefused => say!(language, "Connection refused"),
        ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted | ErrorKind::BrokenPipe => {
            say!(language, "The other side closed the connection")
        }
        ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable | ErrorKind::NetworkDown => {
            say!(language, "No route leads to that computer")
        }
        ErrorKind::TimedOut => say!(language, "No answer came in time"),
        ErrorKind::AddrInUse => say!(language, "Address already in use"),
        ErrorKind::AddrNotAvailable => say!(language, "This computer has no such address"),
        _ => return None,
    })
}

fn of_libraries(language: Language) -> [(&'static str, String); 16] {
    let no_such_host = || say!(language, "the host name is not known");
    [
        ("no items found", say!(language, "the file holds no certificate or key")),
        ("keys may not be consistent: KeyMismatch", say!(language, "the key is not this certificate's")),
        ("peer sent no certificates", say!(language, "the file holds no certificate or key")),
        ("Name or service not known", no_such_host()),
        ("Temporary failure in name resolution", no_such_host()),
        ("No address associated with hostname", no_such_host()),
        ("failed to lookup address information: ", String::new()),
        ("I/O error: ", String::new()),
        ("invalid socket address", say!(language, "the address needs a port, as in 127.0.0.1:8443")),
        ("invalid port value", say!(language, "the port is not a number up to 65535")),
        ("connection closed before message completed", say!(language, "The other side closed the connection")),
        ("database is locked", say!(language, "another program keeps the database locked")),
        ("database or disk is full", say!(language, "No space left on the disk")),
        ("unable to open database file", say!(language, "the file cannot be opened")),
        ("attempt to write a readonly database", say!(language, "the database is read-only")),
        ("disk I/O error", say!(language, "the disk gave an error")),
    ]
}
