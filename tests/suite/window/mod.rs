//! The real Slint components, clicked and typed into with no display.

mod card;
mod export;
mod gains;
mod gateway;
mod history;
mod import;
mod keyboard;
mod keys;
mod lists;
mod matrix;
mod options;
mod people;
mod secrets;
mod selection;
mod settings;
mod shell;
mod states;
mod tools;
mod trial;
mod turkish;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use i_slint_backend_testing::{AccessibleRole, ElementHandle, ElementQuery};
use mcpdesk::gui::{App, Start};
use mcpdesk::i18n::Language;
use slint::fontique_011::fontique::{Blob, GenericFamily};
use slint::fontique_011::shared_collection;
use slint::platform::{Key, PointerEventButton, WindowEvent};
use slint::{ComponentHandle, SharedString};

use crate::in_process::{TestVault, machine};
use crate::support::{Sandbox, test_server};

fn company_with_a_card() -> Sandbox {
    let sandbox = Sandbox::with_company();
    sandbox.ok(&format!("add own --scope none --allow echo --include group:Muhasebe -- {}", test_server()));
    sandbox
}

pub struct Window {
    app: App,
    pub vault: Arc<TestVault>,
    _language: MutexGuard<'static, ()>,
}

/// With a font of its own: a bare machine has none, and text without one has no size.
fn start_backend() {
    i_slint_backend_testing::init_no_event_loop();
    let mut fonts = shared_collection();
    let families = fonts.register_fonts(Blob::new(Arc::new(dejavu::sans::regular())), None);
    fonts.set_generic_families(GenericFamily::SansSerif, families.into_iter().map(|(family, _)| family));
}

impl Window {
    /// One at a time, since the language is the whole process's.
    pub fn open(sandbox: &Sandbox, language: Option<Language>) -> Self {
        static LANGUAGE: Mutex<()> = Mutex::new(());
        thread_local!(static BACKEND: () = start_backend());
        let turn = LANGUAGE.lock().unwrap_or_else(PoisonError::into_inner);
        BACKEND.with(|()| {});
        let (machine, vault) = (machine(sandbox), Arc::new(TestVault::default()));
        let start = Start {
            database: machine.default_database(),
            project: sandbox.path("project"),
            language,
            machine,
            vault: vault.clone(),
        };
        let window = Self { app: mcpdesk::gui::open(start).unwrap(), vault, _language: turn };
        window.app.window().window().set_size(slint::LogicalSize::new(1366.0, 728.0));
        window.app.window().show().unwrap();
        window.settle();
        window
    }

    pub fn turkish(sandbox: &Sandbox) -> Self {
        Self::open(sandbox, Some(Language::Turkish))
    }

    fn settle(&self) {
        for _ in 0..3 {
            self.app.wait_until_idle();
            // Looking at the elements creates those that have just become due, as drawing would.
            self.all("");
            i_slint_backend_testing::mock_elapsed_time(Duration::from_millis(20));
        }
    }

    pub fn all(&self, id: &str) -> Vec<ElementHandle> {
        let id = id.to_owned();
        ElementQuery::from_root(self.app.window())
            .match_predicate(move |element| element.accessible_id().is_some_and(|own| own == id))
            .find_all()
    }

    #[track_caller]
    pub fn find(&self, id: &str) -> ElementHandle {
        self.all(id).pop().unwrap_or_else(|| panic!("the window has no {id}"))
    }

    pub fn has(&self, id: &str) -> bool {
        !self.all(id).is_empty()
    }

    #[track_caller]
    pub fn label(&self, id: &str) -> String {
        self.find(id).accessible_label().unwrap().into()
    }

    pub fn labels(&self, id: &str) -> Vec<String> {
        self.all(id).iter().map(|element| element.accessible_label().unwrap().into()).collect()
    }

    /// The first cell of each row.
    pub fn rows(&self, grid: &str) -> Vec<String> {
        self.labels(&format!("{grid}-row")).iter().map(|label| label.split(", ").next().unwrap().to_owned()).collect()
    }

