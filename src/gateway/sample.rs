//! Small stdio servers for the demo. They answer from fixed sample text, and touch nothing.

use std::io::{BufRead, Write};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::{IntoStaticStr, VariantArray};

use super::wire::{self, FromAssistant};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Sample {
    #[default]
    Files,
    Erp,
    Payroll,
}

impl Sample {
    /// Each tool's name, description and answer. Those that read or list are read-only.
    fn tools(self) -> &'static [(&'static str, &'static str, &'static str)] {
        match self {
            Self::Files => &[
                ("list_files", "Paylaşımdaki dosyaları listeler.", "mizan-2026.xlsx\nfiyat-listesi.pdf"),
                ("read_file", "Bir dosyanın içeriğini okur.", "Örnek dosya içeriği."),
                ("write_file", "Bir dosyanın üzerine yazar.", "Örnek sunucu: hiçbir şey yazılmadı."),
                ("delete_file", "Bir dosyayı siler.", "Örnek sunucu: hiçbir şey silinmedi."),
            ],
            Self::Erp => &[
                ("list_invoices", "Dönemin faturalarını listeler.", "FT-0001 12.500,00 TL\nFT-0002 8.240,00 TL"),
                ("list_stock", "Depodaki stok miktarlarını listeler.", "STK-001 120 adet"),
                ("read_account", "Bir cari hesabın bakiyesini gösterir.", "120.01.001 bakiye 20.740,00 TL"),
                ("create_invoice", "Yeni bir satış faturası keser.", "Örnek sunucu: fatura kesilmedi."),
                ("cancel_invoice", "Bir faturayı iptal eder.", "Örnek sunucu: fatura iptal edilmedi."),
            ],
            Self::Payroll => &[
                ("read_payslip", "Bir çalışanın bordrosunu gösterir.", "Örnek bordro."),
                ("list_leave", "İzin kayıtlarını listeler.", "Örnek izin kaydı."),
            ],
        }
    }

    pub fn serve(self) -> std::io::Result<()> {
        for line in std::io::stdin().lock().lines() {
            if let Some(answer) = FromAssistant::parse(&line?).and_then(|request| self.answer(&request)) {
                writeln!(std::io::stdout(), "{answer}")?;
            }
        }
        Ok(())
    }

    fn answer(self, request: &FromAssistant<'_>) -> Option<String> {
        let (id, method) = request.id.as_ref().zip(request.method.as_deref())?;
        let definition = |(name, description, _): &(&str, &str, &str)| {
            let reads = name.starts_with("read_") || name.starts_with("list_");
            json!({ "name": name, "description": description, "inputSchema": schema_of(name), "annotations": { "readOnlyHint": reads, "destructiveHint": !reads } })
        };
        let called = request.params().text("name").unwrap_or_default();
        let tool = self.tools().iter().find(|(name, ..)| called == *name);
        let result = match (method, tool) {
            (wire::INITIALIZE, _) => {
                json!({ "protocolVersion": wire::LEGACY[0], "capabilities": { "tools": {} }, "serverInfo": { "name": self, "version": "1.0" } })
            }
            ("ping", _) => json!({}),
            (wire::LIST_TOOLS, _) => json!({ "tools": self.tools().iter().map(definition).collect::<Value>() }),
            (wire::CALL_TOOL, Some((.., text))) => json!({ "content": [{ "type": "text", "text": text }] }),
            (wire::CALL_TOOL, None) => return Some(wire::error(Some(id), wire::INVALID_PARAMS, "Unknown tool")),
            _ => return Some(wire::no_such_method(id)),
        };
        Some(wire::result(id, &result))
    }
}

fn schema_of(tool: &str) -> Value {
    let account = json!({ "type": "string", "description": "Cari hesap kodu: 120.01.001 gibi." });
    let (properties, required): (_, &[&str]) = match tool {
        "read_account" => (json!({ "cari": account }), &["cari"]),
        "create_invoice" => (
            json!({
                "cari": account,
                "tutar": { "type": "number", "description": "Fatura tutarı." },
                "doviz": { "enum": ["TRY", "EUR", "USD"] },
                "kdv_dahil": { "type": "boolean" },
            }),
            &["cari", "tutar"],
        ),
        _ => (json!({}), &[]),
    };
    json!({ "type": "object", "properties": properties, "required": required })
}
