//! All code that only Windows compiles. It uses nothing else of ours, and no feature newer than Rust 1.96,
//! so that `tests/rig/wine` can build it alone and run its tests.
#![expect(unsafe_code, reason = "calls to the Windows API")]

use std::ffi::{OsStr, c_void};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{io, ptr};

use process_wrap::tokio::{CommandWrap, CreationFlags, JobObject};
use windows_registry::{CURRENT_USER, LOCAL_MACHINE, Type};
use windows_sys::Win32::Foundation::{
    CloseHandle, ERROR_ACCESS_DENIED, ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, LocalFree,
};
use windows_sys::Win32::Graphics::Gdi::{DEVMODEW, ENUM_CURRENT_SETTINGS, EnumDisplaySettingsW};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetNamedSecurityInfoW,
    SDDL_REVISION_1, SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetTokenInformation, SetFileSecurityW, SetKernelObjectSecurity, TOKEN_QUERY, TOKEN_USER,
    TokenUser,
};
use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList};
use windows_sys::Win32::System::Environment::ExpandEnvironmentStringsW;
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, GetCurrentProcess, OpenProcessToken};

pub fn without_console(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NO_WINDOW)
}

/// A job ends the program together with all that it started.
pub fn in_job(command: &mut CommandWrap) -> &mut CommandWrap {
    command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(JobObject)
}

/// Windows before 11 24H2 ignores the manifest, and opens a console for a program that is started from an icon.
pub fn close_own_console() {
    // SAFETY: the list has room for the one id that is asked for, and writing to a closed console only fails.
    unsafe {
        if GetConsoleProcessList([0].as_mut_ptr(), 1) == 1 {
            FreeConsole();
        }
    }
}

/// Keeps other programs of this account from reading this one's memory, where its environment is.
pub fn keep_memory_private() -> io::Result<()> {
    // The system may do all. The owner and administrators may wait for the process, ask about it and end it.
    // Naming the owner's rights (OW) also takes away the owner's right to change this list.
    let rights = Rights::parse("D:P(A;;GA;;;SY)(A;;0x101001;;;BA)(A;;0x101001;;;OW)")?;
    // SAFETY: the descriptor lives until the call has returned.
    succeeded(unsafe { SetKernelObjectSecurity(GetCurrentProcess(), DACL_SECURITY_INFORMATION, rights.0.0) })
}

/// Leaves a new file or folder, and all that will be in it, to this account, the system and administrators.
pub fn restrict_to_owner(path: &Path) -> io::Result<()> {
    let inheritance = if path.is_dir() { "OICI" } else { "" };
    let entries = [&own_account()?, "SY", "BA"].map(|account| format!("(A;{inheritance};FA;;;{account})"));
    Rights::parse(&format!("D:P{}", entries.concat()))?.give_to(path)
}

/// A file that is to replace another gets its folder's rights, which may be wider than the other's.
pub fn copy_rights(from: &Path, to: &Path) -> io::Result<()> {
    Rights::of(from).map_or(Ok(()), |rights| rights.give_to(to))
}

/// As `setx` and the system's settings save it.
pub fn saved_variable(name: &str) -> Option<String> {
    let for_machine = r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment";
    let places = [CURRENT_USER.open("Environment"), LOCAL_MACHINE.open(for_machine)];
    let saved = places.into_iter().flatten().find_map(|place| place.get_value(name).ok())?;
    let names_others = saved.ty() == Type::ExpandString;
    let text = String::try_from(saved).ok()?;
    if names_others { expanded(&text) } else { Some(text) }
}

fn expanded(text: &str) -> Option<String> {
    const LONGEST_VALUE: u32 = 32_768;
    let mut buffer = vec![0; LONGEST_VALUE as usize];
    // SAFETY: the text ends in a NUL, and the buffer is as long as is said.
    let length = unsafe { ExpandEnvironmentStringsW(wide(text).as_ptr(), buffer.as_mut_ptr(), LONGEST_VALUE) };
    String::from_utf16(buffer.get(..(length as usize).checked_sub(1)?)?).ok()
}

/// Whether "Bypass proxy server for local addresses" is ticked.
pub fn proxy_skips_plain_names() -> bool {
    let settings = CURRENT_USER.open(r"Software\Microsoft\Windows\CurrentVersion\Internet Settings");
    let exceptions = settings.and_then(|settings| settings.get_string("ProxyOverride")).unwrap_or_default();
    exceptions.split(';').any(|exception| exception.trim().eq_ignore_ascii_case("<local>"))
}

/// Slint divides by the refresh rate.
pub fn has_display_without_rate() -> bool {
    let mut mode = DEVMODEW { dmSize: size_of::<DEVMODEW>() as u16, ..DEVMODEW::default() };
    // SAFETY: `mode` says its own size. No name means the display that this program is on.
    let is_known = unsafe { EnumDisplaySettingsW(ptr::null(), ENUM_CURRENT_SETTINGS, &mut mode) } != 0;
    is_known && mode.dmDisplayFrequency == 0
}

/// Memory that Windows has allocated for us.
struct Allocated(*mut c_void);

impl Drop for Allocated {
    fn drop(&mut self) {
        // SAFETY: it came from a call that says to free it so, or is null.
        unsafe { LocalFree(self.0) };
    }
}

/// A security descriptor.
struct Rights(Allocated);

