//! `ctx trial` through Pi.

use crate::rig::{Answer, CTX, NEWEST, Rig, Setup, json, program};
use crate::trials::Stage;

fn stage(rig: &Rig) -> Stage<'_> {
    std::fs::create_dir(rig.sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink(program(rig.host), rig.sandbox.path("bin/pi")).unwrap();
    let path = format!("{}:{}", rig.sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let ctx = move || {
        let mut command = rig.sandbox.command(CTX.as_ref());
        command.env("PATH", &path);
        command
    };
    Stage {
        sandbox: &rig.sandbox,
        provider: &rig.provider,
        ctx: Box::new(ctx),
        agent: "pi",
        arguments: &[],
        shell: Answer::bash,
        recall: |arguments| Answer::call("ctx_recall", arguments),
    }
}

#[tokio::test]
async fn three_models_are_told_apart() {
    stage(&Rig::new(NEWEST).await).assert_three_models_are_told_apart().await;
}

#[tokio::test]
async fn the_assumptions_are_checked_also_where_ctx_is_installed() {
    let model = json!({"id": "claude-opus-5-6", "reasoning": true});
    let rig = Rig::with(NEWEST, Setup { binds_reasoning: true, model, ..Setup::default() }).await;
    let stage = stage(&rig);
    assert!((stage.ctx)().args(["install", "pi"]).output().unwrap().status.success());
    assert_eq!(stage.assumptions(true).await, [true, true, true]);
}
