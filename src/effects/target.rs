//! What an act is aimed at: a database on another machine, a cluster or an account.

use std::fmt;

use super::marks;

/// A target is the database, cluster or account that an act would change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub kind: TargetKind,
    /// `None` if it cannot be worked out. It never holds a login.
    pub name: Option<String>,
    /// Another name of the same thing, such as the server of a Kubernetes context.
    pub alias: Option<String>,
}

/// A target's kind says what its name is the name of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TargetKind {
    Database,
    Kubernetes,
    Terraform,
    Pulumi,
    Aws,
    Gcloud,
    Azure,
    Docker,
}

impl TargetKind {
    /// The word before the colon in an entry of `deploy.notProduction`.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Database => "database",
            Self::Kubernetes => "kubernetes",
            Self::Terraform => "terraform",
            Self::Pulumi => "pulumi",
            Self::Aws => "aws",
            Self::Gcloud => "gcloud",
            Self::Azure => "azure",
            Self::Docker => "docker",
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Database => "database",
            Self::Kubernetes => "Kubernetes context",
            Self::Terraform => "Terraform workspace",
            Self::Pulumi => "Pulumi stack",
            Self::Aws => "AWS profile",
            Self::Gcloud => "Google Cloud project",
            Self::Azure => "Azure subscription",
            Self::Docker => "Docker engine",
        }
    }
}

impl Target {
    /// The target of this name. One that is empty, or known only in part, names nothing.
    pub(super) fn named(kind: TargetKind, name: &str) -> Self {
        Self { kind, name: whole_name(name), alias: None }
    }

    /// A target that cannot be worked out.
    pub(super) fn unknown(kind: TargetKind) -> Self {
        Self { kind, name: None, alias: None }
    }

    /// The same target, with a second name.
    pub(super) fn also_called(self, alias: &str) -> Self {
        Self { alias: self.name.as_ref().and(whole_name(alias)), ..self }
    }

    /// Every name that it goes by.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name.iter().chain(&self.alias).map(String::as_str)
    }
}

fn whole_name(name: &str) -> Option<String> {
    (!name.is_empty() && marks::is_known(name)).then(|| marks::shown(name).into_owned())
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = self.kind.noun();
        match (&self.name, &self.alias) {
            (None, _) => write!(f, "an unknown {noun}"),
            (Some(name), Some(alias)) if !name.contains(alias) => {
                write!(f, "the {noun} {name} ({alias})")
            }
            (Some(name), _) => write!(f, "the {noun} {name}"),
        }
    }
}
