//! Secrets that only a command gives away, or that are in an attached file.

use crate::rig::*;

on_each_host! {
    async fn a_value_without_its_name_and_one_in_a_file_are_masked(host) {
        let rig = Rig::with(host, Setup { api: Api::Anthropic, ..Setup::default() }).await;
        rig.write("work/.env", "DB_PASSWORD=sunflower\n");
        rig.write("work/attached.txt", format!("API_KEY={}\n", secret(0)));
        let mut pi = rig.start(&["-e", &other("attacher")]);
        let requests = rig.turn(&mut pi, [Answer::bash("grep PASSWORD .env | cut -d= -f2")]).await;
        let last = requests.last().unwrap();
        assert!(last.results()[0].starts_with("CTX_SECRET_"), "{:?}", last.results());
        assert!(last.body.contains("API_KEY=CTX_SECRET_") && !last.body.contains("base64"));
    }
}
