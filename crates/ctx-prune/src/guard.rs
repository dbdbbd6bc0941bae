//! Keeps stubs out of files. A model that rewrites a file from a stub would destroy its content.

use ctx_core::Ref;

use crate::action::{self, Action};
use crate::message::each_string;
use crate::{Call, Conversation, STUB_PREFIX};

impl Conversation {
    /// The ref of a stub of this conversation that `call` would newly put into a file.
    pub fn stub_written_by(&self, call: &Call) -> Option<Ref> {
        let files = Action::of(call, self.cwd()).files;
        if !files.iter().any(|(used, _)| used.is_change()) {
            return None;
        }
        let (mut anywhere, mut replaced) = (Vec::new(), Vec::new());
        each_string(&call.arguments, &mut |text| anywhere.extend(self.stubs_in(text)));
        action::each_replaced(&call.arguments, &mut |text| replaced.extend(self.stubs_in(text)));
        let count = |refs: &[Ref], wanted: Ref| refs.iter().filter(|&&r| r == wanted).count();
        // An edit names a stub once to take it out, and twice to leave it where it is.
        anywhere.iter().copied().find(|&r| count(&anywhere, r) > 2 * count(&replaced, r))
    }

    fn stubs_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Ref> + 'a {
        // A patch takes out the lines that start with a minus.
        let lines = text.lines().filter(|line| !line.starts_with("-[ctx"));
        let headers = lines.flat_map(|line| line.split(STUB_PREFIX).skip(1));
        let refs = headers.filter_map(|rest| rest.split_once(" ref=")?.1.get(..7)?.parse().ok());
        refs.filter(|&reference| self.find(reference).is_some())
    }
}
