//! Files, the keyring, certificates and this computer.

use super::catalog::say;
use super::cause::Cause;
use super::text::{list, local_day};
use crate::card::VaultError;
use crate::file::{FileError, FileFault};
use crate::i18n::{Language, Localize};
use crate::machine::MachineError;
use crate::progress::{Cancelled, Progress};
use crate::secrets::ResolveError;
use crate::trust::{Flaw, NoCertificate, Untrusted};

impl Localize for Cancelled {
    fn localize(&self, language: Language) -> String {
        say!(language, "Cancelled. Nothing was changed.")
    }
}

impl Localize for Progress {
    fn localize(&self, language: Language) -> String {
        let working = say!(language, "Working…");
        match self.steps() {
            (0, _) => working,
            (done, 0) => format!("{working} {done}"),
            (done, total) => format!("{working} {done} / {total}"),
        }
    }
}

impl Localize for FileError {
    fn localize(&self, language: Language) -> String {
        format!("{}: {}", self.path.display(), self.fault.localize(language))
    }
}

impl Localize for FileFault {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Syntax { format, line, column } => say!(
                language,
                "The file is not valid {} at line {}, column {}. Correct it, or move it away.",
                format,
                line,
                column
            ),
            Self::NotAConfig => say!(
                language,
                "The file is not a JSON object, so it is no MCP configuration. Correct it, or move it away."
            ),
            Self::NotAnObject(key) => {
                say!(language, "\"{}\" in the file is not a JSON object. Correct it, or move the file away.", key)
            }
            Self::RepeatedKey(key) => say!(
                language,
                "The file has the key \"{}\" twice, so it is not clear which one counts. Remove one.",
                key
            ),
            Self::NotUtf8 => say!(language, "The file is not UTF-8 text, which assistants need. Save it as UTF-8."),
            Self::OtherFormat(format) => say!(
                language,
                "The file is {}, which mcpdesk does not read. It reads servers from JSON and from Codex's TOML: copy them into one of those, or type them on a card.",
                format
            ),
            Self::TooLarge(mebibytes) => say!(language, "The file is larger than the limit of {} MiB.", mebibytes),
            Self::Missing => say!(language, "There is no such file. Check the path."),
            Self::TooDeep { limit } => say!(language, "The file is nested deeper than the limit of {} levels.", limit),
            Self::NotApprovals => say!(
                language,
                "The file is not an approval store that piagent can read, so nothing counts as approved. Correct it, or move it away."
            ),
            Self::ApprovalsFull => say!(
                language,
                "The approval store would pass piagent's limit of 256 KiB. Reset the decisions of old projects."
            ),
            Self::NotAFile => say!(language, "This is not an ordinary file. Move it away."),
            Self::LinkInRepository => say!(
                language,
                "A symbolic link in a repository could point anywhere, so it is not written through. Replace it with a real file or folder."
            ),
            Self::ReadOnly => say!(language, "The file or its folder is read-only. Make it writable and try again."),
            Self::ChangedMeanwhile => {
                say!(language, "Another program changed the file while it was being written. Try again.")
            }
            Self::FolderGone => {
                say!(language, "The file's folder is gone. Bring it back, or have mcpdesk forget the file.")
            }
            Self::NoBackup(cause) => {
                say!(language, "The file could not be backed up, so it was left as it is: {}", Cause(cause))
            }
            Self::Io(cause) => say!(language, "The file could not be read or written: {}", Cause(cause)),
        }
    }
}

impl Localize for MachineError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::NoHome => say!(language, "Your home folder is not known. Set the HOME environment variable."),
            Self::NoLogin => say!(language, "Your login name is not known. Set the USER environment variable."),
            Self::NoProgram(error) => say!(language, "The path of this program is not known: {}", error),
        }
    }
}

impl Localize for NoCertificate {
    fn localize(&self, language: Language) -> String {
        say!(
            language,
            "{} cannot be read, or holds no certificate. Export it as X.509, in Base-64 (PEM) or DER form.",
            self.0
        )
    }
}

/// The cause, the fix and the certificate. How an issuer comes to be trusted depends on what is connected to.
pub(super) fn untrusted(certificate: &Untrusted, how_to_trust: &str, language: Language) -> String {
    let Untrusted { flaw, names, issuer, valid: [from, until], fingerprint } = certificate;
    let cause = match flaw {
        Flaw::OldFormat => say!(
            language,
            "The server's certificate is in the old X.509 version 1 form. Give the server a new one, with a subjectAltName."
        ),
        Flaw::UnknownExtension => say!(
            language,
            "The server's certificate has a critical extension that mcpdesk cannot check. Give the server one without it."
        ),
        Flaw::OutOfDate => {
            say!(language, "The server's certificate is out of date. Renew it, or correct this computer's clock.")
        }
        Flaw::OtherName(host) => {
            say!(language, "The server's certificate is not for {}. Write one of its names in the address.", host)
        }
        Flaw::UnknownIssuer => format!("{} {how_to_trust}", say!(language, "The server's certificate is not trusted.")),
    };
    let shown = say!(
        language,
        "Issued to: {}\nIssued by: {}\nValid: {} to {}\nSHA-256: {}",
        names.join(", "),
        issuer,
        local_day(*from),
        local_day(*until),
        fingerprint
    );
    format!("{cause}\n{shown}")
}

impl Localize for VaultError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Missing => {
                say!(language, "This system has no keyring running. Start one, such as GNOME Keyring or KWallet.")
            }
            Self::Locked => say!(language, "The keyring is locked or did not answer. Unlock it and try again."),
            Self::NotFound => say!(language, "The key is not in this user's keyring. Type it on the card again."),
            Self::OtherDestination => say!(
                language,
                "The key was saved for another address or command, and is not released to this one. Type it on the card again."
            ),
            Self::Refused(cause) => say!(language, "The keyring refused: {}.", Cause(cause)),
        }
    }
}

impl Localize for ResolveError {
    fn localize(&self, language: Language) -> String {
        match self {
            Self::Unset(names) => say!(
                language,
                "The environment variable {} is not set. Set it where the assistant is started.",
                list(names, ", ", language)
            ),
            Self::Keyring(error) => error.localize(language),
            Self::Address(error) => error.localize(language),
        }
    }
}
