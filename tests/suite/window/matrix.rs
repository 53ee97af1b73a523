//! Who may use what.

use calamine::{Reader, Xlsx};

use super::{Window, company_with_a_card};

#[test]
fn the_matrix_says_who_may_use_a_server_and_why() {
    let sandbox = company_with_a_card();
    let window = Window::turkish(&sandbox);
    window.click("go-matrix");
    assert_eq!(
        window.labels("matrix-cell"),
        ["ayse, own: Bazı araçlar", "mehmet, own: Bazı araçlar", "zeynep, own: Yetki yok"]
    );
    window.shows("matrix-explanation", "Muhasebe");
}

#[test]
fn the_matrix_goes_to_a_spreadsheet() {
    let sandbox = company_with_a_card();
    let (window, file) = (Window::turkish(&sandbox), sandbox.path("project/access.xlsx"));
    window.click("go-matrix").click("excel").fill("answer", file.to_str().unwrap()).click("confirm");
    let mut workbook: Xlsx<_> = calamine::open_workbook(&file).unwrap();
    let sheet = workbook.worksheet_range_at(0).unwrap().unwrap();
    let rows: Vec<_> = sheet.rows().map(|row| format!("{}={}", row[0], row[1])).collect();
    assert_eq!(rows, ["Kullanıcı=own", "ayse=Bazı araçlar", "mehmet=Bazı araçlar", "zeynep=Yetki yok"]);
}

#[test]
fn lists_with_no_tool_in_common_give_no_access() {
    let sandbox = company_with_a_card();
    sandbox.ok("edit own --include user:zeynep=read_*");
    let window = Window::turkish(&sandbox);
    assert_eq!(window.click("go-matrix").labels("matrix-cell")[2], "zeynep, own: Yetki yok");
}
