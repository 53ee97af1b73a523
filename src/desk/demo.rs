//! A sample company, with servers that work.

use std::path::Path;

use super::exports::PROGRAM;
use super::{Desk, ExportRequest, GroupChange, Mode, Result, UserChange};
use crate::card::{Approval, Draft, Effect, Name, RowDraft, Scope, Transport, WhoKind, Word};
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

impl Desk {
    /// For an empty database. One user's file is exported to `project`.
    pub fn fill_with_samples(&self, project: &Path) -> Result<()> {
        for group in ["Muhasebe", "Satış", "Stajyerler", "Yönetim"] {
            self.save_group(
                None,
                &GroupChange { name: Some(group.to_owned()), ..GroupChange::default() },
                Mode::Apply,
            )?;
        }
        for (login, title, groups) in USERS {
            let join = groups.iter().filter_map(|group| Name::group(group).ok()).collect();
            self.save_user(
                None,
                &UserChange {
                    login: Some(login.to_owned()),
                    full_name: Some(title.to_owned()),
                    join,
                    ..UserChange::default()
                },
                Mode::Apply,
            )?;
        }
        let Machine { environment, program, .. } = &self.machine;
        let is_on_path = environment.find_program(PROGRAM, project).as_ref() == Some(program);
        let command = if is_on_path { PROGRAM.to_owned() } else { program.to_string_lossy().into_owned() };
        let row = |effect, name: &str, tools: &str| RowDraft {
            kind: WhoKind::Group,
            name: name.to_owned(),
            id: None,
            effect,
            tools: tools.to_owned(),
        };
        let erp = vec![
            row(Effect::Include, "Muhasebe", ""),
            row(Effect::Include, "Satış", "list_*"),
            row(Effect::Exclude, "Stajyerler", "create_*;cancel_*"),
        ];
        for (order, (code, name, sample, tools, approval, rows)) in (1..).zip([
            ("dosya-paylasimi", "Dosya paylaşımı", Sample::Files, "read_*;list_*", Approval::Session, Vec::new()),
            ("erp", "ERP: fatura, stok ve cari", Sample::Erp, "", Approval::Ask, erp),
            (
                "bordro",
                "Bordro ve izinler",
                Sample::Payroll,
                "",
                Approval::Session,
                vec![row(Effect::Include, "Yönetim", "")],
            ),
        ]) {
            let draft = Draft {
                code: code.to_owned(),
                name: name.to_owned(),
                transport: Transport::Stdio,
                command: command.clone(),
                arguments: format!("sample-server {}", sample.word()),
                allowed_tools: tools.to_owned(),
                approval,
                order: (order * 10).to_string(),
                all_users: rows.is_empty(),
                rows,
                ..Draft::new_card()
            };
            let id = self.save_card(&draft, None, None, Mode::Apply)?.value.stored.id;
            let (_keep_running, cancel) = tokio::sync::oneshot::channel();
            // Should a sample not start, its card says why when it is tested.
            self.trial(&draft, Some(id))?.run(cancel).map_or(Ok(()), |found| self.keep_tools(id, &found.tools))?;
        }
        let request = ExportRequest {
            scope: Scope::Project,
            project: project.to_owned(),
            user: Name::login("muhasebe2").ok(),
            ..ExportRequest::default()
        };
        self.export(&request, Mode::Apply).map(drop)
    }
}
