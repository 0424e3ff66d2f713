//! Records the files that a process tree opens, through a seccomp filter with user notification.
//!
//! It needs no privilege, and it covers static executables.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::{MaybeUninit, offset_of};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixDatagram;

use camino::Utf8PathBuf;
use libc::{c_int, c_long, seccomp_data, seccomp_notif, sock_filter};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

use crate::OpenedFile;

/// `AUDIT_ARCH_*` of `linux/audit.h`. System calls of any other ABI make the trace incomplete.
const NATIVE_ARCH: u32 = cfg_select! {
    target_arch = "x86_64" => 0xC000_003E,
    target_arch = "aarch64" => 0xC000_00B7,
    _ => 0,
};
/// Only x86-64 has `open` as well as `openat`.
const SYS_OPEN: c_long = cfg_select! {
    target_arch = "x86_64" => libc::SYS_open,
    _ => -1,
};
/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`: hands the CPU directly between tracee and tracer.
const SYNC_WAKE_UP: u64 = 1;
const MIN_PAGE_SIZE: usize = 4096;

const FILTER: [sock_filter; 8] = [
    load_field(offset_of!(seccomp_data, arch)),
    jump_if_equal(NATIVE_ARCH, 0, 5),
    load_field(offset_of!(seccomp_data, nr)),
    jump_if_equal(libc::SYS_openat as u32, 3, 0),
    jump_if_equal(libc::SYS_openat2 as u32, 2, 0),
    jump_if_equal(SYS_OPEN as u32, 1, 0),
    return_action(libc::SECCOMP_RET_ALLOW),
    return_action(libc::SECCOMP_RET_USER_NOTIF),
];

/// The channel through which a new child passes its notification descriptor to the helper.
pub struct TracerChannel {
    sender: UnixDatagram,
    receiver: UnixDatagram,
}

impl TracerChannel {
    pub fn create() -> Option<Self> {
        let (sender, receiver) = UnixDatagram::pair().ok().filter(|_| NATIVE_ARCH != 0)?;
        Some(Self { sender, receiver })
    }

    /// Installs the filter in the calling process, a child before `exec`. It does not allocate.
    /// If the kernel refuses the filter, the child runs untraced.
    pub fn install_filter(&self) -> io::Result<()> {
        let program = libc::sock_fprog {
            len: FILTER.len() as u16,
            filter: const { &FILTER }.as_ptr().cast_mut(),
        };
        // SAFETY: `program` and its instructions outlive both calls, which only read them.
        let descriptor = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
                &raw const program,
            )
        };
        if descriptor < 0 {
            return Ok(());
        }
        // SAFETY: the kernel has just created this descriptor.
        let listener = unsafe { OwnedFd::from_raw_fd(descriptor as c_int) };
        let descriptors = [listener.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        let payload = [IoSlice::new(&[0])];
        sendmsg(&self.sender, &payload, &mut control, SendFlags::empty())?;
        Ok(())
    }

    /// Returns the tracer of the child that was started last, or `None` if it has no filter.
    pub fn receive_tracer(self) -> Option<Tracer> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let flags = RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC;
        let mut receive_listener = || {
            let mut control = RecvAncillaryBuffer::new(&mut space);
            let mut payload = [0];
            let buffers = &mut [IoSliceMut::new(&mut payload)];
            recvmsg(&self.receiver, buffers, &mut control, flags).ok()?;
            control.drain().find_map(|message| match message {
                RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
                _ => None,
            })
        };
        // Each child that failed with ETXTBSY has sent a descriptor too.
        let listener = std::iter::from_fn(&mut receive_listener).last()?;
        // SAFETY: takes no pointer. Kernels before 6.6 reject the flag, which only costs time.
        unsafe {
            let request = libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS;
            libc::ioctl(listener.as_raw_fd(), request, SYNC_WAKE_UP)
        };
        Some(Tracer {
            listener,
            opened_files: Some(BTreeSet::new()),
        })
    }
}

pub struct Tracer {
    listener: OwnedFd,
    /// `None` once a system call could not be decoded.
    opened_files: Option<BTreeSet<OpenedFile>>,
}

impl AsFd for Tracer {
    /// Readable while a system call waits for [`Tracer::handle_notification`].
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}

impl Tracer {
    /// Records one waiting system call, and resumes it.
    pub fn handle_notification(&mut self) {
        let listener = self.listener.as_raw_fd();
        // SAFETY: all zeroes is a valid `seccomp_notif`, and the kernel requires it.
        let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the pointer is to a live value of the type that the request names.
        if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } < 0 {
            // The caller was killed or interrupted. An interrupted call is repeated.
            return;
        }
        let decoded = decode_open(&call);
        let mut response = libc::seccomp_notif_resp {
            id: call.id,
            val: 0,
            error: 0,
            flags: libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        };
        // SAFETY: as above.
        if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) } < 0 {
            return;
        }
        match (decoded, &mut self.opened_files) {
            (Ok(file), Some(files)) => files.extend(file),
            _ => self.opened_files = None,
        }
    }

    /// Returns `None` if the trace is incomplete.
    pub fn into_opened_files(self) -> Option<BTreeSet<OpenedFile>> {
        self.opened_files
    }
}

/// Returns `None` for a call that cannot read the file's content.
fn decode_open(call: &seccomp_notif) -> io::Result<Option<OpenedFile>> {
    let [first, second, third, ..] = call.data.args;
    let (directory, path_address, flags) = match c_long::from(call.data.nr) {
        _ if call.data.arch != NATIVE_ARCH => return Err(io::ErrorKind::Unsupported.into()),
        SYS_OPEN => (libc::AT_FDCWD, first, second as c_int),
        libc::SYS_openat => (first as c_int, second, third as c_int),
        _ => (first as c_int, second, libc::O_RDONLY),
    };
    if flags & (libc::O_PATH | libc::O_TRUNC) != 0 || flags & libc::O_ACCMODE == libc::O_WRONLY {
        return Ok(None);
    }
    let read_proc_link = |name: &str| {
        let target = fs::read_link(format!("/proc/{}/{name}", call.pid))?;
        Utf8PathBuf::try_from(target).map_err(io::Error::other)
    };
    let path = read_path(call.pid, path_address as usize)?;
    let is_descriptor_relative = path.is_relative() && directory != libc::AT_FDCWD;
    Ok(Some(OpenedFile {
        path: match path.is_absolute() {
            true => path,
            false if is_descriptor_relative => {
                read_proc_link(&format!("fd/{directory}"))?.join(path)
            }
            false => read_proc_link("cwd")?.join(path),
        },
        executable: read_proc_link("exe")?,
        is_descriptor_relative,
    }))
}

/// Reads the NUL-terminated path at `address` in the process `pid`.
fn read_path(pid: u32, address: usize) -> io::Result<Utf8PathBuf> {
    let mut buffer = [0_u8; libc::PATH_MAX as usize];
    let create_range = |start: usize, length| libc::iovec {
        iov_base: start as *mut libc::c_void,
        iov_len: length,
    };
    // A transfer stops between two ranges, so an unmapped second page does not fail the first.
    let first_length = MIN_PAGE_SIZE - address % MIN_PAGE_SIZE;
    let remote = [
        create_range(address, first_length),
        create_range(address + first_length, buffer.len() - first_length),
    ];
    let local = create_range(buffer.as_mut_ptr().expose_provenance(), buffer.len());
    // SAFETY: `local` describes `buffer`; the kernel validates the remote ranges.
    if unsafe { libc::process_vm_readv(pid as c_int, &local, 1, remote.as_ptr(), 2, 0) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let path = std::ffi::CStr::from_bytes_until_nul(&buffer).map_err(io::Error::other)?;
    Ok(path.to_str().map_err(io::Error::other)?.into())
}

const fn load_field(offset: usize) -> sock_filter {
    let code = libc::BPF_LD | libc::BPF_W | libc::BPF_ABS;
    create_instruction(code, offset as u32, 0, 0)
}

const fn jump_if_equal(value: u32, if_true: u8, if_false: u8) -> sock_filter {
    let code = libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K;
    create_instruction(code, value, if_true, if_false)
}

const fn return_action(action: u32) -> sock_filter {
    create_instruction(libc::BPF_RET | libc::BPF_K, action, 0, 0)
}

const fn create_instruction(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    let code = code as u16;
    sock_filter { code, jt, jf, k }
}
