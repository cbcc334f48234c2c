//! Running a command under a time limit, on a terminal or not, and judging how it ended.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use console::strip_ansi_codes;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::termios::tcgetsid;
use nix::unistd::Pid;
use rexpect::process::{PtyProcess, WaitStatus};
use serde_json::Value;
use tempfile::NamedTempFile;

/// Generous, since it only has to end a hang, even on a busy machine.
const TIME_LIMIT: Duration = Duration::from_secs(240);

/// Polls until `check` gives a value; `None` if the time limit passes first.
pub fn wait_until<T>(mut check: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    while started.elapsed() < TIME_LIMIT {
        if let Some(value) = check() {
            return Some(value);
        }
        thread::sleep(Duration::from_millis(25));
    }
    None
}

enum Process {
    Plain(Child),
    OnTerminal { pty: PtyProcess, transcriber: JoinHandle<()> },
}

/// A command that has started. Dropping it kills its process group.
pub struct Running {
    description: String,
    process: Process,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    /// How much of the text `wait_for` has gone past.
    seen: usize,
    code: Option<i32>,
}

impl Running {
    /// Starts `command` with no input and no terminal.
    pub fn start(mut command: Command) -> Self {
        Self::capture(&describe(&command), |stdout, stderr| {
            command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
            Process::Plain(command.process_group(0).spawn().unwrap())
        })
    }

    /// Starts `command` on a terminal with echo off. All that it shows counts as `stdout`.
    pub fn start_on_terminal(mut command: Command) -> Self {
        Self::capture(&describe(&command), |mut stdout, _| {
            command.env("TERM", "xterm");
            let pty = PtyProcess::new(command).unwrap();
            let mut screen = pty.get_file_handle().unwrap();
            // A closed terminal reads as an error.
            let transcriber = thread::spawn(move || drop(io::copy(&mut screen, &mut stdout)));
            Process::OnTerminal { pty, transcriber }
        })
    }

    fn capture(description: &str, start: impl FnOnce(File, File) -> Process) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        Self {
            description: description.to_owned(),
            process: start(stdout.reopen().unwrap(), stderr.reopen().unwrap()),
            stdout,
            stderr,
            seen: 0,
            code: None,
        }
    }

    /// Waits for text in the output, after that last waited for.
    #[track_caller]
    pub fn wait_for(mut self, needle: &str) -> Self {
        let found = wait_until(|| {
            let ended = self.has_ended();
            let text = self.so_far().text();
            let at = text.get(self.seen..).and_then(|rest| rest.find(needle));
            (ended || at.is_some()).then_some(at)
        });
        let Some(at) = found.flatten() else {
            self.so_far().fail(&format!("never said {needle:?}"));
        };
        self.seen += at + needle.len();
        self
    }

    /// Types on the terminal: `"\x03"` is Ctrl-C, and `"\x04"` the end of input.
    pub fn send(self, keys: &str) -> Self {
        self.terminal().write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn send_line(self, line: &str) -> Self {
        self.send(&format!("{line}\r"))
    }

    /// The terminal's own end, from which its settings can be read.
    pub fn terminal(&self) -> File {
        match &self.process {
            Process::OnTerminal { pty, .. } => pty.get_file_handle().unwrap(),
            Process::Plain(_) => panic!("{} has no terminal", self.description),
        }
    }

    /// Signals the process alone, not its children.
    pub fn signal(self, signal: Signal) -> Self {
        kill(self.pid().expect("it is running"), signal).unwrap();
        self
    }

    /// Also the id of its process group. On a terminal, it is known only while the command runs.
    pub fn pid(&self) -> Option<Pid> {
        match &self.process {
            Process::Plain(child) => Some(Pid::from_raw(child.id().cast_signed())),
            // rexpect keeps the pid to itself, but the command leads the terminal's session.
            Process::OnTerminal { .. } => tcgetsid(self.terminal()).ok(),
        }
    }

    #[track_caller]
    pub fn finish(mut self) -> Run {
        if wait_until(|| self.has_ended().then_some(())).is_none() {
            self.so_far().fail("did not end in time");
        }
        self.so_far()
    }

    fn has_ended(&mut self) -> bool {
        let (code, output_complete) = match &mut self.process {
            Process::Plain(child) => {
                let status = child.try_wait().unwrap();
                let code = status.and_then(|s| s.code().or(s.signal().map(|n| 128 + n)));
                (code, true)
            }
            Process::OnTerminal { pty, transcriber } => {
                let code = match pty.status() {
                    Some(WaitStatus::Exited(_, code)) => Some(code),
                    Some(WaitStatus::Signaled(_, signal, _)) => Some(128 + signal as i32),
                    _ => None,
                };
                (code, transcriber.is_finished())
            }
        };
        self.code = self.code.or(code);
        self.code.is_some() && output_complete
    }

    fn so_far(&self) -> Run {
        let read = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        Run {
            description: self.description.clone(),
            code: self.code.unwrap_or(-1),
            stdout: read(self.stdout.path()),
            stderr: read(self.stderr.path()),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let (None, Some(pid)) = (self.code, self.pid()) {
            let _ = killpg(pid, Signal::SIGKILL);
        }
    }
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
    format!("`{}`", words.join(" "))
}

/// A command that has ended. Every assertion prints all of its output on failure.
#[derive(Debug)]
pub struct Run {
    description: String,
    /// The exit code, or 128 plus the signal that ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Both streams, without terminal escapes.
    pub fn text(&self) -> String {
        strip_ansi_codes(&format!("{}{}", self.stdout, self.stderr)).replace("\r\n", "\n")
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        if self.code != code {
            self.fail(&format!("should have exited {code}"));
        }
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// Asserts that either stream has this text.
    #[track_caller]
    pub fn says(self, needle: &str) -> Self {
        if !self.text().contains(needle) {
            self.fail(&format!("should have said {needle:?}"));
        }
        self
    }

    /// Asserts that neither stream has this text, with its escapes or without.
    #[track_caller]
    pub fn never_says(self, needle: &str) -> Self {
        let outputs = [&self.text(), &self.stdout, &self.stderr];
        if outputs.iter().any(|output| output.contains(needle)) {
            self.fail(&format!("should not have said {needle:?}"));
        }
        self
    }

    /// Standard output, which must be JSON and nothing else.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => self.fail(&format!("should have printed JSON: {error}")),
        }
    }

    #[track_caller]
    pub fn fail(&self, complaint: &str) -> ! {
        let (command, code) = (&self.description, self.code);
        let (stdout, stderr) = (&self.stdout, &self.stderr);
        panic!("{command} {complaint}\n--- exit {code}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
