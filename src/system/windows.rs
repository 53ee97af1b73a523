//! All code that only Windows compiles. It uses nothing else of ours, and no feature newer than Rust 1.96,
//! so that `tests/rig/wine` can build it alone and run its tests.
#![expect(unsafe_code, reason = "calls to the Windows API")]

use std::os::windows::process::CommandExt;
use std::process::Command;
use std::{io, ptr};

use process_wrap::tokio::{CommandWrap, CreationFlags, JobObject};
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, SetKernelObjectSecurity};
use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, GetCurrentProcess};
use windows_sys::w;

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
    let rights = w!("D:P(A;;GA;;;SY)(A;;0x101001;;;BA)(A;;0x101001;;;OW)");
    let mut descriptor = ptr::null_mut();
    // SAFETY: `rights` ends in a NUL. The descriptor is used only once Windows has made it, and is freed once.
    unsafe {
        if ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rights,
            SDDL_REVISION_1,
            &mut descriptor,
            ptr::null_mut(),
        ) == 0
        {
            return Err(io::Error::last_os_error());
        }
        let is_set = SetKernelObjectSecurity(GetCurrentProcess(), DACL_SECURITY_INFORMATION, descriptor) != 0;
        let outcome = if is_set { Ok(()) } else { Err(io::Error::last_os_error()) };
        LocalFree(descriptor);
        outcome
    }
}

#[cfg(test)]
mod tests {
    use std::process::Stdio;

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

    #[test]
    fn private_memory_cannot_be_opened_for_reading() {
        // SAFETY: the call takes no pointer. Its handles end with the test's process.
        let opens = |right| unsafe { !OpenProcess(right, 0, std::process::id()).is_null() };
        assert!(opens(PROCESS_VM_READ));
        keep_memory_private().unwrap();
        assert_eq!([PROCESS_VM_READ, PROCESS_QUERY_LIMITED_INFORMATION].map(opens), [false, true]);
    }
}
