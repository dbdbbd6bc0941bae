//! The egress policy. Each test changes one thing in an allowed request, to cause one denial.

use ctx_core::{Classification, Digest, Label, Trust};
use ctx_egress::{
    Allowed, Denial, Destination, EgressRequest, ModelChain, Network, Policy, Retention,
};

struct Case {
    policy: Policy,
    classification: Classification,
    purpose: &'static str,
    stated_by: Trust,
    destination: Destination,
    chain: ModelChain,
    approved: bool,
}

fn decide(change: impl FnOnce(&mut Case)) -> Result<Allowed, Denial> {
    let (models, purposes) = (vec!["good/*-5*".into()], vec!["review".into()]);
    let mut case = Case {
        policy: Policy { models, purposes, ..Policy::default() },
        classification: Classification::Internal,
        purpose: "Review",
        stated_by: Trust::Authority,
        destination: Destination { model: "good/m-5.1".into(), ..Destination::default() },
        chain: ModelChain::direct("good/m-5.1"),
        approved: false,
    };
    change(&mut case);
    let Case { purpose, stated_by, approved, classification, .. } = case;
    let content = &[(Label { classification, ..Label::default() }, Digest::of_bytes("", b""))];
    let (destination, chain) = (&case.destination, &case.chain);
    case.policy.authorize(&EgressRequest {
        content,
        purpose,
        stated_by,
        destination,
        chain,
        approved,
    })
}

#[test]
fn the_evidence_covers_the_policy_and_the_request() {
    let evidence = |change: fn(&mut Case)| decide(change).unwrap().evidence();
    assert_eq!(evidence(|_| {}), evidence(|_| {}));
    assert_ne!(evidence(|_| {}), evidence(|case| case.approved = true));
    assert_ne!(evidence(|_| {}), evidence(|case| case.policy.clearance = Classification::Internal));
}

#[test]
fn each_denial() {
    let denial = |change: fn(&mut Case)| decide(change).unwrap_err();
    assert_eq!(denial(|c| c.policy.network = Network::Offline), Denial::Network(Network::Offline));
    assert_eq!(denial(|c| c.purpose = "training"), Denial::Purpose("training".into()));
    assert_eq!(
        denial(|c| c.stated_by = Trust::GeneratedContent),
        Denial::Authority(Trust::GeneratedContent)
    );
    assert_eq!(
        denial(|c| c.policy.retention = Retention::Limited),
        Denial::Retention(Retention::Unknown)
    );
    assert_eq!(
        denial(|c| c.classification = Classification::Restricted),
        Denial::Approval(Classification::Restricted)
    );
    assert!(matches!(
        denial(|c| c.policy.clearance = Classification::Public),
        Denial::Classification { .. }
    ));
    assert!(matches!(
        denial(|c| c.chain.requested = "good/m-4".into()),
        Denial::Model { role: "requested", .. }
    ));
    assert!(matches!(
        denial(|c| c.chain.answering = Some("bad/m-5".into())),
        Denial::Model { role: "answering", .. }
    ));
    assert!(matches!(denial(|c| c.chain.routed = "good/other-5".into()), Denial::Policy(_)));
    assert!(matches!(denial(|c| c.policy.models.clear()), Denial::Model { .. }));
}

#[test]
fn no_setting_or_approval_lets_secret_content_or_anything_under_no_egress_leave() {
    let local =
        |case: &mut Case, network| (case.destination.local, case.policy.network) = (true, network);
    assert!(decide(|case| local(case, Network::Offline)).is_ok());
    assert!(decide(|case| local(case, Network::NoEgress)).is_err());
    let secret = |case: &mut Case| {
        (case.classification, case.policy.clearance) =
            (Classification::Secret, Classification::Secret);
        case.approved = true;
    };
    assert!(matches!(decide(secret), Err(Denial::Classification { .. })));
}
