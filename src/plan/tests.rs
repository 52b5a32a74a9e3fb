use super::desired::{DesiredSet, DesiredVariable, DesiredWorkspace, Extent, Original};
use super::policy::{Obstacles, Prune};
use super::*;
use crate::diff::Comparison;
use crate::format::secrets::Holder;
use crate::model::{
    Host, Masking, Organization, Selection, SetName, Variable, VariableSet, Workspace,
};

fn plain(key: &str, text: &str) -> Variable {
    Variable {
        key: key.into(),
        id: format!("var-{key}").into(),
        text: Some(text.into()),
        ..Variable::default()
    }
}

fn secret(key: &str) -> Variable {
    Variable {
        text: None,
        sensitive: true,
        ..plain(key, "")
    }
}

fn given(variable: Variable) -> DesiredVariable {
    DesiredVariable::Given {
        variable,
        assignment: None,
    }
}

fn copy(variable: Variable) -> DesiredVariable {
    DesiredVariable::Copy {
        variable,
        holder: Holder::workspace("w"),
    }
}

fn organization(own: Vec<Variable>, sets: Vec<VariableSet>) -> Organization {
    let workspace = Workspace {
        name: "w".into(),
        variables: own.into(),
        ..Workspace::default()
    };
    Organization {
        workspaces: [("w".into(), workspace)].into(),
        sets,
        ..Organization::empty(Host::hcp(), "acme", Selection::named("*"))
    }
}

fn wanting<'a>(wanted: DesiredVariable) -> Desired<'a> {
    let variables = [(plain("k", "").subject(), wanted)].into();
    Desired {
        workspaces: vec![DesiredWorkspace {
            name: "w".into(),
            variables,
            ..DesiredWorkspace::default()
        }],
        ..Desired::default()
    }
}

/// The steps, then the outstanding and the errors, each in a word or two.
fn outline(organization: Organization, desired: Desired, adjust: fn(&mut Policy)) -> Vec<String> {
    let masking = Masking::default();
    let mut policy = Policy::cautious(Comparison::new(None, &masking));
    adjust(&mut policy);
    let draft = plan(&Current::of(organization), desired, &policy);
    let steps = draft.plan.steps.into_iter().map(|step| step.summary);
    let outstanding = draft
        .outstanding
        .into_iter()
        .map(|_| "outstanding".to_owned());
    let errors = draft
        .plan
        .notes
        .into_iter()
        .filter(|note| note.is_error())
        .map(|_| "refused".to_owned());
    steps.chain(outstanding).chain(errors).collect()
}

fn for_one(
    stored: Option<Variable>,
    wanted: DesiredVariable,
    adjust: fn(&mut Policy),
) -> Vec<String> {
    outline(
        organization(Vec::from_iter(stored), Vec::new()),
        wanting(wanted),
        adjust,
    )
}

const NOTHING: [&str; 0] = [];

#[test]
fn only_a_difference_is_a_step() {
    assert_eq!(
        for_one(None, given(plain("k", "1")), |_| ()),
        ["create var.k"]
    );
    assert_eq!(
        for_one(Some(plain("k", "0")), given(plain("k", "1")), |_| ()),
        ["update var.k"]
    );
    assert_eq!(
        for_one(Some(plain("k", "1")), given(plain("k", "1")), |_| ()),
        NOTHING
    );
    assert_eq!(for_one(None, DesiredVariable::Absent, |_| ()), NOTHING);
}

#[test]
fn a_secret_is_overwritten_only_by_policy_and_never_by_a_blank() {
    let new = |text| Variable {
        sensitive: true,
        ..plain("k", text)
    };
    for wanted in [given, copy] {
        assert_eq!(
            for_one(Some(secret("k")), wanted(new("x")), |_| ()),
            NOTHING
        );
        assert_eq!(
            for_one(Some(secret("k")), wanted(new("x")), |policy| policy
                .overwrites =
                super::policy::Overwrites::All),
            ["update var.k"]
        );
    }
    assert_eq!(
        for_one(Some(secret("k")), given(new("")), |policy| policy
            .overwrites =
            super::policy::Overwrites::All),
        ["refused"]
    );
}

