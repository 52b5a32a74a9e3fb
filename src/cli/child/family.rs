//! The processes that a child has started, and stopping each in the way that suits it.
//!
//! One signal to the whole group cannot do it: bash carries on after SIGINT, and a provider dies of SIGTERM.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

use nix::sys::signal::{Signal, kill};
use nix::unistd::getsid;
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};
use tokio::process::{Child, Command};

/// Marks the child's descendants, so that one is still found after its parent has ended.
const MARK: &str = "TFVARSYNC_RUN";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Terraform, or something that it has started.
    Engine,
    /// It would pass SIGTERM on to Terraform, but takes SIGINT for a Ctrl-C that Terraform has had already.
    Driver,
    /// It ends when Terraform does, and a signal to it would do harm.
    Follower,
    /// Anything else that has children, or that we started.
    Script,
    /// It may be reading Terraform's output, as `tee` does.
    Leaf,
}

pub(super) struct Family {
    child: Pid,
    mark: OsString,
    members: BTreeMap<Pid, Role>,
    interrupted: BTreeSet<Pid>,
    /// `None` until the family has been told to terminate.
    spared: Option<Vec<Pid>>,
    /// Terraform dies, with its lock held, if nobody is left to read its output.
    pipes: Vec<File>,
}

impl Family {
    pub fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        let token = fastrand::u64(..).to_string();
        let child = command.env(MARK, &token).spawn()?;
        let pid = Pid::from_u32(child.id().ok_or(io::ErrorKind::NotFound)?);
        let family = Self {
            child: pid,
            mark: format!("{MARK}={token}").into(),
            members: [(pid, Role::Script)].into(),
            interrupted: BTreeSet::new(),
            spared: None,
            pipes: Vec::new(),
        };
        Ok((child, family))
    }

    /// The terminal has interrupted them all.
    pub fn note_interrupt(&mut self) {
        self.look();
        self.interrupted.extend(self.members.keys());
    }

    /// As the first Ctrl-C would.
    pub fn interrupt(&mut self) {
        if self.interrupted.is_empty() && self.spared.is_none() {
            self.look();
            self.send_interrupt(&[Role::Script, Role::Driver, Role::Engine, Role::Leaf]);
        }
    }

    /// Ends the scripts, and then interrupts Terraform. What a script's trap starts later is left alone.
    pub fn terminate(&mut self) {
        if self.spared.is_some() {
            return;
        }
        self.look();
        self.pipes = self
            .with_role(Role::Engine)
            .into_iter()
            .flat_map(output_pipes)
            .collect();
        let leaves = self.with_role(Role::Leaf);
        for script in self.with_role(Role::Script) {
            send(script, Signal::SIGTERM);
        }
        // A script may have started another step in the meantime.
        self.look();
        self.send_interrupt(&[Role::Driver, Role::Engine]);
        self.spared = Some(leaves);
    }

    /// Call it now and then after a request to stop.
    pub fn attend(&mut self) {
        // Judged by the previous look, so that a reader has had time for Terraform's last words.
        let had_engine = self.has(Role::Engine);
        self.look();
        if !had_engine && !self.has(Role::Engine) {
            let spared = self.spared.iter_mut().flat_map(std::mem::take);
            for leaf in spared.filter(|leaf| self.members.contains_key(leaf)) {
                send(leaf, Signal::SIGTERM);
            }
        }
        if !self.has(Role::Leaf) && !self.has(Role::Script) {
            for mut pipe in &self.pipes {
                let _until_it_would_block = io::copy(&mut pipe, &mut io::sink());
            }
        }
    }

    /// Whether no Terraform is running, and no script is still in its trap.
    pub fn has_stopped(&mut self) -> bool {
        if !self.has(Role::Engine) {
            self.look();
        }
        !self.has(Role::Engine)
            && self
                .spared
                .as_ref()
                .is_none_or(|spared| spared.is_empty() && !self.has(Role::Script))
    }

    fn has(&self, role: Role) -> bool {
        self.members.values().any(|known| *known == role)
    }

    fn with_role(&self, role: Role) -> Vec<Pid> {
        self.members
            .iter()
            .filter(|(_, known)| **known == role)
            .map(|(pid, _)| *pid)
            .collect()
    }

    fn send_interrupt(&mut self, roles: &[Role]) {
        for pid in roles
            .iter()
            .flat_map(|role| self.with_role(*role))
            .collect::<Vec<_>>()
        {
            if self.interrupted.insert(pid) {
                send(pid, Signal::SIGINT);
            }
        }
    }

    fn look(&mut self) {
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_cmd(UpdateKind::Always)
            .with_environ(UpdateKind::Always);
        let Ok(mut system) = System::new() else {
            return self
                .members
                .retain(|pid, _| kill(as_nix(*pid), None).is_ok());
        };
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);

        let is_known = |process: &Process| {
            process.pid() == self.child
                || self.members.contains_key(&process.pid())
                || process.environ().contains(&self.mark)
        };
        let mut members = BTreeMap::new();
        for (&pid, process) in system.processes() {
            let lineage =
                std::iter::successors(Some(process), |process| system.process(process.parent()?));
            let ours: Vec<_> = lineage
                .take_while(|ancestor| ancestor.pid().as_u32() != std::process::id())
                .collect();
            let Some(eldest) = ours.iter().rposition(|ancestor| is_known(ancestor)) else {
                continue;
            };
            // A daemon, such as gpg-agent, has left our session.
            if process.status() == ProcessStatus::Zombie
                || getsid(Some(as_nix(pid))) != getsid(None)
            {
                continue;
            }
            let has_children = || {
                system
                    .processes()
                    .values()
                    .any(|other| other.parent() == Some(pid))
            };
            let role = match program_name(process).as_str() {
                _ if ours[..=eldest].iter().any(|ancestor| is_engine(ancestor)) => Role::Engine,
                "terragrunt" | "make" | "gmake" => Role::Driver,
                "timeout" if has_children() => Role::Follower,
                name if name.starts_with("terraform-provider") => Role::Follower,
                _ if pid == self.child || has_children() => Role::Script,
                _ => Role::Leaf,
            };
            members.insert(pid, role);
        }
        self.members = members;
    }
}

