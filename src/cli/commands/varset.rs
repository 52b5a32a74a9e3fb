use clap::builder::NonEmptyStringValueParser;

use crate::cli::editing::Editing;
use crate::cli::flags::parsed;
use crate::cli::{Status, Terminal};
use crate::job::{Destination, Edit, ManageSet, Places, SetAttributes, SetOperation};
use crate::{Address, Code, Diagnostic, Result, Session};

/// List, create, change, attach, detach and delete variable sets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfvarsync varset list -o acme

To change a set's variables, pass --varset to set, unset, rename or push.")]
pub struct Varset {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show every set, with its owner, priority, reach and number of variables
    #[command(after_help = "Examples:\n  tfvarsync varset list --json")]
    List {
        /// Print one JSON document
        #[arg(long)]
        json: bool,
    },
    /// Create an empty set
    #[command(
        after_help = "Examples:\n  tfvarsync varset create common --description 'Shared by web'"
    )]
    Create {
        #[command(flatten)]
        set: Chosen,
        /// The project that owns it, which cannot change [default: the organization]
        #[arg(long, value_name = "NAME", conflicts_with = "global")]
        project: Option<String>,
        #[command(flatten)]
        attributes: Attributes,
    },
    /// Change a set's description, reach or priority
    #[command(after_help = "Examples:\n  tfvarsync varset update common --priority")]
    Update {
        #[command(flatten)]
        set: Chosen,
        #[command(flatten)]
        attributes: Attributes,
    },
    /// Apply a set to workspaces or projects
    #[command(
        after_help = "Examples:\n  tfvarsync varset attach common --project Web\n  tfvarsync varset attach common -w 'acme/web-*'"
    )]
    Attach(Scope),
    /// Stop applying a set to workspaces or projects
    #[command(after_help = "Examples:\n  tfvarsync varset detach common -w acme/web-dev")]
    Detach(Scope),
    /// Delete a set and its variables
    #[command(after_help = "Examples:\n  tfvarsync varset delete common")]
    Delete {
        #[command(flatten)]
        set: Chosen,
        /// Delete it even if it holds secrets or is in use
        #[arg(long)]
        force: bool,
    },
}

#[derive(clap::Args)]
struct Chosen {
    /// The set's name. An existing set can also be given as PROJECT/NAME or by its ID
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    name: String,
    #[command(flatten)]
    editing: Editing,
}

#[derive(clap::Args)]
struct Attributes {
    /// Its description
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Apply it to every workspace
    #[arg(long)]
    global: bool,
    /// Apply it only where it is attached
    #[arg(long, conflicts_with = "global")]
    no_global: bool,
    /// Let its values beat a workspace's own
    #[arg(long)]
    priority: bool,
    /// Let a workspace's own values beat it
    #[arg(long, conflicts_with = "priority")]
    no_priority: bool,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("place").args(["address", "project"]).required(true))]
struct Scope {
    #[command(flatten)]
    set: Chosen,
    /// A workspace, or a glob for many
    #[arg(short = 'w', long = "workspace", value_name = "ADDRESS", value_parser = parsed::<Address>)]
    address: Option<Address>,
    /// With -w, take only workspaces with this tag, given as NAME or KEY=VALUE; may be repeated
    #[arg(long, value_name = "TAG", conflicts_with = "project")]
    tag: Vec<String>,
    /// A project, which includes all its present and future workspaces; may be repeated
    #[arg(long, value_name = "NAME")]
    project: Vec<String>,
}

impl Varset {
    pub(in crate::cli) async fn execute(
        self,
        session: Session,
        terminal: &Terminal,
    ) -> Result<Status> {
        let mut places = Places::default();
        let (set, operation) = match self.command {
            Command::List { json } => return list(&session, json, terminal).await,
            Command::Create {
                set,
                project,
                attributes,
            } => {
                let attributes = attributes.chosen();
                (
                    set,
                    SetOperation::Create {
                        project,
                        attributes,
                    },
                )
            }
            Command::Update { set, attributes } => {
                let attributes = attributes.chosen();
                if attributes == SetAttributes::default() {
                    return Err(Diagnostic::error(Code::Usage, "Nothing says what to change")
                        .help("Pass --description, --global, --no-global, --priority or --no-priority.")
                        .into());
                }
                (set, SetOperation::Update(attributes))
            }
            Command::Attach(scope) => {
                (places.workspaces, places.tags) = (scope.address, scope.tag);
                (scope.set, SetOperation::Attach(scope.project))
            }
            Command::Detach(scope) => {
                (places.workspaces, places.tags) = (scope.address, scope.tag);
                (scope.set, SetOperation::Detach(scope.project))
            }
            Command::Delete { set, force } => (set, SetOperation::Delete { force }),
        };
        let edit = Edit::ManageSet(ManageSet {
            name: set.name,
            operation,
        });
        set.editing
            .perform(Destination::Many(places), edit, session, terminal)
            .await
    }
}

impl Attributes {
    fn chosen(self) -> SetAttributes {
        SetAttributes {
            description: self.description,
            global: (self.global || self.no_global).then_some(self.global),
            priority: (self.priority || self.no_priority).then_some(self.priority),
        }
    }
}

async fn list(session: &Session, json: bool, terminal: &Terminal) -> Result<Status> {
    let listing = session.list_sets().await?;
    if json {
        terminal.show_json(&listing)?;
    } else {
        terminal.show(&listing.table())?;
    }
    if !listing.is_complete {
        let problem = Diagnostic::error(
            Code::Unreadable,
            "The token may not see every variable set, so there may be more",
        );
        return Err(problem.help("Use a token that may read them all.").into());
    }
    Ok(Status::Fine)
}
