//! JUnit XML: a test case for each workspace, and for each set or rule with a finding.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::seal;
use super::wording::{by_target, details};
use crate::audit::{Finding, Level, Report};
use crate::model::Target;
use crate::text::printable;

pub(super) fn render(report: &Report, strict: bool) -> String {
    let mut findings: BTreeMap<Target, &[Finding]> = report
        .workspaces
        .iter()
        .map(|name| (Target::Workspace(name.clone()), &[][..]))
        .collect();
    findings.extend(by_target(report).map(|findings| (findings[0].target.clone(), findings)));
    let case = |target: &Target, status| {
        let mut case = TestCase::new(&*printable(&target.to_string()), status);
        case.set_classname("tfvarsync.audit");
        case
    };

    let mut suite = TestSuite::new(&*printable(&report.source));
    for (target, findings) in findings {
        let describe = |finding: &Finding| {
            [
                vec![printable(&format!("{} [{}]", finding.summary, finding.code)).into_owned()],
                details(finding),
            ]
            .concat()
            .join("\n")
        };
        let description = findings
            .iter()
            .map(describe)
            .collect::<Vec<_>>()
            .join("\n\n");
        let mut status = TestCaseStatus::success();
        let is_uncovered = matches!(&target, Target::Workspace(name) if report.not_compared.binary_search(name).is_ok());
        if is_uncovered {
            status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status
                .set_type(crate::Code::NotCompared.name())
                .set_message("The baseline does not cover the workspace")
                .set_description(&*description);
        } else if let Some(first) = findings
            .iter()
            .find(|finding| strict || finding.level != Level::Hint)
        {
            status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status
                .set_type(first.code.name())
                .set_message(&*printable(&first.summary))
                .set_description(&*description);
        }
        let mut case = case(&target, status);
        if !findings.is_empty() && matches!(case.status, TestCaseStatus::Success { .. }) {
            case.set_system_out(description);
        }
        suite.add_test_case(case);
    }
    for note in &report.notes {
        let mut skipped = TestCase::new(&*printable(&note.summary), TestCaseStatus::skipped());
        skipped.set_classname("tfvarsync.audit");
        suite.add_test_case(skipped);
    }
    for (name, problems) in &report.unreadable {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status
            .set_type("unreadable")
            .set_message(&*printable(&problems[0].summary));
        suite.add_test_case(case(&Target::Workspace(name.clone()), status));
    }
    let xml = quick_junit::Report::new("tfvarsync audit")
        .add_test_suite(suite)
        .to_string()
        .expect("XML is written to memory");
    // Nothing may come before the declaration, which is the first line.
    xml.replacen('\n', &format!("\n<!-- {} -->\n", seal::BLANK), 1) + "\n"
}