fn program_name(process: &Process) -> String {
    let program = process
        .cmd()
        .first()
        .and_then(|path| Path::new(path).file_name());
    program
        .unwrap_or(process.name())
        .to_string_lossy()
        .into_owned()
}

/// Either binary, with or without a version in its name, or a wrapper script that stands in for one.
fn is_engine(process: &Process) -> bool {
    let name = program_name(process);
    let script = process
        .cmd()
        .get(1)
        .filter(|_| name.ends_with("sh"))
        .map(Path::new);
    let is_called =
        |stem: &str| name.starts_with(stem) || script.is_some_and(|script| script.ends_with(stem));
    (is_called("terraform") || is_called("tofu")) && !name.starts_with("terraform-provider")
}

/// A reading end of each pipe that the process writes to, unless we write there too. Only Linux has these paths.
fn output_pipes(pid: Pid) -> Vec<File> {
    let own = ["/proc/self/fd/1", "/proc/self/fd/2"].map(|path| std::fs::read_link(path).ok());
    let is_inner_pipe = |path: &String| {
        std::fs::metadata(path).is_ok_and(|found| found.file_type().is_fifo())
            && !own.contains(&std::fs::read_link(path).ok())
    };
    let open = |path| {
        File::options()
            .read(true)
            .custom_flags(nix::libc::O_NONBLOCK)
            .open(path)
            .ok()
    };
    [1, 2]
        .map(|descriptor| format!("/proc/{pid}/fd/{descriptor}"))
        .into_iter()
        .filter(is_inner_pipe)
        .filter_map(open)
        .collect()
}

fn as_nix(pid: Pid) -> nix::unistd::Pid {
    nix::unistd::Pid::from_raw(pid.as_u32().cast_signed())
}

fn send(pid: Pid, signal: Signal) {
    let _already_gone = kill(as_nix(pid), signal);
}
