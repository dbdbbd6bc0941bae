//! Whether an import that leads to no source file looks like one of the project's own.

use std::collections::BTreeSet;
use std::path::Path;

const ASSETS: &str = "avif css gif gql graphql html ico jpeg jpg json less md mdx mp3 mp4 node png sass scss \
    styl svg ttf txt wasm webp woff woff2 yaml yml";
/// The modules that `@sveltejs/kit` provides.
const SVELTE_KIT: [&str; 3] = ["$app", "$env", "$service-worker"];

/// The names that tell a project's own imports from other people's packages.
#[derive(Default)]
pub(super) struct Names {
    /// The packages that the project's manifests depend on.
    dependencies: BTreeSet<String>,
    /// The root's name, and the folders in the slices' names.
    pub(super) folders: BTreeSet<String>,
}

impl Names {
    pub(super) fn add_manifest(&mut self, project: &Path, name: &str) {
        let json: serde_json::Value = super::file::read(project, name)
            .ok()
            .and_then(|text| text.parse().ok())
            .unwrap_or_default();
        let lists =
            json.as_object().into_iter().flatten().filter(|(key, _)| key.ends_with("ependencies"));
        for list in lists.filter_map(|(_, list)| list.as_object()) {
            self.dependencies.extend(list.keys().cloned());
        }
    }

    pub(super) fn is_dependency(&self, specifier: &str) -> bool {
        let package = split(specifier).0;
        self.dependencies.contains(package)
            || (SVELTE_KIT.contains(&package) && self.dependencies.contains("@sveltejs/kit"))
    }

    /// Whether `specifier` could be an alias at all: it names one of the project's folders, or the
    /// project lists its packages. The caller has ruled out that it is one of those.
    pub(super) fn may_be_alias(&self, specifier: &str) -> bool {
        !self.dependencies.is_empty()
            || specifier.split('/').any(|part| self.folders.contains(part))
    }

    /// Whether `specifier` starts as the usual aliases do, or names one of the project's folders.
    pub(super) fn is_alias(&self, specifier: &str) -> bool {
        let (first, rest) = specifier.split_once('/').unwrap_or((specifier, ""));
        let names_a_folder = (!rest.is_empty() || first.starts_with(['@', '$', '~']))
            && self.folders.contains(first.trim_start_matches(['@', '$', '~']));
        // A listed package has been ruled out already, so a project's list shows that this is none.
        let is_unlisted = !self.dependencies.is_empty()
            && specifier.split('/').any(|part| self.folders.contains(part));
        is_unlisted
            || matches!(first, "" | "@" | "@@" | "~" | "~~" | "$lib")
            || first.starts_with('#')
            || names_a_folder
    }
}

pub(super) fn is_asset(specifier: &str) -> bool {
    let (path, query) = specifier.split_once('?').unwrap_or((specifier, ""));
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    path.contains(':')
        || ["raw", "url"].contains(&query)
        || ASSETS.split(' ').any(|asset| asset.eq_ignore_ascii_case(extension))
}

/// The name of the package, and the path in it.
pub(super) fn split(specifier: &str) -> (&str, &str) {
    let end = specifier.match_indices('/').nth(specifier.starts_with('@').into());
    specifier.split_at(end.map_or(specifier.len(), |(at, _)| at))
}