    #[track_caller]
    pub fn value(&self, id: &str) -> String {
        self.find(id).accessible_value().unwrap().into()
    }

    #[track_caller]
    pub fn shows(&self, id: &str, text: &str) {
        assert!(self.label(id).contains(text), "{id} says {:?}, not {text:?}", self.label(id));
    }

    /// Every cell of each row in sight.
    pub fn table(&self, grid: &str) -> Vec<String> {
        let cells = |row: &ElementHandle| {
            let texts = row.query_descendants().match_accessible_role(AccessibleRole::Text).find_all();
            let cells: Vec<_> = texts.iter().filter_map(ElementHandle::accessible_label).collect();
            cells.join(" | ")
        };
        self.all(&format!("{grid}-row")).iter().map(cells).collect()
    }

    /// Who gains and loses what, in the review that is open.
    #[track_caller]
    pub fn reviews(&self, rows: &[&str]) -> &Self {
        assert_eq!(self.table("table"), rows);
        self
    }

    /// All the text in the window, a line for each piece.
    pub fn everything(&self) -> String {
        let elements = ElementQuery::from_root(self.app.window()).match_predicate(|_| true).find_all();
        let texts = elements.iter().flat_map(|element| {
            [
                element.accessible_label(),
                element.accessible_value(),
                element.accessible_description(),
                element.accessible_placeholder_text(),
            ]
        });
        texts.flatten().map(|text| format!("{text}\n")).collect()
    }

    /// From the safe answer, which has the keyboard, to the first.
    pub fn confirm(&self) -> &Self {
        self.press(Key::LeftArrow).press(Key::LeftArrow).press(Key::Return)
    }

    #[track_caller]
    pub fn click(&self, id: &str) -> &Self {
        self.find(id).mock_single_click(PointerEventButton::Left);
        self.settle();
        self
    }

    #[track_caller]
    pub fn fill(&self, id: &str, text: &str) -> &Self {
        self.click(id).chord(Key::Control, "a").press(Key::Backspace).write(text)
    }

    fn key(&self, text: SharedString) {
        self.app.window().window().dispatch_event(WindowEvent::KeyPressed { text: text.clone() });
        self.app.window().window().dispatch_event(WindowEvent::KeyReleased { text });
    }

    pub fn write(&self, text: &str) -> &Self {
        for c in text.chars() {
            self.key(c.into());
        }
        self.settle();
        self
    }

    pub fn press(&self, key: impl Into<SharedString>) -> &Self {
        self.key(key.into());
        self.settle();
        self
    }

    pub fn chord(&self, modifier: Key, key: impl Into<SharedString>) -> &Self {
        self.app.window().window().dispatch_event(WindowEvent::KeyPressed { text: modifier.into() });
        self.key(key.into());
        self.app.window().window().dispatch_event(WindowEvent::KeyReleased { text: modifier.into() });
        self.settle();
        self
    }

    pub fn drag(&self, (x, y): (f32, f32), by: f32) {
        let (from, to, button) =
            (slint::LogicalPosition::new(x, y), slint::LogicalPosition::new(x + by, y), PointerEventButton::Left);
        for event in [
            WindowEvent::PointerMoved { position: from },
            WindowEvent::PointerPressed { position: from, button },
            WindowEvent::PointerMoved { position: to },
            WindowEvent::PointerReleased { position: to, button },
        ] {
            self.app.window().window().dispatch_event(event);
        }
        self.settle();
    }

    /// Opens a combo box and moves through its choices.
    #[track_caller]
    pub fn choose(&self, id: &str, steps: i32) -> &Self {
        self.click(id);
        for _ in 0..steps.abs() {
            self.press(if steps > 0 { Key::DownArrow } else { Key::UpArrow });
        }
        self.press(Key::Return)
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        mcpdesk::wording::set_language(Language::English);
    }
}