impl Rights {
    fn parse(sddl: &str) -> io::Result<Self> {
        let (text, mut descriptor) = (wide(sddl), Allocated(ptr::null_mut()));
        // SAFETY: `text` ends in a NUL.
        succeeded(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor.0,
                ptr::null_mut(),
            )
        })?;
        Ok(Self(descriptor))
    }

    fn of(path: &Path) -> Option<Self> {
        let (path, mut descriptor) = (wide(path), Allocated(ptr::null_mut()));
        // SAFETY: `path` ends in a NUL, and the parts that are not asked for may be null.
        let error = unsafe {
            let (owner, group, list, audit) = Default::default();
            GetNamedSecurityInfoW(
                path.as_ptr(),
                SE_FILE_OBJECT,
                DACL_SECURITY_INFORMATION,
                owner,
                group,
                list,
                audit,
                &mut descriptor.0,
            )
        };
        (error == 0).then_some(Self(descriptor))
    }

    /// On a FAT disk, or a share that lets nobody set them, a file keeps the rights of its folder.
    fn give_to(&self, path: &Path) -> io::Result<()> {
        // SAFETY: the path ends in a NUL, and the descriptor is one that Windows has made.
        let outcome = succeeded(unsafe { SetFileSecurityW(wide(path).as_ptr(), DACL_SECURITY_INFORMATION, self.0.0) });
        match outcome.as_ref().err().and_then(io::Error::raw_os_error).map(i32::cast_unsigned) {
            Some(ERROR_INVALID_FUNCTION | ERROR_ACCESS_DENIED | ERROR_NOT_SUPPORTED) => Ok(()),
            _ => outcome,
        }
    }
}

/// The account's SID. A file's owner will not do: when elevated, that is the group of administrators.
fn own_account() -> io::Result<String> {
    let (mut token, mut buffer, mut length, mut text) = (ptr::null_mut(), [0u64; 16], 0, ptr::null_mut());
    // SAFETY: the buffer is aligned, and holds a TOKEN_USER with the longest SID. The text is read up to its NUL.
    unsafe {
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let read = succeeded(GetTokenInformation(
            token,
            TokenUser,
            buffer.as_mut_ptr().cast(),
            size_of_val(&buffer) as u32,
            &mut length,
        ));
        CloseHandle(token);
        read?;
        succeeded(ConvertSidToStringSidW((*buffer.as_ptr().cast::<TOKEN_USER>()).User.Sid, &mut text))?;
        Ok(text_in(Allocated(text.cast())))
    }
}

/// # Safety
/// It must hold UTF-16 that ends in a NUL.
unsafe fn text_in(memory: Allocated) -> String {
    // SAFETY: as the caller promises.
    let units = (0..).map(|at| unsafe { *memory.0.cast::<u16>().add(at) }).take_while(|unit| *unit != 0);
    String::from_utf16_lossy(&units.collect::<Vec<_>>())
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

fn succeeded(outcome: i32) -> io::Result<()> {
    if outcome == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use std::process::Stdio;

    use windows_sys::Win32::Security::Authorization::ConvertSecurityDescriptorToStringSecurityDescriptorW;
    use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_VM_READ};

    use super::*;

    #[test]
    fn a_program_without_a_console_still_answers() {
        let output = without_console(Command::new("cmd").args(["/c", "echo ready"])).output().unwrap();
        assert_eq!(output.stdout.trim_ascii(), b"ready");
    }

    #[tokio::test]
    async fn a_job_is_ended_while_it_waits() {
        let mut command = CommandWrap::with_new("cmd", |command| {
            command.stdin(Stdio::piped()).stdout(Stdio::null());
        });
        let mut child = in_job(&mut command).spawn().unwrap();
        let _input = child.stdin().take();
        assert!(child.try_wait().unwrap().is_none());
        child.start_kill().unwrap();
        assert!(!child.wait().await.unwrap().success());
    }

    fn is_open_to_everyone(path: &Path) -> bool {
        let (rights, mut text) = (Rights::of(path).unwrap(), ptr::null_mut());
        // SAFETY: the descriptor is Windows' own, and so is the text.
        let sddl = unsafe {
            let parts = DACL_SECURITY_INFORMATION;
            ConvertSecurityDescriptorToStringSecurityDescriptorW(
                rights.0.0,
                SDDL_REVISION_1,
                parts,
                &mut text,
                ptr::null_mut(),
            );
            text_in(Allocated(text.cast()))
        };
        sddl.contains(";WD)")
    }

    #[test]
    fn a_file_is_closed_to_others_and_so_is_the_one_that_replaces_it() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
        for file in [&old, &new] {
            std::fs::write(file, "").unwrap();
            Rights::parse("D:(A;;FA;;;WD)").unwrap().give_to(file).unwrap();
            assert!(is_open_to_everyone(file));
        }
        restrict_to_owner(&old).unwrap();
        copy_rights(&old, &new).unwrap();
        for file in [&old, &new] {
            assert!(!is_open_to_everyone(file));
            std::fs::write(file, "still ours").unwrap();
        }
    }

    #[test]
    fn a_saved_variable_is_found() {
        let (environment, name) = (CURRENT_USER.create("Environment").unwrap(), "MCPDESK_TEST_SAVED");
        environment.set_string(name, "şifre").unwrap();
        let found = saved_variable(name);
        environment.set_expand_string(name, r"%SystemRoot%\ca.pem").unwrap();
        assert_eq!(saved_variable(name), Some(std::env::var("SystemRoot").unwrap() + r"\ca.pem"));
        environment.remove_value(name).unwrap();
        assert_eq!([found, saved_variable(name)], [Some("şifre".to_owned()), None]);
    }

    #[test]
    fn private_memory_cannot_be_opened_for_reading() {
        // SAFETY: the call takes no pointer. Its handles end with the test's process.
        let opens = |right| unsafe { !OpenProcess(right, 0, std::process::id()).is_null() };
        assert!(opens(PROCESS_VM_READ));
        keep_memory_private().unwrap();
        assert_eq!([PROCESS_VM_READ, PROCESS_QUERY_LIMITED_INFORMATION].map(opens), [false, true]);
    }
}
