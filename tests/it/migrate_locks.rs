//! Whose locks `migrate` releases, and when.

use mock_server::{Effect, Fault, Lock, Profile, World};

use crate::migrate::{Pair, vacant};
use crate::sandbox::shop;

fn with_state() -> World {
    let mut world = shop([]);
    world.workspace("shop").add_state("l", 1, "x");
    world
}

fn theirs(reason: &str) -> Option<Lock> {
    Some(Lock {
        user: "someone".into(),
        reason: Some(reason.into()),
    })
}

#[test]
fn an_upload_that_is_slow_to_be_acknowledged_is_waited_for_and_never_forced() {
    let pair = Pair::on_hcp(with_state(), vacant());
    pair.target.inject(
        Fault::new(Effect::Status(503))
            .on("actions/unlock")
            .times(6),
    );
    pair.migrate("--state")
        .exits(0)
        .warns("Waiting for the server to acknowledge");
    assert!(!pair.target_writes().concat().contains("force-unlock"));
    pair.assert_equal();
}

#[test]
fn without_reasons_a_lock_whose_answer_was_lost_is_ours_and_any_other_is_not() {
    for effect in [Effect::StatusAfter(502), Effect::DropAfter] {
        let pair = Pair::new((Profile::otf(), with_state()), (Profile::otf(), vacant()));
        for server in [&pair.sandbox.server, &pair.target] {
            server.inject(Fault::new(effect.clone()).on("actions/lock").times(1));
        }
        pair.migrate("--state --lock-source").exits(0);
        assert!(pair.target.world().workspace("next/shop").lock.is_none());

        pair.migrate("--state --lock-source")
            .exits(0)
            .prints("Nothing to write");
        pair.migrate("--unlock-source")
            .exits(2)
            .prints("the server does not say why");
        assert!(pair.sandbox.server.world().workspace("shop").lock.is_some());

        pair.sandbox
            .server
            .world()
            .workspace("shop")
            .add_state("l", 2, "y");
        pair.target.world().workspace("next/shop").lock = theirs("a run");
        pair.migrate("--state")
            .fails("locked, and the server does not say why")
            .never("someone else");
        assert_eq!(
            pair.target.world().workspace("next/shop").lock,
            theirs("a run")
        );
    }
}

#[test]
fn unlock_source_releases_only_what_lock_source_took_and_moves_nothing() {
    let mut source = with_state();
    source.add_workspace("busy", []);
    let pair = Pair::on_hcp(source, vacant());
    pair.migrate("--state --lock-source").exits(0);
    pair.sandbox.server.world().workspace("busy").lock = theirs("a run");
    *pair.target.world() = vacant();

    pair.migrate("--unlock-source")
        .exits(2)
        .prints("unlock the source, shop")
        .prints("someone else (a run)");
    let mut world = pair.sandbox.server.world();
    assert_eq!(
        [
            world.workspace("shop").lock.clone(),
            world.workspace("busy").lock.clone()
        ],
        [None, theirs("a run")]
    );
    assert!(pair.target.world().workspaces.is_empty());
}
