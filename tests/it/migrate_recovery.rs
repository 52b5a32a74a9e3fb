//! However a migration is cut short, a rerun ends as an undisturbed one would.

use mock_server::{Effect, Fault, Profile, World};

use crate::migrate::{Pair, furnished, vacant};

const FLAGS: &str = "--state --secrets secrets.hcl";

/// With state large enough to be uploaded in two steps.
fn pair() -> Pair {
    let mut source: World = furnished();
    source.workspace("shop").states.clear();
    source
        .workspace("shop")
        .add_state("lineage", 3, &"x".repeat(1 << 20));
    Pair::new((Profile::older_tfe(), source), (Profile::hcp(), vacant()))
}

impl Pair {
    /// How many requests an undisturbed migration sends to the source and to the target.
    fn requests(&self) -> [usize; 2] {
        self.migrate(FLAGS).exits(0);
        [
            self.sandbox.server.take_log().len(),
            self.target.take_log().len(),
        ]
    }

    fn reset(&self) {
        *self.target.world() = vacant();
        self.target.take_log();
    }

    #[track_caller]
    fn assert_recovers(&self) {
        self.sandbox.server.clear_faults();
        self.target.clear_faults();
        self.migrate(FLAGS).exits(0);
        self.assert_equal();
        assert_eq!(self.target.world().projects.len(), 2);
    }

    fn is_locked(&self) -> bool {
        self.target
            .world()
            .workspaces
            .iter()
            .any(|workspace| workspace.lock.is_some())
    }
}

fn fail_each_request(effect: Effect, on_source: bool) {
    let pair = pair();
    for index in 0..pair.requests()[usize::from(!on_source)] {
        pair.reset();
        let server = if on_source {
            &pair.sandbox.server
        } else {
            &pair.target
        };
        server.inject(Fault::new(effect.clone()).after(index).times(1));
        let first = pair.migrate(FLAGS);
        assert!(!pair.is_locked(), "request {index}\n{first}");
        if first.status == Some(0) {
            pair.assert_equal();
        } else {
            pair.assert_recovers();
        }
    }
}

#[test]
fn any_request_to_the_target_may_be_refused() {
    fail_each_request(Effect::Status(422), false);
}

#[test]
fn any_request_to_the_target_may_break_before_it_takes_effect() {
    fail_each_request(Effect::Drop, false);
}

#[test]
fn any_request_to_the_target_may_fail_after_it_takes_effect() {
    fail_each_request(Effect::StatusAfter(502), false);
}

#[test]
fn any_request_to_the_source_may_be_refused() {
    fail_each_request(Effect::Status(422), true);
}

#[test]
fn the_process_may_be_killed_at_any_write() {
    let pair = pair();
    pair.migrate(FLAGS).exits(0);
    let mut random = fastrand::Rng::with_seed(2027);
    for index in 0..pair.target_writes().len() {
        pair.reset();
        pair.target.inject(
            Fault::new(if random.bool() {
                Effect::Stall
            } else {
                Effect::StallAfter
            })
            .on_writes()
            .after(index)
            .times(1),
        );
        let mut child = pair
            .sandbox
            .command(&pair.line(&format!("{FLAGS} --auto-approve")))
            .spawn()
            .unwrap();
        let mut writes = 0;
        crate::sandbox::eventually(|| {
            writes += pair.target_writes().len();
            writes > index
        });
        child.kill().unwrap();
        child.wait().unwrap();
        pair.assert_recovers();
    }
}

#[test]
fn a_lock_left_by_a_killed_run_is_released_even_without_state() {
    let pair = pair();
    pair.target
        .inject(Fault::new(Effect::StallAfter).on("actions/lock"));
    let mut child = pair
        .sandbox
        .command(&pair.line(&format!("{FLAGS} --auto-approve")))
        .spawn()
        .unwrap();
    crate::sandbox::eventually(|| pair.is_locked());
    child.kill().unwrap();
    child.wait().unwrap();
    pair.migrate("--no-state --secrets secrets.hcl")
        .exits(0)
        .prints("release the lock of an earlier run");
    assert!(!pair.is_locked());
}

#[cfg(unix)]
#[test]
fn ctrl_c_during_a_stalled_upload_releases_the_lock() {
    let pair = pair();
    pair.target.inject(Fault::new(Effect::Stall).on("PUT "));
    let child = pair
        .sandbox
        .command(&pair.line(&format!("{FLAGS} --auto-approve")))
        .spawn()
        .unwrap();
    crate::sandbox::eventually(|| {
        pair.target_writes()
            .iter()
            .any(|write| write.starts_with("PUT "))
    });
    crate::sandbox::signal(&child, nix::sys::signal::Signal::SIGINT);
    crate::sandbox::finish(child).fails("Interrupted");
    assert!(!pair.is_locked());
    pair.assert_recovers();
}

#[test]
fn a_lock_that_someone_takes_in_the_meantime_is_left_alone() {
    let pair = pair();
    let theirs = mock_server::Lock {
        user: "mover".into(),
        reason: Some("terraform apply".into()),
    };
    let lock = theirs.clone();
    pair.target.inject(
        Fault::new(Effect::meanwhile(move |world| {
            world.workspace("next/shop").lock = Some(lock.clone())
        }))
        .on("actions/lock"),
    );
    pair.migrate(FLAGS).fails("already locked");
    assert_eq!(
        pair.target.world().workspace("next/shop").lock,
        Some(theirs)
    );
}