#[test]
fn a_withheld_value_is_never_made_up() {
    let lenient = |policy: &mut Policy| policy.obstacles = Obstacles::LeaveOutstanding;
    assert_eq!(for_one(None, copy(secret("k")), lenient), ["outstanding"]);
    assert_eq!(
        for_one(Some(plain("k", "x")), copy(secret("k")), lenient),
        ["outstanding"]
    );
    assert_eq!(
        for_one(Some(secret("k")), copy(secret("k")), lenient),
        NOTHING
    );
}

#[test]
fn pruning_takes_a_policy_and_spares_secrets_but_deleting_does_not() {
    assert_eq!(
        for_one(Some(plain("k", "x")), DesiredVariable::Unlisted, |_| ()),
        NOTHING
    );
    assert_eq!(
        for_one(Some(plain("k", "x")), DesiredVariable::Unlisted, |policy| {
            policy.prune = Prune::Readable
        }),
        ["delete var.k"]
    );
    assert_eq!(
        for_one(Some(secret("k")), DesiredVariable::Unlisted, |policy| {
            policy.prune = Prune::Readable
        }),
        NOTHING
    );
    assert_eq!(
        for_one(Some(secret("k")), DesiredVariable::Absent, |_| ()),
        ["delete var.k"]
    );

    let look_alike = || Some(plain("k", "postgres://user:pass@db"));
    assert_eq!(
        for_one(look_alike(), DesiredVariable::Unlisted, |policy| policy
            .prune =
            Prune::Readable),
        ["delete var.k"]
    );
    assert_eq!(
        for_one(look_alike(), DesiredVariable::Unlisted, |policy| policy
            .prune =
            Prune::Restorable),
        NOTHING
    );
}

fn set(name: &str, workspaces: &[&str], variables: Vec<Variable>) -> VariableSet {
    let workspaces = workspaces.iter().map(|name| name.to_string()).collect();
    VariableSet {
        name: SetName {
            name: name.into(),
            project: None,
        },
        workspaces,
        variables: variables.into(),
        ..VariableSet::default()
    }
}

#[test]
fn a_right_value_is_never_made_wrong() {
    let source = organization(
        Vec::new(),
        vec![set("b", &["w"], vec![plain("k", "right")])],
    );
    let mut desired = wanting(DesiredVariable::Unlisted);
    let effective = source.effective(&source.workspaces["w"]);
    desired.workspaces[0].original = Some(Original {
        effective,
        must_match: Extent::Nothing,
        has_sets: true,
    });
    let drifted = organization(
        vec![plain("k", "right")],
        vec![set("b", &["w"], vec![plain("k", "wrong")])],
    );
    assert_eq!(
        outline(drifted, desired, |policy| policy.prune = Prune::Readable),
        ["delete var.k", "refused"]
    );
}

#[test]
fn an_attachment_is_the_same_work_however_much_of_it_is_left() {
    let masking = Masking::default();
    let step = |attached: &[&str]| {
        let wanted = set("s", &["a", "b", "w"], Vec::new());
        let sets = vec![DesiredSet::defined_as(wanted)];
        let current = Current::of(organization(
            Vec::new(),
            vec![set("s", attached, Vec::new())],
        ));
        let policy = Policy::cautious(Comparison::new(None, &masking));
        plan(
            &current,
            Desired {
                sets,
                ..Desired::default()
            },
            &policy,
        )
        .plan
        .steps
        .remove(0)
    };
    let (whole, rest) = (step(&[]), step(&["a", "b"]));
    assert!(whole.summary != rest.summary && whole.key() == rest.key() && rest.repeats(&whole));
}
