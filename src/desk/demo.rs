//! A sample company, with servers that work.

use std::path::Path;

use super::export::ExportRequest;
use super::files::PROGRAM;
use super::{Desk, Mode, Result};
use crate::card::{Approval, Draft, Effect, LimitsDraft, Name, RowDraft, Scope, Transport, WhoKind, Word};
use crate::company::cards::SaveCard;
use crate::company::groups::SaveGroup;
use crate::company::tools::KeepTools;
use crate::company::users::{SaveUser, UserEdit};
use crate::gateway::Sample;
use crate::machine::Machine;

/// Roles, not people: each with a title and groups.
const USERS: [(&str, &str, &[&str]); 7] = [
    ("mali.mudur", "Mali İşler Müdürü", &["Muhasebe", "Yönetim"]),
    ("muhasebe1", "Muhasebe Uzmanı", &["Muhasebe"]),
    ("muhasebe2", "Muhasebe Stajyeri", &["Muhasebe", "Stajyerler"]),
    ("satis1", "Satış Temsilcisi", &["Satış"]),
    ("satis2", "Satış Stajyeri", &["Satış", "Stajyerler"]),
    ("depo1", "Depo Sorumlusu", &[]),
    ("ik1", "İnsan Kaynakları Uzmanı", &["Yönetim"]),
];

struct SampleCard {
    code: &'static str,
    name: &'static str,
    server: Sample,
    allowed_tools: &'static str,
    approval: Approval,
    /// Each with a group's name and a list. With none, the card is open to all.
    rows: &'static [(Effect, &'static str, &'static str)],
}

const CARDS: [SampleCard; 3] = [
    SampleCard {
        code: "dosya-paylasimi",
        name: "Dosya paylaşımı",
        server: Sample::Files,
        allowed_tools: "read_*;list_*",
        approval: Approval::Session,
        rows: &[],
    },
    SampleCard {
        code: "erp",
        name: "ERP: fatura, stok ve cari",
        server: Sample::Erp,
        allowed_tools: "",
        approval: Approval::Ask,
        rows: &[
            (Effect::Include, "Muhasebe", ""),
            (Effect::Include, "Satış", "list_*"),
            (Effect::Exclude, "Stajyerler", "create_*;cancel_*"),
        ],
    },
    SampleCard {
        code: "bordro",
        name: "Bordro ve izinler",
        server: Sample::Payroll,
        allowed_tools: "",
        approval: Approval::Session,
        rows: &[(Effect::Include, "Yönetim", "")],
    },
];

impl Desk {
    /// For an empty database. One user's file is exported to `project`.
    pub fn fill_with_samples(&self, project: &Path) -> Result<()> {
        for group in ["Muhasebe", "Satış", "Stajyerler", "Yönetim"] {
            self.apply(&SaveGroup { new_name: Some(group.to_owned()), ..SaveGroup::default() }, Mode::Apply)?;
        }
        for (login, title, groups) in USERS {
            let join = groups.iter().filter_map(|group| Name::group(group).ok()).collect();
            let edit = UserEdit {
                login: Some(login.to_owned()),
                full_name: Some(title.to_owned()),
                join,
                ..UserEdit::default()
            };
            self.apply(&SaveUser { user: None, edit }, Mode::Apply)?;
        }
        let Machine { environment, program, .. } = &self.machine;
        let is_on_path = environment.find_program(PROGRAM, project).as_ref() == Some(program);
        let command = if is_on_path { PROGRAM.into() } else { program.to_string_lossy() };
        for (order, sample) in (10..).step_by(10).zip(CARDS) {
            let save = SaveCard::new(sample.draft(&command, order), None);
            let card = self.apply(&save, Mode::Apply)?.value.stored.id;
            let (_keep_running, cancel) = tokio::sync::oneshot::channel();
            // Should a sample not start, its card says why when it is tested.
            if let Ok(found) = self.test_of_draft(&save.draft, Some(card))?.run(cancel) {
                self.request(&KeepTools { card, tools: found.tools })?;
            }
        }
        let request = ExportRequest {
            scope: Scope::Project,
            project: project.to_owned(),
            user: Name::login("muhasebe2").ok(),
            ..ExportRequest::default()
        };
        self.export(&request, Mode::Apply)?;
        Ok(())
    }
}

impl SampleCard {
    fn draft(&self, command: &str, order: i32) -> Draft {
        let row = |&(effect, group, tools): &(Effect, &str, &str)| RowDraft {
            kind: WhoKind::Group,
            name: group.to_owned(),
            id: None,
            effect,
            tools: tools.to_owned(),
        };
        Draft {
            code: self.code.to_owned(),
            name: self.name.to_owned(),
            transport: Transport::Stdio,
            command: command.to_owned(),
            arguments: format!("sample-server {}", self.server.word()),
            order: order.to_string(),
            limits: LimitsDraft {
                allowed_tools: self.allowed_tools.to_owned(),
                approval: self.approval,
                all_users: self.rows.is_empty(),
                rows: self.rows.iter().map(row).collect(),
                ..LimitsDraft::default()
            },
            ..Draft::new_card()
        }
    }
}
