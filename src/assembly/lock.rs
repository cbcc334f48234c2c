//! cdk's read lock on an assembly, which keeps another `cdk synth` from rewriting it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use nix::sys::signal::kill;
use nix::unistd::Pid;

use crate::error::{Error, Result};

/// Released when dropped. cdk ignores the lock of a process that has died.
#[derive(Debug)]
pub struct ReadLock(PathBuf);

impl ReadLock {
    pub fn acquire(directory: &Path) -> Result<Self> {
        static TAKEN: AtomicU32 = AtomicU32::new(1);
        let (pid, number) = (std::process::id(), TAKEN.fetch_add(1, Ordering::Relaxed));
        let lock = Self(directory.join(format!("read.{pid}.{number}.lock")));
        // Written first, so that a writer who starts now sees it.
        std::fs::write(&lock.0, pid.to_string()).map_err(|cause| {
            Error::new(format!("cannot lock {}: {cause}", directory.display()))
                .hint("cdk needs to write to the assembly's folder; copy it somewhere writable")
        })?;
        let writer = std::fs::read_to_string(directory.join("synth.lock")).unwrap_or_default();
        match writer.trim().parse() {
            Ok(writer @ 1..) if kill(Pid::from_raw(writer), None).is_ok() => Err(Error::new(
                format!("another cdk (pid {writer}) is synthesizing to {}", directory.display()),
            )
            .hint("wait for it, or use --output to synthesize into another folder")),
            _ => Ok(lock),
        }
    }
}

impl Drop for ReadLock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(directory: &Path) -> Vec<String> {
        let entries = std::fs::read_dir(directory).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    #[test]
    fn a_lock_names_our_pid_and_goes_when_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let lock = ReadLock::acquire(folder.path()).unwrap();
        assert!(files(folder.path())[0].starts_with(&format!("read.{}.", std::process::id())));
        drop(lock);
        assert!(files(folder.path()).is_empty());
    }

    #[test]
    fn only_a_live_writer_is_in_the_way() {
        let folder = tempfile::tempdir().unwrap();
        let writer = folder.path().join("synth.lock");
        std::fs::write(&writer, std::process::id().to_string()).unwrap();
        assert!(ReadLock::acquire(folder.path()).unwrap_err().message.contains("synthesizing"));
        assert_eq!(files(folder.path()), ["synth.lock"]);
        std::fs::write(&writer, i32::MAX.to_string()).unwrap();
        assert!(ReadLock::acquire(folder.path()).is_ok());
    }
}
